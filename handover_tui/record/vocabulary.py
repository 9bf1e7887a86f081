"""The format's fixed words, and our conventions inside it."""

from typing import Final, Literal, get_args

VERSION: Final = "2.0-icl-handover"

Kind = Literal[
    "goal", "decision", "constraint", "prohibition",
    "rejected_option", "open_issue", "tool_schema", "permission",
]  # fmt: skip
Status = Literal["adopted", "rejected", "open", "superseded"]
Reason = Literal[
    "not_covered_by_stat", "counterexample", "open_issue_reference", "unresolved_error", "mandatory"
]
Unit = Literal["bytes", "tokens", "bits"]

KINDS: tuple[Kind, ...] = get_args(Kind)
RULE_KINDS: tuple[Kind, ...] = ("prohibition", "constraint", "permission")
REASONS: tuple[Reason, ...] = get_args(Reason)
OPTIONAL: Final = "not_covered_by_stat"

CHECK_NAMES = (
    "schema",
    "exact_recoverability",
    "status_integrity",
    "numerical_dimensions",
    "guarantee_grade",
    "precondition",
    "reference_resolution",
    "budget",
    "scope",
    "round_trip",
)

# Roles of the mandatory observations that carry a handoff's working state.
HANDOFF_ROLES = ("next_action", "status", "artefact", "test_state", "revision", "transcript")
# Text that is not singled out. It is never left out: it moves to the store instead.
BACKGROUND: Final = "background"
NOTE: Final = "note"
"""The role of a section of the carried note. The sections, joined in order, are the note."""
UNSORTED: Final = "unsorted"
UNSURE: Final = "unsure"
PROMISE_PREFIX: Final = "promise-"
SIGN_OFF_OP: Final = "human_review"
FRESH_START_OP: Final = "fresh_start"
JUDGED_OP: Final = "judged"
SUPPORT_CASE_OP: Final = "support_case"
UNREAD_OP: Final = "unread"
WARNING_OP: Final = "warning"
WAIVED_OP: Final = "waived"
UNKNOWN_SOURCE: Final = "unknown"
UNSPECIFIED: Final = "unspecified"


def default_status(kind: Kind | None) -> Status:
    """The status of an entry that states none."""
    if kind == "open_issue":
        return "open"
    return "rejected" if kind == "rejected_option" else "adopted"
