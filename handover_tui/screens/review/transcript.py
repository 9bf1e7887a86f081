"""The log behind a handoff: search it, and lift any passage into the draft."""

from functools import partial

from textual.app import ComposeResult

from handover_tui.review import edits
from handover_tui.review.session import Review
from handover_tui.screens.base import Actions, ActionScreen, in_background
from handover_tui.screens.dialogs import Field, Form, choose_category
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.sources import Source
from handover_tui.sources.turns import Turn, place_of
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line
from handover_tui.text.sentences import split_sentences
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.lines import Paragraph, Row, RowList, TextPane

TRANSCRIPT = Actions["TranscriptScreen"]("Transcript")
_TONES = {"human": "ok", "agent": "primary", "tool": "muted", "machine": "muted"}
# Of a tool's output, this much of the start is kept on screen.
_LONGEST_OUTPUT = 8000


@TRANSCRIPT("search", "slash", "search", "Show only the turns with these words, or of this speaker")
def search(screen: "TranscriptScreen") -> None:
    field = Field("text", "Words", screen.query_text, "any words; or human, agent, failed")
    screen.app.push_screen(Form("Search", [field], lambda values: screen.search(values["text"])))


def _lift(screen: "TranscriptScreen", category: str) -> None:
    turn, text = screen.passage()
    screen.review.apply(edit := edits.add(screen.review, category, edits.Wording(text, source=turn.ref)))
    screen.passages.anchor_row = None
    screen.say(f"{edit.label}: {one_line(screen.review.masked(text), 50)}", "ok")


for _id, _key, _label in (
    ("decision", "d", "decision"),
    ("constraint", "c", "constraint"),
    ("open_issue", "o", "open issue"),
    ("prohibition", "p", "prohibition"),
    ("rejected_option", "r", "rejected option"),
    ("background", "g", "background"),
):
    TRANSCRIPT(_id, _key, _label, f"Lift the passage into the draft: {_label}")(partial(_lift, category=_id))


@TRANSCRIPT("menu", "m", "more kinds", "Lift the passage as any kind or role")
def menu(screen: "TranscriptScreen") -> None:
    screen.passage()
    choose_category(screen, "Lift it as…", partial(_lift, screen))


@TRANSCRIPT("open_turn", "enter", "passages", "Pick a passage of this turn")
def open_turn(screen: "TranscriptScreen") -> None:
    screen.set_focus(screen.passages)


@TRANSCRIPT("select", "v", "select", "Start or end a range of passages")
def select(screen: "TranscriptScreen") -> None:
    open_turn(screen)
    screen.passages.anchor_row = screen.passages.cursor if screen.passages.anchor_row is None else None


TRANSCRIPT("undo", "u", "undo", "Undo")(lambda screen: screen.say(f"undone: {screen.review.undo().label}"))


@TRANSCRIPT("back", "escape,t", "back", "Back to the turns, then to the review")
def back(screen: "TranscriptScreen") -> None:
    if screen.focused is screen.passages:
        screen.set_focus(screen.turn_list)
    elif screen.query_text:
        screen.search("")
    else:
        screen.leave()


class TranscriptScreen(ActionScreen[None]):
    review: Review

    ACTIONS = (TRANSCRIPT, NAVIGATION)
    DEFAULT_CSS = """
    TranscriptScreen #turns { height: 3fr; }
    TranscriptScreen #passages { height: 2fr; }
    TranscriptScreen #passage { height: 5; }
    """

    def __init__(self, review: Review, log: Source, ref: str = "") -> None:
        super().__init__()
        self.review, self._log, self._start = review, log, place_of(ref) if ref.startswith(log.name) else 0
        self.query_text = ""
        self._label_width = 0
        self._all: list[Turn] = []
        self._turns: list[Turn] = []
        self._turn: Turn | None = None
        self._spans: list[tuple[int, int]] = []
        self.turn_list = RowList(self._turn_row, empty="Reading the log…", id="turns")
        self.passages = RowList(self._passage_row, id="passages")
        self._passage = TextPane(id="passage")

    def compose(self) -> ComposeResult:
        yield TitleBar([("Transcript", "strong"), (f" · {self._log.name}", "muted")])
        yield from (self.turn_list, self.passages, self._passage, self.hint_bar)

    def on_mount(self) -> None:
        self.show_hints(
            "search", "open_turn", "decision", "constraint", "open_issue", "menu", "select", "back", "help"
        )
        self.run_worker(self._read())

    async def _read(self) -> None:
        def turns() -> list[Turn]:
            return [
                turn._replace(
                    text=turn.text[:_LONGEST_OUTPUT] if turn.speaker == "tool" else turn.text, arguments={}
                )
                for turn in self._log.turns()
                if turn.text.strip()
            ]

        with self.refusals_shown():
            self._all = await in_background(turns)
        self._label_width = max((len(turn.label) for turn in self._all), default=0)
        self.turn_list.empty = "No turn matches. Esc clears the search."
        self.search("")
        self.turn_list.move_to(
            next((index for index, turn in enumerate(self._turns) if turn.place >= self._start), 0)
        )

    def search(self, text: str) -> None:
        self.query_text, words = text.strip(), text.lower().split()
        self._turns = [
            turn
            for turn in self._all
            if all(word in turn.label or word in turn.text.lower() for word in words)
        ]
        self.turn_list.set_count(len(self._turns))
        found = (
            f"{len(self._turns):,} of {len(self._all):,} turns match"
            if words
            else counted(len(self._all), "turn")
        )
        self.turn_list.set_titles([(found, "")], [(one_line(self.query_text, 40), "amber")] * bool(words))
        self.turn_list.move_to(0 if words or self._turn not in self._turns else self._turns.index(self._turn))

    def on_row_list_moved(self) -> None:
        turn = self._turns[self.turn_list.cursor] if self._turns else None
        if turn is not self._turn:
            self._turn, self._spans = turn, _passages(turn.text) if turn else []
            self.passages.anchor_row = None
            self.passages.set_count(len(self._spans))
            self.passages.set_titles([(f"{turn.label} · {turn.ref}", "")] if turn else ())
            words = self.query_text.lower().split()
            hits = (
                index
                for index in range(len(self._spans))
                if any(word in self._text(index).lower() for word in words)
            )
            self.passages.move_to(next(hits, 0))
        self._passage.set_titles([("The passage that a key lifts", "")])
        self._passage.show(
            [Paragraph([(self.review.masked(self.passage()[1][:4000]), "strong")])] if self._spans else []
        )

    def _text(self, index: int) -> str:
        return self._turn.text[slice(*self._spans[index])] if self._turn else ""

    def passage(self) -> tuple[Turn, str]:
        if self._turn is None or not self._spans:
            raise HandoverError("no passage is selected")
        rows = self.passages.selection
        return self._turn, self._turn.text[self._spans[rows[0]][0] : self._spans[rows[-1]][1]]

    def _turn_row(self, index: int) -> Row:
        turn, width = self._turns[index], min(self._label_width, self.size.width // 4)
        label = (f"{one_line(turn.label, width):<{width}} ", "red" if turn.failed else _TONES[turn.speaker])
        text = one_line(self.review.masked(turn.text[:3000]), 300)
        said = turn.speaker in ("human", "agent") and turn.kind != "call"
        return Row([(f"{turn.place:>5} ", "muted"), label, (text, "" if said else "muted")])

    def _passage_row(self, index: int) -> Row:
        return Row([(" " + one_line(self.review.masked(self._text(index)[:3000]), 300), "")])


def _passages(text: str) -> list[tuple[int, int]]:
    """Sentences, none of which runs over the end of a line."""
    spans, offset = [], 0
    for line in text.split("\n"):
        spans += [(offset + start, offset + end) for start, end in split_sentences(line)]
        offset += len(line) + 1
    return spans
