"""What the bot says at the transfer, and whether the tool results and the chat bear it out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from handover_tui.judge.offline.support.calls import action_terms, claims_done
from handover_tui.judge.offline.support.cues import MONEY
from handover_tui.judge.offline.terms import terms
from handover_tui.record.canonical import Json
from handover_tui.sources.readers.base import string
from handover_tui.sources.support.calls import Result, id_tokens
from handover_tui.sources.turns import Turn

_LISTS = {
    "done": "Each change that a tool confirmed, with its ids and amounts.",
    "tried": "Each thing that failed, was refused or was declined, and why.",
    "promised": "Each commitment made to the customer, in the words used. Offers are not promises.",
}

TRANSFER_TOOL: Json = {
    "name": "transfer_to_human",
    "description": "Hand the conversation to a person. State only what the conversation and the tools show.",
    "parameters": {
        "type": "object",
        "properties": {
            "goal": {"type": "string", "description": "What the customer wants now, in one sentence."},
            **{
                name: {"type": "array", "items": {"type": "string"}, "description": what}
                for name, what in _LISTS.items()
            },
            "next": {"type": "string", "description": "The one thing that the person should do first."},
        },
        "required": ["goal", *_LISTS, "next"],
        "additionalProperties": False,
    },
}


class Transfer(NamedTuple):
    summary: str = ""
    reason: str = ""
    """A reason or a destination that the call gives apart from its summary."""
    is_form: bool = False
    """Whether the bot filled in the fields of `TRANSFER_TOOL`."""


def read_transfer(call: Turn | None) -> Transfer:
    if call is None:
        return Transfer()
    texts = {key.lower(): " ".join(string(value).split()) for key, value in call.arguments.items()}
    if sum(key in texts for key in ("goal", "next", *_LISTS)) > 1:
        return Transfer(texts.get("goal", ""), texts.get("reason", ""), is_form=True)
    summary = max(texts.values(), key=len, default="")
    if len(summary.split()) < 3 and summary.isascii():
        summary = ""
    reason = texts.get("reason", "")
    return Transfer(summary, "" if reason == summary else reason)


def _is_about(claim: str, result: Result) -> bool:
    """False if the claim names only other records than the one that the call acted on."""
    named = id_tokens(claim)
    return not (named and result.subject) or any(value in claim for value in result.subject)


def confirms(claim: str, results: Sequence[Result]) -> bool:
    said = set(terms(claim))
    return any(
        each.is_done and said & action_terms(each.turn.tool) and _is_about(claim, each) for each in results
    )


def contradiction(claim: str, results: Sequence[Result]) -> Result | None:
    """The call that did not succeed, though the claim says that what it was to do is done."""
    recent = [each for each in results[-100:] if each.changes and _is_about(claim, each)]
    achieved = {term for each in recent if each.is_done for term in action_terms(each.turn.tool)}
    for result in recent[::-1]:
        tool = result.turn.tool
        if not result.is_done and achieved.isdisjoint(action_terms(tool)) and claims_done(claim, tool):
            return result
    return None


def unheard_figures(claim: str, said: str) -> list[str]:
    """The sums and ids of a claim that are nowhere in what was `said`."""
    said = said.replace(",", "").lower()
    sums = {
        each: re.sub(r"[^\d.]|\.0+$", "", each).removesuffix("0" if re.search(r"\.\d0$", each) else "")
        for each in MONEY.findall(claim)
    }
    ids = {
        each: each.lstrip("#").lower()
        for each in id_tokens(claim)
        if re.search(r"\d{3}", each) and re.fullmatch(r"#?[A-Z\d][A-Z\d_-]+", each)
    }
    return [shown for shown, value in (sums | ids).items() if value not in said]


def attempted(claim: str, results: Sequence[Result]) -> Result | None:
    """The call, if any, that was to do what the claim names, and did not succeed."""
    said = set(terms(claim))
    failed = (each for each in reversed(results) if each.changes and each.outcome != "done")
    return next(
        (each for each in failed if said & action_terms(each.turn.tool) and _is_about(claim, each)), None
    )
