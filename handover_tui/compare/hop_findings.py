"""What is wrong at a hop."""

from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from handover_tui.compare.threads import Thread

Problem = Literal[
    "reversed", "dropped", "weakened", "reworded",
    "invalid", "unreadable", "broken_link", "gap", "fork", "task_changed", "goal_changed", "unchecked",
]  # fmt: skip
_RANKS = {problem: rank for rank, problem in enumerate(get_args(Problem))}


@dataclass(eq=False)
class Finding:
    hop: int
    """The position in the chain, from 0."""
    change: Problem
    statement: str
    """The rule as it was, or what is wrong with the hop."""
    why: str = ""
    now: str = ""
    """What the rule or goal became."""
    severe: bool = True
    negotiable: bool = False
    """Found by matching words, or a matter of intent, so that a person may acknowledge it."""
    acknowledged: bool = False
    thread: "Thread | None" = None

    @property
    def blocking(self) -> bool:
        return self.severe and not self.acknowledged

    @property
    def word(self) -> str:
        return self.change.replace("_", " ")

    @property
    def mark(self) -> str:
        return "✓" if self.acknowledged else "✗" if self.severe else "!"

    @property
    def key(self) -> str:
        """The same for the same loss, however the notes are named, wrapped or counted."""
        from handover_tui.judge.offline.terms import plain

        loss = "\0".join((self.change, plain(self.statement), plain(self.now)))
        return sha256(loss.encode("utf-8", "replace")).hexdigest()[:10]

    @property
    def rank(self) -> tuple[bool, bool, int, int]:
        return self.acknowledged, not self.severe, _RANKS[self.change], self.hop
