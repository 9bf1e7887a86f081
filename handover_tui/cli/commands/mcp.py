from importlib.util import find_spec

import click

from handover_tui.cli.common import subcommand
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root


@subcommand("mcp", "Agents", "mcp", "mcp --compat handoverai")
@click.option("--compat", type=click.Choice(["handoverai"]), help="Answer in that tool's result shapes.")
def command(compat: str | None) -> None:
    """Serve this project's handoff tools to an agent, over MCP on standard input and output.

    `setup` registers it. No tool can sign off.
    """
    if find_spec("mcp") is None:
        raise HandoverError("the MCP server is an extra: install handover-tui[mcp]")
    from handover_tui.agents.mcp_server import build_server

    build_server(project_root(), as_peer=compat is not None).run()
