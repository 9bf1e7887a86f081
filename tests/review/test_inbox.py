import os
import re
from pathlib import Path

import pytest

from handover_tui.project.listing import Place
from handover_tui.review.handoff import open_handoff
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from tests.agents.support import RULE, context, transcript
from tests.review.support import TOKEN, handoff_for, sign
from tests.support import draft, entry, run, save

ITEM = ".handover/inbox/kiln.json"


def waiting(*folder):
    return [Path(each["path"]).name for each in run("inbox", *folder, "--json").json]


def test_without_a_terminal_the_queue_is_printed_oldest_first():
    save("queue/new.json", draft(entry("c1", "Hm", None), task={"task_id": "a", "goal": f"Use {TOKEN}"}))
    os.utime(save("queue/old.json", "{"), (0, 0))
    for name in (".hidden.json", "0.note.txt", "upload.part", "folder/x.json"):
        save(f"queue/{name}", "x")
    old, new = run("inbox", "queue", "--json").json
    assert ("broken JSON" in old["problem"], len(new["blockers"])) == (True, 2)
    assert re.search(r"2 blockers +queue/new.json +Use ghp_••••", run("inbox", "queue").out)
    assert run("inbox", "nowhere").code == 2


def test_a_signed_item_stops_waiting_until_it_changes():
    save(ITEM, draft(entry("c1", RULE)))
    sign(handoff_for(ITEM))
    os.utime(ITEM, (0, 0))
    assert waiting() == []
    run("add", ITEM, "--kind", "status", "Half done")
    assert waiting() == ["kiln.json"]


def test_an_item_that_grew_unseen_is_not_signed_and_goes_on_waiting():
    handoff = handoff_for(save(ITEM, draft(entry("c1", RULE))))
    run("add", ITEM, "--kind", "status", "Half done")
    with pytest.raises(HandoverError, match="has changed"):
        sign(handoff)
    assert waiting() == ["kiln.json"]


def test_two_reviewers_of_a_shared_folder_can_not_both_sign_a_hop(tmp_path_factory, monkeypatch):
    item, desks = save("queue/kiln.json", draft(entry("c1", RULE))).resolve(), []
    for name in ("Ines", "Omar"):
        monkeypatch.chdir(tmp_path_factory.mktemp(name))
        desks.append(open_handoff(item, Place.of(item.parent).root, Config(), name))
    path = sign(desks[0]).paths.record
    with pytest.raises(HandoverError, match="Ines signed"):
        sign(desks[1])
    assert "Ines" in run("validate", path).out


def test_a_hooks_draft_shows_each_entrys_place_in_the_log():
    context("PreCompact", transcript_path=transcript())
    handoff = open_handoff(Path(".handover/inbox/s-1.json"), Path.cwd(), Config(), "Ines")
    assert RULE in handoff.source.excerpt(handoff.review.draft.exact[0].ref)[0].text
