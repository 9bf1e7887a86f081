"""How chains, the audit and the near-duplicate search scale, and how soon a long chain is on screen.

Times are CPU seconds, the least of three runs.
"""

import gc
import json
import os
import pty
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from handover_tui.compare.audit import audit
from handover_tui.compare.chain import load_chain
from handover_tui.compare.tracing import duplicates
from handover_tui.judge.offline.terms import spell_once
from handover_tui.record.draft import parse_draft
from handover_tui.record.writer import write
from handover_tui.sources import load

BIN = Path(sys.executable).parent
SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
VERBS = ("copy", "delete", "rename", "publish", "restart", "archive", "sign", "merge")
Work = Callable[[], object]


def rules(count: int) -> list[str]:
    """Made of 2,000 words, the first far more common than the last, as in real text."""
    chance = random.Random(1)
    vocabulary = ["".join(chance.sample(SYLLABLES, 3)) for _ in range(2_000)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    return [
        f"You must {chance.choice(VERBS)} the {' '.join(chance.choices(vocabulary, weights, k=7))}."
        for _ in range(count)
    ]


def worn(texts: list[str]) -> list[str]:
    """One in a hundred dropped, one softened and one reworded."""
    edits = {1: ("must", "should"), 2: (".", " again.")}
    return [text.replace(*edits.get(at % 100, ("", ""))) for at, text in enumerate(texts) if at % 100]


def save_note(path: Path, texts: list[str]) -> Path:
    path.write_text("# Goal\n\nTidy up.\n\n# Rules\n\n" + "".join(f"- {text}\n" for text in texts), "utf-8")
    return path


def save_records(folder: Path, hops: int, count: int) -> list[Path]:
    entries = [
        {"id": f"c{at}", "kind": "constraint", "statement": text} for at, text in enumerate(rules(count))
    ]
    draft = parse_draft(
        {"task": {"task_id": "t", "goal": "g"}, "budget": {"limit_tot": 10**9}, "exact": entries}
    )
    paths = [folder / f"{hop}.json" for hop in range(hops)]
    for hop, path in enumerate(paths):
        written = write(draft.but(task=draft.task.but(hop_index=hop)))
        written.save(path)
        draft = draft.but(prior_record_hash=written.record.integrity.payload_hash)
    return paths


def duplicates_work(folder: Path, count: int) -> Work:
    texts = rules(count)
    return lambda: duplicates(texts)


def audit_work(folder: Path, count: int) -> Work:
    texts = rules(count)
    turns = ({"type": "user", "sessionId": "s", "message": {"role": "user", "content": one}} for one in texts)
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, turns)), "utf-8")
    handoff, log = load(save_note(folder / "note.md", worn(texts))).draft, load(folder / "log.jsonl")
    return lambda: audit(handoff, log)


def notes_work(folder: Path, count: int) -> Work:
    texts = rules(count)
    paths = [save_note(folder / "0.md", texts), save_note(folder / "1.md", worn(texts))]
    return lambda: load_chain(paths, root=folder)


def records_work(folder: Path, hops: int) -> Work:
    paths = save_records(folder, hops, 1_000)
    return lambda: load_chain(paths, root=folder)


def seconds(work: Work, repeats: int = 1) -> float:
    """A small job is repeated, so that it meets as much of the machine's noise as a large one."""
    times = []
    for _ in range(3):
        gc.collect()
        start = time.process_time()
        for _ in range(repeats):
            spell_once.cache_clear()  # A command starts without it.
            work()
        times.append((time.process_time() - start) / repeats)
    return min(times)


def megabytes(work: Work) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def seconds_to_open(folder: Path, hops: int) -> tuple[float, float]:
    """Wall and CPU time of the real command in a terminal, until its grid is drawn."""
    ours, theirs = pty.openpty()
    start, used, drawn = time.perf_counter(), sum(os.times()[2:4]), b""
    command = [BIN / "handover-tui", "chain", *(folder / f"{hop}.json" for hop in range(hops))]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        while b"in all" not in drawn:
            drawn += os.read(ours, 1 << 16)
        wall = time.perf_counter() - start
        process.kill()
    os.close(ours)
    return wall, sum(os.times()[2:4]) - used


def main() -> None:
    os.environ["HANDOVER_OFFLINE"] = "1"
    gc.set_threshold(200_000, 50, 100)  # As the command line does.
    scaled = (
        ("near-duplicates, 20,000 entries", duplicates_work, 20_000),
        ("audit, 5,000 rules", audit_work, 5_000),
        ("chain, 2 notes of 5,000 rules", notes_work, 5_000),
        ("chain, 100 records of 1,000 entries", records_work, 100),
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, prepare, size in scaled:
            figures = []
            for count in (size // 10, size):
                work = prepare(folder, count)
                figures.append((seconds(work, size // count), megabytes(work)))
            (small_time, small_memory), (taken, memory) = figures
            ratios = f"{taken / small_time:.1f}× the time and {memory / small_memory:.1f}× the memory"
            print(f"{title}: {taken:.2f} s, {memory:.0f} MB; {ratios} of a tenth (target 13×)", flush=True)
        wall, used = min(seconds_to_open(folder, 100) for _ in range(3))
        print(f"chain screen, the same 100 records: open in {wall:.2f} s ({used:.2f} s of CPU; target 3 s)")


if __name__ == "__main__":
    main()
