"""One chat, in the forms in which teams have it."""

import csv
import io
import json

import pytest

from handover_tui.outputs.note import note_of
from handover_tui.sources import load
from tests.support import run, save

ASKS = "My kettle from order KT-7731 leaks. Please send a new one."
TOLD = "I can't replace kettles, sorry. A colleague will call you by Monday."
TALK = [(False, "Hello! How can I help?"), (True, ASKS), (False, TOLD), (True, "Fine, get me a person.")]


def pasted(line, customer="Ana Reyes", agent="Kit"):
    return "".join(
        line.format(n=n, who=customer if own else agent, text=text) for n, (own, text) in enumerate(TALK)
    )


def rows(make):
    return [make(own, text) for own, text in TALK]


def table(header, make, delimiter=","):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([header, *rows(make)])
    return written.getvalue()


def comments(*more, **fields):
    listed = rows(lambda own, text: {"author_id": 7 if own else 9, "body": text, "public": True})
    return {"comments": [*more, *listed], **fields}


NAMED = {
    "zendesk.txt": "Chat started: 2026-03-01 10:00 UTC\n(09:59:58) *** Ana Reyes joined the chat ***\n"
    + pasted("(10:0{n}:12) {who}: {text}\n"),
    "intercom.txt": "Conversation with Acme\n\n--- March 1, 2026 ---\n\n"
    + pasted("10:0{n} AM | {who}: {text}\n\n"),
    "iphone.txt": pasted("\u200e[01/03/2026, 10:0{n}:12] {who}: {text}\n"),
    "android.txt": "3/1/26, 9:59\u202fAM - Messages are end-to-end encrypted.\n"
    + pasted("3/1/26, 10:0{n}\u202fAM - {who}: {text}\n"),
    "widget.txt": pasted("{who} · 10:0{n} AM\n{text}\n\n"),
    "above.txt": pasted("{who}\n{text}\n10:0{n}\n"),
    "after.txt": pasted("{who} (10:0{n}): {text}\n"),
    "bare.txt": pasted("{who}: {text}\n"),
    "bold.md": pasted("**{who}:** {text}\n\n"),
    "call.txt": pasted("{who}  0:0{n}\n{text}\n\n", "Speaker 2", "Speaker 1"),
    "call.vtt": "WEBVTT\n\n" + pasted("{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n<v {who}>{text}</v>\n\n"),
    "call.srt": pasted("{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{who}: {text}\n\n"),
    "call.json": {"utterances": rows(lambda own, text: {"speaker": "B" if own else "A", "text": text})},
    "names.csv": table(["From", "Body"], lambda own, text: ["Ana" if own else "Kit", text]),
    "bot-first.json": comments(),
}
STATED = {
    "german.txt": pasted("{who}: {text}\n", "Kundin", "Mitarbeiter"),
    "japanese.txt": pasted("{who}：{text}\n", "お客様", "担当者"),
    "coloured.txt": pasted("\x1b[32m{who}: {text}\x1b[0m\n", "Customer", "Ope\u0301rateur"),
    "numbers.json": {
        "payload": rows(lambda own, text: {"message_type": "0" if own else 1.0, "content": text})
    },
    "service.txt": pasted("{who}: {text}\n", "Visitor 4471", "Customer Service"),
    "bot.txt": pasted("[10:0{n}] {who}: {text}\n", agent="Answer Bot"),
    "export.csv": table(
        ["Ticket ID", "Author type", "Message"], lambda own, text: [81, "End-user" if own else "Admin", text]
    ),
    "excel.csv": "Chat export\n\n"
    + table(["sender", "text"], lambda own, text: ["cliente" if own else "agente", text], ";"),
    "cell.csv": 'id,transcript\n81,"' + pasted("{who}: {text}\n", "Customer", "Bot") + '"\n',
    "plain.json": rows(lambda own, text: {"sender": "customer" if own else "bot", "text": text}),
    "newest-first.json": [
        {"from": "user" if own else "bot", "text": text, "timestamp": n} for n, (own, text) in enumerate(TALK)
    ][::-1],
    "roles.json": rows(lambda own, text: {"role": "Kunde" if own else "Berater", "content": text}),
    "langchain.json": rows(lambda own, text: {"type": "human" if own else "ai", "data": {"content": text}}),
    "dumpd.json": rows(
        lambda own, text: {
            "lc": 1,
            "type": "constructor",
            "id": ["schema", "HumanMessage" if own else "AIMessage"],
            "kwargs": {"content": text},
        }
    ),
    "rasa.json": {
        "sender_id": "r1",
        "events": [
            {"event": "action", "name": "action_listen"},
            *rows(lambda own, text: {"event": "user" if own else "bot", "text": text}),
        ],
    },
    "sunshine.json": {
        "messages": rows(
            lambda own, text: {
                "author": {"type": "user" if own else "business"},
                "content": {"type": "text", "text": text},
            }
        )
    },
    "connect.json": {
        "Transcript": rows(
            lambda own, text: {"ParticipantRole": "CUSTOMER" if own else "AGENT", "Content": text}
        )
    },
    "requester.json": comments(
        {"author_id": -1, "body": "Conversation with Ana"}, ticket={"requester_id": 7}
    ),
    "comment.json": {
        "comments": [
            {
                "author_id": -1,
                "public": False,
                "body": pasted("(10:0{n}:00) {who}: {text}\n", agent="Help Bot"),
            }
        ]
    },
}


@pytest.mark.parametrize("name", [*NAMED, *STATED])
def test_every_form_gives_the_same_note_and_a_guess_at_the_roles_is_told(name):
    note = note_of(load(save(name, (NAMED | STATED)[name])).draft)
    under = dict(note.rows())
    assert under["Goal"] == [ASKS] and under["Promised"] == ["A colleague will call you by Monday."]
    assert under["Tried"] == ["“I can't replace kettles, sorry” (agent)"]
    assert ["--customer" in warning for warning in note.warnings] == [True] * (name in NAMED)


def test_naming_the_customer_settles_the_roles():
    path = save("chat.txt", "Bo: it broke\nAl: oh dear\nBo: very much so\nAl: Our kiln needs a new door.\n")
    made = run("note", path, "--customer", "al", "--format", "json").json
    assert "Goal: Our kiln needs a new door." in made["text"] and made["warnings"] == []
    wrong = run("note", path, "--customer", "Cy")
    assert wrong.code == 2 and "Bo, Al" in wrong.err


@pytest.mark.parametrize(
    "text",
    [
        "Goal: ship it\nStatus: half done\nNext: write tests\nStatus: green\nNext: release\n",
        "10:00:01 INFO: started\n10:00:02 WARN: slow\n10:00:03 INFO: done\n",
        "# Handoff\n\nAna: owns billing\nKit: owns search\n\n## Next\n\nAna: deploy\nKit: review\n",
        "Frontend: React\nBackend: Django\nNever push to main.\n",
    ],
)
def test_a_note_with_labels_is_no_chat(text):
    assert load(save("notes.md", text)).kind == "note"


def test_a_field_inside_a_message_is_no_speaker():
    text = (
        "Customer: Here it is.\nOrder ID: 4471\nColour: blue\nAgent: Thanks.\nCustomer: Bye.\nAgent: Bye.\n"
    )
    assert [turn.speaker for turn in load(save("chat.txt", text)).turns()] == ["human", "agent"] * 2


@pytest.mark.parametrize("page", ["previous_page", "next_page"])
def test_missing_pages_are_a_warning(page):
    outcome = run(
        "note", save("page.json", comments(**{page: "x"}, ticket={"requester_id": 7})), "--format", "json"
    )
    assert "one page" in outcome.err and "one page" in outcome.json["warnings"][0]


def test_a_comma_outside_quotes_is_refused_and_not_cut():
    outcome = run("note", save("chat.csv", "sender,text\ncustomer,Refund it, but not to my card\n"))
    assert outcome.code == 2 and "line 2" in outcome.err


def chatwoot(*messages):
    listed = [
        {"message_type": kind, "content": text, "conversation_id": 4181, **more}
        for kind, text, more in messages
    ]
    return note_of(load(save("desk.json", {"payload": listed})).draft)


def test_a_reopened_conversation_is_read_from_its_last_resolution():
    settled = [
        (0, "Refund order 99120.", {}),
        (1, "You will get $30 by Friday.", {}),
        (2, "Conversation was marked resolved by Kit", {}),
    ]
    note = chatwoot(*settled, (0, "Now my teapot has a cracked spout.", {}))
    assert "cracked spout" in note.text and "$30" not in note.text and "reopened" in note.warnings[0]
    assert "$30" in chatwoot(*settled, (0, "Thanks, got it!", {})).text


def test_a_voice_message_is_read_and_a_private_note_promises_nothing():
    voice = (0, None, {"attachments": [{"transcribed_text": ASKS}]})
    under = dict(chatwoot(voice, (1, "They will get $80 tomorrow.", {"private": True})).rows())
    assert under["Goal"] == [ASKS] and "Promised" not in under
    assert under["Said"] == ["“They will get $80 tomorrow” (private note)"]


def test_a_langchain_call_keeps_its_outcome():
    asked = {
        "type": "ai",
        "content": "",
        "tool_calls": [{"id": "c", "name": "cancel_order", "args": {"order_id": "KT-7731"}}],
    }
    result = {"type": "tool", "content": "boom", "tool_call_id": "c", "status": "error"}
    path = save("thread.json", json.dumps({"messages": [{"type": "human", "content": ASKS}, asked, result]}))
    assert "Tried: Cancel order KT-7731 (boom)" in note_of(load(path).draft).text
