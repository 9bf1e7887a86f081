"""A harness's result as tables and a plot in plain text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from handover_tui.stats.model import Json
from handover_tui.text.display import counted

_MARKS = "● measured  ─ 95% interval"


class Dot(NamedTuple):
    """One line of a plot: a measurement, its interval, and what the theory says."""

    label: str
    value: float | None
    """None where the writer refused."""
    interval: Sequence[float] | None = None
    theory: float | None = None


def dot_plot(dots: Sequence[Dot], *, logarithmic: bool, width: int = 56) -> list[str]:
    """A line for each dot. On a logarithmic axis, what is 0 or less stands at the left edge."""
    figures = [figure for dot in dots for figure in (dot.value, *(dot.interval or ()), dot.theory) if figure]
    if logarithmic:
        powers = [math.log10(figure) for figure in figures if figure > 0] or [0]
        low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
        left, right = f"1e{low}", f"1e{high}"
    else:
        low, high = 0, math.ceil(max([1, *(dot.value or 0 for dot in dots)]))
        left, right = "0", str(high)

    def column(figure: float) -> int:
        place = (math.log10(figure) if figure > 0 else low) if logarithmic else figure
        return min(width - 1, max(0, round((place - low) / (high - low) * (width - 1))))

    margin, lines = max(len(dot.label) for dot in dots), []
    for dot in dots:
        cells = [" "] * width
        if dot.interval:
            first, last = map(column, dot.interval)
            cells[first : last + 1] = "─" * (last + 1 - first)
        if dot.theory is not None:
            cells[column(dot.theory)] = "○"
        if dot.value is not None:
            place = column(dot.value)
            cells[place] = "◉" if cells[place] == "○" else "●"
        lines.append(f"{dot.label:>{margin}} │{'refused' if dot.value is None else ''.join(cells).rstrip()}")
    return [*lines, f"{'':{margin}} └{'─' * width}", f"{'':{margin}}  {left}{right:>{width - len(left)}}"]


class ReportTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Parts = list[str | ReportTable]


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}"


def _with_interval(value: float | None, interval: Sequence[float] | None) -> str:
    return _figure(value) + (f" ± {(interval[1] - interval[0]) / 2:.2g}" if interval else "")


def _run(result: Json) -> str:
    return f"{counted(result['episodes'], 'episode')}, seed {result['seed']}"


def _plot(title: str, dots: Sequence[Dot], *, logarithmic: bool) -> str:
    return "\n".join([title, *dot_plot(dots, logarithmic=logarithmic)])


def gauss_report(result: Json) -> Parts:
    split, curve, reading = result["split"], result["risk_curve"], result["continuation"]

    def loss(point: Json, value: str, prefix: str) -> str:
        if point[value] is None:
            return "refused"
        refused = point[f"{prefix}refused_episodes"]
        figure = _with_interval(point[value], point[f"{prefix}ci95"])
        return f"{figure} ({refused} refused)" if refused else figure

    rows = [
        (
            f"{point['bit_budget']:,}",
            loss(point, "delta_info", ""),
            _figure(point["normalized_loss"]),
            loss(point, "writer_loss", "writer_"),
        )
        for point in curve
    ]
    dots = [
        Dot(f"{at['bit_budget']:,} bits", at["delta_info"], at["ci95"], at["writer_loss"]) for at in curve
    ]
    terms = [
        (name, _with_interval(split[key], split["ci95"][key]), "oracle")
        for name, key in (("(i) budget", "i_budget"), ("(ii) writer", "ii_writer"))
    ]
    if reading:
        names = {"matrix": "(iii) reader, matrix", "synthetic_demonstrations": "(iii) reader, demonstrations"}
        terms += [
            (name, _with_interval(reading[key]["iii"], reading[key]["ci95"]), "end2end")
            for key, name in (names | {"difference": "demonstrations less matrix"}).items()
        ]
    else:
        terms.append(("(iii) continuation", "not measured: give --reader", "end2end"))
    parts: Parts = [
        f"gauss: d = {result['d']}, n = {result['n']:,}, {_run(result)}. Excess log loss in nats.\n"
        f"The full data's risk is {split['R_full']:.4f}, and an empty record's is {split['R_empty']:.4f}.",
        ReportTable(("bits", "best record", "normalized", "this writer"), rows),
        _plot("● best record  ─ 95% interval  ○ this writer", dots, logarithmic=True),
        ReportTable((f"at {split['bit_budget']:,} bits", "nats", "kind"), terms),
    ]
    if reading and reading["unreadable_answers"]:
        answers = counted(reading["unreadable_answers"], "unreadable answer")
        parts.append(f"{answers} scored as an empty record's.")
    return parts


def cell_report(rows: list[Json]) -> Parts:
    table = [
        (
            f"{row['bit_budget']:,}",
            f"{row['bits_used']:,}",
            f"{row['M']:,}",
            _with_interval(row["measured_ise"], row["ci95"]),
            _figure(row["theorem_5_7_bound"]),
            row["binding_constraint"].replace("_", " "),
        )
        for row in rows
    ]
    dots = [
        Dot(f"{row['bit_budget']:,} bits", row["measured_ise"], row["ci95"], row["theorem_5_7_bound"])
        for row in rows
    ]
    return [
        f"cell: d = {rows[0]['d']}, n = {rows[0]['n']:,}, {_run(rows[0])}. Squared error (oracle).",
        ReportTable(("bits", "used", "cells", "error", "bound", "limited by"), table),
        _plot(f"{_MARKS}  ○ bound", dots, logarithmic=True),
    ]


def bern_report(rows: list[Json]) -> Parts:
    title = f"bern: {_run(rows[0])}. Log loss in bits (oracle)."
    return _floor_report(title, rows, ("B", "measured_bits", "floor_bits"), "the question leaked")


def sep_report(result: Json) -> Parts:
    rows, needed = result["rows"], result["required_bits_log2_N"]
    title = f"sep: {result['N']:,} histories need {needed:.3g} bits. {_run(rows[0])}. Regret (oracle)."
    return _floor_report(title, rows, ("bits", "measured_regret", "floor"), "the history leaked")


def _floor_report(title: str, rows: list[Json], keys: tuple[str, str, str], leak: str) -> Parts:
    bits, measured, floor = keys
    table = [
        (
            f"{row[bits]:,}",
            _with_interval(row[measured], row["ci95"]),
            _figure(row[floor]),
            f"✗ below the floor: {leak}" if row["violates_floor"] else "✓ no leak found",
        )
        for row in rows
    ]
    dots = [Dot(counted(row[bits], "bit"), row[measured], row["ci95"], row[floor]) for row in rows]
    plot = _plot(f"{_MARKS}  ○ floor  ◉ both", dots, logarithmic=False)
    return [title, ReportTable(("bits", "measured", "floor", "verdict"), table), plot]
