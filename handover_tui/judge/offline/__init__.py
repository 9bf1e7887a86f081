"""The offline judge: cue words and lexical matching. It needs no model and no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module

from handover_tui.judge.protocol import Genre, Relation, Statement, Verdict
from handover_tui.text.passages import Passage

_LABELLERS: dict[Genre, str] = {"note": "notes", "log": "logs", "support": "support"}


@dataclass(frozen=True)
class OfflineJudge:
    cues: Mapping[str, list[str]] = field(default_factory=dict)
    """The user's own phrases by kind, which come before ours."""
    name: str = "offline"
    is_model: bool = False

    def label(self, passages: Sequence[Passage], genre: Genre) -> list[Verdict]:
        # Each genre's patterns take milliseconds to compile, and most runs need one.
        labeller = import_module(f"{__name__}.{_LABELLERS[genre]}")
        verdicts: list[Verdict] = labeller.label(passages, self.cues)
        return verdicts

    def relate(self, statements: Sequence[Statement], passages: Sequence[Passage]) -> list[Relation]:
        relations: list[Relation] = import_module(f"{__name__}.matching").relate(statements, passages)
        return relations
