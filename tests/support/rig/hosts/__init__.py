"""One module for each real host, named after it. Each has:

PROGRAM               the path of its pinned program
launch(turn)          a context manager that gives the `Launch` for one turn
call(step, project)   its own tool name and arguments for a step of `rig.model`
"""

import importlib
from pathlib import Path
from typing import NamedTuple

NAMES = sorted(file.stem.replace("_", "-") for file in Path(__file__).parent.glob("[!_]*.py"))


class Turn(NamedTuple):
    url: str  # the scripted model's
    project: str
    prompt: str
    env: dict[str, str]  # HOME, PATH and what the test adds
    resume: bool = False
    trust: bool = True  # stand in for the user's consent to run hooks


class Launch(NamedTuple):
    argv: list
    env: dict[str, str]  # added to the turn's
    stdin: str = ""


def set_up_as(name):
    """Return twiceshy's name for a host. The rig has a module for each major version."""
    return name.rstrip("0123456789")


def module(name):
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
