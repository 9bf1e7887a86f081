"""Which record an agent gets, by branch and worktree."""

from pathlib import Path

import pytest

from tests.agents.support import context, git, repository, signed
from tests.support import draft, entry, run, save


@pytest.fixture(autouse=True)
def two_branches_at_one_commit():
    repository()
    filed("orders", "Keep the old view.")
    git("checkout", "-qb", "css")
    filed("css", "Use blue.")


def filed(task, rule, *more, hop=0):
    path = f".handover/{task}/{hop}.json"
    document = draft(entry(f"c{hop}", rule), task={"task_id": task, "goal": "Ship"})
    assert run("write", save(".handover/d.json", document), "--out", path, *more).code == 0
    return run("trust", path)


def given(**fields):
    text = context(**fields)
    return [rule for rule in ("old view", "blue", "green") if rule in text]


def test_each_branch_gets_its_own_also_from_a_subfolder():
    Path("src").mkdir()
    assert given(cwd=str(Path("src").resolve())) == ["blue"]
    git("checkout", "-q", "main")
    assert given() == ["old view"]
    assert "on the branch css" in run("trust", ".handover/css/0.json").out
    assert "old view" in run("resume").out
    assert "blue" in run("resume", "css").out
    assert "the latest tasks are" in run("resume", "ccs").err


def test_the_trunk_does_not_inherit_from_a_merged_branch():
    git("commit", "-qm", "Restyle", "--allow-empty")
    git("checkout", "-q", "main")
    git("merge", "-q", "css")
    run("close")
    assert given() == []


@pytest.mark.parametrize(("start", "rule"), [("main", "old view"), ("css", "blue")])
def test_a_new_branch_gets_the_record_of_the_one_that_it_was_made_from(start, rule):
    git("checkout", "-qb", "by-name", start)
    assert given() == [rule]
    git("checkout", "-q", start)
    git("checkout", "-qb", "from-head")
    git("branch", "-m", "renamed")
    assert given() == [rule]


def test_a_detached_head_gets_a_record_of_its_past_only():
    git("commit", "-qm", "Restyle", "--allow-empty")
    filed("later", "Use green.")
    git("checkout", "-q", "HEAD~1")
    assert given() == ["blue"]


def test_a_worktree_gets_the_main_one_s_records_by_its_own_branch(tmp_path_factory):
    side = tmp_path_factory.mktemp("side")
    git("worktree", "add", "-q", side, "main")
    assert given(cwd=str(side)) == ["old view"]
    run("close", "orders")
    assert given(cwd=str(side)) == []


def test_a_later_hop_from_another_branch_is_mentioned_until_it_is_merged():
    filed("orders", "Use green.", "--prior", ".handover/orders/0.json", hop=1)
    git("checkout", "-q", "main")
    assert (given(), "later record on another branch" in context()) == (["old view"], True)
    git("add", ".handover/orders")
    git("commit", "-qm", "Take the record in")
    assert given() == ["old view", "green"]


def test_a_written_record_notes_the_work_tree_if_there_is_room():
    assert run("resume").code == 0
    git("commit", "-qm", "Restyle", "--allow-empty")
    assert (run("resume").code, "Restyle" in run("resume").out) == (3, True)
    size = run("write", ".handover/d.json").json["budget"]["b_tot"]
    tight = run("write", ".handover/d.json", "--budget", size + 20, "--out", ".handover/tight/0.json")
    assert (tight.code, "work tree is left out" in tight.err) == (0, True)


@pytest.mark.parametrize("damage", [lambda text: text[:300], lambda text: f"<<<<<<< HEAD\n{text}"])
def test_a_later_hop_that_can_not_be_read_is_named_everywhere(damage):
    filed("css", "Use green.", "--prior", ".handover/css/0.json", hop=1)
    path = Path(".handover/css/1.json")
    save(path, damage(path.read_text(encoding="utf-8")))
    warning = f"{path}, can't be read"
    assert context().index(warning) < context().index("blue")
    assert warning in context("SubagentStart")
    assert (run("resume").code, warning in run("resume").out, warning in run("render").err) == (3, True, True)
    assert str(path) in [each["path"] for each in run("inbox", "--json").json]
    Path(".handover/css/0.json").unlink()
    assert f"{path} can't be read" in context()


def test_a_signed_support_case_is_never_given():
    path = signed(entry("c1", "Refund the green lamp."), review={"support": {"ticket": "T-1"}})
    assert given() == ["blue"]
    assert "support case" in run("trust", path).out


def test_a_support_case_does_not_note_the_work_tree():
    case = save("case.json", draft(entry("c1", "Refund the lamp."), review={"support": {"ticket": "T-1"}}))
    assert run("write", case, "--out", ".handover/lamp/0.json").code == 0
    assert "uncommitted" not in run("render", ".handover/lamp/0.json").out
