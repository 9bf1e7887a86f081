"""Opening an item of the inbox: for a review, or only for its goal and its blockers."""

import contextlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from handover_tui.project.inbox import SUMMARY_AUDIT, TRANSCRIPT_KEY, File, is_project_inbox
from handover_tui.record.draft import Item
from handover_tui.review.desk import Desk, Setup
from handover_tui.sources import SeveralConversationsError, Source, load
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes
from handover_tui.text.secrets import mask

_QUICK_BYTES = 1 << 20
_LARGEST_PREVIEWED = 16 << 20
_ROLES_SHOWN = ("next_action", "status", "test_state")
_MOST_ITEMS = 60
_MOST_CHARACTERS = 400


@dataclass(frozen=True)
class Summary:
    """Its text is masked already."""

    goal: str = ""
    about: str = ""
    blockers: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    items: tuple[tuple[Item, str, str], ...] = ()
    """Each with its text and its reason."""
    more_items: int = 0
    problem: str = ""
    """Why it can't be read."""
    unread: str = ""
    """Why it is not read until it is opened."""


def summarize(file: File, root: Path, config: Config, reviewer: str) -> Summary:
    """Safe to call from another thread."""
    if file.size > _LARGEST_PREVIEWED:
        return Summary(unread=f"{file.size >> 20:,} MB: it is read when you open it")
    try:
        source = load(file.path, config=config)
        return _summary(Desk(Setup(source, source.draft, root, reviewer, config.tokenizer, autosaves=False)))
    except SeveralConversationsError as error:
        return Summary(unread=f"{len(error.choices):,} conversations: you choose one when you open it")
    except HandoverError as error:
        return Summary(problem=mask(str(error)))


def _summary(desk: Desk) -> Summary:
    review, source = desk.review, desk.source

    def shown(text: str) -> str:
        masked = review.masked(text[: 10 * _MOST_CHARACTERS])
        return masked if len(masked) <= _MOST_CHARACTERS else f"{masked[:_MOST_CHARACTERS]}…"

    draft = review.draft
    entries = sorted((entry for entry in draft.exact if entry.active), key=lambda entry: not entry.blocking)
    state = (item for role in _ROLES_SHOWN for item in draft.observations if item.role == role)
    items: list[Item] = [*entries, *state]
    about = [draft.task.task_id, f"hop {draft.task.hop_index}"]
    warnings = [item.text.partition("\n")[0] for item in draft.observations if item.role == SUMMARY_AUDIT]
    if source.record:
        from handover_tui.outputs.outline import review_line

        about.append(review_line(source.record.record).rstrip("."))
    elif later := desk.later_record():
        warnings.append(f"hop {later.stem} of this task is signed already")
    return Summary(
        shown(draft.task.goal),
        shown(" · ".join(about)),
        tuple(shown(finding.message) for finding in desk.blockers()),
        tuple(map(shown, warnings)),
        tuple(
            (item, shown(item.text), shown(getattr(item, "rationale", "") or ""))
            for item in items[:_MOST_ITEMS]
        ),
        max(0, len(items) - _MOST_ITEMS),
    )


def open_desk(path: Path, root: Path, config: Config, reviewer: str, pick: str | None = None) -> Desk:
    """Safe to call from another thread."""
    before = File.at(path)
    source = _with_transcript(load(path, config=config, pick=pick), config)
    desk = Desk(Setup(source, source.draft, root, reviewer, config.tokenizer))
    if File.at(path) != before:  # It changed while it was read: have the first poll look again.
        desk.intake.stamp = ""
    return desk


def is_quick_to_open(path: Path) -> bool:
    file = File.at(path)
    if file is None or file.size > _QUICK_BYTES:
        return False
    log = _transcript_of(path)
    return log is None or log.size <= _QUICK_BYTES


def _transcript_of(path: Path) -> File | None:
    if is_project_inbox(path.parent):
        with contextlib.suppress(HandoverError, ValueError, LookupError, TypeError, RecursionError):
            return File.at(Path(json.loads(read_bytes(path))[TRANSCRIPT_KEY]))
    return None


def _with_transcript(source: Source, config: Config) -> Source:
    """A hook's draft names its log, in which the reviewer can then see each entry's source."""
    if source.kind == "draft" and source.path and (log := _transcript_of(source.path)):
        with contextlib.suppress(HandoverError):
            return replace(source, conversation=load(log.path, config=config).conversation)
    return source
