"""A draft's statistics: giving it data, changing their settings, and finding room for their blocks."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from handover_tui.record.canonical import Json, canonical
from handover_tui.record.draft import Draft, DraftObservation, parse_draft
from handover_tui.record.model import Transform
from handover_tui.record.pieces import piece_of
from handover_tui.record.sizes import SizeCounter
from handover_tui.record.transforms import losing
from handover_tui.record.vocabulary import OPTIONAL
from handover_tui.stats.model import Block, CellInput, Fitted, GaussianInput, KeptRows, Settings, Step
from handover_tui.stats.wording import describe_block
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN, display_name
from handover_tui.text.display import one_line

if TYPE_CHECKING:
    from handover_tui.stats.fitting import DataFit


# The record states the size of its statistics, which takes more digits once there are some.
_LONGER_SIZES = b"99999999"
# Always stated, since the draft's scope may turn unstable after the fit.
_VALIDITY = "while the data's source is unchanged"
_MOST_NUMBERS_INLINE = 50_000


class Fit(NamedTuple):
    """What the statistics add to a plan."""

    blocks: tuple[Json, ...] = ()
    observations: tuple[DraftObservation, ...] = ()
    """Outliers (optional), or rows that no block could take (mandatory). Each has an id."""
    transforms: tuple[Transform, ...] = ()
    refusals: tuple[str, ...] = ()
    """Why the record can't be sealed, and what would mend it."""
    levels: tuple[tuple[str, float], ...] = ()
    """The id and the precision of each block that the draft's data gave."""

    def plus(self, fitted: Fitted) -> "Fit":
        """With one more family's rows."""
        block = fitted.block
        return Fit(
            (*self.blocks, block) if block else self.blocks,
            (*self.observations, *map(_observation_of, fitted.rows)),
            (*self.transforms, *_transforms_of(fitted.steps)),
            self.refusals + fitted.refusals,
            (*self.levels, (block["block_id"], fitted.level)) if block else self.levels,
        )


def _observation_of(rows: KeptRows) -> DraftObservation:
    """Rows of data as an observation of the record."""
    return DraftObservation(
        id=rows.id,
        role=rows.role,
        content=rows.content,
        reason="mandatory" if rows.mandatory else OPTIONAL,
        source_ref=rows.source_ref or "the draft's data",
        validity=_VALIDITY,
        value=rows.value,
    )


def _transforms_of(steps: Sequence[Step]) -> list[Transform]:
    """A fit's steps as lines of the record's log."""
    return [Transform(**step._asdict()) for step in steps]


class RecordCosts(NamedTuple):
    """What statistics add to a record's size, as they will be serialized."""

    counter: SizeCounter

    def of_block(self, block: Json) -> float:
        return self.counter.cost(canonical(block))

    def of_log(self, steps: Sequence[Step], outliers: Sequence[KeptRows]) -> float:
        log = _transforms_of(steps)
        if outliers:
            log.append(losing("observations_left_out", [outlier.id for outlier in outliers]))
        return self.counter.cost(canonical([step.to_json() for step in log]) + _LONGER_SIZES)

    def of_rows(self, rows: KeptRows) -> float:
        return piece_of(_observation_of(rows), self.counter).cost


IN_BYTES = RecordCosts(SizeCounter("bytes"))


class BlockFitter:
    """Shares a record's room among its blocks. Made once for a draft's data, and asked after every edit."""

    def __init__(self, draft: Draft, counter: SizeCounter) -> None:
        self._draft, self._counter = draft, counter

    @cached_property
    def data(self) -> list["DataFit"]:
        inputs = [given for given in (self._draft.gaussian, self._draft.cell) if given]
        if not inputs:
            return []
        from handover_tui.stats.fitting import DataFit

        return [DataFit(given, self._draft.blocks, RecordCosts(self._counter)) for given in inputs]

    @cached_property
    def _carried(self) -> tuple[Fit, float]:
        """Blocks that get no new rows go on as they are: a hop must not wear them down."""
        absorbed = [data.options.absorbed for data in self.data if data.options]
        kept = [block for block in self._draft.blocks if not any(block is other for other in absorbed)]
        blocks = tuple(block.to_json() for block in kept)
        # Each new block brings a comma, unless it is the first.
        commas = b"," * (len(self.data) if blocks else max(0, len(self.data) - 1))
        return Fit(blocks), self._counter.cost(canonical(blocks) + commas)

    def fit(self, share: float, free: float) -> Fit:
        """The best blocks within `share` that fit `free` with their logs, else the smallest. Never raises."""
        room = max(0, min(share, free))
        spare = max(0, free - room) / max(1, len(self.data))
        whole, cost = self._carried
        room -= cost
        for index, data in enumerate(self.data):
            reserved = sum(later.fit(0, spare).needs for later in self.data[index + 1 :])
            fitted = data.fit(room - reserved, spare)
            whole, room = whole.plus(fitted), room - fitted.needs
        # A block that got new rows keeps its place.
        places = {block.block_id: place for place, block in enumerate(self._draft.blocks)}
        in_order = sorted(whole.blocks, key=lambda block: places.get(block["block_id"], len(places)))
        return whole._replace(blocks=tuple(in_order))


def with_data(draft: Draft, path: Path, target: str | None = None, family: str = "gaussian") -> Draft:
    """The draft with a CSV or .npy file as its statistics.

    `target` is a column's name or its position from 0, by default the last; the others are inputs.
    Settings that the draft has for this family stay. A small table is copied into the draft. A large one is
    named, with its size and time, so that saving the draft stays quick.
    """
    from handover_tui.stats.tables import read_stamped, read_table, stamped

    if family not in ("gaussian", "cell"):
        raise HandoverError("the family is `gaussian` or `cell`")
    settings: Settings | None = getattr(draft, family)
    if settings and settings.X is not None:
        raise HandoverError(
            f"the draft has {family} rows already, which {display_name(path)} would replace; "
            "remove them first, or add the file in the next hop"
        )
    file = stamped(path, target) if path != STDIN and path.is_file() else None
    table = read_stamped(file) if file else read_table(path, target)
    rows: dict[str, Any] = {"X": table.X, "y": table.y, "file": None}
    if file and table.X.size > _MOST_NUMBERS_INLINE:
        rows = {"file": file}
    fields = {**dict(settings or {}), **rows, "columns": table.columns, "source_ref": display_name(path)}
    if table.left_out:
        draft = draft.logging(
            "columns_left_out", f"not data: {one_line(', '.join(table.left_out), 200)}", lossy=True
        )
    return draft.but(**{family: (GaussianInput if family == "gaussian" else CellInput)(**fields)})


def family_of(block: Block) -> str:
    """The key of a draft that holds the data for this kind of block."""
    return "gaussian" if block.gaussian_linear else "cell"


def settings_of(draft: Draft, block: Block, *, from_data: bool) -> Settings:
    """What gave the block. A carried Gaussian block has none yet, but its moments can be rounded again."""
    if from_data:
        settings: Settings = getattr(draft, family_of(block))
        return settings
    first = next((each for each in draft.blocks if each.gaussian_linear), None)
    if draft.gaussian is None and first and first.block_id == block.block_id:
        return GaussianInput()
    raise HandoverError("this block came from a record without its rows, so it stays as it is")


def restated(settings: Settings, changes: Json) -> Settings:
    """The settings with values that a person typed, which are checked as a draft's are."""
    family = "gaussian" if isinstance(settings, GaussianInput) else "cell"
    parsed = parse_draft({"task": {"task_id": "", "goal": ""}, family: changes}, "the form")
    return settings.but(**{name: getattr(getattr(parsed, family), name) for name in changes})


def with_settings(draft: Draft, settings: Settings) -> Draft:
    """The draft with these settings for their family. Refuses settings that the data breaks."""
    from handover_tui.stats.fitting import DataFit

    data = DataFit(settings, draft.blocks, IN_BYTES)
    if data.refusals:
        raise HandoverError(data.refusals[0])
    changes: dict[str, Any] = {data.family: settings}
    return draft.but(**changes)


def block_size(block: Block) -> int:
    """Its serialized size in bytes."""
    return len(canonical(block.to_json()))


def block_facts(block: Block, draft: Draft) -> list[tuple[str, str]]:
    """Named facts about one of a draft's blocks, for the reviewer."""
    facts = describe_block(block, block_size(block))
    if block in draft.blocks:
        facts.append(("Origin", "taken from a record; its rows are not at hand"))
    return facts
