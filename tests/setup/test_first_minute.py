"""What `init` shows and offers once it has read the history."""

import re

import pytest

from tests.support.endpoint import endpoint
from tests.support.product import files_under
from tests.support.terminal import in_terminal
from twiceshy.setup.first_minute import reads_as_lasting

__all__ = ["endpoint"]

SURE = "From now on, always use tabs."
UNSURE = "I prefer plain {0}"


@pytest.fixture
def say(twiceshy, shop):
    def say(*texts):
        for text in texts:
            twiceshy.session("claude-code", shop).works("ls").person(text)

    return say


def statuses(twiceshy):
    said = (one for one in twiceshy.lessons() if not one["text"].endswith("?"))
    return {one["text"].split()[-1]: one["status"] for one in said}


def is_daily(twiceshy):
    return twiceshy.json("config", "show")["settings"]["llm.daily"]["value"]


def test_at_most_ten_things_are_listed_and_yes_keeps_no_candidate(twiceshy, say):
    say(SURE, *(UNSURE.format(f"tool{number}") for number in (*range(12), 7)))
    out = twiceshy("init", "--host", "claude-code", "--yes").out
    listed = re.findall(r"(?m)^  \[.\] \w{6}  (.+)", out.partition("You seem to have said")[2])
    assert (len(listed), "tabs" in listed[0], "tool7" in listed[1]) == (10, True, True)
    assert "go through my history" in out
    assert list(statuses(twiceshy).values()).count("active") == 1


@pytest.mark.parametrize(
    ("text", "sessions", "is_shown"),
    [
        ("I prefer small commits", 1, True),
        ("以后金额都用整数分", 1, True),
        ("stop using yarn", 2, True),
        ("stop using yarn", 1, False),
        ("always do it that way", 3, False),
        ("以后都这样做", 1, False),
        ("do we always squash commits?", 2, False),
        ("the page shows an error", 2, False),
    ],
)
def test_only_what_reads_as_lasting_and_stands_alone_is_shown(text, sessions, is_shown):
    assert reads_as_lasting(text, sessions) is is_shown


def test_in_a_terminal_the_ticked_are_kept_and_an_unticked_rule_is_rejected(twiceshy, say):
    twiceshy.install("claude-code")
    twiceshy("config", "set", "autonomy", "ask")
    say(SURE, *map(UNSURE.format, ("yarn", "yarn", "curl")))
    shown = in_terminal("init", "--host", "claude-code", typed="11\n1, 2\n\n", NO_COLOR="1")
    for text in ("1 [x]", "2 [ ]", "from 1 to 3", "2 [x]", "Kept 1."):
        assert text in shown
    assert statuses(twiceshy) == {"tabs.": "rejected", "yarn": "active", "curl": "candidate"}


def test_the_offer_says_what_goes_where_and_yes_is_no_consent(twiceshy, say, endpoint):
    say(*(f"Move widget number {number} onto the settings page." for number in range(70)))
    out = twiceshy("init", "--host", "claude-code", "--yes").out
    assert (endpoint.url in out, "--allow sweep" in out, is_daily(twiceshy)) == (True, True, False)
    estimate = int(re.search(r"about ([\d,]+) tokens", out)[1].replace(",", ""))
    assert 0.7 < estimate / twiceshy.json("learn", "--deep", "--dry-run")["deep"]["tokens"] < 1.3
    assert endpoint.requests == []


@pytest.mark.parametrize("is_agent", [False, True])
def test_only_the_user_can_consent_by_name(twiceshy, endpoint, monkeypatch, is_agent):
    if is_agent:
        monkeypatch.setenv("CLAUDECODE", "1")
    twiceshy("init", "--host", "codex", "--allow", "sweep", "--yes")
    assert is_daily(twiceshy) is not is_agent


@pytest.mark.parametrize("answer", ["y", ""])
def test_claude_code_is_offered_as_the_route_once(twiceshy, say, home, monkeypatch, answer):
    (home / "bin").mkdir()
    (home / "bin/claude").touch(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    twiceshy.install("claude-code")
    twiceshy("config", "set", "autonomy", "ask")
    say("add a footer")
    shown = in_terminal("init", "--host", "claude-code", typed=f"{answer}\n", COLUMNS="400")
    assert "sends Claude Code the messages" in " ".join(shown.split())
    route = twiceshy.json("config", "show")["settings"]["llm.route"]["value"]
    assert (is_daily(twiceshy), route) == ((True, "claude-code") if answer else (False, "none"))
    assert "daily sweep" not in twiceshy("init", "--host", "claude-code").out


def test_consent_without_a_model_says_what_is_missing(twiceshy, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert "needs a model" in twiceshy("init", "--host", "codex", "--allow", "sweep", "--yes").err
    assert not is_daily(twiceshy)


def test_every_file_written_outside_the_data_folder_is_named(twiceshy, say, home):
    say(SURE)
    before = files_under(home)
    out = twiceshy("init", "--host=claude-code", "--host=codex", "--host=gemini", "--yes").out
    written = [file for file, data in files_under(home).items() if before.get(file) != data]
    names = [f"~/{x.relative_to(home)}" for x in written if not x.is_relative_to(twiceshy.data)]
    assert (len(names) > 10, [name for name in names if name not in out]) == (True, [])
    assert all(name in out for name in ("twiceshy.db", "twiceshy-hook.sh", "twiceshy-mcp.sh"))
