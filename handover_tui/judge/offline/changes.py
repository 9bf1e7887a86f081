"""How one wording of a statement differs from another: reworded, weakened, reversed or changed."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from handover_tui.judge.offline.cues import command_verb, rule_cue
from handover_tui.judge.offline.force import Force, Polarity, allows, figures, is_negative, names
from handover_tui.judge.offline.terms import ASIDE, IRREGULAR, LIGHT, overlap, plain, terms, word_set, words
from handover_tui.judge.protocol import Fate
from handover_tui.text.sentences import clauses, sentences

_OPPOSITES = [
    pair.split("|")
    for pair in (
        "before|after", "at most|at least", "more than|less than", "maximum|minimum", "above|below", "<|>",
        "<=|>=", "≤|≥", "==|!=", "enable|disable", "enabled|disabled", "allow|deny", "include|exclude",
        "keep|delete", "keep|remove", "keep|drop", "true|false", "public|private", "accept|reject",
        "hold|release", "lock|unlock", "start|stop", "add|remove", "show|hide", "raise|lower",
        "increase|decrease",
        "on|off", "in|out", "open|closed", "first|last", "over|under", "with|without", "sync|async",
    )
]  # fmt: skip
# How many tests there are changes daily, and is no limit.
_TALLY = re.compile(r"(?<!least )(?<!most )(?<!than )(?<![\d,])\d[\d,]{0,8} (?:tests|passed|commits)\b[^;.]*")
_NAME = re.compile(r"`[^`\n]{1,80}`|(?<=[\w,] )(?:[A-Z]\w*+|--?\w++)")
_HYPHENATED_ID = re.compile(r"(?<![\w-])[a-z]{1,20}(?:-[a-z]{1,20}){1,4}-\d{1,9}[a-z]?\b")
_PARTICLES = word_set("on off in out over under with without first last open closed")
_CONDITIONS = word_set("if when where whenever while unless until except provided once")
_LIMITS = word_set("for in after during on about around roughly outside within")
_BARE_NEGATORS = word_set("not never no")
_SUPPORTING = word_set("do does always")
_BEFORE_NOUNS = word_set("a an the our to from in into on onto under for with against through via use")
_OBLIGES = re.compile(r"\b(?:make sure|ensure|needs? to)\b")
_WAITS = re.compile(r"(?i)\b(?:before|after|until|once|wait|first|without|unless)\b")
_UPPER_BOUND = re.compile(
    r"\b(?:under|below|at most|up to|within|(?:less|fewer) than|max(?:imum)?(?: of)?) \W?\d"
)
_LOWER_BOUND = re.compile(r"\b(?:over|above|at least|more than|min(?:imum)?(?: of)?) \W?\d|\bor more\b")
_REPORTING = frozenset(terms("user said asked requested instructed told explicitly preference"))
_SOLE = word_set("only alone solely exclusively nobody")
_DEMANDS = word_set("need needs require requires")
_LINED_UP = 0.5
_ALIKE = 0.75
_CLOSE_BY = 4
_REPLACED = 0.36
_LEFT_OUT = 0.51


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
    pairs = list(_lined_up(old, new))
    if _is_quoted_in(old, new):
        return REWORDED
    openings = [(_opening(before), _opening(after)) for before, after in pairs[:1]]
    turns = (_bare_negation(*pair) or _opposite(*pair) or _exchanged(*pair) for pair in [*pairs, *openings])
    if why := next(filter(None, turns), ""):
        return Change("reversed", why)
    turned = _reversal(old, new)
    if turned and turned.is_loss:
        return turned
    for place, (before, after) in enumerate(pairs):
        if why := _softening(before, after, new):
            return Change("weakened", why)
        if other := _other_figure(before, after, old, new, lead=place == 0):
            return other
    if pairs and (why := _other_word(*pairs[0], new) or _other_noun(*openings[0])):
        return Change("changed", why)
    return turned or REWORDED


def doubt(old: str, new: str) -> str:
    """Why `new` may not say what `old` does, though `compare` can prove no change. Else an empty string."""
    ours, theirs = set(terms(old)), set(terms(new))
    lost, gained = ours - theirs - LIGHT, theirs - ours - LIGHT
    if _REPORTING.issuperset(terms(new)[:1]) or len(gained & _REPORTING) > 1:
        gained -= _REPORTING
    if is_negative(old) != is_negative(new) and len(lost) <= 1 and _agree_by_opposites(old, new):
        return ""
    if is_negative(old) and not is_negative(new):
        return "its negation was not found"
    denied = Polarity.of(old).denied
    if denied and Polarity.of(new).negated.isdisjoint([term for term in denied[0][:2] if term in theirs]):
        return "what it forbids was not found beside a negation"
    if not is_negative(old) and 2 * len(ours & Polarity.of(new).negated) > len(ours):
        return "its words now follow a negation"
    if any(f"un{term}" in theirs - ours for term in lost) or any(f"un{term}" in lost for term in gained):
        return "a word may have turned into its opposite"
    if _gaps(terms(old), lost) & _gaps(terms(new), gained):
        return "another word stands in the place of one of its own"
    if len(lost) >= (_REPLACED if gained else _LEFT_OUT) * len(ours):
        return "much of it was not found"
    if "only" in words(old) and _SOLE.isdisjoint(words(new)) and not is_negative(new):
        return '"only" was not found'
    is_order = command_verb(new) or rule_cue(new) or Force.of(new).hard
    # "Use British spelling" loses nothing as a bare "British spelling throughout".
    is_terse = ours - theirs == set(terms("use")) and len(gained) == 1
    if gained and ours and command_verb(old) and terms(old)[0] not in theirs and not (is_order or is_terse):
        return "it no longer reads as an order"
    own = " ".join(
        clause for clause in clauses(new) if 2 * len(ours.intersection(terms(clause))) >= len(ours - lost)
    )
    if (
        gained
        and (added := _CONDITIONS.intersection(words(own or new)))
        and _CONDITIONS.isdisjoint(words(old))
    ):
        return f'a condition may have been added ("{min(added)}")'
    if narrowing := _narrowing(old, new) or _inserted(old, new):
        return f'it may have been narrowed ("{narrowing}")'
    if why := _other_bound(old, new) or _other_sequence(old, new) or _shorter_list(old, new):
        return why
    if lost and gained and _demands(old) and not (is_order or _demands(new) or is_negative(new)):
        return "it no longer reads as an order"
    if allows(new) and not allows(old) and not Force.of(new).hard and not is_negative(new):
        return "it now reads as a permission"
    if _is_history(new) and not _is_history(old) and not Force.of(new).hard:
        return "it now reads as a report of what happened"
    return ""


def _agree_by_opposites(old: str, new: str) -> bool:
    """As "Never delete the logs" and "Keep the logs" do: one verb negated, the other its opposite."""
    before, after = terms(old), terms(new)
    verbs = {*before[:1], *after[:1]}
    return before[1:] == after[1:] and any(set(terms(" ".join(pair))) == verbs for pair in _OPPOSITES)


def _narrowing(old: str, new: str) -> str:
    """Words put into or around the rule's own, as in "… after 6pm" or "first-time guests …"."""
    before, after = words(old), words(_opening(ASIDE.split(new, 1)[0]))
    extra = len(after) - len(before)
    if 0 < extra <= 2 and after[extra:] == before and not command_verb(old):
        return " ".join(after[:extra]) if terms(" ".join(after[:extra])) else ""
    if terms(new)[:1] != terms(old)[:1]:
        return ""  # A retelling has words of its own.
    added = (
        at for at, word in enumerate(after) if word in _LIMITS and after.count(word) > before.count(word)
    )
    return next((" ".join(after[at : at + 3]) for at in added), "")


def _inserted(old: str, new: str) -> str:
    """A word or two put into a close copy, as in "delete any remote branch". A retelling differs more."""
    before, after = (terms(_opening(ASIDE.split(text, 1)[0])) for text in (old, new))
    added = [term for term in after if term not in before]
    if len(before) < 2 or not 0 < len(added) <= 2 or [term for term in after if term in before] != before:
        return ""
    if after[0] in added and (command_verb(old) or command_verb(new) or is_negative(_opening(old))):
        return ""  # "User said: …" leads in to an order, where "Large" narrows a subject.
    found = [word for word in words(new) if terms(word)[:1] in ([term] for term in added)]
    return (
        "" if set(added) <= (LIGHT | _REPORTING) - {"new"} or _SOLE.issuperset(found) else " ".join(found[:2])
    )


def _bound(text: str) -> int:
    """1 for an upper limit, -1 for a lower one, and 0 for none or both."""
    spelled = plain(text)
    side = bool(_UPPER_BOUND.search(spelled)) - bool(_LOWER_BOUND.search(spelled))
    return -side if is_negative(text) else side


def _other_bound(old: str, new: str) -> str:
    # "Refunds over $200 need approval" and "No refunds over $200 without approval" agree.
    turned = _bound(old) * _bound(new) < 0 and is_negative(old) == is_negative(new)
    return "its limit may now point the other way" if turned else ""


def _other_sequence(old: str, new: str) -> str:
    """As in "A before B" and "B before A"."""
    for word in ("before", "after"):
        (first, joint, then), (new_first, new_joint, new_then) = (
            plain(text).partition(f" {word} ") for text in (old, new)
        )
        if joint and new_joint and is_negative(old) == is_negative(new):
            moved_back = set(terms(first)) & set(terms(new_then)) - set(terms(f"{then} {new_first}"))
            moved_up = set(terms(then)) & set(terms(new_first)) - set(terms(f"{first} {new_then}"))
            if moved_back and moved_up:
                return "its steps may have changed places"
    return ""


def _shorter_list(old: str, new: str) -> str:
    """Of "A and B", only one is still asked for."""
    before, after = words(old), words(new)
    ours, theirs = set(terms(old)), set(terms(new))
    if "and" not in before or "and" in after or not theirs <= ours | LIGHT or is_negative(old):
        return ""
    if not (command_verb(old) or rule_cue(old) or _demands(old)):
        return ""
    if "or" in after and "or" not in before:
        return '"and" may have become "or"'
    gone = [word for word in before if set(terms(word)) - theirs - LIGHT]
    at = before.index("and")
    return f'"{" ".join(gone[:4])}" was not found' if set(gone) & set(before[at - 1 : at + 3]) else ""


def _demands(text: str) -> bool:
    return not _DEMANDS.isdisjoint(words(text))


def _gaps(ordered: list[str], odd: set[str]) -> set[tuple[str, str]]:
    """The terms on either side of each run of odd ones."""
    kept = [(-1, ""), *((at, term) for at, term in enumerate(ordered) if term not in odd), (len(ordered), "")]
    return {(left, right) for (start, left), (stop, right) in pairwise(kept) if stop - start > 1}


def _is_quoted_in(old: str, new: str) -> bool:
    """Word for word inside a much longer text, with nothing close by that could qualify it."""
    before, inner, after = f" {plain(new)} ".partition(f" {plain(old)} ")
    if not inner or len(new) < 3 * len(old):
        return False
    around = " ".join([*before.split()[-_CLOSE_BY:], *after.split()[:_CLOSE_BY]])
    return Force.of(around)[1:] == ("", "", "") and not is_negative(" ".join(before.split()[-_CLOSE_BY:]))


def _lined_up(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each sentence of `old` with its counterpart, so that a hedge in an aside softens nothing."""
    olds, news = sentences(old), sentences(new)
    choices = [(sentence, frozenset(terms(sentence))) for sentence in news]
    for sentence in olds if choices else ():
        wanted = frozenset(terms(sentence))
        closest, held = max(choices, key=lambda choice: overlap(wanted, choice[1]))
        if len(olds) == 1 or overlap(wanted, held) >= _LINED_UP:
            yield sentence, closest


def _reversal(old: str, new: str) -> Change | None:
    before, after = Polarity.of(old), Polarity.of(new)
    # In an explanation, a lone "not X" mostly draws a contrast.
    leads = {term for text in (old, new) for lead in sentences(text)[:1] for term in terms(lead)}
    sides = ((before, after, new, "a negation was lost"), (after, before, old, "it is now negated"))
    for denying, other, affirming, why in sides:
        telling = leads | {scope[0] for scope in denying.denied if len(scope) > 1}
        if turned := telling.intersection(denying.contradicted_by(other)):
            # In ".env files must not hold any", the subject stands before the negation, and is no order.
            orders = (clause for clause in clauses(affirming, commas=True) if not is_negative(clause))
            verbs = {term for clause in orders for term in terms(clause)[:1]}
            alike = overlap(frozenset(terms(old)), frozenset(terms(new))) >= _ALIKE
            may_agree = both_wait(old, new) or _bound(old) * _bound(new) > 0
            is_plain = not may_agree and (turned & verbs or allows(affirming) or alike)
            is_plain = is_plain or (terms(old) == terms(new) and not _bound(old))
            return Change("reversed" if is_plain else "unsure", why)
    return None


def both_wait(old: str, new: str) -> bool:
    """As "Don't send it before the reply" and "Wait for the reply before you send it" do, which agree."""
    return bool(_WAITS.search(old) and _WAITS.search(new.replace("without", "")))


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
                in_place = was not in _PARTICLES or _follows_the_same(before, was, after, now)
                if f" {now} " in after and in_place and _same_order(terms(swapped), terms(after)):
                    return f'"{was}" became "{now}"'
    return ""


def _follows_the_same(old: str, was: str, new: str, now: str) -> bool:
    """Whether two small words end the same opening, as in "leave it on" and "leave it off"."""
    opening, new_opening = old.partition(f" {was} ")[0], new.partition(f" {now} ")[0]
    return bool(terms(opening)) and terms(opening) == terms(new_opening)


def _exchanged(old: str, new: str) -> str:
    """The same words, but two of them have changed places, and no "and" or "or" joins them."""
    before, after = words(old), words(new)
    odd = [at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]]
    if (
        len(before) != len(after)
        or len(odd) != 2
        or [before[at] for at in odd] != [after[at] for at in odd[::-1]]
    ):
        return ""
    first, second, between = before[odd[0]], before[odd[1]], before[odd[0] + 1 : odd[1]]
    listed = not between or not {"and", "or", "nor"}.isdisjoint(between)
    return f'"{first}" and "{second}" changed places' if terms(first) and terms(second) and not listed else ""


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
    if "without" in now and is_negative(old) and now[: now.index("without")] == words(_opening(old)):
        return 'an exception was added ("without")'
    if "without" in now and "without" not in was and not is_negative(old):
        waived = terms(" ".join(now[now.index("without") :]))[:1]
        if waived == terms(old)[:1] and not is_negative(" ".join(now[: now.index("without")])):
            return '"without" was added'
    if "only" in was and [word for word in was if word != "only"] == now:
        return '"only" was lost'
    if not is_negative(whole_new) and not Force.of(whole_new).hard and "only" not in words(whole_new):
        denied = Polarity.of(old).denied
        adds_nothing = LIGHT.union(terms(old)).issuperset(terms(new))
        if denied and denied[0][0] in terms(new) and adds_nothing and not _turned_round(old, new):
            return "a negation was lost"
        if "only" in was and terms(old) == terms(new):
            return '"only" was lost'
    return ""


def _is_history(sentence: str) -> bool:
    found = words(sentence) or [""]
    verb = next((word for word in found if word not in ("i", "we", "have", "also", "then")), "")
    # "Signed the tags" reports; "Signed tags only" does not.
    acted = (verb in IRREGULAR or verb.endswith("ed")) and (verb != found[0] or found[1:2] == ["the"])
    past = acted or not {"was", "were", "did"}.isdisjoint(found)
    return past and {"user", "told", "asked", "instructed", "agreed", "promised", "rule"}.isdisjoint(found)


def _led_by_force(sentence: str, force: Force) -> bool:
    """In "never push; prefer a pull request" the hedge belongs to another clause."""
    first, *others = re.split(r"[;—]|, (?=prefer|consider|try)", sentence)
    return bool(others) and not Force.of(first).hedge and bool(force.hard or is_negative(first))


def _turned_round(old: str, new: str) -> bool:
    before, after = set(words(old)), set(words(new))
    return any(set(pair) & before - after and set(pair) & after - before for pair in _OPPOSITES)


def replaced_figure(old: str, new: str) -> str:
    """A figure or id of `old` that `new` lacks, where `new` has another of its kind. Else an empty string."""
    before, after = (figures(words(text)) for text in (old, new))
    for lost in _absent(before, after):
        for gained in _absent(after, before):
            # Another unit may be the same amount: an hour, and 60 minutes.
            if _shape(lost) == _shape(gained):
                return f"{lost} became {gained}"
    return ""


def _shape(figure: str) -> str:
    return re.sub(r"\d[\d.]*", "0", re.sub(r"^(?=\w*[a-f])[0-9a-f]{7,}$", "hash", figure))


def _other_figure(old: str, new: str, whole_old: str, whole_new: str, *, lead: bool) -> Change | None:
    ids, new_ids = (_HYPHENATED_ID.findall(text.lower()) for text in (old, new))
    lost = [one for one in ids if one not in whole_new.lower()] if new_ids else []
    if lost and (gained := [one for one in new_ids if one not in whole_old.lower()]):
        return Change("changed", f"{lost[0]} became {gained[0]}")
    before, after = (words(_TALLY.sub("", text)) for text in (old, new))
    for facts in (figures, names):
        if not (stated := facts(before)):
            continue
        lost = _absent(stated, facts(words(whole_new)))
        if lost and (gained := _absent(facts(after), facts(words(whole_old)))):
            return Change("changed", f"{lost[0]} became {gained[0]}")
        # The first sentence is the rule; the later ones explain it, and may be trimmed.
        rule = facts(words(ASIDE.split(old, 1)[0] if is_negative(old) else old))
        telling = [fact for fact in lost if fact in rule and (fact[0].isdigit() or len(fact) > 3)]
        if telling and lead and facts is figures:
            # Beside another figure that stays, it may have been the same limit, put another way.
            return Change("unsure" if figures(after) else "weakened", f"{telling[0]} was lost")
    return None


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


def _opening(sentence: str) -> str:
    """Up to where it turns to a remark, or to a second order."""
    return re.split(r"[;,] |: (?=[a-z])| [—–-] ", sentence, maxsplit=1)[0]


def _other_noun(old: str, new: str) -> str:
    """Word for word the same from a lead-in on, but "production" for "staging". Verbs have more synonyms."""
    before, after = words(old), words(new)
    if before and before[0] in after:
        after = after[after.index(before[0]) :]
    shortest = min(len(before), len(after))
    start = next((at for at in range(shortest) if before[at] != after[at]), shortest)
    end = next((at for at in range(shortest - start) if before[-1 - at] != after[-1 - at]), shortest - start)
    was, now = before[start : len(before) - end], after[start : len(after) - end]
    if not (0 < len(was) <= 2 and 0 < len(now) <= 2) or start + end < 3:
        return ""
    is_subject = start == 0 and before[len(was)] in ("must", "should", "is", "has")
    in_noun = start > 0 and (before[start - 1] in _BEFORE_NOUNS or (start == 1 and terms(before[0]) != []))
    stem, new_stem = "".join(terms(" ".join(was))), "".join(terms(" ".join(now)))
    if not (is_subject or in_noun) or stem in new_stem or new_stem in stem or {stem, new_stem} & LIGHT:
        return ""
    return f'"{" ".join(was)}" became "{" ".join(now)}"'
