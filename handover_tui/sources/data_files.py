"""Moved: import these from their new place."""

from handover_tui.record.blocks import with_data

__all__ = ["with_data"]
