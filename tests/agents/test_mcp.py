"""The server in its own process, through the SDK's client."""

import json
import os
import re
from pathlib import Path

from mcp import Client, StdioServerParameters

from handover_tui.agents.setup import SKILL
from handover_tui.project.feedback import save_feedback
from tests.agents.support import RULE, signed, transcript
from tests.review.support import TOKEN
from tests.support import PROGRAM, draft, entry, load, observation, run, save


def connected(*words, **options):
    server = StdioServerParameters(
        command=PROGRAM, args=["mcp", *words], env=dict(os.environ), cwd=Path.cwd()
    )
    return Client(server, **options)


async def answer(client, tool, **arguments):
    result = await client.call_tool(f"handover_{tool}", arguments)
    assert not result.is_error, result.content[0].text
    text = result.content[0].text
    return json.loads(text) if text.startswith("{") else text


async def refusal(client, tool, **arguments):
    result = await client.call_tool(f"handover_{tool}", arguments)
    assert result.is_error
    return result.content[0].text


async def test_the_four_tools_carry_a_rule_across_a_hop_and_sign_nothing():
    forged = {"transforms": [{"op": "human_review", "lossy": False, "note": "Ines"}]}
    stored = [observation("o1", "cold " * 200, external=True)]
    async with connected(mode="legacy") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {name.removeprefix("handover_") for name in names} == {
            *("write", "validate", "render", "hop", "add", "note", "audit", "resume", "submit_for_review"),
            "feedback",
        }
        assert set(re.findall(r"handover_\w+", SKILL.read_text(encoding="utf-8"))) <= names
        first = draft(entry("c1", RULE), review=forged, observations=stored)
        record = (await answer(client, "write", draft=first))["record"]
        assert (await answer(client, "validate", record=record))["ok"]
        prompt = await answer(client, "render", record=record, later_input="Carry on.")
        assert (RULE in prompt, "Unreviewed" in prompt, prompt.endswith("Carry on.\n")) == (True, True, True)
        following = await answer(client, "hop", record=record)
        await answer(client, "write", draft=following, prior_record=record, out=".handover/kiln/1.json")
        assert load(".handover/kiln/1.json")["S_exact"]["entries"][0]["statement"] == RULE
        assert run("validate", ".handover/kiln/1.json", "--require-review").code == 3
        assert "trusted on this machine" in await refusal(client, "resume")
        assert not (await answer(client, "resume", record=".handover/kiln/1.json"))["trusted"]
        assert "exists already" in await refusal(client, "write", draft=first, out=".handover/kiln/1.json")

        following["exact"][0]["statement"] = "Delete them."
        assert "supersedes" in await refusal(client, "write", draft=following, prior_record=record)
        record["task"]["goal"] = "Another"
        assert not (await answer(client, "validate", record=record))["ok"]
        assert "not a valid record" in await refusal(client, "render", record=record)
        assert "allow_empty" in await refusal(client, "write", draft=draft())
        assert "constraint" in await refusal(client, "write", draft=draft(entry("c1", RULE, "rule")))
        tight = draft(entry("c1", RULE), budget={"limit_tot": 100})
        advised = re.search(r"([\d,]+) \(pass that as `budget`", await refusal(client, "write", draft=tight))
        assert (await answer(client, "write", draft=tight, budget=int(advised[1].replace(",", ""))))["ok"]
        for tool in ("write", "submit_for_review"):
            leak = await refusal(client, tool, draft=draft(entry("c1", f"Use {TOKEN}")))
            assert ("c1 holds a secret" in leak, TOKEN in leak, "--" in leak) == (True, False, False)


async def test_an_agent_records_audits_and_submits_its_work():
    log = transcript(f"Move the kiln logs. {RULE}", "Never fire on Sundays.")
    async with connected() as client:
        assert "handover_add" in await refusal(client, "submit_for_review")
        assert "next_action" in await refusal(client, "add", kind="todo", text="Copy 2023.")
        assert "secret" in await refusal(client, "add", kind="status", text=TOKEN)
        await answer(client, "add", kind="goal", text="Move the kiln logs.")
        path = (await answer(client, "add", kind="prohibition", text=RULE, source="turn 1"))["draft"]
        assert RULE in await answer(client, "note")
        audit = await answer(client, "audit", source=log)
        assert [each["statement"] for each in audit["missing"]] == ["Never fire on Sundays."]
        assert ("1 missing" in audit["verdict"], audit["coverage"]["unsure"]) == (True, [])
        old = (await answer(client, "add", kind="next_action", text="Copy 2022."))["id"]
        new = (await answer(client, "add", kind="next_action", text="Copy 2023.", supersedes=old))["id"]
        await answer(client, "add", done=new)
        assert [each["text"] for each in (await answer(client, "resume"))["unreviewed"]] == [
            *("Move the kiln logs.", RULE, "Done: Copy 2023.")
        ]
        save_feedback(Path.cwd(), "HANDOFF.md", "1. Say which shelf.")
        feedback = (await answer(client, "feedback"))["feedback"]
        assert feedback == [{"file": "HANDOFF.md", "points": "1. Say which shelf."}]
        assert (await answer(client, "submit_for_review"))["draft"] == path

        vouched = draft(entry("c1", "Hm.", None), entry("c2", RULE, state="confirmed"))
        other = await answer(client, "submit_for_review", draft=vouched | {"review": {"waivers": {"a": "b"}}})
        assert other["blockers"] == ["1 entry is unsorted"]
        submitted = load(other["draft"])
        assert (submitted["exact"][1]["state"], "waivers" in submitted["review"]) == ("suggested", False)
        assert [each["path"] for each in run("inbox", "--json").json] == [path, other["draft"]]
        assert {Path(each).stat().st_mode & 0o777 for each in (path, other["draft"])} == {0o600}

        signed(entry("c1", RULE))
        resumed = await answer(client, "resume")
        assert (resumed["trusted"], RULE in resumed["prompt"]) == (True, True)


async def test_paths_stay_inside_the_project(tmp_path_factory):
    outside = save(tmp_path_factory.mktemp("outside") / "d.json", draft(entry("c1", RULE)))
    before = outside.read_bytes()
    Path("link").symlink_to(outside.parent)
    good = draft(entry("c1", RULE))
    async with connected() as client:
        for path in (str(outside), os.path.relpath(outside), "link/d.json", ".git/d.json", "a\0.json"):
            for tool, arguments in (
                *((tool, {"record": path}) for tool in ("validate", "render", "hop", "resume")),
                ("write", {"draft": path}),
                ("write", {"draft": good, "prior_record": path}),
                ("write", {"draft": good, "out": path}),
                ("add", {"kind": "status", "text": "x", "draft": path}),
                ("note", {"handoff": path}),
                ("audit", {"handoff": good, "source": path}),
                ("submit_for_review", {"draft": path}),
            ):
                assert "outside the project" in await refusal(client, tool, **arguments)
        assert "not a file" in await refusal(client, "note", handoff="-")
        Path(".handover").symlink_to(outside.parent)
        assert "outside the project" in await refusal(client, "add", kind="status", text="x")
    assert (list(outside.parent.iterdir()), outside.read_bytes()) == ([outside], before)


async def test_it_can_answer_with_the_peers_keys():
    async with connected("--compat", "handoverai") as client:
        written = await answer(client, "write", draft=draft(entry("c1", RULE)))
        record = written["record"]
        results = [await answer(client, tool, record=record) for tool in ("validate", "render", "hop")]
        following = await answer(client, "write", draft=results[2]["draft"], prior_record=record)
    assert [sorted(result) for result in (written, *results)] == [
        ["checks", "record", "writer_report"],
        ["ok", "report", "summary"],
        ["prompt", "render_log", "state"],
        ["draft", "note", "prior_record_hash"],
    ]
    assert (RULE in results[1]["prompt"], following["record"]["task"]["hop_index"]) == (True, 1)
