"""One statistical block: what it guarantees, and what another precision would cost."""

from functools import partial
from typing import get_args

from textual.app import ComposeResult
from textual.containers import Horizontal

from handover_tui.outputs.statistics import block_facts, block_summary
from handover_tui.record import block_tuning as tuning
from handover_tui.record.block_claims import columns
from handover_tui.record.block_decoding import grid_of
from handover_tui.record.block_tuning import Point, Settings
from handover_tui.record.model import Block
from handover_tui.record.stat_inputs import CellInput
from handover_tui.record.vocabulary import EmptyCellPolicy
from handover_tui.review.session import Review
from handover_tui.screens.base import Actions, ActionScreen, in_background
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.screens.stat_fields import AssumptionsForm
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.lines import Paragraph, TextPane
from handover_tui.widgets.meters import Meters
from handover_tui.widgets.spans import Span, content
from handover_tui.widgets.stat_plots import CellMap, ErrorPlot, StepPlot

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
    screen.change("precision", tuning.at_level(settings, points[index].level))


BLOCK("coarser", "left,h,minus", "coarser", "Make it coarser and smaller")(partial(_step, coarser=True))
BLOCK("finer", "right,l,plus", "finer", "Make it finer and larger")(partial(_step, coarser=False))
BLOCK("fit", "f", "fit", "Let the budget choose: the finest that fits")(
    lambda screen: screen.change("precision", tuning.at_level(screen.editable, None))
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
        screen.review.set_header("assumptions", tuning.with_settings(screen.review.header, settings))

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
        return tuning.settings_of(self.review.header, self.block, from_data=self._level is not None)

    @property
    def editable(self) -> Settings:
        self.review.require_draft()
        return self._settings

    @property
    def present(self) -> Point | None:
        return next((point for point in self.points if point.level == (self._level or 0)), None)

    def change(self, label: str, settings: Settings) -> None:
        self.review.set_header(label, self.review.header.but(**{tuning.family_of(self.block): settings}))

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
            self.points, self._curve_of = [tuning.point_of(self.block)], None
            return
        subject = (tuning.at_level(settings, None), carried)
        if subject == self._curve_of and self.present:
            return
        self._curve_of, work = subject, partial(tuning.curve, settings, carried, self._level)

        async def measure() -> None:
            with self.refusals_shown():
                self.points = await in_background(work)
            self._draw()

        self.run_worker(measure, exclusive=True)  # type: ignore[arg-type]

    def _draw(self) -> None:
        block, masked = self.block, self.review.masked
        name = one_line(masked(block.block_id), 40)
        over: list[Span] = [("✗ over the limit", "alarm")] * bool(self.review.plan.excess)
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
            words += ", as chosen" if tuning.is_pinned(self._settings) else ", the finest that fits"
        if cells:
            return f"{words}; empty cells: {(cells.empty_cell_policy or 'zero').replace('_', ' ')}"
        return (
            f"{words}; shown as {(moments.presentation or 'matrix').replace('_', ' ')}" if moments else words
        )
