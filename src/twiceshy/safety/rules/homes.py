"""Home folders, whose paths give away a user's name."""

import re

from twiceshy.safety.patterns import Hit
from twiceshy.safety.rules.base import HOME, Rule, only

_NAME = r"[\w\x{c0}-\x{24f}\x{400}-\x{4ff}\x{3040}-\x{30ff}\x{4e00}-\x{9fff}\x{ac00}-\x{d7a3}]"
_USER = rf"{_NAME}+(?:[.@-]{_NAME}+)*"
_WINDOWS_GATE = r"(?i)[\\/](?:Users|Documents and Settings)[\\/]"
_SHARED = ("/Shared", "/linuxbrew", "/Public", "\\Public", "/Default", "\\Default")
_IN_A_PATH = re.compile(r"[\w.~*>)}\]-]", re.ASCII)
_BEFORE_A_PATH = re.compile(r"(?:\\[nrt]|(?:^|\s)(?:-[A-Za-z]+|[-0-9]?>*|[ab])|\.\.|@fs|:-)$")


def _starts_a_path(hit: Hit) -> bool:
    if hit.value.endswith(_SHARED):
        return False
    if not hit.start or not _IN_A_PATH.match(hit.text, hit.start - 1):
        return True
    return bool(_BEFORE_A_PATH.search(hit.before[-12:]))


def _ends_a_name(hit: Hit) -> bool:
    return not re.match(r"[.-]?\w", hit.text[hit.end : hit.end + 2], re.ASCII)


def rules_for(home: str) -> tuple[Rule, ...]:
    """This user's own home, which may be anywhere."""
    home = home.rstrip("/\\")
    if len(re.findall(r"[/\\]", home)) < 2 or not home.isprintable():
        return ()  # A container's `/app` or `/tmp` names nobody, and is in too many other paths.
    literal = "".join(rf"\x{{{ord(character):x}}}" for character in home)
    dashed = re.sub("[^A-Za-z0-9]", "-", home)
    parent = dashed[: max(home.rfind("/"), home.rfind("\\")) + 1]
    name = dashed.removeprefix(parent)
    return (
        Rule("home_path", literal, f"«{home}»/src", only(_ends_a_name), HOME),
        Rule("home_path", rf"{parent}({name})\b", f"{parent}«{name}»-src"),
    )


RULES = (
    Rule(
        "home_path",
        r"(?:/mnt/[a-z]|/cygdrive/[a-z]|/host_mnt|/[a-z]|/System/Volumes/Data|/var|/usr|/export)?"
        rf"/(?:Users|home)/{_USER}",
        "cd «/mnt/c/Users/ann.lee»/src",
        only(_starts_a_path),
        HOME,
        gate="/(?:Users|home)/",
    ),
    Rule(
        "home_path",
        r"(?:/private)?(?:/var)?/root\b",
        "ls «/root»/.cache",
        only(lambda hit: _starts_a_path(hit) and _ends_a_name(hit) and hit.before[-1:] != "<"),
        HOME,
    ),
    Rule(
        "home_path",
        r"((?:\b[A-Za-z]:|/mnt/[a-z]|\B/[a-z])[\\/]+(?i:Users|Documents and Settings)[\\/]+"
        rf"{_USER}(?: {_USER}){{1,2}})[\\/]",
        r"'«C:\Users\Ann Lee»\src'",
        only(lambda hit: all(word[0].isupper() for word in hit.value.split()[1:])),
        HOME,
        gate=_WINDOWS_GATE,
    ),
    Rule(
        "home_path",
        r"(?:\\[nrt])?((?:[A-Za-z]:(?:\\+|/)(?i:Users|Documents and Settings)"
        rf"|\\\\wsl[$.\w]*\\[\w.-]+\\home)[\\/]+{_USER}(?:~[0-9])?)",
        r"«D:\\Users\\ann»\\src",
        only(_starts_a_path),
        HOME,
        gate=rf"{_WINDOWS_GATE}|\\home",
    ),
    Rule(
        "home_path",
        r"(?:-Users|\B-home)-([\w.]+)|(?i:%2F|%5C)(?:Users|home)(?i:%2F|%5C)([\w.-]+)",
        "projects/-Users-«ann»-src-shop",
        only(lambda hit: not hit.before.endswith("--home-")),
        gate="(?:-|%2[Ff]|%5[Cc])(?:Users|home)",
    ),
)
