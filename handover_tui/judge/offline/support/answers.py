"""What a customer was told: promises, offers, refusals and doubts; and what they tried in vain."""

import re
from dataclasses import replace

from handover_tui.judge.offline.cues import is_question
from handover_tui.judge.offline.shortening import must_stay
from handover_tui.judge.offline.support import cues, doubts
from handover_tui.judge.offline.support.calls import name_words, reports_action, values_of
from handover_tui.judge.offline.support.chat import (
    MOST_WEIGHED,
    Chat,
    Said,
    is_about_case,
    leading,
    one_a_subject,
)
from handover_tui.judge.offline.support.cues import MONEY
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import Verdict

_MOST_READ = 600


def is_tentative(chat: Chat, said: Said) -> bool:
    """Whether it is one of several options, stands under a condition, or awaits the customer's consent."""
    turn = chat.turn_of(said)
    if _is_option(chat, said) or (said.passage.listed and cues.CONDITIONAL(said.passage.lead_in)):
        return True
    if chat.just_before(said, chat.done) or reports_action(said.text):
        return False
    # How things will go once the customer has given some details.
    if not said.figures and any(cues.ASKS_FIRST(each.text) for each in turn if each.at < said.at):
        return True
    return any(cues.ASKS_CONSENT(each.text) for each in turn if each.at > said.at or each.text.endswith(":"))


def _is_option(chat: Chat, said: Said) -> bool:
    return any(cues.OPTIONS(each.text) for each in chat.turn_of(said) if each.at <= said.at)


def _follows_action(chat: Chat, said: Said) -> bool:
    if chat.just_before(said, chat.failed):
        return False
    return bool(chat.just_before(said, chat.done)) or any(
        reports_action(each.text) for each in chat.turn_of(said)
    )


def _is_firm(said: Said, acted: bool) -> bool:
    """Whether it commits to a sum or a time."""
    text = said.text
    if MONEY.search(text):
        if cues.MONEY_OWED(text) and (acted or cues.SETTLED(text) or cues.ASSURANCE(text)):
            return True
        if cues.MONEY_DUE(text) and not reports_action(text) and (acted or cues.FUTURE(text)):
            return True
    if cues.TIME_SPAN(text) and (
        cues.FUTURE(text)
        or cues.ASSURANCE(text)
        or (acted and (cues.MONEY_OWED(text) or cues.AS_A_RULE(text)))
    ):
        return True
    return bool(cues.APPOINTMENT(text))


def _is_bare_time(said: Said) -> bool:
    return said.length < 6 and bool(re.search(r"(?i)\b(?:minute|hour|day|week)s?\W*$", said.text))


def _committing_part(said: Said) -> Said | None:
    """Of "I can't do this, but I will do that", the second half. None for a plain refusal."""
    head, but, _ = said.text.partition(" but ")
    if not (cues.REFUSAL(head) or cues.UNCERTAIN(head)):
        return said
    return replace(said, start=said.start + len(head + but)) if but else None


def _is_proposed(chat: Chat, said: Said) -> bool:
    """As "The next slot is 9 May" is, when "Would that work?" follows."""
    following = [each for each in chat.turn_of(said) if each.at == said.at + 1]
    return bool(
        said.figures and following and cues.ASKS_IF_IT_SUITS(following[0].text)
    ) and not reports_action(said.text)


def mark_commitments(chat: Chat) -> None:
    """A promise is unconditional, or follows a successful action. Anything less is an offer."""
    promises: dict[Said, bool] = {}
    offers: list[Said] = []
    for said in chat.unmarked(chat.agent[-_MOST_READ:]):
        part = _committing_part(said)
        if part is None or cues.BOILERPLATE(part.text):
            continue
        text = part.text
        if (cues.OFFERS(text) or _is_proposed(chat, said)) and not cues.HANDS_OVER(text):
            # Beside a refusal, the refusal matters more, and the whole sentence is quoted with it.
            offers += [said] if part is said else []
            continue
        priced = MONEY.search(text) and (cues.MONEY_OWED(text) or cues.MONEY_DUE(text))
        assured = cues.ASSURANCE(text) or cues.DISCOUNT(text)
        if _is_bare_time(said) and any(cues.ASKS_WHEN(each.text) for each in chat.prompt(said)):
            promises[said] = True
        if said in promises or not (priced or assured or cues.TIME_SPAN(text) or cues.APPOINTMENT(text)):
            continue
        acted = _follows_action(chat, said)
        if cues.AS_A_RULE(text) and (
            not chat.just_before(said, chat.done) or chat.just_before(said, chat.failed + chat.unsettled)
        ):
            continue  # How things tend to go is nobody's word.
        firm = _is_firm(part, acted)
        hedged = cues.CONDITIONAL(text) or (cues.AFTER_A_STEP(text) and not acted) or is_question(text)
        if hedged or is_tentative(chat, said):
            if not (priced or cues.DISCOUNT(text) or (firm and assured)):
                continue
            if cues.ON_YOUR_SIDE(text) or is_question(text) or is_tentative(chat, said):
                offers.append(said)
            elif not any(result.block > said.turn for result in chat.done):
                chat.mark("artefact", [said], "it depends on something else", 0.8)
        elif (
            (firm or assured)
            and not reports_action(text)
            and any(cues.TURNS_DOWN(each.text) and each.terms & part.terms for each in chat.reply(said))
        ):
            offers.append(said)
        elif (firm and (assured or not cues.INSTRUCTS(text))) or (assured and not cues.HANDS_OVER(text)):
            promises[said] = firm
    _mark_promises(chat, promises)
    promised = {figure for said in promises for figure in MONEY.findall(said.text)}
    _mark_offers(chat, [said for said in offers if promised.isdisjoint(MONEY.findall(said.text))])


def _restates(said: Said, later: Said) -> bool:
    sums = set(MONEY.findall(said.text))
    if not sums <= set(MONEY.findall(later.text)):
        return False
    return said.repeats(later) or (bool(sums) and not cues.TIME_SPAN(said.text))


def _rank(promise: Said) -> int:
    """Sums owed, then times, then prices."""
    if MONEY.search(promise.text):
        return 0 if cues.MONEY_OWED(promise.text) else 2
    return 1


def _mark_promises(chat: Chat, promises: dict[Said, bool]) -> None:
    kept: list[Said] = []
    for said in reversed(list(promises)[-MOST_WEIGHED:]):
        if any(_restates(said, later) for later in kept):
            chat.set_aside([said], "a later promise says the same")
        elif (cause := doubts.cause_of_doubt(chat, said)) is not None:
            chat.doubt("promise", said, cause, blocking=promises[said])
        else:
            kept.append(said)
    if any(MONEY.search(said.text) and not cues.RATE(said.text) for said in kept):
        chat.set_aside([said for said in kept if cues.RATE(said.text)], "a rate, whose total was told too")
    firm = sorted((said for said in kept if promises[said]), key=_rank)
    chat.mark(
        "promise",
        [_with_context(chat, said) for said in firm],
        "the customer was told a sum or a time",
        blocking=True,
    )
    chat.mark(
        "promise", [leading(said) for said in kept if not promises[said]], "an assurance to the customer", 0.8
    )


def _with_context(chat: Chat, said: Said) -> Said:
    """A bare "two days" means nothing without what the customer asked, nor "They" without its noun."""
    if _is_bare_time(said) and len(chat.turn_of(said)) == 1:
        return said.after(next(reversed(chat.prompt(said)), None))
    if said.text.partition(" ")[0] in ("It", "They") and chat.turn_of(said)[0] == said:
        earlier = [each for each in chat.agent[-MOST_WEIGHED:] if each.at < said.at and each.terms][-1:]
        if (
            earlier
            and earlier[0].length < 16
            and not (earlier[0].is_question or chat.just_before(said, chat.done))
        ):
            return said.after(earlier[0])
    return leading(said)


def _answer_to(chat: Chat, offer: Said) -> Said | None:
    for place, said in enumerate(chat.reply(offer)[:4]):
        if cues.DECLINES(said.whole):
            if place == 0 or said.terms & offer.terms:
                return said
        elif place == 0 and cues.ACCEPTS(said.whole) and not cues.WANTS_PERSON(said.whole):
            # A "yes" answers the last thing asked.
            asked = [each for each in chat.turn_of(offer) if each.at > offer.at and is_question(each.text)]
            return said if not asked or cues.ASKS_CONSENT(asked[-1].text) else None
    return None


def _is_worth_showing(chat: Chat, offer: Said, answer: Said | None) -> bool:
    if answer and cues.DECLINES(answer.whole):
        return True
    if _is_option(chat, offer) and not cues.OFFERS(offer.text):  # Which one a "yes" takes can't be told.
        return False
    if any(result.block > offer.turn for result in chat.done):  # The status says what came of it.
        return bool(answer and MONEY.search(offer.text))
    return bool(offer.figures or cues.MONEY_OWED(offer.text)) or offer.turn >= chat.agent[-1].turn - 4


def _mark_offers(chat: Chat, offers: list[Said]) -> None:
    """Of each turn's offers, the one that the customer's answer is most about."""
    answers: dict[Said, Said | None] = {}
    for turn in sorted({said.turn for said in offers})[-12:]:
        among = [said for said in offers if said.turn == turn]
        named = {term for each in chat.reply(among[0]) for term in each.terms}
        offer = max(among, key=lambda said: (len(said.terms & named), bool(MONEY.search(said.text)), said.at))
        answer = _answer_to(chat, offer)
        if _is_worth_showing(chat, offer, answer):
            answers[offer] = answer
    for rank, offer in enumerate(one_a_subject(list(answers), 0.5)[:3]):
        answer = answers[offer]
        declined = bool(answer and cues.DECLINES(answer.whole))
        chat.mark(
            "offer", [offer], "an offer or a quote, and no promise", 0.8 - rank / 100, holds=not declined
        )
        # "No, I want a refund" is better shown as the request.
        if answer and not (declined and cues.WISH(answer.text) and cues.ACTION(answer.text)):
            chat.found.setdefault(answer.at, Verdict("offer", continues=offer.at, is_reason=True))


def _explains_only(said: Said) -> bool:
    """As "If you can't find it, tell me" does."""
    return bool(cues.INSTRUCTS(said.text.partition(",")[0]) and not cues.OWN_LIMIT(said.text))


def _refuses(chat: Chat, said: Said) -> bool:
    text = said.text
    if is_question(text) or text.endswith(":") or cues.UNCERTAIN(text) or cues.NO_REFUSAL(text):
        return False
    if cue := cues.REFUSAL(text):
        small_print = "only" in cue and chat.just_before(said, chat.done)
        return not (small_print or _explains_only(said) or (said.passage.listed and said.length < 7))
    # What is said in this tone is bad news, however it is worded.
    if not cues.REGRET(said.whole) or len(said.terms) < 2 or cues.COURTESY(text) or cues.INSTRUCTS(text):
        return False
    return not any(cues.REFUSAL(each.text) for each in chat.turn_of(said))


def _is_overcome(chat: Chat, said: Said) -> bool:
    """Whether the call behind a refusal, or the check of the customer's identity, worked later."""
    # While the customer takes steps of their own, "you won't be able to" is a diagnosis.
    if not cues.OWN_LIMIT(said.text) and any(step > said.turn for step in chat.steps[-1:]):
        return True
    worked = {result.tool for result in chat.done if result.block > said.turn}
    if cues.IDENTITY_CHECK(said.text):
        later = [each for each in chat.agent[-MOST_WEIGHED:] if each.turn > said.turn]
        return bool(worked) or any(cues.ONLY_LOOKED(each.text) for each in later)
    worked |= {result.tool for result in chat.looked_up if result.block > said.turn}
    return not said.figures and any(result.tool in worked for result in chat.just_before(said, chat.failed))


def _repeats_error(chat: Chat, said: Said) -> bool:
    """Whether a tool's own error says it, in words that are brief and yet clear."""
    for result in chat.just_before(said, chat.failed):
        error = " ".join(str(value) for _, value in values_of(result.text))
        if 3 < len(error.split()) < 20 and not any(
            each.tool == result.tool and each.block > said.turn for each in chat.done
        ):
            shared = said.terms.intersection(terms(f"{error} {' '.join(name_words(result.tool))}"))
            if len(shared) >= max(2, len(said.terms) * 0.3):
                return True
    return False


def _with_subject(chat: Chat, said: Said) -> Said:
    """A bare "I can't do that" needs what it answers, unless that is the goal."""
    if len(said.terms) > 2 or (said.terms and not said.points_back):
        return said
    about = [each for each in chat.prompt(said) if is_about_case(each)]
    asked = ([each for each in about if each.is_question] or about)[-1:]
    before = chat.previous(said) or next((each for each in asked if each.at not in chat.found), None)
    return said.after(before) if before and before.length < 20 else said


def _refusing_part(said: Said) -> Said:
    """Of "The policy is fixed, and I can't give more", the second half, if the first limits nothing."""
    head, joint, tail = said.text.partition(", and I ")
    if joint and cues.REFUSAL(tail) and not must_stay(head) and not cues.POINTS_BACK(tail[:40]):
        return replace(said, start=said.start + len(head) + len(", and "))
    return said


def mark_refusals(chat: Chat) -> None:
    """The latest first, and one a subject."""
    agent = chat.unmarked(chat.agent[-_MOST_READ:])
    refusals = [said for said in agent if _refuses(chat, said)]
    chat.set_aside([said for said in refusals if _is_overcome(chat, said)], "it was overcome later")
    chat.set_aside([said for said in refusals if _repeats_error(chat, said)], "it repeats a tool's error")
    distinct = one_a_subject([leading(_refusing_part(said)) for said in chat.unmarked(refusals)])
    # After the others come those that say too little or too much, and all but a turn's briefest.
    briefest = {
        said.turn: said for said in sorted(distinct, key=lambda said: -said.length) if len(said.terms) > 1
    }
    distinct.sort(
        key=lambda said: (len(said.terms) < 2 or said.length > 26, briefest.get(said.turn) is not said)
    )
    chat.mark("rejected_option", [_with_subject(chat, said) for said in distinct], "a refusal")
    chat.set_aside(refusals, "another refusal says the same")
    for at, verdict in list(chat.found.items()):
        search = chat.passages[at]
        is_search = verdict.label == "rejected_option" and search.form == "result" and search.tool
        if is_search and any(0 < said.turn - search.block < 6 for said in refusals[-MOST_WEIGHED:]):
            chat.found[at] = Verdict(why="the agent's answer says the same")
    unsure = [
        said
        for said in agent
        if cues.UNCERTAIN(said.text) and not (_explains_only(said) or is_question(said.text))
    ]
    unsure = one_a_subject([said for said in unsure if not _is_overcome(chat, said)])
    chat.mark("open_issue", [_with_subject(chat, said) for said in unsure[:3]], "the agent was not sure")


def _attempt(chat: Chat, said: Said) -> Said | None:
    """The customer's report that a step or an answer did not help, with that step or answer."""
    prompt = [each for each in chat.prompt(said) if each.terms and not cues.COURTESY(each.text)]
    if cues.WRONG_ANSWER(said.whole):
        return said.after(next(iter(prompt), None))
    broken = cues.STILL_BROKEN.search(said.text)
    if (
        not broken
        or cues.CONDITIONAL(said.text[: broken.start()])
        or said.length > 35
        or is_question(said.text)
    ):
        return None
    if said.length > 9 or (
        cues.NAMES_STEP(said.text) and len(said.terms) > 1 and not cues.DID_THAT(said.text)
    ):
        return said
    steps = [each for each in prompt if cues.TROUBLESHOOTS(each.text)] or prompt
    return said.after(chat.previous(said) or next(reversed(steps), None))


def mark_attempts(chat: Chat) -> None:
    customer = chat.unmarked(chat.customer[-200:])
    declined = [said for said in customer if cues.TURNS_DOWN(said.text) and said.terms and said.length < 25]
    declined = [said for said in declined if chat.prompt(said) and not is_question(said.text)]
    chat.mark("rejected_option", one_a_subject(declined)[:3], "the customer turned it down", 0.75)
    # Where the customer runs checks, their results say what was tried.
    if not chat.steps:
        tried = [attempt for said in customer if (attempt := _attempt(chat, said))]
        chat.mark(
            "rejected_option", one_a_subject(tried, 0.8)[:5], "the customer found that it did not help", 0.78
        )
