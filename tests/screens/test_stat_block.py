from pathlib import Path

import numpy as np
import pytest

from handover_tui.app import HandoverApp
from handover_tui.review.handoff import Handoff, ReviewOptions
from handover_tui.screens.review import ReviewScreen
from handover_tui.screens.stat_block import StatBlockScreen, _typed
from handover_tui.screens.stat_data import StatDataDialog
from handover_tui.sources import load
from handover_tui.stats.model import GaussianInput
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from tests.screens.driving import settle, type_keys
from tests.stats.support import csv_of, draft_of, linear_rows
from tests.support import draft, entry, run, save

# Eighths add up exactly, so the pictures are the same with any BLAS.
X, y = (np.round(part * 8) / 8 for part in linear_rows(0, 60, 2))
GRID = np.array([[a, b] for a in range(30) for b in range(30) if a > 5 or b > 5], dtype=float)
GAUSSIAN = draft_of("gaussian", X, y, 8000, sigma2=1)
CELLS = {
    1: draft_of("cell", GRID[:, :1], np.abs(GRID[:, 0] - 12) / 8, 8000),
    2: draft_of("cell", GRID, GRID.sum(axis=1) / 8, 8000),
}


def app_for(document):
    source = load(document if isinstance(document, Path) else save("d.json", document))
    options = ReviewOptions(Path.cwd(), "Ines", "approx-4-bytes-per-token", autosaves=False)
    return HandoverApp(lambda: ReviewScreen(Handoff(source, options)), Config(reviewer="Ines"))


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def press(pilot, *keys):
    """A word that is not a key's name is typed."""
    await settle(pilot)
    for key in keys:
        await type_keys(pilot, [key] if key in ("enter", "left", "right", "tab", "escape", "delete") else key)
        await settle(pilot)


@pytest.mark.parametrize(
    ("document", "keys", "size"),
    [
        (GAUSSIAN, ["enter"], (120, 36)),
        (CELLS[1], ["enter", "left"], (80, 24)),
        (CELLS[2], ["enter"], (120, 36)),
        (draft(entry("c1", "Vent first.")), ["a"], (80, 24)),
    ],
    ids=["gaussian", "cells in a line", "cells in a plane", "data dialog"],
)
def test_pictures(snap_compare, document, keys, size):
    assert snap_compare(
        app_for(document), terminal_size=size, run_before=lambda pilot: press(pilot, "2", *keys)
    )


async def test_keys_move_the_precision_and_swap_the_presentation_while_the_meters_follow():
    app = app_for(draft_of("gaussian", *linear_rows(1, 60, 8), 8000))
    async with app.run_test(size=(120, 36)) as pilot:
        await press(pilot, "2", "enter")
        screen, review = app.screen, app.screen.review
        exact = review.plan.in_bytes.b_act
        await press(pilot, "right")
        assert "nothing is finer" in shown(app)
        await press(pilot, "hhh")
        assert (screen.block.guarantee.type, screen.present) == ("bounded", screen.points[3])
        assert review.plan.in_bytes.b_act < exact
        assert f"{review.plan.in_bytes.b_act:,} / 8,000" in shown(app)
        await press(pilot, "fp")
        assert screen.block.gaussian_linear.synthetic_demonstrations.exact
        await press(pilot, "uuuuu", "escape")
        assert (review.plan.in_bytes.b_act, type(app.screen)) == (exact, ReviewScreen)


async def test_assumptions_can_be_confirmed_but_not_against_the_data():
    app = app_for(CELLS[2])
    async with app.run_test(size=(120, 36)) as pilot:
        await press(pilot, "2", "enter", "p", "e", "tab", "tab", "1", "enter")
        assert "beyond the stated By = 1" in shown(app)
        await press(pilot, "0", "enter")
        block = app.screen.block
        assert (block.guarantee.valid_for["By"], block.cell_histogram.empty_cell_policy) == (10, "nearest")
        assert "By" not in block.guarantee.valid_for["unconfirmed"]
        await press(pilot, "e", "2", "enter")
        assert isinstance(app.screen, ReviewScreen)
        assert "beta above 1 is outside the theorem" in shown(app)


async def test_a_records_blocks_open_read_only_and_its_moments_can_be_rounded_once_reopened():
    run("write", save("d.json", GAUSSIAN | {"cell": CELLS[1]["cell"]}), "--out", "r.json")
    app = app_for(Path("r.json"))
    async with app.run_test(size=(120, 36)) as pilot:
        await press(pilot, "2", "enter", "left")
        assert "read-only" in shown(app)
        await press(pilot, "escape", "e", "2j", "enter", "left")
        assert "without its rows" in shown(app)
        await press(pilot, "escape", "k", "enter", "left")
        assert (app.screen.block.guarantee.type, app.screen.block.gaussian_linear.n) == ("bounded", 60)
        await press(pilot, "escape")
        assert app.screen.statistics.block.block_id == "stat/gaussian-0"
        await press(pilot, "delete")
        assert [block.block_id for block in app.screen.statistics.blocks] == ["stat/cell-0"]


async def test_the_dialog_fits_a_file_and_undo_closes_its_block():
    save("t.csv", csv_of(X, y))
    app = app_for(draft(entry("c1", "Vent first.")))
    async with app.run_test(size=(120, 36)) as pilot:
        await press(pilot, "2a", "t.csv", "tab", "tab", "loa", "enter")
        assert isinstance(app.screen, StatDataDialog)
        assert "no column `loa`" in shown(app)
        await press(pilot, "d", "tab", "4", "enter", "enter")
        assert isinstance(app.screen, StatBlockScreen)
        assert app.screen.block.guarantee.valid_for["sigma2"] == 4
        assert "load from depth, delay" in shown(app)
        await press(pilot, "u")
        assert app.screen.statistics.blocks == []


async def test_a_bare_number_is_turned_away_to_the_residual_pane():
    app = app_for(draft(entry("c1", "Vent first.")))
    async with app.run_test() as pilot:
        await press(pilot, "2a", "9 ms", "enter")
        assert "an average or a count, it has no" in shown(app)
        await press(pilot, "tab", "left", "enter")
        assert app.screen.focused is app.screen.residual
        assert app.screen.review.items[app.screen.residual.key].text == "9 ms"
        assert not app.screen.review.plan.fit.blocks


def test_a_typed_prior_is_taken_and_a_slip_is_refused():
    typed = _typed(GaussianInput(sigma2=2), {"sigma2": "", "m0": "[1, 0]", "V0": " "})
    assert (typed.sigma2, typed.m0, typed.V0) == (None, [1, 0], None)
    with pytest.raises(HandoverError, match="m0 in brackets"):
        _typed(typed, {"m0": "1 0"})
