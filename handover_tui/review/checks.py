"""What the review finds wrong with a draft.

Quick findings come from the index, after every edit. Slow ones need the whole record: see `inspection`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.compare.findings import SEVERITIES, Finding
from handover_tui.record.draft import Draft
from handover_tui.record.redaction import waiver_key
from handover_tui.record.vocabulary import UNSPECIFIED
from handover_tui.review.session import Flag, Review
from handover_tui.review.source_text import holds
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

if TYPE_CHECKING:
    from handover_tui.compare.audit import Auditor
    from handover_tui.judge.protocol import Judge
    from handover_tui.review.handoff import Handoff
    from handover_tui.review.inspection import Inspection
    from handover_tui.review.staleness import Staleness

_MOST_SECRETS = 20
_ROUTINE = {
    "no_transcript": "no transcript",
    "continuity": "",
    "no_reason": "",
    "no_source": "",
    "dirty_tree": "uncommitted changes",
}
"""The warnings that most notes get, each with its short form."""
# Below this, a pointer is about as large as the text that it stands for.
_WORTH_STORING = 500


class JudgedAudit(NamedTuple):
    """A model's audit of the draft as it was when the model was asked."""

    findings: list[Finding]
    verdict: str
    texts: Mapping[str | None, str]
    """The words that each item had then, by id."""
    offline: frozenset[tuple[str, str]]
    """What the offline audit found then, which the model's takes the place of."""


class Checks:
    """All the findings about one handoff."""

    def __init__(self, handoff: "Handoff") -> None:
        self._handoff, self._review = handoff, handoff.review
        self.judged_audits: dict[str, JudgedAudit] = {}
        """By the judge's name. The draft says whose verdicts count, so undo takes an audit back too."""
        self._staleness: Staleness | None = None

    def inspect(self, *, signed: bool = True) -> "Inspection":
        """A snapshot of the record as it would be written now, with or without the sign-off."""
        from handover_tui.review.inspection import Inspection  # The first frame needs none of it.

        handoff, review = self._handoff, self._review
        plan = review.plan if signed else review.plan_at(timestamp(), signed=False)
        sealed = handoff.source.record if review.read_only else None
        return Inspection(
            plan,
            dict(review.items),
            handoff.chain.previous,
            handoff.options.host,
            sealed,
            handoff.options.config,
        )

    def slow_findings(self, inspection: "Inspection") -> list[Finding]:
        """Safe to call from another thread."""
        handoff, text = self._handoff, self._review.source_text
        found = inspection.findings()
        if text:
            from handover_tui.review.staleness import Staleness

            if self._staleness is None or self._staleness.source is not text:
                self._staleness = Staleness(text, handoff.options.root, handoff.source.path)
            found += self._staleness.findings(inspection.items, inspection.plan.header.review)
        if handoff.options.log:
            found += self._audit(inspection)
        return found

    def findings(
        self, slow: list[Finding], sizes: tuple[int, int] | None, *, folded: bool = True
    ) -> list[Finding]:
        """Worst first. `slow` and `sizes` (b_act, b_tot) come from the latest inspection."""
        review = self._review
        if review.read_only:
            return in_order(review, [*_secrets(review), *_continuity(review), *slow])
        quick = quick_findings(review)
        if sizes and not review.plan.counter.additive:
            quick += _over_limit(review, *sizes)
        found = in_order(review, [*quick, *slow, *_surroundings(self._handoff)])
        return _with_routine_folded(review, found) if folded and review.source_text else found

    def all_findings(self, *, folded: bool = True) -> list[Finding]:
        """All worked out afresh, so that nothing is signed on a stale result."""
        inspection = self.inspect()
        budget = inspection.checked.record.budget
        return self.findings(self.slow_findings(inspection), (budget.b_act, budget.b_tot), folded=folded)

    def blockers(self) -> list[Finding]:
        return [finding for finding in self.all_findings() if finding.blocking]

    def settled_doubts(self) -> list[Finding]:
        """The audit's unsure findings that the reviewer has answered with yes."""
        waivers = self._review.header.review.waivers
        found = self._audit(self.inspect()) if self._handoff.options.log and waivers else []
        return [each for each in found if each.problem == "unsure" and each.is_waived(waivers)]

    def judge_audit(self, judge: "Judge", draft: Draft) -> JudgedAudit:
        """Audit a draft with a model. Safe to call from another thread."""
        from handover_tui.compare.audit import Auditor

        options = self._handoff.options
        assert options.log
        audit = Auditor(options.log, judge, options.root).audit(draft)
        offline = frozenset((each.problem, each.text) for each in self._auditor.audit(draft).findings)
        return JudgedAudit(
            audit.findings, audit.verdict, {item.id: item.text for item in draft.items}, offline
        )

    def _audit(self, inspection: "Inspection") -> list[Finding]:
        """A model is slow, so its findings stand until they are mended, and edits are audited offline."""
        audit = self._auditor.audit(draft := inspection.draft)
        found, verdict = audit.findings, audit.verdict
        if judged := self.judged_audits.get(draft.review.judge):
            ids = {item.text: item.id for item in draft.items}
            found = [each for each in found if (each.problem, each.text) not in judged.offline]
            for each in judged.findings:
                is_mended = judged.texts.get(each.item_id) not in ids if each.item_id else False
                if not is_mended and not (each.proposal and each.proposal.text in ids):
                    found.append(replace(each, item_id=ids.get(judged.texts.get(each.item_id, ""))))
            verdict = judged.verdict
        if standing := [each for each in found if not each.acknowledged]:
            return [inspection.with_mend(each) for each in standing]
        if audit.findings or (judged and judged.findings):
            return []  # They were settled by hand, and the verdict would still name them.
        return [Finding("audit", "ok" if audit.checked else "amber", verdict.lstrip("✓!? "))]

    def shareable_prompt(self) -> str:
        """The prompt as it stands, marked unreviewed unless it is a signed record's."""
        if any(_secrets(self._review)):
            raise HandoverError("the prompt holds a secret: redact it with R first")
        return self.inspect(signed=False).prompt

    @cached_property
    def _auditor(self) -> "Auditor":
        from handover_tui.compare.audit import Auditor
        from handover_tui.judge.offline import OfflineJudge

        assert self._handoff.options.log
        return Auditor(self._handoff.options.log, OfflineJudge(), self._handoff.options.root)


def _surroundings(handoff: "Handoff") -> Iterator[Finding]:
    """What lies outside the draft: the task's other records, the input file and the work tree."""
    if later := handoff.chain.later_record():
        advice = "C makes this draft the next hop, so that the entries of that record are carried on."
        yield Finding(
            "later_record",
            "amber",
            f"hop {later.stem} of this task is signed already",
            "continue",
            advice=advice,
        )
    if handoff.input.changed_otherwise:
        can_reload = handoff.document is not None and not handoff.input.is_gone
        cure = (
            "Reading it again keeps your verdicts."
            if can_reload
            else "Quit and open it again to see the new one."
        )
        advice = f"You are reviewing the version that was opened. {cure}"
        message = f"{handoff.source.name} changed on disk"
        yield Finding("changed_on_disk", "amber", message, "reload" if can_reload else "quit", advice=advice)
    tree = handoff.work_tree.state
    if tree and tree.dirty:
        advice = "The record lists the uncommitted changes, but another checkout won't have them."
        yield Finding(
            "dirty_tree", "amber", "the work tree has uncommitted changes", "waive", (), advice, "dirty tree"
        )
    if tree and tree.missing:
        message = f"{counted(len(tree.missing), 'named file does', 'named files do')} not exist"
        yield Finding(
            "missing_files", "amber", message, "waive", (), ", ".join(tree.missing[:20]), "missing files"
        )


def _unsorted(review: Review) -> Iterator[Finding]:
    if keys := review.index.flagged["unsorted"]:
        advice = "Say what each is: d decision, c constraint, o open issue, g background, m anything else."
        yield Finding(
            "unsorted",
            "red",
            f"{counted(len(keys), 'entry is', 'entries are')} unsorted",
            "next_problem",
            keys,
            advice,
        )


def _secrets(review: Review) -> Iterator[Finding]:
    advice = "R replaces it wherever it stands. If it is no secret, w waives this with a reason."
    waived = review.header.review.waivers
    found = [(secret, key) for secret, key in review.secrets.items() if waiver_key(secret) not in waived]
    for secret, key in found[:_MOST_SECRETS]:
        place, keys = ("in the task", ()) if key is None else (f"in {review.items[key].id}", (key,))
        passages = _passages_with(review, secret.value.partition("\n")[0])
        if passages and review.source_text and review.source_text.genre == "note":
            place = f"on line {review.source_text.passages[passages[0]].lines[0]}"
        yield Finding(
            "secret",
            "red",
            f"secret {place}: {secret.kind}",
            "redact",
            keys,
            advice,
            waiver_key(secret),
            passages=passages,
        )


def _passages_with(review: Review, words: str) -> tuple[int, ...]:
    """The first passage of the carried note that still has these words."""
    text = review.source_text
    at = text.text.find(words) if text else -1
    while text and at >= 0:
        for position in text.positions_between(at + 1, at + 1):
            if not holds(review.header.review.deleted, position):
                return (position,)
        at = text.text.find(words, at + len(words))
    return ()


def _doubts(review: Review) -> Iterator[Finding]:
    """What nobody could vouch for. None of it blocks."""
    log, flagged = review.header.review, review.index.flagged
    if keys := flagged["unsure"]:
        advice = (
            "The judge can't tell if these bind. On one, Enter takes its guess and g makes it background."
        )
        message = f"{counted(len(keys), 'passage is', 'passages are')} unsure"
        yield Finding("unsure_passages", "amber", message, "next_problem", keys, advice)
    for key in flagged["summary_audit"]:
        yield from _summary_audit(review, key)
    for part in log.unread:
        yield Finding(
            "unread_input", "amber", part, advice="The record and the prompt say that it was not read."
        )
    for warning in log.warnings:
        yield Finding("weak_note", "amber", warning, advice="Check the note against the conversation.")
    if review.index.sections and (keys := flagged["not_in_note"]):
        message = f"{counted(len(keys), 'inherited entry is', 'inherited entries are')} not in the note"
        advice = "The prompt still gives each of them. Delete retires one that no longer holds."
        yield Finding("changed", "amber", message, "remove", keys, advice, "not in the note")


def _summary_audit(review: Review, key: int) -> Iterator[Finding]:
    """The observation holds a verdict on the host's summary, and then one fault a line."""
    verdict, *faults = review.items[key].text.split("\n")
    advice = verdict if faults else ""
    for line in [f"in the summary, {fault}" for fault in faults] or [verdict]:
        problem, _, words = line.partition(": ")
        # What the summary lost stands elsewhere in the log, and is not at fault there.
        is_quoted = faults and words and not problem.endswith("missing")
        passages = _passages_with(review, words.rstrip("…")) if is_quoted else ()
        yield Finding("audit", "amber", line, "", (key,), advice, "summary audit", passages=passages)


def _with_routine_folded(review: Review, findings: list[Finding]) -> list[Finding]:
    """One row stands for the warnings that most notes get, after the other warnings."""
    routine = [each for each in findings if each.problem in _ROUTINE and each.severity == "amber"]
    if len(routine) < 2:
        return findings
    message = "; ".join(_ROUTINE[each.problem] or each.text for each in routine)
    advice = " ".join(f"{each.text[0].upper()}{each.text[1:]}: {each.advice}" for each in routine)
    first = next((each for each in routine if each.mend != "waive"), routine[0])
    row = Finding("routine", "amber", message, first.mend, (), advice, "routine warnings", first.category)
    rows = [each for each in findings if not any(each is folded for folded in routine)]
    if not row.is_waived(review.header.review.waivers):
        rows.append(row)
    return sorted(rows, key=_rank)


def _goal(review: Review) -> Iterator[Finding]:
    if not review.header.task.goal.strip():
        yield Finding(
            "no_goal", "red", "no goal", "task", advice="Say what the work is for, in the requester's words."
        )


def _emptiness(review: Review) -> Iterator[Finding]:
    if not review.plan.fit.blocks and all(
        getattr(item, "role", "") == "revision" for item in review.items.values()
    ):
        yield Finding(
            "empty", "red", "the draft is empty", "add", advice="A record needs something to hand on."
        )


def _statistics(review: Review) -> Iterator[Finding]:
    advice = "In pane 2, a fits other data, and Delete removes this."
    for refusal in review.plan.fit.refusals:
        yield Finding("statistics", "red", f"statistics: {refusal}", "statistics", advice=advice)


def _size(review: Review) -> Iterator[Finding]:
    plan = review.plan
    if plan.counter.additive:
        yield from _over_limit(review, plan.in_unit.b_act, plan.in_unit.b_tot)
    if plan.left_out:
        keys = [key for key, piece in plan.selected.items() if piece is None and key in review.items]
        message = f"{counted(len(plan.left_out), 'observation')} left out: no room"
        yield Finding(
            "left_out",
            "amber",
            message,
            "limits",
            keys,
            "The record logs this. Raise a limit, or x stores one.",
        )


def _over_limit(review: Review, b_act: int, b_tot: int) -> Iterator[Finding]:
    budget, plan = review.header.budget, review.plan
    advice = "Raise the limit with L, or remove items. Nothing is cut for you."
    if history := review.index.flagged["superseded"]:
        size = sum(piece.bytes for key in history if (piece := plan.piece(key)))
        if b_act > budget.active_limit or b_tot > budget.limit_tot:
            message = f"{size:,} B of it is superseded history"
            yield Finding(
                "history",
                "amber",
                message,
                "fresh_start",
                advice="F starts a new chain from the active entries.",
            )
    if b_tot > budget.limit_tot:
        yield Finding(
            "over_limit",
            "red",
            f"b_tot is {b_tot - budget.limit_tot:,} {budget.unit} over",
            "limits",
            advice=advice,
        )
    elif b_act > budget.active_limit:
        message = f"b_act is {b_act - budget.active_limit:,} {budget.unit} over"
        sizes = {
            key: piece.bytes
            for key in review.observation_keys
            if (piece := plan.piece(key)) and piece.place == "inline"
        }
        largest = max(sizes, key=sizes.__getitem__, default=None)
        # Storing is no cure where all of them together would not make the room.
        is_enough = sum(sizes.values()) >= b_act - budget.active_limit
        if largest is None or sizes[largest] < _WORTH_STORING or not is_enough:
            yield Finding("over_limit", "red", message, "limits", advice=advice)
        else:
            advice = f"x moves the largest observation to the store, which counts in b_ext instead. {advice}"
            yield Finding(
                "over_limit",
                "red",
                f"{message}: store {review.items[largest].id}",
                "external",
                (largest,),
                advice,
            )


def _gaps(review: Review) -> Iterator[Finding]:
    flagged = review.index.flagged
    if keys := flagged["suggested"]:
        advice = "Enter confirms one, A all. Sign-off accepts the rest, and records how many were confirmed."
        yield Finding(
            "unconfirmed",
            "amber",
            f"{counted(len(keys), 'suggestion')} not confirmed",
            "confirm_all",
            keys,
            advice,
        )
    if not _has_next_step(review):
        advice = "The next reader needs one specific step to start with."
        yield Finding(
            "no_next_action", "amber", "no next action", "add", (), advice, "no next action", "next_action"
        )
    if keys := flagged["no_source"]:
        advice = "A source lets the next reader check an entry."
        yield Finding(
            "no_source",
            "amber",
            f"{counted(len(keys), 'entry', 'entries')} without a source",
            "edit",
            keys,
            advice,
            "no source",
        )
    if keys := flagged["no_reason"]:
        message = f"{counted(len(keys), 'choice')} without a reason"
        advice = "A decision or rejected option without its reason gets argued again."
        yield Finding("no_reason", "amber", message, "edit", keys, advice, "no reason")
    if not flagged["transcript"]:
        advice = "With an id or path of the full log, the next reader can look up what this leaves out."
        yield Finding(
            "no_transcript",
            "amber",
            "no pointer to the transcript",
            "add",
            (),
            advice,
            "no transcript",
            "transcript",
        )


def _has_next_step(review: Review) -> bool:
    """In a support case, the customer's request says what to do next."""
    case = review.header.review.support
    return bool(review.index.flagged["next_action"] or (case and case.request))


def _continuity(review: Review) -> Iterator[Finding]:
    """Could a successor go on with the predecessor offline?"""

    def has(flag: Flag) -> bool:
        return bool(review.index.flagged[flag])

    criteria = review.header.task.scoring_rule.strip() not in ("", UNSPECIFIED)
    needs = (
        ("authority", has("authority"), "decision"),
        ("evidence", has("evidence"), "artefact"),
        ("current state", has("state"), "status"),
        ("completion criteria", criteria, ""),
        ("next step", _has_next_step(review), "next_action"),
    )
    advice = "Can the successor go on alone? " + "  ".join(
        f"{'✓' if given else '✗'} {name}" for name, given, _ in needs
    )
    lacking = [(name, category) for name, given, category in needs if not given]
    if not lacking:
        yield Finding("continuity", "ok", "has the five parts that a successor needs", advice=advice)
    if not review.read_only:  # A draft without a next step has a warning of its own.
        lacking = [(name, category) for name, category in lacking if category != "next_action"]
    if not lacking:
        return
    message, category = f"successor lacks {', '.join(name for name, _ in lacking)}", lacking[0][1]
    yield Finding(
        "continuity", "amber", message, "add" if category else "task", (), advice, "continuity", category
    )


_RULES: tuple[Callable[[Review], Iterator[Finding]], ...] = (
    _unsorted,
    _secrets,
    _doubts,
    _goal,
    _emptiness,
    _statistics,
    _size,
    _gaps,
    _continuity,
)


def quick_findings(review: Review) -> list[Finding]:
    return [finding for rule in _RULES for finding in rule(review)]


def in_order(review: Review, findings: Iterable[Finding]) -> list[Finding]:
    """Worst first, without those that were waived."""
    waivers = review.header.review.waivers
    standing = [finding for finding in findings if not finding.is_waived(waivers)]
    if waivers:
        advice = "; ".join(f"{finding}: {reason}" for finding, reason in waivers.items())
        standing.append(Finding("waived", "ok", f"{counted(len(waivers), 'finding')} waived", advice=advice))
    return sorted(standing, key=_rank)


def _rank(finding: Finding) -> tuple[int, bool]:
    return SEVERITIES.index(finding.severity), finding.problem in ("unconfirmed", "routine")
