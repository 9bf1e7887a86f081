"""Losses that a person accepted for good, kept in the project so that the team and its CI share them.

Keys are stored, so all that goes into one is frozen here, apart from the matcher.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import combinations, groupby
from pathlib import Path

from handover_tui.compare.findings import Finding
from handover_tui.compare.hops import Hop
from handover_tui.record.canonical import Json
from handover_tui.record.reading import read_json
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import write_atomic
from handover_tui.system.folders import PROJECT_FOLDER
from handover_tui.text.display import one_line

VERSION = 1
_STORED_LENGTH = 200
_NEIGHBOURS = 6


class Acknowledgements:
    def __init__(self, root: Path) -> None:
        self.path = root / PROJECT_FOLDER / "acknowledged.json"

    def marked(self, findings: Sequence[Finding], hops: Sequence[Hop]) -> list[Finding]:
        """An accepted finding takes the key that it was accepted under, whatever its verdict is now."""
        losses = self._read() if any(finding.key for finding in findings) else {}
        exact = {finding.key for finding in findings}
        others = {key: loss for key, loss in losses.items() if key not in exact and isinstance(loss, dict)}
        marked = []
        for finding in findings:
            key = finding.key if finding.key in losses else _earlier_key(finding, hops[finding.hop], others)
            marked.append(replace(finding, key=key, acknowledged=True) if key else finding)
        return marked

    def set(self, findings: Iterable[Finding], acknowledged: bool) -> None:
        from handover_tui.text.secrets import mask

        losses = self._read()
        for finding in findings:
            if not finding.key:
                raise HandoverError(
                    f"hop {finding.hop} ({finding.word}) is a fault of the chain itself, and can't be "
                    "acknowledged: mend or remove that hop"
                )
            if acknowledged:
                statement = one_line(mask(finding.text), _STORED_LENGTH)
                losses.setdefault(
                    finding.key, {"change": finding.problem, "statement": statement, "at": timestamp()}
                )
            else:
                losses.pop(finding.key, None)
        document = {"version": VERSION, "losses": dict(sorted(losses.items()))}
        write_atomic(self.path, (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode())

    def _read(self) -> Json:
        if not self.path.exists():
            return {}
        document = read_json(self.path)
        if not isinstance(document, dict) or not isinstance(document.get("losses"), dict):
            raise HandoverError(f"{self.path} has no table of `losses`: mend or delete it")
        if document.get("version") != VERSION:
            raise HandoverError(f"{self.path} is not of version {VERSION}: update handover-tui")
        return dict(document["losses"])


def _earlier_key(finding: Finding, hop: Hop, losses: Json) -> str:
    """The key of the same loss as another matcher or judge reported it, or an empty string.

    It is the same loss if the statement is, and the words that were accepted in its place still stand.
    """
    words = f" {_normalised(finding.text)} " if finding.key and losses else ""
    for key, loss in losses.items() if words else ():
        stored, change = str(loss.get("statement", "")), str(loss.get("change"))
        # Another reader may cut the statement with more or less around it. A long one was stored in part.
        start = f" {_normalised(stored.rpartition(' ')[0] if stored.endswith('…') else stored)} "
        if start not in words and words not in start and "[" not in stored:
            continue
        for statement in (finding.text, stored) if start in words or words in start else (finding.text,):
            if any(loss_key(change, statement, now) == key for now in _wordings(hop)):
                return key
    return ""


def _wordings(hop: Hop) -> Iterator[str]:
    """Each text that a matcher may have taken for what a statement became."""
    yield from ("", hop.goal, *(entry.statement for entry in hop.entries), *hop.paragraphs.values())
    for _, run in groupby(hop.passages, key=lambda passage: passage.block):
        texts = [passage.text for passage in run]
        for at, first in enumerate(texts):
            following = texts[at + 1 : at + 1 + _NEIGHBOURS]
            yield from (
                " ".join([first, *more]) for count in range(4) for more in combinations(following, count)
            )


def loss_key(change: str, statement: str, now: str) -> str:
    """The same for the same loss, however the notes are named, wrapped or counted."""
    loss = "\0".join((change, _normalised(statement), _normalised(now)))
    return sha256(loss.encode("utf-8", "replace")).hexdigest()[:10]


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
