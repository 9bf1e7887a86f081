"""The bundled examples, as screens."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from handover_tui.review.handoff import Handoff, ReviewOptions
from handover_tui.screens.base import ActionScreen
from handover_tui.screens.review import ReviewScreen
from handover_tui.sources import load
from handover_tui.system.config import Config

EXAMPLES = Path(__file__).parent.parent / "examples"
# Low enough that the example's error log passes it, and high enough for all the rest.
_CODING_LIMIT = 5000


def _coding(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    source = load(folder / "HANDOFF.md")
    draft = source.draft.but(
        task=source.draft.task.but(task_id="orders-split"),
        budget=source.draft.budget.but(limit_act=_CODING_LIMIT, limit_tot=4 * _CODING_LIMIT),
    )
    log = load(folder / "session.jsonl")
    options = ReviewOptions(folder, reviewer, config.tokenizer, log=log, autosaves=False, config=config)
    return ReviewScreen(
        Handoff(source, options, draft),
        "This summary leaks a password, is too long, and lost a rule. Mend it: R, x, a. Then s signs.",
    )


def _support(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    source = load(folder / "support-chat.json")
    options = ReviewOptions(folder, reviewer, config.tokenizer, autosaves=False, config=config)
    return ReviewScreen(
        Handoff(source, options),
        "A bot hands its customer to a person. P shows the 120-word note, t the chat; s signs.",
    )


def _chain(folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    from handover_tui.compare.chain import load_chain
    from handover_tui.screens.chain import ChainScreen

    return ChainScreen(load_chain([folder / "chain"], root=folder, config=Config()))


DEMOS: dict[str, Callable[[Path, Config, str], ActionScreen[Any]]] = {
    "coding": _coding,
    "support": _support,
    "chain": _chain,
}


def demo_screen(name: str, folder: Path, config: Config, reviewer: str) -> ActionScreen[Any]:
    """It works on a copy in `folder`, so that trying it leaves nothing in the user's project."""
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return DEMOS[name](folder, config, reviewer)
