"""Whether a step is the command that a check describes. In doubt, it is not."""

from twiceshy.hook import guard_arguments, split
from twiceshy.hook.guard_steps import Step
from twiceshy.hook.system import variable

Names = tuple[str, ...]
# The fields of `core.lessons.Check`, in order.
Check = tuple[str, Names, tuple[Names, ...], tuple[Names, ...], Names, str, Names, Names, str]

# Wrappers that leave alone which program a name stands for.
TRANSPARENT = ("command", "env", "exec", "gtimeout", "nice", "nohup", "time", "timeout", "xargs")
_ASKING = (["--version"], ["-v"], ["-V"], ["-h"], ["version"], ["help"])
_NO_WORK = ("--abort", "--quit", "--init")  # backing out, or making a config file
_LOOKING = (["list"], ["show"], ["ls"])


class Run:
    """One program of a step: a wrapper, or what it runs."""

    def __init__(self, step: Step, number: int) -> None:
        at, end = [*step.places, len(step.words)][number : number + 2]
        self.step = step
        self.typed = step.words[at].removeprefix("./")
        self.program = split.program_name(step.words[at])
        self.arguments = step.words[at + 1 : end]
        self.operands, self.options = guard_arguments.read(self.program, self.arguments)
        self.under = [wrapper_name(step.words[one]) for one in step.places[:number]]
        self.assigned = {w.partition("=")[0] for w in step.words[:at] if split.is_assignment(w)}


def wrapper_name(word: str) -> str:
    name = split.program_name(word)
    return "python" if name in ("py", "python3") else name


def runs(step: Step) -> list[Run]:
    return [Run(step, number) for number in range(len(step.places))]


def breaks(run: Run, check: Check) -> bool:
    _, programs, verbs, flags, under, typed, unless_flag, unless_under, unless_variable = check
    operands, step = run.operands, run.step
    if (
        run.program not in programs
        or len(operands) < len(verbs)
        or any(word not in spellings for word, spellings in zip(operands, verbs, strict=False))
        or not all(_has(run, spellings) for spellings in flags)
        or not all(wrapper in run.under for wrapper in under)
    ):
        return False
    if run.arguments in _ASKING or "--help" in run.options:
        return False
    if not flags and len(operands) == len(verbs) and any(one in run.options for one in _NO_WORK):
        return False
    if verbs and operands[len(verbs) :][:1] in _LOOKING:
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


def _has(run: Run, spellings: Names) -> bool:
    for spelling in spellings:
        name, equals, value = spelling.partition("=")
        if name in run.options and (not equals or run.options[name] == value):
            return True
        if equals and (name, value) in zip(run.arguments, run.arguments[1:], strict=False):
            return True
    return False


def _may_have(run: Run, spellings: Names) -> bool:
    """Also after `--`, in a bundle of letters, or in a variable."""
    words = [word.partition("=")[0] for word in run.arguments]
    letters = "".join(word for word in words if word[:1] == "-" and word[:2] != "--")
    return _has(run, spellings) or any(
        one in words
        or (len(one) == 2 and one[1] in letters)
        or any(word.startswith("$") for word in run.operands)
        for one in spellings
    )
