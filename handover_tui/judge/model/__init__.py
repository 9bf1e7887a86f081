"""The user's own model as the judge. It picks passages and labels, and code checks every answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from handover_tui.judge.model import questions
from handover_tui.judge.model.asking import Model, Row, notice_of_size, numbers_in, text_in
from handover_tui.judge.offline.changes import replaced_figure
from handover_tui.judge.offline.cues import classify
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.protocol import LIKELY, Fate, Genre, Judge, Label, Relation, Statement, Verdict
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.text.passages import Passage

__all__ = ["Model", "ModelJudge", "size_notice"]

_SURE, _UNSURE = 0.95, 0.4
_WIDEST_ITEM = 12
"""Passages. An answer can't make one entry of a whole section."""
_MOST_CONTEXT = 4
_MAY_BLOCK = ("constraint", "prohibition", "promise", "open_issue", "error")
_BACKGROUND = Verdict(by="model")

_WHY: dict[Fate, str] = {
    "weakened": "it is softer or vaguer now",
    "reversed": "the opposite is said",
    "changed": "a figure, id or name is different",
    "unsure": "the model could not tell",
    "guess_as_fact": "the log only guessed this",
    "one_off_as_policy": "the human ordered this for one occasion",
    "done_as_pending": "the log shows that this was done",
}


@dataclass(frozen=True)
class ModelJudge:
    model: Model
    offline: Judge
    """Applies the user's cues, finds what is carried word for word, and notices what the model skips."""
    is_model: bool = True

    @property
    def name(self) -> str:
        return self.model.name

    def label(self, passages: Sequence[Passage], genre: Genre) -> list[Verdict]:
        parts = questions.label_questions(passages, genre)
        verdicts: dict[int, Verdict] = {}
        for part, rows in zip(parts, self.model.ask([part.question for part in parts]), strict=True):
            for rank, row in enumerate(rows):
                own = [at for at in numbers_in(row, "passages", part.passages) if at not in verdicts]
                verdicts.update(_item(row, own, passages, genre, part.passages, rank / len(rows)))
        return [
            _with_second_opinion(passages[position], verdicts.get(position), offline)
            for position, offline in enumerate(self.offline.label(passages, genre))
        ]

    def relate(self, statements: Sequence[Statement], passages: Sequence[Passage]) -> list[Relation]:
        plain = {number: one for number, one in enumerate(statements) if not one.is_claim}
        by_words = dict(zip(plain, self.offline.relate(list(plain.values()), passages), strict=True))
        settled = {number: relation for number, relation in by_words.items() if relation.fate == "kept"}
        asked = {number: one for number, one in enumerate(statements) if number not in settled}
        parts = questions.relate_questions(asked, passages)
        answers: defaultdict[int, list[Relation]] = defaultdict(list)
        for part, rows in zip(parts, self.model.ask([part.question for part in parts]), strict=True):
            numbered = {number: row for row in rows for number in numbers_in(row, "statement", asked)}
            for number in part.statements:
                statement = statements[number]
                among = questions.sought_in(statement, part.passages)
                relation = _relation(numbered.get(number, {}), statement, passages, among)
                # A model that says nothing must not hide a loss that the words alone show.
                if relation.fate == "unsure" and not relation.evidence and number in by_words:
                    relation = by_words[number]
                answers[number].append(relation)
        return [
            settled.get(number) or _over_parts(answers[number], statement)
            for number, statement in enumerate(statements)
        ]


def size_notice(passages: Sequence[Passage]) -> str:
    """What to tell the person before these are sent to a model; empty unless they are many."""
    return notice_of_size(questions.size_of(passages))


def _item(
    row: Row, own: list[int], passages: Sequence[Passage], genre: Genre, shown: range, lateness: float
) -> Iterator[tuple[int, Verdict]]:
    """The verdicts that one row of an answer gives, less whatever code can tell is wrong."""
    label = cast(Label, text_in(row, "label"))
    if not own or label not in questions.labels_for(genre):
        return
    first = passages[own[0]]
    if genre == "log" and label in (*RULE_KINDS, "decision") and first.speaker != "human":
        return
    if label != "offer":  # Only there do two speakers' words make one item: the offer and its answer.
        own = [at for at in own if at < own[0] + _WIDEST_ITEM and passages[at].speaker == first.speaker]
    reasons = numbers_in(row, "reason", shown)
    context = [at for at in numbers_in(row, "context", shown) if at not in own]
    others = [at for at in numbers_in(row, "contradicts", shown) if at not in own]
    verdict = Verdict(
        label,
        # Where space is short, what the model named first is kept first.
        confidence=(_UNSURE if row.get("sure") is False else _SURE) - lateness / 25,
        by="model",
        why="the model's reading",
        blocking=row.get("blocking") is True and label in _MAY_BLOCK,
        holds=row.get("holds") is not False and first.is_live,
    )
    span = _span(text_in(row, "quote"), first.text) if len(own) == 1 else None
    context = sorted(context, key=lambda at: abs(at - own[0]))[:_MOST_CONTEXT]
    yield (
        own[0],
        replace(verdict, context=tuple(sorted(context)), span=span, contradicts=min(others, default=None)),
    )
    for at in own[1:]:
        yield at, replace(verdict, continues=own[0], is_reason=at in reasons)


def _span(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote is, if it is verbatim, is cut between words, and leaves no negation behind."""
    start = text.find(quote) if quote.strip() else -1
    end = start + len(quote)
    if start < 0 or any(
        not start <= found.start() <= found.end() <= end for found in NEGATION.finditer(text)
    ):
        return None
    cuts = (text[at - 1 : at + 1] for at in (start, end) if 0 < at < len(text))
    return None if any(cut.isascii() and cut.isalnum() for cut in cuts) else (start, end)


def _with_second_opinion(passage: Passage, verdict: Verdict | None, offline: Verdict) -> Verdict:
    """The user's cues outrank the model, and what it passed over is not lost if the words alone show it."""
    if offline.by == "cues":
        return replace(offline, continues=None)
    if verdict is not None:
        return verdict
    if passage.form == "result":  # Exit codes and error flags need no model, and must not go unreported.
        return replace(offline, continues=None)
    is_rule = offline.label in RULE_KINDS and offline.blocking and offline.holds
    cue = classify(passage.text) if is_rule and offline.confidence >= LIKELY else None
    if cue and cue.hard:
        why = f"{cue.why}, but the model passed over it"
        return Verdict(offline.label, _UNSURE, "offline", why, context=offline.context)
    return _BACKGROUND


def _relation(row: Row, statement: Statement, passages: Sequence[Passage], among: range) -> Relation:
    """One row of an answer. Whatever does not hold up leaves the statement unsure, never carried."""
    fate = cast(Fate, text_in(row, "fate"))
    evidence = numbers_in(row, "evidence", among)[:_MOST_CONTEXT]
    if fate not in questions.fates_for(statement):
        return Relation("unsure", evidence, "model", "the model gave no verdict")
    if statement.is_claim and fate in ("kept", "unchecked"):
        return Relation(fate, evidence, "model")
    if fate == "lost":
        return Relation(fate, (), "model", "nothing in the log says so" if statement.is_claim else "")
    if not evidence:
        return Relation(
            "unsure", (), "model", _WHY["unsure"] if fate == "unsure" else "the model cited nothing"
        )
    if fate != "kept":
        return Relation(fate, evidence, "model", _WHY[fate])
    if all(passages[at].struck or passages[at].commented for at in evidence):
        return Relation("unsure", evidence, "model", "the model cited text that is struck or commented out")
    if why := replaced_figure(statement.text, " ".join(passages[at].text for at in evidence)):
        return Relation("changed", evidence, "offline", why)
    return Relation("reworded", evidence, "model")


def _over_parts(answers: list[Relation], statement: Statement) -> Relation:
    """A long text is asked in parts, and most parts don't mention a given statement."""
    telling = [one for one in answers if one.fate not in ("lost", "unchecked")]
    certain = [one for one in telling if one.fate != "unsure"]
    if len({one.fate in ("kept", "reworded") for one in certain}) > 1:
        evidence = tuple(sorted(at for one in certain for at in one.evidence[:1]))
        return Relation("unsure", evidence, "model", "parts of the text disagree")
    unchecked = [one for one in answers if one.fate == "unchecked"]
    nowhere = Relation("unchecked" if statement.is_claim else "lost")
    return next(iter([*certain, *telling, *unchecked, *answers]), nowhere)
