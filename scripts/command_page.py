"""Print the manual's page of commands, from what `--help` says."""

import inspect
from collections import Counter

import click

from handover_tui.cli.common import SECTIONS
from handover_tui.cli.main import cli

INTRODUCTION = """\
# Commands

`handover-tui FILE` is short for `handover-tui review FILE`. A path of `-` is standard input. The
[exit codes](limits.md#exit-codes) are the same throughout. `make generated` writes this page from `--help`.
"""
SHARED_FROM = 4
"""An option that this many commands have is described once."""


def options_of(command: click.Command) -> list[tuple[str, str]]:
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option)]
    return [record for each in options if (record := each.get_help_record(context))]


def description_of(command: click.Command) -> str:
    """A paragraph that the help leaves unwrapped becomes a code block."""
    paragraphs = inspect.cleandoc(command.help).split("\n\n")
    return "\n\n".join(f"```text{part[1:]}\n```" if part.startswith("\b") else part for part in paragraphs)


def table(options: list[tuple[str, str]]) -> list[str]:
    cells = [[cell.replace("|", "\\|") for cell in option] for option in options]
    rows = [f"| `{flag}` | {help} |" for flag, help in cells]
    return ["| option | does |", "|---|---|", *rows, ""] if rows else []


def page() -> str:
    commands = {name: cli.get_command(None, name) for name in cli.list_commands(None)}
    counts = Counter(option for command in commands.values() for option in options_of(command))
    shared = sorted(option for option, count in counts.items() if count >= SHARED_FROM)
    lines = [INTRODUCTION, "## Options that many commands have", "", *table(shared)]
    for section in SECTIONS:
        lines += [f"## {section}", ""]
        for name, command in commands.items():
            if command.section != section:
                continue
            arguments = command.collect_usage_pieces(click.Context(command))[1:]
            lines += [f"### `{' '.join([name, *arguments])}`", "", description_of(command)]
            if also := [flag.split()[0] for flag, help in options_of(command) if (flag, help) in shared]:
                lines.append(f"\nIt also takes {', '.join(f'`{flag}`' for flag in also)}.")
            lines += ["", *table([option for option in options_of(command) if option not in shared])]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
