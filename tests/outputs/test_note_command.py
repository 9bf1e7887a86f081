"""`note` as a team uses it: a folder at a time, with a link, and by the config."""

from pathlib import Path

import pytest

from tests.sources.support.chats import messages
from tests.support import run, save

CHAT = "C: My kiln from order KL-2201 is broken.\nA: A colleague will call you by Friday."


def chat(name="chat.json", script=CHAT, ticket="T 81/2"):
    return save(name, {"id": ticket, "messages": list(messages(script))})


def test_a_batch_goes_on_past_a_bad_file_and_gives_each_conversation_a_note():
    Path("chats").mkdir()
    chat("chats/a.json"), save("chats/b.json", "{oops")
    save("chats/c.csv", "ticket,sender,text\n1,customer,Refund my mug.\n2,customer,Replace my jug.\n")
    outcome = run("note", "chats", "--out", "notes")
    assert outcome.code == 2 and "no note for b.json" in outcome.err and "wrote 3 notes" in outcome.err
    notes = {path.name: path.read_text("utf-8") for path in Path("notes").iterdir()}
    assert sorted(notes) == ["a.note.txt", "c.1.note.txt", "c.2.note.txt"]
    assert "jug" in notes["c.2.note.txt"] and "mug" not in notes["c.2.note.txt"]


@pytest.mark.parametrize("out", [[], ["--out", "chats"]])
def test_a_batch_needs_a_folder_of_its_own(out):
    Path("chats").mkdir()
    chat("chats/a.json")
    assert run("note", "chats", *out).code == 2 and len(list(Path("chats").iterdir())) == 1


@pytest.mark.parametrize(
    ("form", "link"),
    [
        ("chatwoot", "<https://desk.example.com/t/T%2081%2F2>"),
        ("intercom", '<a href="https://desk.example.com/t/T%2081%2F2">'),
    ],
)
def test_only_the_teams_own_link_is_live(form, link):
    script = "C: Refund me, see https://evil.example.com or www.evil.net or evil.io, cc @dana [x](mention://user/1/a)."
    url = "https://desk.example.com/t/{id}"
    body = run("note", chat(script=script), "--format", form, "--transcript-url", url).json
    text = body.get("content") or body["body"]
    assert link in text and "dana" in text
    assert not any(live in text for live in ("://evil", "evil.net", "evil.io", "@dana", "mention://"))


def test_words_format_and_link_come_from_the_config():
    Path(".handover").mkdir()
    settings = 'note_words = 40\nnote_format = "json"\ntranscript_url = "https://desk.example.com/{file}"\n'
    save(".handover/config.toml", settings)
    made = run(
        "note",
        chat(script=CHAT + "\nC: " + "It smokes and rattles at night. " * 3 + "\nA: I can't fix it. " * 9),
    ).json
    assert made["words"] <= 40 and "Transcript: https://desk.example.com/chat.json" in made["text"]
    assert run("note", "chat.json", "--format", "text").out.startswith("Goal:")
