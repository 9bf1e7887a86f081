"""GitHub Copilot CLI's events: `~/.copilot/session-state/SESSION/events.jsonl`."""

from collections.abc import Iterator

from handover_tui.sources.readers.base import (
    UNKNOWN_RECORD,
    UNKNOWN_SPEAKER,
    Calls,
    Reader,
    Reading,
    Records,
    Table,
    call_turn,
    has_failed,
    keyword,
    result_turn,
    string,
    table,
)
from handover_tui.sources.readers.voices import summary_turn, user_turns
from handover_tui.sources.turns import ASIDE, Turn

_FAMILIES = ("session.", "user.", "assistant.", "tool.")
_SHELLS = ("bash", "powershell", "read_bash", "read_powershell")


def _recognises(record: Table) -> bool:
    return string(record.get("type")).startswith(_FAMILIES) and type(record.get("data")) is dict


def _result(call: Turn | None, data: Table, ref: str) -> Turn:
    text = string(table(data.get("result")).get("content")) or string(table(data.get("error")).get("message"))
    # `success` only says that the shell ran: the command's exit code is in the text.
    ran = call is not None and call.tool in _SHELLS
    return result_turn(call, text, ref, data.get("success") is False or (ran and has_failed(text)))


def _turns(records: Records, reading: Reading) -> Iterator[Turn]:
    calls = Calls()
    for line, record in records:
        kind, data, ref = keyword(record.get("type")), table(record.get("data")), reading.line(line)
        text, by_subagent = string(data.get("content")), record.get("agentId") or data.get("parentToolCallId")
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = table(data.get("context")) or data
            reading.session = string(data.get("sessionId")) or reading.session
            reading.folder = reading.folder or string(context.get("cwd"))
            reading.branch = string(context.get("branch")) or reading.branch
        elif kind == "user.message" and not by_subagent and data.get("source") in (None, "user"):
            yield from user_turns(text, ref)
        elif kind == "assistant.message" and text and not by_subagent:
            yield Turn("agent", text, ref)
        elif kind in ("user.message", "assistant.message", "system.message") and text:
            yield Turn("machine", text, ref, tool=ASIDE)
        elif kind == "tool.execution_start":
            yield calls.open(
                data.get("toolCallId"), call_turn(data.get("toolName"), data.get("arguments"), ref)
            )
        elif kind == "tool.execution_complete":
            yield _result(calls.close(data.get("toolCallId")), data, ref)
        elif kind == "session.compaction_complete" and string(data.get("summaryContent")) and not by_subagent:
            yield summary_turn(data["summaryContent"], ref)
        elif "." not in kind and kind != "abort":
            reading.skipped[UNKNOWN_SPEAKER if text else UNKNOWN_RECORD] += 1


READERS = (Reader("copilot", "lines", _recognises, _turns),)
