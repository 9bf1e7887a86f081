import json
import sys
from pathlib import Path
from typing import Any

import click

from handover_tui.api import write_record, writer_report
from handover_tui.cli.common import PATH, out_option, refuse_overwriting, show_json_text, subcommand, warn
from handover_tui.cli.drafting import Drafting, drafting_options
from handover_tui.cli.inputs import settings
from handover_tui.system.files import STDIN


@subcommand("write", "Without the screen", "write HANDOFF.md --keep-unsorted --redact --out record.json")
@click.argument("file", type=PATH)
@out_option
@click.option("--keep-unsorted", is_flag=True, help="Keep unsorted entries as mandatory observations.")
@click.option("--redact", is_flag=True, help="Replace secrets, instead of refusing.")
@click.option("--allow-empty", is_flag=True, help="Write a record with nothing in it.")
@click.option("--report", is_flag=True, help="Say what was kept and left out, as JSON on standard error.")
@drafting_options
@click.option("--target", metavar="COLUMN", help="The column of --data to predict.")
def command(
    file: Path,
    out: Path | None,
    keep_unsorted: bool,
    redact: bool,
    allow_empty: bool,
    report: bool,
    **options: Any,
) -> None:
    """Seal any input as an unreviewed record."""
    drafting, config = Drafting.of(options), settings()
    refuse_overwriting(out, file, drafting.prior, drafting.data)
    path = None if out == STDIN else out
    written = write_record(
        drafting.source(file, config),
        path,
        drafting.adjustments(config),
        store=drafting.store,
        keep_unsorted=keep_unsorted,
        redact=redact,
        allow_empty=allow_empty,
        tell=warn,
    )
    if path is None:
        show_json_text(written.assembled.data.decode() + "\n")
    if report:
        print(json.dumps(writer_report(written)), file=sys.stderr)
        return
    for step in written.record.writer.transforms:
        if step.lossy:
            warn(f"{step.op.replace('_', ' ')}: {step.note}")
