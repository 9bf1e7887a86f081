"""All that scripts, configs and agents could rely on in the first release is still there.

`interface.json` holds it. A later release may add to it, but neither remove nor rename.
"""

import inspect
import json
import re
import subprocess

import click
import pytest

import handover_tui
from handover_tui import harness
from tests.released.support import FIRST, HERE, SECOND
from tests.support import PROGRAM, ROOT, cli, load, run

RELEASED = load(HERE / "interface.json")


def commands():
    """Each command's arguments in order, and its flags."""
    context, found = click.Context(cli), {}
    for name in cli.list_commands(context):
        params = cli.get_command(context, name).params
        options = [each for each in params if isinstance(each, click.Option)]
        found[name] = {
            "arguments": [parameter(each) for each in params if isinstance(each, click.Argument)],
            "flags": {flag: parameter(each) for each in options for flag in each.opts + each.secondary_opts},
        }
    return found


def parameter(param):
    takes = "nothing" if getattr(param, "is_flag", False) else "one"
    facts = {"takes": "many" if param.multiple or param.nargs < 0 else takes, "required": param.required}
    if isinstance(param.type, click.Choice):
        facts["choices"] = list(param.type.choices)
    return facts


def accepts_as_much(now, then):
    return (
        (now["takes"] == then["takes"] or (then["takes"], now["takes"]) == ("one", "many"))
        and now["required"] <= then["required"]
        and ("choices" not in now or set(then.get("choices", [None])) <= set(now["choices"]))
    )


def key_paths(value, above=""):
    """Every key in a JSON value, as `outer.inner` or `list[].inner`."""
    if isinstance(value, list):
        return {path for each in value for path in key_paths(each, f"{above}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {key: f"{above}.{key}".removeprefix(".") for key in value}
    return {*paths.values(), *(inner for key, path in paths.items() for inner in key_paths(value[key], path))}


def printed_keys(line):
    """`--report` and `--log` print their JSON on standard error."""
    words = line.format(first=FIRST, second=SECOND).split()
    outcome = run(*words)
    on_error = {"--report", "--log"} & set(words)
    return outcome.code, key_paths(json.loads(outcome.err.splitlines()[-1] if on_error else outcome.out))


def action_ids():
    """From the page of keys, which is generated from the registry and tested to be current."""
    page = (ROOT / "docs/keys.md").read_text(encoding="utf-8")
    return set(re.findall(r"(?m)`(\w+)` \|$", page))


def mcp_tools():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "mcp"], encoding="utf-8", **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                answer = json.loads(server.stdout.readline())
        server.kill()
    schemas = {tool["name"]: tool["inputSchema"] for tool in answer["result"]["tools"]}
    return {
        name: {"arguments": list(schema["properties"]), "required": schema.get("required", [])}
        for name, schema in schemas.items()
    }


def signature(function):
    """Each parameter as `name` or `name=default`, by how it may be passed."""
    found = {"positional": [], "keyword": []}
    for each in inspect.signature(function).parameters.values():
        default = "a function" if inspect.isfunction(each.default) else repr(each.default)
        spelled = each.name if each.default is each.empty else f"{each.name}={default}"
        found["keyword" if each.kind is each.KEYWORD_ONLY else "positional"].append(spelled)
    return found


def takes_as_much(now, then):
    old, every = {*then["positional"], *then["keyword"]}, {*now["positional"], *now["keyword"]}
    return (
        now["positional"][: len(then["positional"])] == then["positional"]
        and old <= every
        and all("=" in new for new in every - old)
    )


def test_every_command_takes_the_arguments_and_flags_that_it_took():
    found = commands()
    assert RELEASED["commands"].keys() <= found.keys()
    for name, then in RELEASED["commands"].items():
        arguments, flags = found[name]["arguments"], found[name]["flags"]
        assert len(arguments) >= len(then["arguments"]), name
        assert all(map(accepts_as_much, arguments, then["arguments"])), name
        assert then["flags"].keys() <= flags.keys(), name
        assert all(accepts_as_much(flags[flag], was) for flag, was in then["flags"].items()), name
        new = [*arguments[len(then["arguments"]) :], *(flags[flag] for flag in flags.keys() - then["flags"])]
        assert not any(each["required"] for each in new), name


@pytest.mark.parametrize("line", RELEASED["json"])
def test_json_output_keeps_its_keys_and_its_exit_code(line):
    code, keys = printed_keys(line)
    assert (code, set(RELEASED["json"][line]["keys"]) - keys) == (RELEASED["json"][line]["exit"], set())


def test_every_action_that_a_config_can_name_keeps_its_id():
    assert set(RELEASED["actions"]) - action_ids() == set()


def test_the_mcp_tools_take_the_arguments_that_they_took():
    found = mcp_tools()
    assert RELEASED["mcp"].keys() <= found.keys()
    for name, then in RELEASED["mcp"].items():
        assert set(then["arguments"]) <= set(found[name]["arguments"]), name
        assert set(found[name]["required"]) <= set(then["required"]), name


def test_the_harnesses_keep_their_names_and_signatures():
    for name, then in RELEASED["harness"].items():
        assert takes_as_much(signature(getattr(harness, name)), then), name


def test_the_python_api_keeps_its_names_and_signatures():
    assert set(RELEASED["api"]["names"]) <= set(handover_tui.__all__)
    assert all(hasattr(handover_tui, name) for name in RELEASED["api"]["names"])
    for name, then in RELEASED["api"]["functions"].items():
        assert takes_as_much(signature(getattr(handover_tui, name)), then), name
    for name, fields in RELEASED["api"]["fields"].items():
        assert set(fields) <= getattr(handover_tui, name).model_fields.keys(), name
    report = handover_tui.validate(FIRST)
    assert isinstance(report, handover_tui.Report)
    assert all(hasattr(report, name) for name in RELEASED["api"]["report"])
