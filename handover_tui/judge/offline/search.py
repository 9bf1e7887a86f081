"""Finding the passages that share a text's words. An index of rare terms keeps a search's cost constant."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from handover_tui.judge.offline.terms import overlap, plain, terms
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

SHORT = 6
"""Up to this many terms, a statement is short enough to meet its words by chance."""
_KEYS_READ = 24
_COMMON = 32
_CANDIDATES = 8
_REACH = 3
_LONG = 1_000
_RARE = 2
_LONGEST_LEAD_IN = 300
_STRUCK = re.compile(r"~~[^~]{1,2000}~~")

_Key = str | tuple[str, str]


class Hit(NamedTuple):
    coverage: float
    """The share of the text's terms that the passages hold."""
    closeness: float
    """The overlap of their terms with the text's."""
    places: tuple[int, ...]


class Search:
    """Each method looks only at the positions in `among`."""

    def __init__(self, passages: Sequence[Passage], hidden: Collection[int] = ()) -> None:
        """The passages at the positions in `hidden` are never found, and neither are struck words."""
        self.passages = passages
        self.everywhere = range(len(passages))
        self._texts = ["" if place in hidden else passage.text for place, passage in enumerate(passages)]
        self._texts = [_STRUCK.sub(" ", text) if "~~" in text else text for text in self._texts]

    def text(self, places: Sequence[int]) -> str:
        return " ".join(self._texts[place] for place in places)

    def above(self, place: int) -> str:
        """What the passage stands under."""
        passage = self.passages[place]
        return passage.lead_in or "".join(passage.headings[-1:])

    def paragraph(self, place: int) -> range:
        return self._paragraphs[place]

    def verbatim(self, text: str, among: range) -> tuple[int, ...]:
        """The passages that spell `text`, whatever their case, marks and wrapping."""
        for parts in ([text], sentences(text)):
            found = [_within(self._by_spelling.get(plain(part), []), among) for part in parts]
            if found and all(found):
                return tuple(places[0] for places in found)
        # A very long sentence is cut into several passages.
        for hit in self.hits(text[:_LONG], among)[:1] if len(text) > _LONG else ():
            paragraph = self.paragraph(hit.places[0])
            if f" {plain(text)} " in f" {plain(self.text(paragraph))} ":
                return tuple(paragraph)
        return ()

    def holds(self, term: str, among: range) -> bool:
        return bool(_within(self._holders.get(term, []), among))

    def is_rare(self, wanted: Collection[str]) -> bool:
        """Whether one of these terms is in few passages."""
        return any(len(self._holders.get(term, ())) <= _RARE for term in wanted)

    def hits(self, text: str, among: range) -> list[Hit]:
        """The few passages that hold most of `text`, each with its useful neighbours, the best first."""
        ordered = terms(text)
        wanted = frozenset(ordered)
        return sorted({self._grown(place, wanted, among) for place in self._candidates(ordered, among)})[::-1]

    def terms_at(self, places: Sequence[int]) -> frozenset[str]:
        return frozenset().union(*(self._terms[place] for place in places))

    def _candidates(self, ordered: list[str], among: range) -> list[int]:
        holders = (_within(self._holders.get(key, []), among) for key in _keys(ordered))
        votes: list[int] = []
        for rank, places in enumerate(sorted(filter(None, holders), key=len)[:_KEYS_READ]):
            if len(places) > _COMMON and rank >= 2:
                break
            votes += places
        return [place for place, _ in Counter(votes).most_common(_CANDIDATES)]

    def _grown(self, place: int, wanted: frozenset[str], among: range) -> Hit:
        """A sentence, with those of its neighbours that hold more of what is wanted."""
        places, held, span = [place], frozenset(self._terms[place]), self._paragraphs[place]
        gain = 1 if len(wanted) > SHORT else 2
        for other in range(max(span.start, place - _REACH), min(span.stop, place + _REACH + 1)):
            if other in among and len((wanted - held).intersection(self._terms[other])) >= gain:
                places.append(other)
                held = held.union(self._terms[other])
        if 2 * len(wanted & held) >= len(wanted):
            held |= wanted.intersection(terms(self.above(place)[:_LONGEST_LEAD_IN]))
        return Hit(len(wanted & held) / len(wanted), overlap(wanted, held), tuple(sorted(places)))

    @cached_property
    def _terms(self) -> list[list[str]]:
        return [terms(text) for text in self._texts]

    @cached_property
    def _holders(self) -> dict[_Key, list[int]]:
        holders = defaultdict[_Key, list[int]](list)
        for place, ordered in enumerate(self._terms):
            for key in _keys(ordered):
                holders[key].append(place)
        return holders

    @cached_property
    def _by_spelling(self) -> dict[str, list[int]]:
        places = defaultdict[str, list[int]](list)
        for place, text in enumerate(self._texts):
            if text:
                places[plain(text)].append(place)
        return places

    @cached_property
    def _paragraphs(self) -> list[range]:
        spans: list[range] = []
        for _, members in groupby(self.passages, key=lambda passage: (passage.block, passage.speaker)):
            span = range(len(spans), len(spans) + len(list(members)))
            spans += [span] * len(span)
        return spans


def _keys(ordered: list[str]) -> dict[_Key, None]:
    # A dict, since a set's order, and so the winner of a tie, would change from run to run.
    return dict.fromkeys([*ordered, *pairwise(ordered)])


def _within(places: list[int], among: range) -> list[int]:
    """Of many, only the latest: one more than `_COMMON`, which shows that there were many."""
    stop = bisect_left(places, among.stop)
    return places[max(bisect_left(places, among.start), stop - _COMMON - 1) : stop]
