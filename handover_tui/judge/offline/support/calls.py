"""What became of a support bot's tool calls. A call is done only on positive evidence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import Verdict
from handover_tui.text.json_input import loads_leniently
from handover_tui.text.passages import Outcome, Passage
from handover_tui.text.sentences import clauses

_SHORT = 300
"""A longer value is a document, whose words say nothing about the call."""
_LONGEST_ANSWER = 100_000
_NEW_ID = re.compile(r"(?!(?:request|trace|correlation|session|error) )(?:\w+ )*(?:id|ref|reference|number)")
_NOTHING = ("", "[]", "{}", "null", "none", "no results")
_GENERAL_VERBS = frozenset(
    terms("create process make do issue submit request run perform initiate start open")
)


def name_words(name: str) -> list[str]:
    """The words of a tool's or a field's name, without a server's prefix as in `mcp__shop__cancelOrder`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:100].rpartition("__")[2])
    return re.findall(r"[^\W_]+", name.lower())


def is_transfer(tool: str) -> bool:
    return bool(cues.TRANSFER_TOOL("_".join(name_words(tool))))


def changes_something(tool: str) -> bool:
    # `update_status` acts, and `order_status` does not.
    name = "_".join(name_words(tool))
    return bool(cues.CHANGE_TOOL(name) or not cues.LOOKUP_TOOL(name))


def action_terms(tool: str) -> frozenset[str]:
    """What a tool does: "cancel" for `cancel_order`, and "refund" for `issue_refund`."""
    words = name_words(tool)
    named = [word for word in words if cues.ACTION(word) and not word.endswith("ing")]
    doing = [term for term in terms(" ".join(words)) if term not in _GENERAL_VERBS]
    return frozenset([*doing[:1], *terms(" ".join(named))])


def _values(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """The plain values near the top of an answer. Lists are a record's history, and not about this call."""
    if type(value) is dict and depth < 3 and "address" not in key:
        for name, inner in islice(value.items(), 200):
            yield from _values(inner, " ".join(name_words(name)), depth + 1)
    elif type(value) is list and cues.TROUBLE_KEY(key):
        for inner in value[:3]:
            yield from _values(inner, key, depth + 1)
    elif type(value) in (str, bool, int, float):
        yield key, value


def values_of(answer: str) -> list[tuple[str, object]]:
    """Each value of a JSON answer, after its key in words. Of a plain answer, the first line."""
    answer = answer.strip()
    if answer[:1] in ("{", "[") and (parsed := loads_leniently(answer[:_LONGEST_ANSWER])) is not None:
        return list(_values(parsed[0] if type(parsed) is list and len(parsed) == 1 else parsed))
    return [("", answer[:_SHORT].partition("\n")[0].strip('"'))] if answer else []


def _spoken(value: object) -> str:
    """`NOT_FOUND` and `notFound` as words."""
    if type(value) is not str or len(value) > _SHORT:
        return ""
    return value if " " in value else " ".join(name_words(value))


def failure_in(answer: str, call: str) -> str:
    """The part of an answer that says that the call failed. What only echoes the call does not count."""
    for key, value in values_of(answer):
        if type(value) is bool:
            if (
                cues.TROUBLE_KEY(key)
                if value
                else (cues.VERDICT_KEY(key) and not cues.TROUBLE_KEY(key) and _is_about_call(key, call))
            ):
                return f"{key}: {str(value).lower()}"
        elif (
            type(value) is int
            and key in ("code", "status", "status code", "http status")
            and 400 <= value < 600
        ):
            return f"{key} {value}"
        elif type(value) is str and not (len(value) > 3 and key and f'"{value}"' in call):
            is_error = (
                key in ("error", "errors", "error message", "error code") and value.lower() not in _NOTHING
            )
            if is_error or cues.FAILURE(_spoken(value)):
                return value
    return ""


def _is_about_call(flag: str, call: str) -> bool:
    """`refunded: false` answers a refund, and `shipped: false` does not."""
    return flag.rpartition(" ")[2] in cues.ANY_VERDICT or not set(terms(flag)).isdisjoint(
        terms(call.partition("\n")[0])
    )


def unfinished_in(answer: str, tool: str) -> str:
    """The state, if the answer says that the change was only asked for."""
    # After an edit, "pending" is the state of the thing that was edited.
    edits = cues.EDIT_TOOL("_".join(name_words(tool)))
    for key, value in values_of(answer):
        state = _spoken(value)
        is_state = len(state) < 60 and (not key or cues.STATE_KEY(key)) and not cues.SUCCESS(state)
        if is_state and not edits and (cues.UNFINISHED(state) or cues.PENDING(state)):
            return state
    is_job = any(cues.JOB_KEY(key) for key, _ in values_of(answer))
    return "started as a job" if is_job and not _says_done(answer, tool) else ""


def strange_state(answer: str, call: str, tool: str) -> str:
    """A state in the answer that is neither a success nor what was asked for, such as `waitlisted`."""
    name = " ".join(name_words(tool))
    for key, value in values_of(answer):
        state = _spoken(value)
        # The status of a record that was edited is seldom about the edit.
        if not (len(state) > 2 and cues.OUTCOME_KEY(key)) or (
            cues.EDIT_TOOL(name) and "status" in key and len(answer) > 40
        ):
            continue
        known = any(cue(state) for cue in (cues.SUCCESS, cues.UNFINISHED, cues.PENDING))
        # What was to be ended is not "active".
        known = known or bool(cues.AS_ASKED(state) and not cues.UNDO_TOOL(name))
        if not known and f'"{value}"' not in call and set(terms(state)).isdisjoint(terms(name)):
            return state
    return ""


def call_text(tool: str, arguments: str) -> str:
    """A call as `failure_in` takes it."""
    return f"{' '.join(name_words(tool))}\n{arguments}"


def _says_done(answer: str, tool: str) -> bool:
    named = frozenset(terms(" ".join(name_words(tool))))
    for key, value in values_of(answer):
        if value is True and (cues.VERDICT_KEY(key) or not named.isdisjoint(terms(key))):
            return True
        if type(value) is int and cues.STATE_KEY(key) and 200 <= value < 300:
            return True
        words = _spoken(value) if not key or cues.STATE_KEY(key) else ""
        past = " ".join(re.findall(r"\w+(?:ed|en|set|ent)\b", words))
        is_the_verb = bool(key and words) and set(terms(words)) == action_terms(tool)
        if cues.SUCCESS(words) or is_the_verb or not named.isdisjoint(terms(past)):
            return True
    return False


def _shows_record(answer: str, call: str) -> bool:
    """Services answer a change with the changed record, or with the id of the new one."""
    values = [(key, str(value)) for key, value in values_of(answer) if key and len(str(value)) > 2]
    return any(_NEW_ID.fullmatch(key) and (value not in call or len(values) > 1) for key, value in values)


def other_value(answer: str, call: str) -> str:
    """Where the record that came back holds something other than what the call was to set."""
    asked = dict(values_of(call.partition("\n")[2]))
    for key, value in values_of(answer):
        wanted = asked.get(key) if key and not cues.STATE_KEY(key) else None
        if type(value) in (int, float) and type(wanted) in (int, float):
            # A sum may come back in cents, or with its sign turned.
            differs = abs(cast(float, value)) not in (wanted, round(cast(float, wanted) * 100))
        elif type(value) is str and type(wanted) is str and len(value) < 60:
            # Services respell dates and times, and add to addresses, so only the words are compared.
            got, meant = (set(terms(re.sub(r"\S*\d\S*|_", " ", each))) for each in (value, wanted))
            is_plain = not re.search(r"\d", value + wanted)
            differs = (
                got != meant
                if is_plain
                else bool(got and meant) and len(got & meant) * 2 <= len(got | meant) - 1
            )
        else:
            continue
        if differs:
            return f"{key} is {value}"
    return ""


def reservation_in(answer: str, tool: str) -> str:
    """What speaks against an answer that looks like a success: a rehearsal, a count of none, a warning."""
    doing = action_terms(tool)
    for key, value in values_of(answer):
        is_none = type(value) is int and value == 0 and " " not in key
        if is_none and (cues.REPORTS_COUNT(key) or (key.endswith("ed") and doing & set(terms(key)))):
            return f"{key}: 0"
        if value is True and cues.NOT_FOR_REAL(key):
            return key
        if type(value) is str and value.strip() and key in ("warning", "warnings"):
            return value
    return ""


def _reported(reply: Sequence[Passage], tool: str, alone: bool) -> Outcome:
    """What the agent's next turn says about the call. With several calls, a sentence must name this one."""
    named = frozenset(terms(" ".join(name_words(tool))))
    for place, sentence in enumerate(reply[:4]):
        for clause in re.split(r",? but |, so ", sentence.text):
            if (alone and place < 2) or not named.isdisjoint(terms(clause)):
                if cues.UNCERTAIN(clause):
                    return "unknown"
                if cues.REPORTS_FAILURE(clause):
                    return "failed"
                if cues.REPORTS_SUCCESS(clause) and not NEGATION.search(clause):
                    return "done"
    return "unknown"


def _outcome(result: Passage, call: str, reply: Sequence[Passage], alone: bool) -> Outcome:
    if result.outcome == "failed" or failure_in(result.text, call):
        return "failed"
    if strange_state(result.text, call, result.tool) or reservation_in(result.text, result.tool):
        return "failed" if _reported(reply, result.tool, alone) == "failed" else "unknown"
    if other_value(result.text, call):
        return "unknown"
    if _says_done(result.text, result.tool):
        return "done"
    recorded = _shows_record(result.text, call) or unfinished_in(result.text, result.tool)
    reported = _reported(reply, result.tool, alone and not recorded)
    if recorded and reported == "failed":
        # The agent may be refusing something else about the same record.
        doing = action_terms(result.tool)
        if not any(cues.REPORTS_FAILURE(each.text) and doing & set(terms(each.text)) for each in reply[:2]):
            return "done"
    return "done" if recorded and reported == "unknown" else reported


def _is_empty(answer: str) -> bool:
    answer = answer.strip()
    if len(answer) > 80:
        return False
    return answer.lower().rstrip(".") in _NOTHING or (
        "[]" in answer and not any(value for _, value in values_of(answer))
    )


def _verdict(result: Passage, call: Passage | None, reply: Sequence[Passage], alone: bool) -> Verdict:
    asked = call_text(result.tool, call.text if call else "")
    if is_transfer(result.tool) or not changes_something(result.tool):
        # A record that was looked up may well tell of some other failure.
        values = values_of(result.text)
        brief = len(values) == 1 and len(result.text) < _SHORT and failure_in(result.text, asked)
        if result.outcome == "failed" or (brief and (not values[0][0] or "status" not in values[0][0])):
            return Verdict("error", why="the call failed")
        if cues.SEARCH_TOOL("_".join(name_words(result.tool))) and _is_empty(result.text):
            return Verdict("rejected_option", 0.55, why="the search found nothing")
        return Verdict()
    if call and call.speaker == "human":  # The customer's own step. What follows is about the fault.
        outcome: Outcome = (
            "failed" if result.outcome == "failed" or failure_in(result.text, asked) else "done"
        )
    elif any(
        cues.FINDING(_spoken(value))
        for key, value in values_of(result.text)[:3]
        if not key or cues.STATE_KEY(key)
    ):
        return Verdict()
    else:
        outcome = _outcome(result, asked, reply, alone)
    if outcome == "failed":
        return Verdict("error", why="the call failed", blocking=True)
    if outcome == "done":
        if _outcome(result, asked, (), alone) == "done" or (call and call.speaker == "human"):
            return Verdict("status", why="the call succeeded")
        return Verdict("status", 0.7, why="only the agent says that the call succeeded")
    return Verdict("open_issue", why="nothing shows whether the call worked")


def call_verdicts(passages: Sequence[Passage]) -> dict[int, Verdict]:
    """The verdicts on calls and their results, by position."""
    found: dict[int, Verdict] = {}
    unanswered: dict[str, list[int]] = {}
    waiting: list[tuple[int, Passage | None]] = []

    def settle(end: int) -> None:
        turn = passages[end : end + 4]
        reply = [each for each in turn if each.block == turn[0].block and each.speaker == "agent"]
        alone = sum(changes_something(passages[at].tool) for at, _ in waiting) == 1
        found.update({at: _verdict(passages[at], call, reply, alone) for at, call in waiting})
        waiting.clear()

    for at, passage in enumerate(passages):
        if passage.form == "call":
            unanswered.setdefault(passage.tool, []).append(at)
            if is_transfer(passage.tool):
                found[at] = Verdict("escalation", why="a transfer to a person")
        elif passage.form == "result" and passage.tool:
            calls = unanswered.get(passage.tool)
            waiting.append((at, passages[calls.pop(0)] if calls else None))
        elif passage.form == "result":  # A line of the desk's own log.
            if cues.FAILURE(passage.text):
                found[at] = Verdict("rejected_option", why="the desk logged a failure")
            elif reports_action(passage.text):
                found[at] = Verdict("status", why="the desk logged it")
        elif passage.form != "field" and waiting:
            settle(at)
    settle(len(passages))
    for tool, calls in unanswered.items():
        if changes_something(tool) and not is_transfer(tool):
            found.update(dict.fromkeys(calls, Verdict("open_issue", why="the call has no result")))
    return found


def reports_action(text: str) -> bool:
    for clause in re.split(r",? but ", text):
        if (done := cues.ACTION_DONE.search(clause)) and not NEGATION.search(clause[: done.end()]):
            return not (
                cues.ONLY_LOOKED(clause)
                or cues.AFTER_A_STEP(clause[: done.start()])
                or cues.CONDITIONAL(clause[: done.start()])
            )
    return False


def claims_done(text: str, tool: str) -> bool:
    """Whether a text says that what this tool does has happened."""
    doing = action_terms(tool)
    for clause in (part for each in clauses(text) for part in re.split(r",? (?:but|and) ", each)):
        if NEGATION.search(clause) or cues.NOT_YET(clause) or cues.FAILURE(clause):
            continue
        past = " ".join(re.findall(r"(?i)\b\w+(?:ed|zen|set|ent|aid)\b", clause))
        if doing & set(terms(past)) or (cues.WENT_THROUGH(clause) and doing & set(terms(clause))):
            return True
    return False
