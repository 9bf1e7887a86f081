"""What happens to a review's work when the process, the terminal or the disk fails."""

import signal
from pathlib import Path

import pytest

from handover_tui.system.config import user_config_path
from handover_tui.system.folders import state_folder
from scripts.kills import kill_during_add, kill_during_edits, kill_during_export
from scripts.terminal import Terminal
from tests.review.support import handoff_for
from tests.support import PROGRAM, draft, entry, save

COMMAND = [PROGRAM, "draft.json", "--out", "out/X.json"]


@pytest.fixture(autouse=True)
def unsorted_draft(isolated):
    save("draft.json", draft(entry("u1", "Keep the originals. " * 20, kind=None)))


def sorted_on(terminal):
    terminal.wait_for("1 entry is unsorted")
    terminal.press("d")
    terminal.wait_for("1 of 1 confirmed")


@pytest.mark.parametrize("kill", [kill_during_edits, kill_during_export, kill_during_add])
def test_kill_9_leaves_whole_files_and_loses_at_most_the_last_second(kill, tmp_path):
    """One round of each. `python -m scripts.kills` runs many."""
    assert kill(tmp_path, seed=1).faults == []


@pytest.mark.parametrize(
    "end", [Terminal.hang_up, lambda terminal: terminal.process.send_signal(signal.SIGTERM)]
)
def test_a_closed_terminal_or_a_shutdown_keeps_the_last_edit(end):
    with Terminal(COMMAND) as terminal:
        sorted_on(terminal)
        end(terminal)
        assert terminal.exit_code() == 1
    assert handoff_for("draft.json").autosave.load().draft.exact[0].kind == "decision"


def test_a_full_disk_is_reported_and_leaves_no_part_of_a_record(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave cut-off .pyc files.
    # No file may pass 1,024 bytes: the autosave fits, and the record does not.
    with Terminal(["bash", "-c", 'ulimit -f 1; exec "$@"', "-", *COMMAND]) as terminal:
        sorted_on(terminal)
        terminal.press("s\r")
        terminal.wait_for("✗ can't write")
        terminal.press("\x1b")
        terminal.wait_for("s sign off")
        terminal.process.terminate()
        terminal.exit_code()
    assert not list(Path().glob("out/*"))
    assert handoff_for("draft.json").autosave.load().draft.exact[0].kind == "decision"


def test_where_edits_cannot_be_saved_it_says_so_and_asks_before_they_are_lost():
    save(state_folder() / "autosaves", "a file, where the folder should be")
    with Terminal(COMMAND) as terminal:
        sorted_on(terminal)
        terminal.wait_for("your edits are not being saved")
        terminal.press("q")
        terminal.wait_for("Your edits are only here")
        terminal.press("s\r")
        assert terminal.exit_code() == 0


def test_a_folder_that_cannot_be_written_lets_the_reviewer_choose_another():
    save("out", "a file, where the folder should be")
    with Terminal(COMMAND) as terminal:
        sorted_on(terminal)
        terminal.press("s\r")
        terminal.wait_for("✗ can't write")
        terminal.press("\t\x15Y.json\r")
        assert terminal.exit_code() == 0
    assert Path("Y.note.txt").is_file()


def test_corrupt_files_of_ours_are_named_and_the_review_goes_on():
    save(handoff_for("draft.json").autosave.path, "{ nonsense")
    save(user_config_path(), "{ nonsense")
    with Terminal(COMMAND, size=(200, 40)) as terminal:
        terminal.wait_for("unsorted")
        terminal.wait_for("config.toml is ignored")
        terminal.wait_for("can't be read, and are kept")
        terminal.press("ds\r")
        assert terminal.exit_code() == 0
