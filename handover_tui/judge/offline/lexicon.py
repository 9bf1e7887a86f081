"""The phrases in `languages/*.toml`, and where they stand in a text.

Phrases are looked up by one word's first letters and compared as plain strings. Nothing is compiled, so
loading is quick and no phrase can make matching slow.

A table lists phrases by tag, in lower case, between commas or line ends:

    (do not|don't) want    each choice
    ^never, unclear$       at the start or the end of a clause
    explicit*              any word that starts so; give four letters or more
    treat … as             both parts in one clause, within 60 characters
    never +                before a bare English verb: "never push", not "never pushed"
    não ~                  before an infinitive
    _code_                 a code span or a URL

A longer phrase hides those inside it, and one under `ignore` hides those that start in it. Tags and phrases
are among the signs that `weights.bin` weighs, so a new phrase counts at once through its tag.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from handover_tui.text.sentences import is_unspaced

BREAK = "¦"
"""Stands for the punctuation between clauses in folded text."""
CODE = "_code_"
_LONGEST_TEXT = 4000
_WIDEST_GAP = 60
_KEY_SIZE = 4
_MARKS = frozenset("^$+~…*")

_CODE_SPAN = re.compile(r"``[^\n]{1,400}?``|`[^`\n]{1,400}`|https?://[!-'*-~]+")
_TOKEN = re.compile(r"(\w+(?:['./-]\w+)*|[⚠⛔🚫❌✅])|[:;,.!?—–()|\"“→。、，：；！？（）【】]| --? ")
_CHOICE = re.compile(r"\(([^()]*)\)")
_WITH_CHOICE = re.compile(r"[^ ()]*\([^()]*\)[^ ()]*")
_LATIN = ("en", "de", "es", "fr", "it", "pt")


class Hit(NamedTuple):
    tag: str
    phrase: str
    start: int
    end: int


@lru_cache(maxsize=512)
def fold(text: str) -> str:
    """Lower-case words between single spaces, with code as `CODE` and punctuation as `BREAK`."""
    text = text[:_LONGEST_TEXT].replace("__", "")
    if "`" in text or "://" in text:
        text = _CODE_SPAN.sub(f" {CODE} ", text)
    text = text.lower().replace("’", "'")
    tokens = [BREAK]
    for word in [*_TOKEN.findall(text), ""]:
        if word or tokens[-1] != BREAK:
            tokens.append(word if word == CODE else word.strip("_") or BREAK)
    return f" {' '.join(tokens)} "


class Phrases:
    """Tagged phrases of one script. Where it has no spaces, a phrase also matches inside a word."""

    def __init__(self, tables: Iterable[tuple[str, str]], *, spaced: bool) -> None:
        self._spaced = spaced
        self._by_key: dict[str, list[tuple[str, str]]] = {}
        self._ready: dict[str, list[tuple[str, list[str], str, str]]] = {}
        for tag, listing in tables:
            for written in filter(None, map(str.strip, listing.replace("\n", ",").split(","))):
                # Choices are spelled out only once a text has the word that they all share.
                shared = _longest_word(_WITH_CHOICE.sub("", written) if "(" in written else written)
                if spaced and len(shared) >= _KEY_SIZE:
                    self._by_key.setdefault(shared[:_KEY_SIZE], []).append((tag, written))
                    continue
                for phrase in spell_out(written):
                    key = _longest_word(phrase)[:_KEY_SIZE] if spaced else phrase.lstrip("^ ")[0]
                    self._by_key.setdefault(key, []).append((tag, phrase))

    def find(self, folded: str) -> Iterator[Hit]:
        for key in self._by_key.keys() & (_keys_in(folded) if self._spaced else folded):
            if key not in self._ready:
                self._ready[key] = [
                    (*_needles(phrase, self._spaced), tag, phrase)
                    for tag, written in self._by_key[key]
                    for phrase in spell_out(written)
                ]
            for first, rest, tag, phrase in self._ready[key]:
                if first not in folded:  # Most are not, and this is the quickest way to tell.
                    continue
                start = folded.find(first)
                while start >= 0:
                    end = _end_of(rest, folded, start + len(first))
                    if end and _verb_follows(phrase[-1], folded[end : end + 40].partition(" ")[0]):
                        yield Hit(tag, phrase, start, end)
                    start = folded.find(first, start + 1)


@lru_cache(maxsize=512)
def _keys_in(folded: str) -> set[str]:
    return {word[:_KEY_SIZE] for word in folded.split()}


def _longest_word(phrase: str) -> str:
    """It is the likeliest to be rare."""
    return max(phrase.strip("^$ ").split(" "), key=len)


def spell_out(listing: str) -> Iterator[str]:
    for written in listing.replace("\n", ",").split(","):
        if "(" in written:
            choices = [part.split("|") for part in _CHOICE.split(written)]
            yield from (" ".join("".join(parts).split()) for parts in product(*choices))
        elif phrase := written.strip():
            yield phrase


def _needles(phrase: str, spaced: bool) -> tuple[str, list[str]]:
    if spaced and _MARKS.isdisjoint(phrase):
        return f" {phrase} ", []
    parts = [
        " ".join(part.replace("^", f" {BREAK} ").replace("$", f" {BREAK} ").split())
        for part in phrase.rstrip("+~").split("…")
    ]
    first, *rest = (f" {part} ".removesuffix("* ") if spaced else part for part in parts)
    return first, rest


def _end_of(needles: list[str], folded: str, end: int) -> int:
    """Where the phrase's remaining parts end, each close behind the last in one clause; else 0."""
    for needle in needles:
        start = folded.find(needle, end - 1, end + _WIDEST_GAP + len(needle))
        if start < 0 or BREAK in folded[end:start]:
            return 0
        end = start + len(needle)
    return end


def _verb_follows(mark: str, word: str) -> bool:
    """Tells "never push" from "never pushed", and "não apagar" from "não apagou"."""
    if mark == "~":
        return word.endswith(("ar", "er", "ir", "are", "ere", "ire", "ть", "ться"))
    if mark != "+":
        return True
    inflected = word.endswith(("ed", "ing", "s")) and not word.endswith(("ss", "us", "eed", "bed", "bring"))
    return not inflected and word != BREAK and word not in words("not_verbs")


@cache
def _language(code: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "languages" / f"{code}.toml").read_text(encoding="utf-8"))


@cache
def _phrases(table: str, codes: tuple[str, ...]) -> Phrases:
    tables = [pair for code in codes for pair in _language(code)[table].items()]
    return Phrases(tables, spaced=_language(codes[0]).get("spaced", True))


@cache
def words(name: str) -> frozenset[str]:
    """A list from the `[words]` tables."""
    listings = (_language(code).get("words", {}).get(name, "") for code in _LATIN)
    return frozenset(" ".join(listings).split())


def _languages_of(folded: str) -> Iterator[tuple[str, ...]]:
    yield _LATIN
    if folded.replace(BREAK, "").isascii():
        return
    letters = [letter for letter in set(folded) if letter >= "а"]
    # The same characters can differ in sense: 不要 is "do not" in Chinese and "not needed" in Japanese.
    if any("ぁ" <= letter <= "ヿ" for letter in letters):
        yield ("ja",)
    elif any(map(is_unspaced, letters)):
        yield ("zh", "ja")
    if any("가" <= letter <= "힣" for letter in letters):
        yield ("ko",)
    if any(letter <= "я" for letter in letters):
        yield ("ru",)


def find(table: str, folded: str) -> list[Hit]:
    """The phrases of `table` in folded text, in order. A longer one hides those inside it."""
    hits = [hit for codes in _languages_of(folded) for hit in _phrases(table, codes).find(folded)]
    if not hits:
        return hits
    kept: list[Hit] = []
    reach = ignored_to = 0
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end, hit.tag != "ignore", hit.tag)):
        if hit.tag == "ignore":
            ignored_to = max(ignored_to, len(folded[: hit.end].rstrip(f" {BREAK}")))
        elif hit.start >= ignored_to and (hit.end > reach or hit[2:] == kept[-1][2:]):
            kept.append(hit)
            reach = hit.end if "…" not in hit.phrase else reach
    return kept


def shown(phrase: str) -> str:
    """A phrase as the reviewer sees it."""
    return phrase.strip("^$*+~ ").replace(CODE, "…")
