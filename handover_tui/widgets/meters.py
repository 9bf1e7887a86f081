"""The sizes of the record and the prompt that sign-off would write, against their limits."""

from itertools import product

from textual.content import Content
from textual.widget import Widget

from handover_tui.outputs.hosts import Host
from handover_tui.record.planner import Sizes
from handover_tui.record.tokenizers import ESTIMATE
from handover_tui.review.session import Review
from handover_tui.widgets.spans import Span, content, fitted, width_of

AMBER_FROM = 0.9
_EIGHTHS = " ▏▎▍▌▋▊▉"
_GAP = 2
_FORMS = ((12, False), (10, True), (6, True), (0, True))
"""The cells of a bar, and whether the words are brief."""
_UNITS = {"bytes": "B", "tokens": "tok", "bits": "bit"}
_FIGURE_TONES = {"ok": "strong", "amber": "amber", "red": "alarm"}
_VERDICTS: dict[str, list[Span]] = {"ok": [], "amber": [("! near", "amber")], "red": [("✗ over", "alarm")]}


def level(size: int, limit: int) -> str:
    if size > limit:
        return "red"
    return "amber" if size >= AMBER_FROM * limit else "ok"


def _bar(size: int, limit: int, cells: int, tone: str) -> list[Span]:
    if not cells:
        return []
    eighths = min(cells * 8, max(1, round(cells * 8 * size / max(limit, 1))))
    filled = "█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip()
    return [(filled, tone), ("░" * (cells - len(filled)) + " ", "faint")]


def _side_by_side(lefts: list[list[Span]], rights: list[list[Span]]) -> list[list[Span]]:
    width = max(map(width_of, lefts)) + _GAP
    return [
        [*left, (" " * (width - width_of(left)), ""), *right]
        for left, right in zip(lefts, rights, strict=True)
    ]


class Meters(Widget):
    """Bytes follow each edit at once. Tokens follow a moment later, and end in `…` until they do."""

    DEFAULT_CSS = """
    Meters { height: 2; padding: 0 1; text-wrap: nowrap; }
    """

    def __init__(self, review: Review, host: Host | None = None, *, host_blocks: bool = False) -> None:
        """The prompt is shown against the limit of `host`. With `host_blocks`, passing it blocks sign-off."""
        super().__init__()
        self.review, self.host, self._host_blocks = review, host, host_blocks

    def on_mount(self) -> None:
        self.review.listeners.append(self._redraw)

    def on_unmount(self) -> None:
        self.review.listeners.remove(self._redraw)

    def _redraw(self) -> None:
        self.refresh()

    @property
    def _stale(self) -> bool:
        return self.review.measures_revision != self.review.revision

    def _sizes(self) -> tuple[Sizes, Sizes]:
        """In bytes, and in the budget's unit."""
        review, measures = self.review, self.review.measures
        if measures and (review.read_only or not (self._stale or review.plan.counter.additive)):
            return measures.in_bytes, measures.in_unit
        return review.plan.in_bytes, review.plan.in_unit

    def render(self) -> Content:
        """Two lines of two meters, and remarks beside them, in the fullest form that fits."""
        width = self.size.width
        # Room is kept for the tokenizer's name, unless the screen is too narrow for it in any form.
        for kept, (cells, is_brief) in [
            *product([_GAP + len(self._counter()[-1])], _FORMS[:2]),
            *product([0], _FORMS),
        ]:
            act, ext, tot = (
                self._meter(name, cells, is_brief=is_brief) for name in ("b_act", "b_ext", "b_tot")
            )
            lines = _side_by_side([act, self._prompt(cells, is_brief=is_brief)], [ext, tot])
            if max(map(width_of, lines)) + kept <= width:
                break
        room = width - max(map(width_of, lines)) - _GAP
        remarks = [
            [(next((form for form in forms if len(form) <= room), ""), "muted")]
            for forms in (self._shares(), self._counter())
        ]
        if room > 0:
            lines = _side_by_side(lines, remarks)
        return Content("\n").join(content(fitted(line, (), width)) for line in lines)

    def _meter(self, name: str, cells: int, *, is_brief: bool) -> list[Span]:
        """The size in the budget's unit stands against the limit, and the other measures beside it."""
        budget, measures = self.review.header.budget, self.review.measures
        in_bytes, in_unit = self._sizes()
        size, limit = (
            getattr(in_unit, name),
            {"b_act": budget.active_limit, "b_tot": budget.limit_tot}.get(name),
        )
        tone = "ok" if limit is None else level(size, limit)
        against = "" if limit is None or (is_brief and name == "b_tot" and tone == "ok") else f" / {limit:,}"
        beside = self._beside(name, in_bytes, measures and measures.in_tokens)
        spans: list[Span] = [(f"{name} ", "strong")]
        if name == "b_act":
            spans += [(" ", ""), *_bar(size, budget.active_limit, cells, tone)]
        return [
            *spans,
            (f"{size:,}", _FIGURE_TONES[tone]),
            (f"{against} {_UNITS[budget.unit]} ", "muted"),
            (f"{beside}{'…' if self._stale else ' '}", "muted" if self._stale else ""),
            *_VERDICTS[tone],
        ]

    def _prompt(self, cells: int, *, is_brief: bool) -> list[Span]:
        measures, host = self.review.measures, self.host
        name: Span = ("prompt ", "strong")
        if measures is None:
            return [name, ("…", "muted")]
        if host is None:
            return [name, (f"{measures.prompt_bytes:,} B {self._tokens(measures.prompt_tokens, 0)}", "muted")]
        size = measures.prompt_for_host
        tone = level(size, host.limit)
        verdict = _VERDICTS[tone]
        if tone == "red" and not self._host_blocks:
            tone, verdict = "amber", [("! over", "amber")]
        unit = {"characters": "chars", "bytes": "B"}[host.unit] if is_brief else f"{host.unit} ({host.name})"
        return [
            name,
            *_bar(size, host.limit, cells, tone),
            (f"{size:,}", _FIGURE_TONES[tone]),
            (f" / {host.limit:,} {unit} ", "muted"),
            *verdict,
        ]

    def _beside(self, name: str, in_bytes: Sizes, in_tokens: Sizes | None) -> str:
        unit, size = self.review.header.budget.unit, getattr(in_bytes, name)
        tokens = self._tokens(getattr(in_tokens, name) if in_tokens else None, size)
        return {"bytes": tokens, "tokens": f"{size:,} B", "bits": f"{size:,} B {tokens}"}[unit]

    def _tokens(self, count: int | None, size: int) -> str:
        measures = self.review.measures
        estimated = measures is None or measures.tokenizer == ESTIMATE.name
        return f"{'≈' * estimated}{-(-size // 4) if count is None else count:,} tok"

    def _shares(self) -> list[str]:
        """Ever shorter forms, of which the first that fits is shown."""
        parts = self.review.plan.part_bytes
        shares = [f"{name} {size / sum(parts.values()):.0%}" for name, size in parts.items() if size]
        return [" · ".join(shares[:count]) for count in (4, 3, 2, 1)]

    def _counter(self) -> list[str]:
        measures = self.review.measures
        name = measures.tokenizer if measures else ESTIMATE.name
        name = "≈ bytes ÷ 4" if name == ESTIMATE.name else name[:24]
        return [f"tokens: {name}", name]
