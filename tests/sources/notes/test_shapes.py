from pathlib import Path

import pytest

from handover_tui.judge.offline.notes import MOST
from tests.sources.notes.reading import read, role

UNSTATED = ("Continue the work in N.md", "the note states no goal")
ESCALATION = {
    "Goal": "Get the cracked vase replaced.",
    "Status": "Return label sent.",
    "Next": "Book the courier.",
    "Decisions": "Replace it rather than refund — she wants the vase",
    "Tried": "\n- Store credit — declined",
    "State": "order 5512, ticket T-8821",
    "Open": "Is the blue one in stock?",
    "Promised": "A call by Friday.",
    "Transcript": "c_77",
}


@pytest.mark.parametrize("form", ["{}: {}\n", "**{}:** {}\n", "## {}\n{}\n", "{}\n    {}\n\n"])
def test_an_escalation_note_reads_the_same_in_any_form(form):
    draft = read("".join(form.format(*pair) for pair in ESCALATION.items()))
    assert (draft.task.goal, draft.task.task_id, draft.review.goal_why) == (ESCALATION["Goal"], "T-8821", "")
    assert [(entry.id, entry.kind, entry.statement, entry.rationale) for entry in draft.exact] == [
        (None, "decision", "Replace it rather than refund", "she wants the vase"),
        (None, "rejected_option", "Store credit", "declined"),
        (None, "open_issue", ESCALATION["Open"], None),
        ("promise-1", "constraint", ESCALATION["Promised"], None),
    ]
    assert {item.role: item.content for item in draft.observations if item.reason == "mandatory"} == {
        "status": ESCALATION["Status"],
        "next_action": ESCALATION["Next"],
        "artefact": ESCALATION["State"],
        "transcript": "c_77",
    }


def test_tags_stand_for_headings_and_the_next_action_comes_before_the_backlog():
    draft = read("""
        ---
        status: complete
        branch: fix/probe
        repository: kiln-logs
        ---
        <remaining_work>
        - Write the manual
        </remaining_work>
        <next_action>
        Swap the <probe> in members[/:id]
        </next_action>
    """)
    assert role(draft, "next_action") == ["Swap the <probe> in members[/:id]", "Write the manual"]
    assert (role(draft, "status"), role(draft, "revision")) == ([], ["branch: fix/probe"])
    assert draft.task.task_id == "kiln-logs"


def test_a_compaction_summary_loses_its_wrapping_and_its_analysis_is_background():
    draft = read("""
        This session is being continued from a previous conversation. The conversation is summarized below:
        Analysis:
        1. Pending Tasks:
           - We must think first

        Summary:
        1. Primary Request and Intent:
           Move the kiln logs.
        6. All user messages:
           - "is it still failing?"
           - "never touch 2019"
        7. **Pending Tasks**:
           - Copy 2023

        If you need specific details from before compaction (any), read the full transcript at: /t/a.jsonl
        Please continue the conversation from where we left it off. Do not ask.
    """)
    assert draft.task.goal == "Move the kiln logs."
    assert [entry.statement for entry in draft.exact] == ['"never touch 2019"']
    assert role(draft, "next_action") == ["Copy 2023"]
    assert role(draft, "transcript")[0].endswith("/t/a.jsonl")
    assert not any("conversation" in item.text for item in draft.items if item.in_note)


def test_an_earlier_session_gives_its_rules_but_not_its_plans():
    draft = read("""
        # Kiln
        ## Session 2026-03-02
        ### Next steps
        - Copy 2023
        ## Session 2026-02-27
        ### Next steps
        - Copy 2022
        ### Gotchas
        - The share is slow
    """)
    assert role(draft, "next_action") == ["Copy 2023"]
    assert [entry.statement for entry in draft.exact] == ["The share is slow"]


def test_groups_of_next_steps_keep_their_order():
    draft = read("# Kiln\n## Next steps\n### Immediate\n- Copy 2023\n### Glazes\n- Copy the recipes")
    assert role(draft, "next_action") == ["Copy 2023", "Copy the recipes"]


def test_tests_that_should_pass_are_no_test_state():
    draft = read("## Test status\n- 12 unit tests pass\n- The slow tests should pass too")
    assert role(draft, "test_state") == ["12 unit tests pass"]


def test_a_long_list_of_files_gives_a_few_artefacts_and_stays_whole():
    draft = read("## Files\n" + "".join(f"- `src/m{n}.py`\n  - uses `lib/x.py`\n" for n in range(30)))
    assert role(draft, "artefact") == [f"`src/m{n}.py`" for n in range(MOST["artefact"])]
    assert "m29.py" in role(draft, "note")[0]


def test_a_rule_under_a_paragraph_does_not_make_it_a_heading():
    draft = read("## Next\nCopy the logs.\n---\n- Tell Ana")
    assert role(draft, "next_action") == ["Copy the logs.", "Tell Ana"]


def test_completion_criteria_are_the_scoring_rule():
    draft = read("# Kiln\n## Done when\n- All years are copied\n- Sums match")
    assert draft.task.scoring_rule == "All years are copied\nSums match"


@pytest.mark.parametrize(
    ("text", "goal", "why"),
    [
        ("# Handoff: Move the kiln logs (2026-03-02)", "Move the kiln logs", "from the title"),
        ("# Handoff\nHello. The goal is to move logs.", "The goal is to move logs.", "from line 2"),
        ("# Kiln Handoff — 2026-03-02\n## Next\n- Copy 2023", *UNSTATED),
        (
            "# Continue here\n**Project:** Kiln\n## Next\n- Copy 2023",
            *UNSTATED,
        ),
        ("# Handoff\n## Overview\nA kiln logger.\n## Next\n- Glazes", "A kiln logger.", "from the opening"),
        ("# Logs after 2026-03-02 firing", "Logs after 2026-03-02 firing", "from the title"),
        ("# Probe swap complete\n## Next\n- Copy 2023", *UNSTATED),
        ("## Goal\n- [x] Swap the probe\n- Move the logs", "Move the logs", ""),
        ("# Continue Here\n**Date:** 2026-03-02", *UNSTATED),
        ("# 引き継ぎ\n## Notes\n1. BUT: it ran", *UNSTATED),
        ("It ran.", "", ""),
    ],
)
def test_a_goal_that_is_not_stated_is_a_marked_guess(text, goal, why):
    draft = read(text)
    assert (draft.task.goal, draft.review.goal_why) == (goal, why)


def test_the_task_id_is_the_ticket_else_the_repository_else_the_file_or_its_folder():
    Path("kiln/.git").mkdir(parents=True)
    assert read("# KLN-42: UTF-8 logs", Path("kiln/HANDOFF.md")).task.task_id == "KLN-42"
    assert read("# UTF-16 logs", Path("kiln/docs/HANDOFF.md")).task.task_id == "kiln"
    assert read("Hello", Path("glaze/probe-swap.md")).task.task_id == "probe-swap"
    assert read("Hello", Path("glaze/.claude/handoff.md")).task.task_id == "glaze"


@pytest.mark.parametrize("heading", ["## Unresolved errors", "**Failing tests:**", "## Offene Fehler"])
def test_output_under_a_heading_of_errors_is_one_unresolved_error(heading):
    draft = read(f"# Handoff\n{heading}\n```text\nE1: must not be null\nE2: too hot\n```")
    [error] = [item for item in draft.observations if item.reason == "unresolved_error"]
    assert (error.role, error.source_ref, draft.exact) == ("tool_result", "N.md:4-5", [])
    assert error.content == "E1: must not be null\nE2: too hot"


@pytest.mark.parametrize(("heading", "lines"), [("Errors and fixes", 2), ("Unresolved errors", 500)])
def test_fixed_errors_and_whole_logs_stay_in_the_note(heading, lines):
    draft = read(f"## {heading}\n```\n" + "E1: too hot\n" * lines + "```")
    assert [item.role for item in draft.observations] == ["note"]


def test_a_standing_rule_among_steps_is_no_step():
    draft = read("## Next\n- Copy the logs.\n- Never move them.")
    assert role(draft, "next_action") == ["Copy the logs."]
    assert [entry.statement for entry in draft.exact] == ["Copy the logs. Never move them."]


def test_a_passing_remark_in_a_heading_gives_no_topic():
    assert read("# Kiln\n## Probe logs (built, not yet tried in a real firing)\n- Two columns").exact == []


def test_the_sub_headings_of_completed_work_are_its_status():
    draft = read("# Kiln\n## What was done\n### 1. Swapped the second probe\nProblem: it drifted.")
    assert role(draft, "status") == ["Swapped the second probe"]


def test_a_heading_that_states_the_status_gives_it():
    assert role(read("# Kiln\n## Status: all shelves are fired"), "status") == ["all shelves are fired"]


def test_a_wrapped_chain_of_arrows_is_one_step_and_a_link_to_a_plan_is_none():
    draft = read("Roadmap: [plan](plan.md)\n\n## Next\n1. Menu → Logs\n   → Export")
    assert role(draft, "next_action") == ["Menu → Logs → Export"]


def test_numbered_commands_are_steps_under_any_heading():
    draft = read("# Kiln\n## The probe swap\n1. Remove the old one\n2. Install the new one")
    assert len(role(draft, "next_action")) == 2


def test_a_phase_groups_its_numbered_steps_and_an_empty_box_is_dropped():
    draft = read(
        "## Next\n### Phase 1: fix the probe (before any firing)\n1. [ ] Swap it\n2. Log probe two only"
    )
    assert draft.exact == []
    assert [action.rpartition(": ")[2] for action in role(draft, "next_action")] == [
        "Swap it",
        "Log probe two only",
    ]
