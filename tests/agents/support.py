"""A project with records in it, and the events that a host sends."""

import json
import subprocess
from pathlib import Path

from handover_tui.agents.hook import log_path
from tests.review.support import handoff_for, sign
from tests.sources.logs import assistant, lines, user
from tests.support import draft, run, save

RULE = "Never delete the originals."


def git(*words):
    identity = ["-c", "user.name=Ines", "-c", "user.email=ines@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout


def repository():
    git("init", "-q", "-b", "main")
    git("commit", "-qm", "Start", "--allow-empty")


def added(kind, text, *more):
    """The new item's id."""
    outcome = run("add", "--kind", kind, text, *more)
    assert outcome.code == 0, outcome.err
    return outcome.out.strip()


def signed(*entries, out=None, prior=None, **more):
    document = draft(*entries, budget={"limit_tot": 10**6}, **more)
    handoff = handoff_for(save(".handover/draft.json", document), prior=prior)
    handoff.work_tree.update(handoff.work_tree.look(handoff.review.draft))
    return sign(handoff, out).paths.record


def transcript(*said):
    said = said or (f"Move the kiln logs to the new server. {RULE}",)
    turns = [turn for text in said for turn in (user(text), assistant("You must always rebase first."))]
    return str(save("session.jsonl", lines(*turns)).resolve())


def event(name, **fields):
    return json.dumps({"hook_event_name": name, "session_id": "s-1", "cwd": str(Path.cwd()), **fields})


def context(name="SessionStart", *words, **fields):
    """What the hook injects."""
    outcome = run("hook", *words, stdin=event(name, **fields))
    assert outcome.code == 0
    if not outcome.out:
        return ""
    assert outcome.json["hookSpecificOutput"]["hookEventName"] == name
    return outcome.json["hookSpecificOutput"]["additionalContext"]


def logged():
    return log_path().read_text(encoding="utf-8")
