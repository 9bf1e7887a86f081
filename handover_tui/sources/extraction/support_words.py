"""What was said in a support chat: requests, refusals, promises and doubts, in the speakers' words."""

import re
from itertools import takewhile
from typing import NamedTuple

from handover_tui.judge.offline.cues import is_question
from handover_tui.judge.offline.phrases import Phrases
from handover_tui.judge.offline.terms import terms
from handover_tui.sources.extraction import support_cues as cues
from handover_tui.sources.extraction.support_tools import MONEY, id_tokens, succeeded
from handover_tui.sources.items import clipped, sentences
from handover_tui.sources.turns import Turn

ASSURED = "an assurance"
_LONGEST_MESSAGE = 12_000
_MOST_SENTENCES = 3000
_CLAUSE_BREAK = re.compile(
    r", (?=(?:and|so|but|while) (?:I|we|it|you|the|they|those|if)\b|nor )|; | ?— ?|"
    r" (?=as a gesture|for the inconvenience)"
)
_NONE_OF = re.compile(r"\bno [\w-]+")
_PROPER = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+|\d+")


class Said(NamedTuple):
    text: str
    index: int  # type: ignore[assignment]
    """The turn's place among the turns."""
    ref: str
    terms: frozenset[str]
    lead_in: str = ""
    """The pleasantry that was taken off its start."""

    @property
    def length(self) -> int:
        return len(self.text.split())

    @property
    def declines(self) -> str:
        return cues.DECLINES(self.lead_in + self.text)

    def repeats(self, other: "Said", share: float = 0.6) -> bool:
        return len(self.terms & other.terms) >= share * max(1, min(len(self.terms), len(other.terms)))


def said_by(speaker: str, turns: list[Turn]) -> list[Said]:
    """Sentences without their pleasantries and bold marks. Of a very long chat, the start and the end."""
    spoken = [
        (index, turn) for index, turn in enumerate(turns) if (turn.speaker, turn.kind) == (speaker, "message")
    ]
    found: list[Said] = []
    for index, turn in spoken if len(spoken) <= 300 else spoken[:100] + spoken[-200:]:
        for sentence in sentences(turn.text[:_LONGEST_MESSAGE].replace("**", "")):
            whole = clipped(sentence, 500)
            text = _without_lead_in(whole)
            found.append(Said(text, index, turn.ref, frozenset(terms(text)), whole.removesuffix(text)))
    half = _MOST_SENTENCES // 2
    return found if len(found) <= _MOST_SENTENCES else found[:half] + found[-half:]


def _without_lead_in(sentence: str) -> str:
    lead = cues.LEAD_IN.search(sentence[:160])
    return sentence[len(lead[0].rpartition(" ")[0]) :].lstrip() if lead else sentence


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
    names = min(3, len(set(_PROPER.findall(said.text)) | set(id_tokens(said.text))))
    vague = points_back(said) + bool(re.search(r"(?i)\b(?:help|assist)", said.text))
    return 3 * bool(cues.ACTION(said.text)) + 0.7 * names + min(len(said.terms), 6) / 4 - 1.2 * vague


def goal_of(customer: list[Said], summary: str, turns: list[Turn]) -> Said | None:
    handed = frozenset(terms(summary))
    wanted = {*requests(customer)[:200], *requests(customer[:6], cues.SYMPTOM)}
    asked = [said for said in customer if said in wanted]
    # Later requests tend to be steps towards an earlier one.
    order = {index: place for place, index in enumerate(dict.fromkeys(said.index for said in asked))}

    first_of_turn = {said.index: said for said in reversed(asked)}

    def merit(said: Said) -> float:
        shared = len(said.terms & handed) / max(4, len(said.terms))
        stated = (
            1.5 * bool(cues.WISH(said.text)) + 1.5 * bool(cues.EMPHASIS(said.text)) - is_question(said.text)
        )
        early = 2.5 / (1 + order.get(said.index, 0) / 2)
        granted = any(map(succeeded, turns[said.index + 1 : said.index + 3]))
        follows = first_of_turn.get(said.index, said) is not said
        aside = 1.5 * granted + 3.5 * bool(cues.AFTERTHOUGHT(said.lead_in + said.text)) + 0.6 * follows
        aside += 2 * (not cues.REQUEST(said.text))  # A complaint is the goal only for want of a request.
        return specificity(said) + 2 * shared + stated + early - aside - max(0, said.length - 20) / 8

    best = max(asked or customer[:6], key=merit, default=None)
    return best and _with_its_subject(best, customer)


def _with_its_subject(said: Said, customer: list[Said]) -> Said:
    """A short "I'd like to swap it" needs the sentence before it."""
    before = customer[max(0, customer.index(said) - 1)]
    if before is said or before.index != said.index or not points_back(said) or said.length > 12:
        return said
    text = f"{before.text} {said.lead_in}{said.text}"
    return said._replace(text=text, terms=said.terms | before.terms) if before.length > 3 else said


def refusal_cue(said: Said) -> str:
    regret = cues.REGRET(said.lead_in + said.text) if said.length > 3 and not said.text.endswith(":") else ""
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
    groups.sort(key=lambda group: (-min(len({said.index for said in group}), 2), group[0].length > 22))
    return [group[0] for group in groups]


def negative_answers(agent: list[Said], turns: list[Turn]) -> list[Said]:
    """Refusals that no cue knows: the first "not" in an answer that neither acts nor refuses outright."""
    explained = {said.index for said in agent if refusal_cue(said)}
    found: dict[int, Said] = {}
    for said in agent:
        text, before = said.lead_in + said.text, turns[max(0, said.index - 4) : said.index]
        if said.index in explained or not 4 < said.length < 25 or text[-1] == ":" or is_question(text):
            continue
        harmless = (cues.HYPOTHETICAL, cues.UNCERTAIN, cues.ASSURANCE, cues.COURTESY)
        since_asked = list(takewhile(lambda turn: turn.speaker != "human", reversed(before)))
        # After a change or an error, the call says what happened.
        acted = any(turn.failed or succeeded(turn) for turn in since_asked)
        private = turns[said.index].tool
        if cues.NEGATIVE(text) and not (acted or private or any(cue(text) for cue in harmless)):
            found.setdefault(said.index, said)
    return _distinct(list(found.values()))[:3]


def _same_refusal(said: Said, group: list[Said]) -> bool:
    """Two empty searches can share most of their words, and differ only in what there was none of."""
    mine, theirs = (_NONE_OF.findall(each.text.lower())[:1] for each in (said, group[0]))
    return (mine == theirs or not (mine and theirs)) and any(map(said.repeats, group[:5]))


def clause_with(said: Said, phrases: Phrases) -> Said:
    """A long sentence without the clauses that follow the last one that matters."""
    text = said.text
    for mark in _CLAUSE_BREAK.finditer(text) if said.length > 14 else ():
        head, tail = text[: mark.start()], text[mark.end() :]
        matters = cues.CONDITION(tail) and not cues.HYPOTHETICAL(tail.removeprefix("but "))
        if phrases(head) and len(head.split()) > 4 and not (matters or phrases(tail) or MONEY.search(tail)):
            return said._replace(text=head + "…", terms=frozenset(terms(head)))
    return said


def promises(agent: list[Said], turns: list[Turn]) -> list[tuple[Said, str]]:
    """What the customer was told, with why it counts: sums owed, dates, the last price, then assurances."""
    owed: dict[str, Said] = {}
    quoted: Said | None = None
    timed: list[Said] = []
    assured: list[Said] = []
    for said in map(_after_refusal, agent):
        text = said.text
        if is_question(text) or turns[said.index].tool or cues.REFUSAL(text) or cues.BOILERPLATE(text):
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
    found = [(clause_with(said, cues.MONEY_OWED), "an amount") for said in owed.values()]
    found += [(_with_its_question(said, turns), "a time") for said in _distinct(timed)]
    overtaken = (
        quoted and not cues.SETTLED(quoted.text) and any(quoted.index < said.index for said in owed.values())
    )
    if quoted and not overtaken and MONEY.findall(quoted.text)[-1] not in owed:
        found.append((quoted, "the last price quoted"))
    return found + [(clause_with(said, cues.ASSURANCE), ASSURED) for said in _distinct(assured)]


def _after_refusal(said: Said) -> Said:
    """Of "I can't do this, but I will do that", the second half."""
    head, but, tail = said.text.partition(" but ")
    return said._replace(text=tail, terms=frozenset(terms(tail))) if but and cues.REFUSAL(head) else said


def _is_bare_time(said: Said) -> bool:
    return said.length < 6 and bool(re.search(r"(?i)\b(?:minute|hour|day|week)s?\W*$", said.text))


def _with_its_question(said: Said, turns: list[Turn]) -> Said:
    """A bare "two days" means nothing without what the customer asked."""
    before = turns[said.index - 1]
    if _is_bare_time(said) and said.text == turns[said.index].text.strip() and before.speaker == "human":
        return said._replace(text=f"{clipped(before.text, 80)} → {said.text}")
    return said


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
