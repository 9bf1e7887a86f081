import pytest

from tests.record.support import peer
from tests.support import run, save


def table(*arms):
    return save(
        "t.json", {"arms": [dict(zip(("arm", "b_act", "b_ext", "unit"), arm, strict=False)) for arm in arms]}
    )


@pytest.mark.parametrize(
    ("arms", "code"),
    [
        ([("A0", 0), ("A1", 90_000), ("A2", 1000), ("ours", 500, 480)], 0),
        ([("A2", 1000), ("ours", 979)], 3),
        ([("A2", 1000), ("ours", 1000, 5000)], 3),
        ([("A1", 1000, 0, "tokens"), ("A2", 1000)], 3),
    ],
)
def test_we_judge_as_the_peer_does(arms, code):
    ours, theirs = run("arms", table(*arms)), peer("arms", "t.json")
    assert (ours.code, theirs.code, ours.json["ok"]) == (code, code, code == 0)
    assert len(ours.json["problems"]) == len(theirs.json["problems"])
    assert theirs.json["arms"][0].keys() <= ours.json["arms"][0].keys()


def test_the_tolerance_is_a_fraction_of_the_largest():
    path = table(("A2", 1000), ("A3", 900))
    assert [run("arms", path, "--tolerance", each).code for each in (0.1, 0.09, 5, "nan")] == [0, 3, 2, 2]


@pytest.mark.parametrize(
    "arm",
    [
        {},
        {"b_act": -1},
        {"b_act": "many"},
        {"b_act": 1, "bext": 9},
        {"b_act": 1, "b_tot": 9},
        {"b_act": 1, "unit": "kg"},
    ],
)
def test_a_bad_arm_is_refused(arm):
    assert run("arms", save("t.json", {"arms": [{"arm": "A2", **arm}]})).code == 2


@pytest.mark.parametrize("document", [[], {}, {"arms": 3}])
def test_what_is_no_table_is_refused(document):
    assert run("arms", save("t.json", document)).code == 2
