import random

import pytest

from handover_tui.record import hops
from handover_tui.record.draft import parse_draft
from handover_tui.record.redaction import waiver_key
from handover_tui.record.writer import write
from handover_tui.system.errors import HandoverError
from handover_tui.text.secrets import Secret
from tests.support import draft, entry, observation

RULE = entry("c1", "Keep the vents open.", blocking=True)
ROOMY = {"limit_tot": 10**6}


def sealed(document):
    return write(parse_draft(document)).checked


def after(prior, document):
    return write(hops.continuing(parse_draft(document), prior), previous=prior.record).checked


def test_over_a_hundred_hops_no_entry_is_lost_or_changed_without_a_revision():
    chance, checked = random.Random(7), sealed(draft(RULE, budget=ROOMY))
    active = {"c1": RULE["statement"]}
    for hop in range(1, 101):
        old, new, statement = chance.choice(sorted(active)), f"n{hop}", f"Keep shelf {hop} clear."
        action = chance.choice(["add", "revise", "repeat", "reword", "nothing"])
        edits = {
            "add": [entry(new, statement)],
            "revise": [entry(new, statement, supersedes=[old])],
            "repeat": [entry(old, active[old])],
        }
        if action == "reword":
            with pytest.raises(HandoverError, match="needs a revision"):
                after(checked, draft(entry(old, statement), budget=ROOMY))
        checked = after(checked, draft(*edits.get(action, []), budget=ROOMY))
        if action == "revise":
            del active[old]
        if action in ("add", "revise"):
            active[new] = statement
        assert {item.id: item.statement for item in checked.record.entries if item.active} == active
        assert checked.record.task.hop_index == hop


@pytest.mark.parametrize("change", [{"blocking": False}, {"kind": "decision"}, {"status": "superseded"}])
def test_any_change_to_an_inherited_entry_needs_a_revision(change):
    with pytest.raises(HandoverError, match=f"changes its {next(iter(change))}"):
        after(sealed(draft(RULE)), draft(RULE | change))


def test_a_draft_made_from_another_record_is_refused():
    with pytest.raises(HandoverError, match="does not continue"):
        after(sealed(draft(RULE)), draft(_prior_record_hash="sha256:00"))


def test_unresolved_evidence_is_carried_on_and_the_rest_is_logged():
    error = observation("o1", "probe 2 reads NaN", reason="unresolved_error")
    prior = sealed(draft(RULE, observations=[error, observation("o2", "1,180 °C")]))
    record = after(prior, draft(observations=[observation("o1", "the door is shut")])).record
    assert [item.content for item in record.S_residual.inline] == ["probe 2 reads NaN", "the door is shut"]
    assert len({item.id for item in record.S_residual.inline}) == 2
    assert [(step.op, step.note) for step in record.writer.transforms] == [("not_carried_on", "1: o2")]


def test_a_fresh_start_keeps_the_active_entries_and_names_what_it_left():
    prior = sealed(draft(RULE, entry("c2", "Keep both vents open.", supersedes=["c1"])))
    record = write(hops.fresh_start(hops.next_hop(prior))).record
    assert [item.id for item in record.entries] == ["c2"] and record.integrity.prior_record_hash is None
    assert (
        record.writer.transforms[0].note == f"1 superseded entries dropped after {prior.report.payload_hash}"
    )


def test_a_waiver_travels_with_the_text_that_it_is_for():
    waivers = {waiver_key(Secret("password", "kiln42")): "the demo's login", "secret 0000 (token)": "gone"}
    prior = sealed(draft(entry("c1", "Log in with password=kiln42"), review={"waivers": waivers}))
    for record in (after(prior, draft()).record, write(hops.next_hop(prior)).record):
        (step,) = record.writer.transforms
        assert step.op == "waived" and step.note.endswith("the demo's login")
