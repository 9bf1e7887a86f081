"""ATIF, the trajectory format of the Harbor harness."""

from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import (
    Calls,
    Reader,
    Reading,
    Table,
    call_turn,
    embedded,
    has_failed,
    output_of,
    result_turn,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.readers.voices import user_turns
from handover_tui.sources.turns import Turn

_TASK_OPENS, _TASK_CLOSES = "\nTask Description:\n", "\nCurrent terminal state:"


def _user_turns(text: str, ref: str, first: bool) -> Iterator[Turn]:
    """A harness sets the task once, often inside its own prompt, and nobody types after that."""
    if first and _TASK_OPENS in text:
        prompt, _, task = text.partition(_TASK_OPENS)
        yield Turn("machine", prompt, ref)
        yield Turn("human", task.partition(_TASK_CLOSES)[0].strip(), ref)
    else:
        yield from user_turns(text, ref)


def _agent_turns(step: Table, text: str, ref: str) -> Iterator[Turn]:
    calls = Calls()
    reply = table(embedded(text))
    if "commands" in reply:  # Terminus writes its commands into the message.
        text = "\n".join(filter(None, (string(reply.get("analysis")), string(reply.get("plan")))))
    if text:
        yield Turn("agent", text, ref)
    if keys := "".join(string(command.get("keystrokes")) for command in tables(reply.get("commands"))):
        yield calls.open(None, call_turn("shell", {"command": keys.strip()}, ref))
    for use in tables(step.get("tool_calls")):
        yield calls.open(
            use.get("tool_call_id"), call_turn(use.get("function_name"), use.get("arguments"), ref)
        )
    for result in tables(table(step.get("observation")).get("results")):
        output = output_of(result.get("content"))
        yield result_turn(calls.close(result.get("source_call_id")), output, ref, has_failed(output))


def _turns(document: Any, reading: Reading) -> Iterator[Turn]:
    reading.session = string(document.get("session_id"))
    if sequel := string(document.get("continued_trajectory_ref")):
        reading.notices.append(f"the run goes on in {sequel[:200]}; read that file for its end")
    first, harnessed = True, False
    for number, step in enumerate(tables(document.get("steps")), 1):
        text, ref = text_of(step.get("message")), reading.turn(number)
        source = reading.role(step.get("source"), ("user", "agent", "system"))
        if source == "agent":
            yield from _agent_turns(step, text, ref)
        elif source == "user":
            for turn in _user_turns(text, ref, first):
                yield turn._replace(speaker="machine") if harnessed else turn
            harnessed, first = harnessed or (first and _TASK_OPENS in text), False
        elif text:
            yield Turn("machine", text, ref)


def _recognises(document: object) -> bool:
    return string(table(document).get("schema_version")).startswith("ATIF")


READERS = (Reader("atif", "json", _recognises, _turns),)
