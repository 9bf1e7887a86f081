"""Where a statement is in another text, and what became of it. Chains and the audit both ask this."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from handover_tui.compare.passages import Paragraph, Passage
from handover_tui.judge.offline.changes import REWORDED, Change, compare
from handover_tui.judge.offline.cues import classify, command_verb
from handover_tui.judge.offline.force import Polarity, is_negative
from handover_tui.judge.offline.similarity import TermIndex
from handover_tui.judge.offline.terms import ASIDE, LONGEST, overlap, plain, terms
from handover_tui.record.draft import DraftEntry
from handover_tui.text.display import one_line
from handover_tui.text.sentences import sentences

CARRIED = 0.6
"""The share of a statement's terms that a passage must hold."""
_REPEATED = 0.8
_OF_A_CLAUSE = 0.65
_ABRIDGED = 4
_AS_GOOD = 0.1
_SIBLINGS = 0.5
_REACH = 3
_SHORT = 6
_MOST_SENTENCES = 12
_NEXT_RULE = re.compile(r"; | (?:and|but) (?=never |always |do not |don.t )")
_RUN_ON = re.compile(r"; | - ")


class Sought(NamedTuple):
    text: str
    context: str = ""
    """The paragraph that it came from."""
    forbids: bool = False
    """Its kind says no, even if its words don't, as under a heading "Do not"."""


class Trace(NamedTuple):
    change: Change
    text: str
    passage: Passage
    """Where `text` starts."""


class _Hit(NamedTuple):
    coverage: float
    closeness: float
    places: tuple[int, ...]


class Tracer:
    def __init__(self, paragraphs: Iterable[Paragraph], unchanged: Mapping[str, str] | None = None) -> None:
        """`unchanged` holds, by reference, the paragraphs that already stood beside what is sought."""
        self._unchanged = unchanged or {}
        self.sentences: list[Passage] = []
        self._spans: list[range] = []
        for paragraph in paragraphs:
            start = len(self.sentences)
            for passage in paragraph:
                self.sentences += [Passage(text, *passage[1:]) for text in sentences(passage.text)]
            span = range(start, len(self.sentences))
            self._spans += [span] * len(span)
        self._same = {plain(passage.text): place for place, passage in reversed([*enumerate(self.sentences)])}

    @cached_property
    def _index(self) -> TermIndex:
        index = TermIndex()
        for passage in self.sentences:
            index.add(terms(passage.text))
        return index

    def trace_all(self, sought: Sequence[Sought]) -> list[Trace | None]:
        """Traced together, so that a rule is not found in the words of a similar rule beside it."""
        verbatim = [self._verbatim(one.text) for one in sought]
        hits = [[] if places else self._hits(one) for one, places in zip(sought, verbatim, strict=True)]
        owners: defaultdict[int, list[tuple[_Hit, str]]] = defaultdict(list)
        for one, places, found in zip(sought, verbatim, hits, strict=True):
            for hit in [_Hit(1, 1, places)] if places else found[:1]:
                for place in hit.places:
                    owners[place].append((hit, one.text))
        best_owners = {place: max(claims) for place, claims in owners.items()}
        return [
            self._trace(Change("kept"), places)
            if places
            else self._judge(one, [hit for hit in found if not self._taken(one.text, hit, best_owners)])
            for one, places, found in zip(sought, verbatim, hits, strict=True)
        ]

    def closest(self, text: str) -> tuple[float, Passage] | None:
        """The passage that holds most of `text`, and the share that it holds."""
        places = self._verbatim(text)
        hits = [_Hit(1, 1, places)] if places else self._windows(text)
        return (hits[0].coverage, self._joined(hits[0].places)) if hits else None

    def holds(self, term: str) -> bool:
        return self._index.holders(term) > 0

    def _verbatim(self, text: str) -> tuple[int, ...]:
        if (place := self._same.get(plain(text))) is not None:
            return (place,)
        places = [self._same.get(plain(sentence), -1) for sentence in sentences(text)]
        return () if -1 in places else tuple(places)

    def _hits(self, sought: Sought) -> list[_Hit]:
        """A statement is carried if enough of it is, or of the rule in it without its reasons."""
        for part, least in _cores(sought.text):
            if hits := [hit for hit in self._windows(part) if self._carries(sought, part, least, hit)]:
                return hits
        return []

    def _carries(self, sought: Sought, part: str, least: float, hit: _Hit) -> bool:
        count = len(set(terms(part)))
        if self._stood_beside(sought, hit):
            return count > 2 and hit.coverage >= _REPEATED and hit.closeness >= _SIBLINGS / 2
        if count == 1:  # One word is met anywhere.
            denied = is_negative(part) and not Polarity.of(self._joined(hit.places).text).negated.isdisjoint(
                terms(part)
            )
            return denied or hit.closeness >= _SIBLINGS
        return hit.coverage >= least or self._abridges(part, hit)

    def _stood_beside(self, sought: Sought, hit: _Hit) -> bool:
        """A paragraph that was there before may repeat a statement, but is no rewording of it."""
        return self._unchanged.get(self.sentences[hit.places[0]].ref, sought.context) != sought.context

    def _abridges(self, text: str, hit: _Hit) -> bool:
        """Whether the passage quotes the start of `text`, or a clause starts as it does and adds nothing."""
        ordered, passage = terms(text), self._joined(hit.places).text[:LONGEST]
        if len(ordered) > _SHORT and " ".join(ordered[:_SHORT]) in " ".join(terms(passage)):
            return True
        clauses = (terms(one) for one in ASIDE.split(passage))
        return any(
            len(set(clause)) >= _ABRIDGED and clause[0] == ordered[0] and set(clause) <= set(ordered)
            for clause in clauses
        )

    def _windows(self, text: str) -> list[_Hit]:
        ordered = terms(text)
        wanted = frozenset(ordered)
        hits = {self._grown(place, wanted) for place in self._index.candidates(ordered)}
        return sorted(hits, reverse=True)

    def _grown(self, place: int, wanted: frozenset[str]) -> _Hit:
        """A sentence, with those of its neighbours that hold more of what is wanted."""
        places, held, span = [place], self._index.terms[place], self._spans[place]
        gain = 1 if len(wanted) > _SHORT else 2
        for other in range(max(span.start, place - _REACH), min(span.stop, place + _REACH + 1)):
            if len((wanted - held) & self._index.terms[other]) >= gain:
                places.append(other)
                held |= self._index.terms[other]
        return _Hit(len(wanted & held) / len(wanted), overlap(wanted, held), tuple(sorted(places)))

    def _taken(self, text: str, hit: _Hit, owners: dict[int, tuple[_Hit, str]]) -> bool:
        """Whether the passage is another statement's, and has that one's word in place of one of ours."""
        claim, owner = owners.get(hit.places[0], (hit, text))
        if claim[:2] <= hit[:2] or owner == text:
            return False
        ours, theirs = frozenset(terms(text)), frozenset(terms(owner))
        held = frozenset().union(*(self._index.terms[place] for place in hit.places))
        if ours & held - theirs or overlap(ours, theirs) < _SIBLINGS:
            return False
        differs = bool(ours - held and theirs & held - ours)
        return differs or compare(text, self._joined(hit.places).text).is_loss

    def _judge(self, sought: Sought, hits: list[_Hit]) -> Trace | None:
        close = [hit for hit in hits[:4] if hit.coverage >= hits[0].coverage - _AS_GOOD]
        traces = [self._trace(self._change(sought, hit.places), hit.places) for hit in close]
        trace = next((trace for trace in traces if not trace.change.is_loss), traces[0] if traces else None)
        if trace and trace.change.kind == "reversed":
            return trace
        if (not hits or hits[0].coverage < 1) and (overturned := self._overturned(sought)):
            return overturned
        if trace and not trace.change.is_loss and (lost := self._lost_part(sought.text, trace.text)):
            return trace._replace(change=Change("weakened", f'it lost "{one_line(lost, 60)}"'))
        return trace

    def _change(self, sought: Sought, places: tuple[int, ...]) -> Change:
        found = self._joined(places)
        change = compare(sought.text, found.text)
        if not change.is_loss:
            return change
        if not compare(sought.text, _own_clause(sought.text, found.text)).is_loss:
            return REWORDED
        # A kind may stand for a negation, on either side.
        old = f"not {sought.text}" if sought.forbids and not is_negative(sought.text) else sought.text
        new = f"not {found.text}" if _forbids_unsaid(found) else found.text
        return change if compare(old, new).is_loss else REWORDED

    def _overturned(self, sought: Sought) -> Trace | None:
        """The statement's paragraph is still there, and now says the opposite in other words."""
        hits = self._windows(sought.context) if sought.context else []
        if not hits or hits[0].coverage < _SIBLINGS:
            return None
        span = self._spans[hits[0].places[0]][: 2 * _MOST_SENTENCES]
        before, after = Polarity.of(sought.context[:LONGEST]), Polarity.of(self._joined(span).text[:LONGEST])
        orders = [one for one in sentences(sought.text[:LONGEST]) if command_verb(one) or is_negative(one)]
        verbs = {term for order in orders for term in terms(order)[:1]}
        for why, turned in (
            ("it is now negated", after.contradicted_by(before)),
            ("a negation was lost", before.contradicted_by(after)),
        ):
            if verbs.intersection(turned):
                return self._trace(Change("reversed", why), tuple(span))
        return None

    def _lost_part(self, text: str, found: str) -> str:
        """A must or a never of the statement that is neither in its passage nor anywhere else."""
        held = set(terms(found))
        parts = [part for sentence in sentences(text[:LONGEST]) for part in _NEXT_RULE.split(sentence)]
        for sentence in parts[:_MOST_SENTENCES] if len(parts) > 1 else ():
            wanted, cue = set(terms(sentence)), classify(sentence)
            if cue and cue.hard and 2 * len(wanted & held) < len(wanted):
                elsewhere = self._windows(sentence)
                if not elsewhere or elsewhere[0].coverage < 0.75:
                    return sentence
        return ""

    def _joined(self, places: Sequence[int]) -> Passage:
        text = " ".join(self.sentences[place].text for place in places)
        return self.sentences[places[0]]._replace(text=text)

    def _trace(self, change: Change, places: tuple[int, ...]) -> Trace:
        passage = self._joined(places)
        return Trace(change, passage.text, passage)


def _cores(text: str) -> Iterator[tuple[str, float]]:
    """The statement, its first sentence and its first clause, each with the share that must be held."""
    yield text, enough(len(set(terms(text))) or 1)
    for lead in sentences(text[:LONGEST])[:1]:
        if lead != text and (count := len(set(terms(lead)))) > 1:
            yield lead, enough(count)
        clause = ASIDE.split(lead, 1)[0]
        if clause != lead and terms(clause) and (is_negative(clause) or command_verb(clause)):
            yield clause, _OF_A_CLAUSE


def _forbids_unsaid(found: Passage) -> bool:
    """Whether its entry's kind says no for it, and not for another of the entry's sentences."""
    if not isinstance(found.item, DraftEntry) or not forbids_by_kind(found.item.kind):
        return False
    others = [one for one in sentences(found.item.text[:LONGEST]) if plain(found.text) not in plain(one)]
    return not any(map(is_negative, [found.text, *others]))


def _own_clause(text: str, passage: str) -> str:
    """In a run-on list, the part that tells of `text`: a negation in another part is not about it."""
    parts, wanted = _RUN_ON.split(passage[:LONGEST]), frozenset(terms(text))
    best = max(parts, key=lambda part: overlap(wanted, frozenset(terms(part))))
    return best if len(parts) > 2 and overlap(wanted, frozenset(terms(best))) >= _SIBLINGS else passage


def enough(count: int) -> float:
    """The more terms a statement has, the less likely that a share of them meets by chance."""
    return min(CARRIED, 0.35 + 1.5 / count)


def forbids_by_kind(kind: str | None) -> bool:
    return kind in ("prohibition", "rejected_option")
