"""Conversations as help desks' APIs give them: Zendesk, Intercom and Chatwoot, and ABCD's too."""

import html
import re
from collections.abc import Iterator
from typing import Any

from handover_tui.sources.readers.base import Reader, Reading, Table, identifier, string, table, tables
from handover_tui.sources.turns import Turn

PRIVATE = "private note"
"""As a message's `tool`: the customer did not see it."""
_CHATWOOT_PAGE = 20
_BREAK = re.compile(r"<(?:br|/p|/div|/li|/h\d|/tr)\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>]*+|/)?>")
_ENTITY = re.compile(r"&#?\w{1,10};")


def plain_text(markup: str) -> str:
    text = _TAG.sub("", _BREAK.sub("\n", markup))
    # One entity at a time: `unescape` raises on a number with thousands of digits.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\xa0", " ").strip()


def _zendesk_comments(document: object) -> list[Table]:
    listed = table(document).get("comments") or table(table(document).get("ticket")).get("comments")
    return [comment for comment in tables(listed or document) if "author_id" in comment]


def _zendesk_turns(document: object, reading: Reading) -> Iterator[Turn]:
    ticket, comments = table(table(document).get("ticket")) or table(document), _zendesk_comments(document)
    reading.session, reading.title = identifier(ticket.get("id")), string(ticket.get("subject"))
    # Comments have no role. Without the ticket, the requester is whoever wrote its description.
    requester = ticket.get("requester_id") or comments[0]["author_id"]
    for number, comment in enumerate(comments, 1):
        text = string(comment.get("body")) or plain_text(
            string(comment.get("plain_body") or comment.get("html_body"))
        )
        ref = reading.turn(number)
        if comment.get("public") is False:
            yield Turn("agent", text, ref, tool=PRIVATE)
        elif text:
            yield Turn("human" if comment["author_id"] == requester else "agent", text, ref)
    if table(document).get("next_page") or table(table(document).get("meta")).get("has_more"):
        reading.notices.append("this is one page of the ticket's comments, and later ones are missing")


def _intercom_turns(document: Table, reading: Reading) -> Iterator[Turn]:
    reading.session, reading.title = identifier(document.get("id")), string(document.get("title"))
    listing = document["conversation_parts"]
    parts = tables(table(listing).get("conversation_parts") or listing)
    total = table(listing).get("total_count")
    if type(total) is int and total > len(parts):
        reading.notices.append(f"only {len(parts):,} of the conversation's {total:,} parts are in the file")
    # The opening message is outside the parts.
    for number, part in enumerate([table(document.get("source")), *parts], 1):
        text, ref = plain_text(string(part.get("body"))), reading.turn(number)
        if not text or part.get("redacted"):
            continue
        if table(part.get("author")).get("type") in ("user", "lead", "contact"):
            yield Turn("human", text, ref)
        else:
            private = string(part.get("part_type")).startswith("note")
            yield Turn("agent", text, ref, tool=PRIVATE if private else "")


def _chatwoot_messages(document: object) -> list[Table]:
    listed = table(document).get("payload") or table(document).get("messages") or document
    return [message for message in tables(listed) if "message_type" in message]


def _chatwoot_turns(document: object, reading: Reading) -> Iterator[Turn]:
    messages = _chatwoot_messages(document)
    reading.session = identifier(messages[0].get("conversation_id"))
    if len(messages) == _CHATWOOT_PAGE:
        reading.notices.append(
            f"Chatwoot returns {_CHATWOOT_PAGE} messages at a time, so earlier ones may be missing"
        )
    for number, message in enumerate(messages, 1):
        text, kind, ref = string(message.get("content")), message["message_type"], reading.turn(number)
        if not text:
            continue
        if kind in (0, "incoming"):
            yield Turn("human", text, ref)
        elif kind in (2, "activity"):
            yield Turn("machine", text, ref)
        else:
            yield Turn("agent", text, ref, tool=PRIVATE if message.get("private") else "")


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
