"""A new handoff as the hop after an earlier record."""

from collections.abc import Iterator

from handover_tui.judge.protocol import Judge, Statement
from handover_tui.record import hops
from handover_tui.record.draft import Draft, DraftEntry, IdMaker
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.vocabulary import UNSPECIFIED
from handover_tui.system.errors import HandoverError
from handover_tui.text.passages import Passage

_RESTATED = 0.55


def continued(draft: Draft, prior: CheckedRecord, judge: Judge | None = None, *, verbatim: bool) -> Draft:
    """A `verbatim` draft refers to inherited entries by id. A note or log is matched by wording."""
    if verbatim:
        return hops.continuing(draft, prior)
    from handover_tui.compare.tracing import OFFLINE, trace

    record = prior.require_valid(HandoverError).record
    active = [entry for entry in record.entries if entry.active]
    retired = {_spaced(entry.statement): entry for entry in record.entries if not entry.active}
    same = {_spaced(entry.statement) for entry in active}
    written = [entry for entry in draft.exact if entry.active]
    passages = [
        Passage(entry.statement, entry.ref, block=at, headings=((entry.kind or "").replace("_", " "),))
        for at, entry in enumerate(written)
    ]
    traces = trace([Statement(old.statement, old.kind) for old in active], passages, judge or OFFLINE)
    # Where one entry tells of several inherited ones, an altered one is what the reviewer must see.
    traced = sorted(zip(active, traces, strict=True), key=lambda pair: pair[1].is_altered)
    origins = {place: (old, found) for old, found in traced for place in found.places}
    new, restated = [], []
    for place, entry in enumerate(written):
        if (wording := _spaced(entry.statement)) in same:
            continue
        if wording in retired:
            new.append(entry.but(kind=None, why=f"{retired[wording].id} said this, and was superseded"))
            continue
        if place not in origins:
            new.append(entry)
            continue
        old, found = origins[place]
        if found.is_altered:
            why = f"{old.id} is {found.fate} here: {found.why}"
            new.append(entry.but(kind=None, supersedes=[old.id], blocking=old.blocking, why=why))
        elif (old.kind == "open_issue") != (entry.kind == "open_issue") and entry.kind:
            why = f"this may change the standing of {old.id}"
            new.append(entry.but(kind=None, supersedes=[old.id], why=why))
        elif not _only_restates(entry.statement, old.statement):
            new.append(entry)
        elif found.fate == "reworded":
            restated.append(old.id)
    taken = [entry.id for entry in record.entries]
    draft = _with_task_of(draft, prior).but(exact=list(_renamed(new, taken, draft)), prior_record_hash=None)
    return hops.continuing(draft.noting("restatement_dropped", restated) if restated else draft, prior)


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _only_restates(new: str, old: str) -> bool:
    """An entry that carries an inherited one may say much more, which must not be dropped with it."""
    from handover_tui.judge.offline.terms import overlap, terms

    return overlap(frozenset(terms(new)), frozenset(terms(old))) >= _RESTATED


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
