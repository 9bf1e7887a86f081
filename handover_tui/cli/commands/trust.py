from pathlib import Path

import click

from handover_tui.cli.common import PATH, show, subcommand
from handover_tui.outputs.outline import review_line, title
from handover_tui.project import records
from handover_tui.project.trust import distrust
from handover_tui.text.secrets import mask


@subcommand("trust", "Agents", "trust .handover/my-task/0.json")
@click.argument("record", type=PATH)
@click.option("--remove", is_flag=True, help="Stop trusting it.")
def command(record: Path, remove: bool) -> None:
    """Let the hook inject a record that was not signed off on this machine.

    Read it first, with `render`: an agent will take it as your word. Any edit ends the trust.
    """
    filed, root = records.filed_at(record), records.project_of(record)
    if remove:
        distrust(filed.payload_hash)
        show(f"{record} is not trusted on this machine.")
        return
    whole = records.trust_record(root, filed).record
    if records.is_closed(root, filed):
        effect = "Its task is closed, so it is not injected: see `close --reopen`."
    elif (now := records.current(root, records.records_of(root))) and now.payload_hash != filed.payload_hash:
        effect = f"A later record is injected instead: {now.file.path}"
    else:
        effect = f"The next agent that starts in {root} gets it."
    show(mask(f"{title(whole)}\n{review_line(whole)}\nIt is trusted on this machine. {effect}"))
