import re
from pathlib import Path

import pytest

from handover_tui.record.tokenizers import Tokenizer
from handover_tui.screens.review import ReviewScreen
from handover_tui.screens.review import monitor as review_monitor
from handover_tui.system.config import load_config
from tests.review.support import TOKEN, handoff_for, handoff_of, sign
from tests.screens.driving import demo_app, driving, review_app, type_keys
from tests.support import draft, entry, load, observation, run, save

KEEP = entry("c1", "Keep the originals.")
HOSTILE = "x[i] [/usr/x] [@click=app.quit]go[/] \x1b]52;c;aGk=\x07 \x9b31m \u202e"
TEXTS = {
    "note": "# Kiln\n## Rules\n- Never open it. It is hot.\n\nThe shelf is oak. It sags.\n",
    "chat": "Customer: My kiln is cold.\nAgent: I can't fix that.\nCustomer: Get a person.\n",
}
SAME_IN_EVERY_PANE = {
    "help", "limits", "task", "filter", "preview", "sign_off", "copy_note", "copy_prompt",
    "continue", "feedback", "fresh_start", "judge", "rehearse", "write_back", "redact",
    "source", "exact", "statistics", "residual", "checks", "note", "rehearsal",
}  # fmt: skip


def unsorted(count):
    return [entry(f"u{n}", f"Passage {n}", kind=None) for n in range(count)]


def metered(ui):
    return int(re.search(r"b_act\D+([\d,]+)", ui.text)[1].replace(",", ""))


async def test_the_meter_shows_the_size_of_the_record_that_is_signed():
    async with driving(demo_app("audit")) as ui:
        for key, left in (("R", True), ("a", False)):
            await ui.press(key)
            assert ("1 blocking" in ui.text) == left
        size = metered(ui)
        await ui.press("s", "enter")
    assert ui.app.return_value.record.budget.b_act == size


async def test_a_record_that_is_too_large_is_mended_by_storing_an_observation():
    log = observation("o1", "FAILED " * 400, reason="mandatory")
    async with driving(review_app(handoff_of(KEEP, observations=[log], budget={"limit_act": 3000}))) as ui:
        assert "1 blocking" in ui.text
        await ui.press("x")
        assert "ready to sign" in ui.text


async def test_a_draft_is_not_ready_while_an_item_is_unseen_and_an_agents_is_marked():
    added = entry("c2", "Use tabs.", state="suggested", by="agent")
    async with driving(
        review_app(handoff_of(KEEP, added, observations=[observation("o1", "up")])), (80, 24)
    ) as ui:
        assert "1 unseen" in ui.text and re.search(r"~ constraint +Use tabs\. +agent's", ui.text)
        await ui.press("enter", "n")
        assert "ready to sign" in ui.text


async def test_single_keys_sort_and_move_on_to_the_next_unsorted_entry():
    handoff = handoff_of(KEEP, *unsorted(3), entry("c2", "Use tabs."), entry("u9", "Last", kind=None))
    async with driving(review_app(handoff)) as ui:
        await ui.press("s")
        assert "can't sign off: 4 entries are unsorted" in ui.text
        await ui.press(*"dcog")
        kinds = [each.kind for each in handoff.review.draft.exact]
        assert kinds == ["constraint", "decision", "constraint", "open_issue", "constraint"]
        await ui.press("u")
        assert "1 entry is unsorted" in ui.text
        await ui.press("U")
        assert "ready to sign" in ui.text


async def test_a_range_and_a_filter_choose_what_a_key_acts_on():
    handoff = handoff_of(
        *(entry(f"c{n}", f"{word} {n}", state="suggested") for n, word in enumerate("aabab"))
    )
    async with driving(review_app(handoff)) as ui:
        await ui.press("v", "j", "p", "slash", *"b 4", "enter", "A")
    assert [(each.kind[0], each.state[0]) for each in handoff.review.draft.exact] == [
        *[("p", "c")] * 2,
        *[("c", "s")] * 2,
        ("c", "c"),
    ]


async def test_the_meter_follows_typing_and_escape_takes_it_back():
    async with driving(review_app(handoff_of(KEEP))) as ui:
        before = metered(ui)
        await ui.press("e", "!")
        typed = metered(ui)
        await ui.press("窑")
        assert metered(ui) == typed + 3
        await ui.press("escape")
        assert metered(ui) == before


@pytest.mark.parametrize(("share", "mark"), [(0.8, None), (0.95, "! near"), (1.1, "✗ over")])
async def test_the_meter_warns_from_nine_tenths_and_says_so_in_words(share, mark):
    size = handoff_of(KEEP, budget={"limit_act": 2000}).review.plan.in_bytes.b_act
    async with driving(review_app(handoff_of(KEEP, budget={"limit_act": int(size / share)}))) as ui:
        assert [each for each in ("! near", "✗ over") if each in ui.text] == [mark] * bool(mark)


async def test_tokens_are_counted_exactly_by_the_tokenizer_that_is_named(monkeypatch):
    words = Tokenizer("by-spaces", lambda text: text.count(" "))
    monkeypatch.setattr(review_monitor, "best_tokenizer", lambda choice: (words, ""))
    handoff = handoff_of(KEEP, observations=[observation("o1", "a b c " * 111, external=True)])
    async with driving(review_app(handoff)) as ui:
        assert re.search(r"b_ext .* 333 tok ", ui.text) and "tokens: by-spaces" in ui.text
        assert "≈" not in ui.text


async def test_enter_on_a_finding_goes_to_its_cause():
    async with driving(review_app(handoff_of(KEEP, entry("d1", "Use SQLite.", kind="decision")))) as ui:
        screen = ui.app.screen
        screen.go_to_finding(next(each for each in screen.findings if "without a reason" in each.message))
        await ui.press("enter")
        assert (screen.focused, screen.exact.key) == (screen.exact, 1)


@pytest.mark.parametrize("keys", ["", "e", "T", "P", "P2", "P3", "4", "3", "w", "m", "n"])
async def test_a_secret_is_masked_and_markup_stays_text_on_every_screen(keys):
    text = f"Use {TOKEN} {HOSTILE}"
    task = {"task_id": HOSTILE, "goal": text}
    handoff = handoff_of(entry("c[/1]", text), task=task, observations=[observation("o1", text, HOSTILE)])
    async with driving(review_app(handoff), (200, 60)) as ui:
        await ui.press(*keys)
        assert "[/usr/x]" in ui.text
        assert not re.search(f"{TOKEN[8:]}|[\x1b\x07\x9b\u202e]", ui.text)


@pytest.mark.parametrize("keys", ["", "e", "s", "W", "RW", "P", "1", "4", "/U"])
async def test_the_same_holds_for_a_note(keys):
    note = f"## Goal\nShip {HOSTILE}\n- Never print {TOKEN} {HOSTILE}\n\n| a | b |\n|-|-|\n| {TOKEN} | c |\n"
    async with driving(review_app(handoff_for(save("n.md", note))), (200, 40)) as ui:
        await ui.press(*keys)
        assert "[/usr/x]" in ui.text
        assert not re.search(f"{TOKEN[8:]}|[\x1b\x07\x9b\u202e]", ui.text)


@pytest.mark.parametrize("state", ["empty", "draft", "record", "note", "chat"])
async def test_no_action_crashes_in_any_pane(state):
    path = save(
        "draft.json", draft() if state == "empty" else draft(KEEP, observations=[observation("o1", "up")])
    )
    if state in TEXTS:
        path = save("input.txt", TEXTS[state])
    if state == "record":
        run("write", path, "--out", path := Path("r.json"))
    async with driving(review_app(handoff_for(path)), (80, 24)) as ui:
        screen = ui.app.screen
        for action in sorted(ReviewScreen.actions_by_id.keys() - {"quit", "edit" * (state == "record")}):
            panes = [
                pane
                for pane, name in screen.panes.items()
                if state not in TEXTS or name in ("source", "note")
            ]
            for pane in panes[:1] if action in SAME_IN_EVERY_PANE else panes:
                screen.go_to(pane)
                screen.action_act(action)
                while ui.app.screen is not screen:
                    await ui.press()
                    await type_keys(ui.pilot, ["escape"])
        await ui.press("escape")
        assert ui.app.is_running and ui.app.screen is screen


async def test_edits_are_offered_again_and_a_redacted_secret_leaves_the_autosave():
    path = save("draft.json", draft(*unsorted(1), entry("c1", f"Use {TOKEN}")))
    handoff = handoff_for(path)
    async with driving(review_app(handoff)) as ui:
        await ui.press("d", "R", "q")
    assert TOKEN not in handoff.autosave.path.read_text(encoding="utf-8")
    async with driving(review_app(again := handoff_for(path))) as ui:
        assert "Unsigned edits" in ui.text
        await ui.press("r")
        assert again.review.draft.to_json() == handoff.review.draft.to_json()


async def test_a_second_review_of_a_task_continues_from_its_record():
    sign(handoff_of(KEEP))
    async with driving(review_app(handoff_of(entry("c1", "Use tabs.")))) as ui:
        await ui.press("s", "c", "home", "delete")
        assert "give a reason" in ui.text
        await ui.press(*"done", "enter", "s", "enter")
    entries = load(".handover/kiln/1.json")["S_exact"]["entries"]
    assert [each["status"] for each in entries] == ["superseded", "adopted", "adopted"]


async def test_a_taken_path_is_replaced_only_when_the_reviewer_says_so():
    save("out.json", "mine")
    async with driving(review_app(handoff_for(save("draft.json", draft(KEEP)), out=Path("out.json")))) as ui:
        await ui.press("s", "enter", "enter")
        assert Path("out.json").read_text(encoding="utf-8") == "mine"
        await ui.press("enter", "r")
    assert run("validate", "out.json").code == 0


async def test_the_note_keeps_the_choices_made_in_the_preview():
    handoff = handoff_of(KEEP, entry("c2", "Use tabs in every file."))
    async with driving(review_app(handoff)) as ui:
        await ui.press("P", "j", "x", "j", "e", *"Tabs only", "enter", "y", "escape", "s", "enter")
    note = run("note", ui.app.return_value.paths.record).out
    assert "Tabs only" in note and "originals" not in note
    assert "Tabs only" in ui.app.clipboard


async def test_a_passage_of_the_log_is_lifted_verbatim():
    chat = (
        "Customer: My kiln is cold. Call me after five.\nAgent: I can't fix that.\nCustomer: Get a person.\n"
    )
    handoff = handoff_for(save("chat.txt", chat))
    async with driving(review_app(handoff)) as ui:
        await ui.press("t", "slash", *"five", "enter", "c", "escape", "escape")
    lifted = handoff.review.draft.exact[-1]
    assert (lifted.statement, lifted.kind, lifted.ref) == ("Call me after five.", "constraint", "chat.txt:1")


async def test_help_and_the_palette_cover_every_action():
    async with driving(review_app(handoff_of(KEEP)), (120, 120)) as ui:
        titles = {command.title for command in ui.app.get_system_commands(ui.app.screen)}
        await ui.press("question_mark")
        shown = " ".join(ui.text.replace("│", " ").split())
    for action in ReviewScreen.actions_by_id.values():
        assert action.help in titles and action.help[:60] in shown


async def test_keys_can_be_remapped_and_the_hints_follow():
    handoff = handoff_of(*unsorted(1))
    async with driving(review_app(handoff, keys={"decision": "D"})) as ui:
        assert "D decision" in ui.text
        await ui.press("D")
    assert handoff.review.items[0].kind == "decision"


async def test_a_chosen_theme_is_remembered():
    async with driving(review_app(handoff_of(KEEP))) as ui:
        ui.app.theme = "nord"
        await ui.press()
    assert load_config().theme == "nord"


async def test_the_mouse_selects_a_row():
    async with driving(review_app(handoff_of(KEEP, entry("c2", "Use tabs.")))) as ui:
        await ui.pilot.click("#exact", offset=(20, 2))
        assert ui.app.screen.exact.key == 1


async def test_a_misspelled_theme_or_action_is_pointed_out():
    async with driving(review_app(handoff_of(KEEP), theme="nrod", keys={"decison": "D"})) as ui:
        theme, action = (each.message for each in ui.app._notifications)
    assert "`nrod`" in theme and "did you mean `decision`" in action


async def test_rows_that_the_statistics_add_are_listed_before_they_are_signed():
    rows = {"X": [[1], [2]], "y": [7.25, 3], "sigma2_known": False}
    async with driving(review_app(handoff_of(KEEP, gaussian=rows))) as ui:
        await ui.press("3", "delete")
        assert "3 Residual · 1" in ui.text and "7.25" in ui.text and "comes from the data" in ui.text


async def test_saved_edits_say_when_they_were_made_without_the_prior_given_now():
    prior = sign(handoff_of(KEEP), "0.json").paths.record
    async with driving(review_app(handoff_of(entry("c2", "Use tabs.")))) as ui:
        await ui.press("d", "q")
    async with driving(review_app(handoff_for("draft.json", prior=prior))) as ui:
        assert "another" in ui.text and "Unsigned edits" in ui.text
