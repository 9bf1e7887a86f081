"""The external store: a folder of contents, each named by its hash."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

from handover_tui.record.canonical import canonical, digest
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import is_stream, read_bytes, write_atomic
from handover_tui.system.limits import MAX_DOCUMENT_BYTES

STORE_NAME = "handover-store"
_URI = re.compile(r"file://([0-9a-f]{64})")


class Contents(Protocol):
    """Anything that resolves a pointer's `uri`: a store, or a dict of what is not yet written."""

    def get(self, uri: str, /) -> str | None: ...


def uri_of(content: bytes) -> str:
    """The name by which a pointer refers to this content."""
    return digest(content).replace("sha256:", "file://")


class Store:
    """The folder that holds the contents which a record only points to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def beside(cls, record_path: Path | None, chosen: Path | None = None) -> "Store":
        """The chosen folder; else the default one beside the record, or here for a piped record."""
        if chosen is not None:
            return cls(chosen)
        return cls(
            (Path() if record_path is None or is_stream(record_path) else record_path.parent) / STORE_NAME
        )

    def get(self, uri: str, /) -> str | None:
        """The content under `uri`; None if it is missing or unreadable."""
        path = self._path(uri)
        try:
            if path is None or not path.is_file():
                return None
            content = json.loads(read_bytes(path, 6 * MAX_DOCUMENT_BYTES))["content"]
            content.encode()
        except (HandoverError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        return str(content)

    def put_all(self, ids_and_uris: Iterable[tuple[str, str]], contents: Mapping[str, str]) -> None:
        """Write each content that is not there already."""
        for item_id, uri in ids_and_uris:
            path = self._path(uri)
            if path is not None and self.get(uri) != contents[uri]:
                write_atomic(path, canonical({"id": item_id, "content": contents[uri]}))

    def _path(self, uri: str) -> Path | None:
        match = _URI.fullmatch(uri)
        return self.folder / f"{match[1]}.json" if match else None
