"""A fault campaign: is anything lost, doubled or half written, or is a host blocked?

    python benchmarks/faults.py [--seed 1] [--size 1.0] [--only WORDS] [--other-python PATH]

It needs Linux. Each row is run in a throwaway home, with no network where `unshare` works.
docs/faults.md gives the method.
"""

import argparse
import math
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.campaign import controls, fuzzing, harms, stories, works
from benchmarks.campaign.tally import Tally
from benchmarks.campaign.world import World, load_product

HARMS = {
    "kill": (harms.kills, 40),
    "full disk": (harms.full_disk, 8),
    "read-only": (harms.read_only, 4),
}
CASES = {
    "hook payloads": 20_000,
    "transcript readers": 10_000,
    "whole passes": 100,
    "layouts": 150,
    "shell splitting": 10_000,
    "redaction": 10_000,
}
Rows = dict[str, Tally]
Job = Callable[[World], Rows]


def jobs(options: argparse.Namespace) -> dict[str, Job]:
    def runs(usual: int) -> int:
        return math.ceil(usual * options.size)

    def is_wanted(row: str) -> bool:
        return not options.only or any(words in row for words in options.only)

    def harmed(name: str, rows: dict, world: World) -> Rows:
        trial, found = harms.Trial(world, works.WORKS[name]), {}
        for row, (harm, usual) in rows.items():
            world.random.seed(f"{world.seed} {row}")
            found[row] = harm(trial, runs(usual))
        return found

    found: dict[str, Job] = {}
    for name in works.WORKS:
        rows = {row: how for harm, how in HARMS.items() if is_wanted(row := f"{harm}: {name}")}
        found |= {name: partial(harmed, name, rows)} if rows else {}
    other = options.other_python or stories.other_python()
    single = {
        "32 sessions at once": partial(stories.crowd, runs=runs(3)),
        "clock set back": partial(stories.clock, runs=runs(3)),
        "Python upgrade" + ("" if other else " (no second Python)"): partial(
            stories.upgrade, runs=runs(4), other=other
        ),
        **{f"fuzz: {n}": partial(fuzzing.fuzz, name=n, runs=runs(CASES[n])) for n in CASES},
        **{f"control: {name}": control for name, control in controls.CONTROLS.items()},
    }
    for row in filter(is_wanted, single):
        found[row] = lambda world, row=row: {row: single[row](world)}
    return found


def run_all(todo: dict[str, Job], options: argparse.Namespace) -> Rows:
    """Each in a process of its own, since a world takes over its environment."""
    running: set[int] = set()
    with tempfile.TemporaryDirectory(prefix="twiceshy-faults-") as folder:
        roots = {name: Path(folder).resolve() / str(number) for number, name in enumerate(todo)}
        for name, job in todo.items():
            if len(running) == options.jobs:
                running.remove(os.wait()[0])
            roots[name].mkdir()
            running.add(os.fork() or _work(name, job, roots[name], options))
        for child in running:
            os.waitpid(child, 0)
        rows: Rows = {}
        for name, root in roots.items():
            if os.path.ismount(root / "home"):
                subprocess.run(["umount", "--no-mtab", "--lazy", root / "home"], check=True)
            result = root / "rows"
            died = {name: Tally(failures=["its process died"])}
            rows |= pickle.loads(result.read_bytes()) if result.exists() else died
    return rows


def _work(name: str, job: Job, root: Path, options: argparse.Namespace) -> None:
    try:
        try:
            rows = job(World(root, f"{options.seed} {name}", can_mount=options.in_namespace))
        except Exception:
            rows = {name: Tally(failures=[traceback.format_exc()])}
        (root / "rows").write_bytes(pickle.dumps(rows))
    finally:
        os._exit(0)


def show(rows: Rows, options: argparse.Namespace) -> None:
    merged: Rows = {}
    for row, tally in rows.items():
        kind = row.partition(":")[0]
        total = merged.setdefault(row if kind in ("kill", "fuzz") else kind, Tally())
        total.runs, total.landed = total.runs + tally.runs, total.landed + tally.landed
        total.failures, total.skipped = total.failures + tally.failures, tally.skipped
    print(f"{'':36}{'runs':>7}{'landed':>8}{'failed':>8}")
    for row in sorted(merged, key=lambda row: not row.startswith("kill")):
        one = merged[row]
        counts = f"{one.runs:7,}{one.landed:8,}{len(one.failures):8,}"
        print(f"{row:36}{f'skipped: {one.skipped}' if one.skipped else counts}")
    if not options.in_namespace:
        print("With no mount namespace, a limit on a file's size stood in for a full disk.")
    for row, tally in rows.items():
        kinds = {failure[:45]: failure for failure in reversed(tally.failures)}
        for failure in kinds.values():
            print(f"\n{row}: {failure}".encode(errors="backslashreplace").decode())


def enter_namespace() -> None:
    """Begin again with mounts of our own and no network. Returns only if that cannot be had."""
    unshare = [shutil.which("unshare"), "-mn" if os.geteuid() == 0 else "-rmn"]
    trial = ["mount", "--no-mtab", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
    if unshare[0] and not subprocess.run([*unshare, *trial], capture_output=True).returncode:
        os.execv(unshare[0], [*unshare, sys.executable, *sys.argv, "--in-namespace"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=float, default=1, help="1 is about five minutes on 2 cores")
    parser.add_argument("--only", action="append", help="the rows whose names hold these words")
    parser.add_argument("--jobs", type=int, default=2, help="how many rows to run at once")
    parser.add_argument("--other-python", help="another minor version, if none is on PATH")
    parser.add_argument("--no-mounts", action="store_true", help="do without a namespace")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if sys.platform != "linux":
        parser.error("the campaign needs Linux")
    if not (options.in_namespace or options.no_mounts):
        enter_namespace()
    if not (todo := jobs(options)) or options.size <= 0 or options.jobs <= 0:
        parser.error("that leaves nothing to run")
    began = time.monotonic()
    load_product()
    rows = run_all(todo, options)
    show(rows, options)
    failed = sum(len(tally.failures) for tally in rows.values())
    print(f"\nSeed {options.seed}, {time.monotonic() - began:.0f} seconds: {failed} failed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
