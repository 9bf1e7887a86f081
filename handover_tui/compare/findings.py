"""The one kind of finding. The audit, chains and the review's checks all report with it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from handover_tui.compare.threads import Thread
    from handover_tui.judge.protocol import Authority, Fate, Judge
    from handover_tui.record.draft import DraftEntry

Severity = Literal["red", "amber", "ok"]
"""Red blocks sign-off and fails a gate. It is for what code proved, or a person or a model affirmed."""
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

StatementProblem = Literal[
    "reversed", "dropped", "missing", "weakened", "reworded", "unsupported", "goal_changed", "unsure",
]  # fmt: skip
"""What became of a statement. A hop has `dropped` it; a handoff is `missing` what its log says."""

HopProblem = Literal[
    "invalid", "unreadable", "unread", "broken_link", "gap", "fork", "task_changed", "unchecked",
]  # fmt: skip
"""What is wrong with an input as a whole. `unread` is a part of it that was not compared."""

ReviewProblem = Literal[
    "unsorted", "secret", "no_goal", "empty", "statistics", "left_out", "over_limit", "history",
    "unconfirmed", "no_next_action", "no_source", "no_reason", "no_transcript", "continuity", "waived",
    "record_check", "note_too_long", "prompt_too_long", "duplicate", "changed_on_disk", "dirty_tree",
    "missing_files", "audit", "later_record", "stale", "contradiction", "unsure_passages", "unseen",
    "changed", "routine", "weak_note", "rehearsal", "unread_input",
]  # fmt: skip
"""Which of the review's checks speaks. One that passes has the severity `ok`."""

Problem = StatementProblem | HopProblem | ReviewProblem


class Quote(NamedTuple):
    """Words of a source, verbatim."""

    speaker: str
    text: str
    ref: str


@dataclass(frozen=True)
class Finding:
    problem: Problem
    severity: Severity
    text: str
    """The statement that it is about, or else what is wrong."""
    mend: str = ""
    """The id of the review's action that mends it."""
    keys: Collection[int] = ()
    """The review's items that cause it."""
    advice: str = ""
    waiver: str = ""
    """What the record calls it when it is waived. Without this, it can't be."""
    category: str = ""
    """What `add` should offer."""
    _: KW_ONLY
    passages: Collection[int] = ()
    """Its positions in the document under review."""
    why: str = ""
    ref: str = ""
    """Where the statement was made."""
    now: str = ""
    """What the statement became."""
    quote: Quote | None = None
    """What the log says."""
    nearest: tuple[Quote, ...] = ()
    """The passages that may carry an unsure statement, or in which a lost one is struck out."""
    fate: "Fate | None" = None
    """The judge's own word for it, which may say more than `problem`."""
    by: "Authority | None" = None
    """Who judged. None if code proved it."""
    item_id: str | None = None
    """The handoff's item that is concerned."""
    proposal: "DraftEntry | None" = None
    """The source's entry, ready to add verbatim."""
    hop: int = 0
    """Its position in a chain."""
    thread: "Thread | None" = None
    log: str = ""
    """The name of the log that an audit held it against."""
    key: str = ""
    """What `--acknowledge` calls it. Without this, it can't be acknowledged."""
    acknowledged: bool = False

    @property
    def blocking(self) -> bool:
        return self.severity == "red" and not self.acknowledged

    @property
    def word(self) -> str:
        return self.problem.replace("_", " ")

    @property
    def mark(self) -> str:
        if self.acknowledged or self.severity == "ok":
            return "✓"
        if self.severity == "red":
            return "✗"
        return "?" if self.problem in ("unsure", "unread") else "!"

    @property
    def message(self) -> str:
        """What a list of findings shows for it."""
        return f"{self.word}: {self.text}" if self.problem in get_args(StatementProblem) else self.text

    def standing_json(self) -> dict[str, object]:
        """The keys that an audit's and a chain's JSON share."""
        return {
            "blocking": self.blocking,
            "acknowledged": self.acknowledged,
            "key": self.key or None,
            "fate": self.fate,
            "by": self.by or "code",
            "nearest": [{"text": one.text, "ref": one.ref} for one in self.nearest],
        }

    def masked(self, hide: Callable[[str], str]) -> "Finding":
        """With `hide` applied to every text that is shown."""
        text, now = hide(self.text), hide(self.now)
        # The reason may quote a part of a secret, which is no longer known as one.
        quotes_them = (text, now) != (self.text, self.now) and self.fate in ("weakened", "changed", "unsure")
        return replace(
            self,
            text=text,
            now=now,
            why="its words differ" if quotes_them else hide(self.why),
            quote=self.quote and self.quote._replace(text=hide(self.quote.text)),
            nearest=tuple(one._replace(text=hide(one.text)) for one in self.nearest),
        )

    def is_waived(self, waivers: Collection[str]) -> bool:
        """A waived statement stays waived when another judge gives it another verdict."""
        if self.problem not in get_args(StatementProblem):
            return bool(self.waiver) and self.waiver in waivers
        subject = self.waiver.partition(" ")[2]
        return bool(subject) and any(
            f"{verdict} {subject}" in waivers for verdict in get_args(StatementProblem)
        )


def mark_of(findings: Iterable[Finding], *, strict: bool = False) -> str:
    """The sign of a whole check. It is a tick only if nothing is left to look at."""
    standing = [finding for finding in findings if not finding.acknowledged]
    if any(finding.blocking for finding in standing) or (strict and standing):
        return "✗"
    if any(finding.problem not in ("unsure", "unread") for finding in standing):
        return "!"
    return "?" if standing else "✓"


def judged_by(judge: "Judge") -> str:
    return f"by {judge.name}" if judge.is_model else "by words alone"
