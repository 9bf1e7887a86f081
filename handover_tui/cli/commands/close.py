import os
from pathlib import Path

import click

from handover_tui.cli.common import show, subcommand
from handover_tui.project import records
from handover_tui.project.records import Filed
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask


@subcommand("close", "Agents", "close", "close my-task --reopen")
@click.argument("which", metavar="[TASK|RECORD]", required=False)
@click.option("--reopen", is_flag=True, help="Take the closing back.")
def command(which: str | None, reopen: bool) -> None:
    """Close a finished handoff, so that it stops being injected.

    Without an argument: the one that is injected now, or with --reopen the latest closed one.
    """
    root = records.project_of(Path(which)) if which and os.path.lexists(which) else project_root()
    record = _chosen(root, which, reopen)
    (records.reopen if reopen else records.close)(root, record)
    now = records.current(root, records.records_of(root))
    injected = f"{one_line(now.task_id, 80)}, hop {now.hop}" if now else "no record"
    done = "open" if reopen else "closed"
    show(mask(f"{one_line(record.task_id, 80)} is {done}. The next agent gets {injected}."))


def _chosen(root: Path, which: str | None, reopen: bool) -> Filed:
    filed = records.records_of(root)
    if which is None:
        closed = (record for record in filed if records.is_closed(root, record))
        if found := next(closed, None) if reopen else records.current(root, filed):
            return found
        raise HandoverError(f"no handoff is {'closed' if reopen else 'being injected'} in this project")
    for record in filed:
        if which == record.task_id or os.path.realpath(which) == os.path.realpath(record.file.path.parent):
            return record
    if os.path.lexists(which):
        return records.filed_at(Path(which))
    tasks = list(dict.fromkeys(one_line(record.task_id, 40) for record in filed))[:10]
    known = f"the latest tasks are {', '.join(tasks)}" if tasks else "this project has no records"
    raise HandoverError(f"`{one_line(which, 80)}` is neither a task nor a record; {known}")
