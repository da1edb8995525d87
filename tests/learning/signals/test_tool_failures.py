import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from tests.support.agent import Agent
from twiceshy.core.events import Outcome
from twiceshy.learning.signals import tool_changes

QUERY = "mcp__db__query"
TOO_MANY = (QUERY, {"sql": "select 1", "limit": "500"}, "limit must be at most 100")
WRONG_KEY = "InputValidationError: Grep failed due to the following issue:\nUnexpected `file_path`"
PAGE = "https://docs.example.com/guide/setup"
FORBIDDEN = "Request failed with status code 403"


@pytest.mark.parametrize(
    ("before", "error", "after", "advice"),
    [
        (*TOO_MANY[1:], {"sql": "select 1", "limit": "100"}, "In `limit`, use `100` instead"),
        (
            {"sql": "select * from sale"},
            "no table: sale",
            {"sql": "select * from orders"},
            "orders",
        ),
        ({"q": "a"}, "unknown key q", {"sql": "a"}, "Pass `sql` instead of `q`."),
        ({"sql": "a", "fmt": "b"}, "fmt is not allowed", {"sql": "a"}, "Leave out `fmt`."),
        ({"sql": "a"}, "schema is required", {"sql": "a", "schema": "x"}, "Pass `schema` too."),
    ],
)
def test_the_argument_that_changed_is_the_lesson(history, before, error, after, advice):
    lesson = history.uses(QUERY, before, error).uses(QUERY, after).only()
    assert (lesson["kind"], lesson["status"]) == ("api_error", "active")
    assert advice in lesson["text"]
    assert history.new_session().uses(QUERY, before, error).hint() == lesson["text"]
    assert history.uses("mcp__wiki__query", before, error).hint() == ""


def test_a_tool_of_the_hosts_is_not_the_program_of_that_name(history):
    failure = ("Grep", {"pattern": "a", "file_path": "b"}, WRONG_KEY)
    history.uses(*failure, outcome=Outcome.BLOCKED).uses("Grep", {"pattern": "a", "path": "b"})
    assert history.only()["kind"] == "command_failure"
    assert "`path`" in history.new_session().uses(*failure, outcome=Outcome.BLOCKED).hint()
    assert history.fails("grep a b", WRONG_KEY).hint() == ""


def test_a_lesson_about_commands_is_not_given_for_a_tool(history):
    history.fails("pytest", "zsh: command not found: pytest").works("uv run pytest").new_session()
    assert history.fails("pytest", "zsh: command not found: pytest").hint()
    assert history.uses(QUERY, {}, "zsh: command not found: pytest").hint() == ""


@pytest.mark.parametrize(
    ("tool", "before", "error", "after"),
    [
        ("Edit", {"file_path": "a"}, "set replace_all", {"file_path": "a", "replace_all": "true"}),
        ("Read", {"file_path": "a"}, "File does not exist.", {"file_path": "b"}),
        ("Read", {"file_path": "a"}, "Too long. Use limit.", {"file_path": "a", "limit": "9"}),
        ("mcp__fs__read", {"name": "lib"}, "ENOENT: no such file lib", {"name": "libs"}),
        ("mcp__web__eval", {"js": "let ul"}, "SyntaxError: 'ul' is taken", {"js": "let ol"}),
        ("Skill", {"skill": "deploy"}, "Unknown skill: deploy", {"skill": "review"}),
        ("WebFetch", {"url": "http://localhost:3000/a"}, FORBIDDEN, {"url": PAGE}),
    ],
)
def test_what_teaches_nothing(history, tool, before, error, after):
    assert history.uses(tool, before, error).uses(tool, after).replay()["lessons"] == []


def test_a_retry_or_another_question_is_no_advice(history):
    for _ in range(3):
        history.new_session().uses(QUERY, {"sql": "a"}, "timed out").uses(QUERY, {"sql": "a"})
        history.uses(*TOO_MANY).uses(QUERY, {"sql": "select 2", "limit": "7"})
    assert (history.told(), len(history.told("candidate"))) == ([], 2)


def test_calls_sent_together_are_no_reaction(history):
    history.uses(*TOO_MANY, batch="1").uses(QUERY, TOO_MANY[1] | {"limit": "100"}, batch="1")
    assert history.told() == []


def test_forcing_a_tool_is_held(history):
    history.uses(QUERY, {"sql": "a"}, "protected; pass force")
    assert history.uses(QUERY, {"sql": "a", "force": "true"}).only()["status"] == "held"


def test_a_renamed_argument_is_outdated_knowledge(history):
    history.uses(QUERY, {"text": "a"}, "The parameter 'text' was renamed to 'sql'")
    lesson = history.uses(QUERY, {"sql": "a"}).only()
    assert lesson["kind"] == "knowledge_outdated"
    assert lesson["text"] == "`db` says that `text` was renamed. Pass `sql` instead of `text`."


def test_a_site_that_refuses_the_tool_but_not_the_shell(history):
    for _ in range(2):
        history.new_session().uses("WebFetch", {"url": PAGE}, FORBIDDEN).works(f"curl -L {PAGE}")
    assert (
        "`curl` worked" in history.new_session().uses("WebFetch", {"url": PAGE}, FORBIDDEN).hint()
    )
    assert history.uses("WebFetch", {"url": "https://other.example.org"}, FORBIDDEN).hint() == ""


def test_a_secret_argument_is_kept_nowhere(twiceshy, shop, host):
    session = twiceshy.session(host, shop).person("Go")
    session.uses(QUERY, {"password": "plumtreehouse"}, "login with plumtreehouse is refused")
    twiceshy("learn")
    assert [lesson["kind"] for lesson in twiceshy.lessons()] == ["api_error"]
    assert not any(b"plumtree" in f.read_bytes() for f in twiceshy.data.rglob("*") if f.is_file())


def test_a_fix_in_a_later_pass_reaches_the_real_hook(twiceshy, shop, host):
    twiceshy.install()
    session = twiceshy.session(host, shop).person("Go").uses(*TOO_MANY)
    twiceshy("learn")
    session.uses(QUERY, TOO_MANY[1] | {"limit": "100"})
    twiceshy("learn")
    fields = {"tool_name": QUERY, "tool_input": {"limit": 900}, "error": TOO_MANY[2]}
    reply = Agent(twiceshy, "claude-code", shop).fire("PostToolUseFailure", **fields)
    assert "use `100`" in str(reply)


ARGUMENTS = st.dictionaries(st.sampled_from("abc"), st.sampled_from(["", "x", "y z", "7", "`\n"]))


@seed(1)
@given(ARGUMENTS, ARGUMENTS, st.sampled_from(["", "a is bad", "no x"]))
def test_a_proven_change_is_one_that_the_error_names(before, after, error):
    if judged := tool_changes.judge(before, after, error, "id", may_add=True):
        fix, name = judged
        assert before != after
        assert fix.proven == (name in error.split())
        assert "\n" not in fix.advice.en
