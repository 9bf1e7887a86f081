import numpy as np
import pytest

from tests.record.support import peer
from tests.stats.support import draft_of, linear_rows, textbook
from tests.support import entry, load, run, save

ROWS = "synthetic_demonstrations"
X, y = linear_rows(0, 60, 3)
CUBE = np.random.default_rng(0).random((300, 2))
OURS = {
    "exact, with a prior, and cells": draft_of("gaussian", X, y, V0=(2 * np.eye(3)).tolist())
    | {"cell": draft_of("cell", CUBE * 50, CUBE.sum(axis=1), empty_cell_policy="nearest")["cell"]},
    "rounded to fit": draft_of("gaussian", *linear_rows(1, 200, 16), 6000),
    "projected": draft_of("gaussian", *linear_rows(2, 3, 8), q_G=0.01),
    "demonstrations of low rank": draft_of("gaussian", *linear_rows(3, 20, 4, 2), presentation=ROWS),
    "truncated": draft_of("gaussian", X * [1, 1, 0.01], y, tau=0.02),
}


@pytest.mark.parametrize("ours", OURS.values(), ids=OURS)
def test_the_peer_accepts_our_blocks(ours):
    assert run("write", save("d.json", ours), "--out", "r.json").code == 0
    assert load("r.json")["S_stat"]
    outcome = peer("validate", "r.json")
    assert outcome.code == 0, outcome.out + outcome.err


def peers_record(family, *rows, **settings):
    theirs = draft_of(family, *rows, **settings) | {"exact": [entry("c1", "Vent.", status="adopted")]}
    assert peer("write", save("d.json", theirs), "--out", "r.json").code == 0
    assert run("validate", "r.json").code == 0


@pytest.mark.parametrize("presentation", ["matrix", ROWS])
def test_we_decode_and_add_to_the_peers_gaussian_block(presentation):
    peers_record("gaussian", X[:30], y[:30], presentation=presentation)
    assert "standard prior N(0, I) was assumed" in run("predict", "r.json", "--x", "1,0,0").err
    more = save("more.json", draft_of("gaussian", X[30:], y[30:]) | {"exact": []})
    assert run("write", more, "--prior", "r.json", "--out", "s.json").code == 0
    mean = textbook(X, y, np.eye(3))[0][0]
    assert run("predict", "s.json", "--x", "1,0,0").json["mean"] == pytest.approx(mean, abs=1e-6)


def test_we_decode_the_peers_cell_block():
    peers_record("cell", CUBE, CUBE[:, 0])
    assert run("predict", "r.json", "--x", "0.9,0.1").json["mean"] == pytest.approx(0.9, abs=0.2)
