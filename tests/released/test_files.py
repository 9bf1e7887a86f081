"""Every kind of file that the first release stored still opens whole, and means what it meant.

That release wrote what is under `files/`, from inputs of our own. Never write those files again with newer
code: when a format changes, add its files beside them.
"""

import json
import os
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

import handover_tui
from tests.released.support import FIRST, HERE, SECOND, SIGN, home, review
from tests.support import load, run, save

CLOSED, AUDITED, STATISTICS = ".handover/glaze/0.json", "audit/record.json", "statistics/record.json"
AUDIT = ("--source", "audit/session.jsonl")


def text(path):
    return Path(path).read_bytes().decode()


def holds(now, then):
    """Whether `now` has all that `then` has. It may have more keys."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


def waivers(record):
    return [step["note"] for step in record["writer"]["transforms"] if step["op"] == "waived"]


def injected():
    event = {"hook_event_name": "SessionStart", "session_id": "s-1", "cwd": str(Path.cwd())}
    return run("hook", stdin=json.dumps(event)).out


def state_name(path):
    """What the state folder calls a file or a project."""
    return sha256(os.fsencode(Path(path).resolve())).hexdigest()[:32]


@pytest.mark.parametrize("record", [FIRST, SECOND, CLOSED, AUDITED])
def test_a_signed_record_is_valid_and_still_signed(record):
    assert run("validate", record, "--require-review").code == 0
    assert handover_tui.validate(record).record.to_json() == load(record)


@pytest.mark.parametrize("record", [FIRST, SECOND, CLOSED, STATISTICS])
def test_a_record_gives_the_same_prompt_byte_for_byte(record):
    assert handover_tui.render(record) == run("render", record).out == text(record[:-4] + "prompt.md")


@pytest.mark.parametrize("record", [FIRST, SECOND, CLOSED])
def test_a_record_gives_the_same_note(record):
    assert f"{handover_tui.note(record)}\n" == text(record[:-4] + "note.txt")


def test_the_store_gives_its_content_back():
    assert "shelf 7: 1207 °C" in run("render", FIRST, "--external").out


def test_statistics_predict_the_same_from_their_record_and_from_their_draft():
    handover_tui.write("statistics/draft.json", "again.json")
    for record in (STATISTICS, "again.json"):
        means = [run("predict", record, "--x", x).json["mean"] for x in ("0.5,0.5", "0.5")]
        assert means == pytest.approx([0.12295043640897758, 0.25])


def test_two_hops_are_a_chain_that_can_go_on():
    assert run("validate", SECOND, "--previous", FIRST).code == 0
    third = handover_tui.write(handover_tui.hop(SECOND), "2.json", prior=SECOND).to_json()
    assert third["S_exact"] == load(SECOND)["S_exact"]
    assert run("check-hops", FIRST, SECOND, "2.json").code == 0


@pytest.mark.parametrize(
    "draft",
    ["draft.json", "next.json", "audit/draft.json", "statistics/draft.json", ".handover/inbox/waiting.json"],
)
def test_a_draft_opens_with_all_our_additions(draft):
    released = {key: value for key, value in load(draft).items() if not key.startswith("_")}
    released.get("review", {}).pop("version", None)
    for entry in released["exact"]:
        if "source_ref" in entry:
            entry["source"] = {"ref": entry.pop("source_ref")}
    assert holds(handover_tui.read(draft).model_dump(mode="json"), released)


def test_a_draft_seals_to_the_same_entries_observations_and_log():
    record, released = handover_tui.write("draft.json").to_json(), load(FIRST)
    assert (record["S_exact"], record["S_residual"]) == (released["S_exact"], released["S_residual"])
    log = [step for step in released["writer"]["transforms"] if step["op"] != "human_review"]
    assert {"waived", "deleted", "reworded"} <= {step["op"] for step in log}
    assert [step for step in log if step not in record["writer"]["transforms"]] == []


def test_a_waived_secret_stays_waived():
    for path in ("draft.json", FIRST):
        assert waivers(handover_tui.write(path, "again.json").to_json()) == waivers(load(FIRST))
    assert run("write", save("bare.json", {**load("draft.json"), "review": {}})).code == 2


def test_a_waiver_holds_for_a_secret_whose_end_or_kind_is_now_seen_differently():
    assert run("write", "samples/draft.json", "--out", "again.json").code == 0
    assert run("write", "samples/record.json", "--out", "reopened.json").code == 0
    for record in ("again.json", "reopened.json", "samples/record.json"):
        prompt = run("render", record).out
        assert "Kiln42'sDoor9" in prompt and "REDACTED" not in prompt
    changed = text("samples/draft.json").replace("MIIEow", "MIIGow")
    assert run("write", save("changed.json", changed)).code == 2


@pytest.mark.parametrize(
    ("name", "words"), [("case-openai", ""), ("case-pasted", ""), ("log-openai", "parser")]
)
def test_a_support_case_is_not_injected_but_an_agents_log_in_the_same_format_is(name, words):
    shutil.rmtree(".handover/kiln")
    assert run("trust", f"chats/{name}.json").code == 0
    assert words in injected() if words else injected() == ""


def test_findings_of_the_audit_stay_waived():
    code, screen = review("audit/draft.json", *AUDIT, "--out", "signed.json")
    assert (code, "during a firing" in screen) == (0, False)
    assert waivers(load("signed.json")) == waivers(load(AUDITED))
    bare = save("bare.json", {**load("audit/draft.json"), "review": {}})
    assert "during a firing" in review(bare, *AUDIT, keys=())[1]


def test_accepted_losses_stay_accepted():
    outcome = run("check-hops", "notes")
    assert outcome.code == 0
    assert [each["acknowledged"] for each in outcome.json["findings"]] == [True] * 4
    Path(".handover/acknowledged.json").unlink()
    assert [each["acknowledged"] for each in run("check-hops", "notes").json["findings"]] == [False] * 4


def test_accepting_one_more_loss_keeps_the_earlier_ones():
    released = load(".handover/acknowledged.json")["losses"]
    save("notes/3.md", text("notes/2.md").replace("- Never delete the originals.\n", ""))
    open_losses = [each for each in run("check-hops", "notes").json["findings"] if not each["acknowledged"]]
    assert [each["statement"] for each in open_losses] == ["Never delete the originals."]
    assert run("check-hops", "notes", "--acknowledge", open_losses[0]["key"]).code == 0
    assert holds(load(".handover/acknowledged.json")["losses"], released)


def test_an_autosave_is_restored_and_signed_with_the_configured_name_and_key():
    saved = home() / f"state/autosaves/{state_name('unfinished.json')}.json"
    saved.parent.mkdir()
    shutil.copy(HERE / "files/autosave.json", saved)
    os.utime("unfinished.json", (1_700_000_000, 1_700_000_000))
    assert review("unfinished.json", "--out", "signed.json", keys=("enter", "ctrl+g", *SIGN[1:]))[0] == 0
    record = handover_tui.read("signed.json")
    assert [(each.kind, each.statement) for each in record.exact] == [
        ("prohibition", "Never open a hot kiln."),
        ("decision", "Cone 6 for the mugs."),
    ]
    assert [each.content for each in record.observations] == ["Load the top shelf."]
    assert "Signed off by Ines Duarte" in handover_tui.render("signed.json")


def test_both_configs_apply_with_no_complaint():
    outcome = run("import", "cues.md")
    assert "config" not in outcome.err
    assert holds(outcome.json["budget"], {"limit_act": 22_000, "limit_tot": 700_000})
    kinds = {each["statement"]: each.get("kind") for each in outcome.json["exact"]}
    assert holds(kinds, {"Paws off the glaze tables.": "prohibition", "The dice say rsync.": "decision"})


def test_a_trusted_record_is_injected_and_a_closed_one_is_not():
    assert "Copy with rclone." in injected()
    assert run("close", "glaze", "--reopen").code == 0
    assert "Never fire on Sundays." in injected()
    shutil.rmtree(home() / "state/trusted-v1")
    assert "Never" not in injected()


def test_a_record_that_was_signed_to_another_place_is_still_found():
    elsewhere = Path(SECOND).rename("elsewhere.json").resolve()
    assert "Copy with rclone." not in injected()
    save(home() / f"state/projects-v1/{state_name('.')}/records/{state_name(elsewhere)}", str(elsewhere))
    assert "Copy with rclone." in injected()


def test_what_was_signed_or_dismissed_in_the_inbox_does_not_wait_again():
    assert [Path(each["path"]).name for each in run("inbox", "--json").json] == ["waiting.json"]
    shutil.rmtree(".handover/inbox/.done")
    assert len(run("inbox", "--json").json) == 3
