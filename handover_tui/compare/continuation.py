"""A new handoff as the hop after an earlier record."""

from collections.abc import Iterator

from handover_tui.record import hops
from handover_tui.record.draft import Draft, DraftEntry, IdMaker
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.vocabulary import UNSPECIFIED
from handover_tui.system.errors import HandoverError


def continued(draft: Draft, prior: CheckedRecord, *, verbatim: bool) -> Draft:
    """A `verbatim` draft refers to inherited entries by id. A note or log is matched by wording."""
    if verbatim:
        return hops.continuing(draft, prior)
    from handover_tui.judge.offline.changes import compare
    from handover_tui.judge.offline.similarity import Matcher

    record = prior.require_valid(HandoverError).record
    active = [entry for entry in record.entries if entry.active]
    history = [entry for entry in record.entries if not entry.active]
    matcher = Matcher([entry.statement for entry in active])
    retired = {" ".join(entry.statement.split()): entry for entry in history}
    same = {" ".join(entry.statement.split()) for entry in active}
    new, restated = [], []
    for entry in draft.exact:
        wording = " ".join(entry.statement.split())
        if wording in same or not entry.active:
            continue
        if wording in retired:
            new.append(entry.but(kind=None, why=f"{retired[wording].id} said this, and was superseded"))
        elif (match := matcher.best(entry.statement)) is None:
            new.append(entry)
        elif (change := compare((old := active[match.index]).statement, entry.statement)).is_loss:
            why = f"{old.id} is {change.kind} here: {change.why}"
            new.append(entry.but(kind=None, supersedes=[old.id], blocking=old.blocking, why=why))
        elif (old.kind == "open_issue") != (entry.kind == "open_issue") and entry.kind:
            new.append(
                entry.but(kind=None, supersedes=[old.id], why=f"this may change the standing of {old.id}")
            )
        elif change.kind == "reworded":
            restated.append(old.id)
    taken = [entry.id for entry in record.entries]
    draft = _with_task_of(draft, prior).but(exact=list(_renamed(new, taken, draft)), prior_record_hash=None)
    return hops.continuing(draft.noting("restatement_dropped", restated) if restated else draft, prior)


def _renamed(entries: list[DraftEntry], taken: list[str], draft: Draft) -> Iterator[DraftEntry]:
    ids, inherited = IdMaker([*taken, *(item.id for item in draft.items)]), set(taken)
    return (entry.but(id=ids.make_for(entry)) if entry.id in inherited else entry for entry in entries)


def _with_task_of(draft: Draft, prior: CheckedRecord) -> Draft:
    """The prior's task stands, except for what the new handoff states outright."""
    base = hops.next_hop(prior)
    task, log = base.task, draft.review
    if draft.task.goal.strip() and (not log.goal_why or not task.goal.strip()):
        task = task.but(goal=draft.task.goal)
    else:
        log = log.but(goal_why=base.review.goal_why)
    if draft.task.scoring_rule != UNSPECIFIED:
        task = task.but(scoring_rule=draft.task.scoring_rule)
    return draft.but(task=task, review=log)
