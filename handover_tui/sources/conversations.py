"""A log or chat as a `Source`: finds its reader, drafts from its turns, and keeps them within reach."""

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, BinaryIO

from handover_tui.sources.json_lines import NOT_JSON, JsonLines
from handover_tui.sources.readers import readers
from handover_tui.sources.readers.base import Reader, Reading, Shape, tables
from handover_tui.sources.source import Conversation, ExcerptLine, Request, Source
from handover_tui.sources.turns import Turn, passages_of, place_of
from handover_tui.system.errors import HandoverError
from handover_tui.system.limits import MAX_DOCUMENT_BYTES, MAX_ITEMS
from handover_tui.text.display import counted, one_line

KEPT_IN_MEMORY = 8 << 20
"""A JSON Lines log up to this size keeps its turns; a larger one is read again when they are needed."""
_RECORDS_SNIFFED = 200
_LONGEST_QUOTE = 2000
_LINES_OF_CONTEXT = 12


class _Held:
    def __init__(self, name: str, turns: Iterable[Turn]) -> None:
        self._name, self.all = name, list(islice(turns, MAX_ITEMS + 1))
        if len(self.all) > MAX_ITEMS:
            raise HandoverError(f"{name} has more than {MAX_ITEMS:,} turns: split it")

    def turns(self) -> Iterator[Turn]:
        return iter(self.all)

    @cached_property
    def _in_order(self) -> list[Turn]:
        return sorted(self.all, key=lambda turn: turn.place)

    def excerpt(self, ref: str, context: int) -> list[ExcerptLine]:
        place, turns = place_of(ref), self._in_order
        if not ref.startswith(self._name):
            return []
        first = bisect_left(turns, place, key=lambda turn: turn.place)
        end = bisect_right(turns, place, key=lambda turn: turn.place)
        return _excerpt(turns[max(0, first - context) : end + context], place, context)


class _Streamed:
    def __init__(self, lines: JsonLines, reader: Reader, reading: Reading) -> None:
        self._lines, self._reader, self._reading = lines, reader, reading

    def turns(self, before: int = 1) -> Iterator[Turn]:
        reading = replace(self._reading, skipped=Counter(), notices=[])
        try:
            yield from self._reader.turns(self._lines.records(reading.skipped, before), reading)
        except OSError as error:
            raise HandoverError(f"{reading.name}: can't read it again: {error.strerror}") from None

    def excerpt(self, ref: str, context: int) -> list[ExcerptLine]:
        place = place_of(ref)
        if not place or not ref.startswith(self._reading.name):
            return []
        try:
            return _excerpt(self.turns(place - _LINES_OF_CONTEXT), place, context)
        except HandoverError:  # The log has been moved; the draft is still good.
            return []


def _excerpt(turns: Iterable[Turn], place: int, context: int) -> list[ExcerptLine]:
    before: deque[Turn] = deque(maxlen=context)
    quoted: list[Turn] = []
    after: list[Turn] = []
    for turn in turns:
        if turn.place > place and len(after) >= context:
            break
        (before if turn.place < place else quoted if turn.place == place else after).append(turn)
    if not quoted:
        return []
    shown = [*before, *quoted, *after]
    return [
        ExcerptLine(turn.label, _quote(turn.text), True)
        if turn.place == place
        else ExcerptLine(turn.label, one_line(turn.text, 200), False)
        for turn in shown
    ]


def _quote(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def from_lines(opener: Callable[[], BinaryIO], size: int, request: Request) -> Source | None:
    """None if the lines are not JSON after all."""
    lines, reading = JsonLines(opener, size), Reading(request.name)
    sample = [record for _, record in islice(lines.records(Counter()), _RECORDS_SNIFFED)]
    if not sample:
        return None
    reader = _lines_reader(sample, request)
    if reader is None:
        return _from_listed(lines, request)
    turns = reader.turns(lines.records(reading.skipped, progress=request.progress), reading)
    if size <= KEPT_IN_MEMORY or not reader.resumable:
        return _held(reader, reading, turns, request)
    return _source(reader, reading, turns, _Streamed(lines, reader, reading), request)


def from_records(document: object, request: Request) -> Source | None:
    """A JSON Lines log of one line, or one that was saved as a list."""
    records = tables(document) or tables([document])
    if reader := _lines_reader(records[:_RECORDS_SNIFFED], request):
        reading = Reading(request.name)
        return _held(reader, reading, reader.turns(enumerate(records, 1), reading), request)
    return None


def from_content(
    shape: Shape, content: Any, request: Request, reading: Reading | None = None
) -> Source | None:
    """A parsed document or a text; None if no reader knows it."""
    reader = next((each for each in readers(shape) if _suits(each, content, request)), None)
    if reader is None:
        return None
    if reader.conversations:
        found = reader.conversations(content)
        if not found:
            raise HandoverError(f"{request.name} holds no conversation: nothing was asked in it")
        content = found[request.choose([title for title, _ in found])][1]
    reading = reading or Reading(request.name)
    return _held(reader, reading, reader.turns(content, reading), request)


def _suits(reader: Reader, content: Any, request: Request) -> bool:
    if request.format_name is None:
        return reader.recognises(content)
    # A text reader makes something of any text; a JSON reader relies on the shape that it recognised.
    named = [each for each in readers(reader.shape) if each.turns is reader.turns]
    return reader.name == request.format_name and (
        reader.shape == "text" or any(each.recognises(content) for each in named)
    )


def _lines_reader(sample: list[dict[str, Any]], request: Request) -> Reader | None:
    votes = {reader: sum(map(reader.recognises, sample)) for reader in readers("lines", request.format_name)}
    best = max(votes, key=lambda reader: votes[reader], default=None)
    return best if best and votes[best] else None


def _from_listed(lines: JsonLines, request: Request) -> Source:
    """A message or a conversation to a line."""
    reading, source = Reading(request.name), None
    if lines.size <= MAX_DOCUMENT_BYTES:
        records = [record for _, record in islice(lines.records(reading.skipped), MAX_ITEMS + 1)]
        source = from_content("json", records, request, reading)
    if source is None and request.format_name:
        raise request.mismatch(f"in the format `{request.format_name}`")
    if source is None:
        raise HandoverError(
            f"{request.name} holds a JSON object on each line, but is not a log that can be read "
            "(Claude Code, Codex, Gemini CLI or a list of messages); a draft or record is one object"
        )
    return source


def _held(reader: Reader, reading: Reading, turns: Iterable[Turn], request: Request) -> Source:
    held = _Held(request.name, turns)
    if reader.kind is None:
        from handover_tui.judge.offline.support import is_support

        reader = reader._replace(kind="support" if is_support(list(passages_of(held.all))) else "log")
    return _source(reader, reading, held.all, held, request)


def _source(
    reader: Reader, reading: Reading, turns: Iterable[Turn], conversation: Conversation, request: Request
) -> Source:
    summary = ""
    support = request.as_support or reader.kind == "support"
    if support:
        from handover_tui.sources.support import draft_support

        drafted = draft_support(_Held(request.name, turns).all, reading, request)
    else:
        from handover_tui.sources.logs.draft import draft_log

        drafted, summary = draft_log(turns, reading, request)
    if reading.skipped:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in reading.skipped.items())
        unit = "line" if reader.shape == "lines" or NOT_JSON in reading.skipped else "message"
        reading.notices.insert(0, f"skipped {counted(reading.skipped.total(), unit)} ({causes})")
    note = "; ".join([f"drafted from {request.name} ({reader.name})", *reading.notices])
    return Source(
        request.name,
        reader.name,
        drafted.draft.logging("import", note, lossy=True),
        request.path,
        notices=tuple(f"{request.name}: {notice}" for notice in reading.notices),
        kind="support" if support else "log",
        conversation=conversation,
        summary=summary,
        passages=drafted.passages,
        verdicts=drafted.verdicts,
    )
