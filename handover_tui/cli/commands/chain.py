from pathlib import Path

import click

from handover_tui.cli.common import PATH, show, store_option, subcommand
from handover_tui.cli.inputs import judge_options, settings
from handover_tui.compare.chain import load_chain
from handover_tui.system.terminal import require_terminal


@subcommand("chain", "Across hops", "chain .handover/my-task", "chain --git HANDOFF.md")
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--git", "git_file", type=PATH, metavar="FILE", help="Take the hops from this file's history.")
@click.option("--since", metavar="REF", help="Judge only what was changed since this branch left REF.")
@judge_options
@store_option
def command(paths: tuple[Path, ...], git_file: Path | None, since: str | None, store: Path | None) -> None:
    """See on screen where each rule was kept, changed or lost.

    PATHS are records, notes or folders of them. In a script, use check-hops.
    """
    config = settings()
    chain = load_chain(paths, git_file=git_file, store=store, config=config, since=since)
    require_terminal()
    from handover_tui.app import run
    from handover_tui.screens.chain import ChainScreen

    opened: list[ChainScreen] = []

    def first_screen() -> ChainScreen:
        opened.append(ChainScreen(chain))
        return opened[0]

    run(first_screen, config)
    if opened and opened[0].restorer.path:
        show(f"What you restored is in a draft. Review it with:\n  {opened[0].restorer.review_command}")
