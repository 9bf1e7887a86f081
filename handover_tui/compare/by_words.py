"""From a note to the next handoff, or across a fresh start. Entries are followed by their words."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from handover_tui.compare.hop import Hop
from handover_tui.compare.hop_findings import Finding, Problem
from handover_tui.compare.passages import paragraphs_of_draft
from handover_tui.compare.threads import BINDING_KINDS, Carried, Cell, Thread
from handover_tui.compare.tracing import Sought, Trace, Tracer, forbids_by_kind
from handover_tui.judge.offline.changes import Change, compare
from handover_tui.judge.offline.terms import overlap, plain, terms
from handover_tui.record.model import Entry
from handover_tui.sources.turns import place_of
from handover_tui.text.secrets import REDACTED, find_secrets, redact

if TYPE_CHECKING:
    from handover_tui.record.draft import DraftEntry

_MOST_IN_A_PARAGRAPH = 50

Lost = dict[str, Thread]
"""Threads that ended, by their words, so that one that comes back is known."""


class WordFollower:
    def __init__(self, place: int, before: Hop | None, hop: Hop, findings: list[Finding], lost: Lost) -> None:
        self._place, self._before, self._hop, self._findings, self._lost = place, before, hop, findings, lost
        self._layout = hop.layout
        self._reported: set[tuple[str, str]] = set()
        self._unclaimed = dict(enumerate(hop.entries))
        self._carried: list[Carried] = []

    def follow(self, held: list[Carried]) -> list[Carried]:
        settled = self._same_entries(held)
        if None in settled:
            sought = [Sought(one.text, one.context, forbids_by_kind(one.entry.kind)) for one in held]
            traces = self._tracer().trace_all(sought)
        for at, (one, number) in enumerate(zip(held, settled, strict=True)):
            if number is not None:
                self._keep(one, number)
            elif (trace := traces[at]) is not None:
                self._continue(one, trace)
            else:
                self._end(one)
        for entry in self._unclaimed.values():
            self._begin(entry)
        return self._carried

    def _same_entries(self, held: list[Carried]) -> list[int | None]:
        verbatim = {entry.statement: number for number, entry in self._unclaimed.items()}
        old = {one.text for one in held}
        respelled = (
            {plain(text): number for text, number in verbatim.items() if text not in old} if old else {}
        )
        return [
            verbatim[one.text] if one.text in verbatim else respelled.get(plain(one.text)) for one in held
        ]

    def _tracer(self) -> Tracer:
        if not self._hop.text:
            return Tracer(paragraphs_of_draft(self._hop.draft))
        entries = self._hop.draft.exact
        paragraphs = self._layout.paragraphs({self._line(entry.ref): entry for entry in entries})
        old = {block.text for block in self._before.layout.blocks} if self._before else set()
        return Tracer(paragraphs, {one.ref: one.text for (one,) in paragraphs if one.text in old})

    def _keep(self, one: Carried, number: int) -> None:
        entry = self._hop.entries[number]
        self._unclaimed.pop(number, None)
        if forbids_by_kind(one.entry.kind) and entry.kind == "permission":
            self._step(
                one, Change("reversed", "it is now listed as allowed"), one.text, entry, entry.source.ref
            )
        else:
            self._step(one, Change("kept"), one.text, entry, entry.source.ref)

    def _continue(self, one: Carried, trace: Trace) -> None:
        change, text, entry = trace.change, trace.text, one.entry
        numbers = self._entries_in(trace)
        if self._hop.record and not numbers:
            self._end(one, "only an observation tells of it now")
            return
        # A line that was joined to the end of another leaves that other to be followed too.
        leads = numbers and plain(self._hop.entries[numbers[0]].statement).startswith(plain(text))
        if numbers and (change.kind != "kept" or self._hop.record or leads):
            self._unclaimed.pop(numbers[0], None)
            entry = self._hop.entries[numbers[0]]
            if self._hop.record or set(terms(text)) <= set(terms(entry.statement)):
                text = entry.statement
        for number in numbers:
            if plain(self._hop.entries[number].statement) in plain(one.text):
                self._unclaimed.pop(number, None)
        if REDACTED in text and plain(redact(one.text, find_secrets(one.text))) == plain(text):
            change = Change("reworded", "a secret was redacted")
        elif change.kind == "reworded" and one.anchor and (slide := compare(one.anchor, text)).is_loss:
            change = Change(slide.kind, f"{slide.why}, over several hops")
        self._step(one, change, text, entry, trace.passage.ref)

    @cached_property
    def _entries_by_place(self) -> dict[object, list[int]]:
        by_place = defaultdict[object, list[int]](list)
        for number, entry in enumerate(self._hop.entries):
            by_place[self._line(entry.source.ref) if self._hop.text else entry.statement].append(number)
        return by_place

    def _entries_in(self, trace: Trace) -> list[int]:
        """The hop's entries that the traced words belong to, the closest first."""
        item, wanted = trace.passage.item, frozenset(terms(trace.text))
        place = self._line(trace.passage.ref) if self._hop.text else item and item.text
        scored = []
        for number in self._entries_by_place.get(place, [])[:_MOST_IN_A_PARAGRAPH]:
            held = frozenset(terms(self._hop.entries[number].statement))
            if 2 * len(wanted & held) >= min(len(wanted), len(held)):
                scored.append((-overlap(wanted, held), number))
        return [number for _, number in sorted(scored)]

    def _line(self, ref: str) -> int:
        block = self._layout.at(place_of(ref))
        return block.line if block else 0

    def _step(self, one: Carried, change: Change, text: str, entry: "Entry | DraftEntry", ref: str) -> None:
        if (
            change.is_loss
            and not _binds(one)
            and (change.kind == "weakened" or one.entry.kind == "open_issue" or one.thread.passing)
        ):
            change = Change("reworded", change.why)  # That is how an open issue makes progress.
        one.thread.cells[self._place] = Cell(change.kind, text, change.why, ref)
        if change.kind == "weakened" or change.kind == "reversed":
            self._report(one, change.kind, change.why, text)
        anchor = "" if change.is_loss else one.anchor or (one.text if change.kind == "reworded" else "")
        self._carried.append(Carried(one.thread, text, entry, self._context(ref), anchor))

    def _end(self, one: Carried, why: str = "") -> None:
        matters = (
            _binds(one) or one.entry.kind == "rejected_option" or (one.thread.passing and one.entry.blocking)
        )
        one.thread.cells[self._place] = Cell("dropped" if matters else "closed", one.text, why)
        self._lost[plain(one.text)] = one.thread
        if matters:
            self._report(one, "dropped", why, "")

    def _report(self, one: Carried, change: Problem, why: str, now: str) -> None:
        if (change, one.text) in self._reported:  # Two entries that had become one.
            return
        self._reported.add((change, one.text))
        # Without a permission the successor only does less.
        severe = _binds(one) and (change, one.entry.kind) != ("dropped", "permission")
        self._findings.append(
            Finding(self._place, change, one.text, why, now, severe, True, thread=one.thread)
        )

    def _begin(self, entry: "Entry | DraftEntry") -> None:
        ref, block = entry.source.ref, self._layout.at(place_of(entry.source.ref))
        thread = self._lost.pop(plain(entry.statement), None) if self._lost else None
        if thread is None or self._place in thread.cells:
            section = block.section if block else ""
            thread = Thread(
                entry, section, passing=entry.kind == "constraint" and section in self._to_do_sections
            )
        thread.cells[self._place] = Cell("added", entry.statement, "it is back" if thread.cells else "", ref)
        self._carried.append(Carried(thread, entry.statement, entry, self._context(ref)))

    @cached_property
    def _to_do_sections(self) -> set[str]:
        """The headings under which most items are next actions or open issues."""
        if not self._hop.text:
            return set()
        draft = self._hop.draft
        refs = [item.ref for item in draft.observations if item.role == "next_action"]
        refs += [entry.ref for entry in draft.exact if entry.kind == "open_issue"]
        to_do = set(map(self._line, refs))
        read = to_do | {self._line(entry.ref) for entry in draft.exact}
        balance = Counter[str]()
        for block in self._layout.blocks:
            if block.line in read:
                balance[block.section] += 1 if block.line in to_do else -1
        return {section for section, lead in balance.items() if section and lead > 0}

    def _context(self, ref: str) -> str:
        block = self._layout.at(place_of(ref))
        return block.text if block else ""


def _binds(one: Carried) -> bool:
    """A rule stays one when a later note moves it under a heading that says less."""
    if one.thread.passing and one.entry.kind != "prohibition":
        return False
    if len(one.text) < 20 and len(terms(one.text)) < 2 and one.thread.entry.kind == "constraint":
        return one.entry.blocking  # A scrap that the reader cut off from its sentence.
    return one.entry.kind in BINDING_KINDS or one.thread.entry.kind in BINDING_KINDS
