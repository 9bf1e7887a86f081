"""Labels the passages of an agent's log by how people talk to a coding agent.

`cues` has the wording that they share with written notes.
"""

# ruff: noqa: E501 (a phrase cannot be split over lines)

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import cast

from handover_tui.judge.offline.cues import classify, cue_among, cues_in, is_question, own_cue, rule_among
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.phrases import Phrases
from handover_tui.judge.protocol import Label, Verdict
from handover_tui.text.passages import Passage

# Confidences. When there is not room for all, the lowest goes first.
_HARD, _CHOSEN, _STATED, _REQUESTED, _PASTED = 0.95, 0.85, 0.7, 0.55, 0.3
_TERSE = 8
_BACKGROUND = Verdict()

_PROHIBITION = Phrases(r"""
(?<!\bi )(?<!they )(?<!that )(?<!which )(don't|do not) (?!know|think|see|understand|get|have|remember|seem|mind)\w+
(should|must|may)(n't| not| never), (let's|we) not, (but|and|to|please) not \w+, (i|we) don't (want|like|need)
^no (more |new |need )?(?!no\b|i\b|it|that|the\b|we\b|you)\w+, (^|and |but |please )stop \w+ing, no need (to|for), ^never
without (\w+ing|any), (leave|keep) .{1,60} (alone|as is|out of|untouched), stay (out of|away from), off.limits
^(\w+\W+){0,2}(and|but|also|please|btw),? no (?!i\b|it|one|idea|luck|problem|worries)\w+, ^not (on|in|to|for|from|against) \w+
""")
_STANDING = Phrases(r"""
always, everywhere, from now on, going forward, in (the )?future, every time, each time, whenever, make sure, ensure, remember
(after|before|for) (each|every|any), as you go, until, before (you|we|committing|pushing)
(ask|tell|ping|warn|check with) me, i'll (instruct|tell|decide|review|do|handle|commit|push|test), wait for, ^only, only (use|if|when|do|ever|change|touch|edit|run|commit)
(max|maximum|min|minimum|at most|at least|no more than|under) \d+, (stays?|remains?) (at|as|in|on|the same|unchanged), (our|a|the) [\w-]+ (policy|convention), house (rule|style)
""")
_REQUIREMENT = Phrases(r"""
should(n't)?, needs? to, ha(s|ve) to, (we|i) (also |really |just |still )?(need|want), (i|we)'d (like|prefer), ought to
supposed to, only, important, required?, be careful, the (issue|problem|point|idea|goal) is
""")
_DECISION = Phrases(r"""
let's, let us, (i'm|i am|we're|that's|it's|is|are) (fine|ok|okay|happy|good) (with|doing|to|for), go (with|for), prefer
(i|we)'(d|ll) \w+, (i|we) (would|will), instead, rather than, rather, i think (we|it|you|the)
(option|approach|variant) (\d|[a-d]), get rid of, for now, ^(i )?agreed?, stick (with|to), switch to, (is|are) fine
^(\w+[,.!] )?(just |please )?(use|keep|drop|skip|remove|rename|revert|leave|ignore|defer|call it|make it), we can (just )?\w+
^(no|nope|actually|wait)[,.!] .{12}, ^yes[,.!]? .{16}
it is[.!]*$, ^\S+ over \S+$, \w+\x2c not \w+, sounds (good|right|best), works for me, scrap, forget (about|that|the), ditch, abandon, for later, is enough, we're (dropping|moving|switching|going), ^nah, we (use|chose|decided|agreed|settled)
""")
_RULES_FOLLOW = Phrases(
    r"^\W*(\w+ ){0,3}(constraints|rules|requirements|guidelines|conventions|must.haves)\W*$"
)
_NEXT_FOLLOWS = Phrases(
    r"^\W*((suggested|recommended) )?(next( steps?)?|remaining( work| tasks)?|(still|left) to do|to.?dos?|what's left)\W*$"
)
_PLEASANTRY = Phrases(
    r"anything else, what's next, (how|what) (else )?can i (help|do), any (other )?questions"
)
_HEARSAY = Phrases(r"(?<!\bi )(?<!\bwe )(said|says|wrote|claims|told me):? [\"“]\w+")
# A question that is really an instruction.
_ASKING = Phrases(r"""
(can|could|would|will) (you|we)( please)?, are (we|you) able to, shouldn't (we|it|this|that), (how|what) about
why (not|don't), please, let's, i think, (we|it) (should|needs?), should we
""")
# Requests that are over once done, and say nothing of the work.
_CHORE = Phrases(r"""
^(\W*(ok|okay|yes|yep|yeah|no|sure|great|good|nice|cool|perfect|thanks|thank you|hi|hello|hey|please|now|then|and|can you|let's|go|ahead|on|do|it|this|that|the|a|all|them|these|changes|continue|proceed|commit|push|pr|open|create|try|again|retry|done|lgtm|looks|sounds|resume)\b){1,9}\W*$
""")
_HOUSEKEEPING = frozenset(
    "add add-dir agents bug chat clear commit compact compress config context copy cost diff doctor drop effort "
    "ex exit export fast help hooks ide login logout ls mcp memory model permissions plugin plugins quit read "
    "release-notes rename reset resume rewind run sandbox skills stats status statusline tasks terminal-setup "
    "test theme todos tokens tools undo upgrade usage vim".split()
)
"""Slash commands that operate the client."""

_PROMISE = Phrases(r"""
(i|we)('ll| will) .{0,120}(by (mon|tues|wednes|thurs|fri|satur|sun)day|by tomorrow|by \d{4}-\d\d-\d\d|within \d+ (hours?|days?)|[$€£]\d[\d,.]*)
""")


def label(passages: Sequence[Passage], cues: Mapping[str, list[str]]) -> list[Verdict]:
    verdicts: list[Verdict] = []
    has_goal = False
    for _, group in groupby(passages, key=lambda passage: passage.block):
        turn = list(group)
        if turn[0].form == "call":
            verdicts.append(Verdict("rejected_option", why="it failed, and did not work later"))
        elif turn[0].speaker == "agent":
            verdicts += _reply(turn, len(verdicts))
        elif turn[0].speaker != "human":
            verdicts += [_BACKGROUND] * len(turn)
        elif turn[0].said_as == "answer":
            verdicts += _answer(turn, len(verdicts), cues)
        elif not _is_substantial(_typed(turn)) and not any(passage.quoted for passage in turn):
            verdicts += [_BACKGROUND] * len(turn)
        else:
            is_first = not has_goal and turn[0].said_as == "message"
            verdicts += _message(turn, len(verdicts), cues, is_first)
            has_goal |= is_first
    return verdicts


def _is_typed(passage: Passage) -> bool:
    return passage.form != "code" and not (passage.quoted or passage.fenced)


def _typed(turn: list[Passage]) -> str:
    return " ".join(passage.text for passage in turn if _is_typed(passage))


def _is_substantial(text: str) -> bool:
    if text.startswith("/") and "/" not in (command := text[1:80].split(" ")[0]):
        return command not in _HOUSEKEEPING
    return bool(text) and not text.startswith("!") and not (len(text) < 80 and _CHORE(text))


def _is_statement(sentence: str) -> bool:
    words = len(sentence.split())
    introduces = sentence.endswith(":") and words < 7  # "Here is the output:"
    return words > 3 and not introduces and not is_question(sentence) and _is_substantial(sentence)


def _message(
    turn: list[Passage], at: int, cues: Mapping[str, list[str]], is_first: bool
) -> Iterator[Verdict]:
    """The sentences that bind nothing are together a request."""
    request = None
    is_terse = len(_typed(turn).split()) <= _TERSE
    for position, passage in enumerate(turn, at):
        text = passage.text
        if not _is_typed(passage):
            cue = classify(text, cues) if passage.form != "code" and turn[-1].end > 1500 else None
            yield (
                Verdict("constraint", _PASTED, why=f"{cue.why}, in pasted text")
                if cue and cue.hard
                else _BACKGROUND
            )
            continue
        if _RULES_FOLLOW(text):
            yield _BACKGROUND
            continue
        verdict = _sentence(text, cues)
        if (
            passage.listed
            and _RULES_FOLLOW(passage.lead_in or "".join(passage.headings[-1:]))
            and not verdict.blocking
        ):
            verdict = Verdict("constraint", _HARD, why="in a list of rules", blocking=True)
        if verdict is _BACKGROUND and not is_first and _settles(passage, is_terse):
            verdict = Verdict("decision", _STATED, why="a reply")
        if is_first and verdict.confidence < (_HARD if len(turn) == 1 else _CHOSEN):
            verdict = _BACKGROUND
        asks = _is_statement(text) or (_ASKING(text) and len(text) > 24)
        if verdict is _BACKGROUND and (asks or is_first):
            why = "the human's first request" if is_first else "a later request"
            verdict = Verdict("goal", 1 if is_first else _REQUESTED, why=why, continues=request)
            request = position if request is None else request
        yield verdict


def _settles(passage: Passage, is_terse: bool) -> bool:
    """Whether a sentence settles a refused call or the agent's question."""
    text = passage.text
    if is_question(text) or not _is_substantial(text) or text.startswith("/"):
        return False
    if passage.said_as == "refusal":
        return is_terse or _is_statement(text)
    return is_terse and is_question(passage.lead_in)


def _sentence(text: str, cues: Mapping[str, list[str]]) -> Verdict:
    if len(text) < 8 or not _is_substantial(text) or _HEARSAY(text):
        return _BACKGROUND
    if own := own_cue(text, cues):
        return Verdict(cast(Label, own.kind), _HARD if own.hard else _CHOSEN, "cues", own.why, own.hard)
    question = is_question(text)
    if question and not _ASKING(text):
        return _BACKGROUND
    hits = cues_in(text)
    cue = cue_among(hits, text)
    rule = rule_among(cue, hits, text)
    if rule and rule.hard:
        return Verdict(cast(Label, rule.kind), _HARD, why=rule.why, blocking=True)
    if phrase := _PROHIBITION(text):
        # "Can we … but not …?" asks for one thing and limits it; as a whole it forbids nothing.
        if question:
            return Verdict("constraint", _CHOSEN, why=f'cue "{phrase}"')
        return Verdict("prohibition", _HARD, why=f'cue "{phrase}"', blocking=True)
    if phrase := _STANDING(text):
        return Verdict("constraint", _CHOSEN, why=f'cue "{phrase}"')
    if (cue := rule or cue) and cue.kind:
        return Verdict(cast(Label, cue.kind), _STATED, why=cue.why)
    if phrase := _DECISION(text):
        return Verdict("decision", _STATED, why=f'cue "{phrase}"')
    if phrase := _REQUIREMENT(text):
        return Verdict("constraint", _STATED, why=f'cue "{phrase}"')
    return _BACKGROUND


def _answer(turn: list[Passage], at: int, cues: Mapping[str, list[str]]) -> Iterator[Verdict]:
    """The human's answer to a question that the agent put with its options."""
    chosen = Verdict("decision", _CHOSEN, why="the human's answer")
    if turn[-1].end < 80 and not is_question(turn[-1].text):
        yield from [chosen, *[replace(chosen, continues=at)] * (len(turn) - 1)]
        return
    for passage in turn:
        verdict = _sentence(passage.text, cues) if _is_typed(passage) else _BACKGROUND
        if verdict is not _BACKGROUND:
            yield replace(
                verdict, confidence=max(verdict.confidence, _CHOSEN), why=f"{verdict.why}, in an answer"
            )
        else:
            yield chosen if _is_typed(passage) and _is_statement(passage.text) else _BACKGROUND


def _reply(turn: list[Passage], at: int) -> Iterator[Verdict]:
    """The agent's last message: its opening is the status, and its end may leave something to do."""
    prose = [passage for passage in turn if passage.form == "sentence" and _is_typed(passage)]
    # "Done." alone tells nothing.
    says_enough = bool(prose) and len(prose[0].text.split()) > 5 and not prose[0].text.endswith(":")
    opening = prose[: 1 if says_enough else 2]
    last_line = max((passage.lines[0] for passage in prose if not passage.listed), default=0)
    status = None
    for position, passage in enumerate(turn, at):
        text = passage.text.replace("**", "")
        if _PROMISE(text) and not NEGATION.search(text):
            yield Verdict("promise", _STATED, why="the agent named an amount or a date")
        elif passage.listed and _NEXT_FOLLOWS(passage.lead_in or "".join(passage.headings[-1:])):
            yield Verdict("next_action", _STATED)
        elif passage.lines[0] == last_line and is_question(text) and not _PLEASANTRY(text):
            yield Verdict("next_action", _CHOSEN)
        elif passage in opening:
            yield Verdict("status", continues=status)
            status = position if status is None else status
        else:
            yield _BACKGROUND
