import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handover_tui.judge.offline.shortening import count_words
from handover_tui.outputs.note import note_of
from handover_tui.outputs.note_formats import FORMATS
from handover_tui.outputs.note_items import CUT
from handover_tui.record.draft import parse_draft
from handover_tui.system.errors import HandoverError
from tests.support import draft, entry, observation, run, save

HEADINGS = ["Goal", "Status", "Next", "Decisions", "Tried", "State", "Open", "Promised", "Transcript"]
GOAL = "Move the kiln logs"


def filler(count, word="glaze"):
    return " ".join([word] * count)


def handoff(*items, goal=GOAL, **more):
    entries = [item for item in items if "statement" in item]
    document = draft(*entries, observations=[item for item in items if "content" in item], **more)
    document["task"]["goal"] = goal
    return document


def note(*items, words=120, chars=None, **more):
    return note_of(parse_draft(handoff(*items, **more), "draft"), words, chars)


def under(heading, made):
    return next(texts for name, texts, _ in made.sections() if name == heading)


def tried(id, what, outcome="it broke"):
    return entry(id, what, "rejected_option", rationale=outcome)


WHOLE = (
    observation("s", "Copied 2024.", "status"),
    observation("n", "Copy 2023.", "next_action"),
    entry("d", "Use rsync.", "decision", rationale="it resumes"),
    tried("t", "scp", "timed out"),
    observation("a", "ticket K-7", "artefact"),
    entry("o", "Is 2019 complete?", "open_issue"),
    entry("promise-1", "You will hear by Friday."),
    observation("x", "chat-9", "transcript"),
)


def test_every_heading_stands_in_order_with_reasons_and_outcomes():
    assert note(*reversed(WHOLE)).text.split("\n") == [
        "Goal: Move the kiln logs",
        "Status: Copied 2024.",
        "Next: Copy 2023.",
        "Decisions: Use rsync (it resumes)",
        "Tried: scp (timed out)",
        "State: ticket K-7",
        "Open: Is 2019 complete?",
        "Promised: You will hear by Friday.",
        "Transcript: chat-9",
        "(Unreviewed.)",
    ]


def test_an_empty_heading_says_so_and_promised_is_there_only_with_a_promise():
    rows = dict(note(WHOLE[0]).rows())
    assert "Promised" not in rows and rows["Tried"] == rows["Transcript"] == ["none recorded"]


def test_promises_that_do_not_fit_are_refused_and_no_file_is_written():
    path = save("d.json", handoff(entry("promise-1", f"We will call. {filler(110)}")))
    outcome = run("note", path, "--out", "note.txt")
    assert (
        outcome.code == 2 and "promises don't fit" in outcome.err and not path.with_name("note.txt").exists()
    )
    assert filler(110) in run("note", path, "--words", 150).out


def test_a_limit_too_small_for_the_headings_names_what_is_needed():
    with pytest.raises(HandoverError, match=r"need \d+ characters, over the limit of 50 \(--chars\)"):
        note(WHOLE[0], chars=50)


def test_what_always_appears_cannot_be_dropped_or_crowded_out():
    dropped = [item | {"note": {"show": "drop"}} for item in WHOLE]
    made = note(*dropped, *(tried(f"t{n}", filler(9)) for n in range(30)))
    assert all(text in made.text for text in ("Copy 2023.", "You will hear by Friday.", "chat-9"))
    assert "rsync" not in made.text


def test_the_next_action_appears_though_the_budget_has_no_room_for_it():
    rules = [entry(f"c{n}", filler(40)) for n in range(30)]
    made = note(*rules, WHOLE[1], WHOLE[7], budget={"limit_tot": 3000})
    assert under("Next", made) == ["Copy 2023."] and under("Transcript", made) == ["chat-9"]


def test_each_heading_gets_one_item_before_any_gets_two_and_the_rest_are_counted():
    made = note(*(tried(f"t{n}", filler(9)) for n in range(30)), *WHOLE)
    assert all(texts for _, texts, _ in made.sections())
    assert f" +{31 - len(under('Tried', made))} more\nState: ticket K-7" in made.text


def test_blocking_rules_rank_first_under_decisions():
    rule = entry("p", "Never delete the originals.", "prohibition", blocking=True)
    assert under("Decisions", note(WHOLE[2], rule))[0] == "Never delete the originals."


def test_spare_words_go_to_attempts_and_blocking_rules_and_last_to_goal_and_state():
    items = []
    for n in range(9):
        items += [
            observation(f"a{n}", filler(7, "file"), "artefact"),
            observation(f"s{n}", filler(7, "done"), "status"),
            tried(f"t{n}", filler(5)),
            entry(f"c{n}", filler(7, "rule"), blocking=True),
        ]
    made = note(*items, goal=f"Move the logs. Then {filler(20)}.")
    assert [len(under(name, made)) for name in ("Tried", "Decisions", "Status", "State")] == [6, 5, 1, 1]
    assert under("Goal", made) == ["Move the logs…"]


def test_a_long_item_shows_its_first_sentence_only_when_room_is_short():
    long = entry("c", f"Keep the old view. It is {filler(60)}.")
    assert under("Decisions", note(long)) == [long["statement"]]
    assert under("Decisions", note(long, words=50)) == ["Keep the old view…"]


def test_a_shortened_decision_keeps_its_reason():
    long = entry("d", f"Use rsync. It is {filler(60)}.", "decision", rationale="it resumes")
    assert under("Decisions", note(long, words=50)) == ["Use rsync… (it resumes)"]


def test_a_long_next_action_keeps_its_condition_while_the_note_can_hold_it():
    step = observation("n", f"Refund {filler(60)} unless the card has expired.", "next_action")
    assert under("Next", note(step, *WHOLE))[0] == step["content"]
    assert under("Next", note(step, words=60))[0].endswith(f"… {CUT}")


def test_a_goal_that_loses_a_condition_says_so():
    made = note(*(tried(f"t{n}", "scp") for n in range(60)), goal=f"Move the logs. Do not {filler(30)}.")
    assert under("Goal", made)[0].endswith(CUT) and count_words(under("Goal", made)[0]) <= 15


def test_the_goal_is_neither_said_twice_nor_a_finished_item():
    step = "Copy the logs of the old kiln to the new server."
    made = note(observation("n", step, "next_action"), goal=step)
    assert under("Goal", made) == [step] and under("Next", made) == ["see Goal"]
    assert under("Goal", note(WHOLE[0], goal="copied 2024")) == ["not stated"]


def test_a_blocking_question_is_never_crowded_out():
    question = entry("q", f"May we copy {filler(12)} before the audit?", "open_issue", blocking=True)
    made = note(*(tried(f"t{n}", filler(9)) for n in range(30)), *WHOLE, question, words=60)
    assert under("Open", made)[0] == question["statement"]


def test_a_later_step_never_shows_without_the_one_before_it():
    steps = ("Stop the kiln.", filler(200), "Start the kiln.")
    made = note(*(observation(f"n{n}", step, "next_action") for n, step in enumerate(steps)))
    assert "Next: Stop the kiln. +2 more" in made.text


def test_failing_tests_lead_the_status():
    for state, first in (("3 failed", "3 failed"), ("9 passed, 0 failed", "Copied 2024.")):
        assert under("Status", note(WHOLE[0], observation("t", state, "test_state")))[0] == first


def test_an_item_is_not_misread_under_its_heading():
    made = note(
        entry("p", "Pushing to main", "prohibition"),
        entry("a", "Pushing to dev", "permission"),
        entry("u", "Perhaps skip 2019", None),
        entry("old", "Use ftp", "decision", status="superseded"),
        entry("new", "Use sftp", "decision", supersedes=["old"]),
    )
    assert under("Decisions", made) == ["Use sftp", "Forbidden: Pushing to main", "Allowed: Pushing to dev"]
    assert under("Open", made) == ["Unsorted: Perhaps skip 2019"]


def test_scripts_without_spaces_count_two_characters_as_a_word():
    made = note(*(entry(f"c{n}", "本番のデータを絶対に削除しないこと。") for n in range(30)))
    assert made.text.count("本番") == 10 and made.words == 117


def test_a_secret_an_escape_sequence_or_a_line_break_never_reaches_the_note():
    token = "ghp_" + "a1B2" * 9
    text = note(entry("c", f"Use {token}\x1b[2J\nPromised: all")).text
    assert token not in text and "\x1b" not in text and "\nPromised" not in text


def test_an_enormous_item_is_never_shown_without_its_end():
    huge = entry("c", "Delete it. " + "It is old. " * 3000 + "But not before March.")
    assert "Delete it" not in note(huge, budget={"limit_tot": 100_000}).text


def test_pins_drops_and_short_forms_are_kept_in_the_record():
    items = [tried(f"t{n}", f"try{n} {filler(9)}") for n in range(20)]
    items[0]["note"], items[19]["note"] = {"show": "drop"}, {"show": "pin"}
    promise = entry("promise-1", filler(130), note={"short": "A call by Friday."})
    file = observation("t0", "kiln.log", "artefact", note={"short": "the log"})
    path = save("d.json", handoff(*items, promise, file, review={"goal_note": {"short": "Move them"}}))
    text = run("note", path).out
    assert all(
        part in text for part in ("try19", "Promised: A call by Friday.", "the log", "Goal: Move them")
    )
    assert "try0" not in text
    assert run("write", path, "--out", "r.json").code == 0
    assert run("note", "r.json").out == text and filler(130) in run("render", "r.json").out
    assert run("note", save("again.json", run("import", "r.json").out)).out == text


def test_a_pin_without_room_is_reported():
    path = save("d.json", handoff(entry("c", filler(200), note={"show": "pin"})))
    assert "no room for 1 pinned item" in run("note", path).err


def test_a_record_that_was_tampered_with_gives_no_note():
    run("write", save("d.json", handoff(*WHOLE)), "--out", "r.json")
    changed = save(
        "r.json", save("d.json", "").with_name("r.json").read_text("utf-8").replace("Friday", "Monday")
    )
    assert run("note", changed).code == 2


@pytest.mark.parametrize("qualifier", ["削除しない", "as long as"])
def test_a_goal_that_is_cut_through_a_negation_or_a_condition_says_so(qualifier):
    goal = f"{'glaze ' * 13}{qualifier}{' kiln' * 130}"
    made = note_of(parse_draft(handoff(WHOLE[7], goal=goal), "draft"), 40, None, FORMATS["text"].render)
    assert made.text.splitlines()[0].endswith(CUT)


VITAL = (
    "order FC-70412",
    "$184.50",
    "never on Sunday",
    "unless it rains",
    "only if Ann agrees",
    "削除しない",
)
PLAIN = st.lists(st.sampled_from(["glaze", "kiln", "the", "cool,", "設定", "fire;"]), min_size=1, max_size=14)
SENTENCE = st.builds(
    lambda head, vital, tail: " ".join(filter(None, [*head, vital, *tail])) + " end.",
    PLAIN,
    st.sampled_from(["", "", "", *VITAL]),
    PLAIN,
)
TEXT = st.lists(SENTENCE, min_size=1, max_size=3).map(" ".join)
PLACES = ("decision", "constraint", "rejected_option", "open_issue", "status", "next_action", "artefact")


@settings(max_examples=settings().max_examples * 3)
@given(
    texts=st.lists(st.tuples(st.sampled_from(PLACES), TEXT, st.none() | TEXT), max_size=12),
    promises=st.lists(SENTENCE, max_size=2),
    goal=TEXT,
    words=st.just(120) | st.integers(30, 250),
    chars=st.none() | st.integers(200, 1500),
    form=st.sampled_from(list(FORMATS)),
)
def test_a_note_keeps_its_limits_its_promises_and_all_that_is_vital(
    texts, promises, goal, words, chars, form
):
    items = [
        entry(f"i{n}", text, place, rationale=reason)
        if place in PLACES[:4]
        else observation(f"i{n}", text, place)
        for n, (place, text, reason) in enumerate(texts)
    ] + [entry(f"promise-{n}", text) for n, text in enumerate(promises)]
    document = handoff(*items, WHOLE[7], goal=goal, budget={"limit_tot": 100_000})
    render = FORMATS[form].render
    try:
        made = note_of(parse_draft(document, "draft"), words, chars, render)
    except HandoverError as error:
        assert "over the limit" in str(error) and (promises or chars or words < 40)
        return
    assert len(render(made).split()) <= made.words <= words and len(render(made)) < (chars or 10**6)
    assert re.findall(r"(?m)^(\w+):", made.text) == [
        name for name in HEADINGS if promises or name != "Promised"
    ]
    assert all(promise in made.text for promise in promises) and "chat-9" in made.text
    assert all(step in made.shown for step in made.items["Next"][:1])
    for item, shown in made.shown.items():
        if shown.endswith(CUT) or shown == "see Goal":
            assert item.heading == "Goal" or item is made.items["Next"][0]
        else:
            assert all(shown.count(vital) == item.full.count(vital) for vital in VITAL)
            assert shown == item.full or "…" in shown
