"""Secrets that are known by the name before them: in settings, flags, code and sentences."""

import re
from enum import IntEnum
from functools import lru_cache, partial

from twiceshy.safety import values
from twiceshy.safety.patterns import Hit
from twiceshy.safety.rules.base import HAN, REDACTED, TOKEN, Rule, Spans
from twiceshy.safety.words import is_ordinary, pieces


class Label(IntEnum):
    """How surely a name says that its value is secret."""

    NONE = 0
    WEAK = 1  # `key`, `signature`: only a long meaningless value is secret.
    FAIR = 2  # `token`, `auth`: any value that is not a word.
    SURE = 3  # `password`, `api_key`: any value.


_PASSWORD = r"pass(?:word|wd|phrase|code)?|pwd?|pswd|psk|pin|otp|mnemonic"
_KEY = (
    r"secret|token|key|cred(?:ential)?s?|auth|salt|pepper|sig(?:nature)?|sess(?:ion)?_?id|session"
    r"|sid|pat|jwt|ak|sk|bearer|license|webhook|hmac|csrf|xsrf"
)
_SURE = re.compile(
    r"\w*(?:password|passwd|passphrase|passcode|secret)|pswd|psk|mnemonic"
    r"|(?:api|app|access|secret|private|auth|master)(?:key|token)"
    r"|(?:ssh|store|key|db|pg|root|admin|user|require|smtp|mysql|redis)(?:pass|pwd)|masterauth"
)
_FAIR = re.compile(r"\w*token|pass|pwd?|pin|otp|\w*auth|cred(?:ential)?s?|jwt|\w*sess(?:ion)?id")
_WEAK = re.compile(r"\w*key|salt|pepper|sig|signature|sid|pat|ak|sk|bearer|license|hmac|[cx]srf")
_SECRET_KINDS = re.compile(
    r"api|app|access|secret|private|auth|master|account|signing|encryption|client|license|admin"
    r"|refresh|bearer|bot|session|subscription|shared|service|deploy|security"
)
_PUBLIC_KINDS = re.compile(
    r"public|pub|primary|foreign|sort|cache|partition|idempotency|row|page|next|max|min|no|has|is"
    r"|ask|use|first|second|single|multi|unexpected|host"
)
# A last word that makes the name describe a secret, not hold one.
_ABOUT = re.compile(
    r"file|path|dir|url|uri|endpoint|name|type|kind|len|length|size|count|limit|ttl|timeout|stdin"
    r"|env|var|header|field|prefix|policy|mode|method|provider|helper|store|ref|arn|usage|at|sock"
    r"|expir\w+|enabled|required|error|format|command|cmd|id|user|fingerprint|version|test|\w+s"
)
_NAME_TAIL = re.compile(r"[\w.-]*")
_NAME_HEAD = re.compile(r"[A-Za-z0-9_.-]*")


@lru_cache(maxsize=4096)
def label_of(name: str) -> Label:
    words = [word for word in pieces(name) if not word.isdigit()]
    for at in reversed(range(len(words))):
        label = _label_of_word(words[at], words[at - 1] if at else "", name.isupper())
        if not label:
            continue
        rest = words[at + 1 :]
        if rest == ["id"] and label == Label.SURE:
            return Label.WEAK
        if rest and _ABOUT.fullmatch(rest[-1]):
            return Label.NONE
        return max(Label(label - 1), Label.WEAK) if rest else label
    return Label.NONE


def _label_of_word(word: str, previous: str, is_variable: bool) -> Label:
    if _PUBLIC_KINDS.fullmatch(previous) and word != "password":
        return Label.NONE
    if _SURE.fullmatch(word) or (word in ("key", "token") and _SECRET_KINDS.fullmatch(previous)):
        return Label.SURE
    if _FAIR.fullmatch(word):
        is_sure = previous and (
            word in ("pwd", "pw") or (is_variable and word in ("pass", "token"))
        )
        return Label.SURE if is_sure else Label.FAIR
    if _WEAK.fullmatch(word):
        return Label.FAIR if is_variable and previous else Label.WEAK
    return Label.NONE


def _name_at(hit: Hit) -> str:
    """The whole name of which the hit's start is a part."""
    head = _NAME_HEAD.match(hit.before[:-61:-1])
    tail = _NAME_TAIL.match(hit.text, hit.start, min(hit.start + 60, hit.end))
    return (head[0][::-1] if head else "") + (tail[0] if tail else "")


def _is_secret(label: Label, value: str) -> bool:
    if not label or values.stands_in(value):
        return False
    return values.is_opaque(value) if label == Label.WEAK else values.looks_chosen(value)


def _assigned(hit: Hit) -> Spans:
    name = _name_at(hit)
    label = label_of(name.rpartition(".")[2]) and label_of(name)
    if not label or hit.text[hit.end : hit.end + 1] in ("=", ":") or name == "PASS":
        return []
    value = values.read(hit.text, hit.end)
    if _is_secret(label, value.text):
        return value.span(hit.text)
    if values.stands_in(value.text) or label == Label.WEAK or "://" in value.text:
        return []
    if label == Label.FAIR:
        is_set = hit.value.endswith("=") and name.lower() in ("pwd", "pin", "otp", "token")
        is_short = value.text.isdigit() and len(value.text) > 3 and name.lower() in ("pin", "otp")
        is_word = value.text.isalnum() and len(value.text) > 5 and not _names_a_secret(value.text)
        return value.span(hit.text) if is_short or (is_set and is_word) else []
    if value.quote:
        return [] if _is_variable_name(value.text) else value.span(hit.text)
    if value.text[0] in "([{" or (values.is_code(value.text) and re.search(r"[.(\[]", value.text)):
        return []
    if hit.value.endswith("="):
        is_argument = name.islower() and hit.text[value.end : value.end + 1] in (",", ")")
        return [] if is_argument and values.is_code(value.text) else value.span(hit.text)
    return _plain_words(hit, name, value)


def _plain_words(hit: Hit, name: str, value: values.Value) -> Spans:
    """After `password: `, words are the secret in a settings file, but not in a message or code."""
    rest = Hit(hit.text, value.start, value.end).after.partition(" #")[0].rstrip()
    if is_ordinary(value.text) or _names_a_secret(value.text) or len(value.text) < 3:
        return []
    if values.is_code(value.text) and (rest[:1] in tuple(",;)") or re.match(r" *[={|?]", rest)):
        return []
    starts_the_line = name.endswith(hit.before.strip(" \t-"))
    if starts_the_line and re.fullmatch(r"(?: [a-z]+)+", rest):
        is_sentence = any(map(is_ordinary, rest.split()))
        return [] if is_sentence else [(value.start, value.end + len(rest))]
    return (
        []
        if value.text.isalpha() and re.match(r" [a-z]+\b(?![:=])", rest)
        else value.span(hit.text)
    )


def _names_a_secret(value: str) -> bool:
    return values.is_code(value) and bool(label_of(value))


def _is_variable_name(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value))


def _spaced(hit: Hit) -> Spans:
    """`--token VALUE`, `config set password VALUE`, or a label and its value in a sentence."""
    name = _name_at(hit)
    label = label_of(name)
    if not label or hit.text[hit.end : hit.end + 1] == "-" or name.lower() == "pass":
        return []
    value = values.read(hit.text, hit.end)
    if _is_secret(label, value.text):
        # Without `=`, a name such as `auth` or `token` is mostly just a word before another.
        is_clear = label == Label.SURE or name[0] == "-" or values.is_opaque(value.text)
        return value.span(hit.text) if is_clear else []
    if label < Label.SURE or values.stands_in(value.text) or is_ordinary(value.text):
        return []
    if value.text.isupper() or _names_a_secret(value.text) or "=" in value.text:
        return []
    is_setting = re.search(r"\b(?:set|setx|config|ENV|login \S+|(?i:with)) +$", hit.before[-60:])
    is_setting = is_setting if value.quote or not hit.before.endswith("with ") else None
    is_quoted = value.quote in ("'", '"') and name.lower() == "password"
    return value.span(hit.text) if name[0] == "-" or is_setting or is_quoted else []


def _paired(hit: Hit) -> Spans:
    """A name and its value as two strings or two fields."""
    label, value = label_of(_name_at(hit)), values.read(hit.text, hit.end)
    is_field = label == Label.SURE and "value" in hit.value and not values.stands_in(value.text)
    return value.span(hit.text) if is_field or _is_secret(label, value.text) else []


def _element(hit: Hit) -> Spans:
    label, value = label_of(_name_at(hit)), hit.value.partition(">")[2][:-2]
    is_secret = _is_secret(label, value) or (label == Label.SURE and not values.stands_in(value))
    return [(hit.end - 2 - len(value), hit.end - 2)] if is_secret else []


def _told(hit: Hit, label: Label | None = None) -> Spans:
    """`the password is VALUE`. A plain word counts only if the sentence ends with it."""
    if label is None:
        label = label_of(f"{hit.before[-12:]}{hit.value.split()[0]}")
    value = values.read(hit.text, hit.end)
    if _is_secret(label, value.text):
        return value.span(hit.text)
    if label < Label.FAIR or values.stands_in(value.text) or _is_variable_name(value.text):
        return []
    if value.text.isdigit() and len(value.text) > 3 and re.match(r"(?i)pin|otp|[^ -~]", hit.value):
        return value.span(hit.text)
    is_direct = re.search(r"(?i)(?:\bis|[是为為成:=])[ :]*$", hit.value)
    if label < Label.SURE or not is_direct or len(value.text) < 4 or is_ordinary(value.text):
        return []
    goes_on = re.match(r" ?(?!and |but )\w", Hit(hit.text, value.start, value.end).after)
    is_word = value.text.isalnum() and not goes_on
    return value.span(hit.text) if value.quote or is_word else []


def _rules(kind: str, words: str, mask: str, name: str) -> tuple[Rule, ...]:
    label = rf"(?i)(?:{words})"
    named = rf"{label}(?:[_-]\w+|(?-i:[A-Z0-9]\w*))*"
    closing = r"""(?:\\*["'`]\]?|\*\*)?"""
    typed = r"(?:: *&?(?:str|string) *=| string =)"
    sign = rf"(?:{typed}|[ \t]*(?::=|=>|\?=|:-|=|:(?:\*\*| *[|>]-?\n)?))"
    link = r"(?: (?:for|of|on|to) \S+(?: \S+){0,3}?)?(?: (?:is|was|to|be|now|should))+:? +"
    return tuple(
        Rule(kind, pattern, example.replace("NAME", name), pick, mask)
        for pattern, example, pick in (
            (rf"{named}{closing}{sign}[ \t]*", "NAME='«{12}»'", _assigned),
            (rf"{label}[ \t]+", "run --NAME «{12}»", _spaced),
            (
                rf"""{named}(?:["'], *|["']?,?\s+["']?value["']?[:=] *)""",
                "name: NAME\nvalue: «{12}»",
                _paired,
            ),
            (rf"{named}>[^<>\n]+</", "<NAME>«{12}»</NAME>", _element),
            (rf"{label}{link}", "the NAME for staging is «{12}».", _told),
            (rf"{label} *{HAN}{{0,3}}[是为為成][ :]*", "NAME 改成«{12}»了", _told),
        )
    )


_CHINESE_LINK = rf"(?:{HAN}{{0,8}}|（[^）\n]{{0,20}}）)[ :=，]*(?:[是为為][ :]*)?"

RULES = (
    *_rules("password", _PASSWORD, REDACTED, "db_password"),
    *_rules("secret", _KEY, TOKEN, "api_key"),
    Rule(
        "password",
        rf"(?:密[码碼]|口令|暗[号號]|通行[码碼]){_CHINESE_LINK}",
        "登入密碼已經改為 «{10}»，請重試",
        partial(_told, label=Label.SURE),
    ),
    Rule(
        "secret",
        rf"(?:[密秘私金][钥鑰匙]|令牌|[权權]杖|[凭憑][证證据據]|(?:授[权權]|[验驗][证證]|激活|[访訪][问問])[码碼])"
        rf"{_CHINESE_LINK}",
        "金鑰：«{20x}»。",
        partial(_told, label=Label.FAIR),
        TOKEN,
    ),
)
