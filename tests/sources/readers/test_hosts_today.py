"""The shapes that today's hosts write: scripted calls, sessions over several files, and the newer formats."""

import json
from pathlib import Path

import pytest

from handover_tui.sources import load
from handover_tui.sources.turns import without_analysis
from tests.sources.logs import (
    ASK,
    SESSIONS,
    assistant,
    claude,
    codex_says,
    entries,
    errors,
    event,
    facts,
    item,
    lines,
    said,
    text_of,
    use,
    user,
)
from tests.support import save

RULE = "Never delete the originals."


def meta(**more):
    return {"type": "session_meta", "payload": {"id": "s-1", **more}}


def codex(*records):
    return load(save("rollout.jsonl", lines(meta(), *records)))


def scripted(**fields):
    return (
        item("custom_tool_call", name="exec", call_id="c", input="await tools.run()"),
        event("item_completed", item={"id": "exec-1", **fields}),
        item("custom_tool_call_output", call_id="c", output="Script completed"),
    )


def test_what_a_codex_script_did_comes_from_its_items():
    source = codex(
        *scripted(type="FileChange", changes={"a.py": {}}, status="completed"),
        *scripted(
            type="CommandExecution", command=["sh", "-lc", "make"], exit_code=2, aggregated_output="no"
        ),
        *scripted(type="McpToolCall", server="db", tool="drop", status="failed", error={"message": "locked"}),
        {"type": "token_usage_record", "payload": {}},
    )
    assert (facts(source, "artefact"), errors(source)) == (["a.py"], ["mcp__db__drop", "make"])
    assert {turn.outcome for turn in source.turns() if turn.tool == "exec"} == {"unknown"}
    assert source.notices == ()


def test_a_direct_codex_call_is_not_read_twice():
    source = codex(
        item("function_call", name="exec_command", call_id="c", arguments='{"cmd": "make"}'),
        event("item_completed", item={"id": "c", "type": "CommandExecution", "command": ["make"]}),
        item("function_call_output", call_id="c", output="Process exited with code 0"),
    )
    assert [turn.kind for turn in source.turns()] == ["call", "result"]


def test_a_codex_goal_is_the_humans_unless_the_agent_set_it():
    goal = event("thread_goal_updated", goal={"objective": ASK})
    assert said(codex(goal, goal)) == [ASK]
    assert said(codex(item("function_call", name="create_goal", call_id="c", arguments="{}"), goal)) == []


def rollout(day, name, *records):
    folder = Path("sessions/2026/01") / day
    folder.mkdir(parents=True, exist_ok=True)
    return save(folder / f"rollout-{name}.jsonl", lines(*records))


def test_a_codex_rewind_is_read_with_the_start_of_its_earlier_files():
    first = [meta(), codex_says("user", ASK)]
    rollout("05", "aaa", *first, codex_says("user", "Never use tabs."))
    second = [
        meta(history_base={"thread_id": "aaa", "end_byte_offset": len(lines(*first))}),
        codex_says("user", "Never rest."),
    ]
    rollout("06", "aaa_bbb", *second, codex_says("user", "Never use rsync."))
    base = {"thread_id": "bbb", "end_byte_offset": len(lines(*second))}
    source = load(rollout("07", "aaa_ccc", meta(history_base=base), codex_says("user", "Always use spaces.")))
    assert entries(source) == [RULE, "Never rest.", "Always use spaces."]
    assert source.excerpt("rollout-aaa.jsonl:2", 0) == [("human", ASK, True)] and not source.unread


@pytest.mark.parametrize("earlier", ["gone", "own", "*", "../x"])
def test_an_earlier_file_that_cannot_be_read_is_unread(earlier):
    base = {"thread_id": earlier, "end_byte_offset": 999}
    source = load(rollout("05", "own", meta(history_base=base), codex_says("user", ASK)))
    assert source.starts_mid_session and "another file" in source.unread[0] and entries(source) == [RULE]


def test_a_claude_code_fork_is_read_with_the_turns_before_its_compaction():
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "uuid": "b"}
    summary = user("Logs are moving.", isCompactSummary=True)
    save("old.jsonl", lines(user(ASK), assistant("On it."), boundary, summary, user("Never use tabs.")))
    source = claude(boundary, summary, assistant("On it.", requestSessionId="old"), user("Never rest."))
    assert entries(source) == [RULE, "Never rest."] and not source.starts_mid_session


def test_a_rewind_is_seen_though_every_prompt_was_queued_first():
    def prompt(text, parent):
        return {"type": "queue-operation", "operation": "enqueue", "content": text}, user(
            text, parentUuid=parent
        )

    source = claude(*prompt(ASK, None), *prompt("Never use tabs.", "a"), *prompt("Never rest.", "a"))
    assert entries(source) == [RULE, "Never rest."] and "1 message was taken back" in source.notices[0]


def test_a_rewind_is_seen_though_other_lines_stand_before_the_prompt_that_it_undoes():
    between = {"type": "attachment", "uuid": "b", "parentUuid": "a"}
    undone = [
        user(f"Never use {what}.", parentUuid=parent, uuid=what) for what, parent in (("c", "b"), ("d", "c"))
    ]
    source = claude(
        user(ASK), assistant("On it.", uuid="a"), between, *undone, user("Never rest.", parentUuid="a")
    )
    assert entries(source) == [RULE, "Never rest."]


def test_a_log_whose_first_record_has_a_parent_starts_in_mid_session():
    assert claude(user(ASK, parentUuid="gone"), assistant("a")).starts_mid_session
    assert not claude(user(ASK, parentUuid=None), assistant("a", parentUuid="gone")).starts_mid_session


def test_a_human_may_speak_of_a_hook():
    typed = "Stop hook says it ran, but it did not"
    assert said(claude(user("Stop hook feedback: never rest"), user(typed))) == [typed]


def test_new_bookkeeping_is_no_damage():
    assert claude(user(ASK), {"type": "cost-state", "sessionId": "s-1"}).notices == ()


def test_a_summary_is_read_without_the_analysis_that_the_host_strips():
    assert without_analysis(f"<analysis>\n{RULE}\n</analysis>\n<summary>\nMoved.\n</summary>") == "Moved."


@pytest.mark.parametrize(("kept", "unread"), [(30, 1), (33, 1), (-1, 0)])
def test_a_whole_record_glued_to_another_is_recovered(kept, unread):
    text = lines(assistant("a")) + lines(assistant("b"))[:kept] + lines(user(ASK), assistant("c"))
    source = load(save("s.jsonl", text))
    assert (entries(source), len(source.unread)) == ([RULE], unread)


def test_an_object_inside_a_torn_record_does_not_speak():
    torn = json.dumps({"parentUuid": "p", "type": "assistant", "input": user(ASK)})[:-1]
    assert said(load(save("s.jsonl", lines(assistant("a"), assistant("b")) + torn))) == []


def test_an_output_that_the_host_cut_is_known():
    source = claude(
        *use("Bash", "a\n... [12 lines truncated] ...\nz"), *use("Bash", "rows are truncated by date")
    )
    assert [turn.is_cut for turn in source.turns() if turn.kind == "result"] == [True, False]


def test_gemini_keeps_the_turns_from_before_a_compression():
    old, kept = {"id": "1", "type": "user", "content": ASK}, {"id": "2", "type": "user", "content": "Go on"}
    rewritten = {"$set": {"messages": [{"id": "3", "type": "user", "content": "<state_snapshot>x"}, kept]}}
    source = load(
        save("s.jsonl", lines({"sessionId": "s", "projectHash": "0"}, old, kept, rewritten, rewritten))
    )
    assert [turn.label for turn in source.turns()] == ["human", "summary", "human"]
    assert entries(source) == [RULE]


def test_aiders_own_question_is_not_the_humans():
    question = "#### Add file to the chat? (Y)es/(N)o/(D)on't ask again [Yes]: y  "
    assert said(load(save("a.md", f"# aider chat started at 1\n\n#### {ASK}  \n\nOK\n\n{question}\n"))) == [
        ASK
    ]


CURSOR_CALL = {"type": "tool_use", "name": "Shell", "input": {"command": "pytest"}}
CURSOR = {
    "s.jsonl": lines(
        {
            "role": "user",
            "message": {"content": [{"text": f"<timestamp>1</timestamp>\n<user_query>{ASK}</user_query>"}]},
        },
        {"role": "assistant", "message": {"content": [{"type": "text", "text": "Testing."}, CURSOR_CALL]}},
        {"type": "turn_ended", "status": "success"},
    ),
    "s.txt": f"user:\n<user_query>\n{ASK}\n</user_query>\n\n"
    "assistant:\nTesting.\n[Tool call] Shell\n  command: pytest\n",
}


@pytest.mark.parametrize("name", CURSOR)
def test_cursor_shows_what_was_called_but_not_how_it_ended(name):
    source = load(save(name, CURSOR[name]))
    assert (source.format_name, said(source), said(source, "agent")) == ("cursor", [ASK], ["Testing."])
    assert "does not show how it ended" in facts(source, "test_state")[0] and source.notices == ()


@pytest.mark.parametrize("spelling", ["User", " user.", "client"])
@pytest.mark.parametrize("name", [name for name in SESSIONS if name not in ("specstory", "copilot")])
def test_a_speaker_who_is_not_known_is_never_passed_over_in_silence(name, spelling):
    source = load(save("log", text_of(SESSIONS[name]).replace('"user"', f'"{spelling}"')))
    assert RULE in entries(source) or "unknown speaker" in source.unread[0]


def test_no_break_spaces_do_not_hide_a_rule():
    assert entries(claude(user("Move the logs"), user("let's\xa0not\xa0use\xa0rsync"))) == [
        "let's not use rsync"
    ]
