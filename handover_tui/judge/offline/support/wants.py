"""What a customer wants: the opening problem, the current request, and what is asked of the next person."""

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.support.calls import action_terms, name_words, reports_action
from handover_tui.judge.offline.support.chat import Chat, Said, is_about_case
from handover_tui.judge.offline.terms import terms

_GOAL_WORDS, _GOAL_WORDS_BESIDE_SUMMARY = 32, 26
_LONG_SUMMARY = 45
"""From this many words, a summary may not fit whole, so its sentences are weighed one by one."""


def _merit(said: Said) -> float:
    text = said.text
    wish = 2 * bool(cues.REQUEST(text)) + 1.5 * bool(cues.ACTION(text)) + 2 * bool(cues.SYMPTOM(text))
    detail = min(len(said.terms), 6) / 3 + 0.5 * bool(said.figures)
    aside = 3 * bool(cues.AFTERTHOUGHT(said.whole)) + 2 * bool(cues.FEELING(text) or cues.IDENTITY(text))
    return wish + detail - aside - max(0, said.length - 25) / 8


def is_vague(said: Said) -> bool:
    """As "I need help with an order" is."""
    if cues.SYMPTOM(said.text):
        return False
    return not said.terms - cues.ANY_CASE or (len(said.terms) == 1 and bool(cues.ASKS_FOR_HELP(said.text)))


def gives_details(chat: Chat, said: Said) -> bool:
    """Whether it only answers the agent's question for a name, a place or a number."""
    if cues.REQUEST(said.text) or cues.SYMPTOM(said.text):
        return False
    return any(cues.ASKS_DETAILS(each.text) for each in chat.prompt(said)[-2:])


def is_beside_check(chat: Chat, said: Said) -> bool:
    """Whether it was said while the agent was checking who the customer is, and asks for no action."""
    checks = any(
        cues.IDENTITY_CHECK(each.text) or cues.ASKS_SECURITY(each.text) for each in chat.prompt(said)
    )
    return checks and not (cues.ACTION(said.text) or cues.WISH(said.text))


def _is_answered(chat: Chat, said: Said) -> bool:
    return said.is_question and not said.figures and not cues.REQUEST(said.text) and is_met(chat, said)


def _first_statement(chat: Chat, about: list[Said]) -> Said | None:
    stated = [
        said for said in about if (said.length > 5 or _merit(said) > 2) and not gives_details(chat, said)
    ]
    # A question that got its answer on the way is not the problem.
    while len(stated) > 1 and stated[1].turn > stated[0].turn and _is_answered(chat, stated[0]):
        del stated[0]
    first = next(iter(stated or about), None)
    if first is None or not is_vague(first):
        return first
    # "I want to change my booking" still beats a later step towards that.
    clear = (said for said in stated if not is_vague(said) and not cues.ACCEPTS(said.whole))
    if cues.ACTION(first.text):
        soon = [said for said in clear if said.turn <= first.turn + 6]
        clear = (
            said
            for said in soon
            if said.turn == first.turn or cues.WISH(said.text) or cues.SYMPTOM(said.text)
        )
    return next(clear, first)


def mark_goal(chat: Chat) -> list[Said]:
    """The opening problem: the best sentences of the customer's first turn that has any."""
    about = [said for said in chat.customer[:200] if is_about_case(said)]
    first = _first_statement(chat, about)
    if first is None:
        return []
    # People send one problem as several short messages.
    replied = next((said.turn for said in chat.agent if said.turn > first.turn), about[-1].turn + 1)
    opening = [
        said
        for said in about
        if first.turn <= said.turn < replied
        and (said is first or not (is_vague(said) or cues.DECLINES(said.whole)))
    ]
    room = _GOAL_WORDS_BESIDE_SUMMARY if sum(said.length for said in chat.summary) > 25 else _GOAL_WORDS
    chosen: list[Said] = []
    for said in sorted(opening, key=lambda said: -_merit(said) - 2 * (said is first)):
        before = chat.previous(said) if said.points_back else None
        needed = [said, before] if before and before in opening and before not in chosen else [said]
        fits = sum(each.length for each in chosen + needed) <= room
        adds = said.within(term for each in chosen for term in each.terms) < 0.7 and (
            _merit(said) > 1 or said is first
        )
        if said not in chosen and (not chosen or (fits and adds)):
            chosen += needed
    told = [
        said
        for said in about[:12]
        if said.turn >= replied and any(cues.ASKS_PROBLEM(each.text) for each in chat.prompt(said))
    ]
    chosen += told[:1]
    # "I didn't do this" says nothing alone, and everything after the sentence before it.
    places = {said.at + 1 for said in chosen}
    denials = [
        said for said in chat.turn_of(first) if said.at in places and not said.terms and said.points_back
    ]
    chosen += [said for said in denials if NEGATION.search(said.text) and said not in chosen]
    chosen.sort(key=lambda said: said.at)
    chat.mark("goal", chosen, "the customer's opening problem")
    return chosen


def is_met(chat: Chat, said: Said) -> bool:
    """Whether a later call, or for want of calls the agent's word, carried the request out."""
    reply = chat.reply(said)
    worked = {result.tool for result in chat.done if result.block > said.turn}
    for result in chat.failed + chat.unsettled:
        if (
            result.block > said.turn
            and result.tool not in worked
            and said.terms.intersection(terms(" ".join(name_words(result.tool))))
        ):
            return False
    for result in chat.done:
        named = said.terms.intersection(terms(" ".join(name_words(result.tool))))
        at_once = reply and result.block < reply[0].turn and not cues.REFUSAL(reply[0].text)
        if result.block > said.turn and (at_once or said.terms & action_terms(result.tool) or len(named) > 1):
            later = [each for each in chat.agent[-20:] if each.turn > result.block]
            return not any(cues.REFUSAL(each.text) and each.repeats(said, 0.4) for each in later)
    if any(
        cue(each.text)
        for each in reply
        for cue in (cues.REFUSAL, cues.UNCERTAIN, cues.HANDS_OVER, cues.DEFERS)
    ):
        return False
    if any(reports_action(each.text) and each.terms & said.terms for each in reply):
        return True
    # A mere question is met by an answer that the customer lets stand.
    if cues.ACTION(said.text) or cues.SYMPTOM(said.text) or not said.is_question:
        return False
    answered = any(len(each.terms) > 1 and not each.is_question for each in reply)
    if answered and reply[-1].turn == chat.agent[-1].turn and cues.REQUEST(said.text):
        return False  # The customer has had no chance to object.
    return answered and not any(cues.WRONG_ANSWER(each.whole) for each in chat.reply(reply[0]))


def _asks(said: Said, known: frozenset[str]) -> bool:
    text = said.text
    if text.endswith(":") or (cues.WANTS_PERSON(text) and not cues.ACTION(text)):
        return False
    if said.passage.listed and said.passage.lead_in and not (cues.WISH(text) or said.is_question):
        return False  # It completes its lead-in.
    if cues.ACCEPTS(said.whole) and said.start == 0 and not cues.ACTION(text):
        return False
    if cues.NEW_PROBLEM(said.whole):
        return len(said.terms) > 1
    if cues.REQUEST(text):
        return len(said.terms) > 1 or bool(cues.ACTION(text))
    if cues.CORRECTS(said.whole):
        return bool(said.figures or said.terms & known or cues.ACTION(text))
    return said.is_question and len(said.terms) > 2


def mark_requests(chat: Chat, goal: list[Said]) -> None:
    """What the customer wants now: the unmet request that is most like the summary or the last call."""
    calls = [each.text for each in chat.passages if each.form == "call" and each.speaker == "agent"]
    summary = " ".join(said.text for said in chat.summary)
    handed = frozenset(terms(summary or "".join(calls[-1:]).replace("_", " ")))
    known = chat.terms_under("goal")
    later = [said for said in chat.customer[-200:] if goal and said.turn > goal[-1].turn]
    withdrawn = [said for said in later if cues.WITHDRAWS(said.whole)][-1:]
    later = [said for said in later if is_about_case(said) and not (withdrawn and said.at < withdrawn[0].at)]
    last_turns = sorted({said.turn for said in later})[-2:]

    def is_current(said: Said) -> bool:
        news = (said.terms - known) & handed
        if len(summary.split()) > 25:  # A full summary would mention it.
            return len(news) > 1 and said.within(handed) >= 0.4
        return len(news) > 1 or said.turn in last_turns or bool(cues.ACTION(said.text))

    def fills_in(said: Said) -> bool:
        """ "I want to report something" is filled in by the words that the bot then passes on."""
        return not summary and len(known) < 4 and len(said.terms) > 2 and said.within(handed) > 0.7

    def merit(said: Said) -> float:
        likeness = 3 * said.within(handed) + min(len(said.terms & handed), 6) / 1.5
        recency = 2 * (said.turn in last_turns) + 3 * (said.turn in last_turns[-1:])
        doubt = said.points_back + 2 * bool(cues.ACCEPTS(said.whole)) + max(0, said.length - 20) / 2.5
        return _merit(said) / 2 + likeness + recency - doubt

    later = [said for said in later if not is_beside_check(chat, said) or said.terms & known]
    fresh = [
        said
        for said in chat.unmarked(later)
        if said.within(known) <= 0.65 or (said.figures - known and cues.CORRECTS(said.whole))
    ]
    wanted = [
        said
        for said in fresh
        if fills_in(said) or (_asks(said, known) and is_current(said) and not is_met(chat, said))
    ]
    wanted.sort(key=lambda said: -merit(said))
    # Without a change of mind, even one that was carried out, the opening wish would mislead.
    changes = [
        said for said in fresh if cues.CORRECTS(said.whole) and cues.ACTION(said.text) and is_met(chat, said)
    ]
    changes = [said for said in (withdrawn or changes)[-1:] if said not in wanted[:1]]
    chat.mark("goal" if wanted else "request", changes, "the customer changed their mind")
    solved = [
        said
        for said in chat.unmarked(chat.customer[-200:])
        if goal and said.turn > goal[-1].turn and cues.SOLVED(said.text)
    ]
    if solved and wanted and solved[-1].at < wanted[0].at:
        chat.mark(
            "artefact",
            [solved[-1].after(next(reversed(chat.prompt(solved[-1])), None))],
            "it solved the problem",
        )
    chosen = wanted[:1]
    for said in [] if summary else wanted[1:20]:
        stands = said.turn >= chosen[0].turn and cues.REQUEST(said.text) and len(said.terms) > 1
        if stands and not any(said.repeats(each, 0.5) for each in chosen):
            chosen.append(said)
    chat.mark("request", [_with_referent(chat, said) for said in chosen[:3]], "asked for, and not done")


def _with_referent(chat: Chat, said: Said) -> Said:
    before = chat.previous(said) if said.points_back and said.length < 12 else None
    return said.after(before) if before and before.length < 18 and before.at not in chat.found else said


def _hands_over(chat: Chat, said: Said) -> bool:
    """Whether the agent passes the chat on, or offers to and the customer agrees."""
    cue = cues.HANDS_OVER.search(said.text)
    if not cue or NEGATION.search(said.text[: cue.start()]):
        return False
    if said.is_question or cues.CONDITIONAL(said.text[: cue.start()]):
        return any(cues.ACCEPTS(each.whole) for each in chat.reply(said)[:1])
    return True


def mark_escalation(chat: Chat) -> None:
    asks = [said for said in chat.unmarked(chat.customer[-12:]) if cues.WANTS_PERSON(said.text)]
    asks = [said for said in asks if not cues.WANTS_NO_PERSON(said.text)]
    passes = [said for said in chat.unmarked(chat.agent[-8:]) if _hands_over(chat, said)]
    if asks:
        short = [said for said in asks if said.length < 15]
        chat.mark("escalation", (short or asks)[-1:], "the customer asked for a person")
    elif passes and not chat.summary:
        fullest = max(passes, key=lambda said: len(said.terms))
        if fullest.is_question:
            fullest = chat.reply(fullest)[0].after(fullest)
        chat.mark("escalation", [fullest], "the agent handed the chat over")


def mark_summary(chat: Chat) -> None:
    """What the bot asks of the next person; and the key facts of a summary that may be too long to carry."""
    known = chat.terms_under("goal", "request") | cues.ABOUT_THE_CUSTOMER
    news = [said for said in chat.summary if said.within(known) < 0.6 and not said.text.endswith(":")]
    news = [
        said
        for said in news
        if len(said.terms - cues.ABOUT_THE_CUSTOMER) > (3 if cues.BOILERPLATE(said.text) else 0)
    ]
    news = [said for said in news if not cues.JUST_IN_CASE(said.text) or len(said.terms) > 6]
    steps = [said for said in news if cues.ORDERS(said.text)]
    if sum(said.length for said in chat.summary) <= _LONG_SUMMARY:
        chat.mark("next_action", steps[::-1], "the bot asks for it")
        return
    steps += [
        said for said in news if cues.NEED(said.text) and not cues.FEELING(said.text) and said not in steps
    ]
    steps.sort(
        key=lambda said: (
            -min(len(cues.ACTION.every(said.text)), 2) - bool(cues.ORDERS(said.text)) + said.length / 30
        )
    )
    chat.mark("next_action", steps[:4], "the bot asks for it")
    chat.mark("rejected_option", [said for said in news if cues.REFUSAL(said.text)], "the bot's summary", 0.6)
    chat.mark("artefact", [said for said in news if cues.ACTION(said.text)][:3], "the bot's summary", 0.85)
