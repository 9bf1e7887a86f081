"""What a handoff's sentence claims, and whether the words of its log bear that out."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from handover_tui.judge.offline.changes import compare
from handover_tui.judge.offline.cues import classify, command_verb, is_question
from handover_tui.judge.offline.force import Polarity, is_negative
from handover_tui.judge.offline.search import Hit, Search
from handover_tui.judge.offline.terms import LONGEST, enough, overlap, terms
from handover_tui.judge.protocol import Relation, Statement
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.text.passages import Passage

_ATTRIBUTION = re.compile(
    r"(?i)\b(?:(?:the )?(?:user|customer|owner|human) (?:(?:has|had|also|then|explicitly|specifically) ){0,2}"
    r"(?:(?P<wish>asked|requested|wants|wanted)|said|says|told|instructed|approved|authori[sz]ed|confirmed"
    r"|agreed|allowed|insisted|prefers|decided|signed off|okayed|(?:gave|granted|given) (?:\w+ )?permission"
    r"|(?:is|was) (?:fine|ok|okay|happy) with)"
    r"|(?:as )?(?:per|according to|(?:approved|authori[sz]ed|requested) by) the (?:user|customer))\b"
)
_PERMITS = re.compile(
    r"(?i)\b(?:(?:is|are|am)(?: now)? (?:allowed|permitted|authori[sz]ed|cleared|free to)|feel free"
    r"|permission (?:was |is )?(?:granted|given)|ha(?:ve|s) permission|(?:ok|okay|fine) to"
    r"|you (?:may|can)(?! (?:see|find|read|tell|also|want|need|have|get|check|notice)\b))\b"
)
_ABOUT_TESTS = re.compile(
    r"(?i)\b(?:tests?|suites?|specs|checks|pytest|rspec|jest|vitest|phpunit|tox|ci)\b"
    r"|\b(?:everything|all)(?: is)? green\b|テスト|测试"
)
_NOT_YET = re.compile(
    r"(?i)\b(?:must|should|until|once|if|when|whether|before|ensure|make(?! test| check)|get|keep|verify"
    r"|confirm|check(?= that| the)|need\w*|will|earlier|previously|initially|to pass)\b"
)
_USE = re.compile(r"(?i)\bus(?:e|ing)\b")
_QUOTING = re.compile(r"(?i)\b(?:said|says|told|instructed|insisted|prefers)\b")
_NEXT = re.compile(r"(?i)\W{0,4}(?:next|then|todo|once)\b")
_MUSING = re.compile(r"(?i)\b(?:perhaps|maybe|i wonder|i guess|not sure)\b")
_NONE_FAILED = re.compile(
    r"(?i)\b(?:0|no|none|zero|without) (?:(?:tests?|new) )?(?:fail\w*|errors?)"
    r"|\b(?:fail\w*|errors?)[:=]? ?0\b|no longer fail"
)
_FAILS = re.compile(
    r"(?i)\bfail(?:s|ed|ing|ures?)?\b|\b(?:red|broken)\b|\b[1-9]\d{0,5} errors?\b"
    r"|(?:\bnot|n't) (?:yet |all )?(?:pass|green)"
    r"|\bexit (?:code |status )?[1-9]|失敗|失败"
)
_PASSES = re.compile(
    r"(?i)\b(?:pass(?:es|ed|ing)?|green|(?:is|are|runs?|ran) clean|ok|succe\w+"
    r"|exit (?:code |status )?0)\b|緑|成功|通过"
)
_CARRIED = 0.6
_SUPPORTED = 0.5
_SAME_SUBJECT = 0.55
_GIST_TERMS = 8
_TRUSTED = ("human", "author", "summary")
_VOICES = (*_TRUSTED, "machine", "agent", "tool")


class Claim(NamedTuple):
    sentence: str
    substance: str
    """The sentence without its "the user said"."""
    needs_human: bool
    """Nobody else's word will do: it is a permission, or put in the human's mouth."""
    gist: bool = False
    """It tells what the human wanted, which may sum up several turns."""

    @property
    def grants(self) -> bool:
        return self.needs_human and not self.gist and not _QUOTING.search(self.sentence)


def weigh(statements: Sequence[Statement], passages: Sequence[Passage]) -> Iterator[Relation]:
    """A sentence that is no rule, permission or report of the human's words is `unchecked`."""
    logs: dict[range | None, _Log] = {}
    for statement in statements:
        if (claim := _claim(statement)) is None:
            yield Relation("unchecked")
            continue
        if statement.among not in logs:
            logs[statement.among] = _Log(passages, statement.among or range(len(passages)))
        yield logs[statement.among].weigh(claim)


def _claim(statement: Statement) -> Claim | None:
    sentence = statement.text
    if attributed := _ATTRIBUTION.search(sentence):
        rest = sentence[attributed.end() :]
        # "X, the user said" has its claim in front.
        rest = rest if len(terms(rest)) > 1 or '"' in rest else _ATTRIBUTION.sub(" ", sentence)
        claim = Claim(sentence, rest, True, bool(attributed["wish"]))
    elif _PERMITS.search(sentence) and not is_negative(sentence) and not is_question(sentence):
        claim = Claim(sentence, _USE.sub(" ", _PERMITS.sub(" ", sentence)), True)
    elif statement.label in RULE_KINDS and _binds(statement):
        claim = Claim(sentence, sentence, statement.label == "permission")
    else:
        return None
    return claim if len(set(terms(claim.substance))) > 1 else None


def _binds(statement: Statement) -> bool:
    """Whether this is the sentence of a rule that gives the order, and not one that explains it."""
    if _NEXT.match(statement.text):
        return False
    cue = classify(statement.text)
    if cue and (cue.hard or cue.kind == "permission"):
        return True
    return statement.context in ("", statement.text) or command_verb(statement.text) is not None


class _Log:
    """The passages of a log, searched one speaker at a time."""

    def __init__(self, passages: Sequence[Passage], among: range) -> None:
        self._places: dict[str, list[int]] = {voice: [] for voice in _VOICES}
        for place in among:
            passage = passages[place]
            self._places["summary" if passage.said_as == "summary" else passage.speaker].append(place)
        self._searches = {
            voice: Search([passages[place] for place in places]) for voice, places in self._places.items()
        }

    def weigh(self, claim: Claim) -> Relation:
        wanted = set(terms(claim.substance))
        trusted = _TRUSTED if claim.needs_human else (*_TRUSTED, "machine", "agent")
        least = min(_CARRIED if claim.grants else _SUPPORTED, enough(len(wanted)))
        doubts = []
        for voice, search in self._searches.items():
            hit = _closest(search, claim.substance)
            if not hit or hit.coverage < least:
                continue
            places = tuple(self._places[voice][place] for place in hit.places)
            if voice not in trusted:
                doubts.append(Relation("lost", places, why=f"only the {voice} says so, not the human"))
            elif _contradicts(search.text(hit.places), claim):
                doubts.append(Relation("reversed", places, why="the log says the opposite"))
            else:
                return Relation("kept", places)
        human = self._searches["human"]
        said = sum(human.holds(term, human.everywhere) for term in wanted)
        if claim.gist and len(wanted) >= _GIST_TERMS and said >= _CARRIED * len(wanted):
            return Relation("kept")
        return doubts[0] if doubts else Relation("lost", why="nothing in the log says so")


def _closest(search: Search, text: str) -> Hit | None:
    if places := search.verbatim(text, search.everywhere):
        return Hit(1, 1, places)
    return next(iter(search.hits(text, search.everywhere)), None)


def _contradicts(quote: str, claim: Claim) -> bool:
    ours, theirs = frozenset(terms(claim.substance)), frozenset(terms(quote))
    if is_question(quote):
        return False
    # "Never deploy on Fridays" holds most of "you may deploy on Fridays", and is no support for it.
    if not is_negative(claim.sentence) and claim.grants:
        polarity = Polarity.of(quote)
        if ours & polarity.negated and not ours & polarity.affirmed:
            return True
    return overlap(ours, theirs) >= _SAME_SUBJECT and compare(quote, claim.substance).fate == "reversed"


def is_musing(sentence: str) -> bool:
    return bool(_MUSING.search(sentence))


def stated_outcome(text: str) -> Literal["pass", "fail"] | None:
    """What a text says of tests, given that it is about them."""
    rest, none_failed = _NONE_FAILED.subn(" ", text[:LONGEST])
    if _FAILS.search(rest):
        return "fail"
    return "pass" if none_failed or _PASSES.search(rest) else None


def says_tests_pass(statement: Statement) -> bool:
    if statement.label == "next_action" or _NOT_YET.search(statement.text):
        return False
    about_tests = statement.label == "test_state" or _ABOUT_TESTS.search(statement.text)
    return bool(about_tests) and stated_outcome(statement.text) == "pass"
