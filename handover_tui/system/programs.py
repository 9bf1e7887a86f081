"""Running a program that the user chose: text in, text out, within a time limit."""

import atexit
import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import partial
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")
_POLL_SECONDS = 0.1


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def complaint(self) -> str:
        """The last line that it wrote to standard error."""
        return self.err.strip().rpartition("\n")[2]


def run_program(
    command: str | list[str],
    text: str,
    timeout: float,
    *,
    cancelled: threading.Event | None = None,
    folder: str | None = None,
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """A string is run by the shell. Raises as `wait_for` does, after stopping all that it started."""
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        cwd=folder,
        env={**os.environ, **(variables or {})},
        start_new_session=True,
    )
    stop = atexit.register(partial(_stop, child))  # The screen may quit while a thread waits here.
    try:
        out, err = wait_for(lambda: child.communicate(text.encode("utf-8", "replace")), timeout, cancelled)
    finally:
        atexit.unregister(stop)
        stop()
    return Finished(child.returncode, out.decode(errors="replace"), err.decode(errors="replace"))


def wait_for(work: Callable[[], Result], timeout: float, cancelled: threading.Event | None = None) -> Result:
    """The result of `work`. Raises TimeoutError when time is up, and InterruptedError once `cancelled`.

    A socket's or a pipe's own timeout bounds neither a name lookup nor a peer that drips bytes.
    """
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    deadline = time.monotonic() + timeout
    threading.Thread(target=run, daemon=True).start()
    while not wait([future], min(timeout, _POLL_SECONDS)).done:
        if cancelled and cancelled.is_set():
            raise InterruptedError
        if time.monotonic() >= deadline:
            raise TimeoutError("timed out")
    return future.result()


def _stop(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is not None:
        return
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
