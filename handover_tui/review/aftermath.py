"""What a sign-off changes besides its own files. The record is safe by then, so nothing here refuses."""

import contextlib
from pathlib import Path

from handover_tui.project import inbox
from handover_tui.project.trust import remember_place
from handover_tui.review.intake import Intake
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import PROJECT_FOLDER


def note_sign_off(root: Path, record: Path, source: Path | None, intake: Intake) -> None:
    """The hook can find the record, and the input stops waiting, unless it holds more than was seen."""
    with contextlib.suppress(HandoverError):
        if record.resolve().parent.parent != root.resolve() / PROJECT_FOLDER:
            remember_place(root, record)
    file = inbox.File.at(source) if source and inbox.is_inbox(source.parent) else None
    if file and intake.stamp == f"{file.modified_ns}:{file.size}" and not intake.changed_otherwise:
        with contextlib.suppress(HandoverError):
            inbox.mark_done(file, "signed")
