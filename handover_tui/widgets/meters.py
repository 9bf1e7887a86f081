"""The sizes of the record that sign-off would write, against its limits."""

from textual.content import Content
from textual.widget import Widget

from handover_tui.outputs.hosts import Host
from handover_tui.record.planner import Sizes
from handover_tui.record.tokenizers import ESTIMATE
from handover_tui.review.session import Review
from handover_tui.widgets.spans import Span, content, fitted, width_of

AMBER_FROM = 0.9
_EIGHTHS = " ▏▎▍▌▋▊▉"


def level(size: int, limit: int) -> str:
    if size > limit:
        return "red"
    return "amber" if size >= AMBER_FROM * limit else "ok"


def _bar(size: int, limit: int, cells: int) -> list[Span]:
    eighths = min(cells * 8, max(1, round(cells * 8 * size / max(limit, 1))))
    filled = "█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip()
    return [(filled, level(size, limit)), ("░" * (cells - len(filled)), "faint")]


class Meters(Widget):
    """Bytes follow each edit at once. Tokens follow a moment later, and end in `…` until they do."""

    DEFAULT_CSS = """
    Meters { height: 3; padding: 0 1; text-wrap: nowrap; }
    """

    def __init__(self, review: Review, host: Host | None = None) -> None:
        super().__init__()
        self.review, self.host = review, host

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
        budget, measures = self.review.header.budget, self.review.measures
        in_bytes, in_unit = self._sizes()
        limits = {"b_act": budget.active_limit, "b_ext": None, "b_tot": budget.limit_tot}
        unit = {"bytes": "B", "tokens": "tok", "bits": "bit"}[budget.unit]
        # The budget's unit stands against the limit; the other measures stand beside it.
        figures = {name: f"{getattr(in_unit, name):,}" for name in limits}
        against = {
            name: f" / {limit:,} {unit}" if limit is not None else f" {unit}"
            for name, limit in limits.items()
        }
        beside = {name: self._beside(name, in_bytes, measures and measures.in_tokens) for name in limits}
        columns = [max(map(len, column.values())) for column in (figures, against, beside)]
        width = self.size.width
        cells = 24 if width >= 130 else 18 if width >= 100 else 10
        notes = {"b_act": self._shares(), "b_ext": self._prompt(), "b_tot": self._counter()}
        lines = []
        for name, limit in limits.items():
            size = getattr(in_unit, name)
            tone = "ok" if limit is None else level(size, limit)
            left: list[Span] = [
                (f"{name} ", "strong"),
                *([(" " * cells, "")] if limit is None else _bar(size, limit, cells)),
                (f" {figures[name]:>{columns[0]}}", {"ok": "strong", "amber": "amber", "red": "alarm"}[tone]),
                (f"{against[name]:<{columns[1]}}", "muted"),
                (
                    f"  {beside[name]:>{columns[2]}}{'…' if self._stale else ' '}  ",
                    "muted" if self._stale else "",
                ),
                *{"ok": [], "amber": [("! near  ", "amber")], "red": [("✗ over  ", "alarm")]}[tone],
            ]
            note = next((note for note in notes[name] if width_of(left + note) <= width), notes[name][-1])
            lines.append(content(fitted(left + note, (), width)))
        return Content("\n").join(lines)

    def _beside(self, name: str, in_bytes: Sizes, in_tokens: Sizes | None) -> str:
        unit, size = self.review.header.budget.unit, getattr(in_bytes, name)
        tokens = self._tokens(getattr(in_tokens, name) if in_tokens else None, size)
        return {"bytes": tokens, "tokens": f"{size:,} B", "bits": f"{size:,} B {tokens}"}[unit]

    def _tokens(self, count: int | None, size: int) -> str:
        measures = self.review.measures
        estimated = measures is None or measures.tokenizer == ESTIMATE.name
        return f"{'≈' * estimated}{-(-size // 4) if count is None else count:,} tok"

    def _shares(self) -> list[list[Span]]:
        """Ever shorter forms, of which the first that fits is shown."""
        parts = self.review.plan.part_bytes
        shares = [f"{name} {size / sum(parts.values()):.0%}" for name, size in parts.items()]
        return [[(" · ".join(shares[:count]), "muted")] for count in (4, 3, 1, 0)]

    def _prompt(self) -> list[list[Span]]:
        measures = self.review.measures
        if measures is None:
            return [[]]
        size: list[Span] = [(f"prompt {measures.prompt_bytes:,} B", "muted")]
        tokens = (f" · {self._tokens(measures.prompt_tokens, 0)}", "muted")
        if self.host is None:
            return [[*size, tokens], size]
        tone = level(measures.prompt_for_host, self.host.limit)
        used = f"prompt {measures.prompt_for_host:,} / {self.host.limit:,}"
        capped: list[Span] = [(f"✗ over: {used}" if tone == "red" else used, tone)]
        return [[*capped, (f" {self.host.unit} for {self.host.name}", "muted"), tokens], capped]

    def _counter(self) -> list[list[Span]]:
        measures = self.review.measures
        name = measures.tokenizer if measures else ESTIMATE.name
        name = "≈ bytes ÷ 4" if name == ESTIMATE.name else name[:24]
        return [[(f"tokens: {name}", "muted")], [(name, "muted")]]
