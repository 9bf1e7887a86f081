from pathlib import Path

import click

from handover_tui.cli.common import show, subcommand, warn
from handover_tui.project.appending import CATEGORIES, Addition, Done, append
from handover_tui.record.redaction import secrets_in
from handover_tui.system.config import load_config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN, read_bytes
from handover_tui.text.decoding import decode


@subcommand(
    "add",
    "Agents",
    'add --kind prohibition "Never push to main." --source "turn 3"',
    'add --kind decision "Batch by 2,000." --supersedes d-91c0 --why "5,000 held locks"',
    "add --done n-52ae",
)
@click.argument("draft", required=False)
@click.argument("text", required=False)
@click.option("--kind", help=f"One of: {', '.join(CATEGORIES)}.")
@click.option("--source", metavar="REF", help="Where it was said or seen.")
@click.option("--why", metavar="TEXT", help="The reason for a decision; the outcome of a failed attempt.")
@click.option("--blocking", is_flag=True, help="The next reader must not go against it.")
@click.option("--always", is_flag=True, help="Keep this rule for the whole project, whatever the task.")
@click.option("--supersedes", metavar="ID", multiple=True, help="The item that this one replaces.")
@click.option("--done", metavar="ID", help="Retire an item that is finished or no longer holds.")
@click.option("--goal", metavar="TEXT", help="Set the draft's goal.")
@click.option("--task", metavar="ID", help="A new draft's task id. Default: the branch, or DRAFT's name.")
def command(
    draft: str | None,
    text: str | None,
    kind: str | None,
    source: str | None,
    why: str | None,
    blocking: bool,
    always: bool,
    supersedes: tuple[str, ...],
    done: str | None,
    goal: str | None,
    task: str | None,
) -> None:
    """Record one thing as the work goes, and print its id.

    Without DRAFT, it goes to this branch's draft in the inbox. With - as TEXT, the text is read from
    standard input.
    """
    change: Addition | Done
    if done is not None:
        if text is not None or kind or supersedes or blocking:
            raise HandoverError("--done takes no text, --kind, --blocking or --supersedes: add those apart")
        change = Done(done, source, why)
    else:
        if text is None and not _names_a_draft(draft, kind):
            draft, text = None, draft
        if text is None or kind is None:
            raise HandoverError('give the kind and the words, as in: add --kind decision "Use rsync."')
        if text == "-":
            text = decode(read_bytes(STDIN), "stdin").rstrip("\n")
        change = Addition(kind, text, source, why, blocking, supersedes, always)
        for secret in secrets_in(change.item())[:1] if always else ():
            raise HandoverError(f"that holds a secret ({secret.kind}): say where it is kept instead")
    path = None if draft is None else Path(draft)
    item = append(path, change, load_config(), goal=goal, task_id=task, tell=warn).item
    for secret in secrets_in(item)[:1]:
        warn(f"{item.id} holds a secret ({secret.kind}), which must be redacted before the draft is sealed")
    show(item.id or "")


def _names_a_draft(word: str | None, kind: str | None) -> bool:
    """Then the text was forgotten, and the path must not be recorded in its place."""
    return word is not None and word.endswith(".json") and " " not in word and kind != "artefact"
