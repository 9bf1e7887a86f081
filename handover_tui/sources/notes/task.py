"""A goal for a note that states none, and a task id."""

import re
from pathlib import Path

from handover_tui.judge.offline.lexicon import words
from handover_tui.sources.notes.blocks import Block, Section, without_bold, words_of
from handover_tui.sources.notes.picks import LONGEST_ITEM, Pick, Place, fitting
from handover_tui.sources.notes.topics import is_topic_name, title_of, topics_of
from handover_tui.text.sentences import is_unspaced

_OPENING_LINES = 20
_TITLE_PARTS = re.compile(r"( [—–|·/-]{1,2} |: |：|——)")
_DATE = re.compile(
    r"(?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?日?(?:[T _]\d\d[:-]\d\d[\w:+-]{0,12})?|\d\d?[./]\d\d?[./]20\d\d"
)
_LOOSE_DATE = re.compile(rf"(?<![a-z] )(?:{_DATE.pattern})|(?>{_DATE.pattern})(?! [a-z])")
"""One that is not in the middle of a phrase."""
_WORD = re.compile(r"\w[\w.'/-]*")
_TICKET = re.compile(
    r"(?<![\w-])(?!(?:UTF|SHA|ISO|RFC|GPT|AES|CVE|ADR|TLS|MD)-)[A-Z][A-Z\d]{0,9}-\d{2,7}(?![\w-])"
)
_NAMED_TICKET = re.compile(rf"(?i:ticket|issue|jira|linear|case)[\W_]{{1,6}}({_TICKET.pattern})")
_NAME = re.compile(r"[\w.@/:~-]{2,200}")


def guess_goal(
    fields: dict[str, str], sections: list[Section], places: list[Place], picks: list[Pick]
) -> tuple[str, str]:
    """The goal and where it was found. The words also stay where they are, as the reviewer may replace it."""
    if stated := fields.get("goal"):
        return stated, "from the front matter"
    for block, topic, _ in places:
        if (
            block.kind in ("paragraph", "item")
            and topic.name in ("", "status", "about", "notes")
            and not topic.past
        ):
            for sentence in block.sentences[:3]:
                if sentence.has("goal") and sentence.size <= LONGEST_ITEM and not block.leads_in:
                    return words_of([sentence]), f"from line {block.line_at(sentence.start)}"
    for key in ("topic", "title", "description"):
        if subject := _subject(fields.get(key, "")):
            return subject, "from the front matter"
    if subject := _subject(_title(sections)):
        return subject, "from the title"
    step = min(
        (pick for pick in picks if pick.what == "next_action"), key=lambda pick: pick.rank, default=None
    )
    opening = _overview(places)
    # A step that is a command says what the work is. Any other says less than an overview does.
    if step and step.passages[0].block.kind != "code" and (step.passages[0].command or not opening):
        return _step_words(step), "from the first next action"
    return (opening, "from the opening") if opening else ("", "")


def _overview(places: list[Place]) -> str:
    about = (
        block for block, topic, _ in places if topic.name == "about" and block.kind in ("paragraph", "item")
    )
    block = next((block for block in about if not block.leads_in), None)
    return words_of(block.sentences[:1]) if block and block.sentences[0].size <= LONGEST_ITEM else ""


def _step_words(step: Pick) -> str:
    if cells := step.passages[0].block.cells:
        return without_bold(max((cell for _, cell in cells), key=len))
    first = step.passages[:1] if step.passages[0].size > 40 else fitting(step.passages, 200)
    return Pick(None, first, "", step.lead_in).text.rstrip(":：")


def _title(sections: list[Section]) -> str:
    if title := title_of(sections):
        return title.title
    first = next(iter(sections[0].blocks), None)
    plain_title = (
        first and len(first.lines) == 1 and "handoff" in topics_of(first.text) and len(first.text) < 100
    )
    return first.text if first and plain_title else ""


def _subject(title: str) -> str:
    """The title without "Handoff" and dates, if what remains is more than a name."""
    pieces = _TITLE_PARTS.split(
        _LOOSE_DATE.sub("", without_bold(title[:300])).replace("()", "").replace("（）", "")
    )
    subject = ""
    for separator, part in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        topics = topics_of(part)
        names_the_note = (
            "meta" in topics or is_topic_name(part.strip()) or ("handoff" in topics and _weight(part) < 4)
        )
        if _weight(part) and not names_the_note:
            subject += (separator if subject else "") + part.strip(" ,=")
    if subject.startswith("(") and subject.find(")") == len(subject) - 1:
        subject = subject[1:-1]
    return subject if _weight(subject) >= 2 else ""


def _weight(text: str) -> int:
    """How many words say something."""
    spaced = _WORD.findall("".join(" " if is_unspaced(letter) else letter for letter in text.lower()))
    telling = [word for word in spaced if word not in words("title_fillers") and not word[0].isdigit()]
    return len(telling) + sum(is_unspaced(letter) and letter.isalpha() for letter in text) // 3


def task_id(fields: dict[str, str], sections: list[Section], lines: list[str], path: Path | None) -> str:
    opening = "\n".join(line[:500] for line in lines[:_OPENING_LINES])
    folder = path.resolve().parent if path else Path.cwd()
    if ticket := _TICKET.search(_title(sections)[:300]) or _TICKET.fullmatch(folder.name):
        return ticket[0]
    if ticket := _NAMED_TICKET.search(opening):
        return ticket[1]
    labels = {block.labelled.label.lower(): block.labelled.body for block in _opening_blocks(sections)}
    for key in ("ticket", "repository", "repo", "project"):
        value = (fields.get(key) or labels.get(key, "")).strip("`*# ")
        if _NAME.fullmatch(value) and (name := value.rstrip("/").rpartition("/")[2].removesuffix(".git")):
            return name
    if root := next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None):
        return root.name or "handoff"
    if path and _weight(_DATE.sub("", path.stem).replace("_", " ").replace("-", " ")):
        return path.stem
    return next((part for part in reversed(folder.parts[1:]) if not part.startswith(".")), "handoff")


def _opening_blocks(sections: list[Section]) -> list[Block]:
    blocks = (block for section in sections[:3] for block in section.all_blocks())
    return [block for block in blocks if block.first <= _OPENING_LINES]
