"""The prompt for the next agent.

In the head, only our own text ever starts a line: further lines of anyone else's begin with `  | `, so no
entry or observation can open a section or close a fence. A carried note follows, in a fence that it can't
close.
"""

import re
from collections.abc import Sequence

from handover_tui.outputs import outline
from handover_tui.outputs.escaping import fence_for
from handover_tui.outputs.outline import CarriedNote, Line, Section
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import waiver_key
from handover_tui.record.transforms import waivers_of
from handover_tui.stats.model import Presentation
from handover_tui.text.display import visible
from handover_tui.text.secrets import find_secrets, redact

CONTINUED = "  | "
FENCE = "```"
LATER_INPUT = "## Later input (not part of the record)"
LEFT_OUT = "## Left out for lack of room"
_OUR_TITLES = "|".join((outline.BLOCKING, outline.BINDING, outline.DRIFT, outline.THE_NOTE))
_OUR_LINES = (
    rf"#+ *(?:Handover record:|Later input \(|Left out for lack|(?:{_OUR_TITLES})\W*$)"
    r"|Signed off by .* at |Unreviewed: no person"
)
# A line of a note that could pass for one of ours is quoted. So is one that is quoted already, which makes
# the quoting reversible.
_LOOKS_OURS = re.compile(rf"(?im)^(?=[> \t]*+(?:{_OUR_LINES}))")
_QUOTED_AS_OURS = re.compile(rf"(?im)^> (?=[> \t]*+(?:{_OUR_LINES}))")


def render_prompt(
    checked: CheckedRecord,
    *,
    later_input: str | None = None,
    presentation: Presentation | None = None,
    drift: Sequence[str] = (),
    with_external: bool = False,
) -> str:
    record, note = checked.record, CarriedNote(checked)
    parts = [f"# {outline.title(record)}\n{outline.review_line(record)}"]
    if drift:
        parts.append(section_text(outline.drift_section(drift)))
    parts.append("\n".join(f"{name}: {quoted(text)}" for name, text in outline.task_fields(record, note)))
    parts += map(section_text, outline.sections(checked, note, presentation, with_external))
    if note:
        parts.append(note_text(note.text))
    if later_input:
        parts.append(f"{LATER_INPUT}\n{visible(later_input)}")
    return without_secrets("\n\n".join(parts) + "\n", record)


def without_secrets(text: str, record: Record) -> str:
    """An output, searched once more: an old record, the drift or the later input may hold a secret."""
    waivers = waivers_of(record)
    found = find_secrets(text.replace(f"\n{CONTINUED}", "\n"))
    secrets = [secret for secret in found if waiver_key(secret) not in waivers]
    return redact(text, secrets) if secrets else text


def section_text(section: Section) -> str:
    body = "\n".join(map(line_text, section.lines))
    if section.is_data:
        body = f"{FENCE}data\n{body}\n{FENCE}"
    return "\n".join(filter(None, [f"## {section.title}", section.introduction, body]))


def note_text(note: str) -> str:
    fence, title = fence_for(note), outline.THE_NOTE
    return f"## {title}\n{outline.INTRODUCTIONS[title]}\n{fence}markdown\n{as_in_prompt(note)}\n{fence}"


def as_in_prompt(note: str) -> str:
    return _LOOKS_OURS.sub("> ", visible(note))


def as_in_note(line: str) -> str:
    """A line from `note_text`, as the note had it."""
    return _QUOTED_AS_OURS.sub("", line)


def line_text(line: Line) -> str:
    fields = "".join(f"\n  {name}: {quoted(text)}" for name, text in line.fields)
    return f"- [{line.id}] {line.label}: {quoted(line.text)}{fields}"


def quoted(text: str) -> str:
    return visible(text).replace("\n", f"\n{CONTINUED}")
