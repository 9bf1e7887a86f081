import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover_tui.text.secrets import REDACTED, Secret, find_secrets, mask, redact, scrub, scrub_together
from tests.safety import planted
from tests.safety.planted import KEY, KEY_LINES, PLANTED, leaks
from tests.support import ROOT

# Made up, and joined at run time so that no scanner takes this file for a leak.
NOISE = "9fK2mQ7xLp4Rt8Vw3Zb6Nc1Hd5Js0YgA"
KEY_BLOCK = f"-----BEGIN OPENSSH PRIVATE {'KEY'}-----\n{NOISE}\n-----END OPENSSH PRIVATE KEY-----"
SHAPES = [
    *(prefix + NOISE for prefix in ("ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk_live_", "whsec_")),
    *(prefix + NOISE for prefix in ("xoxb-1", "npm_", "hf_", "AIzaabc")),
    "AKIA" + NOISE[:16].upper(),
    f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}",
    KEY_BLOCK,
    "4111 1111 1111 1111",
    "3782-822463-10005",
    "4242424242424242",
]
IN_CONTEXT = [
    ("export OPENAI_API_KEY={}", NOISE),
    ("SECRET_KEY_BASE={}", NOISE),
    ("AWS_SESSION_TOKEN={} is set", NOISE * 20),
    ('{{"client_secret": "{}"}}', NOISE),
    ('{{\\"password\\": \\"{}\\"}}', "kiln42"),
    ("https://kiln.test/v1?api_key={}&page=2", NOISE),
    ("Authorization: BEARER {}", NOISE),
    ("deploy --token {}", NOISE),
    ("git clone https://{}@git.test/kiln", NOISE),
    ("postgres://kiln:{}@db.test/logs", "p@ss1"),
    ("curl -u admin:{} https://kiln.test", "kiln42"),
    ("mysql -u root -p{} logs", "kiln42"),
    ("PGPASSWORD={} psql", "opensesame"),
    ('password: "{}"', "correct horse battery"),
    ("Password: **{}**", "kiln42"),
    ("| password | {} |", "kiln42"),
    ("The password is {}.", "kiln42"),
    ("パスワード：{}です", "kiln42"),
]
HARMLESS = [
    "max_tokens=4096, tokens: 12000",
    "Password: ask Dana",
    "password=$DB_PASSWORD",
    "password: <your password>",
    "password = os.environ['DB']",
    "connect(password=db_password)",
    "password: SHA-256 hashed",
    "reset the password to 8-character minimum",
    "tests pass: 42/42",
    "pwd: /home/a1",
    "token: sha256:3f2a9c1b7e5d4a6f8b0c",
    "order 4111111111111112",
    "ratio 0.4111111111111111",
    "sk-learn-based-classifier-pipeline",
    "ghp_" + "x" * 36,
    "http://localhost:8080/a@b",
]


def values(text):
    return [secret.value for secret in find_secrets(text)]


@pytest.mark.parametrize("secret", SHAPES, ids=lambda secret: secret[:8])
def test_a_known_shape_is_found_whole(secret):
    for text in ("{}", "Use `{}`.", "キーは{}です"):
        assert values(text.format(secret)) == [secret]


@pytest.mark.parametrize(("text", "secret"), IN_CONTEXT, ids=[text for text, _ in IN_CONTEXT])
def test_the_words_around_a_value_give_it_away(text, secret):
    assert values(text.format(secret)) == [secret]


@pytest.mark.parametrize("text", [*HARMLESS, *planted.HARMLESS])
def test_talk_about_secrets_is_no_secret(text):
    assert values(text) == []


def test_the_source_and_its_comments_hold_none():
    for path in (ROOT / "handover_tui/record").glob("*.py"):
        assert values(path.read_text(encoding="utf-8")) == []


@given(st.lists(st.sampled_from([*IN_CONTEXT, *(("{}", shape) for shape in SHAPES)]), min_size=1, max_size=5))
def test_nothing_is_left_to_find_after_redacting_or_masking(parts):
    text = "\n".join(f"{around.format(secret)}\nagain ({secret})" for around, secret in parts)
    for clean in (redact(text, find_secrets(text)), mask(text)):
        assert not any(secret in clean for _, secret in parts if not secret.isalpha()) and values(clean) == []


def test_a_mask_keeps_only_the_prefix_that_names_the_kind():
    assert mask(f"ghp_{NOISE} and password=abc_1234") == "ghp_•••• and password=••••"


def test_a_short_word_that_the_reviewer_names_is_not_cut_out_of_longer_ones():
    clean = redact("the latest test_state needs test", [Secret("password", "test")])
    assert clean == f"the latest test_state needs {REDACTED}"


def test_a_secret_of_any_length_can_be_named():
    secrets = [Secret("password", value) for value in ("", "山田", "731", NOISE)]
    assert redact(f"山田様 731 {NOISE}.", secrets) == f"{REDACTED}様 {REDACTED} {REDACTED}."


def test_each_of_many_secrets_is_replaced_and_the_longest_wins():
    secrets = [Secret("token", f"{number}-key") for number in range(500)] + [
        Secret("token", "7-key-and-more")
    ]
    text = " ".join(secret.value for secret in secrets)
    assert redact(f"{text} 9-ke", secrets) == f"{REDACTED} " * 501 + "9-ke"


@pytest.mark.parametrize(("text", "secret"), PLANTED, ids=range(len(PLANTED)))
def test_no_piece_of_a_planted_secret_is_left(text, secret):
    clean = scrub(text.replace("§", secret))
    assert not leaks(secret, clean) and values(clean) == []


@pytest.mark.parametrize(
    ("line", "word", "rule"),
    [
        ("postgres://postgres:§@localhost/app", "postgres", "Never upgrade postgres past 15."),
        ("DB_PASSWORD=§", "backups", "Never delete the backups."),
        ("password: '§'", "linter", "Always run the linter first."),
        ("my PIN is §", "2024", "Keep the logs from 2024 for ever."),
        ("CVV §", "250", "Refund at most 250 euros."),
    ],
)
def test_a_common_word_or_number_goes_only_beside_its_label(line, word, rule):
    text = f"{line.replace('§', word)}\n{rule}"
    assert scrub(text) == f"{line.replace('§', REDACTED)}\n{rule}"


def test_a_pin_goes_where_it_is_repeated_but_not_out_of_other_figures():
    text = "My PIN is 4821. Yes, 4821. Refund $4821.50 on A-4821 and 148213."
    assert scrub(text) == text.replace(" 4821.", f" {REDACTED}.")


@given(st.integers(0, 300), st.integers(12, 300), st.integers(20, 80), st.sampled_from(["", " ", "\n> "]))
def test_a_key_that_was_cut_and_wrapped_again_leaves_less_than_a_piece(start, length, width, joint):
    piece = "".join(KEY_LINES)[start : start + length]
    text = joint.join(piece[at : at + width] for at in range(0, len(piece), width))
    assert not leaks(piece, redact(f"Use {text} here.", find_secrets(KEY)), 12)


def test_a_password_that_was_cut_short_goes_too():
    secrets = find_secrets("password=Mango-Tractor-4471")
    assert redact("log in with Mango-Tractor-4…", secrets) == f"log in with {REDACTED}…"


def test_a_key_without_its_last_line_takes_no_other_words_along_and_the_lines_keep_their_numbers():
    text = KEY.removesuffix(planted.END) + "Never delete the backups.\n"
    assert scrub(text) == REDACTED + "\n" * 6 + "Never delete the backups.\n"


def test_a_key_or_a_label_may_span_passages():
    clean = scrub_together([*KEY.split("\n"), "Password:", "Raku!7781", "Never push."])
    assert not any(leaks(secret, " ".join(clean)) for secret in (*KEY_LINES, "Raku!7781"))
    assert clean[-1] == "Never push."


@given(st.lists(st.sampled_from([*"İ|\n\"'`=: -\\…1", "password", "key", "pin", planted.BEGIN, NOISE])))
def test_any_text_keeps_its_lines_and_what_is_found_is_in_it(parts):
    text = "".join(parts)
    assert all(value in text for value in values(text))
    assert scrub(text).count("\n") == text.count("\n")
