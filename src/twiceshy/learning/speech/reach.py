"""The name that `app.deep` takes from `detect.speech.reach`."""

from twiceshy.core.lessons import Scope
from twiceshy.detect.speech import reach
from twiceshy.learning.speech.hearing import Heard


def of(heard: Heard) -> tuple[Scope, str]:
    return reach.of(heard.text)
