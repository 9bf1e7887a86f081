"""The hook: an event from the agent's host comes in, and context for the agent may go out.

Nothing here may stall or fail the agent, so the hook keeps its own time and logs what goes wrong.
"""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from handover_tui.outputs.hosts import Host
from handover_tui.project import records
from handover_tui.project.agent_logs import Session
from handover_tui.project.trust import is_trusted
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError, cause_of
from handover_tui.system.folders import project_root, state_folder
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask

if TYPE_CHECKING:
    from handover_tui.record.model import Record

INPUT_SECONDS = 2.0
# A person waits for a session to start. A compaction takes many seconds anyway.
SECONDS = {"SessionStart": 5.0, "PreCompact": 15.0, "PostCompact": 15.0}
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
        session = Session(project_root(folder), text("session_id"), log_file)
        return cls(text("hook_event_name"), session, text("source"), text("compact_summary"))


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
    event: str = _LOG_NAME
    finished: bool = False
    """If not, the work is still running, and the process must end without waiting for it."""

    @property
    def output(self) -> str:
        if not self.context:
            return ""
        body = {"hookEventName": "SessionStart", "additionalContext": self.context}
        return json.dumps({"hookSpecificOutput": body}, ensure_ascii=False) + "\n"


def run_hook(read: Callable[[], bytes], host: Host) -> Outcome:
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
            for outcome.context in _handle(event, host):
                pass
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


def _handle(event: Event, host: Host) -> Iterator[str]:
    """Each context is better than the one before."""
    if event.name == "SessionStart":
        yield from _contexts(event, host)
        return
    from handover_tui.agents import session_draft

    if event.name == "PreCompact":
        log(event.name, session_draft.save(event.session))
    else:
        log(event.name, session_draft.audit_summary(event.session, event.summary))


def _contexts(event: Event, host: Host) -> Iterator[str]:
    context = ""
    record: Record | None = None
    filed = records.records_of(event.session.root)
    chosen = records.current(event.session.root, filed)
    later = filed[: filed.index(chosen)] if chosen else filed
    untrusted = [each for each in later if not is_trusted(each.payload_hash)]
    if untrusted := [each for each in untrusted if not records.is_closed(event.session.root, each)]:
        log(
            event.name,
            f"not injected: {untrusted[0].file.path} is not trusted here; see `handover-tui trust`",
        )
    if chosen:
        from handover_tui.agents import injection
        from handover_tui.project.work_tree import drift

        try:
            whole = records.checked(chosen)
        except HandoverError as error:
            log(event.name, f"not injected: {chosen.file.path}: {error}")
        else:
            record, path = whole.record, chosen.file.path
            place = path.relative_to(event.session.root) if path.is_relative_to(event.session.root) else path
            overtaken = [injection.OVERTAKEN] * any(each.task_id == chosen.task_id for each in untrusted)
            yield injection.record_context(whole, place, [*overtaken, injection.NOT_COMPARED], host)
            changes = [*overtaken, *drift(record, event.session.root).lines]
            yield (context := injection.record_context(whole, place, changes, host))
            log(event.name, f"injected {path}: {host.size(context):,} {host.unit}")
    if event.source == "compact":
        from handover_tui.agents import injection, session_draft

        draft, place = session_draft.read(event.session)
        both = injection.with_own_words(context, draft, record, place, host)
        yield both
        added = host.size(both) - host.size(context)
        log(
            event.name,
            f"injected the user's own words: {added:,} {host.unit}" if added else "no rules to add",
        )
