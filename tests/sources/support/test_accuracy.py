import re
import tomllib
from pathlib import Path

from handover_tui.outputs.note import note_of
from tests.sources.support.chats import read

CHATS = tomllib.loads(Path(__file__).with_name("chats.toml").read_text(encoding="utf-8"))
FEWEST_CARRIED, MOST_FALSE = 0.95, 0


def test_notes_carry_most_facts_and_say_nothing_false():
    carried, missed, false = 0, [], []
    for name, chat in CHATS.items():
        note = note_of(read(chat["chat"]).draft)
        under = {heading.lower(): "\n".join(texts) for heading, texts, _ in note.sections()}
        under["note"] = note.text
        for wanted in ("needs", "false"):
            for heading, patterns in chat[wanted].items():
                for pattern in patterns:
                    found = re.search(pattern, under.get(heading, ""), re.MULTILINE)
                    if wanted == "false" and found:
                        false.append((name, heading, pattern))
                    elif wanted == "needs" and found:
                        carried += 1
                    elif wanted == "needs":
                        missed.append((name, heading, pattern))
    assert len(false) <= MOST_FALSE, false
    assert carried / (carried + len(missed)) >= FEWEST_CARRIED, missed
