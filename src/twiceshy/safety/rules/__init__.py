"""Everything that is redacted. Where two rules find the same text, the earlier one names it."""

from twiceshy.safety.rules import (
    commands,
    homes,
    labels,
    network,
    personal,
    sentences,
    tokens,
    unlabelled,
)
from twiceshy.safety.rules.base import Rule


def all_rules(home: str) -> tuple[Rule, ...]:
    return (
        *tokens.RULES,
        *commands.RULES,
        *labels.RULES,
        *sentences.RULES,
        *network.RULES,
        *personal.RULES,
        *unlabelled.RULES,
        *homes.RULES,
        *homes.rules_for(home),
    )
