"""The words that differ between any two hops."""

from functools import partial

from textual.app import ComposeResult

from handover_tui.compare.chain import Chain
from handover_tui.screens.base import Actions, ActionScreen
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.chain_text import entry_differences, text_differences
from handover_tui.widgets.lines import Paragraph, TextPane

DIFF = Actions["DiffScreen"]("Diff")


def _move(screen: "DiffScreen", end: int, step: int) -> None:
    if not 0 <= screen.ends[end] + step < len(screen.chain.hops):
        raise HandoverError("the chain ends here")
    screen.ends[end] += step
    screen.redraw()


for _id, _keys, _label, _end, _step in (
    ("previous_hop", "left,h", "to earlier", 1, -1),
    ("next_hop", "right,l", "to later", 1, 1),
    ("previous_base", "H,shift+left", "from earlier", 0, -1),
    ("next_base", "L,shift+right", "from later", 0, 1),
):
    DIFF(_id, _keys, _label, f"Compare {_label.replace(' ', ' one hop ')}")(
        partial(_move, end=_end, step=_step)
    )


@DIFF("whole_text", "t", "all text", "Compare all the text, or only the entries")
def whole_text(screen: "DiffScreen") -> None:
    screen.whole_text = not screen.whole_text
    screen.redraw()


DIFF("back", "escape,d", "back", "Back to the chain")(lambda screen: screen.leave())


class DiffScreen(ActionScreen[None]):
    ACTIONS = (DIFF, NAVIGATION)
    LEGEND = (("words", "removed", "Only in the first hop"), ("words", "added", "Only in the second"))
    DEFAULT_CSS = """
    DiffScreen TextPane { height: 1fr; }
    """

    def __init__(self, chain: Chain, older: int, newer: int) -> None:
        super().__init__()
        self.chain, self.ends, self.whole_text = chain, [older, newer], False
        self._title_bar, self._text = TitleBar(), TextPane(can_focus=True)

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self._text, self.hint_bar)

    def on_mount(self) -> None:
        self.show_hints(
            "previous_hop", "next_hop", "previous_base", "next_base", "whole_text", "back", "help"
        )
        self.redraw()

    def redraw(self) -> None:
        older, newer = (self.chain.hops[end] for end in self.ends)
        self._title_bar.show(
            [
                (f"From hop {self.ends[0]}", "strong"),
                (f" {one_line(older.name, 30)}  ", "muted"),
                (f"to hop {self.ends[1]}", "strong"),
                (f" {one_line(newer.name, 30)}", "muted"),
            ]
        )
        self._text.set_titles([("All text" if self.whole_text else "Entries", "")])
        if problem := older.error or newer.error:
            self._text.show([Paragraph([(one_line(problem), "red")], [("✗ ", "red")])])
        elif self.whole_text:
            self._text.show(text_differences(older, newer))
        else:
            self._text.show(entry_differences(self.chain, *self.ends))
