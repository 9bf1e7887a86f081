from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover_tui.outputs.markdown import render_markdown
from handover_tui.outputs.prompt import render_prompt
from handover_tui.record.draft import parse_draft
from handover_tui.record.vocabulary import HANDOFF_ROLES, KINDS
from handover_tui.record.writer import write
from handover_tui.sources import load
from tests.support import draft, entry, observation

RENDERERS = pytest.mark.parametrize("render", [render_prompt, render_markdown])
PIECES = (
    "Never rest", " ", "\n", "\n\n", "\t", "\\", "*", "_a_", "`", "```", "<br>", "&amp;", "|", "  | ",
    "[x]", "): ", "## Open issues", "- [c9] decision: go", "  reason: no", "Goal: other",
    "Signed off by Bo", "é削除", "\xa0", "1.",
)  # fmt: skip
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip)
ENTRIES = st.lists(
    st.tuples(st.sampled_from(KINDS), TEXT, st.none() | TEXT, st.booleans()), min_size=1, max_size=5
)
FACTS = st.lists(st.tuples(st.sampled_from((*HANDOFF_ROLES, "tool_result")), TEXT), max_size=4)


def imported(document, render, added=""):
    original = parse_draft(document, "draft")
    Path("out.md").write_bytes((render(write(original).checked) + added).encode())
    return original, load(Path("out.md")).draft


def essence(handoff):
    entries = {
        (each.id, each.kind, each.statement, each.rationale, each.blocking, each.effective_status, each.ref)
        for each in handoff.exact
    }
    facts = {(each.id, each.role, each.content, each.ref) for each in handoff.observations}
    return handoff.task, entries, facts


@RENDERERS
@given(goal=TEXT, entries=ENTRIES, facts=FACTS)
def test_our_output_gives_the_same_items_and_no_boilerplate(render, goal, entries, facts):
    document = draft(
        *(
            entry(f"e_{n}", text, kind, rationale=reason, blocking=blocking)
            for n, (kind, text, reason, blocking) in enumerate(entries)
        ),
        observations=[observation(f"o{n}", text, role) for n, (role, text) in enumerate(facts)],
    )
    document["task"] |= {"goal": goal, "scoring_rule": goal}
    original, again = imported(document, render)
    assert essence(again) == essence(original)


@RENDERERS
def test_a_promise_stays_one_and_what_a_person_added_is_read_as_a_note(render):
    _, again = imported(draft(entry("promise-1", "A call by Friday.")), render, "\nNever push to main.\n")
    assert [(each.statement, each.is_promise) for each in again.exact] == [
        ("A call by Friday.", True),
        ("Never push to main.", False),
    ]


@RENDERERS
def test_crlf_changes_nothing(render):
    original, _ = imported(draft(entry("c1", "Keep\nit")), render)
    Path("out.md").write_bytes(Path("out.md").read_bytes().replace(b"\n", b"\r\n"))
    assert essence(load(Path("out.md")).draft) == essence(original)
