import os
import subprocess
import threading
import time
from pathlib import Path

import pytest

from handover_tui.agents import hook, session_draft
from handover_tui.agents.hook import log_path
from handover_tui.agents.injection import NOT_COMPARED
from handover_tui.outputs.hosts import HOSTS
from tests.agents.support import RULE, context, event, git, logged, signed, transcript
from tests.review.support import TOKEN
from tests.sources.logs import codex_says, lines
from tests.support import PROGRAM, entry, load, run, save, spawn

DRAFT = Path(".handover/inbox/s-1.json")


def test_before_compaction_a_private_draft_arrives_that_git_ignores():
    log = transcript(f"Move the kiln logs. {RULE}", f"The token is {TOKEN}, and you must never print it.")
    git("init", "-q")
    assert context("PreCompact", transcript_path=log) == ""
    assert RULE in [each["statement"] for each in load(DRAFT)["exact"]]
    assert TOKEN not in DRAFT.read_text(encoding="utf-8")
    assert {path.stat().st_mode & 0o777 for path in (DRAFT, log_path())} == {0o600}
    assert ".handover" not in git("status", "--porcelain")
    assert run("write", DRAFT).code == 0


def test_a_later_compaction_rewrites_the_draft_and_keeps_what_was_added():
    context("PreCompact", transcript_path=transcript())
    run("add", DRAFT, "--kind", "decision", "Use rsync.")
    context("PreCompact", transcript_path=transcript("Move the logs.", "Never fire on Sundays."))
    assert [each["statement"] for each in load(DRAFT)["exact"]] == ["Never fire on Sundays.", "Use rsync."]
    assert len(run("inbox", "--json").json) == 1


def test_after_compaction_the_draft_notes_what_the_summary_lost():
    log = transcript(f"Move the kiln logs. {RULE}", "Never fire on Sundays.")
    context("PostCompact", transcript_path=log, compact_summary=f"We are moving the kiln logs.\n\n- {RULE}")
    note = load(DRAFT)["observations"][-1]["content"]
    assert "1 missing" in note
    assert ("missing: Never fire on Sundays." in note, RULE in note) == (True, False)
    assert "1 missing" in logged()


def test_a_codex_event_without_a_transcript_finds_the_log_by_its_session():
    meta = {"type": "session_meta", "payload": {"id": "s-1", "cwd": str(Path.cwd())}}
    path = Path(os.environ["CODEX_HOME"], "sessions/2026/03/01/rollout-2026-03-01T09-00-00-s-1.jsonl")
    save(path, lines(meta, codex_says("user", f"Move the kiln logs. {RULE}")))
    context("PreCompact", transcript_path=None)
    path.unlink()
    assert RULE in context(source="compact", transcript_path=None)


def test_a_session_id_or_a_link_can_not_lead_the_draft_elsewhere(tmp_path_factory):
    context("PreCompact", transcript_path=transcript(), session_id="../../escaped")
    assert [path.parent for path in Path().rglob("*escaped*")] == [DRAFT.parent]
    outside, project = tmp_path_factory.mktemp("outside"), tmp_path_factory.mktemp("project")
    (project / ".handover").symlink_to(outside)
    context("PreCompact", transcript_path=transcript(), cwd=str(project))
    assert (list(outside.iterdir()), "outside the project" in logged()) == ([], True)


GARBAGE = {
    "nothing": (lambda: b"", "not a JSON object"),
    "bytes": (lambda: b"\xff\x00" + TOKEN.encode(), "not a JSON object"),
    "cut short": (lambda: event("PreCompact", note="hunter-two")[:-1], "not a JSON object"),
    "a list": (lambda: "[1]", "not a JSON object"),
    "deep": (lambda: "[" * 100_000, "not a JSON object"),
    "no name": (lambda: "{}", "no `hook_event_name`"),
    "other event": (lambda: event("hunter-two"), "ignored an event"),
    "wrong type": (lambda: event("PreCompact", transcript_path=[TOKEN]), "is not text"),
    "no folder": (lambda: event("SessionStart", cwd="hunter-two"), "not a folder"),
    "no transcript": (lambda: event("PreCompact"), "names no transcript"),
    "missing": (lambda: event("PreCompact", transcript_path=TOKEN), "is not a file"),
    "a folder": (lambda: event("PreCompact", transcript_path="."), "is not a file"),
    "a null": (lambda: event("PreCompact", transcript_path="a\0\ud800"), "is not a file"),
    "a note": (
        lambda: event("PreCompact", transcript_path=str(save("n.md", "hunter-two"))),
        "not an agent's",
    ),
}


@pytest.mark.parametrize("case", GARBAGE)
def test_garbage_exits_0_and_logs_the_cause_without_quoting_it(case):
    make, cause = GARBAGE[case]
    outcome = run("hook", stdin=make())
    assert (outcome.code, outcome.out, outcome.err) == (0, "", "")
    assert cause in logged()
    assert TOKEN not in logged()
    assert "hunter-two" not in logged()


def test_a_crash_is_logged_by_its_place_and_not_by_its_words(monkeypatch):
    monkeypatch.setattr(session_draft, "save", lambda *_: {}["hunter-two"])
    assert context("PreCompact") == ""
    assert "KeyError at test_hook.py" in logged()
    assert "hunter-two" not in logged()


def test_unknown_arguments_and_an_unwritable_log_still_exit_0(monkeypatch):
    monkeypatch.setenv("HANDOVER_HOME", str(save("a-file", "")))
    outcome = spawn("hook", "--from-a-newer-version", "x", stdin="?")
    assert (outcome.code, outcome.out) == (0, "")
    assert "not a JSON object" in outcome.err


def test_input_that_never_ends_does_not_hold_the_host():
    with subprocess.Popen([PROGRAM, "hook"], stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
    assert "did not end" in logged()


def test_when_git_hangs_the_record_is_injected_without_its_drift(monkeypatch):
    signed(entry("c1", RULE))
    release, threads = threading.Event(), []

    def hang(*_):
        monkeypatch.setitem(hook.SECONDS, "SessionStart", 0)
        threads.append(threading.current_thread())
        release.wait()
        raise SystemExit

    monkeypatch.setattr("handover_tui.project.work_tree.drift", hang)
    outcome = hook.run_hook(lambda: event("SessionStart").encode(), HOSTS["codex"])
    assert (outcome.finished, RULE in outcome.context, NOT_COMPARED in outcome.context) == (False, True, True)
    release.set()
    threads[0].join()


def test_a_compaction_keeps_every_change_that_others_made_to_the_draft():
    said = (f"Move the kiln logs. {RULE}", "Never use the blue cart.", "Never fire on Sundays.")
    context("PreCompact", transcript_path=transcript(*said))
    document = load(DRAFT)
    del document["exact"][1]
    document["exact"].append({"kind": "decision", "statement": "Use rsync."})
    save(DRAFT, document)
    revision = ("--supersedes", document["exact"][1]["id"], "--goal", "Move them all")
    run("add", DRAFT, "--kind", "permission", "You may fire any day.", *revision)
    for _ in range(2):
        context("PreCompact", transcript_path=transcript(*said, "Never stack the plates."))
    record = run("write", DRAFT).json
    active = {each["statement"] for each in record["S_exact"]["entries"] if each["status"] != "superseded"}
    assert active == {RULE, "Never stack the plates.", "Use rsync.", "You may fire any day."}
    assert (record["task"]["goal"], "any day" in context()) == ("Move them all", True)


def test_a_draft_that_can_not_be_read_is_kept():
    save(DRAFT, '{"task": "half an edit')
    context("PreCompact", transcript_path=transcript())
    (copy,) = DRAFT.parent.glob("*.bak")
    assert (copy.read_text(encoding="utf-8"), copy.name in logged()) == ('{"task": "half an edit', True)
    assert len(run("inbox", "--json").json) == 1


def test_the_draft_can_follow_a_record_with_the_same_ids():
    first = signed(entry("p1", "Never fire on Sundays.", "prohibition"))
    context("PreCompact", transcript_path=transcript())
    entries = run("write", DRAFT, "--prior", first).json["S_exact"]["entries"]
    assert [each["statement"] for each in entries] == ["Never fire on Sundays.", RULE]


@pytest.mark.parametrize("name", ["PreCompact", "PostCompact"])
def test_a_subagents_compaction_leaves_the_draft_alone(name):
    context("PreCompact", transcript_path=transcript())
    before = DRAFT.read_bytes()
    context(name, transcript_path=transcript("List the files."), agent_id="a1", compact_summary="Listed.")
    assert DRAFT.read_bytes() == before


def test_the_end_of_a_session_is_drafted_by_a_process_of_its_own():
    assert spawn("hook", stdin=event("SessionEnd", transcript_path=transcript())).code == 0
    deadline = time.monotonic() + 60
    while not log_path().exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert RULE in DRAFT.read_text(encoding="utf-8")


def test_no_event_asks_the_users_judge(monkeypatch):
    monkeypatch.setenv("HANDOVER_JUDGE", "cmd:touch asked")
    for name in ("PreCompact", "PostCompact", "SubagentStart", "SessionStart"):
        text = context(name, transcript_path=transcript(), source="compact", compact_summary="We moved logs.")
    assert (RULE in text, "1 missing" in logged(), Path("asked").exists()) == (True, True, False)


def test_the_plugin_stands_back_where_setup_installed_the_hooks(monkeypatch):
    signed(entry("c1", RULE))
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", "plugin")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    assert RULE in context()
    run("setup", "claude-code")
    assert context() == ""
