"""aider's `.aider.chat.history.md`, which holds every session in a repository."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from handover_tui.sources.readers.base import Reader, Reading, call_turn, result_turn
from handover_tui.sources.turns import Speaker, Turn

_OPENING = "# aider chat started at "
_PROMPT = "#### "
_MODE = re.compile(r"/(?:ask|code|architect)\s+")
_OWN_QUESTION = re.compile(r"\(Y\)es/\(N\)o[^\[\n]{0,80}\[\w+\]:")
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,40}) (.*)")
_Lines = list[tuple[int, str]]


def _conversations(text: str) -> list[tuple[str, Any]]:
    """Sessions in which nothing but commands was typed are not worth choosing between."""
    sessions: list[_Lines] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(_OPENING) or not sessions:
            sessions.append([])
        sessions[-1].append((number, line))
    found = []
    for lines in sessions:
        typed = (
            _MODE.sub("", line[len(_PROMPT) :].strip(), 1) for _, line in lines if line.startswith(_PROMPT)
        )
        if prompt := next((words for words in typed if words and words[0] != "/"), ""):
            found.append((f"{lines[0][1].removeprefix(_OPENING)[:19]}  {prompt}", lines))
    return found


def _voices(lines: _Lines) -> Iterator[tuple[Speaker, int, str]]:
    fenced = False
    marks_prompts = any(line.startswith(_PROMPT) and line.endswith("  ") for _, line in lines)
    for number, line in lines[1:]:
        # aider ends its own lines with two spaces, which a model's headings and quotes lack.
        own = line.endswith("  ") or not (marks_prompts or fenced)
        if own and line.startswith(_PROMPT.strip()) and line[4:5] in ("", " "):
            fenced = False
            yield "tool" if _OWN_QUESTION.search(line) else "human", number, line[len(_PROMPT) :].strip()
        elif line.startswith("> ") and (own or (not fenced and _COMMIT.match(line, 2))):
            fenced = False
            yield "tool", number, line[2:].rstrip()
        else:
            fenced ^= line.startswith("```")
            yield "agent", number, line


def _tool_turns(lines: _Lines, reading: Reading) -> Iterator[Turn]:
    yield Turn("machine", "\n".join(line for _, line in lines), reading.line(lines[0][0], lines[-1][0]))
    for number, line in lines:
        ref = reading.line(number)
        if line.startswith("Applied edit to "):
            yield result_turn(
                call_turn("edit", {"path": line.removeprefix("Applied edit to ")}, ref), line, ref, False
            )
        elif commit := _COMMIT.match(line):
            call = call_turn("shell", {"command": "git commit"}, ref)
            yield result_turn(call, f"[aider {commit[1]}] {commit[2]}", ref, False)
        elif line.startswith("Removed: "):
            yield result_turn(call_turn("undo", {}, ref), line.removeprefix("Removed: "), ref, False)


def _turns(lines: _Lines, reading: Reading) -> Iterator[Turn]:
    reading.session = lines[0][1].removeprefix(_OPENING).strip()[:19]
    previous = ""
    for speaker, group in groupby(_voices(lines), key=lambda voice: voice[0]):
        block = [(number, line) for _, number, line in group]
        text, ref = "\n".join(line for _, line in block).strip(), reading.line(block[0][0], block[-1][0])
        if speaker == "tool":
            yield from _tool_turns(block, reading)
        elif speaker == "agent" and text:
            previous = ""
            yield Turn("agent", text, ref)
        elif text and (text := text[mode.end() :] if (mode := _MODE.match(text)) else text) != previous:
            previous = text  # `/ask X` is logged twice.
            yield Turn("human", text, ref)


def _recognises(text: str) -> bool:
    return text.lstrip().startswith(_OPENING)


READERS = (Reader("aider", "text", _recognises, _turns, "log", _conversations),)
