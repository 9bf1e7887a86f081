import random

import pytest

from handover_tui.record.hops import next_hop
from handover_tui.record.writer import seal
from handover_tui.review import edits
from handover_tui.review.edits import ReasonNeededError, Wording
from handover_tui.review.session import Review
from tests.review.support import (
    ITEM_EDITS,
    TOKEN,
    handoff_for,
    handoff_of,
    messages,
    perform,
    review_of,
    sign,
)
from tests.support import draft, entry, observation, peer, run, save

RULES = ("Never push to main.", "You must sign every release tag.", "Always run the linter before a commit.")


@pytest.fixture
def prior():
    return sign(handoff_of(*(entry(f"c{n}", rule) for n, rule in enumerate(RULES, 1))), "0.json").paths.record


def following(prior, *rules):
    note = "# Move the kiln logs\n\n## Rules\n\n" + "".join(f"- {rule}\n" for rule in rules)
    return handoff_for(save("HANDOFF.md", note), prior=prior)


def standing(record):
    return [each.statement for each in record.entries if each.active]


@pytest.mark.parametrize("seed", range(3))
def test_over_100_hops_no_active_entry_is_lost_or_changed_without_a_revision(seed):
    chance, revised = random.Random(seed), 0
    first = review_of(*(entry(f"c{n}", rule) for n, rule in enumerate(RULES)), budget={"limit_tot": 10**6})
    previous = seal(first.plan).checked
    for hop in range(100):
        review = Review(next_hop(previous), "Ines")
        for step in range(chance.randrange(5)):
            name = chance.choice([*ITEM_EDITS, "undo", "redo"])
            perform(review, name, chance.randrange(10**4), f"Wording {hop}.{step}")
        current = seal(review.plan, previous.record).checked
        entries = {each.id: each for each in current.record.entries}
        for old in previous.record.entries:
            new = entries[old.id]
            assert new.to_json() | {"status": old.status} == old.to_json()
            if new.status != old.status:
                successors = [each for each in entries.values() if old.id in (each.supersedes or ())]
                assert new.status == "superseded" and any(each.rationale for each in successors)
                revised += 1
        previous = current
    assert revised > 10


@pytest.mark.parametrize(
    "change",
    [
        lambda review, why: edits.reword(review, 0, Wording("Push only on Fridays.", why)),
        lambda review, why: edits.classify(review, [0], "open_issue", why),
        lambda review, why: edits.classify(review, [0], "background", why),
        lambda review, why: edits.toggle_blocking(review, [0], why),
        lambda review, why: edits.remove(review, [0], why),
    ],
    ids=["edit", "reclassify", "demote", "block", "retire"],
)
def test_changing_an_inherited_entry_makes_a_revision_and_needs_a_reason(prior, change):
    handoff = following(prior, *RULES)
    with pytest.raises(ReasonNeededError):
        change(handoff.review, "")
    handoff.review.apply(change(handoff.review, "Ines lifted it"))
    old, *_, revision = sign(handoff, "1.json").record.entries
    assert (old.statement, old.status) == (RULES[0], "superseded")
    assert (revision.supersedes, revision.rationale) == (["c1"], "Ines lifted it")
    assert peer("validate", "1.json", "--previous", prior).code == 0


def test_a_new_note_neither_doubles_what_is_there_nor_loses_what_it_forgot(prior):
    handoff = following(prior, RULES[0], "Never deploy on a Friday.")
    assert handoff.review.states["inherited"] == 3
    assert standing(sign(handoff, "1.json").record) == [*RULES, "Never deploy on a Friday."]


@pytest.mark.parametrize("restated", ["You should sign every release tag.", "Never sign a release tag."])
@pytest.mark.parametrize("accept", [True, False])
def test_a_softened_or_reversed_rule_is_put_to_the_reviewer(prior, restated, accept):
    handoff = following(prior, restated)
    review = handoff.review
    [key] = handoff.checks.blockers()[0].keys
    review.apply(edits.confirm(review, [key], "agreed") if accept else edits.remove(review, [key]))
    now = standing(sign(handoff, "1.json").record)
    assert (restated in now, RULES[1] in now) == (accept, not accept)


def test_unresolved_evidence_is_carried_on_and_the_rest_is_logged():
    seen = [observation("e1", "ERROR 23", reason="unresolved_error"), observation("o1", "all quiet")]
    sign(handoff_of(entry("c1", RULES[0]), observations=seen), "0.json")
    record = sign(following("0.json", RULES[0]), "1.json").record
    assert "ERROR 23" in [each.content for each in record.S_residual.inline]
    assert "o1" in next(step.note for step in record.writer.transforms if step.op == "not_carried_on")


def test_an_inherited_secret_goes_only_with_a_logged_fresh_start():
    first = handoff_of(entry("c1", f"Log in with {TOKEN}"))
    first.review.apply(edits.waive(first.review, first.checks.blockers()[0].waiver, "a dummy"))
    handoff = following(sign(first, "0.json").paths.record, RULES[0])
    review = handoff.review
    with pytest.raises(edits.InheritedSecretError):
        edits.redact(review, list(review.secrets))
    review.apply(handoff.chain.fresh_start())
    review.apply(edits.redact(review, list(review.secrets)))
    exported = sign(handoff, "1.json")
    assert TOKEN not in exported.paths.record.read_text(encoding="utf-8")
    assert "fresh_start" in [step.op for step in exported.record.writer.transforms]


def test_when_history_fills_the_budget_a_fresh_start_is_offered():
    history = [entry("c1", "Wait. " * 500), entry("c2", "Go on.", supersedes=["c1"])]
    run("write", save("draft.json", draft(*history)), "--out", "0.json")
    handoff = handoff_for(save("next.json", draft(budget={"limit_tot": 3000})), prior="0.json")
    assert any("superseded history" in message for message in messages(handoff, "amber"))
    handoff.review.apply(handoff.chain.fresh_start())
    assert [each.statement for each in sign(handoff, "1.json").record.entries] == ["Go on."]
