"""What the home screen shows where there is nothing yet: things to try, and how drafts arrive."""

from collections.abc import Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical

from handover_tui.widgets.lines import Paragraph, Row, RowList, TextPane


class Offer(NamedTuple):
    action: str
    label: str
    detail: str


OFFERS = (
    Offer("demo", "Try the demo", "mend a coding agent's handoff, and sign it"),
    Offer("support_demo", "Support demo", "a bot hands its customer to a person"),
    Offer("chain_demo", "Chain demo", "see at which hop a rule was lost"),
    Offer("open_file", "Open a file", "a note, an agent's log, a chat or a record"),
)
_COMMANDS = (
    ("setup claude-code", "a draft before each compaction (or: codex)"),
    ("add DRAFT …", "an agent records things as it works"),
    ("inbox DIR", "a team's queue, in a shared folder"),
)


class Welcome(Vertical):
    DEFAULT_CSS = """
    Welcome { align: center middle; height: 1fr; }
    Welcome > * { width: 80; max-width: 100%; }
    Welcome #pitch { height: 4; padding: 0 0 0 2; background: $background; }
    Welcome #offers { height: 6; }
    Welcome #arrivals { height: 7; margin-top: 1; }
    """

    def __init__(self, folder: str, key_for: Callable[[str], str]) -> None:
        super().__init__()
        self._folder, self._key_for = folder, key_for
        self.offers = RowList(self._offer_row, id="offers")
        self._pitch, self._arrivals = TextPane(id="pitch", classes=""), TextPane(id="arrivals")

    def compose(self) -> ComposeResult:
        yield from (self._pitch, self.offers, self._arrivals)

    def on_mount(self) -> None:
        pitch = "See what an agent hands over, mend what it lost or leaked, and sign it off. The next agent"
        self._pitch.show([
            Paragraph([("Nothing is waiting for review.", "strong")]),
            Paragraph([(f"{pitch} gets your rules word for word.", "muted")]),
        ])  # fmt: skip
        self.offers.set_titles([("Start here", "")])
        self.offers.set_count(len(OFFERS))
        self._arrivals.set_titles([("Have drafts arrive by themselves", "")])
        self._arrivals.show([
            *(
                Paragraph([(what, "muted")], [("handover-tui ", ""), (f"{command:<19}", "accent")])
                for command, what in _COMMANDS
            ),
            Paragraph([("", "")]),
            Paragraph([("Any file put in ", "muted"), (self._folder, ""), (" appears here.", "muted")]),
        ])  # fmt: skip

    def _offer_row(self, index: int) -> Row:
        offer = OFFERS[index]
        return Row(
            [(f"{self._key_for(offer.action)}  ", "key"), (f"{offer.label:<15}", ""), (offer.detail, "muted")]
        )
