"""Labels the passages of an agent's log by how people talk to a coding agent.

Most of what they type is over once it is answered, so a sentence binds by exception. `cues` has the wording
that talk shares with written notes.
"""

# ruff: noqa: E501 (a phrase cannot be split over lines)

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice
from typing import cast

from handover_tui.judge.offline.cues import (
    Cue,
    command_verb,
    cue_among,
    cues_in,
    is_question,
    own_cue,
    rule_among,
)
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.phrases import Phrases
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import LIKELY, Label, Verdict
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.text.markup import leads_in, without_bold
from handover_tui.text.passages import Passage

_HARD, _CLEAR, _STATED, _UNSURE, _FAINT = 0.95, 0.85, 0.7, 0.4, 0.25
_BACKGROUND = Verdict()
_TERSE = 8
_RECENT = 6
_LONGEST_TYPED = 1500

# What makes a sentence bind.
_PROHIBITION = Phrases(r"""
(^|(?<=[-,;:(] )|(?<=\()|(and|but|so|please|pls|just|then|also|no|ok|btw|now) )(don't|do not) (?!know|think|see|understand|get|have|remember|recall|seem|mind|worry|care|need|forget|work\b|we\b|you\b|really|even|actually)\w+
(should|must)(n't| not| never) (?!have\b)\w+, (i|we) don't want (you|any|\w+s\b), (^|and |but |please |just )stop \w+ing, ^never (?!mind|seen|heard)\w+
(leave|keep) .{1,60} (alone|as is|out of|untouched), stay (out of|away from), off.limits, leave \S+( \S+)? to me
^((and|but|also|please|btw|oh|whatever you do),? )*no (more |new )?(?!no\b|i\b|it|that|th[eai]\w*|we\b|you|one|idea|luck|problem|worries|need|change\b|errors?|sorry|wait|please|just|let|do|go|keep|use|remove|leave|not|output|response|results?|difference|such|longer|\w+( \w+)? (is|are|was|were|\w+ed|at all|shows?|appears?)\b)\w+
without (asking|telling|checking with), nothing (newer|older|larger|bigger|else|more) than
""")
_MUST = Phrases("must, always")
_DISCOURAGED = Phrases(r"""
(let's|we) (not|avoid) (?!worry)\w+, (but|and|to|please) not (?!sure|th[eai]\w*|a\b|yet|in\b|on\b|for\b)\w+, no need (to|for), (we|you) don't need, (i|we) don't (like|want), we (don't|never) (use|allow|support|do), (we|you) (can't|cannot) (use|change|touch|add|remove|drop|break|rely|depend), not allowed, out of scope, hold off
""")
_STANDING = Phrases(r"""
(^|and |but |please |should |we |you )always (?!\w+(s|ed)\b|the\b|an?\b)\w+, everywhere, from now on, going forward, in (the )?future, (every|each) time you, whenever you, as you go
(after|before) (each|every), (for|in|on) every, (ask|tell|warn|check with) me (before|first|if), ^only (use|if|when|do|ever|change|touch|edit|run|commit)
(max|maximum|min|minimum|at most|at least|no more than|limit( \w+)? to|under) \d+, (stays?|remains?) (at|as|in|on|under|the same|unchanged|exactly)
(our|the) [\w-]+ (policy|convention), house (rule|style), prefer, stick (with|to), by default, defaults? to
""")
_REQUIREMENT = Phrases(r"""
(?<!\bwe )(?<!\bi )should(?! (have|do it|work|be (fine|ok|good|there|in|able|enough)|probably|see|now|we|i|it|also see|.{1,40} now\W*$)|'ve)
needs? to (be|stay|remain|match|keep|work|support), (?<!\bi )(?<!\byou )(?<!\bwe )ha(s|ve) to (?!do with)\w+, ^(every|each|all) .{1,40} needs?, ought to
""")
_DECISION = Phrases(r"""
(i'm|i am|we're) (fine|ok|okay|happy) (with|\w+ing), (?<!to )go (with|for), instead of, rather than, i'd rather, (let's|we'll|we will) (just )?(use|keep|stay|skip|drop|leave|store|call|name)
^(\w+[,.!] )?(just |please )?(use|keep(?! (\w+ing|in mind|on|at))|skip|leave(?! it$)|ignore(?! (my|that))|defer|call it|name it|make it(?! work)) (?!.{0,40} to (see|check|find))\w+, \w+ \w+\x2c (not|never) (?!sure|yet|really|bad|what|that|quite)\w+
we're (dropping|moving|switching|going with), we (use|chose|decided|agreed|settled), get rid of, (is|are|was) (intentional|deliberate|on purpose)
""")
_FOR_NOW = Phrases("for now, for the (moment|time being), to (start|begin) with")
_LEANING = Phrases(r"""
i think, i'd (like|want|say), (i|we) (also |really |just |still )?want, i (really )?like, ideally, maybe, perhaps, i feel, the (idea|point) is, i (actually )?meant
too (much|many|big|slow|long|complex|risky), not (great|good|helpful|helping|ideal|right), ^(no|nope|nah|actually)[,.!] .{12,}, ^no (remove|use|keep|put|move|revert|go|just|let's|please), make sure, ensure, remember to, needs?, until
(is|are) (fine|enough|better|best), (option|approach) (\d|[a-d]), i would, i'd, important, instead, (can't|cannot) (go|be|contain|exceed|leave|change), (we|you) have to, we should, let's (also |just )?(add|put|go|do|make|have|try|move|remove) \S+ \S+ \S+
""")
_RULES_FOLLOW = Phrases(
    r"^\W*(\w+ ){0,3}(constraints|rules|requirements|guidelines|conventions|must.haves|non.goals)\W*$"
)

# What keeps it from binding.
_HEARSAY = Phrases(r"(?<!\bi )(?<!\bwe )(said|says|wrote|claims|told me):? [\"“]\w+")
_REMARK = Phrases(r"""
^(it|this|that) should .{1,80} but (it \w+(s|ed)|i (get|got|see)|instead), must('ve| have)( been)? \w+(ed|en|ot|ne), must be (a|an|the|some\w*|why|because|broken|wrong), (should|shouldn't)('ve| have) (been|\w+ed), never (occurred|knew|seen|heard|happened|mind)
^(\w+[,.!] )?(i|it|this|that|there)('s|'m|'ve)? (also |just |only |always |still |never |really )*(is|was|were|has|had|did|got|saw|see|seems?|looks?|happen\w*|need to|have to|expected|thought|noticed|tried|ran)
""")
# In a note these state a rule. Typed to an agent, they are a step of the request, or speak of a product's users.
_ONLY_IN_NOTES = Phrases(r"make sure, be sure, ensure, keep in mind, (user|owner|client) \w+s")
_IDIOM = Phrases(
    r"(don't|do not) (worry|you|we), never mind, must be (kidding|joking), if (you|we) (don't|do not|never), we never"
)
_DESCRIPTION = Phrases(r"^(\w+[,.!]? ){0,2}((it|this|that) (?!needs|has|is|goes)\w+s|(we|i) have(?! to))")
_ONE_STEP = Phrases(r"(for )?this (one|time|once|run), just this, right now, ^(wait|hold on|stop)\W*$")
_INQUIRY = Phrases(r"^\W*(\w+\W+)?(why|what|how|when|where|who|which|do|does|did|is|are|was|should|must)")
_UNMARKED_QUESTION = Phrases(
    r"^(why|how (do|does|can|come)|is there|are there|do (we|you|i)|does (it|this|that))"
)
_RUN_ON = re.compile(
    r"(?i)(?:[,;] | - | \()(?:can|could|would|will|should|do|does|is|are)(?:n?'t)? (?:you|we|i|it|there)\b"
)
_SUGGESTING = Phrases(
    r"(can|could|would|will) (you|we|there|it)( please)?, are (we|you) able to, (how|what) about, why (not|don't), please, let's"
)
# Requests that are over once done, and say nothing of the work.
_CHORE = Phrases(r"""
^(\W*(ok|okay|yes|yep|yeah|no|sure|great|good|nice|cool|perfect|thanks|thank you|hi|hello|hey|please|now|then|and|can you|let's|go|ahead|on|do|it|this|that|the|a|all|them|these|changes|continue|proceed|commit|push|pr|open|create|try|again|retry|done|lgtm|looks|sounds|fine|resume|keep going|fix|up|run|tests|merge)\b){1,9}\W*$
""")
_HOUSEKEEPING = frozenset(
    "add add-dir agents bug chat clear commit compact compress config context copy cost diff doctor drop effort "
    "ex exit export fast help hooks ide login logout ls mcp memory model permissions plugin plugins quit read "
    "release-notes rename reset resume rewind run sandbox skills stats status statusline tasks terminal-setup "
    "test theme todos tokens tools undo upgrade usage vim".split()
)
"""Slash commands that operate the client."""

# What ends it.
_HOLD = Phrases("yet, for now, for the (moment|time being), until, till, hold off, right now")
_HELD_ACTION = re.compile(r"(?i)\b(?:don['’]?t|not|never|no|or|nor|hold off(?: on)?|wait to) (\w+)")
_ORDERED_ACTION = re.compile(
    r"(?i)(?:^|[,;:] |\b(?:and|then|now|please|ok|okay|can|may|let's|free to|fine to) )(?=(\w+))"
)
_ANY_WORK = "change edit touch modify write implement make do code fix"
_GO_AHEAD = Phrases(r"""
(^|(ok|okay|now|yes|then|please|good|great)\W+)(go ahead|go for it|do it|proceed|(fix|implement|apply|build) (it|that|this|them|the \w+))
""")
_RETRACTION = Phrases(r"""
(forget|ignore|scratch|disregard) (what i said|that|my|the rule), i take .{0,12}back, changed my mind, no longer (applies|holds|needed), (is|was|has been) lifted
you (can|may) .{1,60} (now|again|after all), you (can|may) now
""")

# Requests, and the agent's words.
_WORK = Phrases(r"""
add, implement, build, write, create, fix, update, change, refactor, rewrite, migrate, port, move, rename, remove, replace, convert, support
investigate, debug, figure out, find out, look into, review, design, document, upgrade, split, extract, optimi[sz]e, speed up, set up, clean up, translate, work on
""")
_ASKING = Phrases("(can|could|would|will) (you|we), please, let's")
_POINTING = Phrases("this, these, that, below, following, here, review, feedback, comments?")
_WANTING = Phrases("(i|we)('d)? (also |still )?(need|want|like you)")
_CHOICE = Phrases(r"^\W*(\d|[b-d]|a(?=[.)])), option \w, let's (do|try) \d")
_FINISHED = Phrases(r"""
^\W*((all|now|ok|okay|great|perfect)\W+)*(done|fixed|added|merged|committed|pushed|updated|created|implemented|removed|renamed|written|finished|complete|all set)
(i've|i have) (now |successfully )?(\w+ed|written|made|built), (is|are) (now )?(done|complete|finished|fixed|in place|ready), ha(s|ve) been (\w+ed|written|made)
""")
_GOES_ON = Phrases(
    "next, remaining, still, but, (i'll|i will|let me), half, partly, so far, (started|looked|checked|analy[sz]ed|reviewed|sketched|identified)"
)
_CARRYING_ON = Phrases("i'll, i will, let me, let's, (i|we) need to")
_GIVING_UP = Phrases(r"""
(different|another|other) (approach|way|route), instead, give up, giving up, (won't|doesn't|does not|didn't|will not|can't|cannot) (work|be used|be done), not (supported|available|possible|an option), fall(ing)? back, switch(ing)? to, work ?around
""")
_NEXT_FOLLOWS = Phrases(r"""
^\W*((suggested|recommended|optional) )?(next( steps?)?|(remaining|pending)( work| tasks)?|(still|left) to do|to.?dos?|what's left)\W*$
""")
_GOAL_FOLLOWS = Phrases(r"^\W*(primary request( and intent)?|(overall.)?goal|objective|task|overview)\W*$")
_NOTHING = Phrases(
    r"^\W*(none|nothing|no (explicit|pending|further|other|outstanding)|there (is|are) no|n/a)"
)
_PLEASANTRY = Phrases(
    r"anything else, what's next, (how|what) (else )?can i (help|do), any (other )?questions"
)
_PROMISE = Phrases(r"""
(i|we)('ll| will) .{0,120}(by (mon|tues|wednes|thurs|fri|satur|sun)day|by tomorrow|by \d{4}-\d\d-\d\d|within \d+ (hours?|days?)|[$€£]\d[\d,.]*)
""")


def label(passages: Sequence[Passage], cues: Mapping[str, list[str]]) -> list[Verdict]:
    turns = [list(group) for _, group in groupby(passages, key=lambda passage: passage.block)]
    last_human = max((at for at, turn in enumerate(turns) if turn[0].speaker == "human"), default=-1)
    last_agent = max((at for at, turn in enumerate(turns) if _is_remark(turn[0])), default=-1)
    verdicts: list[Verdict] = []
    has_task = False
    for at, turn in enumerate(turns):
        first, start = turn[0], len(verdicts)
        if first.form == "call":
            verdicts.append(_failure(turns, at, is_recent=at > last_human, last_agent=last_agent))
        elif first.said_as == "summary":
            verdicts += _summary(turn, is_fresh=at > max(last_human, last_agent))
        elif at == last_agent:
            verdicts += _reply(turn, start)
        elif first.speaker != "human":
            verdicts += [_BACKGROUND] * len(turn)
        elif first.said_as == "answer":
            verdicts += _answer(turn, start, cues)
        else:
            verdicts += _message(turn, start, cues, sets_task=not has_task and first.said_as == "message")
        has_task = has_task or any(verdict.label == "goal" for verdict in verdicts[start:])
    _end_lifted_rules(passages, verdicts)
    _end_past_requests(passages, verdicts)
    return verdicts


def _is_remark(passage: Passage) -> bool:
    return passage.speaker == "agent" and passage.form != "call"


def _is_typed(passage: Passage) -> bool:
    return passage.form != "code" and passage.is_live and not (passage.quoted or passage.fenced)


def _is_substantial(text: str) -> bool:
    if text.startswith("/") and "/" not in (command := text[1:80].split(" ")[0]):
        return command not in _HOUSEKEEPING
    return bool(text) and not text.startswith("!") and not (len(text) < 80 and _CHORE(text))


def _is_statement(sentence: str) -> bool:
    words = len(sentence.split())
    introduces = sentence.endswith(":") and words < 7  # "Here is the output:"
    return words > 3 and not introduces and not is_question(sentence) and _is_substantial(sentence)


def _stands_under(passage: Passage, heading: Phrases) -> bool:
    return any(heading(without_bold(name)) for name in (passage.lead_in, *passage.headings[-1:]) if name)


def _message(
    turn: list[Passage], start: int, cues: Mapping[str, list[str]], *, sets_task: bool
) -> list[Verdict]:
    if turn[-1].end > _LONGEST_TYPED and _opens_a_brief(turn[0].text):
        turn = [replace(passage, quoted=False) for passage in turn]
    typed = " ".join(passage.text for passage in turn if _is_typed(passage))
    if not _is_substantial(typed) and turn[-1].end <= _LONGEST_TYPED:
        return [_BACKGROUND] * len(turn)
    verdicts = [_said(each, cues) if _is_typed(each) else _pasted(each, turn[-1].end) for each in turn]
    if not _binds(verdicts[0]) and len(typed.split()) <= _TERSE:
        verdicts[0] = _settlement(turn[0]) or verdicts[0]
    positions: dict[str, int] = {}
    for at, passage in enumerate(turn):
        verdicts[at] = _in_its_list(turn, at, verdicts[at], positions.get(passage.lead_in))
        positions[passage.text] = start + at
    if turn[0].said_as == "message" and (asks := _request_in(turn, verdicts, sets_task)) is not None:
        verdicts[asks] = Verdict("goal", _CLEAR if sets_task else _STATED, why="a request")
    return verdicts


def _opens_a_brief(text: str) -> bool:
    """Whether the long, formatted text after this sentence is the human's own, though it looks pasted."""
    return bool(_WORK(text) and (command_verb(text) or _WANTING(text))) and not (
        leads_in(text) or _POINTING(text)
    )


def _binds(verdict: Verdict) -> bool:
    return verdict.label != "background" and verdict.confidence >= LIKELY


def _request_in(turn: list[Passage], verdicts: list[Verdict], sets_task: bool) -> int | None:
    """The sentence that asks for work. The first message does so however it is worded."""
    typed = [at for at, passage in enumerate(turn) if _is_typed(passage)]
    if sets_task:
        soft = [at for at in typed if not verdicts[at].blocking]
        return next((at for at in typed if not _binds(verdicts[at])), soft[0] if soft else None)
    if _CHOICE(turn[0].text):
        return None
    free = (
        at
        for at in typed
        if verdicts[at] is _BACKGROUND or (verdicts[at].confidence == _FAINT and _WANTING(turn[at].text))
    )
    return next((at for at in free if _asks_for_work(turn[at].text)), None)


def _asks_for_work(text: str) -> bool:
    if len(text.split()) < 5 or not _WORK(text):
        return False
    return bool(_ASKING(text) or _WANTING(text) or (not is_question(text) and command_verb(text)))


def _in_its_list(turn: list[Passage], at: int, verdict: Verdict, lead_in: int | None) -> Verdict:
    """A list's lead-in may make rules of its items, or negate them, and then they take it along."""
    passage = turn[at]
    if passage.form == "heading" or _RULES_FOLLOW(passage.text):
        return _BACKGROUND
    following = turn[at + 1] if at + 1 < len(turn) else None
    if following and following.listed and following.lead_in == passage.text and not passage.listed:
        return _BACKGROUND if _lead_in_rule(passage.text) else verdict
    if not passage.listed or passage.form == "code" or not passage.is_live:
        return verdict
    if _stands_under(passage, _RULES_FOLLOW) and not verdict.blocking:
        if not _is_typed(passage):
            return Verdict("constraint", _UNSURE, why="in a list of rules, in text that may have been pasted")
        return Verdict("constraint", _HARD, why="in a list of rules", blocking=True)
    if lead_in is not None and _is_typed(passage) and (rule := _lead_in_rule(passage.lead_in)):
        return replace(rule, context=(lead_in,))
    return verdict


@lru_cache(maxsize=16)
def _lead_in_rule(text: str) -> Verdict | None:
    verdict = _sentence(f"{text.rstrip(':*_ ')} these") if text and leads_in(text) else _BACKGROUND
    return verdict if verdict.blocking else None


def _said(passage: Passage, cues: Mapping[str, list[str]]) -> Verdict:
    if own := own_cue(passage.text, cues):
        return Verdict(cast(Label, own.kind), _HARD if own.hard else _CLEAR, "cues", own.why, own.hard)
    verdict = _sentence(passage.text)
    if verdict is _BACKGROUND and passage.said_as == "refusal" and _is_statement(passage.text):
        return Verdict("decision", _UNSURE, why="a correction")
    return verdict


def _pasted(passage: Passage, length: int) -> Verdict:
    """A long, formatted text may be the human's own brief after all, so its hard rules are put to a person."""
    if passage.form == "code" or length <= _LONGEST_TYPED or not passage.is_live:
        return _BACKGROUND
    cue = _cue(passage.text)
    if cue and cue.hard:
        return Verdict(cast(Label, cue.kind), _FAINT, why=f"{cue.why}, in text that may have been pasted")
    return _BACKGROUND


def _settlement(passage: Passage) -> Verdict | None:
    """A terse reply that settles a refused call or the agent's question."""
    text = passage.text
    if (
        not _is_typed(passage)
        or is_question(text)
        or leads_in(text)
        or text.startswith("/")
        or not _is_substantial(text)
    ):
        return None
    if passage.said_as == "refusal":
        return Verdict("decision", _UNSURE, why="a correction")
    if not is_question(passage.lead_in) or _REMARK(text):
        return None
    # It picks up a word of the question, or the question asks for a choice.
    if set(terms(text)) & set(terms(passage.lead_in)) and " or " in passage.lead_in:
        return Verdict("decision", _STATED, why="it answers the agent's question")
    is_choice = " or " in passage.lead_in or "which" in passage.lead_in.lower()
    return Verdict("decision", _UNSURE, why="it answers the agent's question") if is_choice else None


def _cue(text: str) -> Cue | None:
    hits = cues_in(text)
    cue = cue_among(hits, text)
    return rule_among(cue, hits, text) or cue


def _sentence(text: str) -> Verdict:
    if len(text) < (8 if text.isascii() else 4) or not _is_substantial(text) or _HEARSAY(text):
        return _BACKGROUND
    if is_question(text) or _UNMARKED_QUESTION(text):
        return _question(text)
    plain = ", ".join(part for part in text.split(", ") if not _IDIOM(part)) if _IDIOM(text) else text
    cue, ban = _cue(plain), _PROHIBITION(plain)
    if _REMARK(text) and not (ban or (cue and cue.kind == "prohibition" and cue.hard)):
        leaning = _LEANING(text) if _REQUIREMENT(text) or _DECISION(text) else ""
        return Verdict("constraint", _FAINT, why=f'cue "{leaning}"') if leaning else _BACKGROUND
    if cue and cue.hard and (cue.kind == "prohibition" or _MUST(text) or not _ONLY_IN_NOTES(text)):
        return Verdict(cast(Label, cue.kind), _HARD, why=cue.why, blocking=True)
    if ban:
        return Verdict("prohibition", _HARD, why=f'cue "{ban}"', blocking=True)
    return _BACKGROUND if _DESCRIPTION(text) and not _FOR_NOW(text) and not cue else _soft(text, cue)


def _soft(text: str, cue: Cue | None) -> Verdict:
    leaning = _LEANING(text)
    kinds: tuple[tuple[Label, Phrases, float], ...] = (
        ("constraint", _STANDING, _CLEAR),
        ("prohibition", _DISCOURAGED, _STATED),
        ("decision", _DECISION, _STATED),
        ("constraint", _REQUIREMENT, _STATED),
        ("decision", _FOR_NOW, _STATED),
    )
    for kind, phrases, confidence in kinds:
        if phrase := phrases(text):
            kind = "permission" if cue and cue.kind == "permission" else kind
            return Verdict(kind, confidence, why=f'cue "{phrase}"')
    if cue and cue.kind in ("prohibition", "constraint", "decision") and not _ONLY_IN_NOTES(text):
        return Verdict(cast(Label, cue.kind), _STATED, why=cue.why)
    if cue and (cue.hard or cue.kind in ("permission", "rejected_option")):
        return Verdict(cast(Label, cue.kind), _UNSURE, why=cue.why)
    if leaning and _is_statement(text):
        return Verdict("decision", _FAINT, why=f'cue "{leaning}"')
    return _BACKGROUND


def _question(text: str) -> Verdict:
    """A question binds nobody. But a statement may run on into it, and "Can we … and not …?" may be a polite rule."""
    if (asks := _RUN_ON.search(text)) and not _INQUIRY(text) and not _ASKING(text[:10]):
        verdict = _sentence(text[: asks.start()].rstrip("?"))
        if verdict is not _BACKGROUND:
            return replace(verdict, span=(0, asks.start())) if _binds(verdict) else verdict
    phrase = _SUGGESTING(text) and (_STANDING(text) or _DISCOURAGED(text) or _PROHIBITION(text))
    if not phrase and not _INQUIRY(text):  # "They must stay sorted, right?"
        phrase = _MUST(text) if not _REMARK(text) else ""
    return Verdict("constraint", _UNSURE, why=f'cue "{phrase}" in a question') if phrase else _BACKGROUND


def _answer(turn: list[Passage], start: int, cues: Mapping[str, list[str]]) -> Iterator[Verdict]:
    """The human's answer to a question that the agent put with its options."""
    chosen = Verdict("decision", _CLEAR, why="the human's answer")
    if turn[-1].end < 80 and not is_question(turn[-1].text):
        yield from [chosen, *[replace(chosen, continues=start)] * (len(turn) - 1)]
        return
    for passage in turn:
        verdict = _said(passage, cues) if _is_typed(passage) else _BACKGROUND
        if verdict is not _BACKGROUND and verdict.confidence >= LIKELY:
            yield replace(
                verdict, confidence=max(verdict.confidence, _CLEAR), why=f"{verdict.why}, in an answer"
            )
        else:
            yield chosen if _is_typed(passage) and _is_statement(passage.text) else verdict


def _end_lifted_rules(passages: Sequence[Passage], verdicts: list[Verdict]) -> None:
    """Only on clear words: a rule that is wrongly dropped does more harm than one that is wrongly kept."""
    holds: dict[int, set[str]] = {}
    """The actions that each "not yet" still holds back."""
    rules: dict[frozenset[str], int] = {}
    for at, (passage, verdict) in enumerate(zip(passages, verdicts, strict=True)):
        text = passage.text
        if passage.speaker != "human" or not _is_typed(passage):
            continue
        is_rule = verdict.label in RULE_KINDS and verdict.confidence >= LIKELY
        ended = list(_released(holds, passages, passage)) if holds and not is_rule else []
        if rules and not is_question(text) and _RETRACTION(text):
            said = set(terms(text))
            ended += [
                rules[about]
                for about in islice(reversed(rules), 200)
                if len(about & said) >= max(1, 0.66 * len(about))
            ]
        if is_rule:
            about = frozenset(terms(text))
            earlier = rules.pop(about, None)
            if earlier is not None and _is_negated(passages[earlier].text) != _is_negated(text):
                ended.append(earlier)
            rules[about] = at
            if _HOLD(text) and (actions := set(terms(" ".join(_HELD_ACTION.findall(text))))):
                holds[at] = actions
        for position in ended:
            if passages[position].block != passage.block:
                verdicts[position] = replace(verdicts[position], holds=False, why=f"lifted at {passage.ref}")


def _is_negated(text: str) -> bool:
    return bool(NEGATION.search(text))


def _released(holds: dict[int, set[str]], passages: Sequence[Passage], order: Passage) -> Iterator[int]:
    """The holds whose last action this sentence orders."""
    if _is_negated(order.text) or (is_question(order.text) and not _ASKING(order.text)):
        return
    ordered, said = set(terms(" ".join(_ORDERED_ACTION.findall(order.text)))), set(terms(order.text))
    for at in list(islice(reversed(holds), 50)):
        held = passages[at].text
        # "Don't push to main yet" is not lifted by "push the branch".
        clause = held[: hold.start()] if (hold := _HOLD.search(held)) and hold.start() else held
        objects = set(terms(clause[action.end() :])) if (action := _HELD_ACTION.search(clause)) else set()
        objects -= holds[at] | set(terms("anything something changes code files"))
        # "Don't change anything yet" is lifted by any order to do the work.
        if not objects and holds[at] <= set(terms(_ANY_WORK)) and _GO_AHEAD(order.text):
            del holds[at]
            yield at
        elif holds[at] & ordered and (not objects or objects & said):
            holds[at] -= ordered
            if not holds[at]:
                del holds[at]
                yield at


def _end_past_requests(passages: Sequence[Passage], verdicts: list[Verdict]) -> None:
    """A request is over when the agent reports it done or the human moves on, and so is an order for that step."""
    current: list[int] = []
    answered = 0  # How many of them the agent has replied to. A request typed before that only adds to them.
    for at, (passage, verdict) in enumerate(zip(passages, verdicts, strict=True)):
        if passage.speaker == "human" and verdict.label == "goal":
            _end(verdicts, current[:answered])
            del current[:answered]
            current.append(at)
            answered = 0
        elif passage.speaker == "human" and verdict.label != "background" and _ONE_STEP(passage.text):
            current.append(at)
        elif _is_remark(passage) and not passage.tool:  # It ended the agent's turn.
            if current and _reports_done(passages, at):
                _end(verdicts, current)
                current = []
            answered = len(current)
    # After so many messages on other things, a request that came in passing no longer says what the work is.
    spoken = sorted({passage.block for passage in passages if passage.speaker == "human"})
    for at, verdict in enumerate(verdicts):
        in_passing = (
            verdict.label == "goal" and verdict.confidence < _CLEAR and passages[at].speaker == "human"
        )
        if in_passing and len(spoken) > _RECENT and passages[at].block < spoken[-_RECENT]:
            verdicts[at] = replace(verdict, holds=False, confidence=_UNSURE)


def _end(verdicts: list[Verdict], positions: list[int]) -> None:
    for at in positions:
        verdicts[at] = replace(verdicts[at], holds=False)


def _reports_done(passages: Sequence[Passage], at: int) -> bool:
    first = passages[at]
    if not _is_remark(first) or (at and passages[at - 1].block == first.block):
        return False
    opening = " ".join(each.text for each in passages[at : at + 3] if each.block == first.block)
    return bool(_FINISHED(first.text)) and not (_GOES_ON(opening) or _is_negated(opening))


def _failure(turns: list[list[Passage]], at: int, *, is_recent: bool, last_agent: int) -> Verdict:
    """A call that failed and never worked. Its error follows it, and then perhaps the agent's remark."""
    following = at + 2
    while following < len(turns) and turns[following][0].form in ("call", "result"):
        following += 1
    remark = turns[following] if following < len(turns) and _is_remark(turns[following][0]) else []
    said = " ".join(passage.text for passage in remark[:3])
    if phrase := _GIVING_UP(said):
        return Verdict("rejected_option", _STATED, why=f'it failed, and the agent said "{phrase}"')
    if is_recent and following == last_agent and remark and not remark[0].tool and not _CARRYING_ON(said):
        return Verdict("rejected_option", _STATED, why="it failed, and the agent stopped there")
    return Verdict("error", _STATED, why="it failed, and did not work later") if is_recent else _BACKGROUND


def _summary(turn: list[Passage], *, is_fresh: bool) -> Iterator[Verdict]:
    has_goal, line = False, 0
    for passage in turn:
        text = passage.text
        opens_line, line = passage.lines[0] != line or passage.form == "heading", passage.lines[0]
        if passage.form != "sentence" or not _is_typed(passage) or leads_in(text) or _NOTHING(text):
            line = 0 if passage.form == "heading" else line
            yield _BACKGROUND
        elif not has_goal and _stands_under(passage, _GOAL_FOLLOWS):
            has_goal = True
            yield Verdict("goal", _STATED, why="the summary's first request", holds=is_fresh)
        elif opens_line and not passage.level and _stands_under(passage, _NEXT_FOLLOWS) and passage.listed:
            is_done = _FINISHED(text) or any(
                mark in text for mark in ("✅", "✓", "DONE", "COMPLETE", "completed")
            )
            yield Verdict(
                "next_action", _STATED, why="pending in the summary", holds=is_fresh and not is_done
            )
        else:
            yield _BACKGROUND


def _reply(turn: list[Passage], start: int) -> Iterator[Verdict]:
    """The agent's last message: its opening is the status, and its end may leave something to do."""
    prose = [each for each in turn if each.form == "sentence" and _is_typed(each) and turn[0].text[0] != "{"]
    # "Done." alone tells nothing.
    says_enough = bool(prose) and len(prose[0].text.split()) > 5 and not prose[0].text.endswith(":")
    opening = prose[: 1 if says_enough else 2]
    last_line = max((passage.lines[0] for passage in prose if not passage.listed), default=0)
    status = None
    for position, passage in enumerate(turn, start):
        text = without_bold(passage.text)
        if _PROMISE(text) and not _is_negated(text):
            yield Verdict("promise", _STATED, why="the agent named an amount or a date")
        elif passage.listed and _stands_under(passage, _NEXT_FOLLOWS):
            yield Verdict("next_action", _STATED)
        elif passage.lines[0] == last_line and is_question(text) and not _PLEASANTRY(text):
            yield Verdict("next_action", _CLEAR)
        elif passage in opening and not _NEXT_FOLLOWS(text):
            yield Verdict("status", continues=status)
            status = position if status is None else status
        else:
            yield _BACKGROUND
