"""Cursor's agent transcripts, under `~/.cursor/projects/PROJECT/agent-transcripts/`.

They hold the agent's calls but not the results, so no call's outcome is known.
"""

import re
from collections.abc import Iterator

from handover_tui.sources.readers.base import (
    UNKNOWN_RECORD,
    Reader,
    Reading,
    Records,
    Table,
    call_turn,
    result_turn,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.readers.voices import user_turns
from handover_tui.sources.turns import Turn

_ROLE = re.compile(r"^(user|assistant):[ \t]*\n", re.MULTILINE)
_STEP = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?([^\n]*+)((?:\n  [^\n]*+)*+)", re.MULTILINE)
_ARGUMENT = re.compile(r"^  (\w+): (.*\S)", re.MULTILINE)


def _said(role: object, text: str, ref: str, reading: Reading) -> Iterator[Turn]:
    is_delegated = reading.path is not None and reading.path.parent.name == "subagents"
    if role == "user" and not is_delegated:
        yield from user_turns(text, ref)
    elif text := text.strip():
        yield Turn("agent" if role == "assistant" else "machine", text, ref)


def _called(tool: object, arguments: object, ref: str) -> list[Turn]:
    call = call_turn(tool, arguments, ref)
    return [call, result_turn(call, "", ref, False)._replace(unfinished=True)]


def _line_turns(records: Records, reading: Reading) -> Iterator[Turn]:
    for line, record in records:
        content, ref = table(record.get("message")).get("content"), reading.line(line)
        if "message" not in record:
            if record.get("type") != "turn_ended":
                reading.skipped[UNKNOWN_RECORD] += 1
            continue
        role = reading.role(record.get("role"), ("user", "assistant", "system", "tool"))
        for block in tables(content) or [{"text": text_of(content)}]:
            if block.get("type") == "tool_use":
                yield from _called(block.get("name"), block.get("input"), ref)
            else:
                yield from _said(role, string(block.get("text")), ref, reading)


def _text_turns(text: str, reading: Reading) -> Iterator[Turn]:
    """The older `.txt` form."""
    before, *parts = _ROLE.split(text)
    line = before.count("\n") + 1
    for role, body in zip(parts[::2], parts[1::2], strict=True):
        ref = reading.line(line, line + 1 + body.rstrip().count("\n"))
        line += 1 + body.count("\n")
        if role == "user":
            yield from _said(role, body, ref, reading)
            continue
        for step in _STEP.finditer(body):
            if step[1] == "Tool call":
                yield from _called(step[2].strip(), dict(_ARGUMENT.findall(step[3])), ref)
        yield from _said(role, _STEP.sub("", body), ref, reading)


def _recognises_line(record: Table) -> bool:
    is_message = record.get("role") in ("user", "assistant") and "content" in table(record.get("message"))
    return is_message or record.get("type") == "turn_ended"


def _recognises_text(text: str) -> bool:
    return bool(_ROLE.match(text.lstrip())) and "\n<user_query>" in text


READERS = (
    Reader("cursor", "lines", _recognises_line, _line_turns),
    Reader("cursor", "text", _recognises_text, _text_turns),
)
