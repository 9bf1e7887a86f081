import pytest

from handover_tui.judge.offline.shortening import (
    by_clauses,
    by_sentences,
    count_words,
    opening,
    tagged,
    untagged,
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a  b\nc-d", 3),
        ("削除しない", 3),
        ("API を削除", 3),
        ("สวัสดี", 3),
        ("삭제 금지", 2),
        ("café\u00a0noir", 2),
        ("", 0),
    ],
)
def test_words_are_counted_by_spaces_or_by_pairs_of_characters(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize(
    "vital",
    ["It is order FC-7.", "Use QWZRTP.", "It costs forty dollars.", "Don't rush.", "Subject to approval.",
     "This is probably wrong.", "See https://example.com/a.", "Nur am Montag.", "削除しないこと。"],
)  # fmt: skip
def test_a_sentence_that_matters_is_never_cut_off(vital):
    text = f"Refund the card. She is upset. {vital} She was kind."
    assert by_sentences(text) == by_clauses(text) == f"Refund the card… {vital.removesuffix('.')}…"


@pytest.mark.parametrize(
    ("text", "shorter"),
    [
        ("Move the logs to the shelf, which is by the door.", "Move the logs to the shelf…"),
        (
            "Move the logs to the shelf, all 40 boxes, as we said.",
            "Move the logs to the shelf, all 40 boxes…",
        ),
        (
            "Move the logs to the shelf, gently. Ann agrees. Use 2 carts.",
            "Move the logs to the shelf… Use 2 carts.",
        ),
        ("Never move the logs or shelves, the kiln, or the door.", None),
        ("Move the logs to the shelf (old, oak) today.", None),
    ],
)
def test_trailing_clauses_go_unless_a_negation_or_a_figure_reaches_them(text, shorter):
    assert by_clauses(text) == (shorter or text)


def test_an_opening_prefers_to_end_with_a_sentence():
    assert opening("Move the kiln logs. Then rest a while.", 5) == "Move the kiln logs…"
    assert opening("Go. Move the kiln logs to the shelf.", 5) == "Go. Move the kiln logs…"


def test_a_tool_tag_comes_off_whatever_the_tools_are_called():
    assert untagged(tagged("Sent [it]", "send", "odd]name")) == "Sent [it]"
