"""A million rows at d = 64 from .npy, against numpy's own load and XᵀX. Needs 520 MB of disk."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from handover_tui.record.blocks import with_data
from handover_tui.record.draft import draft_to_text, parse_draft
from handover_tui.record.writer import write
from handover_tui.stats.tables import read_once

ROWS, D, ROUNDS = 1_000_000, 64, 5
DRAFT = parse_draft({"task": {"task_id": "fit", "goal": "Fit the rows"}, "budget": {"limit_tot": 200_000}})
BASELINE = "import sys, numpy; X = numpy.load(sys.argv[1])[:, :-1]; X.T @ X"


def make_table(path: Path) -> None:
    random = np.random.default_rng(0)
    table = random.standard_normal((ROWS, D + 1))
    table[:, -1] += table[:, :-1] @ random.standard_normal(D)
    np.save(path, table)


def numpy_alone(path: Path) -> None:
    X = np.load(path)[:, :-1]
    X.T @ X


def sealed(path: Path) -> None:
    block = write(with_data(DRAFT, path)).record.S_stat[0]
    read_once.cache_clear()
    assert block.gaussian_linear and block.gaussian_linear.n == ROWS


def compare(name: str, ours: Callable[[], object], baseline: Callable[[], object]) -> None:
    """The best of several rounds, taken in turn so that both meet the same machine."""
    best = [float("inf")] * 2
    for _ in range(ROUNDS):
        for index, work in enumerate((ours, baseline)):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    print(f"{name:42} {best[0]:.2f} s   numpy {best[1]:.2f} s   ratio {best[0] / best[1]:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        table, draft, out = (Path(name) / file for file in ("rows.npy", "draft.json", "record.json"))
        make_table(table)
        draft.write_text(draft_to_text(DRAFT), encoding="utf-8")
        compare("load, fit and seal (target: ratio ≤ 2)", lambda: sealed(table), lambda: numpy_alone(table))
        command = [
            Path(sys.executable).with_name("handover-tui"),
            "write",
            draft,
            "--data",
            table,
            "--out",
            out,
        ]
        compare(
            "the whole command, with start-up",
            lambda: subprocess.run(command, check=True),
            lambda: subprocess.run([sys.executable, "-c", BASELINE, table], check=True),
        )


if __name__ == "__main__":
    main()
