"""The MCP server: the tools that an agent can call. None of them signs off or trusts a record."""

import functools
import inspect
import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from handover_tui import api
from handover_tui.judge import judge_for
from handover_tui.outputs import outline
from handover_tui.outputs.note import note_of
from handover_tui.outputs.prompt import render_prompt
from handover_tui.project import records
from handover_tui.project.agent_logs import latest_logs
from handover_tui.project.appending import Addition, Done, append, branch_draft, save_document
from handover_tui.project.branches import Branch
from handover_tui.project.feedback import pending_feedback
from handover_tui.project.inbox import File, is_project_inbox, prepared_inbox
from handover_tui.project.ledger import additions_for
from handover_tui.project.trust import is_trusted
from handover_tui.record import hops, writer
from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft, draft_to_json, with_ids
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import cleared, locate_secrets
from handover_tui.record.store import STORE_NAME
from handover_tui.record.transforms import waivers_of
from handover_tui.sources import Source, load
from handover_tui.stats.model import Presentation
from handover_tui.system.config import OFFLINE_JUDGE, load_config
from handover_tui.system.errors import HandoverError, cause_of
from handover_tui.system.folders import safe_file_name
from handover_tui.system.version import __version__
from handover_tui.text.display import one_line, visible
from handover_tui.text.models import LARGEST_COUNT
from handover_tui.text.secrets import find_secrets, mask, scrub

_INSTRUCTIONS = (
    "Keeps a task's rules, decisions and state across contexts. Record each with handover_add as it happens, "
    "and call handover_submit_for_review when you stop. Paths are relative to the project. Only a person can "
    "sign off."
)
_WRITING = ("handover_write", "handover_add", "handover_submit_for_review")
# Refusals name the command line's flags, which an agent here does not have.
_FLAG_AS_ARGUMENT = {
    "--allow-empty": "set `allow_empty`",
    "add --from text": "write it as Markdown",
    "--prior": "`prior_record`",
    "--budget N": "pass that as `budget`",
    "--store": "a path to the record, which has its handover-store beside it",
}
_ALTERNATIVE_WITH_FLAG = re.compile(r", or [^,;\n]*--[a-z][^,;\n]*")

Given = Json | str
"""The thing itself, or the path of its file."""


class ProjectFiles:
    """The files that an agent may name: those inside the project."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def inside(self, name: str | Path) -> Path:
        """Links are followed first, so that none leads out."""
        try:
            path = (self.root / name).resolve()
            if ".git" not in (part.lower() for part in path.relative_to(self.root).parts):
                return path
        except (OSError, ValueError, RuntimeError):
            pass
        raise HandoverError(
            f"`{one_line(str(name), 120)}` is outside the project's files: give a path below {self.root}"
        )

    def to_read(self, name: str) -> Path:
        path = self.inside(name)
        try:
            if path.is_file():
                return path
        except OSError:  # Such as a whole note, given where its path belongs.
            pass
        raise HandoverError(f"`{one_line(name, 120)}` is not a file: give a path from {self.root}")

    def to_write(self, name: str) -> Path:
        path = self.inside(name)
        if path.suffix != ".json":
            raise HandoverError(f"`{one_line(name, 120)}` must end in .json")
        return path

    def shown(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def store_for(self, record: Path | None) -> Path:
        return self.inside((record.parent if record else self.root) / STORE_NAME)

    def record(self, given: Given) -> CheckedRecord:
        path = self.to_read(given) if isinstance(given, str) else None
        return api.checked_record(path or given, self.store_for(path))

    def handoff(self, given: Given, *, offline: bool = False) -> Source:
        path = self.to_read(given) if isinstance(given, str) else None
        config = load_config(self.root)
        if offline:
            config = replace(config, judge=OFFLINE_JUDGE)
        source = api.source_of(path or given, self.store_for(path), config)
        if source.record:
            source.record.require_valid(HandoverError)
        return source


class Tools:
    """What an agent can do. The docstring of each tool is what the agent reads."""

    def __init__(self, root: Path) -> None:
        self._files = ProjectFiles(root)
        self._root = self._files.root

    def handover_write(
        self,
        draft: Given,
        prior_record: Given | None = None,
        allow_empty: bool = False,
        out: str | None = None,
        budget: int | None = None,
    ) -> Json:
        """Seal a draft as an unreviewed record. The tool does all counting and hashing.

        `draft` is the path of a draft, note or log, or an object like {"task": {"task_id": "…", "goal": "…"},
        "exact": [{"kind": "constraint", "statement": "…", "source_ref": "…"}], "observations": [{"role":
        "next_action", "reason": "mandatory", "content": "…"}]}. The entries of `prior_record` are carried on.
        `out` is a new .json file to save it in. Prefer that to copying a record, which breaks its hash.
        `budget` is the most that the record may take, in the draft's unit.
        """
        path = None if out is None else self._files.to_write(out)
        written = self._write(draft, prior_record, allow_empty, path, budget)
        record = json.loads(written.assembled.data)
        where = {"path": self._files.shown(path)} if path else {"record": record}
        return {"ok": True, **where, "budget": record["budget"], "left_out": written.plan.left_out}

    def _write(
        self,
        draft: Given,
        prior_record: Given | None,
        allow_empty: bool,
        out: Path | None,
        budget: int | None,
    ) -> writer.Written:
        if budget is not None and not 0 < budget <= LARGEST_COUNT:
            raise HandoverError("`budget` must be a whole number above 0")
        source = self._files.handoff(draft)
        prior = None if prior_record is None else self._files.record(prior_record)
        return api.write_record(
            replace(source, draft=_unvouched(source.draft)),
            out,
            api.Adjustments(prior, judge_for(load_config(self._root)), budget=budget),
            store=self._files.store_for(out),
            allow_empty=allow_empty,
            replace=False,
        )

    def handover_validate(self, record: Given) -> Json:
        """Run the ten checks on a record, given as a path or an object."""
        return self._files.record(record).report.to_json()

    def handover_render(
        self, record: Given, later_input: str | None = None, presentation: Presentation | None = None
    ) -> str:
        """A record as the next agent's prompt. `later_input` is the next request, placed after it."""
        checked = self._files.record(record).require_valid(HandoverError)
        return _prompt(checked, later_input=later_input, presentation=presentation)

    def handover_hop(self, record: Given) -> Json:
        """The next hop's draft, with the record's entries copied.

        Add to it, and pass it to handover_write with the record as `prior_record`. To change an entry, add
        a new one with "supersedes": ["its id"].
        """
        return draft_to_json(hops.next_hop(self._files.record(record)))

    def handover_add(
        self,
        kind: str | None = None,
        text: str | None = None,
        source: str | None = None,
        why: str | None = None,
        blocking: bool = False,
        draft: str | None = None,
        supersedes: str | list[str] | None = None,
        done: str | None = None,
        always: bool = False,
    ) -> Json:
        """Record one thing as the work goes. It comes back after a compaction, and in the next session.

        Give a user's rule in their exact words. `kind` is goal, prohibition, constraint, permission,
        decision, rejected_option, open_issue, promise, next_action, status, test_state, artefact or
        unresolved_error. `source` is where it was said or seen. `why` is a decision's reason, or a failed
        attempt's outcome. `supersedes` is the id of what this replaces. `done`, without `kind` and `text`, is
        the id of something that is finished or no longer holds. `always` keeps a user's rule for the whole
        project, whatever the task. `draft` is a .json path; without it, this branch's draft in the inbox.
        """
        change: Addition | Done
        if done is not None and not (kind or text or supersedes):
            change = Done(done, source, why)
        elif done is None and kind is not None and text is not None:
            replaced = (supersedes,) if isinstance(supersedes, str) else tuple(supersedes or ())
            change = Addition(kind, text, source, why, blocking, replaced, always)
        else:
            raise HandoverError("give either `kind` and `text`, or `done`")
        for secret in find_secrets("\n".join(filter(None, (text, source, why))))[:1]:
            raise HandoverError(f"that holds a secret ({secret.kind}): say where it is kept instead")
        notices: list[str] = []
        path = None if draft is None else self._files.to_write(draft)
        item, path = append(path, change, load_config(self._root), root=self._root, tell=notices.append)
        return {"id": item.id, "draft": self._files.shown(path), "notices": list(map(mask, notices))}

    def handover_note(self, handoff: Given | None = None, words: int | None = None) -> str:
        """A short escalation note for a person, from a draft, record, note or chat.

        Without `handoff`, from this branch's draft.
        """
        words = load_config(self._root).note_words if words is None else words
        if words < 1:
            raise HandoverError("`words` must be 1 or more")
        source = self._files.handoff(self._or_own(handoff))
        return note_of(source.record or source.draft, words).text

    def handover_audit(self, handoff: Given | None = None, source: str | None = None) -> Json:
        """What a handoff missed, weakened or invented, against the log that it was written from.

        `coverage` lists what is unsure, for you to compare yourself, and what could not be read.
        Without `handoff`, this branch's draft. Without `source`, the latest agent log of this project.
        """
        from handover_tui.compare.audit import audit

        draft = self._files.handoff(self._or_own(handoff), offline=True).draft
        if source is not None:
            log = self._files.handoff(source)
        elif logs := latest_logs(self._root, 1):
            log = load(logs[0][1].path, pick="last", config=load_config(self._root))
        else:
            raise HandoverError("no agent log of this project was found: give `source`")
        found = audit(draft, log, judge_for(load_config(self._root)), self._root)
        return {"source": log.name, "verdict": found.verdict, **found.to_json()}

    def handover_resume(self, record: Given | None = None) -> Json:
        """A record's prompt, with what changed in the work tree since. Nothing in the record is run.

        Without `record`, this branch's latest that the user signed off or trusted, and in `unreviewed` what
        was added since. If `trusted` is false, nobody on this machine has vouched for the record.
        """
        from handover_tui.project.work_tree import drift

        filed, branch, warnings = records.records_of(self._root), Branch(self._root), []
        wanted = record is None and load_config(self._root).inject_added
        added = [
            {"id": item.id, "kind": item.label, "text": scrub(item.text), "why": scrub(item.why)}
            for item in (additions_for(branch, filed).fresh if wanted else ())
        ]
        if record is not None:
            checked = self._files.record(record).require_valid(HandoverError)
        else:
            current = records.current(self._root, filed, branch)
            warnings = records.cautions(self._root, current, filed)
            if current is None and not added:
                none = "this branch has no open record that was signed off or trusted on this machine"
                raise HandoverError("\n".join([none, *warnings]))
            if current is None:
                nothing = {"trusted": False, "drifted": False, "drift": [], "prompt": ""}
                return {**nothing, "unreviewed": added, "warnings": warnings}
            checked = records.checked(current)
        found = drift(checked.record, self._root)
        return {
            "trusted": is_trusted(checked.report.payload_hash or ""),
            "drifted": found.drifted,
            "drift": found.changes,
            "prompt": _prompt(checked, drift=[*warnings, *found.lines]),
            "unreviewed": added,
            "warnings": warnings,
        }

    def handover_submit_for_review(self, draft: Given | None = None) -> Json:
        """Put a draft, note or chat in the inbox for a person to review. Don't wait for them.

        Without `draft`, this branch's. Returns what would block the sign-off, for you to mend if you can.
        """
        from handover_tui.review.summary import summarize

        source = self._files.handoff(self._or_own(draft))
        planned, path = with_ids(_unvouched(source.draft)), source.path
        if writer.is_empty(planned):
            raise HandoverError("the draft has no entries or observations: add some")
        for secret, place in locate_secrets(planned).items():
            raise HandoverError(f"{place} holds a secret ({secret.kind}): say where it is kept instead")
        if path is None or not is_project_inbox(path.parent):
            path = prepared_inbox(self._root) / f"{safe_file_name(planned.task.task_id)}-{_unique()}.json"
            save_document(path, draft_to_json(planned), private=True)
        file = File.at(path)
        blockers = summarize(file, self._root, load_config(self._root), "reviewer").blockers if file else ()
        return {"draft": self._files.shown(path), "status": "waiting for review", "blockers": list(blockers)}

    def handover_feedback(self) -> Json:
        """What a person who reviewed your note or draft wants mended in it, as numbered points.

        Mend the file that each names, and then call handover_submit_for_review.
        """
        pending = pending_feedback(self._root)
        return {"feedback": [{"file": name, "points": scrub(text)} for name, text in pending]}

    def _or_own(self, given: Given | None) -> Given:
        if given is not None:
            return given
        if not (path := branch_draft(self._root)).is_file():
            raise HandoverError("this branch has no draft yet: call handover_add, or name one")
        return self._files.shown(path)


class PeerTools(Tools):
    """The four tools that `handoverai` has too, with its keys in their results."""

    def handover_write(
        self,
        draft: Given,
        prior_record: Given | None = None,
        allow_empty: bool = False,
        out: str | None = None,
        budget: int | None = None,
    ) -> Json:
        path = None if out is None else self._files.to_write(out)
        written = self._write(draft, prior_record, allow_empty, path, budget)
        return {
            "checks": written.checked.report.to_json(),
            "record": json.loads(written.assembled.data),
            "writer_report": api.writer_report(written),
        }

    def handover_validate(self, record: Given) -> Json:
        report = super().handover_validate(record)
        lines = [f"The ten checks: {'PASS' if report['ok'] else 'FAIL'}"]
        for result in report["results"]:
            lines.append(f"  [{'ok  ' if result['ok'] else 'FAIL'}] {result['check']}")
            lines += [f"         {message}" for message in result["messages"]]
        return {"ok": report["ok"], "report": report, "summary": "\n".join(lines)}

    def handover_render(  # type: ignore[override]
        self, record: Given, later_input: str | None = None, presentation: Presentation | None = None
    ) -> Json:
        checked = self._files.record(record).require_valid(HandoverError)
        prompt, whole = _prompt(checked, later_input=later_input, presentation=presentation), checked.record
        log = {
            "chars": len(prompt),
            "presentation": {block.block_id: presentation for block in whole.S_stat if presentation},
            "sections": [
                section.title for section in outline.sections(checked, outline.CarriedNote(checked))
            ],
            "transforms": [],
        }
        state = {
            "active_exact_entries": sum(entry.active for entry in whole.entries),
            "checks": checked.report.to_json(),
            "hop_index": whole.task.hop_index,
            "residuals_external": len(whole.S_residual.external),
            "residuals_inline": len(whole.S_residual.inline),
            "resolved_bytes": 0,
            "stat_blocks": [block.block_id for block in whole.S_stat],
            "task_id": whole.task.task_id,
        }
        return {"prompt": prompt, "render_log": log, "state": state}

    def handover_hop(self, record: Given) -> Json:
        draft = hops.next_hop(self._files.record(record))
        note = "The entries were copied. Add only new entries and observations."
        return {"draft": draft_to_json(draft), "note": note, "prior_record_hash": draft.prior_record_hash}


def _prompt(checked: CheckedRecord, **options: Any) -> str:
    return cleared(render_prompt(checked, **options), waivers_of(checked.record))


def _unique() -> str:
    return f"{time.strftime('%m%d-%H%M')}-{os.urandom(3).hex()}"


def _unvouched(draft: Draft) -> Draft:
    """Only a reviewer confirms an entry or waives a finding."""
    entries = [
        entry.but(state="suggested") if entry.state.startswith("confirmed") else entry
        for entry in draft.exact
    ]
    draft = draft.but(exact=entries)
    return draft.but(review=draft.review.but(waivers={})) if draft.review.waivers else draft


def _refusing(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the text of any error but its own."""

    @functools.wraps(tool)
    def call(**arguments: Any) -> Any:
        try:
            return tool(**arguments)
        except Exception as error:
            message = cause_of(error)
            for flag, argument in _FLAG_AS_ARGUMENT.items():
                message = message.replace(flag, argument)
            raise ToolError(visible(mask(_ALTERNATIVE_WITH_FLAG.sub("", message)))) from None

    return call


def build_server(root: Path, *, as_peer: bool = False) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "handover-tui", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = PeerTools(root) if as_peer else Tools(root)
    for name in vars(Tools):
        if name.startswith("handover_"):
            tool = getattr(tools, name)
            hints = ToolAnnotations(
                read_only_hint=name not in _WRITING, destructive_hint=False, open_world_hint=False
            )
            server.add_tool(_refusing(tool), name, description=inspect.getdoc(tool), annotations=hints)
    return server
