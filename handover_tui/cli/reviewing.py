"""Running a review on screen, and saying afterwards what came of it."""

import contextlib
import sys
from typing import TYPE_CHECKING

from handover_tui.cli.common import show, warn
from handover_tui.project.records import shown_path
from handover_tui.review.handoff import Handoff
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.terminal import require_terminal

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported


def review_on_screen(handoff: Handoff, config: Config) -> None:
    """Exits 1 if the review is left without a sign-off."""
    require_terminal()
    from handover_tui.app import run
    from handover_tui.screens.review import ReviewScreen

    exported = run(lambda: ReviewScreen(handoff), config)
    if exported is None:
        with contextlib.suppress(HandoverError):
            handoff.saver()()  # Another window may have taken over or discarded the file.
        if handoff.review.edited and handoff.autosave and handoff.autosave.path.exists():
            warn("left without a sign-off; open the file again to restore your edits")
        sys.exit(1)
    report_export(exported)


def report_export(exported: "Exported") -> None:
    from handover_tui.outputs.outline import review_line

    for notice in exported.notices:
        warn(notice)
    files = {**exported.paths._asdict(), "desk": exported.desk_body}
    paths = (f"{name:<7} {shown_path(path)}" for name, path in files.items() if path)
    show("\n".join([exported.note, "", review_line(exported.record), *paths]))
