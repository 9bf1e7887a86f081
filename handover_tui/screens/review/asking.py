"""The review screen's keys for asking a model. It works in the background, and Esc cancels it."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any, TypeVar, cast

from handover_tui.review.handoff import Judged
from handover_tui.screens.base import Actions, in_background
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.config import OFFLINE_JUDGE, Config, is_offline
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

ASKING = Actions[ReviewView]("Asking a model")
Answer = TypeVar("Answer")
Progress = Callable[[float], None]
_TICK_SECONDS = 0.1
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


@ASKING("judge", "J", "ask a model", "Have a model read it, and take its verdicts in as one step; yours stay")
def judge(screen: ReviewView) -> None:
    from handover_tui.judge import judge_for
    from handover_tui.judge.model import size_notice

    handoff = screen.handoff
    screen.review.require_draft()
    if screen.source is None and handoff.options.log is None:
        raise HandoverError("a draft's entries are sorted already, so there is nothing for a model to read")

    def work(config: Config, progress: Progress, cancelled: Event) -> Judged:
        return handoff.ask_judge(judge_for(config, progress, cancelled), progress)

    def take(verdicts: Judged) -> None:
        screen.review.apply(handoff.take_verdicts(verdicts))
        undo = screen.key_for("undo")
        screen.say(f"{verdicts.name} has read it: * marks its verdicts, and {undo} takes them back", "ok")

    notice = size_notice(screen.source.document.passages) if screen.source else ""
    _choose(screen, notice, partial(_run, screen, "reading", work, take, "The offline verdicts stay."))


@ASKING(
    "rehearse", "H", "rehearse", "Rehearse: a fresh model gets only the prompt, and says what it understood"
)
def rehearse(screen: ReviewView) -> None:
    from handover_tui.judge.model.rehearsal import Rehearsal
    from handover_tui.review.rehearsal import rehearse_record

    def start(config: Config, name: str) -> None:
        inspection, revision = screen.handoff.checks.inspect(), screen.review.revision

        def take(rehearsal: Rehearsal) -> None:
            if not screen.rehearsal.is_attached:
                screen.tiles.mount(screen.rehearsal)
            screen.rehearsal.show(rehearsal, screen.handoff.document, revision)
            if not screen.rehearsal.count:
                raise HandoverError(f"{rehearsal.judge} said nothing that could be used")
            screen.go_to(screen.rehearsal)
            if rehearsal.missed:
                screen.say(f"{counted(len(rehearsal.missed), 'rule')} did not come across", "amber")

        _run(
            screen,
            "rehearsing",
            lambda *given: rehearse_record(inspection.checked, *given),
            take,
            "",
            config,
            name,
        )

    screen.handoff.checks.shareable_prompt()  # It refuses while the prompt holds a secret.
    _choose(screen, "", start)


def _choose(screen: ReviewView, notice: str, then: Callable[[Config, str], None]) -> None:
    """No text goes anywhere that the person did not choose, in the config, on the command line or here."""
    from handover_tui.judge import judge_for
    from handover_tui.judge.model.backends import found_judges
    from handover_tui.screens.dialogs import Menu, Option

    def chosen(spec: str) -> None:
        screen.chosen_judge = spec
        config = _with_judge(screen.config, spec)
        then(config, judge_for(config).name)
        screen.say(next(choice.sends for choice in choices if choice.spec == spec))

    if screen.activity:
        raise HandoverError(f"a model is at work already; {screen.key_for('back')} cancels it")
    spec = screen.chosen_judge or screen.config.judge
    choices = found_judges(_with_judge(screen.config, spec))
    if not choices:
        why = "HANDOVER_OFFLINE is set" if is_offline() else "neither claude nor codex is installed"
        raise HandoverError(f"no model to ask: {why}. Start with --judge URL or --judge cmd:COMMAND")
    if spec != OFFLINE_JUDGE and not notice:
        chosen(spec)
        return
    options = [Option(str(number), choice.spec, choice.spec[:40]) for number, choice in enumerate(choices, 1)]
    sends = [f"{number}: {choice.sends}" for number, choice in enumerate(choices, 1)]
    warning = [f"{notice[0].upper()}{notice[1:]}."] if notice else []
    screen.ask(Menu("Which model?", options, "\n".join([*warning, *sends])), chosen)


def _with_judge(config: Config, spec: str) -> Config:
    return config if spec == config.judge else replace(config, judge=spec, judge_model="")


def _run(
    screen: ReviewView,
    doing: str,
    work: Callable[[Config, Progress, Event], Answer],
    take: Callable[[Answer], None],
    on_failure: str,
    config: Config,
    name: str,
) -> None:
    cancelled = screen.monitor.cancelled = Event()
    done = [0.0]

    async def run() -> None:
        call = asyncio.ensure_future(in_background(partial(work, config, done.append, cancelled)))
        ticks = 0
        # The answer waits while a dialog is open, so that nothing changes under a sign-off or an edit.
        while not cancelled.is_set() and not (call.done() and screen.is_active):
            ticks += 1
            share = f" {done[-1]:.0%}" if done[-1] else ""
            screen.show_activity(f"{_SPINNER[ticks % len(_SPINNER)]} {name} is {doing}{share}")
            await (
                asyncio.sleep(_TICK_SECONDS) if call.done() else asyncio.wait([call], timeout=_TICK_SECONDS)
            )
        screen.show_activity("")
        if cancelled.is_set():
            call.cancel()
            screen.say(f"cancelled. {on_failure}")
            return
        try:
            take(call.result())
        except HandoverError as error:
            screen.chosen_judge = ""
            screen.say(f"{' '.join(str(error).split()).rstrip('.')}. {on_failure}", "amber")

    screen.show_activity(f"{name} is {doing}")
    screen.run_worker(cast("Any", run))
