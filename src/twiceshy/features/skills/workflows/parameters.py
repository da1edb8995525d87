"""Turning what differs between the runs of a step into named parameters."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from twiceshy.detect.shell import ELIDED
from twiceshy.features.skills.workflows.acts import Act
from twiceshy.hook.split import is_assignment
from twiceshy.safety.masks import MASK

_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)[.\d]*)?(?!\.?\d)")
_OF_ONE_RUN = re.compile(rf"v?{_VERSION.pattern}|(?=.*\d)[0-9a-f]{{7,40}}")
_LOCAL = re.compile(r"\$\{?(\w+)\}?")
_PIECES = re.compile(r"([/:@=])")
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_SWITCH = re.compile(r"--?(?:no-.*|force|verbose|quiet|yes|detach|all|dry-run|rm|tags|[uqvad])")
_SHORT_FLAGS = {"-m": "message", "-b": "branch", "-o": "output"}
_OF_STEP = {"git add": "files", "git push": "branch", "git checkout": "branch", "git tag": "tag"}
_OF_STEP |= {"git switch": "branch", "git pull": "branch", "git commit": "message"}
_ENVIRONMENTS = re.compile(r"dev|development|test|qa|stag(e|ing)|preview|prod|production")
_ALWAYS_VARY = ("branch", "files", "title", "body", "notes", "message")
_LASTING = re.compile(r"origin|upstream|HEAD|main|master|trunk|dev|develop|\.|--|.*=.*")
_LONGEST_EXAMPLE = 60


class Parameters:
    """Those of one procedure. One value has one name, in every step where it stands."""

    def __init__(self) -> None:
        self.examples: dict[str, str] = {}  # by name; empty where none can be given
        self._names: dict[str, str] = {}

    def command(self, act: Act, others: Sequence[Act]) -> str:
        rivals = _rivals(act.words, [one.words for one in others]) if others else _guessed(act)
        words: list[str] = []
        for at, word in enumerate(act.words):
            is_fixed = word in act.fixed or _FLAG.fullmatch(word)
            before = act.words[at - 1] if at else ""
            shown = word if is_fixed else self._word(act, word, before, rivals.get(at))
            if shown != "<files>" or words[-1:] != [shown]:
                words.append(shown)
        return " ".join(words)

    def _word(self, act: Act, word: str, before: str, rivals: list[str] | None) -> str:
        head, equals, value = word.partition("=")
        if equals and (is_assignment(word) or _FLAG.fullmatch(head)):
            values = [one[len(head) + 1 :] for one in rivals or () if one.startswith(f"{head}=")]
            flag = head if head.startswith("-") else f"--{head}"
            return f"{head}={self._word(act, value, flag, values or None)}"
        quote = word[0] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else ""
        bare = word[1:-1] if quote else word
        others = rivals and [one.strip("'\"") for one in rivals]
        return quote + self._value(act, bare, before, others) + quote

    def _value(self, act: Act, value: str, before: str, rivals: list[str] | None) -> str:
        name = _name(act, value, before)
        if MASK.search(value):
            hidden = self._named(name if name != "value" else "secret", "")
            if rivals is not None or "\\" in value:
                return hidden
            return MASK.sub(lambda _: hidden, value)
        if name == "files" and rivals is not None:
            return self._named(name, "")
        if _is_elided(value) or (act.key == "git commit" and before.endswith("m")):
            return self._named(name, "" if _is_elided(value) else value, is_new=True)
        value = _LOCAL.sub(lambda found: self._variable(found, act), value)
        if "<" in value or (rivals is None and not _OF_ONE_RUN.fullmatch(value)):
            return self._with_known_version(value)
        version = _VERSION.search(value)
        if version and " " not in value and (name != "branch" or _OF_ONE_RUN.fullmatch(value)):
            return value.replace(version[0], self._named("version", version[0]))
        own = _PIECES.split(value)
        alike = [one for one in map(_PIECES.split, rivals or ()) if one[1::2] == own[1::2]]
        differing = {at for one in alike for at, piece in enumerate(own) if one[at] != piece}
        if len(own) > 1 and len(differing) == 1 and name != "branch":
            (at,) = differing
            called = "tag" if own[at - 1] == ":" and at else _name(act, own[at], "")
            own[at] = self._named(called if called != "value" else name, own[at])
            return "".join(own)
        return self._named(name, value)

    def _with_known_version(self, value: str) -> str:
        return _VERSION.sub(lambda v: f"<{n}>" if (n := self._names.get(v[0])) else v[0], value)

    def _variable(self, found: re.Match[str], act: Act) -> str:
        """One that the call set for itself means nothing once the step stands alone."""
        name = found[1]
        is_local = name.islower() or re.search(rf"\b{name} ?=", act.call.command)
        return self._named(name.lower(), "") if is_local else found[0]

    def _named(self, name: str, value: str, *, is_new: bool = False) -> str:
        if value in self._names and not is_new:
            return f"<{self._names[value]}>"
        stem, number = name, 1
        while value and not is_new and name in self._names.values():
            name = f"{stem}-{(number := number + 1)}"
        if value and not is_new:
            self._names[value] = name
        is_showable = len(value) <= _LONGEST_EXAMPLE and "`" not in value
        self.examples.setdefault(name, value if is_showable else "")
        return f"<{name}>"


def _is_elided(value: str) -> bool:
    return re.fullmatch(rf"[@'\"]*(?:{re.escape(ELIDED)}[@'\"]*)+", value) is not None


def _rivals(own: Sequence[str], others: Sequence[Sequence[str]]) -> dict[int, list[str]]:
    """For each word that varies, what other runs had in its place."""
    found: dict[int, list[str]] = {}
    for theirs in others:
        changes = SequenceMatcher(None, own, theirs, autojunk=False).get_opcodes()
        for kind, start, end, first, last in changes:
            values = [word for word in theirs[first:last] if not _FLAG.fullmatch(word)]
            for at in range(start, end) if kind == "replace" and values else ():
                found.setdefault(at, []).append(values[min(at - start, len(values) - 1)])
    varying = {at: some for at, some in found.items() if 3 * len(some) >= len(others)}
    lone = (at for at, word in enumerate(own) if others and not any(word in o for o in others))
    return {at: [] for at in lone if _is_particular(own[at])} | varying


def _guessed(act: Act) -> dict[int, list[str]]:
    """With one run there is nothing to compare, but some words are always that run's own."""
    names = (_name(act, word, before) for before, word in pairwise(["", *act.words]))
    return {
        at: []
        for at, name in enumerate(names)
        if name in _ALWAYS_VARY and not _LASTING.fullmatch(act.words[at])
    }


def _is_particular(word: str) -> bool:
    """Of a word that no other run had: a path or a number was this run's, and `--access public`
    may be what made it work."""
    return bool(re.search(r"[\d/ ]|\.\w+$", word))


def _name(act: Act, value: str, before: str) -> str:
    if _FLAG.fullmatch(before) and not _SWITCH.fullmatch(before):
        if len(before) > 2 and before.lower() != "-am":
            return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "-", before.lstrip("-")).lower()
        if before in _SHORT_FLAGS:
            return _SHORT_FLAGS[before]
    if act.key in _OF_STEP:
        return _OF_STEP[act.key]
    kinds = (
        ("url", r"https?://.*"),
        ("environment", _ENVIRONMENTS),
        ("number", r"#?\d+"),
        ("id", r"(?=.*\d)[0-9a-f-]{7,40}"),
        ("date", r"\d{4}-\d\d(-\d\d)?"),
        ("file", r"\S*\.[A-Za-z]\w{0,4}"),
        ("path", r"\S*/\S*"),
    )
    return next((name for name, shape in kinds if re.fullmatch(shape, value)), "value")
