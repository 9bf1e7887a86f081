import json

import pytest

from handover_tui.record.writer import write
from handover_tui.sources import SeveralConversationsError, load
from tests.sources.logs import (
    AIDER,
    ASK,
    CHATS,
    ERROR,
    PLEDGE,
    REPLY,
    SESSIONS,
    WANT,
    bot,
    call,
    codex_says,
    customer,
    entries,
    event,
    facts,
    item,
    lines,
    said,
    text_of,
)
from tests.support import save


@pytest.mark.parametrize("name", SESSIONS)
def test_every_log_format_gives_the_same_session(name):
    source = load(save("log", text_of(SESSIONS[name])))
    assert (source.format_name, source.kind, source.notices) == (name.split()[0], "log", ())
    assert said(source) == [ASK]
    assert said(source, "agent") == [REPLY]
    assert source.draft.task.goal == ASK
    rule, failure = source.draft.exact
    assert (rule.kind, rule.statement, rule.blocking) == ("prohibition", "Never delete the originals.", True)
    assert failure.kind == "rejected_option" and "rsync" in failure.statement and ERROR in failure.rationale
    assert ("human", ASK, True) in source.excerpt(rule.ref)
    assert write(source.draft).checked.report.ok


@pytest.mark.parametrize("name", [*SESSIONS, *CHATS])
def test_naming_the_format_gives_what_detection_does(name):
    path = save("log", text_of((SESSIONS | CHATS)[name]))
    assert load(path, format_name=name.split()[0]).draft == load(path).draft


@pytest.mark.parametrize("name", CHATS)
def test_every_desk_gives_the_same_chat_and_a_private_note_is_no_promise(name):
    source = load(save("chat", text_of(CHATS[name])))
    assert (source.format_name, source.kind, source.draft.task.goal) == (name, "support", WANT)
    assert [(entry.id, entry.statement) for entry in source.draft.exact] == [("promise-1", PLEDGE)]
    assert facts(source, "artefact") == ["order KL-20931"]


def test_zendesk_takes_the_requester_from_the_ticket():
    comments = [{"author_id": 9, "body": "Calling about your kiln."}, {"author_id": 7, "body": WANT}]
    source = load(
        save("t.json", {"ticket": {"id": 4, "requester_id": 7}, "comments": comments, "next_page": "x"})
    )
    assert said(source) == [WANT]
    assert "later ones are missing" in source.notices[0]


def codex(*records, **meta):
    return load(save("r.jsonl", lines({"type": "session_meta", "payload": {"id": "5", **meta}}, *records)))


def test_codex_context_is_not_the_human_but_the_ide_request_is():
    source = codex(
        codex_says("user", "# AGENTS.md instructions\nNever rest."),
        codex_says("user", "<environment_context>Never rest.</environment_context>"),
        codex_says("user", "<new_kind_of_context>Never rest.</new_kind_of_context>"),
        codex_says("user", f"# Open tabs\nNever rest.\n## My request for Codex:\n{ASK}"),
    )
    assert said(source) == [ASK]


def test_a_codex_subagent_has_no_human_after_its_fork():
    brief = codex_says("user", "Do not edit files.")
    assert said(codex(brief, source={"subagent": "review"})) == []
    history = (
        event("task_started", turn_id="3"),
        codex_says("user", ASK),
        event("task_started", turn_id="6"),
    )
    assert said(codex(*history, brief, source={"subagent": {}}, forked_from_id="2")) == [ASK]


def test_a_codex_rollback_takes_the_last_prompts_back():
    later = codex_says("user", "Never use the old key.")
    source = codex(codex_says("user", ASK), later, event("thread_rolled_back", num_turns=1))
    assert entries(source) == ["Never delete the originals."]


def test_a_codex_command_that_is_polled_keeps_its_name():
    source = codex(
        item("function_call", name="exec_command", call_id="1", arguments='{"cmd": "pytest"}'),
        item("function_call_output", call_id="1", output="Wall time: 1\nProcess running with session ID 8\n"),
        item("function_call", name="write_stdin", call_id="2", arguments='{"session_id": 8}'),
        item("function_call_output", call_id="2", output="Process exited with code 1\n2 failed"),
    )
    assert facts(source, "test_state") == ["`pytest` failed: 2 failed"]


def test_gemini_keeps_the_last_version_of_a_message_and_obeys_a_rewind():
    texts = [("1", "first"), ("1", "second"), ("2", "undone"), ("3", "undone too")]
    messages = [{"id": key, "type": "user", "content": text} for key, text in texts]
    log = lines({"sessionId": "s", "projectHash": "0"}, *messages, {"$rewindTo": "2"})
    assert said(load(save("g.jsonl", log))) == ["second"]
    assert said(load(save("g.jsonl", log + lines({"$set": {"messages": messages[2:3]}})))) == ["undone"]


def test_a_repeated_call_id_pairs_with_the_nearest_call():
    unanswered = call("lost", "")[0]
    source = load(
        save("m.json", [customer(ASK), unanswered, *call("first", "ok"), *call("second", "Error: no")])
    )
    results = [(turn.tool, turn.failed) for turn in source.turns() if turn.kind == "result"]
    assert results == [("first", False), ("second", True)]


def test_benchmark_wrappers_give_only_what_was_said():
    messages = [
        {"role": "user", "content": None, "tool_calls": [{"id": "1", "name": "reboot", "arguments": {}}]},
        {"role": "tool", "id": "1", "content": "Restarted"},
        bot(json.dumps({"message": "Hold on.\nThanks."})),
        customer("###TRANSFER###"),
    ]
    turns = load(save("t.json", {"info": {"answer": "hidden"}, "traj": messages})).turns()
    assert [(turn.label, turn.text) for turn in turns] == [
        ("human → reboot", ""), ("reboot", "Restarted"), ("agent", "Hold on.\nThanks."),
    ]  # fmt: skip


def test_messages_may_come_one_to_a_line():
    assert said(load(save("m.jsonl", lines(customer(ASK), bot(REPLY))))) == [ASK]


def test_aider_tells_the_human_from_a_heading_and_forgets_an_undone_commit():
    source = load(save("history.md", AIDER), pick="1")
    assert said(source) == [ASK, "/undo"]
    assert facts(source, "artefact") == ["move.py"]
    assert [fact for fact in facts(source, "status") if "Committed" in fact] == [
        "Committed 1a2b3c4: feat: move"
    ]


def test_several_conversations_are_offered_and_picked_by_number_or_title():
    path = save("history.md", AIDER)
    with pytest.raises(
        SeveralConversationsError, match=r"(?s)holds 2 conversations.*2  2026-01-06"
    ) as caught:
        load(path)
    assert len(caught.value.choices) == 2
    for pick in ("2", "last", "GLAZE"):
        assert load(path, pick=pick).draft.task.goal == "Follow up on: Rename the glaze table"
    for pick in ("0", "3", "2026", "²"):
        with pytest.raises(SeveralConversationsError, match="matches"):
            load(path, pick=pick)


def test_a_chatgpt_export_is_a_list_to_pick_from():
    path = save("conversations.json", [SESSIONS["chatgpt"], {"title": "Empty", "mapping": {}}])
    assert said(load(path, pick="kiln")) == [ASK]
