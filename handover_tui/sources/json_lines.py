"""Streams a JSON Lines log, skipping and counting what can't be read."""

import codecs
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from pydantic_core import from_json

from handover_tui.sources.source import Progress
from handover_tui.system.limits import MAX_DOCUMENT_BYTES
from handover_tui.text.decoding import decode_line
from handover_tui.text.json_input import loads_leniently, without_slips

NOT_JSON = "not valid JSON"
_FRAMING = re.compile(rb"```\w*|//.*")
_LINES_SEEN = 4
_OBJECT = re.compile(rb'\{"')
_MOST_GLUE_TRIALS = 5000
_MARK_EVERY = 1 << 17
_MOST_BEYOND_MENDING = 1000
"""Mending is slow, so it stops in a file where it has failed this often."""


def _is_framing(line: bytes) -> bool:
    """A fence or a comment, which somebody put around a log."""
    return bool(_FRAMING.fullmatch(line.removeprefix(codecs.BOM_UTF8).strip()[:200]))


def is_json_lines(stream: BinaryIO) -> bool:
    """An object on one line, and another begun on the next. The first line may have lost its start."""
    lines: list[bytes] = []
    for _ in range(100):
        line = stream.readline(MAX_DOCUMENT_BYTES)
        if not line or len(lines) == _LINES_SEEN:
            break
        if len(line) == MAX_DOCUMENT_BYTES:
            lines.append(line[:1])
            break
        line = line.removeprefix(codecs.BOM_UTF8).strip()
        if line and not _is_framing(line):
            lines.append(line[:1] + line.removesuffix(b",")[-1:])
            if lines[0][:1] != b"{" and lines[0][1:] != b"}":
                return False
    if lines[:1] == [b"{}"]:
        return any(line.startswith(b"{") for line in lines[1:])
    return len(lines) > 2 and all(line == b"{}" for line in lines[1:3])


def _mended(line: bytes) -> Any:
    """The fast parser also refuses bad UTF-8, half a character and a trailing comma."""
    text = decode_line(line).strip().removesuffix(",")
    if not text.startswith("{") or not text.endswith("}"):
        return None
    return loads_leniently(text) or loads_leniently(without_slips(text))


def _unglued(line: bytes) -> tuple[list[dict[str, Any]], bool]:
    """The whole records at the end of a line, and whether they are all of it.

    After a crash, the next record is appended to the half-written one.
    """
    records: list[dict[str, Any]] = []
    end, opening = len(line), line[: line.find(b":") + 1]
    starts = [match.start() for match in _OBJECT.finditer(line)]
    for start in reversed(starts[-_MOST_GLUE_TRIALS:]):
        # An object after `:`, `,` or `[` is most likely a part of the torn record.
        if line[max(0, start - 9) : start].rstrip().endswith((b":", b",", b"[")) and not line.startswith(
            opening, start
        ):
            continue
        try:
            records.append(from_json(line[start:end]))
        except ValueError:
            continue
        end = start
    return records[::-1], not line[:end].strip()


class JsonLines:
    def __init__(self, opener: Callable[[], BinaryIO], size: int) -> None:
        self._opener, self.size = opener, size
        self._marks = [(1, 0)]
        """Line numbers with their offsets, from which a later read can start."""

    def records(
        self, skipped: Counter[str], before: int = 1, progress: Progress | None = None
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each object with its line number, from some line at or before `before`."""
        number, offset = self._marks[max(0, bisect_right(self._marks, (before, self.size)) - 1)]
        number, next_mark = number - 1, self._marks[-1][1] + _MARK_EVERY
        with self._opener() as stream:
            stream.seek(offset)
            # A running agent goes on writing; every read sees the file as it first was.
            while offset < self.size and (line := stream.readline(MAX_DOCUMENT_BYTES)):
                number += 1
                if offset >= next_mark:
                    self._marks.append((number, offset))
                    next_mark = offset + _MARK_EVERY
                    if progress:
                        progress(offset / self.size)
                offset += len(line)
                if len(line) == MAX_DOCUMENT_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = stream.readline(1 << 20)
                    offset = stream.tell()
                    skipped[f"longer than {MAX_DOCUMENT_BYTES >> 20} MB"] += 1
                    continue
                if line.isspace():
                    continue
                try:
                    record = from_json(line, cache_strings="keys")
                except ValueError:
                    record = _mended(line) if skipped[NOT_JSON] < _MOST_BEYOND_MENDING else None
                if type(record) is dict:
                    yield number, record
                elif not _is_framing(line):
                    glued, is_whole = (
                        _unglued(line) if skipped[NOT_JSON] < _MOST_BEYOND_MENDING else ([], False)
                    )
                    yield from ((number, each) for each in glued)
                    if not is_whole:
                        skipped[NOT_JSON] += 1
