"""Moved: import these from their new place."""

from handover_tui.record.blocks import block_facts
from handover_tui.stats.wording import block_lines, block_summary

__all__ = ["block_facts", "block_lines", "block_summary"]
