"""Five people at once, with real git."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.mistakes import NO_VARIABLE, WRONG_FLAG
from tests.support.product import files_under, git, repository
from tests.support.team import LESSONS, Member

RULES = {
    "alice": "Keep prices in cents.",
    "bruno": "Store every time in UTC.",
    "carol": "Write a rollback for each migration.",
    "dmitri": "接口的错误码要写进文档。",
    "emeka": "Name feature flags after their ticket.",
}
ONE_RULE = ["Use pnpm, not npm.", "Always use pnpm instead of npm", "Use pnpm, not npm."]


@pytest.fixture
def five(origin):
    return [Member(name, origin) for name in RULES]


@pytest.fixture
def library(home):
    git(home, "init", "--bare", "--initial-branch=trunk", "library.git")
    return home / "library.git"


def at_once(members, work):
    with ThreadPoolExecutor(len(members)) as pool:
        list(pool.map(work, members))


def exchange(members):
    def push(member):
        member.commits()
        how = "--rebase" if member in members[::2] else "--no-rebase"
        for _ in range(50):
            git(member.shop, "pull", "--no-edit", how)  # which raises on a conflict
            if not subprocess.run(["git", "push"], cwd=member.shop, capture_output=True).returncode:
                return
        pytest.fail("never pushed")

    at_once(members, push)
    for member in members:
        member.pulls()


def test_five_clones_converge_without_a_conflict(five):
    for number, member in enumerate(five):
        member("team", "trust", "--yes")
        member("config", "set", "language", "zh" if number % 2 else "en")
        member.shares(member.states(RULES[member.home.name]))
        member.shares(member.learns(NO_VARIABLE))
    for member, rule in zip(five, ONE_RULE, strict=False):
        member.shares(member.states(rule))
    exchange(five)
    assert [len(member.json("list", "--all")) for member in five] == [7] * 5
    assert len(five[0].files()) == 8

    def id_of(member, words):
        return next(one["id"] for text, one in member.lessons().items() if words in text)

    for member in five[:3]:
        member("resolve", id_of(member, "DEPOT"))
    five[4]("resolve", id_of(five[4], "pnpm"))
    five[3]("edit", id_of(five[3], "cents"), "Keep prices as decimals.")
    five[3].shares(id_of(five[3], "decimals"))
    five[2]("resolve", id_of(five[2], "cents"))
    exchange(five)
    expected = {*RULES.values(), "Keep prices as decimals."} - {RULES["alice"]}
    assert [set(member.lessons()) for member in five] == [expected] * 5
    trees = [{f.name: d for f, d in files_under(one.shop / LESSONS).items()} for one in five]
    assert trees == [trees[0]] * 5
    five[0]("team", "check")


def test_five_people_sync_into_an_empty_team_repository_at_once(five, library):
    for member in five:
        member("config", "set", "team.repository", library)
        for rule in (RULES[member.home.name], ONE_RULE[0]):
            member.shares(member.states(rule, "--scope", "global"))

    def sync(member):
        env = os.environ | {"HOME": str(member.home)}
        subprocess.run(["twiceshy", "team", "sync", "--yes"], env=env, check=True, timeout=200)

    at_once(five, sync)
    for member in five:
        assert member.json("team", "sync")["unsent"] == []
        assert sorted(o["text"] for o in member.json("list", "--all")) == sorted(
            [*RULES.values(), ONE_RULE[0]]
        )
        assert member.files() == []


def test_the_team_repository_reaches_every_project(alice, bruno, library, monkeypatch):
    id = alice.learns(WRONG_FLAG)
    assert "team.repository" in alice("team", "share", id, "--to", "team", status=2)
    for member in (alice, bruno):
        member("config", "set", "team.repository", library)
    alice.shares(id, "--to", "team")
    alice("forget", alice.shares(alice.states(ONE_RULE[0], "--scope", "global")), "--yes")
    alice("team", "sync", status=2)
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert alice.json("team", "sync", "--yes")["sent"] == []
    assert len(alice.json("team", "sync", "--yes")["sent"]) == 1
    assert "cannot be undone" in alice("undo", "--yes", status=1)
    (theirs,) = bruno.json("team", "sync")["received"]
    with bruno.agent(repository(bruno.home / "blog")) as agent:
        assert WRONG_FLAG.change in agent.makes(WRONG_FLAG)
    assert bruno.learns(WRONG_FLAG) == theirs
    bruno("resolve", theirs)
    bruno("team", "sync", "--yes")
    assert alice.json("team", "sync")["retired"] == [id]


def test_what_cannot_be_sent_waits(alice, library):
    alice("config", "set", "team.repository", library.with_name("mistyped"))
    alice.shares(alice.states(ONE_RULE[0], "--scope", "global"))
    assert "Check `team.repository`" in alice("team", "sync", "--yes", status=1)
    alice("config", "set", "team.repository", library)
    hook = library / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\necho protected branch >&2; exit 1\n")
    hook.chmod(0o755)
    assert "protected branch" in alice("team", "sync", "--yes", status=1)
    hook.unlink()
    assert len(alice.json("team", "sync", "--yes")["sent"]) == 1


@pytest.mark.parametrize("address", ["https://me:hush@example.com/x", "--upload-pack=x", "ext::x"])
def test_an_address_with_a_password_or_a_command_is_refused(twiceshy, address):
    assert "hush" not in twiceshy("config", "set", "--", "team.repository", address, status=2).err
