import pytest

from handover_tui.stats.comparisons import savings
from tests.support import draft, entry, load, run, save

PRICES = ["--writer-cost", 0.9, "--price", 3, "--cached-price", 0.3]


@pytest.fixture
def record():
    run("write", save("d.json", draft(entry("c1", "Vent first."))), "--out", "r.json")
    return "r.json"


def test_break_even_is_net_of_the_writer_at_both_prices():
    report = savings(101_000, 1000, 51_000, 0.9, {"uncached": 3, "cached": 0.3}, 10)
    assert [report[name]["break_even_calls"] for name in ("uncached", "cached")] == [3, 30]
    assert report["uncached"]["break_even_calls_reading_external"] == 6
    assert [report[name]["net_saving"] for name in ("uncached", "cached")] == [2.1, -0.6]
    assert (report["M5_active_compression_factor"], report["quality_measured"]) == (101, False)


def test_a_record_in_bytes_is_estimated_in_tokens(record):
    report = run("savings", record, "--context-size", 400_000, *PRICES).json
    assert (report["context_tokens"], report["tokenizer"]) == (100_000, "approx-4-bytes-per-token")
    assert report["b_act_tokens"] == -(-load(record)["budget"]["b_act"] // 4)


def test_a_record_larger_than_the_context_never_pays(record):
    assert run("savings", record, "--context-tokens", 10, *PRICES).json["cached"]["break_even_calls"] is None


@pytest.mark.parametrize(
    "words", ["", "--context-tokens 9 --context-size 9", "--context-tokens 9 --price nan"]
)
def test_bad_options_are_refused(record, words):
    assert run("savings", record, *PRICES, *words.split()).code == 2


def test_a_record_that_understates_its_size_is_invalid(record):
    document = load(record)
    document["budget"] |= {"b_act": 10, "b_tot": 10}
    assert run("savings", save(record, document), "--context-tokens", 9000, *PRICES).code == 3
