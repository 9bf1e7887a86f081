"""All that depends on meaning. `protocol` states what a judge is asked, and what it answers."""

from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.protocol import Judge
from handover_tui.system.config import Config


def judge_for(config: Config) -> Judge:
    """The judge that the user chose."""
    return OfflineJudge(config.cues)
