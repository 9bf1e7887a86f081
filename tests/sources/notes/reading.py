"""Short ways to read a note and look at its draft."""

from textwrap import dedent

from handover_tui.judge.offline import OfflineJudge
from handover_tui.sources.notes import draft_note
from handover_tui.system.config import Config


def read(text, path=None, **settings):
    config = Config(**settings)
    return draft_note(dedent(text).removeprefix("\n"), "N.md", path, config, OfflineJudge(config.cues)).draft


def entries(text):
    return [(entry.kind, entry.statement) for entry in read(text).exact]


def role(draft, name):
    return [observation.content for observation in draft.observations if observation.role == name]
