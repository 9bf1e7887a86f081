import shutil
from pathlib import Path

import pytest

from handover_tui.compare.chain import load_chain
from handover_tui.record.hops import fresh_start, next_hop
from handover_tui.record.reading import read_record
from handover_tui.record.writer import write
from tests.compare.support import changes, record
from tests.support import entry, load, observation, peer, run, save

PUSH = entry("p1", "Never push to main.", "prohibition", blocking=True)
TABS = entry("d1", "Indent with tabs.", "decision")
REVISED = entry("d2", "Indent with spaces.", "decision", supersedes=["d1"], rationale="the linter insists")


@pytest.fixture(autouse=True)
def first(isolated):
    record("0.json", PUSH, TABS)


def test_records_are_ordered_by_their_hashes_and_a_revision_is_no_loss():
    record("b.json", PUSH, TABS, REVISED, after="0.json")
    record("a.json", PUSH, TABS, REVISED, after="b.json")
    outcome = run("check-hops", "a.json", "0.json", "b.json")
    assert (outcome.code, changes(outcome)) == (0, [])
    assert [hop["name"] for hop in outcome.json["chain"]] == ["0.json", "b.json", "a.json"]
    steps = [[cell.step for cell in thread.cells.values()] for thread in load_chain([Path()]).threads]
    assert steps == [["added", "kept", "kept"], ["added", "revised", "kept"]]


@pytest.mark.parametrize("entries", [[PUSH, TABS], [TABS], [PUSH, TABS, REVISED]])
def test_the_peers_keys_have_the_peers_values(entries):
    record("1.json", *entries, after="0.json")
    ours, theirs = run("check-hops", "0.json", "1.json"), peer("check-hops", "0.json", "1.json")
    assert (ours.code, {key: ours.json[key] for key in theirs.json}) == (theirs.code, theirs.json)


def test_the_share_preserved_counts_superseded_entries_as_the_peer_does():
    record("1.json", PUSH, TABS, REVISED, after="0.json")
    record("2.json", TABS, REVISED, after="1.json")
    ours, theirs = (command("check-hops", "1.json", "2.json").json for command in (run, peer))
    assert ours["per_hop"] == pytest.approx(theirs["per_hop"])


def test_tampering_is_named():
    save("0.json", Path("0.json").read_text(encoding="utf-8").replace("tabs", "tubs"))
    (finding,) = run("check-hops", "0.json").json["findings"]
    assert (finding["change"], finding["statement"]) == ("invalid", "0.json was changed after sealing")


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        ({"statement": "Avoid pushing to main."}, "weakened"),
        ({"statement": "Always push to main."}, "reversed"),
        ({"statement": "Pushing to main is forbidden."}, "reworded"),
        ({"blocking": False}, "weakened"),
        ({"kind": "permission"}, "weakened"),
    ],
)
def test_any_change_without_a_revision_fails(edit, change):
    record("1.json", PUSH | edit, TABS, after="0.json")
    outcome = run("check-hops", ".")
    assert (outcome.code, changes(outcome)) == (3, [(1, change)])
    assert outcome.json["findings"][0]["statement"] == PUSH["statement"]


def test_records_of_unrelated_tasks_are_a_broken_link():
    record("1.json", PUSH, TABS, task={"task_id": "glaze", "goal": "Order glaze"})
    assert changes(run("check-hops", ".")) == [(1, "broken_link"), (1, "task_changed"), (1, "goal_changed")]


def test_a_rule_superseded_by_nothing_is_invalid():
    tampered = load(record("1.json", PUSH, TABS, after="0.json"))
    tampered["S_exact"]["entries"][0]["status"] = "superseded"
    save("1.json", tampered)
    outcome = run("check-hops", ".")
    assert (outcome.code, changes(outcome)) == (3, [(1, "dropped"), (1, "invalid")])


def test_superseded_history_may_not_vanish():
    record("1.json", PUSH, TABS, REVISED, after="0.json")
    record("2.json", PUSH, entry("d0", "Order glaze."), REVISED | {"supersedes": []}, after="1.json")
    assert (2, "invalid") in changes(run("check-hops", "."))


def test_a_missing_hop_is_a_gap_and_two_successors_are_a_fork():
    record("1.json", PUSH, TABS, REVISED, after="0.json")
    record("2.json", PUSH, TABS, REVISED, after="1.json")
    record("other.json", PUSH, TABS, after="0.json")
    assert changes(run("check-hops", "0.json", "2.json")) == [(1, "gap")]
    assert changes(run("check-hops", "0.json", "1.json", "other.json")) == [(2, "fork")]


def test_one_unreadable_hop_hides_no_other():
    record("1.json", PUSH, TABS, after="0.json")
    record("2.json", TABS, after="1.json")
    save("1.json", Path("1.json").read_text(encoding="utf-8")[:200])
    outcome = run("check-hops", ".")
    assert (outcome.code, changes(outcome)) == (3, [(2, "dropped"), (1, "unreadable"), (2, "gap")])
    assert run("check-hops", "1.json").code == run("check-hops", "0.json", "absent.json").code == 2


@pytest.mark.parametrize(("kept", "found"), [(slice(None), []), (slice(1, None), [(2, "dropped")])])
def test_a_fresh_start_is_no_broken_link_but_is_still_compared(kept, found):
    record("1.json", PUSH, TABS, REVISED, after="0.json")
    start = fresh_start(next_hop(read_record(Path("1.json"))))
    write(start.but(exact=start.exact[kept])).save(Path("2.json"))
    write(next_hop(read_record(Path("2.json")))).save(Path("3.json"))
    assert changes(run("check-hops", "3.json", "2.json", "0.json", "1.json")) == found


def test_a_folders_notes_and_drafts_are_not_hops_and_an_absent_store_only_warns():
    record("1.json", PUSH, TABS, after="0.json", observations=[observation("o1", "log", external=True)])
    for name in ("1.note.txt", "1.prompt.md", "HANDOFF.md"):
        save(name, "Some words.")
    run("hop", "1.json", "--out", "draft.json")
    shutil.rmtree("handover-store")
    outcome = run("check-hops", ".")
    assert (outcome.code, outcome.json["hops"], changes(outcome)) == (0, 2, [(1, "unchecked")])


def test_a_loss_between_records_cannot_be_acknowledged():
    record("1.json", TABS, after="0.json")
    assert run("check-hops", ".", "--acknowledge", "all").code == 3
