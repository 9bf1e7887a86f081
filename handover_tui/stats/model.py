"""The shapes of statistics: a block in a record, the data in a draft, and what fitting that data gives."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.models import Closed, DraftPart, LooseWord, Number, Open, Size

Json = dict[str, Any]
Presentation = Literal["matrix", "synthetic_demonstrations"]
EmptyCellPolicy = Literal["zero", "global_mean", "nearest"]
MAX_DIMENSION = 1024
MAX_CELLS = 1_000_000
EXACT_STEP = sys.float_info.epsilon
"""The step that an unquantized block states."""
LARGEST_EXACT_STEP = 1e-12
Dimension = Annotated[int, Field(ge=1)]
# Stopping at the first fault keeps a million bad numbers from making a million errors.
Numbers = Annotated[list[Number], Field(fail_fast=True)]
Matrix = Annotated[list[Numbers], Field(fail_fast=True)]
Positive = Annotated[int, Field(gt=0)] | Annotated[float, Field(gt=0)]
_Floats = Annotated[list[float], Field(fail_fast=True)]
PositiveFloat = Annotated[float, Field(gt=0)]


class Guarantee(Closed):
    """What a block promises, and in `valid_for` the assumptions under which it does."""

    type: Literal["sufficient", "bounded"]
    metric: str | None = None
    epsilon: Annotated[float, Field(ge=0)] | None = None
    bound_ref: str | None = None
    valid_for: dict[str, Any] = Field(default_factory=dict)


class Quantization(Open):
    q_G: Positive
    q_b: Positive
    psd_projected: Literal[True]
    bits_per_scalar: int | None = None


class Demonstrations(Open):
    X_tilde: Matrix
    y_tilde: Numbers
    rank: int
    exact: bool


class Truncation(Open):
    tau: Positive
    discarded_rank: int | None = None


class GaussianBody(Open):
    """The moments G = XᵀX and b = Xᵀy of n rows with d inputs."""

    d: Dimension
    n: Size
    sigma2_known: Literal[True]
    prior_ref: str | None = None
    G: Matrix
    b: Numbers
    quantization: Quantization
    presentation: Presentation | None = None
    synthetic_demonstrations: Demonstrations | None = None
    truncation: Truncation | None = None


class CellBody(Open):
    """The count and the rounded mean of each of M grid cells."""

    d: Dimension
    n: Size
    m_per_axis: Dimension
    M: Dimension
    counts: list[Size] = Field(fail_fast=True)
    means_q: Numbers
    q: Positive
    domain: list[Annotated[list[Number], Field(min_length=2, max_length=2)]] | None = None
    beta: Positive | None = None
    moment_order: Size | None = None
    empty_cell_policy: EmptyCellPolicy | None = None
    coordinate_basis: str | None = None


class Block(Closed):
    """A summary of rows of data that states what it loses."""

    block_id: str
    family: Literal["gaussian_linear", "cell_histogram", "other"]
    guarantee: Guarantee
    bits: Size | None = None
    gaussian_linear: GaussianBody | None = None
    cell_histogram: CellBody | None = None

    @model_validator(mode="after")
    def _has_its_body(self) -> Self:
        for family in ("gaussian_linear", "cell_histogram"):
            if (getattr(self, family) is not None) != (self.family == family):
                raise ValueError(f"a `{family}` body belongs in a block of that family, and only there")
        return self


def undecodable(block: Block, what: str) -> HandoverError:
    """The refusal of a damaged block."""
    return HandoverError(f"{one_line(block.block_id, 60)} can't be decoded: {what}")


def free_block_id(family: str, carried: Sequence[Block]) -> str:
    """An id for a new block that no carried one has."""
    taken = {block.block_id for block in carried}
    return next(name for count in range(len(taken) + 1) if (name := f"stat/{family}-{count}") not in taken)


class _NumpyArray:
    """A numpy array in place of a list: taken whole, and compared as one value. The fit checks it."""

    def __init__(self, values: Any) -> None:
        self.values = values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.values.astype(dtype or self.values.dtype, copy=bool(copy))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _NumpyArray | list):
            return False
        return other is self or bool(sys.modules["numpy"].array_equal(self, other))

    def __len__(self) -> int:
        return len(self.values)


def _keep_arrays(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    numpy = sys.modules.get("numpy")  # Whoever has an array has imported it.
    if numpy and isinstance(value, numpy.ndarray):
        if value.dtype.kind not in "biuf" or not value.ndim:
            raise ValueError("should be an array of real numbers")
        return _NumpyArray(value)
    return value if isinstance(value, _NumpyArray) else validate(value)


def _as_lists(value: Any) -> Any:
    return value.values.tolist() if isinstance(value, _NumpyArray) else value


_ARRAYS, _LISTS = WrapValidator(_keep_arrays), PlainSerializer(_as_lists)
InputVector = Annotated[_Floats, _ARRAYS, _LISTS]
InputMatrix = Annotated[list[_Floats], Field(fail_fast=True), _ARRAYS, _LISTS]


class DataFile(DraftPart):
    """Rows too many to copy into a draft. They are read when needed, and only if the file is unchanged."""

    path: str
    target: str | None = None
    bytes: int
    modified_ns: int


class Rows(DraftPart):
    """What a draft gives for its statistics. A setting that is None was confirmed by nobody."""

    X: InputMatrix | None = None
    y: InputVector | None = None
    file: DataFile | None = None
    """In place of `X` and `y`; `--data` writes it."""
    columns: list[str] = Field(default_factory=list)
    """The names of the inputs and, last, of the target."""
    source_ref: str | None = None
    By: PositiveFloat | None = None

    @property
    def has_rows(self) -> bool:
        return self.X is not None or self.file is not None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.X is None) != (self.y is None):
            raise ValueError(f"`{'X' if self.X is None else 'y'}` is missing; add it")
        if self.X is not None and self.file is not None:
            raise ValueError("give `X` and `y`, or `file`, but not both")
        return self


class GaussianInput(Rows):
    """Without rows it holds the settings for `--data`, or for a carried block."""

    m0: InputVector | None = None
    V0: InputMatrix | None = None
    sigma2: PositiveFloat | None = None
    sigma2_known: bool = True
    L: PositiveFloat | None = None
    Lx: PositiveFloat | None = None
    prior_ref: str | None = None
    presentation: Annotated[Presentation | None, LooseWord] = None
    q_G: Annotated[float, Field(ge=0)] | None = None
    """A chosen step, 0 for exact. Left out, it is the finest that fits."""
    q_b: PositiveFloat | None = None
    """Left out, it is `q_G`."""
    tau: PositiveFloat | None = None
    """Demonstrations drop the eigenvalues up to this."""

    @model_validator(mode="after")
    def _has_both_steps(self) -> Self:
        if self.q_b and not self.q_G:
            raise ValueError("`q_b` needs a `q_G` above 0; add it")
        return self


class CellInput(Rows):
    """Without rows it holds the settings for `--data`."""

    beta: PositiveFloat | None = None
    p_min: Annotated[float, Field(gt=0, le=1)] | None = None
    empty_cell_policy: Annotated[EmptyCellPolicy | None, LooseWord] = None
    domain: list[Annotated[list[float], Field(min_length=2, max_length=2)]] | None = None
    L: Annotated[float, Field(ge=0)] | None = None
    m_per_axis: Annotated[int, Field(ge=1)] | None = None
    """A chosen grid. Left out, it is the finest that fits, up to the sample optimum."""


Settings = GaussianInput | CellInput


class Step(NamedTuple):
    """What fitting did to the data, for the record's log of transforms."""

    op: str
    lossy: bool
    note: str


class KeptRows(NamedTuple):
    """Rows that go into the record as an observation: an outlier, or all that no block could take."""

    id: str
    role: str
    content: str
    mandatory: bool
    source_ref: str | None
    value: float | None = None


class Fitted(NamedTuple):
    """What became of one family's rows: a block, the rows as they are, or a refusal."""

    block: Json | None = None
    level: float = 0
    needs: float = 0
    """How much of the statistics' room the block takes."""
    rows: tuple[KeptRows, ...] = ()
    steps: tuple[Step, ...] = ()
    refusals: tuple[str, ...] = ()


class NoGradeError(HandoverError):
    """The data is sound, but no theorem covers it."""


class Built(NamedTuple):
    """A block, and the steps that made it."""

    block: Json
    steps: list[Step]


class BlockOptions(ABC):
    """The blocks that one set of rows could become, one for each level of precision.

    A level is a rounding step for Gaussian data, and a number of cells per axis for cell data.
    """

    levels: Sequence[float]
    """Those that can be graded, finest first."""
    chosen: float | None = None
    """The level that the draft asks for."""
    absorbed: Block | None = None
    """The carried block that the rows are added to."""
    outliers: tuple[KeptRows, ...] = ()

    def __init__(self) -> None:
        self._built: dict[float, Built] = {}

    @abstractmethod
    def _build(self, level: float) -> tuple[Json, list[Step]]: ...

    @abstractmethod
    def measured_error(self, level: float) -> float:
        """The error that the block at this level really makes, to set beside its bound."""

    def at(self, level: float) -> Built:
        """The block at this level. Each is built once."""
        if level not in self._built:
            self._built[level] = Built(*self._build(level))
        return self._built[level]

    def compact(self) -> "BlockOptions | None":
        """The same blocks in a presentation that may be smaller, if there is one."""
        return None
