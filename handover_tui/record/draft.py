"""The draft, which the writer and the review take in: its shape, its ids and its JSON form."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Final, Literal

from pydantic import Field, ValidationError, field_validator

from handover_tui.record.canonical import Json, require_canonical
from handover_tui.record.model import Transform
from handover_tui.record.vocabulary import (
    OPTIONAL,
    PROMISE_PREFIX,
    UNKNOWN_SOURCE,
    UNSPECIFIED,
    Kind,
    Reason,
    Status,
    Unit,
    default_status,
)
from handover_tui.stats.model import Block, CellInput, GaussianInput
from handover_tui.system.errors import HandoverError
from handover_tui.system.limits import MAX_ITEMS
from handover_tui.text.models import Count, DraftPart, LooseWord, describe

EntryState = Literal["given", "unsure", "suggested", "confirmed", "confirmed_in_bulk", "inherited"]
"""Who vouches for the kind: the draft's author, nobody, a judge, the reviewer, or an earlier hop."""
Judged = Literal["person", "cues", "model", "offline", "agent"]
"""Who said what an item is. `agent` means that it came through `add`."""
DRAFT_VERSION: Final = 2
"""The version of our additions to the draft format."""


class DraftLaw(DraftPart):
    description: str = UNSPECIFIED
    coverage_kappa: Annotated[float, Field(ge=1)] | None = None


class DraftTask(DraftPart):
    """What the work is for, and which hop this is."""

    task_id: str
    goal: str
    target_form: str = "text"
    scoring_rule: str = UNSPECIFIED
    later_input_law: DraftLaw = Field(default_factory=DraftLaw)
    exogeneity_assumed: bool = False
    hop_index: Count = 0

    @classmethod
    def respell(cls, fields: Json) -> Json:
        _nest(fields, "later_input_law_description", "later_input_law", "description")
        _nest(fields, "coverage_kappa", "later_input_law", "coverage_kappa")
        return fields


class DraftBudget(DraftPart):
    """The limits on the record's size: on the record itself (`limit_act`), and with its store."""

    unit: Annotated[Unit, LooseWord] = "bytes"
    limit_tot: Count = 8000
    limit_act: Count | None = None
    tokenizer: str | None = None
    stat_share: Annotated[float, Field(ge=0, le=1)] = 0.6

    @property
    def active_limit(self) -> int:
        return self.limit_tot if self.limit_act is None else self.limit_act


class DraftScope(DraftPart):
    """Whether the observations stay true, and what would end that."""

    stable: bool = True
    invalidated_by: list[str] = Field(default_factory=list, fail_fast=True)
    checked_at: str | None = None


class DraftSource(DraftPart):
    """Where an entry was said or seen."""

    ref: str = UNKNOWN_SOURCE
    established_at: str | None = None
    hop_index: int | None = None


class NoteChoice(DraftPart):
    """What the reviewer chose for an item in the escalation note."""

    show: Literal["pin", "drop"] | None = None
    short: str = ""


class DraftItem(DraftPart):
    """What entries and observations share: where they were read, and who sorted them."""

    id: str | None = None
    passages: list[int] = Field(default_factory=list, fail_fast=True)
    """The positions of its own words among the passages of its source."""
    in_note: bool = False
    """The carried note says it, so the prompt need not say it again."""
    by: Judged | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None


class DraftEntry(DraftItem):
    """An entry of the exact part. With no `kind` it is unsorted. `source_ref` may stand for `source`."""

    kind: Annotated[Kind | None, LooseWord] = None
    statement: str
    status: Annotated[Status | None, LooseWord] = None
    source: DraftSource = Field(default_factory=DraftSource)
    rationale: str | None = None
    supersedes: list[str] = Field(default_factory=list, fail_fast=True)
    blocking: bool = False
    state: EntryState = "given"
    why: str = ""
    """The reason for a suggestion, such as `cue "never"`."""
    guess: str = ""
    """What an unsure entry may be: a kind, or a role such as `next_action`."""
    one_step: bool = False
    """Said while refusing a tool call, so it steers that step and may not hold later."""
    note: NoteChoice | None = None

    @classmethod
    def respell(cls, fields: Json) -> Json:
        _nest(fields, "source_ref", "source", "ref")
        return fields

    @property
    def text(self) -> str:
        return self.statement

    @property
    def ref(self) -> str:
        return self.source.ref

    @property
    def effective_status(self) -> Status:
        return self.status or default_status(self.kind)

    @property
    def active(self) -> bool:
        return self.status != "superseded"

    @property
    def is_unsure(self) -> bool:
        """A judge could not tell whether it matters. That blocks nothing, and binds nobody."""
        return self.kind is None and self.state == "unsure"

    @property
    def is_unsorted(self) -> bool:
        """It is meant for the exact part, and a person must give it a kind."""
        return self.kind is None and self.state != "unsure"

    @property
    def is_promise(self) -> bool:
        return (self.id or "").startswith(PROMISE_PREFIX)


class DraftObservation(DraftItem):
    """Quoted material for the residual part. Its `reason` says whether it may be left out."""

    content: str
    role: str = "tool_result"
    reason: Annotated[Reason, LooseWord] = OPTIONAL
    source_ref: str = UNKNOWN_SOURCE
    observed_at: str | None = None
    validity: str | None = None
    value: float | None = None
    external: bool = False
    why: str = ""
    note: NoteChoice | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    """Further keys for the record's observation, such as a revision's file hashes."""

    _extra_is_json = field_validator("extra")(require_canonical)

    @classmethod
    def respell(cls, fields: Json) -> Json:
        # Observations copied from a record spell their source as it does.
        source = fields.get("source")
        if isinstance(source, dict) and "source_ref" not in fields and set(source) <= {"ref", "observed_at"}:
            del fields["source"]
            fields.update({"source_ref" if key == "ref" else key: text for key, text in source.items()})
        return fields

    @property
    def text(self) -> str:
        return self.content

    @property
    def ref(self) -> str:
        return self.source_ref


Item = DraftEntry | DraftObservation


class SupportCase(DraftPart):
    """Marks a customer's case, which is never given to a coding agent."""

    customer: str = ""
    ticket: str = ""
    request: str = ""


class Splice(DraftPart):
    """A reviewer's change to the note: `text` in place of the source's characters from `start` to `end`."""

    start: int
    end: int
    text: str = ""


class ReviewLog(DraftPart):
    """What a draft knows about its own making. The record's transforms are written from it."""

    version: Literal[1, 2] = DRAFT_VERSION
    mode: Literal["boundary", "incremental"] = "boundary"
    goal_why: str = ""
    """Set while the goal is a reader's guess: where it was taken from."""
    goal_note: NoteChoice | None = None
    transforms: list[Transform] = Field(default_factory=list, fail_fast=True)
    changes: dict[str, list[str]] = Field(default_factory=dict)
    """The ids that each lossy kind of edit touched: `deleted`, `reworded`, `redacted`."""
    waivers: dict[str, str] = Field(default_factory=dict)
    """The reason for each waived finding."""
    judge: str = ""
    """The name of the model that judged the source, if one did."""
    unread: list[str] = Field(default_factory=list, fail_fast=True)
    """A sentence for each part of the source that was not read."""
    warnings: list[str] = Field(default_factory=list, fail_fast=True)
    """Why the escalation note may be weak."""
    support: SupportCase | None = None
    splices: list[Splice] = Field(default_factory=list, fail_fast=True)
    """In order, and without overlap. The note's observations have them applied already."""
    dismissed: list[int] = Field(default_factory=list, fail_fast=True)
    """The passages that the reviewer called background."""
    deleted: list[int] = Field(default_factory=list, fail_fast=True)
    """The passages that the reviewer deleted."""
    comments: dict[str, str] = Field(default_factory=dict)
    """The reviewer's remarks for the author, by passage. They stay out of the record."""

    @classmethod
    def respell(cls, fields: Json) -> Json:
        if type(version := fields.get("version")) is int and version > DRAFT_VERSION:
            raise ValueError("a newer handover-tui wrote this draft; upgrade to read it")
        return fields


class Draft(DraftPart):
    """A handoff before it is sealed."""

    task: DraftTask
    budget: DraftBudget = Field(default_factory=DraftBudget)
    environment_scope: DraftScope = Field(default_factory=DraftScope)
    exact: list[DraftEntry] = Field(default_factory=list)
    observations: list[DraftObservation] = Field(default_factory=list)
    gaussian: GaussianInput | None = None
    cell: CellInput | None = None
    blocks: list[Block] = Field(default_factory=list, fail_fast=True)
    """Finished blocks, carried on from a record."""
    context_size: Count | None = None
    prior_record_hash: str | None = None
    review: ReviewLog = Field(default_factory=ReviewLog)

    @field_validator("blocks")
    @classmethod
    def _blocks_are_json(cls, blocks: list[Block]) -> list[Block]:
        require_canonical([block.to_json() for block in blocks])
        return blocks

    @classmethod
    def respell(cls, fields: Json) -> Json:
        fields.pop("$schema", None)
        return {key: value for key, value in fields.items() if value is not None}

    @property
    def items(self) -> list[Item]:
        return [*self.exact, *self.observations]

    def with_items(self, items: list[Item]) -> "Draft":
        """A copy that holds these entries and observations in place of its own."""
        return self.but(
            exact=[item for item in items if isinstance(item, DraftEntry)],
            observations=[item for item in items if isinstance(item, DraftObservation)],
        )

    def logging(self, op: str, note: str, *, lossy: bool) -> "Draft":
        """A copy whose record will name one more transform."""
        transforms = [*self.review.transforms, Transform(op=op, lossy=lossy, note=note)]
        return self.but(review=self.review.but(transforms=transforms))

    def noting(self, change: str, ids: list[str]) -> "Draft":
        """A copy whose record will say that a lossy `change` touched these items too."""
        touched = list(dict.fromkeys([*self.review.changes.get(change, []), *ids]))
        return self.but(review=self.review.but(changes={**self.review.changes, change: touched}))


def _nest(fields: Json, short: str, parent: str, child: str) -> None:
    if short not in fields:
        return
    value, table = fields.pop(short), fields.get(parent, {})
    if not isinstance(table, dict) or table.get(child, value) != value:
        raise ValueError(f"`{short}` and `{parent}` disagree; keep one")
    fields[parent] = {**table, child: value}


_PREFIXES = {
    "goal": "g",
    "decision": "d",
    "constraint": "c",
    "prohibition": "p",
    "rejected_option": "r",
    "open_issue": "q",
    "permission": "m",
    "tool_schema": "tool",
    "next_action": "n",
    "status": "s",
    "artefact": "a",
    "test_state": "t",
    "background": "b",
    "note": "note",
}


def prefix_for(item: Item) -> str:
    """How the id of an item of this kind or role begins."""
    if isinstance(item, DraftEntry):
        return PROMISE_PREFIX if item.is_promise else _PREFIXES.get(item.kind or "", "e")
    return _PREFIXES.get(item.role, "o")


class IdMaker:
    """Makes short ids, such as `c3`, that are not taken yet."""

    def __init__(self, taken: Iterable[str | None]) -> None:
        self._taken = set(taken)
        self._last: Counter[str] = Counter()

    def make(self, prefix: str) -> str:
        while True:
            self._last[prefix] += 1
            name = f"{prefix}{self._last[prefix]}"
            if name not in self._taken:
                self._taken.add(name)
                return name

    def make_for(self, item: Item) -> str:
        return self.make(prefix_for(item))

    def reserve(self, name: str | None) -> bool:
        """Take `name`, and say whether it was free."""
        free = name not in self._taken
        self._taken.add(name)
        return free


def with_ids(draft: Draft, taken: Iterable[str] = ()) -> Draft:
    """The draft with an id for every item that has none."""
    items = draft.items
    if all(item.id is not None for item in items):
        return draft
    ids = IdMaker([*taken, *(item.id for item in items)])
    return draft.with_items([item.but(id=ids.make_for(item)) if item.id is None else item for item in items])


_PRIOR_KEY = "_prior_record_hash"


def parse_draft(document: object, name: str = "draft") -> Draft:
    """A draft from parsed JSON, or a refusal that says where `name` is wrong."""
    if not isinstance(document, dict):
        raise HandoverError(
            f"{name}: a draft is a JSON object with `task`; see `handover-tui schema --draft`"
        )
    parts = (document.get("exact"), document.get("observations"))
    if sum(len(part) for part in parts if isinstance(part, list)) > MAX_ITEMS:
        raise HandoverError(f"{name} has more than {MAX_ITEMS:,} items: split it")
    if _PRIOR_KEY in document:
        document = {**document, "prior_record_hash": document[_PRIOR_KEY]}
    try:
        return Draft.model_validate(document)
    except ValidationError as error:
        raise HandoverError("\n".join(f"{name}: {line}" for line in describe(error, Draft))) from None


def item_to_json(item: Item) -> Json:
    """An item as a draft file spells it."""
    fields = item.to_json()
    if isinstance(item, DraftEntry):
        fields = {"id": item.id, "kind": item.kind, **fields}
        if item.kind:
            fields["status"] = item.effective_status
        if item.id is None:
            del fields["id"]
        if list(fields.get("source", ())) == ["ref"]:
            fields["source_ref"] = fields.pop("source")["ref"]
    for name in ("by", "confidence", "in_note", "passages"):  # Last, so that the words come first.
        if name in fields:
            fields[name] = fields.pop(name)
    return fields


def draft_to_json(draft: Draft) -> Json:
    """A draft as its file spells it, with the keys in the order that a person would read them."""
    rest = draft.with_items([]).to_json()
    document: Json = {_PRIOR_KEY: rest.pop("prior_record_hash")} if draft.prior_record_hash else {}
    document["task"] = rest.pop("task")
    document["budget"] = {"unit": draft.budget.unit, "limit_tot": draft.budget.limit_tot} | rest.pop(
        "budget", {}
    )
    document["exact"] = [item_to_json(entry) for entry in draft.exact]
    document["observations"] = [item_to_json(observation) for observation in draft.observations]
    review = rest.pop("review", {}) | {"version": DRAFT_VERSION}
    return document | rest | {"review": review}


def draft_to_text(draft: Draft) -> str:
    return json.dumps(draft_to_json(draft), ensure_ascii=False, indent=2) + "\n"
