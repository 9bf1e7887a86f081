"""The public Python API. Each function takes a path, or what an earlier call returned."""

from os import PathLike
from pathlib import Path
from typing import Any

from handover_tui.outputs.note import WORDS, note_of
from handover_tui.outputs.prompt import render_prompt
from handover_tui.record import hops, writer
from handover_tui.record.checks import Report, run_checks
from handover_tui.record.draft import Draft, parse_draft, with_ids
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.record.store import Store
from handover_tui.sources import Source, load
from handover_tui.system.config import load_config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import is_same_file

StrPath = str | PathLike[str]
DraftLike = Draft | dict[str, Any] | StrPath
RecordLike = Record | dict[str, Any] | StrPath


def read(path: StrPath) -> Draft:
    """The draft that a note, log, chat, draft or record gives."""
    return with_ids(_load(path).draft)


def write(
    draft: DraftLike,
    out: StrPath | None = None,
    *,
    store: StrPath | None = None,
    prior: RecordLike | None = None,
    keep_unsorted: bool = False,
    redact: bool = False,
    allow_empty: bool = False,
) -> Record:
    """Seal an unreviewed record, and save it if `out` is given. Refuses rather than lose anything."""
    verbatim, previous = True, None
    if isinstance(draft, str | PathLike):
        _keep_input(draft, out)
        source = _load(draft, store)
        if source.record:
            source.record.require_valid(HandoverError)
        draft, verbatim = source.draft, source.kind in ("draft", "record")
    elif not isinstance(draft, Draft):
        draft = parse_draft(draft)
    if prior is not None:
        from handover_tui.compare.continuation import continued

        _keep_input(prior, out)
        checked = _checked(prior, store)
        draft, previous = continued(draft, checked, verbatim=verbatim), checked.record
    written = writer.write(
        draft, previous=previous, allow_empty=allow_empty, keep_unsorted=keep_unsorted, redact=redact
    )
    if out is None:
        written.assembled.fill(Store.beside(None, _path(store)))
    else:
        written.save(Path(out), _path(store))
    return written.record


def validate(
    record: RecordLike, *, store: StrPath | None = None, previous: RecordLike | None = None
) -> Report:
    """Run the ten checks."""
    return _checked(record, store, None if previous is None else _checked(previous, store).record).report


def render(record: RecordLike, *, later_input: str | None = None, store: StrPath | None = None) -> str:
    """The prompt for the next agent. An invalid record is refused."""
    return render_prompt(_checked(record, store).require_valid(HandoverError), later_input=later_input)


def note(handoff: DraftLike | Record, *, words: int = WORDS, store: StrPath | None = None) -> str:
    """The escalation note, from a record or from anything that gives a draft."""
    if isinstance(handoff, str | PathLike):
        source = _load(handoff, store)
        return note_of(source.record or source.draft, words).text
    if isinstance(handoff, Record) or (isinstance(handoff, dict) and "S_exact" in handoff):
        return note_of(_checked(handoff, store), words).text
    return note_of(handoff if isinstance(handoff, Draft) else parse_draft(handoff), words).text


def hop(record: RecordLike, *, store: StrPath | None = None) -> Draft:
    """The next hop's draft, with the exact part copied."""
    return hops.next_hop(_checked(record, store))


def _load(path: StrPath, store: StrPath | None = None) -> Source:
    return load(Path(path), store=_path(store), config=load_config())


def _keep_input(given: object, out: StrPath | None) -> None:
    if out is not None and isinstance(given, str | PathLike) and is_same_file(Path(out), Path(given)):
        raise HandoverError(f"{out} is an input, and inputs are never changed: choose another `out`")


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def _checked(record: RecordLike, store: StrPath | None, previous: Record | None = None) -> CheckedRecord:
    if isinstance(record, str | PathLike):
        return read_record(Path(record), _path(store), previous)
    contents = Store.beside(None, _path(store))
    document = record.to_json() if isinstance(record, Record) else record
    return CheckedRecord("the record", run_checks(document, contents, previous), contents)
