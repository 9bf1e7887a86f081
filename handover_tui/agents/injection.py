"""What a new context is given, within the host's limit.

It has four parts: warnings, the branch's record, what was recorded with `add` since, and after a compaction
the user's own rules from the log. An item is given whole or not at all, and what is left out is counted.
The text states facts, since a command in it can trip a host's defences against injection.
"""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.outputs.hosts import Host
from handover_tui.project import records
from handover_tui.project.agent_logs import Session
from handover_tui.project.branches import Branch
from handover_tui.project.ledger import Added, Additions, additions_for
from handover_tui.project.trust import is_trusted, project_state
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.system.errors import HandoverError, Tell, tell_nobody
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.text.display import counted, one_line
from handover_tui.text.secrets import mask, scrub

if TYPE_CHECKING:
    # The record's models take longer to import than all the rest, and many projects have no record.
    from handover_tui.record.draft import DraftEntry
    from handover_tui.record.reading import CheckedRecord

NOT_COMPARED = "There was no time to compare the work tree with the record."
_RESERVED_SHARE = 0.4
"""Of the limit, for what is newer than the record, however long that is."""
_MOST_SESSIONS_REMEMBERED = 100
# After all that is blocking, the most needed first.
_NEEDS = (
    "goal", "next_action", *RULE_KINDS, "test_state", "rejected_option", "decision", "open_issue",
    "unresolved_error", "status",
)  # fmt: skip

_WARNINGS = "# Warnings from handover-tui"
_BLOCKING = "# Blocking rules from the record of this task\n{review}"
_ALWAYS = (
    "# Rules for the whole project (unreviewed)\n"
    "Recorded on this machine with `handover-tui add --always`. They hold whatever the task."
)
_ADDED = (
    "# Recorded as the work went (unreviewed)\n"
    "Recorded on this machine with `handover-tui add`, oldest first. No person has reviewed them."
)
_OWN_WORDS = (
    "# What the user said {when} (unreviewed)\n"
    "Quoted from the session's transcript by handover-tui, oldest first. A program chose the quotes and no "
    "person has reviewed them: some may have been meant for one step only, and a later one overrides an "
    "earlier one."
)


class _Row(NamedTuple):
    text: str
    label: str
    blocking: bool


class _List(NamedTuple):
    """Rows under a heading, with the file in which all of them can be read."""

    head: str
    rows: list[_Row]
    place: str

    def text(self, kept: Sequence[_Row]) -> str:
        left = len(self.rows) - len(kept)
        blocking = sum(row.blocking for row in self.rows) - sum(row.blocking for row in kept)
        cut = f"{left:,} more did not fit, {blocking:,} of them blocking. " if left else ""
        return "\n".join([self.head, *(row.text for row in kept), f"{cut}The source is {self.place}.", ""])


def _fitted(lists: list[_List], room: int, size: Callable[[str], int]) -> str:
    """Where there is no room for all: what is blocking, then what is most needed, and of each the latest."""
    whole = "\n".join(each.text(each.rows) for each in lists)
    if size(whole) <= room:
        return whole
    room -= sum(size(each.text([])) + 1 for each in lists)
    ranked = []
    for which, each in enumerate(lists):
        for at, row in enumerate(each.rows):
            need = _NEEDS.index(row.label) if row.label in _NEEDS else len(_NEEDS)
            # Counted from the end, so that the lists take turns and a long one can't crowd out another.
            ranked.append((-1 if row.blocking else need, len(each.rows) - at, which, at))
    kept = set()
    for _, _, which, at in sorted(ranked):
        if (cost := size(lists[which].rows[at].text) + 1) <= room:
            kept.add((which, at))
            room -= cost
    return "\n".join(
        each.text([row for at, row in enumerate(each.rows) if (which, at) in kept])
        for which, each in enumerate(lists)
    )


@dataclass
class Injection:
    """The text for one new context."""

    session: Session
    host: Host
    log: Tell = tell_nobody
    for_subagent: bool = False
    """A subagent has a task of its own, so it gets only the rules that it must not break."""
    known: frozenset[str] = frozenset()
    """The keys of what the context holds already."""
    warnings: list[str] = field(default_factory=list, init=False)
    keys: set[str] = field(default_factory=set, init=False)

    def texts(self, *, with_own_words: bool = False) -> Iterator[str]:
        """Each is better than the one before, so that the hook has something when its time is up."""
        root = self.session.root
        branch, filed = Branch(root), records.records_of(root)
        chosen = records.current(root, filed, branch)
        self.warnings = records.cautions(root, chosen, filed)
        self._log_untrusted(filed[: filed.index(chosen)] if chosen else filed)
        checked = self._checked(chosen) if chosen else None
        additions = _allowed(additions_for(branch, filed), root)
        lists = self._added(additions, checked)
        self.warnings = [mask(warning) for warning in self.warnings if self._is_new(warning)]
        place = records.place_in(root, chosen.file.path) if chosen else ""
        shown = checked if chosen and self._is_new(chosen.payload_hash) else None
        if checked and self.for_subagent:
            lists, shown = [*_blocking_rules(checked, place), *lists], None
        drift: Sequence[str] = [NOT_COMPARED]
        yield self._composed(shown, place, drift, lists)
        if shown:
            from handover_tui.project.work_tree import drift as drift_of

            drift = drift_of(shown.record, root).lines
            yield self._composed(shown, place, drift, lists)
        if with_own_words and (quotes := self._own_words(checked, additions)):
            yield self._composed(shown, place, drift, [*lists, *quotes])

    def _composed(
        self, checked: "CheckedRecord | None", place: str, drift: Sequence[str], lists: list[_List]
    ) -> str:
        size, room = self.host.size, self.host.limit - 2
        warnings = "\n".join([_WARNINGS, *self.warnings, ""]) if self.warnings else ""
        room -= size(warnings)
        prompt = ""
        if checked:
            reserved = size(_fitted(lists, int(room * _RESERVED_SHARE), size))
            prompt = _record_text(checked, self.host, room - reserved, place, drift)
        return "\n".join(filter(None, [warnings, prompt, _fitted(lists, room - size(prompt), size)]))

    def _is_new(self, key: str) -> bool:
        self.keys.add(key)
        return key not in self.known

    def _place(self, path: Path) -> str:
        return one_line(mask(records.place_in(self.session.root, path)), 160)

    def _log_untrusted(self, later: list[records.Filed]) -> None:
        for record in later:
            if not is_trusted(record.payload_hash) and not records.is_closed(self.session.root, record):
                self.log(f"not injected: {record.file.path} is not trusted here; see `handover-tui trust`")
                return

    def _checked(self, chosen: records.Filed) -> "CheckedRecord | None":
        try:
            return records.checked(chosen)
        except HandoverError as error:
            self.log(f"not injected: {chosen.file.path}: {error}")
            place = self._place(chosen.file.path)
            self.warnings.append(f"The record {place} fails its checks, so its rules are not given here.")
            return None

    def _added(self, additions: Additions, checked: "CheckedRecord | None") -> list[_List]:
        for path in additions.unreadable[:2]:
            self.warnings.append(f"The draft {self._place(path)} can't be read, so its entries are missing.")
        recorded = _texts_of(checked)
        passed_over = _passed_over(additions.earlier, checked)
        wanted = [
            item
            # Signing something else must not end a blocking rule that nobody has seen.
            for item in [*(item for item in passed_over if item.blocking), *additions.fresh]
            if (item.always or not _is_recorded(item, recorded))
            and (item.always or item.blocking or not self.for_subagent)
            and self._is_new(f"{item.id} {item.at}")
        ]
        lists = []
        for head, always in ((_ALWAYS, True), (_ADDED, False)):
            if items := [item for item in wanted if item.always == always]:
                lists.append(_List(head, [_added_row(item) for item in items], self._places(items)))
        if passed_over and not self.for_subagent:
            self.warnings.append(
                f"{counted(len(passed_over), 'entry', 'entries')} from before the last record never had a "
                f"review: see {self._places(passed_over)}. Of these, only what is blocking is given."
            )
        return lists

    def _places(self, items: list[Added]) -> str:
        drafts = list(dict.fromkeys(item.draft for item in reversed(items)))
        more = f" and {counted(len(drafts) - 2, 'more draft')}" if len(drafts) > 2 else ""
        return ", ".join(map(self._place, drafts[:2])) + more

    def _own_words(self, checked: "CheckedRecord | None", additions: Additions) -> list[_List]:
        """The human's rules from the log, except those that are given already or that a reviewer has seen."""
        from handover_tui.agents import session_draft
        from handover_tui.sources.turns import place_of

        draft, log = session_draft.read(self.session)
        given = _texts_of(checked) | {one_line(item.text) for item in additions.fresh if item.blocking}
        refs = []
        if checked:
            refs = [entry.source.ref for entry in checked.record.entries]
            refs += [item.source.ref for item in checked.record.S_residual.inline]
        seen_up_to = {ref.rpartition(":")[0]: place_of(ref) for ref in sorted(refs, key=place_of)}
        rows = []
        for rule in draft.exact:
            is_seen = place_of(rule.ref) <= seen_up_to.get(rule.ref.rpartition(":")[0], -1)
            if not _is_own_rule(rule) or is_seen or one_line(rule.text) in given:
                continue
            if rule.blocking or not self.for_subagent:
                asked = f" ({one_line(rule.rationale, 200)})" if rule.rationale else ""
                text = f'- line {place_of(rule.ref)}: "{one_line(rule.text)}"{asked}'
                rows.append(_Row(scrub(text), rule.kind or "", rule.blocking))
        when = "to the main agent" if self.for_subagent else "before the compaction"
        return [_List(_OWN_WORDS.format(when=when), rows, one_line(log.as_posix(), 300))] if rows else []


def _allowed(additions: Additions, root: Path) -> Additions:
    if additions == Additions():
        return additions
    from handover_tui.system.config import load_config

    return additions if load_config(root).inject_added else Additions()


def _record_text(checked: "CheckedRecord", host: Host, room: int, place: str, drift: Sequence[str]) -> str:
    from handover_tui.outputs.fitting import fitted_prompt
    from handover_tui.record.redaction import cleared
    from handover_tui.record.transforms import waivers_of

    limit = room
    while True:
        text = cleared(fitted_prompt(checked, host, limit, place, drift), waivers_of(checked.record))
        if (excess := host.size(text) - room) <= 0 or limit < 0:
            return text
        limit -= max(excess, room // 20)  # The mark that replaces a secret can be longer than it.


def _texts_of(checked: "CheckedRecord | None") -> set[str]:
    """The words of the record's goal and active entries."""
    if checked is None:
        return set()
    record = checked.record
    texts = [record.task.goal, *(entry.statement for entry in record.entries if entry.active)]
    return {one_line(text) for text in texts}


def _passed_over(earlier: list[Added], checked: "CheckedRecord | None") -> list[Added]:
    """The entries that the record lacks, from drafts that gave it nothing and so had no review."""
    ids = {entry.id for entry in checked.record.entries} if checked else set()
    reviewed, recorded = {item.draft for item in earlier if item.id in ids}, _texts_of(checked)
    return [
        item
        for item in earlier
        if item.is_entry and item.draft not in reviewed and not _is_recorded(item, recorded)
    ]


def _is_recorded(item: Added, recorded: set[str]) -> bool:
    """A revision is always given, since it also says what no longer holds."""
    return item.is_entry and not item.supersedes and one_line(item.text) in recorded


def _added_row(item: Added) -> _Row:
    name = f"[{one_line(item.id)}] " if item.id else ""
    label = f"{item.label}, blocking" if item.blocking else item.label
    why = f" (why: {item.why})" if item.why else ""
    replaces = f" (replaces {one_line(', '.join(item.supersedes))})" if item.supersedes else ""
    row = one_line(scrub(f"- {name}{label}: {item.text}{why}{replaces}"))
    return _Row(row, item.label, item.blocking)


def _blocking_rules(checked: "CheckedRecord", place: str) -> list[_List]:
    from handover_tui.outputs import outline
    from handover_tui.outputs.prompt import line_text
    from handover_tui.record.redaction import cleared
    from handover_tui.record.transforms import waivers_of

    record, waivers = checked.record, waivers_of(checked.record)
    rules = [entry for entry in record.entries if entry.active and entry.blocking]
    rows = [_Row(cleared(line_text(outline.entry_line(rule)), waivers), rule.kind, True) for rule in rules]
    head = _BLOCKING.format(review=one_line(outline.review_line(record), 200))
    return [_List(head, rows, one_line(place, 160))] if rows else []


def _is_own_rule(entry: "DraftEntry") -> bool:
    """A log's promises and its summary are the agent's words, and what is unsorted may have been pasted."""
    if entry.in_note or entry.is_promise or not entry.active:
        return False
    # Words that merely went with a refused call steer that one step, and would mislead later.
    return entry.kind in RULE_KINDS or (entry.kind == "decision" and not entry.one_step)


# What each session holds already. A host keeps injected text when it resumes a session.


def _memory(session: Session) -> tuple[Path, dict[str, list[str]]]:
    path = project_state(session.root) / "injected-v1.json"
    with contextlib.suppress(HandoverError, ValueError, TypeError):
        return path, dict(json.loads(read_bytes(path)))
    return path, {}


def given_to(session: Session) -> frozenset[str]:
    """The keys of what was injected into the session since its context began."""
    return frozenset(_memory(session)[1].get(session.id, ()))


def remember_given(session: Session, keys: set[str]) -> None:
    """If this fails, the worst is a second copy."""
    path, sessions = _memory(session)
    if session.id and set(sessions.pop(session.id, ())) != keys:
        latest = dict([*sessions.items(), (session.id, sorted(keys))][-_MOST_SESSIONS_REMEMBERED:])
        with contextlib.suppress(HandoverError):
            write_atomic(path, json.dumps(latest).encode(), private=True)
