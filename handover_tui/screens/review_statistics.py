"""The review screen's statistics pane, and what its keys do."""

from typing import TYPE_CHECKING

from handover_tui.outputs.statistics import block_facts, block_summary
from handover_tui.record.draft import Draft
from handover_tui.record.model import Block
from handover_tui.review import editing
from handover_tui.review.session import Review
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.lines import Row, RowList

if TYPE_CHECKING:
    from handover_tui.screens.review import ReviewScreen

_WHAT_GOES_HERE = (
    "Rows of data, summed up with a guarantee: either sufficient, or with an error bound. "
    "A number without one, such as an average or a count of calls, belongs in the residual pane. "
    "Press a to fit a CSV or .npy file."
)


class StatisticsPane(RowList):
    def __init__(self, review: Review) -> None:
        super().__init__(
            self._block_row,
            empty="Data with a guarantee. a fits a CSV.",
            id="statistics",
            classes="pane part",
        )
        self.review = review
        self.blocks: list[Block] = []
        self._shown: object = None

    def update_rows(self) -> None:
        fitted = self.review.plan.fit.blocks
        if fitted != self._shown:
            self._shown = fitted
            self.blocks = (
                self.review.header.blocks
                if self.review.read_only
                else [Block.model_validate(block) for block in fitted]
            )
            self.set_count(len(self.blocks))
        size = self.review.plan.part_bytes["stat"]
        self.set_titles([(f"2 Statistics · {size:,} B" if size else "2 Statistics", "")])

    @property
    def block(self) -> Block | None:
        return self.blocks[self.cursor] if self.blocks else None

    def _block_row(self, index: int) -> Row:
        return Row([(" " + block_summary(self.blocks[index]), "")])

    def facts(self) -> tuple[str, list[tuple[str, str]]]:
        plan = self.review.plan
        refused = [("No block", step.note) for step in plan.fit.transforms if step.op == "block_refused"]
        refused += [("Refused", problem) for problem in plan.fit.refusals]
        if (block := self.block) is None:
            return "Statistics", refused or [("", _WHAT_GOES_HERE)]
        facts = block_facts(block, self.review.header)
        if block.gaussian_linear and (
            ids := [item.id for item in plan.fit.observations if item.role == "outlier"]
        ):
            kept = sum(name not in plan.left_out for name in ids)
            facts.append(("Outliers", f"{kept} of {len(ids)} also kept as residuals, by influence"))
        title = f"{block.block_id} · ⏎ opens its plot"
        return self.review.masked(title), [(name, self.review.masked(text)) for name, text in facts + refused]


def open_block(screen: "ReviewScreen") -> None:
    if (block := screen.statistics.block) is None:
        add_data(screen)
        return
    from handover_tui.screens.stat_block import StatBlockScreen

    screen.app.push_screen(StatBlockScreen(screen.review, block.block_id))


def add_data(screen: "ReviewScreen") -> None:
    from handover_tui.screens.stat_data import StatDataDialog

    def add(answer: Draft | str) -> None:
        if isinstance(answer, str):
            screen.review.apply(editing.add(screen.review, "status", editing.Wording(answer)))
            screen.go_to_item(max(screen.review.items))
            screen.say("it has no guarantee, so it went to the residual pane")
            return
        logged = len(screen.review.header.review.transforms)
        screen.review.set_header("add data", answer)
        for step in (*answer.review.transforms[logged:], *screen.review.plan.fit.transforms):
            if step.op in ("columns_left_out", "block_refused"):
                screen.say(f"{step.op.replace('_', ' ')}: {step.note}", "amber")

    screen.review.require_draft()
    screen.ask(StatDataDialog(screen.review.header), add)


def remove_block(screen: "ReviewScreen") -> None:
    header, block = screen.review.header, screen.statistics.block
    if block is not None:
        from_data = block.block_id in dict(screen.review.plan.fit.levels)
        data = {"gaussian" if block.gaussian_linear else "cell": None} if from_data else {}
        others = [each for each in header.blocks if each.block_id != block.block_id]
        header = header.but(blocks=others, **data).noting("deleted", [block.block_id])
    elif header.gaussian or header.cell:
        header = header.but(gaussian=None, cell=None).noting("deleted", ["data"])
    else:
        raise HandoverError("there are no statistics to remove")
    screen.review.set_header("remove statistics", header)
    screen.say("removed, which the record logs; u undoes it")
