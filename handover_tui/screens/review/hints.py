"""Which keys the review's bottom line offers, the most useful first."""

from handover_tui.record.draft import DraftEntry
from handover_tui.screens.base import HintName
from handover_tui.screens.review.view import ReviewView
from handover_tui.widgets.source import SourcePane

_KINDS = ("decision", "constraint", "open_issue")


def hints_for(screen: ReviewView) -> list[HintName]:
    if screen.review.read_only:
        return ["edit", "preview", "copy_note", "copy_prompt", "rehearse", "quit", "help"]
    general = ["next_problem", "undo", "preview"]
    if screen.handoff.has_edits_to_write_back:
        general.insert(0, "write_back")
    return [*dict.fromkeys([*_for_selection(screen), *general]), "sign_off", "help"]


def _for_selection(screen: ReviewView) -> list[HintName]:
    if finding := screen.finding:
        if finding.problem == "unsure":
            return [
                ("confirm", "it does"),
                ("remove", "it does not: restore it" if finding.proposal else "it does not"),
            ]
        return [finding.mend, "waive" if finding.waiver else "", "feedback"]
    if screen.pane is screen.statistics:
        return ["add", "remove"]
    if screen.pane is screen.note:
        return [
            ("confirm", "its turn"),
            ("remove", "drop"),
            ("edit", "shorten"),
            ("menu", "move"),
            "copy_note",
        ]
    if screen.pane is screen.rehearsal:
        return [("confirm", "its line"), ("rehearse", "again")]
    if screen.source and screen.pane is screen.source:
        return _for_passage(screen, screen.source)
    if (key := screen.key) is None:
        return ["add", "task"]
    item = screen.review.items[key]
    urgent: list[HintName] = ["redact", "waive"] if key in screen.review.index.secrets else []
    if not isinstance(item, DraftEntry):
        return [*urgent, "edit", "external", "menu", "add", "remove"]
    if item.is_unsorted:
        return [
            *urgent,
            *(["confirm", "remove"] if item.supersedes else []),
            *_KINDS,
            "background",
            "menu",
        ]
    return [*urgent, *_KINDS, "background", "next_problem", "confirm", "undo", "edit"]


def _for_passage(screen: ReviewView, source: SourcePane) -> list[HintName]:
    if source.on_fold:
        return [("confirm", "unfold"), "transcript"]
    urgent: list[HintName] = [finding.mend for finding in screen.findings_here()]
    mark = source.document.mark(source.cursor)
    if mark.state in ("suggested", "unsure", "unsorted"):
        urgent.append("confirm")
    if screen.is_chat:
        return [
            *urgent,
            ("menu", "to a heading"),
            "note",
            "background",
            "next_problem",
            "status",
            "next_action",
        ]
    narrow = "narrow" if len(source.selection) > 1 else ""
    return [
        *urgent,
        "next_problem",
        "constraint",
        "background",
        "decision",
        "open_issue",
        "edit",
        "next_entry",
        narrow,
        "remove",
        "menu",
    ]
