"""Reading one message, clause by clause. The classifier nominates; only grammar is certain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from twiceshy.core.lessons import Kind
from twiceshy.hook.words import words
from twiceshy.learning.detectors import Detectors
from twiceshy.learning.speech import asides, grammar
from twiceshy.learning.speech.classifier import Models, score
from twiceshy.learning.speech.clauses import sentences
from twiceshy.learning.speech.features import tokens
from twiceshy.learning.speech.grammar import folded
from twiceshy.learning.speech.own_words import own_words
from twiceshy.memory.things import RIVALS
from twiceshy.safety.private import is_private

# Log-odds, from the classifier.
NOMINATED = 0.0
PLAUSIBLE = -2.0  # enough where a pattern, or an agent that quotes it, speaks for the clause too
BELONGING = -1.0  # a clause beside a rule is part of it
CORRECTING = 0.0
CONTEXT_WEIGHT = 1.0

LONG = 1_500  # characters; such a message is a brief for one task, whatever it says inside
MAX_SENTENCES = 24  # of a longer message, half of these are read at each end
MAX_CLAUSES = 8
MAX_HEARD = 3
_NEGATIVE = re.compile(r"\b(?:not|no|never|stop|why|instead|do ?n'?t)\b|不|别|为什么")


@dataclass(frozen=True)
class Context:
    opening: bool = False  # the agent has done nothing yet, so there is nothing to correct
    objected: bool = False  # the person has just interrupted the agent, or rejected a call
    programs: tuple[str, ...] = ()  # that the agent has just run, or wanted to
    headless: bool = False
    detectors: Detectors = field(default_factory=Detectors)


@dataclass(frozen=True)
class Heard:
    kind: Kind
    text: str
    certain: bool = False
    place: int = 0  # which of the message's sentences


class Hearing(NamedTuple):
    heard: list[Heard]
    quotable: list[Heard]  # what could stand as a rule, should the agent say that it is one


class _Span(NamedTuple):
    text: str
    merit: float


def hear(message: str, context: Context, models: Models) -> Hearing:
    """`message` is already redacted."""
    spoken = own_words(message)
    if grammar.GO_AHEAD.match(folded(spoken[:200])):
        return Hearing([], [])
    found = sentences(spoken)
    if len(found) > MAX_SENTENCES:
        found = found[: MAX_SENTENCES // 2] + found[-MAX_SENTENCES // 2 :]
    found = [kept for clauses in found if (kept := _shareable(clauses))]
    texts, spans = ["".join(clauses) for clauses in found], [_best_span(c, models) for c in found]
    # A script's orders, like those of a long brief, hold for its own run unless they say otherwise.
    guarded = len(spoken) > LONG or (context.headless and len(found) > 1)
    each = [_sentence(*one, context, guarded=guarded) for one in zip(texts, spans, strict=True)]
    heard = list({one.text: one for one in _joined(each, texts)}.values())
    if not heard and not context.opening and len(spoken) <= LONG:
        heard = list(_correction(texts[:3], context, models))
    quotable = [
        Heard(Kind.PREFERENCE, _tidy(span.text), place=place)
        for place, span in enumerate(spans)
        if not context.headless and _stands_alone(span)
    ]
    heard, quotable = (
        [one for one in some if context.detectors.allow(one.kind, one.text)]
        for some in (heard, quotable)
    )
    return Hearing(sorted(heard, key=lambda one: not one.certain)[:MAX_HEARD], quotable)


def rule_in(quote: str, models: Models) -> str:
    """The part of a quotation that `hear` would keep of it."""
    spans = (_best_span(clauses, models) for clauses in sentences(quote)[:MAX_SENTENCES])
    return _tidy(max(spans, key=lambda span: span.merit, default=_Span("", 0)).text)


def _stands_alone(span: _Span) -> bool:
    if span.merit < BELONGING:
        return False
    plain = _plain(span.text)
    return not (
        grammar.QUESTION.search(plain) or grammar.LEANING.search(plain) or _is_passing(plain)
    )


def _shareable(clauses: list[str]) -> list[str]:
    """Of "I have ADHD, keep it short" the request is kept, unless it depends on what is not."""
    if not is_private("".join(clauses)):
        return clauses
    kept = [clause for clause in clauses if not is_private(clause)]
    limits = (grammar.LIMITS_NEXT, grammar.LIMITS_LAST)
    depends = any(limit.match(_plain(c)) for c in clauses if c not in kept for limit in limits)
    return [] if depends or is_private("".join(kept)) else kept


def _sentence(whole: str, best: _Span, context: Context, *, guarded: bool) -> Heard | None:
    if grammar.SUPPOSING.search(_plain(whole)):
        return _aside(whole, context)
    text, merit = best
    span = _plain(text)
    is_lasting = bool(grammar.FUTURE.search(span) and grammar.ORDER.search(span))
    is_stated = is_lasting or bool(grammar.ALWAYS.search(span))
    is_language = bool(grammar.REPLY_LANGUAGE.match(span))
    is_question = bool(grammar.QUESTION.search(span))
    if not _is_passing(span) and (is_language or (is_stated and merit >= PLAUSIBLE)):
        is_clear = not is_question and not grammar.LEANING.search(span)
        is_meant = is_language or is_lasting or (merit >= NOMINATED and not guarded)
        return Heard(Kind.PREFERENCE, _tidy(text), is_clear and is_meant)
    if aside := _aside(whole, context):
        return aside
    if _is_passing(span) or (is_question and not grammar.POINTED.search(span)):
        return None
    named = set(words(span))
    is_reaction = _NEGATIVE.search(span) and not named.isdisjoint(context.programs)
    merit += CONTEXT_WEIGHT * (context.objected + bool(is_reaction) - guarded)
    return Heard(Kind.PREFERENCE, _tidy(text)) if merit >= NOMINATED else None


def _best_span(clauses: list[str], models: Models) -> _Span:
    """The clause that is most like a rule, with those around that belong to it."""
    clauses = [*clauses[: MAX_CLAUSES - 1], *filter(None, ["".join(clauses[MAX_CLAUSES - 1 :])])]
    scores = [score(models.rule, one) if len(tokens(one)) > 1 else None for one in clauses]
    plain = [_plain(clause) for clause in clauses]
    for place, clause in enumerate(plain):
        if grammar.REPLY_LANGUAGE.match(clause) and not (place and _limits_next(plain[place - 1])):
            return _Span(clauses[place], max(scores[place] or NOMINATED, NOMINATED))

    def merit(place: int) -> tuple[bool, float]:
        is_marked = grammar.FUTURE.search(plain[place]) or grammar.ALWAYS.search(plain[place])
        return bool(is_marked), PLAUSIBLE if (own := scores[place]) is None else own

    def belongs(place: int) -> bool:
        own = scores[place]
        return (
            bool(plain[place])
            and not _is_passing(plain[place])
            and (own is None or own >= BELONGING)
        )

    first = last = best = max(range(len(clauses)), key=merit)
    while first and (belongs(first - 1) or _limits_next(plain[first - 1])):
        first -= 1
    while last + 1 < len(clauses) and (
        belongs(last + 1)
        or _limits_next(plain[last])
        or grammar.LIMITS_LAST.match(folded(clauses[last + 1]))
    ):
        last += 1
    text = "".join(clauses[first : last + 1])
    own = merit(best)[1]
    return _Span(text, own if first == last else max(own, score(models.rule, text)))


def _limits_next(clause: str) -> bool:
    is_bare_marker = grammar.FUTURE.search(clause) and not grammar.ORDER.search(clause)
    return bool(is_bare_marker or grammar.LIMITS_NEXT.match(clause))


def _is_passing(plain: str) -> bool:
    return bool(grammar.FOR_NOW.search(plain) or grammar.SUPPOSING.search(plain))


def _aside(sentence: str, context: Context) -> Heard | None:
    plain = folded(sentence)
    for kind in (Kind.USER_CORRECTION, *asides.PATTERNS):
        if context.detectors.own_match(kind, sentence):
            return Heard(Kind.PREFERENCE if kind is Kind.USER_CORRECTION else kind, _tidy(sentence))
    if (praise := asides.PRAISE.search(plain)) and praise.lastgroup:
        way = sentence[slice(*praise.span(praise.lastgroup))]
        if not grammar.LEANING.search(folded(way)):
            return Heard(Kind.PREFERENCE, _tidy(way))
    for kind, pattern in asides.PATTERNS.items():
        if pattern.search(plain) and not grammar.QUESTION.search(plain):
            return Heard(kind, _tidy(sentence))
    return None


def _joined(each: list[Heard | None], texts: list[str]) -> Iterator[Heard]:
    """Two sentences can be one rule: "Why npm? We use pnpm", or one and its exception."""
    taken = -1
    for place, one in enumerate(each):
        following = each[place + 1] if place + 1 < len(each) else None
        rule = next((h for h in (one, following) if h and h.kind is Kind.PREFERENCE), None)
        if place == taken:
            continue
        if rule and place + 1 < len(each):
            first = one.text if one else _tidy(texts[place])
            second = following.text if following else texts[place + 1].strip()
            if _continues(first, second, is_rule=one is rule):
                taken, gap = place + 1, " " if first[-1].isascii() else ""
                is_sure = bool(one and one.certain) and not _is_passing(_plain(second))
                one = Heard(Kind.PREFERENCE, f"{first}{gap}{second}", is_sure)
        if one:
            yield replace(one, place=place)


def _continues(first: str, second: str, *, is_rule: bool) -> bool:
    named = set(words(second))
    if any(RIVALS.get(word, frozenset()) & named for word in words(first)):
        return True
    return is_rule and bool(re.match(r"(?i)unless|except|instead|除非|除了", second))


def _correction(texts: list[str], context: Context, models: Models) -> Iterator[Heard]:
    whole = "".join(texts)
    merits = {text: score(models.correction, text) for text in (whole, *texts)}
    if (
        texts
        and max(merits[whole], merits[texts[0]]) + CONTEXT_WEIGHT * context.objected >= CORRECTING
    ):
        kept = [text for text in texts if merits[text] >= BELONGING] or texts
        yield Heard(Kind.USER_CORRECTION, " ".join("".join(kept).split()))


def _after_filler(text: str) -> int:
    filler = grammar.FILLER.match(folded(text))
    return filler.end() if filler else 0


def _plain(text: str) -> str:
    return folded(text)[_after_filler(text) :].strip()


def _tidy(text: str) -> str:
    return " ".join(text[_after_filler(text) :].split()).rstrip(" ,，:：;；、-–—") or text.strip()
