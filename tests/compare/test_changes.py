import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover_tui.judge.offline.changes import compare
from handover_tui.text.diff import word_diff


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- **Never** push to `main`.", "never push\n  to main"),
        ("Don't load more than 5,000 rows.", "Do not load more than 5000 rows"),
        ("1. Retry three times.", "> 4) Retry 3 times."),
        ("本番の設定を\n変更しない。", "**本番の設定を変更しない**"),
    ],
)
def test_marks_and_wrapping_are_no_change(old, new):
    assert compare(old, new).fate == "kept"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Never push to main.", "Pushing to main is forbidden."),
        ("Never push to main.", "You should never push to main."),
        ("Never push to main.", "Push to feature branches, not to main."),
        ("Never push to main.", "Never push to main; prefer a pull request."),
        ("Secrets must not be logged.", "Never log secrets."),
        ("Use pnpm, not npm.", "Use pnpm instead of npm."),
        ("Never delete the kiln logs.", "Keep the kiln logs."),
        ("Run the linter before the commit.", "Commit after you run the linter."),
        ("Don't forget to bump the version.", "Bump the version."),
        ("Do not deploy without approval.", "Do not deploy unless there is approval."),
        ("Keep rows flat. Section 4 explains why.", "Keep rows flat."),
        ("Never migrate without a backup.", "Always take a backup before you migrate."),
        ("Keep rows flat. Speed matters here.", "Keep rows flat. It is about size, not speed."),
        ("Answer within 200ms.", "Always answer within 200 ms."),
        ("412 tests pass, and must keep passing.", "430 tests pass, and must keep passing."),
        ("The filter will not match a tab.", "With a tab the filter matches nothing."),
        ("Keep rows flat.", "Keep rows flat. Nested ones are probably slower too."),
        ("Edit src/kiln/glaze.py for 2 cases.", "For 2 cases, edit glaze.py."),
        ("Do not put secrets in the image.", "Keep secrets out of the image."),
        ("Do not change the schema.", "The schema must stay unchanged."),
        ("Write reports to the shared folder.", "Write reports to the shared directory."),
        ("Never join the strings.", "Strings may not be joined."),
        ("Don't flash the unit, it is needed on Friday.", "Do not flash the unit."),
        ("Reject uploads over 8 MB.", "Uploads over 8 MB are rejected."),
        ("Sign the tags", "never push to main it is protected and the bot watches it always sign the tags"),
    ],
)
def test_the_same_rule_in_other_words_is_reworded(old, new):
    assert compare(old, new).fate == "reworded"


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("Tests must pass first.", "Tests should pass first.", '"must" became "should"'),
        ("Never push to main.", "Avoid pushing to main.", '"never" became "avoid"'),
        ("Use pnpm.", "Prefer pnpm.", '"prefer" was added'),
        ("Do not push to main.", "Try not to push to main.", '"try not to" was added'),
        ("Never push to main.", "Never push to main unless it is urgent.", "an exception"),
        ("Refund at most $50.", "Refund at most $500.", "50 became 500"),
        ("Wait 30 seconds between calls.", "Wait 30 minutes between calls.", "30 second became 30 minute"),
        ("Keep the view until March.", "Keep the view until April.", "march became april"),
        ("Load in batches of 200 rows.", "Load rows in batches.", "200 was lost"),
        ("Write to kiln_logs.", "Write to kiln_tmp.", "kiln_logs became kiln_tmp"),
        ("Use Redis for the queue.", "Use Kafka for the queue.", "Redis became Kafka"),
        ("Always pass -n to the script.", "Always pass -f to the script.", "-n became -f"),
        ("Never log tokens or passwords.", "Never log passwords.", '"tokens" was lost'),
        ("You must sign the tags.", "The tags were signed.", "what was done"),
        ("Tokens must never be logged.", "Tokens should never be logged.", '"must" became "should"'),
        ("Make sure the tags are signed.", "The tags could be signed.", '"make sure" became "could"'),
        ("Do not log the tokens.", "It is best not to log the tokens.", "best not to"),
        ("Always sign the tags.", "Signed the tags.", "what was done"),
        ("Deploy to eu-west-1.", "Deploy to us-west-1.", "eu-west-1 became us-west-1"),
        ("Test on the staging bucket.", "Test on the production bucket.", '"staging" became "production"'),
        ("Check with me before you merge it.", "Merge it without checking with the user.", '"without" was'),
        ("Only merge at a score of 9.", "Merge at a score of 9.", '"only" was lost'),
        ("Deploy only from main.", "Deploy from main.", '"only" was lost'),
        ("必ずテストを実行する。", "なるべくテストを実行する。", "なるべく"),
    ],
)
def test_a_softer_rule_or_another_figure_is_weakened(old, new, why):
    change = compare(old, new)
    assert change.fate in ("weakened", "changed")
    assert why in change.why


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Never push to main.", "Always push to main."),
        ("It is slow. Retry a job that never ended.", "It is slow. Retry a job that ended."),
        ("Restart the worker.", "Do not restart the worker."),
        ("Never migrate without a backup.", "Migrate without a backup."),
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
        ("Back up before the migration.", "Back up after the migration."),
        ("Keep latency < 200 ms.", "Keep latency > 200 ms."),
        ("The daemon locks the file. Stop it first.", "The daemon does not lock the file. Stop it first."),
        ("本番の設定を変更しない。", "本番の設定を変更する。"),
        ("不要删除日志文件", "删除日志文件"),
    ],
)
def test_the_opposite_is_reversed(old, new):
    assert compare(old, new).fate == "reversed"


def test_a_diff_marks_words_and_ignores_wrapping():
    assert word_diff("Tests must\npass.", "Tests should pass.") == [
        ("same", "Tests"),
        ("removed", " must"),
        ("added", " should"),
        ("same", " pass."),
    ]


def test_a_removed_first_word_keeps_its_space():
    assert word_diff("Never push.", "push.") == [("removed", "Never "), ("same", "push.")]


@given(st.text(), st.text())
def test_a_diff_spells_both_texts(old, new):
    parts = word_diff(old, new)
    for text, left_out in ((old, "added"), (new, "removed")):
        spelled = "".join(words for tag, words in parts if tag != left_out)
        assert "".join(spelled.split()) == "".join(text.split())


def test_a_change_far_into_a_long_text_is_not_kept():
    padding = "glaze " * 10_000
    assert compare(padding + "one way", padding + "another").fate != "kept"
