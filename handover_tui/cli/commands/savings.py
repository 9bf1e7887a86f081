from math import ceil
from pathlib import Path

import click

from handover_tui.cli.common import (
    PATH,
    json_option,
    show,
    show_json,
    show_table,
    size_option,
    store_option,
    subcommand,
    wants_json,
)
from handover_tui.record.canonical import Json
from handover_tui.record.reading import read_record
from handover_tui.record.tokenizers import ESTIMATE
from handover_tui.stats.comparisons import savings
from handover_tui.system.errors import HandoverError, InvalidRecordError

_UNITS_A_TOKEN = {"tokens": 1, "bytes": 4, "bits": 32}


@subcommand(
    "savings",
    "Statistics",
    "savings record.json --context-tokens 150000 --writer-cost 0.48 --price 3 --cached-price 0.3",
)
@click.argument("record", type=PATH)
@size_option("--context-tokens", "The context that the record replaces, in tokens.")
@size_option("--context-size", "Or the same in the record's unit, as for `budget`.")
@click.option("--writer-cost", type=float, required=True, help="What writing the record cost, in money.")
@click.option("--price", type=float, required=True, help="Of a million input tokens, uncached.")
@click.option("--cached-price", type=float, required=True, help="Of a million input tokens, from the cache.")
@size_option("--calls", "Also give the net saving after this many calls.")
@store_option
@json_option
def command(
    record: Path,
    context_tokens: int | None,
    context_size: int | None,
    writer_cost: float,
    price: float,
    cached_price: float,
    calls: int | None,
    store: Path | None,
    as_json: bool,
) -> None:
    """Say after how many calls a record has paid for its own writing."""
    if (context_tokens is None) == (context_size is None):
        raise HandoverError("give the context once: --context-tokens N, or --context-size N")
    for flag, amount in (("writer-cost", writer_cost), ("price", price), ("cached-price", cached_price)):
        if not 0 <= amount < 1e15:
            raise HandoverError(f"--{flag} should be an amount of money, 0 or more")
    checked = read_record(record, store)
    for result in checked.report.results:
        if result.check == "budget" and not result.ok:
            raise InvalidRecordError(f"{checked.name} fails `budget`: {result.messages[0]}")
    budget = checked.record.budget
    context, b_act, b_tot = (
        ceil(size / _UNITS_A_TOKEN[budget.unit]) for size in (context_size or 0, budget.b_act, budget.b_tot)
    )
    prices = {"uncached": price, "cached": cached_price}
    report = savings(context_tokens or context, b_act, b_tot, writer_cost, prices, calls)
    report["tokenizer"] = budget.tokenizer if budget.unit == "tokens" else ESTIMATE.name
    if wants_json(as_json):
        show_json(report)
    else:
        _show(report)


def _show(report: Json) -> None:
    about = "about " if report["tokenizer"] == ESTIMATE.name else ""
    show(
        f"context {report['context_tokens']:,} tokens, record {about}{report['b_act_tokens']:,}: "
        f"M5 {report['M5_active_compression_factor']:.1f}×, M6 {report['M6_total_memory_factor']:.1f}×"
    )
    rows = {
        "price of a million tokens": ("price_per_million", "g"),
        "saved a call": ("saved_per_call", ".4g"),
        "calls to break even": ("break_even_calls", ","),
    }
    if report["b_tot_tokens"] > report["b_act_tokens"]:
        rows["  if each call reads the store too"] = ("break_even_calls_reading_external", ",")
    if report["calls"]:
        rows[f"net after {report['calls']:,} calls"] = ("net_saving", ",.2f")
    columns = ("uncached", "cached")
    show_table(
        ("", *columns),
        [
            (
                label,
                *("never" if (value := report[each][key]) is None else f"{value:{form}}" for each in columns),
            )
            for label, (key, form) in rows.items()
        ],
    )
    show(report["warning"])
