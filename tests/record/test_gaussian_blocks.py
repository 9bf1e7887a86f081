import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from handover_tui import api
from handover_tui.record.blocks import IN_BYTES, with_data
from handover_tui.record.draft import DraftBudget
from handover_tui.record.writer import plan_draft
from handover_tui.stats.fitting import curve
from handover_tui.stats.model import CellInput, GaussianInput
from handover_tui.system.errors import HandoverError
from tests.stats.support import (
    SEEDS,
    block_of,
    csv_of,
    decoded,
    draft_of,
    kl,
    linear_rows,
    record_of,
    textbook,
    unit_inputs,
)
from tests.support import draft, entry, load, run, save

ROWS = "synthetic_demonstrations"
PRIOR = {"m0": [1, 0, -1], "V0": [[2, 0.5, 0], [0.5, 1, 0], [0, 0, 0.3]], "sigma2": 0.5}
INPUTS = {"gaussian": GaussianInput, "cell": CellInput}
seeded = pytest.mark.parametrize("seed", SEEDS)


def ops(record):
    return [step.op for step in record.writer.transforms]


def test_a_block_that_fits_is_sufficient_and_decodes_alone_under_its_own_prior():
    X, y = linear_rows(0)
    block, inputs = block_of("gaussian", X, y, **PRIOR), unit_inputs(3, 5)
    assert block.guarantee.type == "sufficient"
    assert_allclose(decoded(block, inputs), textbook(X, y, inputs, **PRIOR))


@seeded
def test_the_measured_kl_is_within_the_declared_bound(seed):
    X, y = linear_rows(seed, n=[2, 6, 50][seed % 3])
    model, inputs = PRIOR if seed % 2 else {}, unit_inputs(3, 16)
    block = block_of("gaussian", X, y, q_G=[1e-2, 1e-3][seed % 2], q_b=0.05, **model)
    assert block.guarantee.type == "bounded"
    assert 0 < kl(textbook(X, y, inputs, **model), decoded(block, inputs)).max() <= block.guarantee.epsilon


@seeded
def test_truncation_is_never_sufficient_and_stays_within_its_bound(seed):
    X, y = linear_rows(seed)
    X, inputs = X * [1, 1, 0.01], unit_inputs(3)
    block = block_of("gaussian", X, y, tau=0.02)
    rows = block.gaussian_linear.synthetic_demonstrations
    assert (block.guarantee.type, rows.rank, rows.exact) == ("bounded", 2, False)
    found = kl(textbook(X, y, inputs), textbook(rows.X_tilde, rows.y_tilde, inputs))
    assert 0 < found.max() <= block.guarantee.epsilon


def test_demonstrations_that_cannot_give_back_b_leave_the_matrix_and_say_so():
    record = record_of("gaussian", [[1, 0.001]], [100], q_G=0.01, presentation=ROWS)
    assert record.S_stat[0].gaussian_linear.presentation == "matrix"
    assert "kept_as_matrix" in ops(record)


def test_d_16_fits_6000_bytes_at_the_finest_step_that_does():
    X, y = linear_rows(1, 200, 16)
    record = record_of("gaussian", X, y, 6000)
    step = record.S_stat[0].gaussian_linear.quantization.q_G
    assert record.budget.b_act <= 6000
    assert (record.S_stat[0].guarantee.type, "quantized" in ops(record)) == ("bounded", True)
    assert record_of("gaussian", X, y, q_G=step / 10).budget.allocation.stat > 0.6 * 6000


def test_the_error_falls_as_the_budget_grows():
    X, y = linear_rows(2, 100, 12)
    inputs = unit_inputs(12, 4)
    blocks = [block_of("gaussian", X, y, limit) for limit in (3400, 3900, 4400, 9000)]
    misses = [np.abs(decoded(block, inputs)[0] - textbook(X, y, inputs)[0]).max() for block in blocks]
    assert misses[0] > misses[1] > misses[2] > misses[3]


@pytest.mark.parametrize("limit", [100, 900, 2500])
@pytest.mark.parametrize("n", [2, 200])
def test_the_budget_that_a_refusal_names_is_enough(limit, n):
    path = save("d.json", draft_of("gaussian", *linear_rows(3, n, 30), limit))
    refused = run("write", path, "--out", "r.json")
    assert (refused.code, Path("r.json").exists()) == (2, False)
    needed = re.search(r"limit_tot to ([\d,]+)", refused.err)[1].replace(",", "")
    assert run("write", path, "--budget", needed).code == 0
    assert run("write", path, "--budget", int(needed) - 20).code == 2


@pytest.mark.parametrize("family", ["gaussian", "cell"])
def test_every_budget_above_the_smallest_gives_a_record(family):
    X, y = linear_rows(3, 2000, 2)
    y[:3] += 20
    sized = api.read(save("d.json", draft())).but(**{family: INPUTS[family](X=X, y=y)})
    sealed = [
        not plan_draft(sized.but(budget=DraftBudget(limit_tot=limit))).excess
        for limit in range(1600, 2700, 11)
    ]
    assert sealed == sorted(sealed)
    assert (sealed[0], sealed[-1]) == (False, True)


def test_rows_that_no_theorem_covers_are_kept_whole_or_refused():
    X, y = linear_rows(4)
    record = record_of("gaussian", X, y, sigma2_known=False)
    (rows,) = record.S_residual.inline
    assert (record.S_stat, rows.reason, ops(record)) == ([], "mandatory", ["block_refused"])
    assert all(repr(value) in rows.content for value in y.tolist())
    with pytest.raises(HandoverError, match="nothing is cut") as refusal:
        record_of("gaussian", X, y, 3000, sigma2_known=False)
    assert rows.id not in str(refusal.value)  # It is in no draft, so it can't be moved or removed.


def test_an_outlier_is_kept_as_a_residual():
    X, y = linear_rows(5, 200)
    y[17] += 25
    assert record_of("gaussian", X, y).S_residual.inline[0].id == "stat/row-18"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, 0], [0]]}, "ragged: X[1] has 1"),
        ({"X": [], "y": []}, "X is empty"),
        ({"y": [1]}, "2 rows but y has 1"),
        ({"y": [1, float("nan")]}, "NaN"),
        ({"y": [1, "NaN"]}, "finite"),
        ({"y": [1, 1e200]}, "too large"),
        ({"V0": [[1, 2], [2, 1]]}, "not positive definite"),
        ({"V0": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"m0": [0]}, "m0 needs 2 numbers"),
        ({"sigma2": 0}, "sigma2"),
        ({"sigma2": -1}, "sigma2"),
        ({"L": 1.5}, "‖X[1]‖ is 2, beyond the stated L = 1.5"),
        ({"By": 2}, "|y[1]| is 3, beyond the stated By = 2"),
        ({"X": [[0] * 1025] * 2}, "past the limit of 1,024"),
        ({"q_G": 0.25, "sigma2": 0.25, "Lx": 0.5**0.5}, "eps_v = 1 is above sigma2/2 = 0.125"),
    ],
)
def test_bad_data_is_refused(change, message):
    path = save("d.json", draft(gaussian={"X": [[1, 0], [0, 2]], "y": [1, 3]} | change))
    outcome = run("write", path, "--out", "r.json")
    assert (outcome.code, Path("r.json").exists()) == (2, False)
    assert message in outcome.err


def test_nan_in_an_npy_file_is_refused_at_its_place():
    np.save("t.npy", np.array([[1, 2, 3], [4, np.nan, 6]]))
    assert "X[1][1] is NaN" in run("write", save("d.json", draft()), "--data", "t.npy").err


def hop_with(previous, out, X, y, **settings):
    rows = save("rows.csv", csv_of(X, y))
    words = ["--data", rows, "--target", "delay", "--out", out, *(["--prior", previous] if previous else [])]
    return run("write", save("d.json", draft(gaussian=settings) if settings else draft()), *words)


def test_hops_add_up_to_one_fit_on_all_the_data():
    X, y = linear_rows(6, 90, 2)
    assert hop_with(None, "0.json", X[:20], y[:20], sigma2=0.5).code == 0
    assert hop_with("0.json", "1.json", X[20:50], y[20:50]).code == 0
    assert run("hop", "1.json", "--out", "next.json").code == 0
    assert (
        run("write", "next.json", "--data", save("c.csv", csv_of(X[50:], y[50:])), "--out", "2.json").code
        == 0
    )
    answer, (mean, variance) = run("predict", "2.json", "--x", "1,-2").json, textbook(X, y, np.c_[1, -2], 0.5)
    assert (answer["mean"], answer["variance"]) == pytest.approx((mean[0], variance[0]), rel=1e-12)
    (block,) = load("2.json")["S_stat"]
    assert (block["gaussian_linear"]["n"], answer["grade"]) == (90, "sufficient")
    assert run("check-hops", "0.json", "1.json", "2.json").code == 0


@pytest.mark.parametrize(("scale", "step"), [(1, 0.01), (1e-7, 1e-13)])
def test_adding_to_a_rounded_block_stays_bounded_with_the_steps_summed(scale, step):
    X, y = linear_rows(7, 60, 2)
    X, inputs = X * scale, unit_inputs(2, 8)
    hop_with(None, "0.json", X[:20], y[:20], q_G=step)
    hop_with("0.json", "1.json", X[20:40], y[20:40], q_G=step)
    hop_with("1.json", "2.json", X[40:], y[40:])
    (block,) = api.validate("2.json").record.S_stat
    assert (block.guarantee.type, block.gaussian_linear.quantization.q_G) == ("bounded", 2 * step)
    assert kl(textbook(X, y, inputs), decoded(block, inputs)).max() <= block.guarantee.epsilon + 1e-15


@pytest.mark.parametrize(
    ("d", "settings", "message"),
    [(3, {}, "d = 2"), (2, {"sigma2": 2}, "sigma2 = 1, not 2"), (2, {"m0": [1, 1]}, "the prior differs")],
)
def test_rows_of_another_model_are_not_added(d, settings, message):
    hop_with(None, "0.json", *linear_rows(8, 10, 2))
    path = save("d.json", draft_of("gaussian", *linear_rows(9, 10, d), **settings))
    outcome = run("write", path, "--prior", "0.json")
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_hop_without_rows_carries_the_block_unchanged():
    first = record_of("gaussian", *linear_rows(10), q_G=0.01)
    assert api.write(api.hop(first)).S_stat == first.S_stat


def test_risk_does_not_fall_under_rewriting():
    inputs, risks = unit_inputs(3, 8), np.zeros(4)
    for seed in SEEDS:
        X, y = linear_rows(seed, 10)
        record = record_of("gaussian", X, y, q_G=0.01)
        rewritten = [record]
        for step in (1e-6, 0.1, 1e-6):
            record = api.write(api.hop(record).but(gaussian=GaussianInput(q_G=step)))
            rewritten.append(record)
        risks += [kl(textbook(X, y, inputs), decoded(each.S_stat[0], inputs)).mean() for each in rewritten]
        bounds = [each.S_stat[0].guarantee.epsilon for each in rewritten]
        assert bounds == sorted(bounds)
    assert risks[1] == pytest.approx(risks[0], rel=1e-3)
    assert risks[3] == pytest.approx(risks[2], rel=1e-3)
    assert risks[2] > 10 * risks[0]


def test_a_large_file_is_named_in_the_draft_and_refused_once_it_changes():
    np.save("t.npy", np.c_[linear_rows(11, 30_000, 2)])
    named = with_data(api.read(save("d.json", draft())), Path("t.npy"))
    assert (named.gaussian.X, api.write(named).S_stat[0].gaussian_linear.n) == (None, 30_000)
    np.save("t.npy", np.ones((3, 3)))
    with pytest.raises(HandoverError, match="has changed"):
        api.write(named)


def test_a_column_of_text_is_left_out_aloud():
    rows = save("t.csv", "who,load,delay\nIda,1,2\nBo,2,4\n")
    outcome = run("write", save("d.json", draft(entry("c1", "Vent."))), "--data", rows)
    assert "columns left out: not data: who" in outcome.err
    assert outcome.json["S_stat"][0]["gaussian_linear"]["b"] == [10]


def test_every_point_of_the_curve_is_within_its_bound():
    X, y = linear_rows(12)
    exact, *rounded = curve(GaussianInput(X=X, y=y), [], None, IN_BYTES)
    assert (exact.level, exact.bound, exact.measured) == (0, 0, 0)
    assert all(point.measured <= point.bound for point in rounded)
    assert rounded[-1].bytes < exact.bytes
