"""What a review found, as a numbered list that the authoring agent can work through."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from handover_tui.compare.findings import Finding
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.secrets import scrub

if TYPE_CHECKING:
    from handover_tui.review.handoff import Handoff

_LONGEST_QUOTE = 300
# What the author can mend, and how. The other findings are about the record, and are the reviewer's.
_REQUESTS = {
    "secret": "Take the secret out, and say where it is kept.",
    "no_goal": "State the goal, in the requester's words.",
    "no_next_action": "Give one specific step to start with.",
    "missing": "Add it, word for word.",
    "weakened": "Use the log's wording.",
    "reversed": "Use the log's wording.",
    "unsupported": "Correct it, or take it out.",
    "unsure": "Check it against the session, and make the note say so plainly.",
    "stale": "Bring it up to date.",
    "contradiction": "Keep the one that holds.",
    "missing_files": "Correct the names.",
    "prompt_too_long": "Shorten the note.",
    "continuity": "Add what is lacking.",
    "no_transcript": "Say where the full log is.",
}


def feedback_text(handoff: "Handoff") -> str:
    findings = handoff.checks.all_findings(folded=False)
    points = [*_comments(handoff), *_changes(handoff)]
    points += [
        _point(each, handoff) for each in findings if each.severity != "ok" and each.problem in _REQUESTS
    ]
    if not points:
        raise HandoverError("there is no finding, edit or comment to pass on")
    numbered = [f"{number}. {point}" for number, point in enumerate(points, 1)]
    name = one_line(handoff.source.name)
    opening = f"A reviewer read {name}. Please mend these points in it, and leave the rest."
    return scrub("\n".join([opening, "", *numbered, ""]), handoff.review.ever_hidden)


def _quoted(text: str, handoff: "Handoff") -> str:
    # Cleared before it is cut, since half a secret might not be recognized.
    return f'"{one_line(scrub(text, handoff.review.ever_hidden), _LONGEST_QUOTE)}"'


def _at(position: int, handoff: "Handoff") -> str:
    passage = handoff.source.passages[position]
    return f"{one_line(passage.ref)}, {_quoted(passage.text, handoff)}"


def _comments(handoff: "Handoff") -> Iterator[str]:
    comments = handoff.review.header.review.comments if handoff.document else {}
    for position in sorted(map(int, comments)):
        yield f"{_at(position, handoff)}: {comments[str(position)]}"


def _changes(handoff: "Handoff") -> Iterator[str]:
    """The reviewer's own edits, which the author would otherwise write over next time."""
    text, log = handoff.review.source_text, handoff.review.header.review
    if text is None or (handoff.input.note_file and not handoff.has_edits_to_write_back):
        return
    for paragraph in text.paragraphs(at for at in log.deleted if at in text.carried):
        yield f"{_at(paragraph[0], handoff)}: take this out."
    edited = {at for splice in log.splices for at in text.positions_between(splice.start, splice.end)}
    for position in sorted(edited - set(log.deleted)):
        if (words := text.words(position, log.splices)) is not None:
            yield f"{_at(position, handoff)}: " + (
                f'change it to "{one_line(words)}"' if words else "take this out."
            )


def _point(finding: Finding, handoff: "Handoff") -> str:
    parts = [f"{one_line(finding.message).rstrip('.')}."]
    if finding.passages and handoff.document:
        parts.append(
            f"See {' and '.join(_at(position, handoff) for position in list(finding.passages)[:2])}."
        )
    if finding.why:
        parts.append(f"{finding.why[:1].upper()}{one_line(finding.why[1:]).rstrip('.')}.")
    if finding.quote and finding.quote.text != finding.text:
        parts.append(f"The log has {_quoted(finding.quote.text, handoff)} ({one_line(finding.quote.ref)}).")
    if finding.problem == "missing_files":
        parts.append(f"They are {one_line(finding.advice)}.")
    return " ".join([*parts, _REQUESTS[finding.problem]])
