import pytest

from handover_tui.outputs.hosts import HOSTS
from handover_tui.review import edits
from handover_tui.review.edits import Wording
from handover_tui.screens.review import ReviewScreen
from handover_tui.system.errors import HandoverError
from tests.review.support import TOKEN, handoff_for, handoff_of, messages, sign
from tests.support import draft, entry, observation, save

KEEP = entry("c1", "Keep the originals.")
LARGE = observation("o1", "copied a batch " * 900, reason="mandatory")

RED = {
    "unsorted": draft(entry("u1", "Maybe skip it.", kind=None)),
    "secret in c1": draft(entry("c1", f"Log in with {TOKEN}")),
    "secret in the task": draft(KEEP, task={"task_id": "kiln", "goal": f"Rotate {TOKEN}"}),
    "no goal": draft(KEEP, task={"task_id": "kiln", "goal": " "}),
    "empty": draft(),
    "store o1": draft(KEEP, observations=[LARGE], budget={"limit_act": 4000, "limit_tot": 50000}),
    "b_tot is": draft(KEEP, observations=[LARGE]),
    "status_integrity": draft(KEEP, KEEP),
    "exact_recoverability": draft(entry("c1", " ")),
    "scope": draft(KEEP, observations=[observation("o1", "up")], environment_scope={"stable": False}),
    "the note can't": draft(entry("promise-1", "We refund " + "all of it, " * 60, blocking=True)),
}


@pytest.mark.parametrize("message", RED)
def test_a_red_finding_blocks_sign_off_and_names_a_key_that_mends_it(message, tmp_path):
    handoff = handoff_for(save("draft.json", RED[message]))
    [blocker] = handoff.checks.blockers()
    assert message in blocker.message
    assert blocker.mend in ReviewScreen.actions_by_id
    with pytest.raises(HandoverError, match="can't sign off"):
        sign(handoff)
    assert not (tmp_path / ".handover").exists()


@pytest.mark.parametrize(
    ("message", "entries"),
    [
        ("1 suggestion not confirmed", [entry("c1", "Keep it.", state="suggested")]),
        ("no next action", [KEEP]),
        ("no pointer to the transcript", [KEEP]),
        ("1 entry without a source", [{"kind": "constraint", "statement": "Keep it."}]),
        ("1 choice without a reason", [entry("d1", "Use SQLite.", kind="decision")]),
        (
            "c2 nearly repeats c1",
            [entry("c1", "Keep all the original logs."), entry("c2", "Keep all original logs.")],
        ),
    ],
)
def test_an_amber_finding_warns_and_lets_the_sign_off_through(message, entries):
    handoff = handoff_of(*entries)
    assert message in messages(handoff, "amber")
    assert sign(handoff).paths.record.is_file()


def test_the_checks_say_what_a_successor_lacks_until_it_is_given():
    handoff = handoff_of(entry("o1", "Is the disk full?", kind="open_issue"))
    review = handoff.review
    gaps = {"successor lacks authority, evidence, current state, completion criteria", "no next action"}
    assert gaps <= set(messages(handoff, "amber"))
    for category in ("decision", "artefact", "status", "next_action"):
        review.apply(edits.add(review, category, Wording(f"A {category}")))
    review.apply(edits.set_task(review, edits.task_values(review) | {"scoring_rule": "Counts match"}))
    assert "has the five parts that a successor needs" in messages(handoff, "ok")


def test_the_store_is_offered_only_where_it_can_make_the_room():
    for rule, log, is_offered in ((10, 5000, True), (5000, 900, False)):
        observation = {"content": "kiln " * (log // 5), "reason": "mandatory"}
        budget = {"limit_act": 4000, "limit_tot": 100_000}
        handoff = handoff_of(entry("c1", "vent " * (rule // 5)), observations=[observation], budget=budget)
        [message] = [each for each in messages(handoff, "red") if "b_act" in each]
        assert ("store" in message) == is_offered


def test_each_fault_of_a_hosts_summary_has_a_row():
    audit = {"role": "summary_audit", "content": "It has faults.\nmissing: Never push.\nunsupported: Ran it."}
    rows = {"in the summary, missing: Never push.", "in the summary, unsupported: Ran it."}
    assert rows <= set(messages(handoff_of(KEEP, observations=[audit]), "amber"))


def test_a_waived_secret_is_kept_and_the_record_says_why_without_repeating_it():
    handoff = handoff_of(entry("c1", f"The fixture uses {TOKEN}"))
    handoff.review.apply(edits.waive(handoff.review, handoff.checks.blockers()[0].waiver, "a dummy"))
    exported = sign(handoff)
    assert any("a dummy" in (step.note or "") for step in exported.record.writer.transforms)
    assert exported.paths.record.read_text(encoding="utf-8").count(TOKEN) == 1


@pytest.mark.parametrize("message", ["status_integrity", "b_tot is", "unsorted", "no goal"])
def test_the_ten_checks_and_missing_parts_cannot_be_waived(message):
    assert not handoff_for(save("draft.json", RED[message])).checks.blockers()[0].waiver


def test_redacting_clears_the_secret_from_every_output(tmp_path):
    stored = observation("o1", f"export T={TOKEN}", external=True)
    handoff = handoff_of(entry("c1", f"Use {TOKEN}", rationale=TOKEN), observations=[stored])
    handoff.review.apply(edits.redact(handoff.review, list(handoff.review.secrets)))
    sign(handoff)
    written = [path for path in (tmp_path / ".handover").rglob("*") if path.is_file()]
    assert len(written) >= 4
    assert not [path for path in written if TOKEN in path.read_text(encoding="utf-8")]


def test_a_target_host_blocks_a_prompt_that_it_would_cut():
    path = save("draft.json", draft(KEEP, observations=[LARGE], budget={"limit_tot": 50000}))
    assert not handoff_for(path).checks.blockers()
    handoff = handoff_for(path, host=HOSTS["claude-code"])
    [blocker] = handoff.checks.blockers()
    handoff.review.apply(edits.toggle_external(handoff.review, list(blocker.keys)))
    assert "past" in blocker.message and not handoff.checks.blockers()
