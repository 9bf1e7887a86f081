import shlex
import sys

import numpy as np
import pytest

from handover_tui.harness import gauss
from handover_tui.stats.gauss_harness import parse_answer, program
from handover_tui.system.errors import HandoverError
from tests.support import run, save

SMALL = {"d": 2, "n": 16, "episodes": 6}
READER = """
import json, re, sys

def answer(prompt):
    lists = [json.loads(found) for found in re.findall(r"= (\\[.*?\\])", prompt)]
    *rows, x = lists
    if "G[0]" in prompt:
        *G, b = rows
    else:
        ys = [float(y) for y in re.findall(r"y\\[\\d\\] = (\\S+)", prompt)]
        G = [[sum(row[i] * row[j] for row in rows) for j in (0, 1)] for i in (0, 1)]
        b = [sum(row[i] * y for row, y in zip(rows, ys)) for i in (0, 1)]
    p, q, r = G[0][0] + 1, G[0][1], G[1][1] + 1
    v = [(r * x[0] - q * x[1]) / (p * r - q * q), (p * x[1] - q * x[0]) / (p * r - q * q)]
    return f"{v[0] * b[0] + v[1] * b[1]} {1 + v[0] * x[0] + v[1] * x[1]}"

if __name__ == "__main__":
    print(answer(sys.stdin.buffer.read().decode()))
"""


def ideal_reader():
    names = {"__name__": "reader"}
    exec(READER, names)
    return names["answer"]


def test_risk_falls_with_the_budget_from_a_left_edge_of_refusals():
    result = gauss(**SMALL, bits=120)
    first, *_, last = curve = result["risk_curve"]
    assert (first["R_star"], first["refused_episodes"], last["refused_episodes"]) == (None, 6, 0)
    for key in ("delta_info", "writer_loss"):
        losses = [point[key] for point in curve if not point["writer_refused_episodes"]]
        assert losses == sorted(losses, reverse=True)
        assert losses[0] > 100 * losses[-1] > 0
    split = result["split"]
    assert split["ii_writer"] > 0
    assert (split["iii_continuation"], split["R_actual"]) == (None, None)
    assert last["normalized_loss"] == pytest.approx(last["delta_info"] / (split["R_empty"] - split["R_full"]))


def test_the_seed_decides_the_result():
    assert gauss(**SMALL, seed=3) == gauss(**SMALL, seed=3) != gauss(**SMALL, seed=4)


def test_a_writer_that_forgets_rows_is_blamed_and_the_budget_is_not():
    split = gauss(lambda X, y, bits: (X[-2:].T @ X[-2:], X[-2:].T @ y[-2:]), **SMALL)["split"]
    low, high = split["ci95"]["ii_writer"]
    assert split["i_budget"] < 1e-12 < 0.01 < split["ii_writer"]
    assert low < split["ii_writer"] < high


def test_an_empty_record_loses_all_that_the_data_held():
    result = gauss(lambda X, y, bits: (np.zeros((2, 2)), np.zeros(2)), **SMALL)
    assert result["split"]["R_star_E"] == pytest.approx(result["split"]["R_empty"])


@pytest.mark.parametrize("record", [3, (-np.eye(2), [0, 0]), (np.eye(3), [0, 0]), (np.eye(2), [np.nan, 0])])
def test_a_writers_nonsense_is_refused(record):
    with pytest.raises(HandoverError, match="the writer should return"):
        gauss(lambda X, y, bits: record, **SMALL)


def test_an_ideal_program_loses_nothing_under_either_presentation():
    command = shlex.join([sys.executable, "-S", str(save("reader.py", READER))])
    result = run("harness", "gauss", "--d", 2, "--episodes", 2, "--bits", 80, "--reader", command).json
    reading = result["continuation"]
    assert (reading["label"], result["split"]["labels"]["iii_continuation"]) == ("end2end", "end2end")
    for name in ("matrix", "synthetic_demonstrations"):
        assert (reading[name]["iii"], reading[name]["episodes"]) == (pytest.approx(0, abs=1e-12), 2)


def test_a_reader_that_cannot_use_the_matrix_shows_a_difference_that_is_all_its_own():
    ideal = ideal_reader()
    result = gauss(reader=lambda prompt: "0 2" if "G[0]" in prompt else ideal(prompt), **SMALL)
    split, reading = result["split"], result["continuation"]
    assert split["iii_continuation"] > 0.05
    assert reading["difference"]["iii"] == pytest.approx(-split["iii_continuation"])
    assert split["R_actual"] - split["R_star_E"] == pytest.approx(split["iii_continuation"])


def test_a_later_unreadable_answer_is_counted_as_an_empty_records():
    answers = iter(["0 2"])
    result = gauss(reader=lambda prompt: next(answers, "Sorry."), **SMALL)["continuation"]
    assert (result["unreadable_answers"], result["difference"]["iii"]) == (11, pytest.approx(0))


@pytest.mark.parametrize(
    ("command", "message"), [("echo hello", "answered `hello`"), ("echo no key >&2; exit 7", "exited with 7")]
)
def test_a_broken_reader_is_refused(command, message):
    outcome = run("harness", "gauss", "--d", 1, "--reader", command)
    assert (outcome.code, outcome.out, message in outcome.err) == (2, "", True)


def test_a_reader_that_hangs_is_stopped():
    with pytest.raises(HandoverError, match="no answer in"):
        program("sleep 60; echo 0 1", timeout=0.05)("")


@pytest.mark.parametrize(
    "text",
    [
        "-0.5 2",
        "-.5, 2e0\n",
        "-0.5\n2",
        "[-0.5, 2]",
        'The mean: 9.\n{"variance": 2, "mean": -0.5}',
        "**Mean** = −0.5; variance 2.",
    ],
)
def test_answers_as_programs_and_models_give_them(text):
    assert parse_answer(text) == (-0.5, 2)


@pytest.mark.parametrize("text", ["", "1", "1 2 3", "1 0", "1 -2", "nan 1", "1e999 1", "Step 1 of 2"])
def test_what_is_no_answer(text):
    assert parse_answer(text) is None
