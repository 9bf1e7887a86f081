import sys
from pathlib import Path

import click

from handover_tui.cli.common import PATH, json_option, show, show_json, store_option, subcommand
from handover_tui.cli.inputs import input_options, load_input, settings
from handover_tui.compare.audit import Audit, audit
from handover_tui.compare.findings import Finding, Quote
from handover_tui.judge import judge_for
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import STDIN
from handover_tui.text.diff import word_diff
from handover_tui.text.display import counted, one_line
from handover_tui.text.secrets import mask


@subcommand("audit", "Without the screen", "audit HANDOFF.md --source session.jsonl")
@click.argument("handoff", type=PATH)
@click.option("--source", "log", type=PATH, required=True, help="The log or chat that it was written from.")
@input_options
@store_option
@json_option
def command(
    handoff: Path, log: Path, format_name: str | None, pick: str | None, store: Path | None, as_json: bool
) -> None:
    """Show what a handoff missed, weakened or invented.

    Exits 3 if a rule or promise is missing or weakened. --from and --pick apply to the source.
    """
    if handoff == log == STDIN:
        raise HandoverError("only one of the handoff and the source can be standard input: name a file")
    config = settings()
    draft = load_input(handoff, store=store, config=config).draft
    found = audit(draft, load_input(log, format_name, pick, config=config), judge_for(config))
    if as_json:
        show_json(found.to_json())
    else:
        show("\n".join([*map(_as_text, found.findings), _verdict(found)]))
    sys.exit(0 if found.ok else 3)


def _as_text(finding: Finding) -> str:
    head = f"{finding.mark} {finding.problem}: {one_line(mask(finding.why))}"
    quote = finding.quote or Quote("", "", "")
    log, handoff = mask(quote.text), mask(finding.now)
    if finding.problem == "unsupported":
        handoff = mask(finding.text)
    elif handoff:
        parts = word_diff(log, handoff)
        log = "".join(_marked(text, "[-{}-]", tag) for tag, text in parts if tag != "added")
        handoff = "".join(_marked(text, "{{+{}+}}", tag) for tag, text in parts if tag != "removed")
    place = f", {one_line(finding.ref)}" if finding.problem == "unsupported" else ""
    sides = [(f"{quote.speaker}, {one_line(quote.ref)}", log), (f"handoff{place}", handoff)]
    return "\n".join([head, *(f"    {who}: {one_line(text, 400)}" for who, text in sides if text)])


def _marked(text: str, marks: str, tag: str) -> str:
    return text if tag == "same" else text.replace(text.strip(), marks.format(text.strip()))


def _verdict(found: Audit) -> str:
    counts = (
        f"{len(found.missing)} missing, {len(found.weakened)} weakened, {len(found.unsupported)} unsupported"
    )
    return (
        f"{'✓' if found.ok else '✗'} {counts}; the source gave {counted(found.checked, 'entry', 'entries')}"
    )
