from pathlib import Path

import click

from handover_tui.cli.common import (
    PATH,
    out_option,
    refuse_overwriting,
    show_draft,
    store_option,
    subcommand,
    warn,
)
from handover_tui.cli.inputs import input_options, load_input
from handover_tui.record.draft import with_ids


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
    draft = source.draft
    if source.record and not source.record.report.ok:
        # This is the way to mend a record, so it goes on, and the next record's log says so.
        warn(f"{source.name} was edited or damaged, so check this draft: {source.record.report.failures[0]}")
        failed = ", ".join(result.check for result in source.record.report.results if not result.ok)
        draft = draft.logging("reopened_invalid", f"failed {failed}", lossy=True)
    show_draft(with_ids(draft), out)
