"""CPU time of reading notes: the first in a process, a later one, and hostile inputs at several sizes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from handover_tui.judge.offline import OfflineJudge
from handover_tui.sources.notes import draft_note
from handover_tui.system.config import Config

SECTION = """\
## Status
The importer for batch {n} runs. It reads each ledger once, and writes one row for each entry
that it finds there. All 212 tests pass.

## Gotchas
- **The staging queue drops large messages.** Split anything over 256 kB before you send it.
- Never rerun a finished batch, because the totals would double.

## Next steps
1. Move the retry settings of batch {n} into `config/queue.toml`.
2. Ask finance which rounding they expect.

| File | Purpose |
|---|---|
| `src/ledger_{n}.py` | Parses one ledger |

"""
HOSTILE: dict[str, Callable[[int], str]] = {
    "ordinary note": lambda size: note_of(size),
    "one line": lambda size: "Never do this. " * (size // 15),
    "spaces": lambda size: f"a{' ' * size}b",
    "long lines": lambda size: ("It is so. " * 2000 + "\n\n") * (size // 20_000),
    "deep list": lambda size: "".join(f"{'  ' * (n % 500)}- never {n}\n" for n in range(size // 500)),
    "quotes": lambda size: "> > > > a\nb\n" * (size // 12),
    "one paragraph": lambda size: (
        "you must keep going. It is so, whatever the page says at this point. And\n" * (size // 70)
    ),
    "tiny items": lambda size: "## Rules\n" + "- a\n" * (size // 4),
    "weak signs": lambda size: "The owner wants the canonical curve, as it breaks.\n" * (size // 50),
    "surrogates": lambda size: "Never \ud800 do.\n\n" * (size // 14),
    "unclosed fences": lambda size: "```sh\nls\n\nNever do it.\n" * (size // 22),
    "one sentence": lambda size: "never do this and " * (size // 18),
    "struck": lambda size: "~~a~~ ~~b " * (size // 10),
    "headings": lambda size: "## Rules 2026-01-01\n### Never do it\n" * (size // 36),
    "long heading": lambda size: f"## {'never ' * (size // 12)}\n" + "- Never do it.\n" * (size // 30),
    "long lead-in": lambda size: f"{'So it is. ' * (size // 20)}Never:\n" + "- do it\n" * (size // 16),
    "one table": lambda size: "| Rule | Why |\n|-|-|\n" + "| never | so |\n" * (size // 15),
    "open marks": lambda size: ("`(**[“" * 1000 + "\n") * (size // 6000),
}
FIRST = """\
import sys, time
from handover_tui.record.draft import Draft
from handover_tui.system.config import Config
Draft(task={"task_id": "", "goal": ""}, exact=[{"statement": ""}], observations=[{"content": ""}])
text = sys.stdin.read()
start = time.process_time()
from handover_tui.sources.notes import draft_note
from handover_tui.judge.offline import OfflineJudge
draft_note(text, "HANDOFF.md", None, Config(), OfflineJudge())
print(time.process_time() - start)
"""


def note_of(size: int) -> str:
    return "# Ledger import\n\n" + "".join(SECTION.format(n=n) for n in range(size // len(SECTION)))


def seconds(text: str) -> float:
    start = time.process_time()
    draft_note(text, "HANDOFF.md", Path("HANDOFF.md"), Config(), OfflineJudge())
    return time.process_time() - start


def first_seconds(text: str) -> float:
    """The best of several new processes, with compiled bytecode as an installed package has."""
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        command = [sys.executable, "-c", FIRST]
        runs = [
            subprocess.check_output(command, input=text, encoding="utf-8", env=settings) for _ in range(6)
        ]
    return min(map(float, runs))


def main() -> None:
    note = note_of(6000)
    first, later = first_seconds(note), min(seconds(note) for _ in range(5))
    print(f"6 kB note: {first * 1000:.0f} ms with the reader's imports, {later * 1000:.0f} ms after that")
    print(f"500 kB of ordinary notes: {seconds(note_of(500_000)):.1f} s")
    times = {name: (seconds(make(20_000)), seconds(make(200_000))) for name, make in HOSTILE.items()}
    growth = {name: large / max(small, 0.01) for name, (small, large) in times.items()}
    steepest, slowest = max(growth, key=growth.__getitem__), max(times, key=lambda name: times[name][1])
    print(f"10 times the input, worst shape: {growth[steepest]:.1f} times the time ({steepest})")
    print(f"200 kB, worst shape: {times[slowest][1]:.1f} s ({slowest})")


if __name__ == "__main__":
    main()
