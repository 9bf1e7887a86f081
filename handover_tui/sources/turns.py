"""Turns, the neutral form of a conversation that every reader yields, and how they are cut into passages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from handover_tui.text.passages import Outcome, Passage

Speaker = Literal["human", "agent", "tool", "machine"]
"""Who really spoke. `human` is the user or customer; `machine` is a harness, even in the user's role."""

TurnKind = Literal["message", "call", "result", "refusal", "answer", "summary", "rewind"]
"""
- `message`: something said.
- `call`: a tool call; `text` is its gist, such as the command or the path.
- `result`: what came back, with the `tool` and `arguments` of its call.
- `refusal`: the human stopped the call named by `tool` and `arguments`; `text` is their words, if any.
- `answer`: the human's choice; `arguments` holds the `question` and the `declined` options.
- `summary`: a compaction summary.
- `rewind`: the turns from place `arguments["to"]` up to here were taken back.
"""

ASIDE = "aside"
"""As a machine message's `tool`: a subagent or the client answers here, and gives no orders."""

NO_ARGUMENTS: Mapping[str, Any] = MappingProxyType({})

_LONGEST_TYPED = 1500
_MARKED_UP = re.compile(r"^(?:#{1,4} |---|\|)|\*\*", re.MULTILINE)
_OUTPUT_LINE = re.compile(
    r"[ \t]{0,40}(?:[$❯⎿│|⏺{}]|at \S{1,200} ?\(|File \"|\d{4}-\d\d-\d\d[T ]\d|\S{1,200}:\d{1,6}:|"
    r"\w{0,40}(?:Error|error|ERROR|panic|fatal):)"
)


class Turn(NamedTuple):
    speaker: Speaker
    text: str
    ref: str
    """`NAME:LINE`, `NAME:FIRST-LAST` or `NAME#turn-N`. Several turns may share one."""
    kind: TurnKind = "message"
    tool: str = ""
    arguments: Mapping[str, Any] = NO_ARGUMENTS
    failed: bool = False

    @property
    def place(self) -> int:
        """The first line, or the turn's number."""
        return place_of(self.ref)

    @property
    def question(self) -> str:
        """What the human's words reply to, where that is known."""
        asked = self.arguments.get("question") if self.kind not in ("call", "result") else None
        return asked if type(asked) is str else ""

    @property
    def outcome(self) -> Outcome:
        if self.kind != "result":
            return "unknown"
        return "failed" if self.failed else "done"

    @property
    def label(self) -> str:
        """The speaker, as shown beside a quote."""
        if self.kind == "call":
            return f"{self.speaker} → {self.tool}"
        if self.kind == "result":
            return f"{self.tool or 'tool'} failed" if self.failed else self.tool or "tool"
        return self.kind if self.kind in ("summary", "rewind") else self.speaker


def place_of(ref: str) -> int:
    """0 for a reference of any other form."""
    tail = ref[max(ref.rfind(":"), ref.rfind("#")) + 1 :]
    digits = tail.removeprefix("turn-").partition("-")[0]
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 12 else 0


def passages_of(turns: Iterable[Turn]) -> Iterator[Passage]:
    """A call or a result is one passage. `block` is the position of the turn."""
    from handover_tui.sources.markdown import note_passages  # Drafts and records need no parser.

    for block, turn in enumerate(turns):
        if turn.kind == "call" or turn.kind == "result":
            yield Passage(
                turn.text, turn.ref, turn.kind, turn.speaker, 0, len(turn.text), block,
                tool=turn.tool, outcome=turn.outcome,
            )  # fmt: skip
            continue
        pasted = _pasted_middle(turn.text) if turn.speaker == "human" else range(0)
        for passage in note_passages(turn.text, "", typed=True):
            yield replace(
                passage,
                ref=turn.ref,
                speaker=turn.speaker,
                block=block,
                parent=None,
                lead_in=passage.lead_in or turn.question,
                tool=turn.tool,
                said_as="message" if turn.kind == "rewind" else turn.kind,
                quoted=passage.quoted or passage.start in pasted or _is_output(turn, passage),
            )


def _is_output(turn: Turn, passage: Passage) -> bool:
    """Whether its line opens as a terminal's, a stack trace's or a log file's does."""
    line_start = turn.text.rfind("\n", 0, passage.start) + 1
    return turn.speaker == "human" and bool(_OUTPUT_LINE.match(turn.text, line_start))


def _pasted_middle(text: str) -> range:
    """A long, formatted middle between a few plain words is somebody else's text."""
    if len(text) <= _LONGEST_TYPED:
        return range(0)
    first = text.partition("\n\n")[0]
    if len(first) > _LONGEST_TYPED:
        first = text.partition("\n")[0]
    introduced = first.rstrip().endswith(":") or _MARKED_UP.search(text, len(first), len(first) + 4000)
    if not introduced or first.startswith("#"):
        return range(0)
    last = text.rpartition("\n\n")[2]
    if len(last) > 400 or _MARKED_UP.search(last):
        last = ""
    return range(len(first), len(text) - len(last))
