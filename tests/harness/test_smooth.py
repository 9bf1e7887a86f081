import numpy as np
import pytest

from handover_tui.harness import cell
from handover_tui.stats.harnesses import truth
from handover_tui.system.errors import HandoverError


def test_the_error_falls_with_the_budget_and_then_stays_at_the_sample_floor():
    rows = cell(episodes=4)
    errors = [row["measured_ise"] for row in rows]
    assert errors[0] > errors[1] > errors[2] > errors[3] > errors[4] == errors[-1]
    assert [row["binding_constraint"] for row in rows] == ["budget"] * 4 + ["sample_size"] * 4
    assert all(row["bits_used"] <= row["bit_budget"] for row in rows)
    assert all(row["measured_ise"] <= row["theorem_5_7_bound"] for row in rows)


@pytest.mark.parametrize(("d", "sizes"), [(1, (216, 1728, 13_824)), (2, (256, 1296, 10_000))])
def test_the_error_falls_with_n_at_the_rate_of_the_theory(d, sizes):
    rows = [cell(d=d, n=n, bits=10**6, episodes=4)[-1] for n in sizes]
    assert all(row["measured_ise"] <= row["theorem_5_7_bound"] for row in rows)
    slope = np.polyfit(np.log(sizes), np.log([row["measured_ise"] for row in rows]), 1)[0]
    assert slope == pytest.approx(-2 / (2 + d), abs=0.1)


def test_a_writer_of_your_own_may_refuse_small_budgets():
    (row,) = cell(
        lambda X, y, bits: (lambda later: truth(later) + 0.1) if bits > 40 else None, bits=64, episodes=2
    )
    assert (row["bit_budget"], row["measured_ise"], row["M"]) == (64, pytest.approx(0.01), None)


def test_a_writers_nonsense_is_refused():
    with pytest.raises(HandoverError, match="one finite number for each row"):
        cell(lambda X, y, bits: lambda later: later, episodes=1)
