from pathlib import Path

import pytest

from handover_tui.app import HandoverApp
from handover_tui.compare.chain import load_chain
from handover_tui.screens.chain import ChainScreen
from handover_tui.screens.review import ReviewScreen
from handover_tui.system.config import Config
from tests.compare.support import note, notes, record
from tests.support import ROOT, entry, run, save

EXAMPLE = ROOT / "handover_tui" / "examples" / "chain"
LOST = "Never email a re-rendered invoice to a customer."


def app_for(*paths):
    chain = load_chain([Path(path) for path in paths], root=Path.cwd())
    return HandoverApp(lambda: ChainScreen(chain), Config(reviewer="Ines"))


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


@pytest.mark.parametrize("size", [(120, 36), (80, 24)], ids=["120x36", "80x24"])
def test_the_example_chain(snap_compare, size):
    assert snap_compare(app_for(EXAMPLE), press=["j"], terminal_size=size)


def test_a_diff_of_two_hops(snap_compare):
    assert snap_compare(app_for(EXAMPLE), press=["d", "H", "l"], terminal_size=(80, 24))


async def test_a_restored_rule_opens_in_a_review():
    app = app_for(EXAMPLE)
    async with app.run_test() as pilot:
        await pilot.press("o")
        assert "no draft yet" in shown(app)
        await pilot.press("r", "o")
        assert isinstance(app.screen, ReviewScreen)
        assert LOST in [item.text for item in app.screen.review.items.values()]


async def test_acknowledging_clears_the_exit_code_and_can_be_undone():
    paths = notes(note("Never push to main.", "Always sign tags."), note("Always sign tags."))
    app = app_for(*paths)
    async with app.run_test() as pilot:
        await pilot.press("a")
        assert ("1 acknowledged" in shown(app), run("check-hops", *paths).code) == (True, 0)
        await pilot.press("u")
        assert run("check-hops", *paths).code == 3


async def test_an_unsure_rule_stands_beside_its_passage_and_one_key_settles_it():
    rule, retold = "Never disable the kiln fan.", "The kiln fan must stay running."
    paths = notes(note(rule), note(retold))
    app = app_for(*paths)
    async with app.run_test() as pilot:
        assert any(rule in line and retold in line for line in shown(app).split("\n"))
        codes = []
        for key in ("x", "u", "a"):
            await pilot.press(key)
            codes.append([run("check-hops", *paths, *flags).code for flags in ((), ("--strict",))])
        assert codes == [[3, 3], [0, 3], [0, 0]]


async def test_a_section_unfolds_and_the_filter_hides_what_was_kept():
    decisions = "## Decisions\n\n- Use SQLite for the queue.\n- Ship on Fridays.\n- Keep the CSV export."
    app = app_for(*notes(note("Always sign tags.", more=decisions), note("Always sign tags.")))
    async with app.run_test() as pilot:
        counts = [app.screen.grid.count]
        for key in ("enter", "p", "escape"):
            await pilot.press(key)
            counts.append(app.screen.grid.count)
        assert counts == [2, 5, 4, 5]


async def test_the_filter_finds_an_entry_by_a_wording_that_it_once_had():
    app = app_for(EXAMPLE)
    async with app.run_test() as pilot:
        screen = app.screen
        total = screen.grid.count
        await pilot.press("slash", *"totals must", "enter")
        assert (screen.grid.count, screen.grid.hop) == (1, 1)
        await pilot.press("L")
        assert screen.grid.hop == 3
        await pilot.press("escape")
        assert screen.grid.count == total


async def test_a_damaged_chain_of_hostile_text_takes_every_key():
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    save("0.md", note("Never run [/usr/x] with x[i] \x1b[2J.", f"Never paste {secret} anywhere."))
    save("1.json", '{"S_exact":{')
    record("2.json", entry("c1", "Sign [b]tags."))
    record("3.json", task={"task_id": "[/other]", "goal": "[red]Glaze"})
    app = app_for("0.md", "1.json", "2.json", "3.json")
    async with app.run_test(size=(100, 40)) as pilot:
        for text in ("[/usr/x] with x[i]", "unreadable", "broken link"):
            assert text in shown(app)
        for key in [*"rauGkardHHthh", "escape", "tab", "h", "?"]:
            await pilot.press(key)
            assert secret[8:] not in shown(app)
            assert "\x1b" not in shown(app)
