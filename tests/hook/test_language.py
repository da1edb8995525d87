"""Changing the language rewords the lessons that are already stored."""

import pytest

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE
from twiceshy.core.text import tokens

NO_RUNNER_IN = {
    "en": "`pytest` is not available on PATH here. Run it as `uv run pytest ...`.",
    "zh": "这里的 PATH 中没有 `pytest`。改用 `uv run pytest ...` 运行。",
}


@pytest.fixture(autouse=True)
def installed(twiceshy):
    twiceshy.install()


def test_the_list_the_brief_and_the_hint_follow_the_setting(twiceshy, host, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    for language in ("zh", "en"):
        twiceshy("config", "set", "language", language)
        agent, text = Agent(twiceshy, host, shop), NO_RUNNER_IN[language]
        assert [lesson["text"] for lesson in twiceshy.lessons()] == [text]
        opening, heading, *lines = agent.subagent_brief().splitlines()
        assert opening.isascii() == heading.isascii() == (language == "en")
        assert lines == [f"- [{id}] {text}"]
        assert agent.makes(NO_RUNNER) == f"[twiceshy {id}] {text}"


def test_why_a_lesson_is_held_follows_the_setting(twiceshy, shop):
    id = twiceshy.teach(UNSAFE, shop)
    twiceshy("config", "set", "language", "zh")
    assert twiceshy.json("show", id)["reason"] == "它的修复办法会关闭 TLS 校验"


def test_a_persons_own_words_stay_as_they_were(twiceshy, shop):
    id = twiceshy.remember("Use pnpm.", shop)
    twiceshy("config", "set", "language", "zh")
    assert twiceshy.json("show", id)["text"] == "Use pnpm."


def test_a_long_error_is_cut_to_fit_a_chinese_hint_and_stays_one_quotation(twiceshy, host, shop):
    mistake = NO_VARIABLE._replace(error="error: 还没有选定“仓库”，" + "所以无法清点库存，" * 8)
    for _ in range(3):
        twiceshy.session(host, shop).fails(mistake.wrong, mistake.error)
    twiceshy("learn")
    twiceshy("config", "set", "language", "zh")
    hint = Agent(twiceshy, host, shop).makes(mistake)
    assert "...”。" in hint
    assert (hint.count("“"), hint.count("”")) == (1, 1)
    assert tokens(hint) <= 80
