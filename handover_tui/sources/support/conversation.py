"""A chat made ready for the judge: its secrets gone, its passages cut, and its current part found."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.support.calls import name_words
from handover_tui.judge.offline.terms import terms
from handover_tui.sources.items import clipped
from handover_tui.sources.readers.base import gist
from handover_tui.sources.turns import Turn, passages_of
from handover_tui.text.markup import without_bold
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import REDACTED, Secret, find_secrets, redactor
from handover_tui.text.sentences import sentences

MOST_PASSAGES = 6000
LONGEST_TURN = 100_000
_LONGEST_SENTENCE = 2000
_CODE = re.compile(r"(?<![\w#$€£/.:-])(?:\d{3}[ -]\d{3}|\d(?: \d){3,7}|\d{3,8})(?![\w/:-]|[.,]\d)")
_PASSWORD = re.compile(r"(?<!\S)(?=\S*[A-Za-z])(?=\S*[\d!@#$%^&*_])[^\s,]{5,64}(?<![.!?])")
_NAMED_NUMBER = re.compile(
    r"(?i)\b(?:order|account|booking|ticket|invoice|error|zip|number|id)\b[^\d,.]{0,14}$"
)


def without_secrets(turns: list[Turn]) -> tuple[list[Turn], list[Secret]]:
    """The turns without PINs, passwords and codes, wherever they are repeated; and those secrets."""
    answered = dict(_answers(turns))
    secrets = [secret for turn in turns for secret in find_secrets(turn.text[:LONGEST_TURN])]
    # An ordinary word or a short number may mean something else in another message.
    values = [value for found in answered.values() for value in found]
    secrets += [Secret("answer", value) for value in values if len(value) > 3 and not value.isalpha()]
    given = [value for turn in turns for key, value in turn.arguments.items() if _names_secret(key)]
    secrets += [
        Secret("answer", str(value))
        for value in given
        if re.search(r"\d", str(value)) and 3 < len(str(value)) < 65
    ]
    if not (secrets or answered or given):
        return turns, []
    replacer, known = redactor(secrets), {*values, *(secret.value for secret in secrets)}

    def cleared(value: Any, key: str = "", depth: int = 0) -> Any:
        if type(value) is dict and depth < 8:
            return {name: cleared(inner, name, depth + 1) for name, inner in value.items()}
        if type(value) is list and depth < 8:
            return [cleared(inner, key, depth + 1) for inner in value]
        if _names_secret(key) or str(value) in known:
            return REDACTED
        return replacer.replace(value) if type(value) is str else value

    result = []
    for index, turn in enumerate(turns):
        arguments, text = cleared(dict(turn.arguments)), turn.text
        for value in values[:50] if turn.kind == "result" else answered.get(index, ()):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", REDACTED, text)
        text = (
            gist(arguments) if turn.kind == "call" and arguments != turn.arguments else replacer.replace(text)
        )
        result.append(turn._replace(text=text, arguments=arguments))
    return result, secrets


def _names_secret(key: str) -> bool:
    return bool(key and cues.SECRET_NAME(" ".join(name_words(key))))


def _answers(turns: list[Turn]) -> Iterator[tuple[int, list[str]]]:
    """What the customer gave when asked for a secret, by turn."""
    question = ""
    for index, turn in enumerate(turns):
        if turn.kind != "message":
            continue
        text = turn.text[:2000]
        if turn.speaker == "agent":
            asks = [each for each in sentences(text) if "?" in each or cues.ASKS_FOR(each)]
            # "I sent you a code. What is it?"
            question = text if asks and cues.SECRET_NAME(text) else ""
        elif turn.speaker == "human":
            found = [match[2] for match in cues.SECRET_ANSWER.finditer(text)]
            if question:
                found += _secrets_in_answer(text, question)
            if found:
                yield index, found


def _secrets_in_answer(text: str, question: str) -> list[str]:
    found = [
        match[0]
        for match in _CODE.finditer(text)
        if not _NAMED_NUMBER.search(text[max(0, match.start() - 30) : match.start()])
        if not (len(match[0]) > 6 and match[0].isdigit() and cues.ASKS_FOR_ID(question))
    ]
    if cues.SECRET_WORD(question):
        found += [value for value in _PASSWORD.findall(text) if not re.fullmatch(r"\S+@\S+\.\w+", value)]
        bare = re.fullmatch(
            r"(?i)(?:(?:it['’]?s|it (?:is|was)|sure,?|ok,?) )*(\S+(?: \S+){0,3}?)[.!]?", text.strip()
        )
        if bare and not found and not cues.NO_ANSWER(text):
            found.append(bare[1])
    return found


def chat_passages(turns: list[Turn]) -> list[Passage]:
    """What was said and called, and the sentences of each call's prose."""
    found: list[Passage] = []
    for passage in passages_of(turn._replace(text=turn.text[:LONGEST_TURN]) for turn in turns):
        if passage.form == "result":
            # That no error was flagged does not show that a change was made.
            found.append(replace(passage, outcome="failed" if turns[passage.block].failed else "unknown"))
        elif passage.form == "call":
            found += [passage, *_fields(turns[passage.block], passage.block)]
        elif text := clipped(without_bold(passage.text), _LONGEST_SENTENCE):
            # A chat has no front matter, and its headings and indented lines are sentences like any other.
            is_indented = passage.form == "code" and "\n" not in passage.text.strip()
            form = "sentence" if passage.form in ("field", "heading") or is_indented else passage.form
            found.append(replace(passage, text=text, form=form))
    return found


def _fields(call: Turn, block: int) -> Iterator[Passage]:
    for key, value in call.arguments.items():
        for text in value[:20] if type(value) is list else [value]:
            if type(text) is str and " " in text.strip():
                for part in passages_of([call._replace(kind="message", text=text[:6000])]):
                    yield replace(part, text=without_bold(part.text), form="field", block=block, lead_in=key)


def reopened_at(turns: list[Turn]) -> int:
    """The first turn after the last resolution that the customer came back from; 0 if there is none."""
    came_back = False
    for index in range(len(turns) - 1, 0, -1):
        turn = turns[index]
        if turn.speaker == "human":
            came_back |= len(set(terms(turn.text[:500])) - cues.SMALL_TALK) > 1
        elif turn.speaker == "machine" and came_back and len(turn.text) < 200 and cues.RESOLVED(turn.text):
            return index + 1 if any(each.speaker == "human" for each in turns[:index]) else 0
    return 0
