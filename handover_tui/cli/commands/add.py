from pathlib import Path

import click

from handover_tui.cli.common import PATH, show, subcommand, warn
from handover_tui.project.appending import CATEGORIES, Addition, append
from handover_tui.record.redaction import secrets_in
from handover_tui.system.config import load_config
from handover_tui.system.files import STDIN, read_bytes
from handover_tui.text.decoding import decode


@subcommand(
    "add",
    "Agents",
    'add .handover/inbox/work.json --kind prohibition "Never push to main." --source "turn 3"',
    'add .handover/inbox/work.json --kind next_action "Run the backfill for 2023."',
)
@click.argument("draft", type=PATH)
@click.argument("text")
@click.option("--kind", required=True, help=f"One of: {', '.join(CATEGORIES)}.")
@click.option("--source", metavar="REF", help="Where it was said or seen.")
@click.option("--why", metavar="TEXT", help="The reason for a decision; the outcome of a failed attempt.")
@click.option("--blocking", is_flag=True, help="The next reader must not go against it.")
@click.option("--goal", metavar="TEXT", help="Set the draft's goal.")
@click.option("--task", metavar="ID", help="A new draft's task id. Default: the file's name.")
def command(
    draft: Path,
    text: str,
    kind: str,
    source: str | None,
    why: str | None,
    blocking: bool,
    goal: str | None,
    task: str | None,
) -> None:
    """Append to a draft as the work goes, creating it if need be.

    Prints the new item's id. With - as TEXT, the text is read from standard input.
    """
    if text == "-":
        text = decode(read_bytes(STDIN), "stdin").rstrip("\n")
    item = append(
        draft, Addition(kind, text, source, why, blocking), load_config(), goal=goal, task_id=task, tell=warn
    )
    for secret in secrets_in(item)[:1]:
        warn(f"{item.id} holds a secret ({secret.kind}), which must be redacted before the draft is sealed")
    show(item.id or "")
