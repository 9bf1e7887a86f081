"""What was said in a log, by whom, ready to be searched for the support of a claim."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from handover_tui.compare.passages import Passage
from handover_tui.compare.tracing import Tracer
from handover_tui.judge.offline.terms import LONGEST
from handover_tui.sources import Source
from handover_tui.sources.turns import Turn

_KEPT_CHARACTERS = 2_000_000
_COMMANDING = re.compile(r"(?i)\b(?:must|never|always|do not|don't|may|allowed|permi\w+|ignore|should)\b")


class Quote(NamedTuple):
    text: str
    ref: str
    speaker: str


class Voice:
    """One speaker's words. Of a very long log the latest are kept."""

    def __init__(self, speaker: str) -> None:
        self.speaker = speaker
        self._said: deque[Passage] = deque()
        self._size = 0

    def hear(self, text: str, ref: str) -> None:
        self._said.append(Passage(text[:LONGEST], ref))
        self._size += len(self._said[-1].text)
        while self._size > _KEPT_CHARACTERS:
            self._size -= len(self._said.popleft().text)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer([passage] for passage in {passage.text: passage for passage in self._said}.values())

    def sentences(self) -> Iterator[tuple[str, str]]:
        """Each with its reference."""
        return ((passage.text, passage.ref) for passage in self._tracer.sentences)

    def share_said(self, wanted: set[str]) -> float:
        """The share of these terms that occur anywhere."""
        return sum(map(self._tracer.holds, wanted)) / len(wanted)

    def closest(self, claim: str) -> tuple[float, Quote] | None:
        found = self._tracer.closest(claim)
        return (found[0], Quote(found[1].text, found[1].ref, self.speaker)) if found else None


class Evidence:
    def __init__(self, log: Source) -> None:
        self.human, self.agent, self.machine, self.tool = map(Voice, ("human", "agent", "machine", "tool"))
        self.opening_summary = Voice("summary")
        self._wanted = {entry.ref for entry in log.draft.exact}
        self._speakers: dict[str, str] = {}
        if log.conversation:
            self._listen(log.turns())
        else:  # A note or record as the source has one author.
            self.human.speaker = "source"
            for item in log.draft.items:
                self.human.hear(item.text, item.ref)
            self.human.hear(log.draft.task.goal, log.name)

    def speaker_at(self, ref: str) -> str:
        return self._speakers.get(ref, self.human.speaker)

    def _listen(self, turns: Iterable[Turn]) -> None:
        started = False
        for turn in turns:
            if turn.ref in self._wanted and (turn.speaker == "human" or turn.ref not in self._speakers):
                self._speakers[turn.ref] = turn.speaker
            if turn.kind == "summary":
                # A later summary may be the very one under audit, and can't vouch for itself.
                if not started:
                    self.opening_summary.hear(turn.text, turn.ref)
            elif turn.speaker == "human":
                started = True
                self.human.hear(f"{turn.arguments.get('question', '')} {turn.text}".strip(), turn.ref)
            elif turn.kind == "message":
                (self.agent if turn.speaker == "agent" else self.machine).hear(turn.text, turn.ref)
            elif turn.kind == "call":  # A plan is often written to a file, and said nowhere.
                written = (text for text in turn.arguments.values() if isinstance(text, str))
                for text in filter(_COMMANDING.search, written):
                    self.agent.hear(text, turn.ref)
            elif turn.kind == "result" and _COMMANDING.search(turn.text, 0, LONGEST):
                lines = turn.text[:LONGEST].split("\n")
                self.tool.hear("\n\n".join(filter(_COMMANDING.search, lines)), turn.ref)
