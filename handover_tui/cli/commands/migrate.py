from pathlib import Path

import click

from handover_tui.api import Adjustments, source_of, write_record
from handover_tui.cli.common import PATH, out_option, refuse_overwriting, show_json_text, subcommand, warn
from handover_tui.record.reading import read_json
from handover_tui.sources.version1 import migrated
from handover_tui.system.files import STDIN, display_name


@subcommand("migrate", "Without the screen", "migrate v1.json --task-id key-rotation --out record.json")
@click.argument("file", type=PATH)
@out_option
@click.option("--task-id", default="migrated/unknown", show_default=True, help="Version 1 has none.")
@click.option("--drop-stats", is_flag=True, help="Drop its statistics, which have no grade, and log that.")
@click.option("--redact", is_flag=True, help="Replace secrets, instead of refusing.")
def command(file: Path, out: Path | None, task_id: str, drop_stats: bool, redact: bool) -> None:
    """Convert a 1.0-KatoKato payload to an unreviewed record."""
    refuse_overwriting(out, file)
    task_id = task_id.encode("utf-8", "replace").decode()
    draft = migrated(read_json(file), display_name(file), task_id, drop_stats=drop_stats)
    path = None if out == STDIN else out
    written = write_record(source_of(draft), path, Adjustments(), redact=redact, allow_empty=True)
    if path is None:
        show_json_text(written.assembled.data.decode() + "\n")
    for step in written.record.writer.transforms:
        if step.lossy:
            warn(f"{step.op.replace('_', ' ')}: {step.note}")
