"""The draft that the hook keeps in the inbox for each session, made from the session's log.

Each compaction, and the session's end, drafts the whole log again. What anyone else did to the draft in
between is kept. The judge is always the offline one, since a hook must not wait for a model.
"""

import contextlib
import re
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.judge.offline import OfflineJudge
from handover_tui.project import records
from handover_tui.project.agent_logs import Session, codex_log
from handover_tui.project.appending import locked, save_document, was_added
from handover_tui.project.branches import Branch
from handover_tui.project.inbox import SUMMARY_AUDIT, TRANSCRIPT_KEY, File, prepared_inbox, project_inbox
from handover_tui.record.draft import (
    Draft,
    DraftEntry,
    DraftObservation,
    IdMaker,
    Item,
    draft_to_json,
    parse_draft,
    with_ids,
)
from handover_tui.record.redaction import redacted
from handover_tui.sources import Source, load
from handover_tui.system.config import Config, load_config
from handover_tui.system.errors import HandoverError, Tell
from handover_tui.system.files import keep_copy, read_bytes
from handover_tui.system.folders import safe_file_name
from handover_tui.text.decoding import decode
from handover_tui.text.display import counted, one_line
from handover_tui.text.json_input import read_json
from handover_tui.text.secrets import scrub

if TYPE_CHECKING:
    from handover_tui.compare.audit import Audit

_DRAFTED_KEY = "_drafted"
"""The key under which the draft lists what the log gave, so that other people's changes can be told apart."""
_READ_KEY = "_read_up_to"
# Every host's line for something that the human typed holds one of these.
_MAY_BE_TYPED = re.compile(rb"(?i)user|queue|goal")
_MOST_LOSSES_QUOTED = 12
# Past this, the draft from a moment ago stands in, since a person is waiting.
_LARGEST_READ_AGAIN = 8 << 20


class _Saved(NamedTuple):
    draft: Draft
    from_log: set[str] | None
    """The marks of what the log gave. The first release kept none."""
    read_up_to: str


def save(session: Session, tell: Tell) -> None:
    """Draft the session from its log."""
    end = _read_up_to(session)
    log = _transcript(session, load_config(session.root))
    path = _save(session, log, log.draft, end, tell)
    tell(f"drafted {path}: {counted(len(log.draft.exact), 'entry', 'entries')}")


def audit_summary(session: Session, summary: str, tell: Tell) -> None:
    """Draft the session, and note in the draft what the host's summary lost."""
    from handover_tui.compare.audit import audit
    from handover_tui.sources.notes import draft_note
    from handover_tui.sources.turns import without_analysis

    if not (summary := without_analysis(summary)).strip():
        tell("the event holds no summary to audit")
        return
    config, end = load_config(session.root), _read_up_to(session)
    log, judge = _transcript(session, config), OfflineJudge(config.cues)
    found = audit(draft_note(summary, "summary", None, config, judge).draft, log, judge, session.root)
    path = _save(session, log, with_audit(log, found), end, tell)
    tell(f"{summary_verdict(found)}: see {path}")


def read(session: Session) -> tuple[Draft, Path]:
    """What the log gives, without its secrets, and the file in which all of it can be read."""
    path, log_path = _draft_path(session), _log_path(session)
    log_file = File.at(log_path) if log_path else None
    # Only a session's id is a name that a cloned repository can't have guessed.
    if session.id and path.is_file():
        with contextlib.suppress(HandoverError):
            saved = _saved(path)
            if log_file is None or log_file.size > _LARGEST_READ_AGAIN or _is_current(saved, log_file):
                own = [item for item in saved.draft.exact if _is_from_log(item, saved.from_log)]
                return redacted(saved.draft.with_items([*own])), log_file.path if log_file else path
    log = _transcript(session, load_config(session.root))
    return redacted(with_ids(log.draft)), log.path or Path(log.name)


def _is_current(saved: _Saved, log: File) -> bool:
    """Whether the log has gained only bookkeeping since, as it does during a compaction."""
    size = saved.read_up_to.partition(" ")[0]
    if not size.isdecimal() or saved.read_up_to != _end_of(log.path, int(size)):
        return False
    with log.path.open("rb") as stream:
        stream.seek(int(size))
        return not _MAY_BE_TYPED.search(stream.read())


def _end_of(log: Path, size: int) -> str:
    """A place in a log, with a mark of what leads up to it."""
    with log.open("rb") as stream:
        stream.seek(start := max(0, size - 4096))
        return f"{size} {sha256(stream.read(size - start)).hexdigest()[:10]}"


def _read_up_to(session: Session) -> str:
    """Taken before the log is read, so that it never claims too much."""
    path = _log_path(session)
    file = File.at(path) if path else None
    return _end_of(file.path, file.size) if file else ""


def with_audit(log: Source, found: "Audit") -> Draft:
    """A log's draft, with what the audit of its summary found on the entries and in an observation."""
    draft, findings = log.draft, [finding for finding in found.findings if not finding.acknowledged]
    if not findings:
        return draft
    problems = {finding.text: finding.problem for finding in findings}
    entries = [
        entry.but(why=f"{problems[entry.text]} in the host's summary; {entry.why}")
        if entry.text in problems
        else entry
        for entry in draft.exact
    ]
    # Redacted before it is shortened, since half a secret is no longer recognised.
    lines = [
        f"{finding.problem}: {one_line(scrub(finding.text, log.secrets), 120)}"
        for finding in findings[:_MOST_LOSSES_QUOTED]
    ]
    if len(findings) > len(lines):
        lines.append(f"and {len(findings) - len(lines)} more")
    content = "\n".join([f"{summary_verdict(found)}.", *lines])
    audit = DraftObservation(content=content, role=SUMMARY_AUDIT, source_ref="compaction summary")
    return draft.but(exact=entries, observations=[*draft.observations, audit])


def summary_verdict(found: "Audit") -> str:
    return f"The host's summary: {found.verdict}"


def _log_path(session: Session) -> Path | None:
    return session.log or (codex_log(session.id) if session.id else None)


def _transcript(session: Session, config: Config) -> Source:
    path = _log_path(session)
    if path is None:
        raise HandoverError("the event names no transcript")
    if not path.is_file():  # Reading a pipe could wait for ever.
        raise HandoverError(f"the transcript {path} is not a file")
    source = load(path, pick="last", config=config, judge=OfflineJudge(config.cues))
    if source.conversation is None:
        raise HandoverError(f"the transcript {path} is not an agent's log")
    return source


def _draft_path(session: Session) -> Path:
    name = session.id or (session.log.stem if session.log else "session")
    return project_inbox(session.root) / f"{safe_file_name(name)}.json"


def task_id_in(root: Path) -> str:
    """The task that a session works on, so that a branch's sessions make one chain."""
    branch = Branch(root)
    current = records.current(root, records.records_of(root), branch)
    return current.task_id if current else branch.task_id


def _save(session: Session, log: Source, draft: Draft, end: str, tell: Tell) -> Path:
    prepared_inbox(session.root)
    path = _draft_path(session)
    if path.is_symlink():
        raise HandoverError(f"{path} is a link: remove it")
    draft = redacted(with_ids(draft.but(task=draft.task.but(task_id=task_id_in(session.root)))))
    from_log = {_mark(draft.task.goal), *map(_item_mark, draft.items)}
    with locked(path):
        if path.exists():
            try:
                old, earlier, _ = _saved(path)
            except HandoverError as error:
                tell(f"kept the draft that can't be read as {keep_copy(path, read_bytes(path))}: {error}")
            else:
                draft, removed = _merged(draft, old, earlier)
                from_log |= removed
        header = {TRANSCRIPT_KEY: str(log.path), _READ_KEY: end, _DRAFTED_KEY: " ".join(sorted(from_log))}
        save_document(path, {**header, **draft_to_json(draft)}, private=True)
    return path


def _saved(path: Path) -> _Saved:
    document = read_json(decode(read_bytes(path), path.name), path.name)
    draft = parse_draft(document, path.name)
    marks = set(str(document[_DRAFTED_KEY]).split()) if _DRAFTED_KEY in document else None
    return _Saved(draft, marks, str(document.get(_READ_KEY, "")))


def _mark(text: str) -> str:
    return sha256(text.encode("utf-8", "replace")).hexdigest()[:10]


def _item_mark(item: Item) -> str:
    facts = (item.kind, item.active, item.blocking) if isinstance(item, DraftEntry) else item.role
    return _mark(f"{facts} {item.text}")


def _is_from_log(item: Item, from_log: set[str] | None) -> bool:
    return not was_added(item) and (from_log is None or _item_mark(item) in from_log)


def _is_audit(item: Item) -> bool:
    return isinstance(item, DraftObservation) and item.role == SUMMARY_AUDIT


def _merged(new: Draft, old: Draft, from_log: set[str] | None) -> tuple[Draft, set[str]]:
    """`new` with what others did to `old`, and the earlier marks that must be remembered."""
    kept = [item for item in old.items if not _is_from_log(item, from_log)]
    marks = (from_log or set()) - {_mark(old.task.goal), *map(_item_mark, old.items)}
    ids = IdMaker(item.id for item in kept)
    items = [
        item if ids.reserve(item.id) else item.but(id=ids.make_for(item))
        for item in new.items
        if _item_mark(item) not in marks
    ]
    if not any(map(_is_audit, items)):
        audits = [item for item in old.items if _is_audit(item) and item not in kept]
        items += [item if ids.reserve(item.id) else item.but(id=ids.make_for(item)) for item in audits]
        marks |= set(map(_item_mark, audits))
    merged = new.with_items([*items, *kept]).but(budget=old.budget)
    if not old.review.goal_why and _mark(old.task.goal) not in (from_log or ()):
        merged = merged.but(task=merged.task.but(goal=old.task.goal), review=merged.review.but(goal_why=""))
    if retired := old.review.changes.get("retired"):
        merged = merged.noting("retired", retired)
    return redacted(merged) if kept or merged.task != new.task else merged, marks
