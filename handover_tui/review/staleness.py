"""Signs that a note is out of date, or at odds with itself."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from handover_tui.compare.findings import Finding, Quote
from handover_tui.judge.offline.staleness import DoneReports
from handover_tui.project.work_tree import WorkTree
from handover_tui.record.draft import DraftEntry, Item, ReviewLog
from handover_tui.review.source_text import SourceText, holds, short_hash
from handover_tui.system.git import git
from handover_tui.text.display import counted, one_line

_MOST_ROWS = 10
_MOST_ASKED = 40
_COMMIT = re.compile(r"(?<![\w#/-])(?=[a-f]*\d)[0-9a-f]{7,40}(?![\w-])")
_BRANCH = re.compile(r"(?i)\bbranch\b[\s:|*=]{1,8}(?:is )?[`'\"]?([\w][\w./-]{0,100}\w)")


class Staleness:
    """The findings about one source. What depends on the source alone is worked out once."""

    def __init__(self, source: SourceText, root: Path, path: Path | None) -> None:
        self.source, self._root, self._path = source, root, path

    def findings(self, items: Mapping[int, Item], log: ReviewLog) -> list[Finding]:
        """Safe to call from another thread."""

        def stands(finding: Finding) -> bool:
            """Whoever has edited or deleted one of its passages has dealt with it."""
            return not any(
                holds(log.deleted, at) or self.source.own_splices(at, log.splices) for at in finding.passages
            )

        found = [*self._done_already(items)] if self.source.genre != "support" else []
        found += self._contradictions(log.judge)
        found += self._behind if self.source.genre == "note" else []
        return list(filter(stands, found))[:_MOST_ROWS]

    @cached_property
    def _reports(self) -> DoneReports:
        return DoneReports(self.source.passages)

    def _done_already(self, items: Mapping[int, Item]) -> Iterator[Finding]:
        passages = self.source.passages
        for key, item in items.items():
            if isinstance(item, DraftEntry):
                what = "open issue" if item.kind == "open_issue" and item.active else ""
            else:
                what = "next step" if item.role == "next_action" else ""
            if not (what and item.in_note and item.passages):
                continue
            words = " ".join(passages[position].text for position in item.passages)
            if report := self._reports.about(words, item.passages):
                done = passages[report.position]
                yield Finding(
                    "stale",
                    "amber",
                    f"this {what} may be done: {self._place(report.position)} reports on {report.name}",
                    "remove",
                    (key,),
                    "If it is done, Delete takes it out. If not, w waives this.",
                    f"stale {short_hash(words, report.name)}",
                    quote=Quote("note", done.text, done.ref),
                    passages=(item.passages[0], report.position),
                    by="offline",
                )

    def _contradictions(self, judge: str) -> Iterator[Finding]:
        passages, pairs = self.source.passages, set[frozenset[int]]()
        for position, verdict in enumerate(self.source.verdicts(judge)):
            other = verdict.contradicts
            if other is None or other == position or frozenset((position, other)) in pairs:
                continue
            pairs.add(frozenset((position, other)))
            subject = short_hash(*sorted(self.source.keys[at] for at in (position, other)))
            yield Finding(
                "contradiction",
                "amber",
                f"{self._place(position)} contradicts {self._place(other)}",
                "edit",
                advice="Correct or delete the one that no longer holds. If both hold, w waives this.",
                waiver=f"contradiction {subject}",
                quote=Quote("note", passages[other].text, passages[other].ref),
                passages=(position, other),
                by=verdict.by,
            )

    def _place(self, position: int) -> str:
        passage = self.source.passages[position]
        return f"line {passage.lines[0]}" if self.source.genre == "note" else one_line(passage.ref[-40:])

    @cached_property
    def _behind(self) -> list[Finding]:
        """The latest commit that the note names, and its branch, against the work tree."""
        commits, branches = self._named(_COMMIT), self._named(_BRANCH)
        tree = WorkTree.around(self._root) if commits or branches else None
        if tree is None or not tree.revision:
            return []
        found = []
        gaps = {name: gap for name in commits if (gap := self._commits_since(tree, name)) is not None}
        if gaps and gaps[latest := min(gaps, key=gaps.__getitem__)]:
            behind = counted(gaps[latest], "commit")
            message = f"the note's latest commit, {latest[:12]}, is {behind} behind the work tree"
            found.append(_behind(message, commits[latest], f"{latest[:12]} {tree.revision[:12]}"))
        for name, position in branches.items() if tree.branch not in branches else ():
            if gap := self._commits_since(tree, f"refs/heads/{name}"):
                here = one_line(tree.branch, 60) or "the work tree"
                message = f"the note's branch, {name}, is {counted(gap, 'commit')} behind {here}"
                return [*found, _behind(message, position, f"{name} {tree.revision[:12]}")]
        return found

    def _named(self, pattern: re.Pattern[str]) -> dict[str, int]:
        """Each name, and the first passage that has it."""
        found: dict[str, int] = {}
        for position, passage in enumerate(self.source.passages):
            for name in pattern.findall(passage.text):
                if len(found) < _MOST_ASKED:
                    found.setdefault(name, position)
        return found

    def _commits_since(self, tree: WorkTree, name: str) -> int | None:
        """None if git does not know the name. A commit that only files the note or its records is no news."""
        ours = [":(exclude,glob)**/.handover/**"]
        if self._path and self._path.resolve().is_relative_to(tree.top):
            ours.append(f":(exclude,literal){self._path.resolve().relative_to(tree.top).as_posix()}")
        span = f"{name}..{tree.revision}"
        count = git(tree.top, "rev-list", "--count", span, "--")
        if count is None or not int(count):
            return None if count is None else 0
        filing = git(
            tree.top, "rev-list", "--no-merges", span, "--", *(each.replace("exclude,", "") for each in ours)
        )
        other = git(tree.top, "rev-list", "--no-merges", span, "--", ".", *ours)
        return int(count) - len(set((filing or "").split()) - set((other or "").split()))


def _behind(message: str, position: int, subject: str) -> Finding:
    advice = "Work has gone on since the note was written. Bring it up to date with e, or waive this with w."
    return Finding(
        "stale", "amber", message, "edit", (), advice, f"behind {short_hash(subject)}", passages=(position,)
    )
