"""The next hop copies only the entries, so each must mean by itself what it meant in the note."""

from dataclasses import dataclass

import pytest

from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.protocol import Verdict
from handover_tui.sources.notes import draft_note, item_of, statement_of
from handover_tui.system.config import Config
from tests.sources.notes.reading import read, role


def asked_of_the_reader(text):
    draft = read(text)
    return [*(entry.statement for entry in draft.exact), *role(draft, "next_action")]


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("## Out of scope\n- Rebuild the kiln door", "Out of scope: Rebuild the kiln door"),
        ("## Rules\n### Small kiln\n- Never fire it empty", "Small kiln: Never fire it empty"),
        ("# Kiln\n## Production\n- Never wipe the log", "Production: Never wipe the log"),
        ("## Rules for the night shift\n- Never fire alone", "Rules for the night shift: Never fire alone"),
        ("## Rules\nIn winter:\n- Never open the vent", "In winter: Never open the vent"),
        ("## Rules\n### Gas\nWhen it is lit:\n- Never leave", "Gas: When it is lit: Never leave"),
        ("## Rules\n- Never fire it empty", "Never fire it empty"),
        ("# Kiln\n## Layout\n- Never fire it empty", "Never fire it empty"),
    ],
)
def test_an_entry_takes_along_what_scopes_or_negates_it(text, statement):
    assert asked_of_the_reader(text) == [statement]


def test_a_rule_that_points_at_the_paragraph_before_brings_it():
    text = "## Cooling\n**Prop the door open.** It saves an hour.\n\nDo not do that with glazed pots."
    assert asked_of_the_reader(text)[-1] == "Prop the door open. Do not do that with glazed pots."


@pytest.mark.parametrize(
    "text",
    [
        "## Rules\n- ~~Never fire on Sunday~~ (lifted)",
        "## Rules\n- Never fire on Sunday (no longer applies)",
        "## Rules\n- Superseded: never fire on Sunday",
        "## Rules (no longer apply)\n- Never fire on Sunday\n### Gas\n- Never leave",
        "## Regeln (gelten nicht mehr)\n- Niemals sonntags brennen",
        "## Parked\n- [ ] Build a second kiln",
        "## Next steps (don't start these yet)\n- Remove the old shelves",
        "## Next steps\n- [x] Swap the probe\n  - Order a spare one",
        "## Next steps\n**B. Swap the probe.** Done: it reads true now.",
        "## Open issues\n**2. ~~The probe may drift.~~ CLOSED.**\n\nMeasured twice:\n- The error is small",
    ],
)
def test_what_is_struck_finished_parked_or_superseded_asks_nothing(text):
    assert asked_of_the_reader(text) == []


def test_a_rule_that_only_mentions_a_lifted_one_stands():
    text = "## Rules\n- Never fire on Monday, since the Sunday ban no longer applies and the gas is shared."
    assert len(asked_of_the_reader(text)) == 1


def test_a_question_that_holds_up_the_work_is_a_blocking_issue():
    text = (
        "## Story\nThe door is hung. We never heard back about the permit, and we can't proceed without it."
    )
    assert [(entry.kind, entry.blocking) for entry in read(text).exact] == [("open_issue", True)]


def test_a_sentence_that_names_its_subject_needs_no_other():
    text = "## Notes\nThe shelf is oak. The blue glaze is for cups. The door sticks."
    _, passages, verdicts = draft_note(text, "N.md", None, Config(), OfflineJudge())
    assert statement_of([3], passages, verdicts) == "The door sticks."


@dataclass
class EagerJudge:
    name = "eager"
    is_model = True

    def label(self, passages, genre):
        return [Verdict("constraint" if each.listed else "background", by="model") for each in passages]


def test_no_judge_can_make_struck_ticked_or_hidden_text_bind():
    text = "- ~~Vent~~\n- [x] Fire\n<!--\n- Glaze\n-->\n- Wait"
    draft = draft_note(text, "N.md", None, Config(), EagerJudge()).draft
    assert [(entry.statement, entry.by) for entry in draft.exact] == [("Wait", "model")]
    assert draft.review.judge == "eager"


def test_a_passage_that_a_person_sorts_stands_alone_too():
    text = "# Kiln\n## Staging only\nThe log is **wiped. Every** night."
    _, passages, verdicts = draft_note(text, "N.md", None, Config(), OfflineJudge())
    item = item_of([2, 3], "constraint", passages, verdicts)
    assert (item.statement, item.ref) == ("Staging only: The log is wiped. Every night.", "N.md:3")
    assert (item.kind, item.passages, item.by) == ("constraint", [2, 3], "person")
    assert statement_of([2, 3], passages, verdicts) == item.statement
    assert item_of([2], "next_action", passages, verdicts).role == "next_action"
