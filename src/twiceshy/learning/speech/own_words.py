"""The names that `app.deep` takes from `detect.speech.own_words`."""

from twiceshy.detect.speech.own_words import own_words

__all__ = ["own_words"]
