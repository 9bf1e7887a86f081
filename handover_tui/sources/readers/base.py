"""What a reader is, and what all readers use: safe access to JSON of any shape, and the makers of turns."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from handover_tui.sources.turns import NO_ARGUMENTS, Speaker, Turn
from handover_tui.text.json_input import loads_leniently
from handover_tui.text.secrets import Secret

Shape = Literal["lines", "json", "text"]
Table = dict[str, Any]
Records = Iterator[tuple[int, Table]]
"""A JSON Lines file: each object with its line number."""

UNKNOWN_RECORD = "of an unknown type"
UNKNOWN_SPEAKER = "from an unknown speaker"
_GIST_KEYS = (
    "command",
    "cmd",
    "keystrokes",
    "file_path",
    "filePath",
    "path",
    "paths",
    "pattern",
    "query",
    "url",
)
_MOST_OPEN_CALLS = 1000
_EXIT_CODE = re.compile(
    r"^\[?(?:Process exited with code|Exit code:?|(?:The c|C)ommand (?:finished|completed) with exit code"
    r"|<exited with exit code) "
    r"(-?\d{1,4})\b",
    re.MULTILINE | re.IGNORECASE,
)
_ERROR = re.compile(
    r"\s{0,20}(?:(?:error|failed|failure|fatal|exception)\b(?!: \(none\))|traceback \(most recent|"
    r"\w{1,40}(?:error|exception)[:(]|apply_patch verification failed|execution error|<tool_use_error>)",
    re.IGNORECASE,
)
_EDGE = 2000


@dataclass
class Reading:
    """What a reader learns besides the turns."""

    name: str
    path: Path | None = None
    customer: str = ""
    """Who the customer is, if the user said so or the reader found out."""
    picked: str = ""
    """The conversation's number, if the file holds several."""
    session: str = ""
    title: str = ""
    folder: str = ""
    branch: str = ""
    lacks_start: bool = False
    summaries: list[Turn] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    delegated_from: int | None = None
    """The line from which the prompts were written by another agent."""
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Notices of text that may hold a rule and was not read. No gate passes over them."""

    def line(self, first: int, last: int = 0) -> str:
        return f"{self.name}:{first}-{last}" if last > first else f"{self.name}:{first}"

    def role(self, value: object, known: Collection[str]) -> str:
        """A message's role, however it is spelled. One that is not known is counted: it may be the human."""
        if type(value) is str and value in known:
            return value
        role = keyword(value)
        if role not in known:
            self.skipped[UNKNOWN_SPEAKER] += 1
        return role

    def turn(self, number: int) -> str:
        return f"{self.name}#turn-{number}"


class Earlier(NamedTuple):
    """The start of a session, which a rewind or a fork has left in another file."""

    path: Path | None
    """None if it can't be found."""
    size: int = 0
    """How many of its bytes belong to this session."""


class Reader(NamedTuple):
    name: str
    shape: Shape
    recognises: Callable[[Any], bool]
    """Given one record of a JSON Lines file, the parsed document, or the text."""
    turns: Callable[[Any, Reading], Iterator[Turn]]
    """Given `Records`, the document or the text; or one part of it, if the reader has `conversations`."""
    kind: Literal["log", "support"] | None = "log"
    """None where only the conversation itself can tell."""
    conversations: Callable[[Any], list[tuple[str, Any]]] | None = None
    """The title and the part of each conversation."""
    resumable: bool = True
    """Whether a JSON Lines reader can start in the middle of the file."""
    earlier: Callable[[list[Table], Path | None], Earlier | None] | None = None
    """Given the first records of a JSON Lines file, and its path."""


def table(value: object) -> Table:
    return value if type(value) is dict else {}


def tables(value: object) -> list[Table]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def string(value: object) -> str:
    return value if type(value) is str else ""


def keyword(value: object) -> str:
    return normalize("NFKC", string(value)[:80]).lower().strip(" .")


def identifier(value: object) -> str:
    return str(value) if type(value) in (str, int) else ""


def text_of(content: object) -> str:
    """The text of a string, a block, or a list of either."""
    if type(content) is str:
        return content
    if type(content) is list:
        return "\n".join(filter(None, map(text_of, content)))
    return string(table(content).get("text"))


def output_of(content: object) -> str:
    """A tool's result as text, whatever its shape."""
    if type(content) is str or content is None:
        return content or ""
    return text_of(content) or json.dumps(content, ensure_ascii=False)


def embedded(text: str) -> Any:
    """The JSON object or list that a string holds, or None."""
    return loads_leniently(text) if text.lstrip()[:1] in ("{", "[") else None


def arguments_of(value: object) -> Table:
    if type(value) is str:
        return table(embedded(value)) or ({"input": value} if value.strip("{} \n") else {})
    return table(value)


def gist(arguments: Mapping[str, Any]) -> str:
    """What a call was about: its command or path, else all of its arguments."""
    for key in _GIST_KEYS:
        if value := arguments.get(key):
            if type(value) is str:
                return value
            if type(value) is list:
                words = [string(word) for word in value]
                return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    if list(arguments) == ["input"]:
        return output_of(arguments["input"])
    return json.dumps(dict(arguments), ensure_ascii=False) if arguments else ""


def has_failed(output: str) -> bool:
    """Whether a tool's result is a failure, in formats that have no flag for it."""
    if code := _EXIT_CODE.search(output, 0, _EDGE) or _EXIT_CODE.search(output, max(0, len(output) - 400)):
        return code[1] != "0"
    if _ERROR.match(output):
        return True
    fields = table(embedded(output)) if len(output) < 100_000 else {}
    return bool(
        fields.get("error")
        or table(fields.get("metadata")).get("exit_code")
        or fields.get("exit_code")
        or fields.get("success") is False
        or fields.get("ok") is False
        or fields.get("status") == "error"
    )


def call_turn(tool: object, arguments: object, ref: str, speaker: Speaker = "agent") -> Turn:
    fields = arguments_of(arguments)
    return Turn(speaker, gist(fields), ref, "call", string(tool), fields)


def result_turn(call: Turn | None, text: str, ref: str, failed: bool) -> Turn:
    if call is None:
        return Turn("tool", text, ref, "result", "", NO_ARGUMENTS, failed)
    return Turn("tool", text, ref, "result", call.tool, call.arguments, failed)


def rewind_turn(ref: str, to: int, *, only: bool = False) -> Turn:
    text = f"The message at {to} was taken back." if only else f"The conversation was rewound to before {to}."
    return Turn("machine", text, ref, "rewind", arguments={"to": to, "only": only})


class Calls:
    """The calls that await a result. Ids can repeat or be missing, so the oldest open match wins."""

    def __init__(self) -> None:
        self._open: list[tuple[object, Turn]] = []

    def open(self, key: object, call: Turn) -> Turn:
        self._open.append((key, call))
        if len(self._open) > _MOST_OPEN_CALLS:
            del self._open[0]
        return call

    def close(self, key: object) -> Turn | None:
        for index, (known, _) in enumerate(self._open):
            if known == key or key is None:
                return self._open.pop(index)[1]
        return None

    def forget(self) -> None:
        self._open.clear()
