"""A handoff written as JSON or YAML under keys of its author's choosing."""

import json
import re
from collections.abc import Iterator
from typing import Any

from handover_tui.judge.protocol import LIKELY
from handover_tui.record.draft import Draft, DraftTask
from handover_tui.record.vocabulary import KINDS, RULE_KINDS, UNSPECIFIED
from handover_tui.sources.items import Items
from handover_tui.sources.source import Request
from handover_tui.system.errors import HandoverError
from handover_tui.system.limits import MAX_ITEMS
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

# What each key holds: a field of the task, an entry's kind, or an observation's role.
_KEYS = {
    "goal": "goal objective task mission request purpose",
    "task_id": "task_id ticket ticket_id",
    "scoring_rule": "completion_criteria acceptance_criteria success_criteria definition_of_done done_when",
    "decision": "decisions decision decisions_made key_decisions",
    "constraint": "constraints rules invariants requirements guardrails",
    "prohibition": "prohibitions do_not dont donts never forbidden",
    "permission": "permissions allowed",
    "promise": "promises promised commitments customer_was_told told_customer",
    "rejected_option": "tried attempts attempted failed failed_attempts rejected rejected_options dead_ends "
    "tried_and_rejected what_failed",
    "open_issue": "open open_issues open_questions unresolved unresolved_questions questions blockers risks "
    "known_issues unknowns uncertainties",
    "next_action": "next next_action next_actions next_step next_steps next_executable_step todo todos "
    "remaining remaining_tasks remaining_work what_remains pending_tasks human_actions_pending action_items",
    "status": "status current_state current_status done completed completed_tasks completed_work progress",
    "artefact": "artefacts artifacts changed_artifacts changed_artefacts files files_changed changed_files "
    "modified_files uncommitted_files links ids state evidence_references references",
    "test_state": "tests test_state test_status test_results verification",
    "revision": "source_revision revision commit git_commit branch",
    "transcript": "transcript transcript_id transcript_url session_id conversation_id predecessor",
}
_PLACES = {key: place for place, keys in _KEYS.items() for key in keys.split()}
_WRAPPERS = ("handoff", "handover", "escalation", "note")
_TEXT_KEYS = (
    "statement", "what", "decision", "action", "question", "name", "title", "description", "text", "task",
    "content", "approach", "option", "step", "issue", "rule", "path", "file",
)  # fmt: skip
_REASON_KEYS = ("rationale", "outcome", "reason", "why", "because", "result", "error")
_ONLY_IN_DRAFTS = ("exact", "environment_scope", "gaussian", "cell", "$schema")
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|\n')


def _spelled(key: str) -> str:
    return re.sub(r"[\s-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key[:80].strip())).lower()


def _fields(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if _spelled(key) in _WRAPPERS and isinstance(value, dict):
            yield from value.items()
        else:
            yield key, value


def is_loose(document: dict[str, Any]) -> bool:
    """Not if anything in it is spelled as only a draft is: a misspelled draft must be refused."""
    fields = dict(_fields(document))
    for key, value in fields.items():
        first = value[0] if isinstance(value, list) and value else value
        inner = first.keys() if isinstance(first, dict) else set()
        if key in _ONLY_IN_DRAFTS or inner >= {"task_id", "goal"} or inner >= {"kind", "statement"}:
            return False
    places = {_PLACES.get(_spelled(key)) for key in fields} - {None, "task_id"}
    return len(places) > 1


def read_loose(document: dict[str, Any], text: str, lines: dict[str, int] | None, request: Request) -> Draft:
    reader = _Reader(_string_lines(text) if lines is None else lines, request)
    # A single next step comes before a list of what remains.
    for key, value in sorted(_fields(document), key=lambda field: not _spelled(field[0]).startswith("next")):
        reader.read(key, value)
    reader.add_stray_rules()
    task = reader.task
    return reader.items.draft(
        DraftTask(
            task_id=task.get("task_id") or request.stem,
            goal=task.get("goal") or f"Continue the work in {request.name}",
            scoring_rule=task.get("scoring_rule") or UNSPECIFIED,
        ),
        "" if "goal" in task else "the file states no goal",
    )


def _string_lines(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    line = 1
    for token in _STRING.finditer(text):
        if token[0] == "\n":
            line += 1
        else:
            lines.setdefault(json.loads(token[0]) if "\\" in token[0] else token[0][1:-1], line)
    return lines


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {text}" for key, item in value.items() if (text := _flat(item)))
    if isinstance(value, list):
        return "; ".join(filter(None, map(_flat, value)))
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)


def _members(value: object) -> list[object]:
    """A list's items; a table's pairs, unless the table describes one thing."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and not any(_spelled(key) in _TEXT_KEYS for key in value):
        return [{key: item} for key, item in value.items()]
    return [value]


def _statement_and_reason(member: object, with_reason: bool) -> tuple[str, str]:
    if not isinstance(member, dict):
        return _flat(member), ""
    rest = {_spelled(key): item for key, item in member.items()}
    main = next((key for key in _TEXT_KEYS if rest.get(key)), None)
    if main is None or len(rest) != len(member):
        return _flat(member), ""
    statement = _flat(rest.pop(main))
    reason = next((_flat(rest.pop(key)) for key in _REASON_KEYS if with_reason and rest.get(key)), "")
    return f"{statement} ({details})" if (details := _flat(rest)) else statement, reason


class _Reader:
    def __init__(self, lines: dict[str, int], request: Request) -> None:
        self._lines, self._request = lines, request
        self.items = Items(request)
        self.task: dict[str, str] = {}
        self._unplaced: list[Passage] = []

    def read(self, key: str, value: object) -> None:
        place, text = _PLACES.get(_spelled(key)), _flat(value)
        if not text:
            return
        if place in ("goal", "task_id", "scoring_rule") and place not in self.task:
            self.task[place] = text
        elif place in (None, "goal", "task_id", "scoring_rule"):
            self._background(key, value, text)
        elif place:
            members = _members(value)
            if len(self.items) + len(members) > MAX_ITEMS:
                raise HandoverError(f"{self._request.name} has more than {MAX_ITEMS:,} items: split it")
            for member in members:
                self._add(place, key, member)

    def _add(self, place: str, key: str, member: object) -> None:
        statement, reason = _statement_and_reason(member, with_reason=place in KINDS)
        ref, why = self._ref(member, key), f'under "{key}"'
        if statement.lower().rstrip(".") in ("", "none", "n/a"):
            return
        if place == "promise":
            self.items.promise(statement, ref, why)
        elif place in KINDS:
            hard = place in ("constraint", "prohibition")
            self.items.entry(place, statement, ref, why, rationale=reason, blocking=hard)
        else:
            named = place == "revision" and _spelled(key) in ("branch", "commit")
            self.items.fact(place, f"{key} {statement}" if named else statement, ref)

    def _background(self, key: str, value: object, text: str) -> None:
        ref = self._ref(value, key)
        self.items.background(f"{key}: {text}", ref)
        block = len(self._unplaced)
        self._unplaced += [Passage(sentence, ref, block=block) for sentence in sentences(text)]

    def add_stray_rules(self) -> None:
        """Under a key that says nothing, a must or a never still binds."""
        verdicts = self._request.judge.label(self._unplaced, "note") if self._unplaced else []
        for passage, verdict in zip(self._unplaced, verdicts, strict=True):
            if verdict.label in RULE_KINDS and verdict.blocking and verdict.confidence >= LIKELY:
                self.items.entry(verdict.label, passage.text, passage.ref, verdict.why, blocking=True)

    def _ref(self, value: object, key: str) -> str:
        while isinstance(value, dict | list) and value:
            inner = list(value.values()) if isinstance(value, dict) else value
            value = next((item for item in inner if isinstance(item, str)), inner[0])
        line = self._lines.get(value) if isinstance(value, str) else None
        return f"{self._request.name}:{line or self._lines.get(key, 1)}"
