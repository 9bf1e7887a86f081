"""The order of hops, which one each continues, and what is wrong with a hop as a whole."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from handover_tui.compare.hop import Hop
from handover_tui.compare.hop_findings import Finding
from handover_tui.record.model import Record
from handover_tui.record.vocabulary import FRESH_START_OP
from handover_tui.text.display import counted

_HASH = re.compile(r"sha256:[0-9a-f]{64}")


def is_fresh_start(record: Record) -> bool:
    return not record.integrity.prior_record_hash and any(
        step.op == FRESH_START_OP for step in record.writer.transforms
    )


def _continues(record: Record) -> str | None:
    """The hash of the prior record, or of the one that a fresh start left behind."""
    notes = " ".join(step.note for step in record.writer.transforms if step.op == FRESH_START_OP)
    return record.integrity.prior_record_hash or next(reversed(_HASH.findall(notes)), None)


def _parents(hops: Sequence[Hop]) -> list[int | None]:
    """A tampered record is still known by the hash that it states."""
    records = [(place, hop.checked) for place, hop in enumerate(hops) if hop.checked]
    by_hash = {checked.record.integrity.payload_hash: place for place, checked in records}
    by_hash |= {checked.report.payload_hash: place for place, checked in records}
    by_hash.pop(None, None)
    return [by_hash.get(_continues(hop.record)) if hop.record else None for hop in hops]


def in_order(given: Sequence[Hop]) -> list[Hop]:
    """Records follow their hashes. Once there is a note among them, the order is as given."""
    if any(hop.imported for hop in given):
        return list(given)
    unique = {
        hop.checked.report.payload_hash if hop.checked and hop.checked.report.ok else id(hop): hop
        for hop in given
    }
    hops = list(unique.values())
    tasks: dict[str, int] = {}
    keys, key = [], (0, -1)
    for hop in hops:
        if hop.record:  # An unreadable file stays behind the one given before it.
            key = (tasks.setdefault(hop.record.task.task_id, len(tasks)), hop.record.task.hop_index)
        keys.append(key)
    parents, placed = _parents(hops), dict[int, None]()
    for start in sorted(range(len(hops)), key=keys.__getitem__):
        ancestors: dict[int, None] = {}
        place: int | None = start
        while place is not None and place not in placed and place not in ancestors:
            ancestors[place] = None
            place = parents[place]
        placed.update(dict.fromkeys(reversed(ancestors)))
    return [hops[place] for place in placed]


def link(hops: Sequence[Hop]) -> tuple[list[int | None], list[Finding]]:
    """For each hop the earlier one to compare it with, and the findings about hops as wholes."""
    bases: list[int | None] = []
    findings: list[Finding] = []
    children: defaultdict[int, list[Hop]] = defaultdict(list)
    readable = None
    for place, (hop, parent) in enumerate(zip(hops, _parents(hops), strict=True)):
        linked = parent is not None and parent < place and not hops[place - 1].imported
        base = None if hop.error else parent if linked else readable
        bases.append(base)
        findings += _soundness(place, hop)
        if base is not None:
            findings += _continuity(place, hops[base], hop, linked)
            if linked:
                if siblings := children[base]:
                    both = f"{hop.name} and {siblings[0].name} both continue {hops[base].name}"
                    findings.append(Finding(place, "fork", both, "keep one of them"))
                siblings.append(hop)
        readable = readable if hop.error else place
    return bases, findings


def _soundness(place: int, hop: Hop) -> Iterator[Finding]:
    if hop.error:
        yield Finding(place, "unreadable", f"{hop.name} can't be read", hop.error)
    if failures := hop.failures:
        more = f" (and {len(failures) - 1} more: see `handover-tui validate`)" if failures[1:] else ""
        fault = (
            "was changed after sealing" if "hash does not match" in failures[0] else "is not a valid record"
        )
        yield Finding(place, "invalid", f"{hop.name} {fault}", failures[0] + more)
    if hop.store_absent:
        why = "its store was not found: give --store"
        yield Finding(place, "unchecked", f"{hop.name} points at stored content", why, severe=False)


def _continuity(place: int, before: Hop, hop: Hop, linked: bool) -> Iterator[Finding]:
    if before.record and hop.record:
        old, new = before.record.task, hop.record.task
        step = new.hop_index - old.hop_index
        if not linked and step > 1 and old.task_id == new.task_id and _continues(hop.record):
            between = f"between {before.name} and {hop.name}"
            yield Finding(place, "gap", f"{counted(step - 1, 'hop is', 'hops are')} missing {between}")
        elif not linked:
            why = "it continues another record" if _continues(hop.record) else "it names no prior record"
            yield Finding(place, "broken_link", f"{hop.name} does not continue {before.name}", why)
        elif step != 1:
            why = f"its hop_index is {new.hop_index}, after {old.hop_index}"
            yield Finding(place, "broken_link", f"{hop.name} does not follow {before.name}", why)
        if old.task_id != new.task_id:
            yield Finding(place, "task_changed", old.task_id, "the task is another", new.task_id)
    if before.goal != hop.goal:
        yield from _goal_change(place, before, hop)


def _goal_change(place: int, before: Hop, hop: Hop) -> Iterator[Finding]:
    from handover_tui.judge.offline.changes import compare
    from handover_tui.judge.offline.terms import overlap, terms

    change = compare(before.goal, hop.goal)
    inferred = before.goal_inferred or hop.goal_inferred
    old, new = (frozenset(term for term in terms(one.goal) if term.isalpha()) for one in (before, hop))
    # A title with today's date in it is the same goal, and so is a note's goal in other words.
    same = overlap(old, new) >= 0.8 and (
        inferred or (not change.is_loss and not (before.record and hop.record))
    )
    if change.kind != "kept" and not same:
        why = "the goal was only inferred" if inferred else "the goal is another"
        yield Finding(place, "goal_changed", before.goal, why, hop.goal, severe=not inferred, negotiable=True)
