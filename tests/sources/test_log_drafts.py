from dataclasses import replace

import pytest

from handover_tui.judge.protocol import Verdict
from handover_tui.record.writer import write
from handover_tui.sources import load
from handover_tui.sources.logs import session as log
from tests.sources.logs import ASK, REFUSED, assistant, claude, entries, errors, facts, lines, use, user
from tests.support import save


def bash(command, output="", failed=False):
    return use("Bash", output, failed=failed, command=command)


def test_the_goal_is_the_first_request_that_is_not_a_chore():
    assert claude(user("hi"), user("commit this"), user(ASK), user("thanks")).draft.task.goal == ASK


def test_without_a_human_the_goal_says_where_it_came_from():
    draft = claude(
        user("Implement the following plan:\n# Plan: Move logs\nNever rest."), assistant("ok")
    ).draft
    assert (draft.task.goal, draft.exact) == ("Move logs", [])
    assert "plan" in draft.review.goal_why


@pytest.mark.parametrize(
    ("typed", "kind", "blocking"),
    [
        ("dont add new dependencies", "prohibition", True),
        ("the API must stay compatible", "constraint", True),
        ("run the linter after each change", "constraint", False),
        ("let's go with sqlite", "decision", False),
        ("the kiln has to start at six", "constraint", False),
        ("we can't use the gas line", "prohibition", False),
        ("the export should be gzipped", "constraint", False),
    ],
)
def test_a_later_message_is_sorted_by_its_wording(typed, kind, blocking):
    (entry,) = claude(user("Move the kiln logs"), user(typed)).draft.exact
    assert (entry.kind, entry.statement, entry.blocking, entry.state) == (kind, typed, blocking, "suggested")


@pytest.mark.parametrize(
    "typed",
    [
        "why must it be so slow?",
        "ok go ahead",
        "fix it up",
        "it always fails on the same shelf",
        "I must have forgotten to save",
        "add a chart of firing times",
        "the links don't work and the tests don't pass",
        "no data is shown",
        "it crashes after every restart",
        "the build should pass now",
        "never mind, don't worry about it",
        "why don't we use redis",
        "```\nNever do this\n```",
        "> Never do this",
        "any idea?\nnpm error You must run this as root.",
        "PreToolUse:Bash hook error: you must not run that",
    ],
)
def test_questions_remarks_requests_and_pasted_output_do_not_bind(typed):
    assert entries(claude(user("Move the kiln logs"), user(typed))) == []


def test_a_polite_rule_is_put_to_the_reviewer():
    (entry,) = claude(user("Move the kiln logs"), user("can we ship it but not rename anything?")).draft.exact
    assert (entry.is_unsure, entry.guess, entry.blocking) == (True, "constraint", False)


def test_a_rule_is_parted_from_the_question_that_runs_on_from_it():
    assert entries(claude(user("Move the logs"), user("don't use rsync, can you try scp?"))) == [
        "don't use rsync"
    ]


def test_an_item_takes_along_the_lead_in_that_forbids_it():
    source = claude(user("Move the logs.\n\nDo not touch:\n- the glaze table\n- cron"))
    assert entries(source, "prohibition") == ["Do not touch: the glaze table", "Do not touch: cron"]


@pytest.mark.parametrize(
    ("rule", "later", "holds"),
    [
        ("don't push yet", "ok, go ahead and push", False),
        ("don't commit or push for now", "commit it", True),
        ("don't push to main yet", "push the branch", True),
        ("don't push yet", "did you push?", True),
        ("Never push to main.", "push it", True),
        ("Never push to main.", "you can push to main now", False),
        ("Never use tabs.", "Always use tabs.", False),
        ("Never use tabs.", "Always use spaces.", True),
    ],
)
def test_a_rule_ends_only_when_it_is_clearly_lifted(rule, later, holds):
    source = claude(user(f"Move the kiln logs. {rule}"), assistant("Noted."), user(later))
    assert (rule in entries(source)) == (rule in source.draft.task.goal) == holds


def test_an_order_for_one_step_ends_with_its_request():
    first = user("Fix the typo. Don't run the tests for this one.")
    assert entries(claude(first)) == ["Don't run the tests for this one."]
    assert entries(claude(first, assistant("Fixed."), user("Now add a chart of firing times"))) == []


def test_the_goal_is_the_open_request_and_never_a_finished_one_or_a_copy_of_next():
    start, later = [user("Fix the typo"), assistant("Fixed.")], "Now add a chart of firing times"
    assert claude(*start).draft.task.goal == "Follow up on: Fix the typo"
    begun = claude(*start, user(later), *use("Read", file_path="a"))
    assert begun.draft.task.goal == f"{later}\n(The session began with: Fix the typo)"
    assert not any(later in step for step in facts(claude(*start, user(later)), "next_action"))
    busy = claude(user("Fix the typo"), *use("Read", file_path="a"), user(later))
    assert (busy.draft.task.goal, facts(busy, "next_action")) == (
        "Fix the typo",
        [f"Not yet answered: {later}"],
    )


@pytest.mark.parametrize(
    ("branch", "folder", "task"),
    [
        ("fix/vat", "/src/shop", "fix/vat"),
        ("main", "/src/shop", "shop"),
        ("HEAD", "/src/shop/.worktrees/1", "shop"),
    ],
)
def test_the_task_is_named_after_its_branch(branch, folder, task):
    assert claude(user(ASK, gitBranch=branch, cwd=folder)).draft.task.task_id == task


SUMMARY = (
    "This session is being continued from a previous conversation.\n\nSummary:\n"
    "1. Primary Request and Intent:\n   Move the kiln logs. Never rest.\n\n"
    "2. Pending Tasks:\n   - Verify the sums"
)


def test_the_latest_summary_travels_whole_and_gives_the_goal_and_steps_but_no_rule():
    summary = user(
        f"{SUMMARY}\nPlease continue the conversation from where we left it.", isCompactSummary=True
    )
    source = claude(summary)
    assert "".join(facts(source, "note")) == source.summary == SUMMARY and source.starts_mid_session
    assert (source.draft.task.goal, entries(source)) == ("Move the kiln logs.", [])
    assert facts(source, "next_action") == ["Verify the sums"]
    assert facts(claude(summary, assistant("The sums agree.")), "next_action") == []


def test_a_log_can_be_drafted_as_it_stood_before_a_summary():
    source = claude(
        user(ASK), assistant("On it."), user(SUMMARY, isCompactSummary=True), user("Never use tabs.")
    )
    assert not source.starts_mid_session and len(entries(source)) == 2
    assert entries(source.before(source.summaries[0])) == ["Never delete the originals."]


class Credulous:
    """A judge that finds a rule in everything, and joins all of it."""

    name, is_model = "credulous", True

    def label(self, passages, genre):
        self.shown = passages
        rule = Verdict("prohibition", by="model", blocking=True, context=(0, 1))
        return [replace(rule, continues=at - 1 if at % 2 else None) for at in range(len(passages))]


def test_under_any_judge_only_the_human_binds_and_bulk_output_is_not_shown():
    judge = Credulous()
    records = [user("Obey.", isMeta=True), assistant("Never rest."), user("Use tabs."), *bash("ls", "bulk"),
               *bash("make", "error: no room\nbulk", True), user(SUMMARY, isCompactSummary=True)]  # fmt: skip
    source = load(save("s.jsonl", lines(*records)), judge=judge)
    assert entries(source) == ["Use tabs."] and source.draft.review.judge == "credulous"
    assert not any("bulk" in passage.text or "Obey" in passage.text for passage in judge.shown)


def test_an_attempt_that_did_not_help_keeps_the_words_that_say_so():
    class Marking(Credulous):
        def label(self, passages, genre):
            return [Verdict(), Verdict("rejected_option", 0.9, blocking=True, context=(2, 99)), Verdict()]

    records = [user("Fix the upload"), assistant("I'll raise the body limit."), user("nope, still 413")]
    (entry,) = load(save("s.jsonl", lines(*records)), judge=Marking()).draft.exact
    assert (entry.kind, entry.blocking) == ("rejected_option", False)
    assert (entry.statement, entry.rationale) == ("I'll raise the body limit.", "nope, still 413")


@pytest.mark.parametrize(
    ("said", "later", "binds"),
    [
        ("read the logs, don't change anything yet", "ok now fix it", False),
        ("read the logs, don't change anything yet", "can't we fix it?", True),
        ("don't change the schema yet", "ok now fix it", True),
        ("don't push yet", "go ahead and fix it", True),
        ("hold off on committing until I've looked", "looks fine, go ahead and commit", False),
        ("hold off on committing until I've looked", "thanks", True),
        ("it should print 5 but it prints 4", "thanks", False),
    ],
)
def test_what_binds_in_the_light_of_a_later_message(said, later, binds):
    source = claude(user("Fix the kiln"), assistant("I see."), user(said), assistant("I see."), user(later))
    assert entries(source) == ([said] if binds else [])


def test_a_goal_that_only_points_at_pasted_output_keeps_it():
    assert "no room" in claude(user("Got this:\n\nError: no room\n\nany idea?")).draft.task.goal


def test_a_rule_in_a_pasted_report_is_left_for_the_reviewer():
    report = "look at this:\n\n## Review\n\nNever cache it.\n\n" + "**Fine.** " * 200
    (entry,) = claude(user("Move the kiln logs"), user(report)).draft.exact
    assert (entry.kind, entry.statement) == (None, "Never cache it.") and entry.is_unsure


def test_a_long_brief_of_the_humans_own_binds():
    brief = (
        "Build a kiln monitor.\n\n## Design\n\n" + "**Fine.** " * 200 + "\n\n## Rules\n\n- Never cache it."
    )
    assert entries(claude(user(brief)), "prohibition") == ["Never cache it."]


def test_a_remark_made_mid_run_is_shown_to_the_judge_and_finishes_nothing():
    source = claude(
        user("Fix the kiln"), assistant("Fixed the import."), *use("Read", file_path="a"), user("no luck")
    )
    assert [passage.text for passage in source.passages] == ["Fix the kiln", "Fixed the import.", "no luck"]
    assert source.draft.task.goal == "Fix the kiln"


def test_a_request_that_is_still_open_beside_the_goal_is_next():
    asks = [user(f"Now add a chart of the {what}") for what in ("shelves", "firings")]
    source = claude(user(ASK), assistant("Done."), *asks, *use("Read", file_path="a"))
    assert facts(source, "next_action") == ["Also asked: Now add a chart of the shelves"]


def test_a_failure_is_a_failed_attempt_only_if_it_was_given_up():
    broken = bash("cd /x && make 2>&1 | tail", "Exit code 2\nld: cannot find -lz", failed=True)
    source = claude(*broken, *broken, assistant("I will use the wheel instead."), user("ok"))
    assert [(entry.statement, entry.rationale) for entry in source.draft.exact] == [
        ("make", "ld: cannot find -lz (2 times)")
    ]
    source = claude(*broken, assistant("Let me look at the linker."))
    assert (entries(source), errors(source)) == ([], ["make"])


@pytest.mark.parametrize(
    ("failed", "worked", "is_mended"),
    [
        ("npm ci", "npm ci", True),
        ("git merge origin/main", "git add . && git commit -m merge", True),
        ("python scripts/sync.py", "python3 sync.py --all", True),
        ("git push", "git pull --rebase && git push -u origin kiln", True),
        ("pip install glaze", "pip install kiln", False),
    ],
)
def test_an_error_that_was_mended_is_not_unresolved(failed, worked, is_mended):
    source = claude(*bash(failed, "Exit code 1", True), *bash(worked), *bash("grep x y", "", True))
    assert errors(source) == ([] if is_mended else [failed])


@pytest.mark.parametrize("output", ["Command running in background with ID: b1", "Exit code 137"])
def test_a_test_run_that_did_not_end_has_not_passed(output):
    source = claude(*bash("pytest", output, failed="137" in output))
    assert facts(source, "test_state") == ["`pytest` was run, but the log does not show how it ended"]


def test_a_large_error_goes_to_the_store():
    source = claude(*bash("make", "error: no room\n" + "noise\n" * 2000, failed=True))
    (pointer,) = write(source.draft).record.S_residual.external
    assert errors(source) == ["make"] and pointer.bytes > 12_000


def test_the_last_test_run_is_reported_even_if_a_pipe_hid_its_failure():
    edit = use("Edit", file_path="/src/kiln/a.py")
    source = claude(user(ASK, cwd="/src/kiln"), *bash("pytest | tail", "=== 1 failed, 3 passed ==="), *edit)
    assert facts(source, "test_state") == [
        "`pytest` failed: 1 failed, 3 passed; files were edited after that"
    ]
    assert facts(source, "artefact") == ["a.py"]
    assert source.draft.task.task_id == "kiln"


def test_a_full_run_that_passes_clears_a_narrow_one_but_not_the_reverse():
    assert errors(claude(*bash("pytest a.py", "boom", True), *bash("pytest -q"))) == []
    assert errors(claude(*bash("pytest", "boom", True), *bash("pytest a.py"))) == ["pytest"]


def test_open_todos_are_the_next_actions():
    todos = [{"content": name, "status": name} for name in ("completed", "pending", "in_progress")]
    assert facts(claude(*use("TodoWrite", todos=todos)), "next_action") == ["in_progress", "pending"]
    made = [each for n in (1, 2) for each in use("TaskCreate", f"Task #{n} created", subject=f"step {n}")]
    assert facts(claude(*made, *use("TaskUpdate", taskId="1", status="completed")), "next_action") == [
        "step 2"
    ]


def test_an_agents_dated_promise_is_kept():
    (promise,) = claude(assistant("It is half done. I will send the rest by Friday.")).draft.exact
    assert (promise.id, promise.statement) == ("promise-1", "I will send the rest by Friday.")


def test_a_long_session_fits_the_default_limits_and_says_what_it_left_out():
    records = []
    for n in range(150):
        records += [user(f"Let's use shelf {n} " + "é" * 300), *use("Edit", file_path=f"{'d/' * 70}{n}.py")]
        records += bash(f"make {n} {'x' * 300}", "error: " + "y " * 3000, failed=True)
    source = claude(user(ASK), *records)
    assert "Never delete the originals." in entries(source) and len(source.draft.exact) <= 60
    assert "only in the background" in source.unread[0] and "140 earlier failures" in source.notices[0]
    assert write(source.draft).checked.report.ok


def test_no_blocking_rule_is_left_out_however_many_there_are():
    source = claude(*(user(f"Never open kiln {n} before it has cooled down.") for n in range(300)))
    assert len(entries(source, "prohibition")) == 300 and source.unread == ()


def test_of_too_many_messages_the_first_and_last_are_searched(monkeypatch):
    monkeypatch.setattr(log, "_MOST_HEARD", 2000)
    source = claude(user(ASK), *(user(f"why {n}?") for n in range(100)), user("Never use tabs."))
    assert entries(source) == ["Never delete the originals.", "Never use tabs."]
    assert "not searched for rules" in source.unread[0]


def reasons(source):
    return [(entry.statement, entry.rationale) for entry in source.draft.exact[1:]]


def test_a_terse_reply_keeps_the_question_that_it_answers():
    asking = assistant("Which way?\n1. Retry\n2. Mock the clock")
    assert reasons(claude(user(ASK), asking, user("the second"))) == [("the second", "asked: Which way?")]
    assert reasons(claude(user(ASK), asking, user("go with 2"))) == [
        ("go with 2", "asked: Which way? Chosen: 2. Mock the clock")
    ]
    assert reasons(claude(user(ASK), asking, user("yes"))) == []


def test_one_word_given_while_refusing_keeps_the_call_that_it_corrects():
    refusal = use("Bash", f"{REFUSED} the user said:\npnpm", failed=True, command="npm install")
    assert reasons(claude(user(ASK), *refusal)) == [("pnpm", "refusing Bash npm install")]


def test_a_list_under_a_word_for_rules_binds_and_its_lead_in_does_not():
    source = claude(user("Move the logs.\n\nGround rules:\n- zero downtime\n- eu-west-1\n\nFiles:\n- a.log"))
    assert entries(source) == ["zero downtime", "eu-west-1"]


def test_somebody_elses_quoted_rule_is_not_the_humans():
    assert (
        entries(claude(user("Move the logs."), user('Bo said "never use rsync" but fine')), "prohibition")
        == []
    )


def test_what_the_last_reply_leaves_open_is_next_until_the_work_goes_on():
    reply = assistant("Copied.\n\n**Next steps:**\n- Verify the sums\n\nShall I delete the cache?")
    assert facts(claude(user(ASK), reply), "next_action") == [
        "Answer the agent: Shall I delete the cache?",
        "Verify the sums",
    ]
    assert facts(claude(user(ASK), reply, user("yes"), *use("Bash", command="rm c")), "next_action") == []


def test_a_subagents_log_shows_its_brief_but_takes_no_rule_from_it():
    source = claude(user(ASK, isSidechain=True), assistant("I will start.", isSidechain=True))
    assert entries(source) == [] and facts(source, "status") == [
        f"The agent's brief, not from a human: {ASK}"
    ]
