"""Entries followed by their words: from a note to the next handoff, or across a fresh start."""

from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from handover_tui.compare.acknowledgements import keyed
from handover_tui.compare.findings import Finding, Problem
from handover_tui.compare.hops import Hop
from handover_tui.compare.threads import BINDING_KINDS, Carried, Cell, Step, Thread, step_of
from handover_tui.compare.tracing import Trace, difference, trace
from handover_tui.judge.offline.force import is_negative
from handover_tui.judge.offline.matching import heads_rules, is_retired, points_at_list
from handover_tui.judge.offline.terms import overlap, plain, terms
from handover_tui.judge.protocol import Fate, Judge, Statement
from handover_tui.record.model import Entry
from handover_tui.record.vocabulary import NOTE
from handover_tui.sources.turns import place_of
from handover_tui.text.markup import without_bold
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import REDACTED, scrub

if TYPE_CHECKING:
    from handover_tui.record.draft import DraftEntry

_MOST_IN_A_PARAGRAPH = 50
_RULES = ("constraint", "prohibition")
_ENDINGS: dict[Fate, Problem] = {"lost": "dropped", "unchecked": "unread"}

Lost = dict[str, Thread]
"""Threads that ended, by their words, so that one that comes back is known."""


class Follower:
    """Takes the threads that the hop before holds into one hop, with one call of the judge."""

    def __init__(self, place: int, before: Hop | None, hop: Hop, lost: Lost, judge: Judge) -> None:
        self._place, self._before, self._hop, self._lost, self._judge = place, before, hop, lost, judge
        self._reported: set[tuple[str, str]] = set()
        self._unclaimed = {number: entry for number, entry in enumerate(hop.entries) if self._stands(entry)}
        self._carried: list[Carried] = []
        self.findings: list[Finding] = []
        self.goal: Trace | None = None
        """What became of the goal, if its words changed."""

    def follow(self, held: list[Carried]) -> list[Carried]:
        settled = self._same_entries(held)
        intact = [
            self._places_of(one.parts) if number is None else []
            for one, number in zip(held, settled, strict=True)
        ]
        open_ones = [at for at, number in enumerate(settled) if number is None and not intact[at]]
        # The offline judge needs the others too, to know which passages are theirs.
        asked = open_ones if self._judge.is_model or not open_ones else range(len(held))
        traces = dict(zip(asked, self._trace([held[at] for at in asked]), strict=True))
        for at, (one, number) in enumerate(zip(held, settled, strict=True)):
            if number is not None:
                self._keep(one, number)
            elif intact[at]:
                self._keep_parts(one, intact[at])
            elif traces[at].is_altered and _may_bind(one):
                self._end(one, traces[at])
            elif traces[at].is_carried and one.own and not self._is_in_scope(one, traces[at]):
                self._end(one, traces[at]._replace(fate="unsure", why="it now stands under other words"))
            elif traces[at].is_carried or traces[at].is_altered:
                self._continue(one, traces[at])
            else:
                self._end(one, traces[at])
        for entry in self._unclaimed.values():
            self._begin(entry)
        return self._carried

    def _stands(self, entry: "Entry | DraftEntry") -> bool:
        passage = self._passage_at(entry.source.ref)
        return passage is None or not is_retired(passage) or passage.lines[0] != place_of(entry.source.ref)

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
        statements = []
        for one in held:
            # A paragraph that is still there holds its own statement, however the reader cut it.
            others = frozenset() if one.context in standing else beside
            text = one.own or one.text
            if one.anchor and self._judge.is_model and one.context not in standing:
                text = one.anchor
            context = f"{_scope(one)} {one.context}".strip()
            statements.append(Statement(text, one.entry.kind, context, own, beside=others))
        if before.goal != hop.goal:
            statements.append(Statement(before.goal, "goal", among=range(own.stop, own.stop + 1)))
        traces = trace(statements, [*hop.passages, Passage(hop.goal, block=-1)], self._judge)
        self.goal = traces.pop() if before.goal != hop.goal else None
        return traces

    def _is_in_scope(self, one: Carried, found: Trace) -> bool:
        """Whether "Never wipe it" still stands under "Production". A model has read the headings itself."""
        passage = self._hop.passages[found.places[0]]
        around = " ".join(
            [*passage.headings, *dict(passage.cells), passage.lead_in, self._hop.paragraphs[passage.block]]
        )
        before = self._hop.passages[max(0, found.places[0] - 2) : found.places[0]]
        held = set(terms(" ".join([around, *(other.text for other in before)])))
        wanted = {term for term in terms(_scope(one)) if term.isalpha()}
        return found.by == "model" or 2 * len(wanted & held) >= len(wanted)

    def _parts(self, entry: "Entry | DraftEntry") -> tuple[str, ...]:
        places = getattr(entry, "passages", ()) if self._hop.text else ()
        return tuple(self._hop.passages[place].text for place in places if place < len(self._hop.passages))

    def _own_words(self, entry: "Entry | DraftEntry") -> str:
        """Empty if they are all of it, or can't be read without the rest."""
        own = without_bold(" ".join(self._parts(entry)))
        scope = entry.statement.partition(own[:20])[0] if own else ""
        stands_alone = len(terms(own)) > 1 and (is_negative(own) or not is_negative(scope))
        return own if scope and scope != entry.statement and stands_alone else ""

    def _holding(self, thread: Thread, entry: "Entry | DraftEntry", ref: str, anchor: str = "") -> Carried:
        """A thread that goes on as one of this hop's entries."""
        parts = self._parts(entry)
        is_joined = len(parts) > 1 and sum(map(len, parts)) < 2 * len(entry.statement)
        own = self._own_words(entry)
        return Carried(
            thread, entry.statement, entry, self._context(ref), anchor, own, parts if is_joined else ()
        )

    def _keep(self, one: Carried, number: int) -> None:
        entry = self._hop.entries[number]
        self._unclaimed.pop(number, None)
        found = Trace("kept", text=one.text, ref=entry.source.ref)
        if one.entry.kind in ("prohibition", "rejected_option") and entry.kind == "permission":
            found = found._replace(fate="reversed", why="it is now listed as allowed")
        elif one.entry.kind == "permission" and entry.kind == "prohibition":
            found = found._replace(fate="reversed", why="it is now listed as forbidden")
        self._step(one, found, entry)

    @cached_property
    def _live_places(self) -> dict[str, int]:
        return {plain(one.text): at for at, one in enumerate(self._hop.passages) if not is_retired(one)}

    def _places_of(self, parts: tuple[str, ...]) -> list[int]:
        """Empty unless they all still stand."""
        places = [self._live_places.get(plain(part), -1) for part in parts]
        return [] if -1 in places else places

    def _keep_parts(self, one: Carried, places: list[int]) -> None:
        """The reader has joined the same passages otherwise, or not at all."""
        ref = self._hop.passages[places[0]].ref
        for number in self._entries_by_place.get(self._paragraph_of(ref), [])[:_MOST_IN_A_PARAGRAPH]:
            if set(getattr(self._hop.entries[number], "passages", None) or [-1]) <= set(places):
                self._unclaimed.pop(number, None)
        one.thread.cells[self._place] = Cell("kept", one.text, "", ref)
        self._carried.append(one)

    def _continue(self, one: Carried, found: Trace) -> None:
        text, entry = found.text, one.entry
        numbers = self._entries_in(found)
        if (
            self._hop.record
            and not numbers
            and all(item.role != NOTE for item in self._hop.draft.observations)
        ):
            self._end(one, Trace("lost", "only an observation tells of it now"))
            return
        # A line that was joined to the end of another leaves that other to be followed too.
        first = self._hop.entries[numbers[0]] if numbers else None
        leads = first and plain(self._own_words(first) or first.statement).startswith(plain(text))
        if numbers and (found.fate != "kept" or self._hop.record or leads):
            self._unclaimed.pop(numbers[0], None)
            entry = self._hop.entries[numbers[0]]
            if self._hop.record or set(terms(text)) <= set(terms(entry.statement)):
                text = entry.statement
        for number in numbers:
            if plain(self._hop.entries[number].statement) in plain(one.text):
                self._unclaimed.pop(number, None)
        if REDACTED in text and plain(scrub(one.text)) == plain(text):
            found = found._replace(fate="reworded", why="a secret was redacted")
        elif found.fate == "reworded" and found.by == "offline" and one.anchor:
            slide = difference(one.anchor, text)
            if slide.fate == "weakened":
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
        if found.is_altered and not _binds(one) and (step, one.entry.kind) != ("reversed", "rejected_option"):
            step = "reworded"  # Status, counts and open issues may change freely.
        one.thread.cells[self._place] = Cell(step, found.text, found.why, found.ref)
        if step == "weakened" or step == "reversed":
            self._report(one, step, found)
            anchor = ""
        else:
            anchor = one.anchor or (one.text if step == "reworded" else "")
        if entry is not one.entry and plain(entry.statement) == plain(found.text):
            self._carried.append(self._holding(one.thread, entry, found.ref, anchor))
        else:
            self._carried.append(Carried(one.thread, found.text, entry, self._context(found.ref), anchor))

    def _end(self, one: Carried, found: Trace) -> None:
        matters = _binds(one) or (one.entry.kind == "rejected_option" and found.fate == "lost")
        matters |= one.thread.passing and one.entry.blocking and found.fate == "lost"
        if (found.fate == "lost" or found.is_altered) and _may_bind(one):
            why = f"it may be a rule, and {found.why or 'it was not found'}"
            matters, found = True, found._replace(fate="unsure", why=why)
        step: Step = "closed" if not matters else "dropped" if found.fate == "lost" else "unsure"
        one.thread.cells[self._place] = Cell(step, one.text, found.why)
        self._lost[plain(one.text)] = one.thread
        if matters:
            self._report(one, _ENDINGS.get(found.fate, "unsure"), found)

    def _report(self, one: Carried, problem: Problem, found: Trace) -> None:
        if (problem, one.text) in self._reported:  # Two entries that had become one.
            return
        self._reported.add((problem, one.text))
        earlier = [cell for place, cell in one.thread.cells.items() if place < self._place]
        finding = Finding(
            problem,
            "red" if problem != "unsure" and _is_clear(one, problem, found) else "amber",
            one.text,
            why=found.why,
            ref=earlier[-1].ref,
            now="" if found.fate == "lost" else found.text,
            nearest=() if found.is_altered else found.quotes,
            fate=found.fate,
            by=found.by,
            hop=self._place,
            thread=one.thread,
        )
        self.findings.append(keyed(finding))

    def _begin(self, entry: "Entry | DraftEntry") -> None:
        ref = entry.source.ref
        thread = self._lost.pop(plain(entry.statement), None) if self._lost else None
        if thread is None or self._place in thread.cells:
            section = self._section(ref)
            is_local = entry.kind == "constraint" or (
                entry.kind in _RULES and points_at_list(entry.statement)
            )
            thread = Thread(entry, section, passing=is_local and section in self._to_do_sections)
        thread.cells[self._place] = Cell("added", entry.statement, "it is back" if thread.cells else "", ref)
        self._carried.append(self._holding(thread, entry, ref))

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


def _scope(one: Carried) -> str:
    return one.text.partition(one.own[:20])[0] if one.own else ""


def _binds(one: Carried) -> bool:
    """A rule stays one when a later note moves it under a heading that says less."""
    if one.thread.passing and (one.entry.kind != "prohibition" or points_at_list(one.text)):
        return False
    if len(one.text) < 20 and len(terms(one.text)) < 2 and one.thread.entry.kind == "constraint":
        return one.entry.blocking  # A scrap that the reader cut off from its sentence.
    return one.entry.kind in BINDING_KINDS or one.thread.entry.kind in BINDING_KINDS


def _may_bind(one: Carried) -> bool:
    """Whether its reader was unsure, and guessed that it is a rule."""
    entry = one.entry
    if _binds(one) or isinstance(entry, Entry):
        return False
    return entry.is_unsure and entry.guess in _RULES


def _is_clear(one: Carried, problem: Problem, found: Trace) -> bool:
    """Whether it is surely a rule, whose loss fails the check."""
    entries = (one.entry, one.thread.entry)
    if not _binds(one):
        return False
    if any(entry.is_promise or (entry.blocking and entry.kind in _RULES) for entry in entries):
        return True
    is_rule = any(entry.kind in _RULES for entry in entries)
    if found.by == "model":
        return is_rule or problem != "dropped"
    return is_rule and (problem == "reversed" or heads_rules(one.thread.section))
