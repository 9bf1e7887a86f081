"""Finds and replaces keys, tokens, passwords, PINs and card numbers.

A secret is known by its shape or by its label. Every pattern runs in linear time, and is compiled
when it is first needed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

REDACTED = "[REDACTED]"
_SHORTEST = 4
_PIECE = 12
"""This many characters in a row from a random value are a piece of it, and no coincidence."""
_QUICK_LINK = (
    rb"""\w{0,12}+(?: for \S{1,40})?["'*`\\]{0,3}(?: {0,30}[:=|]| is)[ *]{0,30}+"""
    rb"(?=[^\s(]{6})(?=[^\s\d!@#$%^&*+(]{0,200}+[\d!@#$%^&*+])"
)
"""The end of a label, before a value with a digit or a symbol. A plain word is replaced only there anyway."""
_QUICK_LABELS = [(word, _QUICK_LINK) for word in (b"pass", b"pwd", b"secret", b"token", b"key")]
_QUICK_LABELS += [(b"://", rb"[^\s:/@]{0,64}+:(?=[^\s/]{3,128}@)")]


class Secret(NamedTuple):
    kind: str
    value: str
    is_common: bool = False
    """An ordinary word or number, such as `postgres`. It is replaced only beside its label."""

    @property
    def fingerprint(self) -> str:
        """Tells secrets apart in one draft. Too short to confirm a guess at the value."""
        return sha256(self.value.encode("utf-8", "replace")).hexdigest()[:4]


class _Found(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """Each distinct secret, once."""
    secrets: dict[str, Secret] = {}
    for kind, start, end in _scan(text):
        value = text[start:end]
        if value not in secrets:
            secrets[value] = Secret(kind, value, _is_common(value))
    return list(secrets.values())


def labelled_lines(text: str) -> Iterator[str]:
    """The lines that may give a secret after a label. Quick enough for every output of a large log."""
    data = text.encode("utf-8", "replace")
    lowered = data.lower()  # Far quicker in bytes.
    for word, link in _QUICK_LABELS:
        if word in lowered:
            for match in re.finditer(word + link, lowered):
                before = data[max(0, match.start() - 40) : match.end()].rpartition(b"\n")[2]
                after = data[match.end() : match.end() + 300].partition(b"\n")[0]
                yield (before + after).decode("utf-8", "ignore")


def _scan(text: str) -> Iterator[_Found]:
    """Every place of a secret. A shape comes first, since it names the kind best."""
    lowered = text.replace("İ", "I").lower()  # The one letter that gets longer.
    long_words = " ".join([word for word in lowered.split() if len(word) >= _SHORTEST_TOKEN])
    if (long_words and re.search(_ANY_TOKEN, long_words)) or re.search(_ANY_WORDING, lowered):
        yield from _shapes(text, lowered, long_words)
    if re.search(_LABEL_WORD, lowered):
        yield from _labelled(text, lowered)
        if "|" in text:
            yield from _in_columns(text)
    if re.search(" password|login|cred", lowered):
        yield from _logins(text, lowered)
    if re.search(r"\d[ -]?\d[ -]?\d", text):
        yield from _codes(lowered)
        yield from _card_numbers(text)


# Shapes. A waiver is filed under the kind and the value, so neither may change for a known secret.


class _Shape(NamedTuple):
    kind: str
    hint: str
    """A far quicker pattern, which must be in the lower-cased text."""
    pattern: str

    @property
    def is_one_word(self) -> bool:
        """Then only long words need be searched for its hint."""
        return self.kind != "password" and " " not in self.hint


def _token(kind: str, prefixes: str, rest: str) -> _Shape:
    return _Shape(kind, prefixes.lower(), rf"(?a)(?:(?<![\w-])|(?<=\\n))(?:{prefixes}){rest}")


_BASE64 = "[A-Za-z0-9+/=]"
# Between a key's lines: white space, an escaped line end, or the marks of a quote, list, diff or listing.
_KEY_GAP = r"""(?:\\{1,4}[nr]|\d{1,6}[\t→:](?=\S)|[\s>"'`,#*|\\]|-(?!----)|\+(?=\s)){1,80}+"""
_KEY_LINES = rf"(?:(?:{_KEY_GAP})?{_BASE64}{{20,}}+)++(?:{_KEY_GAP}{_BASE64}{{1,19}}(?<==))?"
_KEY_HEADERS = r"(?:\s{1,9}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{1,80}+){0,4}"
_KEY_BEGIN = r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_KEY_END = r"-----END [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_ARGUMENT = r"""(?:["'](?P<quoted>[^\n"']{4,128}+)["']|(?P<value>[^\s"'`<>]{4,}+))"""

_SHAPES = (
    _Shape(
        "private key",
        "private key",
        rf"{_KEY_BEGIN}(?:(?={_KEY_HEADERS}{_KEY_GAP}{_BASE64}{{16}})(?:[^-]++|-(?!----))*+{_KEY_END}"
        rf"|{_KEY_HEADERS}{_KEY_LINES}(?:(?:{_KEY_GAP})?{_KEY_END})?)",
    ),
    # What is left of a key whose first lines were cut off.
    _Shape("private key", "private key", rf"(?<!{_BASE64})(?={_BASE64}{{40}})(?P<tail>{_KEY_LINES})"),
    _Shape("private key", "private-lines: ", rf"Private-Lines: \d{{1,3}}\s(?P<value>{_KEY_LINES})"),
    _Shape("private key", "b3blbnnzac1r", rf"(?=b3BlbnNzaC1rZXktdjE){_KEY_LINES}"),
    _token("private key", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    _token("GitHub token", "gh[pousr]_", "[A-Za-z0-9]{20,}"),
    _token("GitHub token", "github_pat_", r"\w{22,}"),
    _token("GitLab token", "gl(?:pat|rt|dt|ptt|cbt|oas)-", r"[\w-]{20,}"),
    _token("AWS access key", "A[KS]IA", r"[A-Z0-9]{16}\b"),
    _token("API key", "sk-", r"(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,}"),
    _token("Stripe key", "sk_live_|sk_test_|rk_live_|rk_test_", "[A-Za-z0-9]{16,}"),
    _token("webhook secret", "whsec_", _BASE64 + "{24,}"),
    _token("Slack token", "xox[abceprs]-|xapp-", r"\d[A-Za-z0-9-]{10,}"),
    _token("Google API key", "AIza", r"[\w-]{35}"),
    _token("Google token", r"ya29\.|GOCSPX-|1//0", r"[\w-]{24,}+(?:\.[\w-]{8,}+)*+"),
    _token("access token", "npm_|hf_|gsk_|xai-", "[A-Za-z0-9]{30,}"),
    _token(
        "access token",
        r"do[opr]_v1_|shp(?:at|ca|pa|ss)_|lin_api_|ntn_|secret_|sbp_|sb_secret_|nfp_|r8_|pplx-|tvly-|dapi|"
        r"dckr_pat_|figd_|sntry[su]_|glsa_|glc_|hv[sb]\.|dp\.(?:pt|st|sa)\.|pscale_(?:tkn|pw)_|pul-|"
        r"sq0(?:atp|csp)-|PMAK-|NRAK-|ATATT3|ATBB|lsv2_(?:pt|sk)_|tskey-|xkeysib-|rubygems_|pcsk_|nvapi-|"
        r"fo1_|fm2_|rnd_|vcp_|pat-(?:na|eu)1-|cfut_|wandb_v1_|phx_|sk_|csk-",
        r"(?P<random>[\w=+-]{24,}+(?:\.[\w=+-]{16,}+)*+)",
    ),
    _token("Mailgun key", "key-", r"[0-9a-f]{32}\b"),
    _Shape("Resend key", r"re_\w{8}_\w{24}", r"(?a)\bre_[A-Za-z0-9]{8}_(?P<random>[A-Za-z0-9]{24})\b"),
    _Shape(
        "Discord token",
        r"\.[\w-]{6}\.[\w-]{27}",
        r"(?a)(?<![\w.-])[MNO](?P<random>\w{23,27})\.[\w-]{6}\.[\w-]{27,38}\b",
    ),
    _token("PyPI token", "pypi-Ag", r"[\w-]{40,}"),
    _token("SendGrid key", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    _token("JSON web token", "eyJ", r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    _Shape("Telegram token", r":aa[\w-]{33}", r"(?a)(?<!\d)\d{8,10}:AA[\w-]{33}"),
    _Shape("Mailchimp key", r"-us\d", r"(?a)\b[0-9a-f]{32}-us\d{1,2}\b"),
    _Shape("Slack webhook", r"hooks\.slack\.com", r"hooks\.slack\.com/services/(?P<value>T[\w/]{20,})"),
    _Shape("Discord webhook", "/api/webhooks/", r"/api/webhooks/\d{15,22}/(?P<value>[\w-]{60,})"),
    _Shape("password", r"://[^\s/@:]{0,64}+:[^\s/]{3,128}@", r"://[^\s:/@]{0,64}+:(?P<value>[^\s/]{3,128})@"),
    _Shape("token", r"://\w{20,200}+@", r"://(?P<value>\w{20,200}+)@"),
    _Shape("password", "curl ", r""" (?:-u|--user) ["']?[\w.@-]{1,64}+:(?P<value>(?!//)[^\s"'`<>]{4,}+)"""),
    _Shape("password", "mysql", rf"mysql\w{{0,5}}(?: \S{{1,80}}+){{0,6}}? -p{_ARGUMENT}"),
    _Shape(
        "password",
        "sshpass|docker login|mongo|redis-cli|sqlcmd",
        rf"(?:(?:sshpass|docker login|mongosh|mongodump)(?: \S{{1,80}}+){{0,6}}? -p ?"
        rf"|redis-cli(?: \S{{1,80}}+){{0,6}}? -a |sqlcmd(?: \S{{1,80}}+){{0,6}}? -P ){_ARGUMENT}",
    ),
    _Shape("password", "sudo -s", r"""echo ["']?(?P<quoted>[^\s"']{4,128}+)["']? ?\| ?sudo -S"""),
    _Shape("password", r"auth=\(", r"""auth=\([^\n,]{1,64}+, ?["'](?P<quoted>[^\n"']{4,128}+)["']\)"""),
    _Shape(
        "password", "-securestring ", r"""-SecureString (?:-String )?["'](?P<quoted>[^\n"']{4,128}+)["']"""
    ),
    _Shape("password", "passphrase=", r"""(?mi)passphrase=(?P<quoted>\w[^\s"'=]*+(?: [a-z]++){2,12}+)$"""),
    _Shape(
        "password",
        "mnemonic|seed phrase|recovery phrase",
        r"""(?i:mnemonic|seed phrase|recovery phrase)(?: is|[*"']{0,2} ?[:=]\**) ?["'`]?"""
        r"(?P<quoted>[a-z]{3,8}+(?: [a-z]{3,8}+){11,23})",
    ),
    _Shape("password", "identified by", r"(?:IDENTIFIED BY|' identified by) '(?P<quoted>[^\n']{4,128}+)'"),
    _Shape("token", "bearer |: basic ", r"(?ai)(?:bearer|: basic) (?P<value>[\w.~+/=-]{16,}+)"),
)
_SHORTEST_TOKEN = 16
_ANY_TOKEN = "|".join(shape.hint for shape in _SHAPES if shape.is_one_word)
_ANY_WORDING = "|".join(dict.fromkeys(shape.hint for shape in _SHAPES if not shape.is_one_word))


def _shapes(text: str, lowered: str, long_words: str) -> Iterator[_Found]:
    keys: set[int] = set()  # Where the private keys so far end.
    for shape in _SHAPES:
        kind, hint, pattern = shape
        if not re.search(hint, long_words if shape.is_one_word else lowered):
            continue
        for match in re.finditer(pattern, text):
            group = match.lastgroup if match.lastgroup in ("quoted", "value") else 0
            start, end = match.span(group)
            if kind in ("password", "token"):
                end = start + len(match[group] if group == "quoted" else _trimmed(match[group]))
                value = text[start:end]
                real = _is_value(value) and (kind == "password" or _is_mixed(value))
            elif kind == "private key":
                closing = re.compile(rf"(?:{_KEY_GAP}{_BASE64}{{1,19}})?(?:{_KEY_GAP})?{_KEY_END}")
                closed = closing.match(text, end)
                end = closed.end() if closed else end
                real = end not in keys and (match.lastgroup != "tail" or bool(closed))
                keys.add(end)
            elif match.lastgroup == "random":
                real = _is_random(match["random"])
            else:
                real = len(set(match[group][-16:])) > 2
            if real:
                yield _Found(kind, start, end)


def _card_numbers(text: str) -> Iterator[_Found]:
    shape = r"(?a)[2-6](?<![\w.-].)\d{3}(?:\d{9,15}|([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?![\w-]|\.\d)"
    brands = r"4\d{15}|4\d{18}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}"
    for match in re.finditer(shape, text):
        digits = re.sub(r"\D", "", match[0])
        luhn = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1]))
        if re.fullmatch(brands, digits) and sum(luhn) % 10 == 0:
            yield _Found("card number", *match.span())


# Labels. These patterns are matched against the lower-cased text.

_PASSWORD = (
    "pass(?:word|wd|phrase|wort|code)|kennwort|wachtwoord|contraseña|senha|mot de passe|пароль|"
    "パスワード|密码|密碼|비밀번호"
)
_LABEL_WORD = (
    rf"{_PASSWORD}|pass|pwd?|psk|salt|secret|token|key|credentials?|auth|cookie|sig(?<=[?&-]sig)(?:nature)?"
)
_LABEL = (
    rf"(?P<word>{_LABEL_WORD})(?:_(?:base|prod|production|staging|dev|test|live|old|new|\d))?(?:"
    r"""(?P<assigned>["'*`\\\]]{0,3}(?: \([^()\n]{1,30}\)\*{0,2})?(?::? (?:str|string) (?==))?"""
    r"[ \t]{0,8}(?:=>|:=|[:=：](?![:=]))(?:\*\*(?=\s))?[ \t]{0,8})"
    r"|(?P<cell>[*`]{0,2} {0,30}\| {0,30})"
    r"""|(?P<tag>>|" value=|["'], ?(?=["'][^\n"']{4,200}+["']\))|["']?\n {1,30}value: )"""
    r"|(?P<said>(?: (?:for|of|on|to|we|that|für|de|del|do|da|du|para|от|для)(?: [^\s:=]{1,40}+){1,4}?)?"
    r"(?:(?: (?:is|was|used to be|ist|lautet|es|é|est|è|to|[-–—→]))(?: (?:now|still|set to))?:? |: )"
    r"| (?:has been|was) (?:changed|reset|set) to | ?[は是为는] ?)"
    r"|(?P<beside> ))"
)
_VALUE = (
    r"""(?P<below>\r?\n\s{0,20}+(?:```\w{0,12}\s{1,20}+)?)?(?:\*\*)?(?:"""
    r"""(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,200}+)(?P=quote)"""
    r"""|[“„‘「«](?P<curly>[^\n“”’」»]{1,200}+)[“”’」»]"""
    r"""|\\?["'`]?(?P<bare>(?:[^\s"'`<&;,\\]|[&;,](?!\w{1,30}=)|\\(?![nr"])|['<](?=\w))++))"""
)
_SURE_KEY = (
    r"(?:secret|(?:api|access|secret|private|account|auth|signing|encryption|master|license|licence|"
    r"subscription)[ _-]?key|(?:api|access|auth|refresh|bearer|bot|session|admin)[ _-]?token)$"
)
_OPEN_KEY = (
    r"(?:pub|public|publishable|site|cache|primary|foreign|partition|sort|idempotency|host|object|s3|"
    r"storage|page|next|continuation|gpg|ssh|dedupe?|row)[ _-]?(?:key|token)$"
)
_ACCOUNT_PASS = (
    r"(?:db|pg|sql|smtp|mail|imap|ftp|ssh|vpn|wifi|redis|mongo|postgres|rabbit|mq|ldap|proxy|admin|root|"
    r"user|auth|login|store|key|default|require)[_.-]?(?:pass|pwd?)$"
)
_ROUND = r"(?:first|second|third|last|final|next|single|one|two|multi|all|tests?|must|should|render)_pass$"
_PLACEHOLDER = (
    r"(?i:redacted|example|placeholder|your[_ -]|x{4}|^sha-?\d+\b|^\d+-[a-z]+$|^\W*$|environ|\benv[.:(])|"
    r"\*{3}|•|\.\.\.|…|://|^\$[({]|^\$[A-Za-z_]+$|^\$[A-Z_][A-Z_\d]*(?![a-z\d!@#%^&*+])|"
    r"^%\w+%$|^%\(|^[#%]?\{(?:\{|[\w.\[\]'\":-]*\}?$)|"
    r"^<[\w -]*>?$|^[\[(][A-Za-z _-]+[\])]?$|^[A-Z][A-Z\d]*(?:_[A-Z]+\d?)+$|^[a-z_]+(?:\.[A-Za-z_]+)+!?$"
)
_PATH = r"(?:~|\.\.?|[A-Z]:)?(?:[/\\][\w.@-]{1,24})+/?|[\w./-]{1,80}\.(?:json|ya?ml|toml|txt|md|pem|key|env)"
_CODE = (
    r"[&*!]?[A-Za-z_.:]{3,60}\d{0,2}[(\[<!][^!@#%^]*(?<!\d)|[A-Za-z_.]{3,60}\((?:\)\..*|\d{0,4})|"
    r"[a-z_.(]{3,60}\[\d|[a-z]+(?:_[a-z]+)+|[a-z]+(?:[A-Z][a-z]+)+"
)
# What is said about a password, in the place where its value would stand.
_REMARKS = frozenset(
    """password passwd pass secret token key string str text bytes bool none null nil undefined true false yes
    required optional empty blank unset unknown same default hidden wrong incorrect invalid correct right fine
    okay good bad weak strong long short old new gone lost broken not no too the a an in on at my still also
    very that this it and but so n/a tbd todo set see ask value here below above safe secure different case
    down out off valid stolen forgotten useless again flag flags option options argument""".split()
)


def _labelled(text: str, lowered: str) -> Iterator[_Found]:
    labels, values = re.compile(_LABEL), re.compile(_VALUE)
    position = 0
    while label := labels.search(lowered, position):
        position = label.end("word")
        value = values.match(text, label.end())
        if not value:
            continue
        found = _judged(text, label, value)
        if found:
            yield found
        if found or len(value[0]) > 300:  # Reading a long value again for each label in it is not linear.
            position = value.end()


def _judged(text: str, label: re.Match[str], match: re.Match[str]) -> _Found | None:
    """The value after a label, if it is a secret. The looser the label, the more the value must show."""
    group = match.lastgroup or "bare"
    quoted, start = group != "bare", match.start(group)
    value = match[group] if quoted else _trimmed(match[group])
    link = label.lastgroup
    before = text[max(0, label.start() - 40) : label.end("word")]
    if link == "beside" and not quoted and value.isalpha() and len(value) < 20 and "--" not in before:
        return None  # Plain prose, which is most of what comes here.
    name = re.split(r"[^\w.-]", before)[-1]
    after = text[start + len(value) : start + len(value) + 40]
    ends_line = bool(re.match(r"""[\\"'`*]{0,3}[ \t\r]*(?:$|\n|\||#)""", after))
    if link == "beside" and name.startswith("--") and not value.startswith("-"):
        link = "flag"
    if match["below"] and not (ends_line and _is_mixed(value) and " " not in value):
        return None
    if link == "cell" and not ends_line:
        return None
    own_password = rf"\b(?:my|mein|mi|minha|mon) (?:\w+ )?(?:{_PASSWORD})$"
    if link == "said" and re.search(own_password, before.lower()) and (words := _spoken_words(text, start)):
        return _Found("password", start, start + len(words))
    if not _is_value(value) or (not quoted and re.fullmatch(_CODE, value) and not name.isupper()):
        return None

    kind, sure = _kind_of(label["word"], before, name)
    setting = link in ("flag", "tag") or (link == "assigned" and "=" in label["assigned"])
    if kind is None:
        real = False
    elif not sure:
        named = link == "assigned" or label["word"] == "pw"
        real = named and _is_mixed(value) if kind == "password" else _is_token(value, label)
    elif link == "beside":
        literal = bool(re.fullmatch("'[^ ]+'", match[0])) and name.isupper()  # SQL
        real = (_is_mixed(value) or literal) if kind == "password" else _is_random(value) and len(value) >= 24
    elif kind == "token":
        exact = setting and (name.isupper() or quoted) and len(value) >= 6 and not value.isdigit()
        real = " " not in value and (exact or _is_random(value) or (len(value) >= 8 and _is_mixed(value)))
    elif link in ("said", "cell"):
        real = _is_mixed(value) or (value.isdigit() and link == "said") or (quoted and "`" not in match[0])
    else:
        # After a colon, a plain word is as likely to start a sentence: "Password: ask Dana".
        alone = ends_line and not value.endswith(("ed", "ing"))
        tight = setting and not label[0].endswith("= ") and (link != "flag" or not value.isupper())
        real = quoted or tight or (alone and not setting) or bool(re.search(r"[\d!@#$%^&*+].|\d", value))
    return _Found(kind, start, start + len(value)) if kind and real else None


def _kind_of(word: str, before: str, name: str) -> tuple[str | None, bool]:
    """The kind of secret that a label names, and whether the label is explicit."""
    if word == "psk" or re.fullmatch(_PASSWORD, word):
        return "password", True
    lowered = before.lower()
    if word in ("pass", "pw", "pwd"):
        variable = name.isupper() and "_P" in name and not re.search(_ROUND, lowered)
        if variable or re.search(_ACCOUNT_PASS, lowered) or name.lower() in ("pwd", "--pass"):
            return "password", True
        return ("password" if re.search(r"(?<![a-z])p\w+$|_pass$", lowered[-5:]) else None), False
    if re.search(_OPEN_KEY, lowered):
        return None, False
    return "token", bool(re.search(_SURE_KEY, lowered)) or (name.isupper() and name.endswith("_TOKEN"))


def _is_token(value: str, label: re.Match[str]) -> bool:
    """Whether the value of a mere `key`, `token` or `cookie` is a secret."""
    if label["word"] == "cookie":
        value = value.partition("=")[2]
    if len(value) < (24 if label.lastgroup == "beside" else 16) or not re.fullmatch(r"[!-~]+", value):
        return False
    if re.fullmatch("0x[0-9a-fA-F]{40}", value):  # A public address on a blockchain.
        return False
    uuid = re.fullmatch(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value)
    if label.lastgroup in ("beside", "said") and label["word"] not in ("key", "token"):
        return False
    return _is_random(value) or bool(uuid and label["word"] in ("key", "token"))


def _spoken_words(text: str, start: int) -> str:
    """The words of "my password is hunter two", but not those of "my password is not working"."""
    match = re.compile(r"[^\W_]{3,30}(?: [^\W_]{1,30}){0,3}(?=[.,;]?(?:\n|$)|[.,;] )").match(text, start)
    words = match[0].lower().split() if match else []
    if not match or any(word in _REMARKS or word.endswith(("ed", "ing", "ly")) for word in words):
        return ""
    return match[0] if words[0].isalpha() else ""


def _logins(text: str, lowered: str) -> Iterator[_Found]:
    """A password that follows a user's name, or comes before its label."""
    label = r"(?:login|credentials|creds)(?:\**:\**| is| are| as)?"
    pair = rf"{label} `?[\w.@+-]{{1,64}}+`? ?/ ?`?(?P<value>[^\s`/]{{6,64}}+)(?!/)"
    before = r""" [`"']?(?P<value>[^\s`"']{6,64}+)[`"']? (?:as|is) (?:the|my|your) (?:\w+ )?password\b"""
    for hint, pattern in (("/", pair), (r"s (?:the|my|your) (?:\w+ )?password", before)):
        for match in re.finditer(pattern, lowered) if re.search(hint, lowered) else ():
            start = match.start("value")
            value = _trimmed(text[start : match.end("value")])
            if _is_value(value) and _is_mixed(value):
                yield _Found("password", start, start + len(value))


def _in_columns(text: str) -> Iterator[_Found]:
    """The cells of a table under a heading such as "Password"."""
    row = r"[^\n|]*+\|[^\n]*+"
    headings = {"token": rf"{_SURE_KEY}|token$|key$", "password": rf"(?:{_PASSWORD})$|^pin$"}
    for table in re.finditer(rf"(?m)^({row})\n[ |:]*+-[ |:\r-]*+((?:\n{row})++)", text):
        names = [name.strip(" *`\r").lower() for name in table[1].split("|")]
        kinds = {
            column: kind
            for column, name in enumerate(names)
            for kind, pattern in headings.items()
            if re.search(pattern, name[-40:]) and not re.search(_OPEN_KEY, name[-40:])
        }
        column = 0
        for cell in re.compile(r"([^|\n]*+)([|\n]|$)").finditer(text, table.start(2) + 1, table.end(2)):
            value = cell[1].strip(" *`\r")
            kind = kinds.get(column)
            if kind and " " not in value and _is_value(value) and (kind == "password" or _is_long_key(value)):
                start = cell.start() + cell[1].index(value)
                yield _Found(kind, start, start + len(value))
            column = column + 1 if cell[2] == "|" else 0


_DIGITS = r"(?:\d{3,4}[ -]\d{3,4}|\d\d(?: \d\d){1,3}|\d(?:[ -]\d){3,7}|\d{3,8})(?![\w%/]|[.,:-]\d)"
_CODE_LABEL = (
    r"(?<![a-z])(?:(?P<pin>pin(?:[ -]?(?:code|number|nummer))?|geheimzahl|暗証番号|пин(?:-код)?)|"
    r"(?P<card>cv[vc]2?)|code(?= (?:that )?(?:you|u|i) (?:just )?(?:texted|sent|emailed|got|received))|"
    r"passcode|t?otp(?: code)?|[2m]fa(?: code)?|"
    r"(?:verification|one[ -]time|security|auth(?:entication|enticator)?|login|sms|access|recovery|backup|"
    r"two[ -]factor|(?:\d|six|four)[ -]digit) (?:pass)?(?:code|word)|(?:bestätigungs|sicherheits|einmal)code|"
    r"código de (?:verificación|verificação|seguridad|segurança)|code de (?:vérification|sécurité)|"
    r"код подтверждения|認証コード|验证码)"
    r"(?P<link>(?: (?:for|on|of|from|i|you|that)(?: [a-z']{1,20}){1,4}?)?"
    r"(?: (?:is|was|ist|lautet|es|é|est|è|to|should be)(?: either| now)?|'s)?[\"'*` \t:=：|#(は是-]{0,8})"
    rf"(?P<first>{_DIGITS})(?:,? (?:or|oder|o|ou)(?: maybe)? (?P<second>{_DIGITS}))?"
)


def _codes(lowered: str) -> Iterator[_Found]:
    """PINs and one-time codes."""
    hint = (
        r"(?:pin|otp|2fa|mfa|cv[vc]2?|code|código|word|zahl|пин|код|暗|認|验)[^\n\d]{0,110}+\d[ -]?\d[ -]?\d"
    )
    if not (re.search(hint, lowered) or re.search(r" is (?<=\d is )(?:your|my|the) ", lowered)):
        return
    for match in re.finditer(
        r"(?<![\w.-])(\d{4,8}) is (?:your|my|the) (?:\w+ )?(?:verification code|otp|pin)\b", lowered
    ):
        yield _Found("one-time code", *match.span(1))
    for match in re.finditer(_CODE_LABEL, lowered):
        kind = "PIN" if match["pin"] else "card code" if match["card"] else "one-time code"
        # "Pin" is also a verb, a pinned figure, and a leg of a chip.
        doubtful = not re.fullmatch(r"\d{4,8}|\d\d?(?:[ -]\d\d?)+", match["first"]) or match["link"] == " to "
        owned = re.search(r"(?:my|the|her|his|their) $", lowered[max(0, match.start() - 6) : match.start()])
        if match["pin"] and doubtful and not owned:
            continue
        for group in ("first", "second"):
            if match[group]:
                yield _Found(kind, *match.span(group))


def _trimmed(value: str) -> str:
    """A bare value, without the punctuation, markup or other script that follows it."""
    end = r"[&;,]\w{1,30}=|\\[nr]|\*\*\W{0,3}$|(?<=[!-~]{4})[\u3000-\ud7af\uff00-\uffef]"
    return re.split(end, value, maxsplit=1)[0].rstrip(".,;:)]}\\|")


def _is_value(value: str) -> bool:
    """Whether it is a value itself, and no placeholder, variable or path that stands for one."""
    if len(value) < _SHORTEST or value.lower() in _REMARKS or re.search(_PLACEHOLDER, value[:200]):
        return False
    return not re.fullmatch(_PATH, value[:200]) or (
        _is_random(value) and not re.search(r"\.|/[a-z]+/", value)
    )


def _is_mixed(value: str) -> bool:
    """Whether it has letters, and digits or symbols too, as no word has."""
    if len(value) < 6 or not re.search("[A-Za-z]", value) or re.search(r"[\s\u3000-\uffff]", value):
        return False
    quantity, place = r"v?\d[\d.]*-?[a-z]{1,5}", r"[\w./-]+:\d+(?:-\d+)?"
    if re.fullmatch(rf"{quantity}|{place}|(?:argon|pbkdf|base|utf|aes)-?\d+\w{{0,4}}", value[:80].lower()):
        return False
    return bool(re.search(r"\d|[!@#$%^&*+].", value))


def _is_random(value: str) -> bool:
    """Whether some stretch of it changes between digits, capitals and small letters as names do not."""
    for run in re.findall(r"[A-Za-z0-9+/]{12,}", value[:400]):
        sorts = ["0" if char.isdigit() else "A" if char.isupper() else "a" for char in run if char.isalnum()]
        changes = sum(one != other and (one, other) != ("A", "a") for one, other in pairwise(sorts))
        if changes >= 3 and changes * (7 if "0" in sorts else 5) >= len(run):
            return True
    return False


def _is_long_key(value: str) -> bool:
    return len(value) >= 16 and _is_random(value)


def _is_common(value: str) -> bool:
    """Whether the same text may well mean something else in another place."""
    if value.isdigit():
        return len(value) < 4 or bool(re.fullmatch(r"(?:19|20)\d\d|\d+00|(\d)\1+|1234\d*|8080|5432", value))
    words = r"(?:[^\W\d_]+[ _.-]?)++\d?"
    plain = (
        value.islower() or value.isupper() or value.istitle() or value[1:].islower() or not value.isascii()
    )
    return len(value) < 20 and plain and bool(re.fullmatch(words, value))


# Replacing.


class Replacer:
    """Replaces known secrets in any number of texts, in time that does not grow with their number.

    It also replaces the pieces of a secret that was cut, wrapped or joined again.
    """

    def __init__(self, secrets: Iterable[Secret], stand_in: Callable[[Secret], str]) -> None:
        self._stand_in = stand_in
        secrets = [secret for secret in secrets if secret.value]
        self._common = {secret.value: secret for secret in secrets if secret.is_common}
        self._secrets = {secret.value: secret for secret in secrets if not secret.is_common}
        self._first = min([_SHORTEST, *map(len, self._secrets)])  # A reviewer may name a shorter one.
        # By each value's first 4, 8, 16… characters: the lengths of the values that end before the next step.
        self._lengths: dict[str, set[int]] = {}
        for value in self._secrets:
            size = self._first
            while size * 2 <= len(value):
                self._lengths.setdefault(value[:size], set())
                size *= 2
            self._lengths.setdefault(value[:size], set()).add(len(value))
        starts = {value[: self._first] for value in self._secrets}
        if len(starts) > 64:  # A long list of alternatives is tried one by one.
            starts = {start[:1] for start in starts}
        self._start = re.compile("|".join(map(re.escape, sorted(starts))) or "(?!)")

    def replace(self, text: str) -> str:
        """The text keeps its number of lines, so that references to them stay true."""
        parts, done = [], 0
        for start, end, secret in self.places(text):
            parts += [text[done:start], self._stand_in(secret), "\n" * text.count("\n", start, end)]
            done = end
        return "".join(parts) + text[done:] if parts else text

    def places(self, text: str) -> list[tuple[int, int, Secret]]:
        """The start and end of each stretch to replace, in order."""
        found = [*self._whole(text), *self._pieces(text), *self._cut_short(text)] if self._secrets else []
        if self._common:
            found += [
                (start, end, self._common[text[start:end]])
                for _, start, end in _scan(text)
                if text[start:end] in self._common
            ]
        merged: list[tuple[int, int, Secret]] = []
        for start, end, secret in sorted(found, key=lambda place: (place[0], -place[1])):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
            else:
                merged.append((start, end, secret))
        return merged

    def _whole(self, text: str) -> Iterator[tuple[int, int, Secret]]:
        position = 0
        while match := self._start.search(text, position):
            at = match.start()
            position = at + 1
            if value := self._longest_at(text, at):
                position = at + len(value)
                yield at, position, self._secrets[value]

    def _longest_at(self, text: str, at: int) -> str | None:
        lengths: list[int] = []
        size = self._first
        while at + size <= len(text) and (more := self._lengths.get(text[at : at + size])) is not None:
            lengths += more
            size *= 2
        for length in sorted(lengths, reverse=True):
            value = text[at : at + length]
            if value in self._secrets and not _is_part_of_more(text, at, value):
                return value
        return None

    @cached_property
    def _by_piece(self) -> dict[str, Secret]:
        pieces = {}
        for secret in self._secrets.values():
            is_key = secret.kind == "private key"
            runs = re.findall(rf"{_BASE64}{{{_PIECE},}}", secret.value.replace("\\n", "\n"))
            for run in ["".join(runs)] if is_key else filter(_is_random, runs):
                for at in range(len(run) - _PIECE + 1):
                    pieces[run[at : at + _PIECE]] = secret
        return pieces

    def _pieces(self, text: str) -> Iterator[tuple[int, int, Secret]]:
        for run in re.finditer(rf"{_BASE64}{{{_PIECE},}}", text):
            if run[0] in self._secrets:
                continue
            for at in range(run.start(), run.end() - _PIECE + 1):
                if secret := self._by_piece.get(text[at : at + _PIECE]):
                    yield at, at + _PIECE, secret

    def _cut_short(self, text: str) -> Iterator[tuple[int, int, Secret]]:
        """The first characters of a secret, before an ellipsis."""
        if "…" not in text:
            return
        for match in re.finditer("…", text):
            end = match.start()
            for start in range(max(0, end - 40), end - 7):
                secret = self._by_opening.get(text[start : start + 8])
                if secret and secret.value.startswith(text[start:end]) and not text[start:end].isalpha():
                    yield start, end, secret
                    break

    @cached_property
    def _by_opening(self) -> dict[str, Secret]:
        return {value[:8]: secret for value, secret in self._secrets.items()}


def _is_part_of_more(text: str, at: int, value: str) -> bool:
    """The password `test` must not cut into `latest`, nor the PIN 4821 into `A-4821` or `$4821.50`."""
    if len(value) > 8 or not (value.isascii() and value.isalnum()):
        return False
    before, after = text[max(0, at - 2) : at], text[at + len(value) : at + len(value) + 2]
    if value.isdigit():
        return bool(re.search(r"(?:[\d$€£]|\d[.,]|[A-Z\d]-)$", before) or re.match(r"\d|[.,-]\d", after))
    return value.isalpha() and bool(re.search(r"(?a)\w$", before) or re.match(r"(?a)\w", after))


def redactor(secrets: Iterable[Secret]) -> Replacer:
    return Replacer(secrets, lambda _: REDACTED)


def redact(text: str, secrets: Iterable[Secret]) -> str:
    """The text without these secrets."""
    return redactor(secrets).replace(text)


def scrub(text: str, known: Iterable[Secret] = ()) -> str:
    """The text without any secret: those found in it, and those `known` from its source."""
    secrets = [*find_secrets(text), *known]
    return redact(text, secrets) if secrets else text


def scrub_together(texts: Iterable[str], known: Iterable[Secret] = ()) -> list[str]:
    """Texts cut from one source, in order, without any secret. A key or a label may span several."""
    texts = list(texts)
    secrets = [*find_secrets("\n".join(texts)), *known]
    return list(map(redactor(secrets).replace, texts)) if secrets else texts


def masker(secrets: Iterable[Secret]) -> Replacer:
    return Replacer(secrets, _masked)


def mask(text: str, known: Iterable[Secret] = ()) -> str:
    """For display. `known` hides a secret found elsewhere, where the words around it gave it away."""
    secrets = [*find_secrets(text), *known]
    return masker(secrets).replace(text) if secrets else text


def _masked(secret: Secret) -> str:
    prefix = re.match(r"[a-z]{2,6}[_-]", secret.value) if secret.kind not in ("password", "token") else None
    return f"{prefix[0] if prefix else ''}••••"
