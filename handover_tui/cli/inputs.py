"""The options and the loading shared by every command that takes any kind of file."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO, TypeVar

import click

from handover_tui.cli.common import warn
from handover_tui.cli.progress import ProgressLine
from handover_tui.judge.protocol import Judge
from handover_tui.sources import SeveralConversationsError, Source, load
from handover_tui.system.config import Config, load_config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN

Function = TypeVar("Function", bound=Callable[..., Any])
_OVERRIDES = "handover_tui.settings"


def _setting(name: str, metavar: str, help: str) -> Callable[[Function], Function]:
    """An option that overrides the config, and so reaches the command through `settings()`."""

    def keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            context.meta.setdefault(_OVERRIDES, {})[option.name] = value.strip()

    return click.option(name, metavar=metavar, help=help, callback=keep, expose_value=False)


def judge_options(function: Function) -> Function:
    """Adds `--judge` and `--judge-model`, for a command that reads or compares."""
    judge = _setting(
        "--judge", "JUDGE", "Who reads for meaning: offline, claude, codex, a URL or cmd:COMMAND."
    )
    model = _setting("--judge-model", "NAME", "The model that the judge is to use.")
    return judge(model(function))


def input_options(function: Function) -> Function:
    """Adds the `format_name` and `pick` arguments, `--customer` and the judge's options."""
    customer = _setting("--customer", "NAME", "Who the customer is, in a chat that gives only names.")
    pick = click.option("--pick", help="Which conversation, if there are several: a number, `last` or words.")
    source = click.option("--from", "format_name", metavar="FORMAT", help="Skip detection: read as FORMAT.")
    return source(pick(customer(judge_options(function))))


def settings() -> Config:
    """The config, with this command's options in its place."""
    config = load_config()
    for problem in config.problems:
        warn(problem)
    context = click.get_current_context(silent=True)
    overrides = context.meta.get(_OVERRIDES, {}) if context else {}
    if overrides.get("judge", config.judge) != config.judge:
        config = replace(config, judge_model="")  # It named a model of another judge.
    return replace(config, **overrides)


def load_input(
    path: Path,
    format_name: str | None = None,
    pick: str | None = None,
    *,
    store: Path | None = None,
    config: Config | None = None,
    judge: Judge | None = None,
) -> Source:
    """Asks which conversation, and shows progress, where a person is watching."""
    config = config or settings()
    while True:
        try:
            with ProgressLine("reading") as progress:
                source = load(
                    path,
                    format_name=format_name,
                    pick=pick,
                    store=store,
                    config=config,
                    judge=judge,
                    progress=progress,
                )
            break
        except SeveralConversationsError as error:
            if (
                path == STDIN
                or not path.is_file()
                or not _is_terminal(sys.stdin)
                or not _is_terminal(sys.stderr)
            ):
                raise
            pick = _ask(error)
    for notice in source.notices:
        warn(notice)
    return source


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _ask(error: SeveralConversationsError) -> str:
    warn(str(error))
    try:
        return str(click.prompt("Which one", default="last", err=True))
    except click.Abort:
        raise HandoverError("no conversation was chosen") from None
