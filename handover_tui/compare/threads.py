"""One entry followed through the hops, and how it is followed from one record to the next.

Records copy their entries, so there an entry is known by its id, and any change is a fault.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from handover_tui.compare.findings import Finding, Problem
from handover_tui.judge.protocol import Fate
from handover_tui.record.model import Entry, Record
from handover_tui.record.vocabulary import RULE_KINDS

if TYPE_CHECKING:
    from handover_tui.record.draft import DraftEntry

Step = Literal["added", "kept", "revised", "reworded", "weakened", "reversed", "dropped", "unsure", "closed"]
"""`revised` is a logged revision. `closed` is what binds nobody, such as an open issue, and a note let go.

An `unsure` thread ends: the passage that may carry it on begins a thread of its own.
"""

BINDING_KINDS = (*RULE_KINDS, "decision")


class Cell(NamedTuple):
    step: Step
    text: str
    """The words at this hop; for `dropped`, `unsure` and `closed`, the last ones."""
    why: str = ""
    ref: str = ""

    @property
    def present(self) -> bool:
        return self.step not in ("dropped", "unsure", "closed")


@dataclass(eq=False, slots=True)
class Thread:
    entry: "Entry | DraftEntry"
    """As it first appeared."""
    section: str = ""
    cells: dict[int, Cell] = field(default_factory=dict)
    """By position in the chain. Hops before it came and after it went have none."""
    passing: bool = False
    """A rule that a note lists among its things to do, or that is about them, and may end with them."""

    @property
    def label(self) -> str:
        if self.entry.is_promise:
            return "promise"
        return {None: "unsorted", "rejected_option": "rejected"}.get(
            self.entry.kind, (self.entry.kind or "").replace("_", " ")
        )

    def text_at(self, hop: int) -> str | None:
        cell = self.cells.get(hop)
        return cell.text if cell and cell.present else None


class Carried(NamedTuple):
    """A thread as one hop holds it."""

    thread: Thread
    text: str
    entry: "Entry | DraftEntry"
    """The latest entry that stood for it."""
    context: str = ""
    anchor: str = ""
    """Its words before a run of rewordings, each of which may be too small to notice."""
    own: str = ""
    """Its words without the heading or lead-in that a reader put before them, if there is one."""
    parts: tuple[str, ...] = ()
    """The passages that a reader joined to make it, if they are several."""


def step_of(fate: Fate) -> Step:
    """Of a statement that was found. Another figure or name counts as weakened."""
    return fate if fate in ("kept", "reworded", "reversed") else "weakened"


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
            findings.append(
                Finding(problem, "red", one.text, why=cell.why, now=now, hop=place, thread=thread)
            )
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
    return {**before, "source": after["source"]} == after and vars(before["source"]) == vars(after["source"])


def _fate(one: Carried, new: Entry | None, successors: dict[str, Entry]) -> tuple[Cell, Entry | None]:
    from handover_tui.compare.tracing import difference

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
    change = difference(one.text, new.statement)
    unlogged = f"{new.id} changed its {' and '.join(changed)} without a revision"
    kept = new if new.active else None
    if change.is_altered:
        return Cell(step_of(change.fate), new.statement, f"{change.why}; {unlogged}", new.source.ref), kept
    softer = {"kind", "status"}.intersection(changed) or (one.entry.blocking and not new.blocking)
    return Cell("weakened" if softer else "reworded", new.statement, unlogged, new.source.ref), kept


def _rewritten_history(place: int, before: Record, by_id: dict[str, Entry]) -> Iterator[Finding]:
    touched = [old.id for old in before.entries if old.status == "superseded" and by_id.get(old.id) != old]
    if touched:
        why = f"superseded entries vanished or changed: {', '.join(touched[:8])}"
        yield Finding("invalid", "red", "the history was rewritten", why=why, hop=place)
