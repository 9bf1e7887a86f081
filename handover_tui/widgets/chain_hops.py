"""A chain's hops in a line, each with its verdict and a bar of its sizes."""

from collections import Counter
from collections.abc import Callable

from textual import events
from textual.message import Message
from textual.strip import Strip

from handover_tui.compare.chain import Chain
from handover_tui.compare.findings import Finding
from handover_tui.compare.hops import short_names
from handover_tui.compare.report import hop_row
from handover_tui.text.display import counted, one_line
from handover_tui.widgets.lines import Lines
from handover_tui.widgets.spans import Span, fitted, width_of

_NARROWEST, _WIDEST = 18, 30
_LEVELS = "▁▂▃▄▅▆▇█"
_CUTS = ("broken_link", "gap", "fork")
_PLOTTED = 16


def window(chosen: int, count: int, room: int) -> range:
    """As many hops as there is room for, around the chosen one."""
    start = max(0, min(chosen - room // 2, count - room))
    return range(start, min(count, start + room))


class HopLine(Lines, can_focus=False):
    DEFAULT_CSS = """
    HopLine { height: 5; padding: 0 1; overflow-y: hidden; }
    """

    class Picked(Message):
        def __init__(self, hop: int) -> None:
            super().__init__()
            self.hop = hop

    def __init__(self, chain: Chain) -> None:
        super().__init__(id="hops")
        self._chain, self._chosen = chain, 0
        self._findings: dict[int, list[Finding]] = {}
        self._names = short_names(chain.hops)
        self._largest = Counter[str]()
        for sizes in filter(None, (hop.sizes for hop in chain.hops)):
            self._largest[sizes.unit] = max(self._largest[sizes.unit], sizes.b_tot, 1)

    def show(self, chosen: int) -> None:
        self._chosen, self._findings = chosen, {}
        for finding in self._chain.findings:
            self._findings.setdefault(finding.hop, []).append(finding)
        _, name, state, by, time, *sizes = hop_row(chosen, self._chain.hops[chosen])
        facts = " · ".join(filter(None, (name, state, by, time)))
        shown, count = self._layout()[0], len(self._chain.hops)
        hidden = f" · ← {shown.start} more" * bool(shown.start)
        hidden += f" · {count - shown.stop} more →" * (shown.stop < count)
        title = [(f"Hop {chosen}", "key"), (f" · {facts}", "")]
        title += [(hidden, "muted")] * (width_of(title) + len(hidden) < self.size.width - 2)
        self.set_titles(title, self._plots(sizes))
        self.refresh()

    def _plots(self, chosen_sizes: list[str]) -> list[Span]:
        """Each size along the whole chain, all three on one scale, and its value at the chosen hop."""
        spans: list[Span] = []
        count = len(self._chain.hops)
        room = min(count, _PLOTTED if self.size.width > 100 else 7)
        stretches = [range(count * at // room, count * (at + 1) // room) for at in range(room)]
        for at, (name, tone) in enumerate(
            (("b_act", "primary"), ("b_ext", "accent"), ("b_tot", "secondary"))
        ):
            spans.append((f"{'  ' * bool(at)}{name} ", tone))
            for stretch in stretches:
                known = filter(None, (self._chain.hops[place].sizes for place in stretch))
                share = max((sizes[:3][at] / self._largest[sizes.unit] for sizes in known), default=0)
                level = _LEVELS[max(0, min(round(share * 7), 7))]
                spans.append((level, tone if self._chosen in stretch else "faint"))
            spans.append((f" {chosen_sizes[at] or '?'}", ""))
        return spans

    def _parts(self) -> list[Callable[[int, int], list[Span]]]:
        """On a low screen only the chosen hop's reviewer and time are shown, in the title."""
        dated = self.screen.size.height >= 30 and any(hop.time for hop in self._chain.hops)
        return [self._link, self._verdict, *([self._standing, self._time] if dated else []), self._bar]

    def on_resize(self) -> None:
        self.styles.height = len(self._parts()) + 2
        self.show(self._chosen)

    def _layout(self) -> tuple[range, int]:
        count = len(self._chain.hops)
        shown = window(self._chosen, count, max(1, self.size.width // _NARROWEST))
        return shown, max(1, min(_WIDEST, self.size.width // len(shown)))

    def on_click(self, event: events.Click) -> None:
        shown, width = self._layout()
        if (offset := event.get_content_offset(self)) and offset.x // width < len(shown):
            self.post_message(self.Picked(shown[offset.x // width]))

    def render_line(self, y: int) -> Strip:
        shown, width = self._layout()
        parts = self._parts()
        if y >= len(parts):
            return self.strip([])
        cells = (fitted(parts[y](place, width), (), width - 1) for place in shown)
        return self.strip([span for cell in cells for span in (*cell, (" ", ""))])

    def _link(self, place: int, width: int) -> list[Span]:
        tone = "key" if place == self._chosen else "strong"
        label = [
            (f"{place} ", "key" if tone == "key" else "muted"),
            (one_line(self._names[place], 60), tone),
        ]
        if place + 1 == len(self._chain.hops):
            return label
        label = label if width_of(label) <= width - 4 else fitted(label, (), width - 4)
        cut = any(finding.problem in _CUTS for finding in self._findings.get(place + 1, ()))
        line = "─" * (width - width_of(label) - 3)
        return [*label, (f" {line}✗", "alarm") if cut else (f" {line}▶", "faint")]

    def _verdict(self, place: int, width: int) -> list[Span]:
        open_ones = [finding for finding in self._findings.get(place, ()) if not finding.acknowledged]
        if not open_ones:
            entries = counted(len(self._chain.hops[place].entries), "entry", "entries")
            # The first note has nothing before it to be checked against.
            is_checked = place in self._chain.judged and (place > 0 or self._chain.hops[place].record)
            return [("✓ ", "ok"), (entries, "")] if is_checked else [(entries, "")]
        worst = open_ones[0]
        alike = sum(
            (finding.problem, finding.severity) == (worst.problem, worst.severity) for finding in open_ones
        )
        count = f"{alike:,} " if worst.thread else ""
        more = f" +{len(open_ones) - alike:,}" if len(open_ones) > alike else ""
        return [(f"{worst.mark} {count}{worst.word}{more}", "alarm" if worst.blocking else "amber")]

    def _standing(self, place: int, width: int) -> list[Span]:
        _, _, state, by, *_ = hop_row(place, self._chain.hops[place])
        tone = {"valid": "ok", "note": "muted"}.get(state, "red")
        return [(state, tone), (f" · {by}" if by else "", "muted")]

    def _time(self, place: int, width: int) -> list[Span]:
        return [(hop_row(place, self._chain.hops[place])[4], "muted")]

    def _bar(self, place: int, width: int) -> list[Span]:
        if (sizes := self._chain.hops[place].sizes) is None:
            return []
        room = max(1, width - 11)
        active = min(room, max(1, round(room * sizes.b_act / self._largest[sizes.unit])))
        stored = max(0, round(room * sizes.b_tot / self._largest[sizes.unit]) - active)
        unit = {"bytes": "B", "tokens": "tok"}.get(sizes.unit, "bit")
        total = f"{sizes.b_tot:,} {unit}" if sizes.b_tot < 10_000 else f"{sizes.b_tot // 1000:,} k{unit}"
        return [("━" * active, "primary"), ("━" * stored, "accent"), (f" {total}", "muted")]
