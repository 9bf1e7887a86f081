import numpy as np
import pytest

from handover_tui.stats.cells import Grid, cell_of
from handover_tui.stats.guarantees import CellSetting, best_cells_per_axis


def test_cells_are_row_major_and_half_open_except_at_the_top():
    points = np.array([[10, -1], [10, 0], [15, -0.5], [20, 1]])
    assert cell_of(points, np.array([[10, 20], [-1, 1]]), 2).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("policy", "values"),
    [("zero", [0, 2, 0, 8, 0]), ("global_mean", [4, 2, 4, 8, 4]), ("nearest", [2, 2, 2, 8, 8])],
)
def test_empty_cell_policies(policy, values):
    grid = Grid.of(np.array([[1.5], [1.5], [3.5]]), np.array([1.0, 3, 8]), np.array([[0.0, 5]]), 5)
    assert grid.values(policy).tolist() == values


def test_the_bound_has_explicit_constants():
    terms = CellSetting(beta=0.5, L=2, By=3, p_min=0.5).terms(d=2, n=99, M=9, q=0.2, policy="nearest")
    expected = [4 * 2**0.5 / 3, 3.24, 36 * np.exp(-5.5), 0.02]
    assert list(terms.values()) == pytest.approx(expected)


@pytest.mark.parametrize(("d", "n", "m"), [(1, 1000, 10), (1, 999, 9), (2, 10_000, 10), (30, 10**6, 1)])
def test_the_sample_optimum_is_never_passed(d, n, m):
    assert best_cells_per_axis(d, n, 1) == m
