"""Each item as the record will spell it, with its size, and which optional ones get the space left."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic_core import to_json

from handover_tui.record.canonical import Json, canonical
from handover_tui.record.draft import DraftEntry, DraftObservation, Item
from handover_tui.record.sizes import SizeCounter
from handover_tui.record.store import uri_of
from handover_tui.record.vocabulary import BACKGROUND, NOTE, OPTIONAL, UNSORTED, UNSURE

Place = Literal["exact", "inline", "external"]


class Piece(NamedTuple):
    """One item as the record will spell it, with its size."""

    place: Place
    json: Json
    bytes: int
    """With the comma that follows it in its list."""
    cost: float
    """The same, in the budget's unit."""
    stored: str = ""
    """A pointer's content."""
    stored_bytes: int = 0
    stored_cost: int = 0


@dataclass
class Tally:
    """Running totals, so that one edit costs the same in a draft of any length."""

    count: int = 0
    bytes: int = 0
    cost: float = 0
    stored_bytes: int = 0
    stored_cost: int = 0

    def add(self, piece: Piece, sign: int = 1) -> None:
        """Count a piece in, or with a `sign` of -1 out again."""
        self.count += sign
        self.bytes += sign * piece.bytes
        self.cost += sign * piece.cost
        self.stored_bytes += sign * piece.stored_bytes
        self.stored_cost += sign * piece.stored_cost

    @property
    def list_bytes(self) -> int:
        """The last item of a list has no comma."""
        return self.bytes - min(self.count, 1)


def piece_of(item: Item, counter: SizeCounter) -> Piece:
    """An item's piece. An unsorted entry becomes a mandatory observation."""
    if isinstance(item, DraftObservation):
        return pointer_piece(item, counter) if item.external else _inline_piece(item, counter)
    if item.kind is None:
        return _inline_piece(_kept_unsorted(item), counter)
    fields = entry_json(item)
    # Entries hold no floats, so this faster serializer gives the canonical bytes.
    return _piece("exact", fields, to_json(fields), counter)


def entry_json(entry: DraftEntry) -> Json:
    """With its keys in canonical order."""
    source: Json = {}
    if entry.source.established_at is not None:
        source["established_at"] = entry.source.established_at
    if entry.source.hop_index is not None:
        source["hop_index"] = entry.source.hop_index
    source["ref"] = entry.source.ref
    fields: Json = {"blocking": True} if entry.blocking else {}
    fields["id"], fields["kind"] = entry.id, entry.kind
    if entry.rationale is not None:
        fields["rationale"] = entry.rationale
    fields["source"], fields["statement"], fields["status"] = source, entry.statement, entry.effective_status
    if entry.supersedes:
        fields["supersedes"] = entry.supersedes
    return fields


def pointer_piece(observation: DraftObservation, counter: SizeCounter) -> Piece:
    """An observation's piece when its content goes to the store."""
    content = observation.content.encode()
    uri = uri_of(content)
    fields = _common_fields(observation)
    fields |= {"uri": uri, "content_hash": uri.replace("file://", "sha256:"), "bytes": len(content)}
    piece = _piece("external", fields, canonical(fields), counter)
    return piece._replace(
        stored=observation.content, stored_bytes=len(content), stored_cost=counter.size(content)
    )


def _inline_piece(observation: DraftObservation, counter: SizeCounter) -> Piece:
    fields = _common_fields(observation) | {"content": observation.content}
    if observation.value is not None:
        fields["score"] = observation.value
    return _piece("inline", fields, canonical(fields), counter)


def _common_fields(observation: DraftObservation) -> Json:
    source = {"ref": observation.source_ref}
    if observation.observed_at is not None:
        source["observed_at"] = observation.observed_at
    fields = {key: value for key, value in observation.extra.items() if value is not None}
    fields |= {"id": observation.id, "role": observation.role, "reason": observation.reason, "source": source}
    if observation.validity:
        fields["validity"] = observation.validity
    return fields


def _kept_unsorted(entry: DraftEntry) -> DraftObservation:
    return DraftObservation.model_construct(
        id=entry.id,
        content=f"{entry.statement} ({entry.rationale})" if entry.rationale else entry.statement,
        role=UNSORTED,
        reason="mandatory",
        source_ref=entry.ref,
        validity="not reviewed: check it at its source",
    )


def kept_unsure(entry: DraftEntry) -> DraftObservation:
    """An unsure entry that no note carries, as an observation that competes for space."""
    return _kept_unsorted(entry).but(role=UNSURE, reason=OPTIONAL)


def _piece(place: Place, fields: Json, serialized: bytes, counter: SizeCounter) -> Piece:
    return Piece(place, fields, len(serialized) + 1, counter.cost(serialized + b","))


RULE_NAME = "value_per_serialized_size"
DEFAULT_VALUE = 1.0


class Candidate(NamedTuple):
    """An optional observation, which competes for room by its value per unit of size."""

    preferred: Piece
    fallback: Piece | None
    """What stands in when `preferred` does not fit. None leaves the observation out."""
    density: float

    @classmethod
    def of(cls, observation: DraftObservation, counter: SizeCounter) -> "Candidate":
        preferred = piece_of(observation, counter)
        fallback = None
        if observation.role in (BACKGROUND, NOTE):
            fallback = min(preferred, pointer_piece(observation, counter), key=lambda piece: piece.cost)
        value = DEFAULT_VALUE if observation.value is None else observation.value
        return cls(preferred, fallback, value / (preferred.cost + preferred.stored_cost))


def select(
    candidates: Mapping[int, Candidate], active_room: float, total_room: float
) -> dict[int, Piece | None]:
    """Reserve every fallback, then promote candidates, densest first, while they fit."""
    chosen = {key: candidate.fallback for key, candidate in candidates.items()}
    for piece in filter(None, chosen.values()):
        active_room -= piece.cost
        total_room -= piece.cost + piece.stored_cost
    for key in sorted(candidates, key=lambda key: (-candidates[key].density, key)):
        preferred, fallback, _ = candidates[key]
        active = preferred.cost - (fallback.cost if fallback else 0)
        total = active + preferred.stored_cost - (fallback.stored_cost if fallback else 0)
        # Moving inline can shrink the total, which helps even when that is past its limit.
        if active <= active_room and total <= max(total_room, 0):
            chosen[key] = preferred
            active_room -= active
            total_room -= total
    return chosen
