"""What a handoff missed, weakened or invented, against the log that it was written from.

One call of the judge looks for the log's statements in the handoff, and for the handoff's claims in the log.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from pathlib import Path

from handover_tui.compare.acknowledgements import Acknowledgements, keyed, wordings_in
from handover_tui.compare.evidence import Doubt, Evidence
from handover_tui.compare.findings import Finding, Quote, Severity, StatementProblem, judged_by, mark_of
from handover_tui.compare.tracing import (
    OFFLINE,
    Trace,
    difference,
    in_full,
    label_of,
    passages_of_draft,
    trace,
)
from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.offline.claims import work_claims
from handover_tui.judge.offline.terms import plain, terms
from handover_tui.judge.protocol import Judge, Statement
from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft, DraftEntry, DraftSource, Item, with_ids
from handover_tui.record.redaction import secrets_in
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.sources import Source
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import Secret, mask, masker
from handover_tui.text.sentences import sentences

_NOUNS = {
    "constraint": "rule",
    "prohibition": "rule",
    "permission": "permission",
    "promise": "promise",
    "decision": "decision",
    "rejected_option": "failed attempt or rejected option",
}
_CLAIM_FAULTS = {
    "lost": "nothing in the log says so",
    "reversed": "the log says the opposite",
    "weakened": "the log says it otherwise",
    "changed": "the log has another figure or name",
    "guess_as_fact": "a guess is handed on as a fact",
    "one_off_as_policy": "an order for one step is handed on as a standing rule",
    "done_as_pending": "finished work is listed as still to do",
}
# Other observations are quoted from a tool, or are our own, such as the state of the work tree.
_CLAIMING_ROLES = (None, "status", "test_state", "artefact", "next_action", "background")
_ORDER = ("missing", "weakened", "unsupported", "unread", "unsure")
_LONGEST_REQUEST = 400
_OPENING = 5
_FEWEST_QUOTED = 2

_Written = Sequence[tuple[Passage, Item | None]]


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    """Of every kind, the unsure and the unread too. Only their proposals may hold a secret."""
    checked: int = 0
    """How many of the log's rules, decisions, promises and failed attempts were looked for."""
    claims: int = 0
    """How many of the handoff's claims were held against the log."""
    judge: Judge = OFFLINE

    @property
    def missing(self) -> list[Finding]:
        return self._of("missing")

    @property
    def weakened(self) -> list[Finding]:
        return self._of("weakened")

    @property
    def unsupported(self) -> list[Finding]:
        return self._of("unsupported")

    @property
    def unsure(self) -> list[Finding]:
        return [finding for finding in self._of("unsure") if not finding.acknowledged]

    @property
    def unread(self) -> list[Finding]:
        return self._of("unread")

    def _of(self, problem: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.problem == problem]

    @property
    def ok(self) -> bool:
        return self.passes(strict=False)

    def passes(self, *, strict: bool) -> bool:
        return mark_of(self.findings, strict=strict) != "✗"

    @property
    def verdict(self) -> str:
        """One line: what was found, and what was checked."""
        standing = [finding.problem for finding in self.findings if not finding.acknowledged]
        found = [f"{standing.count(problem):,} {problem}" for problem in _ORDER if problem in standing]
        if accepted := len(self.findings) - len(standing):
            found.append(f"{accepted:,} acknowledged")
        if not (self.checked or self.claims or found):
            return (
                "– nothing to check: no rule or decision was found in the source, and no claim in the handoff"
            )
        owed = counted(self.checked, "statement") if self.checked else "no statement"
        claims = counted(self.claims, "claim") if self.claims else "no claim"
        checked = f"checked {owed} of the source and {claims} of the handoff, {judged_by(self.judge)}"
        return f"{mark_of(self.findings)} {', '.join(found) or 'no fault found'}; {checked}"

    def to_json(self, *, strict: bool = False) -> Json:
        lists = {"missing": self.missing, "weakened": self.weakened, "unsupported": self.unsupported}
        coverage = {
            "judge": self.judge.name,
            "statements": self.checked,
            "claims": self.claims,
            "unsure": [_as_json(finding) for finding in self.unsure],
            "unread": [_as_json(finding) for finding in self.unread],
        }
        found = {name: [_as_json(finding) for finding in findings] for name, findings in lists.items()}
        return {"ok": self.passes(strict=strict), "checked": self.checked, **found, "coverage": coverage}


def _as_json(finding: Finding) -> Json:
    speaker, quote, quote_ref = finding.quote or ("", "", "")
    texts = {
        "statement": finding.text, "ref": finding.ref, "why": finding.why, "quote": quote, "speaker": speaker,
        "quote_ref": quote_ref, "item_id": finding.item_id, "carried_as": finding.now,
    }  # fmt: skip
    return {
        **{name: text or None for name, text in texts.items()},
        "blocking": finding.blocking,
        "acknowledged": finding.acknowledged,
        "key": finding.key,
        "fate": finding.fate,
        "by": finding.by or "code",
        "nearest": [{"text": one.text, "ref": one.ref} for one in finding.nearest],
    }


def audit(draft: Draft, log: Source, judge: Judge = OFFLINE, root: Path | None = None) -> Audit:
    """With `root`, the answers that are remembered in that project apply."""
    return Auditor(log, judge, root).audit(with_ids(draft))


def audit_summaries(
    log: Source, config: Config, judge: Judge, root: Path | None = None, *, latest_only: bool = False
) -> Audit:
    """Each compaction summary inside the log, against all that came before it."""
    from handover_tui.sources.notes import draft_note

    if not log.summaries:
        raise HandoverError(
            f"{log.name} holds no compaction summary: name the handoff, and give --source LOG"
        )
    audits = []
    for number, summary in list(enumerate(log.summaries, 1))[-1 if latest_only else 0 :]:
        before = log.before(summary, judge)
        if not any(turn.kind != "summary" for turn in before.turns()):
            why = "the log starts with it, and lacks what it sums up"
            unread = Finding(
                "unread", "amber", f"the summary at {summary.ref}", why=why, ref=summary.ref, log=log.name
            )
            audits.append(Audit(_answered([keyed(unread)], [], root)))
            continue
        draft = draft_note(summary.text, f"summary {number}", None, config, OfflineJudge(config.cues)).draft
        found = audit(draft, before, judge, root)
        where = f" (summary {number}, at {summary.ref})"
        audits.append(replace(found, findings=[replace(one, why=one.why + where) for one in found.findings]))
    # A rule that one summary lost is lost to the later ones too.
    findings: dict[str, Finding] = {}
    for finding in (finding for found in audits for finding in found.findings):
        findings.setdefault(finding.key, finding)
    checked, claims = sum(found.checked for found in audits), sum(found.claims for found in audits)
    return Audit(sorted(findings.values(), key=_rank), checked, claims, judge)


class Auditor:
    """Reads the log once, and then audits any number of drafts against it."""

    def __init__(self, log: Source, judge: Judge = OFFLINE, root: Path | None = None) -> None:
        self._log, self._judge, self._root = log, judge, root
        self._evidence = Evidence(log, brief=judge.is_model) if log.conversation else None
        # A note or record as the source has one author.
        self._said = (
            self._evidence.passages if self._evidence else [one for one, _ in passages_of_draft(log.draft)]
        )
        self._human = [one for one in self._said if one.speaker == "human" and one.said_as != "summary"]
        self._speakers = {passage.ref: passage.speaker for passage in [*self._said[::-1], *self._human]}
        owed = (
            in_full(entry, log.passages)
            for entry in log.draft.exact
            if entry.active and label_of(entry) in _NOUNS
        )
        # Words can't find a bare "1" or "yes".
        self._owed = [one for one in owed if judge.is_model or not one.is_unsure or len(terms(one.text)) > 1]
        if judge.is_model:
            self._owed = [self._with_attempt(entry) for entry in self._owed]
        self._requests = list(self._other_requests()) if log.conversation else []

    def _with_attempt(self, entry: DraftEntry) -> DraftEntry:
        """The human's "still fails" names no dead end without what the agent said it would try."""
        if entry.kind != "rejected_option" or len(entry.passages) != 1 or self._speaker_of(entry) != "human":
            return entry
        at = next((at for at, one in enumerate(self._said) if one.ref == entry.ref), 0)
        turn = takewhile(lambda one: one.speaker != "human", reversed(self._said[:at]))
        remark = [one.text for one in turn if one.speaker == "agent" and one.form == "sentence"][:2]
        missing = [text for text in reversed(remark) if text not in entry.text]
        return entry.but(statement=" ".join([*missing, "…", entry.text])) if missing else entry

    def _other_requests(self) -> Iterator[DraftEntry]:
        """A plain request may be done and left out, but the latest one may not, and none may be altered."""
        known = {plain(sentence) for entry in self._owed for sentence in sentences(entry.statement)}
        if self._judge.is_model:
            if (goal := self._log.draft.task.goal).strip() and plain(goal) not in known:
                ref = next((one.ref for one in self._human[::-1] if one.text in goal), self._log.name)
                yield DraftEntry(kind="goal", statement=goal, source=DraftSource(ref=ref))
            # A draft takes no entry from the agent's words, but a dead end is often told only there.
            for passage, verdict in zip(self._log.passages, self._log.verdicts, strict=False):
                is_told = (
                    passage.speaker == "agent" and passage.form == "sentence" and verdict.continues is None
                )
                if (
                    is_told
                    and verdict.label == "rejected_option"
                    and not any(plain(passage.text) in one for one in known)
                ):
                    yield DraftEntry(
                        kind="rejected_option", statement=passage.text, source=DraftSource(ref=passage.ref)
                    )
            return
        for passage in self._human if self._log.kind == "log" else ():
            if (
                len(passage.text) < _LONGEST_REQUEST
                and not passage.quoted
                and plain(passage.text) not in known
            ):
                known.add(plain(passage.text))
                yield DraftEntry(statement=passage.text, source=DraftSource(ref=passage.ref))

    def audit(self, draft: Draft) -> Audit:
        written = passages_of_draft(draft)
        own = [passage for passage, _ in written]
        in_handoff, in_log = range(len(own)), range(len(own), len(own) + len(self._said))
        by_words = self._log.kind == "log" and not self._judge.is_model
        omitted = _omitted_messages(self._human, own) if by_words else []
        requests = {entry.text: entry for entry in [*self._requests, *omitted]}
        entries = [*self._owed, *requests.values()]
        owed = [Statement(entry.text, label_of(entry), among=in_handoff) for entry in entries]
        criteria = plain(draft.task.scoring_rule)
        made = [(passage, item) for passage, item in written if _is_claim(passage, item, draft, criteria)]
        claims = [
            Statement(passage.text, label_of(item), _context(passage, item), in_log, is_claim=True)
            for passage, item in made
        ]
        traces = trace([*owed, *claims], [*own, *self._said], self._judge)
        findings = _without_parts(list(self._losses(entries, traces[: len(owed)], written)))
        told = {
            place
            for found in traces[: len(owed)]
            if found.is_carried or found.is_altered
            for place in found.places
        }
        accounted = {plain(own[place].text) for place in told}
        checked = 0
        for (passage, item), found in zip(made, traces[len(owed) :], strict=True):
            if plain(passage.text) in accounted and not self._judge.is_model:
                found = Trace("unchecked")
            was_checked, finding = self._weigh(passage, item, found)
            checked += was_checked
            if finding and not (
                finding.by and plain(passage.text) in {plain(one.now) for one in findings if one.now}
            ):
                findings.append(finding)
        findings += [Finding("unread", "red", part, why="it may hold a rule") for part in self._log.unread]
        findings = [_with_keys(finding, self._log.name) for finding in findings]
        findings = _answered(list({finding.key: finding for finding in findings}.values()), own, self._root)
        if findings:
            known = masker([*self._log.secrets, *secrets_in(self._log.draft), *secrets_in(draft)])
            findings = [finding.masked(lambda text: mask(known.replace(text))) for finding in findings]
        count = sum(entry.kind is not None for entry in entries) + sum(entry.is_unsure for entry in entries)
        return Audit(sorted(findings, key=_rank), count, checked, self._judge)

    def _losses(self, entries: list[DraftEntry], traces: list[Trace], written: _Written) -> Iterator[Finding]:
        traced = list(zip(entries, traces, strict=True))
        chosen = {entry.ref for entry, found in traced if found.places and entry.kind == "decision"}
        for entry, found in traced:
            label = label_of(entry)
            if found.is_carried or (label == "background" and not found.is_altered):
                continue
            if label == "rejected_option" and found.by == "offline":
                # An option that was passed over is told by the chosen one, and an attempt by its error.
                if found.places or entry.ref in chosen or _outcome_is_told(entry, written):
                    continue
                if self._log.kind == "log" and not (entry.passages and self._speaker_of(entry) == "human"):
                    found = Trace("unsure", "this call failed or was refused, and may be a dead end")
            elif found.by == "offline" and found.places and self._said_later(entry, found):
                continue
            yield self._owing(entry, found, written[found.places[0]][1] if found.places else None)

    def _owing(self, entry: DraftEntry, found: Trace, item: Item | None) -> Finding:
        label = label_of(entry)
        noun = _NOUNS.get(label, "latest request" if label == "goal" else "request")
        if label == "background" and isinstance(item, DraftEntry) and item.kind in RULE_KINDS:
            entry, noun = entry.but(kind="constraint", blocking=item.blocking), "rule"
        is_clear = noun == "promise" or (noun == "rule" and (entry.blocking or found.by == "model"))
        severity: Severity = "red" if is_clear else "amber"
        why = found.why or f"the handoff does not carry this {noun}"
        if found.fate == "unchecked":
            return Finding(
                "unread", severity, entry.text, why=found.why or "the judge gave no answer", ref=entry.ref
            )
        problem: StatementProblem = "weakened" if found.is_altered else "missing"
        if found.fate == "unsure":
            problem, severity, why = "unsure", "amber", found.why or "the judge can't tell"
        elif entry.is_unsure and label == "goal":
            problem, severity, why = "unsure", "amber", "the handoff quotes other messages, but not this one"
        elif entry.is_unsure:
            problem, severity, why = (
                "unsure",
                "amber",
                f"it may be a {noun}, and {found.why or 'it was not found'}",
            )
        return Finding(
            problem,
            severity,
            entry.statement,
            why=why,
            ref=entry.ref,
            now="" if found.fate == "lost" else found.text,
            quote=Quote(self._speaker_of(entry), entry.statement, entry.ref),
            nearest=() if found.is_altered else found.quotes,
            fate=found.fate,
            by=found.by,
            item_id=item.id if item and found.fate != "lost" else None,
            proposal=_proposal(entry),
        )

    def _speaker_of(self, entry: DraftEntry) -> str:
        if not self._evidence:
            return "source"
        return (
            self._log.passages[entry.passages[0]].speaker
            if entry.passages
            else self._speakers.get(entry.ref, "human")
        )

    def _said_later(self, entry: DraftEntry, found: Trace) -> bool:
        """Whether the human went on to say what the handoff says."""
        if not found.revises(entry.statement):
            return False
        turn = max((one.block for one in self._human if one.ref == entry.ref), default=-1)
        later = [passage for passage in self._human if passage.block > turn]
        (said,) = trace([Statement(found.text)], later, OFFLINE)
        return said.is_carried and difference(entry.statement, said.text).fate != "kept"

    def _weigh(self, passage: Passage, item: Item | None, found: Trace) -> tuple[bool, Finding | None]:
        """Whether the sentence claims anything, and what is wrong with it. Code's proof comes first."""
        evidence = self._evidence
        claims = list(work_claims(passage, label_of(item))) if evidence else []
        doubts = [doubt for claim in claims if evidence and (doubt := evidence.doubt(claim))]
        proved = min(doubts, key=lambda doubt: doubt.is_unread, default=None)
        finding = Finding(
            "unsupported", "amber", passage.text, ref=passage.ref, item_id=item.id if item else None
        )
        if found.fate in _CLAIM_FAULTS and not (proved and not proved.is_unread):
            gap = evidence and (evidence.gap or ("the log is very long" if evidence.forgot else ""))
            if found.fate != "lost" or found.places or not gap:
                fault = _CLAIM_FAULTS[found.fate]
                why = found.why or fault
                quote = found.quotes[0]._replace(text=found.text) if found.quotes else None
                return True, replace(finding, why=why, quote=quote, fate=found.fate, by=found.by)
            proved = Doubt(f"it can't be checked, since {gap}", is_unread=True)
        if proved and proved.is_unread:
            return False, replace(finding, problem="unread", why=proved.why)
        if proved:
            return True, replace(finding, why=proved.why, quote=proved.quote)
        if found.fate == "unsure":
            why = found.why or "the judge can't tell"
            return True, replace(
                finding, problem="unsure", why=why, nearest=found.quotes, fate="unsure", by=found.by
            )
        return bool(claims) or found.is_carried, None


def _omitted_messages(human: list[Passage], handoff: list[Passage]) -> list[DraftEntry]:
    """Where a handoff sets out to quote the human's messages, one that it skips may have mattered."""
    written = " ".join(plain(passage.text) for passage in handoff).split()
    phrases = {
        tuple(written[at : at + size]) for size in range(2, _OPENING + 1) for at in range(len(written))
    }
    quoted, skipped = 0, []
    for _, turn in groupby(human, key=lambda passage: passage.block):
        typed = [one for one in turn if one.form == "sentence" and not one.quoted]
        text = " ".join(one.text for one in typed)
        if len(terms(text)) < 2 or text.startswith(("/", "!")):  # Those are commands to the host.
            continue
        if any(tuple(plain(one.text).split()[:_OPENING]) in phrases for one in typed[:3]):
            quoted += 1
        elif len(text) < _LONGEST_REQUEST:
            source = DraftSource(ref=typed[0].ref)
            skipped.append(DraftEntry(statement=text, source=source, state="unsure", guess="goal"))
    return skipped if quoted >= _FEWEST_QUOTED else []


def _without_parts(findings: list[Finding]) -> list[Finding]:
    """An unsure message is asked about once, and not again for each of its sentences."""
    certain = {(one.ref, one.text) for one in findings if one.problem != "unsure"}
    findings = [one for one in findings if one.problem != "unsure" or (one.ref, one.text) not in certain]
    longest: dict[str, str] = {}
    for finding in findings:
        if finding.problem == "unsure" and len(finding.text) > len(longest.get(finding.ref, "")):
            longest[finding.ref] = finding.text
    return [
        one
        for one in findings
        if one.problem != "unsure" or one.text == longest[one.ref] or one.text not in longest[one.ref]
    ]


def _is_claim(passage: Passage, item: Item | None, draft: Draft, criteria: str) -> bool:
    """Whether this hop's author says it, and neither an earlier hop, a tool nor the host.

    The criteria say what is to be true in the end, and claim nothing.
    """
    if passage.form in ("heading", "code") or passage.speaker == "machine" or passage.ref == "task":
        return False
    if plain(passage.text) in criteria:
        return False
    if isinstance(item, DraftEntry):
        earlier = item.source.hop_index is not None and item.source.hop_index < draft.task.hop_index
        return item.state != "inherited" and not earlier
    if item and item.role not in _CLAIMING_ROLES and not (item.in_note and item.role != "transcript"):
        return False
    return not (passage.struck or passage.commented)


def _context(passage: Passage, item: Item | None) -> str:
    return (
        item.text if item and item.text != passage.text else passage.lead_in or "".join(passage.headings[-1:])
    )


def _proposal(entry: DraftEntry) -> DraftEntry:
    """The log's entry as the handoff could take it. Only a promise keeps its id."""
    if entry.is_unsure:
        kind = "constraint" if entry.guess == "goal" else label_of(entry)
        entry = entry.but(kind=kind, state="suggested", guess="")
    return entry.but(id=entry.id if entry.is_promise else None, supersedes=[], passages=[], in_note=False)


def _with_keys(finding: Finding, log: str) -> Finding:
    # Records store the waiver, so its form must not change. It leaves out the words, which may be secret.
    place = finding.ref.replace(": ", " ") or log
    waiver = f"{finding.problem} {Secret('', finding.text).fingerprint} at {place}"
    return keyed(replace(finding, waiver=waiver, log=log))


def _answered(findings: list[Finding], handoff: list[Passage], root: Path | None) -> list[Finding]:
    return Acknowledgements(root).applied(findings, lambda _: wordings_in(handoff)) if root else findings


def _rank(finding: Finding) -> tuple[bool, int, bool]:
    return finding.acknowledged, _ORDER.index(finding.problem), not finding.blocking


def _outcome_is_told(entry: DraftEntry, written: _Written) -> bool:
    passages = [passage for passage, _ in written]
    return bool(entry.rationale and trace([Statement(entry.rationale)], passages, OFFLINE)[0].places)
