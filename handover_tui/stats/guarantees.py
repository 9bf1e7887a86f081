"""The guarantees: their formulas, what a block declares, and whether its declarations hold.

Anyone may have written a block, so nothing in it is taken on trust. The formulas are plain arithmetic, and
numpy is loaded only to test a matrix.
"""

import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

from handover_tui.stats.model import (
    LARGEST_EXACT_STEP,
    MAX_CELLS,
    MAX_DIMENSION,
    Block,
    CellBody,
    GaussianBody,
)
from handover_tui.system.errors import HandoverError

GAUSSIAN_FIGURES = ("sigma2", "alpha_lambda_min_V0_inv", "x_norm_max", "h_norm")
CELL_FIGURES = ("beta", "L", "By", "p_min")


class GaussianSetting(NamedTuple):
    """What the bound on a Gaussian block depends on, besides the errors in G and b."""

    sigma2: float
    alpha: float
    """The smallest eigenvalue of the prior's precision."""
    x_norm_max: float
    h_norm: float

    def variance_error(self, delta_G: float) -> float:
        """The most that an error of `delta_G` in G can move a predicted variance."""
        reach = self.x_norm_max / self.alpha
        return reach * reach * delta_G / self.sigma2

    def allows(self, delta_G: float) -> bool:
        """The precondition: without it no grade may be claimed."""
        return self.variance_error(delta_G) <= self.sigma2 / 2

    def kl_bound(self, delta_G: float, delta_b: float) -> float:
        """The most that these errors in G and b can cost, as KL from the exact prediction."""
        # Products, not powers: a hostile figure then gives infinity instead of an exception.
        mean_error = (
            self.x_norm_max * (delta_b + delta_G * self.h_norm / self.alpha) / self.alpha / self.sigma2
        )
        relative = self.variance_error(delta_G) / self.sigma2
        return mean_error * mean_error / (2 * self.sigma2) + relative * relative


def moment_errors(d: int, q_G: float, q_b: float, tau: float = 0, b_gap: float = 0) -> tuple[float, float]:
    """How far rounding, and then dropping eigenvalues up to `tau`, can move G and b."""
    return q_G * d + tau, q_b * math.sqrt(d) + b_gap


def gaussian_bits(d: int, n: int, L: float, By: float, q_G: float, q_b: float) -> int:
    """The ideal code length, which is not the serialized size."""
    return d * (d + 1) // 2 * _level_bits(n * L * L, q_G) + d * _level_bits(n * L * By, q_b)


def _level_bits(extent: float, step: float) -> int:
    levels = 1 + 2 * extent / step
    return math.ceil(math.log2(min(levels, sys.float_info.max)))


class CellSetting(NamedTuple):
    """What the bound on a cell block assumes of the function and the inputs."""

    beta: float
    L: float
    By: float
    p_min: float

    def terms(self, d: int, n: int, M: int, q: float, policy: str) -> dict[str, float]:
        """The parts of the bound on the expected integrated squared error."""
        square = self.By * self.By
        return {
            "within_cell": self.L * self.L * d**self.beta * M ** (-2 * self.beta / d),
            "sampling": 4 * square * M / (n + 1),
            "empty_cells": (1 if policy == "zero" else 4) * square * math.exp(-n * self.p_min / M),
            "rounding": q * q / 2,
        }


def best_cells_per_axis(d: int, n: int, beta: float) -> int:
    """The sample optimum, rounded down, and within the limit on cells."""
    # The nudge keeps an exact root, such as 1000 ** (1/3), from falling just short.
    return max(1, math.floor(min(n ** (1 / (2 * beta + d)), MAX_CELLS ** (1 / d)) + 1e-9))


def cell_rate(d: int, n: int, beta: float) -> float:
    """The order of the best step; its square is the order of the error."""
    return math.pow(n, -beta / (2 * beta + d))


def cell_bits(n: int, M: int, filled: int, By: float, q: float) -> int:
    """The ideal code length of M cells, of which `filled` have rows."""
    return M * math.ceil(math.log2(n + 1)) + filled * _level_bits(By, q)


def as_float(number: float) -> float:
    """JSON allows integers that no float holds."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def figure(block: Block, name: str) -> float | None:
    """A finite number in `valid_for` that is not negative."""
    value = block.guarantee.valid_for.get(name)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= as_float(value) < math.inf else None


def _figures(block: Block, names: tuple[str, ...]) -> list[float] | None:
    found = [value for name in names if (value := figure(block, name)) is not None]
    return found if len(found) == len(names) else None


def gaussian_setting(block: Block) -> GaussianSetting | None:
    """The figures that a Gaussian block's bound rests on; None if any is missing or out of range."""
    found = _figures(block, GAUSSIAN_FIGURES)
    return GaussianSetting(*found) if found and found[0] > 0 and found[1] > 0 else None


def cell_setting(block: Block) -> CellSetting | None:
    """The figures that a cell block's bound rests on; None if any is missing or out of range."""
    found = _figures(block, CELL_FIGURES)
    return CellSetting(*found) if found and 0 < found[0] <= 1 else None


def names_in(value: object) -> list[str]:
    """A list of names under a key of ours, which another writer may have used for something else."""
    return value if isinstance(value, list) and all(isinstance(name, str) for name in value) else []


def unconfirmed(block: Block) -> list[str]:
    """The assumptions that are defaults, or were taken from the data."""
    return names_in(block.guarantee.valid_for.get("unconfirmed"))


def columns(block: Block) -> list[str]:
    """The names of the inputs and, last, of the target; empty if the block has none."""
    body = block.gaussian_linear or block.cell_histogram
    names = names_in((body.model_extra or {}).get("columns")) if body else []
    return names if body and len(names) == body.d + 1 else []


def is_quantized(body: GaussianBody) -> bool:
    return max(body.quantization.q_G, body.quantization.q_b) > LARGEST_EXACT_STEP


def has_its_shape(body: GaussianBody) -> bool:
    return len(body.b) == len(body.G) == body.d and all(len(row) == body.d for row in body.G)


def rows_have_their_shape(body: GaussianBody) -> bool:
    rows = body.synthetic_demonstrations
    return (
        rows is not None
        and len(rows.X_tilde) == len(rows.y_tilde) == rows.rank
        and all(len(row) == body.d for row in rows.X_tilde)
    )


def declared_errors(body: GaussianBody) -> tuple[float, float]:
    """δ_G and δ_b, from the steps and the truncation that the block states."""
    tau = as_float(body.truncation.tau) if body.truncation else 0.0
    steps = body.quantization
    return moment_errors(
        len(body.b), as_float(steps.q_G), as_float(steps.q_b), tau, _b_gap(body) if tau else 0
    )


def _b_gap(body: GaussianBody) -> float:
    rows = body.synthetic_demonstrations
    if rows is None or len(body.b) != body.d or not rows_have_their_shape(body):
        return 0.0
    weights = [as_float(value) for value in rows.y_tilde]
    gaps = [
        as_float(target) - sum(as_float(row[j]) * y for row, y in zip(rows.X_tilde, weights, strict=True))
        for j, target in enumerate(body.b)
    ]
    return math.hypot(*gaps)


def shape_problems(block: Block) -> Iterator[str]:
    """Where a block's sizes disagree, or its numbers are such as no data could give."""
    body = block.gaussian_linear or block.cell_histogram
    if body and body.d > MAX_DIMENSION:
        yield f"d is past the limit of {MAX_DIMENSION:,}"
    elif block.gaussian_linear:
        yield from _gaussian_problems(block.gaussian_linear)
    elif block.cell_histogram:
        yield from _cell_problems(block.cell_histogram)


def _gaussian_problems(body: GaussianBody) -> Iterator[str]:
    if not has_its_shape(body):
        yield f"with d = {body.d}, G should be {body.d} by {body.d} and b of length {body.d}"
    elif body.synthetic_demonstrations and not rows_have_their_shape(body):
        yield f"the demonstrations should be `rank` rows of {body.d} numbers, each with its y"
    else:
        try:
            yield from _matrix_problems(body)
        except HandoverError as error:
            yield str(error)


def _matrix_problems(body: GaussianBody) -> Iterator[str]:
    from handover_tui.stats.arrays import as_floats, give_back, is_semidefinite, is_symmetric

    G, b = as_floats(body.G, "G"), as_floats(body.b, "b")
    if not is_symmetric(G):
        yield "G is not symmetric"
    elif not is_semidefinite(G):
        yield "G is not positive semidefinite, so no data has it"
    rows = body.synthetic_demonstrations
    if rows is None:
        return
    X, y = as_floats(rows.X_tilde, "X_tilde").reshape(-1, body.d), as_floats(rows.y_tilde, "y_tilde")
    if rows.exact and body.truncation:
        yield "truncated demonstrations claim to be exact"
    elif rows.exact and not give_back(X, y, G, b):
        yield "the demonstrations claim to be exact, but do not give back G and b"


def _cell_problems(body: CellBody) -> Iterator[str]:
    if max(body.M, body.m_per_axis) > MAX_CELLS:
        yield f"it is past the limit of {MAX_CELLS:,} cells"
        return
    if body.m_per_axis**body.d != body.M:
        yield f"M is {body.M:,}, not m_per_axis^d = {body.m_per_axis}^{body.d}"
    if not len(body.counts) == len(body.means_q) == body.M:
        yield f"counts and means_q should each have M = {body.M:,} numbers"
    if sum(body.counts) != body.n:
        yield "the counts do not sum to n"
    if body.domain is not None and len(body.domain) != body.d:
        yield f"domain should have d = {body.d} ranges"
    if body.moment_order and (body.beta or 1) <= 1:
        yield "moment_order above 0 needs beta above 1"


def grade_problems(block: Block) -> Iterator[str]:
    """Where a block's grade lacks its bound, or claims more than its rounding allows."""
    guarantee = block.guarantee
    if guarantee.type == "bounded":
        missing = [
            name for name in ("metric", "epsilon", "bound_ref") if getattr(guarantee, name) in (None, "")
        ]
        if missing:
            yield f"it is graded bounded, but lacks {', '.join(missing)}"
    elif (block.gaussian_linear and is_quantized(block.gaussian_linear)) or (
        block.cell_histogram and block.cell_histogram.q > LARGEST_EXACT_STEP
    ):
        yield "it is quantized, so it can be graded bounded but not sufficient"


def bound_problems(block: Block) -> Iterator[str]:
    """Where a rounded Gaussian block fails the precondition, or understates its bound."""
    body = block.gaussian_linear
    if body is None or block.guarantee.type != "bounded":
        return
    setting = gaussian_setting(block)
    if setting is None:
        yield f"its bound can't be checked: valid_for needs {', '.join(GAUSSIAN_FIGURES)}"
        return
    delta_G, delta_b = declared_errors(body)
    declared, bound = block.guarantee.epsilon, setting.kl_bound(delta_G, delta_b)
    if not setting.allows(delta_G):
        yield (
            f"eps_v = {setting.variance_error(delta_G):.4g} is above sigma2/2 = {setting.sigma2 / 2:.4g}, "
            "so no grade may be claimed"
        )
    elif declared is not None and not declared >= bound * (1 - 1e-6):  # Written so that NaN fails.
        yield f"it declares a bound of {declared:.6g}, but its figures give {bound:.6g}"
