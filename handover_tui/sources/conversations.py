"""A log or chat as a `Source`: finds its reader, drafts from its turns, and keeps them within reach."""

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from handover_tui.judge.protocol import Judge
from handover_tui.sources.json_lines import NOT_JSON, JsonLines
from handover_tui.sources.readers import readers
from handover_tui.sources.readers.base import UNKNOWN_RECORD, Reader, Reading, Shape, tables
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
_MOST_EARLIER_FILES = 500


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

    def turns(self, before: int = 1, skipped: Counter[str] | None = None) -> Iterator[Turn]:
        reading = replace(
            self._reading, skipped=Counter() if skipped is None else skipped, notices=[], unread=[]
        )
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


class _Joined:
    """A session that runs over several files, the earliest first."""

    def __init__(self, parts: list[Conversation]) -> None:
        self._parts = parts

    def turns(self) -> Iterator[Turn]:
        return chain.from_iterable(part.turns() for part in self._parts)

    def excerpt(self, ref: str, context: int) -> list[ExcerptLine]:
        return next(filter(None, (part.excerpt(ref, context) for part in self._parts)), [])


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
    lines, reading = JsonLines(opener, size), _reading(request)
    sample = _first_records(lines)
    if not sample:
        return None
    reader = _lines_reader(sample, request)
    if reader is None:
        return _from_listed(lines, request)
    turns = reader.turns(lines.records(reading.skipped, progress=request.progress), reading)
    own: Conversation = _Streamed(lines, reader, reading)
    if size <= KEPT_IN_MEMORY or not reader.resumable:
        own = _Held(request.name, turns)
        turns = own.turns()
    if earlier := _earlier_files(reader, sample, reading):
        # What is damaged in those files counts as well.
        turns = chain(*(part.turns(skipped=reading.skipped) for part in earlier), turns)
        own = _Joined([*earlier, own])
    return _source(reader, reading, turns, own, request)


def _reading(request: Request) -> Reading:
    return Reading(request.name, request.path, request.config.customer)


def _opener(path: Path) -> Callable[[], BinaryIO]:
    return lambda: path.open("rb")


def _first_records(lines: JsonLines) -> list[dict[str, Any]]:
    return [record for _, record in islice(lines.records(Counter()), _RECORDS_SNIFFED)]


def _earlier_files(reader: Reader, sample: list[dict[str, Any]], reading: Reading) -> list[_Streamed]:
    """The files in which the session began, before a rewind or a fork; the earliest first."""
    parts: dict[Path, _Streamed] = {}
    path = reading.path
    while sample and reader.earlier and (earlier := reader.earlier(sample, path)):
        path = earlier.path
        if (
            path is None
            or not path.is_file()
            or path in (reading.path, *parts)
            or len(parts) > _MOST_EARLIER_FILES
        ):
            reading.lacks_start = True
            reading.unread.append("the session began in another file, which was not found beside this one")
            break
        lines = JsonLines(_opener(path), earlier.size)
        parts[path], sample = _Streamed(lines, reader, Reading(path.name, path)), _first_records(lines)
    return list(parts.values())[::-1]


def from_records(document: object, request: Request) -> Source | None:
    """A JSON Lines log of one line, or one that was saved as a list."""
    records = tables(document) or tables([document])
    if reader := _lines_reader(records[:_RECORDS_SNIFFED], request):
        reading = _reading(request)
        return _held(reader, reading, reader.turns(enumerate(records, 1), reading), request)
    return None


def from_content(
    shape: Shape, content: Any, request: Request, reading: Reading | None = None
) -> Source | None:
    """A parsed document or a text; None if no reader knows it."""
    reader = next((each for each in readers(shape) if _suits(each, content, request)), None)
    if reader is None:
        return None
    reading = reading or _reading(request)
    if reader.conversations:
        found = reader.conversations(content)
        if not found:
            raise HandoverError(f"{request.name} holds no conversation: nothing was asked in it")
        index = request.choose([title for title, _ in found])
        content, reading.picked = found[index][1], str(index + 1) if len(found) > 1 else ""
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
    reading, source = _reading(request), None
    if lines.size <= MAX_DOCUMENT_BYTES:
        records = [record for _, record in islice(lines.records(reading.skipped), MAX_ITEMS + 1)]
        if len(records) > MAX_ITEMS:
            raise HandoverError(f"{request.name} has more than {MAX_ITEMS:,} lines: split it")
        source = from_content("json", records, request, reading)
    if source is None and request.format_name:
        raise request.mismatch(f"in the format `{request.format_name}`")
    if source is None:
        raise HandoverError(
            f"{request.name} holds a JSON object on each line, but is not a log that can be read "
            "(see `--from` for the formats); a draft or record is one object"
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
    support = request.as_support or reader.kind == "support"
    if support:
        from handover_tui.sources.support import draft_support

        drafted = draft_support(_Held(request.name, turns).all, reading, request)
    else:
        from handover_tui.sources.logs.draft import draft_log

        drafted = draft_log(turns, reading, request)
    notices, unread = [*reading.notices, *reading.unread], list(reading.unread)
    if reading.skipped:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in reading.skipped.items())
        unit = "line" if reader.shape == "lines" or NOT_JSON in reading.skipped else "message"
        notices.insert(0, f"skipped {counted(reading.skipped.total(), unit)} ({causes})")
        if reading.skipped.keys() - {UNKNOWN_RECORD}:
            unread.insert(0, notices[0])
    form = reader.name if support else f"{reader.name} log"
    note = "; ".join([f"drafted from {request.name} ({form})", *notices])
    unread = [f"{request.name}: {each}" for each in unread]
    draft = drafted.draft.logging("import", note, lossy=True)

    def redraft(part: Conversation, judge: Judge | None) -> Source:
        fresh = replace(reading, notices=[], unread=list(reading.unread), summaries=[])
        return _source(reader, fresh, part.turns(), part, replace(request, judge=judge or request.judge))

    return Source(
        request.name,
        reader.name,
        draft.but(review=draft.review.but(unread=[*draft.review.unread, *unread])),
        request.path,
        notices=tuple(f"{request.name}: {notice}" for notice in notices),
        kind="support" if support else "log",
        conversation=conversation,
        picked=reading.picked,
        summaries=reading.summaries,
        starts_mid_session=reading.lacks_start,
        unread=tuple(unread),
        passages=drafted.passages,
        verdicts=drafted.verdicts,
        secrets=reading.secrets,
        redraft=redraft,
    )
