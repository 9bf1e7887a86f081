"""JSON input: slips that have one reading are mended, and forms that would lose something are refused."""

import json
import re
from typing import Any, NamedTuple, NoReturn

from handover_tui.system.errors import HandoverError
from handover_tui.system.limits import MAX_CONTAINERS, MAX_ITEMS, MAX_NESTING

# `[link](…)`, `[ ] task`, `[[page]]` and `{{name}}` open notes, not JSON.
_JSON_OPENING = re.compile(
    r"""\s*+(?:(?://[^\n]*+|/\*[^*]*+\*/)\s*+)*+(?:
        \{\s*+(?:["'“]|/[/*]|\w++\s*+:|\}?\s*+\Z)
      | \[[\s\[]*+(?:\{\s*+["'“}]|"[^"\n]*+"\s*+,|[\d.,\s\]]*+\Z|"[^"\n]*+"\s*+\]\s*+\Z|\{\s*+\Z)
    )""",
    re.VERBOSE,
)
_FENCE = re.compile(r"^ {0,3}(?:`{3,}+|~{3,}+) *+(\w{0,12}) *+$", re.MULTILINE)
_MOST_PROSE = 400
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)|\\.")
_STRINGS = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class Fence(NamedTuple):
    language: str
    content: str
    """With blank lines in place of what came before, so that line numbers hold."""
    has_prose: bool


def starts_like_json(text: str, name: str = "") -> bool:
    if _JSON_OPENING.match(text):
        return True
    return name.lower().endswith((".json", ".jsonl")) and not _FENCE.search(text, 0, 2 * _MOST_PROSE)


def lone_fence(text: str) -> Fence | None:
    """The one fenced block of a text that has little else, and no sections of its own."""
    opening = _FENCE.search(text, 0, 2 * _MOST_PROSE)
    if not opening:
        return None
    closing = _FENCE.search(text, opening.end())
    end, rest = (closing.start(), closing.end()) if closing else (len(text), len(text))
    prose = (text[: opening.start()] + text[rest:]).strip()
    if len(prose) > _MOST_PROSE or _FENCE.search(prose) or re.search(r"\n(?:#|[-*] )", prose):
        return None
    padding = "\n" * text.count("\n", 0, opening.end())
    return Fence(opening[1].lower(), padding + text[opening.end() : end], bool(prose))


def read_json(text: str, name: str) -> Any:
    """JSON as people and models save it: bare or in a Markdown fence, with comments and trailing commas."""
    if not starts_like_json(text) and (fence := lone_fence(text)):
        text = fence.content
    try:
        return parse_json(text, name)
    except HandoverError:
        if (mended := without_slips(text)) == text:
            raise
    return parse_json(mended, name)


class _RefusedError(Exception):
    def __init__(self, problem: str, spelling: str, occurrence: int) -> None:
        self.problem, self.spelling, self.occurrence = problem, spelling, occurrence


def parse_json(text: str, name: str) -> Any:
    """Strict, as for a sealed record. Refuses duplicate keys, NaN, half a character and deep nesting."""
    refuse_too_many_parts(text, name)
    try:
        value = json.loads(text, object_pairs_hook=_unique_keys, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        if text.strip() and not starts_like_json(text, name):
            raise HandoverError(
                f"{name} is not JSON. If it is a note or a log, make a record of it with `handover-tui write`"
            ) from None
        cause = "it ends too soon" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
        raise HandoverError(
            f"{name}:{error.lineno}:{error.colno}: broken JSON ({cause}); mend it there"
        ) from None
    except _RefusedError as error:
        raise HandoverError(f"{name}{_place(text, error)}: {error.problem}") from None
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError:
        raise HandoverError(f"{name}: a number has too many digits; write it as text") from None
    _refuse_lone_surrogates(text, name)
    refuse_deep_nesting(value, name)
    return value


def refuse_too_many_parts(text: str, name: str) -> None:
    """Before parsing, which would take seconds and gigabytes to find the same."""
    if text.count('"statement":') > MAX_ITEMS:  # Inside a string, the second quote would be escaped.
        raise HandoverError(f"{name} has more than {MAX_ITEMS:,} entries: split it")
    if _brackets(text) <= MAX_CONTAINERS:
        return
    # Brackets inside strings don't count. Past so many strings, the rest is counted as it stands.
    if _brackets(_STRINGS.sub("", text, count=MAX_CONTAINERS)) > MAX_CONTAINERS:
        raise HandoverError(f"{name} has more than {MAX_CONTAINERS:,} objects and lists: split it")


def _brackets(text: str) -> int:
    return text.count("{") + text.count("[")


def refuse_deep_nesting(value: object, name: str) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise _too_deep(name)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) != len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                problem = f"the key `{key[:60]}` appears twice in one object; keep one"
                raise _RefusedError(problem, json.dumps(key, ensure_ascii=False), 2)
            seen.add(key)
    return table


def _no_constant(word: str) -> NoReturn:
    raise _RefusedError(f"{word} is not a JSON number; give a finite one", word, 1)


def _place(text: str, error: _RefusedError) -> str:
    """The parser's hooks get no position, so name a line only where the text leaves no doubt."""
    if text.count(error.spelling) != error.occurrence:
        return ""
    return f":{_line(text, text.rindex(error.spelling))}"


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def without_lone_surrogates(text: str) -> str:
    """The escape of half a character becomes that of U+FFFD."""
    if not _SURROGATE_ESCAPE.search(text):
        return text
    return _ESCAPES.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)


def _refuse_lone_surrogates(text: str, name: str) -> None:
    if not _SURROGATE_ESCAPE.search(text):
        return
    for escape in _ESCAPES.finditer(text):
        if escape[1]:
            raise HandoverError(
                f"{name}:{_line(text, escape.start())}: {escape[1]} is half of a character; remove it"
            )


def _too_deep(name: str) -> HandoverError:
    return HandoverError(f"{name} is nested more than {MAX_NESTING} levels deep: flatten it")


_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
_ANY_TRAILING_COMMA = re.compile(r",\s*+[}\]]")
_NOT_NEWLINE = re.compile(r"[^\n]")


def without_slips(text: str) -> str:
    """Comments and trailing commas as spaces, so that every place in the text stays where it was."""
    if "//" in text or "/*" in text:
        text = _COMMENT.sub(lambda match: match[1] or _NOT_NEWLINE.sub(" ", match[0]), text)
    if _ANY_TRAILING_COMMA.search(text):
        text = _TRAILING_COMMA.sub(lambda match: match[1] or " ", text)
    return text


def loads_leniently(text: str) -> Any:
    """JSON as logs hold it, where half a character becomes U+FFFD. None if it is broken or too deep."""
    text = without_lone_surrogates(text)
    try:
        refuse_too_many_parts(text, "")
        value = json.loads(text, strict=False)
        refuse_deep_nesting(value, "")
    except (ValueError, RecursionError, HandoverError):
        return None
    return value
