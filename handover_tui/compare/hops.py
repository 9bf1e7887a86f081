"""The hops of a chain: files, a folder or git's history, read and put in order.

One bad file never hides the others.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from handover_tui.judge.protocol import JudgeError
from handover_tui.record.checks import run_checks
from handover_tui.record.model import Entry, Record
from handover_tui.record.reading import CheckedRecord, read_json
from handover_tui.record.store import STORE_NAME, Store
from handover_tui.record.transforms import sign_off_of
from handover_tui.record.vocabulary import FRESH_START_OP
from handover_tui.system.errors import HandoverError, without_from_option
from handover_tui.system.files import STDIN, display_name
from handover_tui.system.git import git_or_error

if TYPE_CHECKING:
    from handover_tui.record.draft import Draft, DraftEntry
    from handover_tui.system.config import Config
    from handover_tui.text.passages import Passage

_ENDINGS = (".json", ".md", ".markdown", ".txt")
_NOT_HOPS = re.compile(r"(?i)^\.|^readme\b|\.note\.txt$|\.prompt\.md$|^acknowledged\.json$")
_GIT_TIMEOUT = 120
_HASH = re.compile(r"sha256:[0-9a-f]{64}")

Validity = Literal["valid", "invalid", "note", "unreadable"]


class Sizes(NamedTuple):
    b_act: int
    b_ext: int
    b_tot: int
    unit: str = "bytes"


@dataclass(frozen=True)
class Hop:
    name: str
    path: Path | None = None
    """None for a version out of git's history."""
    checked: CheckedRecord | None = None
    imported: "Draft | None" = None
    """What a note, log or draft was read as."""
    text: str = ""
    cut: "Sequence[Passage]" = ()
    """A note's passages as its reader cut them, under the file's own name."""
    size: int = 0
    error: str = ""
    author: str = ""
    committed: str = ""
    store_absent: bool = False
    unread: tuple[str, ...] = ()
    """A sentence on each part of it, or of the history before it, that was not read."""

    @property
    def record(self) -> Record | None:
        return self.checked.record if self.checked else None

    @cached_property
    def draft(self) -> "Draft":
        from handover_tui.record.reading import reopen

        if self.checked:
            return reopen(self.checked)
        assert self.imported is not None, "an unreadable hop has no draft"
        return self.imported

    @cached_property
    def passages(self) -> "Sequence[Passage]":
        """All of its text, whatever a reader made of it."""
        from handover_tui.compare.tracing import passages_of_draft
        from handover_tui.sources.markdown import note_passages

        if self.text and self.cut and self.cut[0].ref.startswith(f"{self.name}:"):
            return self.cut
        if self.text:
            return note_passages(self.text, self.name)
        return [passage for passage, _ in passages_of_draft(self.draft)]

    @cached_property
    def paragraphs(self) -> dict[int, str]:
        """The text of each paragraph or list item, by its passages' `block`."""
        runs = groupby(self.passages, key=lambda passage: passage.block)
        return {block: " ".join(passage.text for passage in run) for block, run in runs}

    @cached_property
    def entries(self) -> "Sequence[Entry | DraftEntry]":
        """The active ones."""
        if self.record:
            return [entry for entry in self.record.entries if entry.status != "superseded"]
        from handover_tui.compare.tracing import in_full

        active = [entry for entry in self.imported.exact if entry.active] if self.imported else []
        return list(in_full(active, self.passages)) if self.text else active

    @property
    def failures(self) -> list[str]:
        """The failed checks. A store that was not brought along says nothing against the record."""
        results = self.checked.report.results if self.checked else ()
        excused = "reference_resolution" if self.store_absent else ""
        return [
            f"{result.check}: {message}"
            for result in results
            if result.check != excused
            for message in result.messages
        ]

    @property
    def validity(self) -> Validity:
        if self.checked:
            return "invalid" if self.failures else "valid"
        return "unreadable" if self.error else "note"

    @property
    def reviewer(self) -> str:
        """Who signed a record, or committed a note."""
        if self.record:
            return signed.reviewer if (signed := sign_off_of(self.record)) else ""
        return self.author

    @property
    def time(self) -> str:
        return self.record.integrity.created_at if self.record else self.committed

    @property
    def sizes(self) -> Sizes | None:
        if self.record:
            budget = self.record.budget
            return Sizes(budget.b_act, budget.b_ext, budget.b_tot, budget.unit)
        return None if self.error else Sizes(self.size, 0, self.size)

    @property
    def goal(self) -> str:
        return self.record.task.goal if self.record else self.draft.task.goal

    @property
    def goal_inferred(self) -> bool:
        if self.record:
            return bool(self.record.writer.selection_rule.params.get("goal_inferred"))
        return bool(self.draft.review.goal_why)


def read_hops(paths: Sequence[Path], store: Path | None, config: "Config") -> list[Hop]:
    hops = []
    for path in paths:
        if path != STDIN and not path.exists():
            raise HandoverError(f"{path}: no such file; check the path")
        hops += _folder(path, store, config) if path.is_dir() else [_read_hop(path, store, config)]
    if len({hop.name for hop in hops}) < len({hop.path for hop in hops}):
        hops = [replace(hop, name=f"{hop.path.parent.name}/{hop.name}") if hop.path else hop for hop in hops]
    return hops


def _read_hop(path: Path, store: Path | None, config: "Config") -> Hop:
    name, contents = display_name(path), Store.beside(path, store)
    try:
        if _starts_as_record(path):
            checked = CheckedRecord(name, run_checks(read_json(path), contents), contents)
        else:
            from handover_tui.sources import load

            source = load(path, store=store, config=config)
            if source.record is None:
                size = path.stat().st_size if path.is_file() else len(source.text.encode("utf-8", "replace"))
                unread = tuple(dict.fromkeys([*source.unread, *source.draft.review.unread]))
                text, cut = (source.text, source.passages) if source.kind == "note" else ("", ())
                return Hop(name, path, imported=source.draft, text=text, cut=cut, size=size, unread=unread)
            checked = source.record
        has_pointers = bool(checked.record.S_residual.external)
    except JudgeError:
        raise
    except HandoverError as error:
        return Hop(name, path, error=without_from_option(error))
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


def _folder(folder: Path, store: Path | None, config: "Config") -> list[Hop]:
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in _ENDINGS and path.is_file()]
    except OSError as error:
        raise HandoverError(f"{folder}: can't read it: {error.strerror}") from None
    paths = sorted((path for path in files if not _NOT_HOPS.search(path.name)), key=_natural_order)
    hops = [_read_hop(path, store, config) for path in paths]
    if any(hop.checked for hop in hops):
        # Beside records lie the notes and drafts that they were made from.
        hops = [hop for hop in hops if hop.checked or (hop.error and hop.name.lower().endswith(".json"))]
    if not hops:
        raise HandoverError(f"{folder} holds no records or notes: name the folder that does, or the files")
    return hops


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.stem.lower())]


def read_history(path: Path, store: Path | None, config: "Config", since: str | None = None) -> list[Hop]:
    """Each committed version of one file, oldest first, then the working copy if it differs.

    With `since`, the first is the version from which the current branch set out.
    """
    import tempfile

    folder, literal = path.parent, f":(literal){path.name}"
    if path.is_dir():
        raise HandoverError(f"{path} is a folder: give --git a committed file")
    options = ("--follow", "--first-parent", "--no-show-signature", "--diff-filter=d", "--name-only", "-z")
    log = _git(folder, "log", *options, "--format=%x00%x01%h%x00%an%x00%cI%x00%H%x00%P", "--", literal)
    commits = [fields for commit in log.split("\0\1")[1:] if len(fields := commit.split("\0")) > 5]
    if not commits:
        raise HandoverError(f"{path} has no history in git: give --git a committed file")
    is_cut = not commits[-1][4] and _git(folder, "rev-parse", "--is-shallow-repository").strip() == "true"
    if since:
        commits, is_cut = _from_base(path, commits, _merge_base(folder, since)), False
    hops: list[Hop] = []
    store = store or folder / STORE_NAME
    previous = None
    with tempfile.TemporaryDirectory() as scratch:
        # A note that names no task is named after its folder.
        copy = Path(scratch, path.resolve().parent.name, path.name)
        copy.parent.mkdir(exist_ok=True)
        for revision, author, time, _, _, name, *_ in reversed(commits):
            text = _git(folder, "cat-file", "blob", f"{revision}:{name.removeprefix(chr(10))}")
            if text.strip() and text != previous:
                copy.write_bytes(text.encode())
                hop = _read_hop(copy, store, config)
                hops.append(replace(hop, name=revision, path=None, author=author, committed=time))
                previous = text
    if path.is_file() and _git(folder, "status", "--porcelain", "--", literal):
        hops.append(replace(_read_hop(path, store, config), name="uncommitted"))
    if is_cut and hops:
        shallow = "the history before it: this clone is shallow, so run `git fetch --unshallow`"
        hops[0] = replace(hops[0], unread=(*hops[0].unread, shallow))
    # A rule that a branch dropped and put back is no loss. Records need every link, though.
    return [hops[0], hops[-1]] if since and len(hops) > 2 and not hops[-1].checked else hops


def _from_base(path: Path, commits: list[list[str]], base: str) -> list[list[str]]:
    """The commits after `base`, newest first, and then the last one up to it that wrote the file."""
    own = set(_git(path.parent, "rev-list", f"{base}..HEAD").split())
    later = [commit for commit in commits if commit[3] in own]
    # After a merge, the base's own version need not lie on this branch's first parents.
    name = next((commit[5] for commit in commits if commit[3] not in own), commits[-1][5]).removeprefix("\n")
    form = "--format=%h%x00%an%x00%cI%x00%H%x00%P"
    if not _git(path.parent, "ls-tree", "--full-tree", "--name-only", base, "--", name):
        return later
    fields = _git(path.parent, "log", "-1", "--no-show-signature", form, base, "--", f":(top,literal){name}")
    return [*later, [*fields.rstrip("\n").split("\0"), name]]


def changed_since(paths: Sequence[Path], since: str) -> set[Path]:
    """The files in the work tree that the current branch added or changed, committed or not."""
    first = paths[0].resolve()
    top = Path(_git(first if first.is_dir() else first.parent, "rev-parse", "--show-toplevel").strip())
    changed = _git(top, "diff", "--name-only", "--no-ext-diff", "-z", _merge_base(top, since), "--")
    new = _git(top, "ls-files", "--others", "-z", "--", *(f":(literal){path.resolve()}" for path in paths))
    return {(top / name).resolve() for name in f"{changed}{new}".split("\0") if name}


def _merge_base(folder: Path, since: str) -> str:
    return _git(folder, "merge-base", "--end-of-options", since, "HEAD").strip()


def _git(folder: Path, *arguments: str) -> str:
    return git_or_error(folder, *arguments, timeout=_GIT_TIMEOUT)


def short_names(hops: Sequence[Hop]) -> list[str]:
    """The part of each name that tells it from the others."""
    parts = [re.findall(r"[^\W_]+|[\W_]+", hop.name) for hop in hops]
    if len({hop.name for hop in hops}) < 2:
        return [hop.name for hop in hops]
    start, end = _shared(parts), _shared([one[::-1] for one in parts])
    return [
        "".join(one[start : len(one) - end]).strip("-_./ ") or hop.name
        for one, hop in zip(parts, hops, strict=True)
    ]


def _shared(lists: list[list[str]]) -> int:
    """How many of their first members are the same in all."""
    return sum(1 for _ in takewhile(lambda members: len(set(members)) == 1, zip(*lists, strict=False)))


def is_fresh_start(record: Record) -> bool:
    return not record.integrity.prior_record_hash and any(
        step.op == FRESH_START_OP for step in record.writer.transforms
    )


def continued_hash(record: Record) -> str | None:
    """The hash of the prior record, or of the one that a fresh start left behind."""
    notes = " ".join(step.note for step in record.writer.transforms if step.op == FRESH_START_OP)
    return record.integrity.prior_record_hash or next(reversed(_HASH.findall(notes)), None)


def parents_of(hops: Sequence[Hop]) -> list[int | None]:
    """A tampered record is still known by the hash that it states."""
    records = [(place, hop.checked) for place, hop in enumerate(hops) if hop.checked]
    by_hash = {checked.record.integrity.payload_hash: place for place, checked in records}
    by_hash |= {checked.report.payload_hash: place for place, checked in records}
    by_hash.pop(None, None)
    return [by_hash.get(continued_hash(hop.record)) if hop.record else None for hop in hops]


def in_order(given: Sequence[Hop]) -> list[Hop]:
    """Records follow their hashes. Once there is a note among them, the order is as given."""
    if any(hop.imported for hop in given):
        return list(given)
    unique = {
        hop.checked.report.payload_hash if hop.checked and hop.checked.report.ok else id(hop): hop
        for hop in given
    }
    hops = list(unique.values())
    tasks: dict[str, int] = {}
    keys, key = [], (0, -1)
    for hop in hops:
        if hop.record:  # An unreadable file stays behind the one given before it.
            key = (tasks.setdefault(hop.record.task.task_id, len(tasks)), hop.record.task.hop_index)
        keys.append(key)
    parents, placed = parents_of(hops), dict[int, None]()
    for start in sorted(range(len(hops)), key=keys.__getitem__):
        ancestors: dict[int, None] = {}
        place: int | None = start
        while place is not None and place not in placed and place not in ancestors:
            ancestors[place] = None
            place = parents[place]
        placed.update(dict.fromkeys(reversed(ancestors)))
    return [hops[place] for place in placed]
