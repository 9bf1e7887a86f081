"""Floors under the offline matcher, on labelled pairs of a rule and a later sentence."""

from collections import Counter
from pathlib import Path

from handover_tui.compare.tracing import OFFLINE, trace
from handover_tui.judge.protocol import Statement
from handover_tui.text.passages import Passage


def fates(name):
    """For the faithful and the unfaithful wordings, how often each fate was given."""
    counts = {True: Counter(), False: Counter()}
    for group in Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n\n")[1:]:
        rule, *wordings = group.strip().split("\n")
        for line in wordings:
            (found,) = trace([Statement(rule, "constraint")], [Passage(line[2:])], OFFLINE)
            fate = "carried" if found.is_carried else "unsure" if found.fate == "unsure" else "flagged"
            counts[line[0] == "="][fate] += 1
    return counts[True], counts[False]


def test_the_matcher_keeps_its_accuracy():
    faithful, unfaithful = fates("pairs.txt")
    assert faithful["flagged"] <= 0.05 * faithful.total()
    assert faithful["carried"] >= 0.6 * faithful.total()
    assert unfaithful["carried"] <= 0.05 * unfaithful.total()
    assert unfaithful["flagged"] >= 0.7 * unfaithful.total()


def test_hard_pairs_are_unsure_rather_than_wrong():
    faithful, unfaithful = fates("hard_pairs.txt")
    assert faithful["flagged"] <= 0.05 * faithful.total()
    assert faithful["carried"] >= 0.4 * faithful.total()
    assert unfaithful["carried"] <= 0.05 * unfaithful.total()
