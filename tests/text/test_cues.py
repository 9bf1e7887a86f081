import tomllib
from pathlib import Path

import pytest

from handover_tui.judge.offline import lexicon
from handover_tui.judge.offline.cues import Cue, classify, command_verb, rule_cue

LANGUAGES = sorted((Path(lexicon.__file__).parent / "languages").glob("*.toml"))


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("Never push to main.", "prohibition"),
        ("If the kiln is hot, **don’t** open it.", "prohibition"),
        ("Avoid long transactions.", "prohibition"),
        ("Dates must be in UTC.", "constraint"),
        ("Don't forget the changelog.", "constraint"),
        ("Feel free to drop the cache.", "permission"),
        ("We decided on Postgres.", "decision"),
        ("We tried a bigger pool.", "rejected_option"),
        ("The cause is still unknown.", "open_issue"),
        ("Die Tabelle darf nicht gelöscht werden.", "prohibition"),
        ("No modificar el esquema.", "prohibition"),
        ("Não altere o esquema.", "prohibition"),
        ("Não recriar o esquema.", "prohibition"),
        ("Il faut garder les dates en UTC.", "constraint"),
        ("Abbiamo scelto Postgres.", "decision"),
        ("Схему менять нельзя.", "prohibition"),
        ("スキーマは変更しない。", "prohibition"),
        ("原因は未確認です。", "open_issue"),
        ("不要修改表结构。", "prohibition"),
        ("반드시 백업을 먼저 한다.", "constraint"),
    ],
)
def test_a_cue_gives_a_kind(sentence, kind):
    cue = classify(sentence)
    assert (cue.kind, cue.confident) == (kind, True)


@pytest.mark.parametrize(
    "sentence",
    [
        "The handler is never called.",
        "Never pushed, so it is only local.",
        "The flag is `must_exist`, and `do not` is a keyword.",
        'It prints "value must be positive" and exits.',
        "Não recriou o esquema.",
        "Mustard is on the list.",
        "I don't think so.",
        "ネットワークは不要です。",
        "",
    ],
)
def test_words_that_only_look_like_cues_give_nothing(sentence):
    assert classify(sentence) is None


def test_a_cue_says_why_and_whether_it_is_hard():
    assert classify("Never push.") == Cue("prohibition", True, 'cue "never"', hard=True)
    assert classify("Prefer small commits.") == Cue("constraint", True, 'cue "prefer"', hard=False)


@pytest.mark.parametrize("sentence", ["We should skip 2019.", "Maybe it must be UTC.", "Must it be UTC?"])
def test_a_hedge_or_a_question_is_unclear(sentence):
    cue = classify(sentence)
    assert (cue.kind, cue.confident) == (None, False)


def test_a_reported_order_still_counts():
    assert classify('Ana said "do not deploy today".').kind == "prohibition"


def test_the_users_phrases_come_first_and_match_whole_words():
    extra = {"decision": ["Per (ADR)"], "prohibition": ["nix"]}
    assert classify("It must be so, per  (adr) 7.", extra) == Cue("decision", True, 'your cue "Per (ADR)"')
    assert classify("It runs on Unix.", extra) is None


@pytest.mark.parametrize(
    ("sentence", "verb"),
    [
        ("Build the image first.", "build"),
        ("If it hangs, restart the worker.", "restart"),
        ("The lock is stale; remove it.", "remove"),
        ("It is stale, so read the log first.", "read"),
        ("Preheat the kiln.", "preheat"),
        ("Inside the kiln it is dark.", None),
        ("Cleaned the kiln.", None),
        ("Build succeeds.", None),
        ("Commit messages carry the reasons.", None),
        ("Update 2026: it works.", None),
    ],
)
def test_a_command_is_told_from_a_noun(sentence, verb):
    assert command_verb(sentence) == verb


@pytest.mark.parametrize("path", LANGUAGES, ids=lambda path: path.stem)
def test_every_phrase_is_well_formed_and_can_be_found(path):
    language = tomllib.loads(path.read_text(encoding="utf-8"))
    english = tomllib.loads(path.with_stem("en").read_text(encoding="utf-8"))
    spaced = language.get("spaced", True)
    for table in ("sentences", "headings", "signs"):
        assert language[table].keys() <= english[table].keys()
        phrases = lexicon.Phrases(language[table].items(), spaced=spaced)
        for tag, listing in language[table].items():
            for phrase in lexicon.spell_out(listing):
                text = (
                    phrase.replace("…", " x ")
                    .replace("+", " go")
                    .replace("~", " usar")
                    .replace(lexicon.CODE, "`x`")
                )
                found = {(hit.tag, hit.phrase) for hit in phrases.find(lexicon.fold(text))}
                assert (tag, phrase) in found


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("Leave the billing module alone", "constraint"),
        ("Run the linter before each commit", "constraint"),
        ("Never push to main", "prohibition"),
        ("Run the linter", None),
        ("Should we never push to main?", None),
        ("We decided to use SQLite", None),
    ],
)
def test_a_rule_has_a_cue_or_says_when_or_how(sentence, kind):
    cue = rule_cue(sentence)
    assert (cue and cue.kind) == kind
