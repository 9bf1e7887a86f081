"""The offline judge's `relate`: where a statement is among passages, and what became of it, by its words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from handover_tui.judge.offline.changes import REWORDED, Change, compare
from handover_tui.judge.offline.cues import classify, command_verb, is_question
from handover_tui.judge.offline.force import Polarity, is_negative
from handover_tui.judge.offline.search import SHORT, Hit, Search
from handover_tui.judge.offline.terms import ASIDE, LONGEST, enough, overlap, terms
from handover_tui.judge.protocol import Relation, Statement
from handover_tui.text.display import one_line
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

_REPEATED = 0.8
_NEAR_VERBATIM = 0.7
_OF_A_CLAUSE = 0.65
_ABRIDGED = 4
_AS_GOOD = 0.1
_SIBLINGS = 0.5
_MOST_SENTENCES = 12
_NEXT_RULE = re.compile(r"; | (?:and|but) (?=never |always |do not |don.t )")
_RUN_ON = re.compile(r"; | - ")
_CANNOT = re.compile(
    r"(?i)\b(?:we|you) (?:can[’']?t|cannot|can not)\b|\b(?:can[’']?t|cannot) (?:go|be|use)\b"
)
_SAYS_NO = re.compile(r"(?i)\b(?:prohibition|rejected|dead.ends?|don.?ts|failed|anti-?patterns?)")
_FORBIDDING = ("prohibition", "rejected_option")
_LOST = Relation("lost")

_Owners = dict[int, tuple[Hit, str]]
"""For a passage, the statement that it holds best."""


def relate(statements: Sequence[Statement], passages: Sequence[Passage]) -> list[Relation]:
    relations = _Matcher(Search(passages)).relate([one for one in statements if not one.is_claim])
    if any(one.is_claim for one in statements):
        from handover_tui.judge.offline.claims import weigh

        weighed = weigh([one for one in statements if one.is_claim], passages)
        return [next(weighed if one.is_claim else relations) for one in statements]
    return list(relations)


class _Matcher:
    def __init__(self, search: Search) -> None:
        self._search = search

    def relate(self, statements: Sequence[Statement]) -> Iterator[Relation]:
        """All together, so that a rule is not found in the words of a similar rule beside it."""
        verbatim = [self._search.verbatim(one.text, self._among(one)) for one in statements]
        hits = [[] if places else self._hits(one) for one, places in zip(statements, verbatim, strict=True)]
        rivals: defaultdict[int, list[tuple[Hit, str]]] = defaultdict(list)
        for one, places, found in zip(statements, verbatim, hits, strict=True):
            for hit in [Hit(1, 1, places)] if places else found[:1]:
                for place in hit.places:
                    rivals[place].append((hit, one.text))
        owners = {place: max(claims) for place, claims in rivals.items()}
        for one, places, found in zip(statements, verbatim, hits, strict=True):
            if places:
                yield Relation("kept", places)
            elif one.label == "background":
                yield self._as_remark(one, found)
            else:
                yield self._judge(one, [hit for hit in found if not self._taken(one.text, hit, owners)])

    def _among(self, statement: Statement) -> range:
        return self._search.everywhere if statement.among is None else statement.among

    def _hits(self, statement: Statement) -> list[Hit]:
        """A statement is carried if enough of it is, or of the rule in it without its reasons."""
        for part, least in _cores(statement.text):
            near = self._search.hits(part, self._among(statement))
            if hits := [hit for hit in near if self._carries(statement, part, least, hit)]:
                return hits
        return []

    def _carries(self, statement: Statement, part: str, least: float, hit: Hit) -> bool:
        wanted = set(terms(part))
        if hit.places[0] in statement.beside:
            return len(wanted) > 2 and hit.coverage >= _REPEATED and hit.closeness >= _SIBLINGS / 2
        found = self._search.text(hit.places)[:LONGEST]
        if len(wanted) == 1:  # One word is met anywhere.
            denied = is_negative(part) and not Polarity.of(found).negated.isdisjoint(wanted)
            return denied or hit.closeness >= _SIBLINGS
        return hit.coverage >= least or _abridges(part, found)

    def _taken(self, text: str, hit: Hit, owners: _Owners) -> bool:
        """Whether the passage is another statement's, and has that one's word in place of one of ours."""
        claim, owner = owners.get(hit.places[0], (hit, text))
        if claim[:2] <= hit[:2] or owner == text:
            return False
        ours, theirs = frozenset(terms(text)), frozenset(terms(owner))
        held = self._search.terms_at(hit.places)
        if ours & held - theirs or overlap(ours, theirs) < _SIBLINGS:
            return False
        differs = bool(ours - held and theirs & held - ours)
        return differs or compare(text, self._search.text(hit.places)).is_loss

    def _as_remark(self, statement: Statement, hits: list[Hit]) -> Relation:
        """What binds nobody can only be followed where it is an order, and is repeated closely."""
        text = statement.text
        is_order = not is_question(text) and (command_verb(text) or _CANNOT.search(text))
        close = [hit for hit in hits if hit.closeness >= _NEAR_VERBATIM]
        return self._judge(statement, close) if is_order and close else Relation("unchecked")

    def _judge(self, statement: Statement, hits: list[Hit]) -> Relation:
        close = [hit for hit in hits[:4] if hit.coverage >= hits[0].coverage - _AS_GOOD]
        changes = [(self._change(statement, hit.places), hit.places) for hit in close]
        change, places = min(changes, key=lambda pair: pair[0].is_loss, default=(Change("lost"), ()))
        partial = not hits or hits[0].coverage < 1
        if change.fate != "reversed" and partial and (overturned := self._overturned(statement)):
            return overturned
        if places and not change.is_loss and (lost := self._lost_part(statement, places)):
            change = Change("weakened", f'it lost "{one_line(lost, 60)}"')
        return Relation(change.fate, places, why=change.why)

    def _change(self, statement: Statement, places: tuple[int, ...]) -> Change:
        text, found = statement.text, self._search.text(places)
        change = compare(text, found)
        if not change.is_loss:
            return change
        if not compare(text, _own_clause(text, found)).is_loss:
            return REWORDED
        # A label or a heading may stand for a negation.
        old = f"not {text}" if statement.label in _FORBIDDING and not is_negative(text) else text
        new = f"not {found}" if self._is_forbidden_unsaid(places[0]) else found
        return change if compare(old, new).is_loss else REWORDED

    def _is_forbidden_unsaid(self, place: int) -> bool:
        """Whether what it stands under says no for it, and not for another sentence of its paragraph."""
        passage = self._search.passages[place]
        above = passage.lead_in or "".join(passage.headings[-1:])
        if not (is_negative(above) or _SAYS_NO.search(above)):
            return False
        return not is_negative(self._search.text(self._search.paragraph(place)[:_MOST_SENTENCES]))

    def _overturned(self, statement: Statement) -> Relation | None:
        """The statement's paragraph is still there, and now says the opposite in other words."""
        hits = self._search.hits(statement.context, self._among(statement)) if statement.context else []
        if not hits or hits[0].coverage < _SIBLINGS:
            return None
        span = self._search.paragraph(hits[0].places[0])[: 2 * _MOST_SENTENCES]
        before, after = Polarity.of(statement.context), Polarity.of(self._search.text(span))
        orders = [one for one in sentences(statement.text[:LONGEST]) if command_verb(one) or is_negative(one)]
        verbs = {term for order in orders for term in terms(order)[:1]}
        if verbs.intersection(after.contradicted_by(before)):
            return Relation("reversed", tuple(span), why="it is now negated")
        if verbs.intersection(before.contradicted_by(after)):
            return Relation("reversed", tuple(span), why="a negation was lost")
        return None

    def _lost_part(self, statement: Statement, places: tuple[int, ...]) -> str:
        """A must or a never of the statement that is neither in its passage nor anywhere else."""
        held = self._search.terms_at(places)
        parts = [part for one in sentences(statement.text[:LONGEST]) for part in _NEXT_RULE.split(one)]
        for part in parts[:_MOST_SENTENCES] if len(parts) > 1 else ():
            wanted, cue = set(terms(part)), classify(part)
            if cue and cue.hard and 2 * len(wanted & held) < len(wanted):
                elsewhere = self._search.hits(part, self._among(statement))
                if not elsewhere or elsewhere[0].coverage < 0.75:
                    return part
        return ""


def _cores(text: str) -> Iterator[tuple[str, float]]:
    """The statement, its first sentence and its first clause, each with the share that must be held."""
    yield text, enough(len(set(terms(text))) or 1)
    for lead in sentences(text[:LONGEST])[:1]:
        if lead != text and (count := len(set(terms(lead)))) > 1:
            yield lead, enough(count)
        clause = ASIDE.split(lead, 1)[0]
        if clause != lead and terms(clause) and (is_negative(clause) or command_verb(clause)):
            yield clause, _OF_A_CLAUSE


def _abridges(text: str, passage: str) -> bool:
    """Whether the passage quotes the start of `text`, or a clause starts as it does and adds nothing."""
    ordered = terms(text)
    if len(ordered) > SHORT and " ".join(ordered[:SHORT]) in " ".join(terms(passage)):
        return True
    clauses = (terms(one) for one in ASIDE.split(passage))
    return any(
        len(set(clause)) >= _ABRIDGED and clause[0] == ordered[0] and set(clause) <= set(ordered)
        for clause in clauses
    )


def _own_clause(text: str, passage: str) -> str:
    """In a run-on list, the part that tells of `text`: a negation in another part is not about it."""
    parts, wanted = _RUN_ON.split(passage[:LONGEST]), frozenset(terms(text))
    best = max(parts, key=lambda part: overlap(wanted, frozenset(terms(part))))
    return best if len(parts) > 2 and overlap(wanted, frozenset(terms(best))) >= _SIBLINGS else passage
