"""Where statements are in another text, and what became of them.

The audit, chains, `--prior`, duplicates and goals all ask here, so that they agree.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

from handover_tui.compare.findings import Quote
from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.offline.changes import compare, replaced_figure
from handover_tui.judge.offline.force import signature
from handover_tui.judge.offline.terms import overlap, plain, terms
from handover_tui.judge.protocol import Authority, Fate, Judge, Label, Relation, Role, Statement
from handover_tui.record.draft import Draft, DraftEntry, Item
from handover_tui.record.vocabulary import NOTE, UNSPECIFIED, Kind
from handover_tui.text.markup import without_bold
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

OFFLINE = OfflineJudge()
_DUPLICATE = 0.8
_NEIGHBOURS = 12
_LONG = 1_000
_LABELS: dict[str, Label] = {label: label for label in (*get_args(Kind), *get_args(Role))}


Written = Sequence[tuple[Passage, Item | None]]
"""A handoff's passages, each with its item, if it has one."""


class Trace(NamedTuple):
    fate: Fate
    why: str = ""
    by: Authority = "offline"
    places: tuple[int, ...] = ()
    """The positions of the passages that carry or change the statement."""
    text: str = ""
    """Their words."""
    ref: str = ""
    quotes: tuple[Quote, ...] = ()
    """The same passages, each with its speaker and place."""

    @property
    def is_carried(self) -> bool:
        return self.fate in ("kept", "reworded")

    @property
    def is_altered(self) -> bool:
        return self.fate in ("weakened", "reversed", "changed")

    def revises(self, statement: str) -> bool:
        """A rule on the orders table does not revise the same rule on the billing table: both may stand."""
        if self.fate == "changed" and self.by == "offline":
            return bool(replaced_figure(statement, self.text))
        return self.is_altered


def trace(statements: Sequence[Statement], passages: Sequence[Passage], judge: Judge) -> list[Trace]:
    """One trace for each statement, from at most one call of the judge."""
    relations = judge.relate(statements, passages) if statements else []
    return [_as_trace(relation, passages) for relation in relations]


def _as_trace(relation: Relation, passages: Sequence[Passage]) -> Trace:
    evidence = [passages[place] for place in relation.evidence]
    quotes = tuple(Quote(speaker_of(passage), passage.text, passage.ref) for passage in evidence)
    # The nearest passages of an unsure statement may lie anywhere, and are no one text.
    read = [one for one in evidence if relation.fate != "unsure" or one.block == evidence[0].block]
    text, ref = " ".join(one.text for one in read), evidence[0].ref if evidence else ""
    return Trace(relation.fate, relation.why, relation.by, relation.evidence, text, ref, quotes)


def speaker_of(passage: Passage) -> str:
    return "summary" if passage.said_as == "summary" else passage.speaker


def difference(old: str, new: str) -> Trace:
    """How the words of `new` differ from `old`, where it is known to be a version of it."""
    change = compare(old, new)
    return Trace(change.fate, change.why, text=new)


def duplicates(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (earlier, later) that say the same. Each text is the later of at most one pair.

    It runs after every edit, so no model is asked.
    """
    firsts: dict[str, int] = {}
    origins = {at: firsts.setdefault(plain(text), at) for at, text in enumerate(texts)}
    pairs = {later: earlier for later, earlier in origins.items() if earlier != later}
    for earlier, later in sorted(_nested({at: frozenset(terms(texts[at])) for at in firsts.values()})):
        if later not in pairs and _says_the_same(texts[earlier], texts[later]):
            pairs[later] = earlier
    return [(earlier, later) for later, earlier in sorted(pairs.items())]


def _nested(sets: dict[int, frozenset[str]]) -> set[tuple[int, int]]:
    """The pairs of which one has all the other's terms, and few more.

    One word in place of another makes a different rule, however long the rest is.
    """
    holders = defaultdict[str, list[int]](list)
    for at, held in sets.items():
        for term in held:
            holders[term].append(at)
    pairs = set()
    for at, held in sets.items():
        rarest = min((holders[term] for term in sorted(held)), key=len, default=[])
        start = max(0, bisect_left(rarest, at) - _NEIGHBOURS)
        for other in rarest[start : start + 2 * _NEIGHBOURS]:
            if other != at and held <= sets[other] and overlap(held, sets[other]) >= _DUPLICATE:
                pairs.add((min(at, other), max(at, other)))
    return pairs


def _says_the_same(earlier: str, later: str) -> bool:
    if signature(earlier) != signature(later) or compare(earlier, later).is_loss:
        return False
    return trace([Statement(later)], [Passage(earlier)], OFFLINE)[0].is_carried


def label_of(item: Item | None) -> Label:
    if isinstance(item, DraftEntry):
        return "promise" if item.is_promise else item.kind or _LABELS.get(item.guess, "background")
    return _LABELS.get(item.role or "", "background") if item else "background"


def in_full(entries: Iterable[DraftEntry], passages: Sequence[Passage]) -> Iterator[DraftEntry]:
    """A reader cuts a very long sentence, and may take only some pieces. What can be lost is all of it."""
    joined: set[int] = set()
    for entry in entries:
        places = [place for place in entry.passages if place < len(passages)]
        if places and joined.issuperset(places):
            continue
        if places and len(entry.statement) >= _LONG:
            while places[-1] + 1 < len(passages) and _runs_on(passages[places[-1]], passages[places[-1] + 1]):
                places.append(places[-1] + 1)
                joined.add(places[-1])
            whole = without_bold(" ".join(passages[place].text for place in places))
            entry = entry.but(statement=whole) if len(whole) > len(entry.statement) else entry
        yield entry


def _runs_on(passage: Passage, following: Passage) -> bool:
    is_cut = len(passage.text) >= _LONG and len(sentences(f"{passage.text[-40:]} {following.text[:1]}")) == 1
    return is_cut and passage.block == following.block


def passages_of_draft(draft: Draft) -> Written:
    """Every passage that the next reader gets."""
    found = _passages_of_note(draft)
    blocks: dict[object, int] = {}
    first = max((passage.block + 1 for passage, _ in found), default=0)
    for number, item in enumerate(draft.items):
        texts, headings = [item.text], tuple[str, ...]()
        if isinstance(item, DraftEntry):
            # An entry stands under its kind, as under a heading.
            texts, headings = [item.text, item.rationale or ""], ((item.kind or "").replace("_", " "),)
            if not item.active:
                continue
        elif item.role == NOTE:
            continue
        if item.in_note and first:
            continue
        # Items that came from one place are read together.
        block = blocks.setdefault(item.ref if ":" in item.ref else number, first + len(blocks))
        said = [sentence for text in texts for sentence in sentences(text)]
        found += [(Passage(text, item.ref, block=block, headings=headings), item) for text in said]
    known = {UNSPECIFIED, *(passage.text for passage, _ in found)}
    for block, text in enumerate((draft.task.goal, draft.task.scoring_rule), first + len(blocks)):
        found += [(Passage(one, "task", block=block), None) for one in sentences(text) if one not in known]
    return sorted(found, key=lambda pair: pair[0].block)


def _passages_of_note(draft: Draft) -> list[tuple[Passage, Item | None]]:
    sections = [item for item in draft.observations if item.role == NOTE]
    if not sections:
        return []
    from handover_tui.sources.markdown import note_passages

    name = sections[0].ref.rpartition(":")[0] or sections[0].ref
    passages = note_passages("".join(section.content for section in sections), name)
    owners: dict[int, Item] = {
        place: item for item in draft.items[::-1] if item.in_note for place in item.passages
    }
    by_words = {plain(one): item for item in draft.items if item.in_note for one in sentences(item.text)}
    found = []
    for place, passage in enumerate(passages):
        # The positions are those of the note as it was read, which an edit may have moved.
        owner, words = owners.get(place), plain(passage.text)
        is_own = owner is not None and (words in plain(owner.text) or plain(owner.text) in words)
        found.append((passage, owner if is_own else by_words.get(words)))
    return found
