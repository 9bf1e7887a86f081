import sys
from pathlib import Path

import pytest

from handover_tui.project.work_tree import drift
from handover_tui.record.draft import parse_draft
from handover_tui.record.writer import write
from tests.compare.support import commit, git, repository, signed
from tests.support import draft, entry, observation, run, save

RULE = entry("c1", "Keep src/kiln.py small.")


@pytest.fixture
def record():
    repository()
    return signed(RULE)


def told(record):
    return "\n".join(drift(record, Path()).lines)


def forged(facts):
    item = observation("revision", "Some state.", "revision", reason="mandatory", extra={"world": facts})
    return write(parse_draft(draft(RULE, observations=[item]))).record


def test_our_own_output_is_no_drift_even_once_committed(record):
    for name in ("record.note.txt", "record.prompt.md", "handover-store/a.json", ".handover/kiln/0.json"):
        save(name, "ours")
    assert told(record) == ""
    commit("Sign off")
    assert run("resume", "record.json").code == 0


def test_another_tools_prompt_file_is_drift(record):
    save("review.prompt.md", "theirs")
    assert "1 new uncommitted change: review.prompt.md" in told(record)


def test_commits_a_branch_and_a_changed_file_come_before_the_rules(record):
    git("switch", "-c", "glaze")
    commit("Raise the heat", **{"src/kiln.py": "heat = 2\n"})
    outcome = run("resume", "record.json")
    assert outcome.code == 3
    for news in (
        "was main, and is now glaze",
        "Raise the heat",
        "1 file changed: src/kiln.py",
        "moments ago",
    ):
        assert outcome.out.index(news) < outcome.out.index(RULE["statement"])


def test_a_deleted_file_is_gone(record):
    Path("src/kiln.py").unlink()
    assert "1 file is gone: src/kiln.py" in told(record)


def test_a_deleted_file_is_gone_even_if_the_record_does_not_name_it():
    repository()
    record = signed(entry("c1", "Sign tags."))
    Path("src/kiln.py").unlink()
    assert drift(record, Path()).changes == ["1 file is gone: src/kiln.py."]


def test_a_file_that_the_goal_names_is_watched():
    repository()
    record = signed(entry("c1", "Sign tags."), task={"task_id": "kiln", "goal": "Tidy src/kiln.py"})
    commit("Raise the heat", **{"src/kiln.py": "heat = 2\n"})
    assert "1 file changed: src/kiln.py" in told(record)


def test_going_back_in_history_is_drift():
    repository()
    commit("Add glaze", glaze="blue")
    record = signed(RULE)
    git("reset", "--hard", "HEAD~1")
    assert "no longer checked out" in told(record)


@pytest.mark.parametrize("count", [1, 60])
def test_uncommitted_work_drifts_only_when_it_changes(count):
    repository()
    paths = [save(f"notes/{number:02}.txt", "as signed") for number in range(count)]
    record = signed(RULE)
    assert told(record) == ""
    save(paths[-1], "edited")
    assert drift(record, Path()).drifted


def test_the_record_finds_its_tree_from_another_folder(record, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert run("resume", tmp_path / "record.json").code == 0
    assert "nothing could be checked" in told(record)


def test_a_record_without_a_world_says_so():
    write(parse_draft(draft(RULE))).save(Path("record.json"))
    outcome = run("resume", "record.json")
    assert (outcome.code, "no state of a work tree" in outcome.err) == (0, True)


def test_a_revision_never_becomes_an_option_of_git():
    repository()
    assert "damaged" in told(forged({"version": 1, "revision": "--output=made", "branch": "main"}))
    assert not list(Path().glob("made*"))


def test_a_recorded_path_outside_the_tree_is_not_read(tmp_path_factory):
    outside = save(tmp_path_factory.mktemp("outside") / "far.txt", "far")
    repository()
    assert "is gone" in told(
        forged({"version": 1, "revision": "", "branch": "main", "files": [f"0 {outside}"]})
    )


@pytest.mark.parametrize(
    ("state", "printed", "code", "expected"),
    [
        ("12 passed, 0 failed", "13 passed", 0, 0),
        ("12 passed", "1 failed", 1, 3),
        ("2 failed, 10 passed", "2 failed", 1, 0),
        ("2 failed, 10 passed", "5 failed", 1, 3),
        ("2 failed, 10 passed", "12 passed", 0, 3),
    ],
)
def test_a_test_run_is_compared_with_the_recorded_state(state, printed, code, expected):
    repository()
    signed(RULE, observations=[observation("t1", f"`touch ran`: {state}", "test_state", reason="mandatory")])
    script = f"open('litter', 'w'); print('{printed}'); exit({code})"
    outcome = run("resume", "record.json", "--run", f'"{sys.executable}" -c "{script}"')
    assert outcome.code == expected
    assert ("The tests differ" in outcome.out) == bool(expected)
    assert not Path("ran").exists()


def test_a_mistyped_test_command_is_refused(record):
    assert run("resume", "record.json", "--run", "./no-such-runner").code == 2
