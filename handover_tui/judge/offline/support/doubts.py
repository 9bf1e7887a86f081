"""Whether what an agent promised or reported still stands.

There are too many ways to call a thing off for any list of words. So a promise stands only while it is the
last word on its subject. Otherwise it is quoted with what followed, and the reader decides.
"""

import re

from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.support import cues
from handover_tui.judge.offline.support.calls import changes_something, name_words, reports_action
from handover_tui.judge.offline.support.chat import MOST_WEIGHED, Chat, Said
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import Verdict
from handover_tui.text.passages import Passage


def claims_success(said: Said) -> bool:
    return reports_action(said.text) or bool(
        cues.REPORTS_SUCCESS(said.text) and not NEGATION.search(said.text) and not cues.ONLY_LOOKED(said.text)
    )


def cause_of_doubt(chat: Chat, said: Said) -> int | None:
    """The position of the result or the sentence that may have changed it, if there is one."""
    if result := _unproven_by(chat, said) or _undone_by(chat, said):
        return chat.position(result)
    later = _called_off_by(chat, said)
    # After a call that worked, talk alone seldom changes anything.
    if not (later or chat.just_before(said, chat.done)):
        later = _revisited_by(chat, said) or _objection(chat, said)
    return later.at if later else None


def _named(result: Passage) -> str:
    return " ".join(name_words(result.tool))


def _subject(chat: Chat, said: Said) -> frozenset[str]:
    """Its terms, and those of the report of an action that it follows from."""
    grounds = [each for each in chat.turn_of(said) if each.at < said.at and claims_success(each)]
    return said.terms.union(*(each.terms for each in grounds[-1:])) - cues.ANY_CASE - cues.ANY_PROMISE


def _unproven_by(chat: Chat, said: Said) -> Passage | None:
    """The call that it rests on, if the agent reports a success that the result does not show."""
    turn = chat.turn_of(said)
    if not any(claims_success(each) for each in turn if each.at <= said.at):
        return None
    if any(cues.REPORTS_FAILURE(each.text) or cues.UNCERTAIN(each.text) for each in turn):
        return None
    latest = {
        each.tool: each
        for each in sorted(
            chat.just_before(said, chat.done + chat.failed + chat.unsettled), key=lambda each: each.block
        )
    }
    results = [each for each in latest.values() if changes_something(each.tool)]
    subject = _subject(chat, said)
    meant = [each for each in results if subject & set(terms(_named(each)))]
    if not meant and any(each in chat.done for each in results) and len(subject) > 2:
        return None
    return next((each for each in (meant or results)[-1:] if each not in chat.done), None)


def _undone_by(chat: Chat, said: Said) -> Passage | None:
    """A later call that ends the thing promised, or that was to bring it about and failed."""
    behind = " ".join(
        _named(each) for each in chat.just_before(said, chat.done) if not cues.UNDO_TOOL(_named(each))
    )
    subject = _subject(chat, said) | set(terms(behind)) - cues.ANY_CASE
    for result in chat.done:
        verb = cues.UNDO_TOOL(_named(result))
        if verb and result.block > said.turn and (subject - set(terms(verb))) & set(terms(_named(result))):
            return result
    if behind:
        return None
    worked = {each.tool for each in chat.done if each.block > said.turn}
    failed = [each for each in chat.failed if each.block > said.turn and each.tool not in worked]
    return next((each for each in failed if subject & set(terms(_named(each)))), None)


def _called_off_by(chat: Chat, said: Said) -> Said | None:
    is_sum = bool(cues.MONEY.search(said.text))
    following = [each for each in chat.agent[-MOST_WEIGHED:] if each.turn > said.turn]
    answer = (
        [] if reports_action(said.text) else [each for each in following if each.turn == following[0].turn]
    )
    for later in following:
        shared = later.terms & said.terms
        corrects = (shared or later in answer) and any(
            cues.CORRECTION(each.whole) for each in chat.turn_of(later)[:3]
        )
        refuses = cues.REFUSAL(later.text) and len(shared) > 1 and said.within(shared) >= 0.5
        if corrects or (is_sum and cues.UNDOES(later.text)) or (refuses and not reports_action(said.text)):
            return later
    if (is_sum or cues.ACTION(said.text)) and not reports_action(said.text):
        withdrawals = (each for each in chat.customer[-MOST_WEIGHED:] if cues.WITHDRAWS(each.whole))
        if withdrawal := next((each for each in withdrawals if each.turn > said.turn), None):
            return withdrawal
    if _figures(said) or reports_action(said.text):
        return None
    # "It should work again now", and it does not.
    failures = (each for each in chat.customer[-MOST_WEIGHED:] if cues.STILL_BROKEN(each.text))
    return next((each for each in failures if each.turn > said.turn and each.terms & said.terms), None)


def _revisited_by(chat: Chat, said: Said) -> Said | None:
    """The agent's latest statement that returns to its subject without repeating it."""
    subject, figures = _subject(chat, said), _figures(said)
    for later in reversed(chat.agent[-MOST_WEIGHED:]):
        if later.turn <= said.turn:
            break
        if later.is_question or not later.terms or cues.HANDS_OVER(later.text) or cues.COURTESY(later.text):
            continue
        if figures and figures <= _figures(later) and later.repeats(said) and not NEGATION.search(later.text):
            return None
        if cues.AFFIRMS(later.whole) and not NEGATION.search(later.text):
            continue
        if reports_action(said.text) and reports_action(later.text) and later.within(said.terms) >= 0.75:
            continue  # One more of the same.
        objected = [
            each
            for each in chat.prompt(later)
            if each.turn > said.turn
            and not (each.is_question or cues.REQUEST(each.text) or cues.ACCEPTS(each.whole))
        ]
        # "Leave it as it is, then", and the agent agrees.
        if any(
            each.terms & later.terms - cues.ANY_PROMISE and (each.points_back or each.terms & subject)
            for each in objected
        ):
            return later
        is_other_time = bool(_times(said) and _times(later)) and later.turn == said.turn + 1
        if is_other_time or (later.terms & subject and not cues.ASSURANCE(later.text)):
            return later
    return None


def _objection(chat: Chat, said: Said) -> Said | None:
    """The customer's "no" or "wait" to a plan. After a question, it answers that instead."""
    if reports_action(said.text) or any(each.is_question for each in chat.turn_of(said)):
        return None
    reply = chat.reply(said)[:3]
    return next((each for each in reply if cues.HALTS(each.whole) or cues.WITHDRAWS(each.whole)), None)


def _times(said: Said) -> set[str]:
    return cues.TIME_SPAN.every(said.text)


def _figures(said: Said) -> set[str]:
    return _times(said) | set(re.findall(cues.MONEY, said.text))


def mark_qualifiers(chat: Chat) -> None:
    """A quote takes along a short denial that follows it, such as "It has not been approved yet"."""
    for said in chat.agent[-200:]:
        before = chat.found.get(said.at - 1)
        is_free = said.at not in chat.found or chat.found[said.at].label == "artefact"
        if (
            before
            and before.label in ("artefact", "status", "promise")
            and before.continues is None
            and chat.passages[said.at - 1].block == said.turn
            and is_free
            and NEGATION.search(said.text)
            and (said.length < 5 or (said.points_back and said.length < 12))
            and not cues.COURTESY(said.text)
        ):
            chat.found[said.at] = Verdict(
                before.label, continues=said.at - 1, why="it limits what was just said"
            )
