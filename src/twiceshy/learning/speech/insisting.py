"""Words with which a person demands that a rule be kept for good."""

import re
from dataclasses import replace

from twiceshy.core.lessons import Kind
from twiceshy.detect.speech import grammar
from twiceshy.detect.speech.clauses import sentences
from twiceshy.detect.speech.grammar import folded
from twiceshy.detect.speech.own_words import own_words
from twiceshy.hook.words import words
from twiceshy.learning.speech.hearing import Context, Heard
from twiceshy.learning.speech.spans import bare, is_passing, leans, shareable, tidy

_KIND = r"(?:hard|strict|firm|absolute|iron(?:clad)?)(?: and fast)? (?:rule|requirement)"
_DEMAND = re.compile(
    r"(?:^|(?<=[.!;:,，。！；：、\n(（—–-]))[ ]*(?:(?:and|please|also) |请你?|并且?){0,2}(?:"
    rf"(?:(?:this|that|it)(?: is|'s) |make (?:this|that|it) |as )?(?:an? )?{_KIND}"
    r"|(?:this|that|it)(?: is|'s) non-?negotiable"
    r"|(?:write|save|commit|add|put|store) (?:this|that|it) (?:down )?(?:to|in|into) "
    r"(?:your )?(?:long-term )?(?:memory|skills?)"
    r"|(?:把这[条个点]?(?:规则)?|这[条个点]|给我)?(?:写|记|存"
    r"|加)[进入到](?:你的)?(?:长期)?(?:记忆|技能)[里中]?"
    r"|(?:这[条个]?是)?(?:一条)?(?:硬性?(?:规则|规定|要求|规矩)|铁律|死规定)"
    r")(?:,? please|吧)?[ ]*(?:[.!;:,，。！；：)）—–-]+|$)",
    re.MULTILINE,
)
_SIGNS = re.compile(
    "rule|requirement|negotiable|memory|skill|[记記][忆憶]|技能|硬|[铁鐵]律|死[规規]"
)
_UNHEARD = 1_000  # a place that no sentence of the message has
_LEAST_WORDS = 3


def marked(message: str, heard: list[Heard], context: Context) -> list[Heard]:
    """What was heard, with the rule that a demand is about, even if that sounded like none."""
    if context.headless or not _SIGNS.search(message.lower()) or not insists(message):
        return heard
    heard = [replace(one, text=text) for one in heard if (text := without_demand(one.text))]
    texts = ["".join(shareable(clauses)) for clauses in sentences(own_words(message))]
    place = next((at for at, text in enumerate(texts) if insists(text)), None)
    if place is None:
        return heard
    points_on = place == 0 or texts[place].rstrip().endswith((":", "："))
    beside = texts[place + 1 : place + 2] if points_on else texts[place - 1 : place]
    rule = tidy(without_demand(texts[place]) or "".join(beside))
    span = bare(rule)
    is_unfit = leans(span) or is_passing(span) or grammar.QUESTION.search(span)
    if is_unfit or len(words(rule)) < _LEAST_WORDS:
        return heard
    same = next((one for one in heard if one.text in rule or rule in one.text), None)
    if same and same.kind is Kind.PREFERENCE:
        return [replace(one, insisted=one is same) for one in heard]
    if not context.detectors.allow(Kind.PREFERENCE, rule):
        return heard
    demanded = Heard(Kind.PREFERENCE, rule, place=_UNHEARD, insisted=True)
    return [*(one for one in heard if one is not same), demanded]


def insists(text: str) -> bool:
    """Only as a clause of its own, so not "this is not a hard rule", nor a question."""
    return _DEMAND.search(folded(text)) is not None


def without_demand(text: str) -> str:
    for found in reversed(list(_DEMAND.finditer(folded(text)))):
        text = text[: found.start()] + text[found.end() :]
    return text.strip(" ,，:：;；、(（—–")
