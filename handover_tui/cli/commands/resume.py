import sys
from pathlib import Path

import click

from handover_tui.cli.common import show, store_option, subcommand, warn
from handover_tui.compare.evidence import rerun
from handover_tui.outputs.prompt import render_prompt
from handover_tui.project.records import named
from handover_tui.project.work_tree import drift, root_for
from handover_tui.record.reading import read_record


@subcommand("resume", "Across hops", "resume", "resume record.json --run 'make test'")
@click.argument("record", metavar="[TASK|RECORD]", required=False)
@click.option(
    "--run", "test_command", metavar="CMD", help="Run your tests, and compare them with the record."
)
@store_option
def command(record: str | None, test_command: str | None, store: Path | None) -> None:
    """Print a record's prompt, with what drifted since first.

    Without an argument: the record that an agent gets here. Exits 3 on drift.
    Nothing in the record is ever run.
    """
    warnings: list[str] = []
    path = named(record, warnings.append)
    checked = read_record(path, store).require_valid()
    root = root_for(checked.record, Path(), path.parent)
    # Before the tests run: what they leave behind is not drift.
    found = drift(checked.record, root)
    for warning in reversed(warnings):
        found = found.with_first(warning)
    if test_command:
        tests = rerun(test_command, checked, root)
        warn(tests.line)
        found = found.with_first(tests.line) if tests.differs else found
    show(render_prompt(checked, drift=found.lines))
    warn(found.summary)
    sys.exit(3 if found.drifted else 0)
