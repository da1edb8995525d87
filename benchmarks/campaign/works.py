"""The pieces of work that faults are aimed at. Each sets its scene and names its command."""

import os
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.campaign.world import SESSIONS, World
from tests.support import layouts
from tests.support.loop import DEPLOY, FILE, bare_remote
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE, WRONG_FLAG
from tests.support.product import git, repository
from tests.support.promoting import OLD_FLAG, RULE
from twiceshy.engine.passes import learning_pass
from twiceshy.hosts import stream
from twiceshy.store import database

NOTES = "# Notes\r\n\r\nKeep the build green. 保持构建通过。\r\n" * 300  # several pages of a disk
RULES = (RULE, "Write dates as ISO 8601.", "提交前先运行测试。")
# Of the kind that a later release may need: tables are made anew and their rows moved.
NEXT_MIGRATION = """
    ALTER TABLE evidence ADD COLUMN weight INTEGER NOT NULL DEFAULT 1;
    CREATE TABLE moved AS SELECT * FROM calls;
    DELETE FROM calls;
    CREATE INDEX calls_by_session ON calls (session);
    INSERT INTO calls SELECT * FROM moved;
    DROP TABLE moved
"""


class Work(NamedTuple):
    command: tuple[object, ...]
    is_undoable: bool = False
    done_already: str = ""  # what it says, with an error, when it is asked a second time
    swaps: str = ""  # a folder that is away for the instant between two renames


def begin(world: World) -> None:
    """Hooks, one lesson, and instruction files of the user's own."""
    for name in ("AGENTS.md", "CLAUDE.md"):
        layouts.write(world.shop / name, NOTES)
    world.install()
    NO_RUNNER.made_in(world.session(days_ago=3))
    world.run("learn")


def learning(world: World) -> Work:
    def in_small_commits() -> None:
        stream.BATCH_SIZE = learning_pass.BATCH_SIZE = learning_pass.COMMIT_BYTES = 3000

    for days_ago, host in enumerate(SESSIONS):
        session = world.session(host, days_ago)
        for mistake in world.random.sample([NO_RUNNER, NO_VARIABLE, WRONG_FLAG, UNSAFE], 4):
            mistake.made_in(session).edits("cart.py")
        session.works("mail ada@shop-mail.com").person("From now on, always use pnpm, not npm.")
    world.patches.append(in_small_commits)
    return Work(("learn",))


def promotion(world: World) -> Work:
    return Work(("promote", world.remember(RULE), "--yes"), is_undoable=True)


def layout_migration(world: World) -> Work:
    for rule in RULES:
        world.remember(rule)
    layouts.write(
        world.shop / ".learnings/LEARNINGS.md", layouts.learning(text="Tag each release.")
    )
    world.run("learn")
    command = ("migrate", "--from", "outputs", "--to", "dotlearnings", "--yes")
    return Work(command, is_undoable=True)


def store_migration(world: World) -> Work:
    def next_release() -> None:
        database.MIGRATIONS = (*database.MIGRATIONS, NEXT_MIGRATION)

    world.patches.append(next_release)
    return Work(("list",))


def layout_sync(world: World) -> Work:
    """Changes on both sides: the user edited the files, and the store has news for them."""
    file = layouts.write(world.shop / ".learnings/LEARNINGS.md", layouts.learning())
    world.run("config", "set", "backend.type", "dotlearnings")
    world.run("migrate", "--from", "outputs", "--to", "dotlearnings", "--yes")
    world.run("learn")
    layouts.change(file, "**Status**: pending", "**Status**: resolved")
    added = layouts.learning("LRN-20260309-002", "Tag each release.")
    layouts.write(file, file.read_text("utf-8") + added)
    for rule in RULES[1:]:
        world.remember(rule)
    OLD_FLAG.made_in(NO_RUNNER.made_in(world.session()))
    return Work(("learn",))


def team_sync(world: World) -> Work:
    """One lesson to send, and one that a teammate sent."""
    remote = world.home / "team.git"
    git(world.home, "clone", "--bare", repository(world.home / "first"), remote)

    def share(rule: str) -> None:
        world.run("config", "set", "team.repository", remote)
        world.run("team", "share", world.remember(rule, "--scope", "global"), "--yes")

    with world.patched(lambda: os.environ.update(TWICESHY_HOME=str(world.root / "teammate"))):
        share(RULES[1])
        world.run("team", "sync", "--yes")
    share(RULE)
    return Work(("team", "sync", "--yes"))


def loop_sync(world: World) -> Work:
    """One skill is changed, one is added and one is removed."""
    remote, checkout = bare_remote(world.home), world.home / "skills"

    def push(files: dict[str, str]) -> None:
        for name, text in files.items():
            layouts.write(checkout / name, text)
        git(checkout, "add", "--all")
        git(checkout, "commit", "-m", "Change the skills")
        git(checkout, "push", "origin", "main")

    push({"skills/old/SKILL.md": DEPLOY.replace("deploy", "old")})
    world.run("config", "set", "loop.repo", remote)
    world.run("loop", "tick")
    git(checkout, "rm", "-r", "skills/old")
    review = DEPLOY.replace("deploy", "review")
    push({FILE: DEPLOY + NOTES, "skills/review/SKILL.md": review, "skills/review/a.md": NOTES})
    return Work(("loop", "tick"), swaps="/skills/deploy/")


def undo(world: World) -> Work:
    world.run("promote", world.remember(RULE), "--yes")
    entry = world.json("log")[0]["id"]
    world.run("learn")
    return Work(("undo", entry, "--yes"), done_already="undone already")


WORKS: dict[str, Callable[[World], Work]] = {
    work.__name__.replace("_", " "): work
    for work in (
        learning,
        promotion,
        layout_migration,
        store_migration,
        layout_sync,
        team_sync,
        loop_sync,
        undo,
    )
}
