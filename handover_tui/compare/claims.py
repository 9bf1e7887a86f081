"""The sentences of a handoff that claim something, and so need support in the log."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handover_tui.compare.outcomes import stated_outcome
from handover_tui.judge.offline.cues import classify, command_verb, is_question
from handover_tui.judge.offline.force import is_negative
from handover_tui.judge.offline.terms import terms
from handover_tui.record.draft import DraftEntry, DraftObservation, Item
from handover_tui.record.vocabulary import RULE_KINDS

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


def claims_in(item: Item, said: list[str]) -> Iterator[Claim]:
    rules = _rule_sentences(item, said)
    for sentence in said:
        if attributed := _ATTRIBUTION.search(sentence):
            rest = sentence[attributed.end() :]
            # "X, the user said" has its claim in front.
            rest = rest if len(terms(rest)) > 1 or '"' in rest else _ATTRIBUTION.sub(" ", sentence)
            claim = Claim(sentence, rest, True, bool(attributed["wish"]))
        elif _PERMITS.search(sentence) and not is_negative(sentence) and not is_question(sentence):
            claim = Claim(sentence, _USE.sub(" ", _PERMITS.sub(" ", sentence)), True)
        elif sentence in rules:
            claim = Claim(sentence, sentence, isinstance(item, DraftEntry) and item.kind == "permission")
        else:
            continue
        if len(set(terms(claim.substance))) > 1:
            yield claim


def _rule_sentences(item: Item, said: list[str]) -> list[str]:
    """The sentences in which a rule binds. A reader's guess with no such sentence only describes."""
    if not isinstance(item, DraftEntry) or item.kind not in RULE_KINDS:
        return []
    binding = [one for one in said if (cue := classify(one)) and (cue.hard or cue.kind == "permission")]
    commands = [one for one in said if command_verb(one) and not _NEXT.match(one)]
    guessed = item.state == "suggested" and (len(said) > 1 or any(map(_NEXT.match, said)))
    return binding or commands[:1] or ([] if guessed else said[:1])


def says_tests_pass(sentence: str, item: Item) -> bool:
    role = item.role if isinstance(item, DraftObservation) else ""
    if role == "next_action" or _NOT_YET.search(sentence):
        return False
    return bool(role == "test_state" or _ABOUT_TESTS.search(sentence)) and stated_outcome(sentence) == "pass"
