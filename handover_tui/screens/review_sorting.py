"""The review screen's keys for saying what an item is."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from handover_tui.record.draft import DraftEntry
from handover_tui.review import sorting
from handover_tui.review.changeset import ReasonNeededError
from handover_tui.review.session import Edit
from handover_tui.screens import review_statistics
from handover_tui.screens.base import Actions, ActionScreen
from handover_tui.screens.review_moving import go_to_problem
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.item_pane import ItemPane

if TYPE_CHECKING:
    from handover_tui.screens.review import ReviewScreen

SORTING = Actions["ReviewScreen"]("Sorting")

_MENU = (
    ("d", "decision", "settled, with its reason"),
    ("c", "constraint", "a rule that must hold"),
    ("p", "prohibition", "something never to do"),
    ("a", "permission", "something that is allowed"),
    ("o", "open_issue", "unknown or unverified"),
    ("r", "rejected_option", "tried or considered, with its outcome"),
    ("P", "promise", "what the customer or user was told"),
    ("G", "goal", "a further goal"),
    ("S", "tool_schema", "how a tool is called"),
    ("n", "next_action", "a step still to take"),
    ("s", "status", "what is done"),
    ("t", "test_state", "how the tests last ran"),
    ("f", "artefact", "an id, a file or a link"),
    ("v", "revision", "the source revision"),
    ("l", "transcript", "where the full log is"),
    ("e", "unresolved_error", "an error that still stands"),
    ("g", "background", "context, which may move to the store"),
    ("#", "statistic", "a figure with a guarantee"),
)


def apply_to_targets(
    screen: "ReviewScreen", make: Callable[[Sequence[int], str], Edit], *, move_on: bool = True
) -> None:
    """Apply `make(keys, reason)`, asking for a reason if it revises an inherited entry."""
    screen.review.require_draft()
    keys, review = screen.targets(), screen.review
    blocked = any(
        key in finding.keys for finding in screen.findings if finding.severity == "red" for key in keys[:1]
    )
    pane = screen.focused

    def done() -> None:
        if isinstance(pane, ItemPane):
            pane.anchor_row = None
        if (
            move_on
            and not (blocked and go_to_problem(screen, "red", after=(0, keys[-1])))
            and isinstance(pane, ItemPane)
        ):
            pane.move_to_key(keys[-1] + 1)

    try:
        edit = make(keys, "")
    except ReasonNeededError as error:
        from handover_tui.screens.dialogs import Field, edit_live

        field = Field("reason", "Reason", hint="why it no longer holds as it was")
        edit_live(
            screen,
            screen.review,
            "Revision",
            [field],
            lambda values: make(keys, values["reason"]),
            f"{error}.",
            done,
        )
        return
    was_entry = isinstance(review.items[keys[0]], DraftEntry)
    review.apply(edit)
    done()
    if (
        len(keys) > 1
        or keys[0] not in review.items
        or was_entry != isinstance(review.items[keys[0]], DraftEntry)
    ):
        screen.say(f"{edit.label}: done; {screen.key_for('undo')} undoes it")


def classify(screen: "ReviewScreen", category: str) -> None:
    apply_to_targets(screen, lambda keys, reason: sorting.classify(screen.review, keys, category, reason))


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


def choose_category(screen: ActionScreen[Any], title: str, then: Callable[[str], None]) -> None:
    from handover_tui.screens.dialogs import Menu, Option

    def chosen(category: str) -> None:
        if category != "statistic":
            then(category)
            return
        text = (
            "A number enters the statistics only with a guarantee: computed from rows of data, and either "
            "sufficient or with an error bound. An average or a count of calls has neither. "
            "To fit rows of data, press a in pane 2."
        )
        options = [Option("s", "status", "Keep it in the residual pane", "verbatim, as a status")]
        screen.ask(Menu("Not a statistic", options, text), then)

    options = [Option(key, value, value.replace("_", " "), detail) for key, value, detail in _MENU]
    screen.ask(Menu(title, options), chosen)


@SORTING("menu", "m", "more kinds", "Choose from every kind and role: promise, next action…")
def menu(screen: "ReviewScreen") -> None:
    screen.review.require_draft()
    choose_category(
        screen, f"Make {sorting.named(screen.review, screen.targets())}…", partial(classify, screen)
    )


@SORTING(
    "confirm", "enter", "confirm", "Confirm this suggestion; on a check, go to its cause; on a block, open it"
)
def confirm(screen: "ReviewScreen") -> None:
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
        review_statistics.open_block(screen)
    else:
        apply_to_targets(screen, lambda keys, reason: sorting.confirm(screen.review, keys, reason))


@SORTING("confirm_all", "A", "confirm all", "Confirm every suggestion that is shown")
def confirm_all(screen: "ReviewScreen") -> None:
    screen.review.apply(edit := sorting.confirm_in_bulk(screen.review, screen.exact.keys))
    screen.say(f"{edit.label}: done; {screen.key_for('undo')} undoes it")


@SORTING("blocking", "b", "blocking", "Make it blocking, or not")
def blocking(screen: "ReviewScreen") -> None:
    apply_to_targets(
        screen, lambda keys, reason: sorting.toggle_blocking(screen.review, keys, reason), move_on=False
    )


@SORTING("external", "x", "store", "Move an observation to or from the external store")
def external(screen: "ReviewScreen") -> None:
    finding = screen.finding_for("external")
    on_observation = screen.focused is screen.residual
    keys = list(finding.keys) if finding and not on_observation else screen.targets()
    screen.review.apply(edit := sorting.toggle_external(screen.review, keys))
    screen.residual.anchor_row = None
    screen.mended(edit, was_red=finding is not None and not on_observation)


@SORTING(
    "remove", "delete,backspace", "remove", "Remove it (the record logs that); an inherited entry is retired"
)
def remove(screen: "ReviewScreen") -> None:
    if screen.focused is screen.statistics:
        review_statistics.remove_block(screen)
    else:
        apply_to_targets(screen, lambda keys, reason: sorting.remove(screen.review, keys, reason))
