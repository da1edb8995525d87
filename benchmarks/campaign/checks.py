"""What must hold after a fault, told by comparing with a run that met none."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.campaign.world import FaultError, World
from tests.support.mistakes import NO_RUNNER, Mistake

# The rest is bookkeeping, which rightly differs with the way that was taken.
TABLES = {
    # Without outcomes, since the checks themselves ask for hints.
    "lessons": "SELECT one.id, key, value FROM lessons one, json_each(lesson) "
    "WHERE key != 'outcomes'",
    # By its text, since a lesson's id comes from whichever sighting was read first.
    "search": "SELECT json_extract(lesson, '$.text') FROM lessons "
    "JOIN lesson_words ON lesson_words.rowid = number",
    "evidence": "SELECT host, call_id, part, session, json_extract(one.lesson, '$.text') "
    "FROM evidence LEFT JOIN lessons one ON one.id = evidence.lesson",
    "calls": "SELECT host, id, command, outcome FROM calls",
    "edits": "SELECT host, id, path FROM edits",
    "redactions": "SELECT kind, sum(count) FROM safety_log WHERE action = 'redacted' GROUP BY 1",
    "proposals": "SELECT action, lesson, declined FROM proposals",
    "synced skills": "SELECT one.key, one.value FROM meta, json_each(meta.value, '$.copies') one "
    "WHERE meta.key = 'loop'",
    "schema": "SELECT name, user_version FROM sqlite_master, pragma_user_version",
}
_TIMES = re.compile(rb"\d\d:\d\d(:\d\d)?|\b1[5-9]\d{8}(\.\d+)?")
_KEPT_FOR_PEOPLE = ("outputs", ".learnings", "config.yaml")  # in the data folder
_TRANSCRIPTS = (".claude/projects", ".codex/sessions")
_DRAFT = ".twiceshy-"  # a kill may leave one, but only until the work is done again
Files = dict[str, bytes]


class State(NamedTuple):
    rows: Counter[tuple[str, bytes]]
    files: Files


def state(world: World) -> State:
    """Read from a copy, since opening the store would do part of the product's recovery for it."""
    rows: Counter[tuple[str, bytes]] = Counter()
    with tempfile.TemporaryDirectory(dir=world.root) as folder:
        for file in world.data.glob("twiceshy.db*"):
            shutil.copy(file, folder)
        with contextlib.closing(sqlite3.connect(Path(folder, "twiceshy.db"))) as db:
            if (said := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise FaultError(f"damaged: {said}")
            for name, sql in TABLES.items():
                rows.update((name, _timeless(json.dumps(row).encode())) for row in db.execute(sql))
    for remote in world.home.glob("*.git"):
        for question in ("ls-tree -r main", "rev-list --count main"):
            said = subprocess.check_output(["git", "-C", remote, *question.split()])
            rows.update((remote.name, line) for line in said.splitlines())
    return State(rows, files(world))


def files(world: World) -> Files:
    """Every file that a person or a host reads."""
    found = {}
    for folder, folders, names in os.walk(world.home):
        if Path(folder) == world.data:
            folders[:], names = (
                [n for n in one if n in _KEPT_FOR_PEOPLE] for one in (folders, names)
            )
        folders[:] = [n for n in folders if not f"{folder}/{n}".endswith((".git", *_TRANSCRIPTS))]
        for file in (Path(folder, name) for name in names):
            found[str(file.relative_to(world.home))] = _timeless(file.read_bytes())
    return found


def whole(world: World, *versions: Files) -> None:
    """Each file is as it was before the work, or as the work leaves it."""
    now = files(world)
    for name in {*now, *versions[0]}:
        if _DRAFT not in name and all(now.get(name) != one.get(name) for one in versions):
            harm = "half written" if name in now else "lost"
            raise FaultError(f"{harm}: {name} holds {now.get(name)!r:.200}")


def same(found: State, expected: State) -> None:
    lost, extra = expected.rows - found.rows, found.rows - expected.rows
    if lost or extra:
        more = extra.total() - lost.total()  # a lost call also changes a lesson's tally
        harm = "changed" if not more else "doubled" if more > 0 else "lost"
        raise FaultError(f"{harm}: {_some(lost)} -> {_some(extra)}")
    same_files(found.files, expected.files)


def same_files(found: Files, expected: Files) -> None:
    for name in sorted({*found, *expected}):
        if name not in expected:
            raise FaultError(f"left behind: {name}")
        if name not in found:
            raise FaultError(f"lost: {name}")
        now, then = (Counter(one[name].splitlines()) for one in (found, expected))
        # A pass in between rightly logs how far a promotion had come.
        is_fuller_log = name.endswith("promotion-log.md") and then <= now == Counter(set(now))
        if found[name] != expected[name] and not is_fuller_log:
            raise FaultError(f"changed: {name}: {_some(then - now)} -> {_some(now - then)}")


def no_bug(world: World, output: str = "") -> None:
    log = world.data / "errors.log"
    said = output + (log.read_text("utf-8", "replace") if log.exists() else "")
    if "Traceback" in said or "a bug (" in said:
        raise FaultError(f"a bug: {said[-1200:]}")


def hint(world: World, mistake: Mistake = NO_RUNNER, session: str = "", call: str = "1") -> str:
    return world.hook(
        "claude-code",
        "PostToolUseFailure",
        session_id=session or f"probe-{os.urandom(4).hex()}",
        tool_name="Bash",
        tool_use_id=call,
        tool_input={"command": mistake.wrong},
        error=f"Exit code {mistake.code}\n{mistake.error}",
    )


def hosts_carry_on(world: World) -> None:
    """A harmless command is let through, and what was learned before is still handed back."""
    world.hook("codex", "PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    # On a very busy machine the hook gives up in silence, as it should.
    if not any(NO_RUNNER.change in hint(world) for _ in range(3)):
        raise FaultError("lost: the hint for a known mistake")


def _timeless(data: bytes) -> bytes:
    return _TIMES.sub(b"TIME", data)


def _some(rows: Counter) -> str:
    return f"{rows.total()}, such as {sorted(rows)[:4]!r:.500}" if rows else "none"
