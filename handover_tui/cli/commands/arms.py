import sys
from pathlib import Path

import click

from handover_tui.cli.common import PATH, json_option, show, show_json, show_table, subcommand, wants_json
from handover_tui.record.reading import read_json
from handover_tui.stats.comparisons import BASELINES, check_arms
from handover_tui.system.errors import HandoverError, InvalidRecordError
from handover_tui.system.files import display_name


@subcommand("arms", "Statistics", "arms table.json --tolerance 0.05")
@click.argument("table", type=PATH)
@click.option("--tolerance", default=0.02, show_default=True, help="How far b_tot may be below the largest.")
@json_option
def command(table: Path, tolerance: float, as_json: bool) -> None:
    """Check that the arms of a comparison had the same memory.

    TABLE is {"arms": [{"arm": "A2", "b_act": 1000, "b_ext": 0, "unit": "bytes"}, ...]}.
    The baselines A0 (no record) and A1 (the full context) are exempt.
    """
    if not 0 <= tolerance <= 1:
        raise HandoverError("--tolerance is a fraction from 0 to 1, such as 0.02")
    report = check_arms(read_json(table), display_name(table), tolerance)
    if wants_json(as_json):
        show_json(report)
    else:
        sizes = ("b_act", "b_ext", "b_tot")
        rows = [
            (
                arm["arm"],
                *(f"{arm[size]:,}" for size in sizes),
                arm["unit"],
                "exempt" if arm["arm"] in BASELINES else "",
            )
            for arm in report["arms"]
        ]
        show_table(("arm", *sizes, "unit", ""), rows)
        show("\n".join(f"✗ {problem}" for problem in report["problems"]) or "✓ the arms are matched")
    if not report["ok"]:
        sys.exit(InvalidRecordError.exit_code)
