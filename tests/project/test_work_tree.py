from pathlib import Path

import pytest

from handover_tui.project.work_tree import snapshot
from handover_tui.record.canonical import canonical
from handover_tui.record.draft import parse_draft
from tests.compare.support import git, repository, signed
from tests.support import draft, entry, peer, save


def world(*statements):
    entries = [entry(f"c{number}", text) for number, text in enumerate(statements)]
    return snapshot(parse_draft(draft(*entries)), Path())


def hashed(found):
    return [line.split(" ", 1)[1] for line in found.observation.extra["world"].get("files", [])]


def test_there_is_no_world_outside_git():
    assert world("Keep src/kiln.py small.") is None


@pytest.mark.parametrize("name", ["src/kiln.py", "`kiln.py`", "./src/kiln.py:12", "**src\\kiln.py**"])
def test_a_named_file_is_hashed_however_it_is_spelled(name):
    repository()
    found = world(f"Keep {name} small.")
    assert (hashed(found), found.dirty, found.missing) == (["src/kiln.py"], False, [])
    assert "on main; nothing uncommitted" in found.observation.content


def test_only_a_file_that_should_exist_is_missing():
    repository()
    found = world(
        "The limits live in src/glaze.py and `oven.toml`.",
        "Create src/later.py first.",
        "It runs on Node.js, see https://example.com/a/b.html or example.com/c.html, and/or src/*.py.",
        "The host keeps it in /srv/elsewhere/app.conf and ../other/x.py.",
    )
    assert found.missing == ["src/glaze.py", "oven.toml"]


def test_a_link_out_of_the_tree_is_not_followed(tmp_path_factory):
    outside = save(tmp_path_factory.mktemp("outside") / "far.txt", "far")
    repository()
    Path("near.txt").symlink_to(outside)
    assert hashed(world(f"Read near.txt, {outside} and .git/config.")) == []


def test_the_observation_stays_small_in_a_large_dirty_tree():
    repository()
    names = [str(save(f"src/part_{number}.py", "x")) for number in range(300)]
    found = world("Keep " + " ".join(names))
    assert found.dirty
    assert "300 uncommitted changes" in found.observation.content
    assert "of 300 named files hashed" in found.observation.content
    assert len(canonical(found.observation.to_json())) < 2_300


def test_a_repository_without_commits_has_a_world_that_the_peer_accepts():
    git("init", "-b", "main")
    signed(entry("c1", "Keep it small."))
    assert "No commit yet on main" in Path("record.json").read_text(encoding="utf-8")
    assert peer("validate", "record.json").code == 0
