"""Bytes as people save them, to text."""

import re

from handover_tui.system.errors import HandoverError

_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or an office document: give the text, or the file inside it",
    b"\x1f\x8b": "compressed with gzip: unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard: unpack it first, with `zstd -d`",
    b"SQLite format 3\0": "a database: for OpenCode's, give the output of `opencode export`",
    b"%PDF-": "a PDF: save its text",
}
# No language of Windows-1252 has such a run of accented letters, but Cyrillic or Greek read as it does.
_FOREIGN_WORD = re.compile(rb"[\xc0-\xff]{5}")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")


def decode(data: bytes, name: str) -> str:
    """Text with LF line ends. Refuses what is empty, binary, or damaged."""
    return decode_with_notice(data, name)[0]


def decode_with_notice(data: bytes, name: str) -> tuple[str, str]:
    """The text, and what to tell the user if its encoding was not one of Unicode's."""
    for mark, cure in _CONTAINERS.items():
        if data.startswith(mark):
            raise HandoverError(f"{name} is a binary file, {cure}")
    notice, line = "", 1
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        text, line = "\0", data.count(b"\n", 0, error.start) + 1
    if "\0" in text:
        text, notice = _decode_other(data, name, line)
    if not text or text.isspace():
        raise HandoverError(f"{name} is empty: give a note, a log, a draft or a record")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, notice


def _decode_other(data: bytes, name: str, bad_line: int) -> tuple[str, str]:
    from bs4.dammit import UnicodeDammit  # It takes 80 ms to import, which UTF-8 does not pay.

    # Without a byte-order mark, UTF-16 shows in its zero bytes, which fall on one side.
    even, odd = (side.count(0) > len(side) / 2 for side in (data[0:512:2], data[1:512:2]))
    likely = "windows-1252" if even == odd else "utf-16le" if odd else "utf-16be"
    found = UnicodeDammit(data, user_encodings=[likely])
    text, encoding = found.unicode_markup or "", found.original_encoding or ""
    if "\0" in text or len(_CONTROL.findall(text, 0, 4096)) > len(text[:4096]) / 100:
        raise HandoverError(f"{name} is a binary file: give a note, a log, a draft or a record as text")
    if encoding.startswith(("utf-16", "utf-32")) and not found.contains_replacement_characters:
        return text, ""
    # Valid multi-byte characters elsewhere mean damaged UTF-8, which Windows-1252 would garble whole.
    if (
        encoding != "windows-1252"
        or not data.decode("utf-8", "ignore").isascii()
        or _FOREIGN_WORD.search(data)
    ):
        raise HandoverError(f"{name}:{bad_line}: not valid UTF-8; save the file as UTF-8")
    return (
        text,
        f"{name} is not Unicode, and was read as Windows-1252: if it looks wrong, save it as UTF-8",
    )


def with_plain_spaces(text: str) -> str:
    """Text copied from a web page has no-break spaces, after which `#` starts no heading."""
    return text.replace("\xa0", " ")


def decode_line(data: bytes) -> str:
    """One line of a log, which is read whatever is wrong with it."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252" if data.decode("utf-8", "ignore").isascii() else "utf-8-sig", "replace")
