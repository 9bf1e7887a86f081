"""The escalation note: spends a fixed number of words on what the person taking over needs most."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile, zip_longest

from handover_tui.judge.offline.shortening import GAP, count_words, must_stay, opening, qualified
from handover_tui.outputs.note_items import CUT, Heading, NoteItem, note_items
from handover_tui.record import writer
from handover_tui.record.draft import Draft, with_ids
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import redacted
from handover_tui.system.errors import HandoverError

WORDS = 120
EMPTY = "none recorded"
UNREVIEWED = "(Unreviewed.)"
_GOAL_WORDS = 15
_ID_WORDS = 6
_NEXT_WORDS = 35
_SLACK = 10
"""A goal may run this far over its share before it loses a part that matters."""
_MOST_PASSED_OVER = 4
"""Further down a heading's list, what happens to fit is seldom worth its words."""
_SEE_NEXT = "see Next"
# Far more than can be shown, and it keeps the cost the same for any record.
_CONSIDERED = 100


@dataclass(frozen=True)
class Note:
    items: dict[Heading, list[NoteItem]]
    """Everything that could be said, by heading."""
    shown: dict[NoteItem, str]
    reviewed: bool
    required: frozenset[NoteItem] = frozenset()
    problem: str = ""
    """Set when what must appear does not fit. The note is then over its limit, and only fit to preview."""

    @cached_property
    def _order(self) -> dict[NoteItem, int]:
        return {item: place for items in self.items.values() for place, item in enumerate(items)}

    def sections(self) -> list[tuple[Heading, list[str], int]]:
        """Each heading, its texts, and how many items were left out."""
        sections = []
        for heading, items in self.items.items():
            chosen = [item for item in self.shown if item.heading == heading]
            if items or heading != Heading.PROMISED:
                texts = [self.shown[item] for item in sorted(chosen, key=self._order.__getitem__)]
                sections.append((heading, texts, len(items) - len(texts)))
        return sections

    def rows(self) -> list[tuple[Heading, list[str]]]:
        """Each heading with its lines, as every format shows them."""
        rows = []
        for heading, texts, hidden in self.sections():
            if hidden:
                texts[-1:] = [" ".join([*texts[-1:], f"+{hidden} more"])]
            rows.append((heading, texts or [EMPTY]))
        return rows

    @property
    def text(self) -> str:
        lines = [f"{heading}: " + "\n  ".join(texts) for heading, texts in self.rows()]
        return "\n".join(lines + [UNREVIEWED] * (not self.reviewed))

    @property
    def words(self) -> int:
        return count_words(self.text)

    def fitting(self) -> "Note":
        if self.problem:
            raise HandoverError(self.problem)
        return self


Render = Callable[[Note], str]


def as_text(note: Note) -> str:
    return note.text


def build_note(
    checked: CheckedRecord, words: int = WORDS, chars: int | None = None, render: Render = as_text
) -> Note:
    """`chars` limits what `render` makes of the note, markup and all."""
    return _Spender(checked, words, chars, render).spend()


def note_of(
    handoff: CheckedRecord | Draft, words: int = WORDS, chars: int | None = None, render: Render = as_text
) -> Note:
    """The note to hand out: from a valid record, or from a draft in any state."""
    if isinstance(handoff, CheckedRecord):
        return build_note(handoff.require_valid(HandoverError), words, chars, render).fitting()
    if writer.is_empty(handoff):
        raise HandoverError("the draft has no entries or observations: add some")
    # Words are counted here, so don't wait for a tokenizer.
    draft = redacted(with_ids(handoff)).but(budget=handoff.budget.but(tokenizer=None))
    # What always appears must not depend on the room in the record.
    observations = [
        each.but(reason="mandatory") if each.role in ("next_action", "transcript") else each
        for each in draft.observations
    ]
    draft = draft.but(observations=observations)
    return build_note(writer.preview(writer.plan_draft(draft)), words, chars, render).fitting()


class _Spender:
    def __init__(self, checked: CheckedRecord, words: int, chars: int | None, render: Render) -> None:
        self.words, self.chars, self.render = words, chars, render
        self.note = Note(note_items(checked), {}, checked.record.sign_off is not None)
        self.shown = self.note.shown
        self.wanted = {
            heading: list(islice((item for item in items if not item.dropped), _CONSIDERED))
            for heading, items in self.note.items.items()
        }

    def spend(self) -> Note:
        items = self.note.items
        promises = [item for item in items[Heading.PROMISED] if item.blocking]
        required = [*items[Heading.NEXT][:1], *promises, *items[Heading.TRANSCRIPT][:1]]
        problem = self._required(required, bool(promises))
        if not problem:
            self._goal()
            self._add_each(item for each in items.values() for item in each if item.pinned)
            self._key_ids()
            self._best_of_each_heading()
            self._the_rest()
        return Note(items, self.shown, self.note.reviewed, frozenset(required), problem)

    @property
    def _characters(self) -> int:
        return len(self.render(self.note)) + 1  # The newline that ends the output counts too.

    def _fits(self) -> bool:
        return self.note.words <= self.words and (self.chars is None or self._characters <= self.chars)

    def _add(self, item: NoteItem, *forms: str) -> bool:
        """Show the first form that fits, in place of any that is shown now."""
        before = self.shown.get(item)
        for form in forms:
            self.shown[item] = form
            if self._fits():
                return True
        if before is None:
            self.shown.pop(item, None)
        else:
            self.shown[item] = before
        return False

    def _add_each(self, items: Iterable[NoteItem]) -> None:
        for item in items:
            if item not in self.shown:
                self._add(item, item.short)

    def _required(self, required: Sequence[NoteItem], promised: bool) -> str:
        self.shown.update({item: item.short for item in required})
        for item in self.note.items[Heading.NEXT][:1]:
            # It loses a part that matters only if the note could not be had otherwise.
            forms = [_within(item, _NEXT_WORDS), item.least, *_cuts(item, _NEXT_WORDS, 20, 12, 8)]
            if not self._add(item, *forms):
                self.shown[item] = min(forms, key=len)
        if self._fits():
            return ""
        size, limit = f"{self.note.words} words", f"{self.words} (--words)"
        if self.note.words <= self.words:
            size, limit = f"{self._characters} characters", f"{self.chars} (--chars)"
        if not promised:
            return f"the headings, next action and transcript need {size}, over the limit of {limit}"
        return (
            f"the promises don't fit: with them the note needs {size}, over the limit of {limit}. "
            "Promises are never shortened for you: type short forms in the preview, or raise the limit"
        )

    def _goal(self) -> None:
        for goal in self.note.items[Heading.GOAL]:
            step = "".join(self.shown[item] for item in self.note.items[Heading.NEXT][:1])
            safe = [_within(goal, _GOAL_WORDS), goal.least]
            repeated = count_words(safe[0]) > 8 and goal.full.rstrip(f".{GAP}") in step
            forms = [form for form in safe if goal.reworded or count_words(form) <= _GOAL_WORDS + _SLACK]
            self._add(goal, *[_SEE_NEXT] * repeated, *forms, *_cuts(goal, _GOAL_WORDS, 8))

    def _key_ids(self) -> None:
        left = _ID_WORDS
        for item in self.wanted[Heading.STATE]:
            if count_words(item.short) <= left and self._add(item, item.short):
                left -= count_words(item.short)

    def _best_of_each_heading(self) -> None:
        """Where the best items don't fit together, the longest gives way to a shorter one of its heading."""
        served = {item.heading for item in self.shown}
        headings = [
            name
            for name in (Heading.STATE, Heading.OPEN, Heading.STATUS, Heading.DECISIONS, Heading.TRIED)
            if name not in served
        ]
        picks = [self.wanted[heading][0] for heading in headings if self.wanted[heading]]
        while picks:
            self.shown.update({item: item.short for item in picks})
            if self._fits():
                return
            for item in picks:
                del self.shown[item]
            self._give_way(picks)

    def _give_way(self, picks: list[NoteItem]) -> None:
        for pick in sorted(picks, key=lambda item: -len(item.short)):
            shorter = (item for item in self.wanted[pick.heading] if len(item.short) < len(pick.short))
            if replacement := next(shorter, None):
                picks[picks.index(pick)] = replacement
                return
            if count_words(pick.short) > self.words // 3:
                break
        longest = max(picks, key=lambda item: len(item.short))
        picks.remove(longest if count_words(longest.short) > self.words // 3 else picks[0])

    def _the_rest(self) -> None:
        wanted = self.wanted
        served = {item.heading for item in self.shown}
        for heading in (Heading.TRIED, Heading.DECISIONS, Heading.STATUS, Heading.OPEN, Heading.STATE):
            if heading not in served:
                any(self._add(item, item.short, item.least) for item in wanted[heading])
        blocking = [item for item in wanted[Heading.DECISIONS] if item.blocking]
        self._add_each(_in_turn(wanted[Heading.TRIED], blocking) + wanted[Heading.PROMISED])
        missed = Counter[str]()
        for item in _in_turn(
            wanted[Heading.STATUS], wanted[Heading.NEXT], wanted[Heading.OPEN], wanted[Heading.DECISIONS]
        ):
            # A later step without the one before it would mislead.
            if missed[item.heading] < (1 if item.heading == Heading.NEXT else _MOST_PASSED_OVER):
                missed[item.heading] += not (item in self.shown or self._add(item, item.short))
        for item in sorted(self.shown, key=lambda item: item.heading in (Heading.GOAL, Heading.STATE)):
            self._lengthen(item)
        self._add_each(wanted[Heading.STATE] + wanted[Heading.TRANSCRIPT])

    def _lengthen(self, item: NoteItem) -> None:
        now = self.shown[item]
        if now != item.full:
            forms = [item.short, item.least, *(cut for cut in _cuts(item, 50, 35, 25) if len(cut) > len(now))]
            # A cut form can be longer than a safe one, and is still the worse.
            self._add(item, item.full, *takewhile(lambda form: form != now, forms))


def _in_turn(*lists: Sequence[NoteItem]) -> list[NoteItem]:
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


def _within(item: NoteItem, most: int) -> str:
    """The fullest form of at most `most` words that loses nothing vital; failing that, the shortest."""
    return next((form for form in (item.full, item.short) if count_words(form) <= most), item.least)


def _cuts(item: NoteItem, *sizes: int) -> list[str]:
    """The start of an item that has to appear. If it has lost an id, an amount or a condition, it says so."""
    cuts = []
    for size in sizes if not item.reworded else ():
        start = opening(item.full, size)
        if must_stay(item.full[len(start) - 1 :]) or qualified(item.full):
            start = f"{opening(item.full, size - count_words(CUT))} {CUT}"
        if size < count_words(item.least):
            cuts.append(start)
    return cuts
