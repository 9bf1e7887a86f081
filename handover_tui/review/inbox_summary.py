"""Moved to `summary` and `handoff`."""

from pathlib import Path

from handover_tui.review import handoff
from handover_tui.review.desk import Desk, Setup
from handover_tui.review.handoff import is_quick_to_open as is_quick_to_open
from handover_tui.review.summary import *  # noqa: F403
from handover_tui.system.config import Config


def open_desk(path: Path, root: Path, config: Config, reviewer: str, pick: str | None = None) -> Desk:
    source = handoff.open_handoff(path, root, config, reviewer, pick).source
    return Desk(Setup(source, source.draft, root, reviewer, config.tokenizer))
