"""What any release left in a home folder opens whole. `tests/support/release.py` makes them."""

import json
import os
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing

import pytest

from tests.support import release, rig
from tests.support.agent import Agent
from tests.support.keeping import holders
from tests.support.mistakes import NO_RUNNER
from tests.support.product import twiceshy
from twiceshy.store import copies, database

__all__ = ["twiceshy"]

IN_CI = bool(os.environ.get("CI"))
UNRELEASED = "this checkout"


@pytest.fixture(params=[UNRELEASED, *sorted(one.name for one in release.KEPT.glob("*.tar.xz"))])
def story(request, tmp_path, home, monkeypatch):
    file = release.KEPT / request.param
    if request.param == UNRELEASED:
        if missing := rig.why_no_namespace():
            (pytest.fail if IN_CI else pytest.skip)(missing)
        command = [sys.executable, "-m", release.__name__, file := tmp_path / "made.tar.xz"]
        done = subprocess.run(command, cwd=rig.ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    with tarfile.open(file) as archive:
        archive.extractall(home.parent, filter="data")
    story = json.loads((home.parent / "story.json").read_bytes())
    monkeypatch.setenv("TWICESHY_HOME", str(home / story["data"]))
    monkeypatch.chdir(home / "work/shop")
    move(home / story["data"], story["home"], str(home))
    # Upkeep would rightly cool and archive what is years old.
    now, since = time.time, time.time() - story["at"]
    monkeypatch.setattr(time, "time", lambda: now() - since)
    return story


def move(data, old, new):
    """Only paths change, and with no help from the release under test."""
    with closing(sqlite3.connect(data / "twiceshy.db", isolation_level=None)) as db:
        for table, column in (("journal", "target"), ("transcripts", "path"), ("watched", "path")):
            db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
    trusted = data / "trusted-checkouts"
    trusted.write_text(trusted.read_text().replace(old, new))


def test_it_opens_whole(twiceshy, story, home):
    shop = home / "work/shop"
    for name, rows in story["reports"].items():
        found = twiceshy.json(*name.split())
        assert rows, name
        assert [as_far_as(then, now) for then, now in zip(rows, found, strict=True)] == rows, name
    backups = list((twiceshy.data / "backups").iterdir())
    assert backups
    for file in (twiceshy.data / "twiceshy.db", *backups):
        with closing(database.open_copy(file)) as db:
            copies.check(db)
    assert [one["text"] for one in twiceshy.json("search", "日期")] == ["日期一律写成 ISO 8601。"]
    assert twiceshy.json("team", "sync", "--dry-run")["unsent"]

    twiceshy("undo", "--yes")
    assert (shop / "AGENTS.md").read_bytes().decode() == story["before_promotion"]

    # Nothing is learned twice, what was forgotten stays so, and the answer in chat is carried out.
    before = {one["id"]: (one["status"], one["count"]) for one in twiceshy.lessons()}
    for transcript in home.glob(".claude/projects/*/*.jsonl"):
        transcript.with_stem(f"copy-{transcript.stem}").write_bytes(transcript.read_bytes())
    assert twiceshy.json("learn")["commands"] == 0
    after = {one["id"]: one for one in twiceshy.lessons()}
    assert after.keys() == before.keys()
    for id, (status, count) in before.items():
        is_unproved = after[id]["verdict"] and "not yet confirmed" in after[id]["reason"]
        expected = "candidate" if is_unproved else status.replace("held", "rejected")
        assert (after[id]["status"], after[id]["count"]) == (expected, count)
    assert holders("marmot", twiceshy.data) == []

    (setting,) = (one for one in twiceshy.json("review") if "hint_tokens" in json.dumps(one))
    twiceshy("review", "accept", setting["id"], "--yes")
    assert "recall.hint_tokens: 61" in twiceshy("config", "show").out

    twiceshy.install()
    agent = Agent(twiceshy, "claude-code", shop)
    assert NO_RUNNER.change in agent.makes(NO_RUNNER)
    assert story["guarded"] in agent.tries("git push --force")
    assert [one for one in twiceshy.json("maintain")["steps"] if one["error"]] == []
    assert not (twiceshy.data / "damaged").exists()


def as_far_as(then, now):
    """A later release may add fields."""
    if isinstance(then, dict):
        return {key: as_far_as(value, now[key]) for key, value in then.items()}
    if isinstance(then, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now
