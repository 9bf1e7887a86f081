import shutil
import tempfile
from pathlib import Path

import click

from handover_tui.cli.common import subcommand
from handover_tui.cli.inputs import settings
from handover_tui.cli.reviewing import report_export
from handover_tui.system.identity import default_reviewer
from handover_tui.system.terminal import require_terminal


@subcommand("demo", "Review", "demo", "demo support")
@click.argument("name", type=click.Choice(["coding", "audit", "support", "chain"]), default="coding")
def command(name: str) -> None:
    """Try it on a bundled example.

    coding is a note on its second day, audit a note against its agent's log, support a chat that a bot hands
    over, and chain four notes that lose a rule.
    """
    require_terminal()
    from handover_tui.app import run
    from handover_tui.review.sign_off import Exported
    from handover_tui.screens.demos import demo_screen

    config, folder = settings(), Path(tempfile.mkdtemp(prefix="handover-demo-"))
    screen = demo_screen(name, folder, config, default_reviewer(config, Path.cwd()))
    if isinstance(result := run(lambda: screen, config), Exported):
        report_export(result)
    elif result is None:
        shutil.rmtree(folder, ignore_errors=True)
