"""Putting a question to the user's model: secrets out, one retry, and a private cache of answers."""

import contextlib
import json
import logging
import re
from collections.abc import Callable, Container, Sequence
from hashlib import sha256
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from handover_tui.judge.model.backends import Schema, backend_for
from handover_tui.judge.protocol import JudgeError
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import cache_folder
from handover_tui.text.json_input import loads_leniently
from handover_tui.text.secrets import scrub

Row = dict[str, Any]

CACHE_VERSION = 1
PART_SIZE = 120_000
"""The most characters of the user's text in one question: about 30,000 tokens."""
NOTICE_SIZE = 2 * PART_SIZE
MOST_QUESTIONS = 40
_AGAIN = "\nYour last reply could not be read. Reply with the JSON object alone, in the form given above.\n"
_THINKING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)


class Question(NamedTuple):
    text: str
    schema: Schema
    """Of an object whose one key holds a list of rows."""
    is_answered: Callable[[list[Row]], bool] = bool
    """Whether these rows are an answer at all. Nonsense must not pass for "nothing found"."""


class Model:
    """The user's model, which answers each question with a list of rows."""

    def __init__(
        self, config: Config, progress: Callable[[float], None] | None = None, cancelled: Event | None = None
    ) -> None:
        self._backend, self._progress = backend_for(config, cancelled), progress
        self._identity = [config.judge, config.judge_model]
        self.name = self._backend.name

    def ask(self, questions: Sequence[Question]) -> list[list[Row]]:
        """The rows of each answer. What is in them is still unchecked."""
        if len(questions) > MOST_QUESTIONS:
            raise JudgeError(
                f"this would take {len(questions):,} questions to the judge, and the limit is "
                f"{MOST_QUESTIONS}; split the input, or use --judge offline"
            )
        safe = [one._replace(text=scrub(one.text)) for one in questions]
        cached = [self._cached(question) for question in safe]
        unsent = sum(len(one.text) for one, rows in zip(safe, cached, strict=True) if rows is None)
        if notice := notice_of_size(unsent):
            logging.getLogger(__name__).warning("%s", notice)
        answers = []
        for done, (question, rows) in enumerate(zip(safe, cached, strict=True)):
            if self._progress:
                self._progress(done / len(safe))
            answers.append(self._asked(question) if rows is None else rows)
        return answers

    def _asked(self, question: Question) -> list[Row]:
        for text in (question.text, question.text + _AGAIN):
            rows = rows_of(self._backend.ask(text, question.schema), question)
            if rows is not None:
                kept = json.dumps({"version": CACHE_VERSION, "rows": rows})
                with contextlib.suppress(HandoverError):  # Without a cache, it is only slower.
                    write_atomic(self._path(question), kept.encode(), private=True)
                return rows
        raise JudgeError(
            f"the judge {self.name} twice gave an answer that is not the JSON asked for; "
            "use a stronger model, or --judge offline"
        )

    def _cached(self, question: Question) -> list[Row] | None:
        try:
            kept = loads_leniently(read_bytes(self._path(question)).decode(errors="replace"))
        except HandoverError:
            return None
        is_current = isinstance(kept, dict) and kept.get("version") == CACHE_VERSION
        return _rows(kept.get("rows"), question) if is_current else None

    def _path(self, question: Question) -> Path:
        key = sha256(json.dumps([*self._identity, question.text]).encode()).hexdigest()
        return cache_folder() / "answers" / f"{key}.json"


def notice_of_size(characters: int) -> str:
    """What to tell the person before so much is sent; empty for an ordinary size."""
    if characters <= NOTICE_SIZE:
        return ""
    return f"this sends about {characters // 4000:,},000 tokens to the judge, in parts, and may take minutes"


def rows_of(reply: str, question: Question) -> list[Row] | None:
    """The rows of a reply, which may have a fence or a few words around its JSON. None if it is broken."""
    if thinking := _THINKING.match(reply):
        reply = reply[thinking.end() :]
    answer = loads_leniently(reply[reply.find("{") : reply.rfind("}") + 1])
    (key,) = question.schema["properties"]
    return _rows(answer.get(key), question) if isinstance(answer, dict) else None


def _rows(listed: Any, question: Question) -> list[Row] | None:
    are_rows = isinstance(listed, list) and all(isinstance(row, dict) for row in listed)
    return listed if are_rows and question.is_answered(listed) else None


def schema_of(key: str, **fields: Schema) -> Schema:
    """The schema of `{key: [row]}`. Strict servers want every field required, and no others allowed."""

    def table(properties: Schema) -> Schema:
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    return table({key: {"type": "array", "items": table(fields)}})


def numbers_in(row: Row, key: str, allowed: Container[int]) -> tuple[int, ...]:
    """The field's numbers that are allowed, once each and in order. Anything else is dropped."""
    given = row.get(key)
    listed = given if isinstance(given, list) else [given]
    return tuple(sorted({one for one in listed if type(one) is int and one in allowed}))


def text_in(row: Row, key: str) -> str:
    given = row.get(key)
    return given if isinstance(given, str) else ""
