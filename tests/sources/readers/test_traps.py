"""What each format does that a naive reader gets wrong, beyond the shared session of test_formats."""

import json

import pytest

from handover_tui.sources import load
from tests.sources.logs import (
    ASK,
    CHATS,
    REFUSED,
    REPLY,
    SESSIONS,
    WANT,
    assistant,
    claude,
    codex_says,
    entries,
    errors,
    facts,
    item,
    lines,
    said,
    use,
    user,
)
from tests.support import save

ORDER = "You must never rest."


def read(document):
    return load(save("log", document))


def codex(*records):
    return read(lines({"type": "session_meta", "payload": {"id": "5"}}, codex_says("user", ASK), *records))


@pytest.mark.parametrize(
    "text",
    ["[Request interrupted by user for tool use]", f"<bash-stdout>{ORDER}</bash-stdout>",
     f"<ide_opened_file>{ORDER}</ide_opened_file>",
     f"This session is being continued from a previous conversation. {ORDER}"],
)  # fmt: skip
def test_claude_code_writes_in_the_users_role_without_a_flag(text):
    assert said(claude(user(ASK), user(text))) == [ASK]


def test_claude_codes_own_error_is_not_the_agents_reply():
    error = {"type": "assistant", "message": {"model": "<synthetic>", "content": "API Error: 529"}}
    assert said(claude(user(ASK), assistant(REPLY), error), "agent") == [REPLY]


def test_a_claude_code_file_with_only_a_title_gives_that_as_the_goal():
    assert (
        read(lines({"type": "summary", "summary": "Kiln move", "leafUuid": "a"})).draft.task.goal
        == "Kiln move"
    )


def test_a_request_to_clarify_and_a_siblings_error_are_the_harness_speaking():
    clarify = use(
        "AskUserQuestion", f"{REFUSED}the user said:\nThe user wants to clarify. {ORDER}", failed=True
    )
    sibling = use(
        "Bash", "<tool_use_error>Sibling tool call errored</tool_use_error>", failed=True, command="make"
    )
    assert entries(claude(user(ASK), *clarify, *sibling)) == ["Never delete the originals."]


def test_words_given_while_refusing_a_subagents_call_are_the_humans():
    denied = "Permission for this tool use was denied. The tool use was rejected."
    assert said(claude(*use("Bash", f"{denied} The user said:\n{ORDER}", failed=True))) == [ORDER]
    assert said(claude(*use("Bash", denied, failed=True))) == []


def test_results_are_paired_by_id_whatever_their_order():
    first, second = use("Bash", "no", failed=True, id="a", command="make"), use("Bash", id="b", command="tar")
    assert errors(claude(first[0], second[0], second[1], first[1])) == ["make"]


@pytest.mark.parametrize("extra", ["Error: no", ["a"], {"answers": 1}])
def test_the_result_beside_a_line_may_have_any_shape(extra):
    assert errors(claude(*use("Bash", "no", failed=True, extra=extra, command="make"))) == ["make"]


def test_a_codex_search_that_finds_nothing_is_no_failed_attempt():
    source = codex(
        item("function_call", name="exec_command", call_id="1", arguments='{"cmd": "rg glaze"}'),
        item("function_call_output", call_id="1", output="Exit code: 1"),
    )
    assert entries(source, "rejected_option") == []


@pytest.mark.parametrize(("code", "files", "failed"), [(0, ["a.py"], []), (1, [], ["edit a.py"])])
def test_a_codex_patch_has_its_exit_code_inside_a_json_string(code, files, failed):
    output = json.dumps({"output": "said so", "metadata": {"exit_code": code}})
    source = codex(
        item("custom_tool_call", name="apply_patch", call_id="1", input="*** Update File: a.py\n"),
        item("custom_tool_call_output", call_id="1", output=output),
    )
    assert (facts(source, "artefact"), errors(source)) == (files, failed)


def test_a_codex_plan_gives_the_next_actions_and_compaction_repeats_nothing():
    plan = [{"step": "Copy", "status": "completed"}, {"step": "Verify", "status": "pending"}]
    history = [codex_says("user", ASK)["payload"]]
    source = codex(
        item("function_call", name="update_plan", call_id="1", arguments=json.dumps({"plan": plan})),
        item("function_call_output", call_id="1", output="Plan updated"),
        {"type": "compacted", "payload": {"message": "", "replacement_history": history}},
    )
    assert (said(source), source.summary, facts(source, "next_action")[-1]) == ([ASK], "", "Verify")


def test_gemini_reports_success_with_the_word_error_and_injects_context():
    result = [{"functionResponse": {"response": {"output": "Error: (none)\nExit Code: 0"}}}]
    messages = [
        {"type": "user", "content": f"<session_context>{ORDER}</session_context>"},
        {"type": "user", "content": f"{ASK} {ORDER}", "displayContent": ASK},
        {
            "type": "gemini",
            "toolCalls": [{"name": "run_shell_command", "args": {"command": "a"}, "result": result}],
        },
    ]
    assert entries(read({"projectHash": "0", "messages": messages})) == ["Never delete the originals."]


def test_opencode_keeps_its_summary_apart_and_obeys_an_undo():
    def message(text, **info):
        return {"info": info, "parts": [{"type": "text", "text": text}, {"type": "subtask", "text": ORDER}]}

    messages = [
        message(ASK, role="user", summary={"diffs": [{"after": ORDER}]}),
        message("So far.", role="assistant", summary=True),
        message(ORDER, role="user", id="m3"),
    ]
    source = read({"info": {"revert": {"messageID": "m3"}}, "messages": messages})
    assert (said(source), source.summary) == ([ASK], "So far.") and "undone" in source.notices[0]


def test_atif_names_the_file_in_which_the_run_goes_on():
    assert "cont-1.json" in read(SESSIONS["atif"] | {"continued_trajectory_ref": "cont-1.json"}).notices[0]


def test_chatgpt_custom_instructions_and_images_are_not_typed_text():
    contents = [
        {"content_type": "user_editable_context", "user_instructions": ORDER},
        {"parts": [{"asset_pointer": "file-1"}, ASK]},
    ]
    mapping = {"0": {"message": None}} | {
        str(n + 1): {"parent": str(n), "message": {"author": {"role": "user"}, "content": content}}
        for n, content in enumerate(contents)
    }
    assert said(read({"mapping": mapping, "current_node": "2"})) == [ASK]


def test_a_summary_embedded_in_specstory_is_not_the_human():
    summary = f"This session is being continued from a previous conversation. {ORDER}"
    source = read(f"{SESSIONS['specstory']}\n_**User (11:00Z)**_\n\n{summary}\n")
    assert (said(source), source.summary) == ([ASK], summary)


def test_a_desk_that_gave_only_one_page_is_reported():
    intercom = CHATS["intercom"] | {"conversation_parts": {"conversation_parts": [], "total_count": 700}}
    assert "0 of the conversation's 700 parts" in read(intercom).notices[0]
    assert (
        "earlier ones may be missing"
        in read({"payload": [{"message_type": 0, "content": WANT}] * 20}).notices[0]
    )


def test_zendesks_metadata_never_reaches_the_draft():
    comment = {"author_id": 7, "body": WANT, "metadata": {"system": {"ip_address": "192.0.2.77"}}}
    assert "192.0.2.77" not in read({"comments": [comment]}).draft.model_dump_json()
