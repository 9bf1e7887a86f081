"""Weighs a sentence's signs with fitted weights, into the chance of each thing that it may be.

The weights are those of a network with one small hidden layer, which `scripts/fit_notes.py` writes. Adding up
a hundred short rows takes less time in plain Python than importing numpy would.
"""

import json
import math
from functools import cache
from itertools import count
from operator import mul
from pathlib import Path
from struct import Struct
from typing import NamedTuple

WEIGHTS_FILE = Path(__file__).with_name("weights.bin")
WEIGHTS_VERSION = 1
ZERO = 128
"""The byte that stands for a weight of 0."""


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


class Total(NamedTuple):
    """A sum of signs' rows. One integer holds all the units, 32 bits each: one addition adds a row."""

    units: int = 0
    rows: int = 0


class Weights:
    """A line of JSON, a line of the signs' names between tabs, and for each sign a byte for each unit."""

    def __init__(self, data: bytes) -> None:
        head, names, self._bytes = data.split(b"\n", 2)
        settings = json.loads(head)
        self._output: list[list[float]] = settings["output"]
        self._calibration: dict[str, list[float]] = settings["calibration"]
        self._width = len(self._output[0])
        self._starts = dict(zip(names.decode().split("\t"), count(0, self._width), strict=False))
        self._rows: dict[str, int] = {}
        self._layout = Struct(f"<{self._width}I")

    def total(self, signs: set[str], start: Total) -> Total:
        """`start` and the rows of these signs. Unknown signs weigh nothing."""
        for sign in self._starts.keys() & signs.difference(self._rows):
            row = self._bytes[self._starts[sign] : self._starts[sign] + self._width]
            self._rows[sign] = int.from_bytes(self._layout.pack(*row), "little")
        rows = list(filter(None, map(self._rows.get, signs)))
        return Total(sum(rows, start.units), start.rows + len(rows))

    def chances(self, total: Total) -> Chances:
        zero = ZERO * total.rows
        units = self._layout.unpack(total.units.to_bytes(self._layout.size, "little"))
        hidden = [unit - zero if unit > zero else 0 for unit in units]
        scores = [sum(map(mul, row, hidden)) for row in self._output]
        highest = max(scores)
        odds = [math.exp(score - highest) for score in scores]
        whole = sum(odds)
        return Chances(*[part / whole for part in odds])

    def confidence(self, what: str, chance: float) -> float:
        """How often an `entry` or a `next` action of this chance was right, in notes held out of the fit."""
        slope, shift = self._calibration[what]
        chance = min(max(chance, 1e-6), 1 - 1e-6)
        return 1 / (1 + math.exp(-shift - slope * math.log(chance / (1 - chance))))


@cache
def fitted_weights() -> Weights:
    return Weights(WEIGHTS_FILE.read_bytes())
