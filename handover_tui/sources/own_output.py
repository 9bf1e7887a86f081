"""Our own prompt and Markdown, read back: the same entries, and none of the boilerplate."""

import re
from dataclasses import dataclass, field

from handover_tui.judge import judge_for
from handover_tui.judge.protocol import Judge
from handover_tui.record.draft import (
    Draft,
    DraftBudget,
    DraftEntry,
    DraftObservation,
    DraftTask,
    Item,
    ReviewLog,
)
from handover_tui.record.vocabulary import KINDS, NOTE, REASONS, UNSORTED, UNSPECIFIED
from handover_tui.system.config import Config

_TITLE = re.compile(r"\s*+# Handover record: (.*), hop (\d{1,9}) *\n")
_TASK_NAMES = r"Goal|Goal \(inferred\)|Done when|Answer as|Later input|Environment|Invalidated by|Not read"
_FIELD_NAMES = "reason|outcome|source|valid|file"
_LABEL = r"(?P<label>\w+(?:, \w+){0,2})"
_PROMPT = (
    re.compile(rf"({_TASK_NAMES}): ?(.*)"),
    re.compile(rf"- \[(?P<id>.{{0,200}}?)\] {_LABEL}: ?(?P<text>.*)"),
    re.compile(rf"  ({_FIELD_NAMES}): ?(.*)"),
)
_MARKDOWN = (
    re.compile(rf"\*\*({_TASK_NAMES}):\*\* ?(.*)"),
    re.compile(rf"- \*\*{_LABEL}\*\* \((?P<id>.{{0,200}}?)\): ?(?P<text>.*)"),
    re.compile(rf"  - ({_FIELD_NAMES}): ?(.*)"),
)
_NOTE_FENCE = re.compile(r"(`{3,})markdown")
_BOILERPLATE = re.compile(r"# Handover record: .*|Signed off by .*|```(?:data)?|- (?:Size: b.?_act|Log:) .*")


@dataclass
class _Found:
    id: str
    label: list[str]
    ref: str
    texts: dict[str, list[str]] = field(default_factory=dict)

    def get(self, name: str) -> str | None:
        return "\n".join(self.texts[name]) if name in self.texts else None


def read_own_output(text: str, name: str, config: Config, judge: Judge | None = None) -> Draft | None:
    """None if the text is not ours. Its carried note, and whatever a person added, is read as a note."""
    title = _TITLE.match(text[:2000])
    if not title:
        return None
    from handover_tui.outputs.escaping import from_markdown_text
    from handover_tui.outputs.markdown import MARKER
    from handover_tui.outputs.outline import INFERRED_GOAL

    is_markdown = MARKER in text[:2100]
    task, found, added = _scan(text.split("\n"), name, is_markdown)
    inferred = task.get(INFERRED_GOAL)
    goal = task.get("Goal") if inferred is None else inferred
    if goal is None:
        return None
    draft = Draft(
        task=DraftTask.model_validate(
            {
                "task_id": from_markdown_text(title[1]) if is_markdown else title[1],
                "hop_index": int(title[2]),
                "goal": goal,
                "scoring_rule": task.get("Done when") or UNSPECIFIED,
                "target_form": task.get("Answer as") or "text",
                "later_input_law_description": task.get("Later input") or UNSPECIFIED,
            }
        ),
        budget=DraftBudget(limit_act=config.limit_act, limit_tot=config.limit_tot),
        review=ReviewLog(
            goal_why="" if inferred is None else "inferred", unread=task.texts.get("Not read", [])
        ),
    )
    scope = draft.environment_scope.but(
        stable=task.get("Environment") is None, invalidated_by=task.texts.get("Invalidated by", [])
    )
    items = [_item(each) for each in found if each.label != ["drift"]]
    draft = draft.but(environment_scope=scope).with_items(items)
    if not added.strip():
        return draft
    from handover_tui.sources.notes import draft_note

    return _with_note(draft, draft_note(added, name, None, config, judge or judge_for(config)).draft)


def _with_note(head: Draft, note: Draft) -> Draft:
    """The head's items, and those of the note that it does not repeat."""
    said, listed = {item.text for item in note.items}, {item.text for item in head.items}
    items: list[Item] = [item.but(in_note=item.text in said) for item in head.items]
    for item in note.items:
        if isinstance(item, DraftObservation) and item.role == NOTE:
            items.append(item)
        elif item.text not in listed:
            is_promise = isinstance(item, DraftEntry) and item.is_promise
            is_free = is_promise and all(item.id != each.id for each in head.exact)
            items.append(item.but(id=item.id if is_free else None, passages=[]))
    if head.task.scoring_rule == UNSPECIFIED:
        head = head.but(task=head.task.but(scoring_rule=note.task.scoring_rule))
    return head.with_items(items)


def _scan(lines: list[str], name: str, is_markdown: bool) -> tuple[_Found, list[_Found], str]:
    """The task's fields, the items, and the lines that are not ours (in place, among blank ones)."""
    from handover_tui.outputs import markdown, outline, prompt
    from handover_tui.outputs.escaping import from_markdown_text

    task_line, item_line, field_line = _MARKDOWN if is_markdown else _PROMPT
    plain = from_markdown_text if is_markdown else str
    ours = {markdown.MARKER, prompt.LATER_INPUT, outline.UNREVIEWED, *outline.INTRODUCTIONS.values()}
    ours |= {
        outline.UNREVIEWED_RULES,
        outline.FIRST_STATE_INTRODUCTION,
        *outline.OUTSIDE_INTRODUCTIONS.values(),
    }
    ours |= {f"## {title}" for title in (*outline.INTRODUCTIONS, markdown.ABOUT)}
    task, found, added = _Found("", [], name), list[_Found](), [""] * len(lines)
    current: list[str] = []
    fence = note_fence = title = ""
    for number, line in enumerate(lines):
        if note_fence:
            if line.rstrip() == note_fence:
                note_fence = ""
            else:
                added[number] = prompt.as_in_note(line)
        elif title == outline.THE_NOTE and (match := _NOTE_FENCE.fullmatch(line.rstrip())):
            note_fence, title = match[1], ""
        elif fence:
            if line.rstrip() == fence:
                fence = ""
            else:
                current.append(line[2:])
        elif is_markdown and current == [""] and re.fullmatch(r"  `{3,}", line.rstrip()):
            fence = line.rstrip()
            current.clear()
        elif current and line.startswith(prompt.CONTINUED.rstrip()):
            current.append(line[len(prompt.CONTINUED) :])
        elif not found and (match := task_line.fullmatch(line)):
            current = task.texts[match[1]] = [plain(match[2])]
        elif match := item_line.fullmatch(line):
            current = [plain(match["text"])]
            label = match["label"].split(", ")
            if title == outline.BLOCKING:
                label.append("blocking")
            found.append(_Found(plain(match["id"]), label, f"{name}:{number + 1}", {"text": current}))
        elif found and (match := field_line.fullmatch(line)):
            current = found[-1].texts[match[1]] = [plain(match[2])]
        elif line.rstrip() in ours:
            title = line.rstrip().removeprefix("## ") if line.startswith("## ") else title
        elif not _BOILERPLATE.fullmatch(line.rstrip()):
            added[number] = line
    return task, found, "\n".join(added)


def _item(found: _Found) -> Item:
    from handover_tui.outputs.outline import usual_reason

    kind, *flags = found.label
    fields: dict[str, object] = {"id": found.id, "source_ref": found.get("source") or found.ref}
    if kind in (*KINDS, UNSORTED):
        fields |= {
            "kind": None if kind == UNSORTED else kind,
            "statement": found.get("text"),
            "rationale": found.get("reason") or found.get("outcome"),
            "blocking": "blocking" in flags,
            "status": next((flag for flag in flags if flag in ("adopted", "rejected", "open")), None),
        }
        return DraftEntry.model_validate(fields)
    stored = f" (stored as {found.get('file')})" if found.get("file") else ""
    fields |= {
        "role": kind,
        "content": f"{found.get('text')}{stored}",
        "reason": next((flag for flag in flags if flag in REASONS), usual_reason(kind)),
        "validity": found.get("valid"),
    }
    return DraftObservation.model_validate(fields)
