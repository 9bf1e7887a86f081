import atexit
import contextlib
import gc
import os
import sys

import click

from handover_tui.agents.hook import DETACHED, log, log_path, run_hook
from handover_tui.cli.common import subcommand, warn
from handover_tui.outputs.hosts import HOSTS
from handover_tui.system.files import STDIN, read_bytes


@subcommand("hook", "Agents", "hook claude-code < event.json")
@click.argument("words", metavar="[claude-code|codex]", nargs=-1, type=click.UNPROCESSED)
def command(words: tuple[str, ...]) -> None:
    """Handle an agent host's event, given on standard input.

    `setup` installs it. It always exits 0. Run it in a terminal to see where it logs.
    """
    if sys.stdin is not None and sys.stdin.isatty():
        warn(f"this is for an agent host to run: see `handover-tui setup`. Its log is {log_path()}")
        return
    if any(word not in (*HOSTS, DETACHED) for word in words):
        log("hook", f"ignored arguments other than {' or '.join(HOSTS)}")
    # Text that fits Codex's limit, which is in bytes, fits the other too.
    host = next((HOSTS[word] for word in words if word in HOSTS), HOSTS["codex"])
    outcome = run_hook(lambda: read_bytes(STDIN), host, detached=DETACHED in words)
    try:
        sys.stdout.write(outcome.output)
        sys.stdout.flush()
    except (OSError, AttributeError):
        log(outcome.event, "the host did not take the output")
        outcome.finished = False
    if not outcome.finished:  # An orderly exit would wait for the stuck read, or try the write again.
        with contextlib.suppress(OSError, AttributeError):
            sys.stderr.flush()
        os._exit(0)
    atexit.register(gc.freeze)  # The host waits for the exit, so skip the last collection.


# A usage error exits 2, which a host takes as a veto of the compaction.
command.ignore_unknown_options = True
