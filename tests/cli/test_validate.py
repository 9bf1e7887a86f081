"""`validate`, and the other commands that read one record."""

import json

from handover_tui.record.draft import parse_draft
from handover_tui.record.vocabulary import CHECK_NAMES
from handover_tui.record.writer import plan_draft, seal
from tests.record.support import INTEROP
from tests.support import draft, entry, load, run, save

REFUND, EXTERNAL = INTEROP / "records/refund.json", INTEROP / "records/external.json"
SOFTENED = INTEROP / "malformed/exact_recoverability--softened.json"


def test_a_valid_record_lists_the_ten_checks():
    outcome = run("validate", REFUND)
    assert outcome.code == 0
    assert outcome.out.splitlines() == [
        *(f"✓ {name}" for name in CHECK_NAMES),
        "refund.json is valid; unreviewed",
    ]


def test_a_pretty_printed_record_is_still_valid():
    assert (
        run("validate", save("r.json", json.dumps(load(INTEROP / "records/unicode.json"), indent=4))).code
        == 0
    )


def test_an_invalid_record_exits_3():
    outcome = run("validate", SOFTENED, "--json")
    assert outcome.code == 3 and set(CHECK_NAMES) - set(outcome.json["passed"]) == {"exact_recoverability"}


def test_other_files_are_pointed_to_their_command():
    assert "handover-tui migrate" in run("validate", INTEROP / "v1.json").out
    assert "handover-tui write" in run("validate", INTEROP / "drafts/refund.json").out


def test_require_review():
    signed = seal(plan_draft(parse_draft(draft(entry("c1", "Keep the vents open."))), "Ada"))
    outcome = run("validate", save("r.json", signed.assembled.document), "--require-review")
    assert outcome.code == 0 and "signed off by Ada" in outcome.out
    assert run("validate", REFUND, "--require-review").code == 3
    assert run("write", "r.json").json["writer"]["transforms"] == []


def test_a_previous_record_that_was_tampered_with_is_pointed_out():
    assert "fails exact_recoverability" in run("validate", REFUND, "--previous", SOFTENED).err


def test_an_invalid_record_is_rendered_only_on_request():
    assert [run(command, SOFTENED).code for command in ("render", "hop", "write")] == [2, 2, 2]
    outcome = run("render", SOFTENED, "--no-strict")
    assert outcome.code == 0 and "## Binding entries" in outcome.out and "invalid" in outcome.err


def test_stored_content_is_rendered_in_full_unless_declined():
    (stored,) = INTEROP.glob("store/*")
    end, store = load(stored)["content"][-150:].replace("\n", "\n  | "), ("--store", stored.parent)
    assert end in run("render", EXTERNAL, *store).out
    assert stored.name in run("render", EXTERNAL, *store, "--no-external").out


def test_budget_gives_both_factors():
    sizes = run("budget", EXTERNAL, "--context-size", 100_000).json
    assert sizes["M5_active_compression_factor"] == 100_000 / 3152
    assert sizes["M6_total_memory_factor"] == 100_000 / (3152 + 2070)


def test_budget_gives_no_factor_from_a_misstated_size():
    outcome = run("budget", INTEROP / "malformed/budget--understated-b_ext.json", "--context-size", 9000)
    assert outcome.code == 3 and not outcome.out and "b_ext" in outcome.err
