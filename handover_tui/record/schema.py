"""JSON Schemas of the record and the draft, from the models. `make generated` stores them in the package."""

from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema

from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft
from handover_tui.record.model import Record

_DIALECT = {"$schema": GenerateJsonSchema.schema_dialect}
_SHORTHANDS: dict[str, Json] = {
    "DraftEntry": {"source_ref": {"type": "string"}},
    "DraftObservation": {"source": {"type": "object"}},
    "DraftTask": {"later_input_law_description": {"type": "string"}, "coverage_kappa": {"type": "number"}},
}


def schema_path(draft: bool) -> Path:
    """Where the package keeps the draft's or the record's schema."""
    return Path(__file__).with_name("draft.schema.json" if draft else "record.schema.json")


def build_schema(draft: bool) -> Json:
    """The draft's or the record's schema, from the models as they are now."""
    if not draft:
        return _DIALECT | Record.model_json_schema()
    schema = Draft.model_json_schema()
    schema["properties"]["$schema"] = {"type": "string"}
    for name, shorthands in _SHORTHANDS.items():
        schema["$defs"][name]["properties"] |= shorthands
    for part in (schema, *schema["$defs"].values()):
        if part.get("additionalProperties") is False:
            part["patternProperties"] = {"^_": {"description": "A comment."}}
    return _DIALECT | schema
