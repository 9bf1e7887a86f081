"""How much text each agent host lets into a new context."""

from collections.abc import Callable
from typing import NamedTuple


class Host(NamedTuple):
    name: str
    limit: int
    unit: str
    size: Callable[[str], int]


HOSTS = {
    host.name: host
    for host in (
        # Claude Code measures a JavaScript string, in which a character past U+FFFF counts twice.
        Host("claude-code", 10_000, "characters", lambda text: len(text.encode("utf-16-le")) // 2),
        Host("codex", 10_000, "bytes", lambda text: len(text.encode())),
    )
}
DEFAULT_HOST = HOSTS["claude-code"]
"""Whose limit the review measures the prompt against, unless it is given a target."""
