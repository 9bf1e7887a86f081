"""Moved to `edits`."""

from handover_tui.review.edits import *  # noqa: F403
