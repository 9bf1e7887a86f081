"""`conversations.json` from a ChatGPT export, or one conversation of it."""

import re
from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import (
    Calls,
    Reader,
    Reading,
    Table,
    call_turn,
    has_failed,
    result_turn,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.turns import Turn

_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]")


def _conversations(document: object) -> list[tuple[str, Any]]:
    found = [each for each in tables(document) or [table(document)] if type(each.get("mapping")) is dict]
    return [(string(each.get("title")) or "untitled", each) for each in found]


def _current_branch(conversation: Table) -> list[Table]:
    """Edits and retries leave siblings in the tree; the messages that count lead to `current_node`."""
    nodes = dict(table(conversation.get("mapping")))
    key = string(conversation.get("current_node"))
    key = key if key in nodes else next(reversed(nodes), "")
    branch = []
    while node := table(nodes.pop(key, None)):
        branch.append(table(node.get("message")))
        key = string(node.get("parent"))
    return [message for message in reversed(branch) if message]


def _turns(conversation: Table, reading: Reading) -> Iterator[Turn]:
    reading.title = string(conversation.get("title"))
    reading.session = string(conversation.get("conversation_id") or conversation.get("id"))
    calls = Calls()
    for number, message in enumerate(_current_branch(conversation), 1):
        content, metadata = table(message.get("content")), table(message.get("metadata"))
        role = reading.role(table(message.get("author")).get("role"), ("user", "assistant", "tool", "system"))
        ref = reading.turn(number)
        body = content.get("parts") or content.get("text") or content.get("result")
        text = _CITATION.sub("", text_of(body or content.get("user_instructions"))).strip()
        hidden = metadata.get("is_visually_hidden_from_conversation")
        if role == "tool":
            failed = content.get("content_type") == "system_error" or has_failed(text)
            failed |= (
                table(metadata.get("aggregate_result")).get("status") == "failed_with_in_kernel_exception"
            )
            yield result_turn(calls.close(None), text, ref, failed)
        elif not text:
            continue
        elif role == "assistant" and message.get("recipient", "all") != "all":
            calls.forget()
            yield calls.open(None, call_turn(message["recipient"], {"input": text}, ref))
        elif (
            hidden
            or content.get("content_type") == "user_editable_context"
            or role not in ("user", "assistant")
        ):
            yield Turn("machine", text, ref)
        else:
            yield Turn("human" if role == "user" else "agent", text, ref)


READERS = (
    Reader("chatgpt", "json", lambda document: bool(_conversations(document)), _turns, "log", _conversations),
)
