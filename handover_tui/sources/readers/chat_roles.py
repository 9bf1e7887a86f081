"""Who is the customer, in a chat whose speakers may have only names or numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from handover_tui.sources.readers.base import Reading
from handover_tui.sources.readers.voices import user_turns
from handover_tui.sources.turns import Speaker, Turn
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line

PRIVATE = "private note"
"""As a message's `tool`: the customer did not see it."""
CUSTOMER_WORDS = frozenset(
    """
    customer client visitor caller guest requester contact lead patient shopper appuser enduser incoming
    inbound kunde kundin besucher anrufer cliente clienta visitante usuario usuário utilisateur visiteur
    utente klant klient kund asiakas müşteri pelanggan клиент покупатель пользователь
    客户 顾客 用户 お客様 顧客 고객
    """.split()
)
_ROLES: dict[str, Speaker] = {
    **dict.fromkeys([*CUSTOMER_WORDS, "user", "human", "benutzer", "nutzer"], "human"),
    **dict.fromkeys(
        """
        agent assistant bot chatbot support ai rep representative operator advisor adviser admin staff
        model business appmaker outgoing outbound helpdesk service care team ivr voicebot agente
        asistente assistente atendente soporte suporte asesor operador operatore assistenza conseiller
        conseillère opérateur assistent mitarbeiter mitarbeiterin berater beraterin kundendienst
        kundenservice medewerker klantenservice konsultant temsilci агент оператор бот поддержка 客服 机器人
        オペレーター 担当者 ボット 상담원
        """.split(),
        "agent",
    ),
    **dict.fromkeys(("system", "sistema", "système", "система", "系统", "activity"), "machine"),
    **dict.fromkeys(("tool", "action"), "tool"),
}


class Message(NamedTuple):
    name: str
    text: str
    ref: str
    role: Speaker | None = None
    """Where the format states it."""
    private: bool = False


def as_typed(text: str) -> str:
    """Without a terminal's colours and the marks of direction that phones add, and with accents composed."""
    return unicodedata.normalize("NFC", re.sub("\x1b\\[[\\d;]{0,20}m|[\u200e\u200f\u202a-\u202e]", "", text))


def in_order(rows: list[Any], times: list[Any]) -> list[Any]:
    """Some exports put the newest message first. Only times that sort as they are written can show it."""
    sortable = all(type(time) is str and re.match(r"\d{4}-\d\d-\d\d[T ]\d\d", time) for time in times)
    sortable = sortable or all(type(time) in (int, float) for time in times)
    newest_first = sortable and len(set(times)) > 1 and all(one >= other for one, other in pairwise(times))
    return rows[::-1] if newest_first else rows


def role_named(name: str) -> Speaker | None:
    """The role that a label such as `Answer Bot`, `Kunde` or `Ann (customer)` states."""
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", name[:80]).lower())
    roles = [_ROLES[word] for word in words if word in _ROLES]
    if any(word.endswith("bot") for word in words) and name.endswith("Bot"):
        return "agent"
    # `Customer Service` and `Human agent` are agents.
    return "agent" if "agent" in roles else next(iter(roles), None)


def with_roles(
    messages: Sequence[Message], reading: Reading, *, first_is_customer: bool = False
) -> Iterator[Turn]:
    """`first_is_customer` is the format's convention, which the speakers' words may overrule."""
    spoken = [each._replace(text=as_typed(each.text)) for each in messages if each.text.strip()]
    stated = [message.role or role_named(message.name) for message in spoken]
    unknown = list(
        dict.fromkeys(each.name for each, role in zip(spoken, stated, strict=True) if role is None)
    )
    customer = _chosen(spoken, reading, needed=bool(unknown))
    overrides = customer is not None
    if customer is None and unknown and "human" not in stated:
        is_sure = len(unknown) == 1 and bool(unknown[0]) and "agent" in stated
        customer = unknown[0] if is_sure else _guessed(spoken, unknown, reading, first_is_customer)
    for message, role in zip(spoken, stated, strict=True):
        if role not in ("machine", "tool") and not message.private:
            is_customer = message.name == customer if overrides or role is None else role == "human"
            role = "human" if is_customer else "agent"
        if role == "human":
            if not reading.customer and not role_named(message.name) and not message.name.isdigit():
                reading.customer = one_line(message.name, 80)
            yield from user_turns(message.text, message.ref)
        elif role in ("machine", "tool"):
            yield Turn(role, message.text.strip(), message.ref, "result" if role == "tool" else "message")
        else:
            yield Turn("agent", message.text.strip(), message.ref, tool=PRIVATE if message.private else "")


def _chosen(messages: Sequence[Message], reading: Reading, needed: bool) -> str | None:
    """The speaker that `--customer` names, in full or by one word."""
    wanted = reading.customer.casefold()
    if not wanted:
        return None
    names = list(dict.fromkeys(message.name for message in messages if message.name))
    matches = [name for name in names if name.casefold() == wanted]
    matches = matches or [name for name in names if wanted in name.casefold().split()]
    if len(matches) == 1:
        reading.customer = one_line(matches[0], 80)
        return matches[0]
    if needed:
        speakers = ", ".join(one_line(name, 40) for name in names[:10])
        raise HandoverError(f"{reading.name}: --customer must name one of the speakers: {speakers}")
    return None


def _guessed(messages: Sequence[Message], names: list[str], reading: Reading, first_is_customer: bool) -> str:
    from handover_tui.judge.offline.support import cues

    leaning = dict.fromkeys(names, 0)
    for message in messages[:200]:
        if message.name in leaning:
            leaning[message.name] += len(cues.COMPLAINS.every(message.text)) - len(
                cues.GREETS.every(message.text)
            )
            leaning[message.name] -= 5 * message.private
    customer = max(names, key=lambda name: leaning[name])
    is_borne_out = leaning[customer] > max((leaning[name] for name in names if name != customer), default=0)
    if not (first_is_customer and customer == names[0] and is_borne_out):
        who = f"author {customer}" if customer.isdigit() else one_line(customer, 40) or "the unnamed speaker"
        reading.notices.append(f"the roles are a guess: took {who} for the customer (see --customer)")
    return customer
