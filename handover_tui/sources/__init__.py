"""Any file in, a draft out."""

from handover_tui.sources.loading import load
from handover_tui.sources.source import ExcerptLine, SeveralConversationsError, Source

__all__ = ["ExcerptLine", "SeveralConversationsError", "Source", "load"]
