"""Support chats, written a turn to a line."""

import json

from handover_tui.sources import load
from tests.sources.logs import bot, call, customer
from tests.support import save


def messages(script):
    for line in script.strip().splitlines():
        mark, _, text = line.strip().replace("\\n", "\n").partition(" ")
        if mark == ">":
            asked, _, result = text.partition(" =>")
            tool, _, arguments = asked.partition(" ")
            yield from call(tool, result.strip(), **json.loads(arguments))
        else:
            yield customer(text) if mark == "C:" else bot(text)


def read(script, **options):
    return load(save("chat.json", list(messages(script))), format_name="support", **options)
