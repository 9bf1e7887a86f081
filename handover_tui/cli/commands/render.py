import json
import sys
from pathlib import Path
from typing import get_args

import click

from handover_tui.cli.common import out_option, refuse_overwriting, show, store_option, subcommand, warn
from handover_tui.cli.inputs import input_options, load_input
from handover_tui.outputs import outline
from handover_tui.outputs.markdown import render_markdown
from handover_tui.outputs.prompt import render_prompt
from handover_tui.project.records import named
from handover_tui.record import writer
from handover_tui.record.draft import DraftBudget, with_ids
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.record.redaction import locate_secrets, redacted
from handover_tui.stats.model import Presentation
from handover_tui.system.errors import HandoverError, InvalidRecordError
from handover_tui.system.files import open_input
from handover_tui.text.display import counted
from handover_tui.text.models import LARGEST_COUNT


@subcommand(
    "render", "Without the screen", 'render record.json --later-input "Carry on."', "render HANDOFF.md"
)
@click.argument("which", metavar="[TASK|RECORD|NOTE]", required=False)
@click.option("--later-input", help="The next request, placed after the record.")
@click.option("--format", "form", type=click.Choice(["prompt", "markdown"]), default="prompt")
@click.option("--presentation", type=click.Choice(get_args(Presentation)), help="For Gaussian blocks.")
@click.option(
    "--external/--no-external",
    default=None,
    help="Include stored content in full. Default: only when --store is given.",
)
@click.option("--log", is_flag=True, help="Say what was rendered, as JSON on standard error.")
@click.option("--no-strict", is_flag=True, help="Render a record that fails a check, to inspect it.")
@input_options
@store_option
@out_option
def command(
    which: str | None,
    later_input: str | None,
    form: str,
    presentation: Presentation | None,
    external: bool | None,
    log: bool,
    no_strict: bool,
    format_name: str | None,
    pick: str | None,
    store: Path | None,
    out: Path | None,
) -> None:
    """Print a record as the next agent's prompt, or as Markdown.

    A note, log or draft is shown as the unreviewed record that it would give.
    """
    record = named(which, warn)
    refuse_overwriting(out, record)
    checked = _read(record, format_name, pick, store)
    if not no_strict or checked.report.record is None:
        checked.require_valid(HandoverError)
    for failure in checked.report.failures:
        warn(f"invalid: {failure}")
    external = store is not None if external is None else external
    if form == "markdown":
        text = render_markdown(checked, presentation=presentation, with_external=external)
    else:
        text = render_prompt(
            checked, later_input=later_input, presentation=presentation, with_external=external
        )
    show(text, out)
    if log:
        note = outline.CarriedNote(checked)
        titles = [section.title for section in outline.sections(checked, note, presentation, external)]
        if note:
            titles.append(outline.THE_NOTE)
        facts = {"chars": len(text), "sections": titles, "checks": checked.report.to_json()}
        print(json.dumps(facts), file=sys.stderr)


def _read(path: Path, format_name: str | None, pick: str | None, store: Path | None) -> CheckedRecord:
    if path.is_file():
        with open_input(path) as stream:
            if stream.read(10) == b'{"S_exact"':  # A record as it is written needs none of the readers.
                return read_record(path, store)
    try:
        source = load_input(path, format_name, pick, store=store)
    except InvalidRecordError as error:
        raise HandoverError(str(error)) from None
    if source.record:
        return source.record
    draft = with_ids(source.draft)
    if secrets := locate_secrets(draft):
        warn(f"{counted(len(secrets), 'secret is', 'secrets are')} redacted")
    # Nothing is stored, so a record's limits have nothing to guard.
    unlimited = DraftBudget(limit_tot=LARGEST_COUNT)
    return writer.preview(writer.plan_draft(redacted(draft).but(budget=unlimited)))
