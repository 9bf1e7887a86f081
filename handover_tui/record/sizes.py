"""Sizes in a budget's unit."""

from math import ceil
from typing import NamedTuple

from handover_tui.record.tokenizers import ESTIMATE, Tokenizer, named_tokenizer
from handover_tui.record.vocabulary import Unit

_PER_BYTE = {"bytes": 1, "bits": 8, "tokens": 0.25}


class SizeCounter(NamedTuple):
    """Counts serialized text in a budget's unit."""

    unit: Unit
    tokenizer: Tokenizer | None = None

    @classmethod
    def of(cls, unit: Unit, tokenizer_name: str | None) -> "SizeCounter":
        """Only a budget in tokens loads a tokenizer, and so may touch the network."""
        return cls(unit, named_tokenizer(tokenizer_name or ESTIMATE.name) if unit == "tokens" else None)

    @property
    def additive(self) -> bool:
        """Whether the costs of a text's pieces add up to its size. With real tokens they come out above."""
        return self.tokenizer in (None, ESTIMATE)

    def cost(self, data: bytes) -> float:
        """The size of a part of a record. It is not rounded, so that parts add up."""
        if self.tokenizer is None or self.tokenizer is ESTIMATE:
            return len(data) * _PER_BYTE[self.unit]
        return self.tokenizer.count(data.decode())

    def size(self, data: bytes) -> int:
        """The size of a whole text, as a record declares it."""
        return max(1 if self.tokenizer is ESTIMATE else 0, ceil(self.cost(data)))
