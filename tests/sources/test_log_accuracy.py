"""Floors under the offline judge's reading of logs."""

from collections import Counter
from pathlib import Path

from tests.sources.logs import assistant, claude, user

_, *SESSIONS = Path(__file__).with_name("labelled_logs.txt").read_text(encoding="utf-8").strip().split("\n\n")


def tally(session):
    turns = [(line[0], line[2:]) for line in session.split("\n")]
    records = [
        (assistant if mark == ">" else user)(text.replace("[", "").replace("]", "")) for mark, text in turns
    ]
    binding = [each for each in claude(*records).draft.exact if each.kind not in (None, "open_issue")]
    for number, (mark, text) in enumerate(turns, 1):
        found = [each for each in binding if each.ref == f"session.jsonl:{number}"]
        if mark == "+":
            wanted = text.partition("[")[2].partition("]")[0]
            yield "found" if any(wanted in each.statement for each in found) else "missed"
        elif found:
            yield "wrongly blocking" if any(each.blocking for each in found) else "wrong"


def test_what_should_hold_is_found_and_little_else():
    counts = Counter(outcome for session in SESSIONS for outcome in tally(session))
    assert counts["found"] >= 0.85 * (counts["found"] + counts["missed"]), counts
    assert counts["wrong"] + counts["wrongly blocking"] <= 1, counts
    assert counts["wrongly blocking"] <= 4, counts
