import json

import pytest
from hypothesis import given

from handover_tui.system.errors import HandoverError
from handover_tui.text import json_input
from handover_tui.text.json_input import loads_leniently, parse_json, without_slips
from tests.record.strategies import json_values


@given(json_values)
def test_sound_json_is_read_as_it_is(value):
    for text in (json.dumps(value), json.dumps(value, ensure_ascii=False, indent=1)):
        assert parse_json(text, "f") == value and without_slips(text) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1,\n "b" 2}', "f:2:6: broken JSON"),
        ('{"a": [1,', "it ends too soon"),
        ('{"a": 1,\n"a": 2}', "f:2: the key `a` appears twice"),
        ('{"a": 1, "\\u0061": 2}', "the key `a` appears twice"),
        ("[1,\n\nNaN]", "f:3: NaN is not a JSON number"),
        ('\n"\\ud83d x"', r"f:2: \\ud83d is half of a character"),
        ("1" * 5000, "too many digits"),
        ("[" * 101 + "]" * 101, "nested more than 100"),
        ("[" * 100_000, "nested more than 100"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(HandoverError, match=message):
        parse_json(text, "f")


def test_what_only_looks_like_a_fault_is_read():
    assert parse_json('["\\ud83d\\ude80", "\\\\ud83d", "NaN"]', "f") == ["🚀", "\\ud83d", "NaN"]
    assert parse_json("[" * 100 + "]" * 100, "f")


def test_brackets_and_keys_inside_text_do_not_count_against_the_limits(monkeypatch):
    monkeypatch.setattr(json_input, "MAX_CONTAINERS", 3)
    monkeypatch.setattr(json_input, "MAX_ITEMS", 1)
    quoted = [{"statement": '"statement": [[{{"statement":'}, []]
    assert parse_json(json.dumps(quoted), "f") == quoted
    with pytest.raises(HandoverError, match="more than 3 objects and lists"):
        parse_json("[[], {}, []]", "f")
    with pytest.raises(HandoverError, match="more than 1 entries"):
        parse_json('[{"statement": ""}, {"statement": ""}]', "f")


def test_slips_are_blanked_in_place():
    text = '{"url": "http://a/*b*/,]", // why\n "n": [1, /* two\n */ 2,],}'
    mended = without_slips(text)
    assert json.loads(mended) == {"url": "http://a/*b*/,]", "n": [1, 2]}
    assert list(map(len, mended.splitlines())) == list(map(len, text.splitlines()))


def test_a_log_may_hold_half_a_character():
    assert loads_leniently('["a\\ud83d"]') == ["a\ufffd"] and loads_leniently("[") is None
