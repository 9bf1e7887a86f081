"""The audit against a log, as findings."""

from functools import cached_property

from handover_tui.compare.audit import AuditFinding, Auditor
from handover_tui.review.finding import Finding, Quote
from handover_tui.review.inspection import Inspection
from handover_tui.sources import Source
from handover_tui.text.display import one_line
from handover_tui.text.secrets import Secret

_MENDS = {
    "missing": ("add", "a adds it, verbatim."),
    "weakened": ("add", "a puts the log's wording back."),
    "unsupported": ("edit", "Correct it with e, or remove it with Delete."),
}


class Auditing:
    def __init__(self, log: Source) -> None:
        self._log = log

    @cached_property
    def _auditor(self) -> Auditor:
        return Auditor(self._log)

    def findings(self, inspection: Inspection) -> list[Finding]:
        audit = self._auditor.audit(inspection.draft)
        found = [_finding(each, inspection) for each in audit.findings]
        return found or [
            Finding("ok", f"nothing in {self._log.name} is missed", advice="Matching is lexical.")
        ]


def _finding(found: AuditFinding, inspection: Inspection) -> Finding:
    mend, cure = _MENDS[found.problem]
    key = inspection.keys_by_id.get(found.item_id) if found.item_id else None
    said = found.quote if found.problem == "unsupported" else found.statement
    # The record names the finding by its place, since its words may hold a secret.
    mark = Secret("", found.statement).fingerprint
    return Finding(
        "red" if found.blocking else "amber",
        f"{found.problem}: {one_line(found.statement, 2000)}",
        mend,
        () if key is None else (key,),
        f"{found.why[:1].upper()}{found.why[1:]}. {cure} w waives this, with a reason.",
        waiver=f"{found.problem} {mark} at {found.ref.replace(': ', ' ')}",
        quote=Quote(found.speaker or "log", said, found.quote_ref or found.ref) if said else None,
        proposal=found.entry,
    )
