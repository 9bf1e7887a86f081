"""Predicting from a block alone, with a warning wherever its guarantee does not reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handover_tui.stats.arrays import Floats, as_floats
from handover_tui.stats.cells import cell_of, first_outside, grid_of
from handover_tui.stats.guarantees import figure, unconfirmed
from handover_tui.stats.model import Block, CellBody, GaussianBody, Json
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line


@dataclass(frozen=True)
class Prediction:
    """What a block predicts at one input. A cell block gives no variance."""

    block: Block
    mean: float
    variance: float | None
    warnings: list[str]

    def to_json(self) -> Json:
        guarantee = self.block.guarantee
        return {
            "mean": self.mean,
            **({} if self.variance is None else {"variance": self.variance}),
            "block_id": self.block.block_id,
            "grade": guarantee.type,
            "metric": guarantee.metric,
            "epsilon": guarantee.epsilon,
            "warnings": self.warnings,
        }


def predict(blocks: Sequence[Block], x: Sequence[float], block_id: str | None = None) -> Prediction:
    """Predict at `x` from the block that takes so many inputs, or from the one named."""
    block = _pick(blocks, len(x), block_id)
    point = as_floats([x], "x")
    with np.errstate(all="ignore"):
        if block.gaussian_linear:
            prediction = _from_moments(block, block.gaussian_linear, point)
        else:
            assert block.cell_histogram
            prediction = _from_cells(block, block.cell_histogram, point)
    if not math.isfinite(prediction.mean + (prediction.variance or 0)):
        raise HandoverError("the prediction is too large to compute; check x")
    return prediction


def _pick(blocks: Sequence[Block], d: int, block_id: str | None) -> Block:
    known = [(block, body.d) for block in blocks if (body := block.gaussian_linear or block.cell_histogram)]
    if not known:
        raise HandoverError("the record has no Gaussian or cell block; write one with --data")
    offer = one_line(", ".join(f"{block.block_id} (d = {size})" for block, size in known), 300)
    found = [block for block, size in known if size == d and block_id in (None, block.block_id)]
    if len(found) > 1:
        raise HandoverError(f"several blocks could answer; choose with --block: {offer}")
    if not found:
        named = "no block" if block_id is None else f"no block named {one_line(block_id, 60)}"
        raise HandoverError(f"x has {counted(d, 'number')}, and {named} takes that; the record has {offer}")
    return found[0]


def _from_moments(block: Block, body: GaussianBody, point: Floats) -> Prediction:
    from handover_tui.stats.gaussian import Posterior, Prior, moments_of, stated_prior  # It loads scipy.

    moments = moments_of(block, body)
    prior, sigma2, warnings = stated_prior(block, body.d), figure(block, "sigma2"), []
    if prior is None:
        warnings.append("the block does not state its prior; the standard prior N(0, I) was assumed")
        if not math.isclose(figure(block, "alpha_lambda_min_V0_inv") or 1, 1):
            warnings.append("its figures show that it was written with another prior, so no guarantee holds")
    if not sigma2:
        warnings.append("the block does not state sigma2; 1 was assumed")
    reach, norm = figure(block, "x_norm_max"), float(np.linalg.norm(point))
    if block.guarantee.type == "bounded" and reach is not None and norm > reach * (1 + 1e-9):
        warnings.append(
            f"‖x‖ = {norm:.4g} is past the block's {reach:.4g}, so its bound does not cover this x"
        )
    mean, variance = Posterior(moments, prior or Prior.of(body.d), sigma2 or 1.0).predict(point)
    return Prediction(block, float(mean[0]), float(variance[0]), warnings + _doubts(block))


def _from_cells(block: Block, body: CellBody, point: Floats) -> Prediction:
    grid, policy = grid_of(block, body), body.empty_cell_policy or "zero"
    if place := first_outside(point, grid.domain):
        axis = place[1]
        raise HandoverError(
            f"x[{axis}] = {point[0, axis]:g} is outside the block's domain, {grid.domain[axis].tolist()}; "
            "it says nothing there"
        )
    warnings = []
    if not grid.counts[cell_of(point, grid.domain, grid.m)[0]]:
        warnings.append(f"no row fell in this cell; the `{policy}` policy gave the value")
    if body.moment_order:
        warnings.append("the block has higher moments; only its means were used")
    return Prediction(block, float(grid.predict(point, policy)[0]), None, warnings + _doubts(block))


def _doubts(block: Block) -> list[str]:
    # The reach of later inputs matters only to a bound.
    moot = "x_norm_max" if block.guarantee.type == "sufficient" else None
    names = one_line(", ".join(name for name in unconfirmed(block) if name != moot), 100)
    return [f"nobody confirmed these assumptions: {names}"] if names else []
