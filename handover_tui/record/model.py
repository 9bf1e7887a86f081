"""The shape of a `2.0-icl-handover` record."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from handover_tui.record.vocabulary import (
    PROMISE_PREFIX,
    SIGN_OFF_OP,
    Kind,
    Reason,
    Status,
    Unit,
)
from handover_tui.stats.model import Block
from handover_tui.system.limits import MAX_ITEMS
from handover_tui.text.models import Closed, Number, Open, Size


class LaterInputLaw(Closed):
    description: str
    coverage_kappa: Annotated[float, Field(ge=1)] | None = None


class Task(Closed):
    """What the work is for, and which hop this is."""

    task_id: str
    goal: str
    target_form: str
    scoring_rule: str
    later_input_law: LaterInputLaw
    exogeneity_assumed: bool
    hop_index: Size


class SelectionRule(Closed):
    name: str
    params: dict[str, Any]
    own_cost_bits: Size | None = None


class Transform(Closed):
    """One line of the log of what was done to the handoff."""

    op: str
    lossy: bool
    note: str = ""


class Writer(Closed):
    """What wrote the record, and how."""

    writer_id: str
    mode: Literal["boundary", "incremental"]
    randomized: bool
    selection_rule: SelectionRule
    transforms: list[Transform] = Field(fail_fast=True)


class Allocation(Closed):
    exact: int
    stat: int
    residual: int


class Budget(Closed):
    """The record's sizes and limits: itself (`b_act`), its store (`b_ext`), and both (`b_tot`)."""

    unit: Unit
    tokenizer: str = ""
    b_act: Size
    b_ext: Size
    b_tot: Size
    limit_act: Size
    limit_tot: Size
    allocation: Allocation


class Scope(Closed):
    """Whether the observations stay true, and what would end that."""

    stable: bool
    invalidated_by: list[str] = Field(default_factory=list, fail_fast=True)
    checked_at: str | None = None


class EntrySource(Closed):
    ref: str
    established_at: str | None = None
    hop_index: int | None = None


class Entry(Closed):
    """A statement that is kept word for word from hop to hop."""

    id: str
    kind: Kind
    statement: str
    status: Status
    source: EntrySource
    rationale: str | None = None
    supersedes: list[str] = Field(default_factory=list, fail_fast=True)
    blocking: bool = False

    @property
    def active(self) -> bool:
        return self.status != "superseded"

    @property
    def is_promise(self) -> bool:
        return self.id.startswith(PROMISE_PREFIX)


class ExactPart(Closed):
    # Each call into Python lets the screen's thread run while a long list is validated.
    entries: list[Annotated[Entry, AfterValidator(lambda entry: entry)]] = Field(max_length=MAX_ITEMS)


class ObservationSource(Open):
    ref: str
    observed_at: str | None = None


class Observation(Open):
    """Quoted material that the record holds itself."""

    id: str
    role: str
    content: str
    reason: Reason
    source: ObservationSource
    score: Number | None = None
    bits: int | None = None
    validity: str | None = None


class Pointer(Open):
    """An observation whose content is in the store."""

    id: str
    uri: str
    content_hash: str
    bytes: Size
    reason: str | None = None
    validity: str | None = None
    role: str | None = None
    source: ObservationSource | None = None


class ResidualPart(Closed):
    inline: list[Observation] = Field(max_length=MAX_ITEMS)
    external: list[Pointer] = Field(max_length=MAX_ITEMS)


class Integrity(Closed):
    """The record's hashes, and its link to the hop before."""

    exact_hash: str
    payload_hash: str | None = None
    checks_passed: list[str] = Field(fail_fast=True)
    created_at: str
    prior_record_hash: str | None = None


class Record(Closed):
    """A sealed handover. Having the shape does not make it valid: `validate` says that."""

    model_config = ConfigDict(extra="forbid")

    version: Literal["2.0-icl-handover"]
    task: Task
    writer: Writer
    budget: Budget
    environment_scope: Scope
    S_exact: ExactPart
    S_stat: list[Block] = Field(fail_fast=True)
    S_residual: ResidualPart
    integrity: Integrity

    @property
    def entries(self) -> list[Entry]:
        return self.S_exact.entries

    @property
    def sign_off(self) -> str | None:
        """The sign-off's note, which names the reviewer and the time; None if unreviewed."""
        return next((step.note for step in self.writer.transforms if step.op == SIGN_OFF_OP), None)
