"""Carried, lost or unsure; the person's answers; and what a model's verdicts become."""

import sys
from pathlib import Path

import pytest

from handover_tui.compare.audit import audit
from handover_tui.compare.continuation import continued, unsure_restatements
from handover_tui.compare.hops import Hop, short_names
from handover_tui.judge.protocol import Relation
from handover_tui.sources import load
from tests.compare.support import changes, commit, git, note, notes
from tests.compare.test_evidence import ASKED, said, session
from tests.support import draft, run, save

PUSH, FAN = "Never push to main.", "Never disable the kiln fan."
RETOLD = "The kiln fan must stay running."


def unsure(outcome):
    return outcome.json["coverage"]["unsure"]


def chain_gate():
    return ("check-hops", *notes(note(PUSH, FAN), note(PUSH, RETOLD)))


def audit_gate():
    log = session(said(PUSH), said(FAN))
    return ("audit", save("h.md", note(PUSH, RETOLD, goal=ASKED)), "--source", log, "--json")


@pytest.mark.parametrize("gate", [chain_gate, audit_gate])
def test_an_unsure_rule_comes_with_its_nearest_passage_and_is_settled_for_good(gate):
    words = gate()
    outcome = run(*words)
    item = unsure(outcome)[0]
    assert (outcome.code, item["statement"], item["nearest"][0]["text"]) == (0, FAN, RETOLD)
    assert run(*words, "--strict").code == 3
    assert run(*words, "--lost", item["key"]).code == run(*words).code == 3
    assert run(*words, "--acknowledge", "all").code == 0
    assert (run(*words, "--strict").code, unsure(run(*words))) == (0, [])


def test_an_answer_holds_only_while_the_passage_stands():
    run(*audit_gate(), "--acknowledge", "all")
    assert run("audit", save("h.md", note(PUSH, goal=ASKED)), "--source", "session.jsonl").code == 3


def test_the_table_sets_an_unsure_rule_beside_its_passage():
    printed = run(*chain_gate(), "--format", "text").out
    assert any(FAN in line and "The kiln fan must" in line for line in printed.split("\n"))


@pytest.mark.parametrize(
    "later",
    [
        f"- ~~{FAN}~~",
        f"<!-- {FAN} -->",
        f"### Lifted on Monday\n\n- {FAN}",
        "- Fans are blue.\n- The kiln is old.\n- Disabled parking is behind the shed.",
    ],
)
def test_a_prohibition_is_not_carried_by_dead_text_or_scattered_words(later):
    outcome = run("check-hops", *notes(note(PUSH, FAN), note(PUSH, more=f"## Also\n\n{later}")))
    assert (outcome.code, changes(outcome)) == (3, [(1, "dropped")])


def test_a_rule_is_followed_by_its_own_words_and_must_keep_its_scope():
    def under(heading):
        return note(PUSH, more=f"### {heading}\n\n- Never wipe the firing records.")

    first = under("2.1 Production")
    assert run("check-hops", *notes(first, under("3.4 In production")), "--strict").code == 0
    assert len(unsure(run("check-hops", *notes(first, under("2.1 Staging"))))) == 1


def test_a_later_rule_on_another_thing_does_not_lift_an_earlier_one():
    top, low = "Never touch the top shelf.", "Never touch the low shelf"
    log = session(said(top), said(f"{low} with wet hands."))
    assert top in run("audit", save("h.md", note(f"{low}.", goal=ASKED)), "--source", log, "--json").out


def test_a_heading_about_cancelled_things_retires_no_rule():
    moved = note(PUSH, more=f"## Cancelled firings\n\n- {FAN}")
    assert changes(run("check-hops", *notes(note(PUSH, FAN), moved, note(PUSH)))) == [(2, "dropped")]


def test_a_rule_in_another_language_is_unsure():
    outcome = run(
        "check-hops", *notes(note("Die Sicherung darf nie gelöscht werden."), note("Keep the backup."))
    )
    assert (changes(outcome), [item["why"] for item in unsure(outcome)]) == (
        [],
        ["it is in another language"],
    )


def test_a_lost_decision_warns_and_ranks_after_a_never():
    earlier = note(PUSH, more="## Decisions\n\n- Use SQLite for the queue.")
    outcome = run("check-hops", *notes(earlier, note(PUSH), note("Water the ferns.")))
    assert [(one["hop"], one["blocking"]) for one in outcome.json["findings"]] == [(2, True), (1, False)]


def test_a_rule_too_long_to_match_is_unread():
    def rule(count):
        return "Never delete these tables: " + ", ".join(f"table_{number}" for number in range(count)) + "."

    assert run("check-hops", *notes(note(rule(2500)), note(rule(2500)))).code == 0
    outcome = run("check-hops", *notes(note(rule(2500)), note(rule(2499))))
    assert (outcome.code, len(outcome.json["coverage"]["unread"])) == (3, 1)


def test_what_a_reader_left_unread_fails_both_gates():
    partial = save("partial.json", draft(review={"unread": ["the last 40 lines"]}))
    for words in (("check-hops", partial, partial), ("audit", partial, "--source", session(), "--json")):
        outcome = run(*words)
        assert (outcome.code, "40 lines" in outcome.json["coverage"]["unread"][0]["statement"]) == (3, True)


def test_a_branch_answers_only_for_its_own_change():
    git("init", "-b", "main")
    commit("First", **{"HANDOFF.md": note(PUSH, FAN, "Never wipe the tapes.")})
    commit("An old loss", **{"HANDOFF.md": note(PUSH, FAN)})
    git("checkout", "-b", "work")
    commit("Drop a rule", **{"HANDOFF.md": note(PUSH)})
    words = ("check-hops", "--git", "HANDOFF.md", "--since", "main")
    assert [one["statement"] for one in run(*words).json["findings"]] == [FAN]
    commit("Put it back", **{"HANDOFF.md": note(FAN, PUSH)})
    assert (run(*words).code, run(*words[:3]).code) == (0, 3)
    failed = run(*words[:4], "no-such-branch")
    assert (failed.code, "no-such-branch" in failed.err) == (2, True)


def test_since_also_takes_a_folder_of_notes():
    git("init", "-b", "main")
    notes(note(PUSH, FAN), note(PUSH))
    commit("An old loss")
    assert run("check-hops", "notes", "--since", "main").code == 0
    notes(note(PUSH, FAN), note(PUSH), note("Water the ferns."))
    assert changes(run("check-hops", "notes", "--since", "main")) == [(2, "dropped")]


def test_a_shallow_clone_does_not_pass_for_the_whole_history():
    git("init", "-b", "main")
    commit("First", **{"HANDOFF.md": note(PUSH, FAN)})
    commit("Second", **{"HANDOFF.md": note(PUSH)})
    git("clone", "--depth", "1", Path.cwd().as_uri(), "shallow")
    outcome = run("check-hops", "--git", "shallow/HANDOFF.md")
    assert (outcome.code, "--unshallow" in outcome.json["coverage"]["unread"][0]["statement"]) == (3, True)


def test_hops_are_labelled_by_what_differs():
    hops = [Hop(f"kiln-handoff-2026-03-{day}.md") for day in ("09", "10")]
    assert short_names(hops) == ["09", "10"]


def test_a_secret_known_from_its_label_is_hidden_where_it_stands_alone():
    secret = "Gl4ze(Pot!xq"
    earlier = note(f"You must always type {secret} by hand.", more=f"The password for staging is {secret}")
    for later in (note(PUSH), note("You must always type Cone6glaze by hand.")):
        assert "gl4ze" not in run("check-hops", *notes(earlier, later)).out.lower()


def continuing(first, later):
    run("write", save("1.md", note(*first)), "--redact", "--out", "0.json")
    return continued(load(save("2.md", note(*later))).draft, load(Path("0.json")).record, verbatim=False)


@pytest.mark.parametrize(
    ("old", "new"),
    [(FAN, RETOLD), ("Never migrate the billing database.", "Never migrate the orders database.")],
)
def test_beside_an_inherited_rule_a_doubtful_one_stands_and_is_shown_as_unsure(old, new):
    draft = continuing([old], [new])
    assert [(entry.text, entry.is_unsorted) for entry in draft.exact] == [(old, False), (new, False)]
    assert [(one.text, one.now) for one in unsure_restatements(draft)] == [(old, new)]


def test_a_rule_with_a_secret_matches_its_redacted_self():
    rule = "Always deploy with this key: ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    assert len(continuing([rule], [rule]).exact) == 1


class Model:
    """Answers with one fate for the statements that hold a word."""

    name, is_model = "oracle", True

    def __init__(self, word, fate):
        self.word, self.fate, self.calls = word, fate, 0

    def relate(self, statements, passages):
        self.calls += 1
        fates = [self.fate if self.word in one.text else "kept" for one in statements]
        return [
            Relation(fate, () if fate == "lost" else (one.among[0],), "model")
            for one, fate in zip(statements, fates, strict=True)
        ]


@pytest.mark.parametrize(
    ("word", "fate", "problem", "blocking"),
    [
        ("fan", "lost", "missing", True),
        ("fan", "changed", "weakened", True),
        ("fan", "unsure", "unsure", False),
        ("fan", "unchecked", "unread", True),
        ("kiln logs", "lost", "missing", False),
        *(("tapes", fate, "unsupported", False) for fate in ("lost", "reversed", "guess_as_fact")),
        *(("tapes", fate, "unsupported", False) for fate in ("one_off_as_policy", "done_as_pending")),
    ],
)
def test_every_fate_of_a_model_becomes_a_finding_from_one_call(word, fate, problem, blocking):
    model, handoff = (
        Model(word, fate),
        load(save("h.md", "## Goal\n\nShip\n\n## Notes\n\nThe tapes are blank.\n")),
    )
    (finding,) = audit(handoff.draft, load(session(said(FAN))), model).findings
    assert (finding.problem, finding.blocking, model.calls) == (problem, blocking, 1)
    assert fate == "unchecked" or (finding.by, finding.fate) == ("model", fate)
    assert fate in ("lost", "unchecked") or finding.quote


def test_a_judge_that_fails_stops_the_check_and_is_no_unreadable_hop():
    outcome = run(*chain_gate(), "--judge", f"cmd:{sys.executable} -c 'raise SystemExit(1)'")
    assert (outcome.code, outcome.out) == (2, "")
