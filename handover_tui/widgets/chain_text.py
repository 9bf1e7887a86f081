"""An entry's history, and the differences between two hops, as paragraphs."""

from collections.abc import Iterator
from itertools import groupby, zip_longest

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from handover_tui.compare.chain import Chain
from handover_tui.compare.findings import Finding
from handover_tui.compare.hops import Hop
from handover_tui.compare.report import safe
from handover_tui.compare.threads import Cell, Thread
from handover_tui.judge.offline.terms import plain
from handover_tui.judge.protocol import Statement
from handover_tui.text.diff import word_diff
from handover_tui.text.display import counted
from handover_tui.text.passages import Passage
from handover_tui.widgets.chain_grid import STEP_MARKS, GridRow, tone_of
from handover_tui.widgets.lines import Paragraph
from handover_tui.widgets.spans import Span

_LONGEST = 3_000
_MOST_PARAGRAPHS = 1_000
_LEAD_IN = 32
_NARROWEST_COLUMN = 12
_READABLY_ALIKE = 0.35
_GAP = Paragraph([("", "")])


def _shown(text: str) -> str:
    return safe(text[: 2 * _LONGEST], _LONGEST)


def _marked(tag: str, text: str) -> list[Span]:
    """The space before a marked run stays plain."""
    return [(text, "")] if tag == "same" else [(" " * text.startswith(" "), ""), (text.lstrip(), tag)]


def was_and_now(old: str, new: str, indent: str = "") -> list[Paragraph]:
    parts = word_diff(_shown(old), _shown(new))
    # A low pane shows only the first lines, and the change has to be in them.
    if parts and parts[0][0] == "same" and len(parts) > 1 and len(parts[0][1]) > 2 * _LEAD_IN:
        parts[0] = ("same", f"…{parts[0][1][-_LEAD_IN:].split(' ', 1)[-1]}")
    return [
        Paragraph(
            [span for tag, text in parts if tag != other for span in _marked(tag, text) if span[0]],
            [(f"{indent}{label}  ", "muted")],
        )
        for label, other in (("was", "added"), ("now", "removed"))
    ]


def _merged(old: str, new: str) -> list[Span]:
    spans: list[Span] = []
    old, new = _shown(old), _shown(new)
    parts = word_diff(old, new)
    shared = sum(len(text) for tag, text in parts if tag == "same")
    if old and new and shared < _READABLY_ALIKE * min(len(old), len(new)):
        parts = [("removed", old), ("added", new)]  # Woven together, neither could be read.
    for tag, text in parts:
        touching = tag == "added" and spans and spans[-1][1] == "removed" and not text.startswith(" ")
        spans += [span for span in _marked(tag, f" {text}" if touching else text) if span[0]]
    return spans


def about_row(row: GridRow, chain: Chain, width: int) -> list[Paragraph]:
    """What went wrong first, since a small pane shows only the top; then the whole history."""
    lines = list(_finding(row.findings[0], chain, len(row.threads), width)) if row.findings else []
    if row.section:
        listed = [finding for finding in row.findings if finding.problem == "dropped"][:_MOST_PARAGRAPHS]
        return lines[:1] + [
            Paragraph([(_shown(one.text), "")], [(f"{one.mark} ", tone_of(one))]) for one in listed
        ]
    return [*lines, *[_GAP] * bool(lines), *_history(row.threads[0], chain)] if row.threads else lines


def _finding(finding: Finding, chain: Chain, count: int, width: int) -> Iterator[Paragraph]:
    what = f"{count} {finding.word}" if count > 1 else finding.word
    head = [
        (f"{what} at hop {finding.hop}", tone_of(finding)),
        (f" · {safe(chain.hops[finding.hop].name)}", "muted"),
        (" · acknowledged" * finding.acknowledged, "ok"),
        (f" · by {safe(chain.judge.name, 30)}" if finding.by == "model" else "", "muted"),
        (f" · {_shown(finding.why)}" if finding.why else "", ""),
    ]
    yield Paragraph([span for span in head if span[0]], [(f"{finding.mark} ", tone_of(finding))])
    if finding.nearest:
        yield from _side_by_side(finding, width)
    elif finding.now:
        yield from was_and_now(finding.text, finding.now, "  ")
    else:
        yield Paragraph([(_shown(finding.text), "strong")], [("  ", "")])


def _side_by_side(finding: Finding, width: int) -> Iterator[Paragraph]:
    """The statement on the left, and its nearest passages on the right."""
    column = max(_NARROWEST_COLUMN, (width - 6) // 2)
    left = [
        (f"was · {safe(finding.ref)}", "muted"),
        *((line, "strong") for line in _wrapped(finding.text, column)),
    ]
    right: list[Span] = []
    for quote in finding.nearest:
        right += [
            (f"nearest · {safe(quote.ref)}", "muted"),
            *((line, "") for line in _wrapped(quote.text, column)),
        ]
    for (was, tone), (now, other) in zip_longest(left, right, fillvalue=("", "")):
        yield Paragraph(
            [(set_cell_size(now, column).rstrip(), other)],
            [(f"  {set_cell_size(was, column)}", tone), (" │ ", "faint")],
        )


def _wrapped(text: str, width: int) -> list[str]:
    return [
        line.plain.rstrip() for line in Text(safe(text[:_LONGEST], 600)).wrap(Console(width=width), width)
    ]


def _history(thread: Thread, chain: Chain) -> Iterator[Paragraph]:
    before = ""
    cells = {place: _hidden(cell, chain) for place, cell in thread.cells.items()}
    runs = groupby(cells.items(), key=lambda pair: pair[1].step == "kept" or pair[0] + 2)
    for _, members in runs:
        run = list(members)
        (first, cell), last = run[0], run[-1][0]
        mark, tone = STEP_MARKS[cell.step]
        hops = f"hop {first}" if first == last else f"hops {first}–{last}"
        gutter = [(f"{hops:<11}", "muted"), (f"{mark} {cell.step:<9}", tone)]
        if cell.step == "added":
            body = [(_shown(cell.text), "")]
        else:
            body = _merged(before, cell.text) if cell.present and cell.step != "kept" else []
        aside = " · ".join(filter(None, (cell.why, cell.ref if body else "")))
        yield Paragraph(body + [(f"{'  ' * bool(body)}{_shown(aside)}", "muted")] * bool(aside), gutter)
        before = run[-1][1].text


def _hidden(cell: Cell, chain: Chain) -> Cell:
    text = chain.hide(cell.text)
    return cell if text == cell.text else cell._replace(text=text, why="")


def entry_differences(chain: Chain, older: int, newer: int) -> list[Paragraph]:
    groups: dict[Span, list[list[Span]]] = {
        heading: [] for heading in (("Gone", "alarm"), ("Changed", "amber"), ("New", "ok"))
    }
    gone, changed, new = groups.values()
    same = 0
    goals = ("goal", chain.hops[older].goal, chain.hops[newer].goal)
    entries = ((thread.label, thread.text_at(older), thread.text_at(newer)) for thread in chain.threads)
    for label, was, now in (goals, *entries):
        if was == now or (was and now and plain(was) == plain(now)):
            same += bool(was) and label != "goal"
            continue
        listing = changed if was and now else gone if was else new
        body = (
            _merged(chain.hide(was or ""), chain.hide(now or "")) if len(listing) < _MOST_PARAGRAPHS else []
        )
        plainly = [(text, "red" if was else "ok") for text, _ in body]
        listing.append([(f"  {label:<12} ", "primary"), *(body if was and now else plainly)])
    lines = []
    for (heading, tone), listing in groups.items():
        if listing:
            lines += [Paragraph([(f"{heading} · {len(listing):,}", tone)])]
            lines += [*_capped([Paragraph(spans[1:], spans[:1]) for spans in listing]), _GAP]
    return [*lines, Paragraph([(f"{counted(same, 'entry is', 'entries are')} the same.", "muted")])]


def text_differences(chain: Chain, older: Hop, newer: Hop) -> list[Paragraph]:
    """Paragraph by paragraph, with long runs of equal ones left out."""
    from rapidfuzz.distance import Indel

    before, after = ([chain.hide(text) for text in _paragraphs(hop)] for hop in (older, newer))
    lines: list[Paragraph] = []
    in_both = set(before) & set(after)
    for same, group in groupby(Indel.opcodes(before, after), key=lambda step: step.tag == "equal"):
        run = list(group)
        was, now = before[run[0].src_start : run[-1].src_end], after[run[0].dest_start : run[-1].dest_end]
        if same:
            kept = now if len(now) < 4 else [now[0], f"… {len(now) - 2:,} more are the same", now[-1]]
            lines += [Paragraph([(_shown(text), "muted")], [("  ", "")]) for text in kept]
        else:
            was = [text for text in was if text not in in_both]
            lines += _replaced(was[:_MOST_PARAGRAPHS], now[:_MOST_PARAGRAPHS], in_both)
        if len(lines) > _MOST_PARAGRAPHS:
            return [*lines[:_MOST_PARAGRAPHS], Paragraph([("… the rest is not shown", "amber")])]
    return lines


def _replaced(was: list[str], now: list[str], moved: set[str]) -> Iterator[Paragraph]:
    from handover_tui.compare.tracing import OFFLINE, trace

    earlier = [Passage(text, block=at) for at, text in enumerate(was)]
    traces = trace([Statement(text) for text in now], earlier, OFFLINE)
    origins = [
        found.places[0] if found.places and found.fate != "lost" and text not in moved else None
        for text, found in zip(now, traces, strict=True)
    ]
    for index in sorted(set(range(len(was))) - set(origins)):
        yield Paragraph([(_shown(was[index]), "red")], [("- ", "red")])
    for text, origin in zip(now, origins, strict=True):
        if text in moved:
            yield Paragraph([(_shown(text), "muted")], [("  ", "")])
        elif origin is None:
            yield Paragraph([(_shown(text), "ok")], [("+ ", "ok")])
        else:
            yield Paragraph(_merged(was[origin], text), [("~ ", "amber")])


def _paragraphs(hop: Hop) -> list[str]:
    return list(hop.paragraphs.values())


def _capped(lines: list[Paragraph]) -> list[Paragraph]:
    more = len(lines) - _MOST_PARAGRAPHS
    return lines[:_MOST_PARAGRAPHS] + [Paragraph([(f"  … and {more:,} more", "amber")])] * (more > 0)
