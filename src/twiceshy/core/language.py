"""Choosing English or Chinese. Both versions of a text sit together, so neither can go missing."""

import os
from collections.abc import Callable

from msgspec import Struct

AUTO, ENGLISH, CHINESE = "auto", "en", "zh"
_LOCALE_VARIABLES = ("LC_ALL", "LC_MESSAGES", "LANG")
_chosen = AUTO


def choose(setting: str) -> None:
    """Set the language from the `language` setting. Called whenever the user's config is read."""
    global _chosen
    _chosen = setting


def current() -> str:
    if _chosen != AUTO:
        return _chosen
    locale = next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), "")
    return CHINESE if locale.lower().startswith("zh") else ENGLISH


def tr(en: str, zh: str) -> str:
    """Return the text in the current language. For text that is stored, use a `Wording`."""
    return zh if current() == CHINESE else en


class Wording(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Text that is kept in both languages, so that a change of language reaches it too."""

    en: str = ""
    zh: str = ""  # empty for what is never translated: a command, or a person's own words

    def __str__(self) -> str:
        return tr(self.en, self.zh or self.en)

    def __bool__(self) -> bool:
        return bool(self.en)

    def map(self, change: Callable[[str], str]) -> "Wording":
        return Wording(change(self.en), self.zh and change(self.zh))

    def replace(self, old: str, new: str) -> "Wording":
        return self.map(lambda text: text.replace(old, new))
