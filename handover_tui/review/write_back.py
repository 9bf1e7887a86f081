"""Writing a reviewer's edits back into the note's own file. Every other byte stays as it was."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from handover_tui.record.draft import Splice
from handover_tui.review.source_text import spliced
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.text.decoding import with_plain_spaces

# With these names a byte-order mark stays a character, and so survives.
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "windows-1252")
_LINE_END = re.compile(r"\r\n|\r|\n")


class NoteFile:
    """The file of a note. Splices count in the text as it was opened, however often it is written."""

    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self.expected = text
        """What the file should read as: the text that was opened, or that was last written."""
        self._original: tuple[str, str] | None = None

    def is_unchanged(self) -> bool:
        try:
            return self._as_saved(read_bytes(self._path), self.expected) is not None
        except HandoverError:
            return False

    def diff(self, splices: Sequence[Splice]) -> str:
        from difflib import unified_diff

        name = self._path.name
        old, new = (text.removesuffix("\n").split("\n") for text in (self.expected, self._edited(splices)))
        return "".join(f"{line}\n" for line in unified_diff(old, new, name, name, n=2, lineterm=""))

    def write(self, splices: Sequence[Splice]) -> None:
        found = self._as_saved(read_bytes(self._path), self.expected)
        if found is None:
            raise HandoverError(
                f"{self._path.name} changed on disk, and is left as it is: read it again, and then write back"
            )
        saved, encoding = self._original = self._original or found
        try:
            data = _with_splices(saved, splices).encode(encoding)
        except UnicodeEncodeError as error:
            raise HandoverError(
                f"{self._path.name} is in {encoding}, which has no `{error.object[error.start]}`: "
                "take that out of your edit, or save the file as UTF-8"
            ) from None
        write_atomic(self._path, data)
        self.expected = self._edited(splices)

    def _edited(self, splices: Sequence[Splice]) -> str:
        return spliced(self._text, 0, len(self._text), splices)

    @staticmethod
    def _as_saved(data: bytes, text: str) -> tuple[str, str] | None:
        """The file's own characters and its encoding, provided that it reads as `text`."""
        for encoding in _ENCODINGS:
            try:
                saved = data.decode(encoding)
            except UnicodeDecodeError:
                continue
            if _plain(saved) == _plain(text):
                return saved, encoding
        return None


def _plain(text: str) -> str:
    return with_plain_spaces(_LINE_END.sub("\n", text.removeprefix("\ufeff")))


def _with_splices(saved: str, splices: Sequence[Splice]) -> str:
    """The splices count a line end as one character, and a byte-order mark as none."""
    mark = int(saved.startswith("\ufeff"))
    doubles = [match.start() - mark - count for count, match in enumerate(re.finditer("\r\n", saved))]
    usual = match[0] if (match := _LINE_END.search(saved)) else "\n"

    def place(offset: int) -> int:
        return offset + mark + bisect_left(doubles, offset)

    moved = [
        Splice(start=place(each.start), end=place(each.end), text=each.text.replace("\n", usual))
        for each in splices
    ]
    return spliced(saved, 0, len(saved), moved)
