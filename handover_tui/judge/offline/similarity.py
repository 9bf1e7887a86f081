"""The one lexical matcher. An index of rare terms keeps a search's cost apart from the number of texts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from handover_tui.judge.offline.changes import compare
from handover_tui.judge.offline.force import signature
from handover_tui.judge.offline.terms import LONGEST, overlap, plain, terms, terms_of, words

SAME_SUBJECT = 0.55
"""The overlap from which two texts are taken for versions of each other."""
_DUPLICATE = 0.8
_KEYS_READ = 24
_COMMON = 32
_CANDIDATES = 8

_Key = str | tuple[str, str]


class Match(NamedTuple):
    index: int  # type: ignore[assignment]
    score: float
    """From 0 to 1, and 1 only for the same words in the same order."""


class TermIndex:
    """Finds the texts that share a query's rarest terms and pairs of terms."""

    def __init__(self) -> None:
        self.terms: list[frozenset[str]] = []
        self._holders: defaultdict[_Key, list[int]] = defaultdict(list)

    def add(self, ordered: list[str]) -> None:
        index = len(self.terms)
        self.terms.append(frozenset(ordered))
        for key in _keys(ordered):
            self._holders[key].append(index)

    def holders(self, term: str) -> int:
        return len(self._holders.get(term, ()))

    def candidates(self, ordered: list[str], limit: int = _CANDIDATES) -> list[int]:
        lists = sorted(filter(None, map(self._holders.get, _keys(ordered))), key=len)
        votes: list[int] = []
        for place, holders in enumerate(lists[:_KEYS_READ]):
            if len(holders) > _COMMON and place >= 2:
                break
            votes += holders[-_COMMON:]
        return [index for index, _ in Counter(votes).most_common(limit)]


def _keys(ordered: list[str]) -> dict[_Key, None]:
    # A dict, since a set's order, and so the winner of a tie, would change from run to run.
    return dict.fromkeys([*ordered, *pairwise(ordered)])


def _read(text: str) -> tuple[str, list[str]]:
    """`plain(text)` and its words, in one pass where that will do."""
    found = words(text[:LONGEST])
    return " ".join(found) if found and len(text) <= LONGEST else plain(text), found


class Matcher:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._index = TermIndex()
        self._same: dict[str, int] = {}
        for index, text in enumerate(texts):
            spelled, found = _read(text)
            self._same.setdefault(spelled, index)
            self._index.add(terms_of(found))

    def best(self, text: str) -> Match | None:
        """The text that `text` is a version of, even a softened or reversed one; None if there is none."""
        same = self._same.get(plain(text))
        if same is not None:
            return Match(same, 1.0)
        ranked = self.ranked(text)
        if not ranked:
            return None
        tied = [match for match in ranked if match.score == ranked[0].score]
        if len(tied) == 1:
            return tied[0]
        return min(tied, key=lambda match: compare(self._texts[match.index], text).is_loss)

    def ranked(self, text: str, least: float = SAME_SUBJECT) -> list[Match]:
        """The few closest texts, closest first."""
        ordered = terms(text)
        wanted = frozenset(ordered)
        scored = (
            Match(index, min(0.99, overlap(wanted, self._index.terms[index])))
            for index in self._index.candidates(ordered)
        )
        return sorted((match for match in scored if match.score >= least), key=lambda m: (-m.score, m.index))


def near_duplicates(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (earlier, later) that say the same. Each text is the later of at most one pair."""
    firsts: dict[str, int] = {}
    alike: defaultdict[frozenset[str], list[tuple[int, list[str]]]] = defaultdict(list)
    pairs = []
    for index, text in enumerate(texts):
        spelled, found = _read(text)
        first = firsts.setdefault(spelled, index)
        if first != index:
            pairs.append((first, index))
        elif len(text) <= LONGEST:
            alike[signature(found)].append((index, terms_of(found)))
    for group in alike.values():
        if len(group) > 1:
            pairs += _restatements(group, texts)
    return sorted(pairs, key=lambda pair: pair[1])


def _restatements(group: list[tuple[int, list[str]]], texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    seen = TermIndex()
    for later, ordered in group:
        wanted = frozenset(ordered)
        for place in seen.candidates(ordered, 3):
            earlier, other = group[place][0], seen.terms[place]
            # One word in place of another makes a different rule, however long the rest is.
            if (wanted <= other or other <= wanted) and overlap(wanted, other) >= _DUPLICATE:
                first, second = texts[earlier], texts[later]
                if not compare(first, second).is_loss and not compare(second, first).is_loss:
                    yield earlier, later
                    break
        seen.add(ordered)
