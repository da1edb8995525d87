"""The names that `app.deep` takes from `detect.speech.clauses`."""

from twiceshy.detect.speech.clauses import sentences

__all__ = ["sentences"]
