import pytest

from handover_tui.judge.offline.cues import rule_cue
from handover_tui.judge.protocol import LIKELY
from handover_tui.record.writer import write
from tests.sources.notes.reading import entries, read, role


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("⚠️ Gotchas", "constraint"),
        ("3. Key decisions (do not reopen)", "decision"),
        ("What didn't work", "rejected_option"),
        ("Decisions needed", "open_issue"),
        ("Known issues / gotchas", "open_issue"),
        ("Conventions (don't regress)", "constraint"),
        ("Glaze differences — OPEN", "open_issue"),
        ("Projektregeln", "constraint"),
        ("Decisiones", "decision"),
        ("既知の問題", "open_issue"),
        ("주의 사항", "constraint"),
    ],
)
def test_a_heading_gives_its_items_their_kind(heading, kind):
    (entry,) = read(f"# Kiln\n\n## {heading}\n- One probe for each shelf\n").exact
    assert (entry.kind, entry.statement, entry.ref) == (kind, "One probe for each shelf", "N.md:4")
    assert (entry.state, entry.id) == ("suggested", None)
    assert entry.why.startswith("under ")


def test_a_rule_is_lifted_from_the_middle_of_a_wrapped_paragraph():
    draft = read("""
        ## Layout
        The controller reads each probe once a second and writes the values to a ring
        buffer on the card. Timestamps in the exported log files must be written in
        UTC with milliseconds. The dashboard is a separate program altogether.
    """)
    (entry,) = draft.exact
    assert entry.statement == "Timestamps in the exported log files must be written in UTC with milliseconds."
    assert (entry.ref, entry.why, entry.by) == ("N.md:3-4", 'cue "must"', "offline")


def test_a_rule_that_points_back_keeps_what_it_points_at():
    text = "## Layout\nThe old share holds the only copy of 2019. Do not delete it."
    assert entries(text) == [("prohibition", "The old share holds the only copy of 2019. Do not delete it.")]


def test_a_plain_command_is_a_rule_that_does_not_block_but_a_recipe_is_none():
    draft = read(
        "## Probes\nCalibrate weekly. Use the blue cable for probe two.\n## Setup\nRun the installer."
    )
    assert [(entry.kind, entry.blocking) for entry in draft.exact] == [("constraint", False)]


def test_a_table_row_keeps_its_column_names_and_gives_its_reason():
    draft = read("""
        ## Folders
        | Path | Role |
        |---|---|
        | `old/` | Never edit by hand |
        | `new/` | Output |

        ## Decisions
        | Choice | Why |
        |---|---|
        | CSV | Finance opens it |
    """)
    assert [(entry.statement, entry.rationale, entry.ref) for entry in draft.exact] == [
        ("Path: `old/`; Role: Never edit by hand", None, "N.md:4"),
        ("Choice: CSV", "Finance opens it", "N.md:10"),
    ]


def test_items_keep_the_lead_in_that_they_need():
    assert entries("## Layout\nNever edit these:\n- `a.lock`\n- `b.lock`") == [
        ("prohibition", "Never edit these: `a.lock`; `b.lock`")
    ]
    assert entries("# Kiln\n## What not to do\n- Open the door\n- Never vent early") == [
        ("prohibition", "What not to do: Open the door"),
        ("prohibition", "Never vent early"),
    ]
    draft = read("## Next\nBefore the firing:\n- Check the seals\n- Empty the tray")
    assert role(draft, "next_action") == [
        "Before the firing: Check the seals",
        "Before the firing: Empty the tray",
    ]


@pytest.mark.parametrize(
    ("heading", "item", "statement", "rationale"),
    [
        ("Decisions", "CSV export because finance opens it", "CSV export", "because finance opens it"),
        ("Decisions", "Storage — SQLite", "Storage — SQLite", None),
        ("Decisions", "Plain CSV\n  - Reason: finance opens it", "Plain CSV", "finance opens it"),
        ("Tried", "A longer cable — same noise", "A longer cable", "same noise"),
        ("Tried", "Moving `a` → `b`", "Moving `a` → `b`", None),
        ("Rules", "Never skip it just because CI is slow", "Never skip it just because CI is slow", None),
    ],
)
def test_a_stated_reason_becomes_the_rationale(heading, item, statement, rationale):
    (entry,) = read(f"## {heading}\n- {item}").exact
    assert (entry.statement, entry.rationale) == (statement, rationale)


def test_a_rule_inside_a_step_is_an_entry_of_its_own():
    draft = read("## Next steps\n1. **Move the logs.** The target folder must stay readable for Ana.")
    assert role(draft, "next_action") == ["Move the logs."]
    assert [entry.statement for entry in draft.exact] == [
        "Move the logs. The target folder must stay readable for Ana."
    ]


def test_a_sub_heading_with_its_description_is_one_item():
    text = "## Tried\n### Shielded cable\nThe noise stayed.\n### Test rig status page\nIt did not help."
    assert entries(text) == [
        ("rejected_option", "Shielded cable: The noise stayed."),
        ("rejected_option", "Test rig status page: It did not help."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "## Blockers\nNone.",
        "## Open questions\n- No open questions",
        "## 残っている判断 — 無し\n全部終わった",
        "## Open issues\n- ~~Probe drift~~\n- [x] Door seal\n- Fan noise — FIXED",
        "## Layout\n```sh\n# Rules\nmust --never run\n```",
        "## Layout\n<!--\nNever fill this in\n-->",
    ],
)
def test_empty_sections_finished_items_code_and_comments_give_no_entry(text):
    assert entries(text) == []


def test_a_hedged_rule_is_unsure_and_blocks_nothing():
    draft = read("# Kiln\n## Story\nWe should probably skip the top shelf.")
    (entry,) = draft.exact
    assert (entry.is_unsure, entry.guess, entry.blocking) == (True, "constraint", False)
    assert entry.confidence < LIKELY
    write(draft)


def test_a_plain_rule_is_surer_than_a_hint_and_a_description_is_no_entry():
    plain, hint = read("## Layout\nNever vent early.\n\nIt has two shelves.\n\nWe should vent late.").exact
    assert plain.confidence > hint.confidence


@pytest.mark.parametrize("heading", ["Rules (binding, do not violate)", "Current state (DO NOT CHANGE)"])
def test_a_stern_heading_does_not_make_status_block(heading):
    facts = "- All 212 tests pass.\n- Branch `main` is at 4f2a9c1.\n- The logger has run since Monday.\n"
    draft = read(f"# Kiln\n## {heading}\n{facts}- Never vent early.")
    assert [entry.statement for entry in draft.exact if entry.blocking] == ["Never vent early."]


def test_a_count_is_no_goal_and_a_commits_subject_is_no_order():
    draft = read("## Current state\n- Goals: 12 (2 open)\n- **Latest commit:** `4f2a9c1` — Add a probe")
    assert (draft.task.goal, draft.exact, len(role(draft, "revision"))) == ("", [], 1)


@pytest.mark.parametrize("sentence", ["Leave the billing module alone.", "Never push to main."])
def test_a_note_agrees_with_the_one_test_for_a_rule(sentence):
    assert entries(f"# Shop\n## Story\n{sentence}") == [(rule_cue(sentence).kind, sentence)]


def test_only_a_commitment_to_someone_is_a_promise():
    draft = read("I told the customer we will call by Friday.\n\nThe function returns a promise.")
    assert [(entry.id, entry.kind, entry.blocking) for entry in draft.exact] == [
        ("promise-1", "constraint", True)
    ]


def test_the_users_cues_and_limits_are_used():
    draft = read("## Layout\nShelf two is sacrosanct.", cues={"prohibition": ["sacrosanct"]}, limit_act=9000)
    assert [(entry.kind, entry.why) for entry in draft.exact] == [("prohibition", 'your cue "sacrosanct"')]
    assert draft.budget.limit_act == 9000


def test_a_hard_cue_in_a_fences_comment_is_unsure_with_its_command():
    draft = read("## Layout\n```sh\nfire --list\n# never run this twice\nfire --all\n```")
    assert [(entry.kind, entry.statement, entry.ref) for entry in draft.exact] == [
        (None, "# never run this twice\nfire --all", "N.md:4-5")
    ]


def test_a_fenced_prompt_for_the_next_session_is_read_as_prose():
    text = "## Prompt for the next session\n```\nNever vent early.\n```\n## Log\n```\nNever got here.\n```"
    assert entries(text) == [("prohibition", "Never vent early.")]


def test_a_rule_that_follows_a_step_names_the_step():
    draft = read("## Work plan\n1. Copy the logs. Keep their names.")
    assert role(draft, "next_action") == ["Copy the logs."]
    assert [entry.statement for entry in draft.exact] == ["Copy the logs. Keep their names."]


def test_a_line_that_broke_before_a_long_code_span_is_joined():
    text = "## Layout\nOn a cold day you must raise the\n`set limit probe two to 900` value today."
    assert entries(text) == [("constraint", text.partition("\n")[2].replace("\n", " "))]


def test_a_date_stamp_and_a_column_that_names_the_kind_are_not_repeated():
    text = (
        "**Updated 2026-03-02.** Never vent it.\n## Decisions\n| Decision | Why |\n|-|-|\n| CSV | Finance |"
    )
    assert entries(text) == [("prohibition", "Never vent it."), ("decision", "CSV")]


def test_a_plain_sentence_beside_a_rule_is_no_part_of_it():
    status = "The probe was swapped on Monday, and the logger has run without a gap since then."
    assert entries(f"# Kiln\n\n{status} Never vent early.") == [("prohibition", "Never vent early.")]


def test_a_dead_end_told_after_the_steps_is_no_step():
    draft = read("## Next\n1. Swap the probe.\n2. Fire the kiln.\n\nWe tried a longer cable; it timed out.")
    assert role(draft, "next_action") == ["Swap the probe.", "Fire the kiln."]
    assert [entry.kind for entry in draft.exact] == ["rejected_option"]


@pytest.mark.parametrize("rule", ["Never `vent` a hot kiln.", "The log must stay on the card."])
@pytest.mark.parametrize("heading", ["Notes", "Decisions"])
def test_a_plain_must_or_never_blocks(heading, rule):
    assert [entry.blocking for entry in read(f"## {heading}\n- {rule}").exact] == [True]
