"""Synthetic tasks with known answers, which measure what a handover loses.

`cell` measures the error on a smooth function. On `bern` and `sep` no honest record can beat a floor, so one
that does has seen what it should not. The fourth task, `gauss`, has a file of its own.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import stdtrit

from handover_tui.stats.arrays import Floats, Table
from handover_tui.stats.cells import CellOptions
from handover_tui.stats.guarantees import best_cells_per_axis, cell_rate
from handover_tui.stats.model import CellInput, Json
from handover_tui.system.errors import HandoverError

Progress = Callable[[float], None]
MAX_EPISODES = 1_000_000
MAX_BITS = 10**9
_MOST_NUMBERS = 100_000_000
Predictor = Callable[[Floats], Any]
CellWriter = Callable[[Floats, Floats, int], Predictor | None]
_TEST_POINTS = 4096
_LARGEST_D = 16
_FLOORS_NOTE = (
    "The floors' constant is unknown, so they are shapes, not levels: an error below them is no violation."
)
Bits = tuple[int, ...]
_FALSE_ALARMS = 1e-4
_SMALLEST_PROBABILITY = 2.0**-40
_MOST_CONTEXT_BITS = 100_000


def require_range(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= value <= high:
        raise HandoverError(f"{name} should be a whole number from {low:,} to {high:,}")


def require_table(n: int, d: int, largest_d: int) -> None:
    require_range("d", d, 1, largest_d)
    require_range("n", n, 1, _MOST_NUMBERS // d)


def generators(episodes: int, seed: int, progress: Progress | None) -> Iterator[np.random.Generator]:
    """One for each episode, so that a longer run begins with the episodes of a shorter one."""
    require_range("episodes", episodes, 1, MAX_EPISODES)
    require_range("seed", seed, 0, 2**64 - 1)
    for episode in range(episodes):
        if progress:
            progress(episode / episodes)
        yield np.random.default_rng([seed, episode])


def average(values: Sequence[float]) -> float | None:
    return math.fsum(values) / len(values) if len(values) else None


def interval(values: Sequence[float]) -> list[float] | None:
    """Student's 95% interval for the mean. One episode gives none."""
    if len(values) < 2:
        return None
    centre = math.fsum(values) / len(values)
    half = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(len(values))
    return [centre - half, centre + half]


def truth(X: Floats) -> Floats:
    """Its Lipschitz constant is π/(2√d)."""
    values: Floats = np.cos(np.pi * X.mean(axis=1)) / 2
    return values


def cell(
    writer: CellWriter | None = None,
    *,
    d: int = 1,
    n: int = 4096,
    bits: int = 4096,
    episodes: int = 32,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Json]:
    """Gives a row for each budget at which the writer wrote. The budgets halve from `bits`.

    `writer(X, y, bits)` returns a function from rows of inputs to predictions, or None to refuse.
    """
    require_table(n, d, _LARGEST_D)
    require_range("bits", bits, 1, MAX_BITS)
    budgets = sorted({bits >> halvings for halvings in range(8)} - {0})
    errors: dict[int, list[float]] = {budget: [] for budget in budgets}
    blocks: dict[int, list[Json]] = {budget: [] for budget in budgets}
    given = CellInput(beta=1, L=math.pi / (2 * math.sqrt(d)), By=1, p_min=1, domain=[[0, 1]] * d)
    for random in generators(episodes, seed, progress):
        X = random.random((n, d))
        y = truth(X) + random.uniform(-0.5, 0.5, n)
        later = random.random((_TEST_POINTS, d))
        options = CellOptions(given, Table(X, y, []), ())
        for budget in budgets:
            if writer:
                predictor = writer(X.copy(), y.copy(), budget)
                if predictor is not None:
                    errors[budget].append(_error(predictor(later.copy()), later))
            elif m := _largest_grid(options, budget):
                errors[budget].append(_error(options.grid(m).predict(later, "zero"), later))
                blocks[budget].append(_facts(options.at(m).block))
    if not any(errors.values()):
        raise HandoverError(f"no record fits in {bits:,} bits; raise --bits")
    common = {"label": "oracle", "episodes": episodes, "seed": seed, "d": d, "n": n}
    return [
        _row(d, n, budget, found, blocks[budget]) | {"refused_episodes": episodes - len(found)} | common
        for budget, found in errors.items()
        if found
    ]


def _largest_grid(options: CellOptions, budget: int) -> float | None:
    levels = options.levels
    first = bisect_left(levels, True, key=lambda m: options.at(m).block["bits"] <= budget)
    return levels[first] if first < len(levels) else None


def _facts(block: Json) -> Json:
    body = block["cell_histogram"]
    bound = block["guarantee"]["epsilon"]
    return {"M": body["M"], "q": body["q"], "bits_used": block["bits"], "theorem_5_7_bound": bound}


def _error(predicted: Any, later: Floats) -> float:
    values = np.asarray(predicted, dtype=np.float64)
    if values.shape != (len(later),) or not np.abs(values).max() < 1e50:
        raise HandoverError("the writer's function should return one finite number for each row")
    return float(np.mean((values - truth(later)) ** 2))


def _row(d: int, n: int, budget: int, errors: Sequence[float], blocks: Sequence[Json]) -> Json:
    """Where the episodes' blocks differ, the largest figure stands for them."""
    names = ("M", "q", "bits_used", "theorem_5_7_bound")
    facts: Json = {name: max((block[name] for block in blocks), default=None) for name in names}
    best = best_cells_per_axis(d, n, 1) ** d
    sample, memory = cell_rate(d, n, 1) ** 2, (budget + 1) ** (-2 / d)
    per_cell = facts["bits_used"] / facts["M"] if blocks else None
    return {
        "bit_budget": budget,
        "measured_ise": average(errors),
        "ci95": interval(errors),
        **facts,
        "M_budget_cap": int(budget / per_cell) if per_cell else None,
        "M_unconstrained_optimum": best,
        "binding_constraint": ("sample_size" if facts["M"] == best else "budget") if blocks else None,
        "floors_note": _FLOORS_NOTE,
        "floors_shape_only": {
            "binding": "sample" if sample >= memory else "memory",
            "constant_c": 1.0,
            "constant_calibrated": False,
            "floor": max(sample, memory),
            "memory_floor": memory,
            "sample_floor": sample,
        },
    }


def first_bits(context: Bits, budget: int) -> Bits:
    """The default writer of `bern`."""
    return context[:budget]


def read_first_bits(record: Bits, question: int) -> float:
    """The default decoder of `bern`."""
    return record[question] if question < len(record) else 0.5


def bern(
    writer: Callable[[Bits, int], Sequence[int]] = first_bits,
    decoder: Callable[[Bits, int], float] = read_first_bits,
    *,
    ask: Callable[[], int] | None = None,
    m: int = 16,
    bits: int | None = None,
    episodes: int = 2000,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Json]:
    """The context is m fair bits, and the later input asks for one. Gives a row for each budget.

    `writer(context, budget)` returns at most `budget` bits. `decoder(record, question)` returns the
    probability that the asked bit is 1. `ask()` stands for your pipeline's source of questions, which
    must be uniform; it is called after the writer.
    """
    require_range("m", m, 1, _MOST_CONTEXT_BITS)
    top = m if bits is None else bits
    require_range("bits", top, 0, _MOST_CONTEXT_BITS)
    losses: dict[int, list[float]] = {budget: [] for budget in (0, top // 4, top // 2, top)}
    for random in generators(episodes, seed, progress):
        for budget, found in losses.items():
            context = tuple(random.integers(2, size=m).tolist())
            record = _padded(writer(context, budget), budget)
            question = _index(ask(), m, "ask") if ask else int(random.integers(m))
            chance = decoder(record, question)
            if not isinstance(chance, Real) or not 0 <= chance <= 1:
                raise HandoverError("the decoder should return a probability from 0 to 1")
            right = chance if context[question] else 1 - chance
            found.append(math.log2(1 / max(right, _SMALLEST_PROBABILITY)))
    rows = []
    for budget, found in losses.items():
        floor = max(0.0, 1 - budget / m)
        measured, verdict = _against(floor, found, seed)
        finding = "the question leaked to the writer" if verdict["violates_floor"] else "no leak was found"
        explain = (
            f"measured {measured:.4f} bits against a floor of {floor:.4f} (m={m}, B={budget}): {finding}"
        )
        rows.append(
            {"B": budget, "floor_bits": floor, "measured_bits": measured, "explain": explain} | verdict
        )
    return rows


def low_bits(history: int, bits: int) -> int:
    """The default writer of `sep`."""
    return history % (1 << bits)


def as_action(record: int, bits: int) -> int:
    """The default decoder of `sep`."""
    return record


def sep(
    writer: Callable[[int, int], int] = low_bits,
    decoder: Callable[[int, int], int] = as_action,
    *,
    N: int = 64,
    bits: int | None = None,
    episodes: int = 4000,
    seed: int = 0,
    progress: Progress | None = None,
) -> Json:
    """History i of N needs action i, and any other action has regret 1.

    `writer(history, bits)` returns a number below 2**bits. `decoder(record, bits)` returns the action.
    """
    require_range("N", N, 1, 2**62)
    top = max(8, (N - 1).bit_length()) if bits is None else bits
    require_range("bits", top, 0, 64)
    regrets: dict[int, list[float]] = {budget: [] for budget in (0, top // 4, top // 2, top)}
    for random in generators(episodes, seed, progress):
        for budget, found in regrets.items():
            history = int(random.integers(N))
            record = _index(writer(history, budget), 1 << budget, "the writer")
            found.append(float(decoder(record, budget) != history))
    rows = []
    for budget, found in regrets.items():
        floor = max(0.0, 1 - (budget + 1) / math.log2(N)) if N > 1 else 0.0
        measured, verdict = _against(floor, found, seed)
        rows.append({"bits": budget, "floor": floor, "measured_regret": measured} | verdict)
    return {"required_bits_log2_N": math.log2(N), "N": N, "rows": rows}


def _padded(record: Sequence[int], budget: int) -> Bits:
    """To exactly `budget` bits, since a record's length would carry information too."""
    if len(record) > budget or not set(record) <= {0, 1}:
        raise HandoverError(f"the writer should return at most {budget} bits, each 0 or 1")
    return (*map(int, record), *[0] * (budget - len(record)))


def _index(value: Any, count: int, who: str) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < count:
        raise HandoverError(f"{who} should return a whole number from 0 to {count - 1:,}")
    return int(value)


def _against(floor: float, losses: list[float], seed: int) -> tuple[float, Json]:
    """The margin is Bernstein's, with the larger of the sample's variance and that of a loss at the floor."""
    count, risk = len(losses), math.log(1 / _FALSE_ALARMS)
    measured = math.fsum(losses) / count
    variance = max(floor * (1 - floor), math.fsum((loss - measured) ** 2 for loss in losses) / count)
    margin = math.sqrt(2 * variance * risk / count) + 2 * risk / (3 * count)
    verdict = {"violates_floor": measured + margin < floor, "margin": margin, "ci95": interval(losses)}
    return measured, verdict | {"label": "oracle", "episodes": count, "seed": seed}
