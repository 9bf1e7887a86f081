"""All that depends on meaning. `protocol` states what a judge is asked, and what it answers."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.protocol import Judge
from handover_tui.system.config import OFFLINE_JUDGE, Config

if TYPE_CHECKING:
    from threading import Event


def judge_for(
    config: Config, progress: Callable[[float], None] | None = None, cancelled: "Event | None" = None
) -> Judge:
    """The judge that the user chose. A model reports the fraction done, and stops once `cancelled`."""
    if config.judge == OFFLINE_JUDGE:
        return OfflineJudge(config.cues)
    from handover_tui.judge.model import Model, ModelJudge

    return ModelJudge(Model(config, progress, cancelled), OfflineJudge(config.cues))
