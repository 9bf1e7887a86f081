"""The edits that a reviewer can make. Each function returns an `Edit`, for `Review.apply`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ValidationError

from handover_tui.compare.findings import Finding
from handover_tui.record.draft import (
    DraftBudget,
    DraftEntry,
    DraftObservation,
    DraftSource,
    Item,
    NoteChoice,
)
from handover_tui.record.redaction import without_secrets
from handover_tui.record.transforms import choice_key_of
from handover_tui.record.vocabulary import (
    BACKGROUND,
    HANDOFF_ROLES,
    KINDS,
    OPTIONAL,
    RULE_KINDS,
    UNKNOWN_SOURCE,
    UNSPECIFIED,
    Kind,
)
from handover_tui.review.changeset import REVIEWER_SOURCE, Changeset, is_inherited, is_section
from handover_tui.review.changeset import ReasonNeededError as ReasonNeededError
from handover_tui.review.session import Edit, Review
from handover_tui.review.source_text import spliced
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.models import describe
from handover_tui.text.secrets import Replacer, Secret, redactor

# What an item is, and where it goes.

if TYPE_CHECKING:
    from handover_tui.outputs.note_items import Heading, NoteItem

PROMISE = "promise"
UNRESOLVED_ERROR = "unresolved_error"
CATEGORIES = (*KINDS, PROMISE, *HANDOFF_ROLES, UNRESOLVED_ERROR, BACKGROUND)
"""Everything that an item can be made into: a kind, or a role in the residual part."""


def category_of(item: Item) -> str:
    if isinstance(item, DraftEntry):
        return (
            PROMISE
            if item.is_promise and item.kind
            else item.kind or ("unsure" if item.is_unsure else "unsorted")
        )
    return item.reason if item.reason not in (OPTIONAL, "mandatory") else item.role


def classify(review: Review, keys: Sequence[int], category: str, reason: str = "") -> Edit:
    changes = Changeset(review, reason)
    for key in keys:
        sort_item(changes, key, category)
    return changes.edit(f"make {named(review, keys)} {category.replace('_', ' ')}")


def sort_item(changes: Changeset, key: int, category: str) -> None:
    item = changes.review.items[key]
    if is_section(item):
        raise HandoverError("this is a section of the note, which is handed on whole: sort its passages")
    is_unsure = isinstance(item, DraftEntry) and item.is_unsure
    changes.set_dismissed(item.passages, category == BACKGROUND)
    if category == BACKGROUND and (item.in_note or is_unsure):
        changes.replace(key, None)  # The note has its words, or they were only a guess.
        return
    new = recast(changes, item, category).but(by="person", confidence=None)
    if category == "constraint" and (is_unsure or (item.in_note and not is_inherited(item))):
        new = new.but(blocking=True)  # Or the prompt would not show that a person picked it out.
    changes.replace(key, new)


def recast(changes: Changeset, item: Item, category: str) -> Item:
    """The item as one of `CATEGORIES`."""
    kind = next((kind for kind in KINDS if kind == category), None)
    if kind or category == PROMISE:
        return _as_entry(changes, item, kind or "constraint", category == PROMISE)
    observation = _as_observation(item)
    if category == UNRESOLVED_ERROR:
        return observation.but(role="tool_result", reason=UNRESOLVED_ERROR)
    return observation.but(role=category, reason=OPTIONAL if category == BACKGROUND else "mandatory")


def _as_entry(changes: Changeset, item: Item, kind: Kind, promise: bool) -> DraftEntry:
    if isinstance(item, DraftObservation):
        source = DraftSource(ref=item.source_ref, established_at=item.observed_at)
        entry = DraftEntry(id=item.id, statement=item.content, source=source, **_place_of(item))
        if changes.review.index.ids[item.id] > 1:
            entry = entry.but(id=changes.new_id(entry.but(kind=kind)))
    else:
        entry = item
    if entry.kind != kind:
        was_rule = entry.kind in RULE_KINDS or entry.kind is None
        blocking = kind == "prohibition" or (entry.blocking and (kind in RULE_KINDS or not was_rule))
        entry = entry.but(kind=kind, status=None if entry.active else entry.status, blocking=blocking)
    return changes.as_promise(
        entry.but(state="confirmed", guess="", blocking=entry.blocking or promise), promise
    )


def _as_observation(item: Item) -> DraftObservation:
    if isinstance(item, DraftObservation):
        return item.but(why="")
    content = f"{item.statement} ({item.rationale})" if item.rationale else item.statement
    observed_at = item.source.established_at
    return DraftObservation(
        id=item.id, content=content, source_ref=item.ref, observed_at=observed_at, **_place_of(item)
    )


def _place_of(item: Item) -> dict[str, Any]:
    return {"note": item.note, "passages": item.passages, "in_note": item.in_note}


def confirm(review: Review, keys: Sequence[int], reason: str = "") -> Edit:
    """Accept a suggestion. For a proposed revision, that means taking the kind of what it revises."""
    if len(keys) > 1:
        return confirm_in_bulk(review, keys)
    entry = review.items[keys[0]]
    if not isinstance(entry, DraftEntry):
        if entry.passages:
            return Edit(f"confirm {entry.id}", {keys[0]: entry.but(by="person")})
        raise HandoverError("only entries need confirming; d, c or o lifts this into the exact part")
    if entry.is_unsure and entry.guess in CATEGORIES and not entry.supersedes:
        return classify(review, keys, entry.guess, reason)
    if entry.kind is None:
        revised = review.key_of(entry.supersedes[0]) if entry.supersedes else None
        if revised is None:
            raise HandoverError(
                "this one is unsorted: press d, c or o to say what it is, or g for background"
            )
        return classify(review, keys, category_of(review.items[revised]), reason)
    if entry.state == "inherited":
        raise HandoverError(f"{entry.id} is inherited, and needs no new confirmation")
    return Edit(f"confirm {entry.id}", {keys[0]: entry.but(state="confirmed", by="person")})


def confirm_in_bulk(review: Review, keys: Sequence[int]) -> Edit:
    suggested = review.index.flagged["suggested"]
    items = {
        key: review.items[key].but(state="confirmed_in_bulk", by="person") for key in keys if key in suggested
    }
    if not items:
        raise HandoverError("no suggestion here is waiting for confirmation")
    return Edit(f"confirm {counted(len(items), 'suggestion')}", items)


def toggle_blocking(review: Review, keys: Sequence[int], reason: str = "") -> Edit:
    entries = {key: item for key in keys if isinstance(item := review.items[key], DraftEntry)}
    if not entries:
        raise HandoverError("only an entry can be blocking: lift this into the exact part first, with c or p")
    blocking = not all(entry.blocking for entry in entries.values())
    if not blocking and any(entry.is_promise for entry in entries.values()):
        raise HandoverError("a promise is always blocking; c makes it a plain constraint")
    changes = Changeset(review, reason)
    for key, entry in entries.items():
        if entry.is_unsure:
            raise HandoverError("say first what it is: c makes it a blocking constraint")
        changes.replace(key, entry.but(blocking=blocking, by="person"))
    return changes.edit(f"make {named(review, list(entries))} {'blocking' if blocking else 'not blocking'}")


def toggle_external(review: Review, keys: Sequence[int]) -> Edit:
    items = {key: item for key in keys if isinstance(item := review.items[key], DraftObservation)}
    if not items:
        raise HandoverError("entries stay in the record; only an observation can be stored. g makes this one")
    external = not all((piece := review.plan.piece(key)) and piece.place == "external" for key in items)
    moved = {
        # Background that spilled over would spill again, unless it is made mandatory.
        key: item.but(external=external, reason=item.reason if external or item.external else "mandatory")
        for key, item in items.items()
    }
    return Edit(f"move {named(review, list(items))} {'to' if external else 'from'} the store", moved)


def remove(review: Review, keys: Sequence[int], reason: str = "") -> Edit:
    changes = Changeset(review, reason)
    for key in keys:
        item = review.items[key]
        if not is_inherited(item):
            changes.log("deleted", item)
        if (number := changes.section_number(item)) is not None:
            changes.delete_passages(changes.source.section_positions(number))
        elif changes.current(key) is item:
            changes.replace(key, None)
            if item.passages and review.source_text:
                own = [at for at in item.passages if not changes.keys_at([at])]
                changes.delete_passages(own)
            elif item.in_note:
                changes.reword_in_note(key, item, None)
    return changes.edit(f"remove {named(review, keys)}")


def named(review: Review, keys: Sequence[int]) -> str:
    return review.items[keys[0]].id or "an item" if len(keys) == 1 else counted(len(keys), "item")


# Its words.


class InheritedSecretError(HandoverError):
    """A revision would leave the secret in the history. Only a fresh start removes it."""


class Wording(NamedTuple):
    text: str
    reason: str = ""
    """An entry's rationale; for an inherited entry, why it is revised."""
    source: str = REVIEWER_SOURCE
    validity: str = ""


def wording_of(item: Item) -> Wording:
    source = "" if item.ref == UNKNOWN_SOURCE else item.ref
    if isinstance(item, DraftEntry):
        return Wording(item.statement, "" if item.state == "inherited" else item.rationale or "", source)
    return Wording(item.content, "", source, item.validity or "")


def reword(review: Review, key: int, wording: Wording) -> Edit | None:
    """None if nothing changes. Saving also mends a repeated id, and links to entries that don't exist."""
    old = review.items[key]
    changes = Changeset(review, wording.reason)
    new = _worded(old, wording)
    if isinstance(old, DraftEntry) and old.state == "inherited":
        if wording == wording_of(old):
            return None
    else:
        if isinstance(new, DraftEntry) and review.index.ids[old.id] > 1:
            new = new.but(id=changes.new_id(new))
        if new.text != old.text and old.ref != REVIEWER_SOURCE:
            changes.log("reworded", old)
    if (number := changes.section_number(old)) is not None:
        changes.rewrite(*changes.source.section_span(number), new.text.rstrip("\n") + "\n", as_lines=True)
    else:
        changes.replace(key, new if new == old else new.but(by="person"))
        if old.in_note:
            changes.reword_in_note(key, old, new)
    edit = changes.edit(f"edit {old.id}")
    return edit if edit.items != {key: old} else None


def _worded(item: Item, wording: Wording) -> Item:
    if not wording.text.strip():
        raise HandoverError("the text is empty; to remove an item, press Esc and then Delete")
    ref = wording.source.strip() or UNKNOWN_SOURCE
    if isinstance(item, DraftObservation):
        return item.but(content=wording.text, source_ref=ref, validity=wording.validity.strip() or None)
    return item.but(
        statement=wording.text,
        rationale=wording.reason.strip() or None,
        source=item.source.but(ref=ref),
        state="confirmed" if item.state == "suggested" else item.state,
    )


def add(review: Review, category: str, wording: Wording) -> Edit:
    changes = Changeset(review)
    if not wording.text.strip():
        raise HandoverError("type the text to add, or press Esc")
    item = recast(changes, _worded(DraftEntry(statement=""), wording), category)
    item = item.but(by="person")
    changes.add(item.but(validity=wording.validity or None) if isinstance(item, DraftObservation) else item)
    return changes.edit(f"add {category.replace('_', ' ')}")


def add_verbatim(review: Review, entry: DraftEntry, in_place_of: int | None = None) -> Edit:
    """Take an entry from the log. It may stand in for the handoff's weaker version."""
    changes = Changeset(review, "restored from the log")
    entry = entry.but(
        state="confirmed", kind=entry.kind or "constraint", by="person", passages=[], in_note=False
    )
    weaker = None if in_place_of is None else review.items[in_place_of]
    if in_place_of is not None and isinstance(weaker, DraftEntry):
        restored = changes.as_promise(entry.but(id=weaker.id, supersedes=weaker.supersedes), entry.is_promise)
        restored = restored.but(passages=weaker.passages, in_note=weaker.in_note)
        changes.replace(in_place_of, restored)
        if weaker.in_note:
            changes.reword_in_note(in_place_of, weaker, restored)
        changes.log("reworded", weaker)
    else:
        changes.add(entry)
    return changes.edit("restore an entry from the log")


def redact(review: Review, secrets: Sequence[Secret]) -> Edit:
    changes, replacer = Changeset(review), redactor(secrets)
    changes.header = without_secrets(review.header, replacer)
    ids = ["task"] * (changes.header is not review.header)
    for key, item in review.items.items():
        if (clean := without_secrets(item, replacer)) is not item:
            if isinstance(item, DraftEntry) and item.state == "inherited":
                raise InheritedSecretError(
                    f"{item.id} is inherited, so the secret is part of the chain's history"
                )
            changes.put(key, clean)
            ids.append(clean.id or "")
    if not ids:
        raise HandoverError("that text is nowhere in the draft")
    if review.source_text:
        _redact_source(changes, replacer)
    changes.header = changes.header.noting("redacted", ids)
    review.hide(list(secrets))
    return changes.edit(f"redact {counted(len(secrets), 'secret')} in {counted(len(ids), 'place')}")


def _redact_source(changes: Changeset, replacer: Replacer) -> None:
    """Record the redaction as splices too, or the next edit of a section would bring the secret back."""
    source = changes.source
    for number in range(len(source.sections)):
        start, end = source.section_span(number)
        text = spliced(source.text, start, end, changes.facts.splices)
        if (clean := replacer.replace(text)) != text:
            changes.splice(start, end, clean, as_lines=True)


def settle(review: Review, finding: Finding, carried: bool) -> Edit:
    """Answer an unsure finding: the statement is carried or borne out, or it is not."""
    if carried:
        return waive(review, finding.waiver, "the reviewer found that it holds")
    if finding.proposal:
        return add_verbatim(review, finding.proposal)
    if keys := [key for key in finding.keys if key in review.items]:
        return remove(review, keys)
    raise HandoverError("there is nothing to add or remove for this one: correct the text with e")


def waive(review: Review, finding_key: str, reason: str) -> Edit:
    if not reason.strip():
        raise HandoverError("a waiver needs a reason, which goes into the record")
    log = review.header.review
    waivers = {**log.waivers, finding_key: " ".join(reason.split())}
    return Edit("waive a finding", {}, review.header.but(review=log.but(waivers=waivers)))


def key_of_note_item(review: Review, item: "NoteItem") -> int | None:
    """The item that a line of the escalation note quotes. None for the goal."""
    return next((key for key, each in review.items.items() if choice_key_of(each) == item.key), None)


def move_to_heading(review: Review, key: int, heading: "Heading", reason: str = "") -> Edit:
    """Make an item one that the escalation note puts under that heading, and pin it there."""
    from handover_tui.outputs.note_items import Heading, under_heading

    changes, old = Changeset(review, reason), review.items[key]
    if is_section(old):
        raise HandoverError("this is a section of the note, which is handed on whole: move its passages")
    if heading == Heading.GOAL:
        changes.set_goal(old.text)
    else:
        moved = under_heading(old, heading, review.index.ids).but(in_note=old.in_note, note=pinned(old.note))
        changes.replace(key, moved if moved.id else moved.but(id=changes.new_id(moved)))
    return changes.edit(f"move {named(review, [key])} to {heading}")


def pinned(choice: NoteChoice | None) -> NoteChoice:
    return (choice or NoteChoice()).but(show="pin")


def choose_for_note(review: Review, key: int | None, choice: NoteChoice) -> Edit:
    """`key` None stands for the goal."""
    note = choice if choice.show or choice.short else None
    if key is None:
        return Edit("change the note", {}, review.header.but(review=review.header.review.but(goal_note=note)))
    return Edit("change the note", {key: review.items[key].but(note=note)})


# The task and the limits.


def task_values(review: Review) -> dict[str, str]:
    task, scope = review.header.task, review.header.environment_scope
    return {
        "goal": task.goal,
        "scoring_rule": "" if task.scoring_rule == UNSPECIFIED else task.scoring_rule,
        "task_id": task.task_id,
        "stable": "yes" if scope.stable else "no",
        "validity": "",
    }


def set_task(review: Review, values: Mapping[str, str]) -> Edit:
    """Saving confirms an inferred goal. `validity` goes to every observation that has none."""
    header = review.header
    if not values["task_id"].strip():
        raise HandoverError("the task needs an id: it names the folder that its records go to")
    task = header.task.but(
        goal=values["goal"].strip(),
        scoring_rule=values["scoring_rule"].strip() or UNSPECIFIED,
        task_id=values["task_id"].strip(),
    )
    scope = header.environment_scope.but(stable=values["stable"] == "yes")
    validity = values["validity"].strip()
    items = {
        key: item.but(validity=validity)
        for key in (review.observation_keys if validity else ())
        if isinstance(item := review.items[key], DraftObservation) and not (item.validity or "").strip()
    }
    return Edit(
        "edit the task",
        items,
        header.but(task=task, environment_scope=scope, review=header.review.but(goal_why="")),
    )


def limit_values(review: Review) -> dict[str, str]:
    budget = review.header.budget
    return {
        "limit_act": f"{budget.active_limit:,}",
        "limit_tot": f"{budget.limit_tot:,}",
        "unit": budget.unit,
    }


def set_limits(review: Review, values: Mapping[str, str], tokenizer: str) -> Edit:
    """`tokenizer` counts if the unit becomes tokens."""
    old = review.header.budget
    try:
        budget = DraftBudget.model_validate({**values, "stat_share": old.stat_share})
    except ValidationError as error:
        raise HandoverError(describe(error, DraftBudget)[0]) from None
    if budget.unit == "tokens":
        budget = budget.but(tokenizer=old.tokenizer if old.unit == "tokens" else tokenizer)
    return Edit("set the limits", {}, review.header.but(budget=budget))
