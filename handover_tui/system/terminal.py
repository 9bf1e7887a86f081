"""The user's terminal: its keyboard and its clipboard."""

import os
import shutil
import subprocess
import sys

from handover_tui.system.errors import HandoverError

_NO_TERMINAL = "this needs a terminal; in a script, use `handover-tui write`, `note` or `check-hops`"


def require_terminal() -> None:
    """Call after any piped input was read: standard input is then pointed at the keyboard."""
    # The screen is drawn on standard error, which leaves standard output free for a pipe.
    if sys.stderr is None or not sys.stderr.isatty():
        raise HandoverError(_NO_TERMINAL)
    if sys.stdin is not None and sys.stdin.isatty():
        return
    try:
        os.dup2(os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR), 0)
    except OSError:
        raise HandoverError(_NO_TERMINAL) from None


def _command() -> list[str] | None:
    commands = [
        (sys.platform == "darwin", ["pbcopy"]),
        (sys.platform == "win32", ["clip"]),
        ("WAYLAND_DISPLAY" in os.environ, ["wl-copy"]),
        ("DISPLAY" in os.environ, ["xclip", "-selection", "clipboard"]),
        ("DISPLAY" in os.environ, ["xsel", "--clipboard", "--input"]),
    ]
    return next((command for applies, command in commands if applies and shutil.which(command[0])), None)


def copy_natively(text: str) -> bool:
    if (command := _command()) is None:
        return False
    data = text.encode("utf-16" if command == ["clip"] else "utf-8")
    try:
        done = subprocess.run(
            command, input=data, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=2
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
