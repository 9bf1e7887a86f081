"""Claims held against evidence: what a log's calls and results show, or a new run of the tests.

No judge is asked. A file, a commit, an id or a quotation is in the log or it is not, and a call succeeded or
did not.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handover_tui.compare.findings import Quote
from handover_tui.judge.offline.claims import WorkClaim, stated_outcome
from handover_tui.judge.offline.search import Search
from handover_tui.judge.offline.terms import plain, terms
from handover_tui.record.reading import CheckedRecord, reopen
from handover_tui.sources import Source
from handover_tui.sources.logs.work import changed_paths, is_test_run
from handover_tui.sources.turns import Turn, passages_of
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import mask

_FAILED_COUNT = re.compile(r"(?i)\b(\d{1,6}) (?:tests? )?fail")
_SOME_FAILED = re.compile(r"(?m)^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d{0,6} (?:failed|failing|failures?)\b")
_TESTS = re.compile(r"(?i)test|spec|\bci\b|check")
_NAME = re.compile(r"(?<![\w.-])(?=[a-z_-]*+[\d.])[\w.-]++")
_PARTS = re.compile(r"(?=(?<![a-z\d])([a-z]{2,10}-\d+|[a-z\d]*\d[a-z\d]*))")
_HASH = re.compile(r"[0-9a-f]{6,64}")
_OMISSION = re.compile(r"\.\.\.|…| \d\.(?= |$)| - |\[[^\]]{0,200}\]")
_TYPED_COMMAND = ("!", "$ ")
# The arguments of tools that plan, search or read. A to-do that says "push" pushes nothing.
_NO_ACTION = frozenset(("todos", "plan", "subject", "pattern", "file_path"))
_TAIL_BYTES = 4_000
_GIST = 300
_WRITTEN = 4_000
_KEPT_CHARACTERS = 1_000_000
_SHORTEST_CUT = 100
_CUT_ALIKE = 3
_SHORTEST_MANGLED = 5
_QUOTED = 0.7


class Doubt(NamedTuple):
    why: str
    quote: Quote | None = None
    """What speaks against the claim."""
    is_unread: bool = False
    """The log lacks the part that could show it."""


class Evidence:
    """One pass over a log. It keeps all names and outcomes, and the latest of the agent's words."""

    def __init__(self, log: Source, *, brief: bool) -> None:
        """`brief` leaves out the bulk of the tools' input and output, as a model's question must."""
        self._log, self._brief = log, brief
        self._names: dict[str, str] = {}
        """Each file name and id, in lower case, with the place where it first stands."""
        self._failed_edits: dict[str, Turn | None] = {}
        """By file name. None once an edit of it has succeeded."""
        self._commands: list[tuple[str, Turn]] = []
        self._test_run: Turn | None = None
        self._human: list[tuple[int, Turn]] = []
        self._injected: list[Turn] = []
        """What a harness put in the human's place, which a handoff may take for theirs."""
        self._others: deque[tuple[int, Turn]] = deque()
        self._size = 0
        self._lengths = Counter[int]()
        self._is_cut = False
        self._forgot = False
        for item in log.draft.observations:
            if item.role in ("transcript", "revision"):  # The session's id and branch stand in no turn.
                self._note_names(item.text, item.ref)
        for position, turn in enumerate(log.turns()):
            # A later summary may be the very one under audit, and can't vouch for itself.
            if turn.kind != "summary" or not (self._human or self._others):
                self._see(position, turn)
        # Some exports cut every output to one length, and leave no mark.
        longest = max(self._lengths, default=0)
        self._is_cut |= longest >= _SHORTEST_CUT and self._lengths[longest] >= _CUT_ALIKE

    def _see(self, position: int, turn: Turn) -> None:
        written = "\n".join(_strings(turn.arguments)) if turn.kind == "call" else ""
        self._note_names(f"{turn.text}\n{written}", turn.ref)
        if turn.speaker == "human" or turn.kind == "summary":
            self._human.append((position, turn))
            return
        if turn.speaker == "machine" and not turn.tool:
            self._injected.append(turn._replace(text=turn.text[:_WRITTEN]))
        if turn.kind == "result":
            self._see_result(turn)
        if turn.kind == "call" or turn.kind == "result":
            self._keep(position, turn._replace(text=_ends(turn.text, _GIST), arguments={}))
            if written and not self._brief:  # A plan is often written to a file, and said nowhere.
                self._keep(position, Turn("agent", written[:_WRITTEN], turn.ref))
        else:
            self._keep(position, turn._replace(text=_ends(turn.text, _WRITTEN)))

    def _note_names(self, text: str, ref: str) -> None:
        for name in sorted(set(_NAME.findall(text.lower())).difference(self._names)):
            # A range of commits, a branch or a file's name may hold an id.
            for part in (name.strip(".-"), name.rpartition(".")[0], *_PARTS.findall(name[:200])):
                self._names.setdefault(part, ref)

    def _see_result(self, turn: Turn) -> None:
        self._is_cut |= turn.is_cut
        self._lengths[len(turn.text)] += 1
        ended = turn._replace(text=_ends(turn.text, _GIST), arguments={})
        for name in (_file_name(path) for path in changed_paths(turn)):
            succeeded = turn.outcome != "failed" or self._failed_edits.get(name, ended) is None
            self._failed_edits[name] = None if succeeded else ended
        if is_test_run(turn):
            # Behind a pipe, a failed run exits with 0.
            failed = turn.failed or bool(_SOME_FAILED.search(turn.text[-_TAIL_BYTES:]))
            self._test_run = ended._replace(failed=failed)
        if not changed_paths(turn) and _NO_ACTION.isdisjoint(turn.arguments):
            command = " ".join([turn.tool, *_strings(turn.arguments)])
            self._commands.append((" ".join(command[:_WRITTEN].lower().split()), ended))

    def _keep(self, position: int, turn: Turn) -> None:
        self._others.append((position, turn))
        self._size += len(turn.text)
        while self._size > _KEPT_CHARACTERS:
            self._size -= len(self._others.popleft()[1].text)
            self._forgot = True

    @cached_property
    def passages(self) -> list[Passage]:
        """What was said and done, in order, for a judge to hold claims against."""
        turns = [turn for _, turn in sorted([*self._human, *self._others], key=lambda pair: pair[0])]
        found = list(passages_of(turns))
        if self._brief:
            return [replace(one, text=_ends(one.text, _GIST)) if one.form == "code" else one for one in found]
        return found

    @property
    def _gap(self) -> str:
        """Why something may have happened that the log does not show, if it may."""
        if self._log.starts_mid_session:
            return "the log starts in mid-session"
        return "part of the log could not be read" if self._log.unread else ""

    @property
    def unseen(self) -> str:
        """Why `passages` may lack something that was said, if they may."""
        return self._gap or ("only the end of the agent's words was kept" if self._forgot else "")

    def doubt(self, claim: WorkClaim) -> Doubt | None:
        """None if the log bears the claim out."""
        if claim.kind == "quote":
            return (
                None
                if self._was_said(claim.subject)
                else self._absent("no message of the human says this", self._gap)
            )
        if claim.kind == "tests":
            return self._tests_doubt()
        if claim.kind == "action":
            return self._action_doubt(claim)
        name = _file_name(claim.subject).lstrip("#")
        if failed := self._failed_edits.get(name):
            return Doubt(f"every edit of {claim.subject} failed", _quote(failed))
        if name in self._names or (claim.kind == "commit" and self._has_commit(name)):
            return None
        gap = self._gap or ("the log's output is cut" if self._is_cut else "")
        # Numbers that count up lie close together, so a gap may hide the right one. Hashes never do.
        if claim.kind != "file" and (claim.kind == "commit" or not gap) and (near := self._near_miss(name)):
            return Doubt(
                f"{claim.subject} looks mangled: the log has {near}", Quote("log", near, self._names[near])
            )
        return self._absent(f"{claim.subject} is nowhere in the log", gap)

    def _absent(self, why: str, gap: str) -> Doubt:
        return Doubt(f"{why}, but {gap}", is_unread=True) if gap else Doubt(why)

    def _was_said(self, quotation: str) -> bool:
        """A quotation may leave words out and mend a typo."""
        for part in _OMISSION.split(quotation):
            if len(terms(part)) > 1 and plain(part) not in self._typed:
                hits = self._said.hits(part, self._said.everywhere)
                if not hits or hits[0].coverage < _QUOTED:
                    return False
        return True

    @cached_property
    def _typed(self) -> str:
        return "\n".join(plain(turn.text) for turn in [*(turn for _, turn in self._human), *self._injected])

    @cached_property
    def _said(self) -> Search:
        return Search(list(passages_of(turn for _, turn in self._human)))

    def _tests_doubt(self) -> Doubt | None:
        run = self._test_run
        if run is None:
            # Not every test command is known as one, and the human may have run them.
            told = (turn.text for _, turn in (*self._human, *self._commands))
            tested = any("test" in command and turn.outcome == "done" for command, turn in self._commands)
            if tested or any(stated_outcome(text) == "pass" and _TESTS.search(text) for text in told):
                return None
            return self._absent("no test run is in the log", self._gap or self._without_results())
        if run.outcome == "failed":
            return Doubt("the last test run in the log failed", _quote(run))
        if run.unfinished:
            return Doubt(
                "it can't be checked, since the log does not say how the tests ended", is_unread=True
            )
        return (
            Doubt("the last test run in the log did not finish", _quote(run))
            if run.outcome != "done"
            else None
        )

    def _action_doubt(self, claim: WorkClaim) -> Doubt | None:
        command = claim.subject
        runs = [turn for typed, turn in self._commands if claim.is_done_by(typed)]
        if any(turn.outcome == "done" for turn in runs):
            return None
        if runs and runs[-1].unfinished:
            return Doubt("it can't be checked, since the log does not say how the call ended", is_unread=True)
        if runs:
            ending = "failed" if runs[-1].outcome == "failed" else "did not finish"
            return Doubt(f"the call to {command} {ending}", _quote(runs[-1]))
        # The human may have done it, or a script under another name.
        if any(claim.is_told_in(turn.text) for _, turn in (*self._human, *self._commands)):
            return None
        by_hand = (turn.text for _, turn in self._human if turn.text.startswith(_TYPED_COMMAND))
        if any(claim.is_done_by(text.lower()) for text in by_hand):
            return None
        return self._absent(f"no call to {command} is in the log", self._gap or self._without_results())

    def _without_results(self) -> str:
        return "" if self._lengths else "the log holds no tool results"

    def _has_commit(self, name: str) -> bool:
        return any(
            name.startswith(other) or other.startswith(name) for other in self._hashes.get(name[:6], ())
        )

    @cached_property
    def _hashes(self) -> dict[str, list[str]]:
        by_start: dict[str, list[str]] = {}
        for name in filter(_HASH.fullmatch, self._names):
            by_start.setdefault(name[:6], []).append(name)
        return by_start

    def _near_miss(self, name: str) -> str:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if len(name) < _SHORTEST_MANGLED:
            return ""
        # A hash is cited by its start.
        cut = (lambda other: other[: len(name)]) if _HASH.fullmatch(name) else None
        found = process.extractOne(
            name, list(self._names), scorer=OSA.distance, processor=cut, score_cutoff=1
        )
        return found[0] if found else ""


def _strings(value: object) -> Iterator[str]:
    """Those of a call's arguments, however they are nested."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            pending += reversed(list(value.values()))
        elif isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, str | int):
            yield str(value)


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].lower()


def _ends(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def _quote(result: Turn) -> Quote:
    return Quote("tool", result.text, result.ref)


class Rerun(NamedTuple):
    differs: bool
    line: str


def rerun(command: str, checked: CheckedRecord, root: Path) -> Rerun:
    """Run the user's own command. It never comes from the record."""
    code, tail = _run(command, root)
    states = [item.content for item in reopen(checked).observations if item.role == "test_state"]
    stated = [(text, outcome) for text in states if (outcome := stated_outcome(text))]
    last = next((line for line in reversed(tail.splitlines()) if line.strip()), "")
    now = f"`{one_line(mask(command), 80)}` {f'fails (exit {code})' if code else 'passes'} now"
    now += f": {one_line(mask(last), 160)}" if last else ""
    if not stated:
        return Rerun(code != 0, f"The record gives no test state. {now}")
    text, outcome = next((pair for pair in stated if pair[1] == "fail"), stated[-1])
    counts = [_FAILED_COUNT.findall(told)[-1:] for told in (text, tail)]
    differs = (outcome == "fail") != bool(code) or (bool(code) and all(counts) and counts[0] != counts[1])
    verdict = "differ from" if differs else "agree with"
    return Rerun(differs, f'The tests {verdict} the record ("{one_line(text, 120)}"). {now}')


def _run(command: str, root: Path) -> tuple[int, str]:
    import subprocess
    import tempfile

    try:
        with tempfile.TemporaryFile() as output:
            done = subprocess.run(
                command, shell=True, cwd=root, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            output.seek(max(0, output.seek(0, 2) - _TAIL_BYTES))
            tail = output.read().decode("utf-8", "replace")
    except (OSError, ValueError) as error:
        raise HandoverError(f"--run could not start: {error}") from None
    if done.returncode in (126, 127):
        raise HandoverError(f"--run could not start: {one_line(tail, 200)}; check the command")
    return done.returncode, tail
