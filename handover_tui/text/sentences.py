"""Sentence and clause boundaries in technical prose."""

import re

UNSPACED = "\u3041-\u309f\u30a1-\u30fa\u30fc\u3005\u3400-\u9fff\uac00-\ud7a3\u0e00-\u0e7f"
"""Scripts whose words are not told apart by spaces, as a regex range."""

_ABBREVIATIONS = frozenset(
    "e.g i.e eg ie vs cf approx incl excl esp resp viz mr mrs ms dr prof st jr sr fig eq sec ch vol "
    "z.b d.h u.a bzw ca ggf evtl inkl vgl nr bspw sog ej p.ej p.ex aprox sra env т.е т.к напр".split()
)
_MARKS = re.compile(
    r"(?=[`(（「.!?。！？\n])(?:"  # Lets the search skip plain text quickly.
    # Code spans and short brackets are stepped over whole, stops and all.
    r"``[^\n]{1,400}?``|`[^`\n]{1,400}`|\([^()\n]{0,200}[^().!?\n]\)|（[^（）\n]{1,200}）|「[^「」\n]{1,200}」"
    r"""|(?P<stop>[.!?][*_~"'”’»)\]]{0,6}(?=\s|\Z))"""
    r"|(?P<wide>[。！？]{1,6}(?:[」』）”]|\*\*(?=\s|\Z)){0,4})"
    r"|(?P<line>\n(?=[ \t]{0,40}(?:\n|[-*+•] |\d{1,3}[.)] |#{1,6} ))))"
)
_CLAUSE_MARKS = re.compile(
    r"(?=[`(;:,；：、，—–→ ])(?:`[^`\n]{1,400}`|\([^()\n]{1,200}\)"
    r"|(?P<strong>[;:](?:\*\*)?(?=\s)|[；：—→]| (?:–|--?|->)(?= ))|(?P<comma>,(?=\s)|[、，]))"
)
_WORD_BEFORE = re.compile(r"[\w.]{1,12}\Z")
_LIST_NUMBER = re.compile(r"[\s*#(]*(?:\d{1,3}|[A-H])")


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The span of each sentence, without the space around it. A blank line or a list item starts one too."""
    spans: list[tuple[int, int]] = []
    start = 0
    for mark in _MARKS.finditer(text):
        if mark.lastgroup is None or (mark.lastgroup == "stop" and not _ends_sentence(text, start, mark)):
            continue
        end = mark.end()
        if mark.lastgroup == "wide" and text.startswith("**", end) and text.count("**", start, end) % 2:
            end += 2
        _add_trimmed(spans, text, start, end)
        start = end
    _add_trimmed(spans, text, start, len(text))
    return spans


def clauses(text: str, *, commas: bool = False) -> list[str]:
    return [text[start:end] for start, end in split_clauses(text, commas=commas)]


def split_clauses(text: str, *, commas: bool = False) -> list[tuple[int, int]]:
    """The span of each clause, without the marks between them.

    A clause ends with its sentence, or at a semicolon, colon, dash or arrow outside code and brackets.
    With `commas`, it ends at a comma too.
    """
    spans: list[tuple[int, int]] = []
    for start, end in split_sentences(text):
        for mark in _CLAUSE_MARKS.finditer(text, start, end):
            if mark["strong"] or (commas and mark["comma"]):
                _add_trimmed(spans, text, start, mark.start())
                start = mark.end()
        _add_trimmed(spans, text, start, end)
    return spans


def is_unspaced(character: str) -> bool:
    """Chinese or Japanese, punctuation included. A regex for such ranges takes milliseconds to compile."""
    return "\u3000" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    at = stop.start()
    following = text[stop.end() : stop.end() + 8].lstrip(" ")[:1]
    if following.islower() and stop[0][-1] in "\"'”’»)]":
        return False
    if text[at] != ".":
        return True
    before = _WORD_BEFORE.search(text, max(start, at - 12), at)
    word = before[0].lower() if before else ""
    if word in _ABBREVIATIONS or (at - start < 12 and _LIST_NUMBER.fullmatch(text, start, at)):
        return False
    if word == "no":
        return not following.isdigit()
    if word in ("etc", "usw", "al") or word.endswith(".."):
        return not following.islower()
    # The halves of a spaced abbreviation, as in "z. B."
    return not (word in ("z", "d", "u", "p") or text[max(0, at - 4) : at].lower() in ("z. b", "d. h", "u. a"))


def _add_trimmed(spans: list[tuple[int, int]], text: str, start: int, end: int) -> None:
    piece = text[start:end]
    if words := piece.strip():
        start += len(piece) - len(piece.lstrip())
        spans.append((start, start + len(words)))
