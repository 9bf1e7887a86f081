"""The text under review, which never changes, and what it becomes with a reviewer's splices and deletions."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2s
from itertools import accumulate, zip_longest
from typing import overload

from handover_tui.judge.protocol import Verdict
from handover_tui.record.draft import Draft, DraftObservation, ReviewLog, Splice
from handover_tui.record.vocabulary import NOTE
from handover_tui.sources import Source
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import find_secrets, redactor

_TOKEN = re.compile(r"\s+|\w+|.", re.DOTALL)
_FENCE_ABOVE = re.compile(r"(?m)^[ \t>]*(?:```|~~~).*\n\s*\Z")
_FENCE_BELOW = re.compile(r"[\s>]*(?:`{3,}|~{3,})[ \t]*(?:\n|\Z)")
_PAIRED_MARKUP = re.compile(r"```|~~~|<!--|-->")
_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_MOST_COMPARED = 1500
"""Tokens or lines. Comparing takes quadratic time, so a longer change is one splice."""


class SourceText:
    """A source's passages, and the part of it that is carried whole: a note, or a log's summary."""

    SAME_WORK = 0.25
    """The share of its passages from which a source counts as a later version of another."""

    def __init__(self, source: Source) -> None:
        self.genre, self.passages = source.kind, source.passages
        self._readings = {source.draft.review.judge: source}
        self.sections = [item for item in source.draft.observations if item.role == NOTE]
        self.text, self.carried = "", range(0)
        if self.sections and source.kind == "note":
            self.text, self.carried = source.text, range(len(self.passages))
        elif self.sections:
            summary = [at for at, passage in enumerate(self.passages) if passage.said_as == "summary"]
            self.text = "".join(section.content for section in self.sections)
            self.carried = range(summary[0], summary[-1] + 1) if summary else range(0)
        self._ends = list(accumulate(len(section.content) for section in self.sections))

    @classmethod
    def of(cls, source: Source) -> "SourceText | None":
        """None for a source that no judge read, such as a draft or a record."""
        return cls(source) if source.verdicts and source.kind in ("note", "log", "support") else None

    def verdicts(self, judge: str) -> Sequence[Verdict]:
        return self._reading(judge).verdicts

    def draft(self, judge: str) -> Draft:
        """The draft as that judge read it, before any edit."""
        return self._reading(judge).draft

    def _reading(self, judge: str) -> Source:
        return self._readings.get(judge) or next(iter(self._readings.values()))

    def add_verdicts(self, source: Source) -> None:
        """Keep another judge's verdicts on the same passages beside the first, so that undo can go back."""
        self._readings[source.draft.review.judge] = source

    def under(self, position: int) -> range:
        """The passages under a heading."""
        heading, stop = self.passages[position], position + 1
        while stop < len(self.passages) and heading.form == "heading":
            passage = self.passages[stop]
            is_peer = passage.form == "heading" and passage.level <= heading.level
            if is_peer or passage.said_as != heading.said_as:
                break
            stop += 1
        return range(position + 1, stop)

    @cached_property
    def keys(self) -> list[str]:
        """What each passage is remembered by."""
        return passage_keys(self.passages)

    def share_in(self, known: Collection[str]) -> float:
        """How much it shares with the passages that have these keys, by the smaller of the two."""
        known = set(known)
        worded = [key for key, each in zip(self.keys, self.passages, strict=True) if each.form != "heading"]
        return sum(key in known for key in worded) / max(1, min(len(worded), len(known)))

    @cached_property
    def digest(self) -> str:
        """The same for two sources exactly if positions and splices mean the same in both."""
        return short_hash(self.text, *(passage.text for passage in self.passages))

    def continues(self, position: int) -> bool:
        """Whether a passage is a further sentence of the paragraph, list item or turn before it."""
        if not 0 < position < len(self.passages):
            return False
        before, passage = self.passages[position - 1], self.passages[position]
        if before.block != passage.block or not before.form == passage.form == "sentence":
            return False
        gap = self.text[before.end : passage.start] if position in self.carried else ""
        return not gap.strip(" \t\n>") and gap.count("\n") < 2

    # Places in the carried note

    def positions_between(self, start: int, end: int) -> range:
        """The passages that a span of the text touches."""
        first, last = self.carried.start, self.carried.stop
        low = bisect_left(self.passages, start, first, last, key=lambda passage: passage.end)
        return range(low, bisect_right(self.passages, end, low, last, key=lambda passage: passage.start))

    def section_at(self, offset: int) -> int:
        return min(bisect_right(self._ends, offset), len(self._ends) - 1)

    def section_span(self, number: int) -> tuple[int, int]:
        return self._ends[number - 1] if number else 0, self._ends[number]

    def section_positions(self, number: int) -> list[int]:
        start, end = self.section_span(number)
        return [at for at in self.positions_between(start, end) if start <= self.passages[at].start < end]

    def gap_after(self, position: int) -> tuple[int, int]:
        following = self.passages[position + 1].start if position + 1 in self.carried else len(self.text)
        return self.passages[position].end, following

    # The text as edited

    def section(self, number: int, log: ReviewLog) -> DraftObservation | None:
        """A section of the note as it stands now; None if nothing is left of it."""
        content = self.edited(*self.section_span(number), log)
        return self.sections[number].but(content=content) if content.strip() else None

    def edited(self, start: int, end: int, log: ReviewLog) -> str:
        """A span of the note, with the edits and deletions made."""
        return spliced(self.text, start, end, self.all_splices(start, end, log))

    def all_splices(self, start: int, end: int, log: ReviewLog) -> list[Splice]:
        """The edits in a span and its deletions, in order. A deletion takes the edits inside it along."""
        positions = self.positions_between(start, end)
        deleted = log.deleted[
            bisect_left(log.deleted, positions.start) : bisect_left(log.deleted, positions.stop)
        ]
        cuts = [Splice(start=low, end=high) for low, high in self._cuts(deleted)]
        edits = [
            splice
            for splice in _near(log.splices, start, end)
            if not any(_swallows(cut, splice) for cut in _near(cuts, splice.start, splice.end))
        ]
        return sorted([*cuts, *edits], key=lambda splice: (splice.start, splice.end))

    def own_splices(self, position: int, splices: Sequence[Splice]) -> list[Splice]:
        """Those that change a passage's words. Whole lines put in before or after it are not its own."""
        if not splices or position not in self.carried:
            return []
        start, end = self.passages[position].start, self.passages[position].end
        return [
            splice
            for splice in _near(splices, start, end)
            if (splice.start < end and splice.end > start)
            or (splice.start == splice.end and "\n" not in splice.text)
        ]

    def raw_words(self, position: int, splices: Sequence[Splice]) -> str | None:
        """A passage's part of the note as edited; None if it is not."""
        if not (own := self.own_splices(position, splices)):
            return None
        passage = self.passages[position]
        return spliced(self.text, passage.start, passage.end, own, closed=True)

    def words(self, position: int, splices: Sequence[Splice]) -> str | None:
        """The same, with wrapped lines joined as in `Passage.text`."""
        raw, passage = self.raw_words(position, splices), self.passages[position]
        if raw is None or passage.form == "code":
            return raw
        return re.sub(r"\s*\n[\s>]*" if passage.quoted else r"\s*\n\s*", " ", raw).strip()

    def lines_added_after(self, position: int, splices: Sequence[Splice]) -> str:
        if not splices or position not in self.carried:
            return ""
        start, end = self.gap_after(position)
        added = (
            each.text for each in _near(splices, start, end) if each.start == each.end and "\n" in each.text
        )
        return "".join(added)

    def _cuts(self, deleted: Sequence[int]) -> list[tuple[int, int]]:
        """The spans that take these passages out, with the markers and blank lines that were only theirs."""
        text, cuts = self.text, list[tuple[int, int]]()
        previous, was_whole = -2, False
        for run in self._runs(deleted):
            start, end, is_whole = self._cut(run[0], run[-1])
            is_next = is_whole and was_whole and run[0] == previous + 1
            if cuts and (
                start <= cuts[-1][1] or (is_next and not _PAIRED_MARKUP.search(text, cuts[-1][1], start))
            ):
                start = cuts.pop()[0]
            is_after_blank = start == 0 or text.endswith("\n\n", 0, start)
            if is_whole and is_after_blank and (blank := _BLANK_LINES.match(text, end)):
                end = blank.end()
            cuts.append((start, end))
            previous, was_whole = run[-1], is_whole
        return cuts

    def _cut(self, first: int, last: int) -> tuple[int, int, bool]:
        """The span for sentences of one paragraph, and whether it is whole lines."""
        text, start, end = self.text, self.passages[first].start, self.passages[last].end
        before = self.passages[first - 1].end if first - 1 in self.carried else 0
        after = self.gap_after(last)[1]
        if self.continues(last + 1):
            return start, after, False
        if self.continues(first):
            return before, end, False
        line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text)
        margins = text[line_start:start] + text[end:line_end]
        if line_start < before or line_end > after or margins.count("<!--") != margins.count("-->"):
            return start, end, False
        above, below = (
            _FENCE_ABOVE.search(text, before, line_start),
            _FENCE_BELOW.match(text, line_end, after),
        )
        if above and below and (self.passages[first].form == "code" or self.passages[first].fenced):
            return above.start(), below.end(), True
        return line_start, line_end, True

    def _runs(self, positions: Iterable[int]) -> list[list[int]]:
        runs: list[list[int]] = []
        for position in positions:
            if runs and runs[-1][-1] == position - 1 and self.continues(position):
                runs[-1].append(position)
            else:
                runs.append([position])
        return runs

    def paragraphs(self, positions: Iterable[int]) -> list[list[int]]:
        """The positions, in runs that each lie in one paragraph, list item or turn."""
        return self._runs(sorted(positions))


class EditedPassages(Sequence[Passage]):
    """A source's passages with the reviewer's words in them. One that was deleted has none."""

    def __init__(self, source: SourceText, log: ReviewLog) -> None:
        self._source, self._log = source, log

    def __len__(self) -> int:
        return len(self._source.passages)

    @overload
    def __getitem__(self, at: int) -> Passage: ...
    @overload
    def __getitem__(self, at: slice) -> list[Passage]: ...
    def __getitem__(self, at: int | slice) -> Passage | list[Passage]:
        if isinstance(at, slice):
            return [self[position] for position in range(len(self))[at]]
        passage, words = self._source.passages[at], self._source.words(at, self._log.splices)
        if holds(self._log.deleted, at):
            words = ""
        return passage if words is None else replace(passage, text=words, cells=())


def spliced(text: str, start: int, end: int, splices: Iterable[Splice], *, closed: bool = False) -> str:
    """A span of `text` with the splices made. What is put in at its very end counts only if `closed`."""
    parts, done = [], start
    closed = closed or end == len(text)
    for splice in splices:
        parts.append(text[done : max(done, min(splice.start, end))])
        if start <= splice.start < end or (closed and splice.start == splice.end == end):
            parts.append(splice.text)
        done = max(done, min(splice.end, end))
    return "".join(parts) + text[done:end]


def holds(positions: Sequence[int], position: int) -> bool:
    """Whether a position is in a sorted list."""
    at = bisect_left(positions, position)
    return at < len(positions) and positions[at] == position


def _near(splices: Sequence[Splice], start: int, end: int) -> Sequence[Splice]:
    low = bisect_left(splices, start, key=lambda splice: splice.end)
    return splices[low : bisect_right(splices, end, low, key=lambda splice: splice.start)]


def _swallows(cut: Splice, splice: Splice) -> bool:
    if splice.start == splice.end and "\n" in splice.text:
        return cut.start < splice.start < cut.end
    return cut.start <= splice.start and splice.end <= cut.end


def rewritten(
    text: str, splices: Sequence[Splice], start: int, end: int, new: str, as_lines: bool
) -> list[Splice]:
    """`splices`, changed so that the span reads `new`. What stays the same keeps its bytes.

    `as_lines` says that `new` stands for all that `spliced` gives for the span, not for a passage's words.
    """
    kept = []
    for splice in splices:
        if splice.start == splice.end:
            if as_lines:
                is_inside = start <= splice.start < end or splice.start == end == len(text)
            else:
                is_inside = start < splice.start < end or (
                    splice.start in (start, end) and "\n" not in splice.text
                )
            if not is_inside:
                kept.append(splice)
        elif splice.end <= start or splice.start >= end:
            kept.append(splice)
        else:  # What it does outside the span stays.
            if splice.start < start:
                kept.append(splice.but(end=start))
            if splice.end > end:
                kept.append(Splice(start=end, end=splice.end))
    fresh = _differences(text[start:end], new, start)
    return sorted([*kept, *fresh], key=lambda splice: (splice.start, splice.end))


def _differences(old: str, new: str, offset: int) -> Iterator[Splice]:
    """Line by line and then word by word, so that each change stays inside the passage that it is about."""
    if "\n" not in new:
        yield from _word_differences(old, new, offset)
        return
    # With an end to the last line, one that is added after it is a whole line too.
    old_lines, new_lines = (re.findall(r"[^\n]*\n", f"{text}\n") for text in (old, new))
    starts, end = [offset, *(offset + size for size in accumulate(map(len, old_lines)))], offset + len(old)
    for first, last, lines in _changes(old_lines, new_lines, old_lines):
        for at, line in zip_longest(range(first, last), lines):
            if at is not None and line is not None:
                yield from _word_differences(old_lines[at][:-1], line[:-1], starts[at])
            elif at is not None and last < len(old_lines):
                yield Splice(start=starts[at], end=starts[at + 1])
            elif at is not None:  # The last line has no end of its own, so these go with the one before them.
                yield Splice(start=max(offset, starts[at] - 1), end=starts[at + 1] - 1)
            elif starts[last] > end:
                yield Splice(start=end, end=end, text=f"\n{line[:-1]}")
            else:
                yield Splice(start=starts[last], end=starts[last], text=line)


def _word_differences(old: str, new: str, offset: int) -> Iterator[Splice]:
    tokens = _TOKEN.findall(old)
    starts = [offset, *(offset + size for size in accumulate(map(len, tokens)))]
    # The reviewer sees wrapped lines joined, so a space stands for the line break that was there.
    unwrapped = [" " if "\n" in token else token for token in tokens]
    for first, last, words in _changes(tokens, _TOKEN.findall(new), unwrapped):
        yield Splice(start=starts[first], end=starts[last], text="".join(words))


def _changes(old: list[str], new: list[str], seen_as: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Each run of `old` that differs, and what takes its place."""
    from difflib import SequenceMatcher

    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if seen_as[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if seen_as[-1 - at] != new[-1 - at]), shorter - head)
    before, after = seen_as[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(before), len(after)) > _MOST_COMPARED:
        yield head, head + len(before), after
        return
    for tag, low, high, new_low, new_high in SequenceMatcher(str.isspace, before, after, False).get_opcodes():
        if tag != "equal":
            yield head + low, head + high, after[new_low:new_high]


def passage_keys(passages: Sequence[Passage]) -> list[str]:
    """For each passage, a hash of its words and of what stands over it. No secret goes into one."""
    replacer = redactor(find_secrets("\n".join(passage.text for passage in passages)))
    # A title often holds the day's date, and a new one must not make all the rest new.
    first = next((passage for passage in passages if passage.form == "heading"), None)
    has_title = first is not None and first.level == 1 and _is_alone(first, passages)
    keys, counts = [], Counter[str]()
    for passage in passages:
        marks = f"{passage.speaker} {passage.is_live}"
        words = "\0".join([*passage.headings[has_title:], passage.lead_in, passage.text])
        key = short_hash(marks, " ".join(replacer.replace(words).split()))
        counts[key] += 1
        keys.append(key if counts[key] == 1 else f"{key}-{counts[key]}")
    return keys


def _is_alone(title: Passage, passages: Collection[Passage]) -> bool:
    return not any(each.form == "heading" and each.level == 1 and each is not title for each in passages)


def short_hash(*texts: str) -> str:
    return blake2s("\0".join(texts).encode("utf-8", "replace"), digest_size=8).hexdigest()
