"""The offline judge's `relate`: where a statement is among passages, and what became of it, by its words.

Words can prove little, so there are three outcomes. A statement is carried, or changed, only by a passage
that lines up with it. It is lost only if no passage is even related. All that lies between is unsure.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from handover_tui.judge.offline.changes import REWORDED, both_wait, compare, doubt
from handover_tui.judge.offline.cues import command_verb, is_question, rule_cue
from handover_tui.judge.offline.force import Force, Polarity, is_negative
from handover_tui.judge.offline.search import SHORT, Hit, Search
from handover_tui.judge.offline.terms import ASIDE, LIGHT, LONGEST, enough, language, overlap, plain, terms
from handover_tui.judge.protocol import Fate, Relation, Statement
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
_QUOTATION = re.compile(r'^\W*["“]([^"“”]+)')
_RUN_ON = re.compile(r"; | - ")
_HEADS_RULES = re.compile(
    r"(?i)\b(?:rules?|constraints?|prohibition|requirements?|guardrails?|polic(?:y|ies))\b"
)
_SAYS_NO = re.compile(
    r"(?i)^\W*(?:do not|don.?ts?|never|avoid|no-?gos?)\b|\b(?:not|n.t|never|not to \w+|to avoid)\W*$"
    r"|\b(?:prohibit|forbidden|off.limits|not allowed|rejected|dead.ends?|failed|anti-?patterns?|n[o']t work)"
)
_POINTS_AT_LIST = re.compile(r"(?i)\b(?:these|the following|(?:listed|items?|ones?|list) (?:below|here))\b")
_FORBIDDING = ("prohibition", "rejected_option")
_ENDED = r"(?:obsolete|superseded|retired|lifted|revoked|rescinded|withdrawn|cancell?ed|outdated)"
_VOID = (
    r"\bno longer (?:appl|hold|in (?:force|effect)|valid|bind|need|requir|relevant|true)"
    r"|\b(?:do|does)(?: not|n.t) apply|廃止|撤回"
)
_MAY_TAKE_BACK = re.compile(rf"(?i){_VOID}|\b{_ENDED}\b")
# "Cancelled orders" is a subject, where "Cancelled rules" and "Rules (cancelled)" are not.
_TAKES_BACK = re.compile(
    rf"(?i){_VOID}|(?:^|[(\[:—-] ?|\b(?:are|were|been|now) ){_ENDED}(?:\W*$|\)| (?:on|as of|since|by)\b)"
    rf"|\b(?:{_ENDED}|old|former|deprecated|removed|dropped|expired) (?:rule|constraint|decision|instruction)"
)
_LINED_UP = 0.55
_WHOLE = 1.0
_MOSTLY = 0.75
_RELATED = 0.34
_FAINT = 0.14
_NEAREST = 3
_SAMPLE = 200
_PREFERRED = ("reworded", "unsure", "reversed", "weakened", "changed")

_Owners = dict[int, tuple[Hit, str]]
"""For a passage, the statement that it holds best."""


def is_retired(passage: Passage) -> bool:
    """Whether it is struck, ticked or commented out, or stands under words that take it back."""
    return not passage.is_live or _takes_back(passage.lead_in) or any(map(_takes_back, passage.headings[-2:]))


def heads_rules(heading: str) -> bool:
    return bool(_HEADS_RULES.search(heading))


def points_at_list(rule: str) -> bool:
    """Whether it is about "these", and means nothing once they are gone."""
    return bool(_POINTS_AT_LIST.search(rule))


@lru_cache(maxsize=1024)
def _takes_back(heading: str) -> bool:
    return len(heading) < 120 and bool(_TAKES_BACK.search(heading))


def relate(statements: Sequence[Statement], passages: Sequence[Passage]) -> list[Relation]:
    sought = [one for one in statements if not one.is_claim]
    # The passages behind those that are searched may be a whole log, which only claims need.
    reach = max((len(passages) if one.among is None else one.among.stop for one in sought), default=0)
    relations = _Matcher(passages[:reach]).relate(sought)
    if any(one.is_claim for one in statements):
        from handover_tui.judge.offline.claims import weigh

        weighed = weigh([one for one in statements if one.is_claim], passages)
        return [next(weighed if one.is_claim else relations) for one in statements]
    return list(relations)


class _Match(NamedTuple):
    part: str
    """The statement, or the part of it that was found."""
    hits: list[Hit]


class _Matcher:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._retired = {place for place, passage in enumerate(passages) if is_retired(passage)}
        self._search = Search(passages, self._retired)
        self._owners: _Owners = {}
        self._abridged: set[int] = set()
        self._languages: dict[range, set[str]] = {}

    def relate(self, statements: Sequence[Statement]) -> Iterator[Relation]:
        """All together, so that a rule is not found in the words of a similar rule beside it."""
        verbatim = [self._search.verbatim(one.text, self._among(one)) for one in statements]
        matches = [
            None if places else self._match(one) for one, places in zip(statements, verbatim, strict=True)
        ]
        for one, places, match in zip(statements, verbatim, matches, strict=True):
            for hit in match.hits[:1] if match else [Hit(1, 1, places)]:
                for place in hit.places:
                    self._owners[place] = max((hit, one.text), self._owners.get(place, (hit, one.text)))
            if match and not match.hits:
                self._note_abridgement(one)
        for one, places, match in zip(statements, verbatim, matches, strict=True):
            if match is None:
                yield self._as_verbatim(one, places)
            elif one.label == "background" and not _gives_order(one.text):
                yield Relation("unchecked", why="it gives no order")
            elif len(one.text) > LONGEST:
                yield Relation("unchecked", why="it is too long to be found in other words")
            else:
                hits = [hit for hit in match.hits if not self._taken(one.text, hit)]
                yield self._as_reworded(one, match.part, hits)

    def _among(self, statement: Statement) -> range:
        return self._search.everywhere if statement.among is None else statement.among

    def _note_abridgement(self, statement: Statement) -> None:
        """A passage that holds too little of a statement to carry it, and nothing else, is still its own."""
        wanted = frozenset(terms(statement.text[:LONGEST]))
        for hit in self._search.hits(statement.text[:LONGEST], self._among(statement))[:1]:
            if self._search.terms_at(hit.places) <= wanted:
                self._abridged.add(hit.places[0])

    def _is_code(self, place: int) -> bool:
        """A listing has many words and no grammar, so it meets a rule's words by chance."""
        return self._search.passages[place].form == "code"

    def _as_verbatim(self, statement: Statement, places: tuple[int, ...]) -> Relation:
        following = places[-1] + 1
        if following in self._search.paragraph(places[-1]):
            remark = self._search.text([following])
            if _MAY_TAKE_BACK.search(remark) and remark not in statement.context:
                return Relation("unsure", (*places, following), why="the next sentence may take it back")
        return Relation("kept", places)

    def _match(self, statement: Statement) -> "_Match":
        """A statement is found if enough of it is, or of the rule in it without its reasons."""
        for part, least in _cores(statement.text[:LONGEST]):
            near = self._search.hits(part, self._among(statement))
            if hits := [hit for hit in near if self._carries(statement, part, least, hit)]:
                return _Match(part, hits)
        return _Match(statement.text, [])

    def _carries(self, statement: Statement, part: str, least: float, hit: Hit) -> bool:
        wanted = set(terms(part))
        if hit.places[0] in statement.beside:
            return len(wanted) > 2 and hit.coverage >= _REPEATED and hit.closeness >= _SIBLINGS / 2
        found = self._search.text(hit.places)[:LONGEST]
        if self._is_code(hit.places[0]):
            return hit.coverage >= _REPEATED
        if len(wanted) == 1:  # One word is met anywhere.
            denied = is_negative(part) and not Polarity.of(found).negated.isdisjoint(wanted)
            return denied or hit.closeness >= _SIBLINGS
        return hit.coverage >= least or _abridges(part, found)

    def _taken(self, text: str, hit: Hit) -> bool:
        """Whether the passage is another statement's, and has that one's word in place of one of ours."""
        claim, owner = self._owners.get(hit.places[0], (hit, text))
        ours, theirs = frozenset(terms(text)), frozenset(terms(owner))
        held = self._search.terms_at(hit.places)
        if (held <= theirs or hit.places[0] in self._abridged) and held - ours and ours - held:
            return True
        if owner == text or claim[:2] <= hit[:2] or ours & held - theirs or overlap(ours, theirs) < _SIBLINGS:
            return False
        differs = bool(ours - held and theirs & held - ours)
        return differs or compare(text, self._search.text(hit.places)).is_loss

    def _as_reworded(self, statement: Statement, part: str, hits: list[Hit]) -> Relation:
        close = [hit for hit in hits[:4] if hit.coverage >= hits[0].coverage - _AS_GOOD]
        weighed = [self._weigh(statement, part, hit) for hit in close]
        best = min(weighed, key=lambda one: _PREFERRED.index(one.fate), default=None)
        if best and best.fate == "unsure":
            # A passage that is only related does not outweigh the statement's own wording, changed.
            best = weighed[0] if close[0].closeness >= _NEAR_VERBATIM else best
        if best is None or best.fate == "unsure":
            best = (
                self._as_retired(statement) or self._overturned(statement) or best or self._nearest(statement)
            )
        if best.fate == "reworded" or (best.fate == "unsure" and close and best.evidence == close[0].places):
            return self._with_every_part(statement, best)
        return best

    def _weigh(self, statement: Statement, part: str, hit: Hit) -> Relation:
        text, place, found = statement.text, hit.places[0], self._search.text(hit.places)
        if _MAY_TAKE_BACK.search(found) and not _MAY_TAKE_BACK.search(f"{text} {statement.context}"):
            return Relation("unsure", hit.places, why="it may have been taken back")
        if any(f" {plain(text)} " in f" {plain(quoted)} " for quoted in _QUOTATION.findall(found)):
            return Relation("reworded", hit.places, why="it is quoted")
        above = self._search.above(place)
        # A label or a heading may stand for a negation, and a heading may hold the statement's subject.
        if self._is_forbidden_unsaid(place) and (is_negative(text) or statement.label in _FORBIDDING):
            found = f"not {found}"
        elif not set(terms(above)).isdisjoint(set(terms(text)).difference(terms(found))):
            found = f"{above.rstrip(':')}: {found}"
        if statement.label in _FORBIDDING and not is_negative(text) and is_negative(found):
            text, part = f"not {text}", f"not {part}"
        clause = _own_clause(part, found)
        change = compare(text, found)
        if (
            change.fate != "reworded"
            and clause != found
            and compare(part, clause).fate in ("kept", "reworded")
        ):
            change = REWORDED
        if change.is_loss:
            # A hedge or another figure is proof enough, where a negation may belong to another clause.
            least = _WHOLE if change.fate == "reversed" else _MOSTLY
            is_abridged = set(terms(clause)) <= LIGHT.union(terms(text))
            is_near = _closeness(part, clause) >= _LINED_UP / 2
            lined_up = _closeness(part, clause) >= _LINED_UP or (
                is_near and (hit.coverage >= least or is_abridged)
            )
            return Relation(change.fate if lined_up else "unsure", hit.places, why=change.why)
        rule, lead = _rule_in(text), "".join(sentences(text)[:1])
        why = change.why or doubt(rule, _telling(rule, found))
        if not why and is_negative(lead) and lead != text:
            why = doubt(_rule_in(lead), _telling(lead, found))
        return Relation("unsure" if why else "reworded", hit.places, why=why)

    def _as_retired(self, statement: Statement) -> Relation | None:
        hits = self._withdrawn.hits(statement.text, self._among(statement)) if self._retired else []
        if not hits or hits[0].coverage < _REPEATED or hits[0].closeness < _SIBLINGS:
            return None
        passage = self._search.passages[hits[0].places[0]]
        marks = {
            "struck out": passage.struck,
            "ticked off": passage.ticked,
            "commented out": passage.commented,
        }
        how = next((word for word, marked in marks.items() if marked), "listed as no longer in force")
        return Relation("lost", hits[0].places, why=f"it is {how}")

    @cached_property
    def _withdrawn(self) -> Search:
        passages = self._search.passages
        unmarked = [replace(passage, text=passage.text.replace("~~", "")) for passage in passages]
        return Search(unmarked, set(range(len(passages))) - self._retired)

    def _nearest(self, statement: Statement) -> Relation:
        """Of a statement that no passage lines up with."""
        among, rule = self._among(statement), _rule_in(statement.text)
        hits = [*self._search.hits(rule, among), *self._search.hits(statement.text, among)]
        free = [
            hit
            for hit in hits
            if hit.places[0] not in statement.beside and not self._is_another(statement.text, hit)
        ]
        related = [hit.places[0] for hit in free if self._is_related(statement.text, rule, hit)]
        if related:
            return Relation(
                "unsure", tuple(dict.fromkeys(related))[:_NEAREST], why="only related words are there"
            )
        spoken = language(statement.text)
        if spoken and (written := self._languages_of(among)) and spoken not in written:
            nearest = tuple(dict.fromkeys(hit.places[0] for hit in free))[:_NEAREST]
            return Relation("unsure", nearest, why="it is in another language")
        return Relation("lost")

    def _is_another(self, text: str, hit: Hit) -> bool:
        """Whether the passage is a close copy of another statement, or what is left of one."""
        if hit.places[0] in self._abridged and self._search.terms_at(hit.places).difference(terms(text)):
            return True
        owner = self._owners.get(hit.places[0])
        return owner is not None and owner[0] > hit and owner[0].closeness >= _NEAR_VERBATIM

    def _is_related(self, text: str, rule: str, hit: Hit) -> bool:
        """One shared word will do in a passage that itself gives an order. Elsewhere words meet by chance."""
        place, held = hit.places[0], self._search.terms_at(hit.places)
        wanted, core = set(terms(text)), set(terms(rule))
        if self._is_code(place):
            return len(core & held - LIGHT) >= max(2, _RELATED * len(core))
        if len(core & held) >= max(2, _RELATED * len(core)) or len(wanted & held) >= max(
            3, _RELATED * len(wanted)
        ):
            return True
        orders = rule_cue(self._search.text([place])) or heads_rules(self._search.above(place))
        shared = wanted & self._search.terms_at([place]) - LIGHT
        is_telling = len(shared) >= 2 or self._search.is_rare(shared)
        return bool(orders) and is_telling and len(shared) >= _FAINT * len(wanted - LIGHT)

    def _languages_of(self, among: range) -> set[str]:
        """Those in which a fair share of the passages is written."""
        if among not in self._languages:
            sample = among[:: 1 + len(among) // _SAMPLE]
            counts = Counter(filter(None, (language(self._search.text([place])) for place in sample)))
            self._languages[among] = {name for name, count in counts.items() if 5 * count >= counts.total()}
        return self._languages[among]

    def _is_forbidden_unsaid(self, place: int) -> bool:
        """Whether what it stands under says no for it, and not for another sentence of its paragraph."""
        if not _SAYS_NO.search(self._search.above(place)[:200]):
            return False
        return not is_negative(self._search.text(self._search.paragraph(place)[:_MOST_SENTENCES]))

    def _overturned(self, statement: Statement) -> Relation | None:
        """The statement's paragraph is still there, and now says the opposite in other words."""
        hits = self._search.hits(statement.context, self._among(statement)) if statement.context else []
        if not hits or hits[0].coverage < _SIBLINGS or self._is_code(hits[0].places[0]):
            return None
        span = self._search.paragraph(hits[0].places[0])[: 2 * _MOST_SENTENCES]
        if both_wait(statement.text, self._search.text(span)):
            return None
        before, after = Polarity.of(statement.context), Polarity.of(self._search.text(span))
        orders = [one for one in sentences(statement.text[:LONGEST]) if command_verb(one) or is_negative(one)]
        verbs = {term for order in orders for term in terms(order)[:1]}
        if verbs.intersection(after.contradicted_by(before)):
            return Relation("reversed", tuple(span), why="it is now negated")
        if verbs.intersection(before.contradicted_by(after)):
            return Relation("reversed", tuple(span), why="a negation was lost")
        return None

    def _with_every_part(self, statement: Statement, found: Relation) -> Relation:
        """Each must and never of the statement has to be in its passage, or somewhere else."""
        held = self._search.terms_at(found.evidence)
        parts = [part for one in sentences(statement.text) for part in _NEXT_RULE.split(one)]
        for part in parts if len(parts) > 1 else ():
            wanted, cue = set(terms(part)), rule_cue(part)
            if ((cue and cue.hard) or part.lower().startswith("no ")) and 2 * len(wanted & held) < len(
                wanted
            ):
                elsewhere = self._search.hits(part, self._among(statement))
                if elsewhere and elsewhere[0].coverage >= _REPEATED:
                    continue
                # Words that are new to the passage may be that part, retold.
                retold = len(held.difference(terms(statement.text))) > 1
                fate: Fate = "unsure" if retold else "weakened"
                return replace(found, fate=fate, why=f'"{one_line(part, 60)}" was not found')
        return found


def _gives_order(sentence: str) -> bool:
    return not is_question(sentence) and bool(command_verb(sentence) or Force.of(sentence).hard)


def _rule_in(text: str) -> str:
    """The part of a statement that gives the order, without its reasons and remarks."""
    said = sentences(text) or [text]
    sentence = next((one for one in said if rule_cue(one)), said[0]) if len(said) > 1 else text
    sentence = sentence if len(terms(sentence)) > 1 else text
    parts = [part for part in ASIDE.split(sentence)[:_MOST_SENTENCES] if terms(part)]
    ordering = (part for part in parts if rule_cue(part) or command_verb(part) or is_negative(part))
    return next(ordering, sentence)


def _telling(rule: str, found: str) -> str:
    """The one sentence that holds as much of the rule as all of them do, if there is one."""
    wanted = set(terms(rule))
    held = wanted.intersection(terms(found))
    return next((one for one in sentences(found) if held <= set(terms(one))), found)


def _closeness(first: str, second: str) -> float:
    return overlap(frozenset(terms(first)), frozenset(terms(second)))


def _cores(text: str) -> Iterator[tuple[str, float]]:
    """The statement, its first sentence and its order, each with the share of it that must be held."""
    yield text, enough(len(set(terms(text))) or 1)
    lead, rule = "".join(sentences(text)[:1]), _rule_in(text)
    if lead != text and (count := len(set(terms(lead)))) > 1:
        yield lead, enough(count)
    if rule not in (text, lead):
        yield rule, _OF_A_CLAUSE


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
