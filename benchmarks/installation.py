"""twiceshy in a throwaway home, and what its processes cost."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.history import PROJECTS, Claude

PROGRAM = Path(sys.executable).with_name("twiceshy")
ERROR = "error: unknown option '--fast'"
TOOLS = ["mk" + "".join(letters) for letters in product("bcdfghjklmnp", repeat=5)]
# A child's peak memory starts at its parent's, so a small process does the starting.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Installation:
    def __init__(self, home: Path) -> None:
        self.home, self.data = home, home / "data"
        self.projects = [home / "work" / f"project-{number}" for number in range(PROJECTS)]
        for folder in (home / ".claude", *(project / ".git" for project in self.projects)):
            folder.mkdir(parents=True)
        self.env = {
            "HOME": str(home),
            "TWICESHY_HOME": str(self.data),
            "PATH": os.pathsep.join([str(PROGRAM.parent), os.defpath]),
            "LANG": "C.UTF-8",
        }
        self.lessons = 0
        self.run(PROGRAM, "init", "--host=claude-code", "--no-history", "--yes")

    def run(self, *argv: object, given: bytes = b"") -> str:
        """Returns once all that it started has ended, such as the pass that a hook leaves."""
        return self._run(argv, given)[1]

    def seconds(self, *argv: object, given: bytes = b"") -> float:
        return self._run(argv, given)[0]

    def _run(self, argv: tuple[object, ...], given: bytes) -> tuple[float, str]:
        ended, inherited = os.pipe()
        began = time.perf_counter()
        done = subprocess.run(
            list(map(str, argv)),
            input=given,
            env=self.env,
            cwd=self.projects[0],
            stdout=subprocess.PIPE,
            pass_fds=[inherited],
            check=True,
        )
        took = time.perf_counter() - began
        os.close(inherited)
        with open(ended, "rb") as pipe:
            pipe.read()
        return took, done.stdout.decode()

    def metered(self, *argv: object) -> tuple[float, float]:
        """Seconds, and the peak memory of its largest process in MB."""
        seconds, peak = self.run(sys.executable, "-I", "-S", "-c", _METER, *argv).split()
        return float(seconds), int(peak) / (1 << 20 if sys.platform == "darwin" else 1 << 10)

    def ask(self, *arguments: str) -> object:
        return json.loads(self.run(PROGRAM, *arguments, "--json"))

    def hook(self, event: str) -> tuple[str, ...]:
        """The installed command, as the host runs it."""
        settings = json.loads((self.home / ".claude" / "settings.json").read_bytes())
        return "/bin/sh", "-c", settings["hooks"][event][-1]["hooks"][0]["command"]

    def teach(self, total: int) -> None:
        """Learn from mistakes and their fixes until there are so many lessons."""
        for first in range(self.lessons, total, 20):
            session = Claude(self.home, self.projects[first // 20 % PROJECTS], 1)
            session.person("Carry on.")
            for tool in TOOLS[first : min(first + 20, total)]:
                session.fails(f"{tool} --fast", ERROR).works(f"{tool} --quick")
            session.save()
        self.lessons += len(self.ask("learn")["lessons"])
        if self.lessons != total:
            raise RuntimeError(f"{total} mistakes gave {self.lessons} lessons")


@contextmanager
def installed() -> Iterator[Installation]:
    with TemporaryDirectory() as folder:
        yield Installation(Path(folder).resolve())
