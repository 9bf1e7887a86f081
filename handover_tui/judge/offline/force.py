"""How hard a sentence binds, what it negates, and the figures and ids that it states."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from handover_tui.judge.offline.negation import NEGATES_CLAUSE, NEGATORS
from handover_tui.judge.offline.terms import folded, terms_of, word_set, word_terms, words

_NOT_NEGATION = re.compile(
    r"\b(?:not only|no matter|or not|if not|(?:don't|do not|never) (?:forget|hesitate|fail) to)\b"
    r"|なければ(?:ならない|なりません|いけない)"
)
_CONTRAST = re.compile(r"\b(?:instead of|rather than|stop(?= \w+ing\b))\b")
_REJECTED = re.compile(r"(?<!are )(?<!be )(?<!get )\brejected\b")
_KEEP_OUT = re.compile(r"\b(?:keep|stay)s?((?: \S{1,40}){0,4}?) (?:out of|away from)\b")
_LEAVE_ALONE = re.compile(
    r"\b(?:(?:leave|keep)s?((?: \S{1,40}){1,5}?) (?:alone|as is|untouched|unchanged)"
    r"|((?:\S{1,40} ){1,5}?)(?:must |should |ha(?:s|ve) to )?"
    r"(?:stay|remain|be left)s? (?:as is|untouched|unchanged|the same))\b"
)
_CLAUSE_END = re.compile(r"[,;:.!?](?=[\s*]|$)|[—–()。、]|\s-\s|\b(?:but|because|so|unless|until|which)\b")
_HARD = re.compile(
    r"\b(?:must|never|always|shall|required|mandatory|forbidden|prohibited|ha(?:ve|s) to|under no)\b"
    r"|必ず|必須|絶対|禁止|厳禁|必须|务必|严禁|不得|반드시|절대"
)
_MILD = re.compile(
    r"\b(?:should|ought|might|could|(?:may|can)(?! not)|avoid(?:ing)?|sollte|devrait|debería)\b|应该"
)
_HEDGE = re.compile(
    r"\b(?:prefer(?:s|red|ably)?|ideally|try(?:ing)? (?:not )?to|consider|usually|generally|normally|probably"
    r"|maybe|perhaps|optional(?:ly)?|recommended|encouraged|discouraged|best effort|aim to"
    r"|(?:good|nice|best|better|wise|helpful) (?:not )?to"
    r"|would be (?:good|nice|great)|minimi[sz]e"
    r"|(?:to a|at a) minimum|good idea|mostly|^most|typically|broadly"
    r"|rarely|sparingly|not ideal|is nice|too much trouble|more or less"
    r"|reasonably|be mindful|with (?:care|caution)|last resort|(?:as (?:much|far|little) as) possible"
    r"|(?:if|where|when) \w+ (?:allows|permits)"
    r"|(?:if|where|when|whenever|wherever) (?:possible|practical|convenient|feasible|you can"
    r"|time (?:allows|permits)))\b"
    r"|なるべく|できれば|できるだけ|可能なら|推奨|望ましい|[方ほ]う?が[良いよ]い|尽量|建议|最好|가급적|가능하면"
)
_EXCEPTION = re.compile(r"\b(?:unless|except|other than|apart from)\b|除非")
_ALLOWS = re.compile(
    r"\b(?:(?:may|can)(?! not)|(?<!not )(?:allowed|permitted|fine|ok|okay|acceptable)|feel free|no need to)\b"
)
_WEAK_VERBS = frozenset(terms_of(words("use make add run get go put do have take include allowed")))
_CALENDAR = word_set("""
    january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
""")
_UNITS = {
    spelling: unit
    for unit in word_set("second minute hour day week month year kb mb gb tb ms % g mg kg ml px mm cm km")
    for spelling in (unit, unit + "s")
}
_SIGNS = word_set("< > <= >= == != ≤ ≥ ≠ $ € £ ¥")
_HAS_DIGIT = re.compile(r"\d").search
_NAME_MARK = re.compile(r"_|\w\w\.\w|/\w+[./]").search
_SCOPE = 4


class Force(NamedTuple):
    """The first word of each kind that the sentence has, or an empty string."""

    hard: str
    mild: str
    hedge: str
    exception: str

    @classmethod
    def of(cls, text: str) -> "Force":
        spelled = " ".join(words(text))
        hard, mild, hedge, exception = (
            found[0] if (found := cue.search(spelled)) else "" for cue in (_HARD, _MILD, _HEDGE, _EXCEPTION)
        )
        return cls(hard, mild, hedge, exception)


@dataclass(frozen=True)
class Polarity:
    denied: list[list[str]]
    """For each negation, the first few terms that it covers."""
    negated: frozenset[str]
    affirmed: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Polarity":
        scopes, affirmed, conditional = [], set(), set()
        for clause in _CLAUSE_END.split(_with_plain_negations(text)):
            found = words(clause)
            spelled = " ".join(found)
            if NEGATES_CLAUSE.search(spelled) or "nothing" in found:
                start, found = 0, NEGATES_CLAUSE.sub(" ", spelled).split()
            else:
                start = next((at for at, word in enumerate(found) if word in NEGATORS), len(found))
            affirmed.update(terms_of(found[:start]))
            if "without" in found[start + 1 :]:  # "Never X without Y" asks for Y, and leaves X open.
                condition = found.index("without", start + 1)
                affirmed.update(terms_of(found[condition:]))
                conditional.update(terms_of(found[start:condition]))
                continue
            scope = terms_of([word for word in found[start:] if word not in NEGATORS])
            if scope := [term for term in scope if term not in _WEAK_VERBS] or scope:
                scopes.append(scope)
        negated = frozenset(conditional).union(*scopes)
        return cls([scope[:_SCOPE] for scope in scopes], negated, frozenset(affirmed))

    def contradicted_by(self, other: "Polarity") -> list[str]:
        """The terms that this only denies, and that `other` affirms and nowhere denies."""
        return [
            scope[0]
            for scope in self.denied
            if scope[0] in other.affirmed
            and scope[0] not in self.affirmed
            and other.negated.isdisjoint(scope)
            and 2 * len(other.affirmed.intersection(scope)) > len(set(scope))
        ]


def allows(text: str) -> bool:
    """Whether it has the words of a permission."""
    return bool(_ALLOWS.search(" ".join(words(text))))


def is_negative(text: str) -> bool:
    return _negates(words(_with_plain_negations(text)))


def _with_plain_negations(text: str) -> str:
    """With "not" where an idiom negates, and without it where an idiom does not."""
    text = _CONTRAST.sub("not", _NOT_NEGATION.sub(" ", folded(text)))
    text = _REJECTED.sub("ruled out", text)
    if "out of" in text or "away from" in text:
        text = _KEEP_OUT.sub(r"not\1 in", text)
    if any(word in text for word in ("alone", "as is", "untouched", "unchanged", "the same")):
        text = _LEAVE_ALONE.sub(r"not change \1 \2", text)
    return text


def _negates(found: list[str]) -> bool:
    return not NEGATORS.isdisjoint(found) or bool(NEGATES_CLAUSE.search(" ".join(found)))


def figures(found: list[str]) -> list[str]:
    """Numbers with their units, dates, and ids that hold a digit, among these words."""
    stated = []
    for at, word in enumerate(found):
        if word in _CALENDAR:
            stated.append(word)
        elif word in _UNITS and at and found[at - 1] == "per":
            stated.append(f"per-{_UNITS[word]}")
        elif not word.isalpha() and _HAS_DIGIT(word):
            unit = _UNITS.get(found[at + 1], "") if at + 1 < len(found) else ""
            stated.append(f"{word_terms(word)[0]} {unit}".strip())
    return stated


def names(found: list[str]) -> list[str]:
    """File names and identifiers among these words."""
    return [word for word in found if not word.isalpha() and not _HAS_DIGIT(word) and _NAME_MARK(word)]


def signature(text: str) -> frozenset[str]:
    """What two texts must share to say the same: figures, ids, signs and negation."""
    found = words(text)
    return frozenset(
        [*figures(found), *names(found), *_SIGNS.intersection(found), *["not"] * _negates(found)]
    )
