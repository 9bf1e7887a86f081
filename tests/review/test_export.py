from pathlib import Path

import pytest

from handover_tui.outputs.note_items import Heading
from handover_tui.review import edits
from handover_tui.review.edits import redact
from handover_tui.review.sign_off import RecordExistsError
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from tests.review.support import at, handoff_for, handoff_of, messages, sign
from tests.support import ROOT, draft, entry, load, observation, peer, run, save

KEEP = entry("c1", "Keep the originals.")


def test_a_sign_off_writes_a_record_a_note_and_a_prompt_that_the_peer_accepts():
    handoff = handoff_of(KEEP, observations=[observation("o1", "窑" * 300, external=True)])
    before, metered = Path("draft.json").read_bytes(), handoff.review.plan.in_bytes
    record, note, prompt = sign(handoff, "out/X.json").paths
    assert [path.name for path in (record, note, prompt)] == ["X.json", "X.note.txt", "X.prompt.md"]
    assert (metered.b_act, metered.b_ext) == (record.stat().st_size - 1, 900)
    assert peer("validate", record, "--store", "out/handover-store").code == 0
    assert run("validate", record, "--require-review").code == 0
    assert run("note", record).out == note.read_text(encoding="utf-8")
    assert run("render", record).out == prompt.read_text(encoding="utf-8")
    assert Path("draft.json").read_bytes() == before


@pytest.mark.parametrize("name", ["HANDOFF.md", "support-chat.json", "session.jsonl"])
def test_the_meter_is_the_exported_size_for_every_kind_of_input(name):
    handoff = handoff_for(ROOT / "handover_tui" / "examples" / name)
    review = handoff.review
    if review.secrets:
        review.apply(redact(review, list(review.secrets)))
    review.apply(edits.classify(review, list(review.index.flagged["unsorted"]), "open_issue"))
    metered = review.plan.in_bytes.b_act
    assert sign(handoff).paths.record.stat().st_size == metered + 1


@pytest.mark.parametrize("task_id", ["kiln", "../../x", "/etc/x", "inbox", "a\0b", "..", "窑" * 200])
def test_the_default_path_stays_in_the_project_whatever_the_task_is_called(task_id, tmp_path):
    path = sign(handoff_of(KEEP, task={"task_id": task_id, "goal": "Move"})).paths.record
    assert (path.resolve().parent.parent, path.name) == (tmp_path / ".handover", "0.json")
    assert path.parent.name != "inbox"
    assert load(path)["task"]["task_id"] == task_id


def test_two_reviewers_cannot_both_sign_one_hop():
    first, second = handoff_of(KEEP), handoff_for(save("other.json", draft(entry("c1", "Use tabs."))))
    path = sign(first).paths.record
    signed = {each: each.read_bytes() for each in path.parent.iterdir()}
    with pytest.raises(RecordExistsError):
        sign(second)
    second.review.reviewer = "Ana"
    with pytest.raises(HandoverError, match="Ines signed"):
        second.sign_off(path, replace=True)
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == signed


def test_where_the_task_has_a_record_the_draft_can_continue_from_it():
    first = sign(handoff_of(KEEP)).paths.record
    handoff = handoff_of(entry("c1", "Use tabs."))
    assert "hop 0 of this task is signed already" in messages(handoff, "amber")
    handoff.review.apply(handoff.chain.continue_from(handoff.chain.later_record()))
    exported = sign(handoff)
    assert [each.statement for each in exported.record.entries] == ["Keep the originals.", "Use tabs."]
    assert run("validate", exported.paths.record, "--previous", first).code == 0


def test_the_input_is_never_an_output():
    with pytest.raises(HandoverError, match="is the input"):
        sign(handoff_of(KEEP), "draft.json")


def test_a_record_opens_read_only_and_reopens_as_the_same_hop():
    run("write", save("draft.json", draft(KEEP)), "--out", "r.json")
    handoff = handoff_for("r.json")
    with pytest.raises(HandoverError, match="read-only"):
        sign(handoff)
    handoff.reopen()
    record = sign(handoff).record
    assert record.task.hop_index == 0 and record.sign_off.startswith("Ines at ")


def test_signing_a_tampered_record_anew_says_that_it_was_invalid():
    run("write", save("draft.json", draft(KEEP)), "--out", "r.json")
    save("r.json", Path("r.json").read_text(encoding="utf-8").replace("Keep the", "Drop the"))
    handoff = handoff_for("r.json")
    assert "exact_recoverability" in messages(handoff, "red")[0]
    handoff.reopen()
    assert "reopened_invalid" in [step.op for step in sign(handoff).record.writer.transforms]


def test_a_support_case_is_edited_by_its_lines_and_signed_with_its_desk_body():
    chat = "Customer: My kiln arrived cracked. It is the blue one.\nAgent: I will send a new one by Friday.\n"
    handoff = handoff_for(save("chat.txt", chat), config=Config(note_format="zendesk"))
    review = handoff.review
    review.apply(handoff.document.put_under(at(handoff, "blue"), Heading.OPEN))
    [line] = [each for each in handoff.checks.inspect().note.lines() if each.heading == Heading.OPEN]
    review.apply(edits.move_to_heading(review, edits.key_of_note_item(review, line.item), Heading.STATE))
    exported = sign(handoff)
    assert "State: “It is the blue one” (customer)" in exported.note
    assert "blue one" in str(load(exported.desk_body)["ticket"])


def test_a_signed_record_that_its_own_reviewer_replaces_is_kept():
    first = sign(handoff_of(KEEP), "r.json").paths.record.read_bytes()
    exported = handoff_of(entry("c1", "Use tabs.")).sign_off(Path("r.json"), replace=True)
    assert first in [path.read_bytes() for path in Path.cwd().glob("*.bak")]
    assert exported.notices
