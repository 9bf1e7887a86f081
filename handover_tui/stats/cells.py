"""Regression on a grid, where each cell keeps its count and its mean, and the block that holds it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from handover_tui.stats.arrays import (
    Floats,
    Table,
    as_floats,
    largest_within,
    power_of_ten_below,
    require_finite,
    rounded,
)
from handover_tui.stats.guarantees import (
    CELL_FIGURES,
    CellSetting,
    as_float,
    best_cells_per_axis,
    cell_bits,
    cell_rate,
    cell_setting,
    columns,
    unconfirmed,
)
from handover_tui.stats.model import (
    MAX_CELLS,
    MAX_DIMENSION,
    Block,
    BlockOptions,
    CellBody,
    CellInput,
    Json,
    NoGradeError,
    Step,
    free_block_id,
    undecodable,
)
from handover_tui.system.errors import HandoverError

Counts = NDArray[np.int64]
_LARGEST = 1e100


def first_outside(X: Floats, domain: Floats) -> tuple[int, int] | None:
    """The row and column of the first value that the domain does not hold."""
    outside = (domain[:, 0] > X) | (domain[:, 1] < X)
    return divmod(int(outside.argmax()), X.shape[1]) if outside.any() else None


def cell_of(X: Floats, domain: Floats, m: int) -> Counts:
    """Row-major indices of rows inside the domain. Cells are half-open, except at the top edge."""
    index = np.zeros(len(X), dtype=np.int64)
    for column, (low, high) in zip(X.T, domain, strict=True):
        index = index * m + np.minimum(((column - low) / (high - low) * m).astype(np.int64), m - 1)
    return index


def mean_step(y: Floats, d: int, beta: float) -> float:
    """The theory's rate, in y's own scale and as a power of ten, so that the means print short."""
    scale = float(y.std()) if np.ptp(y) else abs(float(y[0])) / 1000 or 1.0
    return power_of_ten_below(scale * cell_rate(d, len(y), beta))


@dataclass(frozen=True, eq=False)
class Grid:
    """A domain cut into `m` equal parts on each axis, with each cell's count and mean."""

    domain: Floats
    m: int
    counts: Counts
    means: Floats
    """0 in an empty cell, whatever the policy."""

    @classmethod
    def of(cls, X: Floats, y: Floats, domain: Floats, m: int) -> "Grid":
        index, M = cell_of(X, domain, m), m ** len(domain)
        counts = np.bincount(index, minlength=M).astype(np.int64)
        return cls(domain, m, counts, np.bincount(index, y, M) / np.maximum(counts, 1))

    def plus(self, other: "Grid") -> "Grid":
        """The grid of both sets of rows."""
        counts = self.counts + other.counts
        sums = self.counts * self.means + other.counts * other.means
        return Grid(self.domain, self.m, counts, sums / np.maximum(counts, 1))

    def rounded(self, step: float) -> "Grid":
        return Grid(self.domain, self.m, self.counts, rounded(self.means, step))

    def values(self, policy: str) -> Floats:
        """What each cell predicts."""
        filled = np.flatnonzero(self.counts)
        if policy == "zero" or not len(filled):
            return np.where(self.counts > 0, self.means, 0.0)
        if policy == "global_mean":
            return np.where(self.counts > 0, self.means, np.average(self.means, weights=self.counts))
        cells = np.arange(len(self.counts))
        after = np.minimum(np.searchsorted(filled, cells), len(filled) - 1)
        above, below = filled[after], filled[np.maximum(after - 1, 0)]
        nearest: Floats = self.means[np.where(np.abs(cells - below) <= np.abs(above - cells), below, above)]
        return nearest

    def predict(self, X: Floats, policy: str) -> Floats:
        return self.values(policy)[cell_of(X, self.domain, self.m)]


def grid_of(block: Block, body: CellBody) -> Grid:
    """The grid that a cell block holds. Refuses one that is damaged."""
    within_limits = body.d <= MAX_DIMENSION and body.m_per_axis <= MAX_CELLS and body.n < 2**62
    if not within_limits or not body.m_per_axis**body.d == len(body.counts) == len(body.means_q):
        raise undecodable(block, "its sizes disagree, or are past the limits")
    domain = as_floats(body.domain or [[0, 1]] * body.d, "domain")
    if sum(body.counts) != body.n or len(domain) != body.d or not is_domain(domain):
        raise undecodable(block, "its counts or its domain make no sense")
    return Grid(domain, body.m_per_axis, np.array(body.counts, np.int64), as_floats(body.means_q, "means_q"))


def is_domain(domain: Floats) -> bool:
    """Whether each axis has a finite range that is not empty."""
    return all(0 < high - low < math.inf for low, high in domain.tolist())


class CellOptions(BlockOptions):
    """Rows as a cell block, on each grid up to the sample optimum."""

    def __init__(self, given: CellInput, table: Table, carried: Sequence[Block]) -> None:
        super().__init__()
        # Copied, since grids are made later, as they are asked for, and the file may change.
        table = table._replace(X=table.X.copy(), y=table.y.copy())
        self._given, self._table, self._columns = given, table, table.columns
        self.n, self.d = table.X.shape
        require_finite(table.X, "X")
        require_finite(table.y, "y")
        By = largest_within(np.abs(table.y), given.By, "|y[{}]|", "By")
        self._domain = self._own_domain()
        if max(By, given.L or 0) > _LARGEST:
            raise HandoverError("y, By or L is too large to compute with; rescale it")
        if (given.beta or 1) > 1:
            raise NoGradeError("beta above 1 is outside the theorem")
        self.setting = CellSetting(
            given.beta or 1.0, 1.0 if given.L is None else given.L, By, given.p_min or 1.0
        )
        self._policy = given.empty_cell_policy or "zero"
        self._unconfirmed = [name for name in (*CELL_FIGURES, "domain") if getattr(given, name) is None]
        self._step = self._declared_step = mean_step(table.y, self.d, self.setting.beta)
        self._block_id, self._notes = free_block_id("cell", carried), list[Step]()
        self._earlier: Grid | None = None
        self._absorb_one_of(carried)
        if self._earlier:
            self.levels = [self._earlier.m]
        elif not is_domain(self._domain):
            raise NoGradeError("an input never varies, so the data gives no domain")
        else:
            self.levels = range(best_cells_per_axis(self.d, self.n, self.setting.beta), 0, -1)
            self.chosen = self._chosen_grid()

    def _own_domain(self) -> Floats:
        X = self._table.X
        if self._given.domain is None:
            return np.column_stack([X.min(axis=0), X.max(axis=0)])
        domain = np.array(self._given.domain)
        if len(domain) != self.d or not is_domain(domain):
            raise HandoverError(
                f"`domain` needs [low, high] for each of the {self.d} inputs, with low < high"
            )
        if place := first_outside(X, domain):
            raise HandoverError(
                f"X[{place[0]}][{place[1]}] = {X[place]:g} is outside the stated domain; "
                "widen `domain`, or leave it out to take it from the data"
            )
        return domain

    def _chosen_grid(self) -> int | None:
        m = self._given.m_per_axis
        if m and (m > MAX_CELLS or m**self.d > MAX_CELLS):
            raise HandoverError(f"m_per_axis gives more than the limit of {MAX_CELLS:,} cells; lower it")
        if m and m > self.levels[0]:
            raise HandoverError(
                f"m_per_axis = {m} is past the sample optimum, {self.levels[0]} for {self.n:,} rows; lower it"
            )
        return m

    def _absorb_one_of(self, carried: Sequence[Block]) -> None:
        known = [(block, block.cell_histogram) for block in carried if block.cell_histogram]
        for block, body in known:
            if (setting := cell_setting(block)) and self._can_join(block, body, setting):
                self._absorb(block, body, setting)
                return
        if known:
            note = "the rows do not share a carried block's domain and assumptions"
            self._notes.append(Step(op="separate_block", lossy=False, note=note))

    def _can_join(self, block: Block, body: CellBody, setting: CellSetting) -> bool:
        given, names = self._given, columns(block)
        stated = ("beta", "L", "p_min")
        return (
            body.d == self.d
            and max(setting) <= _LARGEST
            and (not (names and self._columns) or names == self._columns)
            and all(getattr(given, name) in (None, getattr(setting, name)) for name in stated)
            and given.domain in (None, body.domain)
            and given.m_per_axis in (None, body.m_per_axis)
            and first_outside(self._table.X, grid_of(block, body).domain) is None
        )

    def _absorb(self, block: Block, body: CellBody, setting: CellSetting) -> None:
        self._earlier = grid_of(block, body)
        doubts = unconfirmed(block)
        if self.setting.By > setting.By:
            doubts = [*doubts, "By"]
        self._unconfirmed = [name for name in self._unconfirmed if name in doubts]
        self.setting = setting._replace(By=max(setting.By, self.setting.By))
        self._domain, self._columns = self._earlier.domain, self._columns or columns(block)
        self._policy = self._given.empty_cell_policy or body.empty_cell_policy or "zero"
        self._step = min(self._step, as_float(body.q))
        self._declared_step = float(Decimal(repr(body.q)) + Decimal(repr(self._step)))
        self._notes.append(Step(op="accumulated", lossy=False, note=f"{self.n} rows added to {body.n}"))
        self.absorbed, self._block_id, self.n = block, block.block_id, self.n + body.n

    def grid(self, level: float) -> Grid:
        """The rounded grid with `level` cells an axis, carried rows included."""
        grid = Grid.of(self._table.X, self._table.y, self._domain, int(level))
        return (grid.plus(self._earlier) if self._earlier else grid).rounded(self._step)

    def measured_error(self, level: float) -> float:
        """The mean squared miss on the rows at hand, which includes their noise."""
        return float(np.mean((self.grid(level).predict(self._table.X, self._policy) - self._table.y) ** 2))

    def _build(self, level: float) -> tuple[Json, list[Step]]:
        m, q, grid = int(level), self._declared_step, self.grid(level)
        M = len(grid.counts)
        body: Json = {"d": self.d, "n": self.n, "m_per_axis": m, "M": M, "q": q, "beta": self.setting.beta}
        body |= {"counts": grid.counts.tolist(), "means_q": grid.means.tolist()}
        body |= {"domain": self._domain.tolist(), "empty_cell_policy": self._policy, "moment_order": 0}
        body |= {"columns": self._columns} if self._columns else {}
        epsilon = sum(self.setting.terms(self.d, self.n, M, q, self._policy).values())
        if not math.isfinite(epsilon):
            raise HandoverError("the bound is too large to compute; rescale the data")
        valid_for = self.setting._asdict() | ({"unconfirmed": self._unconfirmed} if self._unconfirmed else {})
        guarantee = {"type": "bounded", "metric": "integrated_squared_error", "epsilon": epsilon}
        block = {
            "block_id": self._block_id,
            "family": "cell_histogram",
            "cell_histogram": body,
            "bits": cell_bits(self.n, M, int(np.count_nonzero(grid.counts)), self.setting.By, q),
            "guarantee": guarantee | {"bound_ref": "Thm.5.7, explicit constants", "valid_for": valid_for},
        }
        return block, [*self._notes, Step(op="binned", lossy=True, note=f"{self.n} rows in {M} cells")]
