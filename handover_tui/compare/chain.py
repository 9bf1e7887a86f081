"""A chain of handoffs: its hops in order, each entry's way through them, and what went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handover_tui.compare.acknowledgements import Acknowledgements
from handover_tui.compare.by_id import follow_by_id
from handover_tui.compare.gathering import read_history, read_hops
from handover_tui.compare.hop import Hop
from handover_tui.compare.hop_findings import Finding
from handover_tui.compare.links import in_order, is_fresh_start, link
from handover_tui.compare.threads import Carried, Cell, Thread
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import PROJECT_FOLDER, project_root


@dataclass
class Chain:
    name: str
    root: Path
    """The project that keeps its acknowledgements and restored drafts."""
    hops: list[Hop]
    threads: list[Thread]
    findings: list[Finding]
    """The worst first."""
    per_hop: list[float]
    """For each hop after the first, the share of its predecessor's entries that it did not lose."""

    @property
    def ok(self) -> bool:
        return not any(finding.blocking for finding in self.findings)

    def acknowledge(self, findings: Sequence[Finding], acknowledged: bool = True) -> None:
        Acknowledgements(self.root).set(findings, acknowledged)
        keys = {finding.key for finding in findings}
        for finding in self.findings:
            if finding.negotiable and finding.key in keys:
                finding.acknowledged = acknowledged
        self.findings.sort(key=lambda finding: finding.rank)


def load_chain(
    paths: Sequence[Path] = (),
    *,
    git_file: Path | None = None,
    store: Path | None = None,
    root: Path | None = None,
) -> Chain:
    """The chain of these records, notes or folders, or of one file's history in git."""
    if bool(paths) == bool(git_file):
        raise HandoverError("name the records, notes or a folder, or else give --git FILE")
    hops = read_history(git_file, store) if git_file else read_hops(paths, store)
    if all(hop.error for hop in hops):
        raise HandoverError("\n".join(hop.error for hop in hops[:5]) or f"{git_file} was always empty")
    first = (git_file or paths[0]).resolve()
    folder = first if first.is_dir() else first.parent
    return build_chain(in_order(hops), first.name if git_file else folder.name, root or _project(folder))


def _project(folder: Path) -> Path:
    """The project that the hops lie in; else the one that the person works in."""
    root = project_root(folder)
    return root if (root / ".git").exists() or (root / PROJECT_FOLDER).is_dir() else project_root()


def build_chain(hops: list[Hop], name: str, root: Path) -> Chain:
    bases, findings = link(hops)
    last_use = {base: place for place, base in enumerate(bases)}
    held: dict[int | None, list[Carried]] = {None: []}
    threads: dict[Thread, None] = {}
    lost: dict[str, Thread] = {}
    per_hop = []
    for place, (hop, base) in enumerate(zip(hops, bases, strict=True)):
        if hop.error:
            per_hop.append(0.0)
            continue
        before, known = held[base], len(findings)
        prior = None if base is None else hops[base]
        held[place] = _follow(place, prior, hop, before, findings, lost)
        threads.update((one.thread, None) for one in held[place] if one.thread.cells[place].step == "added")
        owed = len(prior.record.entries if prior and prior.record else before)
        per_hop.append(1 - (len(findings) - known) / owed if owed else 1.0)
        if base is not None and last_use[base] == place:
            del held[base]
    Acknowledgements(root).mark(findings)
    findings.sort(key=lambda finding: finding.rank)
    named = next((hop.record.task.task_id for hop in hops if hop.record), name)
    return Chain(named, root, hops, list(threads), findings, per_hop[1:])


def _follow(
    place: int,
    before: Hop | None,
    hop: Hop,
    held: list[Carried],
    findings: list[Finding],
    lost: dict[str, Thread],
) -> list[Carried]:
    if hop.record and before is None:
        cells = ((entry, Cell("added", entry.statement, "", entry.source.ref)) for entry in hop.entries)
        return [Carried(Thread(entry, "", {place: cell}), cell.text, entry) for entry, cell in cells]
    if before and before.record and hop.record and not is_fresh_start(hop.record):
        return follow_by_id(place, held, before.record, hop.record, findings)
    from handover_tui.compare.by_words import WordFollower

    return WordFollower(place, before, hop, findings, lost).follow(held)
