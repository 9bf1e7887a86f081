"""What a person said of findings, kept in the project so that the team and its CI share it.

Keys are stored, so all that goes into one is frozen here, apart from the matcher.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import combinations, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from handover_tui.compare.findings import Finding, StatementProblem
from handover_tui.record.canonical import Json
from handover_tui.record.reading import read_json
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import write_atomic
from handover_tui.system.folders import PROJECT_FOLDER
from handover_tui.text.display import one_line

if TYPE_CHECKING:
    from handover_tui.text.passages import Passage

VERSION = 1
_STORED_LENGTH = 200
_NEIGHBOURS = 6

Answer = Literal["accepted", "lost"]
"""`accepted`: the loss is meant, or the unsure statement is carried. `lost`: the unsure statement is not."""

_TABLES: dict[Answer, str] = {"accepted": "losses", "lost": "confirmed"}


class Acknowledgements:
    def __init__(self, root: Path) -> None:
        self.path = root / PROJECT_FOLDER / "acknowledged.json"

    def applied(
        self, findings: Sequence[Finding], wordings: Callable[[Finding], Iterable[str]]
    ) -> list[Finding]:
        """The findings with the person's answers in them. `wordings` gives the texts of a finding's handoff.

        An answered finding takes the key that it was answered under, whatever its verdict is now.
        """
        if not any(finding.key for finding in findings):
            return list(findings)
        tables = self._read()
        taken = {finding.key for finding in findings}
        earlier = {
            key: loss for key, loss in tables["losses"].items() if key not in taken and isinstance(loss, dict)
        }
        answered = []
        for finding in findings:
            if finding.key in tables["confirmed"]:
                finding = _as_lost(finding)
            elif finding.key in tables["losses"]:
                finding = replace(finding, acknowledged=True)
            elif finding.key and (key := _earlier_key(finding, earlier, wordings)):
                finding = replace(finding, key=key, acknowledged=True)
            answered.append(finding)
        return answered

    def answer(self, findings: Iterable[Finding], answer: Answer | None) -> None:
        """Remember the answer. None forgets the one that was given."""
        from handover_tui.text.secrets import mask

        tables = self._read()
        for finding in findings:
            if not finding.key:
                raise HandoverError(
                    f"hop {finding.hop} ({finding.word}) is a fault of the chain itself, and can't be "
                    "acknowledged: mend or remove that hop"
                )
            given = [table.pop(finding.key, None) for table in tables.values()]
            if answer:
                statement = one_line(mask(finding.text), _STORED_LENGTH)
                new = {"change": finding.problem, "statement": statement, "at": timestamp()}
                new |= {"log": finding.log} if finding.log else {}
                tables[_TABLES[answer]][finding.key] = next(filter(None, given), new)
        document: Json = {"version": VERSION, "losses": dict(sorted(tables["losses"].items()))}
        if tables["confirmed"]:
            document["confirmed"] = dict(sorted(tables["confirmed"].items()))
        write_atomic(self.path, (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode())

    def answer_keys(self, findings: Sequence[Finding], keys: Sequence[str], answer: Answer) -> None:
        """For a command's flags. The key `all` stands for every finding that can take the answer."""
        if answer == "lost":
            findings = [one for one in findings if one.problem == "unsure" or one.by == "person"]
        known = {finding.key: finding for finding in findings if finding.key}
        if unknown := [key for key in keys if key != "all" and key not in known]:
            what = "unsure item" if answer == "lost" else "finding"
            raise HandoverError(f"no {what} here has the key {unknown[0]}: run without it to see the keys")
        if keys:
            self.answer([finding for key, finding in known.items() if key in keys or "all" in keys], answer)

    def _read(self) -> dict[str, Json]:
        document = read_json(self.path) if self.path.exists() else {"version": VERSION, "losses": {}}
        tables = {"confirmed": {}, **document} if isinstance(document, dict) else {}
        if not all(isinstance(tables.get(name), dict) for name in _TABLES.values()):
            raise HandoverError(f"{self.path} has no table of `losses`: mend or delete it")
        if tables.get("version") != VERSION:
            raise HandoverError(f"{self.path} is not of version {VERSION}: update handover-tui")
        return {name: tables[name] for name in _TABLES.values()}


def _as_lost(finding: Finding) -> Finding:
    problem: StatementProblem = "dropped"
    if finding.log:
        problem = "missing" if finding.proposal else "unsupported"
    return replace(finding, problem=problem, severity="red", why="a person confirmed it", now="", by="person")


def _earlier_key(finding: Finding, losses: Json, wordings: Callable[[Finding], Iterable[str]]) -> str:
    """The key of the same loss as another matcher or judge reported it, or an empty string.

    It is the same loss if the statement is, and the words that were accepted in its place still stand.
    """
    own = _normalised(finding.text) if losses else ""
    for key, loss in losses.items():
        if loss.get("log", "") != finding.log:
            continue
        stored = str(loss.get("statement", ""))
        shorter, longer = sorted((_normalised(stored), own), key=len)
        # A long one was stored in part, and any without its secrets: there only the hash can tell.
        partial = (
            (stored.endswith("…") and shorter[:40] == longer[:40]) or "REDACTED" in stored or "•" in stored
        )
        statements = {own} if partial else set()
        # Another reader may cut the statement with more or less around it.
        if f" {shorter} " in f" {longer} " and 2 * len(shorter) >= len(longer):
            statements |= {shorter, longer}
        for now in map(_normalised, wordings(finding)) if statements else ():
            changes = (f"{change} {finding.log}".strip() for change in get_args(StatementProblem))
            if any(_hash(change, statement, now) == key for change in changes for statement in statements):
                return key
    return ""


def wordings_in(passages: "Sequence[Passage]") -> Iterator[str]:
    """Each text that a judge may have taken for what a statement became."""
    yield ""
    for _, run in groupby(passages, key=lambda passage: passage.block):
        texts = [passage.text for passage in run]
        yield " ".join(texts)
        for at, first in enumerate(texts):
            following = texts[at + 1 : at + 1 + _NEIGHBOURS]
            yield from (
                " ".join([first, *more]) for count in range(4) for more in combinations(following, count)
            )


def keyed(finding: Finding) -> Finding:
    """The finding with its key, so that it can be acknowledged. An audit's key holds for its log alone."""
    return replace(
        finding, key=loss_key(f"{finding.problem} {finding.log}".strip(), finding.text, finding.now)
    )


def loss_key(change: str, statement: str, now: str) -> str:
    """The same for the same loss, however the notes are named, wrapped or counted."""
    return _hash(change, _normalised(statement), _normalised(now))


def _hash(*parts: str) -> str:
    return sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:10]


_UNSPACED = "\u3041-\u309f\u30a1-\u30fa\u30fc\u3005\u3400-\u9fff\uac00-\ud7a3\u0e00-\u0e7f"
_LETTER = f"[^\\W_{_UNSPACED}]"
_WORD = (
    f"[{_UNSPACED}]++|(?:(?<![\\w-])-(?=\\d))?{_LETTER}++(?:(?:[_'./]|(?<=\\d)[-,:](?=\\d)){_LETTER}++)*+"
    "|[<>!=]=|(?<![-=])[<>]|[≤≥≠$€£¥%]"
)
_LINE_MARKS = r"(?m)^[ \t]*+(?:>[ \t]*+)*+(?:(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]++(?:\[[ xX]\] )?)?"
_NUMBERS = "two three four five six seven eight nine ten eleven twelve"
_RESPELLED = {"can't": "can not", "cannot": "can not", "won't": "will not", "dont": "do not"} | {
    word: str(value) for value, word in enumerate(_NUMBERS.split(), 2)
}
_LONGEST = 20_000


def _normalised(text: str) -> str:
    """The words of a text without case, punctuation or Markdown. Any change here would orphan stored keys."""
    if len(text) > _LONGEST:
        text = " ".join(text.split())
    folded = unicodedata.normalize("NFKC", text[:_LONGEST]).replace("’", "'")
    if "\n" in folded or not folded[:1].isalpha():
        folded = re.sub(_LINE_MARKS, "", folded)
    words: list[str] = []
    for word in re.findall(_WORD, folded.lower()):
        if word in _RESPELLED:
            words += _RESPELLED[word].split()
        elif "'" in word:
            words += (word[:-3], "not") if word.endswith("n't") else (word.partition("'")[0],)
        elif word[0].isdigit() and (measure := re.fullmatch(r"([\d.]{1,12})(ms|[kmgt]b)", word)):
            words += measure.groups()
        elif "," in word and re.fullmatch(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?", word):
            words.append(word.replace(",", ""))
        elif words and not word.isascii() and re.fullmatch(f"[{_UNSPACED}]{{2}}", words[-1][0] + word[0]):
            words[-1] += word
        else:
            words.append(word)
    return " ".join(words) + text[_LONGEST:] or text.strip()
