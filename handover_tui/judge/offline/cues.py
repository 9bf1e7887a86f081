"""What a sentence's wording says about it: a rule, a decision, a dead end or an open issue."""

import re
from collections.abc import Mapping
from itertools import dropwhile
from typing import NamedTuple

from handover_tui.judge.offline.lexicon import BREAK, CODE, Hit, find, fold, shown, words
from handover_tui.text.sentences import clauses


class Cue(NamedTuple):
    kind: str | None
    """A record kind, or None for a sentence that seems to bind but is unclear."""
    confident: bool
    why: str
    hard: bool = False
    """A must or a never, as opposed to advice."""


# Each tag of the [sentences] tables that gives a kind, and whether it is hard. The first one found wins.
_KINDS = {
    "prohibition": ("prohibition", True),
    "constraint": ("constraint", True),
    "rejected_option": ("rejected_option", False),
    "decision": ("decision", False),
    "open_issue": ("open_issue", False),
    "discouraged": ("prohibition", False),
    "permission": ("permission", False),
    "advice": ("constraint", False),
}
_RULE_KINDS = ("prohibition", "constraint", "permission")
# Quoted in passing, as an error message or a title is. A quotation after a colon is somebody's order.
_MENTION = re.compile(r'(?<=[\w,] )(?:"[^"\n]{1,200}"|“[^“”\n]{1,200}”)|~~[^~\n]{1,400}~~')
_REPORTED = re.compile(r"(?i)\b(?:said|says|asked|wrote|told \w{1,9}|instructed|insisted),? [\"“]")
_NO_COMMAND = re.compile(r' ?(?:[/+=]|"[^"]{1,40}" )')


def classify(sentence: str, extra: Mapping[str, list[str]] | None = None) -> Cue | None:
    """`extra` holds the user's own phrases by kind, which come before ours."""
    return own_cue(sentence, extra) or cue_among(cues_in(sentence), sentence)


def rule_cue(sentence: str, extra: Mapping[str, list[str]] | None = None) -> Cue | None:
    """The one test of whether a sentence, read alone, states a rule. Notes, logs and chats all build on it.

    A rule has a rule's cue ("never", "must", "leave … alone"), or is a command that says when or how
    ("Run the linter before each commit"). A plain command is a step, and no rule.
    """
    hits = cues_in(sentence)
    return rule_among(own_cue(sentence, extra) or cue_among(hits, sentence), hits, sentence)


def rule_among(cue: Cue | None, hits: list[Hit], sentence: str) -> Cue | None:
    """`rule_cue`, for a caller that has looked the phrases up already."""
    if cue and cue.confident:
        return cue if cue.kind in _RULE_KINDS else None
    tags = {hit.tag for hit in hits}
    if "limit" in tags and tags.isdisjoint(("pointer", "hedge")) and not is_question(sentence):
        verb = command_verb(sentence)
        return Cue("constraint", True, f'an instruction: "{verb}"') if verb else None
    return None


def cues_in(sentence: str) -> list[Hit]:
    return find("sentences", fold_said(sentence))


def fold_said(sentence: str) -> str:
    """Folded, without what it only quotes or has struck out."""
    sentence = sentence[:4000]
    quotes = '"' in sentence or "“" in sentence or "~~" in sentence
    return fold(_MENTION.sub("`…`", sentence) if quotes and not _REPORTED.search(sentence) else sentence)


def own_cue(sentence: str, extra: Mapping[str, list[str]] | None) -> Cue | None:
    for kind, phrases in (extra or {}).items():
        for phrase in phrases:
            whole = rf"(?<![a-z0-9]){re.escape(' '.join(phrase.lower().split()))}(?![a-z0-9])"
            if re.search(whole, " ".join(sentence.lower().split())):
                return Cue(kind, True, f'your cue "{phrase}"', kind in ("prohibition", "constraint"))
    return None


def cue_among(hits: list[Hit], sentence: str) -> Cue | None:
    first = {hit.tag: hit for hit in reversed(hits)}
    for tag, (kind, hard) in _KINDS.items():
        if tag in first:
            why = f'cue "{shown(first[tag].phrase)}"'
            if kind in _RULE_KINDS and is_question(sentence):
                return Cue(None, False, f"{why} in a question")
            if "hedge" in first and first["hedge"].start < first[tag].start and kind != "open_issue":
                return Cue(None, False, f'{why} after "{shown(first["hedge"].phrase)}"')
            # "Use the pool, never a raw socket" is as firm as "Never use a raw socket".
            firm = tag == "discouraged" and "never" in why and command_verb(sentence) is not None
            return Cue(kind, True, why, hard or firm)
    return Cue(None, False, f'cue "{shown(first["unclear"].phrase)}"') if "unclear" in first else None


def is_question(sentence: str) -> bool:
    return sentence.rstrip("*_ )\"'").endswith(("?", "？"))


def command_verb(sentence: str) -> str | None:
    """The verb with which the sentence, or one of its clauses, tells the reader to do something."""
    # A bold opening and a table's cell are clauses of their own.
    pieces = clauses(sentence[:2000].replace("** ", "; ").replace(" | ", "; "))
    for clause in pieces:
        if _NO_COMMAND.match(clause):
            continue
        parts = [part.split() for part in fold(clause).split(BREAK) if part.strip()]
        conditional = bool(parts) and parts[0][0] in words("conditions")
        following = [part for part in parts[1:6] if conditional or part[0] in words("leads_to_command")]
        for part in [*parts[:1], *following]:
            part = list(dropwhile(words("openers").__contains__, part))
            # In "Branch `main` is old", the code only names the subject.
            if part[1:2] == [CODE] and not words("copulas").isdisjoint(part[2:3]):
                continue
            if len(part) > 1 and _commands(
                part[0].removeprefix("re-"), part[1], opens=clause is pieces[0] and not following
            ):
                return part[0]
    return None


def _commands(verb: str, following: str, *, opens: bool) -> bool:
    if verb in words("verbs"):
        return following not in words("after_nouns") and not following[0].isdigit()
    # "Build the image" commands; "Build succeeds" does not.
    if verb in words("noun_verbs"):
        return following == CODE or following in words("after_verbs")
    # No list has every verb, but little else stands before an article: "Paginate every query".
    plain = (
        verb.isascii() and verb.isalpha() and len(verb) > 3 and not verb.endswith(("s", "ed", "ing", "ly"))
    )
    return opens and plain and following in words("articles") and verb not in words("before_articles")
