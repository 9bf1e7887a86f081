"""What a chain's findings show of the secrets in its records."""

from pathlib import Path

from handover_tui.record.draft import parse_draft
from handover_tui.record.writer import plan_draft, seal
from tests.support import draft, entry, observation, run


def test_a_password_that_only_an_observation_labels_is_hidden_in_a_lost_rule():
    rule = entry("c1", "Never log in with Tg7kP2vv9x twice.")
    first = draft(rule, observations=[observation("o1", "DB_PASSWORD=Tg7kP2vv9x")])
    # Sealed directly, as a record is whose reviewer waived the secret.
    written = seal(plan_draft(parse_draft(first)))
    written.save(Path("0.json"))
    later = draft(entry("c2", "Use tongs."), prior_record_hash=written.record.integrity.payload_hash)
    later["task"]["hop_index"] = 1
    seal(plan_draft(parse_draft(later))).save(Path("1.json"))
    report = run("check-hops", "0.json", "1.json", "--json")
    assert (report.code, "Never log in with" in report.out) == (3, True)
    assert "Tg7kP2vv9x" not in report.out
