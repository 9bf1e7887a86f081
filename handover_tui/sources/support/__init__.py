"""A draft from a support chat: its passages and their verdicts, with the best of each kind first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from handover_tui.judge.offline.shortening import GAP, count_words
from handover_tui.judge.protocol import Label, Verdict
from handover_tui.outputs.note_items import ASSURANCE_PREFIX
from handover_tui.record.draft import Draft, DraftTask, IdMaker
from handover_tui.sources.items import Items, clipped, ends_of
from handover_tui.sources.readers.base import Reading, string
from handover_tui.sources.source import Drafted, Request
from handover_tui.sources.support import calls
from handover_tui.sources.support.ids import key_ids
from handover_tui.sources.turns import Turn, passages_of
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.passages import Passage

_PROMISED_WORDS, _ASSURED_WORDS = 48, 28
"""The note never shortens a promise, so only this many words are marked as such; fewer without figures."""
_MOST_OF_A_KIND = 12
_MOST_PASSAGES = 6000


class Marked(NamedTuple):
    text: str
    passage: Passage
    verdict: Verdict


def chat_passages(turns: list[Turn]) -> list[Passage]:
    """What was said and called, and the sentences of a call's prose. Of a very long chat, both ends."""
    found: list[Passage] = []
    for passage in passages_of(turns):
        if passage.form == "sentence":
            passage = replace(passage, text=clipped(passage.text.replace("**", ""), 500))
        if passage.text or passage.form != "sentence":
            found.append(passage)
        if passage.form == "call":
            found += _fields(turns[passage.block], passage.block)
    half = _MOST_PASSAGES // 2
    return found if len(found) <= _MOST_PASSAGES else found[:half] + found[-half:]


def _fields(call: Turn, block: int) -> Iterator[Passage]:
    for key, value in call.arguments.items():
        if string(value).count(" ", 0, 200) > 1:
            for part in passages_of([call._replace(kind="message", text=value[:6000])]):
                yield replace(part, form="field", block=block, lead_in=key)


def draft_support(turns: list[Turn], reading: Reading, request: Request) -> Drafted:
    if not turns:
        raise HandoverError(f"{request.name} holds no messages: give the whole conversation")
    passages = chat_passages(turns)
    verdicts = request.judge.label(passages, "support")

    def marked(label: Label) -> list[Marked]:
        found = [
            Marked(_words(passage, verdict, passages), passage, verdict)
            for passage, verdict in zip(passages, verdicts, strict=True)
            if verdict.label == label
        ]
        return sorted(found, key=lambda each: -each.verdict.confidence)

    items = Items(request)
    transfer = next((turns[each.passage.block] for each in reversed(marked("escalation"))), None)
    summary = max(map(string, transfer.arguments.values()), key=len, default="") if transfer else ""
    results = _results(turns, passages, verdicts, transfer)
    _add_promises(items, marked("promise"), reading)
    for fact in calls.failures(results)[:_MOST_OF_A_KIND]:
        items.entry("rejected_option", fact.text, fact.ref, "the call failed", rationale=fact.outcome)
    for text, passage, verdict in marked("rejected_option")[: 2 * _MOST_OF_A_KIND]:
        outcome = "customer" if passage.speaker == "human" else "agent"
        if passage.form == "result":
            text, _, outcome = calls.empty_search(turns[passage.block])
        items.entry("rejected_option", text, passage.ref, verdict.why, rationale=outcome)
    for text, passage, verdict in marked("open_issue"):
        items.entry("open_issue", text, passage.ref, verdict.why)
    for each in marked("request"):
        items.fact("next_action", f"Customer: {each.text}", each.passage.ref)
    for each in marked("next_action"):
        items.fact("next_action", f"Bot's summary: {each.text}", each.passage.ref)
    told = [calls.Fact(each.text, each.passage.ref) for each in marked("status") if not each.passage.tool]
    for fact in [*calls.done(results), *told][:_MOST_OF_A_KIND]:
        items.fact("status", fact.text, fact.ref)
    for fact in key_ids(turns, results, summary):
        items.fact("artefact", fact.text, fact.ref)
    items.transcript(reading, turns[0].ref)
    if transfer and summary:
        items.background(ends_of(summary), transfer.ref, "the bot's transfer summary")
    for turn in [turn for turn in turns if turn.kind == "message" and turn.tool][-5:]:
        why = "a private note, which the customer did not see"
        items.background(ends_of(turn.text, 20_000), turn.ref, why)
    task_id = clipped(reading.session, 80) if len(reading.session) > 3 else request.stem
    goal, why = clipped(reading.title, 200) or f"Take over the chat in {request.name}", "no request was found"
    for text, passage, verdict in marked("goal")[:1]:
        goal, why = text, f"{verdict.why}, at {passage.ref}"
    return Drafted(
        _with_assurance_ids(items.draft(DraftTask(task_id=task_id, goal=goal), why)), passages, verdicts
    )


def _with_assurance_ids(draft: Draft) -> Draft:
    ids = IdMaker(())
    return draft.but(
        exact=[
            entry.but(id=ids.make(ASSURANCE_PREFIX)) if entry.kind == "constraint" and not entry.id else entry
            for entry in draft.exact
        ]
    )


def _words(passage: Passage, verdict: Verdict, passages: list[Passage]) -> str:
    start, end = verdict.span or (0, len(passage.text))
    text = passage.text[start:end] + (GAP if end < len(passage.text) else "")
    for before in (passages[at] for at in reversed(verdict.context)):
        text = f"{before.text} {text}" if before.block == passage.block else f"{before.text} → {text}"
    return clipped(text, 1000)


def _results(
    turns: list[Turn], passages: list[Passage], verdicts: list[Verdict], transfer: Turn | None
) -> list[calls.Result]:
    by_customer = {turn.tool for turn in turns if turn.kind == "call" and turn.speaker == "human"}
    results = []
    for passage, verdict in zip(passages, verdicts, strict=True):
        if passage.form == "result" and passage.tool and not (transfer and passage.tool == transfer.tool):
            failed = passage.outcome == "failed" or verdict.label == "error"
            changes = verdict.label == "status" or verdict.blocking
            results.append(calls.Result(turns[passage.block], changes, failed, passage.tool in by_customer))
    return results


def _add_promises(items: Items, promises: list[Marked], reading: Reading) -> None:
    spent = lesser = 0
    for text, passage, verdict in promises[: 2 * _MOST_OF_A_KIND]:
        length = count_words(text)
        if spent + length <= (_ASSURED_WORDS if spent and not verdict.blocking else _PROMISED_WORDS):
            spent += length
            items.promise(text, passage.ref, verdict.why)
        else:
            lesser += 1
            items.entry("constraint", text, passage.ref, verdict.why)
    if lesser:
        reading.notices.append(f"{counted(lesser, 'more promise')} will be in the note only if there is room")
