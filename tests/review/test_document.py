"""Edits by passage: the items and the carried note stay in step."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handover_tui.review import edits
from handover_tui.system.errors import HandoverError
from handover_tui.text.secrets import Secret
from tests.review.support import (
    NOTE,
    TOKEN,
    act,
    at,
    carried,
    handoff_for,
    messages,
    note_handoff,
    rules,
    sign,
)


def test_an_untouched_note_is_handed_on_as_it_is():
    assert NOTE in sign(note_handoff()).prompt


def test_any_sentence_is_one_edit_from_being_a_blocking_rule():
    handoff = note_handoff()
    act(handoff, "classify", "Ask Dana", "constraint")
    mark = handoff.document.mark(at(handoff, "Ask Dana")[0])
    assert (mark.category, mark.state, mark.blocking) == ("constraint", "confirmed", True)
    assert "Ask Dana for the spare one." in sign(handoff).prompt.partition("## The handoff note")[0]
    assert carried(handoff) == NOTE


def test_background_takes_the_mark_away_and_leaves_the_words():
    handoff = note_handoff()
    act(handoff, "classify", "Never push", "background")
    assert "Never push to main." not in rules(handoff)
    assert carried(handoff) == NOTE


@pytest.mark.parametrize(
    ("words", "gone"),
    [
        ("Never push", "- Never push to main.\n"),
        ("Never delete", "- Never delete the **raw** readings,\n  even after a copy.\n"),
        ("second one", "The second one drifts when it is cold. "),
        ("Ask Dana", " Ask Dana for the\nspare one."),
        ("make copy", "```sh\nmake copy\n```\n\n"),
        ("fine", "| one | fine |\n"),
    ],
)
def test_a_deletion_takes_the_passage_and_its_markup_and_can_be_taken_back(words, gone):
    handoff = note_handoff()
    act(handoff, "remove", words)
    assert carried(handoff) == NOTE.replace(gone, "")
    assert words not in handoff.checks.inspect().prompt
    act(handoff, "remove", words)
    assert carried(handoff) == NOTE
    assert sorted(rules(handoff)) == sorted(rules(note_handoff()))


def test_a_heading_is_deleted_with_its_section():
    handoff = note_handoff()
    [heading] = at(handoff, "Notes")
    handoff.review.apply(handoff.document.remove([heading, *handoff.document.section(heading)]))
    assert carried(handoff) == NOTE[: NOTE.index("## Notes")] + NOTE[NOTE.index("## Next") :]


def test_an_edit_changes_the_note_and_the_entry_and_keeps_the_line_breaks():
    handoff = note_handoff()
    words = handoff.document.text_of(at(handoff, "Never delete"))
    act(handoff, "reword", "Never delete", words.replace("copy", "backup"))
    assert carried(handoff) == NOTE.replace("a copy", "a backup")
    assert "Never delete the raw readings, even after a backup." in rules(handoff)


def test_editing_or_removing_an_entry_reaches_the_note():
    handoff = note_handoff()
    review = handoff.review
    push, delete = (
        handoff.document.mark(at(handoff, words)[0]).key for words in ("Never push", "Never delete")
    )
    wording = edits.wording_of(review.items[delete])
    review.apply(edits.reword(review, delete, wording._replace(text=wording.text.replace("delete", "move"))))
    review.apply(edits.remove(review, [push]))
    assert carried(handoff) == NOTE.replace("delete", "move").replace("- Never push to main.\n", "")


def test_an_edit_of_the_goal_or_of_a_scope_reaches_what_repeats_it():
    handoff = note_handoff(NOTE.replace("## Rules\n", "## Rules\n### Staging only\n"))
    act(handoff, "reword", "Move the kiln", "Move the oven logs.")
    act(handoff, "reword", "Staging only", "Production only")
    assert handoff.review.header.task.goal == "Move the oven logs."
    assert "Production only: Never push to main." in rules(handoff)


def test_a_section_can_be_edited_as_markdown():
    handoff = note_handoff()
    [heading] = at(handoff, "Rules")
    section = [heading, *handoff.document.section(heading)]

    def changed(text):
        return text.replace("main.\n", "master.\n- Sign tags.\n").replace("- The office closes at six.\n", "")

    handoff.review.apply(handoff.document.reword(section, changed(handoff.document.text_of(section))))
    assert carried(handoff) == changed(NOTE)
    assert "Never push to master." in rules(handoff)


def test_a_later_edit_does_not_bring_a_redacted_secret_back():
    handoff = note_handoff(NOTE.replace("every minute", f"with {TOKEN} to Mount Doom"))
    assert "secret on line 13: GitHub token" in messages(handoff, "red")
    handoff.review.apply(
        edits.redact(handoff.review, [*handoff.review.secrets, Secret("password", "Mount Doom")])
    )
    act(handoff, "remove", "second one")
    prompt = sign(handoff).prompt
    assert "report with [REDACTED] to [REDACTED]. Ask Dana" in prompt


def test_unsure_passages_are_amber_and_unseen_ones_are_counted():
    handoff = note_handoff()
    document, review = handoff.document, handoff.review
    key = document.mark(at(handoff, "Never push")[0]).key
    review.take_in({key: review.items[key].but(kind=None, state="unsure", guess="prohibition")})
    assert at(handoff, "Never push")[0] in document.waiting
    assert any("unsure" in message for message in messages(handoff, "amber"))
    assert not handoff.checks.blockers()
    document.see(range(5))
    assert (document.counts.unseen, document.next_unseen(0)) == (len(document.passages) - 5, 5)
    act(handoff, "confirm", "Never push")
    assert "Never push to main." in rules(handoff)


def test_the_warnings_that_most_notes_get_take_one_row():
    [row] = [each for each in messages(note_handoff(), "amber") if "transcript" in each]
    assert "completion criteria" in row


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["remove", "reword", "append", "constraint", "background", "status", "undo"]),
        st.integers(0, 40),
        st.integers(1, 4),
    ),
    max_size=6,
)


def perform(handoff, name, start, length):
    document = handoff.document
    chosen = range(start % len(document.passages), start % len(document.passages) + length)
    try:
        if name == "undo":
            handoff.review.undo()
        elif name == "remove":
            handoff.review.apply(document.remove(chosen))
        elif name in ("reword", "append"):
            old = document.text_of(chosen)
            new = old.replace("e ", "e very ", 1) if name == "reword" else f"{old.rstrip()} Added"
            if edit := document.reword(chosen, new):
                handoff.review.apply(edit)
                assert ("very" if name == "reword" else "Added") in carried(handoff)
        else:
            handoff.review.apply(document.classify(chosen, name))
    except HandoverError:
        pass


@settings(max_examples=40)
@given(STEPS)
def test_after_any_edits_the_file_gets_what_the_successor_gets_and_undo_gives_back_the_note(steps):
    handoff = note_handoff(autosaves=False)
    opened = handoff.review.draft.to_json()
    for step in steps:
        perform(handoff, *step)
    inspection = handoff.checks.inspect()
    assert inspection.checked.report.ok
    assert "Added or inherited" not in inspection.prompt
    handoff.write_back()
    assert Path("HANDOFF.md").read_text(encoding="utf-8").strip() == carried(handoff).strip()
    while handoff.review.edited:
        handoff.review.undo()
    assert handoff.review.draft.to_json() == opened


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("windows-1252", "\r\n"), ("utf-8", "\r")],
)
def test_writing_back_keeps_every_other_byte(encoding, line_end):
    def saved(text):
        return text.replace("Dana", "Zoé\xa0B").replace("\n", line_end).encode(encoding)

    Path("HANDOFF.md").write_bytes(saved(NOTE))
    handoff = handoff_for("HANDOFF.md")
    act(handoff, "remove", "office")
    assert "\n-- The office closes at six.\n" in handoff.write_back_diff()
    assert Path("HANDOFF.md").read_bytes() == saved(NOTE)
    handoff.write_back()
    act(handoff, "reword", "Compare", "Compare the sums.")
    handoff.write_back()
    expected = NOTE.replace("- The office closes at six.\n", "").replace("row counts", "sums")
    assert Path("HANDOFF.md").read_bytes() == saved(expected)
    assert not handoff.has_edits_to_write_back
    assert sign(handoff)


def test_a_file_that_changed_is_never_written_over():
    handoff = note_handoff()
    act(handoff, "remove", "office")
    Path("HANDOFF.md").write_text(f"{NOTE}3. Rest.\n", encoding="utf-8")
    with pytest.raises(HandoverError, match="changed on disk"):
        handoff.write_back()
    assert Path("HANDOFF.md").read_text(encoding="utf-8") == f"{NOTE}3. Rest.\n"
    handoff.reload()
    handoff.write_back()
    assert Path("HANDOFF.md").read_text(encoding="utf-8") == f"{NOTE}3. Rest.\n".replace(
        "- The office closes at six.\n", ""
    )


def test_deleted_words_do_not_live_on_as_the_context_of_another_entry():
    handoff = note_handoff(f"{NOTE}\n## More\nBefore each firing on the east side:\n- the vents get a look\n")
    act(handoff, "classify", "vents", "constraint")
    assert "east side: the vents" in rules(handoff)[-1]
    act(handoff, "remove", "east side")
    assert "east" not in sign(handoff).paths.record.read_text(encoding="utf-8")
