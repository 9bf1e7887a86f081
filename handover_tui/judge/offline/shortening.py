"""Counting words, and shortening a text without losing an id, an amount, a negation or a condition."""

import re
from itertools import islice

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.text.sentences import split_clauses, split_sentences

GAP = "…"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"
_UNSPACED += "\U00020000-\U0003ffff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_FIGURE = re.compile(
    r"\d|[$€£¥₹円]|\w@\w|#\w|://|\b[A-Z]{6,}\b|\b[A-Z]{2,9}-[A-Z]{2}"
    r"|(?i:\b(?:dollars?|euros?|pounds|rupees|cents|per ?cent|hundred|thousand|million)\b)"
)
_CONDITION_WORDS = (
    r"\b(?:if|unless|until|only|except|provided|otherwise|before|after|when|whenever|once|but|however"
    r"|as long as|so long as|assuming|subject to|in case|on condition|depending|pending|requires?"
    r"|maybe|might|probably|possibly|perhaps|likely|unsure|unclear|untested|unverified|unconfirmed"
    r"|wenn|falls|nur|bis|bevor|außer|si|solo|hasta|apenas|sauf|если|только)\b"
    r"|場合|なら|まで|のみ|如果|除非|只|경우"
)
_CONDITION = re.compile(_CONDITION_WORDS, re.IGNORECASE)
_FAILING = re.compile(r"(?<!\b0 )(?<!\bno )\bfail(?:s|ed|ing)\b(?!:? 0\b)", re.IGNORECASE)
_FORBIDS = re.compile(r"\b(?:stop|hands off|stay out|alone|untouched)\b", re.IGNORECASE)
_PERMITS = re.compile(r"\b(?:may|can|allowed|permitted|free to|ok|okay|fine)\b", re.IGNORECASE)
_TOOL_TAG = re.compile(r" \[tools?: [^\[\]]{1,2000}\]$")
_TURN = re.compile(r"[,;] (?:but|and|so) |; ")
_HANDOVER_TALK = re.compile(
    r"(?i)(?:\W*\b(?:a|additional|agent|an|and|as|assist|assistance|be|being|by|case|customer|escalating|for|from"
    r"|further|help|human|is|issue|matter|needed|needs?|please|requested|requesting|requests|required|requires?"
    r"|resolution|resolve|support|the|this|to|transferring|user|with)\b)+\W*"
)
_FEWEST_LEADING = 5


def count_words(text: str) -> int:
    """Words are separated by white space. In scripts without spaces, two characters are a word."""
    return len(text.split()) if text.isascii() else len(_WORD.findall(text))


def tagged(text: str, *tools: str) -> str:
    """A text with the names of the tools behind it, which an agent needs and a person does not."""
    names = ", ".join(tool[:80].replace("[", "(").replace("]", ")") for tool in tools[:20])
    return f"{text} [tool{'s' * (len(tools) > 1)}: {names}]"


def untagged(text: str) -> str:
    return _TOOL_TAG.sub("", text) if text.endswith("]") else text


def must_stay(text: str) -> bool:
    """Whether it holds an id, an amount, a negation or a condition."""
    return bool(_FIGURE.search(text)) or qualified(text)


def qualified(text: str) -> bool:
    """Whether it holds a negation or a condition, whose reach a cut would change."""
    return bool(NEGATION.search(text) or _CONDITION.search(text))


def reads_as_ban(text: str) -> bool:
    return bool(NEGATION.search(text) or _FORBIDS.search(text))


def reads_as_permission(text: str) -> bool:
    return bool(_PERMITS.search(text))


def reports_failure(text: str) -> bool:
    return bool(_FAILING.search(text[:500]))


def by_sentences(text: str) -> str:
    """The first sentence, and any later one that holds something that must not be cut off."""
    sentences = [text[start:end] for start, end in split_sentences(text)]
    kept: list[str] = []
    for index, sentence in enumerate(sentences):
        if index == 0 or must_stay(sentence):
            kept.append(sentence)
        elif not kept[-1].endswith(GAP):
            kept[-1] = kept[-1].removesuffix(".") + GAP
    shorter = " ".join(kept)
    return shorter if shorter and count_words(shorter) < count_words(text) else text


def by_clauses(text: str) -> str:
    """Like `by_sentences`, and each sentence also stops after its last clause that must stay."""
    shorter = by_sentences(text)
    pieces = [
        piece for start, end in split_sentences(shorter) for piece in shorter[start:end].split(f"{GAP} ")
    ]
    kept, position = "", 0
    for piece in pieces:
        start = shorter.index(piece, position)
        kept += shorter[position:start] + _leading_clauses(piece)
        position = start + len(piece)
    return kept.replace(GAP * 2, GAP)


def _leading_clauses(sentence: str) -> str:
    # A negation or a condition reaches to the end of its sentence: "never drop A, B or C".
    if qualified(sentence):
        return sentence
    last_figure = max((figure.end() for figure in _FIGURE.finditer(sentence)), default=0)
    for _, end in split_clauses(sentence, commas=True)[:-1][:50]:
        head = sentence[:end]
        closed = head.count("(") <= head.count(")") and head.count('"') % 2 == 0
        if end >= last_figure and closed and count_words(head) >= _FEWEST_LEADING:
            return head + GAP
    return sentence


def to_its_denial(text: str) -> str:
    """Of "I can't do this, but I can do that", the first half, unless the second must stay."""
    for turn in _TURN.finditer(text):
        head, tail = text[: turn.start()], text[turn.end() :]
        if NEGATION.search(head) and head.count("(") == head.count(")") and not must_stay(tail):
            return head + GAP
    return text


def without_handover_talk(summary: str) -> str:
    """Without a last sentence that only says that a person is needed."""
    *kept, (start, _) = split_sentences(summary) or [(0, 0)]
    is_idle = kept and len(summary) - start < 200 and _HANDOVER_TALK.fullmatch(summary[start:])
    return summary[: kept[-1][1]].removesuffix(".") + GAP if is_idle else summary


def opening(text: str, most: int) -> str:
    """The first words, whatever follows them. It ends with a sentence if one ends past the middle."""
    words = list(islice(_WORD.finditer(text), most + 1))
    if len(words) <= most:
        return text
    end = words[most - 1].end()
    stops = [stop for _, stop in split_sentences(text[: end + 2]) if end // 2 <= stop <= end]
    return text[: max(stops, default=end)].rstrip(",;:.") + GAP
