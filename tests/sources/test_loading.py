import json
import subprocess
import sys
from pathlib import Path

import pytest

from handover_tui.sources import conversations, json_lines, load
from handover_tui.system.errors import HandoverError
from handover_tui.system.limits import MAX_DOCUMENT_BYTES, MAX_LOG_BYTES
from tests.sources.logs import ASK, SESSIONS, assistant, entries, facts, lines, said, use, user
from tests.support import draft, entry, run, save

DRAFT = json.dumps(draft(entry("c1", "Keep the café's logs, ] and // all")), indent=2, ensure_ascii=False)
NOTE = "# Café\n\n- Never delete the café's logs.\n"
LOG = lines(user("Never delete the café's logs."), assistant("Noted.")).replace("\\u00e9", "é")


def saved(data, name="input"):
    Path(name).write_bytes(data)
    return Path(name)


@pytest.mark.parametrize("text", [DRAFT, NOTE, LOG], ids=["draft", "note", "log"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(text, encoding, line_end):
    clean = load(saved(text.encode())).draft
    assert load(saved(text.replace("\n", line_end).encode(encoding))).draft == clean


@pytest.mark.parametrize(("text", "encoding"), [(NOTE, "cp1252"), ("# План\nНе лги.", "cp1251")])
def test_an_encoding_that_is_not_unicode_is_named(text, encoding):
    assert "read as Windows-1252" in load(saved(text.encode(encoding))).notices[0]
    assert not any("Windows" in notice for notice in load(saved(text.encode("utf-16"))).notices)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{DRAFT}\n```\n",
        f"Here is the draft:\n\n```\n{DRAFT}\n```\n\nAnything else?",
        DRAFT.replace('"turn-1"', '"turn-1",').replace("  ]\n}", "  ],\n}"),
        f"// saved by hand\n{DRAFT}",
        "task:\n  task_id: kiln\n  goal: Move the kiln logs\nexact:\n- id: c1\n  kind: Constraint\n"
        "  statement: Keep the café's logs, ] and // all\n  source_ref: turn-1\n  blocking: false\n",
    ],
)
def test_a_draft_is_the_same_fenced_with_slips_or_as_yaml(text):
    assert load(save("a", text)).draft == load(save("b", DRAFT)).draft


@pytest.mark.parametrize(
    "opening",
    [
        "[docs](x.md)",
        "[ ] todo",
        "[[Kiln]]",
        "{{name}}",
        "{draft} notes",
        "[1] see",
        '["a"](b)',
        "[2026-01-05] day",
        "Customer: Ann\nAgent: Bo\n\n## Rules",
        '```json\n{"port": 80}\n```',
        "Goal: move\nNext: copy",
    ],
)
def test_a_note_that_only_resembles_another_format_is_a_note(opening):
    source = load(save("HANDOFF.md", f"{opening}\n\nNever delete the originals.\n"))
    assert source.format_name == "markdown" and "Never delete the originals." in entries(source)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n", "is empty"),
        (b"\x89PNG\0\0\0\1\2", "binary"),
        ("# Plan\nНикогда не удаляй логи.".encode("cp1251"), "input:2: not valid UTF-8"),
        (b"Never\0delete it.", "binary"),
        ("# 計画\n消さない".encode() + b"\xe9.", "input:2: not valid UTF-8"),
        (b"\x28\xb5\x2f\xfd\0", "zstd -d"),
        (b'{\n "task": {"goal": "a" "b"}}', "input:2:23: broken JSON"),
        (b'```json\n{\n"task": \n```', "broken JSON"),
        (b"{'task': 1}", "input:1:2: broken JSON"),
        (b'[{"role": "user"', "ends too soon"),
        (b'{"task": {}, "task": {}}', "appears twice"),
        (b'{"task": {"task_id": "a", "goal": "\\ud800"}}', "half of a character"),
        (b'{"task": {"task_id": "a", "goal": 5}}', "task.goal: should be text"),
        (
            b'{"taks": {"task_id": "a", "goal": "b"}, "decisions": ["c"], "open": ["d"]}',
            "did you mean `task`",
        ),
        (b'{"goal": "a", "status": "b", "exact": []}', "unknown key `goal`"),
        (b'{"goal": "a", "decisions": [{"kind": "decision", "statement": "b"}]}', "A draft is an object"),
        (b"{}", "not a handoff"),
        (b"[1, 2]", "not a handoff"),
        (b'{"a": 1}\n{"a": 2}\n', "not a log that can be read"),
        (b"[" * 100_000, "nested more than 100"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause_and_no_output_file(content, message):
    outcome = run("import", saved(content), "--out", "out.json")
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err
    assert not Path("out.json").exists()


def test_a_table_that_is_no_chat_is_not_taken_for_a_note():
    assert "such as `sender`" in run("import", save("rows.csv", "x,y\n1,2\n")).err


def test_from_overrides_detection_and_a_wrong_format_is_named():
    path = save("log.json", SESSIONS["openai"])
    assert load(path, format_name="text").kind == "note"
    assert "the formats are" in run("import", path, "--from", "cobol").err
    assert "is not in the format `codex`" in run("import", path, "--from", "codex").err


@pytest.mark.parametrize(
    ("head", "limit"), [(LOG, MAX_LOG_BYTES), (NOTE, MAX_DOCUMENT_BYTES)], ids=["log", "note"]
)
def test_a_file_past_its_limit_is_refused(head, limit):
    with saved(head.encode()).open("ab") as stream:
        stream.truncate(limit + 1)
    with pytest.raises(HandoverError, match="larger than the limit"):
        load(Path("input"))


def test_skipped_lines_are_counted_in_a_notice_and_in_the_record():
    log = 'half": 1}\n' + lines(user(ASK), {"type": "hologram"}) + "\n" + lines(assistant("Yes."))[:30]
    outcome = run("import", "-", stdin=log)
    notice = "skipped 3 lines (2 not valid JSON, 1 of an unknown type)"
    assert outcome.json["task"]["goal"] == ASK and notice in outcome.err
    assert notice in outcome.json["review"]["transforms"][0]["note"]


def test_an_overlong_line_is_skipped_and_later_lines_keep_their_numbers(monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_DOCUMENT_BYTES", 500)
    source = load(save("s.jsonl", lines(assistant("a"), user("x" * 2000), user(ASK))))
    assert source.draft.exact[0].ref == "s.jsonl:3" and "1 longer than" in source.notices[0]


@pytest.mark.parametrize(
    "text", [lines(user("a\ud83d b😀"), assistant("c")), json.dumps([user("a\ud83d b😀")["message"]])]
)
def test_half_a_character_in_a_log_becomes_the_replacement_character(text):
    assert said(load(save("log", text))) == ["a\ufffd b😀"]


def test_a_large_log_is_read_again_for_turns_and_excerpts(monkeypatch):
    steps = [
        each for n in range(200) for each in (user(f"step {n}"), *use("Bash", "x" * 2000, command=f"do {n}"))
    ]
    path = save("s.jsonl", lines(*steps))
    held, seen = load(path), []
    monkeypatch.setattr(conversations, "KEPT_IN_MEMORY", 0)
    streamed = load(path, progress=seen.append)
    assert streamed.draft == held.draft and list(streamed.turns()) == list(held.turns())
    assert seen == sorted(seen) and 0 < seen[0] < seen[-1] < 1
    for ref in [f"s.jsonl:{line}" for line in range(1, 603, 7)] + ["other:1", "s.jsonl:x"]:
        assert streamed.excerpt(ref) == held.excerpt(ref)
    assert streamed.excerpt("s.jsonl:598", 0) == [("human", "step 199", True)]
    path.unlink()
    assert streamed.excerpt("s.jsonl:1") == []
    with pytest.raises(HandoverError, match="can't read it again"):
        list(streamed.turns())


def test_a_draft_loads_without_the_readers_of_other_formats():
    script = (
        "import sys, pathlib; from handover_tui.sources import load; load(pathlib.Path('d.json')); "
        "print([name for name in sys.modules if any(word in name for word in "
        "('yaml', 'markdown_it', 'sources.readers', 'sources.logs', 'bs4', 'sources.notes'))])"
    )
    save("d.json", DRAFT)
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip()
        == b"[]"
    )


def test_loose_json_keeps_every_field_in_its_place():
    document = {
        "goal": "Refund Ann",
        "artefacts": {"ticket": "T-1"},
        "tried": [{"what": "Store credit", "outcome": "declined"}],
        "open": ["Was it captured?", "None"],
        "promised": "A call today",
        "transcript_id": "c_1",
        "weather": "Wet. Never leave the kiln open.",
    }
    source = load(save("h.json", json.dumps(document, indent=1)))
    assert [(each.kind, each.statement, each.rationale) for each in source.draft.exact] == [
        ("rejected_option", "Store credit", "declined"),
        ("open_issue", "Was it captured?", None),
        ("constraint", "A call today", None),
        ("prohibition", "Never leave the kiln open.", None),
    ]
    assert (facts(source, "artefact"), facts(source, "transcript")) == (["ticket: T-1"], ["c_1"])
    assert facts(source, "background") == ["weather: Wet. Never leave the kiln open."]
    assert "Store credit" in source.excerpt(source.draft.exact[0].ref, 0)[0].text


def test_loose_yaml_is_read_as_its_author_meant_it():
    text = (
        "handoff:\n  objective: Close issue #12 today\n  decisions:\n    - no\n  source-revision: 1.10\n"
        "  completion-criteria: CI passes\n  next-executable-step: Run it\npredecessor:\n  session-id: s-1\n"
    )
    source = load(save("handoff", text))
    assert (source.draft.task.goal, source.draft.task.scoring_rule) == ("Close issue #12 today", "CI passes")
    assert [(each.statement, each.ref) for each in source.draft.exact] == [("no", "handoff:4")]
    assert [each.content for each in source.draft.observations] == ["Run it", "1.10", "session-id: s-1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("goal: a\nopen: [b\n", r"h.yaml:3:1: broken YAML"),
        ("goal: a\ngoal: b\n", "h.yaml:2: the key `goal` appears twice"),
        ("goal: &a x\nopen: *a\n", "h.yaml:2: .* alias"),
        ("goal: " + "[" * 150 + "]" * 150, "nested more than"),
    ],
    ids=["broken", "twice", "alias", "deep"],
)
def test_bad_yaml_is_refused_with_its_place(text, message):
    with pytest.raises(HandoverError, match=message):
        load(save("h.yaml", text))


@pytest.mark.parametrize(
    "text",
    [
        f"```jsonl\n{LOG}```\n",
        f"// exported on Monday\n{LOG}",
        LOG.replace("}}\n", "},}\n"),
        LOG.replace("\n", ",\n"),
    ],
    ids=["fence", "comment", "comma inside", "comma after"],
)
def test_a_log_is_read_whole_through_what_an_editor_added(text):
    source = load(save("log", text))
    assert [turn.text for turn in source.turns()] == ["Never delete the café's logs.", "Noted."]
    assert source.notices == ()


@pytest.mark.parametrize("text", [NOTE, "Customer: I want a refund.\nAgent: I cannot refund it.\n"])
def test_no_break_spaces_change_nothing(text):
    assert load(save("a", text.replace(" ", "\xa0"))).draft == load(save("a", text)).draft
