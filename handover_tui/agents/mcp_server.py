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
from handover_tui.outputs.note import WORDS, note_of
from handover_tui.outputs.prompt import render_prompt
from handover_tui.project import records
from handover_tui.project.agent_logs import latest_logs
from handover_tui.project.appending import Addition, append, save_document
from handover_tui.project.inbox import File, is_project_inbox, prepared_inbox
from handover_tui.project.trust import is_trusted
from handover_tui.record import hops, writer
from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft, draft_to_json, with_ids
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import locate_secrets, secrets_in
from handover_tui.record.store import STORE_NAME
from handover_tui.sources import Source, load
from handover_tui.stats.model import Presentation
from handover_tui.system.config import load_config
from handover_tui.system.errors import HandoverError, cause_of
from handover_tui.system.folders import safe_file_name
from handover_tui.system.version import __version__
from handover_tui.text.display import one_line, visible
from handover_tui.text.secrets import mask

_INSTRUCTIONS = (
    "Keeps a task's rules, decisions and state across contexts. Record each with handover_add as it happens, "
    "and call handover_submit_for_review when you stop. Paths are relative to the project. Only a person can "
    "sign off."
)
_WRITING = ("handover_write", "handover_add", "handover_submit_for_review")
# Refusals name the command line's flags, which an agent here does not have.
_FLAG_AS_ARGUMENT = {
    "--allow-empty": "set `allow_empty`",
    "--prior": "`prior_record`",
    "--budget N": "in the draft's `budget`",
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

    def handoff(self, given: Given) -> Source:
        path = self.to_read(given) if isinstance(given, str) else None
        return api.source_of(path or given, self.store_for(path), load_config(self.root))


class Tools:
    """What an agent can do. The docstring of each tool is what the agent reads."""

    def __init__(self, root: Path) -> None:
        self._files = ProjectFiles(root)
        self._root = self._files.root
        self._own_name = f"agent-{_unique()}.json"

    def _own_draft(self) -> Path:
        return prepared_inbox(self._root) / self._own_name

    def handover_write(
        self,
        draft: Given,
        prior_record: Given | None = None,
        allow_empty: bool = False,
        out: str | None = None,
    ) -> Json:
        """Seal a draft as an unreviewed record. The tool does all counting and hashing.

        `draft` is the path of a draft, note or log, or an object like {"task": {"task_id": "…", "goal": "…"},
        "exact": [{"kind": "constraint", "statement": "…", "source_ref": "…"}], "observations": [{"role":
        "next_action", "reason": "mandatory", "content": "…"}]}. The entries of `prior_record` are carried on.
        `out` is a new .json file to save it in. Prefer that to copying a record, which breaks its hash.
        """
        source = self._files.handoff(draft)
        path = None if out is None else self._files.to_write(out)
        prior = None if prior_record is None else self._files.record(prior_record)
        written = api.write_record(
            replace(source, draft=_unvouched(source.draft)),
            path,
            api.Adjustments(prior, judge_for(load_config(self._root))),
            store=self._files.store_for(path),
            allow_empty=allow_empty,
            replace=False,
        )
        record = json.loads(written.assembled.data)
        where = {"path": self._files.shown(path)} if path else {"record": record}
        return {"ok": True, **where, "budget": record["budget"], "left_out": written.plan.left_out}

    def handover_validate(self, record: Given) -> Json:
        """Run the ten checks on a record, given as a path or an object."""
        return self._files.record(record).report.to_json()

    def handover_render(
        self, record: Given, later_input: str | None = None, presentation: Presentation | None = None
    ) -> str:
        """A record as the next agent's prompt. `later_input` is the next request, placed after it."""
        checked = self._files.record(record).require_valid(HandoverError)
        return render_prompt(checked, later_input=later_input, presentation=presentation)

    def handover_hop(self, record: Given) -> Json:
        """The next hop's draft, with the record's entries copied.

        Add to it, and pass it to handover_write with the record as `prior_record`. To change an entry, add
        a new one with "supersedes": ["its id"].
        """
        return draft_to_json(hops.next_hop(self._files.record(record)))

    def handover_add(
        self,
        kind: str,
        text: str,
        source: str | None = None,
        why: str | None = None,
        blocking: bool = False,
        draft: str | None = None,
    ) -> Json:
        """Record one thing as the work goes. Give a user's rule in their exact words.

        `kind` is goal, prohibition, constraint, permission, decision, rejected_option, open_issue, promise,
        next_action, status, test_state, artefact or unresolved_error. `source` is where it was said or seen.
        `why` is a decision's reason, or a failed attempt's outcome. `draft` is a .json path; without it,
        this session's draft in the inbox.
        """
        addition = Addition(kind, text, source, why, blocking)
        for secret in secrets_in(addition.item())[:1]:
            raise HandoverError(f"that holds a secret ({secret.kind}): say where it is kept instead")
        path = self._own_draft() if draft is None else self._files.to_write(draft)
        task_id = self._root.name if draft is None else None
        item = append(path, addition, load_config(self._root), task_id=task_id)
        return {"id": item.id, "draft": self._files.shown(path)}

    def handover_note(self, handoff: Given | None = None, words: int = WORDS) -> str:
        """A short escalation note for a person, from a draft, record, note or chat.

        Without `handoff`, from this session's draft.
        """
        if words < 1:
            raise HandoverError("`words` must be 1 or more")
        source = self._files.handoff(self._or_own(handoff))
        return note_of(source.record or source.draft, words).text

    def handover_audit(self, handoff: Given | None = None, source: str | None = None) -> Json:
        """What a handoff missed, weakened or invented, against the log that it was written from.

        Without `handoff`, this session's draft. Without `source`, the latest agent log of this project.
        """
        from handover_tui.compare.audit import audit

        draft = self._files.handoff(self._or_own(handoff)).draft
        if source is not None:
            log = self._files.handoff(source)
        elif logs := latest_logs(self._root, 1):
            log = load(logs[0][1].path, pick="last", config=load_config(self._root))
        else:
            raise HandoverError("no agent log of this project was found: give `source`")
        return {"source": log.name, **audit(draft, log).to_json()}

    def handover_resume(self, record: Given | None = None) -> Json:
        """A record's prompt, with what changed in the work tree since. Nothing in the record is run.

        Without `record`, the project's latest that the user signed off or trusted. If `trusted` is false,
        nobody on this machine has vouched for the record, whatever it says.
        """
        from handover_tui.project.work_tree import drift

        if record is not None:
            checked = self._files.record(record).require_valid(HandoverError)
        elif current := records.current(self._root, records.records_of(self._root)):
            checked = records.checked(current)
        else:
            raise HandoverError(
                "this project has no open record that was signed off or trusted on this machine"
            )
        found = drift(checked.record, self._root)
        return {
            "trusted": is_trusted(checked.report.payload_hash or ""),
            "drifted": found.drifted,
            "drift": found.changes,
            "prompt": render_prompt(checked, drift=found.lines),
        }

    def handover_submit_for_review(self, draft: Given | None = None) -> Json:
        """Put a draft, note or chat in the inbox for a person to review. Don't wait for them.

        Without `draft`, this session's. Returns what would block the sign-off, for you to mend if you can.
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

    def _or_own(self, given: Given | None) -> Given:
        if given is None and not self._own_draft().is_file():
            raise HandoverError("this session has no draft yet: call handover_add, or name one")
        return self._files.shown(self._own_draft()) if given is None else given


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


def build_server(root: Path) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "handover-tui", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(root)
    for name in vars(Tools):
        if name.startswith("handover_"):
            tool = getattr(tools, name)
            hints = ToolAnnotations(
                read_only_hint=name not in _WRITING, destructive_hint=False, open_world_hint=False
            )
            server.add_tool(_refusing(tool), name, description=inspect.getdoc(tool), annotations=hints)
    return server
