import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from handover_tui.cli.common import PATH, json_option, show, show_json, store_option, subcommand
from handover_tui.cli.inputs import input_options, load_input, settings
from handover_tui.judge.model.rehearsal import TOPICS, Rehearsal
from handover_tui.record.writer import plan_draft, preview
from handover_tui.review.rehearsal import rehearse_record, rehearsing_judge
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line


@subcommand("rehearse", "Review", "rehearse HANDOFF.md --judge claude")
@click.argument("file", type=PATH)
@input_options
@store_option
@json_option
def command(file: Path, format_name: str | None, pick: str | None, store: Path | None, as_json: bool) -> None:
    """Show what a fresh model understands from a handoff's prompt.

    Exits 3 if it missed or misread a rule.
    """
    config = settings()
    judge = rehearsing_judge(config)
    source = load_input(file, format_name, pick, store=store, config=config, judge=judge)
    checked = (
        source.record.require_valid(HandoverError) if source.record else preview(plan_draft(source.draft))
    )
    rehearsal = rehearse_record(checked, config)
    if as_json:
        show_json(rehearsal.to_json())
    else:
        show("\n".join(_lines(rehearsal)))
    sys.exit(0 if rehearsal.ok else 3)


def _lines(rehearsal: Rehearsal) -> Iterator[str]:
    yield f"What {rehearsal.judge} understood from the prompt alone, in its own words:"
    for topic, points in groupby(rehearsal.points, key=lambda point: point.topic):
        yield f"\n{TOPICS[topic]}"
        for point in points:
            yield f"  {point.text}"
            if point.line:
                yield f"    line {point.line}: {one_line(point.cited, 90)}"
    yield ""
    for each in rehearsal.missed:
        yield f"{'?' if each.fate == 'unsure' else '✗'} {each.problem}: {one_line(each.rule, 400)}"
        if each.understood:
            yield f"    it said: {each.understood}"
    if not rehearsal.rules:
        yield "The record has no rules to check."
        return
    said_back = (
        f"It said back {rehearsal.rules - len(rehearsal.missed)} of {counted(rehearsal.rules, 'rule')}."
    )
    yield said_back if rehearsal.missed else f"✓ {said_back}"
