"""Linear regression with known noise: the moments that suffice, what they predict, and their block."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, cholesky, eigh, eigvalsh
from scipy.linalg.blas import dtrsm

from handover_tui.stats.arrays import (
    Floats,
    Table,
    as_floats,
    b_gap,
    give_back,
    is_semidefinite,
    is_symmetric,
    largest_within,
    require_finite,
    rounded,
)
from handover_tui.stats.guarantees import (
    GAUSSIAN_FIGURES,
    GaussianSetting,
    as_float,
    columns,
    figure,
    gaussian_bits,
    has_its_shape,
    is_quantized,
    moment_errors,
    unconfirmed,
)
from handover_tui.stats.model import (
    EXACT_STEP,
    MAX_DIMENSION,
    Block,
    BlockOptions,
    GaussianBody,
    GaussianInput,
    Json,
    KeptRows,
    NoGradeError,
    Step,
    free_block_id,
    undecodable,
)
from handover_tui.system.errors import HandoverError

_OUTLIER_DEVIATIONS = 3
_BATCH = 8192
_CACHED_NUMBERS = 1 << 15
EXACT = 0.0
_MOST_OUTLIERS = 5
_DIGITS = 14
_PROBES = 256


class Moments(NamedTuple):
    """G = XᵀX and b = Xᵀy of n rows: all that a prediction needs of them."""

    G: Floats
    b: Floats
    n: int

    @classmethod
    def of(cls, X: Floats, y: Floats) -> "Moments":
        with np.errstate(all="ignore"):
            G, b = X.T @ X, y @ X
            overflow = not np.isfinite(np.linalg.norm(G) + np.linalg.norm(b) + y @ y)
        if overflow:
            require_finite(X, "X")
            require_finite(y, "y")
            raise HandoverError("the data's numbers are too large to compute with; rescale them")
        return cls((G + G.T) / 2, b, len(y))

    def plus(self, other: "Moments") -> "Moments":
        return Moments(self.G + other.G, self.b + other.b, self.n + other.n)


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gaussian prior on the coefficients. `alpha` is the smallest eigenvalue of its precision."""

    m0: Floats
    V0: Floats
    precision: Floats
    alpha: float

    @classmethod
    def of(cls, d: int, m0: Any = None, V0: Any = None) -> "Prior":
        """What is left out is that of the standard prior, 0 and I."""
        mean = np.zeros(d) if m0 is None else as_floats(m0, "m0")
        covariance = np.eye(d) if V0 is None else as_floats(V0, "V0")
        if mean.shape != (d,) or covariance.shape != (d, d):
            raise HandoverError(f"the data has d = {d}, so m0 needs {d} numbers and V0 must be {d} by {d}")
        if V0 is not None:
            require_finite(covariance, "V0")
        require_finite(mean, "m0")
        if V0 is None:
            return cls(mean, covariance, covariance, 1.0)
        if np.abs(covariance / 2 - covariance.T / 2).max() > 1e-9 * np.abs(covariance).max():
            raise HandoverError("the prior's V0 is not symmetric; give a covariance matrix")
        try:
            precision = cho_solve(cho_factor(covariance), np.eye(d))
            values = eigvalsh(covariance)
            if values[0] <= 0 or not np.isfinite(precision).all():
                raise LinAlgError
        except LinAlgError:
            raise HandoverError("the prior's V0 is not positive definite; give a covariance matrix") from None
        return cls(mean, covariance, precision, 1 / float(values[-1]))

    @property
    def is_standard(self) -> bool:
        return not self.m0.any() and np.array_equal(self.V0, np.eye(len(self.m0)))

    def same_as(self, other: "Prior") -> bool:
        return np.array_equal(self.m0, other.m0) and np.array_equal(self.V0, other.V0)

    def h(self, b: Floats, sigma2: float) -> Floats:
        """The posterior's precision times its mean."""
        return self.precision @ self.m0 + b / sigma2


class Posterior:
    """What is known of the coefficients after the rows, and what that predicts."""

    def __init__(self, moments: Moments, prior: Prior, sigma2: float) -> None:
        self.sigma2 = sigma2
        try:
            with np.errstate(all="ignore"):
                self._root = cholesky(prior.precision + moments.G / sigma2, lower=True)
                self.mean: Floats = cho_solve((self._root, True), prior.h(moments.b, sigma2))
        except (LinAlgError, ValueError):
            raise HandoverError(
                "the posterior is past what floating point can solve; rescale the columns, or check sigma2"
            ) from None

    def spread(self, X: Floats) -> Floats:
        """xᵀVx for each row."""
        # Not solve_triangular: OpenBLAS starts threads for that at any size, which stalls a busy machine.
        whitened = dtrsm(1.0, self._root, X.T, lower=1)
        spread: Floats = np.einsum("ij,ij->j", whitened, whitened)
        return spread

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance at each row."""
        return X @ self.mean, self.sigma2 + self.spread(X)

    @cached_property
    def widest_spread(self) -> float:
        """No unit vector has a larger xᵀVx."""
        return 1 / max(float(eigvalsh(self._root @ self._root.T)[0]), 1e-300)


def predictive_kl(exact: tuple[Floats, Floats], other: tuple[Floats, Floats]) -> Floats:
    """KL(exact ‖ other) for pairs of mean and variance, in nats."""
    excess = (exact[1] - other[1]) / other[1]
    kl: Floats = (excess - np.log1p(excess) + (exact[0] - other[0]) ** 2 / other[1]) / 2
    return kl


class Outlier(NamedTuple):
    """A row far from its prediction, with how much it moves the fit."""

    influence: float
    row: int
    deviations: float


def row_figures(X: Floats, y: Floats, posterior: Posterior) -> tuple[Floats, Floats]:
    """Each row's ‖x‖², and its distance from its prediction. In slices, so that memory is read once."""
    squared_norms, predicted = np.empty(len(y)), np.empty(len(y))
    rows = max(1, _CACHED_NUMBERS // X.shape[1])
    for start in range(0, len(y), rows):
        part = slice(start, start + rows)
        np.matmul(X[part], posterior.mean, out=predicted[part])
        np.vecdot(X[part], X[part], out=squared_norms[part])
    return squared_norms, np.abs(y - predicted)


def outliers(
    X: Floats, squared_norms: Floats, misses: Floats, posterior: Posterior, most: int
) -> list[Outlier]:
    """The most influential of the rows that lie over three standard deviations from their prediction."""
    sigma = np.sqrt(posterior.sigma2)
    suspects = np.flatnonzero(misses > _OUTLIER_DEVIATIONS * sigma)
    # The exact influence costs d² a row, so go by a cheap ceiling on it, and stop when none can compete.
    ceilings = misses[suspects] / sigma * squared_norms[suspects] * posterior.widest_spread
    best: list[Outlier] = []
    while len(suspects):
        first = np.argpartition(-ceilings, min(_BATCH, len(suspects)) - 1)[:_BATCH]
        rows = suspects[first]
        spread = posterior.spread(X[rows])
        deviations = misses[rows] / np.sqrt(posterior.sigma2 + spread)
        influence = np.where(deviations > _OUTLIER_DEVIATIONS, deviations * spread, 0)
        top = np.argsort(-influence)[:most]
        best += [
            Outlier(float(influence[i]), int(rows[i]), float(deviations[i])) for i in top if influence[i]
        ]
        best = sorted(best, reverse=True)[:most]
        ceilings[first] = 0
        left = ceilings > (best[-1].influence if len(best) == most else 0)
        suspects, ceilings = suspects[left], ceilings[left]
    return best


def projected(G: Floats) -> Floats:
    """The nearest positive semidefinite matrix."""
    values, vectors = eigh(G)
    nearest: Floats = (vectors * np.maximum(values, 0)) @ vectors.T
    return (nearest + nearest.T) / 2


def quantized_gram(G: Floats, step: float) -> Floats:
    """Positive semidefinite, and within `step` × d of G in the spectral norm."""
    near = rounded(G, step)
    if not _deficit(near):
        return near
    # A projection prints at full length. Rounding it to one more digit and lifting the diagonal keeps it
    # short, and costs at most step·(d + 1)/10 beside the first rounding's step·d/2.
    fine = float(Decimal(repr(step)) / 10)
    near = rounded(projected(near), fine)
    return rounded(near + np.ceil(_deficit(near) / fine) * fine * np.eye(len(G)), fine)


def _deficit(G: Floats) -> float:
    """How far the smallest eigenvalue is below zero, beyond the solver's own noise."""
    values = eigvalsh(G)
    return float(-values[0]) if values[0] < -len(G) * EXACT_STEP * abs(values[-1]) else 0.0


class SyntheticRows(NamedTuple):
    """Demonstrations: the fewest made-up rows that have given moments."""

    X: Floats
    y: Floats
    discarded: int
    """How many positive eigenvalues truncation dropped."""
    b_gap: float


def synthetic_rows(G: Floats, b: Floats, tau: float = 0) -> SyntheticRows | None:
    """None where no rows can stand for G and b: no eigenvalue is left, or b lies outside G's range."""
    values, vectors = eigh(G, driver="evd")  # The default driver is less exact near zero.
    positive = values > max(0, len(b) * EXACT_STEP * values[-1])
    kept = positive & (values > tau)
    if not kept.any():
        return None
    roots, basis = np.sqrt(values[kept]), vectors[:, kept].T
    # An eigenvector's sign is arbitrary; fixing it makes the rows the same on every machine.
    basis *= np.sign(basis[np.arange(len(basis)), np.abs(basis).argmax(axis=1)])[:, None]
    with np.errstate(all="ignore"):
        X, y = roots[:, None] * basis, basis @ b / roots
        rows = SyntheticRows(X, y, int(positive.sum() - kept.sum()), b_gap(X, y, b))
        exact = rows.b_gap <= 1e-9 * np.linalg.norm(b) and give_back(X, y, G, b)
    return rows if np.isfinite(rows.b_gap) and (exact or rows.discarded) else None


def moments_of(block: Block, body: GaussianBody) -> Moments:
    """The moments that a Gaussian block holds. Refuses those that no data could have."""
    if body.d > MAX_DIMENSION or not has_its_shape(body) or body.n >= 2**62:
        raise undecodable(block, "its sizes disagree, or are past the limits")
    G = as_floats(body.G, "G")
    if not is_symmetric(G) or not is_semidefinite(G):
        raise undecodable(block, "its G is not symmetric and positive semidefinite")
    return Moments(G / 2 + G.T / 2, as_floats(body.b, "b"), body.n)


def stated_prior(block: Block, d: int) -> Prior | None:
    """The prior that a block states; None if it states none."""
    valid_for = block.guarantee.valid_for
    if "m0" not in valid_for or "V0" not in valid_for:
        return Prior.of(d) if valid_for.get("prior") == "standard" else None
    try:
        return Prior.of(d, valid_for["m0"], valid_for["V0"])
    except (HandoverError, TypeError):
        raise undecodable(block, "its m0 and V0 are not a prior") from None


class GaussianOptions(BlockOptions):
    """Rows as a Gaussian block: exact, or rounded to each power of ten that can be graded."""

    def __init__(self, given: GaussianInput, table: Table, carried: Sequence[Block]) -> None:
        super().__init__()
        self._given, self._columns, self.d = given, table.columns, table.X.shape[1]
        self.moments = Moments.of(table.X, table.y)
        self._By = largest_within(np.abs(table.y), given.By, "|y[{}]|", "By")
        self.prior = Prior.of(self.d, given.m0, given.V0)
        if not given.sigma2_known:
            raise NoGradeError("an unknown sigma2 is outside the guarantee")
        self._sigma2, self._x_norm = given.sigma2 or 1.0, given.Lx or 1.0
        self._prior_ref, self._presentation = given.prior_ref, given.presentation
        stated = {"sigma2": given.sigma2, "prior": given.m0 or given.V0, "x_norm_max": given.Lx}
        self._unconfirmed = [name for name, value in stated.items() if value is None]
        self._carried_steps, self._notes = (0.0, 0.0), list[Step]()
        self._block_id = free_block_id("gaussian", carried)
        self._absorb_one_of(carried)
        self.posterior = Posterior(self.moments, self.prior, self._sigma2)
        squared_norms, misses = row_figures(table.X, table.y, self.posterior)
        self._L = largest_within(np.sqrt(squared_norms), given.L, "‖X[{}]‖", "L")
        # The exact b is known only to within the carried rounding, and the bound needs the exact ‖h‖.
        h_norm = float(np.linalg.norm(self.prior.h(self.moments.b, self._sigma2)))
        h_norm += moment_errors(self.d, *self._carried_steps)[1] / self._sigma2
        self.setting = GaussianSetting(self._sigma2, self.prior.alpha, self._x_norm, h_norm)
        self.levels, self.chosen = self._gradable_levels(), given.q_G
        self._keep_outliers(table, outliers(table.X, squared_norms, misses, self.posterior, _MOST_OUTLIERS))

    def _absorb_one_of(self, carried: Sequence[Block]) -> None:
        known = [(block, block.gaussian_linear) for block in carried if block.gaussian_linear]
        if not known:
            return
        block, body = next((pair for pair in known if pair[1].d == self.d), known[0])
        self._inherit(block, body)
        self.moments = self.moments.plus(moments_of(block, body))
        steps = (as_float(body.quantization.q_G), as_float(body.quantization.q_b))
        # A step under the format's threshold still loses something where the data is small.
        if is_quantized(body) or (block.guarantee.type == "bounded" and max(steps) > EXACT_STEP):
            self._carried_steps = steps
        self.absorbed, self._block_id = block, block.block_id
        if added := self.moments.n - body.n:
            self._notes.append(Step(op="accumulated", lossy=False, note=f"{added} rows added to {body.n}"))

    def _inherit(self, block: Block, body: GaussianBody) -> None:
        """What the draft leaves out is the carried block's; what it states must agree with it."""
        given, doubts = self._given, unconfirmed(block)

        def require(agrees: bool, what: str) -> None:
            if not agrees:
                raise HandoverError(
                    f"the draft's data can't join the carried {block.block_id[:60]}: {what}; "
                    "make them agree, or remove that block from the draft's `blocks`"
                )

        require(body.d == self.d, f"it has d = {body.d}, and the rows have d = {self.d}")
        names = columns(block)
        require(
            not (names and self._columns) or names == self._columns, "the columns differ in name or order"
        )
        sigma2 = figure(block, "sigma2") or self._sigma2
        require(given.sigma2 in (None, sigma2), f"it has sigma2 = {sigma2:g}, not {self._sigma2:g}")
        if prior := stated_prior(block, self.d):
            require("prior" in self._unconfirmed or prior.same_as(self.prior), "the prior differs")
            self.prior = prior
        else:
            alpha = figure(block, "alpha_lambda_min_V0_inv") or self.prior.alpha
            require(
                math.isclose(alpha, self.prior.alpha), "it was written with another prior (give m0 and V0)"
            )
            doubts = [*doubts, "prior"]
        self._sigma2, self._columns = sigma2, self._columns or names
        self._x_norm = given.Lx or figure(block, "x_norm_max") or 1.0
        self._prior_ref = given.prior_ref or body.prior_ref
        self._presentation = given.presentation or body.presentation
        self._unconfirmed = [name for name in self._unconfirmed if name in doubts]

    def _keep_outliers(self, table: Table, found: list[Outlier]) -> None:
        earlier = self.moments.n - len(table.y)
        self.outliers = tuple(
            KeptRows(
                f"stat/row-{earlier + row + 1}",
                "outlier",
                f"{table.row_text(row)}; {deviations:.1f} sd from the fit, and counted in the block",
                mandatory=False,
                source_ref=self._given.source_ref,
                value=float(f"{influence:.3g}"),
            )
            for influence, row, deviations in found
        )

    def _steps(self, level: float) -> tuple[float, float]:
        return level, (self._given.q_b or level) if level == self._given.q_G else level

    def _declared_steps(self, level: float) -> tuple[float, float]:
        q_G, q_b = (
            float(Decimal(repr(old)) + Decimal(repr(new)))
            for old, new in zip(self._carried_steps, self._steps(level), strict=True)
        )
        return q_G or EXACT_STEP, q_b or EXACT_STEP

    def _objection(self, level: float) -> str | None:
        if not (level or self._given.tau or any(self._carried_steps)):
            return None
        delta_G, delta_b = moment_errors(self.d, *self._declared_steps(level), self._given.tau or 0)
        if not self.setting.allows(delta_G):
            found = self.setting.variance_error(delta_G)
            return f"the precondition fails: eps_v = {found:.4g} is above sigma2/2 = {self._sigma2 / 2:.4g}"
        return None if math.isfinite(self.setting.kl_bound(delta_G, delta_b)) else "the bound is infinite"

    def _gradable_levels(self) -> list[float]:
        """Powers of ten: any other step prints as long as the next finer one of these."""
        asked = self._given.q_G
        if objection := self._objection(asked or EXACT):
            if asked or self._given.tau:
                raise HandoverError(f"no grade can be claimed, since {objection}; lower q_G or tau")
            raise NoGradeError(objection)
        top = math.floor(math.log10(max(np.abs(self.moments.G).max(), np.abs(self.moments.b).max(), 1e-200)))
        steps = (float(f"1e{power}") for power in range(top - _DIGITS, top + 1))
        # Without new rows, a step no coarser than the carried one would only loosen the bound.
        useless = 0 if self._given.has_rows else self._carried_steps[0]
        return [EXACT, *(step for step in steps if step > useless and not self._objection(step))]

    @property
    def _wants_rows(self) -> bool:
        return self._presentation == "synthetic_demonstrations" or (
            self._presentation is None and bool(self._given.tau)
        )

    def compact(self) -> "GaussianOptions | None":
        if not self._wants_rows:
            return None
        other = copy(self)
        other._built, other._presentation = {}, "matrix"
        other._notes = [*self._notes, _kept_as_matrix("demonstrations do not fit")]
        return other

    def measured_error(self, level: float) -> float:
        """The largest KL from the unrounded prediction, over fixed directions at the longest later input."""
        probes = np.random.default_rng(0).standard_normal((_PROBES, self.d))
        probes *= self._x_norm / np.linalg.norm(probes, axis=1, keepdims=True)
        body = self.at(level).block["gaussian_linear"]
        kept = Moments(np.array(body["G"]), np.array(body["b"]), body["n"])
        if "truncation" in body:
            rows = body["synthetic_demonstrations"]
            kept = Moments.of(np.array(rows["X_tilde"]), np.array(rows["y_tilde"]))
        decoded = Posterior(kept, self.prior, self._sigma2)
        return float(predictive_kl(self.posterior.predict(probes), decoded.predict(probes)).max())

    def quantized(self, level: float) -> Moments:
        """The moments, rounded to the step `level`."""
        G, b, n = self.moments
        q_G, q_b = self._steps(level)
        return Moments(quantized_gram(G, q_G), rounded(b, q_b), n) if level else self.moments

    def _build(self, level: float) -> tuple[Json, list[Step]]:
        G, b, n = self.quantized(level)
        q_G, q_b = self._declared_steps(level)
        notes = [*self._notes]
        body: Json = {"d": self.d, "n": n, "sigma2_known": True, "G": G.tolist(), "b": b.tolist()}
        body |= {"quantization": {"q_G": q_G, "q_b": q_b, "psd_projected": True}, "presentation": "matrix"}
        body |= {"prior_ref": self._prior_ref} if self._prior_ref else {}
        body |= {"columns": self._columns} if self._columns else {}
        if level:
            notes.append(Step(op="quantized", lossy=True, note=f"step {level:g}"))
        rows = synthetic_rows(G, b, self._given.tau or 0) if self._wants_rows else None
        if rows:
            body |= self._demonstrations(rows)
        elif self._wants_rows:
            notes.append(_kept_as_matrix("no demonstrations give back G and b"))
        truncation = (self._given.tau or 0, rows.b_gap) if rows and rows.discarded else (0, 0)
        if any(truncation):
            notes.append(Step(op="truncated", lossy=True, note=f"eigenvalues up to {truncation[0]:g}"))
        bounded = bool(level or any(self._carried_steps) or any(truncation))
        errors = moment_errors(self.d, q_G, q_b, *truncation) if bounded else None
        block = {"block_id": self._block_id, "family": "gaussian_linear", "gaussian_linear": body}
        # Earlier rows' limits are not in their block, so no code length can be stated for a sum.
        bits = {} if self.absorbed else {"bits": gaussian_bits(self.d, n, self._L, self._By, q_G, q_b)}
        return block | bits | {"guarantee": self._guarantee(errors)}, notes

    def _demonstrations(self, rows: SyntheticRows) -> Json:
        shown = {"X_tilde": rows.X.tolist(), "y_tilde": rows.y.tolist(), "rank": len(rows.y)}
        fields: Json = {"synthetic_demonstrations": shown | {"exact": not rows.discarded}}
        if rows.discarded:
            fields["truncation"] = {"tau": self._given.tau, "discarded_rank": rows.discarded}
        return fields | {"presentation": "synthetic_demonstrations"}

    def _guarantee(self, errors: tuple[float, float] | None) -> Json:
        valid_for: Json = dict(zip(GAUSSIAN_FIGURES, self.setting, strict=True), sigma2_known=True)
        if self.prior.is_standard:
            valid_for["prior"] = "standard"
        else:
            valid_for |= {"m0": self.prior.m0.tolist(), "V0": self.prior.V0.tolist()}
        if self._unconfirmed:
            valid_for["unconfirmed"] = self._unconfirmed
        common = {"metric": "predictive_kl", "valid_for": valid_for}
        if errors is None:
            return common | {"type": "sufficient", "bound_ref": "Thm.5.1"}
        epsilon = self.setting.kl_bound(*errors)
        if not math.isfinite(epsilon):
            raise HandoverError("the bound is too large to compute; rescale the data")
        return common | {"type": "bounded", "bound_ref": "Cor.5.4/5.5", "epsilon": epsilon}


def _kept_as_matrix(reason: str) -> Step:
    return Step(op="kept_as_matrix", lossy=False, note=reason)
