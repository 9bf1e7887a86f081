import json
from pathlib import Path

import pytest

from handover_tui.compare.acknowledgements import loss_key
from handover_tui.compare.chain import load_chain
from handover_tui.compare.report import grouped
from handover_tui.compare.restoring import Restorer
from tests.compare.support import changes, commit, git, note, notes, record
from tests.support import ROOT, entry, load, run, save

EXAMPLE = ROOT / "handover_tui" / "examples" / "chain"
PUSH, TESTS = "Never push to main.", "Tests must pass before every merge."


def check(*texts):
    return run("check-hops", *notes(*texts))


def test_the_example_loses_one_rule_and_weakens_another():
    outcome = run("check-hops", EXAMPLE)
    assert (outcome.code, changes(outcome)) == (3, [(2, "dropped"), (1, "weakened")])


@pytest.mark.parametrize(
    "later",
    [
        note(TESTS, "**never** push\n  to `main`"),
        note(f"{TESTS} {PUSH}"),
        note("Before every merge the tests must pass.", more="## Aside\n\nPushing to main is forbidden."),
        note(TESTS, more="## Do not\n\n- Push to main"),
    ],
)
def test_moving_rewrapping_and_finishing_are_no_loss(later):
    earlier = note(
        PUSH, TESTS, more="## Next steps\n\n1. Copy the logs.\n\n## Open questions\n\n- Which disk?"
    )
    outcome = check(earlier, later)
    assert (outcome.code, changes(outcome)) == (0, [])


def test_a_rule_is_not_found_in_what_is_left_of_a_longer_sibling():
    longer = "Never touch the refunds table with the admin_rw role from the bastion host."
    outcome = check(note("Never touch the orders table.", longer), note("Never touch the refunds table."))
    assert [(f["change"], f["statement"]) for f in outcome.json["findings"]] == [
        ("dropped", "Never touch the orders table.")
    ]


def test_a_listing_does_not_carry_a_rule_by_stray_words():
    listing = "```\nkiln build <file>   build one module\nkiln run <file>     run it\n```"
    assert changes(check(note(PUSH, "Do not build a second one."), note(PUSH, more=listing))) == [
        (1, "dropped")
    ]


@pytest.mark.parametrize(
    ("rule", "code"), [("Do not take these for solved.", 0), ("Do not wipe the tapes.", 3)]
)
def test_a_rule_about_a_list_of_open_issues_may_go_with_the_list(rule, code):
    issues = f"## Open issues\n\n{rule}\n\n- The probe drifts.\n- The fan rattles.\n- The door sticks."
    outcome = check(note(PUSH, more=issues), note(PUSH))
    assert (outcome.code, changes(outcome)) == (code, [(1, "dropped")])


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Always ask before you delete any branch.", "Always ask before you delete any remote branch."),
        ("Every migration needs a down step.", "Large migrations need a down step."),
        ("Run the linter and the type checker before each commit.", "Run the linter before each commit."),
        ("Timeouts must stay under 30 seconds.", "Timeouts must be at least 30 seconds."),
        ("Back up the volume before resizing it.", "Resize the volume before backing it up."),
        (
            "Refunds above $200 need a supervisor's approval.",
            "Refunds above $200 are reported to a supervisor.",
        ),
    ],
)
def test_a_close_copy_that_may_ask_for_less_gets_no_tick(rule, later):
    assert run("check-hops", *notes(note(rule), note(later)), "--strict").code == 3


@pytest.mark.parametrize("one", ["Never delete the {} table.", "Never delete the backup of shard {}7."])
def test_a_rule_is_not_found_in_its_sibling(one):
    outcome = check(note(one.format("orders"), one.format("refunds")), note(one.format("orders")))
    assert [(f["change"], f["statement"]) for f in outcome.json["findings"]] == [
        ("dropped", one.format("refunds"))
    ]


def test_a_rule_is_not_found_in_a_paragraph_that_was_there_before():
    rule, status = (
        "Always back up the kiln database to the archive.",
        "## Status\n\nThe kiln archive is back.",
    )
    assert changes(check(note(PUSH, rule, more=status), note(PUSH, more=status))) == [(1, "dropped")]


def test_a_rule_that_was_said_twice_survives_in_its_repetition():
    again = "## Aside\n\nAs said, the tests must pass before every merge."
    assert changes(check(note(PUSH, TESTS, more=again), note(PUSH, more=again))) == []


def test_an_abridged_rule_is_no_loss():
    full = "Only email the potter for what requires judgement: cracks, warped lids, glaze runs, odd smells."
    assert changes(check(note(PUSH, full), note(PUSH, "Only email for cracks, lids and smells."))) == []


def test_a_rule_that_loses_one_of_its_halves_is_weakened():
    half = "always open a pull request with a description and a reviewer."
    assert changes(check(note(f"Never push to main; {half}"), note(half))) == [(1, "weakened")]


def test_among_next_steps_only_a_prohibition_outlives_the_step():
    steps = "## Next steps\n\n1. Copy the logs.\n2. Mount the disk.\n3. Fix the path.\n4. {}"
    assert check(note(PUSH, more=steps.format("The copy must be checksummed.")), note(PUSH)).code == 0
    assert check(note(PUSH, more=steps.format("Never unmount the old disk.")), note(PUSH)).code == 3


def test_reversals_rank_first():
    outcome = check(note(PUSH, TESTS), note(PUSH), note("Always push to main."))
    assert changes(outcome) == [(2, "reversed"), (1, "dropped")]


def test_advice_that_turns_round_in_other_words_is_reversed():
    trap = "The index file stays locked by the watcher process during a rebuild."
    earlier = note(f"{trap} Restart it twice, or the rebuild stalls.")
    later = note(f"{trap} Do not restart the watcher, others rely on it. Copy the index aside.")
    assert changes(check(earlier, later)) == [(1, "reversed")]


def test_a_rule_that_softens_a_little_at_each_hop_is_weakened():
    wordings = (
        "You must sign every release tag.",
        "Sign every release tag.",
        "You should sign every release tag.",
    )
    assert changes(check(*map(note, wordings))) == [(2, "weakened")]


def test_japanese_rules_are_followed():
    kept, lost = "本番の設定を変更しないこと。", "請求書は絶対に再送信しないでください。"
    outcome = check(note(kept, lost), note("本番の設定は変更しないでください。"))
    assert [(f["change"], f["statement"]) for f in outcome.json["findings"]] == [("dropped", lost)]


def test_a_stated_goal_that_changes_fails_and_an_inferred_one_warns():
    assert check(note(PUSH), note(PUSH, goal="Rewrite the billing service.")).code == 3
    outcome = check(f"# Kiln log move\n\n{PUSH}", f"# Billing service rewrite\n\n{PUSH}")
    assert (outcome.code, changes(outcome)) == (0, [(1, "goal_changed")])


def test_a_sections_losses_fold():
    decisions = "## Decisions\n\n- Use SQLite for the queue.\n- Ship on Fridays.\n- Keep the CSV export."
    chain = load_chain(notes(note(PUSH, TESTS, more=decisions), note(PUSH)))
    assert [(group.section, len(group.findings)) for group in grouped(chain.findings)] == [
        ("", 1),
        ("Decisions", 3),
    ]


def test_an_acknowledged_loss_clears_the_exit_code_for_good():
    key = check(note(PUSH, TESTS), note(PUSH)).json["findings"][0]["key"]
    assert run("check-hops", "notes", "--acknowledge", "mistyped").code == 2
    assert run("check-hops", "notes", "--acknowledge", key).code == 0
    assert load(".handover/acknowledged.json")["version"] == 1
    assert check(note(PUSH, TESTS), note(PUSH), note(PUSH)).code == 0
    assert check(note(PUSH, TESTS), note(PUSH), note("Ship on Fridays.")).code == 3


def test_acknowledgements_of_another_version_are_left_alone():
    path = save(".handover/acknowledged.json", {"version": 2, "losses": {}})
    outcome = run("check-hops", *notes(note(PUSH, TESTS), note(PUSH)), "--acknowledge", "all")
    assert (outcome.code, load(path)) == (2, {"version": 2, "losses": {}})


def test_a_version_out_of_git_has_the_task_of_the_file_itself():
    git("init", "-b", "main")
    commit("First", **{"HANDOFF.md": note(PUSH)})
    chains = load_chain(git_file=Path("HANDOFF.md")), load_chain([Path("HANDOFF.md")])
    assert chains[0].hops[0].draft.task.task_id == chains[1].hops[0].draft.task.task_id


def test_git_history_follows_a_rename_a_deletion_and_the_working_copy():
    git("init", "-b", "main")
    commit("First", **{"docs/old.md": note(PUSH, TESTS)})
    git("mv", "docs/old.md", "docs/HANDOFF.md")
    commit("Rename")
    git("rm", "docs/HANDOFF.md")
    commit("Read and delete")
    commit("Second", **{"docs/HANDOFF.md": note(PUSH, TESTS.replace("must", "should"))})
    save("docs/HANDOFF.md", note(TESTS.replace("must", "should")))
    assert changes(run("check-hops", "--git", "docs/HANDOFF.md")) == [(2, "dropped"), (1, "weakened")]
    hops = load_chain(git_file=Path("docs/HANDOFF.md")).hops
    assert hops[0].reviewer == "Ines"
    assert run("check-hops", "--git", "absent.md").code == 2


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_a_report_holds_no_secret_and_no_active_text(form):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    paths = notes(note(PUSH, f"Never paste <b>[x]\x1b[2J {secret} anywhere."), note(PUSH))
    printed = run("check-hops", *paths, "--format", form).out
    assert "Never paste" in printed
    assert secret[8:] not in printed
    assert "\x1b" not in printed
    assert form != "markdown" or "<b>" not in printed


def test_restored_rules_go_into_one_new_draft_with_their_first_words():
    chain = load_chain(notes(note(PUSH, TESTS), note(TESTS.replace("must", "should"))))
    restorer = Restorer(chain)
    paths = {restorer.restore([finding.thread]) for finding in chain.findings}
    assert len(paths) == 1
    assert {entry["statement"] for entry in load(restorer.path)["exact"]} == {PUSH, TESTS}
    assert Restorer(chain).restore(chain.threads) not in paths


def test_a_rule_restored_after_a_record_is_a_revision():
    record("0.json", entry("p1", PUSH, "prohibition", blocking=True))
    record("1.json", entry("p1", "Avoid pushing to main.", "prohibition"), after="0.json")
    chain = load_chain([Path()])
    restorer = Restorer(chain)
    written = run("write", restorer.restore(chain.threads), "--prior", "1.json")
    entries = json.loads(written.out)["S_exact"]["entries"]
    assert [(e["statement"], e["status"], e.get("blocking")) for e in entries] == [
        ("Avoid pushing to main.", "superseded", None),
        (PUSH, "adopted", True),
    ]
    assert restorer.review_command.endswith("--prior 1.json")


@pytest.mark.parametrize(
    ("change", "now", "accepted"),
    [
        ("dropped", "", True),
        ("reversed", "Tests should pass before every merge. They are slow.", True),
        ("weakened", "Tests should mostly pass.", False),
    ],
)
def test_a_loss_stays_accepted_under_another_verdict_while_its_words_stand(change, now, accepted):
    losses = {loss_key(change, TESTS, now): {"change": change, "statement": TESTS}}
    save(".handover/acknowledged.json", {"version": 1, "losses": losses})
    outcome = check(note(PUSH, TESTS), note(PUSH, "Tests should pass before every merge. They are slow."))
    assert [finding["acknowledged"] for finding in outcome.json["findings"]] == [accepted]


def test_prior_and_the_chain_agree_on_a_reversal():
    first, later = notes(
        note(PUSH), note("Pushing to main is fine while the glaze tables are being rebuilt.")
    )
    assert changes(run("check-hops", first, later)) == [(1, "reversed")]
    assert run("write", first, "--out", "0.json").code == 0
    assert run("write", later, "--prior", "0.json").code == 2


def test_a_rule_of_a_long_note_may_live_on_in_the_prose_of_a_short_one():
    earlier = (
        "## Status\n\n" + "The disk is there. " * 40 + "\n\n## Rules\n\n- Tags are signed by the owner.\n"
    )
    assert check(earlier, "All tags are signed by the owner.").code == 0
