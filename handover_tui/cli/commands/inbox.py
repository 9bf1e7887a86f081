import sys
from pathlib import Path

import click

from handover_tui.cli.common import PATH, json_option, show, show_json, subcommand
from handover_tui.cli.inputs import settings
from handover_tui.project.listing import Place
from handover_tui.project.records import shown_path
from handover_tui.system.config import Config
from handover_tui.system.identity import default_reviewer
from handover_tui.system.terminal import require_terminal
from handover_tui.text.display import counted, one_line


@subcommand("inbox", "Review", "inbox", "inbox /srv/escalations")
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@click.option("--reviewer", help="Who signs. Default: from the config, git, or the login name.")
@json_option
def command(folder: Path | None, reviewer: str | None, as_json: bool) -> None:
    """See what is waiting for review, and work through it.

    DIR is a queue, such as a team's shared folder. Default: .handover/inbox. Without a terminal, the
    waiting items are printed.
    """
    place, config = Place.of(folder), settings()
    reviewer = (reviewer or default_reviewer(config, place.root)).encode("utf-8", "replace").decode()
    reviewer = " ".join(reviewer.split())
    if as_json or not sys.stdout.isatty():
        _print_waiting(place, config, reviewer, as_json)
        return
    require_terminal()
    from handover_tui.app import run
    from handover_tui.screens.home import HomeScreen

    signed: list[Path] = []
    run(lambda: HomeScreen(place, reviewer, signed), config)
    for path in signed:
        show(f"signed off: {shown_path(path)}")


def _print_waiting(place: Place, config: Config, reviewer: str, as_json: bool) -> None:
    from handover_tui.review.summary import summarize

    found = [(item, summarize(item.file, place.root, config, reviewer)) for item in place.waiting()]
    if as_json:
        show_json([
            {
                "path": shown_path(item.file.path),
                "age_seconds": int(item.seconds_old),
                "goal": summary.goal,
                "blockers": summary.blockers,
                "warnings": summary.warnings,
                "unsure": summary.unsure,
                "unseen": summary.unseen,
                "customer": summary.customer or None,
                "ticket": summary.ticket or None,
                "request": summary.request or None,
                "problem": summary.problem or summary.unread or None,
            }
            for item, summary in found
        ])  # fmt: skip
        return
    for item, summary in found:
        state = "not read" if summary.problem or summary.unread else counted(len(summary.blockers), "blocker")
        if summary.unsure and not summary.blockers:
            state = f"{summary.unsure:,} unsure"
        case = filter(None, (summary.customer, summary.ticket, summary.request or summary.goal))
        about = one_line(summary.problem or summary.unread or " · ".join(case), 100)
        show(f"{item.age:>4}  {state:<11} {one_line(shown_path(item.file.path))}  {about}")
        for warning in summary.warnings:
            show(f"{'':>4}  ! {one_line(warning, 100)}")
    if not found:
        show(f"Nothing is waiting in {shown_path(place.folder)}.")
