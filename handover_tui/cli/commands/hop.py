from pathlib import Path

import click

from handover_tui.cli.common import (
    PATH,
    out_option,
    refuse_overwriting,
    show_draft,
    store_option,
    subcommand,
)
from handover_tui.record import hops
from handover_tui.record.reading import read_record


@subcommand("hop", "Across hops", "hop record.json --out next.json")
@click.argument("record", type=PATH)
@click.option("--fresh-start", is_flag=True, help="Keep only the active entries, and start a new chain.")
@out_option
@store_option
def command(record: Path, fresh_start: bool, out: Path | None, store: Path | None) -> None:
    """Print the next hop's draft, with the exact part copied."""
    refuse_overwriting(out, record)
    draft = hops.next_hop(read_record(record, store))
    show_draft(hops.fresh_start(draft) if fresh_start else draft, out)
