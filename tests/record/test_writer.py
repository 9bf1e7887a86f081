import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from handover_tui.record import writer
from handover_tui.record.draft import draft_to_json, parse_draft
from handover_tui.record.planner import Planner
from handover_tui.record.vocabulary import OPTIONAL
from handover_tui.system.errors import HandoverError
from tests.record.strategies import drafts
from tests.record.support import compact, written
from tests.support import draft, entry, observation

RULE = entry("c1", "Keep the vents open.")
TIME = "2026-01-31T09:00:00Z"


@given(drafts)
@example(draft(RULE, observations=[observation("o1", "Seen.", "status", value=-0.0)]))
def test_the_plan_has_the_size_of_the_sealed_record(document):
    sealed = writer.write(parse_draft(document))
    assert sealed.assembled.data == compact(sealed.assembled.document)
    assert sealed.plan.in_bytes.b_act == len(sealed.assembled.data)
    assert sealed.plan.in_unit == (sealed.record.budget.b_act, sealed.record.budget.b_ext)


@given(drafts, st.integers(1200, 4000), st.integers(0, 1500))
def test_a_tight_budget_loses_nothing_silently(document, limit_act, more):
    document = {**document, "budget": {"limit_act": limit_act, "limit_tot": limit_act + more}}
    try:
        record, contents = written(document)
    except HandoverError as error:
        assert "what must be kept needs" in str(error)
        return
    assert [e["statement"] for e in record["S_exact"]["entries"]] == [
        e["statement"] for e in document["exact"]
    ]
    residual = record["S_residual"]
    kept = {item["id"]: item["content"] for item in residual["inline"]}
    kept |= {pointer["id"]: contents[pointer["uri"]] for pointer in residual["external"]}
    log = " ".join(step["note"] for step in record["writer"]["transforms"])
    for item in document["observations"]:
        if item["id"] in kept:
            assert kept[item["id"]] == item["content"]
        else:
            assert item.get("reason", OPTIONAL) == OPTIONAL and item.get("role") != "background"
            assert item["id"] in log


@given(drafts, drafts, st.data())
def test_a_planner_that_followed_edits_agrees_with_a_new_one(first, second, data):
    before, after = parse_draft(first), parse_draft(second)
    planner = Planner(before.with_items([]), enumerate(before.items))
    planner.set_header(after.with_items([]))
    items = dict(enumerate(after.items))
    for key in data.draw(st.permutations(range(8))):
        planner.put(key, items.get(key))
    assert planner.plan("Ada", TIME) == writer.plan_draft(after, "Ada", TIME)


@given(drafts)
def test_a_draft_survives_its_json_form(document):
    parsed = parse_draft(document)
    assert parse_draft(draft_to_json(parsed)) == parsed == parse_draft(parsed.to_json())


def test_a_record_may_fill_its_limit_to_the_byte():
    size = written(draft(RULE))[0]["budget"]["b_act"]
    assert written(draft(RULE, budget={"limit_tot": size}))[0]["budget"]["b_act"] == size
    with pytest.raises(HandoverError, match=f"needs {size:,} bytes, but the limit is {size - 1:,}"):
        written(draft(RULE, budget={"limit_tot": size - 1}))


def test_value_counts_per_size():
    long, short = observation("long", "x" * 900, value=3), observation("short", "x" * 200, value=2)
    record, _ = written(draft(RULE, observations=[long, short], budget={"limit_tot": 2300}))
    assert [item["id"] for item in record["S_residual"]["inline"]] == ["short"]
    assert record["writer"]["selection_rule"]["name"] == "value_per_serialized_size"


def test_background_that_does_not_fit_moves_to_the_store():
    story = observation("b1", "x" * 5000, "background")
    record, contents = written(
        draft(RULE, observations=[story], budget={"limit_act": 2000, "limit_tot": 9000})
    )
    assert list(contents.values()) == [story["content"]] and not record["writer"]["transforms"]


def test_an_empty_draft_is_refused_unless_allowed():
    with pytest.raises(HandoverError, match="--allow-empty"):
        written(draft())
    assert written(draft(), allow_empty=True)[0]["S_exact"] == {"entries": []}


def test_an_unsorted_entry_is_refused_unless_kept():
    document = draft({"statement": "Mind the top shelf.", "source_ref": "note.md:4"})
    with pytest.raises(HandoverError, match=r"1 entry is unsorted \(e1 at note.md:4\)"):
        written(document)
    (kept,) = written(document, keep_unsorted=True)[0]["S_residual"]["inline"]
    assert (kept["content"], kept["reason"]) == ("Mind the top shelf.", "mandatory")


@pytest.mark.parametrize(
    "claim",
    [
        {"transforms": [{"op": "human_review", "lossy": False, "note": "Ada"}]},
        {"changes": {"human_review": ["c1"]}},
    ],
)
def test_a_draft_cannot_sign_itself_off(claim):
    record = writer.write(parse_draft(draft(RULE, review=claim))).record
    assert record.sign_off is None and not record.writer.selection_rule.params["reviewed"]


def test_a_record_too_large_to_read_back_is_refused(monkeypatch):
    monkeypatch.setattr(writer, "MAX_DOCUMENT_BYTES", 1000)
    with pytest.raises(HandoverError, match="too large to read back"):
        written(draft(RULE))


def test_loose_spellings_are_read():
    loose = {"_why": "a comment", "kind": "Open Issue", "statement": "Is it dry?", "blocking": "yes"}
    record, _ = written({"$schema": "x", **draft(loose, budget={"unit": "Bytes", "limit_tot": "12,000"})})
    (found,) = record["S_exact"]["entries"]
    assert (found["id"], found["kind"], found["blocking"]) == ("q1", "open_issue", True)
    assert record["budget"]["limit_act"] == 12_000


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"entries": []}, "did you mean `exact`"),
        ({"budget": {"limit_tot": "8.000"}}, "a fraction or thousands"),
        ({"budget": {"limit_tot": True}}, "budget.limit_tot: should be a whole number"),
        ({"budget": {"limit_tot": 10**400}}, "budget.limit_tot: should be less than"),
        ({"exact": [{**RULE, "source": {"ref": "elsewhere"}}]}, "disagree; keep one"),
        ({"exact": [RULE, RULE]}, "the id c1 is used 2 times"),
        ({"exact": [{**RULE, "statement": "half \ud800"}]}, "lone surrogate"),
        ({"observations": [observation("o1", "half \ud800")]}, "lone surrogate"),
        ({"observations": [observation("o1", "x", extra={"a": float("inf")})]}, "no JSON form"),
        ({"observations": [observation("o1", "x")], "environment_scope": {"stable": False}}, "no validity"),
        ({"review": {"version": 3}}, "a newer handover-tui"),
    ],
)
def test_a_faulty_draft_is_refused(more, message):
    with pytest.raises(HandoverError, match=message):
        written(draft(RULE) | more)


@pytest.mark.parametrize(
    ("limits", "cure"),
    [
        ({"limit_act": 3000, "limit_tot": 50_000}, "move"),
        ({"limit_tot": 3000}, "remove"),
        ({"limit_tot": 500}, None),
    ],
)
def test_a_cure_for_a_records_size_is_named_only_if_it_is_enough(limits, cure):
    def written(*observations):
        return writer.write(
            parse_draft(draft(entry("c1", "Vent."), observations=observations, budget=limits))
        )

    large = observation("o1", "cold " * 1000, reason="mandatory")
    with pytest.raises(HandoverError) as refusal:
        written(large)
    assert [word for word in ("move", "remove") if f" {word} o1" in str(refusal.value)] == [cure] * bool(cure)
    if cure:
        assert written(large | {"external": True}) if cure == "move" else written()
