"""Lists of phrases, as one pattern each."""

import re
from functools import cached_property

LONGEST_SENTENCE = 600
"""Patterns see no more of a sentence than this, which bounds their time on any input."""


class Phrases:
    """Comma-separated regular expressions, each matched as whole words. `'` is either apostrophe."""

    def __init__(self, listing: str) -> None:
        self._listing = listing

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        phrases = (phrase.strip() for line in self._listing.split("\n") for phrase in line.split(", "))
        choices = "|".join(filter(None, phrases))
        # "dont" is "don't", but "well" is not "we'll".
        choices = re.sub("'(?=[tm]|ve|s\\b)", "'?", choices).replace("'", "['’]")
        return re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text[:LONGEST_SENTENCE])

    def every(self, text: str) -> set[str]:
        return {match[0].lower() for match in self._pattern.finditer(text[:LONGEST_SENTENCE])}

    def __call__(self, text: str) -> str:
        """The first phrase found, as the text spells it; empty if there is none."""
        match = self.search(text)
        return match[0].strip(" ,.;:-").lower() if match else ""
