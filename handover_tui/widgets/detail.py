"""The pane that shows one item, block or finding in full, with its source."""

from collections.abc import Sequence
from itertools import zip_longest

from handover_tui.compare.findings import Finding, Quote
from handover_tui.record.draft import DraftEntry
from handover_tui.review.session import Review
from handover_tui.sources import ExcerptLine, Source
from handover_tui.text.display import one_line
from handover_tui.text.passages import Passage
from handover_tui.widgets.lines import Paragraph, TextPane
from handover_tui.widgets.panes import size_text
from handover_tui.widgets.spans import Span, width_of, wrapped

# Enough to judge an item by. `e` shows all of a longer one.
_MOST_CHARACTERS = 4000
_MOST_SOURCE_LINES = 24
_MOST_QUOTED = 400
_MARKS: dict[str, Span] = {
    "unsure_passages": ("?", "amber"),
    "unconfirmed": ("~", "muted"),
    "changed": ("=", "amber"),
    "unread": ("!", "amber"),
    "routine": ("·", "muted"),
}


def finding_mark(finding: Finding) -> Span:
    """`!` is kept for the warnings that the header counts."""
    return _MARKS.get(finding.problem, (finding.mark, finding.severity))


def _field(name: str, body: Sequence[Span]) -> Paragraph:
    return Paragraph(body, [(f"{name:<9} ", "muted")])


class Detail(TextPane):
    def __init__(self, review: Review) -> None:
        super().__init__(id="detail")
        self.review = review
        self.sources: Sequence[Source] = ()

    def _text(self, text: str) -> str:
        shown = self.review.masked(text[: _MOST_CHARACTERS + 500])
        return (
            shown if len(text) <= _MOST_CHARACTERS else f"{shown[: min(_MOST_CHARACTERS, len(shown) - 500)]}…"
        )

    def show_item(self, key: int, *, with_source: bool) -> None:
        item, piece = self.review.items[key], self.review.plan.piece(key)
        lines = [Paragraph([(self._text(item.text), "strong" if isinstance(item, DraftEntry) else "")])]
        facts = [item.why] if item.why else []
        if isinstance(item, DraftEntry):
            lines += self._entry_fields(item)
            facts += ["blocking"] * item.blocking + ["inherited"] * (item.state == "inherited")
        elif item.validity:
            lines.append(_field("valid", [(self._text(item.validity), "")]))
        size = size_text(piece.bytes + piece.stored_bytes) if piece else "left out"
        title = self._text(" · ".join([item.id or "", item.ref, size]))
        self.set_titles(
            [(one_line(title), "")], [(one_line(self._text(" · ".join(facts))), "")] * bool(facts)
        )
        # An inherited entry's line is one of an earlier version of the file.
        is_inherited = isinstance(item, DraftEntry) and item.state == "inherited"
        self.show(lines + self._source_lines(item.ref) if with_source and not is_inherited else lines)

    def _entry_fields(self, entry: DraftEntry) -> list[Paragraph]:
        lines = []
        if entry.rationale:
            name = "outcome" if entry.kind == "rejected_option" else "reason"
            lines.append(_field(name, [(self._text(entry.rationale), "")]))
        for old_id in entry.supersedes[:3]:
            if (key := self.review.key_of(old_id)) is not None:
                lines.append(
                    _field(
                        f"{one_line(old_id, 4)} was",
                        self._difference(self.review.items[key].text, entry.text)[0],
                    )
                )
        if entry.supersedes and entry.is_unsorted:
            lines.append(
                Paragraph([("Enter takes this as a revision. Delete keeps the inherited entry.", "amber")])
            )
        return lines

    def _difference(self, old: str, new: str) -> tuple[list[Span], list[Span]]:
        from handover_tui.text.diff import word_diff

        parts = word_diff(self._text(old), self._text(new))
        before = [(text, "" if how == "same" else "removed") for how, text in parts if how != "added"]
        return before, [(text, "" if how == "same" else "added") for how, text in parts if how != "removed"]

    def _source_lines(self, ref: str) -> list[Paragraph]:
        around = max(1, (self.size.height - 5) // 3)
        excerpts = (source.excerpt(ref, 2 * around) for source in self.sources)
        excerpt: list[ExcerptLine] = next(filter(None, excerpts), [])
        first = next((index for index, line in enumerate(excerpt) if line.quoted), 0)
        # What comes before must not push the quote out of sight.
        before = [line for line in excerpt[:first] if line.text.strip()][-around:]
        room = max(20, self.size.width - 18)
        shown = [line._replace(text=one_line(self._text(line.text), room)) for line in before]
        shown += excerpt[first : first + _MOST_SOURCE_LINES]
        width = min(14, max((len(line.label) for line in shown), default=0))
        return [
            Paragraph(
                [(self._text(line.text), "" if line.quoted else "muted")],
                [
                    (f"{one_line(line.label, 14):>{width}} ", "muted"),
                    ("┃ ", "primary") if line.quoted else ("│ ", "faint"),
                ],
            )
            for line in shown
        ]

    def show_finding(self, finding: Finding, passages: Sequence[Passage] = ()) -> None:
        """`passages` are quoted, for when the source pane is not in view."""
        if finding.problem == "unsure":
            self._show_unsure(finding)
            return
        verdict = {"red": "blocks sign-off", "amber": "worth a look", "ok": "fine"}[finding.severity]
        mark, tone = finding_mark(finding)
        lines = [Paragraph([(self._text(finding.message), finding.severity)], [(f"{mark} ", tone)])]
        key = next((key for key in finding.keys if key in self.review.items), None)
        ours: list[Span] = [] if key is None else [(self._text(self.review.items[key].text), "")]
        if quote := finding.quote:
            # The message only repeats the words that are quoted below.
            lines, verdict = [], f"{finding.word} · {verdict}"
            theirs: list[Span] = [(self._text(quote.text), "strong")]
            if key is not None:
                theirs, ours = self._difference(quote.text, self.review.items[key].text)
            lines.append(_field(one_line(quote.speaker, 8), theirs))
            lines += [_field("handoff", ours)] * bool(ours)
        if finding.advice:
            lines.append(Paragraph([(self._text(finding.advice), "muted" if finding.quote else "")]))
        if finding.why and (finding.by == "model" or not finding.quote):
            judge = {"model": "the model", "person": "you"}.get(finding.by or "", "why")
            lines.insert(len(lines) - bool(finding.advice), _field(judge, [(self._text(finding.why), "")]))
        if passages:
            lines += [_field(f"line {each.lines[0]}", [(self._text(each.text), "")]) for each in passages]
        elif key is not None and len(finding.keys) == 1 and not finding.quote:
            lines.append(_field(one_line(self.review.items[key].id or "", 8), ours))
        self.set_titles([(verdict, finding.severity)], [(one_line(quote.ref), "")] if quote else ())
        self.show(lines)

    def _show_unsure(self, finding: Finding) -> None:
        """The statement on the left, and on the right the passages that may carry it."""
        half = max(16, (self.size.width - 4) // 2)
        said = finding.quote or Quote("", finding.text, finding.ref)
        left = self._quoted(said, half, "strong")
        right = [line for quote in finding.nearest for line in self._quoted(quote, half, "")]
        blank: list[Span] = []
        lines = [
            Paragraph([*ours, (" " * (half - width_of(ours)), ""), (" │ ", "faint"), *theirs])
            for ours, theirs in zip_longest(
                left, right or [[("Nothing is near it.", "muted")]], fillvalue=blank
            )
        ]
        why = [Paragraph([(self._text(finding.why), "muted")])] if finding.why else []
        self.set_titles([("? unsure · does the right side say what the left does?", "amber")])
        self.show(lines + why)

    def _quoted(self, quote: Quote, width: int, tone: str) -> list[list[Span]]:
        place = one_line(self._text(" · ".join(filter(None, (quote.speaker, quote.ref)))), width)
        text = one_line(self._text(quote.text), _MOST_QUOTED)
        return [[(place, "muted")], *wrapped(((text, tone),), width)]

    def show_facts(self, title: str, facts: Sequence[tuple[str, str]]) -> None:
        width = max((len(name) for name, _ in facts), default=0)
        self.set_titles([(one_line(title), "")])
        self.show(
            [Paragraph([(text, "")], [(f"{name:<{width}}  ", "muted")] * bool(name)) for name, text in facts]
        )
