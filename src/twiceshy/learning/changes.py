"""The general rule: of what differs in the try that worked, the part that made it work.

Each function below knows one kind of change. They are asked in order, and the first answer wins,
so a new wrapper is not mistaken for the `-v` that came with it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from twiceshy.core.text import listed
from twiceshy.hook import split
from twiceshy.learning import programs
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference, are_alike
from twiceshy.learning.shell import ELIDED, Step

MAX_SHOWN = 70  # characters of a value that a lesson will repeat

# Options that change what is printed, never whether it works.
_COSMETIC = re.compile(
    r"-v+|-q|-s|-x|-\d+|--(?:verbose|quiet|silent|debug|oneline|stat|short|porcelain|(?:no-)?colou?r"
    r"|no-pager|no-header|tb|reporter|log-level)|-count"
)
_REHEARSALS = ("--dry-run", "--collect-only", "--list", "--check")
# Options whose value belongs to one run.
_PER_RUN = re.compile(r"-[mbokt]|-run|--(?:message|title|body|body-file|head|branch|name|output)")
_OF_SURROUNDINGS = (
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
# What may be told to another project: plain words, options and system paths.
_IMPERSONAL = re.compile(
    r"[a-z]+[\d.]*|--?[\w-]*|\.\.\.|[01]|(?:/tmp|/dev|/usr|/opt|\./node_modules|\.venv)[\w./:$-]*"
)


@dataclass(frozen=True)
class Change:
    template: str
    advice: str
    proven: bool = True
    portable: bool = False
    cures_many: bool = False

    @property
    def only_removes(self) -> bool:
        return self.template.startswith("... without")


Rule = Callable[[Trouble, Difference], Change | None]


def is_impersonal(words: list[str] | tuple[str, ...], trouble: Trouble) -> bool:
    """Would another project learn nothing from these words that its own error did not say?"""
    said = trouble.signature.lower()
    parts = (part.strip("'\"") for word in words for part in word.split("=", 1) if part)
    return all(_IMPERSONAL.fullmatch(part) or part.lower() in said for part in parts)


def _code(words: list[str]) -> str:
    return listed([f"`{word}`" for word in words])


def _option(word: str) -> str:
    return word.partition("=")[0] if word.startswith("-") and len(word) > 1 else ""


def is_near(difference: Difference) -> bool:
    """Nothing else of substance differs, so this change alone can have made it work."""
    rest = (*difference.dropped, *difference.added)
    return all(_COSMETIC.fullmatch(_option(word)) for word in rest)


def _explains(trouble: Trouble, difference: Difference) -> bool:
    """Can a change to the surroundings explain the error, though the arguments differ too?"""
    if is_near(difference):
        return True
    if trouble.noise or any(word in trouble.mentioned for word in difference.dropped):
        return False
    if trouble.error_class in _OF_SURROUNDINGS:
        return True
    return difference.likeness >= 0.7 and not any(map(_is_substantial, difference.added))


def program(trouble: Trouble, difference: Difference) -> Change | None:
    """Another program, or the same one by another path or through a wrapper."""
    old, new = difference.heads
    if trouble.name in _watchers(difference.before) - _watchers(difference.after):
        instead = difference.after.wrapper[:1]
        if instead and programs.are_kin(trouble.name, instead[0]):
            return Change(f"{instead[0]} ...", f"Use `{instead[0]}` instead.", portable=True)
        return Change(f"... without {trouble.name}", "Run the command without it.", portable=True)
    missing = trouble.error_class == "missing_program"
    if old == new or not (missing or _explains(trouble, difference)):
        return None
    is_own = split.program_name(trouble.name) in map(split.program_name, old)
    if missing and not is_own and not is_near(difference):
        return None
    line = " ".join(new)
    if len(line) > MAX_SHOWN + 30:
        return None
    swapped = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    proven = bool(trouble.error_class) or difference.likeness >= 0.6 or new[0] in trouble.line
    portable = is_impersonal([word for word in new if word not in old], trouble)
    if len(old) == len(new) and len(swapped) == 1 and "/" not in swapped[0][1]:
        was, now = swapped[0]
        advice = f"Use `{now}` instead." if missing else f"Use `{now}`, not `{was}`."
        return Change(f"{now} ...", advice, proven, portable)
    return Change(f"{line} ...", f"Run it as `{line} ...`.", proven, portable)


def _watchers(step: Step) -> set[str]:
    return set(step.wrapper[:1]) & {"timeout", "gtimeout", "time", "nohup"}


def variable(trouble: Trouble, difference: Difference) -> Change | None:
    changed = {k: v for k, v in difference.variables.items() if not _CHATTER.search(k)}
    asked = {k: v for k, v in changed.items() if k in trouble.asked_for}
    if not changed or not (asked or _explains(trouble, difference)):
        return None
    if any(_option(word) in trouble.asked_for for word in difference.added) and not asked:
        return None
    settings = [_setting(name, value) for name, value in list((asked or changed).items())[:3]]
    line = " ".join(settings)
    values = [value for setting in settings for value in setting.split("=", 1)[1:] if value]
    unset = all(setting.endswith("=") for setting in settings)
    return Change(
        f"{line} ...",
        f"Unset {_code([s[:-1] for s in settings])} for it." if unset else f"Set `{line}` for it.",
        proven=bool(asked) or difference.likeness >= 0.5 or bool(trouble.error_class),
        portable=all(not value.isalnum() or value in "01" for value in values)
        and is_impersonal(values, trouble),
        cures_many=True,
    )


def _setting(name: str, value: str) -> str:
    hidden = (
        len(value) > MAX_SHOWN or ELIDED in value or "<REDACTED>" in value or "<TOKEN>" in value
    )
    return f"{name}={ELIDED if hidden else value}"


def variable_dropped(trouble: Trouble, difference: Difference) -> Change | None:
    lost = [name for name in difference.lost_variables if not _CHATTER.search(name)]
    lost = [name for name in lost if name in trouble.asked_for] or lost
    if not lost or not is_near(difference):
        return None
    # Setting a variable to see it refused is also how a program's own checks get tried out.
    advice = f"Run it without setting {_code(lost[:3])}."
    return Change(f"unset {' '.join(lost)}", advice, proven=bool(trouble.error_class))


def quoting(trouble: Trouble, difference: Difference) -> Change | None:
    requoted = difference.requoted
    if not requoted or trouble.noise:
        return None
    if not (difference.same_arguments or any(word in trouble.mentioned for word in requoted)):
        return None
    typed = difference.after.spelled[difference.after.words.index(requoted[0])]
    marks = [mark for mark in "*?[(&$!\\ #{" if mark in requoted[0]]
    if not marks or typed == requoted[0]:
        return None
    what = "a space" if marks[0] == " " else f"`{marks[0]}`"
    quotes = "single quotes" if "'" in typed else "quotes"
    return Change("'...'", f"Put an argument that holds {what} in {quotes}.", portable=True)


def argument(trouble: Trouble, difference: Difference) -> Change | None:
    """An option, subcommand or keyword that the error names was replaced or left out."""
    culprits = [w for w in difference.dropped if w in trouble.mentioned and _is_lasting(w, trouble)]
    if not culprits or trouble.noise:
        return None
    culprits.sort(key=lambda word: trouble.name.lstrip("-") != _option(word).lstrip("-"))
    old = culprits[0]
    was = _option(old) or old
    new = dict(difference.swaps).get(old, "")
    if _option(old) and not _option(new):
        options = [word for word in difference.added if _is_substantial(word)]
        new = options[0] if len(options) == 1 else ""
    # With the rest of the command gone too, the agent did something else instead.
    proven = len(difference.dropped) <= 3 and len(difference.added) <= 3
    if not new or not _is_lasting(new, trouble):
        if not _option(old) or len(difference.dropped) > 3:
            return None
        if ELIDED in "".join(difference.dropped):
            return None
        return Change(f"... without {was}", f"Leave out `{was}`.", proven, portable=True)
    if not _option(old) and not (are_alike(old, new) or new in trouble.suggested):
        # `lint` after `test` is the next job, unless it is given the very same things to work on.
        verbs = programs.subcommands(difference.before)
        operands = [w for w in difference.before.words[1:] if w not in verbs and not _option(w)]
        if not operands or len(difference.dropped) + len(difference.added) > 2:
            return None
    if _option(new) == was:
        was, now = old, new
    else:
        now = _with_value(new, difference) if _option(new) else new
    portable = bool(_option(old)) and is_impersonal(now.split(), trouble)
    template = (
        f"{programs.title(difference.after)} ..."
        if now in programs.title(difference.after).split()
        else f"{programs.title(difference.after)} {now} ..."
    )
    return Change(template, f"Use `{now}` instead of `{was}`.", proven, portable)


def _is_lasting(word: str, trouble: Trouble) -> bool:
    """Could it come up again, unlike a file name, a number or a search pattern?"""
    if _option(word):
        return True
    keyword = re.fullmatch(r"[A-Za-z@][A-Za-z:,@/_-]{0,40}", word) is not None
    is_path = "/" in word and not word.startswith(("@", "origin/"))
    return keyword and not is_path and not programs.reads_files(trouble.step)


def options(trouble: Trouble, difference: Difference) -> Change | None:
    """Options were added, or left out, while what the command works on stayed."""
    if any(word in _REHEARSALS for word in difference.added) or not difference.same_task:
        return None
    before = difference.before.words
    added = [word for word in difference.added if _is_substantial(word)]
    dropped = [word for word in difference.dropped if _is_substantial(word)]
    valued = {
        before[at + 1] for at, word in enumerate(before[:-1]) if word in dropped and word != "--"
    }
    valued -= set(trouble.mentioned)  # what the error is about was the command's subject
    steady = all(_option(word) or word in valued for word in difference.dropped)
    asked = [word for word in added if _is_asked_for(word, trouble)]
    if trouble.noise or not (added or dropped) or not (steady or asked):
        return None
    if not asked and trouble.error_class in ("missing_path", "missing_program"):
        return None
    if not asked and (len(added) > 2 or len(dropped) > 2 or programs.reads_files(trouble.step)):
        return None
    shown = [_with_value(word, difference) for word in (asked or added)[:3]]
    gone = [_option(word) for word in dropped if not asked]
    template = " ".join([programs.title(difference.after), *shown, ELIDED])
    portable = is_impersonal(" ".join(shown).split(), trouble)
    if not shown:
        if not all(map(_option, difference.added)):
            return None  # something else took the option's place
        return Change(f"... without {' '.join(gone)}", f"Leave out {_code(gone)}.", portable=True)
    if gone and gone != [_option(word.split()[0]) for word in shown]:
        advice = f"Use {_code(shown)} instead of {_code(gone)}."
        return Change(template, advice, portable=portable)
    return Change(template, f"{'Pass' if gone else 'Add'} {_code(shown)}.", portable=portable)


def _is_substantial(word: str) -> bool:
    return bool(_option(word)) and not _COSMETIC.fullmatch(_option(word))


def _is_asked_for(word: str, trouble: Trouble) -> bool:
    option = _option(word)
    bundled = [f"-{letter}" for letter in option[1:]] if re.fullmatch(r"-\w{2,3}", option) else []
    return any(one in trouble.asked_for for one in (option, option.removesuffix("-file"), *bundled))


def _with_value(option: str, difference: Difference) -> str:
    """The option with its value, if that is new and would hold for another run."""
    words = difference.after.words
    name, equals, value = option.partition("=")
    if re.fullmatch(r"-[a-z]{2,3}", name):  # several switches in one word: only the new ones
        had = "".join(word for word in difference.before.words if re.fullmatch(r"-[a-z]+", word))
        return "-" + ("".join(letter for letter in name[1:] if letter not in had) or name[1:])
    following = words[words.index(option) + 1 :][:1]
    if not equals and following and following[0] in difference.added and not _option(following[0]):
        value = following[0]
    if not value or name == "--":
        return name
    lasting = re.fullmatch(r"[\w@.:/,*+-]{1,40}", value) and not re.search(r"\d{3}", value)
    return f"{name}{equals or ' '}{value if lasting and not _PER_RUN.fullmatch(name) else ELIDED}"


def subcommand_added(trouble: Trouble, difference: Difference) -> Change | None:
    """A word was put in front, as `run` in `npm run lint`."""
    old, new = difference.before.words, difference.after.words
    if trouble.noise or len(old) < 2 or old[1] not in trouble.mentioned:
        return None
    if new[2:] != old[1:] or not new[1].isalpha():
        return None
    line = " ".join(new[:3])
    return Change(f"{line} ...", f"Run it as `{line}`.")


def variant(trouble: Trouble, difference: Difference) -> Change | None:
    """A sibling of the script worked, as `test:ci` for `test`, on what the error says it lacked."""
    old, new = programs.title(difference.before), programs.title(difference.after)
    is_sibling = new.startswith((f"{old}:", f"{old}-", f"{old}_"))
    if not is_sibling or trouble.noise:
        return None
    lacks = bool(trouble.asked_for) or bool(trouble.error_class)
    return Change(f"{new} ...", f"Run `{new}` instead.", proven=lacks)


def file_type(trouble: Trouble, difference: Difference) -> Change | None:
    """The program was handed a kind of file that it cannot take."""
    culprits = [word for word in difference.dropped if word in trouble.mentioned]
    if trouble.error_class or difference.added or not culprits or len(difference.after.words) < 2:
        return None
    _, dot, ending = culprits[0].rpartition(".")
    kept = [word for word in difference.after.words[1:] if "." in word]
    if not dot or not ending.isalpha() or not kept or any(w.endswith(ending) for w in kept):
        return None
    return Change(f"... without *.{ending}", f"Do not pass it `.{ending}` files.", portable=True)


RULES: tuple[Rule, ...] = (
    program,
    argument,
    subcommand_added,
    variant,
    variable,
    quoting,
    options,
    variable_dropped,
    file_type,
)


def explain(trouble: Trouble, difference: Difference) -> Change | None:
    return next(filter(None, (rule(trouble, difference) for rule in RULES)), None)
