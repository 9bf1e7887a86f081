"""What a handoff missed, weakened or invented, against the log that it was written from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from handover_tui.compare.findings import Finding, Quote, StatementProblem
from handover_tui.compare.tracing import OFFLINE, Trace, difference, label_of, passages_of_draft, trace
from handover_tui.judge.offline.claims import is_musing, says_tests_pass, stated_outcome
from handover_tui.judge.offline.terms import plain
from handover_tui.judge.protocol import Judge, Statement
from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft, DraftEntry, DraftSource, Item, with_ids
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.sources import Source
from handover_tui.sources.turns import passages_of, place_of
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import Secret, mask
from handover_tui.text.sentences import sentences

_OWED_KINDS = (*RULE_KINDS, "decision", "rejected_option")
_MOST_REQUESTS = 1000
_LONGEST_RESULT = 2000
_NOUNS: dict[str | None, str] = {
    "constraint": "rule",
    "prohibition": "rule",
    "permission": "permission",
    "decision": "decision",
    "rejected_option": "failed attempt or rejected option",
}


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    checked: int = 0
    """How many of the log's rules, decisions, promises and failed attempts were looked for."""

    @property
    def missing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.problem == "missing"]

    @property
    def weakened(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.problem == "weakened"]

    @property
    def unsupported(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.problem == "unsupported"]

    @property
    def ok(self) -> bool:
        return not any(finding.blocking for finding in self.findings)

    def to_json(self) -> Json:
        lists = {"missing": self.missing, "weakened": self.weakened, "unsupported": self.unsupported}
        found = {name: [_as_json(finding) for finding in findings] for name, findings in lists.items()}
        return {"ok": self.ok, "checked": self.checked, **found}


def _as_json(finding: Finding) -> Json:
    speaker, quote, quote_ref = finding.quote or ("", "", "")
    texts = {
        "statement": finding.text, "ref": finding.ref, "why": finding.why, "quote": quote, "speaker": speaker,
        "quote_ref": quote_ref, "item_id": finding.item_id, "carried_as": finding.now,
    }  # fmt: skip
    return {name: mask(text) if text else None for name, text in texts.items()} | {
        "blocking": finding.blocking
    }


def audit(draft: Draft, log: Source, judge: Judge = OFFLINE) -> Audit:
    return Auditor(log, judge).audit(with_ids(draft))


class Auditor:
    """Reads the log once, and then audits any number of drafts against it."""

    def __init__(self, log: Source, judge: Judge = OFFLINE) -> None:
        self._judge = judge
        self._said = list(_said(log))
        self._human = [passage for passage in self._said if passage.speaker == "human"]
        self._speakers = {passage.ref: _speaker(passage) for passage in [*self._said[::-1], *self._human]}
        owed = [entry for entry in log.draft.exact if entry.active and entry.kind in _OWED_KINDS]
        self._owed = _still_standing(owed)
        self._requests = list(self._other_requests(owed))[-_MOST_REQUESTS:] if log.kind == "log" else []
        states = [item for item in log.draft.observations if item.role == "test_state"]
        self._failed_run = next((item for item in states[-1:] if stated_outcome(item.text) == "fail"), None)

    def audit(self, draft: Draft) -> Audit:
        written = passages_of_draft(draft)
        passages = [*(passage for passage, _ in written), *self._said]
        in_handoff, in_log = range(len(written)), range(len(written), len(passages))
        entries = [*self._owed, *self._requests]
        owed = [Statement(one.text, label_of(one) or "background", among=in_handoff) for one in entries]
        made = [(passage, item) for passage, item in written if item and _is_its_own(item, draft)]
        claims = [Statement(one.text, label_of(item), item.text, in_log, is_claim=True) for one, item in made]
        traces = trace([*owed, *claims], passages, self._judge)
        findings = list(self._losses(entries, traces[: len(owed)], written))
        accounted = {plain(passages[place].text) for found in traces[: len(owed)] for place in found.places}
        for (_, item), claim, found in zip(made, claims, traces[len(owed) :], strict=True):
            if (run := self._failed_run) and says_tests_pass(claim):
                quote = Quote("tool", run.text, run.ref)
                findings.append(_unsupported(claim, item, "the last test run in the log failed", quote))
            elif found.fate in ("lost", "reversed") and plain(claim.text) not in accounted:
                against = (
                    Quote(_speaker(passages[found.places[0]]), found.text, found.ref)
                    if found.places
                    else None
                )
                findings.append(_unsupported(claim, item, found.why, against))
        order = ("missing", "weakened", "unsupported")
        findings.sort(key=lambda finding: (order.index(finding.problem), not finding.blocking))
        return Audit(findings, len(self._owed))

    def _other_requests(self, owed: list[DraftEntry]) -> Iterator[DraftEntry]:
        """A plain request may be done and left out. But where a handoff repeats one, it must not alter it."""
        known = {plain(sentence) for entry in owed for sentence in sentences(entry.statement)}
        for passage in self._human:
            if len(passage.text) < 400 and plain(passage.text) not in known:
                known.add(plain(passage.text))
                yield DraftEntry(statement=passage.text, source=DraftSource(ref=passage.ref))

    def _losses(
        self, entries: list[DraftEntry], traces: list[Trace], written: list[tuple[Passage, Item | None]]
    ) -> Iterator[Finding]:
        traced = list(zip(entries, traces, strict=True))
        chosen = {entry.ref for entry, found in traced if found.places and entry.kind == "decision"}
        for entry, found in traced:
            if entry.kind == "rejected_option":
                # An option that was passed over is told by the one that was chosen.
                if found.fate == "lost" and entry.ref not in chosen and not _outcome_is_told(entry, written):
                    yield self._owing(entry, found, None)
            elif found.fate == "lost" and entry.kind:
                yield self._owing(entry, found, None)
            elif found.is_altered and not self._said_later(entry, found):
                yield self._owing(entry, found, written[found.places[0]][1])

    def _owing(self, entry: DraftEntry, found: Trace, item: Item | None) -> Finding:
        if entry.kind is None and isinstance(item, DraftEntry) and item.kind in RULE_KINDS:
            entry = entry.but(kind="constraint")
        noun = "promise" if entry.is_promise else _NOUNS.get(entry.kind, "request")
        binds = entry.is_promise or (noun == "rule" and (entry.blocking or not is_musing(entry.text)))
        problem: StatementProblem = "weakened" if found.is_altered else "missing"
        return Finding(
            problem,
            "red" if binds else "amber",
            entry.statement,
            waiver=_waiver(problem, entry.statement, entry.ref),
            why=found.why or f"the handoff does not carry this {noun}",
            ref=entry.ref,
            now=found.text,
            quote=Quote(self._speakers.get(entry.ref, "human"), entry.statement, entry.ref),
            by=found.by,
            item_id=item.id if item else None,
            proposal=entry.but(id=entry.id if entry.is_promise else None, supersedes=[]),
        )

    def _said_later(self, entry: DraftEntry, found: Trace) -> bool:
        """Whether the human went on to say what the handoff says."""
        later = [passage for passage in self._human if place_of(passage.ref) > place_of(entry.ref)]
        (said,) = trace([Statement(found.text)], later, OFFLINE)
        return said.is_carried and difference(entry.statement, said.text).is_altered


def _said(log: Source) -> Iterator[Passage]:
    """All that can bear a claim out. A note or record as the source has one author."""
    if not log.conversation:
        yield from (passage for passage, _ in passages_of_draft(log.draft))
        return
    started = False
    for block, turn in enumerate(log.turns()):
        started = started or (turn.speaker == "human" and turn.kind != "summary")
        if turn.kind == "summary" and started:
            continue  # It may be the very summary under audit, which can't vouch for itself.
        if turn.kind == "call":  # A plan is often written to a file, and said nowhere.
            text = "\n".join(value for value in turn.arguments.values() if isinstance(value, str))
        else:
            text = f"{turn.arguments.get('question', '')} {turn.text}".strip()
        said = turn._replace(kind="message", text=text[:_LONGEST_RESULT] if turn.tool else text)
        for passage in passages_of([said]):
            yield replace(passage, block=block, said_as="summary" if turn.kind == "summary" else "message")


def _speaker(passage: Passage) -> str:
    if passage.said_as == "summary":
        return "summary"
    return "source" if passage.speaker == "author" else passage.speaker


def _is_its_own(item: Item, draft: Draft) -> bool:
    """Whether this hop says it, and neither an earlier hop nor a tool."""
    if not isinstance(item, DraftEntry):
        return item.role != "tool_result"
    earlier = item.source.hop_index is not None and item.source.hop_index < draft.task.hop_index
    return item.state != "inherited" and not earlier


def _unsupported(claim: Statement, item: Item, why: str, quote: Quote | None) -> Finding:
    waiver = _waiver("unsupported", claim.text, item.ref)
    return Finding(
        "unsupported", "amber", claim.text, waiver=waiver, why=why, ref=item.ref, quote=quote, item_id=item.id
    )


def _waiver(problem: StatementProblem, statement: str, ref: str) -> str:
    """Stored in drafts and records, so it must not change. The words may hold a secret, and stay out."""
    return f"{problem} {Secret('', statement).fingerprint} at {ref.replace(': ', ' ')}"


def _still_standing(entries: list[DraftEntry]) -> list[DraftEntry]:
    """Without what a later entry of the log turned round."""
    rules = sorted(
        (one for one in entries if one.kind != "rejected_option"), key=lambda one: place_of(one.ref)
    )
    passages = [Passage(one.text, one.ref, block=at) for at, one in enumerate(rules)]
    statements = [Statement(one.text, among=range(at + 1, len(rules))) for at, one in enumerate(rules)]
    traced = zip(rules, trace(statements, passages, OFFLINE), strict=True)
    overturned = {id(one) for one, found in traced if found.fate == "reversed" and found.ref != one.ref}
    return [entry for entry in entries if id(entry) not in overturned]


def _outcome_is_told(entry: DraftEntry, written: Sequence[tuple[Passage, Item | None]]) -> bool:
    """A failed attempt is carried by its error as well as by its command."""
    passages = [passage for passage, _ in written]
    return bool(entry.rationale and trace([Statement(entry.rationale)], passages, OFFLINE)[0].places)
