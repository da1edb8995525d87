"""The names that `app.deep` takes from `detect.speech.grammar`."""

from twiceshy.detect.speech.grammar import FOR_NOW, folded

__all__ = ["FOR_NOW", "folded"]
