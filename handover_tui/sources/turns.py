"""Turns, the neutral form of a conversation that every reader yields, and how they are cut into passages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from handover_tui.text.passages import Outcome, Passage
from handover_tui.text.sentences import split_sentences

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


_LINE = re.compile(r"^[^\S\n]*+(?:([-*•+]|\d{1,3}[.)]) +)?(.+)", re.MULTILINE)


def passages_of(turns: Iterable[Turn]) -> Iterator[Passage]:
    """A call or a result is one passage. `block` is the position of the turn."""
    for block, turn in enumerate(turns):
        if turn.kind in ("call", "result"):
            yield Passage(
                turn.text, turn.ref, turn.kind, turn.speaker, 0, len(turn.text), block,
                tool=turn.tool, outcome=turn.outcome,
            )  # fmt: skip
            continue
        for line in _LINE.finditer(turn.text):
            for start, end in split_sentences(line[2]):
                start, end = line.start(2) + start, line.start(2) + end
                text = turn.text[start:end]
                yield Passage(text, turn.ref, "sentence", turn.speaker, start, end, block, tool=turn.tool)
