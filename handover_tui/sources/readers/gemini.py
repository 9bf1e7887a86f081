"""Gemini CLI's chats: one JSON object in older versions, JSON Lines in newer ones."""

from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import (
    UNKNOWN_RECORD,
    Reader,
    Reading,
    Records,
    Table,
    call_turn,
    has_failed,
    identifier,
    output_of,
    result_turn,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.readers.voices import user_turns
from handover_tui.sources.turns import Turn


def _is_summary(message: Table) -> bool:
    return text_of(message.get("content")).lstrip().startswith("<state_snapshot>")


def _message_turns(message: Table, ref: str, delegated: bool, reading: Reading) -> Iterator[Turn]:
    kind = reading.role(message.get("type"), ("user", "gemini", "info", "error", "warning"))
    text = text_of(message.get("content"))
    if kind == "user" and not delegated:
        # `displayContent` is what was typed, before files and commands were expanded into it.
        yield from user_turns(text_of(message.get("displayContent")) or text, ref)
    elif _is_summary(message):
        yield Turn("machine", text, ref, "summary")
    elif text:
        yield Turn("agent" if kind == "gemini" else "machine", text, ref)
    for use in tables(message.get("toolCalls")):
        call = call_turn(use.get("name"), use.get("args"), ref)
        yield call
        if use.get("status") == "cancelled":
            yield Turn("human", "", ref, "refusal", call.tool, call.arguments)
            continue
        responses = [
            table(table(part.get("functionResponse")).get("response")) for part in tables(use.get("result"))
        ]
        output = "\n".join(output_of(each.get("output") or each.get("error")) for each in responses)
        ran = "shell" in call.tool
        failed = use.get("status") == "error" or (ran and has_failed(output))
        yield result_turn(call, output, ref, failed)._replace(unfinished=not responses and not failed)


def _document_turns(document: Any, reading: Reading) -> Iterator[Turn]:
    reading.session = string(document.get("sessionId"))
    for number, message in enumerate(tables(document.get("messages")), 1):
        yield from _message_turns(message, reading.turn(number), document.get("kind") == "subagent", reading)


def _line_turns(records: Records, reading: Reading) -> Iterator[Turn]:
    """A later line can rewrite or remove any message, so nothing is known until the end."""
    messages: dict[str, list[Turn]] = {}
    compressed: list[Turn] = []
    lines: dict[str, int] = {}
    delegated = False
    for line, record in records:
        found = []
        if "$rewindTo" in record:
            while identifier(record["$rewindTo"]) in messages:
                messages.popitem()
        elif "$set" in record:
            if "messages" in table(record["$set"]):
                found = tables(record["$set"]["messages"])
                # A compression drops the turns that its summary stands for, but they were still said.
                if any(_is_summary(each) and identifier(each.get("id")) not in messages for each in found):
                    kept = {identifier(each.get("id")) for each in found}
                    compressed += [turn for key in messages if key not in kept for turn in messages[key]]
                messages = {}
        elif "sessionId" in record:
            reading.session, delegated = string(record["sessionId"]), record.get("kind") == "subagent"
            found = tables(record.get("messages"))
        elif "id" in record and "type" in record:
            found = [record]
        else:
            reading.skipped[UNKNOWN_RECORD] += 1
        for index, message in enumerate(found):
            key = identifier(message.get("id")) or f"{line}.{index}"
            messages[key] = list(
                _message_turns(message, reading.line(lines.setdefault(key, line)), delegated, reading)
            )
    yield from compressed
    for turns in messages.values():
        yield from turns


def _recognises_line(record: Table) -> bool:
    return ("projectHash" in record and "messages" not in record) or record.get("type") == "gemini"


def _recognises_document(document: object) -> bool:
    messages = tables(table(document).get("messages"))
    return "projectHash" in table(document) or any(message.get("type") == "gemini" for message in messages)


READERS = (
    Reader("gemini", "lines", _recognises_line, _line_turns, resumable=False),
    Reader("gemini", "json", _recognises_document, _document_turns),
)
