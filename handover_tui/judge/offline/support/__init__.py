"""The offline judge of support chats. It reads English, and quotes other languages by position."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from handover_tui.judge.offline.cues import is_question, own_cue
from handover_tui.judge.offline.negation import NEGATION
from handover_tui.judge.offline.shortening import count_words, must_stay
from handover_tui.judge.offline.support import answers, cues, doubts, wants
from handover_tui.judge.offline.support.calls import is_transfer, name_words, reports_action
from handover_tui.judge.offline.support.chat import Chat, Said, is_about_case, leading, one_a_subject
from handover_tui.judge.offline.terms import terms
from handover_tui.judge.protocol import Label, Verdict
from handover_tui.text.passages import Passage

_SHORT_CHAT = 300
"""In a chat of fewer words, no turn is too old to quote."""
_CODE_MARK = re.compile(r"[\n={};]|\w\(")


def is_support(passages: Sequence[Passage]) -> bool:
    """For formats that hold either a customer's chat or a coding agent's log: whether no code is at stake."""
    called = {passage.tool for passage in passages if passage.form == "call"}
    if any(cues.CODING_TOOL("_".join(name_words(tool))) for tool in called):
        return False
    if any(map(is_transfer, called)):
        return True
    said = [passage for passage in passages if passage.form not in ("call", "result")][:400]
    if any(each.form == "code" and _CODE_MARK.search(each.text.strip()) for each in said):
        return False
    return not any(each.said_as == "summary" or cues.CODING_TALK(each.text) for each in said)


def can_read(passages: Sequence[Passage]) -> bool:
    """Whether both sides write English, as far as can be told."""
    for speaker in ("human", "agent"):
        said = [each.text for each in passages if each.speaker == speaker and each.form == "sentence"]
        text = " ".join(said[:200]).lower().replace("’", "'")
        known = sum(
            word in cues.ENGLISH for word in re.findall(r"[a-z']+", text) if word != "i" or text.isascii()
        )
        if count_words(text) >= 8 and known < 0.09 * count_words(text):
            return False
    return True


def label(passages: Sequence[Passage], own_cues: Mapping[str, list[str]]) -> list[Verdict]:
    chat = Chat(passages)
    for said in chat.customer + chat.agent if own_cues else ():
        if (cue := own_cue(said.text, own_cues)) and cue.kind:
            chat.found[said.at] = Verdict(cast(Label, cue.kind), by="cues", why=cue.why)
    if can_read(passages):
        goal = wants.mark_goal(chat)
        answers.mark_commitments(chat)
        answers.mark_refusals(chat)
        answers.mark_attempts(chat)
        wants.mark_requests(chat, goal)
        wants.mark_escalation(chat)
        wants.mark_summary(chat)
        _mark_reports(chat)
        _mark_last_word(chat)
        _mark_remarks(chat, {said.turn for said in goal})
        _mark_short_answers(chat)
        doubts.mark_qualifiers(chat)
    else:
        _mark_unread(chat)
    return [chat.found.get(at, Verdict()) for at in range(len(passages))]


def _mark_reports(chat: Chat) -> None:
    """What the agent says was done, where no call says as much."""
    reports = []
    for said in chat.unmarked(chat.agent[-200:]):
        text = said.text
        if (
            not doubts.claims_success(said)
            or text.endswith(":")
            or is_question(text)
            or cues.HANDS_OVER(text)
        ):
            continue
        results = chat.just_before(said, chat.done)
        shown = terms(" ".join(f"{' '.join(name_words(each.tool))} {each.text[:200]}" for each in results))
        if (
            results
            and not cues.MONEY.search(text)
            and (said.within(shown) >= 0.5 or cues.ONLY_CONFIRMS(text))
        ):
            chat.set_aside([said], "a call shows it")
        elif not (said.passage.listed and answers.is_tentative(chat, said)):
            cause = doubts.cause_of_doubt(chat, said)
            if cause is not None and (cause < said.at or reports_action(text)):
                chat.doubt("status", said, cause, blocking=cause < said.at)
            elif reports_action(text):
                reports.append(leading(said))
    chat.mark("status", one_a_subject(reports)[:4], "the agent says so")


def _mark_last_word(chat: Chat) -> None:
    """Where the customer left off. A denial there is often the reason why a person is needed."""
    last = [said for said in chat.unmarked(chat.customer[-4:]) if said.turn == chat.customer[-1].turn]
    denials = [
        said
        for said in last
        if NEGATION.search(said.text) and said.terms and 3 < said.length < 25
        if not (cues.PROCEDURE(said.whole) or cues.FEELING(said.text) or cues.IDENTITY(said.text))
        if not wants.is_beside_check(chat, said) and not cues.WANTS_PERSON(said.text)
    ]
    chat.mark("artefact", denials[:1], "the customer's last word", 0.75)


def _is_customers_fact(chat: Chat, said: Said, is_current: bool) -> bool:
    if wants.is_beside_check(chat, said) and not cues.PRESSING(said.text):
        return False
    if not is_about_case(said) or wants.is_vague(said) or (said.passage.listed and said.passage.lead_in):
        return False
    if (cues.ACCEPTS(said.whole) and len(said.terms) < 3) or (
        wants.gives_details(chat, said) and not said.figures
    ):
        return False
    if cues.REQUEST(said.text) or said.is_question:  # An early one was a step on the way.
        return (is_current or said.turn >= chat.customer[-1].turn - 2) and not wants.is_met(chat, said)
    return not said.text.endswith(":")


def _is_agents_finding(chat: Chat, said: Said) -> bool:
    text = said.text
    if said.turn == chat.agent[-1].turn and len(said.terms) > 1 and not cues.COURTESY(text):
        # The last advice, or a question that the customer has yet to answer.
        is_open = is_question(text) and not chat.reply(said) and not cues.HANDS_OVER(text)
        if is_open or cues.ADVISES(text):
            return True
    if (
        len(said.terms) < (1 if NEGATION.search(text) else 2)
        or said.length < 4
        or said.passage.listed
        or is_question(text)
        or text.endswith(":")
    ):
        return False
    if any(cue(text) for cue in (cues.INSTRUCTS, cues.BOILERPLATE, cues.ONLY_LOOKED)):
        return bool(cues.FINDS(text)) and not cues.INSTRUCTS(text)
    if (cues.COURTESY(text) or cues.HANDS_OVER(text)) and not (said.figures or len(said.terms) > 5):
        return False
    return not answers.is_tentative(chat, said) or bool(cues.FINDS(text))


def _mark_remarks(chat: Chat, opening: set[int]) -> None:
    """The other facts that should still hold: those of the opening, and those since the last change."""
    since = max((result.block for result in chat.done if result.tool), default=-1)
    is_short = sum(said.length for said in chat.customer + chat.agent) < _SHORT_CHAT
    recent = set(chat.turns if is_short else list(chat.turns)[-8:])
    remarks = [
        *(
            said
            for said in chat.unmarked(chat.customer)
            if said.turn in opening | recent
            and _is_customers_fact(chat, said, said.turn in opening or is_short)
        ),
        *(
            said
            for said in chat.unmarked(chat.agent[-100:])
            if said.turn in recent
            and (said.turn > since or cues.EXPLAINS(said.text) or (is_short and said.figures))
            and _is_agents_finding(chat, said)
        ),
        *chat.private[-4:],
    ]
    known = chat.terms_under("goal", "request", "promise", "offer", "rejected_option", "open_issue", "status")

    def weight(said: Said) -> float:
        pressing = bool(cues.PRESSING(said.text) or cues.CORRECTION(said.whole) or cues.CORRECTS(said.whole))
        related = bool(said.terms & known or cues.FINDS(said.text))
        return (
            must_stay(said.text) + pressing + related + (said.turn in opening) + 2 * bool(said.passage.tool)
        )

    sides = ([said for said in remarks if said.passage.speaker == side] for side in ("human", "agent"))
    distinct = [said for side in sides for said in one_a_subject(side, 0.75)]
    kept = [said for said in distinct if said.within(known) < 0.8 and said.length < 40]
    kept = [said for said in kept if re.search("[A-Za-z0-9]", said.text)]
    best = sorted(kept, key=weight, reverse=True)[:8]
    chat.mark(
        "artefact",
        [_with_referent(chat, said, best) for said in best],
        "it may matter to whoever takes over",
        0.7,
    )


def _with_referent(chat: Chat, said: Said, quoted: list[Said]) -> Said:
    """A remark that starts with "That" or "They" takes along the sentence before, unless it is quoted."""
    if said.turn not in chat.turns or not cues.POINTS_BACK(said.text.partition(" ")[0]):
        return said
    before = chat.previous(said) or next(reversed(chat.prompt(said)), None)
    is_near = before and before.at == said.at - 1 and before.length < 16 and before.terms
    return (
        said.after(before)
        if before and is_near and before not in quoted and before.at not in chat.found
        else said
    )


def _mark_short_answers(chat: Chat) -> None:
    """What the customer has been asked already, so that nobody asks again."""
    found = []
    for said in chat.unmarked(chat.customer[-40:]):
        asked = chat.prompt(said)[-1:]
        if not asked or said.at != asked[0].at + 1 or said.length > 6 or not is_question(asked[0].text):
            continue
        question = asked[0]
        routine = (
            cues.ASKS_IDENTITY,
            cues.SECRET_NAME,
            cues.ANYTHING_ELSE,
            cues.ASKS_CONSENT,
            cues.HANDS_OVER,
        )
        if question.length < 16 and question.terms and not any(cue(question.text) for cue in routine):
            found.append(said.after(question))
    chat.mark("artefact", found[::-1][:4], "the customer's answer", 0.6)


def _mark_unread(chat: Chat) -> None:
    """In a language that has no cues, only place and figures can choose. Every sentence is quoted whole."""
    said = [replace(each, start=0) for each in chat.customer + chat.agent if each.length > 3 or each.figures]
    customer = [each for each in said if each.passage.speaker == "human"]
    first = next((each for each in customer if each.length > 4), next(iter(customer), None))
    if first is None:
        return
    chat.mark(
        "goal", [each for each in customer if each.turn == first.turn][:2], "the customer's first words", 0.5
    )
    rest = [each for each in said if each.turn >= first.turn and each.length < 40][-200:]
    rest.sort(key=lambda each: (not must_stay(each.text), -each.at))
    chat.mark("artefact", rest[:12], "quoted unread", 0.6)
