"""The neutral event format: `learn -`, `record` and `recall`."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import twiceshy as api
from tests.support.agent import Agent
from tests.support.mcp_client import connected
from tests.support.mistakes import NO_VARIABLE, UNSAFE, WRONG_FLAG, Mistake
from twiceshy.engine.passes import other_agents

ROOT = Path(__file__).parents[2]
RULE = "以后一律用 pnpm，不要用 npm。"


def event(type, id=1, **fields):
    return {"type": type, "agent": "bot", "session": "s1", "id": id, **fields}


def made(mistake, **fields):
    failure = {"command": mistake.wrong, "exit_code": mistake.code, "output": mistake.error}
    fix = {"command": mistake.right, "exit_code": 0}
    return [event("command", 1, **failure, **fields), event("command", 2, **fix, **fields)]


def lines(*events):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in events).encode()


@pytest.fixture
def pipe(twiceshy, shop, monkeypatch):
    def pipe(data, *options, status=0):
        return json.loads(twiceshy("learn", "-", "--json", *options, stdin=data, status=status).out)

    monkeypatch.chdir(shop)
    return pipe


def test_the_documented_events_teach_a_lesson_however_they_are_saved(pipe):
    (text,) = re.findall(r"```jsonl\n(.*?)```", (ROOT / "docs/other-agents.md").read_text(), re.S)
    for data in (
        text.encode(),
        text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
    ):
        (lesson,) = pipe(data, "--dry-run")["lessons"]
        assert WRONG_FLAG.change in lesson["text"]


def test_a_line_in_an_unknown_encoding_is_reported_and_teaches_nothing(twiceshy):
    event = {"type": "prompt", "agent": "bot", "session": "s", "id": 1}
    said = event | {"text": "From now on, always spell naïve with its dots."}
    data = json.dumps(said, ensure_ascii=False).encode("cp1252")
    assert "not UTF-8" in "".join(twiceshy("learn", "-", stdin=data, status=1))
    assert twiceshy.lessons() == []


def test_a_fix_may_come_later_and_a_repeat_counts_once(twiceshy, pipe):
    failure, fix = made(NO_VARIABLE)
    assert pipe(lines(failure, failure))["lessons"] == []
    assert "Last failure (bot" in twiceshy("status", "--all").out
    report = pipe(lines(failure, fix))
    assert (report["events"], report["repeated_events"]) == (1, 1)
    (lesson,) = report["lessons"]
    assert NO_VARIABLE.change in lesson["text"]
    assert (lesson["count"], lesson["projects"][0]["name"]) == (1, "shop")
    pipe(lines(*made(NO_VARIABLE, session="s2"), *made(NO_VARIABLE, agent="other")))
    assert twiceshy.lessons()[0]["sessions"] == 3
    for command in (["show", lesson["id"]], ["export", "a.zip"], ["import", "a.zip"], ["digest"]):
        twiceshy(*command)


def test_an_edit_may_be_what_made_a_renamed_script_appear(pipe):
    renamed = Mistake("npm run docs", 'Missing script: "docs"', "npm run docs:html", "")
    failure, fix = made(renamed)
    assert pipe(lines(failure, fix), "--dry-run")["lessons"]
    assert pipe(lines(failure, event("edit", 9, paths=["a.py"]), fix), "--dry-run")["lessons"] == []


def test_a_fix_is_not_found_across_sessions_or_a_batch(pipe):
    failure, fix = made(NO_VARIABLE)
    assert pipe(lines(failure, fix | {"session": "s2"}), "--dry-run")["lessons"] == []
    assert pipe(lines(*made(NO_VARIABLE, batch="b")), "--dry-run")["lessons"] == []


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        ([], "a JSON object"),
        (event("start", version=2), "`version` must be 1"),
        (event("shell"), "`type` must be start | prompt"),
        (event("command", command="ls"), "`exit_code` is missing"),
        (event("command", command="ls", exit_code="1"), "`exit_code` must be `int | null`"),
        (event("command", command="ls", exit_code=0, shell="fish"), "`shell`"),
        (event("start", agent="codex"), "other than codex"),
        (event("start", session="../x"), "`session` must be"),
        (event("start", at=1.8e12), "`at` must be"),
        (event("start", at="yesterday"), "`at` must be"),
    ],
)
def test_a_bad_line_is_named_and_costs_only_itself(pipe, wrong, problem):
    failure, fix = made(NO_VARIABLE)
    report = pipe(lines(failure, wrong) + b"\n{oops\n" + lines(fix | {"ouput": ""}), status=1)
    assert [one["line"] for one in report["bad_lines"]] == [2, 4]
    assert problem in report["bad_lines"][0]["why"]
    assert report["warnings"] == ["Unknown fields were ignored: `ouput`."]
    assert len(report["lessons"]) == 1


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
SOUND = [*made(NO_VARIABLE), event("tool", tool="fetch"), event("edit", paths=["a"])]
FIELDS = "type version session id at folder exit_code output arguments error paths".split()


@given(st.sampled_from(SOUND), st.sampled_from(FIELDS), VALUES | st.just("\ud800"))
def test_any_line_is_an_event_or_a_problem(sound, field, value):
    stream = other_agents.read(io.BytesIO(json.dumps(sound | {field: value}).encode()))
    assert len(stream.events) + len(stream.problems) == 1


def test_events_pass_the_same_gates_as_transcripts(twiceshy, pipe, monkeypatch):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    leak = event("command", 3, command=f"deploy {secret}", exit_code=1, output=f"error: {secret}")
    (held,) = pipe(lines(*made(UNSAFE), leak))["lessons"]
    pipe(lines(event("prompt", 4, text=f"twiceshy accept {held['id']}")))
    assert twiceshy.json("show", held["id"])["status"] == "held"
    assert secret.encode() not in b"".join(twiceshy.written().values())
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert pipe(lines(event("prompt", 5, text=RULE)), status=1)["events"] == 0
    monkeypatch.setenv("TWICESHY_OFF", "1")
    assert (
        api.record(*made(WRONG_FLAG, session="s2"))
        == pipe(lines(*made(WRONG_FLAG)))["lessons"]
        == []
    )
    assert api.recall(event("start")) == ""


def test_what_is_recorded_is_recalled_here_and_in_a_host(twiceshy, shop, blog, monkeypatch):
    monkeypatch.chdir(shop)
    assert api.recall(event("start")) == ""
    twiceshy.install()
    mistake, rule = api.record(*made(NO_VARIABLE)) + api.record(event("prompt", 3, text=RULE))
    assert rule["id"] in Agent(twiceshy, "codex", shop).brief()
    hello = event("prompt", session="s2", text="Hello.")
    (twiceshy.data / "notice").write_text("for the person")
    assert rule["id"] in api.recall(hello)
    assert (twiceshy.data / "notice").read_text() == "for the person"
    assert api.recall(hello) == api.recall(hello | {"session": "s3", "folder": blog}) == ""
    assert Path.cwd() == shop
    failure, fix = made(NO_VARIABLE, session="s2")
    assert (api.recall(failure), api.recall(fix)) == (
        f"[twiceshy {mistake['id']}] {mistake['text']}",
        "",
    )
    twiceshy.teach(WRONG_FLAG, blog)
    assert "learned in Claude Code session" in api.recall(hello)


def test_one_wrong_event_records_none(twiceshy):
    with pytest.raises(api.TwiceshyError, match="In event 3, `text` is missing"):
        api.record(*made(NO_VARIABLE), event("prompt"))
    assert twiceshy.lessons() == []


def test_the_example_learns_in_its_first_session_and_is_told_in_its_second(home):
    printed = subprocess.check_output([sys.executable, ROOT / "examples/own_agent.py"], text=True)
    first, second = printed.split("> Count it again.")
    assert "[twiceshy" not in first
    assert re.search(r"^\[twiceshy \w{6}\] .*--depot", second, re.M)
    assert [file.name for file in home.iterdir()] == [".gitconfig"]


def test_the_mcp_server_can_be_told_its_project(twiceshy, shop, home):
    id = twiceshy.remember(RULE, shop)
    with connected("", home, "--folder", str(shop)) as server:
        assert id in server("search")
