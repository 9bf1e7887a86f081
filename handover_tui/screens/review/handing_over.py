"""The review screen's keys for the handoff as a whole: its outputs, its chain and its sign-off."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from handover_tui.project.records import shown_path
from handover_tui.review.handoff import InputChangedError
from handover_tui.screens.base import Actions
from handover_tui.screens.review.cursor import go_to_blocker, go_to_start
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.widgets.lines import Paragraph

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

HANDOFF = Actions[ReviewView]("Handing over")


@HANDOFF("sign_off", "s", "sign off", "Sign off, and export the record, the note and the prompt")
def sign_off(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Menu, Option
    from handover_tui.screens.review.sign_off import SignOffDialog

    def closed(outcome: "Exported | HandoverError") -> None:
        if not isinstance(outcome, HandoverError):
            screen.leave(outcome)
        elif isinstance(outcome, InputChangedError) and screen.source:
            _take_in_changes(screen)
        else:
            raise outcome

    def chosen(choice: str) -> None:
        if choice == "continue":
            continue_chain(screen)
        else:
            screen.ask(SignOffDialog(handoff, list(_caveats(screen))), closed)

    screen.review.require_draft()
    handoff = screen.handoff
    seen = handoff.input.arrivals
    screen.monitor.poll()
    if arrived := handoff.input.arrivals - seen:
        raise HandoverError(f"{counted(arrived, 'item')} arrived just now. Look, and sign again")
    # A running session's log grows all the time, so only the sign-off itself can tell whether that matters.
    if screen.source and handoff.input.changed_otherwise and handoff.source.kind != "log":
        _take_in_changes(screen)
        return
    handoff.work_tree.update(handoff.work_tree.look(screen.review.draft))
    later = handoff.chain.later_record(again=True)
    screen.monitor.inspect_now()
    if blockers := [finding for finding in screen.findings if finding.blocking]:
        go_to_blocker(screen)
        first = blockers[0]
        key = f"({screen.key_for(first.mend)})" if first.mend else ""
        more = f", and {len(blockers) - 1} more" if len(blockers) > 1 else ""
        screen.say(
            screen.review.masked(f"can't sign off: {first.message} {key}{more}"),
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


def _caveats(screen: ReviewView) -> Iterator[str]:
    if unseen := screen.unseen:
        what = counted(
            unseen, *(("passage has", "passages have") if screen.source else ("item has", "items have"))
        )
        yield f"{what} not been on your screen."
    if unsure := screen.unsure:
        yield f"{counted(unsure, 'point is', 'points are')} still unsure, and will bind nobody."
    if suggested := screen.review.states["suggested"]:
        yield f"Signing accepts {counted(suggested, 'unconfirmed suggestion')}."
    if screen.handoff.has_edits_to_write_back:
        name, key = screen.handoff.source.name, screen.key_for("write_back")
        yield f"Your edits are not in {name} itself: Esc, then {key} writes them there."


def _take_in_changes(screen: ReviewView) -> None:
    """The file has changed since it was read. Its new text is shown, so that it is not signed unseen."""
    reload(screen)
    screen.say(
        f"not signed: {screen.handoff.source.name} has changed, where + stands. Look, and sign again", "amber"
    )


@HANDOFF("reload", "ctrl+r", "reload", "Read the file again after it changed, and keep your verdicts")
def reload(screen: ReviewView) -> None:
    screen.handoff.reload()
    screen.rehearsal.set_count(0)
    screen.pane = screen.source or screen.exact
    screen.redraw()
    go_to_start(screen)
    screen.say(f"{screen.handoff.source.name} is read again, and your verdicts are kept", "ok")


@HANDOFF(
    "write_back",
    "W",
    "write back",
    "Write your edits, deletions and redactions into the note; shows the diff first",
)
def write_back(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import TextDialog

    def write(_accepted: bool) -> None:
        handoff.write_back()
        screen.redraw()
        screen.say(f"{name} now has your edits", "ok")

    handoff, name = screen.handoff, screen.handoff.source.name
    screen.review.require_draft()
    lines = list(map(_diff_line, screen.review.masked(handoff.write_back_diff()).splitlines()[2:]))
    screen.ask(TextDialog(f"Write your edits into {name}", lines, "write"), write)


def _diff_line(line: str) -> Paragraph:
    if line.startswith("@@"):
        return Paragraph([(line, "accent")])
    tone = {"+": "ok", "-": "red"}.get(line[:1], "muted")
    return Paragraph([(line[1:], tone)], [(f"{line[:1]} ", tone)])


@HANDOFF(
    "feedback",
    "f",
    "feedback",
    "Copy the findings and your comments as numbered feedback for the agent that wrote it",
)
def feedback(screen: ReviewView) -> None:
    screen.app.copy_to_clipboard(screen.handoff.feedback())
    screen.say("the feedback is copied: paste it to the agent, which can also fetch it over MCP", "ok")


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
    elif screen.key is not None:
        ref = screen.review.items[screen.key].ref
    elif screen.source:
        ref = screen.source.document.passages[screen.source.cursor].ref
    screen.app.push_screen(TranscriptScreen(screen.review, log, ref))


@HANDOFF("continue", "C", "continue", "Make this the next hop of the task's latest record")
def continue_chain(screen: ReviewView) -> None:
    if (later := screen.handoff.chain.later_record(again=True)) is None:
        raise HandoverError("this task has no later record to continue from; --prior RECORD names any other")
    screen.review.apply(screen.handoff.chain.continue_from(later))
    go_to_blocker(screen)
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


def offer_saved_edits(screen: ReviewView, then: Callable[[], None]) -> None:
    """`then` is called when the review starts from the file itself."""
    autosave = screen.handoff.autosave
    with screen.refusals_shown():
        if autosave is None or (saved := autosave.load()) is None:
            then()
            return
        from handover_tui.screens.dialogs import Menu, Option

        def chosen(choice: str) -> None:
            if choice == "discard":
                autosave.clear()
                then()
                return
            arrived = screen.handoff.restore(saved)
            go_to_blocker(screen)
            screen.say(
                "your edits are restored" + f"; {counted(arrived, 'item')} arrived since" * bool(arrived),
                "ok",
            )

        text = f"You have edits from {saved.time}. {screen.handoff.restore_warning(saved)}"
        options = [
            Option("r", "restore", "Restore them"),
            Option("d", "discard", "Discard them, and start from the file"),
        ]
        screen.ask(Menu("Unsigned edits", options, text), chosen)
