from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from handover_tui.cli.common import PATH, refuse_overwriting, subcommand
from handover_tui.cli.drafting import Drafting, drafting_options
from handover_tui.cli.inputs import load_input, settings
from handover_tui.cli.reviewing import review_on_screen
from handover_tui.outputs.hosts import HOSTS
from handover_tui.project.records import Destination
from handover_tui.review.handoff import Handoff, ReviewOptions
from handover_tui.system.config import OFFLINE_JUDGE
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root
from handover_tui.system.identity import default_reviewer


@subcommand(
    "review", "Review", "review HANDOFF.md", "review HANDOFF.md --source session.jsonl --out record.json"
)
@click.argument("file", type=PATH)
@click.option("--out", type=PATH, help="The record's path. Default: .handover/<task>/<hop>.json.")
@click.option("--reviewer", help="Who signs. Default: from the config, git, or the login name.")
@click.option("--source", "log", type=PATH, help="The log to audit the handoff against.")
@click.option(
    "--target",
    "targets",
    multiple=True,
    help="claude-code or codex: block at that host's prompt limit. With --data: the column to predict.",
)
@drafting_options
def command(
    file: Path,
    out: Path | None,
    reviewer: str | None,
    log: Path | None,
    targets: tuple[str, ...],
    **options: Any,
) -> None:
    """Review a note, log, chat, draft or record, and sign it off."""
    column = next((target for target in targets if target not in HOSTS), None)
    if column and not options["data"]:
        raise HandoverError(f"--target is {' or '.join(HOSTS)}; only with --data does it name a column")
    drafting, config, root = Drafting.of({**options, "target": column}), settings(), project_root()
    for output in Destination.of(out) if out else ():
        refuse_overwriting(output, file, log, drafting.prior, drafting.data)
    # The screen opens at once, and asks the configured judge from there.
    offline = replace(config, judge=OFFLINE_JUDGE)
    source, draft, prior = drafting.load(file, offline)
    conversation = load_input(log, pick=drafting.pick, config=offline) if log else None
    if conversation and conversation.conversation is None:
        raise HandoverError(
            f"--source needs an agent's log or a chat, and {conversation.name} is a {conversation.kind}"
        )
    chosen = ReviewOptions(
        root,
        reviewer=" ".join(
            (reviewer or default_reviewer(config, root)).encode("utf-8", "replace").decode().split()
        ),
        tokenizer=drafting.tokenizer or config.tokenizer,
        out=out,
        store=drafting.store,
        prior=prior,
        config=config,
        fresh_start=drafting.fresh_start,
        log=conversation,
        host=next((HOSTS[target] for target in targets if target in HOSTS), None),
    )
    review_on_screen(Handoff(source, chosen, draft), config)
