"""One entry followed through the hops: a row of the grid."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from handover_tui.record.model import Entry
from handover_tui.record.vocabulary import RULE_KINDS

if TYPE_CHECKING:
    from handover_tui.record.draft import DraftEntry

Step = Literal["added", "kept", "revised", "reworded", "weakened", "reversed", "dropped", "closed"]
"""`revised` is a logged revision; `closed` is an open issue or an unsorted line that a note let go."""

BINDING_KINDS = (*RULE_KINDS, "decision")


class Cell(NamedTuple):
    step: Step
    text: str
    """The words at this hop; for `dropped` and `closed`, the last ones."""
    why: str = ""
    ref: str = ""

    @property
    def present(self) -> bool:
        return self.step not in ("dropped", "closed")


@dataclass(eq=False, slots=True)
class Thread:
    entry: "Entry | DraftEntry"
    """As it first appeared."""
    section: str = ""
    cells: dict[int, Cell] = field(default_factory=dict)
    """By position in the chain. Hops before it came and after it went have none."""
    passing: bool = False
    """A constraint that a note lists among its things to do, and that may end with them."""

    @property
    def label(self) -> str:
        if self.entry.is_promise:
            return "promise"
        return {None: "unsorted", "rejected_option": "rejected"}.get(
            self.entry.kind, (self.entry.kind or "").replace("_", " ")
        )

    def text_at(self, hop: int) -> str | None:
        cell = self.cells.get(hop)
        return cell.text if cell and cell.present else None


class Carried(NamedTuple):
    """A thread as one hop holds it."""

    thread: Thread
    text: str
    entry: "Entry | DraftEntry"
    """The latest entry that stood for it."""
    context: str = ""
    anchor: str = ""
    """Its words before a run of rewordings, each of which may be too small to notice."""
