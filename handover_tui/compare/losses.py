"""What a handoff owes its log, and which of that it has lost: one direction of the audit."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from handover_tui.compare.findings import Finding, Problem, Quote, Severity
from handover_tui.compare.tracing import OFFLINE, Trace, Written, difference, in_full, label_of, trace
from handover_tui.judge.offline.terms import plain, terms
from handover_tui.judge.protocol import Statement
from handover_tui.record.draft import DraftEntry, DraftSource, Item
from handover_tui.record.vocabulary import RULE_KINDS, Kind
from handover_tui.sources import Source
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

_NOUNS = {
    "constraint": "rule",
    "prohibition": "rule",
    "permission": "permission",
    "promise": "promise",
    "decision": "decision",
    "rejected_option": "failed attempt or rejected option",
    "goal": "latest request",
}
_LONGEST_REQUEST = 400
_OPENING = 5
_FEWEST_QUOTED = 2


class Owed(NamedTuple):
    entry: DraftEntry
    speaker: str
    duty: Literal["carry", "not_alter", "quote"] = "carry"
    """A plain request may be done and left out, but not altered. A skipped message is only worth a look."""


class Losses:
    def __init__(self, log: Source, said: Sequence[Passage], *, by_model: bool) -> None:
        """`said` is all that was said in the log, in order."""
        self._log, self._said, self._by_model = log, said, by_model
        self._human = [one for one in said if one.speaker == "human" and one.said_as != "summary"]
        self._turn_ends = {passage.ref: at + 1 for at, passage in enumerate(self._human)}
        self._owed = list(self._entries())
        known = {plain(sentence) for one in self._owed for sentence in sentences(one.entry.text)}
        if log.conversation:
            others = self._only_for_a_model() if by_model else self._requests()
            self._owed += {
                plain(one.entry.text): one for one in others if plain(one.entry.text) not in known
            }.values()

    def owed_by(self, handoff: Sequence[Passage]) -> list[Owed]:
        if self._by_model or self._log.kind != "log":
            return self._owed
        return [*self._owed, *_skipped_messages(self._human, handoff)]

    def _entries(self) -> Iterator[Owed]:
        log = self._log
        speakers = {passage.ref: passage.speaker for passage in self._said[::-1]}
        owed = (
            one for one in log.draft.exact if one.active and one.kind != "goal" and label_of(one) in _NOUNS
        )
        for entry in in_full(owed, log.passages):
            if entry.is_unsure and not self._by_model and len(terms(entry.text)) < 2:
                continue  # Words can't find a bare "1" or "yes".
            if not log.conversation:
                speaker = "source"
            elif entry.passages:
                speaker = log.passages[entry.passages[0]].speaker
            else:
                speaker = speakers.get(entry.ref, "tool" if entry.kind == "rejected_option" else "human")
            if self._by_model and entry.kind == "rejected_option" and speaker == "human":
                entry = self._with_attempt(entry)
            yield Owed(entry, speaker)

    def _with_attempt(self, entry: DraftEntry) -> DraftEntry:
        """The human's "still fails" names no dead end without what the agent said it would try."""
        before = self._log.passages[: entry.passages[0]] if entry.passages else ()
        remark = takewhile(lambda passage: passage.speaker == "agent", reversed(before))
        tried = [passage.text for passage in remark if passage.text not in entry.text][:2]
        return entry.but(statement=" ".join([*reversed(tried), "…", entry.text])) if tried else entry

    def _only_for_a_model(self) -> Iterator[Owed]:
        """These are always retold in other words."""
        log, goal = self._log, self._log.draft.task.goal
        if goal.strip():
            ref = next((one.ref for one in self._human[::-1] if one.text in goal), log.name)
            yield Owed(_entry(goal, ref, "goal"), "human")
        # A draft takes no entry from the agent's words, but a dead end is often told only there.
        for passage, verdict in zip(log.passages, log.verdicts, strict=False):
            is_remark = passage.speaker == "agent" and passage.form == "sentence"
            if is_remark and verdict.label == "rejected_option" and verdict.continues is None:
                yield Owed(_entry(passage.text, passage.ref, "rejected_option"), "agent")

    def _requests(self) -> Iterator[Owed]:
        for passage in self._human if self._log.kind == "log" else ():
            if len(passage.text) < _LONGEST_REQUEST and not passage.quoted:
                yield Owed(_entry(passage.text, passage.ref), "human", "not_alter")

    def findings(self, owed: Sequence[Owed], traces: Sequence[Trace], written: Written) -> list[Finding]:
        traced = list(zip(owed, traces, strict=True))
        chosen = {one.entry.ref for one, found in traced if found.places and one.entry.kind == "decision"}
        doubtful = [
            (one, found)
            for one, found in traced
            if found.is_altered or not (found.is_carried or one.duty == "not_alter")
        ]
        excused = set() if self._by_model else self._excused(doubtful, chosen, written)
        findings = [
            self._finding(one, found, written[found.places[0]][1] if found.places else None)
            for at, (one, found) in enumerate(doubtful)
            if at not in excused
        ]
        return _once_each(findings)

    def _excused(self, doubtful: list[tuple[Owed, Trace]], chosen: set[str], written: Written) -> set[int]:
        """The positions of those that words alone would take for losses, and that are none."""
        excused: set[int] = set()
        errors: dict[int, Statement] = {}
        revisions: dict[int, Statement] = {}
        for at, ((entry, _, _), found) in enumerate(doubtful):
            if entry.kind == "rejected_option" and (found.places or entry.ref in chosen):
                excused.add(at)  # An option that was passed over is told by the chosen one.
            elif entry.kind == "rejected_option" and entry.rationale:
                errors[at] = Statement(entry.rationale)
            elif found.revises(entry.text):
                later = range(self._turn_ends.get(entry.ref, len(self._human)), len(self._human))
                revisions[at] = Statement(found.text, among=later)
        # A failed attempt is carried by its error too.
        told = trace(list(errors.values()), [passage for passage, _ in written], OFFLINE)
        excused.update(at for at, found in zip(errors, told, strict=True) if found.places)
        # The human may have gone on to say what the handoff says.
        said = trace(list(revisions.values()), self._human, OFFLINE)
        for at, found in zip(revisions, said, strict=True):
            earlier, handed_on = doubtful[at][0].entry.text, doubtful[at][1].text
            says_the_same = found.is_carried and not difference(found.text, handed_on).is_altered
            if says_the_same and difference(earlier, found.text).is_altered:
                excused.add(at)
        return excused

    def _finding(self, owed: Owed, found: Trace, item: Item | None) -> Finding:
        entry = owed.entry
        if owed.duty == "not_alter" and isinstance(item, DraftEntry) and item.kind in RULE_KINDS:
            entry = entry.but(kind="constraint", blocking=item.blocking)  # The handoff has made it a rule.
        noun = _NOUNS.get(label_of(entry), "request")
        problem: Problem = "weakened" if found.is_altered else "missing"
        why = found.why or f"the handoff does not carry this {noun}"
        if found.fate == "unchecked":
            problem, why = "unread", found.why or "the judge gave no answer"
        elif doubt := self._doubt(owed, found, noun):
            problem, why = "unsure", doubt
        is_clear = noun == "promise" or (noun == "rule" and (entry.blocking or found.by == "model"))
        severity: Severity = "red" if is_clear and problem != "unsure" else "amber"
        return Finding(
            problem,
            severity,
            entry.text,
            why=why,
            ref=entry.ref,
            now="" if found.fate == "lost" else found.text,
            quote=Quote(owed.speaker, entry.text, entry.ref),
            nearest=() if found.is_altered else found.quotes,
            fate=found.fate,
            by=found.by,
            item_id=item.id if item and found.fate != "lost" else None,
            proposal=_proposal(entry),
        )

    def _doubt(self, owed: Owed, found: Trace, noun: str) -> str:
        """Why this can't be called a loss for certain. Empty if it can."""
        if found.fate == "unsure":
            return found.why or "the judge can't tell"
        if owed.duty == "quote":
            return "the handoff quotes other messages, but not this one"
        if owed.entry.is_unsure:
            return f"it may be a {noun}, and {found.why or 'it was not found'}"
        is_call = owed.entry.kind == "rejected_option" and (
            owed.speaker != "human" or not owed.entry.passages
        )
        if is_call and self._log.kind == "log" and not self._by_model:
            return "this call failed or was refused, and may be a dead end"
        return ""


def statement_of(owed: Owed, among: range) -> Statement:
    return Statement(owed.entry.text, "goal" if owed.duty == "quote" else label_of(owed.entry), among=among)


def _entry(text: str, ref: str, kind: Kind | None = None) -> DraftEntry:
    return DraftEntry(kind=kind, statement=text, source=DraftSource(ref=ref))


def _skipped_messages(human: Sequence[Passage], handoff: Sequence[Passage]) -> list[Owed]:
    """Where a handoff sets out to quote the human's messages, one that it skips may have mattered."""
    written = " ".join(plain(passage.text) for passage in handoff).split()
    sizes = range(2, _OPENING + 1)
    phrases = {tuple(written[at : at + size]) for size in sizes for at in range(len(written))}
    quoted, skipped = 0, []
    for _, turn in groupby(human, key=lambda passage: passage.block):
        typed = [one for one in turn if one.form == "sentence" and not one.quoted]
        text = " ".join(one.text for one in typed)
        if len(terms(text)) < 2 or text.startswith(("/", "!")):  # Those are commands to the host.
            continue
        if any(tuple(plain(one.text).split()[:_OPENING]) in phrases for one in typed[:3]):
            quoted += 1
        elif len(text) < _LONGEST_REQUEST:
            skipped.append(Owed(_entry(text, typed[0].ref), "human", "quote"))
    return skipped if quoted >= _FEWEST_QUOTED else []


def _once_each(findings: list[Finding]) -> list[Finding]:
    """An unsure message is asked about once, and not again for each of its sentences."""
    certain = [one for one in findings if one.problem != "unsure"]
    known = {(one.ref, one.text) for one in certain}
    unsure = [one for one in findings if one.problem == "unsure" and (one.ref, one.text) not in known]
    longest = {one.ref: one.text for one in sorted(unsure, key=lambda one: len(one.text))}
    return certain + [
        one for one in unsure if one.text == longest[one.ref] or one.text not in longest[one.ref]
    ]


def _proposal(entry: DraftEntry) -> DraftEntry:
    """The log's entry as the handoff could take it. Only a promise keeps its id."""
    if entry.is_unsure:
        entry = entry.but(kind=label_of(entry), state="suggested", guess="")
    return entry.but(id=entry.id if entry.is_promise else None, supersedes=[], passages=[], in_note=False)
