"""The errors that users see. A message names the place, the cause and the cure."""

from collections.abc import Callable
from pathlib import Path

Tell = Callable[[str], object]
"""Takes a notice for the person, about something that is no error."""


def tell_nobody(notice: str) -> None:
    pass


class HandoverError(Exception):
    """Input that can't be read, or a request that would lose or misstate something."""

    exit_code = 2


class InvalidRecordError(HandoverError):
    """A record that fails one of the ten checks."""

    exit_code = 3


def without_from_option(error: HandoverError) -> str:
    """The message, with a cure that works where `--from` does not apply to the file."""
    return str(error).replace("add --from text", "save it as a .md file that starts with a heading")


def cause_of(error: BaseException) -> str:
    """Any error as one safe message: ours in full, and any other by its type and place alone.

    Another library's message may quote anything, in a form that no mask for secrets knows.
    """
    import traceback

    if isinstance(error, HandoverError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    reason = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    return f"{type(error).__name__}{reason} at {places}"
