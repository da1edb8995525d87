"""Changes around a command: which program runs, what wraps it, and its variables."""

import re

from twiceshy.core.language import Wording
from twiceshy.detect import programs
from twiceshy.detect.shell import ELIDED, Step
from twiceshy.hook import split
from twiceshy.learning.changes import (
    MAX_SHOWN,
    Change,
    as_code,
    is_impersonal,
    is_near,
    is_substantial,
    option_name,
    use,
)
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference

# Errors that no argument can cause.
OF_SURROUNDINGS = (
    "dependencies_not_installed",
    "externally_managed_python",
    "missing_module",
    "missing_program",
    "missing_variable",
    "no_pip",
    "node_version",
    "python_version",
    "sandbox_write",
    "shared_library",
    "wrong_package_manager",
)
_CHATTER = re.compile(r"DEBUG|VERBOSE|_LOG|LOG_|TRACE|COLOR|PAGER")


def program(trouble: Trouble, difference: Difference) -> Change | None:
    """Another program, or the same one by another path or through a wrapper."""
    old, new = difference.heads
    if trouble.name in _watchers(difference.before) - _watchers(difference.after):
        instead = difference.after.wrapper[:1]
        if instead and programs.are_kin(trouble.name, instead[0]):
            return Change(f"{instead[0]} ...", use(instead), portable=True)
        advice = Wording("Run the command without it.", "去掉它再运行命令。")
        return Change(f"... without {trouble.name}", advice, portable=True)
    missing = trouble.error_class == "missing_program"
    wrapped = len(new) > len(old) and not difference.dropped and not trouble.noise
    if (
        old == new
        or "-x" in new
        or old[0] == "env"
        or not (missing or wrapped or _explains(trouble, difference))
    ):
        return None
    is_own = split.program_name(trouble.name) in map(split.program_name, old)
    if missing and not is_own and not is_near(difference):
        return None
    verbs = programs.subcommands(difference.after)
    if len(verbs) > len(programs.subcommands(difference.before)) > 0:
        new = (*new, *verbs[:-1])  # `npm run build` for `pnpm build`
    line = " ".join(new)
    if len(line) > MAX_SHOWN + 30:
        return None
    swapped = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    proven = bool(trouble.error_class) or difference.likeness >= 0.6 or new[0] in trouble.line
    portable = is_impersonal([word for word in new if word not in old], trouble)
    if len(old) == len(new) and len(swapped) == 1 and "/" not in swapped[0][1]:
        was, now = swapped[0]
        advice = Wording(f"Use `{now}`, not `{was}`.", f"用 `{now}`，不要用 `{was}`。")
        return Change(f"{now} ...", use([now]) if missing else advice, proven, portable)
    advice = Wording(f"Run it as `{line} ...`.", f"改用 `{line} ...` 运行。")
    return Change(f"{line} ...", advice, proven, portable)


def variable(trouble: Trouble, difference: Difference) -> Change | None:
    changed = {k: v for k, v in difference.variables.items() if not _CHATTER.search(k)}
    asked = {k: v for k, v in changed.items() if k in trouble.asked_for}
    if not changed or not (asked or _explains(trouble, difference)):
        return None
    if any(option_name(word) in trouble.asked_for for word in difference.added) and not asked:
        return None
    settings = [_setting(name, value) for name, value in list((asked or changed).items())[:3]]
    line = " ".join(settings)
    values = [value for setting in settings for value in setting.split("=", 1)[1:] if value]
    unset = all(setting.endswith("=") for setting in settings)
    names = as_code([setting[:-1] for setting in settings])
    return Change(
        f"{line} ...",
        Wording(f"Unset {names.en} for it.", f"运行时清除变量 {names.zh}。")
        if unset
        else Wording(f"Set `{line}` for it.", f"运行时设置 `{line}`。"),
        proven=bool(asked) or difference.likeness >= 0.5 or bool(trouble.error_class),
        portable=all(not value.isalnum() or value in "01" for value in values)
        and is_impersonal(values, trouble),
        cures_many=True,
    )


def variable_dropped(trouble: Trouble, difference: Difference) -> Change | None:
    lost = [name for name in difference.lost_variables if not _CHATTER.search(name)]
    lost = [name for name in lost if name in trouble.asked_for] or lost
    if not lost or not is_near(difference):
        return None
    names = as_code(lost[:3])
    advice = Wording(f"Run it without setting {names.en}.", f"运行时不要设置 {names.zh}。")
    # Setting a variable to see it refused is also how a program's own checks get tried out.
    return Change(f"unset {' '.join(lost)}", advice, proven=bool(trouble.error_class))


def _explains(trouble: Trouble, difference: Difference) -> bool:
    """Can a change to the surroundings explain the error, though the arguments differ too?"""
    if is_near(difference):
        return True
    if trouble.noise or any(word in trouble.mentioned for word in difference.dropped):
        return False
    if trouble.error_class in OF_SURROUNDINGS:
        return True
    return difference.likeness >= 0.7 and not any(map(is_substantial, difference.added))


def _watchers(step: Step) -> set[str]:
    return set(step.wrapper[:1]) & {"timeout", "gtimeout", "time", "nohup"}


def _setting(name: str, value: str) -> str:
    hidden = (
        len(value) > MAX_SHOWN or ELIDED in value or "<REDACTED>" in value or "<TOKEN>" in value
    )
    is_release = "VERSION" in name and "_" not in name  # that run's, not a tool's
    return f"{name}={ELIDED if hidden or is_release else value}"
