"""A record's prompt within a host's limit. A part is given whole or not at all, and what is cut is named."""

from collections.abc import Sequence

from handover_tui.outputs import outline
from handover_tui.outputs.escaping import fence_for
from handover_tui.outputs.hosts import Host
from handover_tui.outputs.outline import CarriedNote, Line, Section
from handover_tui.outputs.prompt import (
    LEFT_OUT,
    as_in_prompt,
    line_text,
    note_text,
    quoted,
    render_prompt,
    section_text,
    without_secrets,
)
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord
from handover_tui.text.display import one_line

_SECTION_ORDER = (
    outline.BLOCKING, outline.BINDING, outline.OPEN, outline.NEXT,
    outline.STATE, outline.STATISTICS, outline.EVIDENCE, outline.STORED,
)  # fmt: skip
# What a section of the note is needed for, the most needed first.
_NEEDS = (
    "next_action", "prohibition", "constraint", "permission", "open_issue", "test_state", "status",
    "decision", "rejected_option", "revision", "artefact",
)  # fmt: skip
_FROM_CUT_SECTIONS = "From sections of the note that did not fit."
_LONGEST_FIRST_FIELD = 1500
_MOST_NAMED = 16


def fitted_prompt(
    checked: CheckedRecord, host: Host, limit: int, place: str, drift: Sequence[str] = ()
) -> str:
    """The prompt in at most `limit` of the host's units. `place` says where the whole record is."""
    place = one_line(place, 400)
    prompt = render_prompt(checked, drift=drift)
    for text in (f"{prompt}\nThis record is in {place}.\n", prompt):
        if host.size(text) <= limit:
            return text
    room = limit
    while True:
        text = without_secrets(_Abridgement(checked, host, place, drift).within(room), checked.record)
        # What stands in for a secret may be longer than it.
        if (excess := host.size(text) - limit) <= 0 or room <= 0:
            return text
        room -= max(excess, 50)


class _Abridgement:
    """Spends the room on the goal, the blocking entries, the rest of the head, and then the note."""

    def __init__(self, checked: CheckedRecord, host: Host, place: str, drift: Sequence[str]) -> None:
        self._record, self._size, self._place = checked.record, host.size, place
        self._note = CarriedNote(checked)
        self._sections = outline.sections(checked, self._note)
        title, review = outline.title(self._record), outline.review_line(self._record)
        self._head = [f"# {one_line(title, 200)}\n{one_line(review, 200)}"]
        if drift:
            # The count of what changed comes first in each line, so that is what a cut keeps.
            width = 1500 // len(drift) // (1 if all(map(str.isascii, drift)) else 3)
            self._head.append(section_text(outline.drift_section(one_line(text, width) for text in drift)))
        fields = outline.task_fields(self._record, self._note)
        self._fields = [f"{name}: {quoted(text)}" for name, text in fields]
        self._total = len(self._fields) + sum(len(section.lines) for section in self._sections)
        self._room = self._blocking_left = 0
        self._given_fields: list[str] = []
        self._given: dict[str, list[Line]] = {}
        self._given_sections: set[int] = set()
        self._rescued: list[Line] = []

    def within(self, limit: int) -> str:
        longest_names = sorted(self._note.sections, key=lambda section: -self._size(_name(section)))
        notice = self._left_out(self._total, self._total, longest_names)
        self._room = limit - self._size("\n\n".join([*self._head, notice])) - 12
        if self._spend_on_head() and self._note:
            self._spend_on_note()
        cut = [each for at, each in enumerate(self._note.sections) if at not in self._given_sections]
        kept = [self._note.sections[at] for at in sorted(self._given_sections)]
        left = self._total - len(self._given_fields) - sum(map(len, self._given.values()))
        parts = [*self._head, "\n".join(field for field in self._fields if field in self._given_fields)]
        for section in self._sections:
            if section.title in self._given:
                parts.append(section_text(section._replace(lines=self._given[section.title])))
        if self._rescued:
            parts.append(self._rescued_text(self._rescued))
        if kept:
            parts.append(note_text(outline.joined(kept)))
        if left or cut:
            parts.append(self._left_out(left, self._blocking_left, cut))
        return "\n\n".join(filter(None, parts)) + "\n"

    def _take(self, cost: int) -> bool:
        if cost > self._room:
            return False
        self._room -= cost
        return True

    def _give_fields(self, fields: list[str]) -> None:
        for field in fields:
            if field not in self._given_fields and self._take(self._size(field) + 1):
                self._given_fields.append(field)

    def _cost(self, section: Section, line: Line) -> int:
        cost = self._size(line_text(line)) + 1
        if section.title not in self._given:
            cost += self._size(section_text(section._replace(lines=[]))) + 3
        return cost

    def _give(self, section: Section, line: Line) -> bool:
        fits = self._take(self._cost(section, line))
        if fits:
            self._given.setdefault(section.title, []).append(line)
        return fits

    def _spend_on_head(self) -> bool:
        """False if blocking entries of an ordinary size were crowded out: nothing lesser is given then."""
        ids = {one_line(entry.id) for entry in self._record.entries if entry.active and entry.blocking}
        blocking, others = [], []
        for section in sorted(self._sections, key=lambda section: _SECTION_ORDER.index(section.title)):
            for line in section.lines:
                if section.title != outline.NEXT and not section.is_data and line.id in ids:
                    blocking.append((section, line))
                else:
                    others.append((section, line))
        # A short goal makes sense of the rest. All else waits until each blocking entry has had its chance.
        if self._size(self._fields[0]) <= _LONGEST_FIRST_FIELD:
            self._give_fields(self._fields[:1])
        whole_room, crowded = self._room, False
        for section, line in blocking:
            if not self._give(section, line):
                self._blocking_left += 1
                crowded = crowded or self._cost(section, line) <= whole_room // 2
        if crowded:
            return False
        self._give_fields(self._fields)
        for section, line in others:
            self._give(section, line)
        return True

    def _spend_on_note(self) -> None:
        """A section that does not fit leaves its next actions and entries in its place."""
        # The fence is as long as the whole note needs, at most.
        frame = self._size(note_text("`" * (len(fence_for(self._note.text)) - 1))) + 2
        if not self._take(frame):
            return
        listed = {line.id for section in self._sections for line in section.lines}
        marked = _marked(self._record, self._note)

        def need(at: int) -> tuple[int, int]:
            return min((_NEEDS.index(what) for what, _ in marked[at]), default=len(_NEEDS)), at

        for at in sorted(range(len(marked)), key=need):
            if self._take(self._size(as_in_prompt(self._note.sections[at])) + 1):
                self._given_sections.add(at)
                continue
            for what, line in sorted(marked[at], key=lambda pair: _NEEDS.index(pair[0])):
                if _NEEDS.index(what) <= _NEEDS.index("open_issue") and line.id not in listed:
                    self._rescue(line._replace(fields=()))

    def _rescue(self, line: Line) -> None:
        cost = self._size(line_text(line)) + 1
        if self._take(cost if self._rescued else cost + self._size(self._rescued_text([])) + 2):
            self._rescued.append(line)

    @staticmethod
    def _rescued_text(lines: list[Line]) -> str:
        return "\n".join(["## Also in the note", _FROM_CUT_SECTIONS, *map(line_text, lines)])

    def _left_out(self, left: int, blocking: int, cut: Sequence[str]) -> str:
        lines = [LEFT_OUT]
        if cut:
            names = [_name(section) for section in cut[:_MOST_NAMED]]
            more = f"; and {len(cut) - len(names)} more" if len(cut) > len(names) else ""
            lines.append(f"These sections of the note are in {self._place}: {'; '.join(names)}{more}.")
        if left:
            which = f"{blocking} of them blocking" if blocking else "none blocking"
            lines.append(f"{left} more of the record's {self._total} items, {which}, are in {self._place}.")
        return "\n".join(lines) + " `handover-tui render` prints all of that file."


def _name(section: str) -> str:
    return one_line(section.lstrip().partition("\n")[0].strip("#*: "), 40)


def _marked(record: Record, note: CarriedNote) -> list[list[tuple[str, Line]]]:
    """For each section of the note, the items that it says, each with its kind or role."""
    items: list[tuple[str, Line]] = [
        (one.kind, outline.entry_line(one)) for one in record.entries if one.active
    ]
    items += [(one.role, outline.observation_line(one, one.content)) for one in record.S_residual.inline]
    marked: list[list[tuple[str, Line]]] = [[] for _ in note.sections]
    for what, line in items:
        if what in _NEEDS and (at := note.section_of(line.text)) is not None:
            marked[at].append((what, line))
    return marked
