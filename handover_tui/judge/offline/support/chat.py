"""A chat as the offline judge works on it: sentences by speaker and turn, and the verdicts so far."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from handover_tui.judge.offline.cues import is_question
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.shortening import count_words
from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.support.calls import call_verdicts, is_transfer
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import Label, Verdict
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import split_clauses

MOST_WEIGHED = 60
"""Of each kind, only the latest sentences are compared with one another."""
_FIGURE = re.compile(r"\d[\w.,:-]*\w|\d")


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
        return frozenset(terms(self.text)) - cues.SMALL_TALK

    @cached_property
    def figures(self) -> frozenset[str]:
        return frozenset(_FIGURE.findall(self.text))

    @cached_property
    def length(self) -> int:
        return count_words(self.text)

    @property
    def whole(self) -> str:
        return self.passage.text

    @property
    def is_question(self) -> bool:
        """People often leave the question mark off."""
        return is_question(self.text) or (
            self.text[-1:] not in ".!:" and bool(cues.OPENS_QUESTION(self.text))
        )

    @property
    def turn(self) -> int:
        return self.passage.block

    @property
    def points_back(self) -> bool:
        """Whether it leans on an earlier sentence. Far into a sentence, "it" is usually named already."""
        return bool(cues.POINTS_BACK(" ".join(self.text.split()[:7])))

    def repeats(self, other: "Said", share: float = 0.6) -> bool:
        return len(self.terms & other.terms) >= share * max(1, min(len(self.terms), len(other.terms)))

    def within(self, known: Iterable[str]) -> float:
        """The share of its terms that are among these."""
        return len(self.terms.intersection(known)) / max(1, len(self.terms))

    def after(self, earlier: "Said | None") -> "Said":
        return replace(self, start=0, context=(earlier.at,)) if earlier else self


class Chat:
    """A sentence keeps the first verdict that it gets."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.found = call_verdicts(passages)
        self.looked_up = [each for each in self._results("background") if each.form == "result"]
        self.unsettled = self._results("open_issue")
        self.done, self.failed = self._results("status"), self._results("error")
        self.steps = [each.block for each in passages if each.form == "call" and each.speaker == "human"]
        """The turns in which the customer ran a tool."""
        fields = [at for at, each in enumerate(passages) if each.form == "field" and is_transfer(each.tool)]
        self.summary = [
            _said(at, passages[at]) for at in fields if passages[at].block == passages[fields[-1]].block
        ]
        said = [_said(at, each) for at, each in enumerate(passages) if each.form == "sentence"]
        self.customer = [each for each in said if each.passage.speaker == "human"]
        self.agent = [each for each in said if each.passage.speaker == "agent" and not each.passage.tool]
        self.private = [each for each in said if each.passage.speaker == "agent" and each.passage.tool]
        self.turns: dict[int, list[Said]] = {}
        for each in sorted(self.customer + self.agent, key=lambda each: each.at):
            self.turns.setdefault(each.turn, []).append(each)
        self._order = list(self.turns)
        self._place = {turn: place for place, turn in enumerate(self._order)}

    def _results(self, label: Label) -> list[Passage]:
        found = [self.passages[at] for at, verdict in sorted(self.found.items()) if verdict.label == label]
        return found[-MOST_WEIGHED:]

    def mark(
        self,
        label: Label,
        ranked: Iterable[Said],
        why: str,
        best: float = 0.9,
        *,
        blocking: bool = False,
        holds: bool = True,
    ) -> None:
        for rank, said in enumerate(ranked):
            confidence, span = max(0.5, best - rank / 1000), (said.start, said.end)
            verdict = Verdict(
                label, confidence, "offline", why, blocking, holds, context=said.context, span=span
            )
            self.found.setdefault(said.at, verdict)

    def doubt(self, label: Label, said: Said, cause: int, *, blocking: bool) -> None:
        why = "what happened around it may have changed it"
        span = (said.start, said.end)
        verdict = Verdict(label, 0.8, "offline", why, blocking, holds=False, span=span, contradicts=cause)
        self.found.setdefault(said.at, verdict)

    def position(self, result: Passage) -> int:
        return next(at for at in self.found if self.passages[at] is result)

    def set_aside(self, said: Iterable[Said], why: str) -> None:
        for each in said:
            self.found.setdefault(each.at, Verdict(why=why))

    def unmarked(self, said: Iterable[Said]) -> list[Said]:
        quoted = {at for verdict in self.found.values() for at in verdict.context}
        return [each for each in said if each.at not in self.found and each.at not in quoted]

    def terms_under(self, *labels: Label) -> frozenset[str]:
        marked = [at for at, verdict in self.found.items() if verdict.label in labels]
        return frozenset(
            terms(" ".join(self.passages[at].text for at in marked if self.passages[at].form == "sentence"))
        )

    def turn_of(self, said: Said) -> list[Said]:
        return self.turns[said.turn][:MOST_WEIGHED]

    def reply(self, said: Said) -> list[Said]:
        """What the other side said next."""
        place = self._place[said.turn]
        return self._other_side(said, self._order[place + 1 : place + 7])

    def prompt(self, said: Said) -> list[Said]:
        """What the other side had just said."""
        place = self._place[said.turn]
        return self._other_side(said, self._order[max(0, place - 6) : place][::-1])

    def _other_side(self, said: Said, turns: list[int]) -> list[Said]:
        found: list[Said] = []
        for turn in turns:
            if self.turns[turn][0].passage.speaker != said.passage.speaker:
                found += self.turns[turn][:MOST_WEIGHED]
            elif found:
                break
        return sorted(found, key=lambda each: each.at)

    def previous(self, said: Said) -> Said | None:
        """The sentence before it in its turn, if that says anything."""
        before = [each for each in self.turn_of(said) if each.at == said.at - 1 and len(each.terms) > 1]
        return before[0] if before and not cues.COURTESY(before[0].text) else None

    def just_before(self, said: Said, results: list[Passage]) -> list[Passage]:
        """Those of the results that came since the customer last spoke."""
        since = max((each.turn for each in self.prompt(said)), default=-1)
        return [result for result in results if since < result.block < said.turn]


def after_pleasantry(text: str) -> int:
    """Where a sentence starts without the "Hi," or "Unfortunately," that opens it."""
    lead = cues.LEAD_IN.search(text[:160])
    return len(text) - len(text[len(lead[0].rpartition(" ")[0]) :].lstrip()) if lead else 0


def _said(at: int, passage: Passage) -> Said:
    return Said(at, passage, after_pleasantry(passage.text), len(passage.text))


def one_a_subject(found: Sequence[Said], share: float = 0.6) -> list[Said]:
    """The latest subject first. Of each, the latest wording among those that say the most."""
    groups: list[list[Said]] = []
    for said in reversed(found[-MOST_WEIGHED:]):
        for group in groups:
            if any(said.repeats(each, share) for each in group[:3]):
                group.append(said)
                break
        else:
            groups.append([said])
    return [max(group, key=_fullness) for group in groups]


def _fullness(said: Said) -> tuple[bool, bool, bool]:
    return said.length < 32, len(said.terms) > 3, bool(cues.REASON(said.text))


def leading(said: Said) -> Said:
    """A long sentence without its closing pleasantry or invitation."""
    if said.length <= 14:
        return said
    ends = [end for _, end in split_clauses(said.text, commas=True)[:-1]]
    if gesture := cues.GESTURE.search(said.text):
        ends.append(gesture.start() - 1)
    for end in sorted(ends):
        head, tail = said.text[:end], said.text[end + 1 :].strip(" —–")
        idle = cues.IDLE_TAIL(tail) and not NEGATION.search(tail) and not cues.MONEY.search(tail)
        if idle and count_words(head) > 4 and not cues.TIME_SPAN(tail):
            return replace(said, end=said.start + end)
    return said


def is_about_case(said: Said) -> bool:
    """Whether a customer's sentence is more than a greeting, a name, a feeling or a step of the procedure."""
    text, size = said.text, len(said.terms)
    symptom = cues.SYMPTOM(text)
    if cues.PROCEDURE(said.whole):
        return size > 5 and bool(cues.ACTION(text) and cues.REQUEST(text))
    if (cues.ACTION(text) and cues.REQUEST(text)) or (said.figures and cues.CORRECTS(said.whole)):
        return True
    if cues.WANTS_PERSON(text) and size < 6 and not symptom:
        return False
    if cues.IDENTITY(text) and not (cues.REQUEST(text) or (symptom and size > 4)):
        return False
    if cues.FEELING(text) and not (said.figures or (symptom and size > 3)):
        return False
    pointed = (
        cues.ABOUT_ME(text)
        or (said.figures and said.length > 3)
        or symptom
        or cues.ACTION(text)
        or said.is_question
        or cues.CORRECTS(said.whole)
    )
    return size >= (1 if pointed else 2) and (said.length > 2 or (size > 1 and bool(pointed)))
