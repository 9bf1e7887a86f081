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
            name, kind = match[0], match.lastgroup or ""
            if kind == "file" and not _words_beside(name, clause.partition(name)[0] + name):
                continue  # A line that opens with a file describes it, and asks nothing.
            # A clause that only names the thing leaves it to the rest of the step to say what is wanted.
            asked = clause if len(_words_beside(name, clause)) > 1 else step
            for position in self._by_name.get(name, ()):
                report = self._passages[position]
                if report.block not in blocks and _is_same_work(kind, name, asked, report.text):
                    return Report(position, name)
        return None


def _is_same_work(kind: str, name: str, step: str, report: str) -> bool:
    wanted = _words_beside(name, step)
    if kind == "test" or (kind == "ticket" and len(wanted) <= 1):
        return True
    shared = wanted & _words_beside(name, report)
    if len(shared) < max(1, _SHARED[kind] * len(wanted)):
        return False
    # What only stands under "Done" was worked on, which is not to say that this step was.
    if kind == "ticket":
        return _says_done(name, report) or _words_beside(name, step.split()[0]) <= shared
    return _is_same_file(name, step, report) and (len(shared) > 1 or _says_done(name, report))


def _says_done(name: str, text: str) -> bool:
    at = text.find(name)
    return bool(_DONE.search(text, max(0, at - _REACH), at + len(name) + _REACH))


def _is_same_file(name: str, step: str, report: str) -> bool:
    """Whether the folders agree. A report's label, as in "Billing: …", stands for its folder."""
    ours, theirs = (re.findall(r"[\w.-]+", _path_before(name, text)) for text in (step, report))
    if ours and theirs:
        return all(mine == other for mine, other in zip(ours[::-1], theirs[::-1], strict=False))
    label = report.partition(name)[0].rpartition(": ")[0]
    return not (ours and label) or bool(_DONE.search(label)) or ours[0].lower() in label.lower()


def _path_before(name: str, text: str) -> str:
    return re.split(r"[^\w./-]", text.partition(name)[0])[-1]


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
    if _says_done(name, clause) or _DONE_FIRST.match(passage.text):
        return True
    return any(
        topic_of_heading(title) == "done" for title in (*passage.headings[-1:], passage.lead_in) if title
    )
