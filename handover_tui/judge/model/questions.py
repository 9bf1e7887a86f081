"""The questions that a model is asked. The same passages always give the same question."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from handover_tui.judge.model.asking import PART_SIZE, Question, Row, numbers_in, schema_of
from handover_tui.judge.protocol import Fate, Genre, Label, Statement
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import scrub_together

_LONGEST_OUTPUT = 400
"""Characters of code, pasted text or a tool's output. The middle of anything longer is left out."""
_LONGEST_CONTEXT = 300
_MOST_STATEMENTS = 250

WORDING = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
_NUMBERS = {"type": "array", "items": {"type": "integer"}}
_FLAG = {"type": "boolean"}
_TEXT = {"type": "string"}


class Part(NamedTuple):
    """A question, and what its answer may refer to."""

    question: Question
    passages: range
    statements: tuple[int, ...] = ()


def label_questions(passages: Sequence[Passage], genre: Genre) -> list[Part]:
    schema = schema_of(
        "items",
        passages=_NUMBERS,
        label={"type": "string", "enum": list(labels_for(genre))},
        blocking=_FLAG,
        sure=_FLAG,
        holds=_FLAG,
        reason=_NUMBERS,
        context=_NUMBERS,
        quote=_TEXT,
        contradicts=_NUMBERS,
    )
    wording, lines = WORDING["label"], _Writer(passages).lines()
    opening = [wording[genre]["task"], _glossary("The labels:", labels_for(genre)), wording["answer"]]
    found = []
    for part in _parts(lines):
        text = _joined(*opening, WORDING["data"], _listing(lines, part))
        found.append(Part(Question(text, schema, partial(_names_passages, part)), part))
    return found


def relate_questions(statements: dict[int, Statement], passages: Sequence[Passage]) -> list[Part]:
    """Every statement is asked about each part of the passages that it may be sought in."""
    writer = _Writer(passages, *(text for one in statements.values() for text in (one.context, one.text)))
    wording, lines = WORDING["relate"], writer.lines()
    fates = {"type": "string", "enum": list(wording["earlier"]["fates"] | wording["claim"]["fates"])}
    schema = schema_of("relations", statement={"type": "integer"}, fate=fates, evidence=_NUMBERS)
    found = []
    for part in _parts(lines):
        asked = [number for number, one in statements.items() if sought_in(one, part)]
        for start in range(0, len(asked), _MOST_STATEMENTS):
            batch = tuple(asked[start : start + _MOST_STATEMENTS])
            kinds = [wording[kind] for kind in dict.fromkeys(_kind(statements[number]) for number in batch)]
            listed = "\n".join(writer.statement(number, statements[number], part) for number in batch)
            text = _joined(
                wording["task"],
                *(_glossary(kind["task"], kind["fates"]) for kind in kinds),
                *([wording["audit"]] if len(kinds) > 1 else []),
                wording["answer"],
                WORDING["data"],
                _listing(lines, part),
                f"<statements>\n{listed}\n</statements>",
            )
            found.append(Part(Question(text, schema, partial(_answers_most, batch)), part, batch))
    return found


def sought_in(statement: Statement, part: range) -> range:
    """The passages of this part that may carry the statement."""
    among = part if statement.among is None else statement.among
    return range(max(among.start, part.start), min(among.stop, part.stop))


def size_of(passages: Sequence[Passage]) -> int:
    """How many characters of the passages would be sent."""
    return sum(map(len, _Writer(passages).lines()))


def labels_for(genre: Genre) -> dict[Label, str]:
    """The labels that a model may give, each with its meaning."""
    labels: dict[Label, str] = WORDING["label"][genre]["labels"]
    return labels


def fates_for(statement: Statement) -> dict[Fate, str]:
    """The fates that a model may give this statement, each with its meaning."""
    fates: dict[Fate, str] = WORDING["relate"][_kind(statement)]["fates"]
    return fates


def _kind(statement: Statement) -> str:
    return "claim" if statement.is_claim else "earlier"


def _names_passages(part: range, rows: list[Row]) -> bool:
    return not rows or any(numbers_in(row, "passages", part) for row in rows)


def _answers_most(asked: tuple[int, ...], rows: list[Row]) -> bool:
    answered = {number for row in rows for number in numbers_in(row, "statement", asked)}
    return 2 * len(answered) >= len(asked)


def _glossary(opening: str, meanings: dict[Any, str]) -> str:
    return "\n".join([opening, *(f"- {name}: {meaning}." for name, meaning in meanings.items())])


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(paragraphs) + "\n"


def _parts(lines: list[str]) -> Iterator[range]:
    start = size = 0
    for position, line in enumerate(lines):
        if size and size + len(line) > PART_SIZE:
            yield range(start, position)
            start, size = position, 0
        size += len(line)
    if lines:
        yield range(start, len(lines))


def _listing(lines: list[str], part: range) -> str:
    listed = "<passages>\n" + "\n".join(lines[part.start : part.stop]) + "\n</passages>"
    if len(part) == len(lines):
        return listed
    return f"These are passages {part.start} to {part.stop - 1} of {len(lines)}.\n{listed}"


class _Writer:
    """Spells passages and statements a line each, so that none of their text can pass for the question's."""

    def __init__(self, passages: Sequence[Passage], *more: str) -> None:
        self._passages = passages
        # Found before anything is cut: half of a key is not recognised.
        texts = [passage.text for passage in passages]
        texts += [
            *dict.fromkeys(text for one in passages for text in (one.lead_in, *one.headings[-1:])),
            *more,
        ]
        self._scrubbed: dict[str, str] = {}
        for text, scrubbed in zip(texts, scrub_together(texts), strict=True):
            if scrubbed != text:
                self._scrubbed[text] = scrubbed

    def lines(self) -> list[str]:
        return [f"{position}| {self._passage(position)}" for position in range(len(self._passages))]

    def statement(self, number: int, statement: Statement, part: range) -> str:
        among = sought_in(statement, part)
        label = "" if statement.label in (None, "background") else f" {statement.label}"
        line = f"S{number} ({_kind(statement)}{label}; passages {among[0]}-{among[-1]})| "
        line += self._line(statement.text)
        if statement.context.strip() in ("", statement.text.strip()):
            return line
        return f"{line} (around it: {self._line(statement.context, _LONGEST_CONTEXT)})"

    def _passage(self, position: int) -> str:
        passage = self._passages[position]
        before = self._passages[position - 1] if position else None
        is_bulk = passage.form in ("code", "call", "result") or (
            passage.quoted and passage.speaker != "author"
        )
        text = self._line(passage.text, _LONGEST_OUTPUT if is_bulk else None)
        marks = {
            "struck out": passage.struck,
            "ticked": passage.ticked,
            "unticked": passage.unticked,
            "commented out": passage.commented,
            "quoted": passage.quoted,
            passage.form: passage.form in ("code", "row", "field"),
        }
        text = "".join(f"({mark}) " for mark, applies in marks.items() if applies) + text
        if passage.form in ("call", "result"):
            outcome = "" if passage.outcome == "unknown" else f" ({passage.outcome})"
            doing = f"{passage.speaker} calls" if passage.form == "call" else "result of"
            return f"{doing} {self._line(passage.tool, 60) or 'a tool'}{outcome}: {text}"
        if before and (before.block, before.speaker, before.form) == (
            passage.block,
            passage.speaker,
            passage.form,
        ):
            return f"… {text}"
        if passage.speaker != "author":
            return f"{self._speaker(passage)}: {text}"
        if passage.form == "heading":
            return f"{'#' * min(passage.level or 2, 6)} {text}"
        # Passages that were cut from a draft have their heading only as a field.
        is_new = passage.headings and not (
            before and (before.form == "heading" or before.headings == passage.headings)
        )
        under = f"(under: {self._line(passage.headings[-1], 80)}) " if is_new else ""
        return f"{'  ' * min(passage.level, 6)}{'- ' if passage.listed else ''}{under}{text}"

    def _speaker(self, passage: Passage) -> str:
        if passage.said_as == "summary":
            return "summary"
        if passage.said_as == "refusal":
            return f"{passage.speaker}, stopping a call"
        if passage.said_as == "answer" and passage.lead_in:
            return f"{passage.speaker}, asked {self._line(passage.lead_in, _LONGEST_CONTEXT)!r}"
        return passage.speaker

    def _line(self, text: str, most: int | None = None) -> str:
        line = " ".join(self._scrubbed.get(text, text).split())
        if most is None or len(line) <= most:
            return line
        return f"{line[: most * 3 // 4]} […] {line[-most // 4 :]}"
