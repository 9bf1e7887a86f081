"""The precisions that a block in a draft could have, and the draft that asks for one."""

from typing import Any, NamedTuple

import numpy as np

from handover_tui.record.block_claims import as_float
from handover_tui.record.canonical import Json, canonical
from handover_tui.record.data_fit import DataFit
from handover_tui.record.draft import Draft, parse_draft
from handover_tui.record.model import Block
from handover_tui.record.ruler import Ruler
from handover_tui.record.stat_inputs import CellInput, GaussianInput
from handover_tui.system.errors import HandoverError

Settings = GaussianInput | CellInput
_MOST_POINTS = 24
_BYTES = Ruler("bytes")


class Point(NamedTuple):
    level: float
    bytes: int
    bound: float
    measured: float | None


def point_of(block: Block) -> Point:
    """All that is known of a block without its rows."""
    return Point(0, len(canonical(block.to_json())), as_float(block.guarantee.epsilon or 0), None)


def family_of(block: Block) -> str:
    return "gaussian" if block.gaussian_linear else "cell"


def settings_of(draft: Draft, block: Block, *, from_data: bool) -> Settings:
    """What gave the block. A carried Gaussian block has none yet, but its moments can be rounded again."""
    if from_data:
        settings: Settings = getattr(draft, family_of(block))
        return settings
    first = next((each for each in draft.blocks if each.gaussian_linear), None)
    if draft.gaussian is None and first and first.block_id == block.block_id:
        return GaussianInput()
    raise HandoverError("this block came from a record without its rows, so it stays as it is")


def at_level(settings: Settings, level: float | None) -> Settings:
    """None leaves the choice to the budget."""
    if isinstance(settings, GaussianInput):
        return settings.but(q_G=level, q_b=None)
    return settings.but(m_per_axis=None if level is None else int(level))


def is_pinned(settings: Settings) -> bool:
    return (settings.q_G if isinstance(settings, GaussianInput) else settings.m_per_axis) is not None


def restated(settings: Settings, changes: Json) -> Settings:
    """With typed values, which are checked as a draft's are."""
    family = "gaussian" if isinstance(settings, GaussianInput) else "cell"
    parsed = parse_draft({"task": {"task_id": "", "goal": ""}, family: changes}, "the form")
    return settings.but(**{name: getattr(getattr(parsed, family), name) for name in changes})


def with_settings(draft: Draft, settings: Settings) -> Draft:
    """Refuses settings that the data breaks."""
    data = DataFit(settings, draft.blocks, _BYTES)
    if data.refusals:
        raise HandoverError(data.refusals[0])
    changes: dict[str, Any] = {data.family: settings}
    return draft.but(**changes)


def curve(settings: Settings, carried: list[Block], present: float | None) -> list[Point]:
    """Finest first, with the present level among them."""
    options = DataFit(settings, carried, _BYTES).options
    if options is None:
        return []
    levels = options.levels
    if len(levels) > _MOST_POINTS:  # Only grids are so many.
        levels = np.geomspace(levels[0], levels[-1], _MOST_POINTS).round().tolist()
    points = []
    for level in sorted({*levels, *filter(None, [present])}, reverse=isinstance(settings, CellInput)):
        with np.errstate(all="ignore"):
            block, measured = options.at(level).block, options.measured_error(level)
        points.append(Point(level, len(canonical(block)), block["guarantee"].get("epsilon", 0.0), measured))
    return points
