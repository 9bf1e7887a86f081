"""Collects changes into one edit, and keeps the items, their history and the carried note in step."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from handover_tui.judge.protocol import Verdict
from handover_tui.record.draft import DraftEntry, DraftObservation, DraftSource, IdMaker, Item, ReviewLog
from handover_tui.record.pieces import entry_json
from handover_tui.record.vocabulary import NOTE, PROMISE_PREFIX, UNSPECIFIED
from handover_tui.review.session import Edit, Review
from handover_tui.review.source_text import EditedPassages, SourceText, holds, rewritten
from handover_tui.system.errors import HandoverError
from handover_tui.text.markup import split_label, without_bold

REVIEWER_SOURCE = "reviewer"
_REACH = 80
"""How many passages below it a lead-in or a referent may be taken along by."""
_OPENING = 12


class ReasonNeededError(HandoverError):
    """The change revises an inherited entry. Ask why, and try again with the answer."""


def is_inherited(item: Item | None) -> bool:
    return isinstance(item, DraftEntry) and item.state == "inherited"


def is_section(item: Item | None) -> bool:
    """Whether it is a section of the carried note."""
    return isinstance(item, DraftObservation) and item.role == NOTE


class Changeset:
    """An inherited entry is revised, never changed."""

    def __init__(self, review: Review, reason: str = "") -> None:
        self.review, self.reason = review, reason.strip()
        self.header = review.header
        self._items: dict[int, Item | None] = {}
        self._lossy: dict[str, list[str]] = {}
        self._sections: set[int] = set()
        """Those of the carried note that have changed."""

    def edit(self, label: str) -> Edit:
        for number in sorted(self._sections):
            self._put_section(number)
        header = self.header
        for change, ids in self._lossy.items():
            header = header.noting(change, ids)
        return Edit(label, self._items, None if header is self.review.header else header)

    @cached_property
    def _ids(self) -> IdMaker:
        logged = (item_id for ids in self.header.review.changes.values() for item_id in ids)
        return IdMaker([*(name for name, uses in self.review.index.ids.items() if uses), *logged])

    def new_id(self, item: Item) -> str:
        return self._ids.make_for(item)

    def log(self, change: str, item: Item | int) -> None:
        """Have the record say that an item, or the passage at a position, lost something."""
        name = self._name_of(item) if isinstance(item, int) else item.id or ""
        self._lossy.setdefault(change, []).append(name)

    def set_goal(self, goal: str) -> None:
        """A short form of the old goal goes with it."""
        self.header = self.header.but(task=self.header.task.but(goal=goal))
        self.set_facts(goal_why="", goal_note=None)

    def current(self, key: int) -> Item | None:
        return self._items[key] if key in self._items else self.review.items.get(key)

    def put(self, key: int, item: Item | None) -> None:
        """Set an item as given, even an inherited one."""
        self._items[key] = item

    def add(self, item: Item, *, keep_id: bool = False) -> None:
        kept = keep_id and item.id is not None and self._ids.reserve(item.id)
        self._items[self.review.new_key()] = item if kept else item.but(id=self.new_id(item))

    def replace(self, key: int, new: Item | None) -> None:
        old = self.current(key)
        if is_inherited(old) and isinstance(old, DraftEntry):
            self._revise(key, old, new)
            return
        if isinstance(old, DraftEntry) and (old.supersedes or not old.active):
            new = self._relinked(old, new)
        self._items[key] = new

    def _revise(self, key: int, old: DraftEntry, new: Item | None) -> None:
        if isinstance(new, DraftEntry) and entry_json(new) == entry_json(old):
            self._items[key] = old.but(note=new.note)
            return
        if not old.active:
            raise HandoverError(
                f"{old.id} is superseded, and history is never changed; F starts afresh without it"
            )
        self._require_reason(old)
        if isinstance(new, DraftObservation):
            self.add(new)
        if not isinstance(new, DraftEntry):
            new = DraftEntry(kind="decision", statement=f"No longer holds: {old.statement}")
        source = new.source if new.source != old.source and new.id else DraftSource(ref=REVIEWER_SOURCE)
        self._items[key] = old.but(status="superseded")
        self.add(
            new.but(
                supersedes=[old.id],
                source=source,
                rationale=self.reason,
                state="confirmed",
                why="",
                status=None,
            )
        )

    def _require_reason(self, old: DraftEntry) -> None:
        if not self.reason:
            raise ReasonNeededError(f"{old.id} is inherited, so this makes a revision: give a reason")

    def _relinked(self, old: DraftEntry, new: Item | None) -> Item | None:
        """Keep `supersedes` and the statuses in step when a revision, or what it replaced, changes."""
        items = {**self.review.items, **self._items}
        entries = {
            key: item for key, item in items.items() if isinstance(item, DraftEntry) and item is not old
        }
        successors = {
            key: entry for key, entry in entries.items() if entry.kind and old.id in entry.supersedes
        }
        stays = isinstance(new, DraftEntry) and new.kind is not None
        for key, entry in entries.items():
            if entry.id in old.supersedes:
                others = any(entry.id in other.supersedes for other in entries.values() if other.kind)
                if stays and entry.active:
                    if entry.state == "inherited" and not old.rationale:
                        self._require_reason(entry)
                    self._items[key] = entry.but(status="superseded")
                elif not stays and not others and not entry.active:
                    self._items[key] = entry.but(status=None)
        if not isinstance(new, DraftEntry):
            for key, entry in successors.items():
                self._items[key] = entry.but(supersedes=[link for link in entry.supersedes if link != old.id])
            return new
        known = {entry.id for entry in entries.values()}
        return new.but(
            supersedes=[link for link in new.supersedes if link in known],
            status="superseded" if successors else new.status if new.active else None,
            rationale=new.rationale or self.reason or None,
        )

    def as_promise(self, entry: DraftEntry, is_promise: bool) -> DraftEntry:
        """A promise is marked by its id."""
        if entry.is_promise == is_promise:
            return entry
        renamed = entry.but(id=PROMISE_PREFIX if is_promise else None)
        return renamed.but(id=self.new_id(renamed))

    # The source's passages

    @property
    def source(self) -> SourceText:
        assert self.review.source_text
        return self.review.source_text

    @property
    def facts(self) -> ReviewLog:
        return self.header.review

    def set_facts(self, **facts: object) -> None:
        if any(getattr(self.facts, name) != value for name, value in facts.items()):
            self.header = self.header.but(review=self.facts.but(**facts))

    def _name_of(self, position: int) -> str:
        return self.source.passages[position].ref[-24:]

    def words(self, position: int) -> str:
        """A passage's words as they stand now."""
        edited = self.source.words(position, self.facts.splices)
        return self.source.passages[position].text if edited is None else edited

    def is_gone(self, position: int) -> bool:
        return holds(self.facts.deleted, position) or not self.words(position)

    def keys_at(self, positions: Iterable[int]) -> list[int]:
        """The items that these passages are the words of."""
        by_passage = self.review.index.by_passage
        keys = dict.fromkeys(key for position in positions for key in by_passage.get(position, ()))
        items = ((key, self.current(key)) for key in keys)
        return [key for key, item in items if item and item.passages and getattr(item, "active", True)]

    def set_dismissed(self, positions: Iterable[int], dismissed: bool) -> None:
        now, chosen = set(self.facts.dismissed), set(positions)
        self.set_facts(dismissed=sorted(now | chosen if dismissed else now - chosen))

    def statement_of(self, positions: Sequence[int]) -> str:
        """The passages' words as they stand now, after those of the context that they need."""
        passages, first = EditedPassages(self.source, self.facts), min(positions)
        if self.source.genre != "note":
            return " ".join(filter(None, [passages[first].lead_in, *(passages[at].text for at in positions)]))
        from handover_tui.sources.notes import statement_of

        return statement_of(positions, passages, _EditedVerdicts(self)).strip(" :;")

    def detach(self, key: int, positions: Iterable[int]) -> None:
        """Take passages away from an item. It keeps the rest of its words, and goes if it has none."""
        item, taken = self.current(key), set(positions)
        assert item
        if rest := [position for position in item.passages if position not in taken]:
            self.replace(key, self._from_passages(item.but(passages=rest)))
        else:
            self.replace(key, None)

    def _from_passages(self, item: Item) -> Item:
        verdicts = self.source.verdicts(self.facts.judge)
        if isinstance(item, DraftObservation):
            return item.but(content=self.statement_of(item.passages))
        reason = [at for at in item.passages[1:] if verdicts[at].is_reason]
        own = [at for at in item.passages if at not in reason]
        statement, rationale = self.statement_of(own), item.rationale
        if reason:
            rationale = without_bold(" ".join(map(self.words, reason)))
        elif rationale and rationale.rstrip(".") in without_bold(" ".join(self._all_words_of(item))):
            rationale = None  # It came from the passages, and is part of the statement now, or gone.
        return item.but(statement=statement, rationale=rationale)

    def _all_words_of(self, item: Item) -> list[str]:
        first = item.passages[0]
        near = range(first, min(len(self.source.passages), item.passages[-1] + 4))
        return [*(self.source.passages[at].text for at in near), *map(self.words, item.passages)]

    def delete_passages(self, positions: Sequence[int]) -> None:
        """They leave the note, and every item that has their words."""
        before = {position: self.words(position) for position in positions}
        self.set_facts(deleted=sorted({*self.facts.deleted, *positions}))
        self._touch(positions)
        self._follow(before)

    def restore_passages(self, positions: Sequence[int], *, with_marks: bool) -> None:
        """Take a deletion back, and `with_marks` also what the judge made of the passages."""
        chosen, names = set(positions), set(map(self._name_of, positions))
        logged = [name for name in self.facts.changes.get("deleted", []) if name not in names]
        self.set_facts(
            deleted=[position for position in self.facts.deleted if position not in chosen],
            changes={**self.facts.changes, "deleted": logged},
        )
        for position in positions:
            if position in self.source.carried and not self.words(position):
                passage = self.source.passages[position]
                self.splice(passage.start, passage.end, self.source.text[passage.start : passage.end])
        self._touch(positions)
        plain = chosen - set(self.facts.dismissed)
        openings = {opening for at in positions if (opening := _opening(self.words(at)))}
        last = max(positions[-1] + _REACH, self.source.under(positions[0]).stop)
        for item in self.source.draft(self.facts.judge).items if with_marks else ():
            if not item.passages or not positions[0] <= item.passages[0] < last:
                continue
            keys = self.keys_at(item.passages)
            if not keys and plain.issuperset(item.passages):
                is_edited = any(self.source.own_splices(at, self.facts.splices) for at in item.passages)
                self.add(self._from_passages(item) if is_edited else item)
            elif len(keys) == 1 and any(opening in item.text for opening in openings):
                now = self.current(keys[0])  # It had taken their words along, as its context.
                if now and now.in_note and not is_inherited(now):
                    self.put(keys[0], self._from_passages(now))

    def splice(self, start: int, end: int, text: str, *, as_lines: bool = False) -> None:
        """Make a span of the note read `text`, and leave the items as they are."""
        self.set_facts(splices=rewritten(self.source.text, self.facts.splices, start, end, text, as_lines))
        self._sections.update(range(self.source.section_at(start), self.source.section_at(end) + 1))

    def rewrite(
        self, start: int, end: int, text: str, *, as_lines: bool = False, but: int | None = None
    ) -> None:
        """Make a span of the note read `text`. The items follow, `but` for the one under that key."""
        near = self.source.positions_between(start, end)
        before = {at: "" if self.is_gone(at) else self.words(at) for at in near}
        # `text` lacks what was deleted, so splices take over from those deletions.
        inside = {at for at in near if start <= self.source.passages[at].start < end}
        self.set_facts(deleted=[position for position in self.facts.deleted if position not in inside])
        self.splice(start, end, text, as_lines=as_lines)
        changed = {at: words for at, words in before.items() if words and words != self.words(at)}
        self._follow(changed, but)

    def _touch(self, positions: Iterable[int]) -> None:
        for position in positions:
            if position in self.source.carried:
                passage = self.source.passages[position]
                self._sections.add(self.source.section_at(passage.start))

    def _follow(self, before: dict[int, str], but: int | None = None) -> None:
        """Bring the task and the items up to date with passages whose words were these."""
        own = self.keys_at(before)
        for key in dict.fromkeys([*own, *self._borrowers(before)]):
            if key != but and (item := self.current(key)):
                self.detach(key, filter(self.is_gone, item.passages))
        verdicts = self.source.verdicts(self.facts.judge)
        for position, old in before.items():
            verdict = verdicts[position]
            label = verdict.label if verdict.continues is None else verdicts[verdict.continues].label
            if label in ("goal", "done_when", "request") or position == 0:
                self._follow_in_task(old, "" if self.is_gone(position) else self.words(position))

    def _borrowers(self, before: dict[int, str]) -> list[int]:
        """The items that open with the words of one of these passages, as their scope or their referent."""
        openings: dict[int, set[str]] = defaultdict(set)
        for position, words in before.items():
            last = max(self.source.under(position).stop, position + _REACH)
            if opening := _opening(words):
                for at in range(position + 1, last):
                    if at not in before:
                        openings[at].add(opening)
        found = []
        for key in self.keys_at(openings):
            item = self.current(key)
            if item and item.in_note and not is_inherited(item):
                first = item.passages[0]
                context = item.text.partition(without_bold(self.words(first))[:_OPENING] or "\0")[0]
                found += [key] if any(each in context for each in openings.get(first, ())) else []
        return found

    def _follow_in_task(self, old: str, new: str) -> None:
        task, old, new = self.header.task, without_bold(old), without_bold(new)
        if old not in f"{task.goal}\0{task.scoring_rule}":
            old, new = split_label(old).body.strip(), split_label(new).body.strip()
        if old and old in f"{task.goal}\0{task.scoring_rule}":
            goal, criteria = (text.replace(old, new).strip() for text in (task.goal, task.scoring_rule))
            self.header = self.header.but(task=task.but(goal=goal, scoring_rule=criteria or UNSPECIFIED))

    def _put_section(self, number: int) -> None:
        section = self.source.section(number, self.facts)
        key = self.review.index.sections.get(self.source.sections[number].id)
        if key is None:
            if section:
                self._items[self.review.new_key()] = section
        elif section and (old := self.current(key)):
            self._items[key] = old.but(content=section.content)
        else:
            self._items[key] = None

    def section_number(self, item: Item) -> int | None:
        """Which of the source's sections an item is, if any."""
        if not is_section(item) or self.review.source_text is None:
            return None
        return next((at for at, each in enumerate(self.source.sections) if each.id == item.id), None)

    def reword_in_note(self, key: int, old: Item, new: Item | None) -> None:
        """Make in the note the change that was made to an item that the note says."""
        if self.review.source_text is None or not old.passages:
            self._replace_in_sections(old.text, new.text if new else "")
            return
        positions = [position for position in old.passages if position in self.source.carried]
        if new is None or not positions:
            return
        reasons = [getattr(item, "rationale", None) or "" for item in (old, new)]
        if reasons[0] and not is_inherited(old):
            self._patch(key, positions, *reasons)
        if not self._patch(key, positions, old.text, new.text):
            first = self.source.passages[positions[0]]
            words = f"{new.text} ({reasons[1]})" if all(reasons) and not is_inherited(old) else new.text
            self.rewrite(first.start, first.end, words, but=key)
            self.set_facts(deleted=sorted({*self.facts.deleted, *positions[1:]}))
            self._touch(positions)

    def _patch(self, key: int, positions: Sequence[int], old: str, new: str) -> bool:
        """Change only the words that differ, if they can be told apart in the passages."""
        if old == new:
            return True
        olds, news = (re.findall(r"\w+|\W", text) for text in (old, new))
        head = _shared(olds, news)
        tail = _shared(olds[head:][::-1], news[head:][::-1])
        for left, right in ((6, 6), (6, 0), (0, 6), (2, 0), (0, 2), (0, 0)):
            low, spare = max(0, head - left), max(0, tail - right)
            was, now = ("".join(tokens[low : len(tokens) - spare]) for tokens in (olds, news))
            holders = [position for position in positions for _ in range(self.words(position).count(was))]
            if was.strip() and len(holders) == 1:
                passage = self.source.passages[holders[0]]
                self.rewrite(passage.start, passage.end, self.words(holders[0]).replace(was, now), but=key)
                return True
        return False

    def _replace_in_sections(self, old: str, new: str) -> None:
        """With no source at hand, an item's words can be found in the note only as they are."""
        sections = {key: item for key in self.review.index.sections.values() if (item := self.current(key))}
        holders = [key for key, item in sections.items() for _ in range(item.text.count(old))]
        if len(holders) == 1:
            self._items[holders[0]] = sections[holders[0]].but(
                content=sections[holders[0]].text.replace(old, new)
            )


def _opening(words: str) -> str:
    return without_bold(words).strip("*_ :.")[:_OPENING]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many tokens two texts open with alike."""
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)


class _EditedVerdicts(Sequence[Verdict]):
    """The judge's verdicts, less what no longer fits: the span of words that were edited."""

    def __init__(self, changes: Changeset) -> None:
        self._changes, self._verdicts = changes, changes.source.verdicts(changes.facts.judge)

    def __len__(self) -> int:
        return len(self._verdicts)

    def __getitem__(self, at: int) -> Verdict:  # type: ignore[override]
        changes, verdict = self._changes, self._verdicts[at]
        if changes.source.own_splices(at, changes.facts.splices):
            verdict = replace(verdict, span=None)
        return verdict
