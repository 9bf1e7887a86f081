"""Base classes of the record's and the draft's models, and their errors in plain words."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from handover_tui.text.display import one_line


class Model(BaseModel):
    """An immutable JSON object."""

    # Deferred, so that a command pays only for the models it meets.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    def to_json(self) -> dict[str, Any]:
        """A field at its default is left out: the format never spells null, false or empty."""
        return self.model_dump(exclude_defaults=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed, not validated again."""
        return self.model_copy(update=changes)


class Closed(Model):
    """A part of a record that takes no keys of ours. `round_trip` catches those that others add."""

    model_config = ConfigDict(strict=True)


class Open(Model):
    """A part of a record that keeps unknown keys."""

    model_config = ConfigDict(strict=True, extra="allow")


class DraftPart(Model):
    """A part of a draft: lenient about spelling, but an unknown key is refused."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, value: Any) -> Any:
        if type(value) is not dict:
            return value
        if value.keys() <= cls.__pydantic_fields__.keys():  # The common case: no comment, no shorthand.
            return cls.respell(value.copy())
        return cls.respell({key: item for key, item in value.items() if str(key)[:1] != "_"})

    @classmethod
    def respell(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Turn the shorthands that a draft may use into fields."""
        return fields


def _loose_word(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value.lower() if value.isidentifier() else re.sub(r"[\s-]+", "_", value.strip().lower())


def _loose_count(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(?:[,_ '\u00a0\u202f]\d{3})+", value.strip()):
        return re.sub(r"\D", "", value)
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value.strip()):
        raise ValueError(f"{value} could be a fraction or thousands; write digits only")
    return value


LooseWord = BeforeValidator(_loose_word)
"""Lets `Open Issue` stand for `open_issue`."""
Size = Annotated[int, Field(ge=0)]
# An int stays an int: `7` and `7.0` hash differently.
Number = int | float
LARGEST_COUNT = 2**63 - 1
Count = Annotated[int, Field(ge=0, le=LARGEST_COUNT), BeforeValidator(_loose_count)]
"""A whole number, also as `"8,000"`."""


_SHORTHANDS = {"DraftEntry": ["source_ref"], "DraftTask": ["later_input_law_description", "coverage_kappa"]}
_MOST_READ = 100_000
_SYNONYMS = {"entries": "exact", "text": "statement", "type": "kind", "reason": "rationale"}
_PLAIN = {
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "list_type": "should be a list",
    "string_type": "should be text in quotes",
    "bool_type": "should be true or false",
    "bool_parsing": "should be true or false",
    "int_type": "should be a whole number",
    "int_parsing": "should be a whole number",
    "float_type": "should be a number",
    "float_parsing": "should be a number",
}


def describe(error: ValidationError, root: type[BaseModel], most: int = 5) -> list[str]:
    """One line a fault. Unknown keys lead, since a misspelling also makes a key go missing."""
    if error.error_count() > _MOST_READ:
        return [f"{error.error_count():,} values have the wrong shape; compare it with `handover-tui schema`"]
    faults = sorted(error.errors(include_url=False), key=lambda fault: fault["type"] != "extra_forbidden")
    lines = list(dict.fromkeys(_line(fault, root) for fault in faults[: most * 4]))[:most]
    if len(faults) > most and len(lines) == most:
        lines.append(f"and {len(faults) - most:,} more")
    return lines


def nearest(word: str, known: Iterable[str]) -> str:
    """A hint at the known key that `word` may stand for."""
    from difflib import get_close_matches

    names = list(known)
    synonym = [_SYNONYMS[word]] if _SYNONYMS.get(word) in names else []
    match = synonym or get_close_matches(word[:60].lower(), names, n=1, cutoff=0.5)
    return f"did you mean `{match[0]}`?" if match else f"the keys here are {', '.join(names)}"


def _line(fault: Any, root: type[BaseModel]) -> str:
    place, kind = fault["loc"], fault["type"]
    if kind == "extra_forbidden":
        word = str(place[-1])
        problem = f"unknown key `{one_line(word, 60)}`; {nearest(word, _keys_at(root, place[:-1]))}"
        return _at(place[:-1], problem)
    if kind == "missing":
        return _at(place[:-1], f"`{place[-1]}` is missing; add it")
    message = _PLAIN.get(kind) or fault["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return _at(place, message)


def _at(place: Sequence[int | str], problem: str) -> str:
    steps = [step for step in place if step not in ("int", "float", "constrained-int", "constrained-float")]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    return f"{one_line(path, 80)}: {problem}" if path else problem


def _keys_at(model: type[BaseModel], place: Sequence[int | str]) -> list[str]:
    for step in place:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
    return [*model.model_fields, *_SHORTHANDS.get(model.__name__, [])]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
