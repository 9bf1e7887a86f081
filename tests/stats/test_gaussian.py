import numpy as np
import pytest
from numpy.testing import assert_allclose

from handover_tui.stats.arrays import rounded
from handover_tui.stats.gaussian import (
    Moments,
    Posterior,
    Prior,
    outliers,
    predictive_kl,
    projected,
    quantized_gram,
    row_figures,
    synthetic_rows,
)
from handover_tui.stats.guarantees import GaussianSetting, gaussian_bits, moment_errors
from tests.stats.support import SEEDS, kl, linear_rows, textbook, unit_inputs

seeded = pytest.mark.parametrize("seed", SEEDS)


def test_the_published_vector():
    X = np.array([[1, 0], [0, 1], [1, 1], [2, -1], [-1, 0.5]])
    exact, prior, x = Moments.of(X, np.array([1, -0.5, 0.75, 2.25, -1])), Prior.of(2), np.array([[0.5, 0.5]])
    coarse = Moments(quantized_gram(exact.G, 0.25), rounded(exact.b, 0.5), 5)
    assert (coarse.G.tolist(), coarse.b.tolist()) == ([[7, -1.5], [-1.5, 3.25]], [7, -2.5])
    found = predictive_kl(*(Posterior(each, prior, 1).predict(x) for each in (exact, coarse)))
    assert found[0] == pytest.approx(2.2877e-4, rel=1e-4)
    setting, errors = GaussianSetting(1, 1, 0.5**0.5, np.linalg.norm(exact.b)), moment_errors(2, 0.25, 0.5)
    assert setting.kl_bound(*errors) == pytest.approx(5.2190, abs=1e-4)
    assert setting.allows(errors[0])
    assert not setting._replace(sigma2=0.25).allows(errors[0])
    assert gaussian_bits(2, 5, 5**0.5, 2.25, 0.25, 0.5) == 38


@seeded
def test_order_and_batching_do_not_matter(seed):
    X, y = linear_rows(seed)
    batches = np.array_split(np.random.default_rng(seed).permutation(len(y)), 1 + seed % 5)
    total, *others = (Moments.of(X[rows], y[rows]) for rows in batches)
    for other in others:
        total = total.plus(other)
    inputs = unit_inputs(3)
    assert total.n == len(y)
    assert_allclose(Posterior(total, Prior.of(3), 0.7).predict(inputs), textbook(X, y, inputs, 0.7))


@seeded
@pytest.mark.parametrize(("n", "rank", "rows"), [(40, None, 5), (40, 2, 2), (3, None, 3)])
def test_both_presentations_give_one_posterior(seed, n, rank, rows):
    X, y = linear_rows(seed, n, 5, rank)
    made, inputs = synthetic_rows(X.T @ X, X.T @ y), unit_inputs(5)
    assert len(made.y) == rows
    assert_allclose(textbook(made.X, made.y, inputs), textbook(X, y, inputs), atol=1e-9)


def test_no_demonstrations_stand_for_a_b_outside_the_range_of_G():
    assert synthetic_rows(np.diag([1.0, 0.0]), np.array([1.0, 0.5])) is None
    assert synthetic_rows(np.zeros((2, 2)), np.zeros(2)) is None


@seeded
def test_projection_never_hurts(seed):
    X, _ = linear_rows(seed, 3, 8)
    G = X.T @ X
    near = rounded(G, 0.5)
    assert np.linalg.eigvalsh(near)[0] < 0
    assert np.linalg.norm(projected(near) - G) <= np.linalg.norm(near - G)


@seeded
@pytest.mark.parametrize("step", [1.0, 0.25, 0.01, 1e-6])
def test_a_quantized_G_is_semidefinite_and_within_its_declared_error(seed, step):
    X, _ = linear_rows(seed, 1 + seed % 4, 2 + seed)
    near = quantized_gram(X.T @ X, step)
    assert np.linalg.eigvalsh(near)[0] >= -1e-12
    assert np.linalg.norm(near - X.T @ X, 2) <= step * len(near)


@seeded
@pytest.mark.parametrize("ridge", [0.1, 1, 10])
def test_truncation_moves_a_ridge_estimate_within_its_bound(seed, ridge):
    X, y = linear_rows(seed, 30, 5)
    X, tau = X * [1, 1, 1, 0.03, 0.01], 0.1
    made = synthetic_rows(X.T @ X, X.T @ y, tau)
    whole, cut = (np.linalg.solve(A.T @ A + ridge * np.eye(5), A.T @ t) for A, t in ((X, y), made[:2]))
    assert made.discarded == 2
    assert 0 < np.linalg.norm(whole - cut) <= tau**0.5 * np.linalg.norm(y) / ridge


def test_rounding_ties_go_to_even_and_print_short():
    assert rounded(np.array([0.25, 0.75, -0.1]), 0.5).tolist() == [0, 1, 0]
    assert repr(rounded(np.array([0.31, -0.01]), 0.1).tolist()) == "[0.3, 0.0]"


def test_kl_agrees_with_the_textbook():
    exact, other = (np.array([0.3]), np.array([1.2])), (np.array([-0.4]), np.array([2.5]))
    assert_allclose(predictive_kl(exact, other), kl(exact, other))


def test_outliers_are_the_most_influential_even_among_many_suspects():
    X, y = linear_rows(0, 30_000, 4)
    X, y = X * [1, 10, 0.1, 1], y * 30
    posterior = Posterior(Moments.of(X, y), Prior.of(4), 1)
    mean, variance = textbook(X, y, X)
    influence = np.abs(y - mean) / np.sqrt(variance) * (variance - 1)
    found = outliers(X, *row_figures(X, y, posterior), posterior, 5)
    assert [each.row for each in found] == np.argsort(-influence)[:5].tolist()
