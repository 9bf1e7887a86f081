"""The bundled examples, as screens."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from handover_tui.review import edits
from handover_tui.review.handoff import Handoff, ReviewOptions
from handover_tui.screens.base import ActionScreen
from handover_tui.screens.review import ReviewScreen
from handover_tui.sources import load
from handover_tui.system.config import OFFLINE_JUDGE, Config

EXAMPLES = Path(__file__).parent.parent / "examples"


def _open(path: Path, config: Config, reviewer: str, log: Path | None = None) -> Handoff:
    source = load(path, config=config)
    options = ReviewOptions(
        path.parent,
        reviewer,
        config.tokenizer,
        log=load(log, config=config) if log else None,
        autosaves=False,
        config=config,
    )
    return Handoff(source, options)


def _coding(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    """A note on its second day. The first day's review is really made and signed here."""
    note = folder / "HANDOFF.md"
    first = _open(note, config, reviewer)
    review = first.review
    review.apply(edits.redact(review, list(review.secrets)))
    review.apply(edits.confirm_in_bulk(review, review.entry_keys))
    if first.document:
        first.document.see(range(len(first.document.passages)))
    first.sign_off(first.out_path())
    (folder / "HANDOFF-next-day.md").replace(note)
    return ReviewScreen(
        _open(note, config, reviewer),
        "You signed this note yesterday, and + marks what changed. R redacts, n goes on, s signs.",
    )


def _audit(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    return ReviewScreen(
        _open(folder / "HANDOFF.md", config, reviewer, folder / "session.jsonl"),
        "Held against its log, this note lost a rule and claims work that was not done. n goes to each.",
    )


def _support(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    return ReviewScreen(
        _open(folder / "support-chat.json", config, reviewer),
        "A bot hands its customer to a person. m puts a sentence into the note, 5 edits the note, s signs.",
    )


def _chain(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    from handover_tui.compare.chain import load_chain
    from handover_tui.screens.chain import ChainScreen

    return ChainScreen(load_chain([folder / "chain"], root=folder, config=config))


DEMOS: dict[str, Callable[[Path, Config, str], ActionScreen[Any]]] = {
    "coding": _coding,
    "audit": _audit,
    "support": _support,
    "chain": _chain,
}


def demo_screen(name: str, folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    """It works on a copy in `folder`, so that trying it leaves nothing in the user's project."""
    folder /= "orders-split"  # A note's task is named after its project.
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return DEMOS[name](folder, replace(config, judge=OFFLINE_JUDGE, judge_model=""), reviewer)
