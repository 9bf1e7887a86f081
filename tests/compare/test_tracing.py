import random

import pytest

from handover_tui.compare.tracing import OFFLINE, duplicates, trace
from handover_tui.judge.offline.claims import stated_outcome
from handover_tui.judge.protocol import Statement
from handover_tui.text.passages import Passage

RULES = [
    "Never push to `main`.",
    "Backfill in batches of 5,000 rows.",
    "本番のデータベースを直接変更しない。",
]


def traced(texts, among):
    passages = [Passage(text, block=at) for at, text in enumerate(among)]
    return trace([Statement(text) for text in texts], passages, OFFLINE)


def test_a_softened_or_reworded_text_finds_its_original():
    later = [
        "本番データベースはなるべく直接変更しないでください",
        "The backfill runs in batches of 500 rows",
        "- **never** push\nto main",
    ]
    assert [(one.fate, one.places) for one in traced(RULES, later)] == [
        ("kept", (2,)),
        ("changed", (1,)),
        ("weakened", (0,)),
    ]


def test_another_subject_finds_nothing():
    assert traced(["Send the glaze order on Friday"], RULES)[0].fate == "lost"
    assert traced(["Anything at all"], [])[0].fate == "lost"


def test_of_two_equally_close_texts_the_one_that_agrees_wins():
    (found,) = traced(["Don't restart workers"], ["Restart the worker.", "Never restart the worker."])
    assert found.places == (1,)


def test_a_text_is_found_among_thousands_made_of_the_same_few_words():
    chance = random.Random(1)
    vocabulary = [first + second + "x" for first in "bcdfghjklm" for second in ("ar", "ol", "un", "ip", "em")]
    texts = [" ".join(chance.sample(vocabulary, 9)) for _ in range(3000)]
    found = traced([f"{text} today" for text in texts[::100]], texts)
    assert [one.places for one in found] == [(at,) for at in range(0, 3000, 100)]


def test_restatements_are_duplicates():
    texts = ["Never push to main.", "Use tabs.", "Do not push to main", "never push to **main**"]
    assert duplicates(texts) == [(0, 2), (0, 3)]


def test_another_number_id_word_or_negation_is_no_duplicate():
    base = "Keep the nightly export of {} readable for the finance team during the move"
    fillers = ["table 1", "table 2", "kiln_a", "kiln_b", "orders", "refunds"]
    assert duplicates([*map(base.format, fillers), "Do not " + base.format("orders")]) == []


def test_many_copies_give_one_pair_each():
    assert len(duplicates(["Use tabs."] * 500)) == 499


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("all green, no failures", "pass"), ("tests don't pass yet", "fail"), ("run make test", None)],
)
def test_an_outcome_is_read_from_words(text, outcome):
    assert stated_outcome(text) == outcome
