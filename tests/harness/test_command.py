import pytest

from handover_tui.harness import bern
from handover_tui.stats.harness_reports import Dot, dot_plot
from handover_tui.stats.harnesses import interval
from tests.record.support import peer
from tests.support import run

NAMES = ["gauss", "cell", "bern", "sep"]


def paths(value, start=()):
    """Every key at every depth, with the kind of its value unless that is null."""
    if isinstance(value, dict):
        return {path for key, item in value.items() for path in paths(item, (*start, key))}
    if isinstance(value, list):
        return {path for item in value for path in paths(item, (*start, "[]"))}
    return {start} if value is None else {start, (*start, float if type(value) is int else type(value))}


@pytest.mark.parametrize("name", NAMES)
def test_the_peers_flags_give_the_peers_keys(name):
    words = ["harness", name, "--episodes", 3, "--seed", 1, "--d", 2, "--n", 64, "--m", 8, "--N", 16]
    ours = run(*words)
    assert ours.code == 0
    assert paths(peer(*words).json) <= paths(ours.json)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("episodes", [1, 3])
def test_the_tables_and_the_plot_fit_a_narrow_terminal(name, episodes):
    text = run("harness", name, "--episodes", episodes, "--table").out
    assert all(word in text for word in ("oracle", "seed 0", "└──"))
    assert ("±" in text) == (episodes > 1)
    assert max(map(len, text.splitlines())) <= 80


def test_the_table_shows_a_readers_loss():
    text = run("harness", "gauss", "--d", 1, "--episodes", 2, "--table", "--reader", "echo 0 2").out
    assert "(iii) reader, demonstrations" in text


@pytest.mark.parametrize(
    "words",
    [
        "gauss --bits 8",
        "gauss --episodes 0",
        "gauss --seed -1",
        "gauss --d 1025",
        "gauss --n 0",
        "gauss --n 999999999999",
        "cell --bits 4",
        "cell --reader cat",
        "bern --m 0",
        "sep --N 0",
        "dice",
    ],
)
def test_bad_options_are_refused(words):
    outcome = run("harness", *words.split())
    assert (outcome.code, outcome.out) == (2, "")


def test_progress_is_told():
    seen = []
    bern(episodes=4, progress=seen.append)
    assert seen == [0, 0.25, 0.5, 0.75]


def test_the_interval_is_students():
    assert interval([1, 2, 3]) == pytest.approx([2 - 2.4841, 2 + 2.4841], abs=1e-4)


def test_dots_stand_at_their_values():
    dots = [Dot("a", 0.5, [0.3, 0.7], 0.1), Dot("bb", 1, None, 1), Dot("c", None)]
    assert dot_plot(dots, logarithmic=False, width=11)[:3] == [
        " a │ ○ ──●──",
        "bb │          ◉",
        " c │refused",
    ]
