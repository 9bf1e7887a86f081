import pytest

from handover_tui.outputs.note import note_of
from handover_tui.sources import load
from tests.sources.logs import bot, call, customer, entries, facts
from tests.support import ROOT, save

OPENING = (customer("Hello, can you help me?"), customer("I want to cancel my two pottery classes."))


def chat(*messages):
    return load(save("chat.json", [*OPENING, *messages]), format_name="support")


def promised(source):
    return [entry.statement for entry in source.draft.exact if entry.is_promise]


def test_the_example_gives_a_whole_note_with_nothing_to_sort():
    source = load(ROOT / "handover_tui/examples/support-chat.json")
    assert source.kind == "support" and all(entry.kind for entry in source.draft.exact)
    note = note_of(source.draft).text
    facts = ("duplicate $184.50", "Cancelled order FC-70413", "card expired", "billing approval", "14 March")
    for fact in (*facts, "noor_haddad_2291", "could not verify", "store credit", "chat-58127"):
        assert fact in note
    assert note in (ROOT / "docs/support.md").read_text(encoding="utf-8")


def test_the_goal_is_the_request_and_not_the_greeting_or_the_transfer():
    source = chat(customer("Yes, go ahead."), customer("Please transfer me to a human agent."))
    assert source.draft.task.goal == "I want to cancel my two pottery classes."


def test_a_customers_demand_is_no_rule_or_decision():
    assert entries(chat(customer("You must never charge me again. I have decided. Yes, go ahead."))) == []


def test_status_holds_only_what_changed_something():
    payments = {"status": "cancelled", "payment_history": [{"amount": 80}, {"amount": -80}]}
    source = chat(
        *call("get_booking", {}, booking_id="PC1001"),
        *call("cancel_booking", payments, booking_id="PC1001"),
        *call("cancel_booking", "Error: too late", booking_id="PC1002"),
        *call("send_voucher", "Voucher V-88213 sent", amount=15),
        *call("transfer_to_human_agents", "Transfer successful", summary="Done."),
    )
    assert facts(source, "status") == [
        "Sent voucher V-88213 (amount 15) [tool: send_voucher]",
        "Cancelled booking PC1001 (refund 80) [tool: cancel_booking]",
    ]
    assert "Status: Cancelled booking PC1001 (refund 80)\n" in note_of(source.draft).text


def test_tried_holds_errors_refusals_and_empty_searches_once_each():
    error = call("move_booking", "Error: class is full", booking_id="PC1001")
    refusal = bot("Unfortunately, I cannot refund the deposit because the term has begun. Anything else?")
    source = chat(*error, bot("I can't move it: the class is full."), *error, refusal, refusal,
                  customer("Oh."), *call("search_classes", [], day="Monday"))  # fmt: skip
    assert [(entry.statement, entry.rationale) for entry in source.draft.exact] == [
        ("Move booking PC1001 ×2 [tool: move_booking]", "class is full"),
        ("I cannot refund the deposit because the term has begun.", "agent"),
        ("Search classes Monday [tool: search_classes]", "nothing found"),
    ]


def test_a_call_that_worked_later_is_not_a_failed_attempt():
    assert entries(chat(*call("pay", "Error: busy", id="A12"), *call("pay", "ok", id="A12"))) == []


@pytest.mark.parametrize(
    "told",
    [
        "We'll call you back.",
        "Your refund will arrive within 5 business days.",
        "I've issued a €20 voucher.",
        "I waived the $35 fee.",
        "Your next invoice will be $300.",
        "A new apron should reach you in 3-5 working days.",
        "Our tutor is going to ring before 5pm.",
        "A technician is booked for March 4.",
        "You won't be liable for the breakage.",
        "Expect an email with the label.",
        "You get 20% off next term.",
        "The fee is waived.",
    ],
)
def test_promises_include_assurances_without_figures(told):
    assert promised(chat(bot(told))) == [told]


@pytest.mark.parametrize(
    "told",
    [
        "I'll need your id.",
        "If you cancel, I can refund $20.",
        "Would you like a $20 refund?",
        "A full refund.",
        "Weekend Price: $164",
        "I will check that for you today.",
        "They usually reply within a day.",
        "Otherwise a £85 fee will be charged.",
        "The disconnection is scheduled for Monday.",
    ],
)
def test_offers_and_procedure_are_not_promises(told):
    assert promised(chat(bot(told))) == []


def test_promises_that_would_overfill_the_note_stay_in_the_draft():
    source = chat(*(bot(f"A refund of ${n}0 has been sent to the card that you used.") for n in range(1, 9)))
    assert len(entries(source, "constraint")) == 8 > len(promised(source)) > 0
    note = note_of(source.draft)
    assert note.words <= 120
    assert "Decisions" not in note.text and len(note.items["Promised"]) == 8


def test_ids_lead_with_the_customer_and_leave_out_what_was_only_browsed():
    source = chat(
        customer("It is class GLZ204."),
        *call("get_booking", {"user_id": "ann_41", "class": "WHL100"}, booking_id="PC1001"),
        *call("get_booking", {"user_id": "ann_41", "class": "GLZ204"}, booking_id="PC1002"),
    )
    assert facts(source, "artefact")[:2] == ["user ann_41", "booking PC1002"]
    assert "PC1001" not in str(facts(source, "artefact"))


def test_a_message_list_with_coding_tools_is_a_log_whatever_it_is_about():
    talk = [customer("Fix the refund code."), bot("Which customer table?")]
    assert load(save("m.json", [*talk, *call("bash", "ok", command="ls")])).kind == "log"


@pytest.mark.parametrize(
    "told",
    [
        "Taster classes are non-refundable.",
        "The blue glaze is currently unavailable.",
        "There aren't any places on Monday.",
        "I'm not authorized to waive it.",
        "Our policy doesn't let me do that.",
        "Credits require approval from a tutor.",
        "Extensions are only for members.",
        "Deposits are final.",
        "Unfortunately, the term began last week.",
        "Payment plans aren't open to new pupils.",
    ],
)
def test_a_refusal_is_found_in_many_wordings(told):
    [tried] = entries(chat(bot(told)), "rejected_option")
    assert tried in told


@pytest.mark.parametrize(
    "told",
    ["There is no fee for that.", "That's not a problem at all.", "Sorry I couldn't be of more help!",
     "If you don't have it, that is fine.", "Here is the rest (no action yet):"],
)  # fmt: skip
def test_a_kind_word_with_a_negation_is_no_refusal(told):
    assert entries(chat(bot(told)), "rejected_option") == []


def test_a_promise_that_follows_a_refusal_is_kept():
    told = "I can't refund it, but I'll call you by Friday."
    assert promised(chat(bot(told))) == [told]


@pytest.mark.parametrize(
    "answer",
    [{"status": "rejected", "reason": "too late"}, {"errors": [{"detail": "too late"}]},
     "409 Conflict: too late", "Request denied: too late"],
)  # fmt: skip
def test_a_change_that_was_turned_down_without_an_error_flag_is_not_done(answer):
    source = chat(*call("cancelBooking", answer, bookingId="PC1001"))
    assert facts(source, "status") == [] and source.draft.exact[0].rationale.endswith("too late")


def test_status_names_a_new_record_and_says_what_is_only_requested():
    booked = {"booking_id": "PC2002", "user_id": "ann_41", "terms": "long " * 80}
    source = chat(
        *call("book_class", booked, user_id="ann_41"),
        *call("return_apron", {"status": "return requested"}, order_id="A771"),
        *call("mcp__kiln__simSwap", "Swapped. 500 points were used"),
        *call("booking_status", "ok", booking_id="PC2002"),
    )
    assert dict(note_of(source.draft).rows())["Status"] == [
        "Booked class PC2002",
        "Return apron A771 (return requested)",
        "Swapped SIM",
    ]


@pytest.mark.parametrize(
    ("said", "goal"),
    [
        (["Hi there, my wheel keeps stopping."], "my wheel keeps stopping."),
        (["The lamp is too dim. I'd like to swap it."], "The lamp is too dim. I'd like to swap it."),
        (
            ["My class was delayed.", "I want a refund to my card."],
            "My class was delayed. I want a refund to my card.",
        ),
        (
            ["Moving soon, need my class moved.", "No thanks, that's too late."],
            "Moving soon, need my class moved.",
        ),
        (["hi there", "the glaze went green"], "the glaze went green"),
    ],
)
def test_the_goal_can_be_understood_alone(said, goal):
    assert load(save("c.json", [*map(customer, said)]), format_name="support").draft.task.goal == goal


def test_ids_that_are_only_spoken_are_named_by_their_question_or_their_noun():
    source = chat(bot("Your account id?"), customer("KDLQPWMZXA"), bot("I opened ticket #48812 in 2025."))
    assert facts(source, "artefact") == ["account KDLQPWMZXA", "ticket #48812"]


def test_a_message_list_without_coding_tools_is_a_support_chat():
    talk = [customer("Read my meter."), *call("schedule_meter_read", "ok")]
    assert load(save("m.json", talk)).kind == "support"
