import gc
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import twiceshy.detect.observer  # noqa: F401 (it holds every gated pattern)
from twiceshy.safety import gated
from twiceshy.safety.gated import Gated

IN_USE = [one for one in gc.get_objects() if type(one) is Gated]
PIECES = r"""a b i K s 中 é \w \W \s \S \d \D . \b \B ^ $ [^a] [^\s中] [a-k] [\w-] [^\W\d] \n
(?=a) (?!b) (?<=a) (?<!\w) (?i:s) (?-i:a) (?>a|ab) (a|b)\1"""
_piece = st.sampled_from(PIECES.split())
PATTERNS = st.recursive(
    _piece,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds("(?:{}|{})".format, inner, inner)
        | st.builds("(?:{}){}".format, inner, st.sampled_from("? * + {2} {3,4} *? {0,2}".split()))
    ),
    max_leaves=5,
)
TEXTS = st.lists(st.text("abAiIİıkKKsSſé中٣1-_ \n\v\x1c\xa0\ud800", max_size=6), min_size=20)


@pytest.fixture(autouse=True)
def _gates_at_once(monkeypatch):
    monkeypatch.setattr(gated, "WORTH_A_GATE", 0)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(PATTERNS, st.sampled_from([0, re.I, re.M | re.S, re.A]), TEXTS)
def test_it_finds_what_re_finds(pattern, flags, texts):
    ours, theirs = Gated(pattern, flags), re.compile(pattern, flags)
    for text in texts:
        assert bool(ours.search(text)) == bool(theirs.search(text))
        assert [m.span() for m in ours.finditer(text)] == [m.span() for m in theirs.finditer(text)]
        assert ours.sub("x", text) == theirs.sub("x", text)


def test_every_gate_in_use_turns_text_away():
    assert len(IN_USE) > 20
    for one in IN_USE:
        assert not one.may_match("qqq zzz"), one.pattern
        assert not one.may_match("qqq → zzz"), one.pattern


def test_without_the_parser_it_lets_everything_through(monkeypatch):
    one = Gated("needle")
    assert one.regex
    with monkeypatch.context() as patch:
        patch.delattr(re, "_parser")
        assert one.may_match("hay")
    assert one.search("a needle")
