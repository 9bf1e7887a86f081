"""The chain screen: where each rule was kept, changed or lost, and the diff of any two hops."""

from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from handover_tui.compare.acknowledgements import Answer
from handover_tui.compare.chain import Chain
from handover_tui.compare.findings import Finding, mark_of
from handover_tui.compare.report import safe, verdict
from handover_tui.compare.restoring import Restorer
from handover_tui.screens.base import Actions, ActionScreen
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.chain_grid import STEP_MARKS, Grid, GridRow
from handover_tui.widgets.chain_hops import HopLine
from handover_tui.widgets.chain_text import about_row, entry_differences, text_differences
from handover_tui.widgets.lines import Paragraph, TextPane

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

CHAIN = Actions["ChainScreen"]("Chain")
_MEANINGS = {
    "added": "Added",
    "kept": "Kept; moving or rewrapping a line is no change",
    "revised": "Revised: a new entry supersedes it, on the record",
    "reworded": "Reworded",
    "weakened": "Weakened: softer, or with another figure or name",
    "reversed": "Reversed",
    "dropped": "Dropped",
    "unsure": "Unsure: related words are there, and may carry it",
    "closed": "An open issue or a status that a note let go: no loss",
}


@CHAIN("restore", "r", "restore", "Put the lost rule back, in a new draft of the next hop")
def restore(screen: "ChainScreen") -> None:
    gone = [thread for thread in screen.row.threads if screen.restorer.is_lost(thread)]
    if not gone:
        raise HandoverError("this row has no entry that the last hop has lost")
    screen.restorer.restore(gone)
    screen.redraw()
    held = counted(len(screen.restorer.restored), "restored entry", "restored entries")
    screen.say(f"a new draft holds {held}; {screen.key_for('open_draft')} opens it for review", "ok")


@CHAIN("open_draft", "o", "open draft", "Review the draft that holds what was restored")
def open_draft(screen: "ChainScreen") -> None:
    from handover_tui.compare.continuation import continued
    from handover_tui.review.handoff import Handoff, ReviewOptions
    from handover_tui.screens.review import ReviewScreen
    from handover_tui.sources import load
    from handover_tui.system.identity import default_reviewer

    if screen.restorer.path is None:
        raise HandoverError(
            f"there is no draft yet: {screen.key_for('restore')} restores a lost rule into one"
        )
    config, root, prior = screen.config, screen.chain.root, screen.restorer.last.checked
    source = load(screen.restorer.path, config=config)
    draft = continued(source.draft, prior, verbatim=True) if prior else source.draft
    options = ReviewOptions(
        root, default_reviewer(config, root), config.tokenizer, prior=prior, config=config
    )
    screen.ask(ReviewScreen(Handoff(source, options, draft)), screen.signed)


@CHAIN(
    "acknowledge",
    "a",
    "acknowledge",
    "Accept the loss or take an unsure rule as carried; again takes that back",
)
def acknowledge(screen: "ChainScreen") -> None:
    if not (findings := screen.row.findings):
        raise HandoverError("this entry has no loss to acknowledge")
    accepted = not findings[0].acknowledged
    screen.answer([one for one in findings if one.acknowledged != accepted], "accepted" if accepted else None)
    done = "taken as carried" if findings[0].problem == "unsure" else "acknowledged"
    done = f"{done} for good, in .handover/acknowledged.json" if accepted else "no longer acknowledged"
    screen.say(f"{done}; {screen.key_for('undo')} undoes it", "ok")


@CHAIN("lost", "x", "lost", "Take an unsure rule as lost")
def lost(screen: "ChainScreen") -> None:
    if not (unsure := [finding for finding in screen.row.findings if finding.problem == "unsure"]):
        raise HandoverError("nothing about this entry is unsure")
    screen.answer(unsure, "lost")
    screen.say(f"taken as lost; {screen.key_for('undo')} undoes it", "ok")


@CHAIN("undo", "u", "undo", "Undo the last answer")
def undo(screen: "ChainScreen") -> None:
    if not screen.undoable:
        raise HandoverError("there is no acknowledgement to undo")
    for finding in screen.undoable[-1]:
        earlier: Answer | None = "lost" if finding.by == "person" else None
        screen.chain.answer([finding], "accepted" if finding.acknowledged else earlier)
    screen.undoable.pop()
    screen.redraw()


@CHAIN("diff", "d", "diff", "Show the words that differ between two hops")
def diff(screen: "ChainScreen") -> None:
    if len(screen.chain.hops) < 2:
        raise HandoverError("a diff needs two hops")
    newer = max(1, screen.grid.hop)
    screen.app.push_screen(DiffScreen(screen.chain, newer - 1, newer))


@CHAIN("problems_only", "p", "problems only", "Show only the problems, or every entry")
def problems_only(screen: "ChainScreen") -> None:
    screen.grid.problems_only = not screen.grid.problems_only
    screen.redraw()


@CHAIN("filter", "slash", "filter", "Show only the entries with these words, or of this kind")
def filter_entries(screen: "ChainScreen") -> None:
    from handover_tui.screens.dialogs import Field, Form

    before = screen.grid.search
    form = Form("Filter", [Field("text", "Words", before)], lambda values: screen.search(values["text"]))
    screen.app.push_screen(form, lambda values: screen.search(before) if values is None else None)


@CHAIN("unfold", "enter", "unfold", "Unfold a section's losses, or scroll in an entry's history")
def unfold(screen: "ChainScreen") -> None:
    if screen.row.section:
        screen.grid.unfolded ^= {(screen.row.findings[0].hop, screen.row.section)}
        screen.redraw()
    else:
        screen.set_focus(screen.history)


CHAIN("previous_hop", "left,h", "earlier", "Go to the hop before")(
    lambda screen: screen.pick(screen.grid.hop - 1)
)
CHAIN("next_hop", "right,l", "later", "Go to the hop after")(lambda screen: screen.pick(screen.grid.hop + 1))

CHAIN("first_hop", "H,shift+left", "first hop", "Go to the first hop")(lambda screen: screen.pick(0))
CHAIN("last_hop", "L,shift+right", "last hop", "Go to the last hop")(
    lambda screen: screen.pick(len(screen.chain.hops))
)


@CHAIN("back", "escape", "back", "Back to the grid, then to every entry, then to the screen before")
def back(screen: "ChainScreen") -> None:
    if screen.focused is not screen.grid:
        screen.set_focus(screen.grid)
    elif screen.grid.search:
        screen.search("")
    elif screen.grid.problems_only:
        problems_only(screen)
    elif screen.app.screen_stack[0] is not screen:
        screen.leave()


class ChainScreen(ActionScreen[None]):
    ACTIONS = (CHAIN, NAVIGATION)
    LEGEND = (
        *((*STEP_MARKS[step], _MEANINGS[step]) for step in STEP_MARKS),
        ("!", "amber", "A warning: what was dropped is no clear rule, or the hop can't be read"),
    )
    AUTO_FOCUS = "#grid"
    DEFAULT_CSS = """
    ChainScreen #grid { height: 3fr; }
    ChainScreen #history { height: 2fr; max-height: 14; }
    ChainScreen #history:focus { height: 8fr; max-height: 100%; }
    """

    def __init__(self, chain: Chain) -> None:
        super().__init__()
        self.chain: Chain = chain
        self.restorer = Restorer(chain)
        self.undoable: list[list[Finding]] = []
        self.grid: Grid = Grid(chain)
        self.history = TextPane(id="history", can_focus=True)
        self._title_bar, self._hops = TitleBar(), HopLine(chain)

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self._hops, self.grid, self.history, self.hint_bar)

    def on_mount(self) -> None:
        self.grid.hop = len(self.chain.hops) - 1
        self.redraw()

    @property
    def row(self) -> GridRow:
        if self.grid.row is None:
            raise HandoverError("no entry is selected")
        return self.grid.row

    def on_resize(self) -> None:
        chain = self.chain
        self._title_bar.show(
            [(safe(chain.name, 40), "strong"), (f" · {counted(len(chain.hops), 'hop')}", "muted")],
            [
                (
                    verdict(chain, self.size.width // 2),
                    {"✓": "ok", "✗": "alarm"}.get(mark_of(chain.findings), "amber"),
                )
            ],
        )

    def search(self, words: str) -> None:
        self.grid.search = words.strip()
        self.grid.cursor = 0
        self.redraw()

    def redraw(self) -> None:
        self.on_resize()
        self.grid.restored = self.restorer.restored
        self.grid.update_rows()
        self.on_row_list_moved()

    def on_row_list_moved(self) -> None:
        row = self.grid.row
        self.pick(row.findings[0].hop if row and row.findings else self.grid.hop)
        self.history.show(about_row(row, self.chain, self.size.width - 4) if row else [])
        thread = row.threads[0] if row and row.threads else None
        about = [row.section] if row and row.section else [thread.label, thread.section] if thread else []
        self.history.set_titles([(safe(" · ".join(filter(None, ["History", *about])), 70), "")])
        findings = row.findings if row else []
        hints = {
            "restore": bool(thread and findings),
            "open_draft": self.restorer.path is not None,
            "acknowledge": bool(findings and findings[0].key),
            "lost": any(finding.problem == "unsure" for finding in findings),
            "unfold": bool(row and row.section),
        }
        offered = [action for action, useful in hints.items() if useful]
        hops = ("previous_hop", "next_hop") if self.app.size.width >= 110 else ()
        self.show_hints(*offered, "diff", "problems_only", "filter", *hops, "quit", "help")

    def on_row_list_chosen(self) -> None:
        self.action_act("unfold")

    def on_hop_line_picked(self, message: HopLine.Picked) -> None:
        self.pick(message.hop)

    def pick(self, hop: int) -> None:
        hop = max(0, min(hop, len(self.chain.hops) - 1))
        self.grid.show_hop(hop)
        self._hops.show(hop)

    def answer(self, findings: list[Finding], answer: Answer | None) -> None:
        self.chain.answer(findings, answer)
        self.undoable.append(findings)
        self.redraw()

    def signed(self, exported: "Exported") -> None:
        from handover_tui.project.records import shown_path

        self.restorer = Restorer(self.chain)
        self.redraw()
        self.say(f"signed off as {shown_path(exported.paths.record)}", "ok")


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
            self._text.show(text_differences(self.chain, older, newer))
        else:
            self._text.show(entry_differences(self.chain, *self.ends))
