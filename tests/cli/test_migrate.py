from pathlib import Path

import pytest

from tests.record.support import peer
from tests.support import load, run, save

OLD = {
    "version": "1.0-KatoKato",
    "S_exact": {
        "task_goal": "Fire the kiln",
        "system_invariants": ["Vent first."],
        "active_tools": ["probe", {"name": "fan"}],
    },
    "S_raw": [{"source": "turn-3", "text": "cone 6 bent"}, "door sealed"],
}


def test_everything_comes_across_into_a_record_that_the_peer_accepts():
    assert run("migrate", save("v1.json", OLD), "--task-id", "kiln", "--out", "r.json").code == 0
    record = load("r.json")
    assert [
        (each["kind"], each["statement"], each.get("blocking")) for each in record["S_exact"]["entries"]
    ] == [
        ("goal", "Fire the kiln", None),
        ("constraint", "Vent first.", True),
        ("tool_schema", "probe", None),
        ("tool_schema", '{"name":"fan"}', None),
    ]
    assert [each["source"]["ref"] for each in record["S_residual"]["inline"]] == ["turn-3", "unknown"]
    assert (record["task"]["task_id"], record["environment_scope"]["stable"]) == ("kiln", False)
    assert (run("validate", "r.json").code, peer("validate", "r.json").code) == (0, 0)


def test_statistics_without_a_grade_are_refused_or_dropped_aloud():
    path = save("v1.json", OLD | {"S_stat": {"XtX": [[2]], "Xty": [1]}})
    refused = run("migrate", path, "--out", "r.json")
    assert (refused.code, "--drop-stats" in refused.err, Path("r.json").exists()) == (2, True, False)
    steps = run("migrate", path, "--drop-stats").json["writer"]["transforms"]
    assert [step["op"] for step in steps if step["lossy"]] == ["ungraded_statistics_dropped"]


def test_a_large_payload_loses_nothing():
    raw = [f"reading {number}" for number in range(500)]
    record = run("migrate", save("v1.json", OLD | {"S_raw": raw})).json
    assert [each["content"] for each in record["S_residual"]["inline"]] == raw


def test_an_unknown_key_is_dropped_aloud():
    assert "unknown keys dropped: notes" in run("migrate", save("v1.json", OLD | {"notes": "x"})).err


def test_a_secret_is_refused_or_redacted():
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    path = save("v1.json", OLD | {"S_raw": [f"token {secret}"]})
    refused, redacted = run("migrate", path), run("migrate", path, "--redact")
    assert (refused.code, redacted.code, secret in refused.err + redacted.out) == (2, 0, False)


@pytest.mark.parametrize(
    "document",
    [
        {},
        [],
        OLD | {"version": "2.0-icl-handover"},
        OLD | {"S_raw": "text"},
        {"S_exact": {"task_goal": 4}},
        {"S_exact": {"entries": []}},
    ],
)
def test_what_is_not_version_1_is_refused(document):
    assert run("migrate", save("v1.json", document)).code == 2
