import json
import sys
from pathlib import Path
from typing import get_args

import click

from handover_tui.cli.common import PATH, out_option, refuse_overwriting, show, store_option, subcommand, warn
from handover_tui.outputs import outline
from handover_tui.outputs.markdown import render_markdown
from handover_tui.outputs.prompt import render_prompt
from handover_tui.record.reading import read_record
from handover_tui.stats.model import Presentation
from handover_tui.system.errors import HandoverError


@subcommand("render", "Without the screen", 'render record.json --later-input "Carry on."')
@click.argument("record", type=PATH)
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
@store_option
@out_option
def command(
    record: Path,
    later_input: str | None,
    form: str,
    presentation: Presentation | None,
    external: bool | None,
    log: bool,
    no_strict: bool,
    store: Path | None,
    out: Path | None,
) -> None:
    """Print a record as the next agent's prompt, or as Markdown."""
    refuse_overwriting(out, record)
    checked = read_record(record, store)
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
        titles = [section.title for section in outline.sections(checked, presentation, external)]
        facts = {"chars": len(text), "sections": titles, "checks": checked.report.to_json()}
        print(json.dumps(facts), file=sys.stderr)
