"""Message lists in OpenAI's or Anthropic's style, bare or wrapped as benchmarks wrap them."""

import re
from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import (
    UNKNOWN_RECORD,
    UNKNOWN_SPEAKER,
    Calls,
    Reader,
    Reading,
    Table,
    call_turn,
    embedded,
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
from handover_tui.sources.turns import Speaker, Turn

_LIST_KEYS = ("messages", "traj", "conversation", "transcript", "history", "input")
_ID_KEYS = ("conversation_id", "ticket_id", "session_id", "id", "task_id")
_HUMAN_ROLES = ("user", "human", "customer")
_AGENT_ROLES = ("assistant", "agent", "ai", "bot", "model")
_ROLES = (*_HUMAN_ROLES, *_AGENT_ROLES, "system", "developer", "tool", "function")
_CONTROL_TOKEN = re.compile(r"###[A-Z-]{3,20}###")


def _messages(document: object) -> list[Table]:
    """Only the list is read: a benchmark's other keys hold its hidden answer."""
    for candidate in (document, *map(table(document).get, _LIST_KEYS)):
        messages = tables(candidate)
        if any("role" in each and ("content" in each or "tool_calls" in each) for each in messages[:20]):
            return messages
    return []


def _conversations(document: object) -> list[tuple[str, Any]]:
    if _messages(document):
        return [("", document)]
    listed = document if type(document) is list else table(document).get("simulations")
    return [(_opening(each), each) for each in (listed if type(listed) is list else []) if _messages(each)]


def _opening(conversation: object) -> str:
    said = (
        text_of(each.get("content")) for each in _messages(conversation) if each.get("role") in _HUMAN_ROLES
    )
    return next(said, "")


def _prose(value: object, label: str = "") -> Iterator[str]:
    """A reply that a bot wrote as JSON, a line to a field."""
    if type(value) is dict:
        for key, item in value.items():
            plain = key in ("message", "text", "content", "response", "reply")
            yield from _prose(item, "" if plain else key.replace("_", " "))
    elif type(value) is list:
        for item in value:
            yield from _prose(item, label)
    elif value is not None:
        yield f"{label}: {value}" if label and len(str(value).split(None, 5)) < 6 else str(value)


def _said(role: object, text: str, ref: str) -> Iterator[Turn]:
    if role in _HUMAN_ROLES:
        yield from user_turns(_CONTROL_TOKEN.sub("", text), ref)
    elif role in _AGENT_ROLES and text.strip():
        yield Turn("agent", "\n".join(_prose(table(embedded(text)))) or text, ref)
    elif text.strip():
        yield Turn("machine", text, ref)


def _turns_of(message: Table, calls: Calls, ref: str) -> Iterator[Turn]:
    role, content = message.get("role"), message.get("content")
    if role in ("tool", "function") or message.get("type") == "function_call_output":
        output = output_of(message.get("output") if content is None else content)
        call = calls.close(message.get("tool_call_id") or message.get("call_id") or message.get("id"))
        yield result_turn(call, output, ref, message.get("error") is True or has_failed(output))
        return
    if role in _AGENT_ROLES:
        calls.forget()  # Ids repeat, and a result answers the nearest earlier call.
    for block in tables(content) or [{"text": text_of(content)}]:
        if block.get("type") == "tool_use":
            yield calls.open(block.get("id"), call_turn(block.get("name"), block.get("input"), ref))
        elif block.get("type") == "tool_result":
            output = output_of(block.get("content"))
            failed = block.get("is_error") is True or has_failed(output)
            yield result_turn(calls.close(block.get("tool_use_id")), output, ref, failed)
        else:
            yield from _said(role, string(block.get("text")), ref)
    caller: Speaker = "human" if role in _HUMAN_ROLES else "agent"
    bare = message if message.get("type") == "function_call" else message.get("function_call")
    for use in tables(message.get("tool_calls")) or tables([bare]):
        function = table(use.get("function")) or use
        call = call_turn(function.get("name"), function.get("arguments"), ref, caller)
        yield calls.open(use.get("call_id") or use.get("id"), call)


def message_turns(document: object, reading: Reading) -> Iterator[Turn]:
    wrapper, calls = table(document), Calls()
    reading.session = next(filter(None, (identifier(wrapper.get(key)) for key in _ID_KEYS)), "")
    yield from _said("system", text_of(wrapper.get("system")), reading.turn(0))
    for number, message in enumerate(_messages(document), 1):
        if "role" not in message and "type" not in message:
            reading.skipped[UNKNOWN_SPEAKER if message.get("content") else UNKNOWN_RECORD] += 1
        elif "role" in message:
            message = message | {"role": reading.role(message["role"], _ROLES)}
        yield from _turns_of(message, calls, reading.turn(number))


def _recognises(document: object) -> bool:
    return bool(_conversations(document))


def _is_anthropic(document: object) -> bool:
    blocks = (block for message in _messages(document) for block in tables(message.get("content")))
    marked = "system" in table(document) or any(block.get("type") == "tool_use" for block in blocks)
    return marked and _recognises(document)


READERS = (
    Reader("anthropic", "json", _is_anthropic, message_turns, None, _conversations),
    Reader("openai", "json", _recognises, message_turns, None, _conversations),
)
