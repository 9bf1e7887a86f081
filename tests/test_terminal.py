"""The installed command in a real pseudo-terminal."""

import re
from pathlib import Path

from scripts.terminal import Terminal
from tests.support import PROGRAM, draft, entry, load, peer, save, spawn

NOTE = "# Move the kiln logs\n\n## Rules\n\n- Never delete the originals.\n\n## Next steps\n\n1. Copy 2023.\n"


def test_a_note_is_signed_off_and_the_peer_accepts_the_record():
    save("HANDOFF.md", NOTE)
    with Terminal([PROGRAM, "HANDOFF.md", "--out", "X.json", "--reviewer", "Ines"]) as terminal:
        terminal.wait_for("ready to sign")
        terminal.resize(80, 24)
        terminal.press("d")
        terminal.wait_for("✓ decision")
        terminal.press("s\r")
        assert terminal.exit_code() == 0
    assert peer("validate", "X.json").code == 0
    assert load("X.json")["S_exact"]["entries"][0]["kind"] == "decision"
    assert "Copy 2023." in Path("X.note.txt").read_text(encoding="utf-8")
    assert Path("HANDOFF.md").read_text(encoding="utf-8") == NOTE


def test_piped_input_leaves_the_keys_working_and_no_colour_or_escape_of_it_reaches_the_terminal(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    path = save("draft.json", draft(entry("u1", "a \x1b]52;c;aGk=\x07 [/x] b", kind=None)))
    with path.open("rb") as piped, Terminal([PROGRAM], stdin=piped) as terminal:
        terminal.wait_for("✗ 1 blocking")
        terminal.wait_for("[/x] b")
        assert not re.search(rb"\x1b\]52|[\[;][34]8;[25];", terminal.raw)
        terminal.press("q")
        assert terminal.exit_code() == 1
    assert not Path(".handover").exists()


def test_an_editor_edits_the_text_or_fails_with_the_work_kept(monkeypatch):
    editor = "./editor"  # A long path would wrap the message that is awaited.
    monkeypatch.setenv("EDITOR", editor)
    save("HANDOFF.md", NOTE)
    with Terminal([PROGRAM, "HANDOFF.md", "--out", "X.json"]) as terminal:
        terminal.wait_for("b_act")
        terminal.press("okkE")
        terminal.wait_for("No such file")
        for script, outcome in (
            ("exit 1", "Editing failed; nothing was changed"),
            ('sed -i s/originals/masters/ "$1"', "Never delete the masters."),
        ):
            save(editor, f"#!/bin/sh\n{script}\n").chmod(0o700)
            terminal.press("E")
            terminal.wait_for(outcome)
        terminal.press("s\r")
        assert terminal.exit_code() == 0
    [written] = load("X.json")["S_exact"]["entries"]
    assert (written["kind"], written["statement"]) == ("open_issue", "Never delete the masters.")


def test_without_a_terminal_it_says_what_to_use_instead():
    outcome = spawn("review", save("HANDOFF.md", NOTE))
    assert (outcome.code, outcome.out) == (2, "")
    assert "handover-tui write" in outcome.err and "Traceback" not in outcome.err


def test_keys_act_in_the_order_typed_even_in_one_burst():
    save("draft.json", draft(entry("u1", "Keep", kind=None)))
    with Terminal([PROGRAM, "draft.json"]) as terminal:
        terminal.wait_for("unsorted")
        terminal.press("mpe itt\x7f.\tasked for\rs\x15Ines\t\x15X.json\r")
        assert terminal.exit_code() == 0
    [written] = load("X.json")["S_exact"]["entries"]
    assert (written["kind"], written["statement"], written["rationale"]) == (
        "prohibition",
        "Keep it.",
        "asked for",
    )
