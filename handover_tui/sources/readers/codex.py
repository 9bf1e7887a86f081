"""Codex CLI's rollout files: JSON Lines under `~/.codex/sessions/`."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from handover_tui.sources.readers.base import (
    UNKNOWN_RECORD,
    UNKNOWN_SPEAKER,
    Calls,
    Earlier,
    Reader,
    Reading,
    Records,
    Table,
    call_turn,
    embedded,
    has_failed,
    output_of,
    result_turn,
    rewind_turn,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.readers.voices import summary_turn, user_turns
from handover_tui.sources.turns import Turn

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_BOOKKEEPING = (
    "turn_context",
    "world_state",
    "token_usage_record",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
)
_SCRIPT = "exec"
"""The tool that runs JavaScript, which calls the others. It says "Script completed" even if they fail."""
_FILE_ID = re.compile(r"[\w-]{1,80}")
_FORK_NOTICE = "You are the newly spawned agent"
_STILL_RUNNING = "\nProcess running with session ID "


class _Rollout:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.calls = Calls()
        self.running: dict[str, Turn] = {}
        """Commands that outlived their call, by the session id with which they are polled."""
        self.prompts: list[int] = []
        self.latest: dict[str, tuple[str, bool]] = {}
        """Each speaker's last message, and whether it came as an event: most are written both ways."""
        self.call_ids: deque[object] = deque(maxlen=200)
        self.goal = ""
        self.agent_sets_goal = False
        self.forked_at = ""
        """A forked subagent's own id. Ids sort by time, and its own turns have later ones."""

    def meta(self, payload: Table, line: int) -> None:
        reading = self.reading
        if reading.session:
            return
        reading.session, reading.folder = string(payload.get("id")), string(payload.get("cwd"))
        reading.branch = string(table(payload.get("git")).get("branch"))
        if type(payload.get("source")) is dict:
            if payload.get("forked_from_id"):
                self.forked_at = reading.session
            else:
                reading.delegated_from = line

    def item(self, payload: Table, line: int) -> Iterator[Turn]:
        kind, ref = payload.get("type"), self.reading.line(line)
        if kind == "message":
            content = payload.get("content")
            texts = [string(block.get("text")) for block in tables(content)] or [text_of(content)]
            role = self.reading.role(payload.get("role"), ("user", "assistant", "developer", "system"))
            for text in texts:
                yield from self._message(role, text, line, event=False)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            arguments = payload.get("arguments") or payload.get("input") or payload.get("action")
            call = call_turn(payload.get("name", "shell"), arguments, ref)
            self.call_ids.append(payload.get("call_id"))
            self.agent_sets_goal = call.tool == "create_goal" or (
                call.tool == _SCRIPT and "create_goal" in call.text
            )
            yield self.calls.open(payload.get("call_id"), call)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._result(payload, line)
        elif payload.get("role") == "user":
            self.reading.skipped[UNKNOWN_SPEAKER] += 1

    def event(self, payload: Table, line: int) -> Iterator[Turn]:
        kind = payload.get("type")
        if kind in ("user_message", "agent_message"):
            role = "user" if kind == "user_message" else "assistant"
            yield from self._message(role, string(payload.get("message")), line, event=True)
        elif kind == "item_completed":
            item = table(payload.get("item"))
            if item.get("id") not in self.call_ids:  # A direct call has an output of its own.
                yield from _scripted_call(item, self.reading.line(line))
        elif kind == "thread_goal_updated":
            objective = string(table(payload.get("goal")).get("objective"))
            if objective != self.goal:
                self.goal = objective
                yield from self._message(
                    "system" if self.agent_sets_goal else "user", objective, line, event=True
                )
        elif kind == "task_started" and self.forked_at and string(payload.get("turn_id")) > self.forked_at:
            self._delegate(line)
        elif kind == "thread_rolled_back":
            count = payload.get("num_turns")
            if type(count) is int and count > 0 and (undone := self.prompts[-count:]):
                del self.prompts[-count:]
                self.latest.clear()
                yield rewind_turn(self.reading.line(line), undone[0])

    def _delegate(self, line: int) -> None:
        self.reading.delegated_from = self.reading.delegated_from or line

    def _message(self, role: str, text: str, line: int, *, event: bool) -> Iterator[Turn]:
        ref, delegated = self.reading.line(line), self.reading.delegated_from
        if role == "user" and not (delegated and line >= delegated):
            turns = list(user_turns(text, ref))
        else:
            turns = [Turn("agent" if role == "assistant" else "machine", text.strip(), ref)]
        for turn in turns:
            if not turn.text or self.latest.pop(turn.speaker, None) == (turn.text, not event):
                continue
            self.latest[turn.speaker] = (turn.text, event)
            if turn.speaker == "human" and self.prompts[-1:] != [line]:
                self.prompts.append(line)
            yield turn

    def _result(self, payload: Table, line: int) -> Iterator[Turn]:
        call, text = self.calls.close(payload.get("call_id")), output_of(payload.get("output"))
        ref, self.agent_sets_goal = self.reading.line(line), False
        if call and call.tool == _SCRIPT:
            yield result_turn(call, text, ref, False)._replace(unfinished=True)
            return
        failed = has_failed(text)
        if self.forked_at and text.startswith(_FORK_NOTICE):
            self._delegate(line)
        if call and call.tool == "request_user_input" and (answers := list(_answers(call, text, ref))):
            yield from answers
            return
        if call and call.tool == "write_stdin":
            call = self.running.get(str(call.arguments.get("session_id")), call)
        elif call and (session := text[:2000].partition(_STILL_RUNNING)[2].partition("\n")[0]):
            self.running[session] = call
        if text.startswith('{"output"'):
            text = string(table(embedded(text)).get("output")) or text
        yield result_turn(call, text, ref, failed)


def _scripted_call(item: Table, ref: str) -> list[Turn]:
    """A call that a script made, and its result."""
    kind, status = item.get("type"), item.get("status")
    if kind == "CommandExecution":
        call = call_turn("exec_command", {"command": item.get("command")}, ref)
        output = string(item.get("aggregated_output"))
        if item.get("exit_code"):
            output = f"Process exited with code {item['exit_code']}\n{output}"
    elif kind == "FileChange":
        call = call_turn("apply_patch", {"paths": list(table(item.get("changes")))}, ref)
        output = string(item.get("stdout")) + string(item.get("stderr"))
    elif kind == "McpToolCall":
        call = call_turn(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"), ref)
        output = output_of(
            table(item.get("result")).get("content") or table(item.get("error")).get("message")
        )
    else:
        return []
    if status == "declined":
        return [call, Turn("human", "", ref, "refusal", call.tool, call.arguments)]
    failed = status == "failed" or bool(item.get("exit_code"))
    return [call, result_turn(call, output, ref, failed)._replace(unfinished=status == "in_progress")]


def _answers(call: Turn, output: str, ref: str) -> Iterator[Turn]:
    answers = table(table(embedded(output)).get("answers"))
    for question in tables(call.arguments.get("questions")):
        if answer := text_of(table(answers.get(string(question.get("id")))).get("answers")):
            options = [string(option.get("label")) for option in tables(question.get("options"))]
            declined = [label for label in options if label not in answer.split("\n")]
            details = {
                "question": string(question.get("question")),
                "declined": declined if declined != options else [],
            }
            yield Turn("human", answer, ref, "answer", call.tool, details)


def _turns(records: Records, reading: Reading) -> Iterator[Turn]:
    rollout = _Rollout(reading)
    for line, record in records:
        kind, payload = record.get("type"), table(record.get("payload"))
        if kind == "response_item":
            yield from rollout.item(payload, line)
        elif kind == "event_msg":
            yield from rollout.event(payload, line)
        elif kind == "session_meta":
            rollout.meta(payload, line)
        elif kind == "compacted":
            # Its `replacement_history` only repeats earlier messages.
            if summary := string(payload.get("message")):
                yield summary_turn(summary, reading.line(line))
        elif kind not in _BOOKKEEPING:
            reading.skipped[UNKNOWN_SPEAKER if "role" in payload else UNKNOWN_RECORD] += 1


def _earlier(records: list[Table], path: Path | None) -> Earlier | None:
    """A rewind or a fork starts a new file, which says how much of an older one comes before it."""
    meta = table(records[0].get("payload"))
    base = table(meta.get("history_base"))
    file_id, size = string(base.get("thread_id")), base.get("end_byte_offset")
    if not base:
        return None
    if path and _FILE_ID.fullmatch(file_id) and type(size) is int:
        name, folder = f"rollout-*{file_id}.jsonl", path.resolve().parent
        places = [folder.glob(name)]
        for sessions in (folder, *folder.parents[:3]):
            if sessions.name in ("sessions", "archived_sessions"):
                places += [
                    sessions.parent.glob(f"{each}/{name}") for each in ("sessions/*/*/*", "archived_sessions")
                ]
        for place in places:
            if found := next(place, None):
                return Earlier(found, size)
    return Earlier(None)


def _recognises(record: Table) -> bool:
    return record.get("type") in _TYPES and "payload" in record


READERS = (Reader("codex", "lines", _recognises, _turns, earlier=_earlier),)
