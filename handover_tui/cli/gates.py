"""What `audit` and `check-hops` share: answers to findings, `--strict`, and the table of unsure items."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from handover_tui.cli.common import show, show_table
from handover_tui.compare.acknowledgements import Acknowledgements
from handover_tui.compare.findings import Finding
from handover_tui.compare.report import safe

Function = TypeVar("Function", bound=Callable[..., object])
_MOST_ROWS = 100


def gate_options(function: Function) -> Function:
    """Adds the `accepted`, `lost` and `strict` arguments."""
    accept = click.option(
        "--acknowledge",
        "accepted",
        multiple=True,
        metavar="KEY",
        help="Accept this finding for good, or take this unsure item as carried. KEY may be `all`.",
    )
    lost = click.option(
        "--lost", multiple=True, metavar="KEY", help="Take this unsure item as lost, for good."
    )
    strict = click.option("--strict", is_flag=True, help="Exit 3 on unsure items and warnings too.")
    return accept(lost(strict(function)))


def remember(root: Path, findings: Sequence[Finding], accepted: Sequence[str], lost: Sequence[str]) -> bool:
    """Returns whether there was an answer to remember."""
    Acknowledgements(root).answer_keys(findings, accepted, "accepted")
    Acknowledgements(root).answer_keys(findings, lost, "lost")
    return bool(accepted or lost)


def side_by_side(unsure: Sequence[Finding]) -> None:
    if not unsure:
        return
    rows = [
        [
            finding.key,
            f"{safe(finding.text, 300)}\n({safe(finding.ref)}: {safe(finding.why, 200)})",
            "\n".join(f"{safe(one.text, 300)} ({safe(one.ref)})" for one in finding.nearest) or "none",
        ]
        for finding in unsure[:_MOST_ROWS]
    ]
    show("")
    show_table(("key", "? unsure", "nearest passages"), rows)
    more = f" The first {_MOST_ROWS} are shown; --json has all." if unsure[_MOST_ROWS:] else ""
    show(f"Settle one with --acknowledge KEY if it is carried, or with --lost KEY.{more}\n")
