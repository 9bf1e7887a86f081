import random
import re

import pytest

from handover_tui.sources.markdown import LONGEST_SENTENCE, note_passages

PIECES = [
    *("\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "\u3000", "\u2028", "\x0c", "\ufeff"),
    *("# ", "## ", "- ", "1. ", "> ", "• ", "[ ] ", "[x] ", "---", "===", "|", "\n|-|-|\n", "→ "),
    *("\n```\n", "\n``` sh\n", "\n```markdown\n", "\n~~~\n", "<!--", "-->", "\n<notes>\n", "\n</notes>\n"),
    *("Never ", ". ", "。", ": ", "**", "~~", "`"),
    *["@"] * 12,
]


def texts(note, **options):
    return [passage.text for passage in note_passages(note, "N.md", **options)]


@pytest.mark.parametrize("seed", range(4))
def test_passages_cover_every_word_in_order_and_point_at_their_source(seed):
    chance = random.Random(seed)
    for _ in range(500):
        pieces = chance.choices(PIECES, k=chance.randrange(40))
        note = "".join(f"w{at}x" if piece == "@" else piece for at, piece in enumerate(pieces))
        passages = note_passages(note, "N.md", typed=seed == 3)
        assert re.findall(r"w\d+x", " ".join(each.text for each in passages)) == re.findall(r"w\d+x", note), (
            note
        )
        end, blocks = 0, {None}
        for passage in passages:
            source = note[passage.start : passage.end]
            assert end <= passage.start < passage.end, note
            assert (source[0], source[-1]) == (passage.text[0], passage.text[-1]), note
            assert passage.lines == tuple(
                note.count("\n", 0, at) + 1 for at in (passage.start, passage.end - 1)
            )
            assert passage.parent in blocks, note
            end = passage.end
            blocks.add(passage.block)


def test_a_passage_knows_its_headings_and_its_lead_in():
    *_, last = note_passages(
        "# Kiln\n## Rules\nIt is old. Never touch:\n- the **door**\n  - its seal", "N.md"
    )
    assert (last.headings, last.lead_in, last.level, last.ref) == (
        ("Kiln", "Rules"),
        "the **door**",
        1,
        "N.md:5",
    )
    assert note_passages("It is old. Never touch:\n- the door", "N.md")[-1].lead_in == "Never touch:"


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Never close ticket\n#7 unasked.", ["Never close ticket #7 unasked."]),
        ("・窯を開け\nないこと。", ["窯を開けないこと。"]),
        ("Owner: Ana\nBranch: main", ["Owner: Ana", "Branch: main"]),
        ("> [!NOTE]\n> Vent it. Then\n> wait.", ["Vent it.", "Then wait."]),
        ("```sh\nfire\n\n## Rules\n- Vent it", ["fire", "Rules", "Vent it"]),
        ("```sh\nfire\n\nVent it.\n```py\nx = 1\n```", ["fire", "Vent it.", "x = 1"]),
        ("```markdown\n## Rules\n```sh\nfire\n```\n- Vent it\n```", ["Rules", "fire", "Vent it"]),
    ],
)
def test_text_is_cut_as_its_writer_meant(note, expected):
    assert texts(note) == expected


def test_in_a_typed_message_a_line_end_ends_a_sentence():
    assert texts("fix the probe\nnever vent early", typed=True) == ["fix the probe", "never vent early"]


@pytest.mark.parametrize(
    ("note", "live"),
    [
        ("- ~~Vent it. Wait.~~ (lifted)\n  - the door\n- Fire", ["Fire"]),
        ("~~Use clay.~~ Use porcelain now.", ["Use porcelain now."]),
        ("- [x] Vent it\n  - the door\n  - [ ] the lid", ["the lid"]),
        ("Fire <!-- vent it -->\n<!--\n## Old\n-->\nWait.", ["Fire", "Wait."]),
        ("## ~~Rules~~\n- Vent it\n## Next\n- Fire", ["Next", "Fire"]),
    ],
)
def test_struck_ticked_and_commented_text_is_not_live(note, live):
    assert [passage.text for passage in note_passages(note, "N.md") if passage.is_live] == live


def test_an_endless_sentence_is_cut_between_words():
    pieces = texts("clay and " * 2000 + "glaze")
    assert " ".join(pieces) == "clay and " * 2000 + "glaze"
    assert max(map(len, pieces)) <= LONGEST_SENTENCE
