import math
import re
from pathlib import Path

import click

from handover_tui.cli.common import PATH, json_option, show, show_json, subcommand, wants_json, warn
from handover_tui.record.reading import read_record
from handover_tui.system.errors import HandoverError, InvalidRecordError
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask

# The rest concern the store and the tokenizer, and a prediction needs only the record.
_NEEDED_CHECKS = ("schema", "exact_recoverability", "numerical_dimensions", "guarantee_grade", "precondition")


@subcommand("predict", "Statistics", "predict record.json --x 0.5,0.5")
@click.argument("record", type=PATH)
@click.option(
    "--x", "x", required=True, metavar="NUMBERS", help="The input, with commas between its numbers."
)
@click.option("--block", metavar="ID", help="Which block, if several take this input.")
@json_option
def command(record: Path, x: str, block: str | None, as_json: bool) -> None:
    """Predict from a record's statistics alone."""
    from handover_tui.stats.guarantees import columns
    from handover_tui.stats.prediction import predict
    from handover_tui.stats.wording import block_summary

    point, checked = _numbers(x), read_record(record)
    for result in checked.report.results:
        if result.check in _NEEDED_CHECKS and not result.ok:
            raise InvalidRecordError(f"{checked.name} fails {result.check}: {result.messages[0]}")
    prediction = predict(checked.record.S_stat, point, block)
    for warning in prediction.warnings:
        warn(warning)
    if wants_json(as_json):
        show_json(prediction.to_json())
        return
    lines = [f"mean      {prediction.mean:.10g}"]
    if prediction.variance is not None:
        lines.append(f"variance  {prediction.variance:.10g}")
    if names := columns(prediction.block):
        given = ", ".join(f"{name} = {value:g}" for name, value in zip(names, point, strict=False))
        lines.append(f"of        {one_line(mask(f'{names[-1]} at {given}'), 200)}")
    show("\n".join([*lines, f"from      {block_summary(prediction.block)}"]))


def _numbers(text: str) -> list[float]:
    plain = text.strip().strip("[]()").replace("\u2212", "-").strip()
    # Where semicolons separate the numbers, a comma is a decimal mark.
    words = plain.replace(",", ".").split(";") if ";" in plain else re.split(r"\s*,\s*|\s+", plain)
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise HandoverError(
            f"--x `{one_line(text, 60)}` is not a list of finite numbers; write it as 0.5,0.5"
        )
    return numbers
