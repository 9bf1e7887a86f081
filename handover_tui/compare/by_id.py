"""From one record to the next. Entries are copied, so they are followed by id and any change is a fault."""

from collections.abc import Iterator

from handover_tui.compare.hop_findings import Finding, Problem
from handover_tui.compare.threads import Carried, Cell, Thread
from handover_tui.record.model import Entry, Record


def follow_by_id(
    place: int, held: list[Carried], before: Record, record: Record, findings: list[Finding]
) -> list[Carried]:
    by_id = {entry.id: entry for entry in record.entries}
    successors = {old: entry for entry in record.entries for old in entry.supersedes}
    carried: dict[str, Carried] = {}
    for one in held:
        thread, old = one.thread, one.entry
        new = by_id.get(old.id or "")
        if new is not None and _same(old, new):
            thread.cells[place] = Cell("kept", one.text, "", new.source.ref)
            carried[new.id] = one
            continue
        cell, new = _fate(one, new, successors)
        thread.cells[place] = cell
        if cell.step != "revised":
            problem: Problem = cell.step  # type: ignore[assignment]
            now = cell.text if cell.present else ""
            findings.append(Finding(place, problem, one.text, cell.why, now, thread=thread))
        if new is not None:
            carried.setdefault(new.id, Carried(thread, new.statement, new))
    findings += _rewritten_history(place, before, by_id)
    for entry in record.entries:
        if entry.id not in carried and entry.status != "superseded":
            thread = Thread(entry, "", {place: Cell("added", entry.statement, "", entry.source.ref)})
            carried[entry.id] = Carried(thread, entry.statement, entry)
    return list(carried.values())


def _same(old: object, new: Entry) -> bool:
    # Several times faster than the models' own `==`.
    before, after = vars(old), vars(new)
    return {**before, "source": vars(before["source"])} == {**after, "source": vars(after["source"])}


def _fate(one: Carried, new: Entry | None, successors: dict[str, Entry]) -> tuple[Cell, Entry | None]:
    from handover_tui.judge.offline.changes import compare

    if new is None:
        return Cell("dropped", one.text, f"{one.entry.id} vanished"), None
    changed = [name for name, value in vars(new).items() if value != getattr(one.entry, name)]
    if changed == ["status"] and not new.active:
        seen = set()
        while not new.active and new.id in successors and new.id not in seen:
            seen.add(new.id)
            new = successors[new.id]
        if not new.active:
            return Cell("dropped", one.text, f"{new.id} is marked superseded by nothing"), None
        why = f"{new.id} supersedes {one.entry.id}" + (f": {new.rationale}" if new.rationale else "")
        return Cell("revised", new.statement, why, new.source.ref), new
    change = compare(one.text, new.statement)
    unlogged = f"{new.id} changed its {' and '.join(changed)} without a revision"
    kept = new if new.active else None
    if change.is_loss:
        return Cell(change.kind, new.statement, f"{change.why}; {unlogged}", new.source.ref), kept
    softer = {"kind", "status"}.intersection(changed) or (one.entry.blocking and not new.blocking)
    return Cell("weakened" if softer else "reworded", new.statement, unlogged, new.source.ref), kept


def _rewritten_history(place: int, before: Record, by_id: dict[str, Entry]) -> Iterator[Finding]:
    touched = [old.id for old in before.entries if old.status == "superseded" and by_id.get(old.id) != old]
    if touched:
        why = f"superseded entries vanished or changed: {', '.join(touched[:8])}"
        yield Finding(place, "invalid", "the history was rewritten", why)
