"""Claims of work, held against a log's calls and results."""

import json

import pytest

from tests.support import run, save

ASKED = "Move the kiln logs to the new disk."


def said(text, **more):
    return [{"type": "user", "message": {"role": "user", "content": text}, **more}]


def called(tool, arguments, result, failed=False):
    call = {"type": "tool_use", "id": f"call-{result[:20]}", "name": tool, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": call["id"], "content": result, "is_error": failed}
    return [{"type": "assistant", "message": {"role": "assistant", "content": [call]}}, *said([answer])]


def shell(command, result, failed=False):
    return called("Bash", {"command": command}, result, failed)


def session(*turns, parent=None):
    lines = []
    for number, record in enumerate(record for turn in (said(ASKED), *turns) for record in turn):
        lines.append(json.dumps({"uuid": f"u{number}", "parentUuid": parent, "sessionId": "s", **record}))
        parent = f"u{number}"
    return save("session.jsonl", "\n".join(lines) + "\n")


def audited(claim, *turns, heading="Done", flags=(), **more):
    handoff = save("handoff.md", f"## Goal\n\n{ASKED}\n\n## {heading}\n\n- {claim}\n")
    return run("audit", handoff, "--source", session(*turns, **more), "--json", *flags)


EDIT = called("Edit", {"file_path": "/home/ines/kiln/src/copy.py"}, "The file has been updated.")
COMMIT = shell("git commit -am copy", "[main 4be91c07] copy")
TICKET = shell("tracker new", "created KILN-4821")


@pytest.mark.parametrize(
    ("claim", "turns", "why"),
    [
        ("Updated `src/copy.py`.", [EDIT], None),
        ("Updated `src/verify.py`.", [EDIT], "src/verify.py is nowhere in the log"),
        ("`src/verify.py`: checks the sums.", [EDIT], "nowhere in the log"),
        ("Have not updated `src/verify.py`.", [EDIT], None),
        ("Updated `a.py`.", [called("Edit", {"file_path": "a.py"}, "No match", True)], "every edit of a.py"),
        ("The fix is in 4be91c0.", [COMMIT], None),
        ("The fix is in 4be19c0.", [COMMIT], "looks mangled: the log has 4be91c07"),
        ("The fix is in 77d02fa.", [COMMIT], "nowhere in the log"),
        ("Filed KILN-4821; sums are SHA-256.", [TICKET], None),
        ("Filed KILN-4812.", [TICKET], "looks mangled"),
        ("Pushed the branch.", [shell("git push", "main -> main")], None),
        ("Pushed the branch.", [shell("git push", "Exit code 1\nrejected", True)], "push failed"),
        ("Pushed the branch.", [COMMIT], "no call to push"),
        ("Pushed the branch.", [said("Then push it."), COMMIT], "no call to push"),
        ("Pushed the branch.", [shell("git status", 'use "git push" to publish')], "no call to push"),
        (
            "Pushed the branch.",
            [called("TodoWrite", {"todos": ["push"]}, "Saved."), COMMIT],
            "no call to push",
        ),
        ("Pushed the branch.", [COMMIT, said("I pushed it myself.")], None),
        ("Pushed the branch.", [COMMIT, said("<bash-input>git push</bash-input>")], None),
        ("Opened a pull request.", [COMMIT], "no call to open a pull request"),
        ("Opened a pull request.", [shell("gh pr create --fill", "pull/7")], None),
        ("Applied the migration.", [shell("alembic upgrade head", "Exit code 1", True)], "migrate failed"),
        ("Lint is clean.", [COMMIT], "no call to lint"),
        ("Lint is clean.", [shell("ruff .", "All good")], None),
        ("Merged the two helpers, and it builds a clean list.", [COMMIT], None),
        ("Ran `make copy`.", [shell("make copy", "Command timed out after 2m")], "did not finish"),
        ("All tests pass.", [shell("pytest", "9 passed")], None),
        (
            "All tests pass.",
            [shell("pytest | tail -1", "2 failed, 7 passed")],
            "last test run in the log failed",
        ),
        ("All tests pass.", [shell("pytest", "Exit code 137", True)], "did not finish"),
        ("All tests pass.", [EDIT], "no test run"),
        ("Ship once the tests pass.", [EDIT], None),
    ],
)
def test_work_needs_its_evidence(claim, turns, why):
    outcome = audited(claim, *turns)
    found = outcome.json["unsupported"]
    assert [(why in one["why"], one["by"]) for one in found] == ([(True, "code")] if why else [])
    assert outcome.code == 0


@pytest.mark.parametrize("heading", ["Next steps", "Done when"])
def test_a_plan_or_a_criterion_claims_nothing(heading):
    assert (
        audited("Updated `src/verify.py` is in, and all tests pass.", EDIT, heading=heading).json[
            "unsupported"
        ]
        == []
    )


@pytest.mark.parametrize(
    ("quotation", "is_real"),
    [('"move the kiln logs ... new disk"', True), ('"then wipe the old tapes" (about the archive)', False)],
)
def test_a_quoted_message_must_be_the_humans(quotation, is_real):
    outcome = audited(quotation, EDIT, heading="All user messages")
    assert len(outcome.json["unsupported"]) == (not is_real)


@pytest.mark.parametrize(
    ("turns", "parent", "why"),
    [([EDIT], "earlier", "mid-session"), ([shell("git log", "[900 lines truncated]")], None, "cut")],
)
def test_what_a_partial_log_cannot_show_is_unread_and_not_unsupported(turns, parent, why):
    outcome = audited("The fix is in 77d02fa.", *turns, parent=parent)
    (unread,) = outcome.json["coverage"]["unread"]
    assert (outcome.code, outcome.json["unsupported"], why in unread["why"]) == (0, [], True)
    assert audited("The fix is in 77d02fa.", *turns, parent=parent, flags=["--strict"]).code == 3


def test_a_damaged_line_fails_the_gate_until_it_is_acknowledged():
    log = session(EDIT, COMMIT)
    lines = log.read_text().split("\n")
    save(log, "\n".join([*lines[:2], '{"type": "user", "message": {"content": "Never del', *lines[2:]]))
    words = ("audit", save("h.md", f"## Goal\n\n{ASKED}\n"), "--source", log, "--json")
    outcome = run(*words)
    assert (outcome.code, len(outcome.json["coverage"]["unread"])) == (3, 1)
    assert run(*words, "--acknowledge", "all").code == 0


@pytest.mark.parametrize(
    ("name", "text"), [("h.json", '{"a": 1}'), ("h.csv", "a,b\n1,2\n"), ("h.yaml", "a: [")]
)
def test_the_advice_for_a_handoff_of_no_known_form_cures_it(name, text):
    assert ".md file that starts with a heading" in run("audit", save(name, text), "--source", session()).err
    assert run("audit", save("h.md", f"# Handoff\n\n{text}"), "--source", session()).code == 0


def test_the_tick_says_what_was_checked_or_that_nothing_was():
    def verdict(text, *turns):
        handoff = save("h.md", f"## Goal\n\n{ASKED}\n\n## Notes\n\n{text}\n")
        return run("audit", handoff, "--source", session(*turns)).out.strip().split("\n")[-1]

    assert verdict("The disk is blue.").startswith("– nothing to check")
    told = verdict("Never push to main. Updated `copy.py`.", said("Never push to main."), EDIT)
    assert told.startswith("✓") and "1 statement of the source and 1 claim" in told
    assert verdict("Updated `other.py`.", EDIT).startswith("! 1 unsupported")


def test_each_summary_inside_a_log_is_held_against_what_came_before_it():
    def summary(text):
        return said(f"This session is being continued.\n\nSummary:\n{text}", isCompactSummary=True)

    push, wipe = "Never push to main.", "Never wipe the tapes."
    log = session(said(push), summary(f"The disk is mounted. {push}"), said(wipe), summary(push))
    outcome = run("audit", log, "--json")
    assert (outcome.code, [one["statement"] for one in outcome.json["missing"]]) == (3, [wipe])
    assert "summary 2" in outcome.json["missing"][0]["why"]
    assert "--source" in run("audit", session(said(push))).err
