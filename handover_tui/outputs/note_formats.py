"""The escalation note for each place it goes. The help-desk forms are request bodies for a private note."""

import html
import json
import re
from collections.abc import Callable
from typing import NamedTuple

from handover_tui.outputs.escaping import markdown_line
from handover_tui.outputs.note import UNREVIEWED, Note, Render, as_text, note_for
from handover_tui.record.canonical import Json
from handover_tui.record.reading import CheckedRecord
from handover_tui.system.config import Config
from handover_tui.text.display import json_visible

NO_ADMIN = "YOUR_ADMIN_ID"
_JOINER = "\u2060"
_LIVE = re.compile(
    r"\{(?=[{%])"  # A desk's template.
    r"|:(?=//)|(?i:\b(?:mailto|tel|javascript|mention))(?=:)"
    r"|(?<![\w.+-])@(?=\w)"
    r"|(?P<address>[\w.+-]{1,64}@[\w.-]{1,200})"
    r"|(?<=\w)\.(?=(?i:com|net|org|io|co|ly|me|app|dev|info|biz|xyz|top|site|link|[a-z]{2})\b|[A-Za-z]{2,12}/)|(?<=\b(?i:www))\."
)


def _inert(text: str) -> str:
    """Desks make links, mentions and templates of plain text. An invisible word joiner keeps it text."""
    # An e-mail address is left whole, since the reader will copy it.
    return _LIVE.sub(lambda match: match[0] if match["address"] else match[0] + _JOINER, text)


def _marked_up(note: Note, escape: Callable[[str], str], link: Callable[[str], str]) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for heading, text, item in note.lines():
        if item and item.link and re.match(r"https?://", text):
            rows.setdefault(heading, []).append(link(item.full) + text.removeprefix(item.full))
        else:
            rows.setdefault(heading, []).append(escape(text))
    return rows


def _markdown_link(url: str) -> str:
    return "<" + url.replace("<", "%3C").replace(">", "%3E") + ">"


def as_markdown(note: Note, escape: Callable[[str], str] = markdown_line) -> str:
    rows = [
        f"**{heading}:** " + "  \n".join(texts)
        for heading, texts in _marked_up(note, escape, _markdown_link).items()
    ]
    return "\n\n".join(rows + [UNREVIEWED] * (not note.reviewed))


def _as_desk_markdown(note: Note) -> str:
    return as_markdown(note, lambda text: _inert(markdown_line(text)))


def _html_link(url: str) -> str:
    return f'<a href="{html.escape(url)}">{html.escape(url)}</a>'


def _as_html(note: Note) -> str:
    marked = _marked_up(note, lambda text: html.escape(_inert(text)), _html_link)
    rows = [f"<b>{heading}:</b> " + "<br>\n".join(texts) for heading, texts in marked.items()]
    return "\n".join(f"<p>{row}</p>" for row in rows + [UNREVIEWED] * (not note.reviewed))


def _as_json(note: Note, text: str, _admin_id: str) -> Json:
    sections = [
        {"heading": heading, "items": texts, "left_out": hidden} for heading, texts, hidden in note.sections()
    ]
    return {
        "text": text,
        "words": note.words,
        "reviewed": note.reviewed,
        "sections": sections,
        "warnings": list(note.warnings),
    }


def _zendesk(_note: Note, text: str, _admin_id: str) -> Json:
    return {"ticket": {"comment": {"body": text, "public": False}}}


def _intercom(_note: Note, text: str, admin_id: str) -> Json:
    return {"message_type": "note", "type": "admin", "admin_id": admin_id, "body": text}


def _chatwoot(_note: Note, text: str, _admin_id: str) -> Json:
    return {"content": text, "message_type": "outgoing", "private": True}


class NoteFormat(NamedTuple):
    render: Render
    wrap: Callable[[Note, str, str], Json] | None = None
    """Puts the rendered text, and the id of the admin who posts it, in a JSON object."""
    suffix: str = ".json"

    def written(self, note: Note, admin_id: str = "") -> str:
        text = self.render(note)
        if self.wrap:
            text = json_visible(
                json.dumps(self.wrap(note, text, admin_id or NO_ADMIN), ensure_ascii=False, indent=2)
            )
        return text + "\n"


FORMATS = {
    "text": NoteFormat(as_text, suffix=".txt"),
    "markdown": NoteFormat(as_markdown, suffix=".md"),
    "json": NoteFormat(as_text, _as_json),
    "zendesk": NoteFormat(_as_desk_markdown, _zendesk),
    "intercom": NoteFormat(_as_html, _intercom),
    "chatwoot": NoteFormat(_as_desk_markdown, _chatwoot),
}


def desk_body(checked: CheckedRecord, config: Config) -> tuple[str, str] | None:
    """The end of its file's name, and the note in the config's format. None if that is plain text."""
    if config.note_format == "text":
        return None
    form = FORMATS[config.note_format]
    note = note_for(checked, config).fitting()
    return f".{config.note_format}{form.suffix}", form.written(note, config.intercom_admin_id)
