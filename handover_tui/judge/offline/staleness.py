"""Work that a note lists as still to do, and elsewhere reports as done."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.offline.topics import topic_of_heading
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import clauses

_NAME = re.compile(
    r"(?P<test>\btest_\w{3,80}+(?![./]\w)|\bTest[A-Z]\w{3,80}+(?![./]\w))"
    r"|(?P<ticket>(?<![\w&/])#\d{2,7}\b"
    r"|(?<![\w-])(?!(?:UTF|SHA|ISO|RFC|GPT|AES|TLS|ADR)-)[A-Z]{2,10}-\d{1,7}(?![\w-]))"
    r"|(?P<file>(?<![\w.-])[\w-]{2,80}+(?:\.[a-z]{1,12})?"
    r"\.(?:py|[jt]sx?|go|rs|rb|java|kt|swift|cs|cpp|[ch]|php|sql|sh"
    r"|md|ya?ml|json|toml|css|html|vue)\b)"
)
_DONE = re.compile(
    r"(?i)✅|\b(?:fixed|resolved|done|completed|finished|merged|closed|landed|shipped|passes|passing|passed)\b"
)
_NOT_YET = re.compile(
    r"(?i)\b(?:if|once|when|until|after|before|will|would|should|must|needs?|to be"
    r"|partly|partially|pending|still|remaining|except|but|open|todo|next|fail\w*|blocked|awaiting)\b|\?|❌|⏳"
)
_DONE_FIRST = re.compile(r"(?i)\W{0,6}(?:fixed|resolved|finished|completed|merged|closed)\b")
_MOST_REPORTS = 8
_LONGEST = 600
_REACH = 60
# The share of a step's words that a report must have too.
# One file is the scene of many jobs, and a ticket of a few.
_SHARED = {"ticket": 0.34, "file": 0.6}


class Report(NamedTuple):
    position: int
    name: str
    """The test, file or ticket that both name."""


class DoneReports:
    """The passages of a note that report something done, by the tests, files and tickets that they name."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._by_name: defaultdict[str, list[int]] = defaultdict(list)
        for position, passage in enumerate(passages):
            if passage.form in ("sentence", "row") and len(passage.text) < _LONGEST and not passage.commented:
                for name in {match[0] for match in _NAME.finditer(passage.text)}:
                    if len(self._by_name[name]) < _MOST_REPORTS and _reports_done(passage, name):
                        self._by_name[name].append(position)

    def about(self, step: str, own: Collection[int]) -> Report | None:
        """A report that the work of a next action or an open issue is done, outside its `own` paragraphs."""
        blocks = {self._passages[position].block for position in own}
        for match in _NAME.finditer(step[:_LONGEST]):
            clause = next((each for each in clauses(step) if match[0] in each), step)
            if _DONE.search(clause) and not _NOT_YET.search(clause):
                continue  # The step knows it, and builds on it.
            kind, wanted = match.lastgroup or "", _words_beside(match[0], clause)
            if kind == "file" and not _words_beside(match[0], clause.partition(match[0])[0] + match[0]):
                continue  # A line that opens with a file describes it, and asks nothing.
            for position in self._by_name.get(match[0], ()):
                report = self._passages[position]
                shared = wanted & _words_beside(match[0], report.text)
                # A file under "Done" was worked on, which is not to say that this step was.
                least = 2 if kind == "file" and not _DONE.search(report.text) else 1
                is_bare = kind == "test" or (kind == "ticket" and len(wanted) <= 1)
                is_same_work = is_bare or len(shared) >= max(least, _SHARED[kind] * len(wanted))
                if report.block not in blocks and is_same_work:
                    return Report(position, match[0])
        return None


def _words_beside(name: str, text: str) -> set[str]:
    """The text's terms, without the name and the path that it ends."""
    return set(terms(" ".join(word for word in text.split() if name not in word)))


def _reports_done(passage: Passage, name: str) -> bool:
    if passage.ticked or passage.struck:
        return True
    if passage.unticked or _NOT_YET.search(passage.text):
        return False
    clause = (
        passage.text if passage.cells else next((each for each in clauses(passage.text) if name in each), "")
    )
    if NEGATION.search(clause):
        return False
    at = clause.find(name)
    if _DONE.search(clause, max(0, at - _REACH), at + len(name) + _REACH) or _DONE_FIRST.match(passage.text):
        return True
    return any(
        topic_of_heading(title) == "done" for title in (*passage.headings[-1:], passage.lead_in) if title
    )
