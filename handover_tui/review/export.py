"""Moved to `sign_off`."""

from handover_tui.review.sign_off import *  # noqa: F403
