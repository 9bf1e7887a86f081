"""Behind the home screen: watching the folders, and reading the items that come into view."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

from handover_tui.project.inbox import File
from handover_tui.project.listing import Listed, Place
from handover_tui.review.summary import Summary, summarize
from handover_tui.screens.base import ActionScreen, in_background
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError

# Polled, because a shared folder sends no events for what other machines write.
POLL_SECONDS = 1.0
# A running agent's log changes all the time. Reading it again may take a twentieth of a core.
_REST_FACTOR = 20
_LARGE_BYTES = 100_000


class HomeMonitor:
    def __init__(
        self,
        screen: ActionScreen[Any],
        place: Place,
        reviewer: str,
        wanted: Callable[[], Iterator[Listed]],
        *,
        on_listed: Callable[[], None],
        on_read: Callable[[], None],
    ) -> None:
        self.screen, self.place, self._reviewer = screen, place, reviewer
        self._wanted, self._on_listed, self._on_read = wanted, on_listed, on_read
        self.waiting: list[Listed] = []
        self.nearby: list[Listed] = []
        self.tasks: list[Listed] = []
        self.listed = False
        """Whether all three lists are known yet."""
        self.problem = ""
        self.summaries: dict[Path, Summary] = {}
        """While a changed file is read again, its last summary stands."""
        self._read_as: dict[Path, tuple[File, float]] = {}
        """The version that was read, and when a newer one may be."""
        self._listing = self._reading = False
        self._version = 0

    def start(self) -> None:
        self.list_waiting()
        self.poll()
        self.screen.set_interval(POLL_SECONDS, self.poll)

    def list_waiting(self) -> None:
        """At once, for a change that the person made. It overrules a listing that is under way."""
        self._version += 1
        self.waiting, self.problem = self._waiting()
        self._on_listed()

    def list_again(self) -> None:
        self.tasks = self.place.tasks()
        self.list_waiting()

    def _waiting(self) -> tuple[list[Listed], str]:
        try:
            return self.place.waiting(), ""
        except HandoverError as error:
            return [], str(error)

    def poll(self) -> None:
        if not self._listing and (self.screen.is_active or not self.listed):
            self._listing = True
            self.screen.run_worker(cast("Any", self._list))

    async def _list(self) -> None:
        version, place = self._version, self.place
        found = await in_background(lambda: (self._waiting(), place.notes_and_logs(), place.tasks()))
        self._listing = False
        if version == self._version:
            (self.waiting, self.problem), self.nearby, self.tasks = found
            self.listed = True
            present = {item.file.path for item in (*self.waiting, *self.nearby, *self.tasks)}
            for path in self.summaries.keys() - present:
                del self.summaries[path]
                self._read_as.pop(path, None)
            self._on_listed()

    def summary_of(self, item: Listed) -> Summary | None:
        if self._is_due(item):
            self.read_on()
        return self.summaries.get(item.file.path)

    def _is_due(self, item: Listed) -> bool:
        file, due = self._read_as.get(item.file.path, (None, 0.0))
        return file != item.file and time.monotonic() >= due

    def read_again(self) -> None:
        self._read_as.clear()

    def read_on(self) -> None:
        if not self._reading and self.screen.is_active:
            self._reading = True
            self.screen.run_worker(cast("Any", self._read))

    async def _read(self) -> None:
        screen = self.screen
        while screen.is_active and (item := next(filter(self._is_due, self._wanted()), None)):
            start, file = time.monotonic(), item.file
            self.summaries[file.path] = await in_background(partial(self._summarize, file, screen.config))
            now = time.monotonic()
            self._read_as[file.path] = (file, now + _REST_FACTOR * (now - start) * (file.size > _LARGE_BYTES))
            self._on_read()
        self._reading = False

    def _summarize(self, file: File, config: Config) -> Summary:
        try:
            return summarize(file, self.place.root, config, self._reviewer)
        except Exception as error:  # Anyone can put a file in a queue, and no file may take the screen down.
            return Summary(problem=f"reading it failed ({type(error).__name__})")
