"""The options with which `write` and `review` turn their input into the draft to work on."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from handover_tui.cli.common import PATH, size_option, store_option, warn
from handover_tui.cli.inputs import Function, input_options, load_input
from handover_tui.record.draft import Draft
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.record.tokenizers import chosen_tokenizer
from handover_tui.sources import Source
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError

_OPTIONS = (
    size_option("--budget", "Set limit_tot, in the draft's unit."),
    click.option("--prior", type=PATH, help="The previous hop's record, whose entries are carried on."),
    click.option("--fresh-start", is_flag=True, help="Drop superseded entries, and start a new chain."),
    click.option("--tokenizer", help="A tiktoken encoding, or a .tiktoken vocabulary file."),
    click.option("--data", type=PATH, help="A CSV or .npy file to fit a statistics block to."),
    click.option("--family", type=click.Choice(["gaussian", "cell"]), help="The block for --data."),
    store_option,
    input_options,
)


def drafting_options(function: Function) -> Function:
    """Adds the arguments of `Drafting`, except `target`."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


@dataclass(frozen=True)
class Drafting:
    budget: int | None
    prior: Path | None
    fresh_start: bool
    tokenizer: str | None
    data: Path | None
    family: str | None
    target: str | None
    store: Path | None
    format_name: str | None
    pick: str | None

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Drafting":
        return cls(**{field.name: options[field.name] for field in fields(cls)})

    def load(self, file: Path, config: Config) -> tuple[Source, Draft, CheckedRecord | None]:
        source = load_input(file, self.format_name, self.pick, store=self.store, config=config)
        draft, prior = source.draft, None
        if self.prior:
            from handover_tui.compare.continuation import continued

            prior = read_record(self.prior, self.store)
            draft = continued(draft, prior, verbatim=source.kind in ("draft", "record"))
            if draft.task.task_id != prior.record.task.task_id:
                warn(f"the task id differs from {prior.name}'s, which check-hops will report")
        if self.fresh_start:
            from handover_tui.record.hops import fresh_start

            draft, prior = fresh_start(draft), None
        return source, self._with_data(self._with_budget(draft)), prior

    def _with_budget(self, draft: Draft) -> Draft:
        budget = draft.budget
        if self.budget is not None:
            # Equal limits were one limit, and move together.
            tied = budget.active_limit == budget.limit_tot
            budget = budget.but(
                limit_tot=self.budget,
                limit_act=self.budget if tied else min(budget.active_limit, self.budget),
            )
        if self.tokenizer and budget.unit == "tokens":
            budget = budget.but(tokenizer=chosen_tokenizer(self.tokenizer).name)
        return draft.but(budget=budget)

    def _with_data(self, draft: Draft) -> Draft:
        if self.data is None:
            if self.target or self.family:
                raise HandoverError("--target COLUMN and --family describe --data: give that too")
            return draft
        from handover_tui.sources.data_files import with_data

        return with_data(draft, self.data, self.target, self.family or "gaussian")
