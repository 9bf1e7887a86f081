"""What a handoff missed, weakened or invented, against the log that it was written from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from handover_tui.compare.claims import Claim, claims_in, says_tests_pass
from handover_tui.compare.evidence import Evidence, Quote
from handover_tui.compare.outcomes import stated_outcome
from handover_tui.compare.passages import paragraphs_of_draft
from handover_tui.compare.tracing import CARRIED, Sought, Trace, Tracer, enough, forbids_by_kind
from handover_tui.judge.offline.changes import compare
from handover_tui.judge.offline.cues import command_verb, is_question
from handover_tui.judge.offline.force import Polarity, is_negative
from handover_tui.judge.offline.similarity import SAME_SUBJECT, Matcher
from handover_tui.judge.offline.terms import LONGEST, overlap, plain, terms
from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft, DraftEntry, DraftSource, Item, with_ids
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.sources import Source
from handover_tui.sources.turns import place_of
from handover_tui.text.secrets import mask
from handover_tui.text.sentences import sentences

_OWED_KINDS = (*RULE_KINDS, "decision", "rejected_option")
_SUPPORTED = 0.5
_GIST_TERMS = 8
_NEAR_VERBATIM = 0.7
_MOST_REQUESTS = 300
_MUSING = re.compile(r"(?i)\b(?:perhaps|maybe|i wonder|i guess|not sure)\b")
_CANNOT = re.compile(
    r"(?i)\b(?:we|you) (?:can[’']?t|cannot|can not)\b|\b(?:can[’']?t|cannot) (?:go|be|use)\b"
)


@dataclass(frozen=True)
class AuditFinding:
    problem: Literal["missing", "weakened", "unsupported"]
    statement: str
    """The log's words for what is missing or weakened; the handoff's for what is unsupported."""
    ref: str
    blocking: bool
    why: str
    quote: str = ""
    """From the log. For an unsupported claim, what speaks against it, if anything does."""
    speaker: str = ""
    quote_ref: str = ""
    item_id: str | None = None
    """The handoff's item that is concerned."""
    carried_as: str = ""
    """The handoff's words for what is weakened."""
    entry: DraftEntry | None = None
    """The log's entry, to add verbatim. Only a promise's keeps its id."""

    def to_json(self) -> Json:
        texts = ("statement", "ref", "why", "quote", "speaker", "quote_ref", "item_id", "carried_as")
        return {name: mask(text) if (text := getattr(self, name)) else None for name in texts} | {
            "blocking": self.blocking
        }


@dataclass(frozen=True)
class Audit:
    missing: list[AuditFinding]
    weakened: list[AuditFinding]
    unsupported: list[AuditFinding]
    checked: int = 0
    """How many of the log's rules, decisions, promises and failed attempts were looked for."""

    @property
    def findings(self) -> list[AuditFinding]:
        return [*self.missing, *self.weakened, *self.unsupported]

    @property
    def ok(self) -> bool:
        return not any(finding.blocking for finding in self.findings)

    def to_json(self) -> Json:
        lists = {"missing": self.missing, "weakened": self.weakened, "unsupported": self.unsupported}
        found = {name: [finding.to_json() for finding in findings] for name, findings in lists.items()}
        return {"ok": self.ok, "checked": self.checked, **found}


def audit(draft: Draft, log: Source) -> Audit:
    return Auditor(log).audit(with_ids(draft))


class Auditor:
    """Reads the log once, and then audits any number of drafts against it."""

    def __init__(self, log: Source) -> None:
        self._evidence = Evidence(log)
        owed = [entry for entry in log.draft.exact if entry.active and entry.kind in _OWED_KINDS]
        self._owed = _still_standing(owed)
        self._requests = list(self._other_orders(owed))[-_MOST_REQUESTS:] if log.kind == "log" else []
        states = [item for item in log.draft.observations if item.role == "test_state"]
        self._failed_run = next((item for item in states[-1:] if stated_outcome(item.text) == "fail"), None)

    def audit(self, draft: Draft) -> Audit:
        handoff = Tracer(paragraphs_of_draft(draft))
        entries = [*self._owed, *self._requests]
        traces = handoff.trace_all([Sought(e.statement, "", forbids_by_kind(e.kind)) for e in entries])
        traced = list(zip(entries, traces, strict=True))
        chosen = {entry.ref for entry, trace in traced if trace and entry.kind == "decision"}
        missing, weakened, accounted = [], [], set[str]()
        for entry, trace in traced:
            if trace is None:
                # An option that was passed over is told by the one that was chosen.
                passed_over = entry.kind == "rejected_option" and entry.ref in chosen
                if entry.kind and not passed_over and not _outcome_is_told(entry, handoff):
                    missing.append(self._owing(entry, None))
            elif entry.kind or _is_near_verbatim(entry, trace):
                accounted.update(map(plain, sentences(trace.text)))
                changed = trace.change.is_loss and entry.kind != "rejected_option"
                if changed and not self._said_later(entry, trace):
                    weakened.append(self._owing(entry, trace))
        unsupported = [
            finding for item in draft.items for finding in self._unsupported(item, draft, accounted)
        ]
        for findings in (missing, weakened):
            findings.sort(key=lambda finding: not finding.blocking)
        return Audit(missing, weakened, unsupported, len(self._owed))

    def _other_orders(self, owed: list[DraftEntry]) -> Iterator[DraftEntry]:
        """A plain request may be done and left out. But where a handoff repeats one, it must not alter it."""
        known = {plain(sentence) for entry in owed for sentence in sentences(entry.statement)}
        for sentence, ref in self._evidence.human.sentences():
            if len(sentence) < 400 and plain(sentence) not in known and not is_question(sentence):
                known.add(plain(sentence))
                if command_verb(sentence) or _CANNOT.search(sentence):
                    yield DraftEntry(statement=sentence, source=DraftSource(ref=ref))

    def _owing(self, entry: DraftEntry, trace: Trace | None) -> AuditFinding:
        item = trace.passage.item if trace else None
        if entry.kind is None and isinstance(item, DraftEntry) and item.kind in RULE_KINDS:
            entry = entry.but(kind="constraint")
        label = "promise" if entry.is_promise else _LABELS.get(entry.kind, "request")
        return AuditFinding(
            "weakened" if trace else "missing",
            entry.statement,
            entry.ref,
            blocking=label in ("rule", "promise") and not _is_musing(entry),
            why=trace.change.why if trace else f"the handoff does not carry this {label}",
            quote=entry.statement,
            speaker=self._evidence.speaker_at(entry.ref),
            quote_ref=entry.ref,
            item_id=item.id if item else None,
            carried_as=trace.text if trace else "",
            entry=entry.but(id=entry.id if entry.is_promise else None, supersedes=[]),
        )

    def _said_later(self, entry: DraftEntry, trace: Trace) -> bool:
        """Whether the human went on to say what the handoff says."""
        found = self._evidence.human.closest(trace.text)
        if not found or found[0] < CARRIED or place_of(found[1].ref) <= place_of(entry.ref):
            return False
        return (
            compare(entry.statement, found[1].text).is_loss and not compare(found[1].text, trace.text).is_loss
        )

    def _unsupported(self, item: Item, draft: Draft, accounted: set[str]) -> Iterator[AuditFinding]:
        if isinstance(item, DraftEntry):
            earlier = item.source.hop_index is not None and item.source.hop_index < draft.task.hop_index
            if not item.active or item.state == "inherited" or earlier:
                return
        elif item.role == "tool_result":
            return
        said = sentences(item.text[:LONGEST])
        doubts: dict[str, tuple[str, Quote | None]] = {}
        if run := self._failed_run:
            failed = ("the last test run in the log failed", Quote(run.text, run.ref, "tool"))
            doubts = {sentence: failed for sentence in said if says_tests_pass(sentence, item)}
        for claim in claims_in(item, said):
            if plain(claim.sentence) not in accounted and (doubt := self._doubt(claim)):
                doubts.setdefault(claim.sentence, doubt)
        for sentence, (why, quote) in doubts.items():
            text, ref, speaker = quote or ("", "", "")
            yield AuditFinding("unsupported", sentence, item.ref, False, why, text, speaker, ref, item.id)

    def _doubt(self, claim: Claim) -> tuple[str, Quote | None] | None:
        """Why the log does not support the claim; None if it does."""
        evidence, wanted = self._evidence, set(terms(claim.substance))
        trusted = [evidence.human, evidence.opening_summary]
        trusted += [] if claim.needs_human else [evidence.machine, evidence.agent]
        least = min(CARRIED if claim.grants else _SUPPORTED, enough(len(wanted)))
        doubts: list[tuple[str, Quote | None]] = []
        for voice in dict.fromkeys([*trusted, evidence.machine, evidence.agent, evidence.tool]):
            found = voice.closest(claim.substance)
            if not found or found[0] < least:
                continue
            if voice not in trusted:
                doubts.append((f"only the {voice.speaker} says so, not the human", found[1]))
            elif _contradicts(found[1].text, claim):
                doubts.append(("the log says the opposite", found[1]))
            else:
                return None
        if claim.gist and len(wanted) >= _GIST_TERMS and evidence.human.share_said(wanted) >= CARRIED:
            return None
        return doubts[0] if doubts else ("nothing in the log says so", None)


_LABELS: dict[str | None, str] = {
    "constraint": "rule",
    "prohibition": "rule",
    "permission": "permission",
    "decision": "decision",
    "rejected_option": "failed attempt or rejected option",
}


def _contradicts(quote: str, claim: Claim) -> bool:
    ours, theirs = frozenset(terms(claim.substance)), frozenset(terms(quote))
    if is_question(quote):
        return False
    # "Never deploy on Fridays" holds most of "you may deploy on Fridays", and is no support for it.
    if not is_negative(claim.sentence) and claim.grants:
        polarity = Polarity.of(quote)
        if ours & polarity.negated and not ours & polarity.affirmed:
            return True
    return overlap(ours, theirs) >= SAME_SUBJECT and compare(quote, claim.substance).kind == "reversed"


def _is_near_verbatim(entry: DraftEntry, trace: Trace) -> bool:
    return overlap(frozenset(terms(entry.statement)), frozenset(terms(trace.text))) >= _NEAR_VERBATIM


def _is_musing(entry: DraftEntry) -> bool:
    return not entry.blocking and not entry.is_promise and bool(_MUSING.search(entry.statement))


def _still_standing(entries: list[DraftEntry]) -> list[DraftEntry]:
    """Without what a later entry of the log turned round."""
    rules = [entry for entry in entries if entry.kind != "rejected_option"]
    matcher = Matcher([entry.statement for entry in rules])
    overturned = {
        id(entry)
        for entry in rules
        for match in matcher.ranked(entry.statement, 0.75)
        if place_of(rules[match.index].ref) > place_of(entry.ref)
        and compare(entry.statement, rules[match.index].statement).kind == "reversed"
    }
    return [entry for entry in entries if id(entry) not in overturned]


def _outcome_is_told(entry: DraftEntry, handoff: Tracer) -> bool:
    """A failed attempt is carried by its error as well as by its command."""
    found = handoff.closest(entry.rationale) if entry.kind == "rejected_option" and entry.rationale else None
    return found is not None and found[0] >= CARRIED
