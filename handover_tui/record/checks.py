"""The format's ten checks. The screen, the command line, MCP and Python all run these."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pydantic import ValidationError

from handover_tui.record.canonical import (
    Json,
    canonical,
    canonical_exact,
    digest,
    in_batches,
    payload_hash,
    whole_record,
)
from handover_tui.record.model import Entry, ExactPart, Observation, Pointer, Record
from handover_tui.record.sizes import SizeCounter
from handover_tui.record.store import Contents, uri_of
from handover_tui.record.tokenizers import ESTIMATE
from handover_tui.record.vocabulary import CHECK_NAMES
from handover_tui.stats import guarantees
from handover_tui.stats.model import (
    Block,
)
from handover_tui.system.errors import HandoverError
from handover_tui.text.models import describe


class Subject(NamedTuple):
    """The record that the checks look at, both parsed and as it was found in its file."""

    record: Record
    exact: Json
    """`S_exact` as found in the file."""
    exact_bytes: bytes
    rest: Json
    """The other eight keys, as found."""
    contents: Contents
    previous: Record | None


class Fault(NamedTuple):
    """One reason why a check fails."""

    message: str
    item_id: str | None = None
    """The entry, observation or block at fault, if there is one."""


Check = Callable[[Subject], Iterator[Fault]]


def exact_recoverability(subject: Subject) -> Iterator[Fault]:
    """The hashes match the content, and no statement is blank."""
    integrity = subject.record.integrity
    if digest(subject.exact_bytes) != integrity.exact_hash:
        yield Fault("exact_hash does not match: an entry was changed after sealing")
    if integrity.payload_hash not in (None, payload_hash(subject.exact_bytes, subject.rest)):
        yield Fault("payload_hash does not match: the record was changed after sealing")
    for entry in subject.record.entries:
        if not entry.statement.strip():
            yield Fault(f"{entry.id} has a blank statement", entry.id)


def status_integrity(subject: Subject) -> Iterator[Fault]:
    """Ids are unique, revisions are consistent, and no entry of the previous hop vanished or changed."""
    entries = subject.record.entries
    by_id = {entry.id: entry for entry in entries}
    if len(by_id) != len(entries):
        for entry_id, count in Counter(entry.id for entry in entries).items():
            if count > 1:
                yield Fault(f"the id {entry_id} is used {count} times", entry_id)
    yield from _revisions(entries, by_id)
    if subject.previous is not None:
        yield from changes_since(subject.previous.entries, by_id)


def _revisions(entries: list[Entry], by_id: dict[str, Entry]) -> Iterator[Fault]:
    links = {entry.id: entry.supersedes for entry in entries if entry.supersedes}
    for new, olds in links.items():
        for old in olds:
            if old == new:
                yield Fault(f"{new} supersedes itself", new)
            elif old not in by_id:
                yield Fault(f"{new} supersedes {old}, which is not in the record", new)
            elif by_id[old].active:
                yield Fault(f"{new} supersedes {old}, which is still active", new)
    try:
        TopologicalSorter({new: set(olds) - {new} for new, olds in links.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        yield Fault(f"these supersede each other in a cycle: {', '.join(cycle[:-1][:8])}", cycle[0])
    replaced = {old for olds in links.values() for old in olds}
    for entry in entries:
        if entry.status == "superseded" and entry.id not in replaced:
            yield Fault(f"{entry.id} is marked superseded, but nothing supersedes it", entry.id)


def changes_since(earlier: list[Entry], by_id: dict[str, Entry]) -> Iterator[Fault]:
    """Entries of an earlier hop that vanished, or changed in anything but becoming superseded."""
    for old in earlier:
        new = by_id.get(old.id)
        if new is None:
            yield Fault(f"{old.id} of the previous record vanished", old.id)
        elif new != old and new != old.but(status="superseded"):
            yield Fault(f"{old.id} of the previous record was changed without a revision", old.id)


def numerical_dimensions(subject: Subject) -> Iterator[Fault]:
    """Each block's sizes agree, and its numbers are such as some data could give."""
    return _block_faults(subject, guarantees.shape_problems)


def guarantee_grade(subject: Subject) -> Iterator[Fault]:
    """Each block has a grade that its rounding allows, with a bound where it needs one."""
    return _block_faults(subject, guarantees.grade_problems)


def precondition(subject: Subject) -> Iterator[Fault]:
    """Each rounded Gaussian block meets its theorem's precondition, and declares the true bound."""
    return _block_faults(subject, guarantees.bound_problems)


def _block_faults(subject: Subject, problems: Callable[[Block], Iterator[str]]) -> Iterator[Fault]:
    for block in subject.record.S_stat:
        for problem in problems(block):
            yield Fault(f"{block.block_id[:60]}: {problem}", block.block_id)


def reference_resolution(subject: Subject) -> Iterator[Fault]:
    """Each pointer's content is in the store, unchanged."""
    for pointer in subject.record.S_residual.external:
        content = subject.contents.get(pointer.uri)
        if content is None:
            yield Fault(f"{pointer.id} is not in the store; name the right one with --store", pointer.id)
        elif digest(data := content.encode()) != pointer.content_hash or uri_of(data) != pointer.uri:
            yield Fault(f"the stored content of {pointer.id} was changed", pointer.id)
        elif len(data) != pointer.bytes:
            yield Fault(f"{pointer.id} declares {pointer.bytes:,} bytes but has {len(data):,}", pointer.id)


def scope(subject: Subject) -> Iterator[Fault]:
    """Where the environment is not stable, every observation says how long it holds."""
    record = subject.record
    if record.environment_scope.stable:
        return
    items: list[Observation | Pointer] = [*record.S_residual.inline, *record.S_residual.external]
    for item in items:
        if not (item.validity or "").strip():
            yield Fault(f"the environment is not stable, and {item.id} has no validity", item.id)


def budget(subject: Subject) -> Iterator[Fault]:
    """The declared sizes are the measured ones, and within the limits."""
    declared = subject.record.budget
    unit = declared.unit
    if unit == "tokens" and not declared.tokenizer:
        yield Fault("the unit is tokens, but no tokenizer is named")
    else:
        yield from _misstated_sizes(subject)
    if declared.b_tot != declared.b_act + declared.b_ext:
        yield Fault(f"b_tot is {declared.b_tot:,}, but b_act + b_ext is {declared.b_act + declared.b_ext:,}")
    if declared.b_act > declared.limit_act:
        yield Fault(f"b_act is {declared.b_act:,} {unit}, past its limit of {declared.limit_act:,}")
    if declared.b_tot > declared.limit_tot:
        yield Fault(f"b_tot is {declared.b_tot:,} {unit}, past its limit of {declared.limit_tot:,}")


def _misstated_sizes(subject: Subject) -> Iterator[Fault]:
    declared = subject.record.budget
    integrity = {**subject.rest["integrity"], "checks_passed": CHECK_NAMES}
    whole = whole_record(subject.exact_bytes, {**subject.rest, "integrity": integrity})
    estimated = declared.unit == "tokens" and declared.b_act == SizeCounter("tokens", ESTIMATE).size(whole)
    only_estimated = f"b_act fits bytes ÷ 4, not `{declared.tokenizer}`, which the record names"
    try:
        counter = SizeCounter.of(declared.unit, declared.tokenizer)
    except HandoverError as error:
        yield Fault(f"{only_estimated}; {error}" if estimated else str(error))
        return
    if (b_act := counter.size(whole)) != declared.b_act:
        measured = f"b_act is declared as {declared.b_act:,} {declared.unit} but measures {b_act:,}"
        yield Fault(f"{only_estimated}: {measured}" if estimated else measured)
    b_ext = _external_size(subject, counter)
    if b_ext is not None and b_ext != declared.b_ext:
        yield Fault(f"b_ext is declared as {declared.b_ext:,} {declared.unit} but measures {b_ext:,}")


def _external_size(subject: Subject, counter: SizeCounter) -> int | None:
    """None where the content is needed and missing, which `reference_resolution` reports."""
    pointers = subject.record.S_residual.external
    if counter.unit != "tokens":
        return sum(pointer.bytes for pointer in pointers) * counter.size(b" ")
    total = 0
    for pointer in pointers:
        if (content := subject.contents.get(pointer.uri)) is None:
            return None
        total += counter.size(content.encode())
    return total


def round_trip(subject: Subject) -> Iterator[Fault]:
    """The record is spelled the one way that every implementation would write it again."""
    record = subject.record
    rest = record.model_dump(exclude_defaults=True, exclude={"S_exact"})
    if not _exact_is_kept(record.S_exact, subject.exact):
        yield Fault(_difference("S_exact", subject.exact, record.S_exact.to_json()))
    if canonical(rest) != canonical(subject.rest):
        yield Fault(_difference("", subject.rest, rest))


def _exact_is_kept(exact: ExactPart, found: Json) -> bool:
    """The exact part holds no floats, so comparing values is comparing bytes."""
    pairs = zip(in_batches(exact.entries), in_batches(found["entries"]), strict=True)
    return len(found) == 1 and all(
        exact.but(entries=parsed).to_json()["entries"] == spelled for parsed, spelled in pairs
    )


def _difference(path: str, found: object, written: object) -> str:
    if isinstance(found, dict) and isinstance(written, dict):
        for key, value in found.items():
            place = f"{path}.{key}".lstrip(".")
            if key not in written:
                return f"{place} would be lost on writing again: it is unknown, null, false or empty"
            if canonical(value) != canonical(written[key]):
                return _difference(place, value, written[key])
    if isinstance(found, list) and isinstance(written, list):
        for index, (before, after) in enumerate(zip(found, written, strict=True)):
            if canonical(before) != canonical(after):
                return _difference(f"{path}[{index}]", before, after)
    return f"{path} would be written again as {canonical(written).decode()[:40]}"


_AFTER_SCHEMA: tuple[Check, ...] = (
    exact_recoverability,
    status_integrity,
    numerical_dimensions,
    guarantee_grade,
    precondition,
    reference_resolution,
    budget,
    scope,
    round_trip,
)
_MOST_MESSAGES = 20


@dataclass(frozen=True)
class CheckResult:
    """One check's name, and what it found."""

    check: str
    faults: tuple[Fault, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def messages(self) -> list[str]:
        messages = [fault.message for fault in self.faults[:_MOST_MESSAGES]]
        hidden = len(self.faults) - len(messages)
        return [*messages, f"and {hidden:,} more"] if hidden else messages


@dataclass(frozen=True)
class Report:
    """The outcome of the ten checks."""

    results: tuple[CheckResult, ...]
    _subject: Subject | None = None

    @property
    def record(self) -> Record | None:
        """The parsed record, valid or not; None if `schema` failed."""
        return self._subject.record if self._subject else None

    @cached_property
    def payload_hash(self) -> str | None:
        """The measured hash, which the next hop links to. A record need not state it."""
        return payload_hash(self._subject.exact_bytes, self._subject.rest) if self._subject else None

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self.results)

    @property
    def failures(self) -> list[str]:
        return [f"{result.check}: {message}" for result in self.results for message in result.messages]

    def to_json(self) -> Json:
        return {
            "ok": self.ok,
            "passed": [result.check for result in self.results if result.ok],
            "results": [
                {"check": result.check, "ok": result.ok, "messages": result.messages}
                for result in self.results
            ],
        }


def run_checks(document: object, contents: Contents, previous: Record | None = None) -> Report:
    """Run the ten checks on parsed JSON. If `schema` fails, the other nine are not run."""
    if not isinstance(document, dict):
        return _misshapen(["a record is a JSON object"])
    if "S_exact" not in document and "version" not in document:
        return _misshapen(["this is not a record; make one from a draft or note with `handover-tui write`"])
    if "S_raw" in document:
        return _misshapen(["this is a version 1 record; convert it with `handover-tui migrate`"])
    try:
        record = Record.model_validate(document)
        rest = {key: value for key, value in document.items() if key != "S_exact"}
        exact_bytes = canonical_exact(document["S_exact"])
        canonical(rest)
    except ValidationError as error:
        return _misshapen(describe(error, Record))
    except (ValueError, TypeError, RecursionError):
        return _misshapen(["a value has no canonical form: an infinite number, or text that is not Unicode"])
    subject = Subject(record, document["S_exact"], exact_bytes, rest, contents, previous)
    results = [CheckResult(check.__name__, tuple(check(subject))) for check in _AFTER_SCHEMA]
    return Report((CheckResult("schema"), *results), subject)


def _misshapen(messages: list[str]) -> Report:
    return Report((CheckResult("schema", tuple(map(Fault, messages))),))
