"""Where the cursor goes next, and what a key acts on."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from handover_tui.compare.findings import Finding
from handover_tui.record.draft import DraftEntry
from handover_tui.review.document import Document
from handover_tui.review.edits import ReasonNeededError
from handover_tui.review.session import Edit
from handover_tui.screens.review.view import ReviewView, is_warning
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.panes import ItemPane

PASSAGE, ITEM, CHECK = range(3)
_SEEN_AT_ITEMS = (
    "unsorted",
    "secret",
    "unconfirmed",
    "unsure_passages",
    "no_source",
    "no_reason",
    "record_check",
)
_OPENING = 8
"""The cursor starts on a marked passage only if it is among this many, so that reading starts at the top."""


class Stop(NamedTuple):
    """A place that needs a person. Stops sort in the order in which they are visited."""

    where: int
    at: int
    """A passage's position, an item's key, or a finding's row."""


START = Stop(PASSAGE, -1)


def _here(screen: ReviewView) -> Stop:
    if screen.source and screen.pane is screen.source:
        return Stop(PASSAGE, screen.source.cursor)
    if screen.finding:
        return Stop(CHECK, screen.checks.cursor)
    if screen.position is not None:
        return Stop(PASSAGE, screen.position)
    return START if screen.key is None else Stop(ITEM, screen.key)


def _stops_of(screen: ReviewView, row: int, here: Stop) -> Iterator[Stop]:
    finding = screen.findings[row]
    if finding.problem == "unsure" or finding.proposal:
        # Only the detail pane can set the log's words beside the handoff's.
        yield Stop(CHECK, row)
    elif places := screen.places_of(finding):
        yield Stop(PASSAGE, places[0])
    elif not finding.keys or finding.problem not in _SEEN_AT_ITEMS:
        yield Stop(CHECK, row)
    elif screen.source:
        for key in finding.keys:
            own = screen.source.document.passages_of(key)
            yield Stop(PASSAGE, own[0]) if own else Stop(ITEM, key)
    else:
        yield from (Stop(ITEM, key) for key in _around(finding.keys, here) if key in screen.review.items)


def _around(keys: Collection[int], here: Stop) -> list[int]:
    """The only keys that can be next, in either direction, however many there are."""
    after, before = (key for key in keys if key > here.at), (key for key in keys if key < here.at)
    return [min(keys), max(keys), min(after, default=min(keys)), max(before, default=max(keys))]


def _red_stops(screen: ReviewView, here: Stop) -> list[Stop]:
    rows = [row for row, finding in enumerate(screen.findings) if finding.blocking]
    return [stop for row in rows for stop in _stops_of(screen, row, here)]


def _other_stops(screen: ReviewView, here: Stop) -> list[Stop]:
    """What is unsure, changed or unseen, and each warning until the reviewer has been led to it once."""
    stops: list[Stop] = []
    for row, finding in enumerate(screen.findings):
        if _is_a_stop(screen, finding):
            stops += _stops_of(screen, row, here)
    if screen.source:
        document = screen.source.document
        after = screen.source.unit_at(here.at).stop - 1 if here.where == PASSAGE and here.at >= 0 else -1
        unseen = (document.next_unseen(after), document.next_unseen(-1))
        # Changed text that binds nobody asks only to be read, which `unseen` sees to.
        marked = (at for at in document.waiting if is_entry(screen, document, at))
        stops += [Stop(PASSAGE, at) for at in (*marked, *unseen) if at is not None]
        flagged = screen.review.index.flagged
        unconfirmed = [*flagged["suggested"], *flagged["unsure"]]
        stops += [Stop(ITEM, key) for key in unconfirmed if not document.passages_of(key)]
    elif unseen_keys := list(screen.unseen_keys()):
        stops += [Stop(ITEM, key) for key in _around(unseen_keys, here)]
    return stops


def _is_a_stop(screen: ReviewView, finding: Finding) -> bool:
    if finding.severity != "amber":
        return False
    if finding.problem == "unsure" or (not screen.source and finding.problem in _SEEN_AT_ITEMS):
        return True
    return is_warning(finding) and finding.message not in screen.visited and finding.problem != "no_reason"


def _go(screen: ReviewView, stop: Stop) -> None:
    if stop.where == PASSAGE and screen.source:
        # Text that is new to the reviewer fills the pane, and is not just let in at its bottom edge.
        is_new = screen.source.document.next_unseen(stop.at - 1) == stop.at
        screen.go_to_passage(stop.at, at_top=is_new and not screen.source.is_in_view(stop.at))
    elif stop.where == ITEM:
        screen.go_to_item(stop.at)
    else:
        screen.go_to_finding(screen.findings[stop.at])
    screen.visited.update(finding.message for finding in screen.findings_here())


def _after(screen: ReviewView, stops: list[Stop], here: Stop, *, forward: bool = True) -> Stop | None:
    first = last = here
    if here.where == PASSAGE and here.at >= 0 and screen.source:
        unit = screen.source.unit_at(here.at)
        first, last = Stop(PASSAGE, unit.start), Stop(PASSAGE, unit.stop - 1)
    if forward:
        return min((stop for stop in stops if stop > last), default=None)
    return max((stop for stop in stops if stop < first), default=None)


def go_to_blocker(screen: ReviewView, here: Stop = START) -> bool:
    """Go to the next thing that blocks sign-off, if anything does."""
    stops = _red_stops(screen, here)
    if stops:
        _go(screen, _after(screen, stops, here) or min(stops))
    return bool(stops)


def go_on(screen: ReviewView, *, forward: bool = True) -> None:
    """Go to the next thing that needs a person, and say so when the round is over."""
    source = screen.source
    if forward and source and screen.pane is source and source.is_cut_off(source.unit_at(source.cursor), 1):
        source.scroll_by(source.size.height - 2)
        return
    here = _here(screen)
    red = _red_stops(screen, here)
    # A source is gone through in reading order. A draft has none, so what blocks comes first.
    stops = red if red and not screen.source else red + _other_stops(screen, here)
    signs = f"{screen.key_for('sign_off')} signs off"
    if not stops:
        screen.say(f"nothing else needs you: {signs}", "ok")
        return
    stop = _after(screen, stops, here, forward=forward)
    is_over = stop is None and not red and not screen.unseen
    _go(screen, stop or (min(stops) if forward else max(stops)))
    if is_over:
        screen.say(f"you have been through it all, and this is what is still open; {signs}")


def go_to_start(screen: ReviewView) -> None:
    """Where a review begins: at a blocker, at what changed since the last hop, or else at the top."""
    if go_to_blocker(screen):
        return
    if screen.source:
        document = screen.source.document
        changed = (at for at in document.waiting if document.mark(at).changed)
        opening = range(min(_OPENING, len(document.passages)))
        marked = (at for at in opening if is_entry(screen, document, at))
        screen.go_to_passage(next(changed, next(marked, 0)))
    elif suggested := screen.review.index.flagged["suggested"]:
        screen.go_to_item(min(suggested))
    else:
        screen.go_to(screen.exact if screen.exact.count or not screen.residual.count else screen.residual)


def is_entry(screen: ReviewView, document: Document, position: int) -> bool:
    key = document.mark(position).key
    return key is not None and isinstance(screen.review.items[key], DraftEntry)


def selected_keys(screen: ReviewView) -> Sequence[int]:
    """The items that a key acts on."""
    keys: Sequence[int] = [] if screen.key is None else [screen.key]
    if isinstance(screen.pane, ItemPane):
        keys = screen.pane.selected_keys
    elif screen.source and screen.pane is screen.source:
        marks = map(screen.source.document.mark, screen.source.scope)
        keys = list(dict.fromkeys(mark.key for mark in marks if mark.key is not None))
        if not keys:
            raise HandoverError("this passage has no mark yet: d, c, o or m gives it one")
    elif screen.finding:
        keys = sorted(key for key in screen.finding.keys if key in screen.review.items)[:1]
    if not keys and screen.pane is screen.residual and screen.residual.fitted:
        raise HandoverError("this row comes from the data, and changes only with it: see pane 2")
    if not keys:
        raise HandoverError("this key acts on a passage or an item: pick one first")
    return keys


def selected_passages(screen: ReviewView) -> Sequence[int]:
    """The passages that a key acts on. Empty if it acts on items, or on nothing."""
    if screen.source is None:
        return ()
    if screen.pane is screen.source:
        if screen.source.on_fold:
            raise HandoverError(f"this part is folded: {screen.key_for('confirm')} unfolds it")
        return screen.source.scope
    places = screen.places_of(screen.finding) if screen.finding else []
    return screen.source.scope if places and places[0] in screen.source.scope else ()


def apply_here(
    screen: ReviewView,
    to_items: Callable[[Sequence[int], str], Edit],
    to_passages: Callable[[Document, Sequence[int], str], Edit] | None = None,
    *,
    move_on: bool = True,
) -> None:
    """Apply an edit to what is selected. Each maker is given a reason if it revises an inherited entry."""
    review, pane, here = screen.review, screen.pane, _here(screen)
    review.require_draft()
    passages = selected_passages(screen) if to_passages else ()
    keys = () if passages else selected_keys(screen)
    was_blocked = (
        any(each.blocking for each in screen.findings_here())
        or screen.key in review.index.flagged["unsorted"]
    )

    def make(reason: str) -> Edit:
        if to_passages and screen.source and passages:
            return to_passages(screen.source.document, passages, reason)
        return to_items(keys, reason)

    def done() -> None:
        if move_on and not (was_blocked and go_to_blocker(screen, here)):
            if isinstance(pane, ItemPane):
                pane.move_to_key(keys[-1] + 1)
            elif screen.source and pane is screen.source:
                _go_to_next_mark(screen, passages[-1] if passages else screen.source.cursor)

    pane.anchor_row = None
    try:
        edit = make("")
    except ReasonNeededError as error:
        from handover_tui.screens.dialogs import Field, edit_live

        field = Field("reason", "Reason", hint="why it no longer holds as it was")
        edit_live(
            screen, review, "Revision", [field], lambda values: make(values["reason"]), f"{error}.", done
        )
        return
    before = [type(review.items[key]) for key in keys]
    review.apply(edit)
    done()
    # A change that shows where it was made needs no words.
    if len(edit.items) > 2 or len(keys) > 1 or before != [type(review.items.get(key)) for key in keys]:
        say_done(screen, edit)


def _go_to_next_mark(screen: ReviewView, last: int) -> None:
    assert screen.source
    following = screen.source.document.next_marked(screen.source.unit_at(last).stop - 1)
    if following is not None and not screen.filter_text:
        screen.go_to_passage(following)


def say_done(screen: ReviewView, edit: Edit) -> None:
    screen.say(screen.review.masked(f"{edit.label}: done; {screen.key_for('undo')} undoes it"))


def mended(screen: ReviewView, edit: Edit, *, was_red: bool) -> None:
    """Say what was done, and after a blocker go on to the next."""
    if was_red and not go_to_blocker(screen) and screen.pane is not screen.source:
        go_to_start(screen)
    say_done(screen, edit)
