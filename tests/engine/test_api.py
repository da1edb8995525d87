from importlib.metadata import version

import pytest

import twiceshy as api
from tests.support.mistakes import NO_RUNNER, WRONG_FLAG


def test_learn_returns_the_new_lessons_as_the_command_prints_them(twiceshy, shop):
    named = NO_RUNNER.made_in(twiceshy.session("codex", shop))
    WRONG_FLAG.made_in(twiceshy.session("claude-code", shop))
    assert api.learn(str(named.file)) == twiceshy.lessons()
    assert [WRONG_FLAG.change in lesson["text"] for lesson in api.learn()] == [True]
    assert api.learn() == []


def test_what_is_remembered_can_be_searched_for(shop, monkeypatch):
    monkeypatch.chdir(shop)
    here, everywhere = api.remember("Use pnpm."), api.remember("Be brief.", scope="global")
    assert (here["projects"][0]["name"], everywhere["scope"]) == ("shop", "global")
    assert (api.search("pnpm"), api.search("yarn")) == ([here], [])


def test_failures_are_of_the_one_public_type(home):
    with pytest.raises(api.TwiceshyError, match="does not exist"):
        api.learn(home / "nowhere")
    with pytest.raises(api.TwiceshyError, match="nothing to remember"):
        api.remember(" ")
    with pytest.raises(api.TwiceshyError, match="project, domain or global"):
        api.remember("Be brief.", scope="everywhere")


def test_the_package_has_a_version_and_no_other_names():
    assert api.__version__ == version("twiceshy")
    assert not hasattr(api, "Home")
