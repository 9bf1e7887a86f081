"""A new handoff as the hop after an earlier record."""

from collections.abc import Iterator
from dataclasses import replace

from handover_tui.compare.findings import Finding
from handover_tui.judge.protocol import Authority, Judge, Statement
from handover_tui.record import hops
from handover_tui.record.draft import Draft, DraftEntry, DraftSource, IdMaker
from handover_tui.record.model import Entry
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.vocabulary import RULE_KINDS, UNSPECIFIED
from handover_tui.system.errors import HandoverError
from handover_tui.text.passages import Passage

_BINDING = (*RULE_KINDS, "decision")


def continued(draft: Draft, prior: CheckedRecord, judge: Judge | None = None, *, verbatim: bool) -> Draft:
    """A `verbatim` draft refers to inherited entries by id. A note or log is matched by wording."""
    if verbatim:
        return hops.continuing(draft, prior)
    from handover_tui.compare.tracing import OFFLINE, passages_of_draft, trace
    from handover_tui.record.redaction import secrets_in
    from handover_tui.text.secrets import redactor

    record = prior.require_valid(HandoverError).record
    active = [entry for entry in record.entries if entry.active]
    # An inherited rule has lost its secret, which the new handoff still has.
    hide = redactor(secrets_in(draft)).replace
    written = [(passage, item) for passage, item in passages_of_draft(draft) if passage.ref != "task"]
    same = {
        _spaced(text): entry
        for entry in draft.exact
        if entry.active
        for text in (entry.text, hide(entry.text))
    }
    restated = {old.id: twin for old in active if (twin := same.get(_spaced(old.statement)))}
    statements = [Statement(old.statement, old.kind) for old in active]
    traces = trace(statements, [replace(one, text=hide(one.text)) for one, _ in written], judge or OFFLINE)
    twins = set(map(id, restated.values()))
    successors: dict[int, DraftEntry | None] = dict.fromkeys(twins)
    # By an entry's identity: what takes its place, or None where an inherited entry says it already.
    added, reworded = [], []
    # Where one entry tells of several inherited ones, an altered one is what the reviewer must see.
    for old, found in sorted(zip(active, traces, strict=True), key=lambda pair: pair[1].is_altered):
        if old.id in restated or not (found.is_carried or found.revises(old.statement)):
            continue
        item = written[found.places[0]][1]
        entry = item if isinstance(item, DraftEntry) and id(item) not in twins else None
        if found.is_altered and (entry or old.kind in _BINDING):
            revision = _revising(
                entry or DraftEntry(statement=found.text, source=DraftSource(ref=found.ref)), old
            )
            revision = revision.but(blocking=old.blocking, why=f"{old.id} is {found.fate} here: {found.why}")
            if entry:
                successors[id(entry)] = revision
            else:
                added.append(revision)
        elif entry and entry.kind and (old.kind == "open_issue") != (entry.kind == "open_issue"):
            successors[id(entry)] = _revising(entry, old).but(why=f"this may change the standing of {old.id}")
        elif entry and _only_restates(entry, old, found.by):
            successors[id(entry)], restated[old.id] = None, entry
            reworded += [old.id] if found.fate == "reworded" else []
    retired = {_spaced(entry.statement): entry for entry in record.entries if not entry.active}
    for entry in draft.exact:
        if (old_one := retired.get(_spaced(entry.statement))) and id(entry) not in twins:
            successors[id(entry)] = _unsorted(entry).but(why=f"{old_one.id} said this, and was superseded")
    new = [kept for entry in draft.exact if entry.active and (kept := successors.get(id(entry), entry))]
    exact = list(_renamed([*new, *added], [entry.id for entry in record.entries], draft))
    draft = _with_task_of(draft, prior).but(exact=exact, prior_record_hash=None)
    return hops.continuing(
        draft.noting("restatement_dropped", reworded) if reworded else draft, prior, restated
    )


def unsure_restatements(draft: Draft) -> list[Finding]:
    """The new entries that may restate an inherited rule, or may alter it. Both stand in the draft."""
    inherited = [
        one for one in draft.exact if one.active and one.state == "inherited" and one.kind in _BINDING
    ]
    new = [one for one in draft.exact if one.active and one.state != "inherited" and not one.supersedes]
    if not inherited or not new or draft.review.judge:  # A model has settled these already.
        return []
    from handover_tui.compare.tracing import OFFLINE, trace

    passages = [Passage(entry.text, entry.ref, block=at) for at, entry in enumerate(new)]
    sought = [old for old in inherited if not old.passages]
    findings = []
    for old, found in zip(
        sought, trace([Statement(one.text, one.kind) for one in sought], passages, OFFLINE), strict=True
    ):
        if found.places and (found.fate == "unsure" or found.is_altered):
            entry = new[found.places[0]]
            findings.append(
                Finding(
                    "unsure",
                    "amber",
                    old.text,
                    waiver=f"unsure {old.id} beside {entry.id}",
                    why=f"{entry.id} may restate or alter {old.id}: {found.why}",
                    ref=old.ref,
                    now=entry.text,
                    nearest=found.quotes[:1],
                    fate="unsure",
                    by=found.by,
                    item_id=entry.id,
                )
            )
    return findings


def _unsorted(entry: DraftEntry) -> DraftEntry:
    return entry.but(kind=None, guess="", state="suggested" if entry.is_unsure else entry.state)


def _revising(entry: DraftEntry, old: Entry) -> DraftEntry:
    """A proposal, which the reviewer has to accept or remove."""
    return _unsorted(entry).but(supersedes=[old.id])


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _only_restates(new: DraftEntry, old: Entry, by: Authority) -> bool:
    """An entry that carries an inherited one may say much more, which must not be dropped with it."""
    from handover_tui.judge.offline.terms import LIGHT, terms

    if by == "model":
        return len(new.statement) < 2 * len(old.statement)
    return set(terms(new.statement)) <= LIGHT.union(terms(old.statement))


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
