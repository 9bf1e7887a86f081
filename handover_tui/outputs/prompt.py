"""The prompt for the next agent.

Only our own text ever starts a line. Further lines of anyone else's begin with `  | `, so no entry or
observation can open a section or close a fence.
"""

from collections.abc import Sequence

from handover_tui.outputs import outline
from handover_tui.outputs.outline import Line, Section
from handover_tui.record.reading import CheckedRecord
from handover_tui.stats.model import Presentation
from handover_tui.text.display import visible

CONTINUED = "  | "
FENCE = "```"
LATER_INPUT = "## Later input (not part of the record)"


def render_prompt(
    checked: CheckedRecord,
    *,
    later_input: str | None = None,
    presentation: Presentation | None = None,
    drift: Sequence[str] = (),
    with_external: bool = False,
) -> str:
    record = checked.record
    parts = [f"# {outline.title(record)}\n{outline.review_line(record)}"]
    if drift:
        changes = [Line(str(number), "drift", text) for number, text in enumerate(drift, 1)]
        parts.append(section_text(Section(outline.DRIFT, changes)))
    parts.append("\n".join(f"{name}: {quoted(text)}" for name, text in outline.task_fields(record)))
    parts += map(section_text, outline.sections(checked, presentation, with_external))
    if later_input:
        parts.append(f"{LATER_INPUT}\n{visible(later_input)}")
    return "\n\n".join(parts) + "\n"


def section_text(section: Section) -> str:
    body = "\n".join(map(line_text, section.lines))
    if section.is_data:
        body = f"{FENCE}data\n{body}\n{FENCE}"
    return f"## {section.title}\n{outline.INTRODUCTIONS[section.title]}\n{body}"


def line_text(line: Line) -> str:
    fields = "".join(f"\n  {name}: {quoted(text)}" for name, text in line.fields)
    return f"- [{line.id}] {line.label}: {quoted(line.text)}{fields}"


def quoted(text: str) -> str:
    return visible(text).replace("\n", f"\n{CONTINUED}")
