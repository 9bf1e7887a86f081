"""The offline judge of support chats: requests, refusals, promises, and what became of each tool call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from handover_tui.judge.offline import support_cues as cues
from handover_tui.judge.offline.cues import is_question
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.phrases import Phrases
from handover_tui.judge.offline.support_cues import MONEY, name_words
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import Label, Verdict
from handover_tui.text.json_input import loads_leniently
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import split_clauses

_NONE_OF = re.compile(r"\bno [\w-]+")
_PROPER = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+|\d+")


@dataclass(frozen=True)
class Said:
    """A sentence, or the part of it that matters."""

    at: int
    passage: Passage
    start: int
    end: int
    context: tuple[int, ...] = ()

    @cached_property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @property
    def turn(self) -> int:
        return self.passage.block

    @property
    def length(self) -> int:
        return len(self.text.split())

    @property
    def declines(self) -> str:
        return cues.DECLINES(self.passage.text)

    def repeats(self, other: "Said", share: float = 0.6) -> bool:
        return len(self.terms & other.terms) >= share * max(1, min(len(self.terms), len(other.terms)))


def is_support(passages: Sequence[Passage]) -> bool:
    """For formats that hold either a customer's chat or a coding agent's log."""
    called = {passage.tool for passage in passages if passage.form == "call"}
    if any(map(cues.CODING_TOOL, called)):
        return False
    if any(map(cues.TRANSFER_TOOL, called)):
        return True
    said = [passage for passage in passages if passage.form == "sentence"][:400]
    if any(each.speaker == "machine" and each.block < 2 and cues.SUPPORT_ROLE(each.text) for each in said):
        return True
    signs = set().union(*(cues.SETTING.every(passage.text) for passage in said))
    return len(signs) > 1 and not any("```" in passage.text for passage in said)


def label(passages: Sequence[Passage], own_cues: Mapping[str, list[str]]) -> list[Verdict]:
    return _Chat(passages).verdicts()


class _Chat:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.found = dict(_tool_verdicts(passages))
        said = [_said(at, each) for at, each in enumerate(passages) if each.form in ("sentence", "field")]
        self.summary = [each for each in said if each.passage.form == "field" and _is_transfer(each.passage)]
        said = [each for each in said if each.passage.form == "sentence"]
        self.customer = [each for each in said if each.passage.speaker == "human"]
        self.agent = [each for each in said if each.passage.speaker == "agent"]
        self.changes = self._turns_of("status")
        self.errors = self._turns_of("error")

    def _turns_of(self, label: Label) -> set[int]:
        return {self.passages[at].block for at, verdict in self.found.items() if verdict.label == label}

    def _mark(self, label: Label, ranked: Sequence[Said], why: str, *, best: float = 0.9) -> None:
        for rank, said in enumerate(ranked):
            confidence, span = max(0.5, best - rank / 1000), (said.start, said.end)
            verdict = Verdict(label, confidence, why=why, context=said.context, span=span)
            self.found.setdefault(said.at, verdict)

    def verdicts(self) -> list[Verdict]:
        goal = goal_of(self.customer, self.summary, self.changes)
        self._mark("goal", [goal] if goal else [], "the customer's most specific request")
        self._promises()
        errors = [
            each.text[:200] for each in self.passages if each.form == "result" and each.block in self.errors
        ]
        refused = refusals(self.agent, errors)
        self._mark("rejected_option", refused, "a refusal")
        self._mark(
            "rejected_option",
            [said for said in self.customer if said.declines][-3:],
            "the customer declined",
            best=0.8,
        )
        # Where the customer runs checks, those say what failed, and the talk around them is diagnosis.
        if not any(each.form == "call" and each.speaker == "human" for each in self.passages):
            broken = [said for said in self.customer if cues.STILL_BROKEN(said.text) and said.length < 25]
            self._mark("rejected_option", broken[-2:], "the fault remains", best=0.7)
            self._mark("rejected_option", self._negative_answers(), "a negative answer", best=0.6)
        self._mark("open_issue", doubts(self.agent)[:3], "the agent was not sure")
        if not any(each.form == "call" for each in self.passages) and not self.changes:
            reported = [said for said in self.agent if _reports_action(said.text)]
            self._mark("status", reported, "the agent reports it")
        self._next_step(goal, bool(refused))
        return [self.found.get(at, Verdict()) for at in range(len(self.passages))]

    def _promises(self) -> None:
        firm, assured = promises(self.agent, self.customer)
        self._mark("promise", firm, "a sum or a time that the customer was told")
        for said in firm:
            self.found[said.at] = replace(self.found[said.at], blocking=True)
        self._mark("promise", assured, "an assurance", best=0.7)

    def _negative_answers(self) -> list[Said]:
        """Refusals that no cue knows: the first "not" in an answer that neither acts nor refuses outright."""
        explained = {said.turn for said in self.agent if refusal_cue(said)}
        asked, acts = {said.turn for said in self.customer}, self.changes | self.errors
        harmless = (cues.HYPOTHETICAL, cues.UNCERTAIN, cues.ASSURANCE, cues.COURTESY, cues.NO_BURDEN)
        found: dict[int, Said] = {}
        for said in self.agent:
            text = said.passage.text
            if said.turn in explained or not 4 < said.length < 25 or text[-1] == ":" or is_question(text):
                continue
            # After a change or an error, the call says what happened.
            since_asked = takewhile(lambda turn: turn not in asked, range(said.turn - 1, said.turn - 5, -1))
            if said.passage.tool or not acts.isdisjoint(since_asked):
                continue
            if NEGATION.search(text) and not any(cue(text) for cue in harmless):
                found.setdefault(said.turn, said)
        return _distinct(list(found.values()))[:3]

    def _next_step(self, goal: Said | None, refused: bool) -> None:
        """The request still unmet, if it can be understood alone; else what the bot asked of the human."""
        stuck = self.summary or refused or self.errors
        since = max(self.changes if stuck else (said.turn for said in self.agent), default=-1)
        unmet = [said for said in requests(self.customer) if said.turn > since and said.at not in self.found]
        clear = [
            said
            for said in unmet
            if cues.ACTION(said.text) and not points_back(said) and len(said.terms) > 2 and said.length <= 25
            if not (goal and (said.repeats(goal) or said.turn <= goal.turn))
        ]
        if clear:
            best = max(clear, key=lambda said: specificity(said) + said.at / len(self.passages))
            self._mark("request", [best], "asked for, and not done")
        elif self.summary:
            ask = _opening_clauses(max(self.summary, key=_asks_of_the_human))
            self._mark("next_action", [ask], "the bot asks for it")
        elif unmet:
            self._mark("request", [max(unmet, key=specificity)], "asked for, and not done")


def _said(at: int, passage: Passage) -> Said:
    """Without the pleasantry that it starts with."""
    text, start = passage.text, 0
    if lead := cues.LEAD_IN.search(text[:160]):
        start = len(text) - len(text[len(lead[0].rpartition(" ")[0]) :].lstrip())
    return Said(at, passage, start, len(text))


def _is_transfer(passage: Passage) -> bool:
    return bool(cues.TRANSFER_TOOL(passage.tool))


def _tool_verdicts(passages: Sequence[Passage]) -> Iterator[tuple[int, Verdict]]:
    asked: dict[str, str] = {}
    for at, passage in enumerate(passages):
        if passage.form == "call":
            asked[passage.tool] = passage.text
            if _is_transfer(passage):
                yield at, Verdict("escalation", why="a transfer to a person")
        elif passage.form == "result" and not _is_transfer(passage):
            yield at, _result_verdict(passage, asked.get(passage.tool, ""))


def _result_verdict(result: Passage, call: str) -> Verdict:
    if not result.tool:  # A line of the desk's own log.
        return Verdict("status") if _reports_action(result.text) else Verdict()
    name = "_".join(name_words(result.tool))
    # `update_status` acts, and `order_status` does not.
    changes = bool(cues.CHANGE_TOOL(name) or not cues.LOOKUP_TOOL(name))
    if changes:
        failed = result.outcome == "failed" or _turned_down(result.text, call)
    else:
        failed = result.outcome == "failed" or (
            len(result.text) < 120 and bool(cues.BAD_FINDING(result.text))
        )
    if failed:
        return Verdict("error", why="the call failed", blocking=changes)
    if changes:
        return Verdict("status", why="the call succeeded")
    if cues.SEARCH_TOOL(result.tool) and _is_empty(result.text):
        return Verdict("rejected_option", 0.75, why="an empty search")
    return Verdict()


def _fields(text: str) -> dict[str, object]:
    parsed = loads_leniently(text) if text.lstrip().startswith("{") else None
    return parsed if type(parsed) is dict else {}


def _turned_down(answer: str, call: str) -> bool:
    """A service often turns a change down in an answer that is, to the harness, a success."""
    fields = _fields(answer)
    if not fields:
        return answer[:1] not in "[{" and bool(cues.TURNED_DOWN(answer[:60].strip('"')))
    states = (str(fields.get(key, "")) for key in ("status", "result", "outcome"))
    return bool(fields.get("errors")) or any(
        cues.TURNED_DOWN(each) and f'"{each}"' not in call for each in states
    )


def _is_empty(answer: str) -> bool:
    fields = _fields(answer[:80])
    nothing = answer.strip().lower().rstrip(".") in ("", "[]", "{}", "null", "none", "no results")
    return nothing or ([] in fields.values() and not any(fields.values()))


def _reports_action(text: str) -> bool:
    return bool(cues.ACTION_DONE(text)) and not cues.HYPOTHETICAL(text)


def _opening_clauses(said: Said) -> Said:
    """The whole summary is in the background, so a long sentence can stop after the clause that asks."""
    for _, end in split_clauses(said.text, commas=True)[:-1] if said.length > 25 else ():
        head, tail = said.text[:end], said.text[end + 1 :].lstrip()
        if len(head.split()) > 8 and (said.text[end] != "," or cues.ADDITION(tail)):
            return replace(said, end=said.start + end)
    return said


def _asks_of_the_human(said: Said) -> float:
    text = said.text
    wanted = 2.0 * bool(cues.NEED(text)) + bool(cues.ACTION(text))
    wanted -= 1.5 * bool(cues.BOILERPLATE(text) or cues.PAST(text))
    return wanted + 0.5 * (said.length > 5) - min(1, max(0, said.length - 25) / 15)


def requests(customer: list[Said], wording: Phrases = cues.REQUEST) -> list[Said]:
    return [
        said
        for said in customer
        if wording(said.text) and not cues.NOT_A_REQUEST(said.text) and not said.declines
        if said.length > 2 and not said.text.endswith(":")
    ]


def points_back(said: Said) -> bool:
    """Whether it leans on an earlier sentence. Far into a sentence, "it" is usually named already."""
    return bool(cues.POINTS_BACK(" ".join(said.text.split()[:9])))


def specificity(said: Said) -> float:
    """An action, with names and figures, that needs no earlier sentence to make sense."""
    names = min(3, len(set(_PROPER.findall(said.text))))
    vague = points_back(said) + bool(re.search(r"(?i)\b(?:help|assist)", said.text))
    return 3 * bool(cues.ACTION(said.text)) + 0.7 * names + min(len(said.terms), 6) / 4 - 1.2 * vague


def goal_of(customer: list[Said], summary: list[Said], changes: set[int]) -> Said | None:
    handed = {term for said in summary for term in said.terms}
    wanted = {*requests(customer)[:200], *requests(customer[:6], cues.SYMPTOM)}
    asked = [said for said in customer if said in wanted]
    # Later requests tend to be steps towards an earlier one.
    order = {index: place for place, index in enumerate(dict.fromkeys(said.turn for said in asked))}

    first_of_turn = {said.turn: said for said in reversed(asked)}

    def merit(said: Said) -> float:
        shared = len(said.terms & handed) / max(4, len(said.terms))
        stated = (
            1.5 * bool(cues.WISH(said.text)) + 1.5 * bool(cues.EMPHASIS(said.text)) - is_question(said.text)
        )
        early = 2.5 / (1 + order.get(said.turn, 0) / 2)
        granted = not changes.isdisjoint((said.turn + 1, said.turn + 2))
        follows = first_of_turn.get(said.turn, said) is not said
        aside = 1.5 * granted + 3.5 * bool(cues.AFTERTHOUGHT(said.passage.text)) + 0.6 * follows
        aside += 2 * (not cues.REQUEST(said.text))  # A complaint is the goal only for want of a request.
        return specificity(said) + 2 * shared + stated + early - aside - max(0, said.length - 20) / 8

    best = max(asked or customer[:6], key=merit, default=None)
    return best and _with_its_subject(best, customer)


def _with_its_subject(said: Said, customer: list[Said]) -> Said:
    """A short "I'd like to swap it" needs the sentence before it."""
    before = customer[max(0, customer.index(said) - 1)]
    if before is said or before.turn != said.turn or not points_back(said) or said.length > 12:
        return said
    return replace(said, start=0, context=(before.at,)) if before.length > 3 else said


def refusal_cue(said: Said) -> str:
    regret = cues.REGRET(said.passage.text) if said.length > 3 and not said.text.endswith(":") else ""
    return cues.REFUSAL(said.text) or ("" if cues.REQUEST(said.text) or "need your" in said.text else regret)


def refusals(agent: list[Said], errors: list[str]) -> list[Said]:
    """Each refusal once, those that had to be repeated first."""
    groups: list[list[Said]] = []
    known = [frozenset(terms(error)) for error in errors[:50]]
    for said in agent:
        if not refusal_cue(said) or is_question(said.text) or cues.UNCERTAIN(said.text):
            continue
        said = clause_with(said, cues.REFUSAL)
        if cues.HYPOTHETICAL(said.text) and not re.search(r"(?i)\bI(?:['’]m| am| can)", said.text):
            continue
        # A tool's own error is there already, and is shorter.
        share = 0.7 if _NONE_OF.search(said.text) else 0.4
        if any(len(error & said.terms) >= max(2, share * len(error)) for error in known):
            continue
        group = next((group for group in groups[-50:] if _same_refusal(said, group)), None)
        if group is None:
            groups.append([said])
        else:
            group.append(said)
    groups.sort(key=lambda group: (-min(len({said.turn for said in group}), 2), group[0].length > 22))
    return [group[0] for group in groups]


def _same_refusal(said: Said, group: list[Said]) -> bool:
    """Two empty searches can share most of their words, and differ only in what there was none of."""
    mine, theirs = (_NONE_OF.findall(each.text.lower())[:1] for each in (said, group[0]))
    return (mine == theirs or not (mine and theirs)) and any(map(said.repeats, group[:5]))


def clause_with(said: Said, phrases: Phrases) -> Said:
    """A long sentence without the clauses that follow the last one that matters."""
    text = said.text
    for _, end in split_clauses(text, commas=True)[:-1] if said.length > 14 else ():
        head, tail = text[:end], text[end:].lstrip(",;—– ")
        matters = cues.CONDITION(tail) and not cues.HYPOTHETICAL(tail.removeprefix("but "))
        if matters or phrases(tail) or MONEY.search(tail):
            continue
        if phrases(head) and len(head.split()) > 4 and (text[end] != "," or cues.NEW_CLAUSE(tail)):
            return replace(said, end=said.start + len(head))
    return said


def promises(agent: list[Said], customer: list[Said]) -> tuple[list[Said], list[Said]]:
    """What the customer was told: sums owed, dates and the last price; and apart from those, assurances."""
    owed: dict[str, Said] = {}
    quoted: Said | None = None
    timed: list[Said] = []
    assured: list[Said] = []
    for said in map(_after_refusal, agent):
        text = said.text
        if is_question(text) or said.passage.tool or cues.REFUSAL(text) or cues.BOILERPLATE(text):
            continue
        amounts = [] if cues.RATE(text) else MONEY.findall(text)
        if amounts and cues.MONEY_OWED(text) and _is_firm(text):
            if amounts[-1] not in owed or _firmness(said) >= _firmness(owed[amounts[-1]]):
                owed[amounts[-1]] = said
        elif cues.HYPOTHETICAL(text):
            continue
        elif amounts and cues.MONEY_DUE(text) and not cues.OFFER(text):
            same = quoted and MONEY.findall(quoted.text)[-1] == amounts[-1]
            quoted = quoted if quoted and same and quoted.length < said.length else said
        elif (
            cues.TIME_SPAN(text)
            and (cues.FUTURE(text) or cues.ASSURANCE(text) or cues.MONEY_OWED(text) or _is_bare_time(said))
        ) or cues.APPOINTMENT(text):
            timed.append(said)
        elif cues.ASSURANCE(text) or cues.DISCOUNT(text):
            assured.append(said)
    found = [clause_with(said, cues.MONEY_OWED) for said in owed.values()]
    found += [_with_its_question(said, customer) for said in _distinct(timed)]
    overtaken = (
        quoted and not cues.SETTLED(quoted.text) and any(quoted.turn < said.turn for said in owed.values())
    )
    if quoted and not overtaken and MONEY.findall(quoted.text)[-1] not in owed:
        found.append(quoted)
    return found, [clause_with(said, cues.ASSURANCE) for said in _distinct(assured)]


def _after_refusal(said: Said) -> Said:
    """Of "I can't do this, but I will do that", the second half."""
    head, but, _ = said.text.partition(" but ")
    return replace(said, start=said.start + len(head + but)) if but and cues.REFUSAL(head) else said


def _is_bare_time(said: Said) -> bool:
    return said.length < 6 and bool(re.search(r"(?i)\b(?:minute|hour|day|week)s?\W*$", said.text))


def _with_its_question(said: Said, customer: list[Said]) -> Said:
    """A bare "two days" means nothing without what the customer asked."""
    asked = [each.at for each in customer if each.at == said.at - 1]
    return replace(said, context=tuple(asked)) if _is_bare_time(said) else said


def _is_firm(text: str) -> bool:
    return (
        bool(cues.SETTLED(text))
        and not cues.HYPOTHETICAL(text)
        and not re.search(r"(?i)\b(?:would|if)\b", text)
    )


def _firmness(said: Said) -> tuple[bool, int]:
    return not cues.OFFER(said.text), -(said.length // 4)


def _distinct(found: list[Said]) -> list[Said]:
    """The latest wording of each, the latest first."""
    kept: list[Said] = []
    for said in reversed(found):
        if len(kept) < 10 and not any(said.repeats(other, 0.5) for other in kept):
            kept.append(said)
    return kept


def doubts(agent: list[Said]) -> list[Said]:
    return _distinct(
        [said for said in agent if cues.UNCERTAIN(said.text) and not cues.HYPOTHETICAL(said.text)]
    )
