"""Fair comparisons: whether an experiment's arms had the same memory, and when a record pays for itself."""

import math
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError

from handover_tui.stats.model import Json
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.models import Count, LooseWord, Model, describe

BASELINES = {"A0": "empty record", "A1": "full earlier context"}
"""Exempt from matching, since they mark the two ends."""
QUALITY = "Quality was not measured: a saving means little unless the answers are as good."


class _Arm(Model):
    # A table of results has other columns, such as scores.
    model_config = ConfigDict(extra="allow")

    arm: str
    b_act: Annotated[Count, Field(le=2**62)]
    b_ext: Annotated[Count, Field(le=2**62)] = 0
    unit: Annotated[Literal["bytes", "tokens", "bits"], LooseWord] = "bytes"


class _Table(Model):
    arms: list[_Arm]


def check_arms(document: object, name: str, tolerance: float) -> Json:
    """Report each arm whose memory is more than `tolerance` below the largest."""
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


def savings(
    context: int, b_act: int, b_tot: int, writer_cost: float, prices: dict[str, float], calls: int | None
) -> Json:
    """Sizes are in tokens, and prices are for a million input tokens."""
    saved = {"active": context - b_act, "total": context - b_tot}
    report: Json = {"context_tokens": context, "b_act_tokens": b_act, "b_tot_tokens": b_tot}
    report |= {"M5_active_compression_factor": context / b_act, "M6_total_memory_factor": context / b_tot}
    report |= {"tokens_saved_per_call": saved["active"], "writer_cost": writer_cost, "calls": calls}
    # Decimal, so that a cost of 0.9 at 0.3 a call is paid off by the third call and not the fourth.
    cost = Decimal(repr(writer_cost))
    for name, price in prices.items():
        active, total = (Decimal(repr(price)) * tokens / 1_000_000 for tokens in saved.values())
        report[name] = {
            "price_per_million": price,
            "saved_per_call": float(active),
            "break_even_calls": math.ceil(cost / active) if active > 0 else None,
            "break_even_calls_reading_external": math.ceil(cost / total) if total > 0 else None,
            "net_saving": None if calls is None else float(calls * active - cost),
        }
    return report | {"quality_measured": False, "warning": QUALITY}
