"""Moved to `compare.findings`."""

from handover_tui.compare.findings import Finding as Finding
