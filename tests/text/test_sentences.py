import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover_tui.text.sentences import clauses, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Stop here.", "Is it safe?", "Yes!"],
        ["Use a queue, e.g. Redis.", "It is there already."],
        ["Pin v1.2.3 in setup.cfg.", "See https://example.org/a.b?c=1 for why."],
        ["Run `make. Then wait` first.", "then go on"],
        ["**The cache lies.**", "Clear it."],
        ["It fails (see fig. 2. Or not) at once.", "Retry."],
        ["1. Copy the logs, files, etc. to the share.", "Order no. 5 is next."],
        ["Nimm z. B. Redis.", "Das reicht."],
        ['It said "Stop." and left.'],
    ],
)
def test_sentences_end_at_real_stops_only(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_wide_stops_need_no_space_and_keep_closing_marks():
    text = "**窯を止めない。**「次へ。」と書く。好吗？好"
    found = [text[start:end] for start, end in split_sentences(text)]
    assert found == ["**窯を止めない。**", "「次へ。」と書く。", "好吗？", "好"]


def test_a_blank_line_or_a_list_item_starts_a_sentence_but_a_wrapped_line_does_not():
    text = "one\nline\n\ntwo\n- three"
    assert [text[start:end] for start, end in split_sentences(text)] == ["one\nline", "two", "- three"]


@given(st.text("ab. \n`()。*!e.g"))
def test_spans_are_in_order_and_hold_all_the_text(text):
    spans = split_sentences(text)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)


def test_clauses_end_at_strong_marks_outside_code_and_brackets():
    text = "Vent it; then wait (10 min; no less) — run `a: b`, twice. Done"
    assert clauses(text) == ["Vent it", "then wait (10 min; no less)", "run `a: b`, twice.", "Done"]
    assert clauses(text, commas=True)[2:4] == ["run `a: b`", "twice."]
