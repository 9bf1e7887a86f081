"""Token counters. Each has the name of what really counts."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes
from handover_tui.text.display import one_line

DEFAULT_ENCODING = "o200k_base"
_FILE_ENCODINGS = ("o200k_base", "cl100k_base", "p50k_base", "r50k_base")
_LOCAL_NAME = re.compile(r"local-([0-9a-f]{64})")
# tiktoken's splitter overflows its stack on a very long run of white space.
_RUN = 10_000
_LONG_BLANK = re.compile(rf"((?<!\s)\s{{{_RUN},}})")
# A long string of a record, from the key before it to the key after. No token spans a letter and a quote.
_LONG_STRING = re.compile(rf'(?<=[a-z])(":"(?:[^"\\]|\\.){{{_RUN}}}(?:[^"\\]++|\\.)*+","[a-z]++)(?=")')
# The end of a record's item, or of a line. No token spans this either.
_ITEM_END = re.compile(r'(?<=[a-z0-9])(?="},{"|[.)\]]{0,3}\n)')
_loading = threading.Lock()

Fetch = Callable[[str, str | None], bytes]


@dataclass(frozen=True)
class Tokenizer:
    """A way to count tokens, under the name that a record gives it."""

    name: str
    count: Callable[[str], int]


ESTIMATE = Tokenizer("approx-4-bytes-per-token", lambda text: max(1, -(-len(text.encode()) // 4)))


@cache
def named_tokenizer(name: str) -> Tokenizer:
    """The tokenizer that a record or draft names. Such a name is never taken as a path."""
    if name == ESTIMATE.name:
        return ESTIMATE
    from handover_tui.record import vocab_files

    try:
        if local := _LOCAL_NAME.fullmatch(name):
            return _from_vocabulary(read_bytes(vocab_files.cached_path(local[1])))
        return _build(name, name, vocab_files.fetch)
    except HandoverError as error:
        raise HandoverError(
            f"can't count with `{one_line(name, 80)}`: {error}; give its vocabulary file with "
            "--tokenizer FILE, or count in bytes"
        ) from None


def chosen_tokenizer(choice: str) -> Tokenizer:
    """The user's own choice: an encoding's name, or a `.tiktoken` vocabulary file."""
    if Path(choice).is_file():
        return _from_vocabulary(read_bytes(Path(choice)))
    return named_tokenizer(choice)


def best_tokenizer(choice: str = DEFAULT_ENCODING) -> tuple[Tokenizer, str]:
    """For display only: the choice, else gpt2, else the estimate; and why the choice failed, if it did."""
    try:
        return chosen_tokenizer(choice), ""
    except HandoverError as error:
        problem = str(error)
    try:
        return named_tokenizer("gpt2"), problem
    except HandoverError:
        return ESTIMATE, problem


def _from_vocabulary(data: bytes) -> Tokenizer:
    from handover_tui.record import vocab_files

    file_hash = sha256(data).hexdigest()

    def if_it_is_this_file(_url: str, expected_hash: str | None) -> bytes:
        if expected_hash != file_hash:
            raise HandoverError("another encoding")
        return data

    for encoding in _FILE_ENCODINGS:
        try:
            tokenizer = _build(encoding, encoding, if_it_is_this_file)
            break
        except HandoverError:
            continue
    else:
        tokenizer = _build(f"local-{file_hash}", DEFAULT_ENCODING, lambda _url, _hash: data)
    vocab_files.keep(data)  # So that the record's name for it resolves later.
    return tokenizer


def _build(name: str, encoding: str, fetch: Fetch) -> Tokenizer:
    import tiktoken

    recipe = _recipe(encoding, fetch)
    ranks = recipe["mergeable_ranks"]
    distinct = {rank for rank in ranks.values() if 0 <= rank < 2**31}
    if any(bytes([byte]) not in ranks for byte in range(256)) or len(distinct) != len(ranks):
        raise HandoverError("the vocabulary is incomplete: it needs every byte, and each rank once")
    encoder = tiktoken.Encoding(name, pat_str=recipe["pat_str"], mergeable_ranks=ranks, special_tokens={})

    def count(text: str) -> int:
        return sum(map(count_stretch, _stretches(text)))

    def count_stretch(text: str) -> int:
        parts = _LONG_STRING.split(text) if len(text) >= _RUN else [text]
        return sum(map(count_part, parts[::2])) + sum(map(count_long_string, parts[1::2]))

    def count_part(text: str) -> int:
        parts = _LONG_BLANK.split(text) if len(text) >= _RUN else [text]
        blanks = [run[at : at + _RUN] for run in parts[1::2] for at in range(0, len(run), _RUN)]
        return sum(len(encoder.encode_ordinary(part)) for part in parts[::2] + blanks)

    count_long_string = lru_cache(16)(count_part)  # Sealing counts the same record five times.
    return Tokenizer(name, count)


def _stretches(text: str) -> Iterator[str]:
    """One search of a long text would keep the screen's thread waiting."""
    start = 0
    while cut := _ITEM_END.search(text, start + _RUN):
        yield text[start : cut.start()]
        start = cut.start()
    yield text[start:]


def _recipe(encoding: str, fetch: Fetch) -> dict[str, Any]:
    """tiktoken's own definition of an encoding (address, hash, pattern), with our way of fetching."""
    import tiktoken.load
    import tiktoken.registry
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS as BUILT_IN  # type: ignore[import-untyped]

    constructor = BUILT_IN.get(encoding)
    if constructor is None and encoding in tiktoken.list_encoding_names():
        constructor = (tiktoken.registry.ENCODING_CONSTRUCTORS or {})[encoding]
    if constructor is None:
        raise HandoverError(f"tiktoken has no such encoding (it has {', '.join(BUILT_IN)})")
    with _loading:
        original = tiktoken.load.read_file_cached
        tiktoken.load.read_file_cached = fetch  # type: ignore[assignment]
        try:
            return dict(constructor())
        except ValueError:
            raise HandoverError("that is not a .tiktoken vocabulary file") from None
        finally:
            tiktoken.load.read_file_cached = original
