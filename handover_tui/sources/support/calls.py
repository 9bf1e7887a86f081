"""What a support bot's tool calls did, in plain words for a reader who has never seen the bot's code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from handover_tui.judge.offline import support_cues as cues
from handover_tui.judge.offline.shortening import tagged
from handover_tui.judge.offline.support_cues import MONEY, name_words
from handover_tui.sources.items import clipped
from handover_tui.sources.readers.base import embedded, identifier, string, table, tables
from handover_tui.sources.turns import Turn

_ID_KEY = re.compile(r"(?:^|_)(?:id|number|ref|reference|code)$|(?<=[a-z])I[dD]$")
PERSON_KEY = re.compile(r"(?i)user|customer|account|member|client")
SIDE_KEY = re.compile(r"(?i)payment|card|zip|postal|item|product|phone|plan|device")
_TOKEN = re.compile(r"#?\w[\w-]{2,60}+(?:[.+][\w-]{1,60}+){0,4}+(?:@[\w.-]{1,60}\w)?")
_NOT_AN_ID = re.compile(r"\d{1,5}|\d{4}-\d\d-\d\d|\d+(?:[.-]\d{1,3})?-?[A-Za-z]{0,8}|\d{3}-\d{4}")
_SETTING_KEY = re.compile(r"(?i)amount|total|quantity|price|seats|limit|days|hours")
_OUTCOME_KEY = re.compile(r"(?i)refund|difference|charged|credited")
_READ = 4000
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
    "renew replace report request reschedule restart restore resume return reverse revoke schedule "
    "start suspend switch toggle unblock unlock update upgrade void waive".split()
)
_ACRONYMS = frozenset(("api", "id", "mfa", "mms", "otp", "pin", "sim", "sms", "sso", "vpn"))


class Fact(NamedTuple):
    text: str
    ref: str
    outcome: str = ""


class Result(NamedTuple):
    """A tool's result, with the judge's reading of it."""

    turn: Turn
    changes: bool
    """Whether the call was to change something, and not only to look."""
    failed: bool
    by_customer: bool

    @property
    def is_done(self) -> bool:
        return self.changes and not self.failed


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
        if _ID_KEY.search(key[-12:]) and 2 < len(identifier(value)) < 60:
            yield key[:40], identifier(value)


def done(results: Sequence[Result]) -> list[Fact]:
    """One fact a tool: the agent's own actions first, and those of the customer together."""
    details: dict[str, tuple[list[str], str]] = {}
    by_customer = {result.turn.tool for result in results if result.by_customer}
    for turn in (result.turn for result in results if result.is_done):
        details.setdefault(turn.tool, ([], turn.ref))[0].append(_details(turn))
    facts = [
        Fact(
            tagged(clipped(f"{as_done(tool)} {', '.join(filter(None, dict.fromkeys(each)))}", 400), tool), ref
        )
        for tool, (each, ref) in details.items()
        if tool not in by_customer
    ]
    if steps := [tool for tool in details if tool in by_customer][:20]:
        told = ", ".join(as_done(step)[0].lower() + as_done(step)[1:] for step in steps)
        facts.append(Fact(tagged(f"Customer {told}", *steps), details[steps[0]][1]))
    return facts


def _details(result: Turn) -> str:
    """The thing acted on and any new id; then, in brackets, the amounts and the new setting."""
    given, fields = dict(ids_in(result.arguments)), table(embedded(result.text))
    creates = len(result.text) < 300 or not any(map(_names_the_subject, given))
    ids = [
        value
        for key, value in [*given.items(), *(ids_in(fields) if creates else ())]
        if _names_the_subject(key)
    ]
    values = [
        f"{' '.join(name_words(key))} {value}"
        for source, pattern in ((result.arguments, _SETTING_KEY), (fields, _OUTCOME_KEY))
        for key, value in source.items()
        if type(value) in (int, float) and value and pattern.search(key[:40])
    ]
    values += [string(result.arguments.get(key)) for key in ("status", "plan", "tier")]
    if cues.UNFINISHED(string(fields.get("status"))):
        values.append(clipped(fields["status"], 40))
    if len(result.text) < 300:
        text = string(fields.get("message")) if fields else result.text
        ids += [token for token in id_tokens(text) if token not in given.values()]
        values += MONEY.findall(text)
    values += _refunded(fields) * bool(re.search("(?i)cancel|refund", result.tool))
    aside = ", ".join(filter(None, dict.fromkeys(values)))
    return " ".join([*dict.fromkeys(ids), *[f"({aside})"] * bool(aside)])


def _names_the_subject(key: str) -> bool:
    return not PERSON_KEY.search(key) and not SIDE_KEY.search(key)


def _refunded(record: Mapping[str, Any]) -> list[str]:
    """The refunds in a record's list of payments: marked as such, or negative."""
    payments = [each for key, value in record.items() if "payment" in key for each in tables(value)]
    amounts = [(each.get("amount"), "refund" in each.values()) for each in payments]
    return [
        f"refund {abs(amount)}"
        for amount, marked in amounts
        if isinstance(amount, int | float) and (marked or amount < 0)
    ]


def failures(results: Sequence[Result]) -> list[Fact]:
    """Each distinct error of a tool, unless the same call worked later. Failed changes come first."""
    found: dict[tuple[str, str], list[Result]] = {}
    worked: set[tuple[str, str]] = set()
    for result in results:
        turn = result.turn
        if result.failed:
            found.setdefault((turn.tool, _error(turn.text)), []).append(result)
            worked.discard((turn.tool, str(turn.arguments)))
        else:
            worked.add((turn.tool, str(turn.arguments)))
    facts = []
    ranked = sorted(found.items(), key=lambda each: (not each[1][-1].changes, len(each[1]) == 1))
    for (tool, error), tries in ranked:
        last = tries[-1].turn
        if (tool, str(last.arguments)) not in worked:
            times = f" ×{len(tries)}" if len(tries) > 1 else ""
            facts.append(Fact(tagged(as_attempt(tool) + times, tool), last.ref, error))
    return facts


def _error(text: str) -> str:
    fields = table(embedded(text))
    error = fields.get("error") or next(iter(tables(fields.get("errors"))), None)
    told = (
        string(each.get(key)) for each in (table(error), fields) for key in ("message", "reason", "detail")
    )
    text = next(filter(None, told), "") or string(error) or text
    return clipped(re.sub(r"(?i)^\s*error:? ", "", text[:2000]), 200) or "failed"


def empty_search(turn: Turn) -> Fact:
    sought = clipped(" ".join([as_attempt(turn.tool), *map(str, turn.arguments.values())]), 160)
    return Fact(tagged(sought, turn.tool), turn.ref, "nothing found")


def as_attempt(tool: str) -> str:
    words = name_words(tool) or ["call"]
    return _phrase(["check", *words] if words[0] in ("can", "is", "has") else words)


def as_done(tool: str) -> str:
    verb, *rest = name_words(tool) or [""]
    if verb not in _REGULAR and verb not in _IRREGULAR:
        return f"{as_attempt(tool)} done"
    return _phrase([_IRREGULAR.get(verb) or f"{verb.removesuffix('e')}ed", *rest])


def _phrase(words: list[str]) -> str:
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return text[0].upper() + text[1:]
