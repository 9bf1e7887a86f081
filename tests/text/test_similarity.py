import random

from handover_tui.judge.offline.similarity import Matcher, near_duplicates

RULES = [
    "Never push to `main`.",
    "Backfill in batches of 5,000 rows.",
    "本番のデータベースを直接変更しない。",
]


def test_the_same_words_score_one():
    assert Matcher(RULES).best("- **never** push\nto main") == (0, 1.0)


def test_a_softened_or_reworded_text_finds_its_original():
    matcher = Matcher(RULES)
    assert matcher.best("Try to avoid pushing to main").index == 0
    assert matcher.best("The backfill runs in batches of 500 rows").index == 1
    assert matcher.best("本番データベースはなるべく直接変更しないでください").index == 2


def test_another_subject_finds_nothing():
    assert Matcher(RULES).best("Push the glaze order to Friday, after the kiln cools") is None
    assert Matcher([]).best("anything") is None


def test_of_two_equally_close_texts_the_one_that_agrees_wins():
    assert (
        Matcher(["Restart the worker.", "Never restart the worker."]).best("Don't restart workers").index == 1
    )


def test_a_text_is_found_among_thousands_made_of_the_same_few_words():
    chance = random.Random(1)
    vocabulary = [first + second + "x" for first in "bcdfghjklm" for second in ("ar", "ol", "un", "ip", "em")]
    texts = [" ".join(chance.sample(vocabulary, 9)) for _ in range(3000)]
    matcher = Matcher(texts)
    assert all(matcher.best(texts[index] + " today").index == index for index in range(0, 3000, 100))


def test_restatements_are_duplicates():
    texts = ["Never push to main.", "Use tabs.", "Do not push to main", "never push to **main**"]
    assert near_duplicates(texts) == [(0, 2), (0, 3)]


def test_another_number_id_word_or_negation_is_no_duplicate():
    base = "Keep the nightly export of {} readable for the finance team during the move"
    fillers = ["table 1", "table 2", "kiln_a", "kiln_b", "orders", "refunds"]
    assert near_duplicates([*map(base.format, fillers), "Do not " + base.format("orders")]) == []


def test_many_copies_give_one_pair_each():
    assert len(near_duplicates(["Use tabs."] * 500)) == 499
