"""The user's terminal: its keyboard, its editor and its clipboard."""

import contextlib
import os
import sys

import click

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


def edit_externally(text: str, editor: str = "") -> str:
    """The text as the user's editor leaves it. Without `editor`, that is $VISUAL or $EDITOR."""
    try:
        edited = click.edit(f"{text}\n", editor or None, extension=".md")
    except (click.ClickException, OSError, ValueError) as error:
        raise HandoverError(f"{error}; nothing was changed") from None
    return text if edited is None else edited.removesuffix("\n")


def copy_natively(text: str) -> None:
    """For terminals that ignore the escape sequence for copying. Over SSH, only that sequence works."""
    import pyperclip

    with contextlib.suppress(pyperclip.PyperclipException, OSError):
        pyperclip.copy(text)
