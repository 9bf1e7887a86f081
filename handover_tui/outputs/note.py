"""The escalation note: spends a fixed number of words on what the person taking over needs most."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product, takewhile, zip_longest
from typing import NamedTuple
from urllib.parse import quote

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.shortening import (
    count_words,
    must_stay,
    opening,
    qualified,
    without_handover_talk,
)
from handover_tui.judge.offline.terms import plain, terms
from handover_tui.outputs.note_items import CUT, NOW, Heading, NoteItem, note_items
from handover_tui.record import writer
from handover_tui.record.draft import Draft, SupportCase, with_ids
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import redacted
from handover_tui.record.transforms import support_case, warnings_of
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.sentences import sentences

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
_SEE_GOAL = "see Goal"
_WARNING = "Warning"
_CASE_GOAL_WORDS = 50
_DEAD_END_WORDS = 30
_ONLY_IF_FILLED = (Heading.SUMMARY, Heading.PROMISED, Heading.SAID, Heading.ESCALATED)
_COUNTED_IN_A_CASE = (Heading.STATUS, Heading.TRIED, Heading.OPEN, Heading.PROMISED)
"""Where the reader would be misled by not knowing that there is more."""
_IN_THE_ORDER_SAID = (Heading.STATUS, Heading.TRIED, Heading.PROMISED, Heading.SAID)
# Far more than can be shown, and it keeps the cost the same for any record.
_CONSIDERED = 100


class NoteLine(NamedTuple):
    heading: str
    text: str
    item: NoteItem | None = None
    """None for a warning, and under a heading that shows nothing."""


@dataclass(frozen=True)
class Note:
    items: dict[Heading, list[NoteItem]]
    """Everything that could be said, by heading."""
    shown: dict[NoteItem, str]
    reviewed: bool
    required: frozenset[NoteItem] = frozenset()
    problem: str = ""
    """Set when what must appear does not fit. The note is then over its limit, and only fit to preview."""
    limit: int = WORDS
    case: SupportCase | None = None
    warnings: tuple[str, ...] = ()
    """Why the note may be weak."""
    shown_warnings: list[str] = field(default_factory=list)
    covered: set[NoteItem] = field(default_factory=set)
    """What other lines say already, and so does not count as left out."""

    @cached_property
    def _order(self) -> dict[NoteItem, tuple[int, int]]:
        return {
            item: (_place(item.ref) if self.case and heading in _IN_THE_ORDER_SAID else 0, rank)
            for heading, items in self.items.items()
            for rank, item in enumerate(items)
        }

    def _under(self, heading: Heading) -> tuple[list[NoteItem], int]:
        chosen = sorted((item for item in self.shown if item.heading == heading), key=self._order.__getitem__)
        covered = sum(item.heading == heading and item not in self.shown for item in self.covered)
        return chosen, len(self.items[heading]) - len(chosen) - covered

    def sections(self) -> list[tuple[Heading, list[str], int]]:
        """Each heading, its texts, and how many items were left out."""
        sections = []
        for heading, items in self.items.items():
            if items or heading not in _ONLY_IF_FILLED:
                chosen, hidden = self._under(heading)
                sections.append((heading, [self.shown[item] for item in chosen], hidden))
        return sections

    def lines(self) -> list[NoteLine]:
        """The note as every format shows it. In a support case, an empty heading gives up its words."""
        lines = []
        for heading in self.items:
            chosen, hidden = self._under(heading)
            own = [NoteLine(heading, self.shown[item], item) for item in chosen]
            if self.case and heading not in _COUNTED_IN_A_CASE:
                hidden = 0
            if hidden and own:
                own[-1] = own[-1]._replace(text=f"{own[-1].text} +{hidden} more")
            elif hidden:
                own = [NoteLine(heading, f"+{hidden} more")]
            elif not (own or self.case or heading in _ONLY_IF_FILLED):
                own = [NoteLine(heading, EMPTY)]
            lines += own
        return lines + [NoteLine(_WARNING, warning) for warning in self.shown_warnings]

    def rows(self) -> list[tuple[str, list[str]]]:
        """Each heading with the texts of its lines."""
        rows: dict[str, list[str]] = {}
        for heading, text, _ in self.lines():
            rows.setdefault(heading, []).append(text)
        return list(rows.items())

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


def _place(ref: str) -> int:
    """The turn's number or the first line."""
    match = re.search(r"(?:#turn-|:)(\d{1,9})(?:-\d+)?$", ref)
    return int(match[1]) if match else 0


Render = Callable[[Note], str]


def as_text(note: Note) -> str:
    return note.text


def build_note(
    checked: CheckedRecord,
    words: int = WORDS,
    chars: int | None = None,
    render: Render = as_text,
    url: str = "",
) -> Note:
    """`chars` limits what `render` makes of the note, markup and all. `url` is the transcript's pattern."""
    record, items = checked.record, note_items(checked)
    case = support_case(record)
    if url:
        items[Heading.TRANSCRIPT][:1] = [
            _link(url, case.ticket if case else record.task.task_id, items[Heading.TRANSCRIPT])
        ]
    warnings = tuple(map(one_line, warnings_of(record)))
    note = Note(items, {}, record.sign_off is not None, limit=words, case=case, warnings=warnings)
    return (_CaseSpender if case else _Spender)(note, chars, render).spend()


def _link(pattern: str, ticket: str, pointers: list[NoteItem]) -> NoteItem:
    pointer = pointers[0] if pointers else NoteItem("transcript", Heading.TRANSCRIPT, 0, "")
    name = re.sub(r"(?:#turn-|:)\d+(?:-\d+)?$", "", pointer.ref)
    # An export that holds no id is usually saved under it.
    values = {"{id}": ticket or name.partition(".")[0], "{file}": name}
    url = re.sub(r"\{(?:id|file)\}", lambda match: quote(values[match[0]], safe=""), pattern.strip())
    return replace(pointer, statement=url.replace(" ", "%20"), choice=None, link=True)


def note_for(checked: CheckedRecord, config: Config) -> Note:
    """With the config's words, and for a support case its link. It may have a `problem`."""
    return build_note(
        checked, config.note_words, url=config.transcript_url if support_case(checked.record) else ""
    )


def note_of(
    handoff: CheckedRecord | Draft,
    words: int = WORDS,
    chars: int | None = None,
    render: Render = as_text,
    url: str = "",
) -> Note:
    """The note to hand out: from a valid record, or from a draft in any state."""
    if isinstance(handoff, CheckedRecord):
        return build_note(handoff.require_valid(HandoverError), words, chars, render, url).fitting()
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
    return build_note(writer.preview(writer.plan_draft(draft)), words, chars, render, url).fitting()


class _Spender:
    def __init__(self, note: Note, chars: int | None, render: Render) -> None:
        self.note, self.words, self.chars, self.render = note, note.limit, chars, render
        self.shown = self.note.shown
        self.wanted = {
            heading: list(islice((item for item in items if not item.dropped), _CONSIDERED))
            for heading, items in self.note.items.items()
        }

    def spend(self) -> Note:
        items = self.note.items
        promises = [item for item in items[Heading.PROMISED] if item.blocking]
        required = [*self._first_step(), *promises, *items[Heading.TRANSCRIPT][:1]]
        problem = self._required(required, bool(promises))
        if not problem:
            self._choose()
        return replace(self.note, required=frozenset(required), problem=problem)

    def _first_step(self) -> list[NoteItem]:
        return self.note.items[Heading.NEXT][:1]

    def _choose(self) -> None:
        self._goal()
        self._warnings()
        self._add_each(item for each in self.note.items.values() for item in each if item.pinned)
        for item in [item for item in self.wanted[Heading.OPEN] if item.blocking][:2]:
            self._add(item, item.short, item.least)
        self._key_ids()
        self._best_of_each_heading()
        self._the_rest()
        self._add_each(item for heading in _ONLY_IF_FILLED for item in self.wanted[heading])

    def _warnings(self) -> None:
        for warning in self.note.warnings:
            self.note.shown_warnings.append(warning)
            if not self._fits():
                self.note.shown_warnings.pop()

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
        for item in self._first_step():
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
            safe = [_within(goal, _GOAL_WORDS), goal.least]
            forms = [form for form in safe if goal.reworded or count_words(form) <= _GOAL_WORDS + _SLACK]
            # Where the next action is the goal over again, its words are spent once, on the goal.
            for step in self._first_step():
                if plain(step.full) == plain(goal.full):
                    said, self.shown[step] = self.shown[step], _SEE_GOAL
                    if self._add(goal, said):
                        return
                    self.shown[step] = said
            self._add(goal, *forms, *_cuts(goal, _GOAL_WORDS, 8))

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
        if now not in (item.full, _SEE_GOAL):
            forms = [item.short, item.least, *(cut for cut in _cuts(item, 50, 35, 25) if len(cut) > len(now))]
            # A cut form can be longer than a safe one, and is still the worse.
            self._add(item, item.full, *takewhile(lambda form: form != now, forms))


class _CaseSpender(_Spender):
    """For a support case: the goal, the bot's summary whole if it fits, and then what those leave out."""

    def _first_step(self) -> list[NoteItem]:
        # The request is in the goal, and the bot's own ask is in its summary.
        return []

    def _choose(self) -> None:
        wanted = self.wanted
        for goal in self.note.items[Heading.GOAL]:
            forms = [
                form
                for form in (goal.full, *self._halves(goal)[:1], goal.least)
                if count_words(form) <= _CASE_GOAL_WORDS
            ]
            self._add(goal, *forms, *_cuts(goal, 30, _GOAL_WORDS, 8))
        self._add_each([item for item in wanted[Heading.OPEN] if item.blocking][:3])
        self._warnings()
        self._add_each(item for each in self.note.items.values() for item in each if item.pinned)
        self._core()
        self._mark_covered()
        self._add_new([*wanted[Heading.STATE][:2], *wanted[Heading.STATUS][:1]])
        for heading in (
            Heading.NEXT,
            Heading.TRIED,
            Heading.OPEN,
            Heading.TRIED,
            Heading.NEXT,
            Heading.DECISIONS,
        ):
            self._add_new(wanted[heading], most=1)
        if not any(item in self.shown for item in wanted[Heading.SUMMARY]):  # It says why.
            self._add_new(wanted[Heading.ESCALATED], most=1)
        self._add_new(wanted[Heading.TRIED], most=2)
        rest = [
            wanted[heading]
            for heading in (
                Heading.TRIED,
                Heading.STATUS,
                Heading.PROMISED,
                Heading.NEXT,
                Heading.DECISIONS,
                Heading.OPEN,
                Heading.SAID,
            )
        ]
        self._add_new([*_in_turn(*rest), *wanted[Heading.STATE], *wanted[Heading.ESCALATED]])
        for item in list(self.shown):
            self._add(item, item.full)
        # With words to spare, what the reader will look for stands under its heading too.
        self._add_each(item for item in wanted[Heading.NEXT][:1] if count_words(item.full) <= _GOAL_WORDS)
        self._add_each(wanted[Heading.STATE])

    def _halves(self, goal: NoteItem) -> list[str]:
        """The current request and the opening problem, each alone; none if the reviewer changed the goal."""
        request = one_line(self.note.case.request) if self.note.case else ""
        if goal.reworded or not goal.full.endswith(NOW + request):
            return []
        return [request, goal.full.removesuffix(NOW + request)]

    def _core(self) -> None:
        """The key ids, the latest change and the latest dead ends, with the summary if all of it fits."""
        wanted = self.wanted
        summary = {item: item.full for item in wanted[Heading.SUMMARY][:1]}
        known = set(terms(" ".join(summary.values())))
        tried, step = wanted[Heading.TRIED], wanted[Heading.NEXT][:1]
        errors = [item for item in tried[:1] if item.is_call]
        needed = [*wanted[Heading.STATE][:2], *wanted[Heading.STATUS][:1], *errors]
        others = [item for item in tried if item not in errors and count_words(item.short) < _DEAD_END_WORDS]
        # A summary that only asks for something stands under Next.
        if summary and not any(plain(text) == item.words for text in summary.values() for item in step):
            omitted = [item for item in others if _share_known(item, known) < 0.6]
            omitted.sort(key=lambda item: _share_known(item, known) > 0.4)
            shorter = {
                item: without_handover_talk(text) for item, text in summary.items() if not item.reworded
            }
            for most, cut, goal in product((3, 2, 1, 0), ({}, shorter), self._goal_forms(known)):
                if self._add_together(goal | summary | cut, [*needed, *omitted[:most]]):
                    return
        extras = [[*step, *others[:most]] for most in (3, 2, 1)] + [others[:1]]
        for extra, goal in product(extras, self._goal_forms()):
            if self._add_together(goal, [*needed, *extra]):
                return

    def _goal_forms(self, summary: set[str] | None = None) -> list[dict[NoteItem, str]]:
        """The goal as it stands, and shorter. Beside a summary, the half that is most like it will do."""
        forms: list[dict[NoteItem, str]] = [{}]
        for goal in self.note.items[Heading.GOAL]:
            if goal not in self.shown or goal.reworded:
                continue
            halves = self._halves(goal)
            if halves:
                forms.append({goal: _gist(halves[1]) + NOW + halves[0]})
            if summary is not None:
                half = max(halves or [goal.full], key=lambda half: len(summary.intersection(terms(half))))
                forms += [{goal: half}, {goal: _gist(half)}]
        return forms

    def _add_together(self, lines: dict[NoteItem, str], items: list[NoteItem]) -> bool:
        """Show the lines and what they leave out of the items, or else change nothing."""
        before = dict(self.shown)
        self.shown.update(lines)
        self._mark_covered()
        self.shown.update({item: item.short for item in items if item not in self.note.covered})
        if not self._fits():
            self.shown.clear()
            self.shown.update(before)
            return False
        return True

    def _mark_covered(self) -> None:
        said = plain(" ".join(self.shown.values()))
        self.note.covered.clear()
        for items in self.wanted.values():
            self.note.covered.update(item for item in items if _is_within(item, said))

    def _add_new(self, items: Iterable[NoteItem], most: int = _CONSIDERED) -> None:
        """What adds little to the lines so far waits for those that add more."""
        known = set(terms(" ".join(self.shown.values())))
        for item in sorted(
            items, key=lambda item: _share_known(item, known) > 0.75 and item.heading != Heading.STATUS
        ):
            if (
                most
                and item not in self.shown
                and item not in self.note.covered
                and self._add(item, item.full, item.short)
            ):
                most -= 1
                self._mark_covered()


def _gist(text: str) -> str:
    """The first sentence, and those that may take it back."""
    first, *rest = sentences(text) or [text]
    return " ".join([first, *(each for each in rest if NEGATION.search(each))])


def _is_within(item: NoteItem, said: str) -> bool:
    """Whether its own words, without those that name the speaker or the id, are among those said."""
    if item.heading == Heading.STATE:
        values = item.full.split()
        return all(f" {plain(value)} " in f" {said} " for value in values[1:] or values)
    if item.heading in (Heading.STATUS, Heading.PROMISED) or item.is_call:
        return False
    return " " in item.words and item.words in said


def _share_known(item: NoteItem, known: set[str]) -> float:
    own = set(terms(item.full[:2000]))
    return len(own & known) / max(1, len(own))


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
