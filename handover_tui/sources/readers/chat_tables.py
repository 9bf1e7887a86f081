"""Chats with a message to a row: CSV exports, and the JSON of LangChain, Rasa, Sunshine and plainer tools."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from handover_tui.sources.readers.base import (
    UNKNOWN_RECORD,
    Reader,
    Reading,
    Table,
    identifier,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.readers.chat_roles import Message, in_order, role_named, with_roles
from handover_tui.sources.readers.help_desks import plain_text
from handover_tui.sources.readers.messages import message_turns
from handover_tui.sources.readers.pasted_chat import is_chat, unfolded
from handover_tui.sources.turns import Turn
from handover_tui.system.errors import HandoverError

# Keys and columns, without case and punctuation, the most telling first.
_ROLE = (
    "role", "sendertype", "authortype", "senderrole", "authorrole", "participantrole", "speakerrole",
    "usertype", "direction", "rolle", "rol",
)  # fmt: skip
_NAME = (
    "sender", "speaker", "author", "from", "sendername", "authorname", "speakername", "displayname",
    "who", "actor", "participant", "participantid", "speakerlabel", "senderid", "authorid", "user",
    "username", "absender", "remitente", "remetente", "autor", "expéditeur", "auteur",
)  # fmt: skip
_TEXT = (
    "text", "message", "content", "body", "messagetext", "messagebody", "utterance", "msg", "comment",
    "transcript", "nachricht", "mensaje", "mensagem", "texto", "texte", "messaggio", "bericht",
)  # fmt: skip
_CONVERSATION = (
    "conversationid", "ticketid", "chatid", "sessionid", "threadid", "callid", "contactid",
    "conversation", "ticket",
)  # fmt: skip
_TIME = ("timestamp", "createdat", "sentat", "received", "datetime", "time", "date")
_LISTS = (
    "messages", "transcript", "conversation", "utterances", "segments", "turns", "chat", "history",
    "dialog", "dialogue",
)  # fmt: skip
_API_ROLES = (
    "user", "assistant", "system", "tool", "developer", "function", "human", "customer", "agent", "ai",
    "bot", "model",
)  # fmt: skip
_LANGCHAIN_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "tool",
}
_TITLE_ROWS = 10


class _Row(NamedTuple):
    cells: Table
    """By plain key."""
    first: int
    last: int = 0
    """With `first`, its lines in a CSV file. In JSON, `first` is its number."""


class _Conversation(NamedTuple):
    id: str
    rows: list[_Row]
    has_more: bool = False


def _plain_keys(fields: Table) -> Table:
    return {re.sub(r"[\W_]", "", key.lower()): value for key, value in fields.items()}


def _first(cells: Table, keys: Sequence[str]) -> Any:
    return next((cells[key] for key in keys if cells.get(key) not in (None, "")), None)


def _message(row: _Row, reading: Reading) -> Message:
    cells, ref = row.cells, reading.line(row.first, row.last) if row.last else reading.turn(row.first)
    who = _first(cells, _NAME)
    person = _plain_keys(table(who))
    name = identifier(
        _first(person, ("displayname", "name", "id", "userid")) or who or cells.get("name")
    ).strip()
    stated = string(_first(cells, _ROLE) or _first(person, ("type", "role"))).strip()
    role = role_named(stated) or role_named(string(cells.get("type")))
    private = str(cells.get("private") or cells.get("internal")).lower() in ("true", "yes", "1")
    private |= str(cells.get("public")).lower() in ("false", "no", "0")
    text = text_of(_first(cells, _TEXT))
    return Message(name or stated, plain_text(text) if text.startswith("<p") else text, ref, role, private)


def _turns(conversation: _Conversation, reading: Reading) -> Iterator[Turn]:
    reading.session = conversation.id
    if conversation.has_more:
        reading.unread.append("this is one page of the conversation, and others are missing")
    rows = in_order(conversation.rows, [_first(row.cells, _TIME) for row in conversation.rows])
    return with_roles(unfolded([_message(row, reading) for row in rows], reading), reading)


def _titled(conversations: Sequence[_Conversation]) -> list[tuple[str, Any]]:
    return [
        (f"{each.id} {text_of(_first(each.rows[0].cells, _TEXT))[:200]}".strip(), each)
        for each in conversations
    ]


def _grouped(rows: list[_Row], fallback: str = "") -> list[_Conversation]:
    """By the conversation's id. A row without one goes with the row above, as in a spreadsheet."""
    groups: dict[str, list[_Row]] = {}
    key = fallback
    for row in rows:
        key = identifier(_first(row.cells, _CONVERSATION)).strip() or key
        groups.setdefault(key, []).append(row)
    return [_Conversation(key, each) for key, each in groups.items()]


def _csv_header(text: str) -> tuple[str, list[str], int] | None:
    """The delimiter, the columns and the header's line. Titles may stand above it."""
    for number, line in enumerate(islice(io.StringIO(text[:20_000]), _TITLE_ROWS), 1):
        for delimiter in ",;\t":
            if delimiter in line and "\r" not in line.rstrip():
                columns = [
                    re.sub(r"[\W_]", "", cell.lower())
                    for cell in next(csv.reader([line], delimiter=delimiter))
                ]
                names_speaker = not set(columns).isdisjoint((*_ROLE, *_NAME, "name"))
                if "transcript" in columns or (names_speaker and not set(columns).isdisjoint(_TEXT)):
                    return delimiter, columns, number
    return None


def _csv_conversations(text: str) -> list[tuple[str, Any]]:
    header = _csv_header(text)
    if header is None:
        raise HandoverError(
            "a chat in CSV needs a header with a column such as `sender`, and one such as `text`"
        )
    delimiter, columns, skipped = header
    reader = csv.reader(
        islice(io.StringIO(text), skipped, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows, line = [], skipped
    try:
        for cells in reader:
            first, line = line + 1, skipped + reader.line_num
            if any(map(str.strip, cells[len(columns) :])):
                raise csv.Error(f"it has {len(cells)} cells for {len(columns)} columns")
            row = dict(zip(columns, cells, strict=False))
            is_header = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells] == columns
            if string(_first(row, _TEXT)).strip() and not is_header:
                rows.append(_Row(row, first, line))
    except csv.Error as error:
        place = skipped + reader.line_num
        raise HandoverError(
            f"line {place} of the CSV can't be read ({error}): put each message in quotes"
        ) from None
    if rows and all(
        _first(row.cells, _CONVERSATION) is None and is_chat(string(_first(row.cells, _TEXT))) for row in rows
    ):
        return _titled([_Conversation(string(row.cells.get("id")), [row]) for row in rows])
    return _titled(_grouped(rows))


def _listed(document: object) -> list[Table]:
    fields = _plain_keys(table(document))
    candidates = [document, *map(fields.get, _LISTS), table(fields.get("conversation")).get("messages")]
    return next(filter(None, map(tables, candidates)), [])


def _is_for_messages_reader(listed: list[Table]) -> bool:
    """Whether the list has an API's own roles, or tool calls, which only that reader can pair."""
    for message in listed:
        blocks = tables(message.get("content"))
        if (
            message.get("tool_calls")
            or "tool_call_id" in message
            or any(each.get("type") == "tool_use" for each in blocks)
        ):
            return True
    with_role = [message for message in listed[:50] if "role" in message]
    return bool(with_role) and all(each["role"] in _API_ROLES and "content" in each for each in with_role)


def _json_conversation(document: object) -> list[_Conversation]:
    listed = _listed(document)
    sample = [_plain_keys(each) for each in listed[:50]]
    if _is_for_messages_reader(listed):
        return []
    spoken = sum(
        _first(each, (*_ROLE, *_NAME)) is not None and bool(text_of(_first(each, _TEXT))) for each in sample
    )
    if spoken <= len(sample) / 2:
        return []
    fields = _plain_keys(table(document))
    known = identifier(_first(fields, (*_CONVERSATION, "id")) or table(fields.get("conversation")).get("id"))
    rows = [_Row(_plain_keys(each), number) for number, each in enumerate(listed, 1)]
    has_more = bool(
        table(fields.get("meta")).get("hasMore") or fields.get("hasmore") or fields.get("nexttoken")
    )
    return [each._replace(has_more=has_more) for each in _grouped(rows, known)]


def _json_conversations(document: object) -> list[tuple[str, Any]]:
    found = _json_conversation(document)
    several = tables(document) or tables(table(document).get("conversations"))
    if not found and several and _json_conversation(several[0]):
        found = [conversation for each in several for conversation in _json_conversation(each)]
    return _titled(found)


def _langchain_message(message: Table) -> Table | None:
    """In OpenAI's form, from `model_dump`, `messages_to_dict` or `dumpd`."""
    fields = table(message.get("kwargs") or message.get("data")) or message
    kind = string(message.get("type"))
    if kind == "constructor" and type(path := message.get("id")) is list and path:
        kind = string(path[-1])
    role = _LANGCHAIN_ROLES.get(kind.lower().removesuffix("chunk").removesuffix("message"))
    if role is None or "content" not in fields or "role" in message:
        return None
    calls = [
        {"id": call.get("id"), "name": call.get("name"), "arguments": call.get("args")}
        for call in tables(fields.get("tool_calls"))
    ]
    return {
        "role": role,
        "content": fields["content"],
        "tool_calls": calls or table(fields.get("additional_kwargs")).get("tool_calls"),
        "tool_call_id": fields.get("tool_call_id"),
        "error": fields.get("status") == "error",
    }


def _langchain_list(document: object) -> list[Table]:
    return _listed(document) or _listed(table(document).get("values"))


def _is_langchain(document: object) -> bool:
    messages = filter(None, map(_langchain_message, _langchain_list(document)[:50]))
    return any(each["role"] in ("user", "assistant") for each in messages)


def _langchain_turns(document: object, reading: Reading) -> Iterator[Turn]:
    thread = _first(_plain_keys(table(document)), (*_CONVERSATION, "id"))
    # A message of an unknown type stays in the list, so that it is counted as skipped.
    messages = [_langchain_message(each) or {} for each in _langchain_list(document)]
    return message_turns({"id": thread, "messages": messages}, reading)


def _rasa_events(document: object) -> list[Table]:
    events = tables(
        table(document).get("events") or table(table(document).get("tracker")).get("events") or document
    )
    return events if any(each.get("event") in ("user", "bot") and "text" in each for each in events) else []


def _rasa_turns(document: object, reading: Reading) -> Iterator[Turn]:
    reading.session = identifier(table(document).get("sender_id"))
    for number, event in enumerate(_rasa_events(document), 1):
        kind, text, ref = event.get("event"), string(event.get("text")), reading.turn(number)
        if kind in ("user", "bot") and text:
            yield Turn("human" if kind == "user" else "agent", text, ref)
        elif text:
            reading.skipped[UNKNOWN_RECORD] += 1
        elif kind == "action" and not string(event.get("name")).startswith(
            ("utter_", "action_listen", "action_session")
        ):
            # A tracker records that an action ran, and not what came of it.
            yield Turn("machine", f"ran {string(event.get('name'))}", ref)


READERS = (
    Reader("langchain", "json", _is_langchain, _langchain_turns, None),
    Reader("rasa", "json", lambda document: bool(_rasa_events(document)), _rasa_turns, "support"),
    Reader(
        "chat-json",
        "json",
        lambda document: bool(_json_conversations(document)),
        _turns,
        None,
        _json_conversations,
    ),
    Reader(
        "chat-csv", "text", lambda text: _csv_header(text) is not None, _turns, "support", _csv_conversations
    ),
)
