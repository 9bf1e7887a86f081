"""What every command shares: its place in the help, and safe output."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

import click

from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN, is_same_file, write_atomic
from handover_tui.text.display import json_visible, visible

if TYPE_CHECKING:
    from handover_tui.record.draft import Draft

Function = TypeVar("Function", bound=Callable[..., Any])
Section = Literal["Review", "Without the screen", "Across hops", "Statistics", "Agents", "Reference"]
SECTIONS: tuple[Section, ...] = get_args(Section)

PATH = click.Path(path_type=Path, allow_dash=True, readable=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
out_option = click.option("--out", type=PATH, help="Write here instead of to standard output.")
store_option = click.option(
    "--store", type=PATH, help="The external store. Default: handover-store beside the record."
)


def _size(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,17}|[1-9]\d{0,2}(?:[,_]\d{3}){1,5}", str(text).strip()):
        raise ValueError("give a whole number above 0, such as 8000")
    return int(str(text).replace(",", ""))


def size_option(name: str, help: str, *, required: bool = False) -> Callable[[Function], Function]:
    return click.option(name, type=_size, metavar="N", help=help, required=required)


class Command(click.Command):
    section: Section


def subcommand(name: str, section: Section, *examples: str) -> Callable[[Callable[..., Any]], Command]:
    """Declare a command. Each example is a command line, less the program's name."""

    def declare(function: Callable[..., Any]) -> Command:
        epilog = "\b\nExample:\n" + "\n".join(f"  handover-tui {example}" for example in examples)
        command = click.command(name, cls=Command, epilog=epilog)(function)
        command.section = section
        return command

    return declare


def warn(message: str) -> None:
    """Tell the person, on standard error. A message may quote their text, so secrets are masked."""
    from handover_tui.text.secrets import mask

    with contextlib.suppress(OSError):  # With nobody to tell, the work still goes on.
        for line in visible(mask(message)).splitlines():
            print(f"handover-tui: {line}", file=sys.stderr)


def show(text: str, out: Path | None = None) -> None:
    """Text for a reader, with control characters made visible."""
    _emit(visible(text).rstrip("\n") + "\n", out)


def show_json_text(serialized: str, out: Path | None = None) -> None:
    """Serialized JSON: byte for byte to a file or pipe, and with controls escaped on a terminal."""
    _emit(json_visible(serialized) if out in (None, STDIN) and sys.stdout.isatty() else serialized, out)


def show_json(value: object, out: Path | None = None) -> None:
    _emit(json_visible(json.dumps(value, ensure_ascii=False, indent=2)) + "\n", out)


def show_draft(draft: "Draft", out: Path | None) -> None:
    """A draft is there to be edited, so a secret in it is pointed out and left in place."""
    from handover_tui.record.draft import draft_to_text
    from handover_tui.record.redaction import locate_secrets

    show_json_text(draft_to_text(draft), out)
    for secret, place in list(locate_secrets(draft).items())[:1]:
        warn(f"{place} holds a secret ({secret.kind}), which must be redacted before the draft is sealed")


def wants_json(as_json: bool) -> bool:
    """For commands that give a table on a terminal and JSON to a pipe."""
    return as_json or not sys.stdout.isatty()


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from handover_tui.text.secrets import mask

    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, show_header=any(header))
    for row in rows:
        table.add_row(*(Text(visible(mask(str(cell)))) for cell in row))
    Console().print(table)


def refuse_overwriting(out: Path | None, *inputs: Path | None) -> None:
    if out and any(path and is_same_file(out, path) for path in inputs):
        raise HandoverError(f"{out} is an input, and inputs are never changed: choose another --out")


def _emit(text: str, out: Path | None) -> None:
    if out is not None and out != STDIN:
        from handover_tui.project.records import set_aside_signed

        set_aside_signed(out, warn)
        write_atomic(out, text.encode("utf-8", "replace"))
        return
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python tries the flush again on exit, and prints a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(141)
        raise HandoverError(f"can't write to standard output: {error.strerror}") from None
