"""A chain of handoffs: its hops in order, each entry's way through them, and what went wrong."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from handover_tui.compare.acknowledgements import Acknowledgements, Answer, keyed, wordings_in
from handover_tui.compare.findings import Finding, HopProblem, mark_of
from handover_tui.compare.hops import (
    Hop,
    changed_since,
    continued_hash,
    in_order,
    is_fresh_start,
    parents_of,
    read_history,
    read_hops,
)
from handover_tui.compare.threads import BINDING_KINDS, Carried, Cell, Thread, follow_by_id
from handover_tui.judge import judge_for
from handover_tui.judge.protocol import Judge
from handover_tui.system.config import Config, load_config
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import PROJECT_FOLDER, project_root
from handover_tui.text.display import counted

if TYPE_CHECKING:
    from handover_tui.compare.tracing import Trace
    from handover_tui.text.secrets import Replacer

_RANKS = ("reversed", "dropped", "weakened", "reworded", *get_args(HopProblem), "goal_changed", "unsure")
_SAME_GOAL = 0.8


@dataclass
class Chain:
    name: str
    root: Path
    """The project that keeps its acknowledgements and restored drafts."""
    hops: list[Hop]
    threads: list[Thread]
    found: list[Finding]
    """As they were found, before anybody's answers."""
    per_hop: list[float]
    """For each hop after the first, the share of its predecessor's entries that it did not lose."""
    judge: Judge
    checked: int
    """How often a rule, decision or record's entry was looked for in the next hop."""
    judged: Collection[int]
    """The hops that answer for their losses: all of them, or those that a branch changed."""
    findings: list[Finding] = field(init=False)
    """Of every kind, the worst first, with the answers that are remembered and without secrets."""

    def __post_init__(self) -> None:
        self.read_answers()

    @property
    def ok(self) -> bool:
        return self.passes(strict=False)

    def passes(self, *, strict: bool) -> bool:
        return mark_of(self.findings, strict=strict) != "✗"

    @property
    def unsure(self) -> list[Finding]:
        return [one for one in self.findings if one.problem == "unsure" and not one.acknowledged]

    def answer(self, findings: Sequence[Finding], answer: Answer | None) -> None:
        Acknowledgements(self.root).answer(findings, answer)
        self.read_answers()

    def read_answers(self) -> None:
        answered = Acknowledgements(self.root).applied(self.found, self._wordings)
        self.findings = sorted((finding.masked(self.hide) for finding in answered), key=rank)

    def hide(self, text: str) -> str:
        """The text without any secret of the hops. Alone, a password looks like any other word."""
        from handover_tui.text.secrets import mask

        return mask(self._masker.replace(text))

    @cached_property
    def _masker(self) -> "Replacer":
        from handover_tui.record.redaction import secrets_in, secrets_in_records
        from handover_tui.text.secrets import find_secrets, masker

        others = (hop for hop in self.hops if not hop.error and not hop.checked)
        found = [find_secrets(hop.text) if hop.text else secrets_in(hop.draft) for hop in others]
        found.append(secrets_in_records(hop.checked for hop in self.hops if hop.checked))
        return masker([secret for secrets in found for secret in secrets])

    def _wordings(self, finding: Finding) -> Iterator[str]:
        hop = self.hops[finding.hop]
        yield from (hop.goal, *(entry.statement for entry in hop.entries))
        yield from wordings_in(hop.passages)


def rank(finding: Finding) -> tuple[bool, bool, bool, bool, int, int]:
    """Sorts the worst first, and among equals a never or a must."""
    is_soft = finding.thread is not None and not finding.thread.entry.blocking
    is_unsure, order = finding.problem == "unsure", _RANKS.index(finding.problem)
    return finding.acknowledged, finding.severity != "red", is_unsure, is_soft, order, finding.hop


def load_chain(
    paths: Sequence[Path] = (),
    *,
    git_file: Path | None = None,
    store: Path | None = None,
    root: Path | None = None,
    config: Config | None = None,
    since: str | None = None,
) -> Chain:
    """The chain of these records, notes or folders, or of one file's history in git.

    With `since`, a ref in git, only what the current branch changed is judged.
    """
    if bool(paths) == bool(git_file):
        raise HandoverError("name the records, notes or a folder, or else give --git FILE")
    config = config or load_config()
    hops = read_history(git_file, store, config, since) if git_file else read_hops(paths, store, config)
    if all(hop.error for hop in hops):
        raise HandoverError("\n".join(hop.error for hop in hops[:5]) or f"{git_file} was always empty")
    first = (git_file or paths[0]).resolve()
    folder = first if first.is_dir() else first.parent
    name = first.name if git_file else folder.name
    hops = in_order(hops)
    judged = range(len(hops)) if git_file or not since else _changed_hops(hops, changed_since(paths, since))
    return _build(hops, judged, name, root or _project(folder), judge_for(config))


def _changed_hops(hops: list[Hop], changed: set[Path]) -> set[int]:
    """An edit of one hop can also make a loss in the next."""
    own = {place for place, hop in enumerate(hops) if hop.path and hop.path.resolve() in changed}
    return own | {place + 1 for place in own}


def _project(folder: Path) -> Path:
    """The project that the hops lie in; else the one that the person works in."""
    root = project_root(folder)
    return root if (root / ".git").exists() or (root / PROJECT_FOLDER).is_dir() else project_root()


def _build(hops: list[Hop], judged: Collection[int], name: str, root: Path, judge: Judge) -> Chain:
    bases, findings = _link(hops)
    last_use = {base: place for place, base in enumerate(bases)}
    held: dict[int | None, list[Carried]] = {None: []}
    threads: dict[Thread, None] = {}
    lost: dict[str, Thread] = {}
    per_hop, checked = [], 0
    for place, (hop, base) in enumerate(zip(hops, bases, strict=True)):
        if hop.error:
            per_hop.append(0.0)
            continue
        before = held[base]
        prior = None if base is None else hops[base]
        held[place], found = _follow(place, prior, hop, before, lost, judge)
        findings += found
        threads.update((one.thread, None) for one in held[place] if one.thread.cells[place].step == "added")
        owed = len(prior.record.entries if prior and prior.record else before)
        losses = sum(finding.problem not in ("goal_changed", "unsure") for finding in found)
        if place in judged:
            checked += sum(bool(hop.record) or one.entry.kind in BINDING_KINDS for one in before)
        per_hop.append(1 - losses / owed if owed else 1.0)
        if base is not None and last_use[base] == place:
            del held[base]
    findings = [finding for finding in findings if finding.hop in judged]
    named = next((hop.record.task.task_id for hop in hops if hop.record), name)
    return Chain(named, root, hops, list(threads), findings, per_hop[1:], judge, checked, judged)


def _follow(
    place: int, before: Hop | None, hop: Hop, held: list[Carried], lost: dict[str, Thread], judge: Judge
) -> tuple[list[Carried], list[Finding]]:
    findings: list[Finding] = []
    goal = None
    if hop.record and before is None:
        cells = ((entry, Cell("added", entry.statement, "", entry.source.ref)) for entry in hop.entries)
        held = [Carried(Thread(entry, "", {place: cell}), cell.text, entry) for entry, cell in cells]
    elif before and before.record and hop.record and not is_fresh_start(hop.record):
        held = follow_by_id(place, held, before.record, hop.record, findings)
    else:
        from handover_tui.compare.following import Follower

        follower = Follower(place, before, hop, lost, judge)
        held = follower.follow(held)
        findings, goal = follower.findings, follower.goal
    if before and before.goal != hop.goal:
        findings += _goal_change(place, before, hop, goal)
    return held, findings


def _goal_change(place: int, before: Hop, hop: Hop, found: "Trace | None") -> Iterator[Finding]:
    from handover_tui.judge.offline.terms import overlap, plain, terms

    inferred = before.goal_inferred or hop.goal_inferred
    # A title with today's date in it is the same goal.
    old, new = (frozenset(term for term in terms(one.goal) if term.isalpha()) for one in (before, hop))
    if plain(before.goal) == plain(hop.goal) or (inferred and overlap(old, new) >= _SAME_GOAL):
        return
    if any(
        one.text and one.goal_inferred and plain(one.goal) not in plain(one.text) for one in (before, hop)
    ):
        return  # That note gives no goal, and a stand-in was made up for it.
    if found and found.is_carried and not (before.record and hop.record):
        return
    finding = Finding("goal_changed", "red", before.goal, why="the goal is another", now=hop.goal, hop=place)
    if inferred:
        finding = replace(finding, severity="amber", why="the goal was only inferred")
    elif found and found.fate == "unsure" and not (before.record and hop.record):
        why = f"the goal may be another: {found.why}"
        finding = replace(
            finding, problem="unsure", severity="amber", why=why, ref="goal", nearest=found.quotes
        )
    yield keyed(replace(finding, by=found.by if found else None))


def _fault(place: int, problem: HopProblem, text: str, why: str = "") -> Finding:
    return Finding(problem, "red", text, why=why, hop=place)


def _link(hops: Sequence[Hop]) -> tuple[list[int | None], list[Finding]]:
    """For each hop the earlier one to compare it with, and the findings about hops as wholes."""
    bases: list[int | None] = []
    findings: list[Finding] = []
    children: defaultdict[int, list[Hop]] = defaultdict(list)
    readable = None
    for place, (hop, parent) in enumerate(zip(hops, parents_of(hops), strict=True)):
        linked = parent is not None and parent < place and not hops[place - 1].imported
        base = None if hop.error else parent if linked else readable
        bases.append(base)
        findings += _soundness(place, hop)
        if base is not None:
            findings += _continuity(place, hops[base], hop, linked)
            if linked:
                if siblings := children[base]:
                    both = f"{hop.name} and {siblings[0].name} both continue {hops[base].name}"
                    findings.append(_fault(place, "fork", both, "keep one of them"))
                siblings.append(hop)
        readable = readable if hop.error else place
    return bases, findings


def _soundness(place: int, hop: Hop) -> Iterator[Finding]:
    if hop.error:
        yield _fault(place, "unreadable", f"{hop.name} can't be read", hop.error)
    if failures := hop.failures:
        more = f" (and {len(failures) - 1} more: see `handover-tui validate`)" if failures[1:] else ""
        fault = (
            "was changed after sealing" if "hash does not match" in failures[0] else "is not a valid record"
        )
        yield _fault(place, "invalid", f"{hop.name} {fault}", failures[0] + more)
    for part in hop.unread:
        yield keyed(_fault(place, "unread", f"{hop.name}: {part}", "it may hold a rule"))
    if hop.store_absent:
        why = "its store was not found: give --store"
        yield Finding("unchecked", "amber", f"{hop.name} points at stored content", why=why, hop=place)


def _continuity(place: int, before: Hop, hop: Hop, linked: bool) -> Iterator[Finding]:
    if before.record and hop.record:
        old, new = before.record.task, hop.record.task
        step = new.hop_index - old.hop_index
        if not linked and step > 1 and old.task_id == new.task_id and continued_hash(hop.record):
            between = f"between {before.name} and {hop.name}"
            yield _fault(place, "gap", f"{counted(step - 1, 'hop is', 'hops are')} missing {between}")
        elif not linked:
            why = "it continues another record" if continued_hash(hop.record) else "it names no prior record"
            yield _fault(place, "broken_link", f"{hop.name} does not continue {before.name}", why)
        elif step != 1:
            why = f"its hop_index is {new.hop_index}, after {old.hop_index}"
            yield _fault(place, "broken_link", f"{hop.name} does not follow {before.name}", why)
        if old.task_id != new.task_id:
            yield Finding(
                "task_changed", "red", old.task_id, why="the task is another", now=new.task_id, hop=place
            )
