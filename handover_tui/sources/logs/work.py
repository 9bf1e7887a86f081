"""What an agent's tool calls did: failures, changed files, tests, commits and to-dos."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from handover_tui.sources.items import Items, clipped, ends_of
from handover_tui.sources.readers.base import Reading, gist, identifier, string, tables
from handover_tui.sources.turns import Turn
from handover_tui.text.display import counted
from handover_tui.text.secrets import Secret, find_secrets, labelled_lines

_EDITORS = frozenset((
    "edit", "multiedit", "write", "notebookedit", "write_file", "replace", "edit_file", "create_file",
    "search_replace", "apply_patch", "patch", "str_replace_editor", "str_replace_based_edit_tool",
    "strreplace", "applypatch", "editnotebook", "create", "delete",
))  # fmt: skip
_LOOKERS = frozenset((
    "read", "grep", "glob", "ls", "list", "read_file", "read_many_files", "list_directory",
    "search_file_content", "view", "readfile", "rg",
))  # fmt: skip
_PLANNERS = frozenset(("todowrite", "todo_write", "write_todos", "update_plan"))
_NOTED = _PLANNERS | {"taskcreate", "taskupdate", "pr-link", "undo"}
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: ([^\n]+)", re.MULTILINE)
_COMMITTED = re.compile(r"^\[[^\s\]]{1,200}(?: \(root-commit\))? ([0-9a-f]{7,40})\] ([^\n]*)", re.MULTILINE)
_STEP_END = re.compile(r"&&|;|\n")
_TESTS_FAILED = re.compile(
    r"\n(?:FAIL\b|--- FAIL|FAILED\b|not ok )|\b[1-9]\d{0,6} (?:failed|failing|failures?)\b|"
    r"test result: FAILED"
)
_TEST_COUNT = re.compile(r"\b\d{1,7} (?:passed|failed|passing|failing|tests?|examples)\b")
_ERROR_LINE = re.compile(
    r"(?i)error|fail|fatal|panic|exception|denied|not found|no such|"
    r"cannot|can't|unable|refused|undefined|timed out"
)
_FRAMING = re.compile(
    r"(?i)exit code:? -?\d+$|command: |chunk id|wall time|process (?:exited|group)|original token|output:$|"
    r"directory: |error: \(none\)|signal: |background pids|traceback \(most"
)
_TEST_COMMAND = re.compile(
    r"(?:\S+=\S+ )*(?:timeout \d+ |time |(?:uv|poetry|pdm|pipenv|hatch) run |npx |pnpm exec |bundle exec "
    r"|\S*python[\d.]* -m )*\S*(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum"
    r"|bats|(?:go|cargo|npm|pnpm|yarn|bun|deno|make|just|mise|task|mvn|gradlew?|dotnet|swift|mix|rake"
    r"|rails|flutter|playwright|zig build|manage\.py)(?: run| -\S+)* (?:test|nextest)\S*)(?![^\W_])"
)
# These exit 1 when they merely find nothing, and looking for a missing file is no attempt at anything.
_LOOKING = re.compile(
    r"(?:grep|rg|ag|find|fd|ls|cat|head|tail|sed -n|nl|wc|which|command -v|type|test|\[|diff|stat|pgrep|echo"
    r"|git (?:diff|grep|show|log|blame))(?![^\W_])"
)
# The hosts' messages for an agent's slips with its tools.
_SLIP = re.compile(
    r"(?i)sibling tool call errored|has not been read yet|string to replace not found|modified since read"
    r"|inputvalidationerror|found \d+ matches of the string|no changes to make|exceeds maximum allowed"
    r"|apply_patch verification failed|(?:interrupted|aborted) by user"
)
_MOST_MENDED, _MOST_FILES, _MOST_COMMITS, _MOST_TODOS = 10, 25, 5, 15
_MOST_TRACKED = 500
_MOST_RETRIED = 20
_SEARCHED_WHOLE = 2_000_000
"""Past so many characters of output, only calls that name settings have theirs searched for secrets."""
_SETTINGS = re.compile(r"env|conf|setting|secret|cred|token|pass|key|auth|vault|json|ya?ml|toml|\.ini")
_CONFLICTING = frozenset(("merge", "rebase", "pull", "cherry-pick", "revert", "stash"))


@dataclass(eq=False)
class Failure:
    what: str
    result: Turn
    at: int
    """Its position among the log's turns."""
    is_test: bool
    times: int = 1
    fixed_at: str = ""
    remark: Turn | None = None
    """What the agent said next."""
    remark_at: int = 0

    @property
    def error(self) -> str:
        line = _error_line(self.result.text)
        return f"{line} ({self.times} times)" if self.times > 1 else line

    def turns(self) -> list[Turn]:
        """The call and its error, without the rest of the output."""
        call = Turn("agent", clipped(self.what, 200), self.result.ref, "call", self.result.tool)
        return [call, self.result._replace(text=self.error)]


def changed_paths(turn: Turn) -> list[str]:
    """The files that a call of an editing tool, or its result, is about."""
    arguments = turn.arguments
    if turn.tool.lower() not in _EDITORS or arguments.get("command") == "view":
        return []
    for key in _PATH_KEYS:
        if path := string(arguments.get(key)):
            return [path]
    listed = arguments.get("paths")
    patch = string(arguments.get("input") or arguments.get("patchText") or arguments.get("patch"))
    return list(map(string, listed)) if type(listed) is list else _PATCHED.findall(patch)


def is_test_run(turn: Turn) -> bool:
    """Whether a call, or its result, is of a command that runs tests."""
    is_command = "command" in turn.arguments or "cmd" in turn.arguments
    return is_command and bool(_parsed(gist(turn.arguments)[:2000])[1])


class Work:
    def __init__(self) -> None:
        self._failures: dict[tuple[str, str], Failure] = {}
        self._files: dict[str, str] = {}
        self._commits: dict[str, tuple[str, str]] = {}
        self._links: dict[str, str] = {}
        self._todos: dict[str, tuple[str, str, str]] = {}
        """Each to-do's text, status and source."""
        self._test: tuple[str, Turn] | None = None
        self._edited_since_test = False
        self._unremarked: list[Failure] = []
        self._recent: deque[tuple[frozenset[str], Failure]] = deque(maxlen=_MOST_RETRIED)
        """The latest commands that failed, each with the words of its last step."""
        self._failed_tests: dict[str, set[str]] = {}
        self._at = 0
        self.secrets: list[Secret] = []
        """Those that an output labels, which may be repeated bare, and those in a failure that was cut."""
        self._searched: set[str] = set()
        self._output_size = 0

    def hear(self, remark: Turn, at: int) -> None:
        while self._unremarked:
            failure = self._unremarked.pop()
            failure.remark, failure.remark_at = remark, at

    def see(self, result: Turn, at: int) -> None:
        self._at = at
        self._output_size += len(result.text)
        if self._output_size < _SEARCHED_WHOLE or _names_settings(gist(result.arguments)[:200]):
            self._note_secrets(result.text)
        tool, arguments = result.tool.lower(), result.arguments
        if tool in _LOOKERS and not (result.failed and "denied" in result.text[:300].lower()):
            return
        if tool in _EDITORS:
            self._edit(result)
        elif "command" in arguments or "cmd" in arguments:
            self._command(result)
        elif result.failed or self._failures:
            self._outcome(result, result.tool, f"{result.tool} {gist(arguments)[:400]}".strip())
        if tool in _NOTED and not result.failed:
            self._note(tool, result)

    def _note_secrets(self, output: str) -> None:
        for line in labelled_lines(output):
            if line not in self._searched:
                self._searched.add(line)
                self.secrets += find_secrets(line)

    def _note(self, tool: str, result: Turn) -> None:
        arguments = result.arguments
        if tool in _PLANNERS and arguments.get("merge") is True:
            for each in tables(arguments.get("todos")):
                text = string(each.get("content")) or self._todos.get(identifier(each.get("id")), ("",))[0]
                self._todos[identifier(each.get("id"))] = (text, string(each.get("status")), result.ref)
        elif tool in _PLANNERS:
            self._todos = {
                identifier(each.get("id")) or str(index): (
                    string(each.get("content") or each.get("step") or each.get("description")),
                    string(each.get("status")),
                    result.ref,
                )
                for index, each in enumerate(tables(arguments.get("todos") or arguments.get("plan")))
            }
        elif tool == "taskcreate":
            number = re.search(r"#(\d+)", result.text[:100])
            key = number[1] if number else str(len(self._todos) + 1)
            self._todos[key] = (string(arguments.get("subject")), "pending", result.ref)
        elif tool == "taskupdate" and (key := identifier(arguments.get("taskId"))) in self._todos:
            text, status, ref = self._todos[key]
            self._todos[key] = (
                string(arguments.get("subject")) or text,
                string(arguments.get("status")) or status,
                ref,
            )
        elif tool == "pr-link" and result.text:
            self._links[result.text] = result.ref
        elif tool == "undo":
            self._commits.pop(result.text.partition(" ")[0], None)

    def _edit(self, result: Turn) -> None:
        for path in changed_paths(result):
            self._outcome(result, "edit", f"edit {path}")
            if not result.failed:
                self._files.pop(path, None)
                self._files[path] = result.ref
                self._edited_since_test = True

    def _command(self, result: Turn) -> None:
        command = gist(result.arguments)[:2000]
        steps, test, only_looks = _parsed(command)
        if "commit" in command:
            for sha, subject in _COMMITTED.findall(result.text[:20_000]):
                self._commits[sha] = (subject, result.ref)
        if test:
            # A pipe into `tail` hides the exit code.
            if not result.failed and _reports_failed_tests(f"\n{result.text[-3000:]}"):
                result = result._replace(failed=True)
            self._test, self._edited_since_test = (test, result), False
            if result.outcome == "done":
                self._pass_narrower_runs(test, result.ref)
            self._outcome(result, "test", test)
        elif not only_looks:
            self._outcome(result, "shell", steps)
        if self._recent and not only_looks and result.outcome == "done":
            self._pass_retried(steps, result.ref)

    def _pass_retried(self, command: str, ref: str) -> None:
        """A command that works mends one like it that failed: it was mistyped, or the cause is gone."""
        for step in map(_words, command.split(" && ")[:20]):
            for entry in [entry for entry in self._recent if _is_retry(entry[0], step)]:
                self._recent.remove(entry)
                entry[1].fixed_at = entry[1].fixed_at or ref

    def _pass_narrower_runs(self, test: str, ref: str) -> None:
        words = {word for word in test.split() if word not in ("./...", ".") and not word.startswith("-")}
        for what in [what for what, asked in self._failed_tests.items() if words <= asked]:
            del self._failed_tests[what]
            if failure := self._failures.get(("test", what)):
                failure.fixed_at = ref

    def _outcome(self, result: Turn, group: str, what: str) -> None:
        key = (group, what)
        if not result.failed:
            if key in self._failures and not self._failures[key].fixed_at and result.outcome == "done":
                self._failures[key].fixed_at = result.ref
        elif what and result.outcome == "failed" and not _SLIP.search(result.text, 0, 200):
            earlier = self._failures.pop(key, None)
            kept = ends_of(result.text)
            if kept is not result.text:
                self.secrets += find_secrets(result.text[: len(kept)]) + find_secrets(
                    result.text[-len(kept) :]
                )
            result = result._replace(text=kept, arguments={})
            failure = Failure(what, result, self._at, group == "test", earlier.times + 1 if earlier else 1)
            self._failures[key] = failure
            self._unremarked = [*self._unremarked[-_MOST_RETRIED:], failure]
            if group == "test":
                self._failed_tests[what] = set(what.split())
            elif group == "shell":
                self._recent.append((_words(what.rpartition(" && ")[2]), failure))
            if len(self._failures) > _MOST_TRACKED:
                self._failed_tests.pop(self._failures.pop(next(iter(self._failures))).what, None)

    def standing_failures(self) -> list[Failure]:
        """The calls that failed and did not work later, the latest first."""
        return [failure for failure in reversed(self._failures.values()) if not failure.fixed_at]

    def quotable(self) -> Iterator[str]:
        """The whole texts from which a draft takes parts."""
        for failure in [
            *self.standing_failures()[:_MOST_MENDED],
            *list(self._failures.values())[-_MOST_MENDED:],
        ]:
            yield from (failure.what, failure.result.text)
        if self._test:
            yield from (self._test[0], ends_of(self._test[1].text))
        yield from (subject for subject, _ in list(self._commits.values())[-_MOST_COMMITS:])
        yield from (text for text, _, _ in self._todos.values())
        yield from self._links

    def add_failure_history(self, items: Items) -> None:
        latest = list(self._failures.values())[-_MOST_MENDED:]
        lines = [
            f"{clipped(each.what, 120)} failed ({each.error}), "
            + (f"then worked at {each.fixed_at}" if each.fixed_at else "and did not work later")
            for each in latest
        ]
        if any(each.fixed_at for each in latest) or len(latest) > 1:
            items.background("\n".join(lines), latest[-1].result.ref, "the latest calls that failed")

    def add_next_actions(self, items: Items) -> bool:
        waiting = [
            todo for todo in self._todos.values() if todo[0].strip() and todo[1] in ("pending", "in_progress")
        ]
        for text, _, ref in sorted(waiting, key=lambda todo: todo[1] != "in_progress")[:_MOST_TODOS]:
            items.fact("next_action", clipped(text, 300), ref)
        if rest := waiting[_MOST_TODOS:]:
            items.background(
                "All open to-dos:\n" + ends_of("\n".join(todo[0] for todo in waiting)), rest[0][2]
            )
        return bool(waiting)

    def add_state(self, items: Items, reading: Reading) -> None:
        for sha, (subject, ref) in list(reversed(self._commits.items()))[:_MOST_COMMITS]:
            items.fact("status", f"Committed {sha}: {clipped(subject, 120)}", ref)
        for text, _, ref in [todo for todo in self._todos.values() if todo[1] == "completed"][-5:]:
            items.fact("status", f"Done: {clipped(text, 200)}", ref)
        if self._test:
            items.fact("test_state", self._test_state(*self._test), self._test[1].ref)
        for link, ref in list(self._links.items())[-3:]:
            items.fact("artefact", clipped(link, 200), ref)
        files = [(_relative(path, reading.folder), ref) for path, ref in reversed(self._files.items())]
        for path, ref in files[:_MOST_FILES]:
            items.fact("artefact", clipped(path, 200), ref)
        if rest := files[_MOST_FILES:]:
            listing = ends_of("\n".join(path for path, _ in rest))
            items.background(f"{counted(len(rest), 'more file')} changed:\n{listing}", rest[0][1])

    def _test_state(self, command: str, result: Turn) -> str:
        lines = result.text[-3000:].split("\n")
        detail = next(
            (clipped(line.strip("= "), 100) for line in reversed(lines) if _TEST_COUNT.search(line)), ""
        )
        detail = detail or (_error_line(result.text) if result.failed else "")
        ending = {
            "done": "passed",
            "failed": "failed",
            "unknown": "was run, but the log does not show how it ended",
        }
        state = f"`{clipped(command, 160)}` {ending[result.outcome]}"
        if detail and result.outcome != "unknown":
            state += f": {detail}"
        return f"{state}; files were edited after that" if self._edited_since_test else state


@lru_cache(maxsize=1024)
def _names_settings(call: str) -> bool:
    return bool(_SETTINGS.search(call.lower()))


@lru_cache(maxsize=1024)
def _words(step: str) -> frozenset[str]:
    """A command's words, without its flags, folders and version numbers."""
    words = [word.strip("'\"").rpartition("/")[2] for word in step[:300].split() if not word.startswith("-")]
    return frozenset([words[0].rstrip("0123456789."), *words[1:]] if words else [])


def _is_retry(failed: frozenset[str], worked: frozenset[str]) -> bool:
    if "git" in failed and "git" in worked:
        # A conflict ends with a commit, or with the same command told to go on.
        if failed & _CONFLICTING and (failed & worked & _CONFLICTING or "commit" in worked):
            return True
        if failed & worked & {"commit", "push"}:
            return True
    shared = len(failed & worked)
    return shared > 0.6 * (len(failed) + len(worked) - shared)


def _reports_failed_tests(output: str) -> bool:
    return ("FAIL" in output or " fail" in output or "not ok" in output) and bool(
        _TESTS_FAILED.search(output)
    )


@lru_cache(maxsize=1024)
def _parsed(command: str) -> tuple[str, str, bool]:
    """The command without its `cd`s and pipes, the step that runs tests, and whether it only looks."""
    script = command.partition("<<")[0]
    steps = [step.partition(" |")[0].replace("2>&1", "").strip() for step in _STEP_END.split(script)]
    steps = [step for step in steps if step and not step.startswith(("cd ", "#"))]
    test = next((step for step in steps if _TEST_COMMAND.match(step[:200])), "")
    plain = " && ".join(steps) if "\n" not in command else command
    return plain, test, all(map(_LOOKING.match, steps))


def _error_line(output: str) -> str:
    text = ends_of(output, 8000).replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    everything = [
        line for line in map(str.strip, re.sub(r"\x1b\[[\d;]{0,20}m", "", text).split("\n")) if line
    ]
    lines = [line for line in everything if not _FRAMING.match(line)]
    if "Traceback (most recent call last)" in text:  # Python names the error last.
        lines.reverse()
    telling = next((line for line in lines if _ERROR_LINE.search(line) and len(line.split()) > 1), "")
    exited = [line for line in everything if "code" in line.lower()]
    return clipped(telling or (lines or exited or ["failed without output"])[-1], 200)


def _relative(path: str, folder: str) -> str:
    inside = folder and path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("/", "\\")
    return path[len(folder) + 1 :] if inside else path
