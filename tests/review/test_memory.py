"""A person's verdicts outlast the day, a change of the input and another judge."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.protocol import Relation, Verdict
from handover_tui.project.feedback import pending_feedback
from handover_tui.review import edits
from handover_tui.review.handoff import InputChangedError, open_handoff
from handover_tui.system.config import Config
from handover_tui.system.folders import state_folder
from tests.agents.support import git, transcript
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
from tests.support import draft, entry, run, save

LINTER = NOTE.replace("main.\n", "main.\n- Never skip the linter.\n")


def reviewed(text=NOTE):
    handoff = note_handoff(text)
    handoff.document.see(range(len(handoff.document.passages)))
    act(handoff, "classify", "office", "background")
    act(handoff, "classify", "Ask Dana", "constraint")
    act(handoff, "reword", "Never push", "Never push to master.")
    act(handoff, "remove", "second one")
    return handoff


def is_as_reviewed(handoff, text):
    assert carried(handoff) == text.replace("main.", "master.").replace(
        "The second one drifts when it is cold. ", ""
    )
    said = " ".join(rules(handoff))
    assert (said.count("master"), said.count("Dana"), "main" in said, "office" in said) == (
        1,
        1,
        False,
        False,
    )
    assert not handoff.checks.blockers()
    return True


def test_the_next_review_continues_the_chain_and_asks_only_about_what_changed():
    sign(reviewed())
    for hop, text in enumerate([LINTER, LINTER.replace("March", "April")], 1):
        again = note_handoff(text)
        assert again.review.header.task.hop_index == hop
        assert is_as_reviewed(again, text)
        assert again.document.waiting == at(again, "linter" if hop == 1 else "April")
        assert again.document.counts == (0, 1, 1)
        again.document.see(again.document.waiting)
        assert "Added or inherited" not in sign(again).prompt


def test_verdicts_still_fit_a_note_that_was_written_back():
    first = reviewed()
    first.write_back()
    sign(first)
    again = handoff_for("HANDOFF.md")
    assert is_as_reviewed(again, NOTE)
    assert (again.document.waiting, again.has_edits_to_write_back) == ([], False)


def test_a_rule_that_the_note_dropped_is_still_given():
    sign(note_handoff())
    again = note_handoff(NOTE.replace("- Never push to main.\n", ""))
    assert "1 inherited entry is not in the note" in messages(again, "amber")
    assert "Never push to main." in sign(again).prompt


def test_a_verdict_does_not_follow_its_words_under_another_heading():
    first = note_handoff(f"{NOTE}\n## Staging\n- Always wipe the disk.\n")
    act(first, "remove", "wipe")
    sign(first)
    assert "wipe" in carried(note_handoff(f"{NOTE}\n## Production\n- Always wipe the disk.\n"))


def test_another_task_in_the_same_file_does_not_inherit():
    sign(note_handoff())
    other = note_handoff("## Goal\nPaint the shed.\n\n## Rules\n- Never use lead paint.\n")
    assert (other.review.header.task.hop_index, rules(other)) == (0, ["Never use lead paint."])


def test_a_renamed_task_is_found_again():
    first = note_handoff()
    first.review.apply(edits.set_task(first.review, edits.task_values(first.review) | {"task_id": "kilns"}))
    sign(first)
    assert sign(note_handoff(LINTER)).paths.record == Path(".handover/kilns/1.json").resolve()


def test_a_redaction_is_remembered_without_its_secret():
    text = NOTE.replace("to main.", f"with {TOKEN}.")
    first = note_handoff(text)
    first.review.apply(edits.redact(first.review, list(first.review.secrets)))
    sign(first)
    assert not any(
        TOKEN in path.read_text(encoding="utf-8") for path in state_folder().rglob("*") if path.is_file()
    )
    again = note_handoff(text)
    assert not again.checks.blockers()
    assert TOKEN not in sign(again).prompt


def test_verdicts_that_cannot_be_read_are_set_aside():
    sign(reviewed())
    [path] = state_folder().glob("verdicts/*")
    save(path, {"version": 2})
    assert "can't be read" in note_handoff().notices[0]
    assert path.with_suffix(".unreadable").exists()


def test_a_note_that_changes_before_sign_off_is_not_signed_without_its_new_rule():
    handoff = reviewed()
    handoff.review.apply(edits.add(handoff.review, "prohibition", edits.Wording("Never rest.")))
    save("HANDOFF.md", LINTER)
    with pytest.raises(InputChangedError):
        sign(handoff)
    handoff.reload()
    assert is_as_reviewed(handoff, LINTER)
    assert at(handoff, "linter")[0] in handoff.document.waiting
    assert {"Never skip the linter.", "Never rest."} <= {
        each.statement for each in sign(handoff).record.entries
    }


def test_a_change_that_keeps_the_size_and_the_time_is_noticed_too():
    handoff, before = note_handoff(), Path("HANDOFF.md").stat()
    save("HANDOFF.md", NOTE.replace("March", "April"))
    os.utime("HANDOFF.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputChangedError):
        sign(handoff)


def test_a_log_is_not_signed_without_what_the_human_said_since():
    handoff = handoff_for(transcript("Move the kiln logs. Never push to main."))
    transcript("Move the kiln logs. Never push to main.", "Never delete the backups.")
    with pytest.raises(InputChangedError):
        sign(handoff)
    handoff.reload()
    assert "backups" in sign(handoff).prompt


def test_autosaved_edits_follow_a_note_that_has_changed():
    reviewed().saver()()
    again = note_handoff(LINTER)
    saved = again.autosave.load()
    assert "has changed" in again.restore_warning(saved)
    again.restore(saved)
    assert is_as_reviewed(again, LINTER)


def test_two_windows_on_one_file_both_keep_their_edits():
    first, second = note_handoff(), handoff_for("HANDOFF.md")
    for window, words in ((first, "office"), (second, "Compare")):
        act(window, "remove", words)
        window.saver()()
    sign(second)
    third = handoff_for("HANDOFF.md")
    third.restore(third.autosave.load())
    assert "office" not in carried(third)
    third.autosave.clear()
    first.saver()()
    assert first.autosave.path.exists()


def test_the_edits_of_one_conversation_are_not_offered_for_another():
    def chat(amount):
        turns = [("user", "Hello."), ("user", "I want a refund."), ("assistant", f"I will refund ${amount}.")]
        return {"messages": [{"role": role, "content": text} for role, text in turns]}

    def opened(pick):
        return open_handoff(Path("chats.json"), Path.cwd(), Config(), "Ines", pick)

    save("chats.json", [chat(10), chat(900)])
    first = opened("1")
    first.review.apply(edits.add(first.review, "promise", edits.Wording("A refund of $10.")))
    first.saver()()
    assert opened("2").autosave.load() is None
    assert opened("1").autosave.load() is not None


class Model:
    name, is_model = "tiny", True

    def label(self, passages, genre):
        if genre != "note":
            return OfflineJudge().label(passages, genre)
        labels = {"office": "constraint", "probes": "decision", "Dana": "open_issue", "Move the": "goal"}
        found = [
            next((label for words, label in labels.items() if words in each.text), "background")
            for each in passages
        ]
        verdicts = [Verdict(label, by="model") for label in found]
        return [*verdicts[:-1], replace(verdicts[-1], contradicts=len(verdicts) - 2)]

    def relate(self, statements, passages):
        self.asked = getattr(self, "asked", 0) + 1
        return [Relation("lost" if "backups" in each.text else "kept", (0,), "model") for each in statements]


def test_a_judge_is_taken_in_as_one_edit_and_never_overrules_a_person():
    handoff = reviewed()
    before = handoff.review.draft.to_json()
    handoff.review.apply(handoff.take_verdicts(handoff.ask_judge(Model())))
    assert is_as_reviewed(handoff, NOTE)
    mark = handoff.document.mark(at(handoff, "probes")[0])
    assert (mark.category, mark.by) == ("decision", "model")
    assert "line 26 contradicts line 25" in messages(handoff, "amber")
    steps = handoff.checks.inspect().checked.record.writer.transforms
    assert ("judged", "tiny") in [(step.op, step.note) for step in steps]
    handoff.review.undo()
    assert handoff.review.draft.to_json() == before
    assert not any("contradicts" in message for message in messages(handoff, "amber"))


def test_a_models_audit_stands_until_it_is_mended_and_is_not_asked_again():
    handoff, model = note_handoff(log=transcript("Move the kiln logs. Never delete the backups.")), Model()
    handoff.review.apply(handoff.take_verdicts(handoff.ask_judge(model)))
    asked = model.asked
    [lost] = handoff.checks.blockers()
    assert lost.by == "model"
    handoff.review.apply(edits.add_verbatim(handoff.review, lost.proposal))
    assert (handoff.checks.blockers(), model.asked) == ([], asked)


def test_feedback_numbers_comments_edits_and_findings_and_holds_no_secret():
    handoff = reviewed(NOTE.replace("every minute", f"with {TOKEN}"))
    act(handoff, "comment", "Compare", "Which tables?")
    text = handoff.feedback()
    assert '1. HANDOFF.md:26, "Compare the row counts.": Which tables?' in text
    assert ("Never push to master." in text, "secret on line 13" in text, TOKEN in text) == (
        True,
        True,
        False,
    )
    assert pending_feedback(Path.cwd()) == [("HANDOFF.md", text)]
    handoff.review.apply(edits.redact(handoff.review, list(handoff.review.secrets)))
    assert "Which tables" not in sign(handoff).paths.record.read_text(encoding="utf-8")
    assert pending_feedback(Path.cwd()) == []


@pytest.mark.parametrize(
    ("report", "step", "is_stale"),
    [
        ("- Fixed test_retry_order.", "Fix test_retry_order.", True),
        ("- [x] KILN-12", "Close KILN-12.", True),
        ("- Finished the cooling curve in `curve.py`.", "Write the cooling curve in `curve.py`.", True),
        ("- Finished the cooling curve in `curve.py`.", "Rename the probes in `curve.py`.", False),
        ("- ~~Outside review of #55~~", "PR #55 — adds `--quiet` to the scanner.", False),
        ("- [x] Opened PR #40, with CI green, for review", "Request review for PR #40 (CI green).", False),
        ("- Merged PR #40, with CI green", "Request review for PR #40 (CI green).", True),
        ("- Fixed the format of `gas/probes.json`.", "Fix the format of `wood/probes.json`.", False),
        ("- Gas: fixed the format of `probes.json`.", "Fix the format of `wood/data/probes.json`.", False),
        ("- Fixed the format of `data/probes.json`.", "Fix the format of `wood/data/probes.json`.", True),
        ("- test_retry_order is not fixed.", "Fix test_retry_order.", False),
        ("- Once test_retry_order passes, we ship.", "Fix test_retry_order.", False),
    ],
)
def test_a_step_that_the_note_reports_done_is_stale(report, step, is_stale):
    handoff = note_handoff(f"## Goal\nShip.\n\n## Notes\n{report}\n\n## Next steps\n- {step}\n")
    assert any("may be done" in message for message in messages(handoff, "amber")) == is_stale


def test_a_support_case_says_nothing_of_the_work_tree_that_it_is_opened_in():
    git("init", "-q")
    chat = save("chat.txt", "Customer: My kiln arrived broken.\nAgent: Sorry!\nCustomer: I want a refund.\n")
    for handoff, has_tree in ((handoff_for(chat), False), (note_handoff(), True)):
        assert bool(handoff.work_tree.look(handoff.review.draft)) == has_tree


def test_a_note_is_stale_once_work_is_committed_after_the_commit_or_branch_that_it_names():
    def commit(name):
        git("add", save(name, "x") if name != "HANDOFF.md" else name)
        git("commit", "-qm", name)

    def behind():
        return [message for message in messages(handoff_for("HANDOFF.md"), "amber") if "behind" in message]

    git("init", "-q", "-b", "glaze")
    commit("a.py")
    head = Path(".git/refs/heads/glaze").read_text(encoding="utf-8")[:12]
    save("HANDOFF.md", f"{NOTE}\n## State\nBranch: `glaze`, at commit {head}.\n")
    commit("HANDOFF.md")
    assert behind() == []
    git("checkout", "-qb", "trunk")
    commit("b.py")
    assert behind() == [
        f"the note's latest commit, {head}, is 1 commit behind the work tree",
        "the note's branch, glaze, is 1 commit behind trunk",
    ]


def test_an_unsure_item_of_the_audit_is_settled_with_one_edit_and_stays_settled():
    class Doubter(Model):
        def relate(self, statements, passages):
            return [
                Relation("unsure" if "backups" in each.text else "kept", (0,), "model") for each in statements
            ]

    def doubts(handoff):
        handoff.review.apply(handoff.take_verdicts(handoff.ask_judge(Doubter())))
        return [each for each in handoff.checks.all_findings() if each.problem == "unsure"]

    log = transcript("Move the kiln logs. Never delete the backups.")
    handoff = note_handoff(log=log)
    [doubt] = doubts(handoff)
    handoff.review.apply(edits.settle(handoff.review, doubt, carried=True))
    sign(handoff)
    assert doubts(note_handoff(log=log)) == []
    assert run("audit", "HANDOFF.md", "--source", log).code == 0


def test_what_a_model_was_signed_with_is_not_undone_by_the_next_offline_reading():
    first = note_handoff()
    first.review.apply(first.take_verdicts(first.ask_judge(Model())))
    signed = [each.statement for each in sign(first).record.entries]
    again = note_handoff()
    assert [each.statement for each in again.review.draft.exact if each.kind] == signed
    assert all(each.in_note for each in again.review.draft.exact)


def test_a_remembered_rule_does_not_hide_its_conflict_with_another_record():
    sign(note_handoff())
    run("write", save("d.json", draft(entry("c1", "Always push to main."))), "--out", "other.json")
    assert "1 entry is unsorted" in messages(note_handoff(prior="other.json"), "red")


def test_a_goal_that_was_typed_for_one_note_is_not_given_to_the_next_task_in_that_file():
    first = note_handoff("## Next steps\n- Copy the logs.\n")
    first.review.apply(edits.set_task(first.review, edits.task_values(first.review) | {"goal": "Move logs"}))
    sign(first)
    assert handoff_for("HANDOFF.md").review.header.task.goal == "Move logs"
    task = note_handoff("## Next steps\n- Paint the shed.\n").review.header.task
    assert (task.goal == "Move logs", task.hop_index) == (False, 0)
