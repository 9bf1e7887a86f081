"""Gathers a draft's items, and keeps them within the draft's limits."""

from typing import Any

from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, DraftSource, DraftTask, ReviewLog
from handover_tui.record.vocabulary import BACKGROUND, PROMISE_PREFIX, Reason
from handover_tui.sources.readers.base import Reading
from handover_tui.sources.source import Request

LONGEST_INLINE = 600
_LONGEST_STORED = 60_000


class Items:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._entries: list[DraftEntry] = []
        self._observations: list[DraftObservation] = []
        self._promises = 0

    def __len__(self) -> int:
        return len(self._entries) + len(self._observations)

    def statements(self) -> list[str]:
        return [f"{entry.statement} {entry.rationale or ''}" for entry in self._entries]

    def entry(
        self,
        kind: Any,
        statement: str,
        ref: str,
        why: str,
        *,
        rationale: str = "",
        blocking: bool = False,
        one_step: bool = False,
    ) -> None:
        self._entries.append(
            DraftEntry(
                kind=kind,
                statement=statement,
                source=DraftSource(ref=ref),
                rationale=rationale or None,
                blocking=blocking,
                one_step=one_step,
                state="suggested" if kind else "given",
                why=why,
            )
        )

    def add(self, item: DraftEntry | DraftObservation) -> None:
        if isinstance(item, DraftEntry):
            self._entries.append(item)
        else:
            self._observations.append(item)

    def promise(self, statement: str, ref: str, why: str) -> None:
        self._promises += 1
        self.entry("constraint", statement, ref, why, blocking=True)
        self._entries[-1] = self._entries[-1].but(id=f"{PROMISE_PREFIX}{self._promises}")

    def fact(self, role: str, content: str, ref: str) -> None:
        self._observations.append(
            DraftObservation(content=content, role=role, reason="mandatory", source_ref=ref)
        )

    def output(self, content: str, ref: str, reason: Reason) -> None:
        content = ends_of(content, _LONGEST_STORED)
        external = len(content) > LONGEST_INLINE
        self._observations.append(
            DraftObservation(content=content, reason=reason, source_ref=ref, external=external)
        )

    def background(self, content: str, ref: str, why: str = "") -> None:
        external = len(content) > 4 * LONGEST_INLINE
        self._observations.append(
            DraftObservation(content=content, role=BACKGROUND, source_ref=ref, why=why, external=external)
        )

    def transcript(self, reading: Reading, ref: str) -> None:
        """The file's name, and the conversation's id where the name does not tell it."""
        name, session = self._request.name, clipped(reading.session, 80)
        self.fact("transcript", name if session in name else f"{name} ({session})", ref)

    def draft(self, task: DraftTask, goal_why: str) -> Draft:
        return Draft(
            task=task,
            budget=self._request.budget,
            exact=self._entries,
            observations=self._observations,
            review=ReviewLog(goal_why=goal_why),
        )


def clipped(text: str, most: int) -> str:
    """On one line, and cut between words with `…` if it is longer than `most` characters."""
    line = " ".join(text[: most * 8].split())
    if len(line) <= most and len(text) <= most * 8:
        return line
    head = line[:most]
    return (head.rpartition(" ")[0] if " " in head[most // 2 :] else head) + "…"


def ends_of(text: str, most: int = _LONGEST_STORED) -> str:
    if len(text) <= most:
        return text
    gap = f"[… {len(text) - most:,} characters are only in the log …]"
    return f"{text[: most // 2]}\n{gap}\n{text[-most // 2 :]}"
