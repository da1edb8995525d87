"""`list`, `search` and `show`."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.mistakes import NO_RUNNER, UNSAFE, WRONG_FLAG


@pytest.fixture
def found(twiceshy, shop, blog):
    """Runs a command over five lessons, and names those that it prints."""
    names = {
        twiceshy.teach(NO_RUNNER, shop, days_ago=20): "runner",
        twiceshy.teach(WRONG_FLAG, blog, days_ago=10): "flag",
        twiceshy.teach(UNSAFE, shop): "held",
        twiceshy.remember("数据库迁移必须写回滚脚本", shop): "rule",
        twiceshy.remember("Keep answers short.", shop, "--scope", "global"): "global",
    }
    return lambda *arguments: {
        names[line.split()[0]] for line in twiceshy(*arguments).out.splitlines()
    }


def test_list_shows_the_active_lessons_that_hold_where_you_are(found, blog, monkeypatch):
    assert found("list") == {"runner", "flag", "rule", "global"}
    monkeypatch.chdir(blog)
    assert found("list") == {"flag", "global"}
    assert found("list", "--all") == {"runner", "flag", "held", "rule", "global"}


def test_list_filters_by_kind_status_tier_and_tag(found):
    assert found("list", "--kind", "command_failure") == {"runner", "flag"}
    assert found("list", "--status", "held", "--status", "rejected") == {"held"}
    assert found("list", "--tier", "hot") == {"rule", "global"}
    assert found("list", "--tag", "Helm") == {"flag"}
    assert found("list", "--tag", "helm", "--tier", "hot") == set()


def test_list_filters_by_a_projects_name_or_folder(twiceshy, found, shop):
    assert found("list", "--project", "blog") == {"flag", "global"}
    assert found("list", "--project", shop) == {"runner", "rule", "global"}
    assert "blog, personal, shop" in twiceshy("list", "--project", "shpo", status=2).err


def test_list_filters_by_date_with_both_days_included(twiceshy, found):
    day = datetime.fromisoformat(twiceshy.json("list", "--tag", "helm")[0]["last_seen"])
    day = day.astimezone().date()
    assert found("list", "--since", day, "--until", day) == {"flag"}
    assert found("list", "--since", day + timedelta(days=1)) == {"rule", "global"}
    assert found("list", "--until", day - timedelta(days=1)) == {"runner"}
    assert len(found("list", "--since", "0001-01-01", "--until", "9999-12-31")) == 4


def test_an_empty_list_is_explained_outside_the_pipe(twiceshy):
    printed = twiceshy("list")
    assert printed.out == ""
    assert "twiceshy learn" in printed.err
    assert twiceshy.json("list") == []


def test_search_finds_the_lessons_that_hold_every_word(found):
    assert found("search", "PYTEST", "uv") == {"runner"}
    assert found("search", "pytest", "helm") == set()
    assert found("search", "answer") == {"global"}
    assert found("search", "--", "--all-namespaces") == {"flag"}
    assert found("search", "curl") == set()
    assert found("search", "--all", "curl") == {"held"}


def test_search_finds_chinese_words_of_any_length(found):
    for text in ("库", "迁移", "回滚脚本", "数据库 脚本"):
        assert found("search", text) == {"rule"}, text
    assert found("search", "数据表") == found("search", "表") == set()


def test_search_has_no_query_syntax(found):
    assert found("search", '"helm*') == found("search", "(helm):") == {"flag"}
    for text in ("helm OR pytest", "NEAR(", "*", '"', "", "%"):
        assert found("search", text) == set(), text


def test_show_gives_the_lesson_with_its_evidence(twiceshy, shop):
    session = NO_RUNNER.made_in(twiceshy.session("codex", shop))
    (lesson,) = twiceshy.json("learn")["lessons"]
    out = twiceshy("show", f"[{lesson['id'].upper()}]").out
    for expected in (lesson["text"], f"Codex, session {session.id}", NO_RUNNER.right):
        assert expected in out


def test_a_lesson_has_the_fields_that_programs_rely_on(twiceshy, shop):
    lesson = twiceshy.json("show", twiceshy.teach(NO_RUNNER, shop))
    for name in "id kind status tier scope text symptom cause fix tags count outcomes".split():
        assert lesson[name], name
    (evidence,) = lesson["evidence"]
    assert all(evidence[name] for name in ("host", "session", "call_id", "fix_call_id"))
    assert datetime.fromisoformat(evidence["at"]).tzinfo is UTC


def test_an_unknown_id_is_bad_usage_that_says_where_to_look(twiceshy):
    assert "twiceshy list --all" in twiceshy("show", "nosuch", status=2).err
