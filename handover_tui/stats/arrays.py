"""Arrays of numbers: taking them in, testing them to the format's tolerances, and rounding them."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from handover_tui.stats.model import EXACT_STEP, MAX_DIMENSION
from handover_tui.system.errors import HandoverError

Floats = NDArray[np.float64]


def as_floats(values: Any, name: str) -> Floats:
    """`values` as an array. `name` is what a refusal calls them."""
    try:
        return np.asarray(values, dtype=np.float64)
    except OverflowError:
        raise HandoverError(f"{name} holds a number too large to compute with; rescale it") from None
    except ValueError:
        row = next(index for index, row in enumerate(values) if len(row) != len(values[0]))
        raise HandoverError(
            f"{name} is ragged: {name}[{row}] has {len(values[row])} numbers, and {name}[0] has "
            f"{len(values[0])}; give every row the same length"
        ) from None


def as_rows(X: Any, y: Any) -> tuple[Floats, Floats]:
    """Shapes only. `require_finite` is apart, since a fit can learn the same from its sums for free."""
    X, y = as_floats(X, "X"), as_floats(y, "y")
    if X.size == 0:
        raise HandoverError("X is empty; give at least one row with one number")
    if X.ndim != 2 or y.ndim != 1:
        raise HandoverError("X should be a list of rows, and y a list of numbers")
    if len(X) != len(y):
        raise HandoverError(f"X has {len(X):,} rows but y has {len(y):,} numbers; give one for each row")
    if X.shape[1] > MAX_DIMENSION:
        raise HandoverError(f"d = {X.shape[1]:,} is past the limit of {MAX_DIMENSION:,}; use fewer columns")
    return X, y


def require_finite(values: Floats, name: str) -> None:
    """Refuse the first NaN or infinity, by its place."""
    finite = np.isfinite(values)
    if not finite.all():
        place = np.unravel_index(finite.argmin(), values.shape)
        found = "NaN" if np.isnan(values[place]) else "infinite"
        raise HandoverError(f"{name}{''.join(f'[{i}]' for i in place)} is {found}; mend or remove that row")


def largest_within(sizes: Floats, limit: float | None, what: str, name: str) -> float:
    """The stated limit if every row keeps it; without one, the largest size."""
    if not len(sizes):
        return limit or 0.0
    row = int(sizes.argmax())
    if limit is None:
        return float(sizes[row])
    if sizes[row] > limit * (1 + 1e-12):
        raise HandoverError(
            f"{what.format(row)} is {sizes[row]:.6g}, beyond the stated {name} = {limit:g}; "
            f"raise {name}, or leave it out to take it from the data"
        )
    return limit


class Table(NamedTuple):
    """Rows of inputs, each with its target."""

    X: Floats
    y: Floats
    columns: list[str]
    """The names of the inputs and, last, of the target; empty without a header."""
    left_out: tuple[str, ...] = ()
    """The file's columns that are not data."""

    def row_text(self, row: int) -> str:
        return f"x = {self.X[row].tolist()}, y = {float(self.y[row])}"


def _scale(G: Floats) -> float:
    return max(1.0, float(np.abs(G).max()))


def is_symmetric(G: Floats) -> bool:
    unit = G / _scale(G)
    return bool(np.abs(unit - unit.T).max() <= 1e-9)


def is_semidefinite(G: Floats) -> bool:
    # numpy's routine: importing scipy would triple the time that `validate` takes.
    return bool(np.linalg.eigvalsh(G / _scale(G))[0] >= -1e-8)


def give_back(X: Floats, y: Floats, G: Floats, b: Floats) -> bool:
    """Whether these rows have the moments G and b."""
    slack = 1e-8 * _scale(G)
    with np.errstate(all="ignore"):
        return np.allclose(X.T @ X, G, rtol=1e-5, atol=slack) and np.allclose(X.T @ y, b, 1e-5, slack)


def b_gap(X: Floats, y: Floats, b: Floats) -> float:
    """How far Xᵀy of these rows is from b."""
    with np.errstate(all="ignore"):
        return float(np.linalg.norm(b - X.T @ y))


def power_of_ten_below(value: float) -> float:
    return float(f"1e{math.floor(math.log10(max(value, 1e-300)))}")


def rounded(values: Floats, step: float) -> Floats:
    """To multiples of `step`, ties to even, each the float that prints as that multiple."""
    decimals = -int(Decimal(repr(step)).normalize().as_tuple().exponent)
    with np.errstate(all="ignore"):
        multiples = np.rint(values / step) * step
        tidy = np.round(multiples, decimals) if 0 < decimals <= 22 else multiples
    # A step finer than the floats themselves changes nothing.
    return np.where(np.abs(values) * EXACT_STEP < step / 16, tidy, values) + 0.0
