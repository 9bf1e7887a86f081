"""Secrets in a draft: where they are, and the draft without them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import is_
from typing import TYPE_CHECKING, Any, TypeVar

from handover_tui.record.draft import Draft, DraftEntry, Item
from handover_tui.text.models import Model
from handover_tui.text.secrets import Replacer, Secret, find_secrets, redact, redactor

if TYPE_CHECKING:
    from handover_tui.record.reading import CheckedRecord

Part = TypeVar("Part", bound=Model)
_BATCH = 25
_APART = "\n\0\n"
"""Joins fields for one search, so that none is taken for the value of a label in another."""
# Numbers, hashes and our fixed words hold no user text, and a short secret must not corrupt them.
_NOT_TEXT = {"X", "y", "m0", "V0", "file", "blocks", "budget", "prior_record_hash"}
_NOT_TEXT |= {"kind", "status", "state", "reason", "mode", "show", "presentation", "empty_cell_policy"}
_NOT_TEXT |= {"passages", "by", "guess", "dismissed"}


def waiver_key(secret: Secret) -> str:
    return f"secret {secret.fingerprint} ({secret.kind})"


def renewed_waivers(
    waivers: dict[str, str], parts: Iterable[Model], *, sealed: bool = False
) -> dict[str, str]:
    """The waivers, with those of the first release also under the keys that their secrets have now.

    `sealed` says that the parts are a record's, which holds only secrets that were waived.
    """
    if not any(key.startswith("secret ") for key in waivers):
        return waivers
    # The old key of a private key with no last line covered fields that a record does not keep.
    private = [key for key in waivers if key.endswith(" (private key)")] if sealed else []
    renewed = {}
    for text in map(_all_text, parts):
        for secret in find_secrets(text):
            keys = [*_first_release_keys(secret, text), *(private if _is_open_key(secret) else ())]
            if key := next((key for key in keys if key in waivers), None):
                renewed[waiver_key(secret)] = waivers[key]
    return renewed | waivers


def _is_open_key(secret: Secret) -> bool:
    return secret.value.startswith("-----BEGIN") and "-----END" not in secret.value


def _first_release_keys(secret: Secret, text: str) -> list[str]:
    """That release knew fewer kinds, ended a value at a quote, and ran a private key on to the end."""
    if _is_open_key(secret):
        rest = text[text.index(secret.value) + len(secret.value) :].replace(_APART, "\n")
        return [waiver_key(Secret(secret.kind, secret.value + rest.partition("-----")[0]))]
    cut = re.split("[\"'`<>]", secret.value)[0].rstrip(".,;:)]}\\")
    values = [secret.value, cut, *([f"{cut}|"] if f"{cut}|" in text else [])]
    return [waiver_key(Secret(kind, value)) for kind in ("password", "token") for value in values]


def with_renewed_waivers(draft: Draft) -> Draft:
    if not draft.review.waivers:
        return draft
    waivers = renewed_waivers(draft.review.waivers, [*draft.items, draft.task])
    return draft.but(review=draft.review.but(waivers=waivers))


def secrets_in(part: Item | Draft) -> list[Secret]:
    return find_secrets(_all_text(part))


def secrets_in_records(records: Iterable["CheckedRecord"]) -> list[Secret]:
    """The hops of a chain mostly repeat each other, so each distinct text is searched once."""
    texts: dict[str | None, None] = {}
    for checked in records:
        record = checked.record
        for entry in record.entries:
            texts[entry.statement] = texts[entry.rationale] = texts[entry.source.ref] = texts[entry.id] = None
        texts |= dict.fromkeys(_texts([record.task, record.S_residual]))
        texts |= dict.fromkeys(checked.contents.get(pointer.uri) for pointer in record.S_residual.external)
    return find_secrets(_APART.join(filter(None, texts)))


def _all_text(part: Model) -> str:
    if isinstance(part, DraftEntry) and part.note is None:  # The common case, without the walk.
        source = part.source
        texts = (part.statement, part.rationale, source.ref, source.established_at, part.id, part.why)
        return _APART.join(filter(None, texts))
    return _APART.join(_texts(part))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Model):
        yield from _texts([item for name, item in vars(value).items() if name not in _NOT_TEXT])
    elif isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


def without_secrets(part: Part, secrets: Sequence[Secret] | Replacer) -> Part:
    """`part` itself if it holds none of them. For many parts, pass one `redactor(secrets)`."""
    clean: Part = _redacted(part, secrets if isinstance(secrets, Replacer) else redactor(secrets))
    return clean


def _redacted(value: Any, replacer: Replacer) -> Any:
    """What holds no secret is returned as the same object."""
    if isinstance(value, str):
        return replacer.replace(value)
    if isinstance(value, Model):
        fields = {name: item for name, item in vars(value).items() if item and name not in _NOT_TEXT}
        clean = {name: _redacted(item, replacer) for name, item in fields.items()}
        return value if all(map(is_, clean.values(), fields.values())) else value.but(**clean)
    if isinstance(value, dict):
        keys, items = _redacted(list(value), replacer), _redacted(list(value.values()), replacer)
        same = all(map(is_, [*keys, *items], [*value, *value.values()]))
        return value if same else dict(zip(keys, items, strict=True))
    if isinstance(value, list):
        items = [_redacted(item, replacer) for item in value]
        return value if all(map(is_, items, value)) else items
    return value


def locate_secrets(draft: Draft) -> dict[Secret, str]:
    """Each secret that is not waived, and the id of the first item that holds it."""
    found: dict[Secret, str] = {}
    items = draft.items
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        # Secrets are rare, and one long search is quicker than many.
        if find_secrets(_APART.join(map(_all_text, batch))):
            for item in batch:
                for secret in secrets_in(item):
                    found.setdefault(secret, item.id or item.ref)
    found |= {secret: "the task" for secret in secrets_in(draft.with_items([])) if secret not in found}
    return {
        secret: place for secret, place in found.items() if waiver_key(secret) not in draft.review.waivers
    }


def redacted(draft: Draft) -> Draft:
    """The draft with every secret replaced wherever it stands, and that logged."""
    return _logged_without(draft, list(locate_secrets(draft)))


def without_cut_secrets(draft: Draft, in_source: Iterable[Secret]) -> Draft:
    """The draft without the secrets of its source that can no longer be recognized in it.

    Cutting parts a value from its label and a key from its first line, and no later search would find
    what is left. A secret that is still whole stays, for the person to redact or waive.
    """
    secrets = list(in_source)
    if not secrets:
        return draft
    whole = {secret.value for secret in secrets_in(draft)}
    return _logged_without(draft, [secret for secret in secrets if secret.value not in whole])


def _logged_without(draft: Draft, secrets: Sequence[Secret]) -> Draft:
    clean = without_secrets(draft, secrets) if secrets else draft
    if clean is draft:
        return draft
    ids = [new.id or new.ref for old, new in zip(draft.items, clean.items, strict=True) if new is not old]
    return clean.noting("redacted", ids or ["task"])


def cleared(text: str, waivers: Collection[str] = ()) -> str:
    """An output, searched once more before it leaves: without any secret but those that were waived."""
    secrets = [secret for secret in find_secrets(text) if waiver_key(secret) not in waivers]
    return redact(text, secrets) if secrets else text
