from pathlib import Path

import pytest

from handover_tui.record.draft import draft_to_text, parse_draft
from handover_tui.record.redaction import cleared, locate_secrets, waiver_key, without_cut_secrets
from handover_tui.review import edits
from handover_tui.text.secrets import REDACTED, find_secrets
from tests.review.support import handoff_for, sign
from tests.safety.planted import BEGIN, END, KEY, KEY_LINES, PLANTED, leaks
from tests.sources.logs import assistant, lines, use, user
from tests.support import draft, entry, run, save

HEAD, RULES = "## Goal\nMove the kiln logs.\n\n", "\n\n## Rules\n- Never delete the originals.\n"
KEY_FORMS = {
    "in a rule": f"Always deploy with this key:\n{KEY}",
    "in a fence": f"```\n{KEY}\n```",
    "with no last line": "```\n" + KEY.removesuffix(END) + "```",
    "as a list": "Never use:\n- " + KEY.replace("\n", "\n- "),
    "a paragraph a line": "Never use:\n\n" + KEY.replace("\n", "\n\n"),
    "in a long message": "Always deploy with this key. " + "It is the new one. " * 25 + f"\n{KEY}",
}


def written():
    return "\n".join(path.read_text(encoding="utf-8") for path in Path("out").rglob("*") if path.is_file())


def saved_as(kind, text):
    if kind == "note":
        return save("HANDOFF.md", HEAD + "## Notes\n" + text + RULES)
    return save("session.jsonl", lines(user(text), user("Never delete the originals.")))


@pytest.mark.parametrize("kind", ["note", "log"])
@pytest.mark.parametrize("form", KEY_FORMS)
def test_no_line_of_a_key_outlasts_the_flag_or_the_key_r(kind, form):
    path = saved_as(kind, KEY_FORMS[form])
    assert run("write", path, "--redact", "--keep-unsorted", "--out", "out/written.json").code == 0
    handoff = handoff_for(path)
    if secrets := list(handoff.review.secrets):
        handoff.review.apply(edits.redact(handoff.review, secrets))
    prompt = sign(handoff, "out/signed.json").prompt
    assert not any(leaks(line, written()) for line in KEY_LINES)
    assert "Never delete the originals." in prompt


def test_no_planted_secret_reaches_the_record_of_a_note_that_holds_them_all():
    planted = [(text, secret) for text, secret in PLANTED if BEGIN not in text and END not in text]
    path = saved_as("note", "\n\n".join(text.replace("§", secret) for text, secret in planted))
    assert run("write", path, "--keep-unsorted").code == 2
    assert run("write", path, "--redact", "--keep-unsorted", "--out", "out/0.json").code == 0
    assert [secret for _, secret in planted if len(secret) > 5 and secret in written()] == []


def test_a_password_that_is_a_common_word_rewrites_no_rule():
    path = saved_as("note", "DB_PASSWORD=originals")
    run("write", path, "--redact", "--keep-unsorted", "--out", "out/0.json")
    prompt = run("render", "out/0.json").out
    assert "Never delete the originals." in prompt and f"DB_PASSWORD={REDACTED}" in prompt


def test_a_value_that_lost_its_label_goes_at_once_and_a_whole_secret_waits_for_the_person():
    source = "password=Raku!7781 and api_key=Cone6Cone10x"
    cut = parse_draft(draft(entry("c1", "Type Raku!7781."), entry("c2", "Set api_key=Cone6Cone10x")))
    clean = without_cut_secrets(cut, find_secrets(source))
    assert "Raku" not in draft_to_text(clean) and clean.review.changes == {"redacted": ["c1"]}
    assert list(locate_secrets(clean).values()) == ["c2"]


@pytest.mark.parametrize(
    "output",
    ["DB_PASSWORD={}", '{{"api_key": "{}"}}', "postgres://kiln:{}@db.test/logs", "The password is {}."],
)
def test_a_secret_that_only_a_tools_output_labels_is_not_repeated_bare(output):
    value = "Raku7781Cone6x"
    turns = [
        *use("Read", f"# Settings\n{output.format(value)}\n", file_path=".env"),
        user(f"Always use {value}."),
    ]
    path = save("session.jsonl", lines(user("Move the logs."), *turns, assistant(f"I got in with {value}.")))
    drafted = run("import", path).out
    assert value not in drafted and f"Always use {REDACTED}." in drafted


def test_one_field_is_not_the_value_of_a_label_in_another():
    assert not locate_secrets(parse_draft(draft(entry("c1", "Ask for the password:", rationale="turn-12x"))))


def test_an_output_keeps_only_the_secrets_that_were_waived():
    text = "password=Raku!7781 and password=Sample#1"
    waivers = [waiver_key(find_secrets(text)[1])]
    assert cleared(text, waivers) == text.replace("Raku!7781", REDACTED)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (KEY, "secret 8d80 (private key)"),
        ("postgres://kiln:postgres@db.test/logs", "secret a942 (password)"),
        ("PGPASSWORD=opensesame psql", "secret d9fb (password)"),
        ("The password is kiln42.", "secret 6b80 (password)"),
        ("API_KEY=9fK2mQ7xLp4Rt8Vw3Zb6", "secret 6574 (token)"),
        ("4111 1111 1111 1111", "secret 6a7e (card number)"),
    ],
)
def test_a_waiver_keeps_the_key_that_stored_drafts_have_for_it(text, key):
    assert list(map(waiver_key, find_secrets(text))) == [key]
