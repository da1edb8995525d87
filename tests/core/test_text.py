from hypothesis import given
from hypothesis import strategies as st

from twiceshy.core.language import Wording
from twiceshy.core.text import listed, width, wrapped


@given(st.text("ab 经验，。（）“”`"), st.integers(1, 30))
def test_wrapping_loses_nothing_but_spaces(text, columns):
    assert "".join(wrapped(text, columns)).replace(" ", "") == text.replace(" ", "")


@given(st.integers(14, 60))
def test_chinese_punctuation_stays_with_its_word(columns):
    lines = wrapped(
        "请启动 `codex`，信任钩子（或输入 /hooks）。它报错“失败”，然后退出。" * 3, columns
    )
    assert max(map(width, lines)) <= columns
    assert not [line for line in lines if line[0] in "，。）”" or line[-1] in "（“"]


def test_a_list_is_joined_as_each_language_does():
    assert listed(["a", Wording("two", "二"), "c"]) == Wording("a, two and c", "a、二、c")
