"""The one writer: plan, then seal. Only sealing refuses."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from handover_tui.record.canonical import Json, canonical, digest, payload_hash, whole_record
from handover_tui.record.checks import Report, run_checks
from handover_tui.record.draft import Draft, with_ids
from handover_tui.record.model import Record
from handover_tui.record.planner import Plan, Planner, allocate, declare_sizes
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import locate_secrets, redacted
from handover_tui.record.store import Store
from handover_tui.record.vocabulary import NOTE
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import write_atomic
from handover_tui.system.limits import MAX_DOCUMENT_BYTES
from handover_tui.text.display import counted, one_line
from handover_tui.text.secrets import mask

_MOST_NONCES = 2000
_POINTER_BYTES = 400
_LOG_BYTES = 80
"""What logging a fresh start adds, beyond the link that it drops."""


class Assembled(NamedTuple):
    """A plan as a whole record, with its true sizes and hashes. It may still fail the checks."""

    document: Json
    data: bytes
    """The canonical form, which a file follows with one newline."""
    contents: dict[str, str]
    """What belongs in the store, by `uri`."""

    def check(self, previous: Record | None = None) -> Report:
        return run_checks(self.document, self.contents, previous)

    def fill(self, store: Store) -> None:
        """Put the contents that the record points to in the store."""
        pointers = self.document["S_residual"]["external"]
        store.put_all(((pointer["id"], pointer["uri"]) for pointer in pointers), self.contents)

    def save(self, path: Path, store: Store, *, replace: bool = True) -> None:
        """The store comes first, so that a record never points at content that is not there."""
        self.fill(store)
        write_atomic(path, self.data + b"\n", replace=replace)


def assemble(plan: Plan) -> Assembled:
    """Serialize a plan, and work out its hashes and sizes."""
    pieces = plan.pieces()
    exact = {"entries": [piece.json for piece in pieces if piece.place == "exact"]}
    exact_bytes = to_json(exact)
    rest = deepcopy(plan.frame)
    rest["S_stat"] = list(plan.fit.blocks)
    for place in ("inline", "external"):
        rest["S_residual"][place] = [piece.json for piece in pieces if piece.place == place]
    rest["integrity"]["exact_hash"] = digest(exact_bytes)
    data = _hashed(exact_bytes, rest) if plan.counter.additive else _sealed_in_tokens(plan, exact_bytes, rest)
    contents = {piece.json["uri"]: piece.stored for piece in pieces if piece.place == "external"}
    return Assembled({"S_exact": exact, **rest}, data, contents)


def _hashed(exact_bytes: bytes, rest: Json) -> bytes:
    rest["integrity"]["payload_hash"] = payload_hash(exact_bytes, rest)
    return whole_record(exact_bytes, rest)


def _sealed_in_tokens(plan: Plan, exact_bytes: bytes, rest: Json) -> bytes:
    """The hash's digits change the count, and the count changes the hash: try nonces until they agree."""
    counter, budget = plan.counter, rest["budget"]
    allocate(
        budget, counter.size(exact_bytes), counter.size(canonical(rest["S_stat"])) if rest["S_stat"] else 0
    )
    parts = ("S_stat", "S_residual")

    def frame_size() -> int:
        return counter.size(canonical({key: value for key, value in rest.items() if key not in parts}))

    # Only the frame differs between tries, so the items are counted once.
    data = _hashed(exact_bytes, rest)
    items_size = counter.size(data) - frame_size()
    for _ in range(_MOST_NONCES):
        measured = items_size + frame_size()
        if measured == budget["b_act"]:
            if (whole := counter.size(data)) == measured:
                break
            items_size += whole - measured
        declare_sizes(budget, measured, budget["b_ext"])
        rest["writer"]["selection_rule"]["params"]["seal_nonce"] += 1
        data = _hashed(exact_bytes, rest)
    return data


@dataclass(frozen=True)
class Written:
    """A sealed record that passed the ten checks, not yet saved."""

    plan: Plan
    assembled: Assembled
    checked: CheckedRecord

    @property
    def record(self) -> Record:
        return self.checked.record

    def save(self, path: Path, store: Path | None = None, *, replace: bool = True) -> None:
        self.assembled.save(path, Store.beside(path, store), replace=replace)


def prepared(draft: Draft) -> Draft:
    """Every item has an id, and whatever a revision supersedes is marked so."""
    draft = with_ids(draft)
    replaced = {old for entry in draft.exact if entry.kind for old in entry.supersedes if old != entry.id}
    if not replaced:
        return draft
    return draft.but(
        exact=[entry.but(status="superseded") if entry.id in replaced else entry for entry in draft.exact]
    )


def plan_draft(draft: Draft, reviewer: str | None = None, time: str | None = None) -> Plan:
    """What the record of this draft would hold. With a `reviewer`, it is signed."""
    draft = prepared(draft)
    return Planner(draft.with_items([]), enumerate(draft.items)).plan(reviewer, time)


def preview(plan: Plan, previous: Record | None = None) -> CheckedRecord:
    """The record that a plan would give, valid or not."""
    assembled = assemble(plan)
    return CheckedRecord("the draft", assembled.check(previous), assembled.contents)


def seal(plan: Plan, previous: Record | None = None) -> Written:
    """The record of a plan. Refuses one that is past its limits or would fail a check."""
    if plan.fit.refusals:
        raise HandoverError("\n".join(plan.fit.refusals))
    assembled = assemble(plan)
    budget = assembled.document["budget"]
    if budget["b_act"] > budget["limit_act"] or budget["b_tot"] > budget["limit_tot"]:
        raise HandoverError(_too_large(plan, budget["b_act"], budget["b_tot"]))
    if len(assembled.data) >= MAX_DOCUMENT_BYTES:
        raise HandoverError(
            f"the record would pass {MAX_DOCUMENT_BYTES >> 20} MB, too large to read back: split it"
        )
    report = assembled.check(previous)
    if not report.ok:
        raise HandoverError("\n".join(f"the record would fail {failure}" for failure in report.failures[:8]))
    return Written(plan, assembled, CheckedRecord("the record", report, assembled.contents))


def write(
    draft: Draft,
    *,
    previous: Record | None = None,
    allow_empty: bool = False,
    keep_unsorted: bool = False,
    redact: bool = False,
    time: str | None = None,
) -> Written:
    """Seal a draft that nobody reviewed. Suggestions are accepted."""
    draft = with_ids(draft)
    problems = _secret_problems(draft, redact)
    if redact:
        draft = redacted(draft)
        # Taking one secret out can bring the parts of another together.
        problems = problems or _secret_problems(draft, redact=False, cure="remove it by hand")
    if not allow_empty and is_empty(draft):
        problems.append("the draft has no entries, observations or statistics; add some, or --allow-empty")
    if not keep_unsorted and (unsorted := [entry for entry in draft.exact if entry.is_unsorted]):
        places = ", ".join(f"{entry.id} at {one_line(entry.ref, 50)}" for entry in unsorted[:3])
        problems.append(
            f"{counted(len(unsorted), 'entry is', 'entries are')} unsorted ({places}); give each a kind, "
            "sort them with `handover-tui review`, or keep them as observations with --keep-unsorted"
        )
    if problems:
        raise HandoverError("\n".join(problems))
    try:
        return seal(plan_draft(draft, time=time), previous)
    except (UnicodeEncodeError, PydanticSerializationError):  # Only Python's own strings can hold one.
        raise HandoverError("the draft holds half of a character (a lone surrogate); remove it") from None


def is_empty(draft: Draft) -> bool:
    return not (draft.exact or draft.observations or draft.gaussian or draft.cell or draft.blocks)


def _secret_problems(draft: Draft, redact: bool, cure: str = "remove it, or pass --redact") -> list[str]:
    """Redacting an inherited entry would change it without a revision, and leave the secret in the chain."""
    inherited = [entry for entry in draft.exact if entry.state == "inherited"]
    found = locate_secrets(draft.with_items([*inherited]) if redact else draft)
    history = {entry.id for entry in inherited}
    problems = []
    for secret, place in found.items():
        # Masked first: an id may be the secret, and half of one would not be recognized.
        opening = f"{one_line(mask(place, [secret]), 40)} holds a secret ({secret.kind})"
        if place in history:
            problems.append(f"{opening}, and is inherited; start a new chain with --fresh-start --redact")
        elif not redact:
            problems.append(f"{opening}; {cure}")
        if len(problems) == 5:
            break
    return problems


def _too_large(plan: Plan, b_act: int, b_tot: int) -> str:
    budget = plan.header.budget
    limits = (("limit_act", budget.active_limit, b_act), ("limit_tot", budget.limit_tot, b_tot))
    passed = [(name, limit, needed) for name, limit, needed in limits if needed > limit]
    _, limit, needed = passed[0]
    # The record states its limits and what is left of them, and larger ones take more digits.
    enough = b_tot + plan.counter.size(b"999" * len(str(b_tot)))
    cures = [f"raise {' and '.join(name for name, _, _ in passed)} to {enough:,} (--budget N)"]
    # A cure is named only if it is enough by itself.
    excess = max(b_act - budget.active_limit, b_tot - budget.limit_tot)
    fitted = {observation.id for observation in plan.fit.observations}  # These are in no draft to edit.
    pieces = plan.pieces()
    inline = [piece for piece in pieces if piece.place == "inline" and piece.json["id"] not in fitted]
    if any(piece.json.get("role") == NOTE for piece in pieces):
        cures.append("shorten the note")
    elif largest := max(inline, key=lambda piece: piece.cost, default=None):
        name = f"{largest.json['id']} ({largest.bytes:,} bytes)"
        pointer = plan.counter.cost(b"a1" * (_POINTER_BYTES // 2))
        if b_tot + pointer <= budget.limit_tot and largest.cost - pointer >= excess:
            cures.append(f'move {name} to the store ("external": true)')
        elif largest.cost >= excess:
            cures.append(f"remove {name}")
    superseded = [piece for piece in pieces if piece.json.get("status") == "superseded"]
    if sum(piece.cost for piece in superseded) - plan.counter.cost(b"a1" * (_LOG_BYTES // 2)) >= excess:
        history = sum(piece.bytes for piece in superseded)
        cures.append(f"drop {history:,} bytes of superseded history with --fresh-start")
    return (
        f"what must be kept needs {needed:,} {budget.unit}, but the limit is {limit:,}, and nothing is cut "
        f"silently: {', or '.join(cures)}"
    )
