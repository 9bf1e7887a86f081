"""Vocabulary files for tiktoken: cached, hash-checked, and fetched only when allowed."""

import contextlib
import os
import time
from hashlib import sha1, sha256
from pathlib import Path

from handover_tui.system.config import is_offline
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import cache_folder
from handover_tui.system.limits import MAX_DOCUMENT_BYTES

STALL_SECONDS = 5.0
DEADLINE_SECONDS = 30.0
RETRY_AFTER_SECONDS = 24 * 3600
# The same bytes as tiktoken's own gpt2 files, on a host that more networks let through.
_MIRRORS = {
    "vocab.bpe": "https://huggingface.co/openai-community/gpt2/resolve/main/merges.txt",
    "encoder.json": "https://huggingface.co/openai-community/gpt2/resolve/main/vocab.json",
}


def cached_path(file_hash: str) -> Path:
    """Where the cache keeps the vocabulary with this hash."""
    return cache_folder() / "vocabularies" / file_hash


def keep(data: bytes) -> str:
    """Put a vocabulary in the cache, if that can be written, and return its hash."""
    file_hash = sha256(data).hexdigest()
    with contextlib.suppress(HandoverError):
        write_atomic(cached_path(file_hash), data)
    return file_hash


def fetch(url: str, expected_hash: str | None = None) -> bytes:
    """Stands in for tiktoken's own fetch, which has no timeout and no offline switch."""
    if "://" not in url:  # A tiktoken plugin that ships its vocabulary.
        return read_bytes(Path(url))
    if not expected_hash:
        raise HandoverError("its vocabulary has no pinned hash")
    for path in _local_copies(url, expected_hash):
        with contextlib.suppress(HandoverError):
            if sha256(data := read_bytes(path)).hexdigest() == expected_hash:
                return data
    if is_offline():
        raise HandoverError("its vocabulary is not cached, and HANDOVER_OFFLINE is set")
    return _download_once_a_day(_address(url), expected_hash)


def _local_copies(url: str, expected_hash: str) -> list[Path]:
    paths = [cached_path(expected_hash)]
    if tiktoken_cache := os.environ.get("TIKTOKEN_CACHE_DIR"):
        paths.append(Path(tiktoken_cache) / sha1(url.encode(), usedforsecurity=False).hexdigest())
    return paths


def _address(url: str) -> str:
    file_name = url.rsplit("/", 1)[-1]
    if mirror := os.environ.get("HANDOVER_VOCAB_URL"):
        return f"{mirror.rstrip('/')}/{file_name}"
    return _MIRRORS.get(file_name, url)


def _download_once_a_day(url: str, expected_hash: str) -> bytes:
    marker = cached_path(sha256(url.encode()).hexdigest()[:16]).with_suffix(".failed")
    with contextlib.suppress(OSError):
        if time.time() - marker.stat().st_mtime < RETRY_AFTER_SECONDS:
            raise HandoverError(f"its download failed in the last day (delete {marker} to retry now)")
    try:
        data = _download(url)
        if sha256(data).hexdigest() != expected_hash:
            raise HandoverError("the downloaded vocabulary has the wrong hash")
    except HandoverError:
        with contextlib.suppress(HandoverError):
            write_atomic(marker, b"")
        raise
    keep(data)
    return data


def _download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    from handover_tui.system.programs import wait_for

    def read() -> bytes:
        with urlopen(url, timeout=STALL_SECONDS) as response:
            data: bytes = response.read(MAX_DOCUMENT_BYTES)
            return data

    try:
        return wait_for(read, DEADLINE_SECONDS)
    except (OSError, HTTPException, ValueError) as error:
        raise HandoverError(f"its vocabulary could not be downloaded ({error})") from None
