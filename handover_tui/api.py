"""The public Python API, and the one write path, which the command line and the MCP server call too.

Only the names that `handover_tui` exports are public. Each takes a path, or what an earlier call returned.
"""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from handover_tui.judge import judge_for
from handover_tui.judge.protocol import Judge
from handover_tui.project.records import TREE_STATE_KEY, refers_by_id, set_aside_signed
from handover_tui.record import hops, writer
from handover_tui.record.checks import Report, run_checks
from handover_tui.record.draft import Draft, DraftBudget, parse_draft, with_ids
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord, read_record, reopen
from handover_tui.record.redaction import with_renewed_waivers
from handover_tui.record.store import Store
from handover_tui.record.tokenizers import chosen_tokenizer
from handover_tui.sources import Source, load
from handover_tui.system.config import Config, load_config
from handover_tui.system.errors import HandoverError, Tell, tell_nobody
from handover_tui.system.files import is_same_file
from handover_tui.system.folders import PROJECT_FOLDER

StrPath = str | PathLike[str]
DraftLike = Draft | dict[str, Any] | StrPath
RecordLike = Record | dict[str, Any] | StrPath


def read(path: StrPath) -> Draft:
    """The draft that a note, log, chat, draft or record gives. An invalid record is refused."""
    source = source_of(path)
    if source.record:
        source.record.require_valid(HandoverError)
    return with_ids(source.draft)


def write(
    draft: DraftLike,
    out: StrPath | None = None,
    *,
    store: StrPath | None = None,
    prior: RecordLike | None = None,
    keep_unsorted: bool = False,
    redact: bool = False,
    allow_empty: bool = False,
) -> Record:
    """Seal an unreviewed record, and save it if `out` is given. Refuses rather than lose anything."""
    for given in (draft, prior):
        if out is not None and isinstance(given, str | PathLike) and is_same_file(Path(out), Path(given)):
            raise HandoverError(f"{out} is an input, and inputs are never changed: choose another `out`")
    import logging

    config = load_config()
    return write_record(
        source_of(draft, store, config),
        _path(out),
        Adjustments(None if prior is None else checked_record(prior, store), judge_for(config)),
        store=_path(store),
        keep_unsorted=keep_unsorted,
        redact=redact,
        allow_empty=allow_empty,
        tell=logging.getLogger("handover_tui").warning,
    ).record


def validate(
    record: RecordLike, *, store: StrPath | None = None, previous: RecordLike | None = None
) -> Report:
    """Run the ten checks."""
    earlier = None if previous is None else checked_record(previous, store).record
    return checked_record(record, store, earlier).report


def render(record: RecordLike, *, later_input: str | None = None, store: StrPath | None = None) -> str:
    """The prompt for the next agent. An invalid record is refused."""
    from handover_tui.outputs.prompt import render_prompt

    return render_prompt(checked_record(record, store).require_valid(HandoverError), later_input=later_input)


def note(handoff: DraftLike | Record, *, words: int = 120, store: StrPath | None = None) -> str:
    """The escalation note, from a record or from anything that gives a draft."""
    from handover_tui.outputs.note import note_of

    source = source_of(handoff, store)
    return note_of(source.record or source.draft, words).text


def hop(record: RecordLike, *, store: StrPath | None = None) -> Draft:
    """The next hop's draft, with the exact part copied."""
    return hops.next_hop(checked_record(record, store))


# Inputs


def source_of(
    given: DraftLike | Record, store: StrPath | None = None, config: Config | None = None
) -> Source:
    """A draft or a record; from a file, also a note, a log or a chat."""
    if isinstance(given, str | PathLike):
        return load(Path(given), store=_path(store), config=config or load_config())
    if isinstance(given, Record) or (isinstance(given, dict) and "S_exact" in given):
        record = checked_record(given, store)
        return Source(record.name, "record", reopen(record), record=record, kind="record")
    draft = given if isinstance(given, Draft) else with_renewed_waivers(parse_draft(given))
    return Source("draft", "draft", draft, kind="draft")


def checked_record(given: RecordLike, store: StrPath | None, previous: Record | None = None) -> CheckedRecord:
    """A record with the ten checks run, whether or not it passes them."""
    if isinstance(given, str | PathLike):
        return read_record(Path(given), _path(store), previous)
    contents = Store.beside(None, _path(store))
    document = given.to_json() if isinstance(given, Record) else given
    return CheckedRecord("the record", run_checks(document, contents, previous), contents)


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


# The write path


@dataclass(frozen=True)
class Adjustments:
    """What is done to a source's draft before it is reviewed or sealed."""

    prior: CheckedRecord | None = None
    """The previous hop, whose entries are carried on."""
    judge: Judge | None = None
    """Matches a note or log against `prior`."""
    fresh_start: bool = False
    budget: int | None = None
    tokenizer: str | None = None
    data: Path | None = None
    """A table to fit a statistics block to. `family` names the block, and `target` the column to predict."""
    family: str | None = None
    target: str | None = None

    @property
    def previous(self) -> CheckedRecord | None:
        """The record that the new one is checked against. A fresh start has none."""
        return None if self.fresh_start else self.prior


def adjusted(source: Source, changes: Adjustments, tell: Tell = tell_nobody) -> Draft:
    """The draft to review or seal."""
    draft = source.draft
    if changes.prior:
        from handover_tui.compare.continuation import continued, unsure_restatements

        by_id = source.kind in ("draft", "record") and refers_by_id(draft)
        draft = continued(draft, changes.prior, changes.judge, verbatim=by_id)
        for finding in unsure_restatements(draft):
            tell(f"{finding.message}: {finding.why}")
        if draft.task.task_id != changes.prior.record.task.task_id:
            tell(f"the task id differs from {changes.prior.name}'s, which check-hops will report")
    if changes.fresh_start:
        draft = hops.fresh_start(draft)
    draft = draft.but(budget=_adjusted_budget(draft.budget, changes))
    if changes.data:
        from handover_tui.record.blocks import with_data

        draft = with_data(draft, changes.data, changes.target, changes.family or "gaussian")
    elif changes.target or changes.family:
        raise HandoverError("--target COLUMN and --family describe --data: give that too")
    if changes.budget and (limit := draft.budget.active_limit) < changes.budget and _passes_limit_act(draft):
        tell(f"limit_act is raised from {limit:,} too, since what must be kept needs more")
        return draft.but(budget=draft.budget.but(limit_act=changes.budget))
    return draft


def _passes_limit_act(draft: Draft) -> bool:
    budget = writer.assemble(writer.plan_draft(draft)).document["budget"]
    return bool(budget["b_act"] > budget["limit_act"])


def _adjusted_budget(budget: DraftBudget, changes: Adjustments) -> DraftBudget:
    if changes.budget is not None:
        # Equal limits were one limit, and move together.
        tied = budget.active_limit == budget.limit_tot
        active = changes.budget if tied else min(budget.active_limit, changes.budget)
        budget = budget.but(limit_tot=changes.budget, limit_act=active)
    if changes.tokenizer and budget.unit == "tokens":
        budget = budget.but(tokenizer=chosen_tokenizer(changes.tokenizer).name)
    return budget


def write_record(
    source: Source,
    out: Path | None,
    changes: Adjustments,
    *,
    store: Path | None = None,
    keep_unsorted: bool = False,
    redact: bool = False,
    allow_empty: bool = False,
    replace: bool = True,
    tell: Tell = tell_nobody,
) -> writer.Written:
    """Seal a source as an unreviewed record. Without `out`, only its store is written."""
    draft = adjusted(source, changes, tell)
    if source.record:
        source.record.require_valid(HandoverError)

    def seal(draft: Draft) -> writer.Written:
        previous = changes.previous.record if changes.previous else None
        return writer.write(
            draft, previous=previous, allow_empty=allow_empty, keep_unsorted=keep_unsorted, redact=redact
        )

    # A record that is sealed again keeps the state that it was first written in.
    noted = _with_work_tree(draft, out) if out and not source.record else None
    try:
        written = seal(noted or draft)
    except HandoverError as error:
        if noted is None:
            raise
        written = seal(draft)
        tell(f"the state of the work tree is left out, so `resume` won't see drift; with it, {error}")
    if out is None:
        written.assembled.fill(Store.beside(None, store))
        return written
    if replace:
        set_aside_signed(out, tell)
    try:
        written.save(out, store, replace=replace)
    except FileExistsError:
        raise HandoverError(f"{out.name} exists already, and is left as it is: choose another name") from None
    return written


def _with_work_tree(draft: Draft, out: Path) -> Draft | None:
    """The draft with the state of the work tree, if it is filed in a git project's own folder."""
    filed_in = next((folder for folder in out.absolute().parents if folder.name == PROJECT_FOLDER), None)
    if filed_in is None or writer.is_empty(draft) or draft.review.support is not None:
        return None
    from handover_tui.project.work_tree import snapshot

    if (found := snapshot(draft, filed_in.parent)) is None:
        return None
    others = [item for item in draft.observations if TREE_STATE_KEY not in item.extra]
    is_taken = any(item.id == found.observation.id for item in others)
    return draft.but(
        observations=[*others, found.observation.but(id=None) if is_taken else found.observation]
    )


def writer_report(written: writer.Written) -> dict[str, Any]:
    """What was kept and what was left out."""
    record = written.record
    return {
        "budget": record.budget.to_json(),
        "exact_size": record.budget.allocation.exact,
        "stat_bits": sum(block.bits or 0 for block in record.S_stat),
        "residual_bits": 8 * written.plan.part_bytes["residual"],
        "residuals_admitted": [piece.json["id"] for piece in written.plan.pieces() if piece.place != "exact"],
        "residuals_rejected": written.plan.left_out,
        "refusals": [],
        "transforms": [step.to_json() for step in record.writer.transforms],
    }
