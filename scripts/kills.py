"""`kill -9` at a random moment of an edit, an export or an `add`, and a look at what is left on disk.

The tests run a few rounds. `python -m scripts.kills` runs 210.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from handover_tui.record.reading import read_record
from handover_tui.review.autosave import Autosave
from handover_tui.sources import load
from scripts.terminal import Terminal

PROGRAM = str(Path(sys.executable).with_name("handover-tui"))


class Aftermath(NamedTuple):
    state: str
    """How far the work had got, to show that the kills fall at different moments."""
    faults: list[str]


def _draft(folder: Path, entries: int, stored: int = 0) -> Path:
    draft = {
        "task": {"task_id": "kiln", "goal": "Move the kiln logs"},
        "budget": {"limit_tot": 10**8},
        "exact": [{"id": f"c{n}", "kind": "constraint", "statement": f"Rule {n}"} for n in range(entries)],
        "observations": [{"content": f"batch {n} " * 200, "external": True} for n in range(stored)],
    }
    path = folder / "draft.json"
    path.write_text(json.dumps(draft), encoding="utf-8")
    return path


def kill_during_edits(folder: Path, seed: int) -> Aftermath:
    chance, path = random.Random(seed), _draft(folder, 60)
    original, shown = path.read_bytes(), []
    with Terminal([PROGRAM, str(path)], cwd=folder) as terminal:
        terminal.wait_for("record checks pass")
        end = time.monotonic() + chance.uniform(0.1, 2.5)
        while time.monotonic() < end:
            terminal.press("d")
            terminal.wait_for(f"decision   Rule {len(shown)} ")
            shown.append(time.monotonic())
            terminal.idle(chance.uniform(0.05, 0.15))
        terminal.kill()
        due = sum(moment < time.monotonic() - 1 for moment in shown)
    saved = Autosave(str(path.resolve())).load()
    kept = sum(entry.kind == "decision" for entry in saved.draft.exact) if saved else 0
    faults = [f"{due} edits were over a second old, and {kept} are kept"] * (kept < due)
    faults += ["the input changed"] * (path.read_bytes() != original)
    return Aftermath("all edits kept" if kept == len(shown) else "the last edits lost", faults)


def kill_during_export(folder: Path, seed: int) -> Aftermath:
    chance, out = random.Random(seed), folder / "out" / "X.json"
    with Terminal([PROGRAM, str(_draft(folder, 5, stored=8)), "--out", str(out)], cwd=folder) as terminal:
        terminal.wait_for("record checks pass")
        terminal.press("s")
        terminal.wait_for("Reviewer")
        terminal.press("\r")
        # Writing takes milliseconds, so the kill waits for a number of files rather than for a time.
        files, end = chance.randint(1, 12), time.monotonic() + 30
        while len(list(folder.glob("out/**/*"))) < files and time.monotonic() < end:
            terminal.read(0)
        terminal.kill()
    faults = []
    for stored in folder.glob("out/handover-store/*.json"):
        faults += [f"{stored.name} is a part"] * (not stored.read_bytes().rstrip().endswith(b"}"))
    if not out.exists():
        return Aftermath("no record", faults)
    faults += read_record(out).report.failures
    outputs = {"note": out.with_suffix(".note.txt"), "render": out.with_suffix(".prompt.md")}
    for command, path in outputs.items():
        if path.exists() and path.read_bytes() != subprocess.check_output([PROGRAM, command, str(out)]):
            faults.append(f"{path.name} is a part")
    return Aftermath(
        "all files" if outputs["render"].exists() else "the record alone, or with its note", faults
    )


def kill_during_add(folder: Path, seed: int) -> Aftermath:
    chance, path = random.Random(seed), _draft(folder, 3000)
    command = [PROGRAM, "add", str(path), "--kind", "decision"]
    size = path.stat().st_size
    with subprocess.Popen(
        [*command, "Use SQLite."], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as adding:
        while adding.poll() is None and not list(folder.glob(".*.tmp")) and path.stat().st_size == size:
            pass
        time.sleep(chance.uniform(0, 0.002))
        adding.kill()
    count = len(load(path).draft.exact)
    # The killed process held the lock.
    subprocess.run([*command, "Use tabs."], capture_output=True, check=True, timeout=60)
    whole = count in (3000, 3001) and len(load(path).draft.exact) == count + 1
    return Aftermath(
        "the old draft" if count == 3000 else "the new draft", ["entries were lost"] * (not whole)
    )


def main() -> None:
    faults = []
    for kill in (kill_during_edits, kill_during_export, kill_during_add):
        states: Counter[str] = Counter()
        for seed in range(70):
            with tempfile.TemporaryDirectory() as name:
                os.environ.update(HANDOVER_OFFLINE="1", HANDOVER_HOME=f"{name}/home")
                aftermath = kill(Path(name), seed)
            states[aftermath.state] += 1
            faults += [f"{kill.__name__}, seed {seed}: {fault}" for fault in aftermath.faults]
        print(f"{kill.__name__}: {dict(states)}")
    print("\n".join(faults) or "no faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
