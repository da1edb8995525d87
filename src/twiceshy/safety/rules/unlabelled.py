"""Long random strings that nothing names."""

import re

from twiceshy.safety.patterns import Hit
from twiceshy.safety.rules.base import TOKEN, Rule, Spans, whole
from twiceshy.safety.words import looks_random

_SHORTEST = 24
# Changes of case and kind that are rare in words, paths and lower-case hexadecimal.
_ODDITY = r"(?:[0-9][g-zA-Z]|[g-zA-Z][0-9]|[a-z][A-Z][a-z]?[A-Z])"
_PUBLIC_ID = re.compile(
    r"(?:(?:srv)?toolu|call|ctc|fc|rs|msg|req|resp|run|thread|asst|file|chatcmpl|ses|session|prt"
    r"|tooluse|dpl|prj|sha(?:1|256|384|512)|PR(?:RT|RC|R)?|IC?)[_-]"
    r"|_+ZN?K?[0-9]|0[0-9A-HJKMNP-TV-Z]{25}$|(?:0x)?[0-9A-Fa-f-]+$"
)
_DIGEST_LABEL = re.compile(
    r"(?i)(?:\b[hr]1:|sha-?[0-9]+[:= ]+|(?:checksum|digest|etag|hash)\W{1,4})$"
)
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,4}\b")


def _is_token(text: str) -> bool:
    if len(text) < _SHORTEST or _PUBLIC_ID.match(text):
        return False
    parts = re.split("[-_]", text)
    if text.islower() or text.isupper():
        # In one case, joined parts are a generated name: a pod, a target triple, a branch.
        return any(
            len(p) >= _SHORTEST and not _PUBLIC_ID.match(p) and looks_random(p, 0.62) for p in parts
        )
    if any(len(part) >= _SHORTEST and looks_random(part, 0.55) for part in parts):
        return not all(len(part) < _SHORTEST or _PUBLIC_ID.match(part) for part in parts)
    return looks_random(text) and len(re.findall("[a-z][A-Z]", text)) >= 3


def _pick(hit: Hit) -> Spans:
    if hit.end - hit.start < _SHORTEST:
        return []
    if hit.before.endswith("\\") and hit.value[0] in "nrt":
        hit = hit._replace(start=hit.start + 1)
    text, before = hit.value, hit.before
    if _DIGEST_LABEL.search(before[-16:]) or _PUBLIC_ID.match(text):
        return []
    if "/" not in text:
        return whole(hit) if _is_token(text) and not _EXTENSION.match(hit.after) else []
    parts = text.split("/")
    has_a_folder = any(re.fullmatch(r"[a-z_-]{3,}|[A-Z][a-z]{4,}", part) for part in parts)
    if (not has_a_folder or text.endswith("=") or len(text) > 300) and _is_token(text):
        return whole(hit)
    if not re.search(r"(?:http|ws)s?://", (before + text[:2]).rpartition(" ")[2]):
        return []
    spans, at = [], hit.start
    for part in parts:
        if _is_token(part):
            spans.append((at, at + len(part)))
        at += len(part) + 1
    return spans


RULES = (
    Rule(
        "random_token",
        rf"[\w+/-]*(?:{_ODDITY}[\w+/-]*){{3}}={{0,2}}",
        "./deploy «{40}» now",
        _pick,
        TOKEN,
        gate=rf"{_ODDITY}[\w+/-]*{_ODDITY}",
    ),
)
