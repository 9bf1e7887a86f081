from pathlib import Path

import numpy as np
import pytest

from handover_tui import api
from handover_tui.stats.arrays import Table
from handover_tui.stats.cells import CellOptions
from handover_tui.stats.model import CellInput
from handover_tui.stats.prediction import predict
from tests.stats.support import block_of, draft_of, record_of
from tests.support import draft, run, save


def ramp(seed, n=1000):
    X = np.random.default_rng(seed).uniform(100, 500, (n, 1))
    return X, X[:, 0] / 100


def test_data_outside_the_unit_cube_gets_its_own_domain():
    X, y = ramp(0)
    block = block_of("cell", X, y)
    assert block.cell_histogram.domain == [[X.min(), X.max()]]
    assert min(block.cell_histogram.counts) > 50
    assert [predict([block], [x]).mean for x in (120, 480)] == pytest.approx([1.2, 4.8], abs=0.1)
    assert block.guarantee.valid_for["unconfirmed"] == ["beta", "L", "By", "p_min", "domain"]


def test_the_grid_grows_with_the_budget_up_to_the_sample_optimum():
    X = np.random.default_rng(1).random((10_000, 2))
    grids = [
        block_of("cell", X, X.sum(axis=1), limit).cell_histogram.M for limit in (2200, 2500, 10**4, 10**6)
    ]
    assert grids[0] < grids[1] < grids[2] == grids[3] == 100


def rough(X, beta):
    """A sum of waves that is Hölder(β) at every scale, and a constant for it."""
    powers = 2.0 ** np.arange(10)
    values = np.cos(np.pi * np.outer(X.mean(axis=1), powers)) @ powers**-beta
    distances = np.geomspace(1e-6, 1, 300)
    constant = (np.minimum(2, np.pi * np.outer(distances, powers)) @ powers**-beta / distances**beta).max()
    return values / 4, constant / 4 * 1.05


@pytest.mark.parametrize("policy", ["zero", "global_mean", "nearest"])
def test_the_mean_error_is_within_the_bound_and_falls_at_its_rate_for_a_rough_function(policy):
    beta, sizes, means = 0.5, (256, 2048, 16_384), []
    for n in sizes:
        errors = []
        for seed in range(4):
            random = np.random.default_rng(seed)
            X, later = random.random((n, 1)), random.random((2000, 1))
            values, constant = rough(X, beta)
            given = CellInput(beta=beta, L=constant, By=1.4, domain=[[0, 1]], empty_cell_policy=policy)
            options = CellOptions(given, Table(X, values + random.uniform(-0.5, 0.5, n), []), ())
            finest = options.levels[0]
            errors.append(np.mean((options.grid(finest).predict(later, policy) - rough(later, beta)[0]) ** 2))
        means.append(np.mean(errors))
        assert means[-1] <= options.at(finest).block["guarantee"]["epsilon"]
    slope = np.polyfit(np.log(sizes), np.log(means), 1)[0]
    assert slope == pytest.approx(-2 * beta / (2 * beta + 1), abs=0.1)


def test_hops_add_rows_to_the_carried_grid():
    (X, y), domain = ramp(2), [[100, 500]]
    first = record_of("cell", X[:600], y[:600], domain=domain)
    (both,) = api.write(draft_of("cell", X[600:], y[600:]), prior=first).S_stat
    whole = block_of("cell", X, y, domain=domain, m_per_axis=8).cell_histogram
    assert both.cell_histogram.counts == whole.counts
    assert both.cell_histogram.means_q == pytest.approx(whole.means_q, abs=both.cell_histogram.q + 1e-9)


def test_rows_outside_a_carried_domain_get_a_block_of_their_own():
    X, y = ramp(3)
    record = api.write(draft_of("cell", X + 1000, y), prior=record_of("cell", X, y))
    assert [block.block_id for block in record.S_stat] == ["stat/cell-0", "stat/cell-1"]


@pytest.mark.parametrize(("X", "settings"), [([[0], [1]], {"beta": 2}), ([[3], [3]], {})])
def test_rows_outside_the_theorem_are_kept_as_they_are(X, settings):
    record = record_of("cell", X, [1, 2], **settings)
    assert (record.S_stat, record.S_residual.inline[0].reason) == ([], "mandatory")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"domain": [[0, 1]]}, "X[1][0] = 2 is outside the stated domain"),
        ({"domain": [[3, 0]]}, "low < high"),
        ({"By": 2}, "beyond the stated By"),
        ({"m_per_axis": 2}, "past the sample optimum"),
        ({"m_per_axis": 1_000_001}, "limit of 1,000,000 cells"),
        ({"X": [[0], [1, 2]]}, "ragged"),
        ({"p_min": 0}, "p_min"),
        ({"empty_cell_policy": "guess"}, "global_mean"),
    ],
)
def test_bad_data_is_refused(change, message):
    outcome = run(
        "write", save("d.json", draft(cell={"X": [[0], [2]], "y": [1, 3]} | change)), "--out", "r.json"
    )
    assert (outcome.code, Path("r.json").exists()) == (2, False)
    assert message in outcome.err
