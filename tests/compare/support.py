"""Small repositories, records and notes to compare."""

import os
import subprocess
from pathlib import Path

from handover_tui.project.work_tree import snapshot
from handover_tui.record.draft import parse_draft
from handover_tui.record.writer import write
from tests.support import draft, load, save


def git(*words):
    settings = ["-c", "user.name=Ines", "-c", "user.email=ines@example.com", "-c", "commit.gpgsign=false"]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(["git", *settings, *words], check=True, capture_output=True, env=plain)


def commit(message, **files):
    for name, text in files.items():
        save(name, text)
    git("add", "-A")
    git("commit", "--allow-empty", "-m", message)


def repository():
    git("init", "-b", "main")
    save("src/kiln.py", "heat = 1\n")
    commit("Start")


def signed(*entries, path="record.json", **more):
    """Save a record that holds the state of the work tree."""
    parsed = parse_draft(draft(*entries, **more))
    written = write(parsed.but(observations=[*parsed.observations, snapshot(parsed, Path()).observation]))
    written.save(Path(path))
    return written.record


def record(path, *entries, after=None, **more):
    """Save a record of exactly these entries. With `after` it claims to continue that file."""
    document = draft(*entries, **more)
    if after:
        prior = load(after)
        document["task"] = {"hop_index": prior["task"]["hop_index"] + 1, **document["task"]}
        document["_prior_record_hash"] = prior["integrity"]["payload_hash"]
    write(parse_draft(document), allow_empty=True).save(Path(path))
    return path


def note(*rules, more="", goal="Move the kiln logs to the new disk."):
    listed = "\n".join(f"- {rule}" for rule in rules)
    return f"# Handoff\n\n## Goal\n\n{goal}\n\n## Rules\n\n{listed}\n\n{more}\n"


def notes(*texts):
    return [save(f"notes/{number}.md", text) for number, text in enumerate(texts)]


def changes(outcome):
    return [(finding["hop"], finding["change"]) for finding in outcome.json["findings"]]
