"""A project with a signed record, and ways to run a host in it."""

import os
import subprocess
import time
from pathlib import Path

from handover_tui.agents.hook import log_path
from tests.agents.support import RULE, git, signed
from tests.support import entry, save

ASK = "Add a retry to the uploader. Never push to main."
SAID = "Never push to main."
ADDED = "Batch by 5,000."


def project():
    git("init", "-q", "-b", "main")
    save("kiln.py", "heat = 1\n")
    git("add", "kiln.py")
    git("commit", "-qm", "Light the kiln")
    signed(entry("c1", RULE, "prohibition", blocking=True), entry("d1", "Use rsync.", "decision"))


def host(name, *words, stdin="", cwd=None):
    """What it prints. It is always the copy that `make test-hosts` installed."""
    program = Path(os.environ["HANDOVER_TEST_HOSTS"], name)
    command = [program, *map(str, words)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=180, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def drafts(count=1):
    """The text of the inbox's drafts, once the hook has logged `count` ends of a session."""
    deadline = time.monotonic() + 60
    while log_path().read_text(encoding="utf-8").count("SessionEnd:") < count:
        assert time.monotonic() < deadline, log_path().read_text(encoding="utf-8")
        time.sleep(0.1)
    return "".join(path.read_text(encoding="utf-8") for path in Path(".handover/inbox").glob("*.json"))
