"""The home screen on a thousand drafts, and the hook as a whole process.

Run it as `python -m benchmarks.inbox`. Each figure is the least CPU time of several runs.
"""

import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from handover_tui.app import HandoverApp
from handover_tui.project.listing import Place
from handover_tui.review.summary import summarize
from handover_tui.screens.demos import EXAMPLES
from handover_tui.screens.home import HomeScreen
from handover_tui.system.config import Config

PROGRAM = str(Path(sys.executable).with_name("handover-tui"))
ROUNDS = 5


def save_draft(path: Path) -> None:
    entries = [{"kind": "constraint", "statement": f"Keep shelf {n} of {path.stem} dry."} for n in range(20)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"task": {"task_id": path.stem, "goal": "Fire"}, "exact": entries}), "utf-8")


def queue_of(folder: Path, count: int) -> Place:
    for number in range(count):
        save_draft(folder / f"pot-{number}.json")
    return Place.of(folder)


async def open_home(place: Place) -> tuple[float, float]:
    """Until the list is drawn, and until every row in view has its details."""
    start, drawn = time.process_time(), []

    class Timed(HomeScreen):
        def on_mount(self) -> None:
            self.call_after_refresh(lambda: drawn.append(time.process_time()))

    app = HandoverApp(lambda: Timed(place, "Ines"), Config())
    async with app.run_test(size=(120, 36)) as pilot:
        await pilot.pause()
        while app.workers:
            await app.workers.wait_for_complete()
            await pilot.pause()
        return drawn[0] - start, time.process_time() - start


def process_seconds(command: list[str], folder: Path, **event: str) -> float:
    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        data = json.dumps({"session_id": "s", "cwd": str(folder), **event}).encode()
        subprocess.run(command, cwd=folder, input=data, stdout=subprocess.DEVNULL, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return min(once() for _ in range(ROUNDS))


def measure_home(folder: Path) -> None:
    for count in (10, 1000):
        place = queue_of(folder / f"queue-{count}", count)
        listed, detailed = map(min, zip(*(asyncio.run(open_home(place)) for _ in range(ROUNDS)), strict=True))
        print(
            f"home, {count:>5,} drafts: listed in {listed * 1000:.0f} ms, details in {detailed * 1000:.0f} ms"
        )
    start = time.process_time()
    waiting = place.waiting()
    print(f"  one poll of that folder: {(time.process_time() - start) * 1000:.0f} ms")
    for item in waiting:
        summarize(item.file, place.root, Config(), "Ines")
    print(f"  baseline, reading every draft first: {(time.process_time() - start) * 1000:,.0f} ms")


def measure_hook(project: Path) -> None:
    save_draft(project / "kiln.json")
    subprocess.run(["git", "init", "-q", str(project)], check=True)
    bare = process_seconds([sys.executable, "-c", "pass"], project)

    def report(what: str, name: str, **event: str) -> None:
        seconds = process_seconds([PROGRAM, "hook"], project, hook_event_name=name, **event)
        print(f"hook, {what}: {seconds * 1000:.0f} ms ({seconds / bare:.0f}x a bare Python)")

    report("start with nothing to inject", "SessionStart")
    for words in ("write kiln.json --out .handover/kiln/0.json", "trust .handover/kiln/0.json"):
        subprocess.run([PROGRAM, *words.split()], cwd=project, stdout=subprocess.DEVNULL, check=True)
    report("start with a record", "SessionStart")
    report("draft from the example log", "PreCompact", transcript_path=str(EXAMPLES / "session.jsonl"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HANDOVER_HOME=str(Path(folder, "home")), HANDOVER_OFFLINE="1")
        measure_home(Path(folder))
        measure_hook(Path(folder, "project"))


if __name__ == "__main__":
    main()
