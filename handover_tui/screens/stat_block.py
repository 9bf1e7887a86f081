"""The screen of one statistical block: its guarantee, its assumptions, and what another precision costs."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, floor, log10
from typing import get_args

import numpy as np
from textual.app import ComposeResult
from textual.color import Color
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual_plot import AxisFormatter, HiResMode, NumericAxisFormatter, PlotWidget

from handover_tui.record.blocks import (
    IN_BYTES,
    block_facts,
    block_size,
    family_of,
    restated,
    settings_of,
    with_settings,
)
from handover_tui.review.session import Review
from handover_tui.screens.base import Actions, ActionScreen, in_background
from handover_tui.screens.dialogs import Field, Form, Values
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.stats.arrays import Floats
from handover_tui.stats.cells import Grid, grid_of
from handover_tui.stats.fitting import Point, at_level, curve, is_pinned
from handover_tui.stats.guarantees import as_float, columns
from handover_tui.stats.model import Block, CellInput, EmptyCellPolicy, GaussianInput, Settings
from handover_tui.stats.wording import block_summary
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.lines import Paragraph, TextPane
from handover_tui.widgets.meters import Meters
from handover_tui.widgets.spans import Span, content

_MOST_STEPS = 400
_LARGEST = 1e300
_SHADES = "·░▒▓█"
_GAUSSIAN = (
    Field("sigma2", "Noise σ²", hint="the known variance of the noise; default 1"),
    Field("Lx", "Later ‖x‖", hint="the longest later input that the bound covers; default 1"),
    Field("m0", "Prior mean", hint="[…], a number for each input; default 0"),
    Field("V0", "Prior cov.", hint="[[…], …], a row for each input; default I"),
    Field("tau", "Drop up to", hint="demonstrations drop eigenvalues up to this; default none"),
)
_CELL = (
    Field("beta", "Hölder β", hint="smoothness, at most 1; default 1"),
    Field("L", "Hölder L", hint="its constant on the unit cube; default 1"),
    Field("By", "|y| ≤", hint="default: the data's largest"),
    Field("p_min", "Density ≥", hint="of the inputs on the unit cube; default 1"),
    Field("domain", "Domain", hint="[[low, high], …]; default: the data's range"),
)


class _Plot(PlotWidget, can_focus=False):
    DEFAULT_CSS = """
    _Plot > .plot--axis { color: $border-blurred; }
    _Plot > .plot--tick { color: $foreground-muted; text-style: none; }
    """

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane", allow_pan_and_zoom=False)

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, 8
        self.set_x_formatter(_FewNumbers())
        self.set_y_formatter(_FewNumbers())

    def colour(self, name: str) -> str:
        """The canvas takes Rich's styles, which know nothing of themes."""
        return Color.parse(self.app.theme_variables[name]).rich_color.name


class _FewNumbers(NumericAxisFormatter):
    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return super().get_ticks(min_, max_, 5)

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [f"{tick:,.0f}" if 1000 <= abs(tick) < 1e6 else f"{tick + 0:.4g}" for tick in ticks]


class _Powers(AxisFormatter):
    """For an axis of logarithms, on which `zero` stands for 0."""

    def __init__(self, zero: int | None, most: int) -> None:
        self._zero, self._most = zero, most

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        low, high = ceil(min_) if self._zero is None else self._zero, floor(max_)
        return list(map(float, range(low, high + 1, max(1, ceil((high - low + 1) / self._most)))))

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [
            "0" if tick == self._zero else f"{10**tick:g}" if abs(tick) < 4 else f"1e{tick:.0f}"
            for tick in ticks
        ]


class ErrorPlot(_Plot):
    def show(self, points: Sequence[Point], present: Point | None) -> None:
        self.clear()
        if not points:
            return
        sizes = np.array([point.bytes for point in points])
        errors = np.array([[error for error in point[2:] if error is not None] for point in points])
        errors = np.minimum(errors, _LARGEST)
        positive = errors[errors > 0] if errors.any() else np.ones(1)
        low, high = floor(log10(positive.min())), ceil(log10(positive.max()))
        zero = None if errors.all() else low - max(1, (high - low) // 8)
        low = low if zero is None else zero
        heights = np.log10(errors, out=np.full(errors.shape, float(low)), where=errors > 0)
        for line, mark, tone in zip(heights.T, "•×", ("primary", "accent"), strict=False):
            self.plot(sizes, line, self.colour(tone), HiResMode.BRAILLE)
            self.scatter(sizes, line, mark, self.colour(tone))
        if present in points:
            index = points.index(present)
            self.scatter(
                [sizes[index]] * errors.shape[1], heights[index], "◆", f"bold {self.colour('warning')}"
            )
        margin, headroom = max(2.0, float(np.ptp(sizes)) / 25), max(1, high - low) / 25
        self.set_xlimits(sizes.min() - margin, sizes.max() + margin)
        self.set_ylimits(low - headroom, high + headroom)
        self.set_y_formatter(_Powers(zero, max(2, self.size.height // 3)))


class StepPlot(_Plot):
    """The cells of one input."""

    def show(self, grid: Grid, policy: str) -> None:
        self.clear()
        low, high = grid.domain[0]
        values = grid.values(policy)[_sampled(grid.m, min(grid.m, _MOST_STEPS))]
        edges = np.linspace(low, high, len(values) + 1)
        self.plot(
            np.repeat(edges, 2)[1:-1], np.repeat(values, 2), self.colour("secondary"), HiResMode.BRAILLE
        )
        margin = float(np.ptp(values)) / 10 or abs(float(values[0])) / 10 or 1.0
        self.margin_left = 10  # The widget cuts a longer label, which would change its exponent.
        self.set_xlimits(low, high)
        self.set_ylimits(values.min() - margin, values.max() + margin)


class CellMap(Widget):
    """The cells of two inputs: the first across, the second upwards. Shade shows value without colour."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self._values: Floats = np.zeros((1, 1))
        self._filled = np.zeros((1, 1), dtype=bool)

    def show(self, grid: Grid, policy: str) -> None:
        self._values = grid.values(policy).reshape(grid.m, grid.m)
        self._filled = grid.counts.reshape(grid.m, grid.m) > 0
        low, high = self._values.min(), self._values.max()
        empty = [] if self._filled.all() else [("  × no rows", "muted")]
        self.border_subtitle = content(
            [(f"{low:.3g} ", ""), (_SHADES, "secondary"), (f" {high:.3g}", ""), *empty]
        )
        self.refresh()

    def render(self) -> Content:
        m, (width, height) = len(self._values), self.size
        ranks = (self._values - self._values.min()) / (np.ptp(self._values) or 1) * len(_SHADES)
        shades = np.array(list(_SHADES))[np.minimum(ranks.astype(int), len(_SHADES) - 1)]
        marks = np.where(self._filled, shades, "×")[np.ix_(_sampled(m, width), _sampled(m, height)[::-1])]
        return content([("\n".join("".join(row) for row in marks.T), "secondary")])


def _sampled(cells: int, count: int) -> list[int]:
    """The cell under the middle of each of `count` equal parts."""
    return [(2 * part + 1) * cells // (2 * count) for part in range(count)]


class AssumptionsForm(Form):
    """A block's assumptions as fields. An empty field confirms nothing."""

    def __init__(self, settings: Settings, apply: Callable[[Settings], object]) -> None:
        text = "The guarantee holds only if these do. What you leave empty is marked unconfirmed."
        super().__init__(
            "Assumptions", _fields(settings), lambda values: apply(_typed(settings, values)), text
        )

    def changed(self) -> None:
        """Applying them reads all the rows again, so it waits for Enter."""
        self.show_problem("")


def _fields(settings: Settings) -> list[Field]:
    return [
        field._replace(value="" if (value := getattr(settings, field.name)) is None else json.dumps(value))
        for field in (_GAUSSIAN if isinstance(settings, GaussianInput) else _CELL)
    ]


def _typed(settings: Settings, values: Values) -> Settings:
    changes: dict[str, object] = {name: text.strip() or None for name, text in values.items()}
    for name in filter(changes.get, ("domain", "m0", "V0")):
        try:
            changes[name] = json.loads(values[name])
        except (ValueError, RecursionError):
            raise HandoverError(f"write {name} in brackets with commas, as its hint shows") from None
    return restated(settings, changes)


BLOCK = Actions["StatBlockScreen"]("A block")


def _step(screen: "StatBlockScreen", coarser: bool) -> None:
    settings, points, present = screen.editable, screen.points, screen.present
    if present is None:
        raise HandoverError("the precisions are still being measured")
    index = points.index(present) + (1 if coarser else -1)
    if index == len(points):
        raise HandoverError("no coarser block can be graded")
    if index < 0:
        cells = isinstance(settings, CellInput)
        raise HandoverError(
            "more cells would pass the sample optimum" if cells else "nothing is finer than this"
        )
    screen.change("precision", at_level(settings, points[index].level))


BLOCK("coarser", "left,h,minus", "coarser", "Make it coarser and smaller")(partial(_step, coarser=True))
BLOCK("finer", "right,l,plus", "finer", "Make it finer and larger")(partial(_step, coarser=False))
BLOCK("fit", "f", "fit", "Let the budget choose: the finest that fits")(
    lambda screen: screen.change("precision", at_level(screen.editable, None))
)


@BLOCK(
    "presentation", "p", "presentation", "Swap matrix and demonstrations; for cells, the empty-cell policy"
)
def presentation(screen: "StatBlockScreen") -> None:
    settings, block = screen.editable, screen.block
    if block.cell_histogram:
        policies = get_args(EmptyCellPolicy)
        policy = policies[policies.index(block.cell_histogram.empty_cell_policy or "zero") - 1]
        screen.change("empty-cell policy", settings.but(empty_cell_policy=policy))
        return
    shown = block.gaussian_linear and block.gaussian_linear.presentation
    asked = getattr(settings, "presentation", None) or shown
    wanted = "matrix" if asked == "synthetic_demonstrations" else "synthetic_demonstrations"
    screen.change("presentation", settings.but(presentation=wanted))
    for step in screen.review.plan.fit.transforms:
        if step.op == "kept_as_matrix":
            screen.say(f"it stays a matrix: {step.note}", "amber")


@BLOCK("assumptions", "e", "assumptions", "State the assumptions, which confirms them")
def assumptions(screen: "StatBlockScreen") -> None:
    def apply(settings: Settings) -> None:
        screen.review.set_header("assumptions", with_settings(screen.review.header, settings))

    screen.app.push_screen(AssumptionsForm(screen.editable, apply))


BLOCK("undo", "u", "undo", "Undo")(lambda screen: screen.say(f"undone: {screen.review.undo().label}"))
BLOCK("redo", "U", "redo", "Redo")(lambda screen: screen.say(f"redone: {screen.review.redo().label}"))
BLOCK("back", "escape,enter", "back", "Back to the review")(lambda screen: screen.leave())


class StatBlockScreen(ActionScreen[None]):
    ACTIONS = (BLOCK, NAVIGATION)
    LEGEND = (
        ("•", "primary", "The bound that the block would declare"),
        ("×", "accent", "The error measured on its data"),
        ("◆", "amber", "The present precision"),
    )
    review: Review
    block: Block
    points: list[Point]

    AUTO_FOCUS = "#facts"
    DEFAULT_CSS = """
    StatBlockScreen Horizontal { height: 1fr; }
    StatBlockScreen Horizontal > .pane { width: 1fr; height: 100%; }
    StatBlockScreen #facts { height: 12; max-height: 38%; }
    """

    def __init__(self, review: Review, block_id: str) -> None:
        super().__init__()
        self.review, self._block_id = review, block_id
        self.points = []
        self._curve_of: object = None
        self._revision = -1
        self._title_bar, self._facts = TitleBar(), TextPane(id="facts", can_focus=True)
        self._errors, self._steps, self._map = ErrorPlot("errors"), StepPlot("steps"), CellMap("map")

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, Meters(self.review), Horizontal(self._errors, self._steps, self._map))
        yield from (self._facts, self.hint_bar)

    def on_mount(self) -> None:
        self.review.listeners.append(self._changed)
        self.app.theme_changed_signal.subscribe(self, lambda _theme: self._draw())
        self._changed()

    def on_unmount(self) -> None:
        self.review.listeners.remove(self._changed)

    def on_screen_resume(self) -> None:
        self._changed()

    @property
    def _level(self) -> float | None:
        """None for a block that is carried on as it is."""
        return dict(self.review.plan.fit.levels).get(self._block_id)

    @property
    def _settings(self) -> Settings:
        return settings_of(self.review.header, self.block, from_data=self._level is not None)

    @property
    def editable(self) -> Settings:
        self.review.require_draft()
        return self._settings

    @property
    def present(self) -> Point | None:
        return next((point for point in self.points if point.level == (self._level or 0)), None)

    def change(self, label: str, settings: Settings) -> None:
        self.review.set_header(label, self.review.header.but(**{family_of(self.block): settings}))

    def _changed(self) -> None:
        if self._revision == self.review.revision:
            return
        fit = self.review.plan.fit
        found = next((block for block in fit.blocks if block["block_id"] == self._block_id), None)
        if found is None:  # Undone, or its new assumptions allow no grade.
            self.call_later(self.leave)
            return
        self._revision, self.block = self.review.revision, Block.model_validate(found)
        self._measure()
        self._draw()

    def _measure(self) -> None:
        """The curve depends on all but the level, so moving along it costs nothing."""
        try:
            settings, carried = self._settings, self.review.header.blocks
        except HandoverError:
            bound = as_float(self.block.guarantee.epsilon or 0)
            self.points, self._curve_of = [Point(0, block_size(self.block), bound, None)], None
            return
        subject = (at_level(settings, None), carried)
        if subject == self._curve_of and self.present:
            return
        self._curve_of, work = subject, partial(curve, settings, carried, self._level, IN_BYTES)

        async def measure() -> None:
            with self.refusals_shown():
                self.points = await in_background(work)
            self._draw()

        self.run_worker(measure, exclusive=True)  # type: ignore[arg-type]

    def _draw(self) -> None:
        block, masked = self.block, self.review.masked
        name = one_line(masked(block.block_id), 40)
        over: list[Span] = [("✗ over the limit", "alarm")] if self.review.plan.excess else []
        self._title_bar.show([(name, "strong"), (f" · {block_summary(block)}", "")], over)
        self._errors.border_title = content([("Error against size in bytes", "")])
        measured = "× miss + noise  " if block.cell_histogram else "× measured  "
        self._errors.border_subtitle = content(
            [("• bound  ", "primary"), (measured, "accent"), ("◆ now", "amber")]
        )
        self._errors.show(self.points, self.present)
        self._draw_cells()
        facts = block_facts(block, self.review.header)
        facts[2:2] = [*self._measured(), ("Precision", self._precision())]
        self._facts.show(
            [Paragraph([(masked(text), "")], [(f"{name:<14}", "muted")]) for name, text in facts]
        )
        keys = ("coarser", "finer", "fit", "presentation", "assumptions", "undo")
        self.show_hints(*(() if self.review.read_only else keys), "back", "help")

    def _draw_cells(self) -> None:
        body = self.block.cell_histogram
        self._steps.display = self._map.display = False
        if body is None or body.d > 2:
            return
        pane = self._steps if body.d == 1 else self._map
        with self.refusals_shown():
            grid = grid_of(self.block, body)
            *inputs, target = columns(self.block) or [*(f"x{axis}" for axis in range(body.d)), "y"]
            axes = [
                f"{arrow} {one_line(name, 12)} {low:.3g}…{high:.3g}"
                for arrow, name, (low, high) in zip("→↑", inputs, grid.domain, strict=False)
            ]
            pane.border_title = content([(self.review.masked("  ".join([one_line(target, 12), *axes])), "")])
            pane.display = True
            pane.show(grid, body.empty_cell_policy or "zero")

    def _measured(self) -> list[tuple[str, str]]:
        if (present := self.present) is None or present.measured is None:
            return []
        if self.block.cell_histogram:
            return [("Measured", f"mean squared miss {present.measured:.3g} on the rows, noise included")]
        against = "the carried moments" if self.review.header.blocks else "all the rows"
        return [("Measured", f"KL {present.measured:.3g} nats against {against}, the worst of many inputs")]

    def _precision(self) -> str:
        level, cells, moments = self._level, self.block.cell_histogram, self.block.gaussian_linear
        if level is None:
            words = "as in the record"
        else:
            words = (
                f"{level:g} cells an axis" if cells else f"step {level:g}" if level else "no rounding added"
            )
            words += ", as chosen" if is_pinned(self._settings) else ", the finest that fits"
        if cells:
            return f"{words}; empty cells: {(cells.empty_cell_policy or 'zero').replace('_', ' ')}"
        return (
            f"{words}; shown as {(moments.presentation or 'matrix').replace('_', ' ')}" if moments else words
        )
