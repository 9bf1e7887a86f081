"""A record for people to read, in a pull request for instance."""

from handover_tui.outputs import outline
from handover_tui.outputs.escaping import fence_for, markdown_text
from handover_tui.outputs.outline import CarriedNote, Line, Section
from handover_tui.outputs.prompt import note_text
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import cleared
from handover_tui.record.transforms import waivers_of
from handover_tui.record.vocabulary import SIGN_OFF_OP
from handover_tui.stats.model import Presentation
from handover_tui.text.display import visible

MARKER = "<!-- handover-tui markdown 1 -->"
ABOUT = "About this record"


def render_markdown(
    checked: CheckedRecord, *, presentation: Presentation | None = None, with_external: bool = False
) -> str:
    record, note = checked.record, CarriedNote(checked)
    parts = [
        f"# {markdown_text(outline.title(record))}\n{MARKER}",
        markdown_text(outline.review_line(record)),
        *(f"**{name}:** {markdown_text(text)}" for name, text in outline.task_fields(record, note)),
        *map(_section, outline.sections(checked, note, presentation, with_external)),
    ]
    if note:
        parts.append(note_text(note.text))
    return cleared("\n\n".join([*parts, _about(record)]) + "\n", waivers_of(record))


def _section(section: Section) -> str:
    return f"## {section.title}\n\n" + "\n".join(_line(line, section.is_data) for line in section.lines)


def _line(line: Line, is_data: bool) -> str:
    head = f"- **{line.label}** ({markdown_text(line.id)}):"
    if is_data and "\n" in line.text:
        fence = fence_for(line.text)
        rows = [head, *(f"  {row}" for row in [fence, *visible(line.text).split("\n"), fence])]
    else:
        rows = [f"{head} {markdown_text(line.text)}"]
    return "\n".join([*rows, *(f"  - {name}: {markdown_text(text)}" for name, text in line.fields)])


def _about(record: Record) -> str:
    budget = record.budget
    facts = [f"Size: b_act {budget.b_act:,}, b_ext {budget.b_ext:,}, b_tot {budget.b_tot:,} {budget.unit}"]
    facts += [
        f"Log: {step.op}{' (lossy)' if step.lossy else ''}: {step.note}"
        for step in record.writer.transforms
        if step.op != SIGN_OFF_OP
    ]
    return f"## {ABOUT}\n\n" + "\n".join(f"- {markdown_text(fact)}" for fact in facts)
