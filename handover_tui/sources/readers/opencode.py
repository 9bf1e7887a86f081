"""The output of `opencode export`."""

from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import (
    Reader,
    Reading,
    Table,
    call_turn,
    output_of,
    result_turn,
    string,
    table,
    tables,
)
from handover_tui.sources.readers.voices import user_turns
from handover_tui.sources.turns import Turn

_REFUSAL = "The user rejected permission"


def _recognises(document: object) -> bool:
    return any(
        "info" in message and "parts" in message for message in tables(table(document).get("messages"))
    )


def _tool_turns(part: Table, ref: str) -> Iterator[Turn]:
    state = table(part.get("state"))
    call = call_turn(part.get("tool"), state.get("input"), ref)
    yield call
    if state.get("status") == "completed":
        yield result_turn(
            call, output_of(state.get("output")), ref, bool(table(state.get("metadata")).get("exit"))
        )
    elif state.get("status") == "error":
        error = output_of(state.get("error"))
        if error.removeprefix("Error: ").startswith(_REFUSAL):
            yield Turn(
                "human", error.partition("feedback:")[2].strip(), ref, "refusal", call.tool, call.arguments
            )
        else:
            yield result_turn(call, error, ref, True)


def _turns(document: Any, reading: Reading) -> Iterator[Turn]:
    session = table(document.get("info"))
    reading.session, reading.title = string(session.get("id")), string(session.get("title"))
    reading.folder = string(session.get("directory"))
    undone_from = table(session.get("revert")).get("messageID")
    for number, message in enumerate(tables(document.get("messages")), 1):
        info, ref = table(message.get("info")), reading.turn(number)
        if undone_from and info.get("id") == undone_from:
            reading.notices.append(f"turn {number} and those after it were undone, and are left out")
            return
        role = reading.role(info.get("role"), ("user", "assistant"))
        for part in tables(message.get("parts")):
            if part.get("type") == "tool":
                yield from _tool_turns(part, ref)
            elif part.get("type") != "text" or not (text := string(part.get("text"))):
                continue
            elif role != "user":
                yield (
                    Turn("machine", text, ref, "summary")
                    if info.get("summary") is True
                    else Turn("agent", text, ref)
                )
            elif part.get("synthetic") or part.get("ignored") or session.get("parentID"):
                yield Turn("machine", text, ref)
            else:
                yield from user_turns(text, ref)


READERS = (Reader("opencode", "json", _recognises, _turns),)
