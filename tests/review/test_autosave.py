import stat

import pytest
from hypothesis import given

from handover_tui.review import edits
from handover_tui.review.autosave import Autosave
from handover_tui.review.handoff import InputChangedError
from handover_tui.system.errors import HandoverError
from tests.review.support import handoff_for, handoff_of, messages, perform, review_of, sign, steps
from tests.support import draft, entry, observation, save

KEEP = entry("c1", "Keep the originals.")
# As version 1 wrote it. This must keep opening.
VERSION_1 = (
    '{"version":1,"time":"2026-03-01T09:00:00Z","input":"1:2","seen":["ab"],"draft":{"task":{"task_id":"kiln",'
    '"goal":"Move"},"review":{"changes":{"deleted":["c2"]},"waivers":{"no source":"oral"}},'
    '"exact":[{"id":"c1","kind":"decision","statement":"Keep it.","state":"confirmed",'
    '"note":{"show":"pin"}}],"observations":[]}}'
)


def autosave(handoff):
    handoff.autosave.save(
        handoff.review.revision, handoff.review.draft, handoff.input.stamp, handoff.input.snapshot()()
    )


@given(steps)
def test_what_is_saved_is_what_comes_back(steps):
    review = review_of(KEEP, entry("u1", "Maybe.", kind=None), observations=[observation("o1", "up")])
    for step in steps:
        perform(review, *step)
    Autosave("kiln").save(1, review.draft, "", [])
    assert Autosave("kiln").load().draft.to_json() == review.draft.to_json()


def test_version_1_opens_whole():
    store = Autosave("kiln")
    save(store.path, VERSION_1)
    saved = store.load()
    [kept] = saved.draft.exact
    assert (kept.kind, kept.state, kept.note.show) == ("decision", "confirmed", "pin")
    assert (saved.draft.review.changes, saved.draft.review.waivers) == (
        {"deleted": ["c2"]},
        {"no source": "oral"},
    )


def test_it_is_private_and_goes_with_the_sign_off():
    handoff = handoff_of(KEEP)
    autosave(handoff)
    assert stat.S_IMODE(handoff.autosave.path.stat().st_mode) == 0o600
    sign(handoff)
    handoff.review.reviewer = "a late write"
    autosave(handoff)
    assert not list(handoff.autosave.path.parent.iterdir())


def test_an_older_state_never_replaces_a_newer_one():
    store = Autosave("kiln")
    store.save(2, review_of(KEEP).draft, "new", [])
    store.save(1, review_of().draft, "old", [])
    assert store.load().input_stamp == "new"


@pytest.mark.parametrize(
    "content", ["", "{", "[]", '{"version": 99}', VERSION_1.replace("decision", "x"), "[" * 9999]
)
def test_an_unreadable_autosave_is_set_aside_not_lost(content):
    store = Autosave("kiln")
    save(store.path, content)
    with pytest.raises(HandoverError, match="are kept in"):
        store.load()
    assert store.path.with_suffix(".unreadable").read_text(encoding="utf-8") == content
    assert store.load() is None


def test_items_added_to_the_file_join_the_review_and_survive_undo():
    handoff = handoff_of(KEEP)
    handoff.review.apply(edits.classify(handoff.review, [0], "decision"))
    save("draft.json", draft(KEEP, entry("c2", "Use tabs.")))
    assert handoff.input.poll() == 1
    assert [(each.kind, each.state) for each in handoff.review.draft.exact] == [
        ("decision", "confirmed"),
        ("constraint", "suggested"),
    ]
    handoff.review.undo()
    assert len(handoff.review.items) == 2


def test_restored_edits_take_in_what_was_added_meanwhile():
    handoff = handoff_of(KEEP, entry("c2", "Use tabs."))
    handoff.review.apply(edits.remove(handoff.review, [1]))
    autosave(handoff)
    again = handoff_of(KEEP, entry("c2", "Use tabs."), entry("c3", "Sign tags."))
    assert again.restore(again.autosave.load()) == 1
    assert [each.id for each in again.review.draft.exact] == ["c1", "c3"]


@pytest.mark.parametrize("content", ["# Kiln\n\n- Always sign tags.\n", None], ids=["changed", "deleted"])
def test_an_input_that_changes_on_disk_is_reported_and_the_work_is_kept(content):
    path = save("HANDOFF.md", "# Move the kiln logs\n\n- Never push to main.\n")
    handoff = handoff_for(path)
    save(path, content) if content else path.unlink()
    handoff.input.poll()
    assert "HANDOFF.md changed on disk" in messages(handoff, "amber")
    if content:
        with pytest.raises(InputChangedError):
            sign(handoff)
        return
    assert sign(handoff).record.entries[0].statement == "Never push to main."
