"""Conversations as help desks' APIs give them: Zendesk, Intercom and Chatwoot, and ABCD's too."""

import html
import re
from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import Reader, Reading, Table, identifier, string, table, tables
from handover_tui.sources.readers.chat_roles import Message, in_order, role_named, with_roles
from handover_tui.sources.readers.pasted_chat import unfolded
from handover_tui.sources.turns import Speaker, Turn

_CHATWOOT_PAGES = {20: "earlier", 100: "later"}
"""The latest messages, and a page asked for with `?after=`."""
_ZENDESK_SYSTEM = "-1"
_CHATWOOT_ROLES: dict[str, Speaker] = {
    "0": "human", "incoming": "human", "1": "agent", "outgoing": "agent",
    "2": "machine", "activity": "machine", "3": "agent", "template": "agent",
}  # fmt: skip
_BREAK = re.compile(r"<(?:br|/p|/div|/li|/h\d|/tr)\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>]*+|/)?>")
_ENTITY = re.compile(r"&#?\w{1,10};")


def plain_text(markup: str) -> str:
    text = _TAG.sub("", _BREAK.sub("\n", markup))
    # One entity at a time: `unescape` raises on a number with thousands of digits.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\xa0", " ").strip()


def _id(value: object) -> str:
    """Spreadsheets and data frames write 12 as 12.0."""
    return identifier(int(value) if type(value) is float and value.is_integer() else value).strip()


def _zendesk_comments(document: object) -> list[Table]:
    listed = table(document).get("comments") or table(table(document).get("ticket")).get("comments")
    return [comment for comment in tables(listed or document) if "author_id" in comment]


def _zendesk_turns(document: object, reading: Reading) -> Iterator[Turn]:
    fields, comments = table(document), _zendesk_comments(document)
    ticket = table(fields.get("ticket")) or fields
    reading.session, reading.title = identifier(ticket.get("id")), string(ticket.get("subject"))
    if fields.get("previous_page"):
        reading.unread.append("this is one page of the ticket's comments, and earlier ones are missing")
    if fields.get("next_page") or table(fields.get("meta")).get("has_more"):
        reading.unread.append("this is one page of the ticket's comments, and later ones are missing")
    users = {_id(user.get("id")): user for user in tables(fields.get("users"))}
    requester = _id(ticket.get("requester_id"))
    messages = []
    for number, comment in enumerate(comments, 1):
        author, private = _id(comment["author_id"]), comment.get("public") is False
        user = users.get(author, {})
        role: Speaker | None = None
        if author == _ZENDESK_SYSTEM:
            role = "machine"
        elif user.get("role") or requester:
            role = "human" if user.get("role") == "end-user" or author == requester else "agent"
        text = string(comment.get("body")) or plain_text(
            string(comment.get("plain_body") or comment.get("html_body"))
        )
        text = string(table(comment.get("data")).get("transcription_text")) or text
        # A chat's transcript is often filed as a private comment.
        is_transcript = table(comment.get("via")).get("channel") == "chat_transcript" or role == "machine"
        messages.append(
            Message(
                string(user.get("name")) or author,
                text,
                reading.turn(number),
                role,
                private and not is_transcript,
            )
        )
    messages = in_order(messages, [comment.get("created_at") for comment in comments])
    # Comments have no role, but a ticket's first comment is as a rule its requester's.
    return with_roles(unfolded(messages, reading), reading, first_is_customer=not fields.get("previous_page"))


def _intercom_turns(document: Table, reading: Reading) -> Iterator[Turn]:
    reading.session, reading.title = identifier(document.get("id")), string(document.get("title"))
    listing = document["conversation_parts"]
    parts = tables(table(listing).get("conversation_parts") or listing)
    total = table(listing).get("total_count")
    if type(total) is int and total > len(parts):
        reading.unread.append(f"only {len(parts):,} of the conversation's {total:,} parts are in the file")
    messages = []
    # The opening message is outside the parts.
    for number, part in enumerate([table(document.get("source")), *parts], 1):
        author, kind, ref = table(part.get("author")), string(part.get("part_type")), reading.turn(number)
        role = role_named(string(author.get("type")))
        if not part.get("redacted"):
            text = plain_text(string(part.get("body")))
            messages.append(
                Message(
                    string(author.get("name")) or _id(author.get("id")),
                    text,
                    ref,
                    role,
                    kind.startswith("note"),
                )
            )
        if kind == "close":
            messages.append(Message("", "The conversation was closed.", ref, "machine"))
    return with_roles(unfolded(messages, reading), reading)


def _chatwoot_messages(document: object) -> list[Table]:
    listed = table(document).get("payload") or table(document).get("messages") or document
    return [message for message in tables(listed) if "message_type" in message and "content" in message]


def _chatwoot_turns(document: object, reading: Reading) -> Iterator[Turn]:
    listed, fields = _chatwoot_messages(document), table(document)
    reading.session = identifier(listed[0].get("conversation_id"))
    if missing := _CHATWOOT_PAGES.get(len(listed)):
        reading.unread.append(
            f"Chatwoot's pages hold {len(listed)} messages, so {missing} ones may be missing"
        )
    elif len(listed) == 1 and "inbox_id" in fields:
        reading.unread.append(
            "a Chatwoot conversation object holds only its last message: fetch its messages"
        )
    messages = []
    for number, message in enumerate(listed, 1):
        spoken = [string(each.get("transcribed_text")) for each in tables(message.get("attachments"))]
        text = "\n".join(filter(None, [string(message["content"]), *spoken]))
        role = _CHATWOOT_ROLES.get(_id(message["message_type"]).lower())
        # An activity's own words are in the account's language.
        if table(table(message.get("content_attributes")).get("activity")).get("status") == "resolved":
            text = "The conversation was resolved."
        elif re.search(r"</(?:p|b|div|a)>", text):
            text = plain_text(text)
        name = string(table(message.get("sender")).get("name"))
        messages.append(Message(name, text, reading.turn(number), role, bool(message.get("private"))))
    messages = in_order(messages, [message.get("created_at") for message in listed])
    return with_roles(unfolded(messages, reading), reading)


def _abcd_conversations(document: object) -> list[tuple[str, Any]]:
    found = [each for each in tables(document) or [table(document)] if type(each.get("original")) is list]
    return [(identifier(each["convo_id"]), each) for each in found if "convo_id" in each]


def _abcd_turns(conversation: Table, reading: Reading) -> Iterator[Turn]:
    reading.session = identifier(conversation["convo_id"])
    for number, pair in enumerate(conversation["original"], 1):
        if type(pair) is not list or len(pair) != 2:
            reading.skipped["not a speaker and a text"] += 1
        elif pair[0] == "action":
            yield Turn("tool", string(pair[1]), reading.turn(number), "result")
        else:
            yield Turn("human" if pair[0] == "customer" else "agent", string(pair[1]), reading.turn(number))


READERS = (
    Reader("zendesk", "json", lambda document: bool(_zendesk_comments(document)), _zendesk_turns, "support"),
    Reader(
        "intercom",
        "json",
        lambda document: "conversation_parts" in table(document),
        _intercom_turns,
        "support",
    ),
    Reader(
        "chatwoot", "json", lambda document: bool(_chatwoot_messages(document)), _chatwoot_turns, "support"
    ),
    Reader(
        "abcd",
        "json",
        lambda document: bool(_abcd_conversations(document)),
        _abcd_turns,
        "support",
        _abcd_conversations,
    ),
)
