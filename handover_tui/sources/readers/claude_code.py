"""Claude Code's session files: JSON Lines under `~/.claude/projects/`."""

import mmap
import re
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
    result_turn,
    rewind_turn,
    string,
    table,
    tables,
    text_of,
)
from handover_tui.sources.readers.voices import summary_turn, user_turns
from handover_tui.sources.turns import ASIDE, Turn

_TITLES = {"summary": "summary", "custom-title": "customTitle", "ai-title": "aiTitle"}
_BOOKKEEPING = frozenset((
    "progress", "file-history-snapshot", "system", "last-prompt", "permission-mode", "mode", "agent-name",
    "worktree-state", "tag", "agent-color", "agent-setting", "api-request-blob",
))  # fmt: skip
_SESSION_ID = re.compile(r"[\w-]{1,80}")
_REFUSAL = "The user doesn't want to"
_SUBAGENT_REFUSAL = "Permission for this tool use was denied"
_REFUSAL_WORDS = re.compile(r"[Tt]he user said:|reason for the rejection:")
_REFUSAL_FOOTER = "\n\nNote: The user's next message"
_CLARIFICATION = "The user wants to clarify"
_PARTIAL_ANSWER = re.compile(r'^- "([^\n]{1,1000})"\n +Answer: ([^\n]+)', re.MULTILINE)
_ANSWERED = ("User has answered your questions", "Your questions have been answered")
_ANSWER = re.compile(r'"([^"]{1,1000})"="(.{1,4000}?)"(?=, "|\. You can|\.?$)', re.DOTALL)


def _recognises(record: Table) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return type(record.get("message")) is dict
    return (
        kind in ("file-history-snapshot", "queue-operation")
        or "leafUuid" in record
        or (type(kind) is str and ("sessionId" in record or "parentUuid" in record))
    )


class _Session:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.calls = Calls()
        self.queued: dict[str, int] = {}
        """The line of each message that was typed while the agent worked."""
        self.lines: dict[int, int] = {}
        """The line of each record, by the hash of its id."""
        self.prompts: list[tuple[int, int]] = []
        """Where each prompt since the last compaction stands, and where it was queued."""

    def assistant(self, record: Table, line: int) -> Iterator[Turn]:
        message, ref = table(record.get("message")), self.reading.line(line)
        aside = record.get("isSidechain") or message.get("model") == "<synthetic>"
        for block in _blocks(message.get("content")):
            if block.get("type") == "tool_use":
                yield self.calls.open(block.get("id"), call_turn(block.get("name"), block.get("input"), ref))
            elif text := string(block.get("text")):
                yield Turn("machine", text, ref, tool=ASIDE) if aside else Turn("agent", text, ref)

    def user(self, record: Table, line: int) -> Iterator[Turn]:
        ref = self.reading.line(line)
        for block in _blocks(table(record.get("message")).get("content")):
            if block.get("type") == "tool_result":
                yield from self._result(block, record, ref)
            elif not (text := string(block.get("text"))):
                continue
            elif record.get("isCompactSummary"):
                self.prompts.clear()
                yield Turn("machine", text, ref) if record.get("isSidechain") else summary_turn(text, ref)
            elif (
                any(map(record.get, ("isMeta", "isSidechain", "planContent")))
                or record.get("promptSource") == "system"
            ):
                yield Turn("machine", text, ref)
            else:
                yield from self._prompt(text, string(record.get("parentUuid")), line)

    def queue(self, record: Table, line: int) -> Iterator[Turn]:
        text, operation = text_of(record.get("content")), record.get("operation")
        for turn in user_turns(text, self.reading.line(line)):
            if turn.speaker != "human":
                continue
            if operation == "enqueue":
                self.queued[turn.text] = line
                yield turn
            elif operation == "popAll" and turn.text in self.queued:
                yield rewind_turn(turn.ref, self.queued.pop(turn.text), only=True)

    def attachment(self, record: Table, line: int) -> Iterator[Turn]:
        attachment = table(record.get("attachment"))
        if attachment.get("type") != "queued_command":
            return
        text = text_of(attachment.get("prompt"))
        typed = attachment.get("commandMode", "prompt") == "prompt"
        if typed and not (record.get("isSidechain") or attachment.get("isMeta")):
            yield from self._prompt(text, "", line)
        elif text:
            yield Turn("machine", text, self.reading.line(line))

    def _prompt(self, text: str, parent: str, line: int) -> Iterator[Turn]:
        for turn in user_turns(text, self.reading.line(line)):
            if turn.speaker != "human":
                yield turn
                continue
            queued = self.queued.pop(turn.text, 0)
            # Parallel calls and local commands also fork the tree; only a prompt that skips one is a rewind.
            if parent and not turn.text.startswith(("/", "!")):
                follows = self.lines.setdefault(hash(parent), line - 1)
                undone = []
                while self.prompts and follows < self.prompts[-1][0] < line:
                    undone.append(self.prompts.pop())
                if undone:
                    yield from (rewind_turn(turn.ref, at, only=True) for at in (queued, undone[-1][1]) if at)
                    yield rewind_turn(turn.ref, undone[-1][0])
                    queued = 0
                self.prompts.append((line, queued))
            if not queued:
                yield turn

    def _result(self, block: Table, record: Table, ref: str) -> Iterator[Turn]:
        call = self.calls.close(block.get("tool_use_id"))
        text, failed = text_of(block.get("content")), block.get("is_error") is True
        # Without words, a subagent may have been stopped by a setting.
        explained = text.startswith(_SUBAGENT_REFUSAL) and _REFUSAL_WORDS.search(text, 0, 600)
        if failed and (text.startswith(_REFUSAL) or explained):
            yield from _refusal(call, text, ref)
            return
        # Only this tool's result speaks for the human: any other could hold the same words as data.
        if call is None or call.tool == "AskUserQuestion":
            answers = table(table(record.get("toolUseResult")).get("answers"))
            if not answers and call and text.startswith(_ANSWERED):
                answers = dict(_ANSWER.findall(text[:20_000]))
            if answers:
                yield from _answers(call, answers, ref)
                return
        result, details = result_turn(call, text, ref, failed), record.get("toolUseResult")
        if type(details) is dict and (details.get("interrupted") or details.get("backgroundTaskId")):
            result = result._replace(unfinished=True)
        yield result


def _blocks(content: object) -> list[Table]:
    return [{"text": content}] if type(content) is str else tables(content)


def _refusal(call: Turn | None, text: str, ref: str) -> Iterator[Turn]:
    marker = _REFUSAL_WORDS.search(text, 0, 600)
    words = text[marker.end() :].partition(_REFUSAL_FOOTER)[0].strip() if marker else ""
    if words.startswith(_CLARIFICATION):
        yield from _answers(call, dict(_PARTIAL_ANSWER.findall(words)), ref)
        return
    typed = "\n".join(turn.text for turn in user_turns(words, ref) if turn.speaker == "human")
    yield Turn("human", typed, ref, "refusal", call.tool if call else "", call.arguments if call else {})


def _answers(call: Turn | None, answers: Table, ref: str) -> Iterator[Turn]:
    offered = {
        string(question.get("question")): [
            string(each.get("label")) for each in tables(question.get("options"))
        ]
        for question in tables(call.arguments.get("questions") if call else None)
    }
    for question, choice in answers.items():
        if answer := text_of(choice).strip():
            options = offered.get(question, [])
            declined = [label for label in options if f", {label}, " not in f", {answer}, "]
            # An answer in the human's own words turns no option down.
            details = {"question": question, "declined": declined if declined != options else []}
            yield Turn("human", answer, ref, "answer", "AskUserQuestion", details)


def _turns(records: Records, reading: Reading) -> Iterator[Turn]:
    session = _Session(reading)
    seen: set[int] = set()
    is_first = True
    for line, record in records:
        kind = string(record.get("type"))
        if is_first and "parentUuid" in record:
            is_first, reading.lacks_start = False, bool(record["parentUuid"])
        if uuid := string(record.get("uuid")):
            session.lines[hash(uuid)] = line
        if kind in ("assistant", "user"):
            if uuid:
                # A resumed or compacted session can replay earlier messages.
                key = hash((uuid, string(record.get("timestamp"))))
                if key in seen:
                    continue
                seen.add(key)
            if kind == "assistant":
                yield from session.assistant(record, line)
                continue
            reading.session = string(record.get("sessionId")) or reading.session
            reading.branch = string(record.get("gitBranch")) or reading.branch
            reading.folder = reading.folder or string(record.get("cwd"))
            yield from session.user(record, line)
        elif kind == "system" and record.get("subtype") == "away_summary":
            yield Turn("machine", string(record.get("content")), reading.line(line))
        elif kind in _BOOKKEEPING:
            continue
        elif kind == "queue-operation":
            yield from session.queue(record, line)
        elif kind == "attachment":
            yield from session.attachment(record, line)
        elif kind == "pr-link":
            yield Turn("tool", string(record.get("prUrl")), reading.line(line), "result", "pr-link")
        elif kind in _TITLES:
            reading.title = string(record.get(_TITLES[kind])) or reading.title
        elif "message" in record:
            reading.skipped[UNKNOWN_SPEAKER] += 1
        elif "sessionId" not in record:  # New kinds of bookkeeping come often.
            reading.skipped[UNKNOWN_RECORD] += 1


def _earlier(records: list[Table], path: Path | None) -> Earlier | None:
    """A fork that was made after a compaction starts there. The turns before are in its parent's file."""
    first = next((record for record in records if "parentUuid" in record), {})
    if path is None or first.get("subtype") != "compact_boundary":
        return None
    for record in records:
        parent = string(record.get("requestSessionId") or table(record.get("forkedFrom")).get("sessionId"))
        if _SESSION_ID.fullmatch(parent) and parent != path.stem:
            file = path.with_name(f"{parent}.jsonl")
            size = _line_start(file, string(first.get("uuid")))
            return Earlier(file, size) if size else Earlier(None)
    return None


def _line_start(path: Path, uuid: str) -> int:
    """Where the record with this id starts in the file; 0 if it is not there."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            found = re.search(rb'"uuid": ?"%b"' % re.escape(uuid.encode()), data)
            return data.rfind(b"\n", 0, found.start()) + 1 if found else 0
    except (OSError, ValueError):
        return 0


READERS = (Reader("claude-code", "lines", _recognises, _turns, earlier=_earlier),)
