"""Moved: import these from their new place."""

from handover_tui.text.models import Model, describe

__all__ = ["Model", "describe"]
