"""The names that `app.deep` takes from `detect.speech.glossary`."""

from twiceshy.detect.speech.glossary import EMPTY, SPELLINGS

__all__ = ["EMPTY", "SPELLINGS"]
