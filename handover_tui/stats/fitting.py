"""Fitting rows into the room that a record has: choosing a block's precision, or keeping the rows instead."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from handover_tui.stats.cells import CellOptions
from handover_tui.stats.model import (
    Block,
    BlockOptions,
    CellInput,
    Fitted,
    GaussianInput,
    Json,
    KeptRows,
    NoGradeError,
    Settings,
    Step,
)
from handover_tui.stats.tables import table_of
from handover_tui.system.errors import HandoverError

_MOST_NUMBERS_AS_TEXT = 500_000
_MOST_POINTS = 24


class Costs(Protocol):
    """What things would add to the record's size, in its budget's unit."""

    def of_block(self, block: Json) -> float: ...

    def of_log(self, steps: Sequence[Step], outliers: Sequence[KeptRows]) -> float:
        """The log that a block brings with it, should its outliers find no room."""

    def of_rows(self, rows: KeptRows) -> float: ...


class _Option(NamedTuple):
    """A block at one level, with its costs."""

    level: float
    block: Json
    steps: tuple[Step, ...]
    cost: float
    log_cost: float

    def needs(self, spare: float) -> float:
        """What it takes of the statistics' room. Its log goes into what the record has to `spare`."""
        return self.cost + max(0, self.log_cost - spare)


class _Chooser:
    """Picks a level for the room there is. It is asked after every edit, so it keeps its prices."""

    def __init__(self, options: BlockOptions, costs: Costs) -> None:
        self._options, self._costs = options, costs
        self._priced: dict[float, _Option] = {}

    def best(self, room: float, spare: float) -> _Option:
        """The level that the draft asks for; else the finest that fits, in a compact form if need be."""
        if self._options.chosen is not None:
            return self._at(self._options.chosen)
        option = self._finest(room, spare)
        if option.needs(spare) <= room or self._compact is None:
            return option
        compact = self._compact.best(room, spare)
        return compact if compact.cost < option.cost else option

    def _finest(self, room: float, spare: float) -> _Option:
        """The finest that fits; failing that, the finest that is as small as any."""
        levels = self._options.levels
        if self._at(levels[0]).needs(spare) <= room:
            return self._at(levels[0])
        room = max(room, self._at(levels[-1]).needs(spare))
        first = bisect_left(
            levels, True, 0, len(levels) - 1, key=lambda at: self._at(at).needs(spare) <= room
        )
        return self._at(levels[first])

    @cached_property
    def _compact(self) -> "_Chooser | None":
        options = self._options.compact()
        return _Chooser(options, self._costs) if options else None

    def _at(self, level: float) -> _Option:
        if level not in self._priced:
            block, steps = self._options.at(level)
            costs = self._costs.of_block(block), self._costs.of_log(steps, self._options.outliers)
            self._priced[level] = _Option(level, block, tuple(steps), *costs)
        return self._priced[level]


class DataFit:
    """One family's rows in a record: as a block where that can be graded, else as they are."""

    def __init__(self, given: Settings, carried: Sequence[Block], costs: Costs) -> None:
        self._given, self._costs = given, costs
        self.family = "gaussian" if isinstance(given, GaussianInput) else "cell"
        self.options: BlockOptions | None = None
        self._fallback = Fitted()
        try:
            self._table = table_of(given, carried)
            with np.errstate(all="ignore"):
                self.options = self._options(carried)
            self._chooser = _Chooser(self.options, costs)
        except NoGradeError as error:
            self._fallback = self._as_rows(str(error)) if given.has_rows else self._refused(str(error))
        except HandoverError as error:
            self._fallback = self._refused(str(error))

    def _options(self, carried: Sequence[Block]) -> BlockOptions:
        if isinstance(self._given, GaussianInput):
            from handover_tui.stats.gaussian import GaussianOptions  # It loads scipy.

            return GaussianOptions(self._given, self._table, carried)
        return CellOptions(self._given, self._table, carried)

    @property
    def refusals(self) -> tuple[str, ...]:
        return self._fallback.refusals

    def fit(self, room: float, spare: float) -> Fitted:
        """The best that `room` allows. The block's log may use `spare` beyond that."""
        options = self.options
        if options is None:
            return self._fallback
        try:
            with np.errstate(all="ignore"):
                option = self._chooser.best(room, spare)
        except HandoverError as error:
            return self._refused(str(error))
        # Few rows in many dimensions are smaller than their moments. A number takes at least one token.
        may_be_smaller = room < option.cost > self._table.X.size and options.chosen is None
        if may_be_smaller and not options.absorbed and self._rows_cost < option.cost / 2:
            return self._smaller_as_rows
        return Fitted(option.block, option.level, option.needs(spare), options.outliers, option.steps)

    @cached_property
    def _smaller_as_rows(self) -> Fitted:
        return self._as_rows("no block fits, and the rows are smaller than any")

    @cached_property
    def _rows_cost(self) -> float:
        rows = self._smaller_as_rows.rows
        return self._costs.of_rows(rows[0]) if rows else np.inf

    def _as_rows(self, reason: str) -> Fitted:
        table = self._table
        if table.X.size + len(table.y) > _MOST_NUMBERS_AS_TEXT:
            return self._refused(
                f"{reason}, and {len(table.y):,} rows are too many to keep as observations; "
                "mend that, or give fewer rows"
            )
        lines = [f"columns: {', '.join(table.columns)}"] if table.columns else []
        lines += [table.row_text(row) for row in range(len(table.y))]
        rows = KeptRows(
            f"stat/{self.family}-rows",
            "data",
            "\n".join(lines),
            mandatory=True,
            source_ref=self._given.source_ref,
        )
        note = f"{reason}; {len(table.y)} rows kept as an observation"
        return Fitted(rows=(rows,), steps=(Step(op="block_refused", lossy=False, note=note),))

    def _refused(self, problem: str) -> Fitted:
        return Fitted(refusals=(f"{self.family}: {problem}",))


class Point(NamedTuple):
    """One precision of a block: its size, the bound that it declares, and its error on the data."""

    level: float
    bytes: int
    bound: float
    measured: float | None


def at_level(settings: Settings, level: float | None) -> Settings:
    """The settings that ask for this level. None leaves the choice to the budget."""
    if isinstance(settings, GaussianInput):
        return settings.but(q_G=level, q_b=None)
    return settings.but(m_per_axis=None if level is None else int(level))


def is_pinned(settings: Settings) -> bool:
    """Whether the settings choose a level, and don't leave that to the budget."""
    return (settings.q_G if isinstance(settings, GaussianInput) else settings.m_per_axis) is not None


def curve(settings: Settings, carried: list[Block], present: float | None, costs: Costs) -> list[Point]:
    """The precisions that the block could have, finest first, with the `present` level among them."""
    options = DataFit(settings, carried, costs).options
    if options is None:
        return []
    levels = options.levels
    if len(levels) > _MOST_POINTS:  # Only grids are so many.
        levels = np.geomspace(levels[0], levels[-1], _MOST_POINTS).round().tolist()
    points = []
    for level in sorted({*levels, *filter(None, [present])}, reverse=isinstance(settings, CellInput)):
        with np.errstate(all="ignore"):
            block, measured = options.at(level).block, options.measured_error(level)
        size, bound = int(costs.of_block(block)), block["guarantee"].get("epsilon", 0.0)
        points.append(Point(level, size, bound, measured))
    return points
