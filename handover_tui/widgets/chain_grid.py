"""Entries against hops. Each entry is a line that runs until the hop where it died."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from handover_tui.compare.chain import Chain
from handover_tui.compare.findings import Finding
from handover_tui.compare.report import grouped, safe
from handover_tui.compare.threads import Step, Thread
from handover_tui.widgets.chain_hops import window
from handover_tui.widgets.lines import Row, RowList
from handover_tui.widgets.spans import Span

STEP_MARKS: dict[Step, Span] = {
    "added": ("●", "ok"),
    "kept": ("•", "muted"),
    "revised": ("◆", "secondary"),
    "reworded": ("~", "accent"),
    "weakened": ("▼", "alarm"),
    "reversed": ("≠", "alarm"),
    "dropped": ("✗", "alarm"),
    "unsure": ("?", "amber"),
    "closed": ("○", "muted"),
}
_MOST_OBVIOUS_FIRST = "kept added dropped unsure warning revised closed reworded weakened reversed".split()
_BADGE = "badge "


class GridRow(NamedTuple):
    threads: list[Thread]
    """None for a fault of a whole hop; several for a section."""
    findings: list[Finding]
    section: str = ""
    inside: bool = False
    """Shown under its unfolded section."""


def tone_of(finding: Finding) -> str:
    return "muted" if finding.acknowledged else "alarm" if finding.blocking else "amber"


class Grid(RowList):
    def __init__(self, chain: Chain) -> None:
        super().__init__(self._draw, id="grid")
        self._chain = chain
        self.rows: list[GridRow] = []
        self.hop = 0
        self.problems_only = False
        self.search = ""
        self.unfolded: set[tuple[int, str]] = set()
        self.restored: Sequence[Thread] = ()

    @property
    def row(self) -> GridRow | None:
        return self.rows[self.cursor] if self.rows else None

    def update_rows(self) -> None:
        """Problems come first, the worst at the top; then what lives, then what ended. Each entry once."""
        by_owner: defaultdict[object, list[Finding]] = defaultdict(list)
        for finding in self._chain.findings:
            if not self._is_wanted(finding.thread, f"{finding.word} {finding.text}"):
                continue
            by_owner[finding.thread or id(finding)].append(finding)
        self.rows = []
        for group in grouped([findings[0] for findings in by_owner.values()]):
            threads = [finding.thread for finding in group.findings if finding.thread]
            findings = [each for first in group.findings for each in by_owner[first.thread or id(first)]]
            self.rows.append(GridRow(threads, findings, group.section))
            if (findings[0].hop, group.section) in self.unfolded:
                self.rows += [GridRow([thread], by_owner[thread], inside=True) for thread in threads]
        if not self.problems_only:
            others = (one for one in self._chain.threads if one not in by_owner and self._is_wanted(one))
            self.rows += sorted((GridRow([thread], []) for thread in others), key=self._is_over)
        self.empty = "No problem was found." if self._chain.threads else "No entries."
        if self.search:
            self.empty = "Nothing has these words. Esc shows everything."
        self.set_count(len(self.rows))

    def _is_wanted(self, thread: Thread | None, more: str = "") -> bool:
        """Any wording that an entry ever had finds it."""
        if not self.search:
            return True
        texts = (
            {thread.label, thread.section, *(cell.text for cell in thread.cells.values())} if thread else ()
        )
        known = " ".join([more, *texts]).casefold()
        return all(word in known for word in self.search.casefold().split())

    def _columns(self) -> tuple[range, int]:
        count, room = len(self._chain.hops), max(6, self.size.width * 3 // 10)
        width = max(3 if count <= 100 else 4, min(7, room // count))
        return window(self.hop, count, max(2, room // width)), width

    def show_hop(self, hop: int) -> None:
        self.hop = hop
        shown, width = self._columns()
        header = [(f"{place:<{width}}", "key" if place == hop else "muted") for place in shown]
        header[-1] = (f"{shown[-1]:<3}", header[-1][1])
        filters = [
            *["problems only"] * self.problems_only,
            *[f"/{safe(self.search, 30)}"] * bool(self.search),
        ]
        about = (" · ".join(filters), "amber") if filters else (f"{len(self._chain.threads):,} in all", "")
        self.set_titles([*header, ("entries", "")], [*self._legend(len(about[0])), about])
        self.refresh()

    def _legend(self, taken: int) -> list[Span]:
        """The marks that need it most, as far as there is room."""
        marks: dict[str, Span] = dict([*STEP_MARKS.items(), ("warning", ("!", "amber"))])
        for obvious in _MOST_OBVIOUS_FIRST:
            if sum(len(name) + 4 for name in marks) + taken + 4 > self.size.width:
                del marks[obvious]
        return [span for name, mark in marks.items() for span in (mark, (f" {name}  ", "muted"))]

    def on_resize(self) -> None:
        self.show_hop(self.hop)

    def _draw(self, index: int) -> Row:
        row = self.rows[index]
        first = row.findings[0] if row.findings else None
        wide = self.size.width >= 96
        if row.section:
            arrow = "▾" if first and (first.hop, row.section) in self.unfolded else "▸"
            label, text = "section", f"{arrow} {len(row.threads)} entries of “{safe(row.section, 200)}”"
        elif row.threads:
            latest = [cell.text for cell in row.threads[0].cells.values()][-1]
            label, text = row.threads[0].label, "  " * row.inside
            text += safe(first.text if first else self._chain.hide(latest), 300)
        else:
            label = {"goal_changed": "goal", "unsure": "goal", "task_changed": "task"}.get(
                row.findings[0].problem, "hop"
            )
            was_and_now = filter(None, (row.findings[0].text[:3000], row.findings[0].now[:3000]))
            text = safe(" → ".join(was_and_now), 300)
        labels = [(f"{label:<12}", "primary")] if wide else []
        body = (text, "strong" if first and first.blocking else "" if not self._is_over(row) else "muted")
        return Row([*self._line(row), (" ", ""), *labels, body], self._fate(row, wide))

    def _is_over(self, row: GridRow) -> bool:
        return not row.findings and not next(reversed(row.threads[0].cells.values())).present

    def _fate(self, row: GridRow, wide: bool) -> list[Span]:
        if not row.findings:
            return []
        first = row.findings[0]
        if row.threads and all(thread in self.restored for thread in row.threads):
            return [("restored to a draft" if wide else "restored", "ok")]
        accepted = "carried" if first.problem == "unsure" else "acknowledged"
        word = accepted if first.acknowledged else first.word
        return [(f"{first.mark} {word} at {'hop ' * wide}{first.hop}", tone_of(first))]

    def _line(self, row: GridRow) -> list[Span]:
        """A mark for each hop, with a cell on either side that a badge may cover."""
        shown, width = self._columns()
        cells = row.threads[0].cells if row.threads else {}
        found = {
            finding.hop: finding for finding in reversed(row.findings[:1] if row.section else row.findings)
        }
        last, spans = max(cells, default=-1), []
        damaged = next((finding for hop, finding in sorted(found.items()) if hop < shown[0]), None)
        for place in shown:
            cell, finding = cells.get(place), found.get(place)
            before = self._stroke(row, place - 1, last, damaged)
            damaged = finding or (None if cell and cell.step in ("added", "revised") else damaged)
            after = self._stroke(row, place, last, damaged)
            mark, tone = STEP_MARKS[cell.step] if cell else (" ", "")
            if finding:
                # Without colour, a warning must not look like a dropped rule that fails the check.
                if (
                    not cell
                    or finding.by == "person"
                    or (cell.step, finding.severity) == ("dropped", "amber")
                ):
                    mark = replace(finding, acknowledged=False).mark
                spans.append((f" {mark} ", ("" if finding.acknowledged else _BADGE) + tone_of(finding)))
            else:
                if not cell:
                    mark, tone = ("!", "amber") if self._chain.hops[place].error else ("·", "faint")
                elif damaged and cell.step == "kept":
                    tone = after[1] if place < last else before[1]
                spans += [before, (mark, tone), after]
            if place != shown[-1]:
                spans.append((after[0] * (width - 3), after[1]))
        return spans

    def _stroke(self, row: GridRow, place: int, last: int, damaged: Finding | None) -> Span:
        """What leads on from a hop to the next."""
        cell = row.threads[0].cells.get(place) if row.threads else None
        if cell is None or not cell.present or place >= last:
            return (" ", "")
        return ("╌", tone_of(damaged).replace("alarm", "red")) if damaged else ("─", "muted")

    def strip(self, spans: Sequence[Span], ground: str = "") -> Strip:
        line = super().strip([(text, tone.removeprefix(_BADGE)) for text, tone in spans], ground)
        badges = {at for at, (_, tone) in enumerate(spans) if tone.startswith(_BADGE)}
        return Strip(
            Segment(part.text, Style(reverse=True) + part.style) if at in badges else part
            for at, part in enumerate(line)
        )
