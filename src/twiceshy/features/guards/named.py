"""Making the checks that somebody names by hand, whatever the rule's own words are."""

from collections.abc import Mapping

from msgspec.structs import replace

from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Check
from twiceshy.features.guards import terms
from twiceshy.hook.guard_commands import Run

# The options of `twiceshy guard`, which are also the keys in a proposal.
OPTIONS = ("command", "without", "branch", "after", "path", "unreadable", "before_finishing")
_OF_A_COMMAND = ("without", "after")


def checks(given: Mapping[str, str]) -> tuple[Check, ...]:
    """Return the checks that the options name. Each value is one line, or several for a repeat."""
    values = {name: given[name].split("\n") if name in given else [] for name in OPTIONS}
    for name in _OF_A_COMMAND:
        if values[name] and not values["command"]:
            raise UsageError(
                tr(
                    f"--{name} says when a command is stopped. Name that command with --command.",
                    f"--{name} 用来说明命令在什么情况下被拦截。请用 --command 指明这条命令。",
                )
            )
    commands = values["command"] or (["git commit", "git push"] if values["branch"] else [])
    branches = tuple(map(_branch, values["branch"]))
    needs = [one for line in values["after"] for one in _needed(line)]
    found = []
    for run in map(_run, commands):
        spared = tuple(one for flag in values["without"] for one in _spellings(run, flag))
        check = replace(terms.check_of(run), unless_flag=spared, branches=branches)
        found += [replace(check, needs=needed) for needed in needs or [""]]
    found += [Check(path=_glob(path)) for path in values["path"]]
    found += [Check(path=_glob(path), reading=True) for path in values["unreadable"]]
    found += [Check(needs=one) for line in values["before_finishing"] for one in _needed(line)]
    return tuple(dict.fromkeys(found))


def _run(line: str) -> Run:
    run = terms.run_of(line)
    if run is None or run.program.startswith(("-", "$")) or "*" in line:
        raise UsageError(
            tr(
                f"{line!r} is not one plain command. Give a program and its first words, with no "
                "pipe, chain or wildcard, such as 'prisma migrate reset'.",
                f"{line!r} 不是一条简单的命令。请给出程序名和开头的几个词，不要带管道、命令链或"
                "通配符，例如 'prisma migrate reset'。",
            )
        )
    return run


def _needed(line: str) -> list[str]:
    parts = [part.strip() for part in line.split("&&")]
    return [part for part in parts if _run(part).program != "cd"] or [_run("").typed]


def _spellings(run: Run, flag: str) -> tuple[str, ...]:
    if not terms.FLAG.fullmatch(flag):
        raise UsageError(
            tr(
                f"{flag!r} is not an option. Write it with its dashes, as in --without=--dry-run.",
                f"{flag!r} 不是选项。请连同连字符一起写，例如 --without=--dry-run。",
            )
        )
    return terms.flag_spellings(run, flag)


def _branch(name: str) -> str:
    if not terms.BRANCH.fullmatch(name):
        raise UsageError(
            tr(
                f"{name!r} is not a branch's name. Give one such as main or 'release/*'.",
                f"{name!r} 不是分支名。请给出 main 或 'release/*' 这样的名字。",
            )
        )
    return name


def _glob(path: str) -> str:
    path = path.replace("\\", "/")
    if not terms.is_glob(path.replace(":/", "/", 1)):
        raise UsageError(
            tr(
                f"{path!r} is not a path that a guard can match. Give one such as dist/ or "
                "'src/**/*.gen.ts', with no `..` and no wildcard but `*`.",
                f"{path!r} 不是守卫能匹配的路径。请给出 dist/ 或 'src/**/*.gen.ts' 这样的路径，"
                "不要带 `..`，通配符只能用 `*`。",
            )
        )
    return f"/{path[0].lower()}{path[2:]}" if path[1:2] == ":" else path
