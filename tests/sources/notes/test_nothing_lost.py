import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover_tui.judge.offline import OfflineJudge
from handover_tui.record.writer import write
from handover_tui.sources import notes
from handover_tui.sources.notes import draft_note
from handover_tui.system.config import Config
from tests.sources.notes.reading import read, role

# Each @ and each % becomes a word of its own.
LINES = [
    *("", "", "---", "```", "<next_action>", "</next_action>", "<!-- %", "% -->", "==="),
    *("# % %", "## Goal", "## Status", "## Next steps", "## Rules %", "## Decisions", "## Tried", "## Files"),
    *(
        "## Done when",
        "## Notes",
        "## Never %",
        "### 1. % %",
        "TRIED",
        "Open:",
        "## Errors",
        "branch: %",
        "Goal: %",
    ),
    *(
        "% %.",
        "Never use % because %.",
        "% is fine. It must be @. @ follows.",
        "We should %.",
        "Never use %:",
    ),
    *("- % %", "- **% %.** Do not use @. @.", "  - Reason: %", "  - % — %", "1. Run % before %", "- [x] %"),
    *("> % must %", "    %", "• %", "% tests pass.", "- `%/a.py`", "**% %**", "%を使わない。@。", "None."),
    "\n| % | Why |\n|---|---|\n| @ | never use @ |\n| @ | @ | @ |",
]


@given(st.lists(st.sampled_from(LINES), max_size=25))
def test_the_note_is_carried_whole_and_each_item_points_at_its_own_words(lines):
    numbers = count()
    text = re.sub("[@%]", lambda mark: f"w{next(numbers)}x", "\n".join(lines))
    draft, passages, _ = draft_note(text, "N.md", None, Config(), OfflineJudge())
    assert "".join(role(draft, "note")) == (text if text.strip() else "")
    owned = [position for item in draft.items for position in item.passages]
    assert len(owned) == len(set(owned))
    for item in draft.items:
        said = f"{item.text} {getattr(item, 'rationale', '')}"
        own = " ".join(passages[at].text for at in item.passages if passages[at].form != "code")
        assert set(re.findall(r"w\d+x", own)) <= set(re.findall(r"w\d+x", said))


@given(st.text("#-*>|`:<>[]1. \n\t。aN\r\x0c\0\u2028", max_size=80))
def test_any_text_is_read_with_references_inside_it(text):
    for item in draft_note(text, "N.md", None, Config(), OfflineJudge()).draft.items:
        lines = [int(number) for number in item.ref.removeprefix("N.md:").split("-")]
        assert item.text.strip()
        assert 1 <= lines[0] <= lines[-1] <= text.count("\n") + 1


@pytest.mark.parametrize(
    "hostile",
    ["".join(f"{'  ' * n}- a\n" for n in range(200)), "> " * 500 + "a", "a" + " " * 100_000 + "b"],
    ids=["deep list", "deep quote", "long line"],
)
def test_what_follows_a_hostile_passage_is_still_read(hostile):
    draft = read(f"## Layout\n{hostile}\n\nNever vent early.")
    assert [entry.statement for entry in draft.exact] == ["Never vent early."]


def test_a_long_note_fits_the_default_limits_by_storing_sections():
    sections = "".join(f"## Shelf {n}\n{'It holds many pots, ' * 100}\n" for n in range(40))
    written = write(read(f"# Kiln repair plan\nNever vent early.\n{sections}"))
    assert written.plan.in_bytes.b_ext > 0
    assert all(written.plan.selected.values())


def test_a_huge_note_is_read_to_its_end():
    draft = read(
        "```\n"
        + "E1: too hot\n" * 80_000
        + "```\n"
        + "it is hot and " * 500
        + "so on.\n\nNever skip the log."
    )
    assert (draft.exact[-1].statement, draft.review.unread) == ("Never skip the log.", [])


@pytest.mark.parametrize("start", ["", "## ", "| a | b |\n|-|-|\n| c | "], ids=["sentence", "heading", "row"])
def test_a_rule_at_the_end_of_a_very_long_line_is_found(start):
    draft = read(f"{start}{'the shelf is oak, ' * 500}and you must never vent early")
    assert draft.exact[-1].statement.endswith("must never vent early")


def test_what_is_past_the_judges_limit_is_carried_and_named_as_unread(monkeypatch):
    monkeypatch.setattr(notes, "MOST_PASSAGES", 2)
    text = "Never vent early.\n\nIt is old.\n\nNever skip the log.\n\nIt is big.\n"
    draft = read(text)
    assert [entry.statement for entry in draft.exact] == ["Never vent early."]
    assert (role(draft, "note"), draft.review.unread) == ([text], ["N.md:5-7, past the first 2 passages"])
