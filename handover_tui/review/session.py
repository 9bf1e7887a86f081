"""A draft under review: its items, an index of them, its plan, and the history of edits."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from typing import Literal, NamedTuple

from handover_tui.project.inbox import SUMMARY_AUDIT
from handover_tui.record.draft import Draft, DraftEntry, Item
from handover_tui.record.planner import Plan, Planner, Sizes
from handover_tui.record.redaction import secrets_in
from handover_tui.record.sizes import SizeCounter
from handover_tui.record.vocabulary import NOTE, UNKNOWN_SOURCE
from handover_tui.record.writer import prepared
from handover_tui.review.source_text import SourceText
from handover_tui.system.errors import HandoverError
from handover_tui.text.secrets import Replacer, Secret, mask, masker

Flag = Literal[
    "unsorted", "unsure", "suggested", "superseded", "no_source", "no_reason", "not_in_note", "summary_audit",
    "authority", "evidence", "state", "next_action", "transcript",
]  # fmt: skip

_ROLE_FLAGS: dict[str, tuple[Flag, ...]] = {
    "next_action": ("next_action",),
    "status": ("state",),
    SUMMARY_AUDIT: ("summary_audit",),
    "test_state": ("state", "evidence"),
    "revision": ("evidence",),
    "artefact": ("evidence",),
    "tool_result": ("evidence",),
    "transcript": ("transcript", "evidence"),
}


def _flags_of(item: Item) -> Iterator[Flag]:
    if not isinstance(item, DraftEntry):
        yield from _ROLE_FLAGS.get(item.role, ())
    elif item.kind is None:
        yield "unsure" if item.is_unsure else "unsorted"
    elif not item.active:
        yield "superseded"
    else:
        if item.state == "suggested":
            yield "suggested"
        if item.kind not in ("open_issue", "rejected_option"):
            yield "authority"
        if item.state == "inherited":
            if not item.in_note:
                yield "not_in_note"
        else:
            if item.ref.strip() in ("", UNKNOWN_SOURCE):
                yield "no_source"
            if item.kind in ("decision", "rejected_option") and not (
                item.in_note or (item.rationale or "").strip()
            ):
                yield "no_reason"


class Index:
    """Facts about single items, kept up to date so that findings need no pass over the draft."""

    def __init__(self) -> None:
        self.flagged: defaultdict[Flag, dict[int, None]] = defaultdict(dict)
        """Ordered sets of keys."""
        self.secrets: dict[int, list[Secret]] = {}
        self.ids: Counter[str | None] = Counter()
        self.by_passage: dict[int, dict[int, None]] = {}
        """For a passage of the source, the keys of the active items that have its words."""
        self.sections: dict[str | None, int] = {}
        """The key of each section of the carried note, by its id."""

    def add(self, key: int, item: Item, known: Iterable[Secret] = ()) -> None:
        self.ids[item.id] += 1
        for flag in _flags_of(item):
            self.flagged[flag][key] = None
        for position in item.passages if getattr(item, "active", True) else ():
            self.by_passage.setdefault(position, {})[key] = None
        if getattr(item, "role", "") == NOTE:
            self.sections[item.id] = key
        if secrets := list(dict.fromkeys([*secrets_in(item), *known])):
            self.secrets[key] = secrets

    def remove(self, key: int, item: Item) -> None:
        self.ids[item.id] -= 1
        for flag in _flags_of(item):
            del self.flagged[flag][key]
        for position in item.passages:
            self.by_passage.get(position, {}).pop(key, None)
        if self.sections.get(item.id) == key:
            del self.sections[item.id]
        self.secrets.pop(key, None)


class Measures(NamedTuple):
    """The sizes that only the whole record can give."""

    tokenizer: str
    in_bytes: Sizes
    in_tokens: Sizes
    in_unit: Sizes
    prompt_bytes: int
    prompt_tokens: int
    prompt_for_host: int


class Edit(NamedTuple):
    """Items to put (None removes one), and perhaps a new header."""

    label: str
    items: Mapping[int, Item | None]
    header: Draft | None = None


class Review:
    """Items are held under keys that give their order and never change, unlike ids, which may repeat."""

    def __init__(
        self, draft: Draft, reviewer: str, source_text: SourceText | None = None, *, read_only: bool = False
    ) -> None:
        draft = prepared(draft)
        self.source_text, self.read_only = source_text, read_only
        self._has_lost_history = False
        self.listeners: list[Callable[[], None]] = []
        self.measures: Measures | None = None
        self.measures_revision = -1
        self.revision = 0
        """Goes up with every change."""
        self._reviewer = reviewer
        self._planner = Planner(draft.with_items([]), enumerate(draft.items))
        self.index = Index()
        for key, item in self.items.items():
            self.index.add(key, item)
        self.entry_keys = list(range(len(draft.exact)))
        self.observation_keys = list(range(len(draft.exact), len(self.items)))
        self._keys = count(len(self.items))
        self._header_secrets = secrets_in(self.header)
        self._hidden = set(self.secrets)
        self._masker: Replacer | None = None
        self._undo: list[Edit] = []
        self._redo: list[Edit] = []
        self._tentative: list[Edit] | None = None
        self._plan: Plan | None = None

    @property
    def items(self) -> Mapping[int, Item]:
        return self._planner.items

    @property
    def states(self) -> Mapping[str, int]:
        return self._planner.states

    @property
    def header(self) -> Draft:
        """The draft without its items."""
        return self._planner.header

    @property
    def draft(self) -> Draft:
        return self.snapshot()()

    def snapshot(self) -> Callable[[], Draft]:
        """The draft as it is now, to be put together later and in any thread. Taking it costs little."""
        header, item = self.header, self._planner.items.copy().__getitem__
        exact, observations = self.entry_keys.copy(), self.observation_keys.copy()
        return lambda: header.but(exact=list(map(item, exact)), observations=list(map(item, observations)))

    @property
    def plan(self) -> Plan:
        """What sign-off would write now."""
        if self._plan is None:
            self._plan = self._planner.plan(self._reviewer)
        return self._plan

    def plan_at(self, time: str, *, signed: bool = True) -> Plan:
        return self._planner.plan(self._reviewer if signed else None, time)

    @property
    def reviewer(self) -> str:
        return self._reviewer

    @reviewer.setter
    def reviewer(self, name: str) -> None:
        self._reviewer = name
        self._changed()

    @property
    def edited(self) -> bool:
        return bool(self._undo or self._tentative or self._has_lost_history)

    @property
    def secrets(self) -> dict[Secret, int | None]:
        """Each secret and the key of an item that holds it; None stands for the task's fields."""
        found: dict[Secret, int | None] = dict.fromkeys(self._header_secrets)
        for key in sorted(self.index.secrets, reverse=True):
            found |= dict.fromkeys(self.index.secrets[key], key)
        return found

    def masked(self, text: str) -> str:
        """For display: without any secret that the draft ever held, since the source keeps a redacted one."""
        return mask(self._known().replace(text) if self._hidden else text)

    def hidden_in(self, text: str) -> list[Secret]:
        """The secrets that the draft ever held, of which the text has the whole or a piece."""
        return [secret for _, _, secret in self._known().places(text)] if self._hidden else []

    def _known(self) -> Replacer:
        if self._masker is None:
            self._masker = masker(self._hidden)
        return self._masker

    @property
    def ever_hidden(self) -> frozenset[Secret]:
        return frozenset(self._hidden)

    def hide(self, secrets: Iterable[Secret]) -> None:
        if new := set(secrets) - self._hidden:
            self._hidden, self._masker = self._hidden | new, None

    def new_key(self) -> int:
        return next(self._keys)

    def key_of(self, item_id: str | None) -> int | None:
        keys = self.entry_keys + self.observation_keys
        return next((key for key in keys if self.items[key].id == item_id), None)

    def require_draft(self) -> None:
        if self.read_only:
            raise HandoverError("this is a sealed record, open read-only: press e to reopen it as a draft")

    def apply(self, edit: Edit) -> None:
        self.require_draft()
        if edit.header is not None:
            SizeCounter.of(
                edit.header.budget.unit, edit.header.budget.tokenizer
            )  # Refuse before anything changes.
        inverse = self._put(edit)
        if self._tentative is not None:
            self._tentative.append(inverse)
        else:
            self._undo.append(inverse)
            self._redo.clear()
        self._changed()

    def set_header(self, label: str, header: Draft) -> None:
        self.apply(Edit(label, {}, header))

    def take_in(self, items: Mapping[int, Item | None], header: Draft | None = None) -> None:
        """A change from outside, which is not the reviewer's to undo."""
        self._put(Edit("", items, header))
        self._changed()

    def start_over(self, edit: Edit) -> None:
        """Move to a new version of the source. Earlier edits point into the old one, so undo ends here."""
        self._has_lost_history = self.edited
        self._undo, self._redo = [], []
        self.take_in(edit.items, edit.header)

    def undo(self) -> Edit:
        return self._step(self._undo, self._redo, "there is nothing to undo")

    def redo(self) -> Edit:
        return self._step(self._redo, self._undo, "there is nothing to redo")

    def try_out(self, make: Callable[[], Edit | None]) -> None:
        """Apply an edit in place of the last one tried, so the meters follow typing. End with `settle`."""
        self._roll_back()
        self._tentative = []
        try:
            if edit := make():
                self.apply(edit)
        finally:
            if not self._tentative:
                self._changed()

    def settle(self, *, keep: bool) -> None:
        if not keep:
            self._roll_back()
        elif self._tentative:
            self._undo += self._tentative
            self._redo.clear()
        self._tentative = None
        self._changed()

    def _roll_back(self) -> None:
        while self._tentative:
            self._put(self._tentative.pop())
        self._plan = None

    def _step(self, source: list[Edit], target: list[Edit], empty: str) -> Edit:
        if not source:
            raise HandoverError(empty)
        edit = source.pop()
        target.append(self._put(edit))
        self._changed()
        return edit

    def _put(self, edit: Edit) -> Edit:
        """Returns the edit that reverses this one."""
        inverse = Edit(
            edit.label, {key: self.items.get(key) for key in edit.items}, edit.header and self.header
        )
        if edit.header is not None:
            self._planner.set_header(edit.header)
            self._header_secrets = secrets_in(edit.header)
        held = edit.items.keys() & self.index.secrets.keys()
        for key, item in edit.items.items():
            old = self.items.get(key)
            self._planner.put(key, item)
            if old is not None:
                self.index.remove(key, old)
            if item is not None:
                # A key's other lines are still secret once the line that gave it away is deleted.
                self.index.add(
                    key,
                    item,
                    self.hidden_in(item.text)
                    if item.text != getattr(old, "text", None) or key in held
                    else (),
                )
                if self._tentative is None:  # Half a typed secret is not one.
                    self.hide(self.index.secrets.get(key, []))
            if type(old) is not type(item):
                self._move(key, old, item)
        return inverse

    def _move(self, key: int, old: Item | None, new: Item | None) -> None:
        if old is not None:
            keys = self._keys_for(old)
            del keys[bisect_left(keys, key)]
        if new is not None:
            insort(self._keys_for(new), key)

    def _keys_for(self, item: Item) -> list[int]:
        return self.entry_keys if isinstance(item, DraftEntry) else self.observation_keys

    def _changed(self) -> None:
        self.revision += 1
        self._plan = None
        self._tell()

    def set_measures(self, revision: int, measures: Measures) -> None:
        self.measures, self.measures_revision = measures, revision
        self._tell()

    def _tell(self) -> None:
        for listener in list(self.listeners):
            listener()
