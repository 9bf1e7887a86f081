"""Moved: import this from its new place."""

from handover_tui.record.sizes import SizeCounter

Ruler = SizeCounter
