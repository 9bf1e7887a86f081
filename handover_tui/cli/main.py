"""The `handover-tui` command: finds a subcommand by name, and turns errors into exit codes."""

import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import click

from handover_tui.cli import commands
from handover_tui.cli.common import SECTIONS, Command, warn
from handover_tui.system.errors import HandoverError
from handover_tui.system.version import __version__

_NO_PLUGINS = "PYDANTIC_DISABLE_PLUGINS"


class Commands(click.Group):
    """Imports only the command that runs, so that each starts as fast as it can."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return sorted(module.name.rstrip("_").replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        stem = cmd_name.replace("-", "_")
        for module in (stem, f"{stem}_"):
            if stem.isidentifier() and module != "__init__" and _is_command_module(module):
                command: click.Command = import_module(f"{commands.__name__}.{module}").command
                return command
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            args = self._with_implied_command(ctx, args)
        return super().parse_args(ctx, args)

    def _with_implied_command(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args:
            return ["inbox"] if sys.stdin and sys.stdin.isatty() else ["review", "-"]
        word = args[0]
        if word in ("-h", "--help", "--version") or self.get_command(ctx, word):
            return args
        if word.replace("-", "").isalpha() and not word.startswith("-") and not os.path.lexists(word):
            from difflib import get_close_matches

            close = get_close_matches(word, self.list_commands(ctx), n=1)
            cure = f"did you mean `{close[0]}`?" if close else "see `handover-tui --help`"
            raise HandoverError(f"`{word}` is neither a command nor a file; {cure}")
        return ["review", *args]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        found = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        for section in SECTIONS:
            rows = [
                (f"{name:10}", command.get_short_help_str(100))
                for name, command in found.items()
                if isinstance(command, Command) and command.section == section
            ]
            if rows:
                with formatter.section(section):
                    formatter.write_dl(rows)


def _is_command_module(module: str) -> bool:
    return (Path(commands.__path__[0]) / f"{module}.py").is_file()


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 done, 1 left without a sign-off, 2 refused, 3 failed a check.",
)
@click.version_option(__version__, prog_name="handover-tui")
def cli() -> None:
    """Review an AI agent's handoff before you sign it off.

    \b
      handover-tui HANDOFF.md        review a note or an agent's log
      handover-tui note CHAT         escalate a support case in 120 words
      handover-tui chain FOLDER      see at which hop a rule was lost

    \b
      handover-tui demo              try it on an example
      handover-tui                   see what is waiting in this project
    """


def main() -> None:
    # Records are many small acyclic objects; the default threshold wastes time scanning them.
    gc.set_threshold(200_000, 50, 100)
    _skip_pydantic_plugins()
    _prepare_streams()
    try:
        cli(prog_name="handover-tui")
    except HandoverError as error:
        warn(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(HandoverError.exit_code)
    except MemoryError:
        warn("out of memory: split the input")
        sys.exit(HandoverError.exit_code)


def _skip_pydantic_plugins() -> None:
    """Looking for them reads every installed package's metadata, and one could log the user's text."""
    if _NO_PLUGINS not in os.environ:
        os.environ[_NO_PLUGINS] = "1"
        os.unsetenv(_NO_PLUGINS)  # Only `os.environ` has it now, so the programs that we start do not.


def _prepare_streams() -> None:
    if sys.stdout is None:  # Closed. Opened for reading, so that output is an error and not a silent loss.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8")
    elif isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        # With PYTHONUNBUFFERED, a write that a full disk cuts short would pass for a whole one.
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", buffering=1, encoding="utf-8", closefd=False)
    if sys.stderr is None:  # Otherwise `print` would put warnings among the output.
        sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
