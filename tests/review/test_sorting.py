import pytest

from handover_tui.record.draft import DraftEntry
from handover_tui.review import edits
from handover_tui.review.edits import Wording
from handover_tui.system.errors import HandoverError
from tests.review.support import handoff_of, review_of, sign
from tests.support import entry, observation

KEEP = entry("c1", "Keep the originals.")


@pytest.mark.parametrize("category", edits.CATEGORIES)
@pytest.mark.parametrize("key", [0, 1], ids=["entry", "observation"])
def test_any_item_can_become_anything_and_keeps_its_words_and_source(key, category):
    handoff = handoff_of(
        entry("u1", "Skip the old logs.", kind=None), KEEP, observations=[observation("o1", "Disk full.")]
    )
    review = handoff.review
    key = (0, 2)[key]
    before = review.items[key]
    review.apply(edits.classify(review, [key], category))
    after = review.items[key]
    assert (edits.category_of(after), after.text, after.ref) == (category, before.text, before.ref)


@pytest.mark.parametrize(
    ("category", "status", "blocking"),
    [("open_issue", "open", False), ("rejected_option", "rejected", False), ("prohibition", "adopted", True)],
)
def test_status_and_blocking_follow_the_kind(category, status, blocking):
    handoff = handoff_of(KEEP)
    handoff.review.apply(edits.classify(handoff.review, [0], category))
    [written] = sign(handoff).record.entries
    assert (written.status, bool(written.blocking)) == (status, blocking)


def test_a_promise_is_a_blocking_constraint_marked_by_its_id():
    review = review_of(KEEP)
    review.apply(edits.classify(review, [0], "promise"))
    promise = review.items[0]
    assert (promise.id.startswith("promise-"), promise.kind, promise.blocking) == (True, "constraint", True)
    with pytest.raises(HandoverError, match="always blocking"):
        edits.toggle_blocking(review, [0])


def test_demoting_an_entry_keeps_its_reason():
    review = review_of(entry("d1", "Use SQLite.", kind="decision", rationale="one file"))
    review.apply(edits.classify(review, [0], "background"))
    assert not isinstance(review.items[0], DraftEntry)
    assert review.items[0].text == "Use SQLite. (one file)"


def test_sign_off_counts_what_was_confirmed_one_by_one():
    handoff = handoff_of(*(entry(f"c{n}", f"Rule {n}.", state="suggested") for n in range(6)))
    handoff.review.apply(edits.confirm(handoff.review, [0]))
    handoff.review.apply(edits.confirm_in_bulk(handoff.review, [0, 1, 2]))
    [signed] = [step.note for step in sign(handoff).record.writer.transforms if step.op == "human_review"]
    assert signed.endswith("; 1 confirmed one by one, 2 in bulk, 3 accepted as suggested")


def test_deleting_and_rewording_are_logged_as_lossy():
    handoff = handoff_of(KEEP, entry("c2", "Use tabs."))
    review = handoff.review
    review.apply(edits.reword(review, 0, Wording("Keep every original.", source="turn-1")))
    review.apply(edits.remove(review, [1]))
    lossy = {step.op: step.note for step in sign(handoff).record.writer.transforms if step.lossy}
    assert "c1" in lossy["reworded"] and "c2" in lossy["deleted"]


def test_a_deleted_id_is_never_given_to_a_new_entry():
    review = review_of(KEEP, entry("c2", "Use tabs."))
    review.apply(edits.remove(review, [1]))
    review.apply(edits.add(review, "constraint", Wording("Use spaces.")))
    assert [item.id for item in review.draft.exact] == ["c1", "c3"]


def test_storing_an_observation_moves_its_bytes_to_b_ext():
    review = review_of(KEEP, observations=[observation("o1", "x" * 3000, reason="mandatory")])
    before = review.plan.in_bytes
    review.apply(edits.toggle_external(review, [1]))
    after = review.plan.in_bytes
    assert (before.b_ext, after.b_ext) == (0, 3000)
    assert after.b_act < before.b_act - 2500


def test_limits_are_read_as_people_type_them():
    review = review_of(KEEP)
    review.apply(edits.set_limits(review, {"limit_act": "4,000", "limit_tot": "9000", "unit": "bytes"}, ""))
    assert review.header.budget.active_limit == 4000
    with pytest.raises(HandoverError, match="limit_act"):
        edits.set_limits(review, {"limit_act": "lots", "limit_tot": "9000", "unit": "bytes"}, "")
