import sys
from functools import partial
from pathlib import Path

import click

from handover_tui.cli.common import PATH, json_option, show, show_json, store_option, subcommand
from handover_tui.cli.gates import gate_options, remember, side_by_side
from handover_tui.cli.inputs import input_options, load_input, settings
from handover_tui.compare.audit import Audit, Auditor, audit_summaries
from handover_tui.compare.findings import Finding
from handover_tui.judge import judge_for
from handover_tui.judge.offline import OfflineJudge
from handover_tui.record.draft import with_ids
from handover_tui.system.errors import HandoverError, without_from_option
from handover_tui.system.files import STDIN
from handover_tui.system.folders import project_root
from handover_tui.text.diff import word_diff
from handover_tui.text.display import one_line

_MOST_UNREAD = 3


@subcommand("audit", "Without the screen", "audit HANDOFF.md --source session.jsonl", "audit session.jsonl")
@click.argument("handoff", type=PATH)
@click.option("--source", "log", type=PATH, help="The log or chat that it was written from.")
@gate_options
@input_options
@store_option
@json_option
def command(
    handoff: Path,
    log: Path | None,
    accepted: tuple[str, ...],
    lost: tuple[str, ...],
    strict: bool,
    format_name: str | None,
    pick: str | None,
    store: Path | None,
    as_json: bool,
) -> None:
    """Show what a handoff missed, weakened or invented.

    Without --source, HANDOFF is an agent's log, and each compaction summary inside it is audited. Exits 3
    if a clear rule or a promise is missing or weakened, or part of the log was not read. --from and --pick
    apply to the log.
    """
    if handoff == log == STDIN:
        raise HandoverError("only one of the handoff and the source can be standard input: name a file")
    config, root = settings(), project_root()
    judge, offline = judge_for(config), OfflineJudge(config.cues)
    if log:
        try:
            draft = with_ids(load_input(handoff, store=store, config=config, judge=offline).draft)
        except HandoverError as error:  # Here --from is the log's, and would cure nothing.
            error.args = (without_from_option(error),)
            raise
        auditor = Auditor(load_input(log, format_name, pick, config=config, judge=judge), judge, root)
        run = partial(auditor.audit, draft)
    else:
        source = load_input(handoff, format_name, pick, config=config, judge=offline)
        run = partial(audit_summaries, source, config, judge, root)
    found = run()
    if remember(root, found.findings, accepted, lost):
        found = run()
    if as_json:
        show_json(found.to_json(strict=strict))
    else:
        _show(found, strict)
    sys.exit(0 if found.passes(strict=strict) else 3)


def _show(found: Audit, strict: bool) -> None:
    standing = [finding for finding in found.findings if not finding.acknowledged]
    unchecked = [finding for finding in standing if finding.problem == "unread" and not finding.blocking]
    hidden = {id(finding) for finding in unchecked[_MOST_UNREAD:]}
    lines = [_as_text(one, found) for one in standing if one.problem != "unsure" and id(one) not in hidden]
    if hidden:
        lines.append(f"? and {len(hidden):,} more that the log can't show: --json has all")
    if lines:
        show("\n".join(lines))
    side_by_side(found.unsure)
    fails = strict and found.ok and not found.passes(strict=True)
    show(f"{found.verdict}; --strict fails on these" if fails else found.verdict)


def _as_text(finding: Finding, found: Audit) -> str:
    judged = f"{found.judge.name}, " if finding.by == "model" else ""
    head = f"{finding.mark} {finding.problem}: {one_line(finding.why)}  [{judged}{finding.key}]"
    said, handoff = finding.quote.text if finding.quote else "", finding.now
    if said and handoff:
        parts = word_diff(said, handoff)
        said = "".join(_marked(text, "[-{}-]", tag) for tag, text in parts if tag != "added")
        handoff = "".join(_marked(text, "{{+{}+}}", tag) for tag, text in parts if tag != "removed")
    sides = [(f"{finding.quote.speaker}, {finding.quote.ref}", said)] if finding.quote else []
    if finding.proposal:
        sides += [("handoff", handoff), *((f"handoff, {one.ref}", one.text) for one in finding.nearest)]
    else:
        sides.insert(0, (finding.ref, finding.text))
    told = (f"{one_line(who)}: " * bool(who) + one_line(text, 400) for who, text in sides if text)
    return "\n    ".join([head, *told])


def _marked(text: str, marks: str, tag: str) -> str:
    return text if tag == "same" else text.replace(text.strip(), marks.format(text.strip()))
