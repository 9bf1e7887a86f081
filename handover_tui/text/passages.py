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
    """Word for word, with wrapped lines joined and without list or quote markers."""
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

    @property
    def is_live(self) -> bool:
        """Whether its author left it standing."""
        return not (self.struck or self.ticked or self.commented)
