"""The options with which `write` and `review` turn their input into the draft to work on."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from handover_tui.api import Adjustments, adjusted
from handover_tui.cli.common import PATH, size_option, store_option, warn
from handover_tui.cli.inputs import Function, input_options, load_input
from handover_tui.judge import judge_for
from handover_tui.record.draft import Draft
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.sources import Source
from handover_tui.system.config import Config

_OPTIONS = (
    size_option("--budget", "The most that the record may take, in the draft's unit."),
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
    """The values of those options."""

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

    def adjustments(self, config: Config) -> Adjustments:
        prior = read_record(self.prior, self.store) if self.prior else None
        return Adjustments(
            prior,
            judge_for(config),
            self.fresh_start,
            self.budget,
            self.tokenizer,
            self.data,
            self.family,
            self.target,
        )

    def source(self, file: Path, config: Config) -> Source:
        return load_input(file, self.format_name, self.pick, store=self.store, config=config)

    def load(self, file: Path, config: Config) -> tuple[Source, Draft, CheckedRecord | None]:
        """The input, the draft to review, and the record that it continues."""
        source, changes = self.source(file, config), self.adjustments(config)
        return source, adjusted(source, changes, warn), changes.previous
