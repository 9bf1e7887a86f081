"""Trying a record out on a fresh model, before a successor has to rely on it."""

from collections.abc import Callable
from threading import Event

from handover_tui.judge import judge_for
from handover_tui.judge.model import ModelJudge
from handover_tui.judge.model.rehearsal import Rehearsal, rehearse
from handover_tui.judge.protocol import JudgeError
from handover_tui.outputs.prompt import render_prompt
from handover_tui.record.reading import CheckedRecord
from handover_tui.system.config import Config


def rehearsing_judge(
    config: Config, progress: Callable[[float], None] | None = None, cancelled: Event | None = None
) -> ModelJudge:
    """The configured judge, which has to be a model."""
    judge = judge_for(config, progress, cancelled)
    if not isinstance(judge, ModelJudge):
        raise JudgeError("a rehearsal needs a model: add --judge claude, codex, a URL or cmd:COMMAND")
    return judge


def rehearse_record(
    checked: CheckedRecord,
    config: Config,
    progress: Callable[[float], None] | None = None,
    cancelled: Event | None = None,
) -> Rehearsal:
    """What a model makes of the record's prompt, and which of the record's rules it missed or misread."""
    entries = checked.record.entries
    rules = [one.statement for one in entries if one.active and one.kind in ("prohibition", "constraint")]
    return rehearse(render_prompt(checked), rules, rehearsing_judge(config, progress, cancelled))
