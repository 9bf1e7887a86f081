"""Where statements are in another text, and what became of them.

The audit, chains, `--prior`, duplicates and goals all ask here, so that they agree.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.offline.changes import compare
from handover_tui.judge.offline.force import signature
from handover_tui.judge.offline.terms import overlap, plain, terms
from handover_tui.judge.protocol import Authority, Fate, Judge, Label, Statement
from handover_tui.record.draft import Draft, DraftEntry, Item
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

OFFLINE = OfflineJudge()
_DUPLICATE = 0.8


class Trace(NamedTuple):
    fate: Fate
    why: str = ""
    by: Authority = "offline"
    places: tuple[int, ...] = ()
    """The positions of the passages that carry or change the statement."""
    text: str = ""
    """Their words."""
    ref: str = ""

    @property
    def is_carried(self) -> bool:
        return self.fate in ("kept", "reworded")

    @property
    def is_altered(self) -> bool:
        return self.fate in ("weakened", "reversed", "changed")


def trace(statements: Sequence[Statement], passages: Sequence[Passage], judge: Judge) -> list[Trace]:
    """One trace for each statement, from one call of the judge."""
    traces = []
    for relation in judge.relate(statements, passages) if statements else ():
        evidence = [passages[place] for place in relation.evidence]
        text, ref = " ".join(one.text for one in evidence), evidence[0].ref if evidence else ""
        traces.append(Trace(relation.fate, relation.why, relation.by, relation.evidence, text, ref))
    return traces


def difference(old: str, new: str) -> Trace:
    """How the words of `new` differ from `old`, where it is known to be a version of it."""
    change = compare(old, new)
    return Trace(change.fate, change.why, text=new)


def duplicates(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (earlier, later) that say the same. Each text is the later of at most one pair.

    It runs after every edit, so no model is asked.
    """
    firsts: dict[str, int] = {}
    alike: defaultdict[frozenset[str], list[int]] = defaultdict(list)
    pairs = []
    for at, text in enumerate(texts):
        first = firsts.setdefault(plain(text), at)
        if first == at:
            alike[signature(text)].append(at)
        else:
            pairs.append((first, at))
    for group in (group for group in alike.values() if len(group) > 1):
        earlier = [Passage(texts[at], block=at) for at in group]
        later = [Statement(texts[at], among=range(place)) for place, at in enumerate(group)]
        for at, found in zip(group, trace(later, earlier, OFFLINE), strict=True):
            if found.is_carried and _adds_little(texts[at], found.text):
                pairs.append((group[found.places[0]], at))
    return sorted(pairs, key=lambda pair: pair[1])


def _adds_little(first: str, second: str) -> bool:
    """One word in place of another makes a different rule, however long the rest is."""
    ours, theirs = frozenset(terms(first)), frozenset(terms(second))
    within = ours <= theirs or theirs <= ours
    return within and overlap(ours, theirs) >= _DUPLICATE and not compare(second, first).is_loss


def label_of(item: Item) -> Label | None:
    if isinstance(item, DraftEntry):
        return "promise" if item.is_promise else item.kind
    roles: dict[str | None, Label] = {
        "next_action": "next_action",
        "test_state": "test_state",
        "status": "status",
    }
    return roles.get(item.role, "background")


def passages_of_draft(draft: Draft) -> list[tuple[Passage, Item | None]]:
    """Every sentence of a draft, with its item. An entry stands under its kind, as under a heading."""
    found: list[tuple[Passage, Item | None]] = []
    blocks: dict[object, int] = {}
    for number, item in enumerate(draft.items):
        texts, headings = [item.text], tuple[str, ...]()
        if isinstance(item, DraftEntry):
            if not item.active:
                continue
            texts, headings = [item.text, item.rationale or ""], ((item.kind or "").replace("_", " "),)
        # Items that came from one place are read together.
        block = blocks.setdefault(item.ref if ":" in item.ref else number, len(blocks))
        said = [sentence for text in texts for sentence in sentences(text)]
        found += [(Passage(text, item.ref, block=block, headings=headings), item) for text in said]
    for block, text in enumerate((draft.task.goal, draft.task.scoring_rule), len(blocks)):
        found += [(Passage(sentence, "task", block=block), None) for sentence in sentences(text)]
    return sorted(found, key=lambda pair: pair[0].block)
