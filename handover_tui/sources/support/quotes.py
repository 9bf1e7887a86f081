"""A chat's words as the note quotes them: with their speaker, and with all that they need to stay true."""

from collections.abc import Sequence
from typing import NamedTuple

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.shortening import GAP, qualified
from handover_tui.judge.offline.support.chat import after_pleasantry
from handover_tui.judge.protocol import Verdict
from handover_tui.outputs.note_items import quoted
from handover_tui.text.passages import Passage


def speaker_of(passage: Passage) -> str:
    """Who said it, as the note names them."""
    if passage.form == "field":
        return "bot"
    if passage.speaker == "agent":
        return "private note" if passage.tool and passage.form != "call" else "agent"
    return "customer" if passage.speaker == "human" else "system"


class Quote(NamedTuple):
    at: int
    passage: Passage
    verdict: Verdict
    text: str
    """Its words, after those of the same speaker that it needs to be understood."""
    answers: str = ""
    """What the other side had said, if it means nothing without that."""

    def parts(self) -> tuple[str, str]:
        """The words and their speaker; or the words that it answers, and the speaker with the answer."""
        who = speaker_of(self.passage)
        return (self.answers, f"{who}: {quoted(self.text)}") if self.answers else (self.text, who)

    def attributed(self, aside: str = "") -> str:
        words, who = self.parts()
        return quoted(words, who + aside)


def quote_at(
    at: int, passages: Sequence[Passage], verdict: Verdict, parts: list[int], context: list[Passage]
) -> Quote:
    """The passage with its further `parts`, and the `context` without which it would be misread."""
    passage = passages[at]
    start, end = verdict.span or (
        0 if verdict.context else _after_greeting(passage.text),
        len(passage.text),
    )
    # No judge's cut may drop a negation or a condition.
    head = passage.text[:start]
    if NEGATION.search(head) or (verdict.span and verdict.by != "offline" and qualified(head)):
        start = 0
    if NEGATION.search(passage.text[end:]):
        end = len(passage.text)
    text = passage.text[start:end] + (GAP if passage.text[end:].strip(" .!") else "")
    for part in parts:
        text = f"{closed(text)} {passages[part].text}"
    own = " ".join([*(each.text for each in context if each.speaker == passage.speaker), text])
    asked = " ".join(each.text for each in context if each.speaker != passage.speaker)
    return Quote(at, passage, verdict, own, asked)


def closed(text: str) -> str:
    """With a full stop, where a message or a list item had none, so that it does not run into the next."""
    return f"{text}." if text[-1:].isalnum() or text.endswith(")") else text


def _after_greeting(text: str) -> int:
    """Only one that is set off by a comma: in another language, "Um" is a word."""
    start = after_pleasantry(text)
    return start if "," in text[:start] else 0


def in_turn_order(ranked: list[Quote]) -> list[Quote]:
    """The same ranks by turn, but the sentences of one turn in the order in which they were said."""
    by_turn: dict[int, list[Quote]] = {}
    for quote in sorted(ranked, key=lambda quote: -quote.at):
        by_turn.setdefault(quote.passage.block, []).append(quote)
    return [by_turn[quote.passage.block].pop() for quote in ranked]
