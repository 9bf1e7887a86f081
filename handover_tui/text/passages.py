"""The unit in which every note, log and chat is read. It is cut by structure alone, never by meaning."""

from dataclasses import dataclass
from typing import Literal

Speaker = Literal["author", "human", "agent", "tool", "machine"]
"""`author` wrote a note. `human` is the user or customer. `machine` is a harness, even in the user's role."""

Form = Literal["heading", "sentence", "row", "code", "field", "call", "result"]
Outcome = Literal["done", "failed", "unknown"]


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, heading, table row, code block, front-matter field, tool call or tool result."""

    text: str
    """Word for word, with wrapped lines joined and without list, check box or quote markers."""
    ref: str = ""
    """`NAME:LINE`, `NAME:FIRST-LAST` or `NAME#turn-N`."""
    form: Form = "sentence"
    speaker: Speaker = "author"
    start: int = 0
    end: int = 0
    """With `start`, its place in the text of the note or the turn."""
    block: int = 0
    """The sentences of one paragraph, list item or turn share this number."""
    listed: Literal["bullet", "number"] | None = None
    headings: tuple[str, ...] = ()
    """The headings above it, the outermost first."""
    lead_in: str = ""
    """The line that introduces its list, the item that it is nested in, or the question that it answers."""
    struck: bool = False
    ticked: bool = False
    commented: bool = False
    tool: str = ""
    outcome: Outcome = "unknown"
    """Of a call or result, by its exit code or error flag."""
    lines: tuple[int, int] = (0, 0)
    """Its first and last line in a note, counted from 1."""
    parent: int | None = None
    """The `block` that it stands under: an item, a lead-in, or else the nearest heading above."""
    level: int = 0
    """A heading's level. Of anything else, the number of list items that it is nested in."""
    cells: tuple[tuple[str, str], ...] = ()
    """A table row's cells, each after its column's name. The row of names has none."""
    unticked: bool = False
    """Its item has an empty check box."""
    said_as: Literal["message", "refusal", "answer", "summary"] = "message"
    """The kind of turn that it is from."""
    quoted: bool = False
    """Inside a block quote, or pasted output."""
    fenced: bool = False
    """Prose inside a code fence, such as a prompt to be pasted."""

    @property
    def is_live(self) -> bool:
        """Whether its author left it standing."""
        return not (self.struck or self.ticked or self.commented)
