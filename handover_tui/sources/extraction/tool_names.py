"""A tool's name in plain words, for a reader who has never seen the bot's code."""

import re

_IRREGULAR = {
    "cancel": "cancelled", "freeze": "froze", "give": "gave", "hold": "held", "make": "made", "pay": "paid",
    "put": "put", "resend": "resent", "reset": "reset", "send": "sent", "set": "set", "unfreeze": "unfroze",
    "apply": "applied", "modify": "modified", "notify": "notified", "stop": "stopped", "ship": "shipped",
    "submit": "submitted", "swap": "swapped", "log": "logged", "flag": "flagged", "transfer": "transferred",
}  # fmt: skip
_REGULAR = frozenset(
    "activate add adjust approve assign block book change charge close connect create credit deactivate "
    "delete disable disconnect downgrade email enable exchange expedite extend file grant issue lock move "
    "open order pause place process raise reactivate rebook reboot refuel refund register reissue remove "
    "renew replace report request reschedule reseat restart restore resume return reverse revoke schedule "
    "start suspend switch toggle unblock unlock update upgrade void waive".split()
)
_ACRONYMS = frozenset(("apn", "api", "id", "mfa", "mms", "otp", "pin", "sim", "sms", "sso", "vpn"))


def words_of(tool: str) -> list[str]:
    """Without the server's prefix, as in `mcp__shop__cancelOrder`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool[:100].rpartition("__")[2])
    return re.findall(r"[^\W_]+", name.lower())


def as_attempt(tool: str) -> str:
    words = words_of(tool) or ["call"]
    return _phrase(["check", *words] if words[0] in ("can", "is", "has") else words)


def as_done(tool: str) -> str:
    verb, *rest = words_of(tool) or [""]
    if verb not in _REGULAR and verb not in _IRREGULAR:
        return f"{as_attempt(tool)} done"
    return _phrase([_IRREGULAR.get(verb) or f"{verb.removesuffix('e')}ed", *rest])


def _phrase(words: list[str]) -> str:
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return text[0].upper() + text[1:]
