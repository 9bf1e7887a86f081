"""A CSV or .npy file as inputs and a target. CSV is read as spreadsheets in any locale save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handover_tui.stats.arrays import Floats, Table, as_rows
from handover_tui.stats.model import MAX_DIMENSION, Block, DataFile, GaussianInput, Rows
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN, display_name, open_input, read_bytes
from handover_tui.text.decoding import decode
from handover_tui.text.display import counted, one_line
from handover_tui.text.secrets import mask

MAX_NPY_BYTES = 2 * 1024**3
MAPPED_FROM_BYTES = 16 * 1024**2
"""A larger .npy file is mapped, not copied. Whoever needs its rows later copies them: the file may change."""
_NPY_MARK = b"\x93NUMPY"
Line = tuple[int, list[str]]
_DELIMITERS = "\t;|,"  # The comma is last: it may be a decimal mark.
_SAMPLE_LINES = 200
_LONGEST_NUMBER = 400
_TIDY = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2019": "'", "\uff0e": "."})
_UNIT = re.compile(r"[-\u2013]?|\[.*\]|\(.*\)")
_DRESSED = re.compile(r"[^\w\s]{0,2}\s?(\d[\d.,]{0,40})\s?[^\d]{0,4}")
_NOT_FINITE = {"nan", "inf", "-inf", "infinity", "-infinity", "na", "n/a", "#n/a", "null"}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = {mark: str.maketrans({mark: ".", group: "", " ": "", "'": ""}) for mark, group in (".,", ",.")}


class Sheet(NamedTuple):
    """The columns of numbers in a file, before a target is chosen."""

    numbers: Floats
    names: list[str]
    """Of all the file's columns; empty without a header."""
    kept: list[int]
    """The position in the file of each column of `numbers`."""
    worded: list[int]
    """The columns that are not data: dates, names, remarks and row numbers."""


def stamped(path: Path, target: str | None) -> DataFile:
    """A reference to a file as it is now."""
    status = path.stat()
    return DataFile(
        path=str(path.resolve()), target=target, bytes=status.st_size, modified_ns=status.st_mtime_ns
    )


def read_stamped(file: DataFile) -> Table:
    """The table in a file, provided that the file has not changed since it was stamped."""
    path = Path(file.path)
    try:
        unchanged = path.is_file() and stamped(path, file.target) == file
    except (OSError, ValueError):
        unchanged = False
    if not unchanged:
        raise HandoverError(f"{one_line(file.path, 200)} has changed or gone; give it again with --data")
    return read_once(file)


@lru_cache(maxsize=2)
def read_once(file: DataFile) -> Table:
    return read_table(Path(file.path), file.target)


def table_of(given: Rows, carried: Sequence[Block]) -> Table:
    """Gaussian settings without rows apply to the carried block, as if no rows were added to it."""
    body = next((block.gaussian_linear for block in carried if block.gaussian_linear), None)
    if given.file is not None:
        X, y, *_ = read_stamped(given.file)
    elif given.X is not None:
        X, y = as_rows(given.X, given.y)
    elif body and isinstance(given, GaussianInput):
        X, y = np.empty((0, min(body.d, MAX_DIMENSION))), np.empty(0)
    else:
        raise HandoverError("it has no rows; add `X` and `y`, or give a file with --data")
    if given.columns and len(given.columns) != X.shape[1] + 1:
        raise HandoverError(f"`columns` needs {X.shape[1] + 1} names: the inputs, and then the target")
    return Table(X, y, given.columns)


def read_table(path: Path, target: str | None) -> Table:
    """`target` is a column's name, or its position from 0; None is the last column of numbers."""
    name = display_name(path)
    numbers, names, kept, worded = _read(path, name)
    names = [mask(one_line(each, 60)) for each in names]
    position = kept[-1] if target is None else _position(target, names, max(kept + worded) + 1, name)
    if position not in kept:
        raise HandoverError(
            f"{name}: column `{one_line(target or '', 60)}` holds no data; choose another target"
        )
    column = kept.index(position)
    if column in (0, len(kept) - 1):
        # Views, since a copy costs as much as the load.
        inputs = numbers[:, :-1] if column else numbers[:, 1:]
    else:
        inputs = np.delete(numbers, column, axis=1)
    X, y = as_rows(inputs, np.ascontiguousarray(numbers[:, column]))
    order = [*kept[:column], *kept[column + 1 :], position]
    left_out = tuple((names and names[each]) or f"column {each}" for each in worded)
    return Table(X, y, [names[each] for each in order] if names else [], left_out)


def _read(path: Path, name: str) -> Sheet:
    if path != STDIN and path.is_file():
        with open_input(path) as stream:
            is_npy = stream.read(len(_NPY_MARK)) == _NPY_MARK
        if is_npy and path.stat().st_size > MAX_NPY_BYTES:
            raise HandoverError(f"{name} is larger than the limit of 2 GB: give it over several hops")
        if is_npy:
            return _read_npy(path, name)
    data = read_bytes(path)
    if data.startswith(_NPY_MARK):
        return _read_npy(io.BytesIO(data), name)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise HandoverError(f"{name} is a workbook or an archive: save the table as CSV or .npy")
    if not data.strip():
        raise HandoverError(f"{name} is empty: give a table of numbers, as CSV or .npy")
    return read_csv(decode(data, name), name)


def _read_npy(source: Path | io.BytesIO, name: str) -> Sheet:
    try:
        large = isinstance(source, Path) and source.stat().st_size > MAPPED_FROM_BYTES
        array = np.load(source, mmap_mode="r" if large else None, allow_pickle=False)
    except Exception:  # numpy hands a damaged header to Python's own parser, which raises many kinds.
        raise HandoverError(f"{name} is damaged, or holds objects; save a plain array of numbers") from None
    if array.dtype.kind not in "biuf" or array.ndim != 2 or array.shape[1] < 2 or not len(array):
        raise HandoverError(f"{name} should hold one table of real numbers: inputs and a target in columns")
    return Sheet(np.asarray(array, dtype=np.float64), [], list(range(array.shape[1])), [])


def _position(target: str, names: list[str], width: int, name: str) -> int:
    wanted = one_line(target, 60)
    found = [index for index, each in enumerate(names) if each == wanted] or [
        index for index, each in enumerate(names) if each.casefold() == wanted.casefold()
    ]
    if len(found) > 1:
        raise HandoverError(f"{name} has {len(found)} columns named `{wanted}`; give the position, from 0")
    if found:
        return found[0]
    if wanted.removeprefix("-").isdecimal() and -width <= int(wanted) < width:
        return int(wanted) % width
    known = f"one of {one_line(', '.join(names), 200)}, or " if names else ""
    raise HandoverError(f"{name} has no column `{wanted}`; give {known}a position from 0 to {width - 1}")


def read_csv(text: str, name: str) -> Sheet:
    """A row is never skipped: it is refused."""
    if text.lstrip().startswith("```"):
        text = re.sub(r"(?m)^```\w*$", "", text)
    if declared := re.match(r"sep=(.)\n", text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _evidence(text, candidate))
    lines = list(_lines(text, delimiter, name))
    start = _first_row(lines, name)
    names, body = _header([cells for _, cells in lines[:start]]), lines[start:]
    width = len(names) or Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    kept = [
        column
        for column in range(width)
        if _holds_numbers(body, column) and not _is_index(body, names, column)
    ]
    if len(kept) < 2:
        raise HandoverError(
            f"{name} has fewer than two columns of numbers; give inputs and a target in columns"
        )
    for number, cells in body:
        if not kept[-1] < len(cells) <= width:
            raise HandoverError(
                f"{name}:{number}: this row has {counted(len(cells), 'value')}, but the table has "
                f"{width} columns; fill in what is missing, or remove the row"
            )
    worded = [
        column
        for column in range(width)
        if column not in kept and any([*names[column : column + 1], *_cells(body, column)])
    ]
    if len(kept) < width:
        body = [(number, [cells[column] for column in kept]) for number, cells in body]
    labels = [f"`{one_line(names[column], 30)}`" if names else str(column) for column in kept]
    return Sheet(_numbers(body, labels, delimiter, name), names, kept, worded)


def _header(above: list[list[str]]) -> list[str]:
    if len(above) > 1 and _filled(above[-2]) > 1 and all(_UNIT.fullmatch(cell) for cell in above[-1]):
        return above[-2]
    return above[-1] if above and _filled(above[-1]) > 1 else []


def _cells(body: list[Line], column: int) -> Iterator[str]:
    return (cells[column] for _, cells in body if column < len(cells))


def _holds_numbers(body: list[Line], column: int) -> bool:
    """`12%` and `$5` count, so that their column is refused and not passed over."""
    return any(
        cell.lower() == "nan" or _marks(cell) or ((found := _DRESSED.fullmatch(cell)) and _marks(found[1]))
        for cell in _cells(body, column)
    )


def _is_index(body: list[Line], names: list[str], column: int) -> bool:
    """The row numbers that pandas and R put first, under an empty header."""
    if column or not names or names[0]:
        return False
    cells = list(_cells(body, 0))
    return cells in (list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def _lines(text: str, delimiter: str, name: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise HandoverError(f"{name}:{reader.line_num}: not a CSV table ({error}); mend it there") from None


def _evidence(text: str, delimiter: str) -> tuple[bool, int]:
    """Whether `delimiter` makes most lines rows of numbers, and how many lines it gives one width."""
    try:
        sample = [cells for _, cells in islice(_lines(text[: 1 << 20], delimiter, ""), _SAMPLE_LINES)]
    except HandoverError:
        return False, 0
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    if sum(map(_is_data, sample)) * 2 >= len(sample) > 0:
        return True, 0
    return False, max(widths.values(), default=0)


def _marks(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number."""
    tidy = cell.translate(_TIDY)
    return [mark for mark in ".," if len(cell) <= _LONGEST_NUMBER and _NUMBER[mark].fullmatch(tidy)]


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_marks(cell)) or cell.lower() in _NOT_FINITE for cell in cells[:64])


def _is_data(cells: list[str]) -> bool:
    return _filled(cells) > 1 and _count_numbers(cells) * 2 > _filled(cells[:64])


def _first_row(lines: list[Line], name: str) -> int:
    """Where the data starts, below any titles and the header."""
    head = [cells for _, cells in lines[:_SAMPLE_LINES]]
    worded = [index for index, cells in enumerate(head) if not _count_numbers(cells) and _filled(cells) > 1]
    start = next((index for index, cells in enumerate(head) if _is_data(cells)), len(head))
    # Whatever holds a number below the header is a row, however damaged.
    below = max((index + 1 for index in worded if index < start), default=0)
    start = next((index for index in range(below, start) if _count_numbers(head[index])), start)
    if start == len(head):
        raise HandoverError(f"{name} has no row of two or more numbers; give inputs and a target in columns")
    return start


def _numbers(body: list[Line], labels: list[str], delimiter: str, name: str) -> Floats:
    try:
        table = np.array([cells for _, cells in body], dtype=np.float64)
        if np.isfinite(table).all():
            return table
    except ValueError:
        pass
    mark = _decimal_mark(body, delimiter, name)
    table = np.empty((len(body), len(body[0][1])))
    for row, (number, cells) in enumerate(body):
        for column, cell in enumerate(cells):
            plain = cell.translate(_TIDY).translate(_PLAIN[mark])
            if mark not in _marks(cell) or abs(value := float(plain)) == np.inf:
                found = f"`{one_line(cell, 30)}`" if cell else "an empty cell"
                mixed = f" with the decimal mark `{mark}`" if _marks(cell) == [".,".replace(mark, "")] else ""
                raise HandoverError(
                    f"{name}:{number}: column {labels[column]} has {found}, which is not a finite number"
                    f"{mixed}; mend it, or remove its row or column"
                )
            table[row, column] = value
    return table


def _decimal_mark(body: list[Line], delimiter: str, name: str) -> str:
    doubtful: dict[str, tuple[int, str]] = {}
    for number, cells in body:
        for cell in cells:
            if "," in cell or "." in cell:
                marks = _marks(cell)
                if len(marks) == 1:
                    return marks[0]
                if marks:
                    doubtful.setdefault("," if "," in cell else ".", (number, cell))
    if "," not in doubtful:
        return "."
    if delimiter == ";" and "." not in doubtful:
        return ","
    number, cell = doubtful[","]
    raise HandoverError(
        f"{name}:{number}: {cell} could be a fraction or thousands; save it without thousands separators"
    )
