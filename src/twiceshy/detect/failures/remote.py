"""What a step runs on another machine or inside a container."""

import shlex

from twiceshy.detect import programs, shell
from twiceshy.detect.shell import Step

_OPTIONS_WITH_A_VALUE = frozenset(
    "-c -d -e -F -i -J -l -L -n -o -p -R -u -v -w --env --name --namespace --user --workdir".split()
)
_SHELLS = ("bash", "sh", "zsh")


def inside(step: Step) -> tuple[str, list[Step]]:
    """Where the step runs its command, as `ssh build`, and the steps of that command."""
    if not (door := programs.remote_place(step)):
        return "", []
    last = door.split()[-1]
    words = list(step.words[step.words.index(last) + 1 if last in step.words else 1 :])
    while words and words[0].startswith("-") and words[0] != "--":
        del words[: 2 if words[0] in _OPTIONS_WITH_A_VALUE else 1]
    target = words.pop(0).rpartition("@")[2] if words and door != "wsl" else ""
    words = words[words.index("--") + 1 :] if "--" in words[:3] else words
    if len(words) == 3 and words[0] in _SHELLS and words[1].endswith("c"):
        words = words[2:]
    command = " ".join(words) if len(words) == 1 or door == "ssh" else shlex.join(words)
    return f"{door} {target}".strip(), shell.steps(command, "")
