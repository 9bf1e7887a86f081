"""Checks this implementation against the format's reference vectors and sample files.

Run it as `python conformance/runner.py`. It prints a line a case, and exits 1 if any fails.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import handover_tui as handover
from handover_tui.record.canonical import Json, canonical
from handover_tui.record.vocabulary import CHECK_NAMES
from handover_tui.stats.prediction import predict

HERE = Path(__file__).parent
INTEROP = HERE / "interop"
STORE = INTEROP / "store"
DIGITS = 5e-5
"""The vectors state five significant digits."""

Problems = Iterator[str]


def vector_problems(vector: Json) -> Problems:
    data = {family: vector[family] for family in ("gaussian", "cell") if family in vector}
    try:
        record = handover.write({"task": {"task_id": vector["name"], "goal": "Predict y"}, **data})
    except handover.HandoverError as error:
        if "refused" not in vector or vector["refused"] not in str(error):
            yield f"refused: {error}"
        return
    if "refused" in vector:
        yield "it was written, but should be refused"
        return
    found = facts(record, vector)
    for name, expected in vector["expect"].items():
        if not agrees(found.get(name), expected):
            yield f"{name} is {found.get(name)}, not {expected}"


def facts(record: handover.Record, vector: Json) -> Json:
    """What the sealed record says, and what it predicts with no other input."""
    (block,) = record.S_stat
    body = block.to_json()[block.family]
    found = body | body.get("synthetic_demonstrations", {}) | predict([block], vector["x"]).to_json()
    found["bound"] = block.guarantee.epsilon
    if "gaussian" in vector:
        found["kl"] = kl_from_rows(vector["gaussian"], vector["x"], found["mean"], found["variance"])
    return found


def kl_from_rows(rows: Json, point: list[float], mean: float, variance: float) -> float:
    """KL(the full data's predictive ‖ the record's), under the standard prior, with none of our own code."""
    X, y, x, sigma2 = np.array(rows["X"]), np.array(rows["y"]), np.array(point), rows.get("sigma2", 1)
    V = np.linalg.inv(np.eye(len(x)) + X.T @ X / sigma2)
    gap, ratio = x @ V @ X.T @ y / sigma2 - mean, (sigma2 + x @ V @ x) / variance
    return float(ratio - 1 - np.log(ratio) + gap**2 / variance) / 2


def agrees(found: Any, expected: Any) -> bool:
    if found is None or isinstance(expected, str):
        return bool(found == expected)
    return np.shape(found) == np.shape(expected) and np.allclose(found, expected, rtol=DIGITS, atol=1e-12)


def draft_problems(path: Path) -> Problems:
    """The exact part leaves a writer no freedom, so its hash must be the one that handoverai got."""
    prior = INTEROP / "records/migration.json" if path.stem == "from-hop" else None
    twin = prior or INTEROP / "records" / path.name
    with tempfile.TemporaryDirectory() as store:
        ours = handover.write(path, store=store, prior=prior).integrity.exact_hash
    theirs = json.loads(twin.read_bytes())["integrity"]["exact_hash"]
    if ours != theirs:
        yield f"exact_hash is {ours}, not {theirs}"


def record_problems(path: Path) -> Problems:
    report = handover.validate(path, store=STORE)
    yield from report.failures
    if report.record and canonical(report.record.to_json()) + b"\n" != path.read_bytes():
        yield "writing it again gives other bytes"


def verdict_problems(path: Path, expected: list[str], previous: Path | None = None) -> Problems:
    report = handover.validate(path, store=STORE, previous=previous)
    failed = [result.check for result in report.results if not result.ok]
    if failed != expected:
        yield f"it fails {failed or 'nothing'}, but should fail {expected or 'nothing'}"


def coverage_problems(checks: set[str]) -> Problems:
    yield from (f"no malformed record fails {name}" for name in CHECK_NAMES if name not in checks)


def cases() -> Iterator[tuple[str, Callable[[], Problems]]]:
    for vector in json.loads((HERE / "vectors.json").read_bytes()):
        yield f"vector {vector['name']}", partial(vector_problems, vector)
    for path in sorted(INTEROP.glob("drafts/*.json")):
        yield f"draft {path.stem}", partial(draft_problems, path)
    for path in sorted(INTEROP.glob("records/*.json")):
        yield f"record {path.stem}", partial(record_problems, path)
    malformed = {path: path.stem.split("--")[0] for path in sorted(HERE.glob("**/malformed/*.json"))}
    for path, check in malformed.items():
        yield f"malformed {path.stem}", partial(verdict_problems, path, [check])
    yield "every check has a malformed record", partial(coverage_problems, set(malformed.values()))
    for path in sorted(INTEROP.glob("chain/[12]*.json")):
        previous = path.with_name(f"{int(path.stem[0]) - 1}.json")
        expected = ["status_integrity"] if "-" in path.stem else []
        yield f"hop {path.stem}", partial(verdict_problems, path, expected, previous)


def main() -> int:
    os.environ["HANDOVER_OFFLINE"] = "1"
    verdicts = []
    for name, run in cases():
        try:
            problems = list(run())
        except handover.HandoverError as error:
            problems = [str(error)]
        print(f"FAIL {name}: {'; '.join(problems)}" if problems else f"ok   {name}")
        verdicts.append(not problems)
    print(f"{sum(verdicts)} of {len(verdicts)} cases pass")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
