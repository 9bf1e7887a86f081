"""Weighs a sentence's signs with fitted weights, into the chance of each thing that it may be.

The weights are those of a network with one small hidden layer, which `scripts/fit_notes.py` writes. Adding up
a hundred short rows takes less time in plain Python than importing numpy would.
"""

import json
import math
from collections.abc import Iterable
from functools import cache
from operator import mul
from pathlib import Path
from typing import NamedTuple

WEIGHTS_FILE = Path(__file__).with_name("weights.txt")
WEIGHTS_VERSION = 1


class Chances(NamedTuple):
    """They add up to 1. The names are those that labelled notes use."""

    background: float
    hard: float
    """A must or a never."""
    rule: float
    decision: float
    rejected: float
    open: float
    next: float

    @property
    def entry(self) -> float:
        return 1 - self.background - self.next


class Weights:
    """A line of JSON, then one for each sign: its name, a tab, and a signed byte for each unit, in hex."""

    def __init__(self, text: str) -> None:
        head, *lines = text.splitlines()
        settings = json.loads(head)
        self._output: list[list[float]] = settings["output"]
        self._calibration: dict[str, list[float]] = settings["calibration"]
        self._written = dict(line.split("\t") for line in lines)
        self._rows: dict[str, list[int]] = {}

    def total(self, signs: Iterable[str], start: list[int] | None = None) -> list[int]:
        """The sum of these signs' rows. Unknown signs weigh nothing."""
        known = self._written.keys() & signs
        for sign in known.difference(self._rows):
            self._rows[sign] = memoryview(bytes.fromhex(self._written[sign])).cast("b").tolist()
        rows = [start or [0] * len(self._output[0]), *map(self._rows.__getitem__, known)]
        return list(map(sum, zip(*rows, strict=True)))

    def chances(self, total: list[int]) -> Chances:
        hidden = [unit if unit > 0 else 0 for unit in total]
        scores = [sum(map(mul, row, hidden)) for row in self._output]
        highest = max(scores)
        odds = [math.exp(score - highest) for score in scores]
        whole = sum(odds)
        return Chances(*(part / whole for part in odds))

    def confidence(self, what: str, chance: float) -> float:
        """How often an `entry` or a `next` action of this chance was right, in notes held out of the fit."""
        slope, shift = self._calibration[what]
        chance = min(max(chance, 1e-6), 1 - 1e-6)
        return 1 / (1 + math.exp(-shift - slope * math.log(chance / (1 - chance))))


@cache
def fitted_weights() -> Weights:
    return Weights(WEIGHTS_FILE.read_text(encoding="utf-8"))
