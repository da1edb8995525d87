"""Decide whether a step is the command that a check describes. When in doubt, say no."""

from twiceshy.hook import guard_arguments, split
from twiceshy.hook.guard_paths import located, matches
from twiceshy.hook.guard_steps import Step
from twiceshy.hook.system import variable

Names = tuple[str, ...]
Groups = tuple[Names, ...]
# The fields of `core.lessons.Check`, in order.
Check = tuple[str, Names, Groups, Groups, Names, str, Names, Names, str, bool, Names, Names, str]

# Wrappers that do not change which program a name refers to.
TRANSPARENT = ("command", "env", "exec", "gtimeout", "nice", "nohup", "time", "timeout", "xargs")
ANY_PYTHON3 = "python3.*"  # a check's name for `python3.12` and its like
_ASKING = (["--version"], ["-v"], ["-V"], ["-h"], ["version"], ["help"])
_NO_WORK = ("--abort", "--quit", "--init")  # backing out, or making a config file
_LOOKING = (["list"], ["show"], ["ls"])
_SCRIPT_RUNNERS = ("bun", "npm", "pnpm", "yarn")
_NOT_SCRIPTS = "add audit ci exec i init install link npm pack publish remove rm update why".split()


class Run:
    """One program of a step: a wrapper, or what it runs."""

    def __init__(self, step: Step, at: int) -> None:
        inner = split.program_places(step.words[at:])[1:]
        self.step = step
        self.typed = step.words[at].removeprefix("./")
        self.program = split.program_name(step.words[at])
        self.names = _names(self.program)
        self.arguments = step.words[at + 1 : at + inner[0] if inner else None]
        self.operands, self.options = guard_arguments.read(self.program, self.arguments)
        self.under = [wrapper_name(step.words[one]) for one in step.places if one < at]
        self.assigned = {w.partition("=")[0] for w in step.words[:at] if split.is_assignment(w)}
        self.folder = step.folder
        self.is_lost = step.is_lost or any(one in guard_arguments.CONTAINERS for one in self.under)
        if self.program == "git":
            self._read_git()

    def _read_git(self) -> None:
        """Follow `-C`, and take a refspec's `+` or leading `:` for the option that it means."""
        if self.arguments[:1] == ["-C"] and self.arguments[1:]:
            moved = located(self.arguments[1], "" if self.is_lost else self.folder)
            self.folder, self.is_lost = moved or self.folder, not moved
        for refspec in self.operands[2:] if self.operands[:1] == ["push"] else ():
            if option := {"+": "--force", ":": "--delete"}.get(refspec[:1]):
                self.options[option] = ""

    def reaches(self, branches: Names, checked_out: str) -> bool:
        """Return whether it pushes to one of these branches or, if it is no push, runs on one."""
        current = checked_out if self.step.branch is None else self.step.branch
        targets = ["HEAD"]
        if self.program == "git" and self.operands[:1] == ["push"]:
            if _has(self, ("--dry-run", "-n")):
                return False
            if _has(self, ("--all", "--mirror", "--branches")):
                return True
            refspecs = self.operands[2:] or ([] if "--tags" in self.options else targets)
            targets = [one.lstrip("+").rpartition(":")[2] for one in refspecs]
        names = (current if x in ("HEAD", "@") else x.removeprefix("refs/heads/") for x in targets)
        return any(name and matches(pattern, name) for name in names for pattern in branches)


def _names(program: str) -> set[str]:
    """Return the name as typed, and without a version."""
    names = {program, program.partition("@")[0].partition("==")[0]}
    if program.startswith(("python3.", "pip3.")) and program.rpartition(".")[2].isdecimal():
        names.add(ANY_PYTHON3 if program.startswith("python") else "pip3")
    return names


def wrapper_name(word: str) -> str:
    name = split.program_name(word)
    return "python" if name.rstrip("0123456789.") in ("py", "python") else name


def runs(step: Step) -> list[Run]:
    return [Run(step, at) for at in step.places]


def fits(run: Run, check: Check) -> bool:
    """Return whether the run is the check's command. Its branches and order are not looked at."""
    _, programs, verbs, flags, under, typed, unless_flag, unless_under, unless_variable, *_ = check
    if run.names.isdisjoint(programs):
        # `pnpm prisma db push` runs prisma. A bare name may be a script that adds what is missing.
        is_plain_ban = (verbs or flags) and not (typed or unless_flag or unless_under)
        inner = _package_binary(run) if is_plain_ban else None
        return inner is not None and fits(inner, check)
    rest, step = _after_verbs(run, verbs), run.step
    if (
        rest is None
        or not all(_has(run, spellings) for spellings in flags)
        or not all(wrapper in run.under for wrapper in under)
    ):
        return False
    if run.arguments in _ASKING or "--help" in run.options:
        return False
    if not flags and not rest and any(one in run.options for one in _NO_WORK):
        return False
    if verbs and rest[:1] in _LOOKING:
        return False
    variables = run.assigned | step.variables
    if typed and (
        run.typed != typed
        or step.is_set_up
        or "PATH" in variables
        or any(wrapper not in (*TRANSPARENT, *under) for wrapper in run.under)
    ):
        return False
    if unless_variable and (unless_variable in variables or variable(unless_variable)):
        return False
    return not (_may_have(run, unless_flag) or any(one in run.under for one in unless_under))


def _package_binary(run: Run) -> Run | None:
    if run.program not in ("bun", "pnpm", "yarn") or not run.operands:
        return None
    name, words = run.operands[0], run.step.words
    after = max(at for at in run.step.places if split.program_name(words[at]) == run.program)
    if name in _NOT_SCRIPTS or name not in words[after + 1 :]:
        return None
    return Run(run.step, words.index(name, after + 1))


def without_run(program: str, operands: list[str]) -> list[str]:
    """Return a script's name and arguments, which are the same with or without `run`."""
    own = (*_NOT_SCRIPTS, "test", "build") if program == "bun" else _NOT_SCRIPTS
    is_script = program in _SCRIPT_RUNNERS and operands[:1] == ["run"] and operands[1:]
    return operands[1:] if is_script and operands[1] not in own else operands


def _after_verbs(run: Run, verbs: Groups) -> list[str] | None:
    """Return the operands that follow the verbs, or None if the run has other verbs."""
    operands = without_run(run.program, run.operands)
    wanted = verbs[len(verbs) - len(without_run(run.program, [group[0] for group in verbs])) :]
    if any(group[0].startswith("/") for group in verbs):  # which may be a Windows switch
        operands = [word for word in run.arguments if not word.startswith("-")]
    for given, groups in ((operands, wanted), (run.operands, verbs)):
        if len(given) >= len(groups) and all(map(tuple.__contains__, groups, given)):
            return given[len(groups) :]
    return None


def _has(run: Run, spellings: Names) -> bool:
    for spelling in spellings:
        name, equals, value = spelling.partition("=")
        if name in run.options and (not equals or run.options[name] == value):
            return True
        if equals and (name, value) in zip(run.arguments, run.arguments[1:], strict=False):
            return True
        if len(name) > 2 and name[1] != "-" and spelling in run.arguments:
            return True
        if guard_arguments.is_cmdlet(run.program) and any(map(name.startswith, run.options)):
            return True  # PowerShell takes any beginning of a switch's name
    return False


def _may_have(run: Run, spellings: Names) -> bool:
    """Return whether it has the flag, also after `--`, among joined letters, or in a variable."""
    words = [word.partition("=")[0] for word in run.arguments]
    letters = "".join(word for word in words if word[:1] == "-" and word[:2] != "--")
    return _has(run, spellings) or any(
        one in words
        or (len(one) == 2 and one[1] in letters)
        or any(word.startswith("$") for word in run.operands)
        for one in spellings
    )
