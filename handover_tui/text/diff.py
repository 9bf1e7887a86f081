"""The words that differ between two texts."""

import re
from itertools import groupby
from typing import Literal

from handover_tui.text.sentences import UNSPACED

DiffPart = tuple[Literal["same", "removed", "added"], str]

_DIFF_WORD = re.compile(f"\\s*+(?:[{UNSPACED}]|[^\\W{UNSPACED}]++(?:[.,'’]\\w++)*+|\\S)")
_MOST_DIFF_WORDS = 8_000
_MOST_CHARACTERS = 200_000


def word_diff(old: str, new: str) -> list[DiffPart]:
    """Runs of words. `same` and `added` spell `new`; `same` and `removed` spell `old`, but for spacing."""
    from rapidfuzz.distance import Indel

    huge = max(len(old), len(new)) > _MOST_CHARACTERS
    before, after = ([] if huge else _DIFF_WORD.findall(text.rstrip()) for text in (old, new))
    if huge or min(len(before), len(after)) > _MOST_DIFF_WORDS:
        return [("same", new)] if old == new else [("removed", old), ("added", new)]
    parts: list[DiffPart] = []
    steps = Indel.opcodes([word.strip() for word in before], [word.strip() for word in after])
    for same, group in groupby(steps, key=lambda step: step.tag == "equal"):
        run = list(group)
        was = "".join(before[run[0].src_start : run[-1].src_end])
        now = "".join(after[run[0].dest_start : run[-1].dest_end])
        if same and was[0].isspace() and not now[0].isspace() and parts and parts[-2][1]:
            parts[-2] = ("removed", parts[-2][1] + " ")
        parts += [("same", now)] if same else [("removed", was), ("added", now)]
    return [part for part in parts if part[1]]
