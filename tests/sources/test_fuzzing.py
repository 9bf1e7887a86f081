"""Damaged files of every format. `HYPOTHESIS_PROFILE=long` runs these for longer."""

import copy
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handover_tui.outputs.note import note_of
from handover_tui.record.draft import draft_to_text
from handover_tui.sources import load
from handover_tui.system.errors import HandoverError
from tests.sources.logs import (
    AIDER,
    ASK,
    CHATS,
    REFUSED,
    SESSIONS,
    bot,
    call,
    customer,
    event,
    item,
    text_of,
    use,
    user,
)
from tests.support import ROOT, draft, entry

SEEDS = (
    SESSIONS
    | CHATS
    | {
        "aider": AIDER,
        "example": json.loads((ROOT / "handover_tui/examples/support-chat.json").read_text(encoding="utf-8")),
        "draft": draft(entry("c1", "Keep it")),
        "loose": {
            "goal": "a",
            "tried": [{"what": "b", "outcome": "c"}],
            "artefacts": {"d": 1},
            "other": ["e"],
        },
        "yaml": "goal: a #1\ntried:\n  - what: b\n    outcome: |\n      c\nopen: [d, 'e']\n",
        "claude-code, more": [
            user("Never rest.", uuid="a", parentUuid="p"),
            user("Rest.", parentUuid="p"),
            {"type": "queue-operation", "operation": "enqueue", "content": "Use tabs"},
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Go"}},
            *use(
                "AskUserQuestion",
                questions=[{"question": "Q", "options": [{"label": "A"}]}],
                extra={"answers": {"Q": "A"}},
            ),
            *use("TodoWrite", todos=[{"content": "a", "status": "pending"}]),
            *use("Edit", file_path="a"),
            *use("TaskUpdate", taskId="0", status="completed"),
            *use("Bash", REFUSED, failed=True, command="pytest"),
        ],
        "codex, more": [
            {"type": "session_meta", "payload": {"id": "1", "source": {}, "forked_from_id": "0"}},
            event("user_message", message="Go"),
            event("thread_rolled_back", num_turns=1),
            event("task_started", turn_id="2"),
            item("custom_tool_call", name="apply_patch", call_id="1", input="*** Add File: a"),
            item(
                "custom_tool_call_output",
                call_id="1",
                output='{"output": "ok", "metadata": {"exit_code": 0}}',
            ),
        ],
    }
)
ODD_VALUES = (
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    float("nan"),
    "",
    " ",
    "\n",
    "/",
    "\ud800",
    "\0",
    "{",
    '{"a": "\\ud800"}',
    "[]",
    "user",
    "<command-name>",
    "$5",
    [],
    [None],
    [[]],
    [{}],
    ["a", 1],
    {},
    {"text": 1},
    {"a": {}},
)
ODD_BYTES = (
    b"",
    b"\n",
    b"\r",
    b'"',
    b"{",
    b"]",
    b",",
    b":",
    b"\xff",
    b"\0",
    b"\\ud800",
    b"*",
    b"#",
    b"```\n",
    b"- ",
)
EXAMPLES = settings(max_examples=max(10, settings().max_examples // 10))


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def read(data):
    Path("input").write_bytes(data)
    return load(Path("input"), pick="last")


def read_or_refuse(data):
    """None if the file is refused. What is read must be fit to use."""
    try:
        source = read(data)
    except HandoverError as error:
        assert "input" in str(error)
        return None
    assert json.loads(draft_to_text(source.draft).encode())["task"]
    for turn in source.turns():
        assert isinstance(turn.text.encode(), bytes) and source.excerpt(turn.ref)
    assert len(note_of(source.draft).text.encode().split()) <= 120
    return source


@pytest.mark.parametrize("name", SEEDS)
def test_a_changed_letter_seldom_costs_the_file(name):
    data, chance = text_of(SEEDS[name]).encode(), random.Random(1)
    assert read(data).draft.task.goal
    letters = [at for at, byte in enumerate(data) if chr(byte).islower() and data[at - 1] != ord("\\")]
    damaged = (data[:at] + b"q" + data[at + 1 :] for at in chance.sample(letters, 10))
    # A draft refuses a misspelled key, and most of its letters are in keys.
    assert sum(read_or_refuse(each) is not None for each in damaged) >= (1 if name == "draft" else 6)


@pytest.mark.parametrize("name", [name for name, seed in SESSIONS.items() if isinstance(seed, list)])
@EXAMPLES
@given(place=st.integers(0, 9999), insert=st.sampled_from(ODD_BYTES))
def test_damage_to_a_later_line_of_a_log_keeps_the_rule_before_it(name, place, insert):
    data = text_of(SEEDS[name]).encode()
    safe = data.index(b"\n", data.rindex(ASK.encode())) + 2
    at = safe + place % (len(data) - safe)
    source = read(data[:at] + insert + data[at + 3 :])
    assert "Never delete the originals." in [each.statement for each in source.draft.exact]


@pytest.mark.parametrize("name", [name for name, seed in SEEDS.items() if not isinstance(seed, str)])
@EXAMPLES
@given(
    changes=st.lists(
        st.tuples(st.integers(0, 999), st.sampled_from((..., *ODD_VALUES))), min_size=1, max_size=4
    )
)
def test_values_of_the_wrong_type_give_only_our_errors(name, changes):
    document = copy.deepcopy(SEEDS[name])
    for place, value in changes:
        if places := list(slots(document)):
            parent, key = places[place % len(places)]
            if value is ...:
                del parent[key]
            else:
                parent[key] = copy.deepcopy(value)
    read_or_refuse(text_of(document).encode())


@pytest.mark.parametrize("name", SEEDS)
@EXAMPLES
@given(
    cuts=st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 9), st.sampled_from(ODD_BYTES)), max_size=4)
)
def test_damaged_bytes_give_only_our_errors(name, cuts):
    data = text_of(SEEDS[name]).encode()
    for place, length, insert in cuts:
        start = place % (len(data) + 1)
        data = data[:start] + insert + data[start + length :]
    read_or_refuse(data)


FRAGMENTS = (
    "I want to cancel", "it", "order #A1234", "$5", "I cannot", "but", "because", "I'll call you",
    "by Friday", "Unfortunately,", "hi", "no", "never", "Rules:", "Next steps:",
    "\n- ", "\n", ".", "?", ":", "**", "(", "…", "削除",
)  # fmt: skip
SPEECH = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map(" ".join)
TOOL = st.sampled_from(("cancel_order", "get_order", "transfer_to_human", "_", "can", "search"))
EXCHANGE = (
    SPEECH.map(lambda text: [customer(text)])
    | SPEECH.map(lambda text: [bot(text)])
    | st.builds(lambda tool, result, text: [*call(tool, result, summary=text)], TOOL, SPEECH, SPEECH)
)


@pytest.mark.parametrize("role", ["support agent", "coder"])
@given(exchanges=st.lists(EXCHANGE, max_size=8))
def test_any_talk_gives_a_note(role, exchanges):
    system = {"role": "system", "content": f"You are a {role}."}
    messages = [system, customer("Hello"), *(message for each in exchanges for message in each)]
    assert 0 < len(note_of(read(json.dumps(messages).encode()).draft).text.split()) <= 120
