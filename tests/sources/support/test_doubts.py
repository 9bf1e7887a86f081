"""What is not certain is quoted under Open, and never asserted."""

import pytest

from handover_tui.judge.offline.shortening import to_its_denial, without_handover_talk
from handover_tui.outputs.note import note_of
from tests.sources.support.chats import read

ASKED = "C: My kiln from order K-20931 arrived cracked, and I want it sorted.\n"


def under(script):
    return {heading: " | ".join(texts) for heading, texts in note_of(read(ASKED + script).draft).rows()}


@pytest.mark.parametrize(
    ("followed", "shown"),
    [
        ("A: The van is full. The earliest is now next Wednesday.", "next Wednesday"),
        ("C: I'm at work on Friday\nA: No problem, I've taken the Friday slot off.", "slot off"),
        ("C: I live in Spain now\nA: Ah, ignore what I said.", "ignore what I said"),
        ("C: No, wait.", "No, wait"),
        ('> cancel_replacement {"order_id": "K-20931"} => {"ok": true}', "Cancelled replacement"),
        ('> create_replacement {"order_id": "K-20931"} => Error: out of stock', "failed"),
    ],
)
def test_a_promise_that_is_not_the_last_word_is_shown_with_what_followed(followed, shown):
    rows = under(f"A: A replacement will arrive on Friday.\n{followed}")
    assert "Promised" not in rows and "will arrive on Friday" in rows["Open"] and shown in rows["Open"]


@pytest.mark.parametrize(
    "followed",
    [
        "C: That is so slow, I'm furious.\nA: I'm sorry about that. Transferring you now.",
        "C: Can I have a discount too?\nA: I can't give discounts.",
        "C: Ok. Please don't charge me until then.",
        "C: Are you sure?\nA: Yes, the replacement is due on Friday.",
    ],
)
def test_a_promise_stands_through_other_talk(followed):
    assert "Friday" in under(f"A: A replacement will arrive on Friday.\n{followed}")["Promised"]


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        ('issue_refund {"amount": 64} => {"status": "succeeded", "amount": 32}', "amount is 32"),
        ('cancel_order {"order_id": "K-20931"} => {"order_id": "K-20931", "status": "active"}', "active"),
        ('change_plan {"plan": "pro"} => {"success": true, "dry_run": true}', "dry run"),
        ('send_label {"order_id": "K-20931"} => {"sent": 0}', "sent: 0"),
        (
            'update_address {"address": "14 Elm Road"} => {"ok": true, "address": "9 Mill Road"}',
            "9 Mill Road",
        ),
    ],
)
def test_an_answer_that_only_looks_like_success_is_quoted_once_with_what_the_bot_claimed(call, shown):
    rows = under(f"> {call}\nA: You're all set! You will get an email today.")
    assert not {"Status", "Promised"} & set(rows) and " | " not in rows["Open"]
    assert shown in rows["Open"] and "all set" in rows["Open"] and "email today" in rows["Open"]


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ('issue_refund {"amount": 64} => {"ok": true, "amount": 6400}', "Issued refund (amount 64)"),
        ('issue_refund {"amount": 64} => {"ok": true, "amount": 64.0}', "Issued refund (amount 64)"),
        ('reserve_seats {"adults": 2} => {"ok": true, "seats_held": 1}', "Reserved seats (seats held 1)"),
        ('delete_data {} => {"job_id": "job_7712a"}', "Delete data job_7712a (started as a job)"),
        ('issue_refund {"amount": 9.5} => {"ok": true}\nA: That was $9.50.', "Issued refund ($9.50)"),
        ('send_label {} => {"to": "ann"}', "Sent label (the agent said)"),
    ],
)
def test_status_says_no_more_than_the_answer(call, status):
    assert under(f"> {call}\nA: Done.")["Status"] == status


def test_a_quote_keeps_the_denial_that_follows_it():
    rows = under("A: I can see that a refund of $310 was requested. It has not been approved yet.")
    assert "requested. It has not been approved yet” (agent)" in rows["Said"]


def test_an_offer_answered_with_a_condition_is_not_decided():
    rows = under("A: I can offer you a $20 voucher.\nC: Ok, but only if it never expires")
    assert "Decisions" not in rows and "never expires" in rows["Open"]


def test_cuts_for_room_lose_no_fact():
    assert to_its_denial("I can't refund it, but I hear you") == "I can't refund it…"
    for whole in ("I can't refund it, but only today", "I tried, but it won't start", "No fee, and $5 back"):
        assert to_its_denial(whole) == whole
    assert (
        without_handover_talk("The kiln is cracked. Requesting human assistance.") == "The kiln is cracked…"
    )
    for whole in ("The kiln is cracked. Please call Ann.", "Please assist."):
        assert without_handover_talk(whole) == whole


def test_a_number_in_groups_stays_whole():
    assert under("A: What is your number?\nC: it's 07700 900412")["State"].endswith("| 07700 900412")


def test_a_promise_says_what_it_is_about():
    rows = under("A: We lend heaters.\nC: Yes please.\nA: They will be dropped off tomorrow.")
    assert rows["Promised"] == "We lend heaters. They will be dropped off tomorrow."
