"""A draft from a support chat: its passages and their verdicts, with the best of each kind first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from handover_tui.judge.offline.negation import NEGATION as NEGATION
from handover_tui.judge.offline.shortening import GAP as GAP
from handover_tui.judge.offline.shortening import by_clauses, count_words, opening, qualified, untagged
from handover_tui.judge.offline.support import can_read
from handover_tui.judge.offline.support.calls import is_transfer
from handover_tui.judge.offline.support.chat import after_pleasantry as after_pleasantry
from handover_tui.judge.offline.terms import overlap, terms
from handover_tui.judge.protocol import Label, Verdict
from handover_tui.outputs.note_items import ASSURANCE_PREFIX, NO_GOAL, NOW, Heading, item_for, quoted
from handover_tui.record.draft import (
    Draft,
    DraftEntry,
    DraftObservation,
    DraftTask,
    IdMaker,
    Item,
    ReviewLog,
    SupportCase,
)
from handover_tui.record.vocabulary import BACKGROUND, KINDS, PROMISE_PREFIX
from handover_tui.sources.items import clipped, ends_of
from handover_tui.sources.readers.base import Reading
from handover_tui.sources.source import Drafted, Request
from handover_tui.sources.support import calls
from handover_tui.sources.support.conversation import (
    LONGEST_TURN,
    MOST_PASSAGES,
    chat_passages,
    reopened_at,
    without_secrets,
)
from handover_tui.sources.support.ids import customer_name, key_ids
from handover_tui.sources.support.quotes import Quote, closed, in_turn_order, quote_at, speaker_of
from handover_tui.sources.support.transfer import (
    attempted,
    confirms,
    contradiction,
    read_transfer,
    unheard_figures,
)
from handover_tui.sources.turns import Turn
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.passages import Outcome, Passage

_PROMISED_WORDS, _ASSURED_WORDS = 44, 28
"""The note never shortens a promise, so only this many words are marked as such; fewer without figures."""
_MOST_OF_A_KIND = 16
_ANSWER_WORDS = 12


def draft_support(turns: list[Turn], reading: Reading, request: Request) -> Drafted:
    if not any(turn.speaker != "machine" for turn in turns):
        raise HandoverError(f"{request.name} holds no messages: give the whole conversation")
    if any(turn.kind == "message" and len(turn.text) > LONGEST_TURN for turn in turns):
        reading.unread.append(f"a message was read only up to {LONGEST_TURN:,} characters")
    warnings = [*reading.notices, *reading.unread]
    given, (turns, reading.secrets) = turns, without_secrets(turns)
    if redacted := sum(old.text != new.text for old, new in zip(given, turns, strict=True)):
        reading.notices.append(f"redacted PINs, passwords or other secrets in {counted(redacted, 'turn')}")
    passages = chat_passages(turns)
    start = reopened_at(turns)
    current = [at for at, passage in enumerate(passages) if passage.block >= start]
    if start:
        warnings.append("reopened: this covers only what followed the last resolution")
    if len(current) > MOST_PASSAGES:
        current[MOST_PASSAGES // 4 : -3 * MOST_PASSAGES // 4] = []
        reading.unread.append("the middle of this very long chat was not read")
        warnings.append(reading.unread[-1])
    shown = [passages[at] for at in current]
    verdicts = [Verdict(holds=False, why="not part of the current case")] * len(passages)
    for at, verdict in zip(current, request.judge.label(shown, "support"), strict=True):
        verdicts[at] = _placed(verdict, current)
    if not request.judge.is_model and not can_read(shown):
        warnings.append("not in English, so quoted by position only: --judge reads any language")
    builder = _Builder(turns[start:], start, passages, verdicts, warnings)
    return Drafted(builder.draft(reading, request), passages, verdicts)


def _placed(verdict: Verdict, positions: list[int]) -> Verdict:
    """With its positions counted among all passages, and not among those that the judge saw."""
    if positions[-1] == len(positions) - 1:
        return verdict
    return replace(
        verdict,
        context=tuple(positions[at] for at in verdict.context),
        continues=None if verdict.continues is None else positions[verdict.continues],
        contradicts=None if verdict.contradicts is None else positions[verdict.contradicts],
    )


def item_under(
    heading: Heading, positions: Sequence[int], passages: Sequence[Passage], taken: Iterable[str | None] = ()
) -> Item:
    """The item that quotes these passages under a heading, for a reviewer who put them there."""
    first = passages[positions[0]]
    text, who = " ".join(clipped(passages[at].text, 2000) for at in positions), speaker_of(first)
    if (heading, who) in ((Heading.PROMISED, "agent"), (Heading.SUMMARY, "bot"), (Heading.GOAL, "customer")):
        item = item_for(heading, text, first.ref, taken=taken)
    elif heading == Heading.TRIED:
        item = item_for(heading, text, first.ref, reason=who, taken=taken)
    else:
        item = item_for(heading, quoted(text, who), first.ref, taken=taken)
    return item.but(passages=list(positions), by="person")


class _Claim(NamedTuple):
    """Words of the bot's that a tool result does not bear out."""

    at: int
    lead: str
    text: str


class _Builder:
    def __init__(
        self,
        turns: list[Turn],
        start: int,
        passages: list[Passage],
        verdicts: list[Verdict],
        warnings: list[str],
    ) -> None:
        self.turns, self.start, self.passages, self.verdicts, self.warnings = (
            turns,
            start,
            passages,
            verdicts,
            warnings,
        )
        self.items: list[Item] = []
        self.ids = IdMaker(())
        self.promised_words = 0
        self.claims: dict[int, list[_Claim]] = {}
        """By the position of the result."""
        self.parts: dict[int, list[int]] = {}
        self.labelled: dict[Label, list[int]] = {}
        for at, verdict in enumerate(verdicts):
            if verdict.continues is not None and passages[verdict.continues].block == passages[at].block:
                self.parts.setdefault(verdict.continues, []).append(at)
            else:
                self.labelled.setdefault(verdict.label, []).append(at)
        transfers = [
            at
            for at, passage in enumerate(passages)
            if passage.form == "call" and passage.block >= start
            if verdicts[at].label == "escalation" or is_transfer(passage.tool)
        ]
        self.transfer_at = transfers[-1] if transfers else None
        self.transfer = read_transfer(self._turn(transfers[-1]) if transfers else None)
        self.all_results = self._results()
        self.results = calls.standing(self.all_results)

    def _turn(self, at: int) -> Turn:
        return self.turns[self.passages[at].block - self.start]

    def _results(self) -> list[calls.Result]:
        """The judge reads each result, but no verdict makes a success of one that states its failure."""
        by_customer = {turn.tool for turn in self.turns if turn.kind == "call" and turn.speaker == "human"}
        transfer_tool = "" if self.transfer_at is None else self.passages[self.transfer_at].tool
        results = []
        for at, (passage, verdict) in enumerate(zip(self.passages, self.verdicts, strict=True)):
            is_result = passage.form == "result" or (passage.form == "call" and verdict.label == "open_issue")
            if not (is_result and passage.tool and passage.block >= self.start):
                continue
            turn = self._turn(at)
            changes = (
                verdict.label in ("status", "open_issue") or verdict.blocking
            ) and passage.tool != transfer_tool
            outcome: Outcome = "unknown" if verdict.label == "open_issue" else "done"
            if (
                turn.failed
                or verdict.label == "error"
                or (changes and turn.kind == "result" and calls.stated_failure(turn))
            ):
                outcome = "failed"
            if outcome == "failed" or passage.tool != transfer_tool:
                by_word = verdict.by == "offline" and verdict.confidence < 1
                results.append(calls.Result(turn, at, changes, outcome, passage.tool in by_customer, by_word))
        return results

    def _quotes(self, *labels: Label) -> list[Quote]:
        """The spoken passages with these labels, the most certain first, and of equals the latest."""
        found = [at for label in labels for at in self.labelled.get(label, []) if self._is_spoken(at)]
        found.sort(key=lambda at: (-self.verdicts[at].confidence, -at))
        return [self._quote(at) for at in found[:_MOST_OF_A_KIND]]

    def _is_spoken(self, at: int) -> bool:
        passage = self.passages[at]
        if (
            passage.form == "field"
        ):  # A form's fields have their headings already, and other calls' are no speech.
            return (
                self.transfer_at is not None
                and passage.block == self.passages[self.transfer_at].block
                and not self.transfer.is_form
            )
        return passage.form != "call" and not (passage.form == "result" and passage.tool)

    def _quote(self, at: int) -> Quote:
        verdict = self.verdicts[at]
        context = [
            self.passages[each] for each in sorted(verdict.context) if each < at and self._is_spoken(each)
        ]
        return quote_at(at, self.passages, verdict, self.parts.get(at, []), context)

    def _add(
        self, heading: Heading, text: str, at: int, why: str = "", reason: str = "", **fields: object
    ) -> None:
        verdict = self.verdicts[at]
        item = item_for(heading, text, self.passages[at].ref, reason=reason)
        if isinstance(item, DraftEntry):
            fields = {"state": "suggested", **fields}
        positions = [at, *self.parts.get(at, [])]
        self.items.append(
            item.but(
                why=why or verdict.why,
                passages=positions,
                by=verdict.by,
                confidence=verdict.confidence,
                **fields,
            )
        )

    def draft(self, reading: Reading, request: Request) -> Draft:
        goal, wanted, why = self._goal(reading, request)
        self._summary()
        self._status()
        self._promises()
        self._tried()
        self._offers()
        self._next(goal)
        self._form()
        self._unsettled()
        self._escalation()
        for quote in self._quotes("open_issue"):
            self._add(Heading.OPEN, quote.attributed(), quote.at)
        self._remarks()
        customer = self._ids(reading)
        self._sources(reading, request)
        ticket = clipped(reading.session, 80)
        task_id = ticket if len(ticket) > 3 else "-".join(filter(None, [request.stem, reading.picked]))
        case = SupportCase(customer=customer, ticket=ticket, request=wanted)
        review = ReviewLog(goal_why=why, support=case, warnings=list(dict.fromkeys(self.warnings)))
        return Draft(
            task=DraftTask(task_id=task_id, goal=goal), budget=request.budget, review=review
        ).with_items(self.items)

    def _goal(self, reading: Reading, request: Request) -> tuple[str, str, str]:
        """The opening problem with the current request; the request alone; and where they are from."""
        first = [quote for quote in self._quotes("goal") if quote.passage.speaker == "human"][:4]
        texts = [quote.text for quote in sorted(first, key=lambda quote: quote.at)]
        problem = " ".join([*map(closed, texts[:-1]), *texts[-1:]])
        if now := self._requests()[:1]:
            goal = closed(problem) + NOW + now[0].text if problem else now[0].text
            return goal, now[0].text, f"the customer's words, at {(first or now)[0].passage.ref}"
        if problem:
            return problem, problem, f"the customer's words, at {first[0].passage.ref}"
        self.warnings.append("no request was found in the customer's words")
        goal = clipped(reading.title, 200) or NO_GOAL
        return goal, "", "no request was found"

    def _requests(self) -> list[Quote]:
        return [
            quote
            for quote in self._quotes("request")
            if quote.passage.speaker == "human" and quote.verdict.holds
        ]

    def _belied_by(self, at: int, text: str) -> calls.Result | None:
        named = self.verdicts[at].contradicts
        earlier = [result for result in self.results if result.at < at]
        return next((each for each in earlier if each.at == named), None) or contradiction(text, earlier)

    def _flag(self, lead: str, claim: str, result: calls.Result, at: int) -> None:
        self.claims.setdefault(result.at, []).append(_Claim(at, lead, claim))

    def _unsettled(self) -> None:
        """One line for each call whose outcome is unknown, or is not what the bot says."""
        unknown = {calls.attempt(result): result for result in self.results if result.outcome == "unknown"}
        latest = {result.at for result in list(unknown.values())[-3:]}
        start = len(self.items)
        for result in self.results:
            claims = sorted(self.claims.get(result.at, []))
            if not claims and result.at not in latest:
                continue
            told: dict[str, list[str]] = {}
            for claim in claims:
                told.setdefault(claim.lead, []).append(closed(claim.text))
            said = " and ".join(f"{lead} {quoted(' '.join(texts[:2]))}" for lead, texts in told.items())
            if result.outcome == "unknown":
                text = calls.unknown_outcome(result)
                text = f"{untagged(text)}, but {said}" if said else text
                self.warnings.append("a call's outcome is unknown")
            else:
                fate = "failed, but" if result.outcome == "failed" else "disagrees with what"
                text = f"{calls.attempt(result)} {fate} {said}"
                self.warnings.append("a tool contradicts the bot")
            why = "a tool result does not bear it out" if claims else ""
            self._add(Heading.OPEN, text, claims[0].at if claims else result.at, why, blocking=True)
        self.items = self.items[start:] + self.items[:start]

    def _summary(self) -> None:
        if self.transfer_at is None or not self.transfer.summary:
            return
        block = self.passages[self.transfer_at].block
        fields = [
            at
            for at in range(self.transfer_at, len(self.passages))
            if self.passages[at].block == block and self.passages[at].form == "field"
        ]
        own = [at for at in fields if self.passages[at].text in self.transfer.summary]
        self._add(
            Heading.SUMMARY,
            ends_of(self.transfer.summary, 6000),
            self.transfer_at,
            "the bot's transfer summary",
        )
        self.items[-1] = self.items[-1].but(passages=own or [self.transfer_at])
        for at in own:
            text = self.passages[at].text
            if result := self._belied_by(at, text):
                # The summary stands above it, so its first words will do to find the claim.
                self._flag("the summary says", text if qualified(text) else opening(text, 10), result, at)
        if unheard := unheard_figures(self.transfer.summary, self._heard()):
            self._add(
                Heading.OPEN,
                f"Only the summary mentions {', '.join(unheard[:3])}",
                self.transfer_at,
                "it is in no turn or result",
            )

    def _heard(self) -> str:
        return "\n".join(turn.text for turn in self.turns if turn.kind != "call")

    def _status(self) -> None:
        for fact in calls.done(self.results, self._heard())[:_MOST_OF_A_KIND]:
            self._add(Heading.STATUS, fact.text, fact.at)
        for quote in in_turn_order(self._quotes("status")):
            if result := self._belied_by(quote.at, quote.text):
                self._flag("the customer was told", quote.text, result, quote.at)
            elif not quote.verdict.holds:
                self._doubt(quote)
            elif quote.passage.form == "field":
                self._add(Heading.SAID, quote.attributed(), quote.at)
            else:
                self._add(
                    Heading.STATUS,
                    quote.text if quote.passage.form == "result" else quote.attributed(),
                    quote.at,
                )

    def _promises(self) -> None:
        start = len(self.items)
        for quote in sorted(self._quotes("promise"), key=lambda quote: not quote.verdict.blocking):
            if speaker_of(quote.passage) != "agent":  # The customer heard no such promise.
                self._add(Heading.SAID, quote.attributed(), quote.at)
            elif result := self._belied_by(quote.at, quote.text):
                self._flag("the customer was told", quote.text, result, quote.at)
            elif not quote.verdict.holds:
                self._doubt(quote)
            else:
                text = quote.attributed() if quote.answers else quote.text
                self._promise(text, quote.at, quote.verdict.blocking)
        # Those that always appear need no rank, and read best as they were said.
        self.items[start:] = sorted(
            self.items[start:],
            key=lambda item: (
                item.passages if isinstance(item, DraftEntry) and item.is_promise else [len(self.passages)]
            ),
        )

    def _doubt(self, quote: Quote) -> None:
        """What the agent said, with what followed it. The reader can tell whether it still holds."""
        text, later = f"May no longer hold: {quote.attributed()}", quote.verdict.contradicts
        if later is not None and later > quote.at:
            if self._is_spoken(later):
                text += f", then {quoted(self.passages[later].text, speaker_of(self.passages[later]))}"
            for result in (each for each in self.all_results if each.at == later):
                done = calls.done([result], "")
                text += (
                    f", then {untagged(done[0].text)}" if done else f", then {calls.attempt(result)} failed"
                )
        self._add(Heading.OPEN, text, quote.at, blocking=quote.verdict.blocking)

    def _promise(self, text: str, at: int, firm: bool) -> None:
        room = _ASSURED_WORDS if self.promised_words and not firm else _PROMISED_WORDS
        if self.promised_words + count_words(text) <= room:
            self.promised_words += count_words(text)
            self._add(Heading.PROMISED, text, at, id=self.ids.make(PROMISE_PREFIX))
        else:
            self._add(Heading.PROMISED, text, at, id=self.ids.make(ASSURANCE_PREFIX), blocking=False)

    def _tried(self) -> None:
        failed = calls.failures(self.results)[:_MOST_OF_A_KIND]
        for fact in failed:
            self._add(Heading.TRIED, fact.text, fact.at, "the call failed", fact.outcome)
        for quote in self._quotes("rejected_option", "error"):
            if quote.verdict.holds:
                words, who = quote.parts()
                self._add(Heading.TRIED, words, quote.at, reason=who)
        searches = [
            at
            for at in self.labelled.get("rejected_option", [])
            if self.passages[at].form == "result" and self.passages[at].tool
        ]
        for at in searches[-3:][::-1]:
            fact = calls.empty_search(self._turn(at), at)
            self._add(Heading.TRIED, fact.text, at, reason=fact.outcome)

    def _offers(self) -> None:
        offers = [quote for quote in self._quotes("offer") if quote.passage.speaker == "agent"]
        answers = {
            self.verdicts[at].continues: at
            for at in reversed(self.labelled.get("offer", []))
            if self.passages[at].speaker == "human"
        }
        for offer in offers:
            answer = self.passages[answers[offer.at]].text if offer.at in answers else ""
            if count_words(answer) > _ANSWER_WORDS:
                answer = by_clauses(answer)
            said = f"customer: {quoted(answer)}"
            if not offer.verdict.holds:
                is_brief = 0 < count_words(answer) <= _ANSWER_WORDS
                heading, outcome = Heading.TRIED, said if is_brief else "customer declined"
            elif answer and not qualified(answer):
                heading, outcome = Heading.DECISIONS, said
            else:  # "Yes, but" settles nothing.
                heading, outcome = Heading.OPEN, said if answer else "no clear answer"
            self._add(heading, f"Offered: {quoted(offer.text)}", offer.at, reason=outcome)

    def _next(self, goal: str) -> None:
        """Never the goal again, nor anything that a call has done."""
        for quote in [*self._quotes("next_action"), *self._requests()[1:]]:
            repeats = (
                quote.text in goal or overlap(frozenset(terms(quote.text)), frozenset(terms(goal))) > 0.8
            )
            if quote.verdict.holds and not repeats:
                self._add(Heading.NEXT, quote.attributed(), quote.at)

    def _form(self) -> None:
        """The fields of our transfer tool. Each is the bot's word, so it is checked before it is believed."""
        if self.transfer_at is None or not self.transfer.is_form:
            return
        block = self.passages[self.transfer_at].block
        told = " ".join(
            turn.text
            for turn in self.turns
            if turn.kind == "message" and turn.speaker == "agent" and not turn.tool
        )
        promised = [
            frozenset(terms(item.text))
            for item in self.items
            if isinstance(item, DraftEntry) and item.kind == "constraint"
        ]
        for at in range(self.transfer_at + 1, len(self.passages)):
            field = self.passages[at]
            if field.block != block:
                break
            text, name, said = field.text, field.lead_in.lower(), frozenset(terms(field.text))
            if name == "next":
                self._add(Heading.NEXT, quoted(text, "bot"), at, "the bot asks for it")
            elif name == "done" and not confirms(text, self.results):
                if result := self._belied_by(at, text) or attempted(text, self.results):
                    self._flag("the bot lists as done", text, result, at)
                else:
                    self._add(Heading.OPEN, f"The bot lists as done, but no call shows it: {text}", at)
            elif name == "tried" and not attempted(text, self.results):
                self._add(Heading.TRIED, text, at, "the bot lists it", "bot")
            elif name == "promised":
                if unheard_figures(text, told) or len(said & set(terms(told))) < len(said) / 2:
                    self._add(
                        Heading.OPEN,
                        f"The bot lists as promised, but the chat does not show it: {text}",
                        at,
                        blocking=True,
                    )
                elif not any(len(said & each) >= len(said) / 2 for each in promised):
                    self._promise(quoted(text, "bot"), at, firm=True)

    def _escalation(self) -> None:
        quotes = [
            quote
            for quote in self._quotes("escalation")
            if quote.passage.form != "field" or not self.transfer.summary
        ]
        if self.transfer.reason and self.transfer_at is not None:
            self._add(Heading.ESCALATED, quoted(clipped(self.transfer.reason, 300), "bot"), self.transfer_at)
        for quote in quotes[:1]:
            self._add(Heading.ESCALATED, quote.attributed(self._cause(quote.at)), quote.at)
        if quotes or self.transfer.reason or self.transfer_at is None:
            return
        if not self.transfer.summary:  # It says why.
            self._add(Heading.ESCALATED, "by the bot" + self._cause(self.transfer_at), self.transfer_at)

    def _cause(self, at: int) -> str:
        """What went wrong in the turns just before a handover that gives no reason of its own."""
        if self.passages[at].speaker == "human":
            return ""
        since = self.passages[at].block - 3
        if any(
            result.outcome == "failed" and result.at < at and self.passages[result.at].block >= since
            for result in self.results
        ):
            return ", after a failed call"
        refusals = (self.passages[each] for each in self.labelled.get("rejected_option", []) if each < at)
        if any(each.block >= since and each.speaker == "agent" for each in refusals):
            return ", after a refusal"
        return ""

    def _remarks(self) -> None:
        rules = [kind for kind in KINDS if kind not in ("goal", "rejected_option", "open_issue")]
        for quote in self._quotes(*rules):
            if quote.verdict.by == "cues":
                self._add(Heading.DECISIONS, quote.attributed(), quote.at, kind=quote.verdict.label)
            else:
                self._add(Heading.SAID, quote.attributed(), quote.at)
        for quote in in_turn_order(self._quotes("artefact")):
            if quote.verdict.holds and not (
                quote.passage.form == "field" and self._belied_by(quote.at, quote.text)
            ):
                self._add(Heading.SAID, quote.attributed(), quote.at)

    def _ids(self, reading: Reading) -> str:
        """Adds the ids, and gives the customer's name or id."""
        ids = key_ids(self.turns, self.all_results, self.transfer.summary)
        people = [each for each in ids if calls.PERSON_KEY.search(each.name)]
        name = customer_name(self.turns)
        if name:
            ids.insert(len(ids) if people else 0, name)
        for each in ids:
            self.items.append(item_for(Heading.STATE, each.text, each.ref))
        return reading.customer or next((each.value for each in [name, *people] if each), "")

    def _sources(self, reading: Reading, request: Request) -> None:
        session = clipped(reading.session, 80)
        where = request.name if session in request.name else f"{request.name} ({session})"
        if reading.picked and not session:
            where += f" (conversation {reading.picked})"
        self.items.append(item_for(Heading.TRANSCRIPT, where, self.turns[0].ref))
        for turn in [
            turn for turn in self.turns if turn.kind == "message" and turn.speaker == "agent" and turn.tool
        ][-5:]:
            why = "a private note, which the customer did not see"
            self.items.append(
                DraftObservation(
                    content=ends_of(turn.text, 2400), role=BACKGROUND, source_ref=turn.ref, why=why
                )
            )
