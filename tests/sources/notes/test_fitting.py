import subprocess
import sys
from pathlib import Path

from handover_tui.judge.offline import guesses
from handover_tui.judge.offline.confidence import WEIGHTS_FILE, Weights
from tests.sources.notes.reading import entries

ROOT = Path(__file__).parents[3]


def test_the_weights_are_small():
    assert WEIGHTS_FILE.stat().st_size < 1_000_000


def test_a_refit_learns_a_word_that_no_cue_has(tmp_path, monkeypatch):
    labels = []
    for author in range(24):
        lines = [f"Shelf {n} is {'sacrosanct' if (n + author) % 3 else 'oak'}.\n\n" for n in range(60)]
        (tmp_path / f"a{author}__kiln.md").write_text("".join(lines))
        marked = (2 * n + 1 for n, line in enumerate(lines) if "sacrosanct" in line)
        labels += [
            f'{{"file": "a{author}__kiln.md", "lines": [{n}, {n}], "kind": "decision"}}\n' for n in marked
        ]
    (tmp_path / "labels.jsonl").write_text("".join(labels))
    script = [sys.executable, ROOT / "scripts" / "fit_notes.py", tmp_path, "--out", tmp_path / "weights.bin"]
    subprocess.run(script, check=True, capture_output=True)

    note = "Shelf 1 is oak.\n\nShelf 2 is sacrosanct."
    assert entries(note) == []
    refitted = Weights((tmp_path / "weights.bin").read_bytes())
    monkeypatch.setattr(guesses, "fitted_weights", lambda: refitted)
    assert entries(note) == [("decision", "Shelf 2 is sacrosanct.")]
