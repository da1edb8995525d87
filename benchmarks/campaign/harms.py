"""Kills, a full disk and read-only folders, each met by one piece of work and then mended."""

import contextlib
import os
import resource
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.campaign import checks, forks, works
from benchmarks.campaign.tally import Tally
from benchmarks.campaign.world import ROOMY, FaultError, World, mount

PAGE = 4096
MOST_PAGES = 160  # about what the hungriest work needs


class Trial:
    """A scene, and what an unharmed run makes of it."""

    def __init__(self, world: World, scene: Callable[[World], works.Work]) -> None:
        self.world = world
        works.begin(world)
        self.work = scene(world)
        world.save()
        world.restore()
        self.before = checks.files(world)
        self.last_entry = self._entries()[0]["id"]
        world.restore()
        unharmed = world.attempt(*self.work.command)
        self.steps, self.after = unharmed.steps, checks.files(world)
        if unharmed.status or not self.steps:
            raise FaultError(f"the unharmed run did no work: {unharmed.output}")
        world.run("learn")
        self.expected = checks.state(world)
        self.undone = self._undone() if self.work.is_undoable else {}

    def check_harmed(self, ended: forks.Ended) -> None:
        checks.no_bug(self.world, ended.output)
        away = {k: v for k, v in self.before.items() if self.work.swaps not in k}
        checks.whole(self.world, self.before, self.after, *[away] * bool(self.work.swaps))
        checks.hosts_carry_on(self.world)

    def check_mended(self) -> None:
        """The user runs the command again, and a hook's pass may or may not come first."""
        world, work = self.world, self.work
        if world.random.random() < 0.5:
            world.run("learn")
        again = world.attempt(*work.command)
        if again.status and not (work.done_already and work.done_already in again.output):
            raise FaultError(f"stuck: {again.output}")
        world.run("learn")
        if checks.state(world) != self.expected:
            world.run("learn")  # a layout follows what the pass before it mended
            checks.same(checks.state(world), self.expected)
        checks.no_bug(world)
        if work.is_undoable:
            checks.same_files(self._undone(), self.undone)

    def _entries(self) -> list[dict]:
        return self.world.json("log", "--all")

    def _undone(self) -> checks.Files:
        """The project's files, once both the attempt and its repetition are undone."""
        own = [e for e in self._entries() if e["id"] > self.last_entry and e["actor"] == "user"]
        for id in {e["operation"]: e["id"] for e in own if e["undoable"]}.values():
            self.world.run("undo", id, "--yes")
        return {k: v for k, v in checks.files(self.world).items() if k.startswith("work/")}


def kills(trial: Trial, runs: int) -> Tally:
    """A kill has landed if the first change had begun, and the last one had not."""
    world, tally, total = trial.world, Tally(), len(trial.steps)
    # Every step gets its turn before any gets a second.
    steps = [n for _ in range(runs) for n in world.random.sample(range(1, total + 1), total)]
    for step in steps[:runs]:
        gap = trial.steps[min(step, total - 1)] - trial.steps[step - 1]
        aim = world.random.choice(
            [
                forks.Aim(step, calls=world.random.randrange(4)),
                forks.Aim(step, calls=world.random.randrange(4)),
                forks.Aim(step, seconds=world.random.uniform(1e-6, gap)),
            ]
        )
        with tally.run(aim):
            tally.landed += (ended := killed(trial, aim)).was_killed and (
                len(ended.steps) < total or aim == forks.Aim(total)
            )
            trial.check_harmed(ended)
            trial.check_mended()
    return tally


def killed(trial: Trial, aim: forks.Aim) -> forks.Ended:
    trial.world.restore()
    ended = trial.world.attempt(*trial.work.command, aim=aim)
    if aim.seconds:  # as when a container is stopped, its git goes too
        forks.kill_orphans()
    forks.wait_for_orphans()
    return ended


def full_disk(trial: Trial, runs: int) -> Tally:
    most = [MOST_PAGES ** trial.world.random.random() for _ in range(runs)]
    return _under(trial, _room_for, [int(pages) - 1 for pages in most])


def read_only(trial: Trial, runs: int) -> Tally:
    world = trial.world
    if not world.can_mount and os.geteuid() == 0:
        return Tally(skipped="root can write anywhere, and nothing can be mounted")
    world.restore()
    changed = (name for name, data in trial.after.items() if trial.before.get(name) != data)
    above = {next(p for p in (world.home / name).parents if p.is_dir()) for name in changed}
    folders = [world.data, world.home, *sorted(above - {world.data})]
    names = [os.path.relpath(folder, world.home) for folder in folders]
    return _under(trial, _read_only, world.random.sample(names, min(runs, len(names))))


def _under(trial: Trial, harm: Callable, degrees: list) -> Tally:
    tally = Tally()
    for degree in degrees:
        with tally.run(degree):
            trial.world.restore()
            with harm(trial.world, degree):
                ended = trial.world.attempt(*trial.work.command)
                trial.check_harmed(ended)
            tally.landed += bool(ended.status) or checks.files(trial.world) != trial.after
            if ended.status and "Error: " not in ended.output:
                raise FaultError(f"unexplained: {ended.status} {ended.output}")
            trial.check_mended()
    return tally


@contextlib.contextmanager
def _room_for(world: World, pages: int) -> Iterator[None]:
    if not world.can_mount:
        limit = (pages * PAGE, pages * PAGE)
        with world.patched(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)):
            yield
        return
    size = shutil.disk_usage(world.home).used + pages * PAGE
    mount("-o", f"remount,size={size}", "--options-source=disable", "tmpfs", world.home)
    try:
        yield
    finally:
        mount("-o", f"remount,{ROOMY}", "--options-source=disable", "tmpfs", world.home)


@contextlib.contextmanager
def _read_only(world: World, name: str) -> Iterator[None]:
    folder = Path(os.path.normpath(world.home / name))
    if world.can_mount:
        mount("--bind", "-o", "ro", folder, folder)
    else:
        subprocess.run(["chmod", "-R", "u-w", folder], check=True)
    os.chdir(world.shop)  # or it would stay on the mount below
    try:
        yield
    finally:
        os.chdir(world.root)
        mend = ["umount", "--no-mtab"] if world.can_mount else ["chmod", "-R", "u+w"]
        subprocess.run([*mend, folder], check=True)
        os.chdir(world.shop)
