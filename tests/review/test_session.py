import re

import pytest
from hypothesis import given

from handover_tui.record.writer import assemble, plan_draft
from handover_tui.review import edits
from handover_tui.review.checks import quick_findings
from handover_tui.review.edits import Wording
from handover_tui.review.session import Review
from handover_tui.system.errors import HandoverError
from tests.review.support import TOKEN, perform, review_of, steps
from tests.support import entry, observation

TIME = "2026-03-01T09:00:00Z"


def mixed():
    return review_of(
        entry("c1", "Keep the originals.", state="suggested"),
        entry("u1", "We should skip the old logs.", kind=None),
        entry("d1", f"Log in with {TOKEN}", kind="decision"),
        entry("d2", "Log in by hand.", kind="decision", supersedes=["d1"]),
        observations=[
            *(observation(f"o{n}", f"batch {n} " * 20 * n, value=n % 3) for n in range(1, 6)),
            observation("n1", "Run the backfill.", "next_action", reason="mandatory"),
        ],
        budget={"limit_act": 3000, "limit_tot": 6000},
    )


@given(steps)
def test_after_any_edits_and_undos_the_meters_equal_those_of_a_fresh_write(steps):
    review = mixed()
    for step in steps:
        perform(review, *step)
    fresh = assemble(plan_draft(review.draft, "Ines", TIME))
    budget = fresh.document["budget"]
    assert review.plan.in_bytes.b_act == len(fresh.data)
    assert (*review.plan.in_unit, review.plan.in_unit.b_tot) == (
        budget["b_act"],
        budget["b_ext"],
        budget["b_tot"],
    )
    assert len(assemble(review.plan).data) == len(fresh.data)


@given(steps)
def test_findings_kept_up_edit_by_edit_equal_those_of_a_fresh_review(steps):
    review = mixed()
    for step in steps:
        perform(review, *step)
    fresh = Review(review.draft, "Ines")
    # A secret that several items hold may be reported at any of them.
    kept_up, afresh = (
        {re.sub(r"in \S+:", "", each.message) for each in quick_findings(one)} for one in (review, fresh)
    )
    assert kept_up == afresh


@given(steps)
def test_undo_takes_back_everything_and_redo_brings_it_back(steps):
    review = mixed()
    start = review.draft
    for step in steps:
        perform(review, *step)
    end, undone = review.draft, 0
    while review.edited:
        review.undo()
        undone += 1
    assert review.draft == start
    for _ in range(undone):
        review.redo()
    assert review.draft == end


@pytest.mark.parametrize("keep", [True, False])
def test_the_meters_follow_typing_which_is_one_step_to_undo(keep):
    review = review_of(entry("c1", "Keep"))
    sizes = []
    for text in ("Keep a", "Keep al", "Keep all"):
        review.try_out(lambda text=text: edits.reword(review, 0, Wording(text, source="turn-1")))
        sizes.append(review.plan.in_bytes.b_act)
    review.settle(keep=keep)
    assert sizes == [sizes[0], sizes[0] + 1, sizes[0] + 2]
    assert review.items[0].text == ("Keep all" if keep else "Keep")
    if keep:
        review.undo()
    assert (review.items[0].text, review.edited) == ("Keep", False)


def test_a_read_only_review_refuses_edits_and_names_the_key():
    review = Review(mixed().draft, "Ines", read_only=True)
    with pytest.raises(HandoverError, match="press e"):
        review.apply(edits.remove(review, [0]))


def test_a_redacted_secret_stays_masked_in_the_source_text():
    review = mixed()
    review.apply(edits.redact(review, list(review.secrets)))
    assert not review.secrets
    assert TOKEN not in review.masked(f"41  Log in with {TOKEN}")
