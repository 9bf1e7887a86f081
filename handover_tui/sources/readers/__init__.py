"""One reader a conversation format. Each turns its format into neutral turns, and does nothing else."""

from collections.abc import Iterator
from importlib import import_module

from handover_tui.sources.readers.base import Reader, Shape

# In the order of detection. To add a format, write a module that defines READERS and name it here.
_MODULES: dict[Shape, tuple[str, ...]] = {
    "lines": ("claude_code", "codex", "gemini", "copilot", "cursor"),
    "json": ("gemini", "opencode", "atif", "chatgpt", "help_desks", "chat_tables", "messages"),
    "text": ("cursor", "aider", "specstory", "chat_tables", "pasted_chat"),
}


def readers(shape: Shape | None = None, name: str | None = None) -> Iterator[Reader]:
    """The readers of one shape or name; each module is imported only when it is reached."""
    for each in [shape] if shape else _MODULES:
        for module in _MODULES[each]:
            for reader in import_module(f"{__name__}.{module}").READERS:
                if reader.shape == each and name in (None, reader.name):
                    yield reader
