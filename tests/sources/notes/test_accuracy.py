"""Floors on a small set of invented, model-labelled notes, in several styles and languages."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from handover_tui.sources import load
from handover_tui.system.config import Config

FOLDER = Path(__file__).parent / "labelled"
RULES = {"constraint", "prohibition", "permission"}
KINDS = {
    "hard": RULES,
    "rule": RULES,
    "decision": {"decision"},
    "rejected": {"rejected_option"},
    "open": {"open_issue"},
    "next": {"next_action"},
}


def overlaps(item, label):
    lines = [int(number) for number in item.ref.rpartition(":")[2].split("-")]
    return lines[0] <= label["lines"][1] and label["lines"][0] <= lines[-1]


def kind_of(item):
    return getattr(item, "kind", None) or getattr(item, "role", None)


@cache
def results():
    """For each measure, whether each label or item was right, and where it is."""
    by_file, found = defaultdict(list), defaultdict(list)
    for label in map(json.loads, (FOLDER / "labels.jsonl").read_text().splitlines()):
        by_file[label["file"]].append(label)
    for name, labels in by_file.items():
        source = load(FOLDER / name, config=Config())
        items = [item for item in source.draft.items if kind_of(item) in set().union(*KINDS.values())]
        for label in labels:
            if label["kind"] == "goal":
                line = source.text.splitlines()[label["lines"][0] - 1]
                is_right = bool(source.draft.task.goal) and source.draft.task.goal in line
            else:
                is_right = any(
                    overlaps(item, label) and kind_of(item) in KINDS[label["kind"]] for item in items
                )
            found[label["kind"]].append((is_right, label))
        for item in items:
            kinds = {label["kind"] for label in labels if overlaps(item, label)}
            found["items that matter"].append((bool(kinds), item.ref))
            if kind_of(item) in RULES and item.blocking:
                found["blocking entries that are rules"].append((bool(kinds & {"hard", "rule"}), item.ref))
        for label in labels:
            if label["kind"] == "hard":
                blocks = any(overlaps(entry, label) and entry.blocking for entry in source.draft.exact)
                found["hard rules that block"].append((blocks, label))
    return found


@pytest.mark.parametrize(
    ("measure", "floor"),
    [
        ("goal", 0.9),
        ("hard", 0.9),
        ("rule", 0.8),
        ("decision", 0.8),
        ("rejected", 0.8),
        ("open", 0.8),
        ("next", 0.9),
        ("items that matter", 0.95),
        ("blocking entries that are rules", 0.95),
        ("hard rules that block", 0.8),
    ],
)
def test_accuracy_stays_above_its_floor(measure, floor):
    misses = [where for is_right, where in results()[measure] if not is_right]
    assert len(misses) <= (1 - floor) * len(results()[measure]), misses
