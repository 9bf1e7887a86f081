"""Moved."""

from handover_tui.compare.evidence import rerun
from handover_tui.judge.offline.claims import stated_outcome

__all__ = ["rerun", "stated_outcome"]
