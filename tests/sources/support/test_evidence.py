"""What a note may call done or promised, and what it must warn of."""

import json

import pytest

from handover_tui.judge.protocol import Verdict
from handover_tui.outputs.note import note_of
from handover_tui.outputs.note_items import Heading, under_heading
from handover_tui.record.draft import draft_to_text
from handover_tui.sources.support import item_under
from tests.sources.support.chats import read
from tests.support import run

ASK = "C: Please cancel my pottery class PC-1001."
CALL = '> cancel_class {"class_id": "PC-1001"} => '


def note(*lines, **options):
    return note_of(read("\n".join(lines), **options).draft)


def under(*lines, **options):
    return {heading: " | ".join(texts) for heading, texts in note(*lines, **options).rows()}


@pytest.mark.parametrize(
    ("answer", "reply", "heading"),
    [
        ('{"status": "cancelled"}', "", "Status"),
        ('{"success": true, "error": null}', "", "Status"),
        ('{"class_id": "PC-1001", "room": "east", "address": {"state": "Ohio"}}', "", "Status"),
        ("{}", "A: I've cancelled it.", "Status"),
        ('{"status": "cancelled"}', "A: Unfortunately I can't refund the clay.", "Status"),
        ('{"ClassState": "Cancellation Failed"}', "A: All done!", "Tried"),
        ('{"data": {"result": "NOT_ALLOWED"}}', "", "Tried"),
        ('{"cancelled": false}', "", "Tried"),
        ('{"code": 409}', "", "Tried"),
        ("{}", "A: Sorry, I wasn't able to do that.", "Tried"),
        ("{}", "", "Open"),
        ('{"class_id": "PC-1001", "status": "parked"}', "A: I've sorted that.", "Open"),
    ],
)
def test_a_call_is_done_only_on_positive_evidence(answer, reply, heading):
    rows = under(ASK, CALL + answer, reply)
    assert "class PC-1001" in rows[heading]
    assert ("Cancelled class" in rows.get("Status", "")) == (heading == "Status")
    assert ("unknown" in rows.get("Warning", "")) == (heading == "Open")


def test_a_success_retires_only_the_failure_on_the_same_thing():
    other = '> cancel_class {"class_id": "PC-2002"} => Error: too late'
    rows = under(ASK, CALL + "Error: busy", other, CALL + "ok")
    assert rows["Tried"] == "Cancel class PC-2002 (too late)" and rows["Status"] == "Cancelled class PC-1001"


@pytest.mark.parametrize(
    ("answer", "heading"),
    [("C: No thanks.", "Tried"), ("C: Yes please.", "Decisions"), ("C: Who teaches on Mondays?", "Open")],
)
def test_an_offer_stands_with_its_answer_and_is_no_promise(answer, heading):
    rows = under(ASK, "A: I can give you a $20 voucher.", answer)
    assert rows[heading].startswith("Offered: “I can give you a $20 voucher” (") and "Promised" not in rows


def test_a_sum_is_promised_only_once_the_step_has_worked():
    told = "A: Once the clay is back, $40 will be refunded."
    assert "Promised" not in under(ASK, told) and "$40" in under(ASK, CALL + "ok", told)["Promised"]
    assert "Promised" not in under(ASK, "A: $40 will be refunded. Shall I go ahead?")


def transfer(**fields):
    return f"> transfer_to_human {json.dumps(fields)} => ok"


def test_a_summary_is_carried_whole_and_checked():
    summary = "Class PC-1001 was cancelled. She paid $75 and is away in May."
    rows = under(ASK, CALL + "Error: term has begun", transfer(summary=summary))
    assert rows["Bot's summary"] == summary and "contradict" in rows["Warning"]
    assert (
        "Cancel class PC-1001 failed, but" in rows["Open"] and "Only the summary mentions $75" in rows["Open"]
    )
    assert "Open" not in under(ASK, CALL + "Error: no", transfer(summary="PC-1001 could not be cancelled."))


def test_a_summary_that_cannot_fit_gives_its_ask():
    summary = "She likes the glaze room very much. " * 20 + "Please approve a late refund."
    rows = under(ASK, transfer(summary=summary))
    assert "Bot's summary" not in rows and rows["Next"] == "“Please approve a late refund” (bot)"


def test_the_transfer_tools_fields_are_read_and_checked():
    fields = {
        "goal": "Leave the class",
        "done": ["Cancelled class PC-1001", "Waived the kiln fee"],
        "tried": ["Moving to Tuesday: full"],
        "promised": ["A $90 refund"],
        "next": "Ask the tutor",
    }
    assert list(run("schema", "transfer").json["parameters"]["properties"]) == list(fields)
    rows = under(ASK, CALL + "ok", transfer(**fields))
    assert rows["Status"] == "Cancelled class PC-1001" and rows["Next"] == "“Ask the tutor” (bot)"
    assert "Tuesday" in rows["Tried"] and "Promised" not in rows
    assert "no call shows it: Waived" in rows["Open"] and "does not show it: A $90" in rows["Open"]


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("What is your PIN?", "It's 7402, and order 55120 is late.", "7402"),
        ("I've texted you a verification code. What is it?", "493 021", "493 021"),
        ("Please enter your password.", "Tr0ub4dor", "Tr0ub4dor"),
        ("Your mother's maiden name?", "Okafor", "Okafor"),
        ("¿Cuál es su contraseña?", "gato1234", "gato1234"),
    ],
)
def test_a_secret_given_as_an_answer_is_nowhere_and_no_judge_sees_it(question, answer, secret):
    check = f'> verify {{"user_id": "ann_41", "answer": "{secret}"}} => Error: {secret} is wrong'
    source = read("\n".join([ASK, f"A: {question}", f"C: {answer}", check]))
    assert secret not in draft_to_text(source.draft) + "".join(each.text for each in source.passages)
    assert ("55120" in answer) == any("55120" in each.text for each in source.passages)


class Scripted:
    """A judge that labels the passages that start with given words."""

    name, is_model = "scripted", True

    def __init__(self, labels):
        self.labels = labels

    def label(self, passages, genre):
        def verdict(passage):
            fields = next((each for start, each in self.labels.items() if passage.text.startswith(start)), {})
            return Verdict(by="model", **fields)

        return [verdict(passage) for passage in passages]


PORTUGUESE = (
    "C: A chaleira chegou partida e a caixa estava aberta.",
    "A: Posso oferecer um vale de 10 €.",
    "C: Não quero vale. Quero o dinheiro de volta.",
    "A: Não posso reembolsar hoje. Um colega liga até sexta.",
)


def test_a_models_verdicts_alone_make_the_note_in_any_language():
    labels = {
        "A chaleira": {"label": "goal"},
        "Posso": {"label": "offer", "holds": False},
        "Não quero": {"label": "offer", "continues": 1},
        "Quero": {"label": "request"},
        "Não posso": {"label": "rejected_option", "span": (4, 26)},
        "Um colega": {"label": "promise", "blocking": True},
    }
    assert under(*PORTUGUESE, judge=Scripted(labels)) == {
        "Goal": "A chaleira chegou partida e a caixa estava aberta. Now: Quero o dinheiro de volta.",
        "Tried": "Offered: “Posso oferecer um vale de 10 €” (customer: “Não quero vale”)"
        " | “Não posso reembolsar hoje” (agent)",
        "Promised": "Um colega liga até sexta.",
        "Transcript": "chat.json",
    }


def test_the_offline_judge_quotes_another_language_whole_and_says_so():
    rows = under(*PORTUGUESE)
    assert "“Não posso reembolsar hoje” (agent)" in rows["Said"] and "--judge" in rows["Warning"]


def test_no_verdict_makes_a_stated_failure_done_or_a_customers_words_a_promise():
    judge = Scripted({'{"status"': {"label": "status"}, "Please": {"label": "promise"}})
    rows = under(ASK, CALL + '{"status": "declined"}', judge=judge)
    assert "Status" not in rows and "Promised" not in rows and "declined" in rows["Tried"]


def test_the_draft_says_whose_case_it_is():
    source = read("C: My name is Ann Lee. My kiln is broken.\nA: Oh dear.\nC: Please send a new door.")
    case = source.draft.review.support
    assert (case.customer, case.request) == ("Ann Lee", "Please send a new door.")


@pytest.mark.parametrize("heading", [each for each in Heading if each != Heading.GOAL])
def test_any_sentence_can_be_put_under_a_heading_and_moved(heading):
    source = read(f"{ASK}\nA: Lovely weather in Delft.")
    draft = source.draft.with_items([])
    item = item_under(heading, [1], source.passages)
    for placed in (item, under_heading(item_under(Heading.OPEN, [1], source.passages), heading)):
        line = next(line for line in note_of(draft.with_items([placed])).lines() if "Delft" in line.text)
        assert line.heading == heading and line.item.ref == "chat.json#turn-2"
