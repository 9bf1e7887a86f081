"""The hook: an event from the agent's host comes in, and context for the agent may go out.

Nothing here may stall or fail the agent, so the hook keeps its own time and logs what goes wrong.
"""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from handover_tui.outputs.hosts import Host
from handover_tui.project.agent_logs import Session
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError, Tell, cause_of
from handover_tui.system.folders import is_project, project_root, state_folder
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask

INPUT_SECONDS = 2.0
# A person waits for a session to start. A compaction takes many seconds anyway, and nobody waits for the end.
SECONDS = {
    "SessionStart": 5.0,
    "SubagentStart": 5.0,
    "PreCompact": 15.0,
    "PostCompact": 15.0,
    "SessionEnd": 120.0,
}
DETACHED = "detached"
"""The argument with which the hook starts itself again, to outlive its host."""
_LOG_NAME = "hook"
_LARGEST_LOG_BYTES = 256 << 10


@dataclass(frozen=True)
class Event:
    """What a host tells a hook."""

    name: str
    session: Session
    source: str
    """Why a session starts: `startup`, `resume`, `clear`, `compact` or `fork`."""
    summary: str
    """The summary that the host made at a compaction."""
    in_subagent: bool

    @classmethod
    def parse(cls, data: bytes) -> "Event":
        """No error quotes the input."""
        try:
            fields = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise HandoverError(f"the input ({len(data):,} bytes) is not a JSON object")

        def text(key: str) -> str:
            if not isinstance(value := fields.get(key) or "", str):
                raise HandoverError(f"`{key}` in the event is not text")
            return value.encode("utf-8", "replace").decode()

        if not text("hook_event_name"):
            raise HandoverError("the event has no `hook_event_name`")
        folder, transcript = Path(text("cwd")), text("transcript_path")
        if not folder.is_dir():
            raise HandoverError("`cwd` in the event is not a folder")
        log_file = (folder / Path(transcript).expanduser()).absolute() if transcript else None
        if (agent := text("agent_id")) and log_file and agent in log_file.name:
            log_file = None  # In a subagent's own log, its parent stands where the human would.
        session = Session(project_root(folder), text("session_id"), log_file)
        name = text("hook_event_name")
        in_subagent = bool(agent) or name == "SubagentStart"
        return cls(name, session, text("source"), text("compact_summary"), in_subagent)


def log_path() -> Path:
    return state_folder() / "hook.log"


def log(event: str, message: str) -> None:
    """Append a line to the log, which is the only place where a hook can report anything."""
    line = f"{timestamp()} {event}: {one_line(mask(message[:5000]), 600)}\n"
    with contextlib.suppress(OSError, RuntimeError):
        path = log_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.stat().st_size > _LARGEST_LOG_BYTES:
            path.replace(path.with_suffix(".log.1"))
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as stream:
            stream.write(line.encode())
        return
    with contextlib.suppress(OSError, AttributeError):
        sys.stderr.write(f"handover-tui: {line}")


@dataclass
class Outcome:
    """What the hook has to say so far."""

    context: str = ""
    warnings: Sequence[str] = ()
    """For the person, whom the host shows them."""
    event: str = _LOG_NAME
    finished: bool = False
    """If not, the work is still running, and the process must end without waiting for it."""

    @property
    def output(self) -> str:
        if not self.context:
            return ""
        body: dict[str, object] = {
            "hookSpecificOutput": {"hookEventName": self.event, "additionalContext": self.context}
        }
        if self.warnings:
            body["systemMessage"] = f"handover-tui: {' '.join(self.warnings)}"
        return json.dumps(body, ensure_ascii=False) + "\n"


def run_hook(read: Callable[[], bytes], host: Host, *, detached: bool = False) -> Outcome:
    """Never raises. When time is up, the best context so far stands."""
    outcome, heard, began = Outcome(), threading.Event(), time.monotonic()

    def work() -> None:
        try:
            data = read()
            heard.set()
            event = Event.parse(data)
            if event.name not in SECONDS:
                raise HandoverError(f"ignored an event that is not one of {', '.join(SECONDS)}")
            outcome.event = event.name
            if not detached and _is_needless_plugin(event):
                return
            if event.name == "SessionEnd" and not detached:
                _detach(data, host)
            else:
                _handle(event, host, outcome, partial(log, event.name))
        except BaseException as error:
            log(outcome.event, cause_of(error))
        finally:
            outcome.finished = True
            heard.set()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    if not heard.wait(INPUT_SECONDS):
        log(_LOG_NAME, f"gave up: the input did not end within {INPUT_SECONDS:g} s")
        return outcome
    while thread.is_alive():
        allowed = SECONDS.get(outcome.event, INPUT_SECONDS + 1)
        if time.monotonic() - began > allowed:
            log(outcome.event, f"gave up after {allowed:g} s")
            break
        thread.join(0.05)
    return outcome


def _handle(event: Event, host: Host, outcome: Outcome, tell: Tell) -> None:
    if event.name in ("SessionStart", "SubagentStart"):
        _inject(event, host, outcome, tell)
        return
    if event.in_subagent:
        tell("this is a subagent's, so the session's draft is left as it is")
        return
    from handover_tui.agents import session_draft

    if event.name == "PostCompact":
        session_draft.audit_summary(event.session, event.summary, tell)
    else:
        session_draft.save(event.session, tell)


def _inject(event: Event, host: Host, outcome: Outcome, tell: Tell) -> None:
    from handover_tui.agents.injection import Injection, given_to, remember_given
    from handover_tui.project.trust import machine_key

    is_resumed = event.source == "resume" and not event.in_subagent
    known = given_to(event.session) if is_resumed else frozenset()
    injection = Injection(event.session, host, tell, event.in_subagent, known)
    try:
        for outcome.context in injection.texts(with_own_words=event.source == "compact" or event.in_subagent):
            outcome.warnings = () if event.in_subagent else injection.warnings
    finally:
        if outcome.context:
            tell(f"injected {host.size(outcome.context):,} {host.unit}")
        if not event.in_subagent:
            remember_given(event.session, injection.keys | known)
    machine_key()  # `add` needs it, and can't make it from inside the agent's sandbox.


def _detach(event: bytes, host: Host) -> None:
    """A host allows about a second at a session's end, and a long log takes more."""
    import subprocess

    # With -P, no module is taken from the folder that the agent works in.
    program = [sys.executable, "-P", "-c", "from handover_tui.cli.main import main; main()"]
    process = subprocess.Popen(
        [*program, "hook", host.name, DETACHED],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(event)
    process.returncode = 0  # Nobody waits for it, and Python need not warn of that.


def _is_needless_plugin(event: Event) -> bool:
    """The plugin runs in every folder. It leaves alone one that is no project, or that has hooks of ours."""
    if not os.environ.get("CLAUDE_PLUGIN_ROOT"):
        return False
    if not is_project(event.session.root):
        return True
    from handover_tui.agents.settings_files import hook_commands

    settings = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.session.root, ".claude/settings.json")
    with contextlib.suppress(HandoverError, OSError, ValueError):
        return event.name in hook_commands(settings.read_text(encoding="utf-8"))
    return False
