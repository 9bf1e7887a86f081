"""The one list of negations."""

import re

NEGATORS = frozenset(
    """
    not never no nothing none nobody neither nor without cannot dont cant wont avoid avoids avoiding avoided
    refrain nicht nie niemals kein keine keinen keinem keiner keines ohne pas jamais nunca não не нет нельзя
    никогда
    """.split()
)
"""Lower-case words that negate the rest of their clause."""

_WHOLE_CLAUSE = (
    r"\b(?:forbid(?:den|s)?|prohibit(?:ed|s)?|banned|disallowed|off[ -]limits|ruled out|unwanted|be excluded"
    r"|not (?:be )?(?:allowed|permitted|ok|okay|acceptable|wanted))\b"
    r"|ない|ません|禁止|厳禁|不可|べからず|不要|不得|不能|不准|不许|不應|不应|严禁|切勿|请勿|避免|避け|금지|않|지\s?마"
)
NEGATES_CLAUSE = re.compile(_WHOLE_CLAUSE)
"""In lower-case text, what negates its clause from anywhere in it: "pushing is forbidden"."""

# These negate in one language or sense, and not in another: "non-empty", "sin(x)".
_DOUBTFUL = r"\b(?:unable|sin|sem|ne|sans|non)\b|不|没|勿|없"

NEGATION = re.compile(
    rf"\b(?:{'|'.join(sorted(NEGATORS))})\b|n['’]t\b|{_WHOLE_CLAUSE}|{_DOUBTFUL}", re.IGNORECASE
)
"""Whatever may be a negation, in text as it was written. Use it where missing one would do harm."""
