import click

from handover_tui.cli.common import show, show_json, subcommand
from handover_tui.record.schema import build_schema, schema_path
from handover_tui.system.errors import HandoverError


@subcommand("schema", "Reference", "schema --draft", "schema transfer")
@click.argument("what", type=click.Choice(["record", "draft", "transfer"]), required=False)
@click.option("--draft", is_flag=True, help="The draft's schema instead of the record's.")
@click.option("--path", is_flag=True, help="Print where the schema's file is.")
def command(what: str | None, draft: bool, path: bool) -> None:
    """Print the JSON Schema of a record or a draft, or a support bot's transfer tool."""
    if what == "transfer":
        if draft or path:
            raise HandoverError("`schema transfer` takes no options: leave --draft and --path out")
        from handover_tui.sources.support.transfer import TRANSFER_TOOL

        show_json(TRANSFER_TOOL)
        return
    draft = draft or what == "draft"
    if path:
        show(str(schema_path(draft)))
    else:
        show_json(build_schema(draft))
