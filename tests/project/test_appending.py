import json
import os
import signal
from pathlib import Path

import pytest

from handover_tui.project.appending import CATEGORIES, Addition, append
from handover_tui.review.edits import CATEGORIES as ON_SCREEN
from handover_tui.system.config import Config
from tests.review.support import TOKEN
from tests.support import draft, entry, load, run, save

DRAFT = Path("work.json")
# Forked, because fifty interpreters would take longer to start than all the other tests.
forking = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def add(kind, text, *more, to=DRAFT):
    return run("add", to, "--kind", kind, text, *more)


def statements():
    return [each["statement"] for each in load(DRAFT)["exact"]]


def in_a_process(work):
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def test_every_kind_and_role_reaches_an_incremental_record():
    assert set(ON_SCREEN) <= set(CATEGORIES)
    for category in CATEGORIES:
        assert add(category, f"About {category}", "--source", "turn 3", "--why", "it is so").code == 0
    record = run("write", DRAFT).json
    entries, observations = record["S_exact"]["entries"], record["S_residual"]["inline"]
    assert (record["writer"]["mode"], record["task"]["goal"]) == ("incremental", "About goal")
    assert len(entries + observations) == len(CATEGORIES)
    assert {(each["source"]["ref"], each["rationale"]) for each in entries} == {("turn 3", "it is so")}
    assert [each["id"][:2] for each in entries if each.get("blocking")] == ["p-", "pr"]
    action = next(each for each in observations if each["role"] == "next_action")
    assert (action["content"], action["reason"]) == ("About next_action (it is so)", "mandatory")


@forking
def test_fifty_concurrent_adds_give_fifty_entries():
    append(Path("warm.json"), Addition("constraint", "Load the modules once."), Config())
    gate, opener = os.pipe()

    def adder(number):
        os.read(gate, 1)
        append(DRAFT, Addition("constraint", f"Rule {number % 40}"), Config())

    pids = [in_a_process(lambda number=number: adder(number)) for number in range(50)]
    os.write(opener, b"x" * 50)
    assert [os.waitpid(pid, 0)[1] for pid in pids] == [0] * 50
    assert sorted(statements()) == sorted(f"Rule {number % 40}" for number in range(50))
    assert len({each["id"] for each in load(DRAFT)["exact"]}) == 50


@forking
@pytest.mark.parametrize(("step", "survives"), [("fdopen", 0), ("fsync", 0), ("replace", 0), ("unlink", 1)])
def test_a_kill_at_any_step_leaves_the_old_draft_or_the_new(step, survives):
    add("constraint", "Old")

    def killed():
        setattr(os, step, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        append(DRAFT, Addition("constraint", "New"), Config())

    assert os.WTERMSIG(os.waitpid(in_a_process(killed), 0)[1]) == signal.SIGKILL
    assert add("constraint", "Next").code == 0
    assert statements() == ["Old", *["New"] * survives, "Next"]
    assert not list(Path().glob(".*.tmp"))


def test_the_rest_of_a_draft_stays_as_it_is():
    document = draft({"kind": "Open Issue", "statement": "Which shelf?"}, _comment="mine")
    save(DRAFT, document).chmod(0o600)
    add("status", "Half done")
    assert {key: load(DRAFT)[key] for key in document} == document
    assert DRAFT.stat().st_mode & 0o777 == 0o600


def test_added_ids_do_not_meet_those_of_the_hop_before():
    add("constraint", "Keep the labels.", to="first.json")
    run("write", "first.json", "--out", "0.json")
    add("constraint", "Log each move.", "--task", "first")
    assert len(run("write", DRAFT, "--prior", "0.json").json["S_exact"]["entries"]) == 2


def test_a_draft_in_the_inbox_is_private_and_a_secret_is_pointed_out():
    path = Path(".handover/inbox/work.json")
    outcome = run("add", path, "--kind", "status", "-", stdin=f"Logged in with {TOKEN}\n")
    assert ("holds a secret" in outcome.err, TOKEN in outcome.err + outcome.out) == (True, False)
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.with_name(".gitignore").read_text(encoding="utf-8") == "*\n"


@pytest.mark.parametrize(
    ("content", "words", "cure"),
    [
        (None, ["todo", "x"], "next_action"),
        (None, ["decision", " "], "empty"),
        (None, ["decision", "\udcff"], "UTF-8"),
        (None, ["status", "x", "--blocking"], "only an entry"),
        ("# Handoff", ["decision", "x"], "import"),
        ('{"task": ', ["decision", "x"], "broken JSON"),
        ('{"name": "a-package"}', ["decision", "x"], "task"),
        ('{"S_exact": {}}', ["decision", "x"], "hop"),
    ],
)
def test_a_refusal_changes_nothing(content, words, cure):
    before = {save(DRAFT, content): content} if content else {}
    outcome = add(*words)
    assert (outcome.code, cure in outcome.err) == (2, True)
    assert {path: path.read_text(encoding="utf-8") for path in Path().iterdir()} == before


def test_an_entry_can_be_added_to_the_next_hop():
    run("write", save("d.json", draft(entry("c1", "Keep the labels."))), "--out", "0.json")
    run("hop", "0.json", "--out", DRAFT)
    add("decision", "Use rsync.")
    assert run("write", DRAFT, "--prior", "0.json", "--out", "1.json").code == 0
    assert run("check-hops", "0.json", "1.json").code == 0


@pytest.mark.parametrize("form", ["// Mine\n{§,}", "Here it is:\n```json\n{§}\n```\n"])
def test_a_draft_that_import_reads_can_be_added_to_and_its_comments_are_kept(form):
    text = form.replace("§", json.dumps(draft(entry("c1", "Old")))[1:-1])
    assert run("import", save(DRAFT, text)).code == 0
    outcome = add("constraint", "New")
    (copy,) = Path().glob("*.bak")
    assert (statements(), copy.read_text(encoding="utf-8")) == (["Old", "New"], text)
    assert copy.name in outcome.err
