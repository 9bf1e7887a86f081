"""The ids that the person taking over a support chat needs."""

import re
from collections import Counter
from typing import NamedTuple

from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.support.calls import name_words
from handover_tui.sources.readers.base import embedded, string, table
from handover_tui.sources.support.calls import PERSON_KEY, SIDE_KEY, Result, id_tokens, ids_in
from handover_tui.sources.turns import Turn

_PHONE = re.compile(r"(?<![\w-])(?:\+\d{1,3} ?)?\(?\d{3}\)?[ -]\d{3}-\d{4}(?![\w-])")
_SPACED = re.compile(
    r"(?<![\w$£€.,:/-])(?<!\d )\+?(?=(?:\d ?){8})\d{2,5}(?: \d{3,6}){1,3}(?![\w:/-]| \d|[.,]\d)"
)
"""A long number that is written in groups, as a phone's or an account's is."""
_NAMES = (
    "order|account|user ?name|user|customer|member|booking|reservation|invoice|policy|claim|workspace"
    "|parcel|prescription|subscription|rental|room|serial|PO"
)
_ISSUED = "ticket|case|incident|reference|confirmation|tracking"
"""What the agent gives out: the person taking over needs these even if no tool was given them."""
_NAMED_AS = re.compile(rf"(?i)\b({_NAMES}|{_ISSUED})\b")
_NAME_BEFORE = re.compile(rf"{_NAMED_AS.pattern}(?:[ _](?:id|number|no\.?|code))?(?: is)?[\s:*]*$")
# Where a name or a question announces an id, it may be all letters or a short number.
_ANNOUNCED = re.compile(r"(?<![\w#$.,-])(?:[A-Z]{6,12}|\d{3,5})(?![\w-]|[.,]\d)")
_NAME = r"([A-ZÀ-Þ][^\W\d_]+(?:[ -][A-ZÀ-Þ][^\W\d_]+){0,2})"
_SAYS_NAME = re.compile(rf"(?:(?i:\bmy name is)|(?m:^\W*(?i:name):)) {_NAME}")
_ONLY_NAME = re.compile(rf"{_NAME}\.?")
_ASKS_NAME = re.compile(r"(?i)\b(?:your (?:full )?name|who am I speaking)\b")
_PERSON, _HANDED_OVER, _RELEVANT = 8, 4, 2


class Id(NamedTuple):
    name: str
    """What the tool or the chat calls it; empty if nothing does."""
    value: str
    ref: str

    @property
    def text(self) -> str:
        """`order_id` is shown as "order"."""
        words = name_words(self.name)
        label = "_".join([word for word in words if word not in ("id", "number")] or words)
        return f"{label} {self.value}".strip()


def key_ids(turns: list[Turn], results: list[Result], summary: str) -> list[Id]:
    """The customer's id, then what the request is about. A record that was only browsed is left out."""
    messages = [turn for turn in turns if turn.kind == "message" and turn.speaker != "machine"]
    handed = set(id_tokens(summary))
    weights, sources = _weigh(results, messages, handed)
    changed = {value for each in results if each.is_done for _, value in ids_in(each.turn.arguments)}
    groups: dict[str, list[str]] = {}
    for value, weight in weights.most_common(12):
        group = groups.setdefault(sources[value][0], [])
        if weight < _RELEVANT:
            break
        if (
            not group
            or (weights[group[0]] - weight < _HANDED_OVER and (value in handed or group[0] not in handed))
            or (value not in changed and len(group) < 2)
        ):
            group.append(value)
    facts = [Id(key, " ".join(group[:5]), sources[group[0]][1]) for key, group in groups.items() if group]
    return (facts + _spoken_ids(messages, set(sources)))[:8]


def _weigh(
    results: list[Result], messages: list[Turn], handed: set[str]
) -> tuple[Counter[str], dict[str, tuple[str, str]]]:
    """The weight of each id that a tool was given, and its key and source."""
    spoken = [set(id_tokens(turn.text)) for turn in messages]
    typed = {
        token
        for turn, tokens in zip(messages, spoken, strict=True)
        if turn.speaker == "human"
        for token in tokens
    }
    lately = {token for tokens in spoken[-6:] for token in tokens}
    mentions = Counter(token for tokens in spoken for token in tokens)
    weights: Counter[str] = Counter()
    sources: dict[str, tuple[str, str]] = {}
    for result in results:
        turn, changes, failed = result.turn, result.changes, result.outcome == "failed"
        if failed and not changes:
            continue
        given, returned = list(ids_in(turn.arguments)), list(ids_in(table(embedded(turn.text))))
        people = {value for key, value in given + returned if PERSON_KEY.search(key)}
        # The record that holds a number which the customer gave, such as their parcel's, is the one meant.
        meant = people.isdisjoint(value for _, value in given) and any(
            token in typed and token not in people for token in id_tokens(turn.text)
        )
        for key, value in given + [(key, value) for key, value in returned if value in people]:
            if value not in sources or sources[value][0] == "id":
                sources[value] = (key, turn.ref)
            weight = _PERSON * (value in people) + _HANDED_OVER * (value in handed)
            weight += (
                _RELEVANT * (changes + meant + (value in typed)) + (value in lately) + (mentions[value] > 1)
            )
            if SIDE_KEY.search(key):
                weight = _RELEVANT * (value in typed and (failed or "payment" not in key))
            weights[value] = max(weights[value], weight)
    return weights, sources


def _spoken_ids(messages: list[Turn], known: set[str]) -> list[Id]:
    """Ids that no tool was given, each named by the word before it, or by the question that it answers."""
    named: dict[str, Id] = {}
    contacts: dict[str, Id] = {}
    asked_for: list[str] = []
    for turn in messages:
        text = turn.text[:4000]
        rest = _SPACED.sub("-", text)
        plain = id_tokens(rest) + _PHONE.findall(rest) + _SPACED.findall(text)
        for token in [*plain, *_ANNOUNCED.findall(rest)][:40]:
            at = text.find(token)
            alone = token == text.strip(" .") and (token in plain or not token.isdigit())
            names = _NAME_BEFORE.findall(text[max(0, at - 32) : at]) or asked_for * alone
            if names and alone and names[-1].lower() in ("order", "invoice") and token[0].islower():
                names = []  # A username, given along with the number that was asked for.
            if token in known or not (names or token in plain):
                continue
            if "@" in token or _PHONE.fullmatch(token):
                if turn.speaker == "human":
                    contacts.setdefault(token, Id("", token, turn.ref))
            elif turn.speaker == "human" or (names and (not known or names[-1].lower() in _ISSUED)):
                named.setdefault(token, Id("".join(names[-1:]), token, turn.ref))
        if turn.speaker == "agent":
            asked_for = _NAMED_AS.findall(text)[-1:] or ([] if "?" in text else asked_for)
    return [*list(named.values())[:4], *contacts.values()]


def customer_name(turns: list[Turn]) -> Id | None:
    """From a call's arguments, the customer's own words, or their answer when asked for it."""
    asked = False
    for turn in turns[:200]:
        given = {"".join(name_words(key)): string(value) for key, value in turn.arguments.items()}
        name = (
            given.get("fullname")
            or given.get("customername")
            or f"{given.get('firstname', '')} {given.get('lastname', '')}"
        )
        if turn.kind == "message" and turn.speaker == "human":
            match = _SAYS_NAME.search(turn.text[:500]) or (
                _ONLY_NAME.fullmatch(turn.text.strip()) if asked else None
            )
            name = match[1] if match else ""
        elif turn.kind == "message":
            asked = bool(_ASKS_NAME.search(turn.text[-300:]))
        if _ONLY_NAME.fullmatch(name.strip()) and not cues.NO_ANSWER(name):
            return Id("name", name.strip(), turn.ref)
    return None
