"""The goal, rules and decisions in what the human typed to an agent."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from handover_tui.judge.offline.cues import classify, is_question, own_cue
from handover_tui.judge.offline.phrases import LONGEST_SENTENCE
from handover_tui.sources.extraction import log_cues as cues
from handover_tui.sources.items import Items, clipped, ends_of, items_under, sentences
from handover_tui.sources.readers.base import gist, string
from handover_tui.sources.turns import Turn

# When there is not room for all, the lowest rank goes first, and the oldest within it.
_HARD, _CHOSEN, _STATED, _REQUESTED, _DECLINED, _PASTED = range(6, 0, -1)
_MOST_OF_RANK = {_REQUESTED: 24, _DECLINED: 6, _PASTED: 4}
NOT_CHOSEN = "offered and not chosen"
_TERSE = 8
"""A reply of so few words makes no sense without what it replies to."""
_LONGEST_GOAL = 600
_LONGEST_TYPED = 1500
_MOST_READ = 400_000
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_PASTED_LINE = re.compile(
    r"[>$❯⎿│|⏺{}]|at \S+ ?\(|File \"|\d{4}-\d\d-\d\d[T ]\d|\S{1,200}:\d{1,6}:|"
    r"\w{0,40}(?:Error|error|ERROR|panic|fatal):"
)
_MARKED_UP = re.compile(r"^(?:#{1,4} |---|\|)|\*\*", re.MULTILINE)


class Found(NamedTuple):
    rank: int
    kind: str | None
    statement: str
    ref: str
    why: str
    rationale: str = ""

    @property
    def cost(self) -> int:
        """Roughly its bytes in a record."""
        return len(f"{self.statement}{self.ref}{self.rationale}".encode()) + 130


def is_substantial(text: str) -> bool:
    if text.startswith("/") and "/" not in (command := text[1:80].split(" ")[0]):
        return command not in cues.HOUSEKEEPING
    return bool(text) and not text.startswith("!") and not (len(text) < 80 and cues.CHORE(text))


def goal_of(said: list[Turn]) -> Turn | None:
    prompts = [turn for turn in said if turn.kind == "message"]
    fallback = (turn for turn in prompts if not turn.text.startswith(("/", "!")))
    return next((turn for turn in prompts if is_substantial(turn.text)), None) or next(fallback, None)


def opening(text: str, most: int = _LONGEST_GOAL) -> str:
    """The whole of a short message; of a long one, the first sentences that are not pasted output."""
    if len(text) <= most:
        return text
    kept = ""
    for sentence in sentences(_prose(text[: most * 20]) or text[: most * 20]):
        if len(kept) + len(sentence) > most:
            return kept or clipped(sentence, most)
        kept = f"{kept}\n{sentence}".lstrip()
    return kept


def add_human(
    items: Items, said: list[Turn], goal: Turn | None, extra: Mapping[str, list[str]], most: int, room: int
) -> int:
    """Add at most `most` entries in `room` bytes. Returns how many more there were."""
    found: dict[str, Found] = {}
    for turn in _readable(said):
        for each in _found_in(turn, turn is goal, extra):
            found.setdefault(f"{each.statement.lower()}\n{each.rationale}", each)
    kept: set[Found] = set()
    counts = dict.fromkeys(range(_HARD + 1), 0)
    for each in reversed(sorted(found.values(), key=lambda each: each.rank)):
        counts[each.rank] += 1
        if len(kept) < most and each.cost <= room and counts[each.rank] <= _MOST_OF_RANK.get(each.rank, most):
            kept.add(each)
            room -= each.cost
    for each in found.values():
        if each in kept:
            items.entry(
                each.kind,
                each.statement,
                each.ref,
                each.why,
                rationale=each.rationale,
                blocking=each.rank == _HARD,
            )
    if len(said) > 1 or (said and len(said[0].text) > _LONGEST_GOAL):
        words = "\n\n".join(f"[{turn.ref}] {ends_of(turn.text, 6000)}" for turn in said[-2000:] if turn.text)
        items.background(f"Everything the human said:\n\n{ends_of(words, 200_000)}", said[0].ref)
    return sum(each.rank >= _STATED and each not in kept for each in found.values())


def _readable(said: list[Turn]) -> Iterator[Turn]:
    """Each wording once: a loop can send one prompt thousands of times."""
    seen = set()
    for turn in said:
        key = (turn.text, string(turn.arguments.get("question")))
        if key not in seen:
            seen.add(key)
            yield turn


def _prose(text: str) -> str:
    lines = _CODE.sub("\n", text).split("\n")
    return "\n".join(line for line in lines if not _PASTED_LINE.match(line.lstrip())).strip()


def _found_in(turn: Turn, is_goal: bool, extra: Mapping[str, list[str]]) -> Iterator[Found]:
    if turn.kind == "answer":
        yield from _answer(turn, extra)
    elif turn.kind == "refusal" and not turn.text:
        if turn.tool not in ("", "AskUserQuestion", "ExitPlanMode"):
            call = f"{turn.tool} {clipped(gist(turn.arguments), 120)}"
            yield Found(
                _DECLINED, "rejected_option", call, turn.ref, "a refused call", "the human refused it"
            )
    elif is_substantial(turn.text):
        yield from _message(turn, is_goal, extra)


def _message(turn: Turn, is_goal: bool, extra: Mapping[str, list[str]]) -> Iterator[Found]:
    typed, pasted = _typed_and_pasted(_prose(turn.text[:_MOST_READ]))
    goal = opening(turn.text) if is_goal else ""
    least = _HARD if "\n" not in goal and len(list(sentences(goal))) == 1 else _CHOSEN
    rest = []
    listed = _listed_rules(typed)
    for sentence in sentences(typed):
        if cues.RULES_FOLLOW(sentence):
            continue
        found = _sentence(sentence, turn.ref, extra)
        if sentence in listed and not (found and found.rank == _HARD):
            found = Found(
                _HARD, "constraint", clipped(sentence, LONGEST_SENTENCE), turn.ref, "in a list of rules"
            )
        if not is_goal and (context := _replied_to(turn, sentence)):
            found = found or Found(
                _STATED, "decision", clipped(sentence, LONGEST_SENTENCE), turn.ref, "a reply"
            )
            if typed.startswith(sentence) and len(sentence.split()) <= _TERSE:
                found = found._replace(rationale=context)
        if found is None:
            rest.append(sentence)
        elif found.rank >= least or sentence not in goal:
            yield found._replace(why=found.why + ", while refusing a call" * (turn.kind == "refusal"))
    if not is_goal and any(_is_statement(each) or (cues.ASKING(each) and len(each) > 24) for each in rest):
        yield Found(_REQUESTED, "goal", opening(" ".join(rest), 400), turn.ref, "a later request")
    for sentence in sentences(pasted):
        cue = classify(sentence, extra) if len(sentence) <= LONGEST_SENTENCE else None
        if cue and cue.hard:
            yield Found(_PASTED, None, sentence, turn.ref, f"{cue.why}, in text that may have been pasted")


def _listed_rules(text: str) -> set[str]:
    return {sentence for item in items_under(cues.RULES_FOLLOW, text) for sentence in sentences(item)}


def _replied_to(turn: Turn, sentence: str) -> str:
    """The refused call or the agent's question, if the sentence settles it."""
    if is_question(sentence) or not is_substantial(sentence) or sentence.startswith("/"):
        return ""
    if turn.kind == "refusal":
        if not _is_statement(sentence) and sentence != turn.text:
            return ""
        return f"refusing {clipped(f'{turn.tool} {gist(turn.arguments)}', 60) or 'a call'}"
    question = string(turn.arguments.get("question"))
    return f"asked: {question}" if question and len(turn.text[:400].split()) <= _TERSE else ""


def _typed_and_pasted(text: str) -> tuple[str, str]:
    """A long, formatted middle between a few plain words is somebody else's text."""
    if len(text) <= _LONGEST_TYPED:
        return text, ""
    first, _, rest = text.partition("\n\n")
    if len(first) > _LONGEST_TYPED:
        first, _, rest = text.partition("\n")
    if not (first.rstrip().endswith(":") or _MARKED_UP.search(rest, 0, 4000)) or first.startswith("#"):
        return text[: _LONGEST_TYPED * 4], text[_LONGEST_TYPED * 4 : 30_000]
    middle, _, last = rest.rpartition("\n\n")
    if len(last) > 400 or _MARKED_UP.search(last):
        middle, last = rest, ""
    return f"{first[:_LONGEST_TYPED]}\n{last}", middle[:30_000]


def _is_statement(sentence: str) -> bool:
    words = len(sentence.split())
    introduces = sentence.endswith(":") and words < 7  # "Here is the output:"
    return words > 3 and not introduces and not is_question(sentence) and is_substantial(sentence)


def _sentence(sentence: str, ref: str, extra: Mapping[str, list[str]]) -> Found | None:
    statement = clipped(sentence, LONGEST_SENTENCE)
    if len(sentence) < 8 or not is_substantial(sentence) or cues.HEARSAY(sentence):
        return None
    if own := own_cue(statement, extra):
        return Found(_HARD if own.hard else _CHOSEN, own.kind, statement, ref, own.why)
    question = is_question(sentence)
    if question and not cues.ASKING(sentence):
        return None
    cue = classify(statement)
    if cue and cue.hard:
        return Found(_HARD, cue.kind, statement, ref, cue.why)
    if phrase := cues.PROHIBITION(sentence):
        # "Can we … but not …?" asks for one thing and limits it; as a whole it forbids nothing.
        kind, rank = ("constraint", _CHOSEN) if question else ("prohibition", _HARD)
        return Found(rank, kind, statement, ref, f'cue "{phrase}"')
    if phrase := cues.STANDING(sentence):
        return Found(_CHOSEN, "constraint", statement, ref, f'cue "{phrase}"')
    if cue and cue.kind:
        return Found(_STATED, cue.kind, statement, ref, cue.why)
    for kind, phrases in (("decision", cues.DECISION), ("constraint", cues.REQUIREMENT)):
        if phrase := phrases(sentence):
            return Found(_STATED, kind, statement, ref, f'cue "{phrase}"')
    return None


def _answer(turn: Turn, extra: Mapping[str, list[str]]) -> Iterator[Found]:
    asked = f"asked: {clipped(string(turn.arguments.get('question')), 200)}"
    declined = [string(label) for label in turn.arguments.get("declined", ())]
    if declined or (len(turn.text) < 80 and not is_question(turn.text)):
        yield Found(_CHOSEN, "decision", clipped(turn.text, 400), turn.ref, "the human's answer", asked)
        if labels := clipped("; ".join(label for label in declined if label), 300):
            because = f"the human chose: {clipped(turn.text, 120)}"
            yield Found(_DECLINED, "rejected_option", labels, turn.ref, NOT_CHOSEN, because)
        return
    for sentence in sentences(_prose(turn.text[:6000])):
        if found := _sentence(sentence, turn.ref, extra):
            reason = asked if found.kind == "decision" else ""
            yield found._replace(
                rank=max(found.rank, _CHOSEN), why=f"{found.why}, in an answer", rationale=reason
            )
        elif _is_statement(sentence):
            statement = clipped(sentence, LONGEST_SENTENCE)
            yield Found(_CHOSEN, "decision", statement, turn.ref, "the human's answer", asked)
        asked = clipped(asked, 70)  # Once in full is enough.
