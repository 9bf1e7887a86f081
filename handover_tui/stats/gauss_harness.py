"""The Gaussian harness: excess log loss, split into the budget's part, the writer's and the reader's.

The data comes from the prior, so a prediction's expected log loss is the full data's plus its KL from
the full data's prediction. Each risk is computed that way, and no y is drawn for a later input.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from handover_tui.stats.arrays import Floats, Table, is_semidefinite, is_symmetric, rounded
from handover_tui.stats.gaussian import (
    GaussianOptions,
    Moments,
    Posterior,
    Prior,
    predictive_kl,
    quantized_gram,
    synthetic_rows,
)
from handover_tui.stats.guarantees import gaussian_bits, moment_errors
from handover_tui.stats.harnesses import (
    MAX_BITS,
    Progress,
    average,
    generators,
    interval,
    require_range,
    require_table,
)
from handover_tui.stats.model import EXACT_STEP, MAX_DIMENSION, GaussianInput, Json
from handover_tui.stats.wording import demonstration_lines, matrix_lines
from handover_tui.system.errors import HandoverError
from handover_tui.system.programs import run_program
from handover_tui.text.display import one_line

_SPLITS_EACH_WAY = 4
_MOST_BITS_A_NUMBER = 64
Reader = Callable[[str], str]
TIMEOUT_SECONDS = 120.0
_MODEL = ["assumes: y = x·β + Gaussian noise of known variance σ² = 1", "prior β ~ N(0, I)"]
_REQUEST = 'Predict y at this x. End your answer with one line: {"mean": NUMBER, "variance": NUMBER}'
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = re.compile(rf"[\[(]?\s*({_NUMBER})[\s,;]+({_NUMBER})\s*[\])]?")
_ANSWER_TAIL = 4000
_LARGEST = 1e30
Writer = Callable[[Floats, Floats, int], tuple[Any, Any] | None]
_LATER_INPUTS = 128
_BITS_A_NUMBER = 32
_PRESENTATIONS = ("matrix", "synthetic_demonstrations")


class _Records:
    """Gaussian records under a budget of ideal bits, with unit noise, the standard prior and ‖x‖ ≤ 1."""

    def __init__(self, X: Floats, y: Floats) -> None:
        self._table = Table(X, y, [])
        self.n, self.d = X.shape
        self._L, self._By = float(np.linalg.norm(X, axis=1).max()), float(np.abs(y).max())

    @cached_property
    def options(self) -> GaussianOptions:
        return GaussianOptions(GaussianInput(), self._table, ())

    def ours(self, bits: int) -> Moments | None:
        """What `write` does: the finest power of ten that fits and can be graded."""
        for level in self.options.levels:
            step = level or EXACT_STEP
            if gaussian_bits(self.d, self.n, self._L, self._By, step, step) <= bits:
                return self.options.quantized(level)
        return None

    def candidates(self, bits: int) -> Iterator[Moments]:
        """Ours, and gradable records that spend every bit, split in several ways between G and b."""
        if ours := self.ours(bits):
            yield ours
        G, b, n = self.options.moments
        entries = self.d * (self.d + 1) // 2
        even = min(bits // (entries + self.d), _MOST_BITS_A_NUMBER)
        for bits_G in range(max(1, even - _SPLITS_EACH_WAY), even + _SPLITS_EACH_WAY + 1):
            bits_b = min((bits - entries * bits_G) // self.d, _MOST_BITS_A_NUMBER)
            if bits_b < 1:
                break
            q_G, q_b = _step(n * self._L**2, bits_G), _step(n * self._L * self._By, bits_b)
            if self.options.setting.allows(moment_errors(self.d, q_G, q_b)[0]):
                yield Moments(quantized_gram(G, q_G), rounded(b, q_b), n)


def _step(extent: float, bits: int) -> float:
    """The finest whose levels over ±extent take `bits`, widened a hair against rounding."""
    return 2 * extent / (math.pow(2, bits) - 1) * (1 + 1e-9)


def prompts(record: Moments, x: Floats) -> dict[str, str]:
    """By presentation. Demonstrations are left out where none give back the record."""
    bodies = {"matrix": matrix_lines(record.G.tolist(), record.b.tolist(), record.n)}
    if rows := synthetic_rows(record.G, record.b):
        bodies["synthetic_demonstrations"] = demonstration_lines(rows.X.tolist(), rows.y.tolist(), record.n)
    question = ["", f"later input: x = {x.tolist()}", _REQUEST, ""]
    return {name: "\n".join([*_MODEL, *lines, *question]) for name, lines in bodies.items()}


def parse_answer(text: str) -> tuple[float, float] | None:
    """The last `mean` and `variance` that it names, or else the two numbers that it ends with."""
    tail = text[-_ANSWER_TAIL:].strip().replace("\u2212", "-")
    named = [
        re.findall(rf"(?i)\b{name}\b[\"'*\s:=]{{1,12}}({_NUMBER})", tail) for name in ("mean", "variance")
    ]
    lines = tail.splitlines()
    if all(named):
        mean, variance = (float(found[-1]) for found in named)
    elif pair := _PAIR.fullmatch("".join(lines[-1:]).strip()) or _PAIR.fullmatch(
        " ".join(lines[-2:]).strip()
    ):
        mean, variance = map(float, pair.groups())
    else:
        return None
    return (mean, variance) if abs(mean) < _LARGEST and 1 / _LARGEST < variance < _LARGEST else None


def program(command: str, timeout: float = TIMEOUT_SECONDS) -> Reader:
    """Runs `command` in the shell, once for each prompt."""

    def ask(prompt: str) -> str:
        try:
            done = run_program(command, prompt, timeout)
        except TimeoutError:
            raise HandoverError(f"the reader gave no answer in {timeout:g} s; raise --timeout") from None
        if done.code:
            said = one_line(done.complaint, 200)
            raise HandoverError(f"the reader exited with {done.code}; check --reader. {said}".strip())
        return done.out

    return ask


class _Episode:
    def __init__(self, random: np.random.Generator, d: int, n: int) -> None:
        self.X = random.standard_normal((n, d))
        self.y = self.X @ random.standard_normal(d) + random.standard_normal(n)
        directions = random.standard_normal((_LATER_INPUTS, d))
        self.later = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        self.records, self._prior = _Records(self.X, self.y), Prior.of(d)
        self.full = self.records.options.posterior.predict(self.later)
        self.risk = float(np.mean(np.log(2 * np.pi * np.e * self.full[1]) / 2))
        self.empty = Moments(np.zeros((d, d)), np.zeros(d), 0)

    def losses(self, record: Moments) -> Floats:
        """The ideal decoder's excess loss at each later input."""
        return predictive_kl(self.full, Posterior(record, self._prior, 1.0).predict(self.later))

    def loss(self, record: Moments) -> float:
        return float(self.losses(record).mean())

    def written(self, writer: Writer | None, bits: int) -> Moments | None:
        if writer is None:
            return self.records.ours(bits)
        record = writer(self.X.copy(), self.y.copy(), bits)
        return None if record is None else _checked(record, *self.X.shape)


def _checked(record: Any, n: int, d: int) -> Moments:
    problem = f"the writer should return None, or G ({d} by {d}, positive semidefinite) and b ({d} numbers)"
    try:
        G, b = (np.asarray(part, dtype=np.float64) for part in record)
    except (TypeError, ValueError):
        raise HandoverError(problem) from None
    sound = G.shape == (d, d) and b.shape == (d,) and np.abs(np.append(G, b)).max() < 1e50
    if not (sound and is_symmetric(G) and is_semidefinite(G)):
        raise HandoverError(problem)
    return Moments(G, b, n)


class _Continuation:
    """A reader's loss beyond the ideal decoder's, on the same record and at the same input."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._gaps: list[dict[str, float]] = []
        self._asked = self._unreadable = 0

    def add(self, episode: _Episode, record: Moments) -> None:
        ideal, asked = float(episode.losses(record)[0]), prompts(record, episode.later[0])
        self._gaps.append({name: self._loss(episode, prompt) - ideal for name, prompt in asked.items()})

    def _loss(self, episode: _Episode, prompt: str) -> float:
        text = self._reader(prompt)
        self._asked += 1
        if answer := parse_answer(text):
            exact = (episode.full[0][:1], episode.full[1][:1])
            return float(predictive_kl(exact, (np.array(answer[:1]), np.array(answer[1:])))[0])
        if self._asked == 1:
            raise HandoverError(
                f"the reader answered `{one_line(text, 80)}`; it should print a mean and a variance above 0, "
                'as `0.3 1.2` or {"mean": 0.3, "variance": 1.2}'
            )
        # Leaving it out would flatter the reader, and stopping would waste the calls made so far.
        self._unreadable += 1
        return float(episode.losses(episode.empty)[0])

    def to_json(self) -> Json:
        matrix, rows = _PRESENTATIONS
        series = {name: [gaps[name] for gaps in self._gaps if name in gaps] for name in _PRESENTATIONS}
        series["difference"] = [gaps[rows] - gaps[matrix] for gaps in self._gaps if rows in gaps]
        terms = {
            name: {"iii": average(found), "ci95": interval(found), "episodes": len(found)}
            for name, found in series.items()
        }
        return {"label": "end2end", "unreadable_answers": self._unreadable, **terms}


def gauss(
    writer: Writer | None = None,
    reader: str | Reader | None = None,
    *,
    d: int = 4,
    n: int = 64,
    bits: int | None = None,
    episodes: int = 32,
    seed: int = 0,
    progress: Progress | None = None,
) -> Json:
    """Gives the risk curve up to `bits`, and the three terms at `bits`. Losses are in nats.

    `writer(X, y, bits)` returns the G and b that its record decodes to, or None to refuse.
    `reader` is a shell command, or a function from the prompt to the answer's text.
    """
    require_table(n, d, MAX_DIMENSION)
    top = _BITS_A_NUMBER * d * (d + 3) // 2 if bits is None else bits
    require_range("bits", top, 1, MAX_BITS)
    budgets = sorted({top * eighths // 8 for eighths in range(2, 9)})
    asking = program(reader) if isinstance(reader, str) else reader
    continuation = _Continuation(asking) if asking else None
    best: dict[int, list[float | None]] = {budget: [] for budget in budgets}
    own: dict[int, list[float | None]] = {budget: [] for budget in budgets}
    risks, empties = [], []
    for random in generators(episodes, seed, progress):
        episode = _Episode(random, d, n)
        risks.append(episode.risk)
        empties.append(episode.loss(episode.empty))
        lowest = None
        for budget in budgets:
            # What fits a smaller budget fits this one.
            losses = [*map(episode.loss, episode.records.candidates(budget)), lowest]
            lowest = min((loss for loss in losses if loss is not None), default=None)
            record = episode.written(writer, budget)
            best[budget].append(lowest)
            own[budget].append(episode.loss(record) if record else None)
        if continuation and record and lowest is not None:
            continuation.add(episode, record)
    R_full, empty = float(np.mean(risks)), float(np.mean(empties))
    reading = continuation.to_json() if continuation else None
    return {
        "split": _split(top, best[top], own[top], R_full, reading) | {"R_empty": R_full + empty},
        "risk_curve": [_point(budget, best[budget], own[budget], R_full, empty) for budget in budgets],
        "continuation": reading,
        **{"d": d, "n": n, "episodes": episodes, "seed": seed},
    }


def _point(
    budget: int, best: list[float | None], own: list[float | None], R_full: float, empty: float
) -> Json:
    lowest, written = ([loss for loss in losses if loss is not None] for losses in (best, own))
    delta, writer_loss = average(lowest), average(written)
    return {
        "bit_budget": budget,
        "R_star": None if delta is None else R_full + delta,
        "delta_info": delta,
        "ci95": interval(lowest),
        "normalized_loss": None if delta is None else delta / empty,
        "episodes": len(best),
        "refused_episodes": len(best) - len(lowest),
        "writer_loss": writer_loss,
        "writer_ci95": interval(written),
        "writer_refused_episodes": len(own) - len(written),
        "label": "oracle",
    }


def _split(
    bits: int, best: list[float | None], own: list[float | None], R_full: float, reading: Json | None
) -> Json:
    pairs = [(low, loss) for low, loss in zip(best, own, strict=True) if low is not None and loss is not None]
    if not pairs:
        cause = "the writer refused" if any(low is not None for low in best) else "no record can be graded"
        raise HandoverError(f"at {bits:,} bits {cause}; raise --bits")
    budget_terms, writer_terms = [low for low, _ in pairs], [loss - low for low, loss in pairs]
    i, ii = float(np.mean(budget_terms)), float(np.mean(writer_terms))
    iii: Json = reading["matrix"] if reading else {"iii": None, "ci95": None}
    return {
        "bit_budget": bits,
        "R_full": R_full,
        "R_star_B": R_full + i,
        "R_star_E": R_full + i + ii,
        "R_actual": R_full + i + ii + iii["iii"] if reading else None,
        "i_budget": i,
        "ii_writer": ii,
        "iii_continuation": iii["iii"],
        "ci95": {
            "i_budget": interval(budget_terms),
            "ii_writer": interval(writer_terms),
            "iii_continuation": iii["ci95"],
        },
        "labels": {"i_budget": "oracle", "ii_writer": "oracle", "iii_continuation": "end2end"},
        "episodes": len(pairs),
        # The decoder's model is the one that the data came from.
        "calibrated": True,
    }
