"""The review screen's keys for the handoff as a whole: its outputs, its chain and its sign-off."""

from typing import TYPE_CHECKING

from handover_tui.project.records import shown_path
from handover_tui.screens.base import Actions
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

HANDOFF = Actions[ReviewView]("Handing over")
_FROM_OPTIONS = ("prior_record_hash", "gaussian", "cell")


@HANDOFF("sign_off", "s", "sign off", "Sign off, and export the record, the note and the prompt")
def sign_off(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Menu, Option
    from handover_tui.screens.review.sign_off import SignOffDialog

    def closed(outcome: "Exported | str") -> None:
        if isinstance(outcome, str):
            screen.say(outcome, "amber")
        else:
            screen.leave(outcome)

    def chosen(choice: str) -> None:
        if choice == "continue":
            continue_chain(screen)
        else:
            screen.ask(SignOffDialog(handoff), closed)

    screen.review.require_draft()
    handoff = screen.handoff
    seen = handoff.input.arrivals
    screen.monitor.poll()
    if arrived := handoff.input.arrivals - seen:
        raise HandoverError(f"{counted(arrived, 'item')} arrived just now. Look, and sign again")
    handoff.work_tree.update(handoff.work_tree.look(screen.review.draft))
    later = handoff.chain.later_record(again=True)
    screen.monitor.inspect_now()
    if blockers := [finding for finding in screen.findings if finding.severity == "red"]:
        screen.go_to_problem("red", after=(0, -1))
        first = blockers[0]
        more = f", and {len(blockers) - 1} more" * (len(blockers) > 1)
        screen.say(
            screen.review.masked(f"can't sign off: {first.message} ({screen.key_for(first.mend)}){more}"),
            "red",
        )
    elif later:
        options = [
            Option(
                "c",
                "continue",
                f"Continue from hop {later.stem}",
                "its entries are carried on; then review and sign",
            ),
            Option("s", "separate", "Sign separately", "under another path"),
        ]
        screen.ask(Menu("This task has a record already", options, shown_path(later)), chosen)
    else:
        chosen("separate")


@HANDOFF(
    "preview", "P", "preview", "Preview the note, the prompt and the JSON; pin, drop or shorten note items"
)
def preview(screen: ReviewView) -> None:
    from handover_tui.screens.review.preview import PreviewScreen

    screen.app.push_screen(PreviewScreen(screen.handoff))


@HANDOFF("copy_note", "y", "copy note", "Copy the note")
def copy_note(screen: ReviewView) -> None:
    screen.copy("note", screen.handoff.checks.inspect(signed=False).note.fitting().text)


@HANDOFF("copy_prompt", "Y", "copy prompt", "Copy the prompt")
def copy_prompt(screen: ReviewView) -> None:
    screen.copy("prompt", screen.handoff.checks.shareable_prompt())


@HANDOFF("transcript", "t", "transcript", "Search the log, and lift any passage into the draft")
def transcript(screen: ReviewView) -> None:
    from handover_tui.screens.review.transcript import TranscriptScreen

    log = screen.handoff.options.log or screen.handoff.source
    if log.conversation is None:
        raise HandoverError("there is no log here: open one, or give it with --source LOG")
    finding, ref = screen.finding, ""
    if finding and finding.quote:
        ref = finding.quote.ref
    elif (key := getattr(screen.focused, "key", None)) is not None:
        ref = screen.review.items[key].ref
    screen.app.push_screen(TranscriptScreen(screen.review, log, ref))


@HANDOFF("continue", "C", "continue", "Make this the next hop of the task's latest record")
def continue_chain(screen: ReviewView) -> None:
    if (later := screen.handoff.chain.later_record(again=True)) is None:
        raise HandoverError("this task has no later record to continue from; --prior RECORD names any other")
    screen.review.apply(screen.handoff.chain.continue_from(later))
    screen.go_to_problem("red", after=(0, -1))
    inherited = counted(screen.review.states["inherited"], "entry is", "entries are")
    screen.say(
        f"this is now hop {screen.review.header.task.hop_index}, and {inherited} inherited; s signs off", "ok"
    )


@HANDOFF(
    "fresh_start",
    "F",
    "fresh start",
    "Drop the superseded history, and start a new chain from the active entries",
)
def fresh_start(screen: ReviewView) -> None:
    screen.review.apply(screen.handoff.chain.fresh_start())
    screen.say("started afresh from the active entries, which the record logs; u undoes it")


def offer_saved_edits(screen: ReviewView) -> None:
    autosave = screen.handoff.autosave
    with screen.refusals_shown():
        if autosave is None or (saved := autosave.load()) is None:
            return
        from handover_tui.screens.dialogs import Menu, Option

        def chosen(choice: str) -> None:
            if choice == "discard":
                autosave.clear()
                return
            arrived = screen.handoff.restore(saved)
            screen.go_to_problem("red", after=(0, -1))
            screen.say(
                "your edits are restored" + f"; {counted(arrived, 'item')} arrived since" * bool(arrived),
                "ok",
            )

        changed = f" {screen.handoff.source.name} has changed since." * (
            saved.input_stamp != screen.handoff.input.stamp
        )
        given, then = screen.handoff.opened_draft, saved.draft
        if any(getattr(given, name) not in (None, getattr(then, name)) for name in _FROM_OPTIONS):
            changed += " They have another previous hop or other data, which restoring brings back."
        options = [
            Option("r", "restore", "Restore them"),
            Option("d", "discard", "Discard them, and start from the file"),
        ]
        screen.ask(Menu("Unsigned edits", options, f"You have edits from {saved.time}.{changed}"), chosen)
