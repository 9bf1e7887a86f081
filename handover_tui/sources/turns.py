"""Turns, the neutral form of a conversation that every reader yields, and how they are cut into passages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from handover_tui.text.decoding import with_plain_spaces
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

_STOPPED = re.compile(
    r"\n(?:Command (?:running in background|did not complete|timed out|was cancelled)|\[Request interrupted"
    r"|Process running with session ID|aborted by user|<command with id: \S+ is still running"
    r"|(?:Exit [Cc]ode:?|Process exited with code) (?:124|130|137|143|-1)\b)"
)
_CUT_HINTS = ("runcated", "TRUNCATED", "omitted", "<persisted-output>", "too large")
_CUT = re.compile(
    r"(?i)<persisted-output>|output too large|\d (?:\w+ )?(?:lines|tokens|characters|chars|bytes) "
    r"(?:truncated|omitted)|[\[(<…] ?(?:\w+ ){0,2}truncated|(?:output|content) (?:was |has been )?truncated"
    r"|truncated output"
)
_ANALYSIS = re.compile(r"\A\s*<analysis>.*?</analysis>|</?summary>", re.DOTALL)
_LONGEST_TYPED = 1500
_MARKED_UP = re.compile(r"^(?:#{1,4} |---|\|)|\*\*", re.MULTILINE)
_OUTPUT_LINE = re.compile(
    r"[ \t]{0,40}(?:[$❯⎿│|⏺{}]|at \S{1,200} ?\(|File \"|\d{4}-\d\d-\d\d[T ]\d|\S{1,200}:\d{1,6}:|"
    r"\w{0,40}(?:Error|error|ERROR|panic|fatal|Exception|warning):|npm (?:error|warn|ERR!|WARN) |"
    r"hint: |remote: |\[?(?:DEBUG|INFO|WARN|ERROR|FAIL|FAILED)\b[\]: ]|"
    r"\w{3} +\d\d? \d\d:\d\d:\d\d|\S{1,200}\.\w{1,5}:\d{1,6}  )"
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
    unfinished: bool = False
    """Of a result: the log does not say how the call ended."""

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
        """`unknown` is also for a call that was killed, timed out or went on in the background."""
        if self.kind != "result" or self.unfinished or _STOPPED.search(f"\n{self.text[:300]}"):
            return "unknown"
        return "failed" if self.failed else "done"

    @property
    def is_cut(self) -> bool:
        """Whether the host left part of this output out of the log."""
        return (
            self.kind == "result"
            and any(mark in self.text for mark in _CUT_HINTS)
            and bool(_CUT.search(self.text))
        )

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


def without_analysis(summary: str) -> str:
    """A compaction summary as the next agent gets it: Claude Code strips the model's `<analysis>` first."""
    return _ANALYSIS.sub("", summary).strip() if summary.lstrip().startswith("<analysis>") else summary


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
        for passage in note_passages(with_plain_spaces(turn.text), "", typed=True):
            is_output = _is_output(turn, passage)
            yield replace(
                passage,
                form="code" if is_output else passage.form,
                ref=turn.ref,
                speaker=turn.speaker,
                block=block,
                parent=None,
                lead_in=passage.lead_in or turn.question,
                tool=turn.tool,
                said_as="message" if turn.kind == "rewind" else turn.kind,
                quoted=passage.quoted or passage.start in pasted or is_output,
            )


def _is_output(turn: Turn, passage: Passage) -> bool:
    """Whether its line opens as a terminal's, a stack trace's or a log file's does."""
    if turn.speaker != "human":
        return False
    reach = max(0, passage.start - 2000)
    return bool(_OUTPUT_LINE.match(turn.text, turn.text.rfind("\n", reach, passage.start) + 1))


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
