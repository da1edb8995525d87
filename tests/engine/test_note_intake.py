"""From an agent's note, or a plain change of mind, to the next brief."""

import contextlib
import re

import pytest

from tests.support.agent import Agent
from tests.support.mcp_client import connected

SAID = "add paging. oh and dont touch vendor/, its copied in"
RULE = "Do not edit vendor/; it is copied in."
NOTE = f'Done.\n\n📌 {RULE} ← "dont touch vendor/, its copied in"'
TABS = "From now on, always use tabs for indentation."


@pytest.fixture
def start(twiceshy, shop):
    twiceshy.install()

    def start(host="claude-code", folder=shop, **keys):
        return twiceshy.session(host, folder, **keys).person("Hello.").agent()

    return start


@pytest.fixture
def active(twiceshy):
    def active():
        twiceshy("learn")
        return sorted(one["text"] for one in twiceshy.lessons() if one["status"] == "active")

    return active


def test_a_note_takes_the_place_of_its_raw_clause(twiceshy, start, host):
    session = start(host).person("add paging. And never touch vendor/, its copied in")
    twiceshy("learn")
    before = [one["id"] for one in twiceshy.lessons()]
    session.agent(NOTE.replace("dont", "never"))  # in a later pass than the message
    twiceshy("learn")
    (lesson,) = twiceshy.lessons()
    assert (lesson["text"], lesson["status"], lesson["count"]) == (RULE, "active", 1)
    assert lesson["evidence"][0]["quote"] == "never touch vendor/, its copied in"
    assert before == [lesson["id"]]
    assert b"add paging" not in b"".join(twiceshy.written().values())


def test_a_note_rests_on_its_own_session_and_stands_in_the_agents_own_reply(start, active):
    start().person(SAID).agent()
    start().agent(NOTE)
    start().person(SAID).works("cat NOTES.md", NOTE).agent()
    assert active() == []


def test_with_notes_off_none_is_read(twiceshy, start, active):
    twiceshy("config", "set", "notes.enabled", "off")
    start().person(SAID).agent(NOTE)
    assert active() == []


def test_a_forgotten_note_does_not_return_when_the_agent_repeats_it(twiceshy, start, active):
    session = start().person(SAID).agent(NOTE)
    assert active() == [RULE]
    twiceshy("forget", twiceshy.lessons()[0]["id"], "--yes")
    session.agent(NOTE)
    assert active() == []
    assert b"copied in" not in b"".join(twiceshy.written().values())


def test_a_fault_in_one_note_holds_up_nothing_else(twiceshy, start, active, monkeypatch):
    monkeypatch.setattr("twiceshy.lessons.notes.finding_of", None)
    start().person(SAID).agent(NOTE).person(TABS)
    assert active() == [TABS]
    assert "TypeError" in str(twiceshy.json("status")["warnings"])


@pytest.mark.parametrize("layout", ["outputs", "dotlearnings", "tiered"])
def test_a_fact_and_a_note_on_work_outlast_each_layout(twiceshy, start, active, shop, layout):
    notes = '📌 Weights are in grams. ← "weights are in grams"\n📌 Run `just test`. ← "just test"'
    session = start().person("weights are in grams btw")
    session.fails("make test", "boom").works("just test").agent(notes)
    with contextlib.chdir(shop):
        twiceshy("config", "set", "backend.type", layout)
        twiceshy("learn")
        twiceshy("review", "accept", "--all", "--yes")  # to write into the project
    assert {"Weights are in grams.", "Run `just test`."} <= set(active())
    kinds = {one["text"]: one["kind"] for one in twiceshy.lessons()}
    assert (kinds["Weights are in grams."], kinds["Run `just test`."]) == ("fact", "reflection")
    assert any(b"in grams" in file.read_bytes() for file in shop.parent.parent.rglob("*.md"))
    assert twiceshy.json("review") == []


def test_a_forgotten_note_on_work_is_not_learned_again(twiceshy, start, active):
    note = "Build the site with `just site`."

    def works_it_out():
        start().fails("make site", "boom").works("just site").agent(f'📌 {note} ← "just site"')
        return note in active()

    assert works_it_out()
    twiceshy("forget", *(x["id"] for x in twiceshy.lessons() if x["text"] == note), "--yes")
    assert not works_it_out()


def test_a_note_on_work_is_given_as_observed(twiceshy, start, active, shop):
    note = "Build the site with `just site`."
    start().fails("make site", "boom").works("just site").agent(f'📌 {note} ← "just site"')
    assert note in active()
    assert note in Agent(twiceshy, "codex", shop).brief().partition("What was observed:")[2]


@pytest.mark.parametrize(
    ("quote", "status", "in_review"),
    [
        ("dont touch vendor/", "active", False),
        ("add paging", "candidate", True),
        ("leave vendor alone", "retired", False),
    ],
)
def test_the_remember_tool_passes_the_same_check(twiceshy, start, shop, quote, status, in_review):
    twiceshy.install(mcp=True)
    with connected("claude-code", shop) as server:
        server("remember", text=RULE, quote=quote)
    start().person(SAID).uses("mcp__twiceshy__remember", {"text": RULE, "quote": quote})
    twiceshy("learn")
    (lesson,) = (one for one in twiceshy.lessons() if one["text"] == RULE)
    assert (lesson["status"], lesson["count"]) == (status, 1)
    assert [one["unchecked"] for one in twiceshy.json("review")] == [True] * in_review


def test_the_reflect_tool_needs_a_command_that_worked(start, active):
    lessons = ["Build the site with `just site`.", "Build the book with `just book`."]
    session = start().fails("make site", "boom").works("just site")
    for lesson in lessons:
        session.uses("mcp__twiceshy__reflect", {"lesson": lesson})
    assert set(active()) & set(lessons) == {lessons[0]}


@pytest.mark.parametrize(
    ("rule", "retraction"),
    [
        (TABS, "forget that"),
        (TABS, "Actually, scratch that, spaces are better"),
        (TABS, "ok. Forget what I said about tabs and fix the footer"),
        ("Never edit vendor/.", "forget what I said about vendor"),
        ("以后都用中文回答", "算了，还是用英文吧"),
        ("以后提交信息都用英文", "当我没说"),
    ],
)
def test_a_retraction_suspends_the_rule_with_a_notice_and_an_undo(
    twiceshy, start, active, shop, rule, retraction
):
    session = start().person(rule).agent()
    assert active() == [rule]
    session.person(retraction)
    assert active() == []
    notice = Agent(twiceshy, "codex", shop).prompt("Go on.").notice
    assert rule in notice
    twiceshy("undo", *re.findall(r"undo (\d+)", notice), "--yes")
    assert active() == [rule]


@pytest.mark.parametrize(
    "later",
    [
        ["never mind, I'll rename the file myself"],
        ["don't forget that"],
        ["forget the tabs rule for now"],
        ["should I forget what I said about tabs?"],
        ["Add a footer.", "forget that"],
        ["the tabs in the sidebar look off", "ignore what I said about the tabs"],
    ],
)
def test_other_words_take_nothing_back(start, active, later):
    session = start().person(TABS)
    for message in later:
        session.agent().person(message)
    assert active() == [TABS]


def test_a_retraction_names_a_rule_of_an_earlier_session(start, active):
    start(days_ago=2).person("以后都用中文回答")
    start().person("算了，还是用英文吧")
    assert active() == []


def test_only_stating_it_again_brings_a_rule_back(start, active):
    start(days_ago=3).person(TABS).agent().person("forget that")
    start(days_ago=2).person("I think you should always use tabs for indentation")
    assert active() == []
    start().person(TABS)
    assert active() == [TABS]


def test_a_replaced_rule_returns_only_if_its_replacement_is_taken_back_at_once(start, active):
    old, new = "Always use Node 20.", "Always use Node 22."
    start(days_ago=3).person(old)
    assert active() == [old]
    start(days_ago=2).person(new).agent().person("forget that")
    assert active() == [old]
    start(days_ago=1).person(new)
    assert active() == [new]
    start().person("forget what I said about Node 22")
    assert active() == []


def test_a_retraction_holds_in_its_own_project(twiceshy, start, shop, blog):
    def briefed():
        twiceshy("learn")
        return [TABS in Agent(twiceshy, "codex", x).subagent_brief() for x in (shop, blog)]

    start(days_ago=2).person(TABS), start(folder=blog, days_ago=2).person(TABS)
    start(days_ago=1).person("forget what I said about tabs")
    assert briefed() == [False, True]
    start().person(TABS)
    assert briefed() == [True, True]


def test_the_user_is_told_when_a_new_value_replaces_the_old(twiceshy, start, active, shop):
    old, new = "Always use relative imports.", "Always use absolute imports."
    start(days_ago=1).person(old), start().person(new)
    assert active() == [new]
    notice = Agent(twiceshy, "codex", shop).prompt("Go on.").notice
    assert f'"{new}" replaces "{old}"' in notice
    twiceshy("undo", *re.findall(r"undo (\d+)", notice), "--yes")
    assert old in active()


def test_a_merge_can_be_undone_and_is_not_made_again(twiceshy, start, active):
    wordings = ["Always prefer yarn over bun.", "Always use yarn, not bun."]
    start(days_ago=2).person(wordings[0]), start(days_ago=1).person(wordings[1])
    assert active() == wordings[:1]
    (merge,) = (one for one in twiceshy.json("log") if one["action"] == "merge")
    twiceshy("undo", merge["id"], "--yes")
    start().person(wordings[1])
    assert active() == wordings
    assert sorted(one["count"] for one in twiceshy.lessons()) == [1, 2]


def test_one_projects_note_does_not_reword_anothers_rule(twiceshy, start, shop, blog):
    rule = "Always run the linter before committing."
    start(folder=blog, days_ago=1).person(rule)
    note = f'📌 Run the linter before committing to Otter. ← "{rule}"'
    start().person(f"This is Otter. {rule}").agent(note)
    twiceshy("learn")
    briefs = [Agent(twiceshy, "codex", x).subagent_brief() for x in (shop, blog)]
    assert [("Otter" in one, rule in one) for one in briefs] == [(True, False), (False, True)]


def test_a_drop_that_was_undone_is_not_announced(twiceshy, start, active, shop):
    session = start().person(TABS).agent()
    assert active() == [TABS]
    session.person("forget that")
    assert active() == []
    twiceshy("undo", "--yes")
    assert "dropped" not in Agent(twiceshy, "codex", shop).prompt("Go on.").notice


def test_show_gives_the_words_that_a_note_rests_on(twiceshy, start, active):
    start().person(SAID).agent(NOTE)
    assert active() == [RULE]
    (lesson,) = twiceshy.lessons()
    assert re.search("quoting +dont touch vendor/", twiceshy("show", lesson["id"]).out)


def test_forget_names_a_candidate_that_holds_the_notes_quotation(twiceshy, start):
    said = "金额都是以分为单位的"
    start().person(said).agent(f'📌 Amounts are stored in cents. ← "{said}"')
    twiceshy("learn")
    ids = {one["text"]: one["id"] for one in twiceshy.lessons()}
    shown = twiceshy("forget", ids["Amounts are stored in cents."], "--dry-run").out
    assert f"The same words stay in {ids[said]}" in shown


def test_a_rule_for_every_project_does_not_specify_the_task_beside_it(start, active):
    rule = "In every project, never put emojis in commit messages"
    start().person(f"add paging. {rule}")
    assert active() == [rule]


def test_show_says_in_which_folder_a_command_worked(twiceshy, start, shop):
    (shop / "web").mkdir()
    session = start().fails("npm run check", "npm error enoent Could not read package.json")
    session.works("cd web && npm run check")
    twiceshy("learn")
    (lesson,) = twiceshy.lessons()
    assert re.search(r"worked +npm run check\n +in +web/", twiceshy("show", lesson["id"]).out)
