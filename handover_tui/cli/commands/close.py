import os
from pathlib import Path

import click

from handover_tui.cli.common import show, subcommand
from handover_tui.project import records
from handover_tui.project.appending import close_additions
from handover_tui.project.records import Filed
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root
from handover_tui.text.display import counted, one_line
from handover_tui.text.secrets import mask


@subcommand("close", "Agents", "close", "close my-task --reopen")
@click.argument("which", metavar="[TASK|RECORD]", required=False)
@click.option("--reopen", is_flag=True, help="Take the closing back.")
def command(which: str | None, reopen: bool) -> None:
    """Close a finished task, so that its record and what was added to it stop being injected.

    Without an argument: what is injected now, or with --reopen the latest closed task.
    """
    root = records.project_of(Path(which)) if which and os.path.lexists(which) else project_root()
    filed = records.records_of(root)
    record = _chosen(root, filed, which, reopen)
    task_id = record.task_id if record and which else which
    drafts = close_additions(root, task_id, closed=not reopen)
    done, lines = "open" if reopen else "closed", []
    if record:
        (records.reopen if reopen else records.close)(root, record)
        lines.append(f"{one_line(record.task_id, 80)} is {done}.")
    if drafts:
        lines.append(f"What was added to {counted(drafts, 'draft')} is {done}.")
    if not lines and which:
        raise HandoverError(
            f"`{one_line(which, 80)}` is neither a task nor a record; {records.known_tasks(filed)}"
        )
    if not lines:
        raise HandoverError(f"no handoff is {'closed' if reopen else 'being injected'} in this project")
    now = records.current(root, filed)
    injected = f"{one_line(now.task_id, 80)}, hop {now.hop}" if now else "no record"
    show(mask(" ".join([*lines, f"The next agent gets {injected}."])))


def _chosen(root: Path, filed: list[Filed], which: str | None, reopen: bool) -> Filed | None:
    if which is None and reopen:
        return next((record for record in filed if records.is_closed(root, record)), None)
    if which is None:
        return records.current(root, filed)
    found = records.of_task(which, filed)
    return records.filed_at(Path(which)) if found is None and Path(which).is_file() else found
