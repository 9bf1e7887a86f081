"""Reviewing a note, a log and a chat as documents."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from handover_tui.review.document import Document
from handover_tui.review.handoff import open_handoff
from handover_tui.system.config import Config
from tests.review.support import TOKEN, handoff_for
from tests.screens.driving import demo_app, driving, review_app
from tests.support import load, save

HEAD = (
    "## Goal\nMove the kiln logs.\n\n## Rules\n- Never delete the originals.\n- Never skip the checksums.\n"
)
PROSE = "\n## Notes\nThe shelf is oak. The blue glaze is for cups. The door sticks.\n"
STEPS = "\n## Next steps\n1. Copy 2023.\n"
NOTE = HEAD + PROSE + STEPS


def long_note(sections):
    return NOTE + "".join(
        f"\n## Shelf {n}\nIt holds {n} pots.\n\n- Never move pot {n}.\n" for n in range(sections)
    )


def note_app(text=NOTE, **settings):
    return review_app(handoff_for(save("HANDOFF.md", text)), **settings)


def entries(ui):
    return [(each.kind, each.statement) for each in ui.app.screen.review.draft.exact if each.kind]


def cursor_line(ui):
    return next(line for line in ui.text.split("\n") if line.startswith("│▶"))


def judge_command(script):
    return "cmd:" + shlex.join([sys.executable, "-S", "-c", script])


def answering(**answer):
    return judge_command(f"import sys; sys.stdin.read(); print({json.dumps(answer)!r})")


async def test_a_note_is_shown_whole_and_in_order_with_its_marks():
    async with driving(note_app(), (80, 24)) as ui:
        assert re.search(r"(?s)Goal.*~ prohibit.*originals.*sticks\..*~ next +1\. Copy 2023", ui.text)


async def test_a_sorting_key_goes_on_to_the_next_mark_and_the_panes_share_the_cursor():
    async with driving(note_app()) as ui:
        await ui.press("d")
        assert "checksums" in cursor_line(ui) and re.search(r"││▶~ prohibit +Never skip", ui.text)
        await ui.press("g")
        assert "Copy 2023" in cursor_line(ui)
        await ui.press("1")
        assert "originals" in cursor_line(ui)
        assert entries(ui) == [("decision", "Never delete the originals.")]


async def test_an_unmarked_paragraph_or_one_of_its_sentences_becomes_an_entry():
    async with driving(note_app()) as ui:
        await ui.press(*"}jc")
        assert entries(ui)[-1][1].endswith("The shelf is oak. The blue glaze is for cups. The door sticks.")
        await ui.press(*"u", "home", *"}}jlllc")
        assert re.search(r"for cups\. .*\n.*✓ constraint◆ +The door sticks\.", ui.text)


async def test_the_cursor_can_go_from_entry_to_entry():
    async with driving(note_app(long_note(2))) as ui:
        await ui.press(*"...,")
        assert "Never move pot 0." in cursor_line(ui)


async def test_a_line_that_is_made_the_goal_takes_its_list_along():
    async with driving(note_app("# Kiln\n\nThe next firing has:\n- cups\n- bowls\n\nIt is late.\n")) as ui:
        await ui.press("home", "j", "^")
        assert re.fullmatch("The next firing has: cups\\W+bowls", ui.app.screen.review.header.task.goal)


async def test_a_key_on_a_heading_acts_on_its_section():
    async with driving(note_app()) as ui:
        await ui.press("k", "delete", "s", "enter")
    prompt = ui.app.return_value.prompt
    assert "Never" not in prompt and "The door sticks." in prompt


@pytest.mark.parametrize("size", [(140, 40), (80, 24)])
async def test_it_is_not_ready_until_n_has_led_through_all_that_was_unseen(size):
    async with driving(note_app(long_note(14)), size) as ui:
        await ui.press("s")
        assert "not been on your screen" in ui.text
        await ui.press("escape")
        shown = ui.text
        for _ in range(8):
            if " unseen" in ui.text.split("\n")[0]:
                assert "ready to" not in ui.text
                await ui.press("n")
                shown += ui.text
        assert "ready to sign" in ui.text
        assert all(f"It holds {n} pots." in shown for n in range(14))


@pytest.mark.parametrize("keys", ["jjjjj", "nnn"])
async def test_a_passage_taller_than_the_pane_is_unseen_until_its_end_was_shown(keys):
    block = "\n".join(f"step {n}" for n in range(30))
    async with driving(note_app(f"{HEAD}\n```\n{block}\n```\n"), (80, 24)) as ui:
        assert "1 unseen" in ui.text
        shown = ""
        for key in keys:
            await ui.press(key)
            shown += ui.text
        assert all(f"step {n} " in shown for n in range(30)) and " unseen" not in ui.text


async def test_a_key_looks_at_no_more_passages_in_a_longer_note(monkeypatch):
    looks, mark = [], Document.mark
    monkeypatch.setattr(Document, "mark", lambda self, at: looks.append(at) or mark(self, at))
    touched = []
    for sections in (10, 50):
        async with driving(note_app(long_note(sections)), (80, 24)) as ui:
            looks.clear()
            await ui.press("j", "d", "space")
            touched.append(len(set(looks)))
    assert 0 < touched[1] <= touched[0]


async def test_a_second_review_asks_only_about_what_changed():
    async with driving(note_app(long_note(14))) as ui:
        await ui.press("slash", *"checks", "enter", "g", "escape", *["space"] * 3, "s", "enter")
    async with driving(note_app(long_note(14).replace("pot 9.\n", "pot 9.\n- Never wet pot 9.\n"))) as ui:
        assert "+ 1 changed since hop 0" in ui.text and " unseen" not in ui.text
        assert "Never wet pot 9." in cursor_line(ui)
        await ui.press("s", "enter")
    record = ui.app.return_value.record
    said = " ".join(entry.statement for entry in record.entries)
    assert (record.task.hop_index, "wet pot 9" in said, "checksums" in said) == (1, True, False)


async def test_edits_are_written_back_only_after_their_diff_and_it_hides_the_secret():
    text = NOTE.replace("Copy 2023.", f"Copy 2023 with {TOKEN}")
    async with driving(note_app(text)) as ui:
        assert "╰ ✗ secret" in ui.text
        await ui.press("R", "home", *"}j", "e", "backspace", *" ever.", "enter", "W")
        assert "+ - Never delete the originals ever." in ui.text and TOKEN[8:] not in ui.text
        await ui.press("escape")
        assert Path("HANDOFF.md").read_text(encoding="utf-8") == text
        await ui.press("W", "enter")
    written = text.replace(TOKEN, "[REDACTED]").replace("originals.", "originals ever.")
    assert Path("HANDOFF.md").read_text(encoding="utf-8") == written


@pytest.mark.parametrize(("before", "after"), [("ds", ["enter"]), ("d", ["s"])])
async def test_a_note_that_changes_is_shown_again_before_it_is_signed(before, after):
    async with driving(note_app()) as ui:
        await ui.press(*before)
        save("HANDOFF.md", NOTE.replace("checksums.\n", "checksums.\n- Never work at night.\n"))
        await ui.press(*after)
        assert "not signed" in ui.text and "Never work at night." in cursor_line(ui)
        await ui.press("s", "enter")
    signed = {entry.statement: entry.kind for entry in ui.app.return_value.record.entries}
    assert (signed["Never work at night."], signed["Never delete the originals."]) == (
        "prohibition",
        "decision",
    )


async def test_sign_off_previews_the_prompt_with_the_note_one_key_away():
    async with driving(note_app()) as ui:
        await ui.press("s")
        assert "# Handover record" in ui.text
        await ui.press("ctrl+n")
        assert "of 120 words" in ui.text and "# Handover record" not in ui.text


async def test_the_prompt_is_metered_against_the_hosts_limit():
    async with driving(note_app(NOTE + "\nIt holds many pots." * 600), (80, 24)) as ui:
        assert re.search(r"prompt .* / 10,000 chars ! over", ui.text) and "blocking" not in ui.text


async def test_a_comment_stands_under_its_passage_and_is_copied_as_feedback():
    async with driving(note_app()) as ui:
        await ui.press(";", *"Which?", "enter", "f")
        assert "comment: Which?" in ui.text
        assert re.search(r"(?s)1\. .*Which\?", ui.app.clipboard)


async def test_a_models_verdicts_arrive_as_one_step_and_leave_the_cursor_and_the_persons_verdicts():
    app = note_app(judge=answering(items=[{"passages": [7], "label": "decision"}]))
    async with driving(app) as ui:
        await ui.press("d")
        here, before = ui.app.screen.position, entries(ui)
        await ui.press("J")
        assert re.search(r"\* decision +The blue glaze", ui.text) and ui.app.screen.position == here
        assert sorted(entries(ui)) == [
            ("decision", "Never delete the originals."),
            ("decision", "The blue glaze is for cups."),
        ]
        await ui.press("u")
        assert entries(ui) == before


async def test_a_model_that_fails_or_is_cancelled_leaves_the_offline_verdicts():
    async with driving(note_app(judge=judge_command("raise SystemExit(3)"))) as ui:
        before = entries(ui)
        await ui.press("J")
        assert "The offline verdicts stay" in ui.text and entries(ui) == before
    async with driving(note_app(judge=judge_command("import time; time.sleep(600)"))) as ui:
        ui.app.screen.action_act("judge")
        assert "is reading · Esc cancels" in ui.text
        await ui.press("escape")
        assert "cancelled" in ui.text and entries(ui) == before


async def test_a_model_that_was_only_found_is_offered_and_not_run(monkeypatch):
    save("bin/claude", '#!/bin/sh\n: > "$0.ran"\n').chmod(0o700)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))
    async with driving(note_app()) as ui:
        await ui.press("J")
        assert "no model to ask" in ui.text
        with monkeypatch.context() as patch:
            patch.delenv("HANDOVER_OFFLINE")
            await ui.press("J")
        assert "Sends the text" in ui.text
        await ui.press("escape")
    assert not Path("bin/claude.ran").exists()


async def test_a_rehearsal_flags_a_missed_rule_and_links_each_point_to_its_line():
    script = """
import json, re, sys
found = re.search(r"(\\d+)\\| 1. Copy", sys.stdin.read())
point = found and {"topic": "next", "text": "I start with the old year.", "line": int(found[1])}
fates = [{"statement": 0, "fate": "lost", "evidence": []}, {"statement": 1, "fate": "kept", "evidence": [0]}]
print(json.dumps({"points": [point]} if found else {"relations": fates}))
"""
    async with driving(note_app(judge=judge_command(script))) as ui:
        await ui.press("H")
        assert "✗ missed" in ui.text and "originals" in cursor_line(ui)
        await ui.press("end")
        assert "old year" in ui.text and "Copy 2023." in cursor_line(ui)
        await ui.press("s", "enter")
    assert "old year" not in json.dumps(load(ui.app.return_value.paths.record))


def log_of(*turns):
    rows = [{"role": role, "content": text} for role, text in turns]
    return save(
        "log.json",
        [
            *rows,
            {
                "role": "assistant",
                "tool_calls": [{"id": "1", "function": {"name": "Bash", "arguments": "{}"}}],
            },
        ],
    )


async def test_a_log_opens_on_the_humans_messages_with_the_rest_folded():
    log = log_of(
        ("user", "Move the logs. Never push to main."),
        ("assistant", "Here is the listing."),
        ("user", "Go on."),
        ("assistant", "I am at it."),
    )
    async with driving(review_app(handoff_for(log)), (80, 24)) as ui:
        assert "Never push to main." in ui.text and "listing" not in ui.text
        await ui.press("j", "enter")
        assert "Here is the listing." in cursor_line(ui)


@pytest.mark.parametrize(("key", "restored"), [("enter", 0), ("delete", 1)])
async def test_an_unsure_audit_item_stands_beside_its_nearest_passage_and_one_key_settles_it(key, restored):
    log = log_of(("user", "Move the kiln logs. Never change the billing tables without asking Ines."))
    note = save(
        "HANDOFF.md",
        "## Goal\nMove the kiln logs.\n## Rules\n- Billing tables are off limits unless Ines agrees.\n",
    )
    async with driving(review_app(handoff_for(note, log=log))) as ui:
        screen = ui.app.screen
        screen.go_to_finding(
            next(each for each in screen.findings if each.problem == "unsure" and each.proposal)
        )
        await ui.press()
        assert re.search("Never change the billing.* │ Billing tables are", ui.text)
        unsure = screen.unsure
        await ui.press(key)
        assert screen.unsure == unsure - 1 and sum("Never" in text for _, text in entries(ui)) == restored


async def test_a_sentence_of_a_chat_goes_into_the_live_note_and_a_line_of_it_leads_back():
    chat = (
        "Customer: I need my kiln repaired.\nAgent: I can't fix that.\n"
        "Customer: The shed key is under the mat. Get a person.\n"
    )
    async with driving(review_app(handoff_for(save("chat.txt", chat)))) as ui:
        screen = ui.app.screen
        await ui.press("slash", *"shed", "enter", "escape", "o")
        assert re.search(r"o Open +\S.*shed", ui.text) and "of 120 words" in ui.text
        await ui.press("5", "S")
        assert re.search(r"S Status +\S.*shed", ui.text)
        await ui.press("0", "home", "5", "enter")
        assert screen.pane is screen.source and "shed key" in cursor_line(ui)
        await ui.press("5", "delete", "s", "enter")
    assert "shed" not in ui.app.return_value.note


@pytest.mark.parametrize(
    ("demo", "keys", "kept", "gone"),
    [
        ("coding", "R n delete", "Don't run the backfill against the primary.", "Fix `test_retry_order`"),
        ("audit", "R a", "Never run DDL on the primary", "Tr0ub4dor"),
    ],
)
async def test_the_demos_are_mended_with_one_key_each(demo, keys, kept, gone):
    async with driving(demo_app(demo)) as ui:
        assert re.search("unsupported.*db/routing.py" if demo == "audit" else "1 unsure.*changed", ui.text)
        await ui.press(*keys.split(), "s", "enter")
    assert kept in ui.app.return_value.prompt and gone not in ui.app.return_value.prompt


async def test_a_judge_that_was_chosen_is_asked_as_the_screen_opens():
    config = Config(judge=answering(items=[{"passages": [7], "label": "decision"}]))
    handoff = open_handoff(save("HANDOFF.md", NOTE), Path.cwd(), config, "Ines")
    assert not any(entry.by == "model" for entry in handoff.review.draft.exact)
    async with driving(review_app(handoff, judge=config.judge)) as ui:
        assert re.search(r"\* decision +The blue glaze", ui.text)
