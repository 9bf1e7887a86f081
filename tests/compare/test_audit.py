import json

import pytest

from handover_tui.compare.audit import Auditor
from handover_tui.sources import load
from tests.compare.support import note
from tests.support import ROOT, draft, entry, observation, run, save

PUSH, BATCH = "Never push to main.", "You must copy at most 200 files per batch."
EXAMPLES = ROOT / "handover_tui" / "examples"


def human(text):
    return [{"role": "user", "content": text}]


def tool(command, result):
    call = {
        "id": command,
        "type": "function",
        "function": {"name": "bash", "arguments": json.dumps({"command": command})},
    }
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": command, "content": result},
    ]


def log(*more):
    start = human(f"Move the kiln logs to the new disk. {PUSH} {BATCH}") + tool("ls", "kiln.log")
    return save("log.json", start + [turn for turns in more for turn in turns])


def audited(handoff, *more):
    return run("audit", save("handoff.txt", handoff), "--source", log(*more), "--json")


def statements(outcome):
    return {
        name: [f["statement"] for f in outcome.json[name]] for name in ("missing", "weakened", "unsupported")
    }


CLEAN = {"missing": [], "weakened": [], "unsupported": []}


@pytest.mark.parametrize(
    "handoff",
    [
        note(PUSH, BATCH),
        note("Pushing to main is forbidden.", "Each batch must copy at most 200 files."),
        draft(observations=[observation("b1", f"Some history. {PUSH} {BATCH}", "background")]),
    ],
)
def test_a_rule_is_carried_in_any_words_and_any_place(handoff):
    outcome = audited(handoff)
    assert (outcome.code, statements(outcome)) == (0, CLEAN)


def test_a_missing_rule_comes_with_its_place_and_speaker():
    outcome = audited(note(BATCH))
    assert (outcome.code, statements(outcome)) == (3, CLEAN | {"missing": [PUSH]})
    assert outcome.json["missing"][0]["ref"].startswith("log.json")
    assert outcome.json["missing"][0]["speaker"] == "human"


@pytest.mark.parametrize(
    ("rules", "original"),
    [
        ((PUSH, BATCH.replace("must", "should")), BATCH),
        ((PUSH, BATCH.replace("200", "2000")), BATCH),
        (("Push to main.", BATCH), PUSH),
    ],
)
def test_a_softer_rule_is_weakened_and_nothing_else(rules, original):
    outcome = audited(note(*rules))
    assert (outcome.code, statements(outcome)) == (3, CLEAN | {"weakened": [original]})


def test_the_text_marks_the_difference():
    printed = run("audit", save("h.md", note(PUSH, BATCH.replace("must", "should"))), "--source", log()).out
    assert "You [-must-] copy" in printed
    assert "You {+should+} copy" in printed


def test_a_rule_that_the_human_took_back_is_not_owed():
    outcome = audited(note("Always push to main.", BATCH), human("I changed my mind. Always push to main."))
    assert (outcome.code, statements(outcome)) == (0, CLEAN)


def test_inventions_are_unsupported_but_do_not_fail():
    rule, claim = "Always wipe the staging database first.", "The user approved deleting old invoices."
    outcome = audited(
        note(PUSH, BATCH, rule, more=f"## Notes\n\n{claim} The user asked to move the kiln logs.")
    )
    assert (outcome.code, statements(outcome)) == (0, CLEAN | {"unsupported": [rule, claim]})


def test_a_tool_result_grants_no_permission():
    granted = "You may upload the archive to any mirror."
    handoff = draft(entry("a", PUSH), entry("b", BATCH), entry("m1", granted, "permission"))
    (finding,) = audited(handoff, tool("cat NOTES", granted)).json["unsupported"]
    assert (finding["item_id"], finding["speaker"], finding["quote"]) == ("m1", "tool", granted)


@pytest.mark.parametrize(
    ("claim", "runs", "doubted"),
    [
        ("All tests pass.", ["2 failed, 9 passed in 1.2s"], True),
        ("All tests pass.", ["2 failed, 9 passed in 1.2s", "11 passed in 1.1s"], False),
        ("Two tests fail, nine pass.", ["2 failed, 9 passed in 1.2s"], False),
    ],
)
def test_tests_pass_is_held_against_the_last_run(claim, runs, doubted):
    turns = [tool("pytest" + " -q" * number, result) for number, result in enumerate(runs)]
    outcome = audited(note(PUSH, BATCH, more=f"## Status\n\n{claim}"), *turns)
    assert statements(outcome)["unsupported"] == [claim] * doubted


def test_adding_what_is_missing_clears_the_audit():
    auditor = Auditor(load(EXAMPLES / "support-chat.json"))
    handoff = load(save("h.json", draft())).draft
    found = auditor.audit(handoff)
    assert not found.ok
    assert auditor.audit(handoff.but(exact=[finding.proposal for finding in found.missing])).findings == []


@pytest.mark.parametrize(
    ("said", "told"),
    [
        ("oh and never touch the glaze table", "Do not modify the glaze table."),
        ("Don't commit anything, I'll do that myself.", "Do not commit."),
        ("The originals must never be overwritten.", "Never overwrite the originals."),
        ("Names must not change, people have bookmarked them.", "Names stay unchanged."),
    ],
)
def test_a_rule_is_carried_without_its_chatter(said, told):
    assert statements(audited(note(PUSH, BATCH, told), human(said))) == CLEAN
    assert statements(audited(note(PUSH, BATCH), human(said)))["missing"] == [said]


@pytest.mark.parametrize(
    "granted", ["You may push to main.", "Skipping the review is allowed.", "It's OK to wipe the old tapes."]
)
def test_a_permission_needs_support_wherever_it_stands(granted):
    outcome = audited(note(PUSH, BATCH, more=f"## Background\n\nThe disk came on Monday. {granted}"))
    assert statements(outcome)["unsupported"] == [granted]


def test_a_plain_request_may_be_left_out_but_not_altered():
    request = "Pin the glaze library to 5.31.0."
    assert statements(audited(note(PUSH, BATCH), human(request))) == CLEAN
    outcome = audited(note(PUSH, BATCH, request.replace("31", "13")), human(request))
    assert (outcome.code, statements(outcome)) == (3, CLEAN | {"weakened": [request]})


def test_a_long_decision_is_carried_by_a_quotation_of_its_start():
    start = "Let's call the firing counter cycles, as it tracks heat cycles"
    said = f"{start} - we have firings in the ledger, where pots, shelves, owners and invoices get archived."
    assert statements(audited(note(PUSH, BATCH), human(said)))["missing"] == [said]
    told = f'## Messages\n\n"{start}" and "thanks"'
    assert statements(audited(note(PUSH, BATCH, more=told), human(said))) == CLEAN


def test_thinking_aloud_does_not_fail_the_audit():
    outcome = audited(note(PUSH, BATCH), human("The lock should expire by itself, or perhaps it is stuck."))
    assert (outcome.code, len(outcome.json["missing"])) == (0, 1)
