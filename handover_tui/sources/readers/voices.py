"""Tells the human's words from those that a harness put in the user's role."""

import re
from collections.abc import Iterator

from handover_tui.sources.turns import Turn, without_analysis

_SUMMARY_OPENINGS = (
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "You are picking up work from a previous AI agent",
    "<state_snapshot>",
)
_MACHINE_OPENINGS = (
    "[Request interrupted by user",
    "Implement the following plan:",
    "Caveat: The messages below",
    "Base directory for this skill:",
    "# AGENTS.md instructions",
    "Here are the answers the other agent provided",
    "This is the Gemini CLI. We are setting up the context",
    "Please continue the conversation from where we left",
    "Continue from where you left off",
    "System: Please continue",
    "Unknown slash command:",
    "Unknown skill:",
)
_HOOK_OUTPUT = re.compile(
    r"(?:(?:Pre|Post)[A-Z]\w+|Session(?:Start|End)|UserPromptSubmit|(?:Subagent)?Stop)(?::\S+)?"
    r" (?:hook|operation)(?::| feedback| error| blocking| blocked| success| additional| stopped| prevented)"
    r"|Operation (?:stopped|blocked) by hook"
)
_CARRY_ON = re.compile(r"^(?:Please c|C)ontinue the conversation from where.*\s*\Z", re.MULTILINE)
# Harnesses wrap what they inject in tags. These are known; so is any lone element with a compound name.
_MACHINE_TAGS = (
    "system-reminder|system_reminder|local-command-[a-z]+|bash-stdout|bash-stderr|task-notification|ide_[a-z_]+|"
    "environment_context|environment_details|subagent_notification|user_instructions|turn_aborted|"
    "user_shell_command|user_action|goal_context|recommended_plugins|session_context|hook_context|"
    "user-prompt-submit-hook|teammate-message|system_instruction|additional_data|attached_files|skill|"
    "codex_internal_context|current_datetime|user_info"
)
_INJECTED = re.compile(rf"<({_MACHINE_TAGS})(?: [^<>\n]{{0,300}})?>")
_LONE_ELEMENT = re.compile(r"<([a-z]{1,30}(?:[-_][a-z]{1,30}){1,4})[ >]")
_TYPED_TAGS = ("user_query", "user_message", "user_request", "bash-input")
_IDE_REQUEST = "## My request for Codex:"
_REFERENCED_FILES = "--- Content from referenced files ---"


def summary_turn(text: str, ref: str) -> Turn:
    """Without the host's closing order to the model, which is not part of what it says."""
    order = _CARRY_ON.search(text, max(0, len(text) - 600))
    return Turn(
        "machine", without_analysis(text[: order.start()].rstrip() if order else text), ref, "summary"
    )


def user_turns(text: str, ref: str) -> Iterator[Turn]:
    """The turns in one block of text that has the user's role."""
    text = text.strip()
    if text.startswith(_SUMMARY_OPENINGS):
        yield summary_turn(text, ref)
        return
    if text.startswith(_MACHINE_OPENINGS) or _HOOK_OUTPUT.match(text):
        yield Turn("machine", text, ref)
        return
    typed, injected = _separate(text)
    if injected:
        yield Turn("machine", injected, ref)
    if typed:
        yield Turn("human", typed, ref)


def _separate(text: str) -> tuple[str, str]:
    injected = []
    if _IDE_REQUEST in text:
        context, _, text = text.rpartition(_IDE_REQUEST)
        injected.append(context)
    if _REFERENCED_FILES in text:
        text, _, files = text.partition(_REFERENCED_FILES)
        injected.append(files)
    typed, position = [], 0
    while opening := _INJECTED.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0 and opening.start():  # A tag that the human only mentions.
            break
        # What follows a notification is the harness's advice about it.
        end = len(text) if end < 0 or opening[1] == "task-notification" else end + len(closing)
        typed.append(text[position : opening.start()])
        injected.append(text[opening.start() : end])
        position = end
    rest = "".join([*typed, text[position:]]).strip()
    if rest.startswith("<"):
        rest, wrapped = _unwrap(rest)
        injected.append(wrapped)
    return rest, "\n".join(injected).strip()


def _unwrap(text: str) -> tuple[str, str]:
    if command := _inside(text, "command-name"):
        return f"{command} {_inside(text, 'command-args')}".strip(), ""
    for tag in _TYPED_TAGS:
        if typed := _inside(text, tag):
            return f"!{typed}" if tag == "bash-input" else typed, ""
    element = _LONE_ELEMENT.match(text)
    return ("", text) if element and text.endswith(f"</{element[1]}>") else (text, "")


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
