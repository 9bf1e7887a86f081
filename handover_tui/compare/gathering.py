"""Files, a folder or git's history, read as hops. One bad file never hides the others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from handover_tui.compare.hop import Hop
from handover_tui.record.checks import run_checks
from handover_tui.record.reading import CheckedRecord, read_json
from handover_tui.record.store import STORE_NAME, Store
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN, display_name
from handover_tui.system.git import git

_ENDINGS = (".json", ".md", ".markdown", ".txt")
_NOT_HOPS = re.compile(r"(?i)^\.|^readme\b|\.note\.txt$|\.prompt\.md$|^acknowledged\.json$")
_MOST_VERSIONS = 500


def read_hops(paths: Sequence[Path], store: Path | None = None) -> list[Hop]:
    hops = []
    for path in paths:
        if path != STDIN and not path.exists():
            raise HandoverError(f"{path}: no such file; check the path")
        hops += _folder(path, store) if path.is_dir() else [read_hop(path, store)]
    if len({hop.name for hop in hops}) < len({hop.path for hop in hops}):
        hops = [replace(hop, name=f"{hop.path.parent.name}/{hop.name}") if hop.path else hop for hop in hops]
    return hops


def read_hop(path: Path, store: Path | None = None) -> Hop:
    name, contents = display_name(path), Store.beside(path, store)
    try:
        if _starts_as_record(path):
            checked = CheckedRecord(name, run_checks(read_json(path), contents), contents)
        else:
            from handover_tui.sources import load
            from handover_tui.system.config import load_config

            source = load(path, store=store, config=load_config())
            if source.record is None:
                size = path.stat().st_size if path.is_file() else len(source.text.encode("utf-8", "replace"))
                text = source.text if source.kind == "note" else ""
                return Hop(name, path, imported=source.draft, text=text, size=size)
            checked = source.record
        has_pointers = bool(checked.record.S_residual.external)
    except HandoverError as error:
        return Hop(name, path, error=str(error))
    return Hop(name, path, checked, store_absent=has_pointers and not contents.folder.is_dir())


def _starts_as_record(path: Path) -> bool:
    """Spares a chain of records the import of every other reader."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return stream.read(11) == b'{"S_exact":'
    except OSError:
        return False


def _folder(folder: Path, store: Path | None) -> list[Hop]:
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in _ENDINGS and path.is_file()]
    except OSError as error:
        raise HandoverError(f"{folder}: can't read it: {error.strerror}") from None
    paths = sorted((path for path in files if not _NOT_HOPS.search(path.name)), key=_natural_order)
    hops = [read_hop(path, store) for path in paths]
    if any(hop.checked for hop in hops):
        # Beside records lie the notes and drafts that they were made from.
        hops = [hop for hop in hops if hop.checked or (hop.error and hop.name.lower().endswith(".json"))]
    if not hops:
        raise HandoverError(f"{folder} holds no records or notes: name the folder that does, or the files")
    return hops


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.stem.lower())]


def read_history(path: Path, store: Path | None = None) -> list[Hop]:
    """Each committed version of one file, oldest first, then the working copy if it differs."""
    import tempfile

    options = ("--follow", "--first-parent", "--no-show-signature", "--diff-filter=d", "--name-only", "-z")
    heads = "--format=%x00%x01%h%x00%an%x00%cI"
    log = git(path.parent, "log", *options, heads, f"-{_MOST_VERSIONS}", "--", f":(literal){path.name}")
    commits = [fields for commit in (log or "").split("\0\1")[1:] if len(fields := commit.split("\0")) > 3]
    if not commits or path.is_dir():
        raise HandoverError(f"{path} has no history in git: give --git a committed file")
    hops: list[Hop] = []
    store = store or path.parent / STORE_NAME
    previous = None
    with tempfile.TemporaryDirectory() as folder:
        # A note that names no task is named after its folder.
        copy = Path(folder, path.resolve().parent.name, path.name)
        copy.parent.mkdir(exist_ok=True)
        for revision, author, time, name, *_ in reversed(commits):
            text = git(path.parent, "cat-file", "blob", f"{revision}:{name.removeprefix(chr(10))}")
            if text is None:
                hops.append(Hop(revision, error=f"git could not read {path.name} at {revision}"))
            elif text.strip() and text != previous:
                copy.write_bytes(text.encode())
                hops.append(
                    replace(read_hop(copy, store), name=revision, path=None, author=author, committed=time)
                )
                previous = text
    if path.is_file() and git(path.parent, "status", "--porcelain", "--", f":(literal){path.name}"):
        hops.append(replace(read_hop(path, store), name="uncommitted"))
    return hops
