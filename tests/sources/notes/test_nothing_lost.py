import re
from collections import Counter
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handover_tui.record.writer import write
from handover_tui.sources.notes import read_note
from handover_tui.system.config import Config
from tests.sources.notes.reading import read, role

# Each @ becomes a word of its own. So does each %, where items may repeat it: a lead-in or a column name.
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


def words_in(text):
    return Counter(re.findall(r"[ws]\d+x", text))


def all_text(draft):
    stated = "" if draft.review.goal_why else draft.task.goal
    reasons = [entry.rationale or "" for entry in draft.exact]
    return " ".join([stated, draft.task.scoring_rule, *reasons, *(item.text for item in draft.items)])


@settings(max_examples=max(400, settings().max_examples))
@given(st.lists(st.sampled_from(LINES), max_size=25))
def test_no_word_disappears(lines):
    numbers = count()
    text = re.sub("[@%]", lambda mark: f"{'w' if mark[0] == '@' else 's'}{next(numbers)}x", "\n".join(lines))
    draft = read_note(text, "N.md", None, Config())
    found = words_in(all_text(draft))
    assert (found + words_in(draft.task.goal)).keys() == words_in(text).keys()


@given(st.text("#-*>|`:<>[]1. \n\t。aN\r\x0c\0\u2028", max_size=80))
def test_any_text_is_read_with_references_inside_it(text):
    for item in read_note(text, "N.md", None, Config()).items:
        lines = [int(number) for number in item.ref.removeprefix("N.md:").split("-")]
        assert item.text.strip()
        assert 1 <= lines[0] <= lines[-1] <= text.count("\n") + 1


def test_background_is_a_section_to_an_item():
    draft = read("# Kiln\nIt is old.\n## Rules\n- One probe\n## Layout\nTwo shelves.\n## Next\n- Copy 2023")
    assert role(draft, "background") == ["# Kiln\nIt is old.", "## Layout\nTwo shelves."]


@pytest.mark.parametrize(
    "hostile",
    ["".join(f"{'  ' * n}- a\n" for n in range(200)), "> " * 500 + "a", "a" + " " * 100_000 + "b"],
    ids=["deep list", "deep quote", "long line"],
)
def test_what_follows_a_hostile_passage_is_still_read(hostile):
    draft = read_note(f"## Layout\n{hostile}\n\nNever vent early.", "N.md", None, Config())
    assert [entry.statement for entry in draft.exact] == ["Never vent early."]


def test_a_long_note_fits_the_default_limits_by_storing_background():
    sections = "".join(f"## Shelf {n}\n{'It holds many pots. ' * 100}\n" for n in range(40))
    written = write(read(f"# Kiln repair plan\nNever vent early.\n{sections}"))
    assert written.plan.in_bytes.b_ext > 0
    assert all(written.plan.selected.values())


def test_a_huge_note_is_read_to_its_end():
    draft = read("It is old.\n\n" * 5_000 + "Never skip the log.\n")
    assert [entry.statement for entry in draft.exact] == ["Never skip the log."]
