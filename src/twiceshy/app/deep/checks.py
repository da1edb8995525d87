"""Holding a model's answer up against the words that it was shown."""

import re
from collections.abc import Callable

from twiceshy.hook.words import is_chinese
from twiceshy.learning.speech.grammar import folded
from twiceshy.memory import ideas
from twiceshy.memory.glossary import EMPTY, SPELLINGS
from twiceshy.memory.ideas import AGAINST, FOR, Idea
from twiceshy.safety import safeguards, threats
from twiceshy.safety.private import is_private
from twiceshy.safety.rules.base import REDACTED, TOKEN

MAX_WORDING = 200
SHORTEST_QUOTE = 4  # characters; fewer would be found in any text
NEW_WORDS = 2  # that a wording may always bring, to make a sentence
_CODE = re.compile(r"`([^`]++)`")
_LATIN = re.compile(r"[A-Za-z][A-Za-z0-9]*+")
_LOOKS_LIKE_A_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w++|(?<=\brun )\w++|(?<=\binstall )\w++")
_SHELL_MARKS = "|&$<>\\{}"


def is_quoted(quote: str, text: str) -> bool:
    """It may differ in case and spacing, and in the punctuation at its ends."""
    quote, text = _bare(quote), _bare(text)
    return len(quote) >= max(min(SHORTEST_QUOTE, len(text)), 1) and quote in text


def wording(offered: str, quote: str, said: str, redact: Callable[[str], str]) -> str:
    """Empty if it cannot stand for what was `said`: the whole sentence around the quote."""
    text = offered.strip()
    is_fit = (
        0 < len(text) <= MAX_WORDING
        and text.isprintable()
        and _is_harmless(text, said, redact)
        and _names_nothing_new(text, quote)
        and _keeps_its_side(ideas.idea_of(text), ideas.idea_of(said))
        and _adds_little(text, said)
    )
    return text if is_fit else ""


def _is_harmless(text: str, said: str, redact: Callable[[str], str]) -> bool:
    return not (
        redact(text) != text
        or REDACTED in text
        or TOKEN in text
        or threats.scan(text)
        or is_private(text)
        or any(safeguards.risks(code, said) for code in _CODE.findall(text))
    )


def _names_nothing_new(text: str, quote: str) -> bool:
    known, quote = ideas.words_of(ideas.idea_of(quote)), _bare(quote)
    # In a Chinese sentence, every Latin word is a name.
    names = (_LATIN if _in_chinese(text) else _LOOKS_LIKE_A_NAME).findall(text)
    spelled = set(_LATIN.findall(quote))
    return (
        ideas.things_in(ideas.idea_of(text)) <= known
        and all(_bare(code) in quote for code in _CODE.findall(text))
        and all(mark in quote for mark in _SHELL_MARKS if mark in text)
        and all(
            name in spelled or name in EMPTY or name in SPELLINGS or _words(name) <= known
            for name in map(str.lower, names)
        )
    )


def _keeps_its_side(worded: Idea, said: Idea) -> bool:
    # "Do not commit without asking" is "Ask before committing".
    turned = {({AGAINST: "before", "unless": FOR}.get(role), word) for role, word in said}
    if worded == turned and len({role for role, _ in turned}) == 2:
        return True
    roles, roles_said = ({role for role, _ in idea} for idea in (worded, said))
    opposites = {FOR: AGAINST, AGAINST: FOR, "before": "after", "after": "before"}
    if any((opposites.get(role), word) in said for role, word in worded - said):
        return False
    conditions, conditions_said = (some - {FOR, AGAINST} for some in (roles, roles_said))
    if conditions_said and not conditions:
        return False
    # Across languages few words can be compared, but a lost or an added "not" still shows.
    return (AGAINST in roles) == (AGAINST in roles_said) or worded <= said


def _adds_little(text: str, said: str) -> bool:
    own, theirs = _words(text), _words(said)
    if _in_chinese(text) != _in_chinese(said):
        return bool(own)
    return bool(own & theirs) and len(own - theirs) <= max(NEW_WORDS, len(own & theirs))


def _words(text: str) -> set[str]:
    return ideas.words_of(ideas.idea_of(text))


def _in_chinese(text: str) -> bool:
    return any(map(is_chinese, text))


def _bare(text: str) -> str:
    return " ".join(folded(text).split()).strip(" .,;:!?…\"'“”。，；：！？")
