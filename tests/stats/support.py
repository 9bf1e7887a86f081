"""Seeded rows, and the blocks that they give."""

import numpy as np

from handover_tui.record.draft import parse_draft
from handover_tui.record.writer import write
from handover_tui.stats.prediction import predict
from tests.support import draft, entry

SEEDS = range(12)


def linear_rows(seed, n=40, d=3, rank=None):
    random = np.random.default_rng(seed)
    X = random.standard_normal((n, rank or d))
    if rank:
        X = X @ random.standard_normal((rank, d))
    return X, X @ random.standard_normal(d) + random.standard_normal(n)


def unit_inputs(d, count=64):
    directions = np.random.default_rng(99).standard_normal((count, d))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def draft_of(family, X, y, limit=100_000, **settings):
    rows = {"X": np.asarray(X).tolist(), "y": np.asarray(y).tolist(), **settings}
    return draft(entry("c1", "Keep the kiln shut."), budget={"limit_tot": limit}, **{family: rows})


def record_of(family, X, y, limit=100_000, **settings):
    return write(parse_draft(draft_of(family, X, y, limit, **settings))).record


def block_of(family, X, y, limit=100_000, **settings):
    (block,) = record_of(family, X, y, limit, **settings).S_stat
    return block


def decoded(block, inputs):
    answers = [predict([block], x) for x in inputs]
    return np.array([each.mean for each in answers]), np.array([each.variance for each in answers])


def textbook(X, y, inputs, sigma2=1.0, m0=None, V0=None):
    """The predictive mean and variance by plain inverses, which the product never uses."""
    X, d = np.asarray(X), np.shape(X)[1]
    precision = np.linalg.inv(np.eye(d) if V0 is None else V0)
    V = np.linalg.inv(precision + X.T @ X / sigma2)
    mean = V @ (precision @ (np.zeros(d) if m0 is None else m0) + X.T @ np.asarray(y) / sigma2)
    return inputs @ mean, sigma2 + np.sum(inputs @ V * inputs, axis=1)


def kl(exact, other):
    (mean, variance), (other_mean, other_variance) = exact, other
    return (
        np.log(other_variance / variance) + (variance + (mean - other_mean) ** 2) / other_variance - 1
    ) / 2


def csv_of(X, y, names="load,depth,delay"):
    return names + "\n" + "".join(",".join(map(repr, row)) + "\n" for row in np.c_[X, y].tolist())
