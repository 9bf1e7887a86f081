import json
import os
import subprocess

import pytest

from handover_tui.cli import progress
from handover_tui.sources import json_lines
from tests.sources.logs import AIDER, SESSIONS, text_of
from tests.support import PROGRAM, run, save


def test_without_a_terminal_the_conversations_are_listed():
    outcome = run("import", save("history.md", AIDER))
    assert outcome.code == 2 and "--pick" in outcome.err and "Rename the glaze table" in outcome.err


def test_on_a_terminal_it_asks_which_conversation_until_one_is_named():
    keyboard, terminal = pytest.importorskip("pty").openpty()
    os.write(keyboard, b"9\n2\n")
    command = [PROGRAM, "import", save("history.md", AIDER)]
    done = subprocess.run(command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert json.loads(done.stdout)["task"]["goal"] == "Follow up on: Rename the glaze table"


def test_progress_shows_only_on_a_terminal(monkeypatch):
    path = save("s.jsonl", text_of(SESSIONS["claude-code"] * 100))
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(json_lines, "_MARK_EVERY", 1000)
    assert run("import", path).err == ""
    monkeypatch.setattr(progress, "_is_watched", lambda: True)
    assert "reading" in run("import", path).err


def test_a_chain_advises_no_option_that_it_lacks_and_its_advice_works():
    odd = '{"shelf": [1, 2]}'
    refused = run("check-hops", save("1.json", odd))
    assert refused.code == 2
    assert "--from" not in refused.err and "save it as a .md file that starts with a heading" in refused.err
    assert run("check-hops", save("1.md", f"# Notes\n\n{odd}\n")).code == 0
