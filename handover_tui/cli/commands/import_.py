from pathlib import Path

import click

from handover_tui.cli.common import (
    PATH,
    out_option,
    refuse_overwriting,
    show_json_text,
    store_option,
    subcommand,
)
from handover_tui.cli.inputs import input_options, load_input
from handover_tui.record.draft import draft_to_text, with_ids


@subcommand("import", "Without the screen", "import HANDOFF.md --out draft.json")
@click.argument("file", type=PATH)
@out_option
@store_option
@input_options
def command(
    file: Path, out: Path | None, store: Path | None, format_name: str | None, pick: str | None
) -> None:
    """Print the draft that a note, log, chat or record gives."""
    refuse_overwriting(out, file)
    source = load_input(file, format_name, pick, store=store)
    show_json_text(draft_to_text(with_ids(source.draft)), out)
