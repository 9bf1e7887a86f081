"""How one wording of a statement differs from another: reworded, weakened, reversed or changed."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from handover_tui.judge.offline.force import Force, Polarity, figures, is_negative, names
from handover_tui.judge.offline.terms import ASIDE, IRREGULAR, LONGEST, overlap, plain, terms, word_set, words
from handover_tui.judge.protocol import Fate
from handover_tui.text.sentences import sentences

_OPPOSITES = [
    pair.split("|")
    for pair in (
        "before|after", "at most|at least", "more than|less than", "maximum|minimum", "above|below", "<|>",
        "<=|>=", "≤|≥", "==|!=", "enable|disable", "enabled|disabled", "allow|deny", "include|exclude",
        "keep|delete", "keep|remove", "keep|drop", "true|false", "public|private", "accept|reject",
    )
]  # fmt: skip
# How many tests there are changes daily, and is no limit.
_TALLY = re.compile(r"(?<!least )(?<!most )(?<!than )(?<![\d,])\d[\d,]{0,8} (?:tests|passed|commits)\b[^;.]*")
_NAME = re.compile(r"`[^`\n]{1,80}`|(?<=[\w,] )(?:[A-Z]\w*+|--?\w++)")
_HYPHENATED_ID = re.compile(r"(?<![\w-])[a-z]{1,20}(?:-[a-z]{1,20}){1,4}-\d{1,9}[a-z]?\b")
_BARE_NEGATORS = word_set("not never no")
_SUPPORTING = word_set("do does always")
_BEFORE_NOUNS = word_set("a an the our to from in into on onto under for with against through via use")
_OBLIGES = re.compile(r"\b(?:make sure|ensure|needs? to)\b")
_LINED_UP = 0.5
_CLOSE_BY = 4
_MOST_SENTENCES = 40


class Change(NamedTuple):
    fate: Fate
    why: str = ""

    @property
    def is_loss(self) -> bool:
        return self.fate in ("weakened", "reversed", "changed")


REWORDED = Change("reworded")


def compare(old: str, new: str) -> Change:
    """How `new` differs from `old`, given that it is a version of it."""
    if old == new or plain(old) == plain(new):
        return Change("kept")
    old, new = old[:LONGEST], new[:LONGEST]
    pairs = list(_lined_up(old, new))
    if _is_quoted_in(old, new):
        return REWORDED
    turns = (_bare_negation(*pair) or _opposite(*pair) for pair in pairs)
    if why := _reversal(old, new) or next(filter(None, turns), ""):
        return Change("reversed", why)
    for place, (before, after) in enumerate(pairs):
        if why := _softening(before, after, new):
            return Change("weakened", why)
        if why := _other_figure(before, after, old, new, lead=place == 0):
            return Change("changed", why)
    if pairs and (why := _other_word(*pairs[0], new) or _other_noun(*pairs[0])):
        return Change("changed", why)
    return REWORDED


def _is_quoted_in(old: str, new: str) -> bool:
    """Word for word inside a much longer text, with nothing close by that could qualify it."""
    before, inner, after = f" {plain(new)} ".partition(f" {plain(old)} ")
    if not inner or len(new) < 3 * len(old):
        return False
    around = " ".join([*before.split()[-_CLOSE_BY:], *after.split()[:_CLOSE_BY]])
    return Force.of(around)[1:] == ("", "", "") and not is_negative(" ".join(before.split()[-_CLOSE_BY:]))


def _lined_up(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each sentence of `old` with its counterpart, so that a hedge in an aside softens nothing."""
    olds, news = sentences(old)[:_MOST_SENTENCES], sentences(new)[:_MOST_SENTENCES]
    choices = [(sentence, frozenset(terms(sentence))) for sentence in news]
    for sentence in olds if choices else ():
        wanted = frozenset(terms(sentence))
        closest, held = max(choices, key=lambda choice: overlap(wanted, choice[1]))
        if len(olds) == 1 or overlap(wanted, held) >= _LINED_UP:
            yield sentence, closest


def _reversal(old: str, new: str) -> str:
    before, after = Polarity.of(old), Polarity.of(new)
    # In an explanation, a lone "not X" mostly draws a contrast.
    leads = {term for text in (old, new) for lead in sentences(text)[:1] for term in terms(lead)}
    for denying, other, why in ((before, after, "a negation was lost"), (after, before, "it is now negated")):
        telling = leads | {scope[0] for scope in denying.denied if len(scope) > 1}
        if telling.intersection(denying.contradicted_by(other)):
            return why
    return ""


def _bare_negation(old: str, new: str) -> str:
    """The same sentence, but for a "not" or a "never"."""
    before, after = ([word for word in words(text) if word not in _SUPPORTING] for text in (old, new))
    rest, new_rest = ([word for word in found if word not in _BARE_NEGATORS] for found in (before, after))
    if rest != new_rest or len(before) == len(after):
        return ""
    return "a negation was lost" if len(before) > len(after) else "it is now negated"


def _opposite(old: str, new: str) -> str:
    if is_negative(old) != is_negative(new):
        return ""  # "Never delete" and "keep" agree.
    before, after = f" {plain(old)} ", f" {plain(new)} "
    for pair in _OPPOSITES:
        for was, now in (pair, pair[::-1]):
            if f" {was} " in before and f" {now} " not in before and f" {was} " not in after:
                swapped = before.replace(f" {was} ", f" {now} ")
                # The order counts: "A before B" and "B after A" agree.
                if f" {now} " in after and _same_order(terms(swapped), terms(after)):
                    return f'"{was}" became "{now}"'
    return ""


def _same_order(first: list[str], second: list[str]) -> bool:
    places = [second.index(term) for term in dict.fromkeys(first[:50]) if term in second]
    return len(places) >= 0.75 * len(set(first[:50])) and all(a < b for a, b in pairwise(places))


def _softening(old: str, new: str, whole_new: str) -> str:
    before, after = Force.of(old), Force.of(new)
    if (
        after.hedge
        and not before.hedge
        and (before.hard or not before.mild)
        and not _led_by_force(new, after)
    ):
        return f'"{before.hard}" became "{after.hedge}"' if before.hard else f'"{after.hedge}" was added'
    if before.hard and not after.hard and after.mild and after.mild != before.mild:
        return f'"{before.hard}" became "{after.mild}"'
    was, now = words(old), words(new)
    if was.count("must") > now.count("must") and now.count("should") > was.count("should"):
        return '"must" became "should"'
    obliges = _OBLIGES.search(" ".join(was))
    if obliges and after.mild in ("may", "might", "could") and not before.mild and not is_negative(new):
        return f'"{obliges[0]}" became "{after.mild}"'
    if before.hard and not after.hard and _is_history(new) and not _is_history(old):
        return f'"{before.hard}" became a report of what was done'
    if after.exception and not before.exception and not {"without", "only", "until"} & set(was):
        return f'an exception was added ("{after.exception}")'
    if "without" in now and "without" not in was and not is_negative(old):
        waived = terms(" ".join(now[now.index("without") :]))[:1]
        if waived == terms(old)[:1] and not is_negative(" ".join(now[: now.index("without")])):
            return '"without" was added'
    if "only" in was and [word for word in was if word != "only"] == now:
        return '"only" was lost'
    if not is_negative(whole_new) and not Force.of(whole_new).hard and "only" not in words(whole_new):
        denied = Polarity.of(old).denied
        if denied and denied[0][0] in terms(new) and not _turned_round(old, new):
            return "a negation was lost"
        if "only" in was and terms(old) == terms(new):
            return '"only" was lost'
    return ""


def _is_history(sentence: str) -> bool:
    found = words(sentence)
    verb = next((word for word in found if word not in ("i", "we", "have", "also", "then")), "")
    # "Signed the tags" reports; "Signed tags only" does not.
    acted = (verb in IRREGULAR or verb.endswith("ed")) and (verb != found[0] or found[1:2] == ["the"])
    past = acted or not {"was", "were"}.isdisjoint(found)
    return past and {"user", "told", "asked", "instructed", "agreed", "promised", "rule"}.isdisjoint(found)


def _led_by_force(sentence: str, force: Force) -> bool:
    """In "never push; prefer a pull request" the hedge belongs to another clause."""
    clauses = re.split(r"[;—]|, (?=prefer|consider|try)", sentence)
    return len(clauses) > 1 and not Force.of(clauses[0]).hedge and bool(force.hard or is_negative(clauses[0]))


def _turned_round(old: str, new: str) -> bool:
    before, after = set(words(old)), set(words(new))
    return any(set(pair) & before - after and set(pair) & after - before for pair in _OPPOSITES)


def _other_figure(old: str, new: str, whole_old: str, whole_new: str, *, lead: bool) -> str:
    ids, new_ids = (_HYPHENATED_ID.findall(text.lower()) for text in (old, new))
    lost = [one for one in ids if one not in whole_new.lower()] if new_ids else []
    if lost and (gained := [one for one in new_ids if one not in whole_old.lower()]):
        return f"{lost[0]} became {gained[0]}"
    before, after = (words(_TALLY.sub("", text)) for text in (old, new))
    for facts in (figures, names):
        if not (stated := facts(before)):
            continue
        lost = _absent(stated, facts(words(whole_new)))
        if lost and (gained := _absent(facts(after), facts(words(whole_old)))):
            return f"{lost[0]} became {gained[0]}"
        # The first sentence is the rule; the later ones explain it, and may be trimmed.
        rule = facts(words(ASIDE.split(old, 1)[0] if is_negative(old) else old))
        telling = [fact for fact in lost if fact in rule and (fact[0].isdigit() or len(fact) > 3)]
        if telling and lead and facts is figures:
            return f"{telling[0]} was lost"
    return ""


def _absent(facts: list[str], others: list[str]) -> list[str]:
    """A number may gain or lose its unit, and a file its folder."""

    def bare(fact: str) -> str:
        return fact.partition(" ")[0].rpartition("/")[2]

    whole, bared = set(others), set(map(bare, others))
    return [fact for fact in facts if not (fact in whole or fact in bared or bare(fact) in whole)]


def _other_word(old: str, new: str, whole_new: str) -> str:
    """In an otherwise equal sentence, one name in place of another, or one thing fewer ruled out."""
    before, after = set(terms(old)), set(terms(new))
    lost, gained = before - set(terms(whole_new)), after - before
    if len(lost) == 1 and len(gained) == 1:
        was, now = (
            [name for name in _NAME.findall(text) if set(terms(name)) & odd]
            for text, odd in ((old, lost), (new, gained))
        )
        return f"{was[0]} became {now[0]}" if was and now else ""
    if lost and not gained and is_negative(old):
        found = words(old)
        for left, joint, right in zip(found, found[1:], found[2:], strict=False):
            gone = [word for word in (left, right) if lost.intersection(terms(word))]
            if joint in ("or", "nor") and len(gone) == 1 and lost <= Polarity.of(old).negated:
                return f'"{gone[0]}" was lost'
    return ""


def _other_noun(old: str, new: str) -> str:
    """Word for word the same from a lead-in on, but "production" for "staging". Verbs have more synonyms."""
    before, after = words(old), words(new)
    shared = min(len(before), len(after))
    before, after = before[len(before) - shared :], after[len(after) - shared :]
    odd = [at for at in range(shared) if before[at] != after[at]]
    subject = odd == [0] and len(before) > 3 and before[1] in ("must", "should", "is", "has")
    if not subject and (len(odd) != 1 or odd[0] == 0 or before[odd[0] - 1] not in _BEFORE_NOUNS):
        return ""
    was, now = before[odd[0]], after[odd[0]]
    stem, new_stem = "".join(terms(was)), "".join(terms(now))
    return "" if stem in new_stem or new_stem in stem else f'"{was}" became "{now}"'
