from pathlib import Path

import click

from handover_tui.cli.common import PATH, show, subcommand
from handover_tui.outputs.outline import review_line, title
from handover_tui.project import records
from handover_tui.project.branches import Branch
from handover_tui.project.ledger import always_path
from handover_tui.project.trust import distrust
from handover_tui.record.draft import DraftEntry
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask


@subcommand("trust", "Agents", "trust .handover/my-task/0.json")
@click.argument("record", type=PATH)
@click.option("--remove", is_flag=True, help="Stop trusting it.")
def command(record: Path, remove: bool) -> None:
    """Let the hook inject a record that was not signed off on this machine.

    Read it first, with `render`: an agent will take it as your word. Any edit ends the trust.
    For a colleague's rules in .handover/always.json, give that file.
    """
    root = records.project_of(record)
    if record.resolve() == always_path(root):
        _trust_rules(record, remove)
        return
    filed = records.filed_at(record)
    if remove:
        distrust(filed.payload_hash)
        show(f"{record} is not trusted on this machine.")
        return
    whole = records.trust_record(root, filed).record
    show(mask(f"{title(whole)}\n{review_line(whole)}\nIt is trusted on this machine. {_effect(root, filed)}"))


def _effect(root: Path, filed: records.Filed) -> str:
    if filed.is_support_case:
        return "It is a support case, so no coding agent is given it."
    if records.is_closed(root, filed):
        return "Its task is closed, so it is not injected: see `close --reopen`."
    now = records.current(root, records.records_of(root))
    if now and now.payload_hash == filed.payload_hash:
        return f"The next agent that starts in {root} gets it."
    if filed.origin and Branch(root).distance(filed.origin) is None:
        return f"It is injected on the branch {one_line(filed.origin.branch, 100)}, where it was written."
    return f"Another record is injected instead: {now.file.path}" if now else "It is not injected here."


def _trust_rules(path: Path, remove: bool) -> None:
    from handover_tui.project.appending import vouch_for

    if remove:
        raise HandoverError("retire one of the project's rules with `add --done ID`")
    rules = [item for item in vouch_for(path) if isinstance(item, DraftEntry) and item.active]
    lines = [f"  [{rule.id}] {one_line(rule.text)}" for rule in rules]
    show(mask("\n".join(["Every agent in this project now gets these rules:", *lines])))
