"""Statistics with a guarantee: blocks, their bounds, and the harnesses that measure them.

Nothing here knows of drafts or records; `record/blocks.py` joins the two. `model`, `guarantees`, `wording`
and `comparisons` load no numpy, so they are safe to import at start-up. Import the others where data is met.
"""
