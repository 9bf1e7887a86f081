"""The review screen's keys for changing words, limits and statistics."""

from collections.abc import Callable, Sequence
from typing import get_args

from textual.app import SuspendNotSupported

from handover_tui.record.draft import Draft, DraftEntry
from handover_tui.record.redaction import waiver_key
from handover_tui.record.vocabulary import Unit
from handover_tui.review import edits
from handover_tui.review.document import Document
from handover_tui.review.edits import CATEGORIES, Wording
from handover_tui.review.session import Edit
from handover_tui.screens.base import Actions
from handover_tui.screens.review.cursor import apply_here, mended, selected_keys, selected_passages
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.errors import HandoverError
from handover_tui.system.terminal import edit_externally
from handover_tui.text.secrets import Secret
from handover_tui.widgets.panes import ItemPane

EDITING = Actions[ReviewView]("Editing")
_LONGEST_FIELD = 100_000
_SHORTEST_SECRET = 4
_FEW = 3
"""An undone edit of more items than this has no one place to show."""


@EDITING("edit", "e", "edit", "Edit its text, reason, source or validity; reopen a record as a draft")
def edit(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, edit_live

    if screen.review.read_only:
        screen.handoff.reopen()
        screen.say("reopened as a draft of the same hop; the record's file stays as it is")
        screen.monitor.look_around()
        return
    if screen.pane is screen.note:
        from handover_tui.screens.review.preview import edit_short_form

        edit_short_form(screen, screen.review, screen.note.item)
        return
    if passages := _passages_to_reword(screen):
        _edit_passages(screen, passages)
        return
    key = selected_keys(screen)[0]
    item = screen.review.items[key]
    if len(item.text) > _LONGEST_FIELD:
        raise HandoverError("this is too long to edit here: E opens it in $EDITOR")
    wording, text = edits.wording_of(item), ""
    fields = [
        Field("text", "Text", wording.text),
        Field("source", "Source", wording.source, "file:line, or a turn"),
    ]
    if not isinstance(item, DraftEntry):
        fields.append(Field("validity", "Validity", wording.validity, "how to tell that it still holds"))
    elif item.state == "inherited":
        text = f"{item.id} is inherited. A change makes a revision that supersedes it, and needs a reason."
        fields.insert(1, Field("reason", "Reason", hint="why it is revised"))
    else:
        fields.insert(
            1, Field("reason", "Outcome" if item.kind == "rejected_option" else "Reason", wording.reason)
        )
    edit_live(
        screen,
        screen.review,
        f"Edit {item.id}",
        fields,
        lambda values: edits.reword(screen.review, key, Wording(**values)),
        text,
    )


def _passages_to_reword(screen: ReviewView) -> Sequence[int]:
    """What is highlighted, without the rest of a heading's section."""
    return screen.source.selection if screen.source and selected_passages(screen) else ()


def _edit_passages(screen: ReviewView, passages: Sequence[int]) -> None:
    from handover_tui.screens.dialogs import Field, Values, edit_live

    assert screen.source
    document = screen.source.document
    if len(text := document.text_of(passages)) > _LONGEST_FIELD:
        raise HandoverError("this is too long to edit here: E opens it in $EDITOR")
    fields = [Field("text", "Text", text)]
    if any(document.mark(position).state == "inherited" for position in passages):
        fields.append(Field("reason", "Reason", hint="why the inherited entry is revised"))

    def make(values: Values) -> Edit | None:
        return document.reword(passages, values["text"], values.get("reason", ""))

    screen.source.anchor_row = None
    edit_live(screen, screen.review, "Edit", fields, make)


@EDITING(
    "comment",
    "semicolon",
    "comment",
    "Comment on it, for the agent that wrote it: the feedback lists comments",
)
def comment(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, edit_live

    source = screen.source
    if source is None or screen.position is None:
        raise HandoverError("a comment goes on a passage of the source")
    passages = source.selection
    field = Field(
        "text", "Comment", source.document.mark(passages[0]).comment, "what its author should change"
    )
    edit_live(
        screen,
        screen.review,
        "Comment",
        [field],
        lambda values: source.document.comment(passages, values["text"]),
    )


@EDITING("editor", "E", "$EDITOR", "Edit its text in $EDITOR")
def edit_outside(screen: ReviewView) -> None:
    review, source = screen.review, screen.source
    review.require_draft()
    if source and (passages := _passages_to_reword(screen)):
        text = _in_editor(screen, source.document.text_of(passages))
    else:
        text = _in_editor(screen, review.items[selected_keys(screen)[0]].text)

    def to_items(keys: Sequence[int], reason: str) -> Edit:
        wording = edits.wording_of(review.items[keys[0]])
        edit = edits.reword(review, keys[0], wording._replace(text=text, reason=reason or wording.reason))
        return edit or Edit("edit", {})

    def to_passages(document: Document, _scope: Sequence[int], reason: str) -> Edit:
        return document.reword(passages, text, reason) or Edit("edit", {})

    apply_here(screen, to_items, to_passages, move_on=False)


def _in_editor(screen: ReviewView, text: str) -> str:
    from handover_tui.widgets.fields import MaskedText

    masked = MaskedText(text, screen.review.hidden_in(text))
    outcome: str | HandoverError
    try:
        with screen.app.suspend():
            try:  # An exception that leaves `suspend` hangs the app.
                outcome = masked.restore(edit_externally(masked.shown, screen.config.editor))
            except HandoverError as error:
                outcome = error
            except KeyboardInterrupt:
                outcome = HandoverError("interrupted; nothing was changed")
    except SuspendNotSupported:
        raise HandoverError("an editor can't be opened from here: press e instead") from None
    if isinstance(outcome, HandoverError):
        raise outcome
    if outcome == text or not outcome.strip():
        raise HandoverError("nothing was changed")
    return outcome


@EDITING("add", "a", "add", "Add an item; on a rule that the handoff lost, restore it from the log")
def add(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, edit_live

    review = screen.review
    finding = screen.finding or next((each for each in screen.findings_here() if each.proposal), None)
    if screen.pane is screen.statistics:
        add_data(screen)
        return
    if finding and finding.proposal:
        review.apply(edit := edits.add_verbatim(review, finding.proposal, next(iter(finding.keys), None)))
        mended(screen, edit, was_red=finding.severity == "red")
        return
    category = (finding and finding.category) or (
        "next_action" if screen.pane is screen.residual else "constraint"
    )
    fields = [
        Field("text", "Text"),
        Field("category", "Kind", category, choices=CATEGORIES),
        Field("reason", "Reason", hint="optional"),
    ]
    if not review.header.environment_scope.stable:
        fields.append(Field("validity", "Validity", hint="how to tell that it still holds"))
    edit_live(
        screen,
        screen.review,
        "Add",
        fields,
        lambda values: edits.add(review, values.pop("category"), Wording(**values)),
        then=lambda: screen.go_to_item(max(review.items)),
    )


@EDITING("redact", "R", "redact", "Redact its secret everywhere; with none found, type the text to redact")
def redact(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, Form, Values

    def typed(values: Values) -> list[Secret]:
        if len(text := values["text"].strip()) < _SHORTEST_SECRET:
            raise HandoverError(f"type at least {_SHORTEST_SECRET} characters")
        return [Secret("password", text)]

    screen.review.require_draft()
    review = screen.review
    waived = review.header.review.waivers
    if secrets := _secrets_here(screen) or [
        each for each in review.secrets if waiver_key(each) not in waived
    ]:
        _redact(screen, secrets)
        return
    form = Form(
        "Redact", [Field("text", "Text")], typed, "No secret was found. Type one to replace it everywhere."
    )
    screen.ask(form, lambda values: _redact(screen, typed(values)))


def _secrets_here(screen: ReviewView) -> list[Secret]:
    if isinstance(pane := screen.pane, ItemPane):
        return [secret for key in pane.selected_keys for secret in screen.review.index.secrets.get(key, ())]
    waivers = {finding.waiver for finding in screen.findings_here()}
    return [secret for secret in screen.review.secrets if waiver_key(secret) in waivers]


def _redact(screen: ReviewView, secrets: list[Secret]) -> None:
    from handover_tui.screens.dialogs import Menu, Option

    def afresh(_choice: str) -> None:
        screen.review.apply(screen.handoff.chain.fresh_start())
        if any(
            secret.value in item.text for item in screen.review.items.values() for secret in secrets
        ) or set(secrets) & set(screen.review.secrets):
            _redact(screen, secrets)

    try:
        screen.review.apply(edit := edits.redact(screen.review, secrets))
    except edits.InheritedSecretError as error:
        option = Option(
            "f", "fresh", "Start afresh, and redact", "keeps the active entries; the record logs it"
        )
        text = f"{error}. Earlier records keep it in any case, so revoke it too."
        screen.ask(Menu("An inherited secret", [option], text), afresh)
        return
    screen.monitor.save_now()  # The autosave holds the secret until it is written again.
    mended(screen, edit, was_red=True)


@EDITING("waive", "w", "waive", "Waive a finding, with a reason that the record keeps")
def waive(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, edit_live

    finding = screen.finding or next((each for each in screen.findings_here() if each.waiver), None)
    if finding is None:
        raise HandoverError("this has no finding to waive: pick one in pane 4")
    if not (waiver := finding.waiver):
        raise HandoverError(f"this can't be waived. {finding.advice}")
    edit_live(
        screen,
        screen.review,
        "Waive",
        [Field("reason", "Reason", hint="goes into the record")],
        lambda values: edits.waive(screen.review, waiver, values["reason"]),
        screen.review.masked(finding.message),
    )


@EDITING("task", "T", "task", "Edit the goal, the completion criteria and the task's id")
def task(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, edit_live

    now = edits.task_values(screen.review)
    fields = [
        Field("goal", "Goal", now["goal"], "in the requester's words"),
        Field("scoring_rule", "Done when", now["scoring_rule"], "the completion criteria"),
        Field("task_id", "Task id", now["task_id"]),
        Field("stable", "Stable", now["stable"], choices=("yes", "no")),
        Field("validity", "Validity", hint="if not stable: for each observation that has none"),
    ]
    edit_live(screen, screen.review, "Task", fields, lambda values: edits.set_task(screen.review, values))


@EDITING("limits", "L", "limits", "Set the limits and their unit")
def limits(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, edit_live

    now, tokenizer = edits.limit_values(screen.review), screen.monitor.tokenizer.name
    fields = [
        Field("limit_act", "limit_act", now["limit_act"]),
        Field("limit_tot", "limit_tot", now["limit_tot"]),
        Field("unit", "Unit", now["unit"], choices=get_args(Unit)),
    ]
    text = "limit_act bounds the record itself; limit_tot adds what is in the external store."
    edit_live(
        screen,
        screen.review,
        "Limits",
        fields,
        lambda values: edits.set_limits(screen.review, values, tokenizer),
        text,
    )


def _travel(screen: ReviewView, step: Callable[[], Edit], verb: str) -> None:
    edit = step()
    sections = set(screen.review.index.sections.values()) if screen.source else ()
    keys = [key for key in edit.items if key in screen.review.items and key not in sections]
    if 0 < len(keys) <= _FEW and screen.pane is not screen.note:
        screen.go_to_item(keys[0])
    screen.say(screen.review.masked(f"{verb}: {edit.label}"))


EDITING("undo", "u", "undo", "Undo")(lambda screen: _travel(screen, screen.review.undo, "undone"))
EDITING("redo", "U", "redo", "Redo")(lambda screen: _travel(screen, screen.review.redo, "redone"))


def open_block(screen: ReviewView) -> None:
    if (block := screen.statistics.block) is None:
        add_data(screen)
        return
    from handover_tui.screens.stat_block import StatBlockScreen

    screen.app.push_screen(StatBlockScreen(screen.review, block.block_id))


def add_data(screen: ReviewView) -> None:
    from handover_tui.screens.stat_data import StatDataDialog

    def add(answer: Draft | str) -> None:
        if isinstance(answer, str):
            screen.review.apply(edits.add(screen.review, "status", edits.Wording(answer)))
            screen.go_to_item(max(screen.review.items))
            screen.say("it has no guarantee, so it went to the residual pane")
            return
        logged = len(screen.review.header.review.transforms)
        screen.review.set_header("add data", answer)
        for step in (*answer.review.transforms[logged:], *screen.review.plan.fit.transforms):
            if step.op in ("columns_left_out", "block_refused"):
                screen.say(f"{step.op.replace('_', ' ')}: {step.note}", "amber")

    screen.review.require_draft()
    screen.ask(StatDataDialog(screen.review.header), add)


def remove_block(screen: ReviewView) -> None:
    header, block = screen.review.header, screen.statistics.block
    if block is not None:
        from_data = block.block_id in dict(screen.review.plan.fit.levels)
        data = {"gaussian" if block.gaussian_linear else "cell": None} if from_data else {}
        others = [each for each in header.blocks if each.block_id != block.block_id]
        header = header.but(blocks=others, **data).noting("deleted", [block.block_id])
    elif header.gaussian or header.cell:
        header = header.but(gaussian=None, cell=None).noting("deleted", ["data"])
    else:
        raise HandoverError("there are no statistics to remove")
    screen.review.set_header("remove statistics", header)
    screen.say("removed, which the record logs; u undoes it")
