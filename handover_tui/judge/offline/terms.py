"""A text as the words that matching sees: no case, no Markdown, no line breaks."""

import re
import unicodedata
from functools import cache, lru_cache

from handover_tui.text.sentences import UNSPACED

LONGEST = 6_000
"""A longer statement is only found word for word, and is otherwise reported as unchecked."""

_KANA = "\u3041-\u309f"
_SPACED_WORD = (
    r"(?:(?<![\w-])-(?=\d))?{0}++(?:(?:[_'./]|(?<=\d)[-,:](?=\d)){0}++)*+|[<>!=]=|(?<![-=])[<>]|[≤≥≠$€£¥%]"
)
_WORD = re.compile(_SPACED_WORD.format(r"[^\W_]"))
_FROM_THAI_ON = re.compile(r"[^\x00-\u0dff\u2000-\u2bff]").search
_STEMS_OF_RUN = re.compile(f"[^{_KANA}]+").findall
_LINE_MARKS = re.compile(
    r"(?m)^[ \t]*+(?:>[ \t]*+)*+(?:(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]++(?:\[[ xX]\] )?)?"
)
ASIDE = re.compile(
    r"(?i), (?=(?:i|it|we|they|that|there)\b|the \w+(?: \w+)? (?:is|are|can|will|\w+s)\b)"
    r"|, (?=\w+ (?:is|are|has|have|will|said|needs|wants)\b)"
    r"|,? or (?=(?:else|it|you|they|the \w+(?: \w+)?) (?:will|won.t|cannot|can.t|fails?|breaks?)\b)"
    r"|,? (?:because|since|so that|otherwise) |, (?:so|as|just|let.s) | [—–-] | \("
)
"""Where a sentence goes on to a reason or a remark."""
_MAY_BE_RESPELLED = re.compile(r"[\d']|[^\x00-\x7f]").search
_LONGEST_REMEMBERED = 500
_MEASURE = re.compile(r"([\d.]{1,12})(ms|[kmgt]b)").fullmatch
_VERSION = re.compile(r"v\d+(?:\.\d+)+").fullmatch
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?").fullmatch


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# Words of force and negation are here too: a softened or reversed rule must still find its original.
_EMPTY = word_set("""
    a about after again all also always am an and any anything are as at avoid be because been before being
    both but by can cannot could did do does each either else even ever every for from had has have he her
    here his how i ideally if in instead into is it its just let like may me might more must my need needs
    never no nor not now of off ok okay on only onto or our out over please possible prefer preferably rather
    really shall she should so some still such sure than that the their them then there these they this those
    through to too try under unless until up us very via want wants was we were what when where whether which
    while who why will with without would yet you your ah btw hey itself myself oh
    themselves whatever yourself actually basically hmm kind maybe perhaps think yeah yes guys thanks
""")
_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"), 2
    )
}
_RESPELLED = {
    "can't": ("can", "not"),
    "cannot": ("can", "not"),
    "won't": ("will", "not"),
    "dont": ("do", "not"),
    **{word: (digits,) for word, digits in _NUMBER_WORDS.items()},
}
IRREGULAR = {
    word: group.split()[0]
    for group in (
        "break broke broken", "bring brought", "build built", "choose chose chosen", "find found",
        "freeze froze frozen", "get got", "give gave given", "hide hid hidden", "hold held", "keep kept",
        "leave left", "lose lost", "make made", "overwrite overwrote overwritten", "pay paid",
        "rebuild rebuilt", "rewrite rewrote rewritten", "run ran", "send sent", "show shown",
        "take took taken", "throw threw thrown", "write wrote written",
    )
    for word in group.split()[1:]
}  # fmt: skip
# Words that people and summaries use for one another all the time.
_SYNONYMS = (
    "change alter edit modify touch unchanged untouched alone", "delete erase remove", "folder dir directory",
    "repo repository", "database db", "config configuration", "doc documentation", "dependency dep",
    "production prod", "environment env", "check verify", "allow permit", "begin start",
    "approve approval", "email mail", "library lib", "parameter param", "argument arg",
)  # fmt: skip
_ENDINGS = ("ations", "ation", "ments", "ment", "ings", "ing", "ies", "ied", "ed", "es", "ly", "s")


def folded(text: str) -> str:
    """Lower case, with one spelling for each character and no list, quote or heading marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if "\n" in text or not text[:1].isalpha():
        text = _LINE_MARKS.sub("", text)
    return text.lower()


@cache
def _any_word() -> re.Pattern[str]:
    """Slow to compile, and only text in a script without spaces needs it."""
    return re.compile(f"[{UNSPACED}]++|" + _SPACED_WORD.format(f"[^\\W_{UNSPACED}]"))


def _is_unspaced(word: str) -> bool:
    return bool(_FROM_THAI_ON(word[0]) and re.match(f"[{UNSPACED}]", word))


def words(text: str) -> list[str]:
    return _spelled(text).split()


def _spelled(text: str) -> str:
    """One comparison asks for the same sentence many times."""
    return _spell(text) if len(text) > _LONGEST_REMEMBERED else spell_once(text)


def _spell(text: str) -> str:
    text = folded(text)
    written = (_any_word() if _FROM_THAI_ON(text) else _WORD).findall(text)
    if not _MAY_BE_RESPELLED(text) and _RESPELLED.keys().isdisjoint(written):
        return " ".join(written)
    found: list[str] = []
    for word in written:
        if word in _RESPELLED:
            found += _RESPELLED[word]
        elif "'" in word:
            found += (word[:-3], "not") if word.endswith("n't") else (word.partition("'")[0],)
        elif word[0].isdigit() and (measure := _MEASURE(word)):
            found += measure.groups()
        elif word[0] == "v" and _VERSION(word):
            found.append(word[1:])
        elif "," in word and _THOUSANDS(word):
            found.append(word.replace(",", ""))
        elif not word.isascii() and found and _is_unspaced(word) and _is_unspaced(found[-1]):
            found[-1] += word  # These scripts wrap anywhere.
        else:
            found.append(word)
    return " ".join(found)


spell_once = lru_cache(maxsize=1 << 15)(_spell)


def plain(text: str) -> str:
    """Equal for two texts that differ only in case, punctuation, Markdown marks or wrapping."""
    return _spelled(text) or text.strip()


def terms(text: str) -> list[str]:
    """What the text is about, in order: stems of its content words."""
    return terms_of(words(text))


def terms_of(found: list[str]) -> list[str]:
    return [term for word in found for term in word_terms(word)]


@lru_cache(maxsize=1 << 16)
def word_terms(word: str) -> tuple[str, ...]:
    if word in _EMPTY:
        return ()
    if _is_unspaced(word):
        # Hiragana is mostly particles and endings.
        runs = _STEMS_OF_RUN(word) or ([word] if len(word) > 3 else [])
        return tuple(run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1)))
    if not word.isalpha():
        if "/" in word and all(part.isalpha() for part in word.split("/")):  # "skip/xfail" is two words.
            return tuple(term for part in word.split("/") for term in word_terms(part))
        return (word.removesuffix(".00"),)
    stem = _stem(IRREGULAR.get(word, word))
    return (_SHARED_STEMS.get(stem, stem),)


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 2 + (word[0] != "u") and word[-2:] != "ss":
            word = word[: -len(ending)] + {"ie": "y", "at": "at"}.get(ending[:2], "")
            break
    word = word.removesuffix("e") if len(word) > 2 else word
    if len(word) > 5 and word.endswith("er"):
        word = word[:-4] if word.endswith("erer") else word[:-2]
    return word[:-1] if len(word) > 2 and word[-1] == word[-2] else word


_SHARED_STEMS = {_stem(word): _stem(group.split()[0]) for group in _SYNONYMS for word in group.split()}


LIGHT = frozenset(
    terms(
        "use make add run get go put take include allowed keep stay leave remain look thing something stuff "
        "say see know one way work now first new enough right good forbidden prohibited banned required"
    )
)
"""Terms that say little alone, and that a retelling swaps freely."""


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Dice's coefficient: 1 for the same terms, 0 for none in common."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def enough(count: int) -> float:
    """The share of `count` terms that a passage must hold. The more, the less they meet by chance."""
    return min(0.6, 0.35 + 1.5 / count)


_FUNCTION_WORDS = {
    "en": word_set("the and of to is not with for that it this are be you don't"),
    "de": word_set("der die das und nicht ist mit für ein eine den von zu auf nie keine"),
    "es": word_set("el la los las y que del una con para por sin nunca nada hay"),
    "fr": word_set("le la les et des est pas une dans pour avec ne sur jamais du"),
    "it": word_set("il di che non gli della una con per sono mai senza"),
    "pt": word_set("não os uma com para que dos das em nunca sem é"),
}
_SCRIPTS = {"ja": "[\u3041-\u30ff]", "ko": "[\uac00-\ud7a3]", "zh": "[\u3400-\u9fff]", "cyrillic": "[а-я]"}


def language(text: str) -> str:
    """A rough name for it, by script or by its commonest words. Empty if the text does not show it."""
    text = text.lower()
    if not text.isascii():
        for name, letter in _SCRIPTS.items():
            if re.search(letter, text):
                return name
        letters = [letter for letter in text if letter.isalpha()]
        if 2 * sum(letter > "\u036f" for letter in letters) > len(letters):
            return "other"
    found = re.findall(r"[\w']+", text)
    counts = {name: sum(word in common for word in found) for name, common in _FUNCTION_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ""
