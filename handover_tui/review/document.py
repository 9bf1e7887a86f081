"""The source as the reviewer reads it: each passage's mark, what still waits, and edits by passage."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from handover_tui.record.draft import DraftEntry, DraftObservation, DraftSource, Item, Judged
from handover_tui.record.vocabulary import BACKGROUND
from handover_tui.review import edits
from handover_tui.review.changeset import Changeset, is_inherited
from handover_tui.review.session import Edit, Review
from handover_tui.review.source_text import SourceText, holds
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

if TYPE_CHECKING:
    from handover_tui.outputs.note_items import Heading

MarkState = Literal["plain", "unsure", "suggested", "confirmed", "inherited", "unsorted", "deleted"]


class Mark(NamedTuple):
    """What the gutter says of one passage."""

    category: str | None = None
    """One of `edits.CATEGORIES` or `done_when`. For an unsure passage, the judge's guess."""
    state: MarkState = "plain"
    key: int | None = None
    """Of the item that has its words."""
    by: Judged | None = None
    why: str = ""
    blocking: bool = False
    changed: bool = False
    """It was not in the version that was last signed."""
    text: str | None = None
    """The reviewer's wording, if they edited it."""
    comment: str = ""


class Counts(NamedTuple):
    unsure: int
    changed: int
    unseen: int


class Document:
    """Passages go by their position. Each edit returns an `Edit`, for `Review.apply`."""

    def __init__(self, review: Review, source: SourceText, name: str) -> None:
        self._review, self._source = review, source
        self.name, self.genre, self.text, self.passages = name, source.genre, source.text, source.passages
        self.changed: frozenset[int] = frozenset()
        self._unseen = bytearray(not self.is_folded(position) for position in range(len(self.passages)))
        self._unseen_count = sum(self._unseen)

    # Reading

    def mark(self, position: int) -> Mark:
        review, log = self._review, self._review.header.review
        text = self._source.words(position, log.splices)
        if added := self._source.lines_added_after(position, log.splices).strip("\n"):
            text = f"{self.passages[position].text if text is None else text}\n{added}".strip("\n")
        mark = Mark(changed=position in self.changed, text=text, comment=log.comments.get(str(position), ""))
        if text == "" or holds(log.deleted, position):
            return mark._replace(state="deleted", text=text or None, by="person")
        if (key := self._key_at(position)) is not None:
            item = review.items[key]
            category = (
                item.guess or None
                if isinstance(item, DraftEntry) and not item.kind
                else edits.category_of(item)
            )
            if not item.in_note and item.id in log.changes.get("reworded", ()):
                mark = mark._replace(text=item.text if position == item.passages[0] else "")
            blocking = getattr(item, "blocking", False)
            return mark._replace(
                category=category, state=_state_of(item), key=key, by=item.by, why=item.why, blocking=blocking
            )
        if holds(log.dismissed, position):
            return mark._replace(by="person")
        verdict = self._source.verdicts(log.judge)[position]
        if task_field := self._task_field(position):
            return mark._replace(category=task_field, state="suggested", by=verdict.by, why=verdict.why)
        return mark._replace(by=verdict.by, why=verdict.why if verdict.label == BACKGROUND else "")

    def _key_at(self, position: int) -> int | None:
        return max(self._review.index.by_passage.get(position, ()), default=None)

    def _task_field(self, position: int) -> str | None:
        """`goal` or `done_when`, if that field of the task has this passage's words."""
        header = self._review.header
        label = self._source.verdicts(header.review.judge)[position].label
        words = (self._source.words(position, header.review.splices) or self.passages[position].text).strip(
            "* "
        )
        if words == header.task.goal or (label == "goal" and words[-20:] in header.task.goal):
            return "goal"
        return label if label == "done_when" and words[-20:] in header.task.scoring_rule else None

    def passages_of(self, key: int) -> Sequence[int]:
        """Empty for an item that the source lacks."""
        item = self._review.items.get(key)
        if item is None or not getattr(item, "active", True):
            return ()
        number = Changeset(self._review).section_number(item)
        return item.passages if number is None else self._source.section_positions(number)

    def sections_at(self, positions: Iterable[int]) -> list[int]:
        """The keys of the carried note's sections that hold these passages."""
        source, keys = self._source, self._review.index.sections
        numbers = {source.section_at(self.passages[at].start) for at in positions if at in source.carried}
        return [keys[source.sections[at].id] for at in sorted(numbers) if source.sections[at].id in keys]

    def section(self, position: int) -> range:
        """The passages under a heading."""
        return self._source.under(position)

    def is_folded(self, position: int) -> bool:
        """A log opens on the human's messages and the latest summary."""
        passage = self.passages[position]
        return self.genre == "log" and passage.speaker != "human" and passage.said_as != "summary"

    def text_of(self, positions: Iterable[int]) -> str:
        """What `reword` starts from: the words of a paragraph, or the Markdown of more than one."""
        chosen, changes = self._chosen(positions), Changeset(self._review)
        if self._is_carried(chosen):
            if len(self._source.paragraphs(chosen)) > 1:
                return self._source.edited(*self._span(chosen), changes.facts)
        elif (key := self._key_at(chosen[0])) is not None:
            return self._review.items[key].text
        return " ".join(changes.words(position) for position in chosen if not changes.is_gone(position))

    # What still needs a person

    @property
    def waiting(self) -> list[int]:
        """Where each unsure or unsorted item starts, and each changed passage that nobody has settled."""
        review = self._review
        items = (review.items[key] for flag in ("unsure", "unsorted") for key in review.index.flagged[flag])
        return sorted({*(item.passages[0] for item in items if item.passages), *self.unsettled_changes})

    @property
    def unsettled_changes(self) -> list[int]:
        marks = ((position, self.mark(position)) for position in sorted(self.changed))
        return [position for position, mark in marks if mark.by != "person" and mark.state != "inherited"]

    def next_marked(self, after: int) -> int | None:
        """The start of the next item in reading order; None after the last."""
        here = self._key_at(after)
        for position in range(after + 1, len(self.passages)):
            if self._key_at(position) not in (None, here):
                return position
        return None

    def next_unseen(self, after: int) -> int | None:
        """Goes round the end."""
        found = self._unseen.find(1, after + 1)
        found = self._unseen.find(1) if found < 0 else found
        return None if found < 0 else found

    def see(self, positions: Iterable[int]) -> None:
        """Note that the reviewer has had these passages before their eyes."""
        for position in positions:
            self._unseen_count -= self._unseen[position]
            self._unseen[position] = 0

    def compare_with(self, known: Iterable[str], unseen: Iterable[str]) -> None:
        """Mark what an earlier version lacked, and count what was seen in it as seen. Both go by key."""
        keys, known = self._source.keys, set(known)
        self.changed |= {at for at, key in enumerate(keys) if key not in known and not self.is_folded(at)}
        seen = known.difference(unseen)
        self.see(at for at, key in enumerate(keys) if key in seen)

    def seen_so_far(self) -> Callable[[], list[int]]:
        """A snapshot, to be listed later and in any thread."""
        unseen = bytes(self._unseen)
        return lambda: [position for position, is_unseen in enumerate(unseen) if not is_unseen]

    @property
    def counts(self) -> Counts:
        return Counts(len(self._review.index.flagged["unsure"]), len(self.changed), self._unseen_count)

    # Edits

    def classify(self, positions: Iterable[int], category: str, reason: str = "") -> Edit:
        """Each item among the passages takes the category, and each unmarked paragraph becomes one."""
        changes = Changeset(self._review, reason)
        chosen = self._standing(positions, changes)
        if category == "goal":
            return self._as_goal(changes, chosen)
        keys, loose = self._take_apart(changes, chosen)
        for key in keys:
            edits.sort_item(changes, key, category)
        changes.set_dismissed(loose, category == BACKGROUND)
        # A heading is the context of what is under it, unless it is all that was chosen.
        worded = [at for at in loose if len(chosen) == 1 or self.passages[at].form != "heading"]
        for paragraph in self._source.paragraphs(worded) if category != BACKGROUND else ():
            item = edits.recast(changes, self._new_entry(changes, paragraph), category)
            changes.add(item.but(blocking=True) if category == "constraint" else item.but(by="person"))
        return changes.edit(f"make {_named(chosen)} {category.replace('_', ' ')}")

    def _new_entry(self, changes: Changeset, positions: list[int]) -> DraftEntry:
        from handover_tui.sources.markdown import ref_to

        first, last = self.passages[positions[0]], self.passages[positions[-1]]
        ref = ref_to(self.name, first.lines[0], last.lines[1]) if self.genre == "note" else first.ref
        return DraftEntry(
            statement=changes.statement_of(positions),
            source=DraftSource(ref=ref),
            passages=positions,
            in_note=self._is_carried(positions),
            by="person",
        )

    def _as_goal(self, changes: Changeset, chosen: list[int]) -> Edit:
        worded = [at for at in chosen if self.passages[at].form != "heading"] or chosen
        changes.set_goal(" ".join(map(changes.words, worded)))
        return changes.edit("make this the goal")

    def put_under(self, positions: Iterable[int], heading: "Heading", reason: str = "") -> Edit:
        """Quote passages of a chat under a heading of the escalation note."""
        from handover_tui.outputs.note_items import Heading
        from handover_tui.sources.support import item_under

        review, changes = self._review, Changeset(self._review, reason)
        chosen = self._chosen(positions)
        if heading == Heading.GOAL:
            return self._as_goal(changes, chosen)
        changes.restore_passages(chosen, with_marks=False)
        changes.set_dismissed(chosen, False)
        # An item that has these words among others stays: its line says more than they do.
        keys = [key for key in changes.keys_at(chosen) if set(review.items[key].passages) <= set(chosen)]
        for key in keys:
            changes.replace(key, None)
        item = item_under(heading, chosen, self.passages, review.index.ids)
        item = item.but(note=edits.pinned(None))
        changes.add(item.but(state="confirmed") if isinstance(item, DraftEntry) else item, keep_id=True)
        return changes.edit(f"put {_named(chosen)} under {heading}")

    def _take_apart(self, changes: Changeset, chosen: list[int]) -> tuple[list[int], list[int]]:
        """The items that are chosen whole, and the other passages, which leave any item that they are in."""
        positions, keys = set(chosen), []
        for key in changes.keys_at(chosen):
            item = self._review.items[key]
            if is_inherited(item) or positions.issuperset(item.passages):
                keys.append(key)
            else:
                changes.detach(key, positions)
        marked = {position for key in keys for position in self._review.items[key].passages}
        return keys, [position for position in chosen if position not in marked]

    def confirm(self, positions: Iterable[int], reason: str = "") -> Edit:
        """Accept what the judge made of the passages: their marks, and that the others need none."""
        review, changes = self._review, Changeset(self._review, reason)
        chosen = self._standing(positions, changes)
        keys = [key for key in changes.keys_at(chosen) if not is_inherited(review.items[key])]
        if len(keys) == 1:
            return edits.confirm(review, keys, reason)
        for key in keys:
            item = review.items[key]
            if isinstance(item, DraftObservation):
                changes.put(key, item.but(by="person"))
            elif item.state == "suggested" and item.kind:
                changes.put(key, item.but(state="confirmed_in_bulk", by="person"))
        changes.set_dismissed([at for at in chosen if at in self.changed and self._key_at(at) is None], True)
        return changes.edit(f"confirm {_named(chosen)}")

    def remove(self, positions: Iterable[int], reason: str = "") -> Edit:
        """Delete the passages, or bring them back if they are all deleted already."""
        changes, chosen = Changeset(self._review, reason), self._chosen(positions)
        if all(map(changes.is_gone, chosen)):
            changes.restore_passages(chosen, with_marks=True)
            return changes.edit(f"bring back {_named(chosen)}")
        standing = self._standing(chosen, changes)
        if not self._is_carried(standing[:1]) and not changes.keys_at(standing):
            raise HandoverError("this is not handed on, so there is nothing to delete")
        changes.delete_passages(standing)
        for paragraph in self._source.paragraphs(standing):
            changes.log("deleted", paragraph[0])
        return changes.edit(f"delete {_named(standing)}")

    def reword(self, positions: Iterable[int], text: str, reason: str = "") -> Edit | None:
        """Put `text` in the place of `text_of(positions)`. None if nothing changes."""
        review, changes = self._review, Changeset(self._review, reason)
        chosen = self._chosen(positions)
        standing = self._standing(chosen, changes)
        if not text.strip():
            raise HandoverError("the text is empty; to delete a passage, press Esc and then Delete")
        if text == self.text_of(chosen):
            return None
        if self._is_carried(chosen):
            start, end = self._span(chosen)
            ending = "\n" if self.text.endswith("\n", start, end) else ""
            changes.rewrite(
                start, end, text.rstrip() + ending, as_lines=len(self._source.paragraphs(chosen)) > 1
            )
            changes.log("reworded", standing[0])
        elif (key := self._key_at(chosen[0])) is not None:
            wording = edits.wording_of(review.items[key])
            return edits.reword(review, key, wording._replace(text=text, reason=reason or wording.reason))
        else:
            raise HandoverError("this is not handed on: say first what it is, with d, c, o or m")
        return changes.edit(f"edit {_named(standing)}")

    def comment(self, positions: Iterable[int], text: str) -> Edit:
        """A remark for the author, which goes into the feedback and not the record. No text removes it."""
        changes, place = Changeset(self._review), str(self._chosen(positions)[0])
        comments = {at: remark for at, remark in changes.facts.comments.items() if at != place}
        changes.set_facts(comments=comments | ({place: " ".join(text.split())} if text.strip() else {}))
        return changes.edit("comment")

    def _chosen(self, positions: Iterable[int]) -> list[int]:
        chosen = sorted({position for position in positions if 0 <= position < len(self.passages)})
        if not chosen:
            raise HandoverError("there is no passage here")
        return chosen

    def _standing(self, positions: Iterable[int], changes: Changeset) -> list[int]:
        if standing := [position for position in self._chosen(positions) if not changes.is_gone(position)]:
            return standing
        raise HandoverError("this is deleted: Delete brings it back")

    def _is_carried(self, chosen: Sequence[int]) -> bool:
        return chosen[0] in self._source.carried and chosen[-1] in self._source.carried

    def _span(self, chosen: Sequence[int]) -> tuple[int, int]:
        """Of more than one paragraph, whole lines, so that their markers can be edited too."""
        start, end = self.passages[chosen[0]].start, self.passages[chosen[-1]].end
        if len(self._source.paragraphs(chosen)) == 1:
            return start, end
        before = self.passages[chosen[0] - 1].end if chosen[0] - 1 in self._source.carried else 0
        line_start, line_end = (
            self.text.rfind("\n", 0, start) + 1,
            self.text.find("\n", end) + 1 or len(self.text),
        )
        after = self._source.gap_after(chosen[-1])[1]
        return line_start if line_start >= before else start, line_end if line_end <= after else end


def _state_of(item: Item) -> MarkState:
    if isinstance(item, DraftObservation):
        return "confirmed" if item.by == "person" else "suggested"
    if item.kind is None:
        return "unsure" if item.is_unsure else "unsorted"
    return item.state if item.state in ("suggested", "inherited") else "confirmed"


def _named(positions: Sequence[int]) -> str:
    return "this passage" if len(positions) == 1 else counted(len(positions), "passage")
