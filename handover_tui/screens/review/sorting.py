"""The review screen's keys for saying what a passage or an item is."""

from collections.abc import Sequence
from functools import partial

from handover_tui.compare.findings import Finding
from handover_tui.review import edits
from handover_tui.review.document import Document
from handover_tui.screens.base import Actions
from handover_tui.screens.review.cursor import (
    apply_here,
    mended,
    say_done,
    selected_keys,
    selected_passages,
)
from handover_tui.screens.review.editing import open_block, remove_block
from handover_tui.screens.review.view import NOTE_KEYS, ReviewView
from handover_tui.system.errors import HandoverError

SORTING = Actions[ReviewView]("Sorting")


def classify(screen: ReviewView, category: str) -> None:
    heading = next((name for name, action in NOTE_KEYS.items() if action == category), None)
    if screen.is_chat and heading and screen.pane in (screen.source, screen.note):
        _put_under(screen, heading)
        return
    apply_here(
        screen,
        lambda keys, reason: edits.classify(screen.review, keys, category, reason),
        lambda document, passages, reason: document.classify(
            _with_its_list(document, passages) if category == "goal" else passages, category, reason
        ),
    )


def _with_its_list(document: Document, chosen: Sequence[int]) -> range:
    """A line such as "The next release has:" is no goal without what it announces."""
    passages, stop = document.passages, chosen[-1] + 1
    last = passages[chosen[-1]]
    while last.form != "heading" and stop < len(passages) and passages[stop].parent == last.block:
        stop += 1
    return range(chosen[0], stop)


def _put_under(screen: ReviewView, heading: str) -> None:
    from handover_tui.outputs.note_items import Heading

    apply_here(
        screen,
        lambda keys, reason: edits.move_to_heading(screen.review, keys[0], Heading(heading), reason=reason),
        lambda document, passages, reason: document.put_under(passages, Heading(heading), reason=reason),
        move_on=False,
    )


for _id, _key, _label, _help in (
    (
        "decision",
        "d",
        "decision",
        "Make it a decision, and go to the next mark; on a heading, its whole section",
    ),
    ("constraint", "c", "constraint", "Make it a constraint"),
    ("open_issue", "o", "open issue", "Make it an open issue"),
    ("prohibition", "p", "prohibition", "Make it a prohibition"),
    ("rejected_option", "r", "rejected", "Make it a rejected option: something tried or considered"),
    ("background", "g", "background", "Make it background, which binds nobody"),
    ("next_action", "greater_than_sign", "next step", "Make it a next step"),
    ("status", "S", "status", "Make it a status: something that is done"),
    ("artefact", "I", "id", "Make it an artefact: an id, a file or a link"),
    ("promise", "exclamation_mark", "promise", "Make it a promise to the customer or user"),
    ("goal", "circumflex_accent", "goal", "Make it a goal; in a chat, the note's goal"),
):
    SORTING(_id, _key, _label, _help)(partial(classify, category=_id))


@SORTING("menu", "m", "more kinds", "Choose from every kind and role; in a chat, from the note's headings")
def menu(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Menu, Option, choose_category

    screen.review.require_draft()
    name = "it" if selected_passages(screen) else edits.named(screen.review, selected_keys(screen))
    if screen.is_chat and screen.pane in (screen.source, screen.note):
        options = [Option(screen.key_for(action), heading, heading) for heading, action in NOTE_KEYS.items()]
        screen.ask(Menu("Put it under…", options), partial(_put_under, screen))
    else:
        choose_category(screen, f"Make {name}…", partial(classify, screen))


@SORTING("confirm", "enter", "confirm", "Confirm a guess; on a check or a line of the note, go to its cause")
def confirm(screen: ReviewView) -> None:
    if screen.finding:
        _follow(screen, screen.finding)
    elif screen.pane is screen.statistics:
        open_block(screen)
    elif screen.pane in (screen.note, screen.rehearsal):
        _go_to_origin(screen)
    elif screen.source and screen.pane is screen.source and screen.source.on_fold:
        screen.source.unfold()
        screen.redraw()
    else:
        apply_here(
            screen,
            lambda keys, reason: edits.confirm(screen.review, keys, reason),
            lambda document, passages, reason: document.confirm(passages, reason),
        )


def _go_to_origin(screen: ReviewView) -> None:
    if screen.position is not None:
        screen.go_to_passage(screen.position)
    elif screen.key is not None:
        screen.go_to_item(screen.key)
    else:
        raise HandoverError("this line comes from no single passage")


def _follow(screen: ReviewView, finding: Finding) -> None:
    if finding.problem == "unsure":
        _settle(screen, finding, carried=True)
    elif finding.passages and screen.source:
        screen.go_to_passage(next(iter(finding.passages)))
    elif keys := [key for key in finding.keys if key in screen.review.items]:
        screen.go_to_item(min(keys))
    elif finding.quote:
        screen.action_act("transcript")
    elif finding.mend and finding.mend != "quit":
        screen.action_act(finding.mend)
    else:
        raise HandoverError(finding.advice or "there is nothing to mend here")


def _settle(screen: ReviewView, finding: Finding, *, carried: bool) -> None:
    screen.review.apply(edit := edits.settle(screen.review, finding, carried))
    say_done(screen, edit)


@SORTING("confirm_all", "A", "confirm all", "Confirm every suggestion that is listed")
def confirm_all(screen: ReviewView) -> None:
    screen.review.apply(edit := edits.confirm_in_bulk(screen.review, screen.exact.keys))
    say_done(screen, edit)


@SORTING("blocking", "b", "blocking", "Make it blocking, or not")
def blocking(screen: ReviewView) -> None:
    apply_here(screen, lambda keys, reason: edits.toggle_blocking(screen.review, keys, reason), move_on=False)


@SORTING(
    "external", "x", "store", "Move an observation, or a section of the note, to or from the external store"
)
def external(screen: ReviewView) -> None:
    if screen.pane is screen.note:
        remove(screen)
        return
    finding = screen.finding
    if finding is None or finding.mend != "external":
        finding = next((each for each in screen.findings if each.mend == "external" and each.blocking), None)
    if finding and screen.pane is not screen.residual:
        keys = list(finding.keys)
    else:
        finding, keys = None, list(_sections_here(screen) or selected_keys(screen))
    screen.review.apply(edit := edits.toggle_external(screen.review, keys))
    screen.residual.anchor_row = None
    mended(screen, edit, was_red=finding is not None)


def _sections_here(screen: ReviewView) -> list[int]:
    source = screen.source
    return source.document.sections_at(source.scope) if source and screen.pane is source else []


@SORTING(
    "remove", "delete,backspace", "delete", "Delete it, which the record logs; an inherited entry is retired"
)
def remove(screen: ReviewView) -> None:
    if screen.pane is screen.statistics:
        remove_block(screen)
    elif screen.finding and screen.finding.problem == "unsure":
        _settle(screen, screen.finding, carried=False)
    elif screen.pane is screen.note:
        from handover_tui.screens.review.preview import toggle_choice

        screen.review.apply(toggle_choice(screen.review, screen.note.note, screen.note.item, "drop"))
        screen.say(f"dropped from the note, and kept in the record; {screen.key_for('undo')} undoes it")
    else:
        apply_here(
            screen,
            lambda keys, reason: edits.remove(screen.review, keys, reason),
            lambda document, passages, reason: document.remove(passages, reason),
        )
