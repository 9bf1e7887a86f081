"""A block in words: for the next reader, for a list, and for the reviewer."""

import json
import math
from collections.abc import Sequence

from handover_tui.stats.guarantees import (
    as_float,
    cell_setting,
    columns,
    declared_errors,
    figure,
    gaussian_setting,
    has_its_shape,
    is_quantized,
    rows_have_their_shape,
    unconfirmed,
)
from handover_tui.stats.model import MAX_DIMENSION, Block, CellBody, GaussianBody, Presentation
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line

_METRICS = {"predictive_kl": "predictive KL", "integrated_squared_error": "expected integrated squared error"}
_EMPTY_CELLS = {
    "zero": "0",
    "global_mean": "the mean of all the data",
    "nearest": "the mean of the nearest filled cell in this order, the earlier on a tie",
}
_Rows = Sequence[Sequence[float]]


def block_summary(block: Block) -> str:
    """One line for a list: the family, the sizes and the grade."""
    grade, epsilon = block.guarantee.type, block.guarantee.epsilon
    claim = f"bounded ≤ {epsilon:.3g}" if grade == "bounded" and epsilon is not None else grade
    if gaussian := block.gaussian_linear:
        return f"gaussian d={gaussian.d} n={gaussian.n:,}  {claim}"
    if cell := block.cell_histogram:
        return f"cell d={cell.d} n={cell.n:,} M={cell.M:,}  {claim}"
    return f"{one_line(block.block_id, 30)}  {claim}"


def block_lines(block: Block, presentation: Presentation | None = None) -> list[str]:
    """Plain lines, each starting with words of ours, so that a block's text can't pass for anything else."""
    lines = [
        f"block {one_line(block.block_id)} ({block.family})",
        f"guarantee: {_grade(block)}; {_bound(block)}",
    ]
    if assumed := _assumptions(block):
        lines.append(f"assumes: {'; '.join(assumed)}")
    if names := columns(block):
        lines.append(f"x is {_quoted(names[:-1])}; y is {_quoted(names[-1])}")
    if block.gaussian_linear:
        lines += _gaussian_lines(block, block.gaussian_linear, presentation)
    elif block.cell_histogram:
        lines += _cell_lines(block.cell_histogram)
    return lines


def describe_block(block: Block, size: int) -> list[tuple[str, str]]:
    """Named facts for the reviewer, about a block that takes `size` bytes."""
    facts = [("Grade", _grade(block)), ("Bound", _bound(block)), ("Precondition", _precondition(block))]
    facts.append(
        ("Assumes", "; ".join([*_assumptions(block), *_prior(block, brief=True)]) or "nothing stated")
    )
    facts.append(("Size", _size(block, size)))
    if names := columns(block):
        facts.append(("Predicts", one_line(f"{names[-1]} from {', '.join(names[:-1])}", 200)))
    return facts


def _quoted(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False))


def _grade(block: Block) -> str:
    if block.guarantee.type == "sufficient":
        return "sufficient"
    body = block.gaussian_linear
    causes = []
    if body and is_quantized(body):
        causes.append(f"G rounded to {body.quantization.q_G}, b to {body.quantization.q_b}")
    if body and body.truncation:
        causes.append(f"eigenvalues up to {body.truncation.tau} dropped")
    if block.cell_histogram:
        causes.append(f"means rounded to {as_float(block.cell_histogram.q):.6g}")
    return f"bounded ({', '.join(causes)})" if causes else "bounded"


def _bound(block: Block) -> str:
    guarantee = block.guarantee
    if guarantee.type == "sufficient":
        return "under its model it predicts exactly as all the rows would"
    if guarantee.epsilon is None:
        return "no bound is stated"
    metric = _METRICS.get(guarantee.metric or "") or one_line(guarantee.metric or "error", 60)
    bound = f"{metric} ≤ {guarantee.epsilon:.5g}"
    if block.gaussian_linear and guarantee.metric == "predictive_kl":
        return f"{bound} nats" + (", which is too loose to say much" if guarantee.epsilon > 1 else "")
    if block.cell_histogram and cell_setting(block) is None:
        return f"{bound} as declared; its constants are not stated, so this may be no bound"
    return bound


def _precondition(block: Block) -> str:
    if block.cell_histogram:
        return (
            "holds: β ≤ 1" if (block.cell_histogram.beta or 1) <= 1 else "fails: β > 1 is outside the theorem"
        )
    if block.gaussian_linear is None:
        return "unknown for this family"
    if block.guarantee.type == "sufficient":
        return "none needed"
    setting = gaussian_setting(block)
    if setting is None:
        return "can't be checked: its figures are missing"
    delta_G, _ = declared_errors(block.gaussian_linear)
    verdict, sign = ("holds", "≤") if setting.allows(delta_G) else ("fails", ">")
    return f"{verdict}: ε_v = {setting.variance_error(delta_G):.3g} {sign} σ²/2 = {setting.sigma2 / 2:.3g}"


def _assumptions(block: Block) -> list[str]:
    doubtful = unconfirmed(block)

    def stated(key: str, words: str, origin: str = "default") -> list[str]:
        value = figure(block, key)
        mark = f" ({origin}, unconfirmed)" if key in doubtful else ""
        return [] if value is None else [f"{words} {value:.6g}{mark}"]

    if block.gaussian_linear:
        noise = stated("sigma2", "known variance σ² =") or ["a known variance that is not stated"]
        reach = stated("x_norm_max", "later inputs have ‖x‖ ≤") if block.guarantee.type == "bounded" else []
        return [f"y = x·β + Gaussian noise of {noise[0]}", *reach]
    if block.cell_histogram:
        return [
            "independent rows",
            *stated("beta", "Hölder smoothness β ="),
            *stated("L", "Hölder constant L ="),
            *stated("By", "|y| ≤", "from the data"),
            *stated("p_min", "input density ≥"),
            *(["the domain (from the data, unconfirmed)"] if "domain" in doubtful else []),
        ]
    return [_quoted(block.guarantee.valid_for)] if block.guarantee.valid_for else []


def _prior(block: Block, brief: bool = False) -> list[str]:
    valid_for = block.guarantee.valid_for
    if block.gaussian_linear is None:
        return []
    if "m0" in valid_for and "V0" in valid_for:
        given = f"m0 = {_quoted(valid_for['m0'])}, V0 = {_quoted(valid_for['V0'])}"
        return [f"prior β ~ N(m0, V0), {one_line(given, 80) if brief else given}"]
    if valid_for.get("prior") != "standard":
        return ["prior β ~ N(0, I) (assumed: the block does not state its prior)"]
    mark = " (default, unconfirmed)" if "prior" in unconfirmed(block) else ""
    return [f"prior β ~ N(0, I){mark}"]


def _size(block: Block, size: int) -> str:
    body = block.gaussian_linear or block.cell_histogram
    raw = as_float(8 * body.n * (body.d + 1)) if body else 0
    if body is None or not 0 < raw < math.inf:
        return f"{size:,} B"
    ratio = f"{raw / size:,.1f}× smaller" if raw >= size else f"{size / raw:,.1f}× larger"
    return f"{size:,} B, {ratio} than its {counted(body.n, 'row')} ({raw:,.0f} B at 8 B a number)"


def _gaussian_lines(block: Block, body: GaussianBody, asked: Presentation | None) -> list[str]:
    lines = _prior(block)
    if (asked or body.presentation) == "synthetic_demonstrations":
        if rows := _demonstration_lines(block, body):
            return lines + rows
        lines.append("no demonstrations give back these moments, so the matrix follows")
    return lines + matrix_lines(body.G, body.b, body.n)


def _demonstration_lines(block: Block, body: GaussianBody) -> list[str]:
    stored = body.synthetic_demonstrations
    X: Sequence[Sequence[float]]
    y: Sequence[float]
    # Inexact rows are not what a `sufficient` grade vouches for.
    if stored and rows_have_their_shape(body) and (stored.exact or block.guarantee.type == "bounded"):
        X, y, exact = stored.X_tilde, stored.y_tilde, stored.exact
    elif has_its_shape(body) and body.d <= MAX_DIMENSION:
        from handover_tui.stats.arrays import as_floats
        from handover_tui.stats.gaussian import synthetic_rows

        try:
            made = synthetic_rows(as_floats(body.G, "G"), as_floats(body.b, "b"))
        except HandoverError:
            return []
        if made is None:
            return []
        X, y, exact = made.X.tolist(), made.y.tolist(), True
    else:
        return []
    return demonstration_lines(X, y, body.n, exact=exact)


def _cell_lines(body: CellBody) -> list[str]:
    return [
        f"{counted(body.n, 'row')} in {counted(body.M, 'cell')}: {body.m_per_axis} equal parts on each of "
        f"{counted(body.d, 'axis', 'axes')} of {body.domain or 'the unit cube'}, last axis fastest",
        f"predict the mean of the cell that holds x; for an empty cell, "
        f"{_EMPTY_CELLS[body.empty_cell_policy or 'zero']}",
        f"counts = {body.counts}",
        f"means = {body.means_q}",
    ]


def matrix_lines(G: _Rows, b: Sequence[float], n: int) -> list[str]:
    """Moments as the next reader sees them."""
    heading = f"moments of {counted(n, 'row')}: G = XᵀX and b = Xᵀy"
    return [heading, *(f"G[{i}] = {row}" for i, row in enumerate(G)), f"b = {b}"]


def demonstration_lines(X: _Rows, y: Sequence[float], n: int, *, exact: bool = True) -> list[str]:
    """Demonstrations as the next reader sees them, marked as made up."""
    worth = "carry the same information as" if exact else "approximate"
    return [
        f"synthetic demonstrations, not observations; they {worth} the moments of {counted(n, 'row')}",
        *(f"x[{i}] = {row}  ->  y[{i}] = {value}" for i, (row, value) in enumerate(zip(X, y, strict=True))),
    ]
