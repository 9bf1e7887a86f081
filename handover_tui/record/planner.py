"""The writer's first step. Planning never refuses: it says what the record would hold, and its size."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from handover_tui.record import transforms as log
from handover_tui.record.blocks import BlockFitter, Fit
from handover_tui.record.canonical import Json, canonical, whole_record
from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, Item
from handover_tui.record.model import Transform
from handover_tui.record.pieces import (
    RULE_NAME,
    Candidate,
    Piece,
    Place,
    Tally,
    kept_unsure,
    piece_of,
    select,
)
from handover_tui.record.sizes import SizeCounter
from handover_tui.record.transforms import choice_key_of
from handover_tui.record.vocabulary import CHECK_NAMES, NOTE, OPTIONAL, SIGN_OFF_OP, VERSION
from handover_tui.system.clock import timestamp
from handover_tui.system.version import __version__

# As long as a real hash, and as many tokens as the worst one.
PLACEHOLDER_HASH = "sha256:" + "a1" * 32
# Four digits from the start, so that the search for a seal does not change the size in bytes.
FIRST_NONCE = 1000


def frame(
    draft: Draft, counter: SizeCounter, transforms: Sequence[Transform], facts: Json, time: str
) -> Json:
    """The eight keys beside `S_exact`, with empty lists, zero sizes and placeholder hashes."""
    params: Json = {"reviewed": any(step.op == SIGN_OFF_OP for step in transforms)}
    params |= facts
    if draft.review.support is not None:
        params[log.SUPPORT_PARAM] = draft.review.support.to_json()
    if draft.review.goal_why:
        params["goal_inferred"] = True
    if not counter.additive:
        params["seal_nonce"] = FIRST_NONCE
    integrity = {
        "exact_hash": PLACEHOLDER_HASH,
        "payload_hash": PLACEHOLDER_HASH,
        "checks_passed": list(CHECK_NAMES),
        "created_at": time,
    }
    if draft.prior_record_hash:
        integrity["prior_record_hash"] = draft.prior_record_hash
    return {
        "version": VERSION,
        "task": draft.task.model_dump(exclude_none=True),
        "writer": {
            "writer_id": f"handover-tui/{__version__}",
            "mode": draft.review.mode,
            "randomized": False,
            "selection_rule": {"name": RULE_NAME, "params": params},
            "transforms": [step.to_json() for step in transforms],
        },
        "budget": _budget(draft, counter),
        "environment_scope": _scope(draft),
        "S_stat": [],
        "S_residual": {"inline": [], "external": []},
        "integrity": integrity,
    }


def _scope(draft: Draft) -> Json:
    """Without empty values: `handoverai` drops them on reading, and then fails its own `round_trip`."""
    given = {key: value for key, value in draft.environment_scope.to_json().items() if value}
    return {**given, "stable": draft.environment_scope.stable}


def _budget(draft: Draft, counter: SizeCounter) -> Json:
    budget: Json = {
        "unit": counter.unit,
        "limit_act": draft.budget.active_limit,
        "limit_tot": draft.budget.limit_tot,
    }
    if counter.tokenizer:
        budget["tokenizer"] = counter.tokenizer.name
    declare_sizes(budget, 0, 0)
    allocate(budget, 0, 0)
    return budget


def declare_sizes(budget: Json, b_act: int, b_ext: int) -> None:
    """Write the sizes into a record's `budget`."""
    budget.update(b_act=b_act, b_ext=b_ext, b_tot=b_act + b_ext)


def allocate(budget: Json, exact: int, stat: int) -> None:
    """Write into a record's `budget` how the active limit is shared among the three parts."""
    budget["allocation"] = {
        "exact": exact,
        "stat": stat,
        "residual": max(0, budget["limit_act"] - exact - stat),
    }


_NO_ENTRIES = b'{"entries":[]}'
_FITTED_KEYS = 1 << 40  # Observations that a fit adds come after all of the draft's.
_PLACES: tuple[Place, ...] = ("exact", "inline", "external")


class Sizes(NamedTuple):
    """The size of the record itself, and of its stored contents."""

    b_act: int
    b_ext: int

    @property
    def b_tot(self) -> int:
        return self.b_act + self.b_ext


class Plan(NamedTuple):
    """A snapshot: later edits do not reach it, so another thread may assemble it."""

    header: Draft
    counter: SizeCounter
    frame: Json
    fixed: Mapping[int, Piece]
    selected: Mapping[int, Piece | None]
    """The optional observations: where each went, or None if it was left out."""
    left_out: list[str]
    fit: Fit
    in_bytes: Sizes
    in_unit: Sizes
    """With a real tokenizer this is an upper estimate until the record is assembled."""
    part_bytes: Mapping[str, int]
    """`b_act` by part: exact, stat, residual and frame."""

    def piece(self, key: int) -> Piece | None:
        """The piece of the item under `key`; None if it was left out."""
        return self.fixed.get(key) or self.selected.get(key)

    def pieces(self) -> list[Piece]:
        """All that the record will hold, in order."""
        pieces = {**self.fixed, **self.selected}
        return [piece for key in sorted(pieces) if (piece := pieces[key])]

    @property
    def excess(self) -> int:
        """How far past the tighter limit the record is, in the budget's unit."""
        budget = self.header.budget
        return max(0, self.in_unit.b_act - budget.active_limit, self.in_unit.b_tot - budget.limit_tot)


class Planner:
    """Keeps a draft's sizes up to date from each edit. Items are held under keys that give their order."""

    def __init__(self, header: Draft, items: Iterable[tuple[int, Item]]) -> None:
        self.items: dict[int, Item] = {}
        self.states: Counter[str] = Counter()
        """Active entries by state; those without a kind count as `unsorted` or `unsure`."""
        self.header = header
        self.counter = SizeCounter.of(header.budget.unit, header.budget.tokenizer)
        self._fitter = BlockFitter(header, self.counter)
        self._fixed: dict[int, Piece] = {}
        self._tallies = {place: Tally() for place in _PLACES}
        self._candidates: dict[int, Candidate] = {}
        self._with_choices: dict[int, Item] = {}
        self._roles: Counter[str] = Counter()
        self._outside_note: dict[int, str] = {}
        for key, item in items:
            self._count(key, item)

    def put(self, key: int, item: Item | None) -> None:
        """Add, replace or (with None) remove one item."""
        if key in self.items:
            self._uncount(key)
        if item is not None:
            self._count(key, item)

    def set_header(self, header: Draft) -> None:
        """Take a draft's new task, budget or data. A new unit measures every item again."""
        counter = SizeCounter.of(header.budget.unit, header.budget.tokenizer)
        old, self.header = self.header, header
        same_data = all(
            getattr(old, name) is getattr(header, name) for name in ("gaussian", "cell", "blocks")
        )
        if counter != self.counter or not same_data:
            self._fitter = BlockFitter(header, counter)
        if counter != self.counter:
            self.counter = counter
            for key, item in list(self.items.items()):
                self.put(key, item)

    def _count(self, key: int, item: Item) -> None:
        self.items[key] = item
        if item.note is not None:
            self._with_choices[key] = item
        if not item.in_note and getattr(item, "role", "") != NOTE:
            self._outside_note[key] = item.id or ""
        if isinstance(item, DraftEntry):
            self.states[_state(item)] += 1
            if item.is_unsure:
                if not item.in_note:
                    self._candidates[key] = Candidate.of(kept_unsure(item), self.counter)
                return
        else:
            self._roles[item.role] += 1
            if item.reason == OPTIONAL:
                self._candidates[key] = Candidate.of(item, self.counter)
                return
        piece = self._fixed[key] = piece_of(item, self.counter)
        self._tallies[piece.place].add(piece)

    def _uncount(self, key: int) -> None:
        item = self.items.pop(key)
        self._with_choices.pop(key, None)
        self._candidates.pop(key, None)
        self._outside_note.pop(key, None)
        if isinstance(item, DraftEntry):
            self.states[_state(item)] -= 1
        else:
            self._roles[item.role] -= 1
        if piece := self._fixed.pop(key, None):
            self._tallies[piece.place].add(piece, -1)

    def plan(self, reviewer: str | None = None, time: str | None = None) -> Plan:
        """With a `reviewer`, the plan includes their sign-off."""
        time = time or timestamp()
        signed = [log.signing(log.SignOff(reviewer, time), self.states)] if reviewer is not None else []
        layout = _Layout(self, signed, time)
        if self.header.gaussian or self.header.cell or self.header.blocks:
            layout.add_fit(self._fit(layout))
        return layout.filled()

    def _rendering(self) -> Json:
        """What the record tells those who make its escalation note and its prompt."""
        chosen = sorted(self._with_choices.items())
        choices = {choice_key_of(item): item.note.to_json() for _, item in chosen if item.note}
        if goal_note := self.header.review.goal_note:
            choices[log.GOAL_KEY] = goal_note.to_json()
        facts: Json = {log.PARAM: choices} if choices else {}
        if self._roles[NOTE] or self._roles["next_action"]:
            facts[log.PROMPT_PARAM] = {"version": log.PROMPT_LAYOUT}
        if self._roles[NOTE] and self._outside_note:
            facts[log.PROMPT_PARAM]["outside_note"] = sorted(self._outside_note.values())
        return facts

    def _fit(self, layout: "_Layout") -> Fit:
        """Statistics get their share of what the exact part leaves, but never what must stay needs."""
        budget = self.header.budget
        smallest = layout.measure(select(self._candidates, 0, 0))
        limit = min(budget.active_limit, budget.limit_tot - smallest.in_unit.b_ext)
        share = budget.stat_share * (limit - self._tallies["exact"].cost)
        return self._fitter.fit(share, limit - smallest.in_unit.b_act)


def _state(entry: DraftEntry) -> str:
    if entry.kind is None:
        return "unsure" if entry.is_unsure else "unsorted"
    return entry.state if entry.active else "superseded"


class _Layout:
    """One round of planning: tries selections until one fits."""

    def __init__(self, planner: Planner, signed: list[Transform], time: str) -> None:
        self.header, self.counter = planner.header, planner.counter
        self.signed, self.time = signed, time
        self.fixed = planner._fixed.copy()
        self.tallies = {place: replace(tally) for place, tally in planner._tallies.items()}
        self.candidates = planner._candidates.copy()
        self.rendering = planner._rendering()
        self.fit = Fit()
        self.blocks = b"[]"
        self.blocks_cost = self.counter.cost(self.blocks)

    def add_fit(self, fit: Fit) -> None:
        """Add the statistics, and the rows that they keep as observations."""
        self.fit = fit
        self.blocks = canonical(fit.blocks)
        self.blocks_cost = self.counter.cost(self.blocks)
        for key, observation in enumerate(fit.observations, _FITTED_KEYS):
            self._add_observation(key, observation)

    def _add_observation(self, key: int, observation: DraftObservation) -> None:
        if observation.reason == OPTIONAL:
            self.candidates[key] = Candidate.of(observation, self.counter)
        else:
            piece = self.fixed[key] = piece_of(observation, self.counter)
            self.tallies[piece.place].add(piece)

    def filled(self) -> Plan:
        """The plan with as many optional observations as fit."""
        plan = self.measure({key: candidate.preferred for key, candidate in self.candidates.items()})
        if not plan.excess or not self.candidates:
            return plan
        budget, bare = self.header.budget, self.measure({}).in_unit
        active_room, total_room = budget.active_limit - bare.b_act, budget.limit_tot - bare.b_tot
        # The log of what is left out takes space too, and how much is known only after selecting.
        margin = 0
        while True:
            plan = self.measure(select(self.candidates, active_room - margin, total_room - margin))
            if not plan.excess or margin >= min(active_room, total_room):
                return plan
            margin += max(plan.excess, margin // 8)

    def measure(self, selected: Mapping[int, Piece | None]) -> Plan:
        """The plan, and so the sizes, that this selection of optional observations gives."""
        tallies = {place: replace(tally) for place, tally in self.tallies.items()}
        for piece in filter(None, selected.values()):
            tallies[piece.place].add(piece)
        left_out = [
            self.candidates[key].preferred.json["id"] for key in sorted(selected) if not selected[key]
        ]
        rest = frame(self.header, self.counter, self._transforms(left_out), self.rendering, self.time)
        parts = {
            "exact": len(_NO_ENTRIES) + tallies["exact"].list_bytes,
            "stat": len(self.blocks) - 2,
            "residual": tallies["inline"].list_bytes + tallies["external"].list_bytes,
        }
        costs = {place: self._list_cost(tally) for place, tally in tallies.items()}
        exact_cost = ceil(self.counter.cost(_NO_ENTRIES) + costs["exact"])
        allocate(rest["budget"], exact_cost, ceil(self.blocks_cost) if self.fit.blocks else 0)
        items_cost = sum(costs.values()) + self.blocks_cost - self.counter.cost(b"[]")
        empty, in_unit = self._settle(rest, items_cost, tallies["external"].stored_cost)
        parts["frame"] = len(empty) - len(_NO_ENTRIES)
        in_bytes = Sizes(sum(parts.values()), tallies["external"].stored_bytes)
        return Plan(
            self.header,
            self.counter,
            rest,
            self.fixed,
            selected,
            left_out,
            self.fit,
            in_bytes,
            in_unit,
            parts,
        )

    def _transforms(self, left_out: list[str]) -> list[Transform]:
        omissions = [log.losing("observations_left_out", left_out)] if left_out else []
        return [*log.from_review(self.header.review), *self.fit.transforms, *omissions, *self.signed]

    def _list_cost(self, tally: Tally) -> float:
        return tally.cost - self.counter.cost(b",") if tally.count else 0

    def _settle(self, rest: Json, items_cost: float, b_ext: int) -> tuple[bytes, Sizes]:
        """The record states its own size, which adds digits to it. The size only grows, so this ends."""
        b_act = ceil(items_cost)
        while True:
            declare_sizes(rest["budget"], b_act, b_ext)
            empty = whole_record(_NO_ENTRIES, rest)
            measured = ceil(self.counter.cost(empty) + items_cost)
            if measured <= b_act:
                return empty, Sizes(b_act, b_ext)
            b_act = measured
