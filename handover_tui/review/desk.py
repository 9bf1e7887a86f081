"""Moved to `handoff`."""

from typing import Any

from handover_tui.review.handoff import Handoff, ReviewOptions


class Setup:
    def __init__(self, source: Any, draft: Any, *more: Any, **named: Any) -> None:
        self.source, self.draft, self.options = source, draft, ReviewOptions(*more, **named)


class Desk(Handoff):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.source, setup.options, setup.draft)
        self.setup: Any = type("Setup", (), {**vars(setup.options), "draft": setup.draft})
        self.intake: Any = self.input
        poll = self.input.poll
        self.intake.poll = lambda *_: poll()  # type: ignore
        self.inspection, self.slow_findings = self.checks.inspect, self.checks.slow_findings
        self.findings, self.blockers = self.checks.findings, self.checks.blockers
        self.shareable_prompt, self.later_record = self.checks.shareable_prompt, self.chain.later_record
        self.continuing, self.fresh_start = self.chain.continue_from, self.chain.fresh_start
        self.look_around, self.place_world = self.work_tree.look, self.work_tree.update
