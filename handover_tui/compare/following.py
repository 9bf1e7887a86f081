"""Entries followed by their words: from a note to the next handoff, or across a fresh start."""

from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from handover_tui.compare.acknowledgements import loss_key
from handover_tui.compare.findings import Finding, StatementProblem
from handover_tui.compare.hops import Hop
from handover_tui.compare.threads import BINDING_KINDS, Carried, Cell, Thread, step_of
from handover_tui.compare.tracing import Trace, difference, trace
from handover_tui.judge.offline.terms import overlap, plain, terms
from handover_tui.judge.protocol import Judge, Statement
from handover_tui.record.model import Entry
from handover_tui.sources.turns import place_of
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import REDACTED, find_secrets, redact

if TYPE_CHECKING:
    from handover_tui.record.draft import DraftEntry

_MOST_IN_A_PARAGRAPH = 50

Lost = dict[str, Thread]
"""Threads that ended, by their words, so that one that comes back is known."""


class Follower:
    """Takes the threads that the hop before holds into one hop, with one call of the judge."""

    def __init__(self, place: int, before: Hop | None, hop: Hop, lost: Lost, judge: Judge) -> None:
        self._place, self._before, self._hop, self._lost, self._judge = place, before, hop, lost, judge
        self._reported: set[tuple[str, str]] = set()
        self._unclaimed = dict(enumerate(hop.entries))
        self._carried: list[Carried] = []
        self.findings: list[Finding] = []
        self.goal: Trace | None = None
        """What became of the goal, if its words changed."""

    def follow(self, held: list[Carried]) -> list[Carried]:
        settled = self._same_entries(held)
        traces = self._trace(held if None in settled else [])
        for at, (one, number) in enumerate(zip(held, settled, strict=True)):
            if number is not None:
                self._keep(one, number)
            elif traces[at].places:
                self._continue(one, traces[at])
            else:
                self._end(one, traces[at])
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

    def _trace(self, held: list[Carried]) -> list[Trace]:
        before, hop = self._before, self._hop
        if before is None or not (held or before.goal != hop.goal):
            return []
        own = range(len(hop.passages))
        old = set(before.paragraphs.values()) if hop.text else set()
        beside = frozenset(at for at in own if hop.paragraphs[hop.passages[at].block] in old)
        standing = set(hop.paragraphs.values())
        statements = [
            # A paragraph that is still there holds its own statement, however the reader cut it.
            Statement(one.text, one.entry.kind, one.context, own, beside=beside)
            if one.context not in standing
            else Statement(one.text, one.entry.kind, one.context, own)
            for one in held
        ]
        if before.goal != hop.goal:
            statements.append(Statement(before.goal, "goal", among=range(own.stop, own.stop + 1)))
        traces = trace(statements, [*hop.passages, Passage(hop.goal, block=-1)], self._judge)
        self.goal = traces.pop() if before.goal != hop.goal else None
        return traces

    def _keep(self, one: Carried, number: int) -> None:
        entry = self._hop.entries[number]
        self._unclaimed.pop(number, None)
        found = Trace("kept", text=one.text, ref=entry.source.ref)
        if one.entry.kind in ("prohibition", "rejected_option") and entry.kind == "permission":
            found = found._replace(fate="reversed", why="it is now listed as allowed")
        self._step(one, found, entry)

    def _continue(self, one: Carried, found: Trace) -> None:
        text, entry = found.text, one.entry
        numbers = self._entries_in(found)
        if self._hop.record and not numbers:
            self._end(one, Trace("lost", "only an observation tells of it now"))
            return
        # A line that was joined to the end of another leaves that other to be followed too.
        leads = numbers and plain(self._hop.entries[numbers[0]].statement).startswith(plain(text))
        if numbers and (found.fate != "kept" or self._hop.record or leads):
            self._unclaimed.pop(numbers[0], None)
            entry = self._hop.entries[numbers[0]]
            if self._hop.record or set(terms(text)) <= set(terms(entry.statement)):
                text = entry.statement
        for number in numbers:
            if plain(self._hop.entries[number].statement) in plain(one.text):
                self._unclaimed.pop(number, None)
        if REDACTED in text and plain(redact(one.text, find_secrets(one.text))) == plain(text):
            found = found._replace(fate="reworded", why="a secret was redacted")
        elif found.fate == "reworded" and one.anchor and (slide := difference(one.anchor, text)).is_altered:
            found = found._replace(fate=slide.fate, why=f"{slide.why}, over several hops")
        self._step(one, found._replace(text=text), entry)

    @cached_property
    def _entries_by_place(self) -> dict[object, list[int]]:
        by_place = defaultdict[object, list[int]](list)
        for number, entry in enumerate(self._hop.entries):
            by_place[self._paragraph_of(entry.source.ref)].append(number)
        return by_place

    def _entries_in(self, found: Trace) -> list[int]:
        """The hop's entries that the traced words belong to, the closest first."""
        wanted, scored = frozenset(terms(found.text)), []
        for number in self._entries_by_place.get(self._paragraph_of(found.ref), [])[:_MOST_IN_A_PARAGRAPH]:
            held = frozenset(terms(self._hop.entries[number].statement))
            if 2 * len(wanted & held) >= min(len(wanted), len(held)):
                scored.append((-overlap(wanted, held), number))
        return [number for _, number in sorted(scored)]

    @cached_property
    def _first_lines(self) -> list[int]:
        return [passage.lines[0] for passage in self._hop.passages]

    def _passage_at(self, ref: str) -> Passage | None:
        """The passage of a note that starts on this line, or else the last one before."""
        at = bisect_right(self._first_lines, place_of(ref)) if self._hop.text else 0
        return self._hop.passages[at - 1] if at else None

    def _paragraph_of(self, ref: str) -> object:
        passage = self._passage_at(ref)
        return passage.block if passage else ref

    def _step(self, one: Carried, found: Trace, entry: "Entry | DraftEntry") -> None:
        step = step_of(found.fate)
        may_turn = one.entry.kind == "open_issue" or one.thread.passing
        if found.is_altered and not _binds(one) and (step == "weakened" or may_turn):
            step = "reworded"  # That is how an open issue makes progress.
        one.thread.cells[self._place] = Cell(step, found.text, found.why, found.ref)
        if step == "weakened" or step == "reversed":
            self._report(one, step, found)
            anchor = ""
        else:
            anchor = one.anchor or (one.text if step == "reworded" else "")
        self._carried.append(Carried(one.thread, found.text, entry, self._context(found.ref), anchor))

    def _end(self, one: Carried, found: Trace) -> None:
        matters = (
            _binds(one) or one.entry.kind == "rejected_option" or (one.thread.passing and one.entry.blocking)
        )
        one.thread.cells[self._place] = Cell("dropped" if matters else "closed", one.text, found.why)
        self._lost[plain(one.text)] = one.thread
        if matters:
            self._report(one, "dropped", found)

    def _report(self, one: Carried, problem: StatementProblem, found: Trace) -> None:
        if (problem, one.text) in self._reported:  # Two entries that had become one.
            return
        self._reported.add((problem, one.text))
        # Without a permission the successor only does less.
        severe = _binds(one) and (problem, one.entry.kind) != ("dropped", "permission")
        self.findings.append(
            Finding(
                problem,
                "red" if severe else "amber",
                one.text,
                why=found.why,
                now=found.text,
                by=found.by,
                hop=self._place,
                thread=one.thread,
                key=loss_key(problem, one.text, found.text),
            )
        )

    def _begin(self, entry: "Entry | DraftEntry") -> None:
        ref = entry.source.ref
        thread = self._lost.pop(plain(entry.statement), None) if self._lost else None
        if thread is None or self._place in thread.cells:
            section = self._section(ref)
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
        to_do = {self._paragraph_of(ref): ref for ref in refs}
        read = {self._paragraph_of(entry.ref): entry.ref for entry in draft.exact} | to_do
        balance = Counter[str]()
        for paragraph, ref in read.items():
            balance[self._section(ref)] += 1 if paragraph in to_do else -1
        return {section for section, lead in balance.items() if section and lead > 0}

    def _section(self, ref: str) -> str:
        passage = self._passage_at(ref)
        return "".join(passage.headings[-1:]) if passage else ""

    def _context(self, ref: str) -> str:
        passage = self._passage_at(ref)
        return self._hop.paragraphs[passage.block] if passage else ""


def _binds(one: Carried) -> bool:
    """A rule stays one when a later note moves it under a heading that says less."""
    if one.thread.passing and one.entry.kind != "prohibition":
        return False
    if len(one.text) < 20 and len(terms(one.text)) < 2 and one.thread.entry.kind == "constraint":
        return one.entry.blocking  # A scrap that the reader cut off from its sentence.
    return one.entry.kind in BINDING_KINDS or one.thread.entry.kind in BINDING_KINDS
