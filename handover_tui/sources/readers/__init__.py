"""One reader a conversation format. Each turns its format into neutral turns, and does nothing else."""

from collections.abc import Iterator
from importlib import import_module

from handover_tui.sources.readers.base import Reader, Shape

# In the order of detection. To add a format, write a module that defines READERS and name it here.
_MODULES = (
    "claude_code", "codex", "gemini", "copilot", "cursor", "opencode", "atif", "chatgpt", "help_desks",
    "chat_tables", "messages", "aider", "specstory", "pasted_chat",
)  # fmt: skip


def readers(shape: Shape | None = None, name: str | None = None) -> Iterator[Reader]:
    """The readers of one shape or name; each module is imported only when it is reached."""
    for module in _MODULES:
        for reader in import_module(f"{__name__}.{module}").READERS:
            if shape in (None, reader.shape) and name in (None, reader.name):
                yield reader
