"""The canonical form, which every hash and size is taken from."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any, TypeVar

Json = dict[str, Any]
Value = TypeVar("Value")

_BATCH = 500
_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False
).encode


def canonical(value: object) -> bytes:
    """A JSON value as UTF-8, with sorted keys, no spaces and no `-0.0`."""
    text = _encode(value)
    if "-0.0" in text:
        text = _encode(_without_negative_zero(value))
    return text.encode()


def in_batches(entries: list[Value]) -> Iterator[list[Value]]:
    """Native code keeps other threads waiting, the screen's too, so it gets a long list in parts."""
    return (entries[start : start + _BATCH] for start in range(0, len(entries), _BATCH))


def canonical_exact(exact: Json) -> bytes:
    """`canonical`, for an exact part that has a list of entries."""
    if len(exact) > 1:
        return canonical(exact)
    return b'{"entries":[%s]}' % b",".join(canonical(batch)[1:-1] for batch in in_batches(exact["entries"]))


def require_canonical(value: Value) -> Value:
    """For the parts of a model that may hold anything."""
    try:
        canonical(value)
    except (ValueError, TypeError, RecursionError):
        raise ValueError("a value has no JSON form, such as an infinite number; change it") from None
    return value


def _without_negative_zero(value: object) -> object:
    if isinstance(value, float):
        return value + 0.0
    if isinstance(value, dict):
        return {key: _without_negative_zero(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_negative_zero(item) for item in value]
    return value


def digest(data: bytes) -> str:
    """The SHA-256 of `data`, as a record spells it."""
    return f"sha256:{sha256(data).hexdigest()}"


def whole_record(exact: bytes, rest: Mapping[str, Any]) -> bytes:
    """Splice the exact part, the costly one to serialize, into the rest. Its key sorts first."""
    return b'{"S_exact":' + exact + b"," + canonical(rest)[1:]


def payload_hash(exact: bytes, rest: Mapping[str, Any]) -> str:
    """The hash of a whole record, leaving out that hash itself and `checks_passed`."""
    unhashed = ("payload_hash", "checks_passed")
    integrity = {key: value for key, value in rest["integrity"].items() if key not in unhashed}
    return digest(whole_record(exact, {**rest, "integrity": integrity}))
