"""Reads a file with the reader that its content calls for."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from handover_tui.judge import judge_for
from handover_tui.judge.protocol import Judge
from handover_tui.record.draft import Draft, parse_draft
from handover_tui.record.redaction import with_renewed_waivers, without_cut_secrets
from handover_tui.sources.json_lines import is_json_lines
from handover_tui.sources.source import Progress, Request, Source
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN, display_name, open_input, read_bytes
from handover_tui.system.limits import MAX_DOCUMENT_BYTES, MAX_LOG_BYTES
from handover_tui.text.decoding import decode_with_notice, with_plain_spaces
from handover_tui.text.display import one_line
from handover_tui.text.json_input import (
    loads_leniently,
    lone_fence,
    read_json,
    starts_like_json,
    without_slips,
)
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import find_secrets

SUPPORT = "support"
"""As a format: detect the conversation's format as usual, but read it as a support chat."""

_HANDOFF_KEY = re.compile(r'"(?:task|S_exact|goal|objective|messages)"\s*+:')
_YAML_KEY = re.compile(r"([a-z][\w-]{0,60}):(?: |$)")
_YAML_HANDOFF = re.compile(r"^ {0,4}(?:goal|objective|task):", re.MULTILINE)
_DRAFT_KEYS = frozenset(("task", "exact", "observations", "budget", "environment_scope", "gaussian", "cell"))


def load(
    path: Path,
    *,
    format_name: str | None = None,
    pick: str | None = None,
    store: Path | None = None,
    config: Config | None = None,
    judge: Judge | None = None,
    progress: Progress | None = None,
) -> Source:
    """`judge` defaults to the configured one. `progress` is told what fraction of a large log is read."""
    config = config or Config()
    wanted = _known_format(format_name)
    request = Request(
        display_name(path),
        None if path == STDIN else path,
        None if wanted == SUPPORT else wanted,
        pick,
        store,
        config,
        judge or judge_for(config),
        progress,
        as_support=wanted == SUPPORT,
    )
    source = _from_file(path, request)
    if request.as_support and source.kind != "support":
        raise request.mismatch("a support chat")
    if source.text and source.kind == "note":
        secrets = find_secrets(source.text)
        source = replace(source, draft=without_cut_secrets(source.draft, secrets), secrets=secrets)
    if pick is not None and source.conversation is None:
        return replace(source, notices=(*source.notices, f"{request.name} holds no conversations to --pick"))
    return source


def format_names() -> list[str]:
    from handover_tui.sources.readers import readers

    return [*filter(None, _READINGS), *dict.fromkeys(reader.name for reader in readers()), SUPPORT]


def _known_format(format_name: str | None) -> str | None:
    if format_name is None:
        return None
    wanted = format_name.strip().lower().replace("_", "-").replace(" ", "-")
    if wanted not in _READINGS and wanted not in format_names():
        raise HandoverError(
            f"--from {one_line(format_name, 40)}: the formats are {', '.join(format_names())}"
        )
    return wanted


def _may_be_conversation(request: Request) -> bool:
    return request.format_name is None or request.format_name not in _READINGS


def _from_file(path: Path, request: Request) -> Source:
    size = 0
    if path != STDIN:
        with open_input(path) as stream:
            size = stream.seek(0, io.SEEK_END) if path.is_file() else 0
    if size > MAX_LOG_BYTES:
        raise HandoverError(f"{request.name} is larger than the limit of {MAX_LOG_BYTES >> 30} GB: split it")
    if size and (log := _json_lines(lambda: path.open("rb", buffering=1 << 18), size, request)):
        return log
    if size > MAX_DOCUMENT_BYTES:
        raise HandoverError(
            f"{request.name} is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB, which only "
            "a JSON Lines log in UTF-8 may pass: split it"
        )
    data = read_bytes(path)
    if not size and (log := _json_lines(lambda: io.BytesIO(data), len(data), request)):
        return log
    text, notice = decode_with_notice(data, request.name)
    source = None
    if b"\0" in data[:64] or b"\n" not in data:  # Its lines show only once it is decoded.
        data = text.encode()
        source = _json_lines(lambda: io.BytesIO(data), len(data), request)
    source = source or _from_text(text, request)
    return replace(source, notices=(notice, *source.notices)) if notice else source


def _json_lines(opener: Callable[[], BinaryIO], size: int, request: Request) -> Source | None:
    if not _may_be_conversation(request):
        return None
    try:
        with opener() as stream:
            if not is_json_lines(stream):
                return None
        from handover_tui.sources.conversations import from_lines

        return from_lines(opener, size, request)
    except OSError as error:
        raise HandoverError(f"{request.name}: can't read it: {error.strerror}") from None


def _from_text(text: str, request: Request) -> Source:
    for read in _READINGS.get(request.format_name, _AS_CONVERSATION):
        if source := read(text, request):
            return source
    raise request.mismatch(f"in the format `{request.format_name}`")


def _unknown_table(text: str, request: Request) -> None:
    if request.name.lower().endswith((".csv", ".tsv")):
        raise HandoverError(
            f"{request.name} is not a chat that can be read: its header needs a column such as `sender` "
            "and one such as `text`. To read it as a note, add --from text"
        )


def _own_output(text: str, request: Request) -> Source | None:
    from handover_tui.sources.own_output import read_own_output

    draft = read_own_output(text, request.name, request.config, request.judge)
    if draft is None:
        return None
    return Source(request.name, "markdown", draft, request.path, text, passages=_passages_of(draft))


def _note(text: str, request: Request) -> Source:
    from handover_tui.sources.notes import draft_note

    text = with_plain_spaces(text)
    draft, passages, verdicts = draft_note(text, request.name, request.path, request.config, request.judge)
    return Source(request.name, "markdown", draft, request.path, text, passages=passages, verdicts=verdicts)


def _sectioned_note(text: str, request: Request) -> Source | None:
    """The commonest input, told before any log's reader is imported. Only aider's log opens like it."""
    is_titled = text.startswith(("# ", "## ", "---\n")) and not text.startswith("# aider chat")
    is_yaml = request.name.lower().endswith((".yaml", ".yml")) or _looks_like_yaml(text)
    return _note(text, request) if is_titled and text.count("\n## ", 0, 10_000) > 4 and not is_yaml else None


def _text_log(text: str, request: Request) -> Source | None:
    from handover_tui.sources.conversations import from_content

    return from_content("text", with_plain_spaces(text), request)


def _fenced(text: str, request: Request) -> Source | None:
    """A chat's reply, saved whole: a handoff in a fence, and a few words around it."""
    fence = lone_fence(text)
    if fence is None:
        return None
    if starts_like_json(fence.content):
        if fence.has_prose and not _HANDOFF_KEY.search(fence.content):
            return None
        source: Source | None = _json(fence.content, request)
    else:
        source = _yaml(fence.content, request) if fence.language in ("yaml", "yml") else None
    if source and fence.has_prose:
        return replace(source, notices=(*source.notices, f"{request.name}: only the fenced part was read"))
    return source


def _yaml(text: str, request: Request) -> Source | None:
    declared = request.format_name == "yaml" or request.name.lower().endswith((".yaml", ".yml"))
    if not declared and not _looks_like_yaml(text):
        return None
    from handover_tui.sources.yaml_text import parse_yaml

    try:
        document, lines = parse_yaml(text, request.name)
    except HandoverError:
        if declared:
            raise
        return None
    return _document(document, text, request, lines)


def _bare_json(text: str, request: Request) -> Source | None:
    return _json(text, request) if starts_like_json(text, request.name) else None


def _json(text: str, request: Request) -> Source:
    try:
        document = read_json(text, request.name)
    except HandoverError:
        # What a draft must not hold, such as half a character, is no reason to refuse somebody's log.
        if log := _json_log(loads_leniently(without_slips(text)), request):
            return log
        raise
    return _document(document, text, request)


def _json_log(document: object, request: Request) -> Source | None:
    if document is None or not _may_be_conversation(request):
        return None
    from handover_tui.sources.conversations import from_content, from_records

    return from_content("json", document, request) or from_records(document, request)


def _document(document: object, text: str, request: Request, lines: dict[str, int] | None = None) -> Source:
    wanted, name = request.format_name, request.name
    fields = document if isinstance(document, dict) else {}
    detecting = wanted in (None, "json", "yaml")
    if wanted == "record" or (detecting and "S_exact" in fields):
        return _record(document, request)
    plain_draft = isinstance(fields.get("task"), dict) and "messages" not in fields
    if wanted != "draft" and not (detecting and plain_draft):
        if log := _json_log(document, request):
            return log
        if not detecting:
            raise request.mismatch(f"in the format `{wanted}`")
        from handover_tui.sources.loose import is_loose, read_loose

        if is_loose(fields):
            draft = read_loose(fields, text, lines, request)
            return Source(name, "json" if lines is None else "yaml", draft, request.path, text)
        if not _resembles_draft(fields):
            raise HandoverError(
                f"{name} is not a handoff, a log or a chat that can be read. A draft is an object with "
                "`task` (see `handover-tui schema --draft`); to read the file as a note, add --from text"
            )
    draft = with_renewed_waivers(parse_draft(document, name))
    return Source(name, "draft", draft, request.path, kind="draft", passages=_passages_of(draft))


def _record(document: object, request: Request) -> Source:
    from handover_tui.record.checks import run_checks
    from handover_tui.record.reading import CheckedRecord, reopen
    from handover_tui.record.store import Store

    if isinstance(document, dict) and "S_raw" in document:
        raise HandoverError(f"{request.name} is a version 1 record: convert it with `handover-tui migrate`")
    contents = Store.beside(request.path or STDIN, request.store)
    record = CheckedRecord(request.name, run_checks(document, contents), contents)
    draft = reopen(record)
    return Source(
        request.name,
        "record",
        draft,
        request.path,
        record=record,
        kind="record",
        passages=_passages_of(draft),
    )


def _passages_of(draft: Draft) -> list[Passage]:
    return [Passage(item.text, item.ref, end=len(item.text), block=n) for n, item in enumerate(draft.items)]


def _looks_like_yaml(text: str) -> bool:
    """Only lower-case keys at the margin, one of them the goal. `Goal: …` lines are a note's labels."""
    head = text[:20_000]
    lines = head.split("\n")[: -1 if len(text) > len(head) else None]
    margin = [line for line in lines if line[:1] not in ("", " ", "#") and not line.startswith("- ")]
    keys = [_YAML_KEY.match(line) for line in margin[margin[:1] == ["---"] :]]
    return bool(keys) and all(keys) and head.count(":") > 1 and bool(_YAML_HANDOFF.search(head))


def _resembles_draft(fields: dict[str, Any]) -> bool:
    """Whether a draft's own error messages are the ones that would help."""
    inner = (value for value in fields.values() if isinstance(value, dict))
    return not fields.keys().isdisjoint(_DRAFT_KEYS) or any("task_id" in value for value in inner)


_Reading = Callable[[str, Request], Source | None]
_AS_CONVERSATION: tuple[_Reading, ...] = (_bare_json, _fenced, _text_log, _json)
_READINGS: dict[str | None, tuple[_Reading, ...]] = {
    None: (_bare_json, _own_output, _fenced, _sectioned_note, _text_log, _unknown_table, _yaml, _note),
    "markdown": (_note,),
    "text": (_note,),
    "note": (_note,),
    "draft": (_bare_json, _fenced, _json),
    "record": (_bare_json, _fenced, _json),
    "json": (_bare_json, _fenced, _json),
    "yaml": (_yaml,),
}
"""For each value of `--from`, the ways to read a text, in order. One that does not apply gives None.

The formats of logs and chats have their own table, in `readers`.
"""
