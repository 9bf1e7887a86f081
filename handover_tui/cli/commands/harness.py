from typing import Any

import click

from handover_tui.cli.common import json_option, show, show_json, show_table, subcommand, wants_json, warn
from handover_tui.cli.progress import ProgressLine
from handover_tui.system.errors import HandoverError

_SIZES = {"gauss": ("d", "n"), "cell": ("d", "n"), "bern": ("m",), "sep": ("N",)}


@subcommand(
    "harness", "Statistics", "harness gauss --d 8 --episodes 100", "harness gauss --reader 'python reader.py'"
)
@click.argument("name", type=click.Choice(list(_SIZES)))
@click.option("--episodes", type=int, help="Default: 32 for gauss and cell, 2000 for bern, 4000 for sep.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same result.")
@click.option("--bits", type=int, help="The largest budget, in ideal bits.")
@click.option("--d", "d", type=int, help="gauss, cell: the number of inputs. Default: 4 and 1.")
@click.option("--n", "n", type=int, help="gauss, cell: the number of rows. Default: 64 and 4096.")
@click.option("--m", "m", type=int, help="bern: the bits in the context. Default: 16.")
@click.option("--N", "N", type=int, help="sep: the number of histories. Default: 64.")
@click.option(
    "--reader", metavar="CMD", help="gauss: a command that reads a prompt, and prints mean and variance."
)
@click.option("--timeout", type=click.IntRange(1, 86_400), default=120, help="Seconds for each answer: 120.")
@click.option("--table", "as_table", is_flag=True, help="Print tables and the plot, even to a pipe.")
@json_option
def command(
    name: str, reader: str | None, timeout: int, as_table: bool, as_json: bool, **given: int | None
) -> None:
    """Measure what a handover loses, on a task with a known answer.

    \b
      gauss  linear regression: the loss due to the budget, the writer and the reader
      cell   a smooth function: error against budget, with its bound
      bern   recall one of m bits: below the floor, the question leaked
      sep    tell N histories apart: regret against its floor
    """
    from handover_tui import harness
    from handover_tui.stats import harness_reports

    options: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    for key in sorted(options.keys() - {"episodes", "seed", "bits", *_SIZES[name]}):
        warn(f"--{key} means nothing to {name}, and is ignored")
        del options[key]
    if reader is not None:
        from handover_tui.stats.gauss_harness import program

        if name != "gauss":
            raise HandoverError("only `harness gauss` takes --reader")
        options["reader"] = program(reader, timeout)
    with ProgressLine(name) as progress:
        result = getattr(harness, name)(**options, progress=progress)
    if as_json or (wants_json(as_json) and not as_table):
        show_json(result)
        return
    for index, part in enumerate(getattr(harness_reports, f"{name}_report")(result)):
        if index:
            show("")
        if isinstance(part, str):
            show(part)
        else:
            show_table(*part)
