"""A note as sections of blocks, and the passages that are taken from them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from handover_tui.judge.offline.cues import command_verb, fold_said
from handover_tui.judge.offline.lexicon import Hit, find, words
from handover_tui.text.sentences import is_unspaced, split_sentences

BlockKind = Literal["heading", "paragraph", "item", "row", "code", "field"]

_LABEL = re.compile(
    r"\W{0,3}?(?:\*\*(?P<bold>[^*]{1,120}?)(?:[:：]\*\*|\*\* ?(?:[:：]|[—–-] |$))"
    r"|(?P<plain>\w[^:：`*.,;!?。、，]{0,40}?) ?(?::(?= |$)|：)|【(?P<bracket>[^】]{1,20})】) ?"
)
_BOLD = re.compile(
    r"(`[^`\n]{1,400}`|/\*\*(?!\w)|\*\*/(?=[\w*])|(?<!\S)\*\*(?!\S)|\d\*\*\d|\*\*k?w?args)|\*\*"
)


@dataclass(eq=False)
class Block:
    kind: BlockKind
    first: int
    """The number of its first line."""
    lines: list[str]
    """Its text on each line, without list and quote markers."""
    level: int = 0
    """A heading's level."""
    numbered: bool = False
    cells: list[tuple[str, str]] = field(default_factory=list)
    """A table row's cells, each with its column's name."""
    children: list["Block"] = field(default_factory=list)
    """What is nested in a list item, or follows a lead-in."""
    taken: dict[int, int] = field(default_factory=dict)
    """Where each passage that a pick has starts, by where it ends."""
    quoted: bool = False
    """Its words are in an item, even if they also stay in place, as those of a heading that leads in do."""

    def __post_init__(self) -> None:
        parts: list[str] = []
        self._starts: list[int] = []
        size = 0
        for line in self.lines:
            gap = "" if not parts else "\n" if self.kind == "code" else gap_between(parts[-1], line)
            parts.append(gap + line)
            self._starts.append(size + len(gap))
            size += len(parts[-1])
        self.text = "".join(parts)

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    def line_at(self, offset: int) -> int:
        return self.first + bisect_right(self._starts, offset) - 1

    def has_lost(self, sentence: "Passage") -> bool:
        """Whether a pick has the sentence. One whose label went as a lead-in is still there."""
        return sentence.end in self.taken or self.taken.get(len(self.text)) == 0

    @cached_property
    def whole(self) -> "Passage":
        return Passage(self, 0, len(self.text))

    @cached_property
    def sentences(self) -> list["Passage"]:
        if self.kind in ("row", "code", "field", "heading"):
            return [self.whole]
        return [Passage(self, start, end) for start, end in split_sentences(self.text)]

    @cached_property
    def labelled(self) -> "Labelled":
        if self.kind == "row" and len(self.cells) == 2:
            return Labelled(self.cells[0][1], self.cells[1][1])
        return Labelled("", self.text) if self.kind in ("row", "code") else split_label(self.text)

    @cached_property
    def body_start(self) -> int:
        """Where the text after its label starts."""
        return len(self.text) - len(self.labelled.body.lstrip())

    @cached_property
    def leads_in(self) -> bool:
        return self.text.rstrip("*_ ").endswith((":", "：")) or not self.labelled.body

    def family(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.family()


class Labelled(NamedTuple):
    label: str
    body: str


@dataclass(frozen=True)
class Passage:
    block: Block
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.block.text[self.start : self.end]

    @property
    def size(self) -> int:
        return self.end - self.start

    @cached_property
    def folded(self) -> str:
        return fold_said(self.text)

    @cached_property
    def hits(self) -> list[Hit]:
        return find("sentences", self.folded)

    @cached_property
    def command(self) -> str | None:
        return command_verb(self.text)

    def has(self, *tags: str) -> bool:
        return any(hit.tag in tags for hit in self.hits)

    def opens_with(self, tag: str) -> bool:
        return any(hit.tag == tag and hit.start < 4 for hit in self.hits)


@dataclass(eq=False)
class Section:
    heading: Block | None
    first: int
    last: int = 0
    blocks: list[Block] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.heading.text if self.heading else ""

    @property
    def level(self) -> int:
        return self.heading.level if self.heading else 0

    def all_blocks(self) -> Iterator[Block]:
        for block in self.blocks:
            yield from block.family()


def split_label(text: str) -> Labelled:
    """`**Status:** done` and `Status: done` both have the label `Status`."""
    match = _LABEL.match(text)
    if not match:
        return Labelled("", text)
    return Labelled(match["bold"] or match["plain"] or match["bracket"], text[match.end() :])


def gap_between(before: str, after: str) -> str:
    """What a line break stood for: nothing in scripts without spaces."""
    return "" if is_unspaced(before.rstrip("*")[-1:]) and is_unspaced(after.lstrip("*")[:1]) else " "


def without_bold(text: str) -> str:
    return _BOLD.sub(lambda match: match[1] or "", text)


def words_of(passages: Iterable[Passage]) -> str:
    """The passages on one line, word for word. Code keeps its lines."""
    text = ""
    before: Passage | None = None
    for passage in passages:
        block = passage.block
        if block.kind == "code":
            text += f"\n{passage.text}\n" if "\n" in passage.text else f" {passage.text}"
        elif block.kind == "row":
            text += _separator(before, passage) + row_words(block.cells)
        else:
            text += _separator(before, passage) + without_bold(passage.text)
        before = passage
    return text.strip()


def row_words(cells: list[tuple[str, str]]) -> str:
    if cells and cells[0][0].lower() in words("plain_columns"):
        cells = [("", cells[0][1]), *cells[1:]]
    return without_bold("; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell))


def _separator(before: Passage | None, after: Passage) -> str:
    if before is None:
        return ""
    if before.block is after.block:
        return after.block.text[before.end : after.start] if after.start - before.end < 2 else " "
    if before.text.rstrip("*_ ").endswith(tuple(":.;,!?：。")):
        return " "
    return ": " if before.block.kind == "heading" or after.block in before.block.children[:1] else "; "


def size_of(passages: Iterable[Passage]) -> int:
    return sum(passage.size for passage in passages)


def ref_to(name: str, first: int, last: int) -> str:
    return f"{name}:{first}" if first == last else f"{name}:{first}-{last}"
