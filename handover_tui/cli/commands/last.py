import click

from handover_tui.agents.session_draft import summary_verdict, task_id_in, with_audit
from handover_tui.cli.common import json_option, show_json, subcommand, wants_json, warn
from handover_tui.cli.inputs import judge_options, load_input, settings
from handover_tui.compare.audit import audit_summaries
from handover_tui.judge import judge_for
from handover_tui.judge.offline import OfflineJudge
from handover_tui.project.agent_logs import HOST_NAMES, latest_logs
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root


@subcommand("last", "Review", "last", "last --host codex --json")
@click.option("--host", type=click.Choice(HOST_NAMES), help="Only this agent's sessions.")
@click.option("--reviewer", help="Who signs. Default: from the config, git, or the login name.")
@judge_options
@json_option
def command(host: str | None, reviewer: str | None, as_json: bool) -> None:
    """Review this project's newest agent session, with its latest summary audited.

    To a pipe it prints the log's path and the audit as JSON.
    """
    config, root = settings(), project_root()
    logs = latest_logs(root, 1, host)
    if not logs:
        raise HandoverError(
            f"no session of {host or ', '.join(HOST_NAMES)} was found for {root}: give a log's path instead"
        )
    host, file = logs[0]
    # The screen opens at once on the offline judge's verdicts, and asks a model itself.
    log = load_input(file.path, pick="last", config=config, judge=OfflineJudge(config.cues))
    judge = judge_for(config)
    if judge.is_model and log.summaries:
        warn(f"asking {judge.name} to audit the latest summary")
    found = audit_summaries(log, config, judge, root, latest_only=True) if log.summaries else None
    if wants_json(as_json):
        show_json({"host": host, "path": str(file.path), "audit": found.to_json() if found else None})
        return
    from handover_tui.cli.reviewing import review_on_screen
    from handover_tui.review.handoff import Handoff, ReviewOptions
    from handover_tui.system.identity import default_reviewer

    warn(f"{host}: {file.path}")
    draft = with_audit(log, found) if found else log.draft
    draft = draft.but(task=draft.task.but(task_id=task_id_in(root)))
    name = " ".join((reviewer or default_reviewer(config, root)).encode("utf-8", "replace").decode().split())
    handoff = Handoff(log, ReviewOptions(root, name, config.tokenizer, config=config), draft)
    handoff.notices.insert(
        0, f"{summary_verdict(found)}." if found else "The session has no summary to audit."
    )
    review_on_screen(handoff, config)
