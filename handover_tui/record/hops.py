"""From one hop to the next. The exact part is copied, never derived again."""

from collections.abc import Mapping

from handover_tui.record import transforms
from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, IdMaker, ReviewLog, with_ids
from handover_tui.record.reading import CheckedRecord, reopen
from handover_tui.record.redaction import locate_secrets, waiver_key
from handover_tui.record.vocabulary import FRESH_START_OP, NOTE
from handover_tui.record.writer import prepared
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line

_UNRESOLVED = ("counterexample", "open_issue_reference", "unresolved_error")
_LEFT_BEHIND = "not_carried_on"
_RECORDED_FIELDS = ("kind", "statement", "rationale", "supersedes", "blocking", "source")


def next_hop(prior: CheckedRecord) -> Draft:
    """A draft with the prior's entries, statistics and unresolved evidence. The rest is logged."""
    reopened = reopen(prior.require_valid(HandoverError))
    why = f"carried on from hop {reopened.task.hop_index}"
    draft = reopened.but(
        task=reopened.task.but(hop_index=reopened.task.hop_index + 1),
        exact=[
            entry.but(state="inherited", in_note=False) if entry.kind else entry.but(why=why, in_note=False)
            for entry in reopened.exact
            if not entry.is_unsure
        ],
        observations=[
            item.but(why=why, in_note=False) for item in reopened.observations if item.reason in _UNRESOLVED
        ],
        prior_record_hash=prior.report.payload_hash,
        review=ReviewLog(goal_why=reopened.review.goal_why, support=reopened.review.support),
    )
    draft = _with_waivers(draft, reopened.review.waivers)
    return _logging_left_behind(draft, prior)


def continuing(draft: Draft, prior: CheckedRecord, restated: Mapping[str, DraftEntry] | None = None) -> Draft:
    """`draft` as the hop after `prior`. It may repeat inherited entries, but not change them.

    `restated` gives, by an inherited id, the entry of the new source that says the same.
    """
    base = next_hop(prior)
    if draft.prior_record_hash not in (None, base.prior_record_hash):
        raise HandoverError(
            f"the draft does not continue {prior.name}: as --prior, give the record whose payload_hash is "
            f"{one_line(draft.prior_record_hash or '', 80)}"
        )
    inherited = {entry.id: entry for entry in base.exact if entry.kind}
    twins = {**(restated or {}), **{entry.id or "": entry for entry in draft.exact}}
    for old_id, twin in twins.items():
        if old_id in inherited:
            inherited[old_id] = inherited[old_id].but(passages=twin.passages, in_note=twin.in_note)
    new = []
    for entry in draft.exact:
        if entry.id in inherited:
            _refuse_edit(inherited[entry.id], entry, draft)
        else:
            new.append(entry.but(state="given") if entry.state == "inherited" else entry)
    # A draft that `hop` made has had the offer: what it lacks was removed on purpose.
    offered = draft.prior_record_hash is not None and "review" in draft.model_fields_set
    unsorted, evidence = ([], []) if offered else _carried(base, draft)
    if any(item.role == NOTE for item in draft.observations):
        # The new note takes the old one's place, and says itself what is still unresolved.
        said = {item.text for item in reopen(prior).observations if item.in_note}
        evidence = [item for item in evidence if item.text not in said]
    merged = draft.but(
        task=draft.task.but(hop_index=base.task.hop_index),
        exact=[*inherited.values(), *unsorted, *new],
        observations=[*evidence, *draft.observations],
        blocks=draft.blocks if offered else draft.blocks or base.blocks,
        prior_record_hash=base.prior_record_hash,
        review=draft.review.but(support=draft.review.support or base.review.support),
    )
    return _logging_left_behind(with_ids(_with_waivers(merged, base.review.waivers)), prior)


def fresh_start(draft: Draft) -> Draft:
    """Only the active entries, as the root of a new chain. The log names the record left behind."""
    draft = prepared(draft)
    active = [
        entry.but(supersedes=[], state="given" if entry.state == "inherited" else entry.state)
        for entry in draft.exact
        if entry.active
    ]
    origin = f" after {draft.prior_record_hash}" if draft.prior_record_hash else ""
    note = f"{len(draft.exact) - len(active)} superseded entries dropped{origin}"
    return draft.but(exact=active, prior_record_hash=None).logging(FRESH_START_OP, note, lossy=True)


def _with_waivers(draft: Draft, earlier: dict[str, str]) -> Draft:
    """What a reviewer found to be no secret stays so, for as long as the text is carried on."""
    if not earlier:
        return draft
    needed = {key: earlier[key] for key in map(waiver_key, locate_secrets(draft)) if key in earlier}
    return draft.but(review=draft.review.but(waivers=needed | draft.review.waivers))


def _refuse_edit(old: DraftEntry, repeated: DraftEntry, draft: Draft) -> None:
    given = repeated.model_fields_set
    changed = [
        name for name in _RECORDED_FIELDS if name in given and getattr(repeated, name) != getattr(old, name)
    ]
    if repeated.status not in (None, old.status) and not (
        repeated.status == "superseded" and any(old.id in entry.supersedes for entry in draft.exact)
    ):
        changed.append("status")
    if changed:
        raise HandoverError(
            f"{old.id} is inherited, and the draft changes its {changed[0]}; that needs a revision: "
            f'add an entry with a new id and "supersedes": ["{old.id}"]'
        )


def _carried(base: Draft, draft: Draft) -> tuple[list[DraftEntry], list[DraftObservation]]:
    """What is still unresolved and not in the draft already, under ids that the draft leaves free."""
    texts = {item.text for item in draft.items}
    ids = IdMaker(item.id for item in draft.items)
    unresolved = [entry for entry in base.exact if entry.kind is None] + base.observations
    carried = draft.with_items(
        [item if ids.reserve(item.id) else item.but(id=None) for item in unresolved if item.text not in texts]
    )
    return carried.exact, carried.observations


def _logging_left_behind(draft: Draft, prior: CheckedRecord) -> Draft:
    record = prior.record
    texts = {item.text for item in draft.items}
    kept_blocks = {block.block_id for block in draft.blocks}
    ids = [block.block_id for block in record.S_stat if block.block_id not in kept_blocks]
    ids += [item.id for item in record.S_residual.inline if item.content not in texts]
    ids += [item.id for item in record.S_residual.external if prior.contents.get(item.uri) not in texts]
    steps = [step for step in draft.review.transforms if step.op != _LEFT_BEHIND]
    if ids:
        steps.append(transforms.losing(_LEFT_BEHIND, ids))
    return draft.but(review=draft.review.but(transforms=steps))
