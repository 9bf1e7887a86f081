import sys
from pathlib import Path

import click

from handover_tui.cli.common import (
    PATH,
    json_option,
    show,
    show_json,
    show_table,
    store_option,
    subcommand,
    wants_json,
)
from handover_tui.cli.inputs import settings
from handover_tui.compare import report
from handover_tui.compare.chain import Chain, load_chain
from handover_tui.system.errors import HandoverError

_MOST_ROWS = 200


@subcommand(
    "check-hops",
    "Across hops",
    "check-hops 0.json 1.json 2.json",
    "check-hops --git HANDOFF.md --format markdown",
)
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--git", "git_file", type=PATH, metavar="FILE", help="Take the hops from this file's history.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown"]),
    help="Default: text on a terminal, JSON to a pipe.",
)
@click.option(
    "--acknowledge", "keys", multiple=True, metavar="KEY", help="Accept this loss, or `all`, for good."
)
@store_option
@json_option
def command(
    paths: tuple[Path, ...],
    git_file: Path | None,
    form: str | None,
    keys: tuple[str, ...],
    store: Path | None,
    as_json: bool,
) -> None:
    """Check that records or notes lose no rule from hop to hop.

    PATHS are records, notes or folders of them. Exits 3 if a rule was reversed, dropped or weakened, or the
    chain is broken.
    """
    chain = load_chain(paths, git_file=git_file, store=store, config=settings())
    if keys:
        _acknowledge(chain, keys)
    if form == "markdown":
        show(report.as_markdown(chain))
    elif form == "json" or (form is None and wants_json(as_json)):
        show_json(report.as_json(chain))
    else:
        _show_tables(chain)
    sys.exit(0 if chain.ok else 3)


def _acknowledge(chain: Chain, keys: tuple[str, ...]) -> None:
    negotiable = {finding.key: finding for finding in chain.findings if finding.key}
    if unknown := [key for key in keys if key != "all" and key not in negotiable]:
        raise HandoverError(f"no loss here has the key {unknown[0]}: see the keys with `check-hops` alone")
    chain.acknowledge([finding for key, finding in negotiable.items() if key in keys or "all" in keys])


def _show_tables(chain: Chain) -> None:
    hops = [report.hop_row(place, hop) for place, hop in enumerate(chain.hops)]
    columns = [one for one in zip(report.HOP_COLUMNS, *hops, strict=True) if any(one[1:])]
    # Padded by hand: a table would wrap each time at 80 columns.
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    show("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))
    rows = []
    for finding in [finding for finding in chain.findings if not finding.acknowledged][:_MOST_ROWS]:
        parts = [finding.text, finding.now and f"now: {finding.now}", finding.why and f"({finding.why})"]
        told = "\n".join(report.safe(part, 300) for part in parts if part)
        rows.append([f"{finding.mark} {finding.word}", finding.hop, told, finding.key])
    if rows:
        show("")
        show_table(("change", "hop", "statement", "key"), rows)
    more = f" (the first {_MOST_ROWS} are shown; --json has all)" if len(rows) == _MOST_ROWS else ""
    show(f"\n{report.verdict(chain)}{more}")
