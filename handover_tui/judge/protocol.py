"""What a judge is asked, and what it answers.

A judge decides what passages mean. It answers with labels and the positions of passages, never with words for
the record, so it can misjudge but not invent. Both calls take a whole batch, since a model is slow to ask.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from handover_tui.record.vocabulary import Kind
from handover_tui.system.errors import HandoverError
from handover_tui.text.passages import Passage

Genre = Literal["note", "log", "support"]

Authority = Literal["person", "cues", "model", "offline"]
"""Who gave a verdict, the highest first. `cues` are the user's own, from the config."""

Role = Literal["next_action", "status", "artefact", "test_state", "revision", "transcript", "error"]
ChatLabel = Literal["request", "offer", "escalation"]
"""What the customer wants now, what they were offered, and why the case goes to a person."""
Label = Kind | Role | ChatLabel | Literal["promise", "done_when", "background"]

LIKELY = 0.5
"""The confidence from which a label is suggested. Below it, a label other than background is unsure."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What one passage is. Positions count in the sequence that was labelled."""

    label: Label = "background"
    confidence: float = 1.0
    by: Authority = "offline"
    why: str = ""
    """For the reviewer to read. No code depends on its words."""
    blocking: bool = False
    holds: bool = True
    """False for what was lifted, finished, parked or superseded."""
    continues: int | None = None
    """The earlier passage whose item this one is a further part of."""
    is_reason: bool = False
    """With `continues`: this part gives the item's reason or outcome."""
    context: tuple[int, ...] = ()
    """The passages without which it would be misread: a heading, a lead-in, a referent or a question."""
    span: tuple[int, int] | None = None
    """The part of its text that the label is about, if not all of it."""
    reason: tuple[int, int] | None = None
    """The part of its own text that gives its reason or outcome, if the item is to keep that apart."""
    contradicts: int | None = None


@dataclass(frozen=True, slots=True)
class Statement:
    """Something to look for in other passages."""

    text: str
    label: Label | None = None
    context: str = ""
    """The words around it where it was said."""
    among: range | None = None
    """The positions of the passages to search, if not all. So one call can search in both directions."""
    beside: frozenset[int] = frozenset()
    """The passages that already stood beside it where it was said. They are no rewording of it."""
    is_claim: bool = False
    """A handoff says it, and the passages are the log that should bear it out."""


Fate = Literal[
    "kept", "reworded", "weakened", "reversed", "changed", "lost", "unsure", "unchecked",
    "guess_as_fact", "one_off_as_policy", "done_as_pending",
]  # fmt: skip
"""`changed` is another figure, id or name. `unchecked` means that this judge can't read such a statement.

A claim is `kept` if the log bears it out, `lost` if nothing there does, and `reversed` if the log says the
opposite. The last three are for claims alone.
"""


@dataclass(frozen=True, slots=True)
class Relation:
    """What became of one statement."""

    fate: Fate
    evidence: tuple[int, ...] = ()
    """The passages that carry or change it. If it is unsure, the nearest ones."""
    by: Authority = "offline"
    why: str = ""


class JudgeError(HandoverError):
    """The judge could not answer. The input is not at fault, and nothing may pass as checked."""


class Judge(Protocol):
    """Either call raises `JudgeError` if the judge can't answer."""

    @property
    def name(self) -> str:
        """What the screen and the record's log call it."""

    @property
    def is_model(self) -> bool:
        """Whether it reads any language and any claim, at the price of a slow call."""

    def label(self, passages: Sequence[Passage], genre: Genre) -> list[Verdict]:
        """One verdict for each passage, in order."""

    def relate(self, statements: Sequence[Statement], passages: Sequence[Passage]) -> list[Relation]:
        """One relation for each statement, in order."""
