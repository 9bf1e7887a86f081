"""A rehearsal: a fresh model reads only the prompt, and says what it understood.

Its words are for the reviewer alone. Nothing here reaches a record.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast, get_args

from handover_tui.judge.model import ModelJudge
from handover_tui.judge.model.asking import PART_SIZE, Question, numbers_in, schema_of, text_in
from handover_tui.judge.model.questions import WORDING
from handover_tui.judge.protocol import Fate, JudgeError, Statement
from handover_tui.text.display import one_line
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import scrub_together

Topic = Literal["goal", "revision", "next", "rule", "open", "ask"]
TOPICS: dict[Topic, str] = {
    "goal": "The goal",
    "revision": "The revision",
    "next": "The next step",
    "rule": "The rules",
    "open": "What is open",
    "ask": "What it would have to ask",
}
_LONGEST_POINT = 600

_SCHEMA = schema_of(
    "points",
    topic={"type": "string", "enum": list(get_args(Topic))},
    text={"type": "string"},
    line={"type": "integer"},
)


class Point(NamedTuple):
    topic: Topic
    text: str
    line: int | None
    """The line of the prompt that it cites, counted from 1."""
    cited: str


class Missed(NamedTuple):
    """A rule of the record that the model did not say back as it stands."""

    rule: str
    fate: Fate
    understood: str = ""
    """What the model said in its place."""

    @property
    def problem(self) -> str:
        return {"lost": "missed", "unsure": "unsure"}.get(self.fate, "misread")


@dataclass(frozen=True)
class Rehearsal:
    judge: str
    points: list[Point]
    missed: list[Missed]
    rules: int
    """How many rules were looked for."""

    @property
    def ok(self) -> bool:
        return all(each.fate == "unsure" for each in self.missed)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "judge": self.judge,
            "points": [point._asdict() for point in self.points],
            "rules": self.rules,
            "missed": [{**each._asdict(), "problem": each.problem} for each in self.missed],
        }


def rehearse(prompt: str, rules: Sequence[str], judge: ModelJudge) -> Rehearsal:
    """Two questions: one reads the prompt, and one holds what was understood against the rules."""
    if len(prompt) > 4 * PART_SIZE:
        raise JudgeError(f"a rehearsal takes a prompt of at most {4 * PART_SIZE:,} characters; shorten it")
    prompt, *rules = scrub_together([prompt, *rules])
    lines = prompt.split("\n")
    numbered = "\n".join(f"{number}| {line}" for number, line in enumerate(lines, 1) if line.strip())
    task = WORDING["rehearse"]["task"]
    (rows,) = judge.model.ask([Question(f"{task}\n\n<handoff>\n{numbered}\n</handoff>\n", _SCHEMA)])
    points = []
    for row in rows:
        topic, text = cast(Topic, text_in(row, "topic")), one_line(text_in(row, "text"), _LONGEST_POINT)
        line = min(numbers_in(row, "line", range(1, len(lines) + 1)), default=None)
        if topic in TOPICS and text:
            points.append(Point(topic, text, line, lines[line - 1].strip() if line else ""))
    points.sort(key=lambda point: list(TOPICS).index(point.topic))
    said = [Passage(point.text, block=at, headings=(TOPICS[point.topic],)) for at, point in enumerate(points)]
    statements = [Statement(rule) for rule in rules]
    missed = [
        Missed(rule.text, relation.fate, " ".join(said[at].text for at in relation.evidence))
        for rule, relation in zip(statements, judge.relate(statements, said), strict=True)
        if relation.fate not in ("kept", "reworded")
    ]
    return Rehearsal(judge.name, points, missed, len(rules))
