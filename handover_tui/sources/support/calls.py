"""What a support bot's tool calls did, in plain words for a reader who has never seen the bot's code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from handover_tui.judge.offline.shortening import tagged
from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.support.calls import (
    call_text,
    failure_in,
    name_words,
    other_value,
    reservation_in,
    strange_state,
    unfinished_in,
    values_of,
)
from handover_tui.sources.items import clipped
from handover_tui.sources.readers.base import embedded, gist, identifier, string, table, tables
from handover_tui.sources.turns import Turn
from handover_tui.text.passages import Outcome
from handover_tui.text.secrets import REDACTED

_ID_KEY = re.compile(
    r"(?!(?:request|trace|correlation|error|status) )(?:\w+ )*(?:id|number|ref|reference|username|\w+ code)"
)
PERSON_KEY = re.compile(r"(?i)user|customer|account|member|client")
SIDE_KEY = re.compile(r"(?i)payment|card|zip|postal|item|product|phone|plan|device")
_TOKEN = re.compile(r"#?\w[\w-]{0,60}+(?:[.+][\w-]{1,60}+){0,4}+(?:@[\w.-]{1,60}\w)?")
_NOT_AN_ID = re.compile(
    r"\d{1,5}|\d{4}-\d\d-\d\d|\d+(?:[.-]\d{1,3})?-?[A-Za-z]{0,8}|\d{3}-\d{4}|[a-z]+-\d{1,3}|\d\d?[a-z]{2}-\d\d?[a-z]{2}"
)
_OUTCOME_KEY = re.compile(r"(?i)refund|difference|charged|credited")
_NO_SETTING = re.compile(r"(?i)name|reason|birth|type|summary|description|note|comment|payment|card")
_SETTING = re.compile(r"[\w@.:/+-]{1,40}(?: [\w.:]{1,20}){0,2}")
_MESSAGE_KEYS = ("message", "error message", "reason", "detail", "error", "errors")
_READ, _HEARD = 4000, 200_000
_IRREGULAR = {
    "cancel": "cancelled", "freeze": "froze", "give": "gave", "hold": "held", "make": "made", "pay": "paid",
    "put": "put", "resend": "resent", "reset": "reset", "send": "sent", "set": "set", "unfreeze": "unfroze",
    "apply": "applied", "modify": "modified", "notify": "notified", "stop": "stopped", "ship": "shipped",
    "submit": "submitted", "swap": "swapped", "log": "logged", "flag": "flagged", "transfer": "transferred",
}  # fmt: skip
_REGULAR = frozenset(
    "activate add adjust approve assign block book change charge close connect create credit deactivate "
    "delete disable disconnect downgrade email enable exchange expedite extend file grant issue lock move "
    "open order pause place process raise reactivate rebook reboot refund register reissue remove "
    "renew replace report request reserve reschedule restart restore resume return reverse revoke schedule "
    "start suspend switch toggle unblock unlock update upgrade void waive".split()
)
_ACRONYMS = frozenset(("api", "apn", "id", "mfa", "mms", "otp", "pin", "sim", "sms", "sso", "vpn"))


class Fact(NamedTuple):
    text: str
    at: int
    """The position of its passage."""
    outcome: str = ""


class Result(NamedTuple):
    """A tool's result, or a call that got none, with the judge's reading of it."""

    turn: Turn
    at: int
    changes: bool
    """Whether the call was to change something, and not only to look."""
    outcome: Outcome
    by_customer: bool
    by_word: bool
    """Whether only the agent's word tells its outcome."""

    @property
    def is_done(self) -> bool:
        return self.changes and self.outcome == "done"

    @property
    def subject(self) -> tuple[str, ...]:
        """The ids of what it acts on."""
        return tuple(value for key, value in ids_in(self.turn.arguments) if _names_the_subject(key))


def id_tokens(text: str) -> list[str]:
    """Words that look like an id: with a digit, or a six-letter booking code."""
    return [
        token
        for token in _TOKEN.findall(text[:_READ])
        if (any(map(str.isdigit, token)) and len(token) > 4 and not _NOT_AN_ID.fullmatch(token))
        or (token.isdigit() and len(token) > 5)
        or (len(token) == 6 and token.isupper() and not text.isupper())
        or "@" in token
    ]


def ids_in(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in fields.items():
        text = identifier(value)
        if 2 < len(text) < 60 and text != REDACTED and _ID_KEY.fullmatch(" ".join(name_words(key))):
            yield key[:40], text


def _names_the_subject(key: str) -> bool:
    return not PERSON_KEY.search(key) and not SIDE_KEY.search(key)


def stated_failure(result: Turn) -> str:
    return failure_in(result.text, call_text(result.tool, gist(result.arguments)))


def standing(results: Sequence[Result]) -> list[Result]:
    """Without the failed and unknown calls that a later success on the same thing has retired."""
    worked: set[tuple[str, tuple[str, ...]]] = set()
    kept = []
    for result in reversed(results):
        key = (result.turn.tool, result.subject)
        if result.outcome == "done":
            worked.add(key)
            if not result.changes:  # A lookup that found something mends one with a wrong id.
                worked.add((result.turn.tool, ("",)))
        elif key in worked or (result.turn.tool, ("",)) in worked:
            continue
        kept.append(result)
    return kept[::-1]


def done(results: Sequence[Result], heard: str) -> list[Fact]:
    """One fact a tool: the agent's own actions, the latest first, and then the customer's together.

    A tool gives a sum as a bare number. It gets its currency from what was `heard` in the chat.
    """
    sums = {_figure(each): each for each in cues.MONEY.findall(heard[-_HEARD:])}
    actions: dict[tuple[str, bool], list[Result]] = {}
    steps: dict[str, int] = {}
    for result in results:
        if result.is_done and result.by_customer:
            steps.setdefault(result.turn.tool, result.at)
        elif result.is_done:
            unfinished = bool(unfinished_in(result.turn.text, result.turn.tool))
            actions.setdefault((result.turn.tool, unfinished), []).append(result)
    facts = []
    for (tool, unfinished), each in reversed(actions.items()):
        details = ", ".join(
            filter(None, dict.fromkeys(_details(result, len(each) == 1, sums) for result in each))
        )
        action = as_attempt(tool) if unfinished else as_done(tool)
        facts.append(Fact(tagged(clipped(f"{action} {details}", 400), tool), each[-1].at))
    if tools := list(steps)[:20]:
        told = ", ".join(as_attempt(tool)[0].lower() + as_attempt(tool)[1:] for tool in tools)
        facts.append(Fact(tagged(f"Customer did: {told}", *tools), steps[tools[0]]))
    return facts


def _figure(amount: str) -> str:
    """The same for "$1,200.50" and 1200.5."""
    digits = re.sub(r"[^\d.]", "", amount)
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _in_currency(value: str, sums: Mapping[str, str]) -> str:
    """ "refund 20.0" as "refund $20", and "amount 20" as "$20"."""
    name, _, number = value.rpartition(" ")
    is_sum = (name == "amount" or _OUTCOME_KEY.search(name)) and re.fullmatch(r"[\d.]+", number)
    if not (is_sum and _figure(number) in sums):
        return value
    return f"{name.removeprefix('amount')} {sums[_figure(number)]}".strip()


def _details(result: Result, alone: bool, sums: Mapping[str, str]) -> str:
    """The thing acted on and any new id; then, in brackets, the amounts, the settings and the answer."""
    turn = result.turn
    given, fields = dict(ids_in(turn.arguments)), table(embedded(turn.text))
    brief = len(turn.text) < 300
    ids = list(result.subject)
    if brief or not ids:
        ids += [value for key, value in ids_in(fields) if _names_the_subject(key)]
    values = [
        f"{' '.join(name_words(key))} {value}"
        for key, value in fields.items()
        if type(value) in (int, float) and value and _OUTCOME_KEY.search(key[:40])
    ]
    if re.search("(?i)cancel|refund", turn.tool):
        values += _refunded(fields)
    settings = dict(turn.arguments)
    # What came of it may be less than what was asked for.
    counts = {
        key: value
        for key, value in fields.items()
        if brief and type(value) is int and key not in settings and not _OUTCOME_KEY.search(key[:40])
        if not set(name_words(key)).isdisjoint(name_words(turn.tool))
        and not _ID_KEY.fullmatch(" ".join(name_words(key)))
    }
    if counts:
        settings = counts | {key: value for key, value in settings.items() if type(value) is not int}
    values += [
        f"{' '.join(name_words(key))} {value}"
        for key, value in settings.items()
        if type(value) in (str, int, float) and value and key not in given and _SETTING.fullmatch(str(value))
        if not PERSON_KEY.search(key) and not _NO_SETTING.search(key)
    ][: 3 if alone else 1]
    values.append(unfinished_in(turn.text, turn.tool))
    for key, value in values_of(turn.text) if brief else ():
        if type(value) is str and (not key or cues.STATE_KEY(key)):
            ids += [token for token in id_tokens(value) if token not in given.values()]
            values += (
                [value.rstrip(".")]
                if key and alone and 1 < len(value.split()) < 7
                else cues.MONEY.findall(value)
            )
    if not result.by_customer:  # Whatever a judge makes of it, the reader must see this.
        values.append(other_value(turn.text, call_text(turn.tool, gist(turn.arguments))))
    if result.by_word:
        values.append("the agent said")
    aside = ", ".join(filter(None, dict.fromkeys(_in_currency(value, sums) for value in values)))
    return " ".join([*dict.fromkeys(ids), f"({aside})" if aside else ""]).strip()


def _refunded(record: Mapping[str, Any]) -> list[str]:
    """The refunds in a record's list of payments: marked as such, or negative."""
    payments = [each for key, value in record.items() if "payment" in key for each in tables(value)]
    amounts = [(each.get("amount"), "refund" in each.values()) for each in payments]
    return [
        f"refund {abs(amount)}"
        for amount, marked in amounts
        if isinstance(amount, int | float) and (marked or amount < 0)
    ]


def attempt(result: Result) -> str:
    return " ".join([as_attempt(result.turn.tool), *result.subject[:2]])


def unknown_outcome(result: Result) -> str:
    """With whatever the answer did say."""
    turn, said = result.turn, ""
    if turn.kind == "result":
        call = call_text(turn.tool, gist(turn.arguments))
        values = values_of(turn.text)
        messages = (value for key, value in values if key in _MESSAGE_KEYS or len(values) == 1)
        said = (
            strange_state(turn.text, call, turn.tool)
            or other_value(turn.text, call)
            or reservation_in(turn.text, turn.tool)
            or string(next(messages, ""))
        )
    aside = f" ({clipped(said, 100).rstrip('.')})" if said else ""
    return tagged(f"{attempt(result)}: outcome unknown{aside}", turn.tool)


def failures(results: Sequence[Result]) -> list[Fact]:
    """Each attempt with its distinct errors. Failed changes come first, and of those the latest."""
    found: dict[str, list[Result]] = {}
    for result in reversed(results):
        if result.outcome == "failed":
            found.setdefault(attempt(result), []).append(result)
    facts = []
    for tried, tries in sorted(found.items(), key=lambda each: not each[1][0].changes):
        errors = list(dict.fromkeys(filter(None, (_error(result.turn) for result in tries[:20]))))
        times = f" ×{len(tries)}" if len(tries) > 1 else ""
        outcome = "; ".join(errors[:3]) or "failed, the agent said"
        facts.append(Fact(tagged(tried + times, tries[0].turn.tool), tries[0].at, outcome))
    return facts


def _error(result: Turn) -> str:
    """The answer's own words for the failure; empty if only the agent tells of it."""
    values = {key: value for key, value in reversed(values_of(result.text)) if type(value) is str}
    stated = stated_failure(result)
    if not (stated or result.failed):
        return ""
    text = next((values[key] for key in _MESSAGE_KEYS if values.get(key)), "") or stated or values.get("", "")
    if stated and not result.failed and not cues.FAILURE(text) and text != stated:
        text = f"failed: {text}"
    return clipped(re.sub(r"(?i)^\s*error:? ", "", text[:2000]), 300) or "failed"


def empty_search(turn: Turn, at: int) -> Fact:
    sought = clipped(" ".join([as_attempt(turn.tool), *map(str, turn.arguments.values())]), 160)
    return Fact(tagged(sought, turn.tool), at, "nothing found")


def _verb_first(tool: str) -> list[str]:
    """`booking_cancel` is read as `cancel_booking`."""
    words = name_words(tool) or ["call"]
    is_verb = [word in _REGULAR or word in _IRREGULAR for word in words]
    return (
        [words[-1], *words[:-1]]
        if is_verb[-1]
        and (not is_verb[0] or words[-1] in ("create", "update") or words[1:] == ["request"])
        and words[0] not in ("cancel", "submit", "create", "take")
        else words
    )


def as_attempt(tool: str) -> str:
    words = _verb_first(tool)
    return _phrase(["check", *words] if words[0] in ("can", "is", "has") else words)


def as_done(tool: str) -> str:
    verb, *rest = _verb_first(tool)
    if verb not in _REGULAR and verb not in _IRREGULAR:
        return f"Done: {as_attempt(tool)}"
    return _phrase([_IRREGULAR.get(verb) or f"{verb.removesuffix('e')}ed", *rest])


def _phrase(words: list[str]) -> str:
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return text[0].upper() + text[1:]
