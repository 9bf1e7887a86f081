"""Sign-off: writing the record with its note and its prompt, and filing it."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from handover_tui.outputs.note import note_for
from handover_tui.outputs.note_formats import desk_body
from handover_tui.outputs.prompt import render_prompt
from handover_tui.project import inbox
from handover_tui.project.records import Destination, set_aside_signed
from handover_tui.project.trust import remember_place, trust
from handover_tui.record.checks import run_checks
from handover_tui.record.model import Record
from handover_tui.record.planner import Plan
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.record.store import Store
from handover_tui.record.transforms import sign_off_of, support_case
from handover_tui.record.writer import seal
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import write_atomic
from handover_tui.system.folders import PROJECT_FOLDER


class RecordExistsError(HandoverError):
    """Another file has the record's name, perhaps since a moment ago."""


@dataclass(frozen=True)
class Exported:
    paths: Destination
    note: str
    prompt: str
    record: Record
    desk_body: Path | None = None
    """A support case's note in the form that the configured help desk takes."""
    notices: tuple[str, ...] = ()


def export(
    plan: Plan, previous: Record | None, path: Path, store: Path | None, config: Config, *, replace: bool
) -> Exported:
    paths, contents = Destination.of(path), Store.beside(path, store)
    written = seal(plan, previous)
    assembled = written.assembled
    _respect_other_signature(path, written.record)
    taken = RecordExistsError(f"{path} exists already, and is left as it is")
    if path.exists() and not replace:
        raise taken
    assembled.fill(contents)
    # The bytes and the store as a reader will meet them, not the objects that they came from.
    report = run_checks(json.loads(assembled.data), contents, previous)
    checked = CheckedRecord(path.name, report, contents).require_valid(HandoverError)
    note, prompt = note_for(checked, config).fitting().text, render_prompt(checked)
    body = desk_body(checked, config) if support_case(checked.record) else None
    body_path = path.with_name(path.name.removesuffix(".json") + body[0]) if body else None
    notices: list[str] = []
    if replace:
        set_aside_signed(path, notices.append)
    try:
        write_atomic(path, assembled.data + b"\n", replace=replace)
    except FileExistsError:
        raise taken from None
    try:
        write_atomic(paths.note, f"{note}\n".encode())
        write_atomic(paths.prompt, prompt.encode())
        if body and body_path:
            write_atomic(body_path, body[1].encode())
    except HandoverError:
        if not replace:  # Give the name back, so that the sign-off can be tried again.
            with contextlib.suppress(OSError):
                path.unlink()
        raise
    with contextlib.suppress(HandoverError):  # Untrusted is the safe side, and `trust` mends it.
        trust(report.payload_hash or "")
    return Exported(paths, note, prompt, checked.record, body_path, tuple(notices))


def _respect_other_signature(path: Path, record: Record) -> None:
    """A reviewer may replace their own record, but never a colleague's."""
    try:
        theirs = sign_off_of(read_record(path).record) if path.is_file() else None
    except HandoverError:
        return
    ours = sign_off_of(record)
    if theirs and ours and theirs.reviewer != ours.reviewer:
        raise HandoverError(
            f"{theirs.reviewer} signed {path.name} already: choose another path, or continue from it "
            "(C if it is in the project's folder, and otherwise --prior)"
        )


def make_findable(root: Path, record: Path) -> None:
    """Tell the hook about a record outside the project's folder. This never refuses."""
    with contextlib.suppress(HandoverError):
        if record.resolve().parent.parent != root.resolve() / PROJECT_FOLDER:
            remember_place(root, record)


def mark_signed(source: Path, stamp: str) -> None:
    """Take an item off its inbox's queue, provided that it is still the file that `stamp` describes."""
    file = inbox.File.at(source) if inbox.is_inbox(source.parent) else None
    if file and stamp == f"{file.modified_ns}:{file.size}":
        with contextlib.suppress(HandoverError):
            inbox.mark_done(file, "signed")
