"""A reviewer's verdicts, edits and deletions by text and context, to outlast a change of the source.

One pair of functions serves the next day's review, a source that changed meanwhile, and another judge.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from handover_tui.project.verdicts import RememberedItem, Verdicts
from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, Item
from handover_tui.record.redaction import secrets_in
from handover_tui.review.changeset import Changeset, is_inherited, is_section
from handover_tui.review.session import Edit, Review
from handover_tui.review.source_text import SourceText, passage_keys, short_hash, spliced
from handover_tui.review.watching import describes_work_tree
from handover_tui.sources.markdown import note_passages, ref_to
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import REDACTED, find_secrets, mask

_FIELDS = {
    "task_id": ("task", "task_id"),
    "goal": ("task", "goal"),
    "scoring_rule": ("task", "scoring_rule"),
    "goal_why": ("review", "goal_why"),
    "goal_note": ("review", "goal_note"),
    "limit_act": ("budget", "limit_act"),
    "limit_tot": ("budget", "limit_tot"),
    "unit": ("budget", "unit"),
    "tokenizer": ("budget", "tokenizer"),
    "stable": ("environment_scope", "stable"),
}


def remember(
    source: SourceText,
    read: Draft,
    draft: Draft,
    seen: Iterable[int],
    *,
    as_edited: bool,
    signed: bool = False,
) -> Verdicts:
    """What was done to the draft that was `read`, to make it `draft`. Safe to call from another thread.

    With `as_edited`, the verdicts also fit a note that has the edits in it, as after writing them back.
    Once the draft is `signed`, the suggestions that were left standing are verdicts too.
    """
    log, keys, seen = draft.review, source.keys, set(seen)
    edited = {at for splice in log.splices for at in source.positions_between(splice.start, splice.end)}
    edited |= {at - 1 for at in edited if at}
    items = [
        item for item in draft.items if _is_sorted(item) and (signed or _is_decided(item, draft, edited))
    ]
    items = _with_neighbours(items, draft, {*log.dismissed, *log.deleted})
    texts = {item.text for item in draft.items}
    verdicts = Verdicts(
        known=keys,
        unseen=[key for at, key in enumerate(keys) if at not in seen],
        dismissed=[keys[at] for at in log.dismissed],
        deleted=[keys[at] for at in log.deleted],
        words={keys[at]: raw for at in edited if (raw := source.raw_words(at, log.splices)) is not None},
        lines_added={keys[at]: more for at in edited if (more := source.lines_added_after(at, log.splices))},
        comments={keys[int(at)]: comment for at, comment in log.comments.items()},
        items=[
            *(_remembered(item, item.passages, keys, source.passages) for item in items),
            *(_remembered(item, [], keys, source.passages) for item in _added(draft, read)),
        ],
        removed=[short_hash(item.text) for item in _loose(read) if item.text not in texts],
        fields={
            name: (_hash_of(read, name), _value(draft, name))
            for name in _FIELDS
            if _value(draft, name) != _value(read, name)
        },
        waivers=log.waivers,
    )
    if as_edited and source.genre == "note" and (log.splices or log.deleted):
        return _also_as_edited(verdicts, source, draft, items, seen)
    return verdicts


def _with_neighbours(items: list[Item], draft: Draft, touched: set[int]) -> list[Item]:
    """One passage of a chat may serve several items, and making one of them again clears it of the others."""
    candidates = list(filter(_is_sorted, draft.items))
    while True:
        touched.update(position for item in items for position in item.passages)
        more = [item for item in candidates if not touched.isdisjoint(item.passages)]
        if len(more) == len(items):
            return items
        items = more


def _is_sorted(item: Item) -> bool:
    is_standing = isinstance(item, DraftObservation) or (item.active and item.kind is not None)
    return is_standing and bool(item.passages)


def _is_decided(item: Item, draft: Draft, edited: set[int]) -> bool:
    if item.by == "person" or item.note or not edited.isdisjoint(item.passages):
        return True
    if isinstance(item, DraftEntry) and item.state in ("inherited", "given"):
        return True
    return getattr(item, "external", False) or item.id in draft.review.changes.get("redacted", ())


def _loose(draft: Draft) -> Iterator[Item]:
    """The items that come from no passage, and that neither an earlier hop nor we ourselves put there."""
    for item in draft.items:
        is_history = is_inherited(item) or not getattr(item, "active", True)
        if not (item.passages or is_history or is_section(item) or describes_work_tree(item)):
            yield item


def _added(draft: Draft, read: Draft) -> list[Item]:
    texts = {item.text for item in _loose(read)}
    return [item for item in _loose(draft) if item.text not in texts or item.by == "person" or item.note]


def _remembered(
    item: Item, positions: Sequence[int], keys: Sequence[str], passages: Sequence[Passage]
) -> RememberedItem:
    bare = item.but(passages=[])
    if is_inherited(bare):
        bare = bare.but(state="confirmed", supersedes=[], by="person")
    return RememberedItem(
        entry=bare if isinstance(bare, DraftEntry) else None,
        observation=bare if isinstance(bare, DraftObservation) else None,
        keys=[keys[at] for at in positions],
        context=_context(item, positions, keys, passages),
    )


def _context(item: Item, positions: Sequence[int], keys: Sequence[str], passages: Sequence[Passage]) -> str:
    """The keys of the passages just before an item whose words it has taken along."""
    if not positions:
        return ""
    before = range(max(0, positions[0] - 8), positions[0])
    words = item.text.replace("**", "")
    taken = [
        at
        for at in before
        if passages[at].form == "sentence" and passages[at].text.replace("**", "")[:60] in words
    ]
    return " ".join(keys[at] for at in taken)


def _also_as_edited(
    verdicts: Verdicts, source: SourceText, draft: Draft, items: list[Item], seen: set[int]
) -> Verdicts:
    splices = source.all_splices(0, len(source.text), draft.review)
    passages = note_passages(spliced(source.text, 0, len(source.text), splices), "")
    keys, ends = passage_keys(passages), [passage.end for passage in passages]
    shifts, shift = [0], 0
    for splice in splices:
        shift += len(splice.text) - (splice.end - splice.start)
        shifts.append(shift)
    splice_ends = [splice.end for splice in splices]

    def moved(position: int) -> list[int]:
        """The passages of the edited note that stand where this one stood."""
        old = source.passages[position]
        start = old.start + shifts[bisect_right(splice_ends, old.start - 1)]
        end = old.end + shifts[bisect_right(splice_ends, old.end)]
        return [
            at for at in range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1) if at < len(ends)
        ]

    twins = []
    for item in items:
        positions = sorted({at for position in item.passages for at in moved(position)})
        twin = _remembered(item, positions, keys, passages)
        if positions and twin != _remembered(item, item.passages, source.keys, source.passages):
            twins.append(twin)
    dismissed = [at for at in draft.review.dismissed if at not in draft.review.deleted]
    return verdicts.but(
        known=list(dict.fromkeys([*verdicts.known, *keys])),
        dismissed=list({*verdicts.dismissed, *(keys[at] for old in dismissed for at in moved(old))}),
        items=[*verdicts.items, *twins],
    )


def lasting(verdicts: Verdicts) -> Verdicts:
    """What is kept after sign-off. No secret stays, and revisions are the chain's by then."""
    items = []
    for each in verdicts.items:
        item = each.entry or each.observation
        if item and each.keys and not secrets_in(item):
            items.append(each.but(entry=each.entry.but(supersedes=[])) if each.entry else each)

    def clean(texts: dict[str, Any]) -> dict[str, Any]:
        return {key: text for key, text in texts.items() if not find_secrets(str(text))}

    return verdicts.but(
        items=items,
        words=clean(verdicts.words),
        lines_added=clean(verdicts.lines_added),
        fields=clean(verdicts.fields),
        waivers=clean(verdicts.waivers),
        comments={},
        removed=[],
    )


def _value(draft: Draft, name: str) -> Any:
    part, field = _FIELDS[name]
    value = getattr(getattr(draft, part), field)
    return value.to_json() if hasattr(value, "to_json") else value


def _hash_of(draft: Draft, name: str) -> str:
    # Whether the goal was confirmed counts only for as long as it is the same goal.
    return short_hash(mask(str(_value(draft, "goal" if name.startswith("goal") else name))))


def rebased(verdicts: Verdicts, read: Draft) -> Verdicts:
    """For another judge's reading of the same source: a field that the person set is still theirs."""
    return verdicts.but(
        fields={name: (_hash_of(read, name), value) for name, (_, value) in verdicts.fields.items()}
    )


def with_fields(draft: Draft, read: Draft, verdicts: Verdicts) -> Draft:
    """The reviewer's task and limits, where the source reads as it did and no option says otherwise."""
    changed = draft
    for name, (was, value) in verdicts.fields.items():
        if name in _FIELDS and _hash_of(read, name) == was and _value(draft, name) == _value(read, name):
            part, field = _FIELDS[name]
            old = getattr(changed, part)
            try:
                changed = changed.but(**{part: type(old).model_validate({**dict(old), field: value})})
            except ValidationError:
                continue
    return changed.but(review=changed.review.but(waivers=verdicts.waivers | changed.review.waivers))


def replay(review: Review, verdicts: Verdicts) -> Edit:
    """The edit that makes the remembered verdicts again, on the passages that are still there."""
    changes = Changeset(review)
    source = changes.source
    place = {key: position for position, key in enumerate(source.keys)}

    def positions(keys: Iterable[str]) -> list[int]:
        return sorted(place[key] for key in keys if key in place)

    # What an earlier hop holds is settled below, by the remembered items: an edit must not revise it again.
    for key, item in review.items.items():
        if is_inherited(item) and item.passages:
            touched = (source.keys[at] for at in item.passages)
            if any(each in verdicts.words or each in verdicts.deleted for each in touched):
                changes.put(key, item.but(passages=[], in_note=False))
    _replay_words(changes, verdicts, place)
    dismissed = positions(verdicts.dismissed)
    changes.set_dismissed(dismissed, True)
    _drop(changes, dismissed)
    _replay_items(changes, verdicts, place)
    changes.set_facts(
        comments={str(place[key]): text for key, text in verdicts.comments.items() if key in place}
    )
    return changes.edit("")


def without_settled(review: Review, signed: Verdicts) -> Edit:
    """The edit that takes the judge's marks off unchanged passages that were signed without one."""
    keys = review.source_text.keys if review.source_text else []
    plain = set(signed.known) - {key for item in signed.items for key in item.keys}
    unseen, is_another_chain = set(signed.unseen), _is_another_chain(review, signed)
    settled: dict[int, Item | None] = {}
    for key, item in review.items.items():
        own = {keys[position] for position in item.passages}
        if not own or not own <= plain or item.by == "person" or is_inherited(item):
            continue
        # A doubt that nobody saw is still a doubt.
        is_open = isinstance(item, DraftEntry) and item.is_unsure and not own.isdisjoint(unseen)
        if not is_open and not (is_another_chain and _is_proposal(item)):
            settled[key] = None
    return Edit("", settled)


def _is_another_chain(review: Review, verdicts: Verdicts) -> bool:
    """Verdicts that were signed into one record do not settle a conflict with a different one."""
    return bool(verdicts.record) and review.header.prior_record_hash != verdicts.record


def _is_proposal(item: Item | None) -> bool:
    return isinstance(item, DraftEntry) and item.is_unsorted and bool(item.supersedes)


def _replay_words(changes: Changeset, verdicts: Verdicts, place: dict[str, int]) -> None:
    source = changes.source
    for key, raw in verdicts.words.items():
        if key in place and place[key] in source.carried:
            passage = source.passages[place[key]]
            changes.rewrite(passage.start, passage.end, raw)
            changes.log("redacted" if REDACTED in raw else "reworded", place[key])
    for key, lines in verdicts.lines_added.items():
        if key in place and place[key] in source.carried:
            end = source.passages[place[key]].end
            added = lines.strip("\n")
            line_end = source.text.find("\n", end) + 1
            # A note that was written back has them already.
            if added not in source.text[end : end + len(added) + 400]:
                at = line_end or len(source.text)
                changes.splice(at, at, f"{added}\n" if line_end else f"\n{added}")
    if deleted := sorted(place[key] for key in verdicts.deleted if key in place):
        changes.delete_passages(deleted)
        for paragraph in source.paragraphs(deleted):
            changes.log("deleted", paragraph[0])


def _drop(changes: Changeset, positions: Sequence[int]) -> None:
    """Take the passages away from whatever the judge made of them."""
    for key in changes.keys_at(positions):
        if not is_inherited(changes.current(key)):
            changes.detach(key, positions)


def _replay_items(changes: Changeset, verdicts: Verdicts, place: dict[str, int]) -> None:
    review, source = changes.review, changes.source
    removed = set(verdicts.removed)
    loose = {
        item.text: key for key, item in review.items.items() if not item.passages and not is_section(item)
    }
    for text, key in loose.items():
        if short_hash(text) in removed and not is_inherited(review.items[key]):
            changes.put(key, None)
    entries = {key: item for key, item in review.items.items() if isinstance(item, DraftEntry)}
    inherited = {entry.text: key for key, entry in entries.items() if is_inherited(entry) and entry.active}
    by_id = {entry.id: key for key, entry in entries.items()}
    proposals: dict[str | None, list[int]] = {}
    for key, entry in entries.items():
        if _is_proposal(entry) and not entry.passages:
            proposals.setdefault(entry.supersedes[0], []).append(key)
    made: set[tuple[str, ...]] = set()
    is_another_chain = _is_another_chain(review, verdicts)
    for each in verdicts.items:
        item = each.entry or each.observation
        if item is None or not all(key in place for key in (*each.keys, *each.context.split())):
            continue
        positions = sorted(place[key] for key in each.keys)
        if (identity := (item.id or "", item.text)) in made:  # It was remembered as written back too.
            continue
        made.add(identity)
        if is_another_chain and any(_is_proposal(changes.current(key)) for key in changes.keys_at(positions)):
            continue
        _drop(changes, positions)
        item = _placed(item, positions, source)
        links = [
            by_id[old]
            for old in getattr(item, "supersedes", ())
            if is_inherited(entries.get(by_id.get(old, -1)))
        ]
        if isinstance(item, DraftEntry) and not links and item.text in inherited:
            key = inherited[item.text]
            changes.put(key, entries[key].but(passages=positions, in_note=item.in_note, note=item.note))
            for proposal in proposals.get(entries[key].id, ()):  # Its own words are there, unchanged.
                changes.put(proposal, None)
            continue
        if not positions and item.text in loose and not is_inherited(review.items[loose[item.text]]):
            changes.put(loose[item.text], None)
        if isinstance(item, DraftEntry):
            item = item.but(supersedes=[entries[key].id for key in links])
            for key in links if item.kind else ():
                changes.put(key, entries[key].but(status="superseded"))
        changes.add(item, keep_id=True)


def _placed(item: Item, positions: list[int], source: SourceText) -> Item:
    """The item at its passages' present place."""
    if not positions or source.genre != "note":
        return item.but(passages=positions)
    first, last = source.passages[positions[0]], source.passages[positions[-1]]
    ref = ref_to(first.ref.rpartition(":")[0], first.lines[0], last.lines[1])
    if isinstance(item, DraftObservation):
        return item.but(passages=positions, source_ref=ref)
    return item.but(passages=positions, source=item.source.but(ref=ref))
