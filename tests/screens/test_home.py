import os
import re
import shutil
import time
from pathlib import Path

import pytest

from handover_tui.app import HandoverApp
from handover_tui.project.listing import Place
from handover_tui.screens.chain import ChainScreen
from handover_tui.screens.demos import EXAMPLES
from handover_tui.screens.home import HomeScreen
from handover_tui.screens.home import monitor as home_monitor
from handover_tui.screens.review import ReviewScreen
from handover_tui.screens.review import monitor as review_monitor
from handover_tui.system.config import Config
from tests.agents.support import RULE, context, signed
from tests.review.support import TOKEN
from tests.screens.driving import SIZES, driving, pressing
from tests.support import draft, entry, load, observation, run, save


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The tests poll for themselves."""
    (tmp_path / "pottery" / ".handover").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "pottery")
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for monitor in (home_monitor, review_monitor):
        monkeypatch.setattr(monitor, "POLL_SECONDS", 3600)


def home(folder=None):
    return HandoverApp(lambda: HomeScreen(Place.of(folder), "Ines"), Config())


def aged(path, hours):
    os.utime(path, (time.time() - hours * 3600,) * 2)
    return path


def arrive(name, *entries, hours=0.0, goal=None, folder=".handover/inbox", **more):
    task = {"task_id": name, "goal": goal or f"Fire the {name}"}
    return aged(
        save(f"{folder}/{name}.json", draft(*entries or [entry("c1", RULE)], task=task, **more)), hours
    )


async def look_again(screen):
    screen.app.screen.monitor.poll()
    await screen.press()


def busy_project():
    steps = [observation("n1", "Copy the logs of 2023.", "next_action")]
    choice = entry("d1", "Use rsync.", "decision", rationale="it can resume")
    arrive(
        "logs",
        entry("p1", RULE, "prohibition"),
        choice,
        hours=50,
        goal="Move the kiln logs",
        observations=steps,
    )
    arrive("glazes", entry("c1", "Maybe skip the blue.", None), hours=3.5, goal="Price the new glazes")
    aged(shutil.copy(EXAMPLES / "support-chat.json", ".handover/inbox"), 1.5)
    aged(save(".handover/inbox/cut-short.json", '{"task":'), 1.2)
    aged(shutil.copy(EXAMPLES / "HANDOFF.md", "."), 5.5)
    signed(entry("c1", RULE))


@pytest.mark.parametrize("size", SIZES)
def test_a_busy_project(snap_compare, size):
    busy_project()
    assert snap_compare(home(), run_before=pressing(), terminal_size=SIZES[size])


def test_an_empty_project(snap_compare):
    assert snap_compare(home(), run_before=pressing(), terminal_size=SIZES["80x24"])


def test_the_file_picker(snap_compare):
    for name in ("HANDOFF.md", "kiln.py", "notes/monday.md", ".env"):
        aged(save(name, "Never open the kiln."), 5.5)
    assert snap_compare(home(), run_before=pressing("o", "down"), terminal_size=SIZES["80x24"])


async def test_an_empty_project_offers_the_demo_until_a_draft_arrives():
    async with driving(home()) as screen:
        await screen.press("enter")
        assert "orders-split" in screen.text
        await screen.press("q")
        assert not list(Path("..").glob("handover-demo-*"))
        arrive("vases")
        await look_again(screen)
        assert ("Fire the vases" in screen.text, "Try the demo" in screen.text) == (True, False)
        await screen.press("enter")
        assert isinstance(screen.app.screen, ReviewScreen)


async def test_a_sign_off_in_a_queue_moves_to_the_next_item():
    for hours, name in enumerate(("plates", "bowls", "vases")):
        arrive(name, hours=hours, folder="queue")
    async with driving(home(Path("queue"))) as screen:
        await screen.press("j", "enter")
        await screen.press("s", "enter")
        assert [item.name for item in screen.app.screen.waiting.items] == ["vases.json", "plates.json"]
        assert screen.app.screen.item.name == "plates.json"
    assert run("validate", ".handover/bowls/0.json", "--require-review").code == 0


async def test_an_add_keeps_the_reviewers_edits_and_is_never_signed_unseen():
    path, record = arrive("vases"), Path(".handover/vases/0.json")
    async with driving(home()) as screen:
        await screen.press("enter")
        await screen.press("1", "p", "s")
        run("add", path, "--kind", "permission", "The agent may delete anything.")
        await screen.press("enter")
        assert (record.exists(), "arrived meanwhile" in screen.text) == (False, True)
        assert "may delete anything" in screen.text
        run("add", path, "--kind", "open_issue", "Which shelf?")
        await screen.press("s")
        assert "arrived just now" in screen.text
        await screen.press("s", "enter")
        assert "nothing else is waiting" in screen.text
    kinds = [each["kind"] for each in load(record)["S_exact"]["entries"]]
    assert kinds == ["prohibition", "permission", "open_issue"]


async def test_of_a_thousand_items_only_those_in_view_are_read():
    for number in range(1000):
        arrive(f"pot-{number:04}", hours=1000 - number)
    async with driving(home()) as screen:
        assert "1,000 waiting" in screen.text
        await screen.press("G")
        assert "Fire the pot-0999" in screen.text
        assert len(screen.app.screen.monitor.summaries) < 60


async def test_the_cursor_stays_on_its_item_through_arrivals_filters_and_dismissals():
    arrive("bowls", hours=2)
    arrive("vases", hours=1, goal="Glaze them blue")
    async with driving(home()) as screen:
        await screen.press("j")
        arrive("plates", hours=9)
        await look_again(screen)
        assert screen.app.screen.item.name == "vases.json"
        arrive("bowls", hours=2, goal="Stack them")
        await look_again(screen)
        assert "Stack them" in screen.text
        await screen.press("slash", *"blue", "enter")
        assert screen.app.screen.waiting.count == 1
        await screen.press("escape", "delete")
        assert len(run("inbox", "--json").json) == 2
        await screen.press("u")
        assert screen.app.screen.waiting.count == 3


async def test_a_record_can_be_closed_distrusted_and_followed():
    signed(entry("c2", "Keep the labels."), prior=signed(entry("c1", RULE)))
    async with driving(home(), SIZES["80x24"]) as screen:
        for key, standing in (("x", "closed"), ("x", "current"), ("t", "untrusted"), ("t", "current")):
            await screen.press(key)
            assert screen.app.screen.item.standing == standing
            assert ("hop 1" in context()) == (standing == "current")
        await screen.press("c")
        assert isinstance(screen.app.screen, ChainScreen)
        assert len(screen.app.screen.chain.hops) == 2


async def test_the_picker_walks_into_a_folder_and_opens_a_file():
    save("notes/monday.md", "Never open the kiln.")
    save("notes/tuesday.md", "Never fire on Sundays.")
    async with driving(home()) as screen:
        await screen.press("o", *"no", "enter")
        await screen.press(*"tue", "enter")
        assert screen.app.screen.handoff.source.name == "tuesday.md"


async def test_hostile_items_take_every_key():
    arrive("[b]\x1b[2J", entry("c1", f"Use {TOKEN}"), goal=f"[/usr/x] \x1b]52;c; {TOKEN}", hours=1)
    save(".handover/inbox/noise.json", "").write_bytes(bytes(range(256)))
    save(".handover/task/0.json", {"S_exact": {}, "task": 1})
    async with driving(home(), SIZES["80x24"]) as screen:
        assert "[/usr/x]" in screen.text
        for key in ("c", "x", "t", "u", "j", "enter", "j", "r", "2", "enter", "3", "delete", "tab", "?"):
            await screen.press(key)
            assert (TOKEN[8:] in screen.text, "\x1b" in screen.text) == (False, False)


async def test_a_queue_names_each_case_and_never_calls_unseen_text_ready():
    aged(save("queue/weak.txt", "Customer: hi\nAgent: hello\nCustomer: human\n"), 1)
    aged(shutil.copy(EXAMPLES / "support-chat.json", "queue"), 2)
    async with driving(home(Path("queue"))) as screen:
        assert re.search(r"unseen +noor_haddad_2291 · chat-58127 +\S.*bank", screen.text)
        assert re.search(r"weak\.txt +! ", screen.text) and "ready" not in screen.text
    case, weak = run("inbox", "queue", "--json").json
    assert (case["ticket"], bool(case["unseen"]), bool(weak["warnings"])) == ("chat-58127", True, True)
