"""Moved."""

from handover_tui.compare.tracing import duplicates as near_duplicates

__all__ = ["near_duplicates"]
