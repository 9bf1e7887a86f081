"""The review screen's keys for saying what an item is."""

from functools import partial

from handover_tui.review import edits
from handover_tui.screens.base import Actions
from handover_tui.screens.review.editing import open_block, remove_block
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.errors import HandoverError

SORTING = Actions[ReviewView]("Sorting")


def classify(screen: ReviewView, category: str) -> None:
    screen.apply_to_targets(lambda keys, reason: edits.classify(screen.review, keys, category, reason))


for _id, _key, _label, _help in (
    (
        "decision",
        "d",
        "decision",
        "Make it a decision, and move on (a residual is lifted into the exact part)",
    ),
    ("constraint", "c", "constraint", "Make it a constraint"),
    ("open_issue", "o", "open issue", "Make it an open issue"),
    ("prohibition", "p", "prohibition", "Make it a prohibition"),
    ("rejected_option", "r", "rejected", "Make it a rejected option"),
    ("background", "g", "background", "Demote it to background"),
):
    SORTING(_id, _key, _label, _help)(partial(classify, category=_id))


@SORTING("menu", "m", "more kinds", "Choose from every kind and role: promise, next action…")
def menu(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import choose_category

    screen.review.require_draft()
    choose_category(
        screen, f"Make {edits.named(screen.review, screen.targets())}…", partial(classify, screen)
    )


@SORTING(
    "confirm", "enter", "confirm", "Confirm this suggestion; on a check, go to its cause; on a block, open it"
)
def confirm(screen: ReviewView) -> None:
    if finding := screen.finding:
        if keys := [key for key in finding.keys if key in screen.review.items]:
            screen.go_to_item(min(keys))
        elif finding.quote:
            screen.action_act("transcript")
        elif finding.mend and finding.mend != "quit":
            screen.action_act(finding.mend)
        else:
            raise HandoverError(finding.advice or "there is nothing to mend here")
    elif screen.focused is screen.statistics:
        open_block(screen)
    else:
        screen.apply_to_targets(lambda keys, reason: edits.confirm(screen.review, keys, reason))


@SORTING("confirm_all", "A", "confirm all", "Confirm every suggestion that is shown")
def confirm_all(screen: ReviewView) -> None:
    screen.review.apply(edit := edits.confirm_in_bulk(screen.review, screen.exact.keys))
    screen.say(f"{edit.label}: done; {screen.key_for('undo')} undoes it")


@SORTING("blocking", "b", "blocking", "Make it blocking, or not")
def blocking(screen: ReviewView) -> None:
    screen.apply_to_targets(
        lambda keys, reason: edits.toggle_blocking(screen.review, keys, reason), move_on=False
    )


@SORTING("external", "x", "store", "Move an observation to or from the external store")
def external(screen: ReviewView) -> None:
    finding = screen.finding_for("external")
    on_observation = screen.focused is screen.residual
    keys = list(finding.keys) if finding and not on_observation else screen.targets()
    screen.review.apply(edit := edits.toggle_external(screen.review, keys))
    screen.residual.anchor_row = None
    screen.mended(edit, was_red=finding is not None and not on_observation)


@SORTING(
    "remove", "delete,backspace", "remove", "Remove it (the record logs that); an inherited entry is retired"
)
def remove(screen: ReviewView) -> None:
    if screen.focused is screen.statistics:
        remove_block(screen)
    else:
        screen.apply_to_targets(lambda keys, reason: edits.remove(screen.review, keys, reason))
