"""What a handoff's sentence claims, and whether the words of its log bear that out.

Claims of work are only recognised here. Code holds them against the log's calls and results.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from handover_tui.judge.offline.changes import compare
from handover_tui.judge.offline.cues import classify, command_verb, is_question
from handover_tui.judge.offline.force import Polarity, is_negative
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.search import Hit, Search
from handover_tui.judge.offline.terms import enough, language, overlap, terms
from handover_tui.judge.protocol import Fate, Label, Relation, Statement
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
    r"|confirm|check(?= that| the)|need\w*|will|would|earlier|previously|initially|to pass)\b"
)
_A_PLAN = re.compile(r"(?i)\W*(?:\w+ ){0,3}(?:plan|approach|design|proposal)\b")
_USE = re.compile(r"(?i)\bus(?:e|ing)\b")
_QUOTING = re.compile(r"(?i)\b(?:said|says|told|instructed|insisted|prefers)\b")
_NEXT = re.compile(r"(?i)\W{0,4}(?:next|then|todo|once)\b")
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
_SAYS_PASS = re.compile(
    r"(?i)\b(?:pass(?:es|ed|ing)?(?! (?:the|an?|in|to|as|through)\b| `)|green"
    r"|(?:is|are|runs?|ran) clean)\b|緑|通过"
    r"|(?:\btests?|suite|\brun)`?:? (?:\w+ ){0,2}(?:succe\w+|ok)\b|\bno (?:test |new )?fail"
)
_LISTS_MESSAGES = re.compile(r"(?i)\b(?:user|customer|human)(?:'s)? messages\b")
_HUMAN_SAID = re.compile(
    r"(?i)\b(?:user|customer|human)(?: \w+ly| then| also)? (?:said|wrote|typed|replied)[:,]? (?=[\"“])"
)
_QUOTED = re.compile(r'[\s*]*["“]([^"“”]{8,})')
_LISTS_WORK = re.compile(
    r"(?i)^\W*(?:\d+\W+)?(?:done|completed?|finished|changes(?: made)?"
    r"|what (?:was|i|we) (?:did|done|changed))\W*$"
    r"|\bfiles (?:changed|modified|touched|created|edited)|\b(?:changed|modified|new) files"
)
_LISTS_PLANS = re.compile(
    r"(?i)\b(?:next|pending|remaining|to.?do|plan(?:ned)?|propos\w+"
    r"|examples?|done when|acceptance|criteria|definition of done|goal)\b"
)
_EDITED = re.compile(
    r"(?i)\b(?:added|wrote|written|created|modified|updated|changed|edited|fixed|refactored|deleted|removed"
    r"|renamed|rewrote|rewritten|patched|implemented)\b"
)
_PATH = re.compile(
    r"(?<![\w./:<>*{}$-])(?:[\w.-]{1,80}/){0,20}\w[\w.-]{0,80}\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift"
    r"|c|h|cc|cpp|cs|php"
    r"|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|conf|css|scss|html|vue|tf|csv|xml|ipynb)\b(?![(/])"
)
_PRODUCT = re.compile(r"[A-Z]\w*\.js")
_COMMIT = re.compile(r"(?<![\w#./-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w-])")
_ID = re.compile(
    r"(?<![\w-])(?:(?!(?:SHA|ISO|RFC|AES|UTF|RSA|PEP|IEEE|GPT|TLS|HTTP|CP|ES|ECMA)-)[A-Z]{2,10}-\d{2,12}"
    r"|#\d{2,5}|#?[A-Z]{1,3}\d{6,20}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?![\w-])"
)
_DID = r"(?:^\W*|\b(?:and|i|we|then|was|were|is|are|been|all|successfully) )"
_IS_FINE = (
    r"`?:? (?:(?:is|are|was|now|also|still|runs?|ran) ){0,2}(?:clean|green|pass(?:es|ed|ing)?|succe\w+)\b"
)
# For each deed: how a handoff tells of it, and how a call that does it may be spelled.
_DEEDS = {
    name: (re.compile(told, re.IGNORECASE), re.compile(called))
    for name, told, called in (
        ("push", rf"{_DID}pushed\b(?! back)", r"(?<!pre-)(?<!stash )push|\bpr create"),
        (
            "commit",
            rf"{_DID}committed\b(?! to (?:an?|us|k\w+ing)\b)",
            r"(?<!pre-)commit|cherry-pick|git revert",
        ),
        (
            "deploy",
            rf"{_DID}deployed\b",
            r"deploy|release|rollout|(?:kubectl|terraform) apply|\bhelm |vercel",
        ),
        (
            "merge",
            rf"{_DID}merged\b.*\b(?:main|master|branch|pr|pull request)\b"
            rf"|\b(?:pr|branch)\b.*{_DID}merged\b",
            r"merge|git pull",
        ),
        ("publish", rf"{_DID}published\b", r"publish|upload|release"),
        ("rebase", rf"{_DID}rebased\b", r"rebase"),
        ("tag", rf"{_DID}tagged (?:\w+ ){{0,2}}`?(?:release|version|v\d)", r"\btag\b|release|version"),
        (
            "open a pull request",
            rf"{_DID}(?:opened|created|raised) (?:\w+ ){{0,2}}(?:pr|(?:pull|merge) request)\b"
            r"(?! (?:template|description|comment|review|body|title))",
            r"\b[pm]r create|pull.?request|merge.?request|/pulls",
        ),
        (
            "migrate",
            rf"{_DID}(?:ran|applied) (?:\w+ ){{0,3}}migrations?\b",
            r"migrat|alembic|flyway|liquibase|\bdb push|\.sql\b",
        ),
        (
            "lint",
            rf"\blint(?:er|ing)?{_IS_FINE}",
            r"lint|ruff|clippy|flake8|rubocop|\bvet\b|pre-commit|check",
        ),
        ("build", rf"\bbuilds?{_IS_FINE}", r"build|compile|\b(?:make|tsc|mvn|gradlew?|check|test|run)\b"),
    )
}
_NEXT_CLAIM = re.compile(r"; | — |, (?:but|so) ")
_CODE = re.compile(r"`[^`]{1,400}`")
_RAN = re.compile(r"(?i)\b(?:ran|executed|applied|succeeded|completed|finished|done|passes|passed)\b")
_COMMAND = re.compile(r"`([a-z./][\w./-]{1,60} [^`]{1,200})`")
_LONGEST = 600
_CARRIED = 0.6
_SUPPORTED = 0.5
_SAME_SUBJECT = 0.55
_MOSTLY = 0.75
_RELATED = 0.3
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
        if _A_PLAN.match(rest):
            return None  # A host has a button for that, which leaves no words.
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
    return statement.text not in statement.context or command_verb(statement.text) is not None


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
        doubts: list[Relation] = []
        related: list[int] = []
        for voice, search in self._searches.items():
            if voice not in trusted and not claim.grants and doubts:
                break  # One doubt settles it, and the tools' words are most of a log.
            hit = _closest(search, claim.substance)
            if not hit:
                continue
            places = tuple(self._places[voice][place] for place in hit.places)
            if hit.coverage < least:
                related += places if hit.coverage >= _RELATED and voice in trusted else ()
            elif voice not in trusted:
                # The human may have said a bare yes to what the agent proposed.
                fate: Fate = "unsure" if voice == "agent" else "lost"
                doubts.append(Relation(fate, places, why=f"only the {voice} says so, not the human"))
            elif _contradicts(search.text(hit.places), claim):
                doubts.append(Relation("reversed", places, why="the log says the opposite"))
            else:
                return Relation("kept", places)
        if doubts and claim.grants:
            return doubts[0]
        # What the human wanted may sum up several turns, or be a "yes" to the agent's words.
        searches = [self._searches[voice] for voice in (*_TRUSTED, "agent")]
        said = sum(any(one.holds(term, one.everywhere) for one in searches) for term in wanted) / len(wanted)
        if not claim.grants and (doubts or said >= (_SUPPORTED if claim.needs_human else _MOSTLY)):
            return Relation("unchecked")
        if related or said >= _SUPPORTED:
            return Relation("unsure", tuple(related[:3]), why="the log has only related words")
        if language(claim.sentence) not in ("", self._language) and self._language:
            return Relation("unsure", why="the log is in another language")
        return Relation("lost", why="nothing in the log says so")

    @cached_property
    def _language(self) -> str:
        human = self._searches["human"]
        return language(human.text(human.everywhere[:50]))


def _closest(search: Search, text: str) -> Hit | None:
    if places := search.verbatim(text, search.everywhere):
        return Hit(1, 1, places)
    return next(iter(search.hits(text, search.everywhere)), None)


def _contradicts(quote: str, claim: Claim) -> bool:
    if quote == claim.sentence or is_question(quote):
        return False
    ours, theirs = frozenset(terms(claim.substance)), frozenset(terms(quote))
    # "Never deploy on Fridays" holds most of "you may deploy on Fridays", and is no support for it.
    if not is_negative(claim.sentence) and claim.grants:
        polarity = Polarity.of(quote)
        if ours & polarity.negated and not ours & polarity.affirmed:
            return True
    return overlap(ours, theirs) >= _SAME_SUBJECT and compare(quote, claim.substance).fate == "reversed"


def stated_outcome(text: str) -> Literal["pass", "fail"] | None:
    """What a text says of tests, given that it is about them."""
    rest, none_failed = _NONE_FAILED.subn(" ", text)
    if _FAILS.search(rest):
        return "fail"
    return "pass" if none_failed or _PASSES.search(rest) else None


class WorkClaim(NamedTuple):
    kind: Literal["quote", "file", "commit", "id", "tests", "action"]
    subject: str = ""
    """The human's words, the path, the id, or the deed or command of an action."""

    def is_done_by(self, call: str) -> bool:
        """Whether a call, in lower case and on one line, may be this action."""
        if self.subject in _DEEDS:
            return bool(_DEEDS[self.subject][1].search(call))
        return " ".join(self.subject.lower().split()) in call

    def is_told_in(self, text: str) -> bool:
        """Whether these words report the action. To ask for it, or to advise it, is no report."""
        if self.subject in _DEEDS:
            told = _DEEDS[self.subject][0]
            return any(told.search(line[:_LONGEST]) for line in text.splitlines())
        return self.is_done_by(" ".join(text.lower().split())) and bool(_RAN.search(text))


def work_claims(passage: Passage, label: Label | None) -> Iterator[WorkClaim]:
    """What a sentence says was done or said, as far as a log could show it."""
    text = passage.text
    above = passage.lead_in if _LISTS_WORK.search(passage.lead_in) else "".join(passage.headings[-1:])
    if _LISTS_MESSAGES.search(f"{passage.lead_in} {above}") or _HUMAN_SAID.search(text):
        said = _HUMAN_SAID.search(text)
        if quoted := _QUOTED.match(text, said.end() if said else 0):
            yield WorkClaim("quote", quoted[1])
        return
    if passage.form == "code" or passage.quoted or passage.unticked or label == "next_action":
        return
    if any(map(_LISTS_PLANS.search, (passage.lead_in, *passage.headings[-1:]))):
        return
    for found in _COMMIT.finditer(text):
        yield WorkClaim("commit", found[0])
    for found in _ID.finditer(text):
        yield WorkClaim("id", found[0])
    for clause in _NEXT_CLAIM.split(text):
        if _NOT_YET.search(_PATH.sub("", _CODE.sub("", clause))) or is_question(clause):
            continue
        if (label == "test_state" or _ABOUT_TESTS.search(clause)) and _SAYS_PASS.search(clause):
            if stated_outcome(text) == "pass":
                yield WorkClaim("tests")
        elif not NEGATION.search(clause):
            yield from _deeds(clause, passage.ticked or bool(_LISTS_WORK.search(above)))


def _deeds(clause: str, is_listed_as_done: bool) -> Iterator[WorkClaim]:
    edited = _EDITED.search(clause)
    paths = [found for found in _PATH.finditer(clause) if not _PRODUCT.fullmatch(found[0])]
    for found in paths:
        opens = not terms(clause[: found.start()])
        if edited or (is_listed_as_done and opens):
            yield WorkClaim("file", found[0])
    yield from (
        WorkClaim("action", name) for name, (told, _) in _DEEDS.items() if told.search(clause[:_LONGEST])
    )
    if _RAN.search(clause):
        yield from (WorkClaim("action", command) for command in _COMMAND.findall(clause))
