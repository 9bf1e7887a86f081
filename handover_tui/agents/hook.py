"""The hook: one event in, perhaps some context out. Nothing here may stall or fail the agent."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from handover_tui.agents.events import Event
from handover_tui.agents.hook_log import cause_of, log
from handover_tui.outputs.hosts import Host
from handover_tui.project import records
from handover_tui.project.trust import is_trusted
from handover_tui.system.errors import HandoverError

if TYPE_CHECKING:
    from handover_tui.record.model import Record

INPUT_SECONDS = 2.0
# A person waits for a session to start. A compaction takes many seconds anyway.
SECONDS = {"SessionStart": 5.0, "PreCompact": 15.0, "PostCompact": 15.0}
_LOG_NAME = "hook"


@dataclass
class Outcome:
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
    from handover_tui.agents import compaction

    log(event.name, compaction.before(event) if event.name == "PreCompact" else compaction.after(event))


def _contexts(event: Event, host: Host) -> Iterator[str]:
    context = ""
    record: Record | None = None
    filed = records.records_of(event.root)
    chosen = records.current(event.root, filed)
    later = filed[: filed.index(chosen)] if chosen else filed
    untrusted = [each for each in later if not is_trusted(each.payload_hash)]
    if untrusted := [each for each in untrusted if not records.is_closed(event.root, each)]:
        log(
            event.name,
            f"not injected: {untrusted[0].file.path} is not trusted here; see `handover-tui trust`",
        )
    if chosen:
        from handover_tui.agents import injection
        from handover_tui.project.drift import drift

        try:
            whole = records.checked(chosen)
        except HandoverError as error:
            log(event.name, f"not injected: {chosen.file.path}: {error}")
        else:
            record, path = whole.record, chosen.file.path
            place = path.relative_to(event.root) if path.is_relative_to(event.root) else path
            overtaken = [injection.OVERTAKEN] * any(each.task_id == chosen.task_id for each in untrusted)
            yield injection.record_context(whole, place, [*overtaken, injection.NOT_COMPARED], host)
            changes = [*overtaken, *drift(record, event.root).lines]
            yield (context := injection.record_context(whole, place, changes, host))
            log(event.name, f"injected {path}: {host.size(context):,} {host.unit}")
    if event.source == "compact":
        from handover_tui.agents import compaction, injection

        draft, place = compaction.session_draft(event)
        both = injection.with_own_words(context, draft, record, place, host)
        yield both
        added = host.size(both) - host.size(context)
        log(
            event.name,
            f"injected the user's own words: {added:,} {host.unit}" if added else "no rules to add",
        )
