"""What the inbox shows of an item before it is opened: its goal, its blockers and its main entries."""

from dataclasses import dataclass
from pathlib import Path

from handover_tui.judge.offline import OfflineJudge
from handover_tui.project.inbox import SUMMARY_AUDIT, File
from handover_tui.record.draft import Item, SupportCase
from handover_tui.review.handoff import Handoff, ReviewOptions
from handover_tui.sources import SeveralConversationsError, load
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.text.secrets import mask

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
    unsure: int = 0
    unseen: int = 0
    """The passages, or a draft's suggestions, that no person has looked at."""
    changed: int = 0
    customer: str = ""
    ticket: str = ""
    request: str = ""


def summarize(file: File, root: Path, config: Config, reviewer: str) -> Summary:
    """Safe to call from another thread."""
    if file.size > _LARGEST_PREVIEWED:
        return Summary(unread=f"{file.size >> 20:,} MB: it is read when you open it")
    try:
        source = load(file.path, config=config, judge=OfflineJudge(config.cues))
        return _summary(
            Handoff(source, ReviewOptions(root, reviewer, config.tokenizer, autosaves=False, config=config))
        )
    except SeveralConversationsError as error:
        return Summary(unread=f"{len(error.choices):,} conversations: you choose one when you open it")
    except HandoverError as error:
        return Summary(problem=mask(str(error)))


def _summary(handoff: Handoff) -> Summary:
    review, source = handoff.review, handoff.source

    def shown(text: str) -> str:
        masked = review.masked(text[: 10 * _MOST_CHARACTERS])
        return masked if len(masked) <= _MOST_CHARACTERS else f"{masked[:_MOST_CHARACTERS]}…"

    draft = review.draft
    entries = sorted(
        (entry for entry in draft.exact if entry.active and not entry.is_unsure),
        key=lambda entry: not entry.blocking,
    )
    state = (item for role in _ROLES_SHOWN for item in draft.observations if item.role == role)
    items: list[Item] = [*entries, *state]
    about = [draft.task.task_id, f"hop {draft.task.hop_index}"]
    warnings = [item.text.partition("\n")[0] for item in draft.observations if item.role == SUMMARY_AUDIT]
    warnings += [*draft.review.warnings, *draft.review.unread]
    case, document = draft.review.support or SupportCase(), handoff.document
    if source.record:
        from handover_tui.outputs.outline import review_line

        about.append(review_line(source.record.record).rstrip("."))
    elif later := handoff.chain.later_record():
        warnings.append(f"hop {later.stem} of this task is signed already")
    return Summary(
        shown(draft.task.goal),
        shown(" · ".join(about)),
        tuple(shown(finding.message) for finding in handoff.checks.blockers()),
        tuple(map(shown, warnings)),
        tuple(
            (item, shown(item.text), shown(getattr(item, "rationale", "") or ""))
            for item in items[:_MOST_ITEMS]
        ),
        max(0, len(items) - _MOST_ITEMS),
        unsure=review.states["unsure"],
        unseen=document.counts.unseen if document else review.states["suggested"],
        changed=document.counts.changed if document else 0,
        customer=shown(case.customer),
        ticket=shown(case.ticket),
        request=shown(case.request),
    )
