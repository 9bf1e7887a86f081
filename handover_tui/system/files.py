"""Bounded reads and atomic writes, with errors fit to show."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from handover_tui.system.errors import HandoverError
from handover_tui.system.limits import MAX_DOCUMENT_BYTES

STDIN = Path("-")
COPY_SUFFIX = ".bak"
_PIECE_BYTES = 1 << 20


def display_name(path: Path) -> str:
    """The name that sources and messages use: no folder, and always encodable."""
    return "stdin" if path == STDIN else path.name.encode("utf-8", "replace").decode()


@contextlib.contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """A file, or standard input for `-`."""
    if path == STDIN:
        if sys.stdin is None:
            raise HandoverError("standard input is closed: name a file")
        yield sys.stdin.buffer
        return
    _refuse_null(path)
    try:
        if path.is_dir():
            raise HandoverError(f"{path} is a folder: name a file in it")
        with path.open("rb") as stream:
            yield stream
    except FileNotFoundError:
        raise HandoverError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise HandoverError(f"{path}: can't read it: {error.strerror}") from None


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    # In pieces: one read would reserve the whole limit, however small the file.
    pieces, size = [], 0
    with open_input(path) as stream:
        while size <= limit and (piece := stream.read(_PIECE_BYTES)):
            pieces.append(piece)
            size += len(piece)
    if size > limit:
        raise HandoverError(f"{display_name(path)} is larger than the limit of {limit >> 20} MB: split it")
    return b"".join(pieces)


def is_same_file(first: Path, second: Path) -> bool:
    """Whether writing to one would change the other."""
    try:
        return STDIN not in (first, second) and first.is_file() and first.samefile(second)
    except OSError:
        return False


def is_stream(path: Path) -> bool:
    """`-`, or a name such as /dev/stdout, which has no folder to keep anything beside it."""
    return path == STDIN or path.parent.as_posix() in ("/dev", "/dev/fd", "/proc/self/fd")


def write_atomic(path: Path, data: bytes, *, private: bool = False, replace: bool = True) -> None:
    """Leave the old file or the new one, never a part. Without `replace`, raise FileExistsError."""
    _refuse_null(path)
    try:
        if replace and path.is_dir():
            raise HandoverError(f"{path} is a folder: name a file in it")
        if replace and path.exists() and (is_stream(path) or not path.is_file()):
            with path.open("ab") as stream:  # A pipe or /dev/stdout must not be swapped for a file.
                stream.write(data)
            return
        target = Path(os.path.realpath(path))  # Unlike `resolve`, this survives a loop of links.
        with contextlib.suppress(FileExistsError):  # A file in the way is reported by the write.
            target.parent.mkdir(parents=True, exist_ok=True)
        _write_and_publish(target, data, private, replace)
    except FileExistsError:
        raise
    except OSError as error:
        cure = "free some space, or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "choose"
        raise HandoverError(f"can't write {path}: {error.strerror}; {cure} another place") from None


def keep_copy(path: Path, data: bytes, mark: str = "") -> Path:
    """Save what `path` holds beside it, before it is replaced. Copies that share a `mark` belong together."""
    copy = path.with_name(f"{path.name}.{mark or copy_mark(data)}{COPY_SUFFIX}")
    if copy.is_symlink() or (copy.exists() and read_bytes(copy) != data):
        copy = copy.with_suffix(f".{os.urandom(3).hex()}{COPY_SUFFIX}")
    write_atomic(copy, data, private=is_private(path))
    return copy


def copy_mark(data: bytes) -> str:
    return sha256(data).hexdigest()[:8]


def is_private(path: Path) -> bool:
    return path.exists() and not path.stat().st_mode & 0o077


def remove_file(path: Path) -> None:
    """One that is gone already is no error."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise HandoverError(f"can't remove {path}: {error.strerror}") from None


def _refuse_null(path: Path) -> None:
    if "\0" in str(path):
        raise HandoverError("a file's name can't hold a null character; check the path")


def _write_and_publish(target: Path, data: bytes, private: bool, replace: bool) -> None:
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with os.fdopen(os.open(temporary, flags, 0o600 if private else 0o666), "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if not replace:
            _claim(temporary, target)
            return
        if not private and target.is_file():
            temporary.chmod(target.stat().st_mode & 0o777)
        temporary.replace(target)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _claim(temporary: Path, target: Path) -> None:
    """Of two writers that race for one name, exactly one wins."""
    try:
        os.link(temporary, target)
    except FileExistsError:
        raise
    except OSError:  # Some shared folders have no hard links.
        target.touch(exist_ok=False)
        temporary.replace(target)
