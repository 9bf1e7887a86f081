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
from handover_tui.cli.gates import gate_options, remember, side_by_side
from handover_tui.cli.inputs import judge_options, settings
from handover_tui.compare import report
from handover_tui.compare.chain import Chain, load_chain
from handover_tui.compare.findings import Finding

_MOST_ROWS = 200


@subcommand(
    "check-hops",
    "Across hops",
    "check-hops 0.json 1.json 2.json",
    "check-hops --git HANDOFF.md --format markdown",
)
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--git", "git_file", type=PATH, metavar="FILE", help="Take the hops from this file's history.")
@click.option("--since", metavar="REF", help="Judge only what was changed since this branch left REF.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown"]),
    help="Default: text on a terminal, JSON to a pipe.",
)
@gate_options
@judge_options
@store_option
@json_option
def command(
    paths: tuple[Path, ...],
    git_file: Path | None,
    since: str | None,
    form: str | None,
    accepted: tuple[str, ...],
    lost: tuple[str, ...],
    strict: bool,
    store: Path | None,
    as_json: bool,
) -> None:
    """Check that records or notes lose no rule from hop to hop.

    PATHS are records, notes or folders of them. Exits 3 if a clear rule was reversed, dropped or weakened,
    the chain is broken, or part of it was not read.
    """
    chain = load_chain(paths, git_file=git_file, store=store, config=settings(), since=since)
    if remember(chain.root, chain.findings, accepted, lost):
        chain.read_answers()
    if form == "markdown":
        show(report.as_markdown(chain))
    elif form == "json" or (form is None and wants_json(as_json)):
        show_json(report.as_json(chain, strict=strict))
    else:
        _show_tables(chain, strict)
    sys.exit(0 if chain.passes(strict=strict) else 3)


def _show_tables(chain: Chain, strict: bool) -> None:
    hops = [report.hop_row(place, hop) for place, hop in enumerate(chain.hops)]
    columns = [one for one in zip(report.HOP_COLUMNS, *hops, strict=True) if any(one[1:])]
    # Padded by hand: a table would wrap each time at 80 columns.
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    show("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))
    rows: list[list[object]] = []
    certain = [one for one in chain.findings if not one.acknowledged and one.problem != "unsure"]
    for findings, section in report.grouped(certain[:_MOST_ROWS]):
        change = [f"{findings[0].mark} {findings[0].word}", findings[0].hop]
        if section:
            rows.append([*change, f"{len(findings)} entries of “{report.safe(section, 100)}”:", ""])
            rows += [["", "", f"- {report.safe(one.text, 100)}", one.key] for one in findings]
        else:
            rows.append([*change, _told(findings[0], chain), findings[0].key])
    if rows:
        show("")
        show_table(("change", "hop", "statement", "key"), rows)
    more = f" (the first {_MOST_ROWS} are shown; --json has all)" if certain[_MOST_ROWS:] else ""
    more += "; --strict fails on these" if chain.ok and not chain.passes(strict=strict) else ""
    side_by_side(chain.unsure)
    if not chain.unsure:
        show("")
    show(f"{report.verdict(chain)}{more}")


def _told(finding: Finding, chain: Chain) -> str:
    why = f"{chain.judge.name}: {finding.why}".strip(": ") if finding.by == "model" else finding.why
    parts = [finding.text, finding.now and f"now: {finding.now}", why and f"({why})"]
    return "\n".join(report.safe(part, 300) for part in parts if part)
