"""What a handoff missed, weakened or invented, against the log that it was written from.

One call of the judge looks for the log's statements in the handoff, and for the handoff's claims in the log.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from handover_tui.compare.acknowledgements import Acknowledgements, keyed, wordings_in
from handover_tui.compare.evidence import Evidence
from handover_tui.compare.findings import Finding, judged_by, mark_of
from handover_tui.compare.losses import Losses, statement_of
from handover_tui.compare.tracing import (
    OFFLINE,
    Trace,
    Written,
    label_of,
    passages_of_draft,
    trace,
)
from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.offline.claims import work_claims
from handover_tui.judge.offline.terms import plain
from handover_tui.judge.protocol import Judge, Statement
from handover_tui.record.canonical import Json
from handover_tui.record.draft import Draft, DraftEntry, Item, with_ids
from handover_tui.record.redaction import secrets_in
from handover_tui.sources import Source
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import Secret, mask, masker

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
        **finding.standing_json(),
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
        # A note or record as the source has no calls to show, only its author's words.
        own_words = (passage for passage, _ in passages_of_draft(log.draft)) if not self._evidence else ()
        self._said = self._evidence.passages if self._evidence else list(own_words)
        self._losses = Losses(log, self._said, by_model=judge.is_model)

    def audit(self, draft: Draft) -> Audit:
        written = passages_of_draft(draft)
        handoff = [passage for passage, _ in written]
        in_handoff, in_log = range(len(handoff)), range(len(handoff), len(handoff) + len(self._said))
        owed, made = self._losses.owed_by(handoff), _claims_in(written, draft)
        statements = [statement_of(one, in_handoff) for one in owed]
        # Words alone have nothing to add about a sentence that is copied from the log.
        copied = set() if self._judge.is_model else {plain(one.entry.text) for one in owed}
        asked = [(passage, item) for passage, item in made if plain(passage.text) not in copied]
        statements += [_as_claim(passage, item, in_log) for passage, item in asked]
        traces = trace(statements, [*handoff, *self._said], self._judge)
        sought, claimed = traces[: len(owed)], iter(traces[len(owed) :])

        findings = self._losses.findings(owed, sought, written)
        # A sentence that retells one of the log's is not invented, and its change is reported already.
        retold = [
            found for found in sought if found.is_altered or (found.is_carried and found.by == "offline")
        ]
        retellings = {handoff[place] for found in retold for place in found.places}
        claims = 0
        for passage, item in made:
            found = Trace("unchecked") if plain(passage.text) in copied else next(claimed)
            if passage in retellings and found.fate in ("kept", "lost", "reversed", "unsure"):
                found = Trace("unchecked")
            was_checked, finding = self._weigh(passage, item, found)
            claims += was_checked
            findings += [finding] if finding else []
        unread = (*self._log.unread, *self._log.draft.review.unread, *draft.review.unread)
        findings += [Finding("unread", "red", part, why="this part may hold a rule") for part in unread]
        checked = sum(one.duty == "carry" for one in owed)
        return Audit(self._finished(findings, handoff, draft), checked, claims, self._judge)

    def _weigh(self, passage: Passage, item: Item | None, found: Trace) -> tuple[bool, Finding | None]:
        """Whether the sentence claims anything that could be checked, and what is wrong with it."""
        evidence = self._evidence
        claims = list(work_claims(passage, label_of(item))) if evidence else []
        doubts = [doubt for claim in claims if evidence and (doubt := evidence.doubt(claim))]
        base = Finding(
            "unsupported", "amber", passage.text, ref=passage.ref, item_id=item.id if item else None
        )
        if proof := next((doubt for doubt in doubts if not doubt.is_unread), None):
            return True, replace(base, why=proof.why, quote=proof.quote)
        judged = replace(base, fate=found.fate, by=found.by)
        # That the judge found nothing says little where it was not shown everything.
        if found.fate == "lost" and not found.places and evidence and evidence.unseen:
            return False, replace(
                judged, problem="unread", why=f"it can't be checked, since {evidence.unseen}"
            )
        if found.fate in _CLAIM_FAULTS:
            quote = found.quotes[0]._replace(text=found.text) if found.quotes else None
            return True, replace(judged, why=found.why or _CLAIM_FAULTS[found.fate], quote=quote)
        if doubts:
            return False, replace(base, problem="unread", why=doubts[0].why)
        if found.fate == "unsure":
            why = found.why or "the judge can't tell"
            return True, replace(judged, problem="unsure", why=why, nearest=found.quotes)
        return bool(claims) or found.is_carried, None

    def _finished(self, findings: list[Finding], handoff: list[Passage], draft: Draft) -> list[Finding]:
        """Each once, with its keys and the person's answer, without secrets, and in order."""
        if not findings:
            return []
        keyed_ones = (_with_keys(finding, self._log.name) for finding in findings)
        answered = _answered(list({one.key: one for one in keyed_ones}.values()), handoff, self._root)
        known = masker([*self._log.secrets, *secrets_in(self._log.draft), *secrets_in(draft)])
        return sorted((one.masked(lambda text: mask(known.replace(text))) for one in answered), key=_rank)


def _claims_in(written: Written, draft: Draft) -> Written:
    """What this hop's author says. The criteria for being done claim nothing."""
    criteria = plain(draft.task.scoring_rule)
    return [
        (passage, item)
        for passage, item in written
        if passage.form not in ("heading", "code")
        and passage.speaker != "machine"
        and not (passage.struck or passage.commented or passage.ref == "task")
        and plain(passage.text) not in criteria
        and (item is None or _is_the_authors(item, draft))
    ]


def _is_the_authors(item: Item, draft: Draft) -> bool:
    if isinstance(item, DraftEntry):
        earlier = item.source.hop_index is not None and item.source.hop_index < draft.task.hop_index
        return item.state != "inherited" and not earlier
    return item.role in _CLAIMING_ROLES or (item.in_note and item.role != "transcript")


def _as_claim(passage: Passage, item: Item | None, among: range) -> Statement:
    above = passage.lead_in or "".join(passage.headings[-1:])
    context = item.text if item and item.text != passage.text else above
    return Statement(passage.text, label_of(item), context, among, is_claim=True)


def _with_keys(finding: Finding, log: str) -> Finding:
    # Records store the waiver, so its form must not change. It leaves out the words, which may be secret.
    place = finding.ref.replace(": ", " ") or log
    waiver = f"{finding.problem} {Secret('', finding.text).fingerprint} at {place}"
    return keyed(replace(finding, waiver=waiver, log=log))


def _answered(findings: list[Finding], handoff: list[Passage], root: Path | None) -> list[Finding]:
    return Acknowledgements(root).applied(findings, lambda _: wordings_in(handoff)) if root else findings


def _rank(finding: Finding) -> tuple[bool, int, bool]:
    return finding.acknowledged, _ORDER.index(finding.problem), not finding.blocking
