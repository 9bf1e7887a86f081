"""What a support bot's tool calls say: what was done, and what failed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from handover_tui.judge.offline.shortening import tagged
from handover_tui.sources.extraction import support_cues as cues
from handover_tui.sources.extraction.tool_names import as_attempt, as_done, words_of
from handover_tui.sources.items import clipped
from handover_tui.sources.readers.base import embedded, identifier, string, table, tables
from handover_tui.sources.turns import Turn

_ID_KEY = re.compile(r"(?:^|_)(?:id|number|ref|reference|code)$|(?<=[a-z])I[dD]$")
PERSON_KEY = re.compile(r"(?i)user|customer|account|member|client")
SIDE_KEY = re.compile(r"(?i)payment|card|zip|postal|flight|item|product|phone|plan|device")
_TOKEN = re.compile(r"#?\w[\w-]{2,60}+(?:[.+][\w-]{1,60}+){0,4}+(?:@[\w.-]{1,60}\w)?")
_NOT_AN_ID = re.compile(r"\d{1,5}|\d{4}-\d\d-\d\d|\d+(?:[.-]\d{1,3})?-?[A-Za-z]{0,8}|\d{3}-\d{4}")
MONEY = re.compile(
    r"[$€£₹¥] ?\d(?:[\d,]{0,12}\d)?(?:\.\d\d?)?|\b\d[\d,.]{0,12} ?(?:USD|EUR|GBP|INR|dollars|euros)\b"
)
_SETTING_KEY = re.compile(r"(?i)amount|total|quantity|price|seats|limit|days|hours")
_OUTCOME_KEY = re.compile(r"(?i)refund|difference|charged|credited")
_READ = 4000


class Fact(NamedTuple):
    text: str
    ref: str
    outcome: str = ""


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


def is_transfer(turn: Turn) -> bool:
    return bool(cues.TRANSFER_TOOL(turn.tool))


def changes_something(turn: Turn) -> bool:
    words = words_of(turn.tool)
    if not words or is_transfer(turn):
        return False
    # `update_status` acts, and `order_status` does not.
    return not cues.LOOKUP_TOOL("_".join(words)) or words[0] in ("update", "set", "change", "modify", "send")


def with_refusals_marked(turns: list[Turn]) -> list[Turn]:
    """A service often turns a change down in an answer that is, to the harness, a success."""
    return [turn._replace(failed=True) if succeeded(turn) and _turned_down(turn) else turn for turn in turns]


def _turned_down(result: Turn) -> bool:
    fields = table(embedded(result.text[:_READ]))
    if not fields:
        return result.text[:1] not in "[{" and bool(cues.TURNED_DOWN(result.text[:60].strip('"')))
    verdicts = (string(fields.get(key)) for key in ("status", "result", "outcome"))
    asked_for = [value for value in result.arguments.values() if type(value) is str]
    return bool(fields.get("errors")) or any(
        cues.TURNED_DOWN(each) and each not in asked_for for each in verdicts
    )


def succeeded(turn: Turn) -> bool:
    """Whether this is the result of a call that changed something."""
    return turn.kind == "result" and not turn.failed and changes_something(turn)


def ids_in(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in fields.items():
        if _ID_KEY.search(key[-12:]) and 2 < len(identifier(value)) < 60:
            yield key[:40], identifier(value)


def done(turns: list[Turn]) -> list[Fact]:
    """One fact a tool: the agent's own actions first, and those of the customer together."""
    details: dict[str, tuple[list[str], str]] = {}
    by_customer = {turn.tool for turn in turns if turn.kind == "call" and turn.speaker == "human"}
    for turn in turns:
        if succeeded(turn):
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
        f"{' '.join(words_of(key))} {value}"
        for source, pattern in ((result.arguments, _SETTING_KEY), (fields, _OUTCOME_KEY))
        for key, value in source.items()
        if type(value) in (int, float) and value and pattern.search(key[:40])
    ]
    values += [string(result.arguments.get(key)) for key in ("cabin", "status", "plan", "tier")]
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


def failures(turns: list[Turn]) -> list[Fact]:
    """Each distinct error of a tool, unless the same call worked later."""
    found: dict[tuple[str, str], list[Turn]] = {}
    worked: dict[tuple[str, str], int] = {}
    for index, turn in enumerate(turns):
        if turn.kind != "result" or not turn.tool:
            continue
        finding = len(turn.text) < 120 and not changes_something(turn) and cues.BAD_FINDING(turn.text)
        if turn.failed or finding:
            found.setdefault((turn.tool, _error(turn.text)), []).append(turn)
            worked.pop((turn.tool, str(turn.arguments)), None)
        else:
            worked[turn.tool, str(turn.arguments)] = index
    facts = []
    for (tool, error), results in found.items():
        if (tool, str(results[-1].arguments)) not in worked:
            facts.append(
                Fact(
                    tagged(as_attempt(tool) + f" ×{len(results)}" * (len(results) > 1), tool),
                    results[-1].ref,
                    error,
                )
            )
    # A change that failed matters more than a lookup that did.
    changes = {turn.ref for turn in turns if turn.failed and changes_something(turn)}
    return sorted(facts, key=lambda fact: (fact.ref not in changes, "×" not in fact.text))


def _error(text: str) -> str:
    fields = table(embedded(text))
    error = fields.get("error") or next(iter(tables(fields.get("errors"))), None)
    told = (
        string(each.get(key)) for each in (table(error), fields) for key in ("message", "reason", "detail")
    )
    text = next(filter(None, told), "") or string(error) or text
    return clipped(re.sub(r"(?i)^\s*error:? ", "", text[:2000]), 200) or "failed"


def is_empty_search(turn: Turn) -> bool:
    if turn.kind != "result" or turn.failed or len(turn.text) > 80 or not cues.SEARCH_TOOL(turn.tool):
        return False
    fields = table(embedded(turn.text))
    nothing = turn.text.strip().lower().rstrip(".") in ("", "[]", "{}", "null", "none", "no results")
    return nothing or ([] in fields.values() and not any(fields.values()))
