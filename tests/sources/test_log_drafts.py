import pytest

from handover_tui.record.writer import write
from handover_tui.sources.logs import draft as log
from tests.sources.logs import ASK, REFUSED, assistant, claude, entries, facts, use, user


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
        ("can we ship it but not rename anything?", "constraint", False),
        ("let's go with sqlite", "decision", False),
        ("add a chart of firing times", "goal", False),
    ],
)
def test_a_later_message_is_sorted_by_its_wording(typed, kind, blocking):
    (entry,) = claude(user("Move the kiln logs"), user(typed)).draft.exact
    assert (entry.kind, entry.statement, entry.blocking, entry.state) == (kind, typed, blocking, "suggested")


@pytest.mark.parametrize(
    "typed", ["why must it be so slow?", "ok go ahead", "```\nNever do this\n```", "> Never do this"]
)
def test_questions_assent_and_quoted_text_do_not_bind(typed):
    assert entries(claude(user("Move the kiln logs"), user(typed))) == []


def test_a_rule_in_a_pasted_report_is_left_for_the_reviewer():
    report = "look at this:\n\n## Review\n\nNever cache it.\n\n" + "**Fine.** " * 200
    (entry,) = claude(user("Move the kiln logs"), user(report)).draft.exact
    assert (entry.kind, entry.statement) == (None, "Never cache it.")


def test_repeated_failures_merge_and_a_later_success_clears_one():
    broken = bash("cd /x && make 2>&1 | tail", "Exit code 2\nld: cannot find -lz", failed=True)
    source = claude(
        *broken, *bash("npm ci", "Exit code 1", True), *broken, *bash("npm ci"), *bash("grep x y", "", True)
    )
    assert [(entry.statement, entry.rationale) for entry in source.draft.exact] == [
        ("make", "ld: cannot find -lz (2 times)")
    ]
    assert "then worked at session.jsonl:8" in facts(source, "background")[0]


def test_a_large_error_goes_to_the_store():
    source = claude(*bash("make", "error: no room\n" + "noise\n" * 2000, failed=True))
    (pointer,) = write(source.draft).record.S_residual.external
    assert pointer.reason == "unresolved_error" and pointer.bytes > 12_000


def test_the_last_test_run_is_reported_even_if_a_pipe_hid_its_failure():
    edit = use("Edit", file_path="/src/kiln/a.py")
    source = claude(user(ASK, cwd="/src/kiln"), *bash("pytest | tail", "=== 1 failed, 3 passed ==="), *edit)
    assert facts(source, "test_state") == [
        "`pytest` failed: 1 failed, 3 passed; files were edited after that"
    ]
    assert facts(source, "artefact") == ["a.py"]
    assert source.draft.task.task_id == "kiln"


def test_a_full_run_that_passes_clears_a_narrow_one_but_not_the_reverse():
    assert entries(claude(*bash("pytest a.py", "boom", True), *bash("pytest -q"))) == []
    assert entries(claude(*bash("pytest", "boom", True), *bash("pytest a.py"))) == ["pytest"]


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
    assert "only in the background" in source.notices[0] and "140 earlier failures" in source.notices[1]
    assert write(source.draft).checked.report.ok


def test_of_too_many_messages_the_first_and_last_are_searched(monkeypatch):
    monkeypatch.setattr(log, "_MOST_HEARD", 2000)
    source = claude(user(ASK), *(user(f"why {n}?") for n in range(100)), user("Never use tabs."))
    assert entries(source) == ["Never delete the originals.", "Never use tabs."]
    assert "not searched for rules" in source.notices[0]


def reasons(source):
    return [(entry.statement, entry.rationale) for entry in source.draft.exact[1:]]


def test_a_terse_reply_keeps_the_question_that_it_answers():
    asking = assistant("Which way?\n1. Retry\n2. Mock the clock")
    assert reasons(claude(user(ASK), asking, user("the second"))) == [("the second", "asked: Which way?")]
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
