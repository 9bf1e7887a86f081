"""Styled text as (text, tone) pairs. Nothing here is read as markup, and controls are made visible."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rich import get_console
from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual.content import Content

from handover_tui.text.display import visible

Span = tuple[str, str]
"""A tone is a key of `TONES`, or several with spaces between."""

TONES = {
    "": "",
    "strong": "bold",
    "muted": "$foreground-muted",
    "quiet": "not bold $foreground-muted",
    "faint": "$border-blurred",
    "key": "bold $text-primary",
    "primary": "$text-primary",
    "secondary": "$text-secondary",
    "accent": "$text-accent",
    "ok": "$text-success",
    "amber": "$text-warning",
    "red": "$text-error",
    "alarm": "bold $text-error",
    "added": "bold underline $text-success",
    "removed": "bold strike $text-error",
    "struck": "strike $foreground-muted",
    "underlined": "underline",
    "found": "reverse",
}
MARKS = {"red": "✗", "amber": "!", "ok": "✓"}


def content(spans: Iterable[Span]) -> Content:
    return Content.assemble(
        *((visible(text), style_of(tone)) if tone else visible(text) for text, tone in spans)
    )


def style_of(tone: str) -> str:
    return " ".join(TONES[name] for name in tone.split())


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def fitted(left: Sequence[Span], right: Sequence[Span], width: int) -> list[Span]:
    """One line of exactly `width` cells. `left` is cut with `…` to leave room for `right`."""
    right = [(visible(text), tone) for text, tone in right]
    room = max(0, width - width_of(right) - bool(right))
    left = [(visible(text[: width * 4]).replace("\n", " ").replace("\t", " "), tone) for text, tone in left]
    line, spare = [], room - (width_of(left) > room)
    for text, tone in left:
        if cell_len(text) > spare:
            line.append((set_cell_size(text, max(0, spare)) + "…", tone))
            break
        line.append((text, tone))
        spare -= cell_len(text)
    return [*line, (" " * (width - width_of(line) - width_of(right)), ""), *right]


@lru_cache(1024)
def wrapped(spans: tuple[Span, ...], width: int) -> list[list[Span]]:
    """Lines of at most `width` cells."""
    shown = [(visible(text).replace("\t", "    "), tone) for text, tone in spans]
    if width_of(shown) <= width and not any("\n" in text for text, _ in shown):
        return [shown]
    # Tones ride along as style names, and are never resolved by Rich.
    whole = Text.assemble(*((text, f"tone:{tone}") for text, tone in shown))
    return [
        [(line.plain[span.start : span.end], str(span.style).removeprefix("tone:")) for span in line.spans]
        for line in whole.wrap(get_console(), max(8, width), overflow="fold")
    ]
