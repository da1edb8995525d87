import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.hook.words import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `pnpm test`, please.", ["run", "pnpm", "test", "please"]),
        ("./bin/seed --dry-run a_b.py", ["bin/seed", "--dry-run", "a_b.py"]),
        ("数据库迁移", ["数据", "据库", "库迁", "迁移"]),
        ("用pnpm安装，别用npm。", ["用", "pnpm", "安装", "别用", "npm"]),
        ("Café—naïve 🎉", ["café", "naïve"]),
        ("... !?", []),
    ],
)
def test_text_becomes_the_words_it_is_matched_by(text, expected):
    assert words(text) == expected


@given(st.text())
def test_no_word_is_empty_or_holds_a_space_or_a_quote(text):
    assert all(word.split() == [word] and '"' not in word for word in words(text))


@given(st.text("aB./-, 数据。é"), st.text("aB./-, 数据。é"))
def test_a_phrase_has_the_same_words_inside_a_sentence(first, second):
    assert words(f"{first} {second}") == words(first) + words(second)
