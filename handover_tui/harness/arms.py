"""Whether the arms of a comparison had the same memory."""

from typing import Annotated

from pydantic import ConfigDict, Field, ValidationError

from handover_tui.record.base import Count, LooseWord, Model, describe
from handover_tui.record.canonical import Json
from handover_tui.record.vocabulary import Unit
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line

BASELINES = {"A0": "empty record", "A1": "full earlier context"}
"""Exempt from matching, since they mark the two ends."""


class _Arm(Model):
    # A table of results has other columns, such as scores.
    model_config = ConfigDict(extra="allow")

    arm: str
    b_act: Annotated[Count, Field(le=2**62)]
    b_ext: Annotated[Count, Field(le=2**62)] = 0
    unit: Annotated[Unit, LooseWord] = "bytes"


class _Table(Model):
    arms: list[_Arm]


def check_arms(document: object, name: str, tolerance: float) -> Json:
    if not isinstance(document, dict):
        raise HandoverError(f'{name} should look like {{"arms": [{{"arm": "A2", "b_act": 1000}}]}}')
    try:
        arms = _Table.model_validate(document).arms
    except ValidationError as error:
        raise HandoverError("\n".join(f"{name}: {line}" for line in describe(error, _Table))) from None
    rows = [_row(arm, name) for arm in arms]
    compared = [row for row in rows if row["arm"] not in BASELINES]
    largest = max((row["b_tot"] for row in compared), default=0)
    if len(units := sorted({arm.unit for arm in arms})) > 1:
        problems = [f"the arms are measured in {' and '.join(units)}; use one unit"]
    else:
        problems = [
            f"{one_line(row['arm'], 40)} has b_tot = {row['b_tot']:,}, {1 - row['b_tot'] / largest:.1%} "
            f"below the largest, {largest:,}; run it again at the same b_tot"
            for row in compared
            if largest - row["b_tot"] > tolerance * largest * (1 + 1e-12)
        ]
    return {"ok": not problems, "problems": problems, "arms": rows, "tolerance": tolerance}


def _row(arm: _Arm, name: str) -> Json:
    from difflib import get_close_matches

    extra, b_tot = arm.model_extra or {}, arm.b_act + arm.b_ext
    # A misspelt b_ext would otherwise count as 0, and pass an arm that had more memory.
    if slips := get_close_matches("b_ext", [key for key in extra if key != "b_tot"], 1, 0.75):
        raise HandoverError(f"{name}: {one_line(arm.arm, 40)} has `{slips[0]}`; did you mean `b_ext`?")
    if extra.get("b_tot", b_tot) != b_tot:
        raise HandoverError(f"{name}: {one_line(arm.arm, 40)} has a b_tot that is not b_act + b_ext; mend it")
    defaults = {"description": BASELINES.get(arm.arm, arm.arm), "hops": 1, "notes": []}
    return defaults | arm.model_dump() | {"b_tot": b_tot}
