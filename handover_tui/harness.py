"""Synthetic tasks with known answers, which measure what a handover loses.

The four names here are public. Each returns what `handover-tui harness NAME --json` prints.
"""

from handover_tui.stats.gauss_harness import gauss
from handover_tui.stats.harnesses import bern, cell, sep

__all__ = ["bern", "cell", "gauss", "sep"]
