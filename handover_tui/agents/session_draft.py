"""The draft that the hook keeps in the inbox for each session, made from the session's log."""

import contextlib
from pathlib import Path

from handover_tui.project.agent_logs import Session, codex_log
from handover_tui.project.appending import locked, save_document, was_added
from handover_tui.project.inbox import SUMMARY_AUDIT, TRANSCRIPT_KEY, File, prepared_inbox, project_inbox
from handover_tui.record.draft import Draft, DraftObservation, draft_to_json, parse_draft, with_ids
from handover_tui.record.reading import read_json
from handover_tui.record.redaction import locate_secrets, redacted, without_secrets
from handover_tui.sources import Source, load
from handover_tui.system.config import load_config
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import safe_file_name
from handover_tui.text.display import counted, one_line

_MOST_LOSSES_QUOTED = 12
# Past this, the draft from a moment ago stands in, since a person is waiting.
_LARGEST_READ_AGAIN = 8 << 20


def _transcript(session: Session) -> Source:
    path = session.log or (codex_log(session.id) if session.id else None)
    if path is None:
        raise HandoverError("the event names no transcript")
    if not path.is_file():  # Reading a pipe could wait for ever.
        raise HandoverError(f"the transcript {path} is not a file")
    source = load(path, pick="last", config=load_config(session.root))
    if source.conversation is None:
        raise HandoverError(f"the transcript {path} is not an agent's log")
    return source


def _draft_path(session: Session) -> Path:
    """One draft a session: each compaction rewrites it from the whole transcript."""
    name = session.id or (session.log.stem if session.log else "session")
    return project_inbox(session.root) / f"{safe_file_name(name)}.json"


def _save(session: Session, log: Source, draft: Draft) -> Path:
    prepared_inbox(session.root)
    path = _draft_path(session)
    if path.is_symlink():
        raise HandoverError(f"{path} is a link: remove it")
    # The agent may have been in a subfolder, and one project's sessions should make one chain.
    draft = draft.but(task=draft.task.but(task_id=session.root.name or draft.task.task_id))
    with locked(path):
        with contextlib.suppress(HandoverError):
            draft = draft.with_items([*draft.items, *filter(was_added, parse_draft(read_json(path)).items)])
        document = draft_to_json(redacted(with_ids(draft)))
        save_document(path, {TRANSCRIPT_KEY: str(log.path), **document}, private=True)
    return path


def save(session: Session) -> str:
    """Draft the session from its log. Returns a line for the hook's log."""
    log = _transcript(session)
    return f"drafted {_save(session, log, log.draft)}: {counted(len(log.draft.exact), 'entry', 'entries')}"


def audit_summary(session: Session, summary: str) -> str:
    """Note in the draft what the host's summary lost. Returns a line for the hook's log."""
    if not summary.strip():
        return "the event holds no summary to audit"
    from handover_tui.compare.audit import audit
    from handover_tui.sources.notes import read_note

    log = _transcript(session)
    found = audit(read_note(summary, "summary", None, load_config(session.root)), log)
    verdict = (
        f"The host's summary lost {len(found.missing)} and weakened {len(found.weakened)} "
        f"of the log's {counted(found.checked, 'entry', 'entries')}"
    )
    if found.unsupported:
        verdict += f", and makes {counted(len(found.unsupported), 'claim')} that the log does not support"
    lost = {finding.text: finding.problem for finding in (*found.missing, *found.weakened)}
    entries = [
        entry.but(why=f"{lost[entry.text]} in the host's summary; {entry.why}")
        if entry.text in lost
        else entry
        for entry in log.draft.exact
    ]
    notes = []
    if findings := sorted(found.findings, key=lambda finding: not finding.blocking):
        # Redacted before it is shortened, since half a secret is no longer recognised.
        quoted = [DraftObservation(content=finding.text) for finding in findings[:_MOST_LOSSES_QUOTED]]
        secrets = list(locate_secrets(log.draft.with_items([*log.draft.items, *quoted])))
        lines = [
            f"{finding.problem}: {one_line(without_secrets(quote, secrets).text, 120)}"
            for finding, quote in zip(findings, quoted, strict=False)
        ]
        if len(findings) > len(lines):
            lines.append(f"and {len(findings) - len(lines)} more")
        content = "\n".join([f"{verdict}.", *lines])
        notes = [DraftObservation(content=content, role=SUMMARY_AUDIT, source_ref="compaction summary")]
    draft = log.draft.but(exact=entries, observations=[*log.draft.observations, *notes])
    return f"{verdict}: see {_save(session, log, draft)}"


def read(session: Session) -> tuple[Draft, Path]:
    """The session's draft without its secrets, and the file in which all of it can be read."""
    path = _draft_path(session)
    # Only a session's id is a name that a cloned repository can't have guessed.
    drafted = bool(session.id) and path.is_file()
    log_file = File.at(session.log) if session.log else None
    if drafted and (log_file is None or log_file.size > _LARGEST_READ_AGAIN):
        draft = parse_draft(read_json(path))
        own = draft.with_items([item for item in draft.items if not was_added(item)])
        return redacted(own), log_file.path if log_file else path
    log = _transcript(session)
    return redacted(with_ids(log.draft)), log.path or Path(log.name)
