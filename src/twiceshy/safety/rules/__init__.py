"""Everything that is redacted. Where two rules find the same text, the earlier one names it."""

from enum import Enum, auto

from twiceshy.safety.rules import (
    arguments,
    commands,
    homes,
    labels,
    logins,
    network,
    personal,
    sentences,
    tokens,
    unlabelled,
)
from twiceshy.safety.rules.base import Rule


class Context(Enum):
    """What kind of text is being redacted."""

    ANY = auto()
    COMMAND = auto()
    SAID = auto()


_ALSO = {
    Context.ANY: (),
    Context.COMMAND: (arguments.IN_A_COMMAND, unlabelled.OPAQUE_WORDS),
    Context.SAID: (arguments.IN_BACKTICKS, logins.IN_SPEECH, unlabelled.OPAQUE_WORDS),
}


def all_rules(home: str, context: Context = Context.ANY) -> tuple[Rule, ...]:
    return (
        *tokens.RULES,
        *commands.RULES,
        *labels.RULES,
        *sentences.RULES,
        *network.RULES,
        *personal.RULES,
        *logins.RULES,
        *unlabelled.RULES,
        *_ALSO[context],
        *homes.rules_for(home, is_said=context is Context.SAID),
    )
