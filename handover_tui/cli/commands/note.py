from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from handover_tui.cli.common import (
    PATH,
    refuse_overwriting,
    show,
    show_json_text,
    store_option,
    subcommand,
    warn,
)
from handover_tui.cli.inputs import input_options, load_input, settings
from handover_tui.cli.progress import ProgressLine
from handover_tui.judge.protocol import JudgeError
from handover_tui.outputs.note import Note, note_of
from handover_tui.outputs.note_formats import FORMATS, NO_ADMIN, NoteFormat
from handover_tui.sources import SeveralConversationsError, Source, load
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN
from handover_tui.text.display import counted


@dataclass(frozen=True)
class _Writer:
    form: NoteFormat
    words: int
    chars: int | None
    admin_id: str
    url: str
    """The pattern given on the command line, which applies to any input."""
    config: Config

    def write(self, source: Source, out: Path | None) -> Note:
        url = self.url or (self.config.transcript_url if source.draft.review.support else "")
        note = note_of(source.record or source.draft, self.words, self.chars, self.form.render, url)
        for warning in note.warnings:
            if not any(notice.endswith(warning) for notice in source.notices):
                warn(f"{source.name}: {warning}")
        if missed := sum(
            item.pinned and item not in note.shown for each in note.items.values() for item in each
        ):
            warn(f"there is no room for {counted(missed, 'pinned item')}: raise the limit")
        (show_json_text if self.form.wrap else show)(self.form.written(note, self.admin_id), out)
        return note


@subcommand(
    "note",
    "Without the screen",
    "note chat.json",
    "note record.json --format zendesk",
    "note chats --out notes",
)
@click.argument("file", type=PATH)
@click.option("--words", type=click.IntRange(1), help="The most words. Default: 120, or the config's.")
@click.option("--chars", type=click.IntRange(1), help="The most characters of the note, with its markup.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS)),
    help="A help desk's name gives the request body for a private note.",
)
@click.option("--admin-id", default="", help="For Intercom: the admin who posts the note.")
@click.option(
    "--transcript-url",
    "url",
    default="",
    metavar="URL",
    help="A link to the chat. It may hold {id} and {file}.",
)
@click.option("--out", type=PATH, help="Write here instead of to standard output. For a folder, a folder.")
@store_option
@input_options
def command(
    file: Path,
    words: int | None,
    chars: int | None,
    form: str | None,
    admin_id: str,
    url: str,
    out: Path | None,
    store: Path | None,
    format_name: str | None,
    pick: str | None,
) -> None:
    """Print the escalation note for the person who takes over, or write one for each chat in a folder."""
    config = settings()
    form, admin_id = form or config.note_format, admin_id or config.intercom_admin_id
    if not (url or config.transcript_url or "https://").strip().startswith(("https://", "http://")):
        raise HandoverError("the transcript's URL must start with https:// or http://")
    writer = _Writer(FORMATS[form], words or config.note_words, chars, admin_id, url, config)
    if form == "intercom" and not admin_id:
        warn(f"Intercom needs an admin: replace {NO_ADMIN}, or pass --admin-id")
    if file != STDIN and file.is_dir():
        _batch(file, out, writer, format_name, pick)
    else:
        refuse_overwriting(out, file)
        writer.write(load_input(file, format_name, pick, store=store, config=config), out)


def _batch(
    folder: Path, out: Path | None, writer: _Writer, format_name: str | None, pick: str | None
) -> None:
    if out is None or out == STDIN or out.is_file() or out.resolve() == folder.resolve():
        raise HandoverError(f"{folder} is a folder: name another folder for its notes with --out")
    try:
        files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
        if not files:
            raise HandoverError(f"{folder} holds no files")
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HandoverError(f"{error.filename}: {error.strerror}") from None
    stems = [path.stem.lower() for path in files]
    written = weak = failed = 0
    with ProgressLine("writing notes") as progress:
        for done, path in enumerate(files):
            if progress:
                progress(done / len(files))
            name = path.stem if stems.count(path.stem.lower()) == 1 else path.name
            for number, source in _conversations(path, format_name, pick, writer.config):
                try:
                    if isinstance(source, HandoverError):
                        raise source
                    for notice in source.notices:
                        warn(notice)
                    weak += bool(
                        writer.write(source, out / f"{name}{number}.note{writer.form.suffix}").warnings
                    )
                    written += 1
                except JudgeError:  # No file is at fault, and the next would fare no better.
                    raise
                except HandoverError as error:
                    failed += 1
                    warn(f"no note for {path.name}{number}: {error}")
    warn(f"wrote {counted(written, 'note')} to {out}, {weak:,} with a warning")
    if failed:
        raise HandoverError(f"{counted(failed, 'input')} gave no note")


def _conversations(
    path: Path, format_name: str | None, pick: str | None, config: Config
) -> Iterator[tuple[str, Source | HandoverError]]:
    """Each conversation of a file, or why it can't be read, after what tells its note's name apart."""
    try:
        yield "", load(path, format_name=format_name, pick=pick, config=config)
    except SeveralConversationsError as error:
        if pick is not None:
            yield "", error
            return
        for number in range(1, len(error.choices) + 1):
            for _, source in _conversations(path, format_name, str(number), config):
                yield f".{number}", source
    except HandoverError as error:
        yield "", error
