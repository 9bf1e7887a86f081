"""No writer destroys a signed record, no reader passes an edited one, and each cure cures."""

import re
from pathlib import Path

import pytest

import handover_tui
from tests.agents.support import RULE, signed
from tests.support import draft, entry, load, observation, run, save

NOTE = f"## Goal\nMove the logs\n\n## Rules\n- {RULE}\n"


@pytest.mark.parametrize("target", ["0.json", "0.note.txt", "0.prompt.md"])
@pytest.mark.parametrize("command", ["write", "import", "note", "hop", "render"])
def test_a_signed_record_is_set_aside_with_its_note_and_prompt(command, target):
    folder = signed(entry("c1", RULE)).parent
    before = {path.read_bytes() for path in folder.iterdir()}
    run("write", save("n.md", NOTE), "--out", "other.json")
    outcome = run(command, "other.json", "--out", folder / target)
    copies = list(folder.glob("*.bak"))
    assert (outcome.code, {path.read_bytes() for path in copies}) == (0, before)
    assert all(path.name in outcome.err for path in copies)
    assert run("validate", next(folder.glob("0.json.*")), "--require-review").code == 0


def test_the_api_sets_it_aside_too_and_an_unsigned_record_is_just_replaced(caplog):
    path = signed(entry("c1", RULE))
    for _ in range(2):
        handover_tui.write(draft(entry("c1", "Keep the labels.")), path)
    assert (len(list(path.parent.glob("*.bak"))), len(caplog.messages)) == (3, 1)
    assert not path.with_name("0.prompt.md").exists()


def test_an_edited_record_is_reported_by_import_and_refused_by_the_api():
    path = signed(entry("c1", RULE))
    save(path, path.read_text(encoding="utf-8").replace("Never", "Always"))
    assert "edited or damaged" in run("import", path, "--out", "d.json").err
    assert "reopened_invalid" in [step["op"] for step in run("write", "d.json").json["writer"]["transforms"]]
    with pytest.raises(handover_tui.HandoverError, match="not a valid record"):
        handover_tui.read(path)


RULES = [f"Never open kiln number {n} before its cone has been read and logged." for n in range(400)]
TOO_LARGE = {
    "n.md": NOTE + "".join(f"- {rule}\n" for rule in RULES),
    "one-limit.json": draft(*(entry(f"c{n}", rule) for n, rule in enumerate(RULES))),
    "two-limits.json": draft(
        *(entry(f"c{n}", rule) for n, rule in enumerate(RULES[:40])),
        observations=[observation("o1", "cold " * 9000, external=True, reason="mandatory")],
        budget={"limit_act": 2000, "limit_tot": 10**6},
    ),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_the_advised_budget_cures_the_size_error(name):
    refused = run("write", save(name, TOO_LARGE[name]))
    advised = re.search(r"([\d,]+) \(--budget N\)", refused.err)[1]
    assert run("write", name, "--budget", advised, "--out", "r.json").code == 0
    assert len(load("r.json")["S_exact"]["entries"]) >= 40


def test_a_budget_leaves_limit_act_alone_where_that_is_enough():
    path = save(Path("d.json"), draft(entry("c1", RULE), budget={"limit_act": 4000, "limit_tot": 8000}))
    budget = run("write", path, "--budget", 20_000).json["budget"]
    assert (budget["limit_act"], budget["limit_tot"]) == (4000, 20_000)
