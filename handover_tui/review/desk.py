"""One review with all that surrounds it: the input, the previous hop, the work tree, and sign-off."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from handover_tui.outputs.hosts import Host
from handover_tui.project import records
from handover_tui.record import hops
from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, Item
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.record.writer import prepared
from handover_tui.review.autosave import Autosave, Saved
from handover_tui.review.finding import Finding
from handover_tui.review.findings import in_order, over_limit, quick_findings
from handover_tui.review.intake import Intake
from handover_tui.review.session import Edit, Review
from handover_tui.sources import Source
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

if TYPE_CHECKING:
    from handover_tui.project.work_tree import World
    from handover_tui.review.auditing import Auditing
    from handover_tui.review.export import Exported
    from handover_tui.review.inspection import Inspection


@dataclass(frozen=True)
class Setup:
    source: Source
    draft: Draft
    """The source's draft, after any `--prior`, `--budget` or `--data`."""
    root: Path
    reviewer: str
    tokenizer: str
    out: Path | None = None
    store: Path | None = None
    prior: CheckedRecord | None = None
    log: Source | None = None
    """The log to audit the handoff against."""
    host: Host | None = None
    autosaves: bool = True


class Desk:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.source = setup, setup.source
        draft, prior = setup.draft, setup.prior
        if prior is None and draft.prior_record_hash:
            prior = records.linked_record(setup.root, draft, self.source.path)
            if prior and self.source.record:
                draft = _inheriting(draft, prior)
            elif prior:
                draft = hops.continuing(draft, prior)
        self._priors = {prior.report.payload_hash: prior} if prior else {}
        self.review = Review(draft, setup.reviewer, read_only=bool(self.source.record) and not setup.prior)
        self.intake = Intake(self.source)
        self.world: World | None = None
        self._world_key: int | None = None
        self._later: tuple[tuple[str, int], Path | None] | None = None

    @cached_property
    def autosave(self) -> Autosave | None:
        path = self.source.path
        if not self.setup.autosaves:
            return None
        return Autosave(str(path.resolve()) if path and path.is_file() else repr(self.source.draft))

    @cached_property
    def auditing(self) -> "Auditing | None":
        if self.setup.log is None:
            return None
        from handover_tui.review.auditing import Auditing

        return Auditing(self.setup.log)

    @property
    def prior(self) -> CheckedRecord | None:
        return self._priors.get(self.review.header.prior_record_hash)

    @property
    def previous(self) -> Record | None:
        return self.prior.record if self.prior else None

    def inspection(self, *, signed: bool = True) -> "Inspection":
        from handover_tui.review.inspection import Inspection  # The first frame needs none of it.

        review = self.review
        plan = review.plan if signed else review.plan_at(timestamp(), signed=False)
        sealed = self.source.record if review.read_only else None
        return Inspection(plan, dict(review.items), self.previous, self.setup.host, sealed)

    def shareable_prompt(self) -> str:
        """The prompt as it stands, marked unreviewed unless it is a signed record's."""
        if any(finding.mend == "redact" for finding in self.findings([], None)):
            raise HandoverError("the prompt holds a secret: redact it with R first")
        return self.inspection(signed=False).prompt

    def slow_findings(self, inspection: "Inspection") -> list[Finding]:
        """Safe to call from another thread."""
        return inspection.findings() + (self.auditing.findings(inspection) if self.auditing else [])

    def findings(self, slow: list[Finding], sizes: tuple[int, int] | None) -> list[Finding]:
        """`slow` and `sizes` (b_act, b_tot) come from the latest inspection."""
        review = self.review
        quick = quick_findings(review)
        if review.read_only:
            quick = [
                finding for finding in quick if finding.mend == "redact" or finding.waiver == "continuity"
            ]
        elif sizes and not review.plan.ruler.additive:
            quick += over_limit(review, *sizes)
        return in_order(review, [*quick, *slow, *self._surroundings()])

    def blockers(self) -> list[Finding]:
        """Everything is checked again here: nothing is signed on a stale result."""
        inspection = self.inspection()
        budget = inspection.checked.record.budget
        found = self.findings(self.slow_findings(inspection), (budget.b_act, budget.b_tot))
        return [finding for finding in found if finding.severity == "red"]

    def _surroundings(self) -> Iterator[Finding]:
        if self.review.read_only:
            return
        if later := self.later_record():
            advice = "C makes this draft the next hop, so that the entries of that record are carried on."
            yield Finding(
                "amber", f"hop {later.stem} of this task is signed already", "continue", advice=advice
            )
        if self.intake.changed_otherwise:
            advice = (
                "You are reviewing the version that was opened. Quit and open it again to see the new one."
            )
            yield Finding("amber", f"{self.source.name} changed on disk", "quit", advice=advice)
        if self.world and self.world.dirty:
            advice = "The record lists the uncommitted changes, but another checkout won't have them."
            yield Finding("amber", "the work tree has uncommitted changes", "waive", (), advice, "dirty tree")
        if self.world and (missing := self.world.missing):
            message = f"{counted(len(missing), 'named file does', 'named files do')} not exist"
            yield Finding("amber", message, "waive", (), ", ".join(missing[:20]), "missing files")

    def later_record(self, *, again: bool = False) -> Path | None:
        """The record that this draft should continue, if the task has one in the default place."""
        task = self.review.header.task
        if again or self._later is None or self._later[0] != (task.task_id, task.hop_index):
            found = None if self.setup.out else records.later_record(self.setup.root, self.review.header)
            self._later = ((task.task_id, task.hop_index), None if self.source.record else found)
        return self._later[1]

    def look_around(self, draft: Draft) -> "World | None":
        """Safe to call from another thread."""
        from handover_tui.project.work_tree import snapshot

        return snapshot(draft, self.setup.root)

    def place_world(self, world: "World | None") -> None:
        """Keep the `revision` observation up to date, unless the reviewer removed it."""
        review, self.world = self.review, world
        if (
            world is None
            or review.read_only
            or world.observation.id in review.header.review.changes.get("deleted", [])
        ):
            return
        keys = [key for key in review.observation_keys if _is_world(review.items[key])]
        if self._world_key is None:
            self._world_key = keys[0] if keys else review.new_key()
        elif self._world_key in review.items and self._world_key not in keys:
            return
        review.take_in({**dict.fromkeys(keys), self._world_key: world.observation})

    def whole_draft(self, label: str, draft: Draft) -> Edit:
        """The edit that replaces everything."""
        draft, review = prepared(draft), self.review
        items: dict[int, Item | None] = {key: None for key in review.items if key != self._world_key}
        items |= {review.new_key(): item for item in draft.items if not (self.world and _is_world(item))}
        return Edit(label, items, draft.with_items([]))

    def continuing(self, path: Path) -> Edit:
        from handover_tui.compare.continuation import continued

        prior = read_record(path, self.setup.store)
        self._priors[prior.report.payload_hash] = prior
        draft = self.review.draft
        own = [
            entry.but(supersedes=[]) for entry in draft.exact if entry.state != "inherited" and entry.active
        ]
        merged = continued(
            draft.but(exact=own, blocks=[] if self.prior else draft.blocks), prior, verbatim=False
        )
        return self.whole_draft(f"continue from hop {prior.record.task.hop_index}", merged)

    def fresh_start(self) -> Edit:
        if not self.review.header.prior_record_hash and not self.review.index.flagged["superseded"]:
            raise HandoverError("this draft has no history to drop")
        return self.whole_draft("start afresh", hops.fresh_start(self.review.draft))

    def reopen(self) -> None:
        self.review.read_only = False
        if self.source.record and not self.source.record.report.ok:
            failed = ", ".join(result.check for result in self.source.record.report.results if not result.ok)
            header = self.review.header.logging("reopened_invalid", f"failed {failed}", lossy=True)
            self.review.take_in({}, header)
        else:
            self.review.take_in({})

    def restore(self, saved: Saved) -> int:
        """Returns how many items were added to the input since."""
        self.review.read_only = False
        link = saved.draft.prior_record_hash
        if link and (prior := records.linked_record(self.setup.root, saved.draft, self.source.path)):
            self._priors.setdefault(link, prior)
        self.review.apply(self.whole_draft("restore the saved edits", saved.draft))
        return self.intake.resume_from(self.review, saved.input_stamp, saved.seen)

    def out_path(self) -> Path:
        path = self.setup.out or records.default_path(self.setup.root, self.review.header)
        return path.with_suffix(".signed.json") if not self.setup.out and self._is_input(path) else path

    def _is_input(self, path: Path) -> bool:
        inputs = [self.source.path, self.setup.log and self.setup.log.path]
        return any(each and each.exists() and path.exists() and path.samefile(each) for each in inputs)

    def sign_off(self, path: Path, *, replace: bool = False) -> "Exported":
        from handover_tui.review.aftermath import note_sign_off
        from handover_tui.review.export import export

        self.review.require_draft()
        if not self.review.reviewer.strip():
            raise HandoverError("a sign-off needs the reviewer's name")
        for output in records.Destination.of(path):
            if self._is_input(output):
                raise HandoverError(
                    f"{output.name} is the input, which is never changed: choose another path"
                )
        if blockers := self.blockers():
            raise HandoverError(f"can't sign off: {blockers[0].message}")
        exported = export(
            self.review.plan_at(timestamp()), self.previous, path, self.setup.store, replace=replace
        )
        if self.autosave:
            self.autosave.discard()
        note_sign_off(self.setup.root, path, self.source.path, self.intake)
        return exported


def _is_world(item: Item) -> bool:
    return isinstance(item, DraftObservation) and item.id == item.role == "revision" and bool(item.extra)


def _inheriting(draft: Draft, prior: CheckedRecord) -> Draft:
    """Marks the prior's entries in a draft that repeats them."""
    ids = {entry.id for entry in prior.record.entries}
    exact: list[DraftEntry] = [
        entry.but(state="inherited") if entry.id in ids else entry for entry in draft.exact
    ]
    return draft.but(exact=exact)
