"""What a new context is given, within the host's limit. An item is given whole or not at all."""

from collections.abc import Sequence
from pathlib import Path

from handover_tui.outputs import outline
from handover_tui.outputs.hosts import Host
from handover_tui.outputs.outline import Line, Section
from handover_tui.outputs.prompt import line_text, quoted, render_prompt, section_text
from handover_tui.record.draft import Draft, DraftEntry
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.sources.turns import place_of
from handover_tui.text.display import counted, one_line

NOT_COMPARED = "There was no time to compare the work tree with the record."
OVERTAKEN = "This task has a later record, which is not given here because this machine does not trust it."
_SECTION_ORDER = (outline.BINDING, outline.OPEN, outline.STATE, outline.STATISTICS, outline.EVIDENCE)
_LONGEST_FIRST_FIELD = 1500
_GROUPS = {"\n## Rules": RULE_KINDS, "\n## Choices": ("decision",)}
_OWN_WORDS = (
    "# What the user said before the compaction (unreviewed)\n"
    "Quoted from this session's transcript by handover-tui, oldest first. A program chose the quotes and no "
    "person has reviewed them: some may have been meant for one step only, and a later one overrides an "
    "earlier one."
)


def record_context(checked: CheckedRecord, path: Path, drift: Sequence[str], host: Host) -> str:
    place = one_line(path.as_posix(), 400)
    prompt = render_prompt(checked, drift=drift)
    for text in (f"{prompt}\nThis record is in {place}.\n", prompt):
        if host.size(text) <= host.limit:
            return text
    return _abridged(checked, place, drift, host)


def _abridged(checked: CheckedRecord, place: str, drift: Sequence[str], host: Host) -> str:
    record, sections = checked.record, outline.sections(checked)
    head = [f"# {one_line(outline.title(record), 200)}\n{one_line(outline.review_line(record), 200)}"]
    if drift:
        # The count of what changed comes first in each line, so that is what a cut keeps.
        width = 1500 // len(drift) // (1 if all(map(str.isascii, drift)) else 3)
        changes = [Line(str(number), "drift", one_line(text, width)) for number, text in enumerate(drift, 1)]
        head.append(section_text(Section(outline.DRIFT, changes)))
    fields = [f"{name}: {quoted(text)}" for name, text in outline.task_fields(record)]
    blocking = {one_line(entry.id) for entry in record.entries if entry.active and entry.blocking}

    def is_blocking(section: Section, line: Line) -> bool:
        return not section.is_data and line.id in blocking

    def rank(section: Section, line: Line) -> int:
        if is_blocking(section, line):
            return -1
        return _SECTION_ORDER.index(section.title) if section.title in _SECTION_ORDER else len(_SECTION_ORDER)

    lines = sorted(
        ((section, line) for section in sections for line in section.lines), key=lambda at: rank(*at)
    )
    total = len(lines) + len(fields)
    room = host.limit - host.size("\n\n".join([*head, _left_out(total, total, total, place)])) - 8
    given: list[str] = []
    kept: dict[str, list[Line]] = {}

    def give_fields(longest: int) -> None:
        nonlocal room
        for field in fields:
            if field not in given and (cost := host.size(field) + 1) <= min(room, longest):
                given.append(field)
                room -= cost

    # A short goal makes sense of the rest. All else waits until each blocking entry has had its chance.
    if host.size(fields[0]) <= _LONGEST_FIRST_FIELD:
        given.append(fields[0])
        room -= host.size(fields[0]) + 1
    whole_room, crowded, blocking_left = room, False, 0
    for section, line in lines:
        if not is_blocking(section, line):
            if crowded:
                break
            give_fields(room)
        cost = host.size(line_text(line)) + 1
        if section.title not in kept:
            cost += host.size(section_text(Section(section.title, []))) + 2
        if cost <= room:
            kept.setdefault(section.title, []).append(line)
            room -= cost
        elif is_blocking(section, line):
            blocking_left += 1
            crowded |= cost <= whole_room // 2
    give_fields(0 if crowded else room)
    left = total - len(given) - sum(map(len, kept.values()))
    parts = [
        *head,
        "\n".join(field for field in fields if field in given),
        *(section_text(Section(each.title, kept[each.title])) for each in sections if each.title in kept),
        _left_out(left, total, blocking_left, place) if left else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _left_out(left: int, total: int, blocking: int, place: str) -> str:
    which = f"{blocking} of them blocking" if blocking else "none blocking"
    return (
        f"## Left out for lack of room\n{left} more of the record's {total} items, {which}, are in {place}. "
        "`handover-tui render` prints all of that file."
    )


def with_own_words(context: str, draft: Draft, record: Record | None, log: Path, host: Host) -> str:
    """Adds the human's rules from a log's draft, except those that the record's reviewer has seen."""
    rules = [entry for entry in draft.exact if _is_own_rule(entry)]
    if record:
        refs = [entry.source.ref for entry in record.entries]
        refs += [item.source.ref for item in record.S_residual.inline]
        reviewed = {ref.rpartition(":")[0]: place_of(ref) for ref in sorted(refs, key=place_of)}
        known = {" ".join(entry.statement.split()) for entry in record.entries}
        rules = [
            rule
            for rule in rules
            if " ".join(rule.text.split()) not in known
            and place_of(rule.ref) > reviewed.get(rule.ref.rpartition(":")[0], -1)
        ]
    place = one_line(log.as_posix(), 400)
    head = f"{context}\n{_OWN_WORDS}" if context else _OWN_WORDS
    room = host.limit - host.size("\n".join([head, *_GROUPS, _where(len(rules), place), ""]))
    kept = set()
    # Where there is no room for all: hard rules, then other rules, and of each the latest.
    ranks = [(not rule.blocking, rule.kind == "decision", -index) for index, rule in enumerate(rules)]
    for index in sorted(range(len(rules)), key=ranks.__getitem__):
        if (cost := host.size(_quote(rules[index])) + 1) <= room:
            kept.add(index)
            room -= cost
    if not kept:
        return context
    lines = [head]
    for title, kinds in _GROUPS.items():
        if quotes := [
            _quote(rule) for index, rule in enumerate(rules) if index in kept and rule.kind in kinds
        ]:
            lines += [title, *quotes]
    return "\n".join([*lines, _where(len(rules) - len(kept), place), ""])


def _is_own_rule(entry: DraftEntry) -> bool:
    """A log's promises are the agent's, and what is unsorted may have been pasted."""
    if entry.kind == "decision":
        # Words that merely went with a refused call steer that one step, and would mislead later.
        return not entry.one_step
    return entry.kind in RULE_KINDS and not entry.is_promise


def _quote(rule: DraftEntry) -> str:
    asked = f" ({one_line(rule.rationale, 200)})" if rule.rationale else ""
    return f'- line {place_of(rule.ref)}: "{quoted(rule.statement)}"{asked}'


def _where(left: int, place: str) -> str:
    more = f"{counted(left, 'more quote')} did not fit. " * bool(left)
    return f"\n{more}The source is {place}."
