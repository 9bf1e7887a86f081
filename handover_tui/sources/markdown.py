"""Cuts Markdown or plain text into passages, by structure alone.

Lines are gathered into blocks, each block is put under its heading, lead-in or list item, and prose is cut
into sentences. A CommonMark library won't do here: it gives no offsets, runs lines together that their writer
meant to stand apart, and takes all that follows an unclosed fence for code.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from typing import Literal

from handover_tui.text.markup import leads_in, split_label, without_bold
from handover_tui.text.passages import Form, Passage
from handover_tui.text.sentences import is_unspaced, split_sentences

LONGEST_SENTENCE = 2000
"""Characters. A longer one is cut between words, so that no reader has to skip any of it."""
PLAIN_HEADING = 7
"""The level of a heading that plain text marks in its own way, as with capitals."""

_MARGIN = re.compile(r"(?:[ \t\ufeff]*+>[ ]?)*+")
_FENCE = re.compile(r"(?:[-*+] +|\d{1,3}[.)] +)?(`{3,}+(?=[^`]*+$)|~{3,}+(?=[^~]*+$))\s*+(\S*)")
_HEADING = re.compile(r"(#{1,6})(?:[ \t\u3000]+|$)")
_MARKDOWN_HEADING = re.compile(r"^#{2,6} ", re.MULTILINE)
_RULER = re.compile(r"[=\-_~─━═*#]{3,}|(?:[-*_] ){2,40}[-*_]")
_MARKER = re.compile(
    r"(?:[-*+](?:\s+|$)|[•‣◦▪●○■□☐・]\s*|[→–] +|\(?[a-z]\) +|(?P<number>\(?\d{1,9}[.)]\s+|\d\d?[、．）]\s*))"
)
_BOX = re.compile(r"\[([ xX])\](?:\s+|$)")
_SYMBOLS = tuple("✅❌⚠⛔🚫☑✓✔✗※")
_TABLE_RULER = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+")
_CELL_WALL = re.compile(r"(?<!\\)\|")
_FIELD = re.compile(r"[\w-]{1,40}:(?: |$)")
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{1,40})>|\[![A-Za-z]{3,12}\]")
_HTML_TAGS = ("details", "summary", "div", "br", "hr", "table", "tr", "td", "ul", "ol", "li", "pre", "code")
_STRUCK = re.compile(r"`[^`]{1,400}`|(?P<struck>~~(?=\S)[^~]++(?:~[^~]++)*+~~|<(del|s)>.{1,2000}?</\2>)")
_STOPS = tuple(".!?。！？")
_BEFORE_WORDS = "*_ .)0123456789ABCDEFGH"
_NARROWEST_WRAP = 60
_LONGEST_NAME = 200

# The wrapping that Claude Code gives a compaction summary.
_PREAMBLE = "This session is being continued from a previous conversation"
_HOST_WORDS = re.compile(
    rf"{_PREAMBLE}.{{0,200}}?(?:summarized below:|portion of the conversation\.)\s*"
    r"|(?:Please c|C)ontinue the conversation from where.*"
    r"|If you need specific details from before compaction.{0,200}?(?=read the full transcript)"
)
_SUMMARY_SECTION = re.compile(
    r"(?im)^(?:#{1,3} )?(?:\*\*)?\d{1,2}\. (?:\*\*)?(primary request and intent|key technical concepts"
    r"|files and code sections|errors and fixes|problem solving|all user messages|pending tasks|current work"
    r"|optional next steps?)[:*]{0,4} ?"
)


def note_passages(text: str, name: str, *, typed: bool = False) -> list[Passage]:
    """The passages of a note, in order and without overlap. Only markup and space lie between them.

    `typed` is for a message in a chat, where the end of a line ends a sentence and only `#` makes a heading.
    """
    blocks = _Blocks(text, typed).blocks
    _nest(blocks)
    return [passage for block in blocks for passage in _passages(block, name)]


def ref_to(name: str, first: int, last: int) -> str:
    return f"{name}:{first}" if first == last else f"{name}:{first}-{last}"


def gap_between(before: str, after: str) -> str:
    """What a line break stood for: nothing in scripts without spaces."""
    return "" if is_unspaced(before.rstrip("*")[-1:]) and is_unspaced(after.lstrip("*")[:1]) else " "


@dataclass(slots=True)
class _Line:
    """A line, or the part of one that is inside or outside a comment, without its margin."""

    text: str
    number: int
    start: int
    indent: int = 0
    quoted: bool = False
    breaks: bool = False
    """It ends in Markdown's hard line break."""
    zone: Literal["prose", "code", "field", "fenced", "comment", "host"] = "prose"

    def part(self, start: int, end: int | None = None) -> "_Line":
        text = self.text[start:end]
        at = self.start + start + len(text) - len(text.lstrip())
        return _Line(text.strip(), self.number, at, self.indent, self.quoted, self.breaks, self.zone)


def _lines(text: str) -> list[_Line]:
    lines, start = [], 0
    for number, raw in enumerate(text.split("\n"), 1):
        margin = match.end() if ">" in raw and (match := _MARGIN.match(raw)) else 0
        at = len(raw) - len(raw[margin:].lstrip("\ufeff").lstrip())
        indent = len(raw[margin:at].expandtabs(4))
        breaks = raw.rstrip("\r").endswith(("  ", "\\"))
        lines.append(_Line(raw[at:].rstrip(), number, start + at, indent, bool(margin), breaks))
        start += len(raw) + 1
    _mark_front_matter(lines)
    _mark_fences(lines)
    return list(_with_comments_apart(lines))


def _mark_front_matter(lines: list[_Line]) -> None:
    texts = [line.text for line in lines[:200]]
    if texts[0] == "---" and "---" in texts[2:] and _FIELD.match(texts[1]):
        end = texts.index("---", 2)
        lines[0].text = lines[end].text = ""
        for line in lines[1:end]:
            line.zone = "field"


def _mark_fences(lines: list[_Line]) -> None:
    """Blanks the fences, and marks what is between them as code or as fenced prose."""
    fences = [(at, mark) for at, line in enumerate(lines) if (mark := _FENCE.match(line.text))]
    opened: list[tuple[int, re.Match[str]]] = []
    for at, mark in fences:
        outer = opened[-1][1] if opened else None
        in_code = outer is not None and not _holds_markdown(outer)
        if outer and mark[1].startswith(outer[1]) and not mark[2] and not mark.start(1):
            first = opened.pop()[0]
            inside = lines[first + 1 : at]
            is_prose = _holds_markdown(outer) or (outer[2] in ("", "text", "txt") and _is_prose(inside))
            _mark(inside, "fenced" if is_prose else "code")
        elif outer and in_code and mark[1] == outer[1]:
            # A second opening shows that the first was never closed.
            _mark_unclosed(lines, opened.pop()[0], at)
            opened.append((at, mark))
        elif in_code or (outer and _holds_markdown(mark) and len(opened) > 3):
            continue
        else:
            opened.append((at, mark))
        # More than a language's name after a fence is text.
        names_language = mark.end() == len(lines[at].text) and mark[2].isascii() and len(mark[2]) < 20
        lines[at] = lines[at].part(mark.end() if names_language else mark.start(2))
    if opened and not _holds_markdown(opened[-1][1]):
        _mark_unclosed(lines, opened[-1][0], len(lines))


def _holds_markdown(fence: re.Match[str]) -> bool:
    return fence[2].lower() in ("markdown", "md", "prompt")


def _is_prose(lines: list[_Line]) -> bool:
    filled = [line.text for line in lines if line.text]
    ends = sum(text.endswith((".", "。")) and not text.startswith(("#", "/", "$")) for text in filled)
    return 5 * ends >= len(filled) or sum(text.startswith("## ") for text in filled) > 1


def _mark(lines: list[_Line], zone: Literal["code", "fenced"]) -> None:
    for line in lines:
        if line.zone == "prose":
            line.zone = zone


def _mark_unclosed(lines: list[_Line], fence: int, end: int) -> None:
    """The code is taken to end at the first blank line or heading."""
    for at in range(fence + 1, end):
        if not lines[at].text or lines[at].text.startswith("##"):
            return
        lines[at].zone = "code"


def _with_comments_apart(lines: list[_Line]) -> Iterator[_Line]:
    last_close = max((line.number for line in lines if "-->" in line.text), default=0)
    inside = False
    for line in lines:
        if line.zone == "code" or not (inside or "<!--" in line.text):
            yield line
            continue
        start = 0
        for mark in re.finditer(r"`[^`]{1,400}`|<!--|-->|$", line.text):
            opens = mark[0] == "<!--" and not inside and line.number <= last_close
            if opens or (mark[0] == "-->" and inside) or not mark[0]:
                piece = line.part(start, mark.start())
                piece.zone = "comment" if inside else line.zone
                if piece.text or not line.text:
                    yield piece
                start, inside = mark.end(), inside != bool(mark[0])


@dataclass(eq=False, slots=True)
class _Block:
    """A heading, paragraph, list item, table row, code block or field."""

    form: Form
    lines: list[_Line]
    text: str
    starts: list[int]
    """Where each line starts in `text`."""
    number: int
    level: int = 0
    listed: Literal["bullet", "number"] | None = None
    box: str = ""
    cells: tuple[tuple[str, str], ...] = ()
    parent: "_Block | None" = None
    headings: tuple[str, ...] = ()
    passages: list[Passage] = field(default_factory=list)

    def place(self, offset: int) -> tuple[int, int]:
        """The line number and the offset in the note of a character of `text`."""
        at = max(0, bisect_right(self.starts, offset) - 1)
        return self.lines[at].number, self.lines[at].start + offset - self.starts[at]


class _Blocks:
    """Gathers a text's lines into blocks, and nests those of lists by their indents."""

    def __init__(self, text: str, typed: bool) -> None:
        self.blocks: list[_Block] = []
        self._text, self._typed = text, typed
        self._is_summary = text.lstrip().startswith(_PREAMBLE) or len(_SUMMARY_SECTION.findall(text)) > 3
        # Plain text indents whatever it likes, and marks its headings in its own ways.
        self._is_plain = not self._is_summary and not _MARKDOWN_HEADING.search(text)
        self._items: list[_Block] = []
        self._run: list[_Line] = []
        self._columns: list[str] = []
        for zone, group in groupby(_lines(text), key=lambda line: line.zone):
            lines = list(group)
            if zone == "code":
                self._code(lines)
            elif zone == "field":
                self._fields(lines)
            else:
                for line in lines:
                    self._line(line)
                self._end_run()

    def _add(self, form: Form, lines: list[_Line], gaps: list[str] | None = None) -> _Block:
        if gaps is None:
            gaps = [gap_between(one.text, other.text) for one, other in pairwise(lines)]
        pieces = [line.text + gap for line, gap in zip(lines, [*gaps, ""], strict=True)]
        block = _Block(
            form, lines, "".join(pieces), [0, *accumulate(map(len, pieces[:-1]))], len(self.blocks)
        )
        while self._items and (form == "heading" or self._items[-1].lines[0].indent >= lines[0].indent):
            self._items.pop()
        block.parent, block.level = self._items[-1] if self._items else None, len(self._items)
        self.blocks.append(block)
        return block

    def _heading(self, line: _Line, level: int) -> None:
        self._end_run()
        if len(line.text) > LONGEST_SENTENCE:
            self._add("sentence", [line])
        elif line.text:
            self._add("heading", [line]).level = level

    def _fields(self, lines: list[_Line]) -> None:
        for line in lines:
            if line.text:
                self._add("field", [line])

    def _code(self, lines: list[_Line]) -> None:
        if filled := [line for line in lines if line.text]:
            # Code keeps the line breaks and indents that it has in the note.
            ends = [line.start + len(line.text) for line in filled]
            self._add(
                "code",
                filled,
                [self._text[end : line.start] for end, line in zip(ends, filled[1:], strict=False)],
            )

    def _line(self, line: _Line) -> None:
        text = line.text
        if self._columns and "|" in text and not _HEADING.match(text):
            self._row(line)
            return
        self._columns = []
        if not text:
            self._end_run()
        elif self._is_summary and self._summary_line(line):
            return
        elif self._is_indented_code(line):
            self._run.append(line)
        elif heading := _HEADING.match(text):
            closed = text.rstrip("#")
            end = len(closed) if closed.endswith(" ") else None
            self._heading(line.part(heading.end(), end), len(heading[1]))
        elif self._run and "|" in self._run[-1].text and _TABLE_RULER.fullmatch(text):
            names = self._run.pop()
            self._end_run()
            self._row(names)
            self._columns = [name.strip("*# ")[:80] for name in _CELL_WALL.split(_inside_walls(names).text)]
        elif _RULER.fullmatch(text):
            if len(self._run) == 1 and text[0] in "=-" and _can_be_underlined(self._run[0].text):
                self._heading(self._run.pop(), 1 if text[0] == "=" else 2)
            self._end_run()
        elif tag := _TAG.fullmatch(text):
            self._end_run()
            if tag[2] and not tag[1] and tag[2].lower() not in _HTML_TAGS:
                self._heading(line.part(1, -1), 1)
        else:
            if self._run and self._interrupts(line):
                self._end_run()
            self._run.append(line)

    def _summary_line(self, line: _Line) -> bool:
        """Takes a line that is the host's wrapping, or the name of one of its sections."""
        if host := _HOST_WORDS.match(line.text):
            self._end_run()
            self._add("sentence", [line.part(0, host.end())]).lines[0].zone = "host"
            if host[0].startswith("If"):
                self._fields([line.part(host.end())])  # Where the transcript is.
            else:
                self._line(line.part(host.end()))
        elif line.text.strip("*#<>: ").lower() in ("analysis", "summary") and not line.indent:
            self._heading(
                line.part(len(line.text) - len(line.text.lstrip("*#< ")), len(line.text.rstrip("*>:"))), 1
            )
        elif not line.indent and (section := _SUMMARY_SECTION.match(line.text)):
            self._heading(line.part(*section.span(1)), 2)
            self._line(line.part(section.end()))
        else:
            return False
        return True

    def _is_indented_code(self, line: _Line) -> bool:
        first = self._run[0] if self._run else line
        return (
            not self._is_plain
            and not self._items
            and min(first.indent, line.indent) >= 4
            and not _MARKER.match(first.text)
        )

    def _interrupts(self, line: _Line) -> bool:
        """Whether a line starts a block, though no blank line comes before it."""
        before = self._run[-1]
        if line.quoted > before.quoted or self._is_indented_code(before):
            return True
        marker = _MARKER.match(line.text)
        if not marker:
            return bool(_BOX.match(line.text)) or line.text.startswith(_SYMBOLS)
        if marker["number"] and len(marker["number"].strip()) > 3:
            return bool(_MARKER.match(self._run[0].text))  # Otherwise a wrapped sentence ends in a figure.
        return not (line.text.startswith("→") and "→" in before.text[1:])  # A wrapped chain of steps.

    def _row(self, line: _Line) -> None:
        line = _inside_walls(line)
        if len(line.text) > LONGEST_SENTENCE:
            self._add("sentence", [line])
        elif line.text.strip("| "):
            # A `|` inside code makes more cells than there are columns.
            cells = (
                _CELL_WALL.split(line.text, len(self._columns) - 1) if len(self._columns) > 1 else [line.text]
            )
            self._add("row", [line]).cells = tuple(zip(self._columns, map(str.strip, cells), strict=False))

    def _end_run(self) -> None:
        """Makes blocks of the lines that have run on. Only wrapped ones are joined."""
        if not self._run:
            return
        is_code = self._is_indented_code(self._run[0])
        run, self._run = self._run, []
        if is_code:
            self._code(run)
            return
        if self._is_plain and not self._typed and _is_plain_heading(run[0], run[1] if len(run) > 1 else None):
            self._heading(run.pop(0), PLAIN_HEADING)
        width = max(_NARROWEST_WRAP, min(100, max((_width(line.text) for line in run), default=0)))
        start = 0
        for end in range(1, len(run) + 1):
            if end == len(run) or self._typed or _stands_apart(run[end - 1], run[end].text, width):
                self._paragraph(run[start:end])
                start = end

    def _paragraph(self, lines: list[_Line]) -> None:
        first, listed = lines[0], None
        marker = _MARKER.match(first.text)
        if marker or first.text.startswith(_SYMBOLS) or _BOX.match(first.text):
            listed = "number" if marker and marker["number"] else "bullet"
        first = first.part(marker.end()) if marker else first
        box = _BOX.match(first.text)
        lines = [line for line in (first.part(box.end()) if box else first, *lines[1:]) if line.text]
        if not lines:
            return
        block = self._add("sentence", lines)
        if listed:
            block.listed, block.box = "number" if listed == "number" else "bullet", box[1] if box else ""
            self._items.append(block)


def _inside_walls(line: _Line) -> _Line:
    return line.part(line.text.startswith("|"), -1 if line.text.endswith("|") else None)


def _can_be_underlined(text: str) -> bool:
    """A `---` right under a sentence is meant as a rule, whatever CommonMark says."""
    return len(text) < 80 and not text.endswith(_STOPS) and ":**" not in text and not _MARKER.match(text)


def _is_plain_heading(line: _Line, following: _Line | None) -> bool:
    """A few words that are framed, in capitals, or above a line that starts afresh."""
    name = line.text.strip("=-*#[]【】_:： ")
    if not name or len(name) > 48 or name.endswith(_STOPS) or ":" in name or "：" in name:
        return False
    if line.text.startswith(("==", "--", "【")) and line.text.endswith(("==", "--", "】")):
        return True
    if _MARKER.match(line.text) or not name.replace(" ", "").isalpha() or name[0].islower():
        return False
    if name.isupper():
        return len(name) > 3 and name.count(" ") < 4
    is_short = name.count(" ") < 3 and _width(name) < 24 and not leads_in(line.text)
    return is_short and not (following and following.indent <= line.indent and _carries_on(following.text))


def _carries_on(text: str) -> bool:
    """Whether a line starts as no sentence does: in lower case, in hiragana, or with `#42`."""
    return text[0].islower() or "ぁ" <= text[0] <= "ゖ" or (text[0] == "#" and text[1:2].isdigit())


def _width(text: str) -> int:
    return len(text) if text.isascii() else (len(text) + len(text.encode("utf-8", "replace"))) // 2


def _stands_apart(before: _Line, text: str, width: int) -> bool:
    label = split_label(text).label
    after_label = bool(label) and bool(split_label(before.text).label)
    if before.breaks:
        return True
    if (
        label
        and not label[0].islower()
        and (
            text.startswith("**") or (label.count(" ") < 2 and (after_label or before.text.endswith(_STOPS)))
        )
    ):
        return True
    if _carries_on(text) or before.text.endswith((",", "、", "，", "(", "/", "—", "+")) or text[0] == "→":
        return after_label
    # A wrapped line is full: the next word would not have fitted on it.
    word = text[: text.find("`", 1) + 1] if text.startswith("`") else ""
    return _width(before.text) + _width(word or text.partition(" ")[0][:30]) < width * 0.75


def _nest(blocks: list[_Block]) -> None:
    """Puts each block under its heading, or under a lead-in such as "Never touch:" that comes before it."""
    headings: list[_Block] = []
    path: tuple[str, ...] = ()
    lead_ins: dict[_Block | None, tuple[_Block, _Block | None]] = {}
    """By the item that holds it: a lead-in, and the last block that it has taken."""
    for block in blocks:
        # A heading inside a comment or a fence does not outlast it.
        while headings and headings[-1].lines[0].zone == "comment" != block.lines[0].zone:
            headings.pop()
            path = path[:-1]
        if block.form == "heading":
            while (
                headings
                and headings[-1].level >= block.level
                and (block.lines[0].zone != "comment" or headings[-1].lines[0].zone == "comment")
            ):
                headings.pop()
            block.parent, block.headings = headings[-1] if headings else None, path[: len(headings)]
            headings.append(block)
            path = (*block.headings, without_bold(block.text[:_LONGEST_NAME]))
            lead_ins.clear()
            continue
        holder, block.headings = block.parent, path
        lead_in, last = lead_ins.pop(holder, (None, None))
        if lead_in and _belongs(block, last):
            block.parent, lead_ins[holder] = lead_in, (lead_in, block)
        elif (
            block.form == "sentence"
            and not block.listed
            and block.lines[0].zone != "comment"
            and leads_in(block.text)
        ):
            lead_ins[holder] = (block, None)
        block.parent = block.parent or (headings[-1] if headings else None)


def _belongs(block: _Block, last: _Block | None) -> bool:
    """Whether a lead-in reaches as far as this block."""
    is_paragraph = block.form == "sentence" and not block.listed
    if is_paragraph and (leads_in(block.text) or 0 < len(split_label(block.text).label.split()) < 3):
        return False
    if last is None:
        return True
    same_form = (block.form, bool(block.listed)) == (last.form, bool(last.listed))
    return same_form and (not is_paragraph or block.lines[0].number == last.lines[-1].number + 1)


def _passages(block: _Block, name: str) -> list[Passage]:
    above = block.parent.passages if block.parent else []
    lead_in = ""
    if block.parent and block.parent.form != "heading":
        lead_in = above[-1 if leads_in(above[-1].text) else 0].text
    zone = block.lines[0].zone
    is_ticked = block.box in ("x", "X") or (not block.box and bool(above) and above[0].ticked)
    is_under_struck = bool(above) and above[0].struck and above[-1].struck
    for start, end, struck in _spans(block):
        (first, at), (last, to) = block.place(start), block.place(end - 1)
        passage = Passage(
            text=block.text[start:end],
            ref=ref_to(name, first, last),
            form=block.form,
            speaker="machine" if zone == "host" else "author",
            start=at,
            end=to + 1,
            block=block.number,
            listed=block.listed,
            headings=block.headings,
            lead_in=lead_in,
            struck=struck or is_under_struck,
            ticked=is_ticked,
            commented=zone == "comment",
            lines=(first, last),
            parent=block.parent.number if block.parent else None,
            level=block.level,
            cells=block.cells,
            unticked=block.box == " ",
            quoted=block.lines[0].quoted,
            fenced=zone == "fenced",
        )
        block.passages.append(passage)
    return block.passages


def _spans(block: _Block) -> Iterator[tuple[int, int, bool]]:
    """The place of each passage in the block's text, and whether it is struck out."""
    text = block.text
    may_strike = block.form != "code" and ("~~" in text or "</" in text)
    struck = [mark.span() for mark in _STRUCK.finditer(text) if mark["struck"]] if may_strike else []
    if block.form != "sentence":
        # A row or a heading may have a number or a symbol before its words.
        yield 0, len(text), bool(struck) and sum(map(str.isalpha, text[: struck[0][0]])) < 3
        return
    for start, end in split_sentences(text):
        at = bisect_right(struck, (end - len(text[start:end].lstrip(_BEFORE_WORDS)), len(text)))
        struck_to = struck[at - 1][1] if at else 0
        is_struck = bool(at) and start <= struck_to + 1
        rest = text[max(start, struck_to) : end].lstrip() if is_struck else ""
        # What follows is either a remark, as in "~~Use npm~~ (lifted)", or a sentence of its own.
        if rest[:1].isupper() and rest[1:2].islower() and " " in rest:
            if start < struck_to:
                yield start, struck_to, True
            start, is_struck = end - len(rest), False
        while end - start > LONGEST_SENTENCE:
            cut = _last_pause(text, start, start + LONGEST_SENTENCE)
            yield start, start + len(text[start:cut].rstrip()), is_struck
            start = cut
            while text[start].isspace():
                start += 1
        yield start, end, is_struck


def _last_pause(text: str, start: int, end: int) -> int:
    pauses = (text.rfind(mark, (start + end) // 2, end) for mark in ("; ", ", ", "、", "，", " "))
    return next((pause + 1 for pause in pauses if pause >= 0), end)
