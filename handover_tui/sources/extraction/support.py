"""A draft from a support chat, compact enough for the escalation note, with the best of each kind first."""

import re

from handover_tui.judge.offline.shortening import count_words, tagged
from handover_tui.record.draft import Draft, DraftTask
from handover_tui.sources.extraction import support_cues as cues
from handover_tui.sources.extraction import support_tools as tools
from handover_tui.sources.extraction import support_words as words
from handover_tui.sources.extraction.support_ids import key_ids
from handover_tui.sources.extraction.support_words import Said
from handover_tui.sources.extraction.tool_names import as_attempt
from handover_tui.sources.items import Items, clipped, ends_of, sentences
from handover_tui.sources.readers.base import Reading, string
from handover_tui.sources.source import Request
from handover_tui.sources.turns import Turn
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

_PROMISED_WORDS, _ASSURED_WORDS = 48, 28
"""The note never shortens a promise, so only this many words are marked as such; fewer without figures."""
_MOST_OF_A_KIND = 12
_NEXT_WORDS = 25
_WORDS_FOR_ITEMS = 95
_SUMMARY_BREAK = re.compile(
    r"[,;:] (?=but |also |specifically|which |including|and (?:also|whether)|\d\) )|: (?=[a-z])"
)
_REASON = re.compile(r",? (?=because |due to |since |as it )")


def is_support(turns: list[Turn]) -> bool:
    """For formats that hold either a customer's chat or a coding agent's log."""
    called = {turn.tool for turn in turns if turn.kind == "call"}
    if any(map(cues.CODING_TOOL, called)):
        return False
    if any(map(cues.TRANSFER_TOOL, called)):
        return True
    said = [turn.text for turn in turns if turn.kind == "message"][:40]
    if any(turn.speaker == "machine" and cues.SUPPORT_ROLE(turn.text) for turn in turns[:2]):
        return True
    signs = set().union(*map(cues.SETTING.every, said))
    return len(signs) > 1 and not any("```" in text for text in said)


def draft_support(turns: list[Turn], reading: Reading, request: Request) -> Draft:
    if not turns:
        raise HandoverError(f"{request.name} holds no messages: give the whole conversation")
    items, turns = Items(request), tools.with_refusals_marked(turns)
    customer, agent = words.said_by("human", turns), words.said_by("agent", turns)
    transfer = next(
        (turn for turn in reversed(turns) if turn.kind == "call" and tools.is_transfer(turn)), None
    )
    summary = max(map(string, transfer.arguments.values()), key=len, default="") if transfer else ""
    goal = words.goal_of(customer, summary, turns)
    failures = tools.failures(turns)
    refused = words.refusals(agent, [failure.outcome for failure in failures])
    _add_promises(items, agent, turns, reading)
    _add_tried(items, turns, failures, refused, customer, agent)
    for said in words.doubts(agent)[:3]:
        items.entry("open_issue", said.text, said.ref, f'cue "{cues.UNCERTAIN(said.text)}"')
    done = (tools.done(turns) or _reported_actions(turns, agent))[:_MOST_OF_A_KIND]
    ids = key_ids(turns, summary)
    others = [*items.statements(), *(fact.text for fact in [*done, *ids]), goal.text if goal else ""]
    room = max(_NEXT_WORDS, _WORDS_FOR_ITEMS - count_words(" ".join(others)))
    if step := _next_step(turns, customer, goal, refused, transfer, _ask_in(summary, room)):
        items.fact("next_action", step.text, step.ref)
    for fact in done:
        items.fact("status", fact.text, fact.ref)
    for fact in ids:
        items.fact("artefact", fact.text, fact.ref)
    items.transcript(reading, turns[0].ref)
    if transfer and summary:
        items.background(ends_of(summary), transfer.ref, "the bot's transfer summary")
    for turn in [turn for turn in turns if turn.kind == "message" and turn.tool][-5:]:
        items.background(
            ends_of(turn.text, 20_000), turn.ref, "a private note, which the customer did not see"
        )
    task = DraftTask(
        task_id=clipped(reading.session, 80) if len(reading.session) > 3 else request.stem,
        goal=goal.text if goal else clipped(reading.title, 200) or f"Take over the chat in {request.name}",
    )
    return items.draft(
        task, f"the customer's most specific request, at {goal.ref}" if goal else "no request was found"
    )


def _add_promises(items: Items, agent: list[Said], turns: list[Turn], reading: Reading) -> None:
    spent = lesser = 0
    for said, what in words.promises(agent, turns)[: 2 * _MOST_OF_A_KIND]:
        length, why = count_words(said.text), f"told to the customer: {what}"
        if spent + length <= (_ASSURED_WORDS if spent and what == words.ASSURED else _PROMISED_WORDS):
            spent += length
            items.promise(said.text, said.ref, why)
        else:
            lesser += 1
            items.entry("constraint", said.text, said.ref, why, rationale="promised")
    if lesser:
        reading.notices.append(f"{counted(lesser, 'more promise')} will be in the note only if there is room")


def _add_tried(
    items: Items,
    turns: list[Turn],
    failures: list[tools.Fact],
    refused: list[Said],
    customer: list[Said],
    agent: list[Said],
) -> None:
    tried = [(fact, "the call failed") for fact in failures]
    for said in refused:
        statement, *reason = _REASON.split(said.text, 1)
        outcome = "unavailable" if cues.NONE_LEFT(said.text) else "refused"
        split = bool(reason and cues.REFUSAL(statement))
        fact = (
            tools.Fact(statement, said.ref, reason[0]) if split else tools.Fact(said.text, said.ref, outcome)
        )
        tried.append((fact, f'cue "{words.refusal_cue(said)}"'))
    for said in [said for said in customer if said.declines][-3:]:
        tried.append((tools.Fact(said.text, said.ref, "customer declined"), f'cue "{said.declines}"'))
    reported = {said.index for said in refused}
    for index, turn in enumerate(turns):
        if tools.is_empty_search(turn) and reported.isdisjoint(range(index, index + 3)):
            sought = clipped(" ".join([as_attempt(turn.tool), *map(str, turn.arguments.values())]), 160)
            tried.append(
                (tools.Fact(tagged(sought, turn.tool), turn.ref, "nothing found"), "an empty search")
            )
    # Where the customer runs checks, those say what failed, and the talk around them is diagnosis.
    if not any(turn.kind == "call" and turn.speaker == "human" for turn in turns):
        for said in [said for said in customer if cues.STILL_BROKEN(said.text) and said.length < 25][-2:]:
            why = f'cue "{cues.STILL_BROKEN(said.text)}"'
            tried.append((tools.Fact(said.text, said.ref, "customer's report"), why))
        for said in words.negative_answers(agent, turns):
            tried.append((tools.Fact(said.text, said.ref, "agent's answer"), "a negative answer"))
    distinct = {(fact.text, fact.outcome.lower()): (fact, why) for fact, why in tried}
    for fact, why in list(distinct.values())[: 2 * _MOST_OF_A_KIND]:
        items.entry("rejected_option", fact.text, fact.ref, why, rationale=fact.outcome)


def _reported_actions(turns: list[Turn], agent: list[Said]) -> list[tools.Fact]:
    """Without calls to go by, what the desk's own log says was done; without that, what the agent says."""
    if any(turn.kind == "call" for turn in turns):
        return []
    logged = [tools.Fact(clipped(turn.text, 240), turn.ref) for turn in turns if turn.kind == "result"]
    # A sum of money is under Promised already.
    told = [tools.Fact(said.text, said.ref) for said in agent if not tools.MONEY.search(said.text)]
    return [
        fact for fact in logged or told if cues.ACTION_DONE(fact.text) and not cues.HYPOTHETICAL(fact.text)
    ]


def _next_step(
    turns: list[Turn],
    customer: list[Said],
    goal: Said | None,
    refused: list[Said],
    transfer: Turn | None,
    ask: str,
) -> tools.Fact | None:
    """The request still unmet, if it can be understood alone; else what the bot asked of the human."""
    last_change = max((index for index, turn in enumerate(turns) if _changed(turn)), default=-1)
    last_reply = max((index for index, turn in enumerate(turns) if turn.speaker == "agent"), default=-1)
    stuck = bool(transfer or refused or any(turn.failed for turn in turns))
    unmet = [said for said in words.requests(customer) if said.index > (last_change if stuck else last_reply)]
    clear = [
        said
        for said in unmet
        if cues.ACTION(said.text)
        and not words.points_back(said)
        and len(said.terms) > 2
        and said.length <= 25
        if not (goal and (said.repeats(goal) or said.index <= goal.index))
    ]
    if clear:
        best = max(clear, key=lambda said: words.specificity(said) + said.index / len(turns))
        return tools.Fact(f"Customer: {best.text}", best.ref)
    if transfer and ask:
        return tools.Fact(f"Bot's summary: {ask}", transfer.ref)
    if not unmet and (any(said.index > last_change for said in refused) or tools.failures(turns)):
        unmet = [said for said in [goal] if said]
    if unmet:
        best = max(unmet, key=words.specificity)
        return tools.Fact(f"Customer: {best.text}", best.ref)
    return None


def _changed(turn: Turn) -> bool:
    logged = turn.kind == "result" and not turn.tool and cues.ACTION_DONE(turn.text)
    return tools.succeeded(turn) or bool(logged and not cues.PASSED_ON(turn.text))


def _ask_in(summary: str, room: int) -> str:
    """The sentence of a transfer summary that says what is wanted."""

    def merit(sentence: str) -> float:
        wanted = (
            2 * bool(cues.NEED(sentence))
            + bool(cues.ACTION(sentence))
            - 1.5 * bool(cues.BOILERPLATE(sentence) or cues.PAST(sentence))
        )
        return wanted + 0.5 * (len(sentence.split()) > 5) - min(1, max(0, len(sentence.split()) - 25) / 15)

    best = max(sentences(summary[:6000]), key=merit, default="")
    best = clipped(best, 400)
    # The whole summary is in the background, so a long sentence can stop after the clause that asks.
    for mark in _SUMMARY_BREAK.finditer(best) if len(best.split()) > room else ():
        head = best[: mark.start()]
        if len(head.split()) > 8 and head.count("(") <= head.count(")"):
            return f"{head}…"
    return best
