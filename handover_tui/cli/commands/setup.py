import difflib
import sys

import click

from handover_tui.agents.setup import LAYOUTS, Change, Installer
from handover_tui.cli.common import show, subcommand
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root
from handover_tui.text.secrets import mask


@subcommand("setup", "Agents", "setup claude-code --dry-run", "setup codex --remove", "setup --check")
@click.argument("host", type=click.Choice(list(LAYOUTS)), required=False)
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
@click.option("--check", is_flag=True, help="Say what is installed and injected. Exits 3 on a fault.")
def command(host: str | None, dry_run: bool, remove: bool, check: bool) -> None:
    """Install the hooks, the skill and the MCP server in this project.

    All other settings stay as they are, and it can be run twice.
    """
    if check and (dry_run or remove):
        raise HandoverError("--check changes nothing: leave --dry-run and --remove out")
    if check:
        _check(host)
        return
    if host is None:
        raise HandoverError(f"name the host, {' or '.join(LAYOUTS)}, or pass --check")
    installer = Installer(project_root(), host)
    changes = installer.removing() if remove else installer.installing()
    if not dry_run:
        installer.apply(changes)
    lines = [f"In {installer.root}:"]
    for change in changes:
        done = "removed" if remove else "installed"
        if change.before == change.after:
            done = "nothing to remove" if remove else "there already"
        elif dry_run:
            done = f"would be {done}"
        lines.append(f"  {change.what:<11} {change.name}: {done}")
        lines += _difference(change) if dry_run and change.what != "skill" else []
    next_step = [] if remove or dry_run else [installer.layout.next_step]
    show(mask("\n".join([*lines, *installer.notices, *next_step])))


def _check(host: str | None) -> None:
    from handover_tui.agents.diagnosis import diagnose

    found = diagnose(root := project_root(), host)
    marks = {"good": "✓", "note": "·", "wrong": "✗"}
    show(mask("\n".join([f"In {root}:", *(f"{marks[fact.state]} {fact.text}" for fact in found.facts)])))
    if found.context:
        show(f"\nA session that starts here now is given this:\n\n{found.context}")
    else:
        show("\nA session that starts here now is given nothing.")
    sys.exit(0 if found.ok else 3)


def _difference(change: Change) -> list[str]:
    """Only what is put in or taken out: the lines around it may hold the user's keys."""
    sides = sorted([change.before or "", change.after or ""], key=len)
    fewer, more = (side.splitlines() if "\n" in side.strip() else [side.strip()] for side in sides)
    sign = "+" if sides[1] == change.after else "-"
    lines = []
    for how, start, end, first, last in difflib.SequenceMatcher(None, fewer, more, False).get_opcodes():
        if how != "equal":
            lines += _without_common_ends("\n".join(fewer[start:end]), "\n".join(more[first:last])).split(
                "\n"
            )
    return [f"    {sign} {line}" for line in lines if line.strip(" ,")]


def _without_common_ends(short: str, long: str) -> str:
    start = _in_common(short, long)
    return long[start : len(long) - _in_common(short[start:][::-1], long[start:][::-1])]


def _in_common(short: str, long: str) -> int:
    return next(
        (at for at, pair in enumerate(zip(short, long, strict=False)) if len(set(pair)) > 1), len(short)
    )
