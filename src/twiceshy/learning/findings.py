"""Putting a failure into words: which mistake it is, its cause, and how to know it again."""

import re

from msgspec.structs import replace

from twiceshy.core.events import ShellCall
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Cue, Finding, Fix, Kind, Trigger
from twiceshy.core.text import shorten
from twiceshy.detect import error_line, programs
from twiceshy.detect.catalogue.base import NAME, About, ErrorClass
from twiceshy.detect.catalogue.match import error_class_named
from twiceshy.detect.sighting import seen_in
from twiceshy.hook import recall, signature
from twiceshy.hook.words import words
from twiceshy.learning.diagnosis import Trouble

MAX_NAME = 60
MAX_COMMAND = 200
SHELL_MOVED = "shell_moved"
# These say too little by themselves: the very line tells one such mistake from another.
_VAGUE = ("missing_path",)
_OF_THE_PROGRAM = (
    "missing_script",
    "unknown_subcommand",
    "wrong_directory",
    "wrong_package_manager",
)
_ENVIRONMENT = re.compile(r"(?:uv|poetry|pdm|pipenv|hatch|pixi|conda) run |\S{0,60}venv/")
_GENERAL_PROGRAMS = frozenset("bash go make node python python3 sh test".split())


def first_sight(call: ShellCall, project: str, trouble: Trouble) -> Finding:
    """What is known of a failure before any fix is seen."""
    step, title = trouble.step, programs.title(trouble.step)
    finding = Finding(
        kind=Kind.COMMAND_FAILURE,
        **seen_in(call, project),
        mistake=f"{step.program}: {signature.fold(trouble.signature)}",
        command=shorten(step.text, MAX_COMMAND),
        folder=step.folder,
        dialect=call.dialect,
        symptom=error_line.quotation(trouble.signature),
        cause=_fails_with(title, error_line.quotation(trouble.signature)),
        tags=(step.program,),
        trigger=Trigger((signature.fold(trouble.signature),), step.program),
        cue=_cue(title),
    )
    known = error_class_named(trouble.error_class)
    return _explained(finding, known, trouble) if known and known.name not in _VAGUE else finding


def _fails_with(title: str, error: str) -> Wording:
    inner = error.replace("“", "‘").replace("”", "’")  # or the error could end its own quotation
    return Wording(f'`{title}` fails with "{error}"', f"`{title}` 报错“{inner}”")


def _explained(finding: Finding, known: ErrorClass, trouble: Trouble) -> Finding:
    name, program = trouble.name[:MAX_NAME].replace("`", ""), trouble.step.program
    about_names = known.name in _OF_THE_PROGRAM
    title = program if about_names else programs.title(trouble.step)
    if known.name == "unknown_flag" and len(name) > 0 and not name.startswith("-"):
        name = next((w.partition("=")[0] for w in trouble.mentioned if w[0] == "-"), name)
    one_mistake = known.any_program
    needle = signature.fold(trouble.name)
    return replace(
        finding,
        mistake=" ".join(filter(None, [known.name, "" if one_mistake else program, needle])),
        cause=known.cause.replace(NAME, name).replace("{program}", title),
        remedy=known.remedy.replace(NAME, name).replace("{program}", title),
        certain=known.certain and not trouble.is_probe,
        general=known.about is not About.PROJECT,
        tags=tuple(dict.fromkeys([program, *known.tags])),
        trigger=Trigger(
            signatures=known.signatures(needle),
            program="" if one_mistake and not needle and not known.programs else program,
            any_program=one_mistake and not known.programs,
            needle=needle or known.context,
            condition=recall.NOT_LISTING if known.harmless_for else "",
        ),
        cue=_cue(name) if known.name == "missing_program" else finding.cue,
        only_this_host=known.about is About.SANDBOX,
    )


def with_fix(finding: Finding, trouble: Trouble, fix: Fix) -> Finding:
    """A missing module that another Python has is one mistake, whichever module shows it."""
    environment = _ENVIRONMENT.match(fix.template)
    if trouble.error_class != "missing_module" or not environment or not finding.trigger:
        return replace(finding, fix=fix)
    if "no module named" not in trouble.line:
        return replace(finding, fix=fix)
    runner = environment[0].removeprefix("./").strip()
    return replace(
        finding,
        mistake="python_outside_environment",
        cause=Wording(
            "Python started outside the project's environment lacks its packages",
            "在项目环境之外启动的 Python 没有项目的包",
        ),
        trigger=Trigger(
            ("no module named",), trouble.step.program, any_program=True, unless=runner
        ),
        fix=replace(fix, portable=False),
    )


def about_name(finding: Finding, name: str) -> Finding:
    """The same error about another name is another mistake, with another fix."""
    trigger, needle = finding.trigger, signature.fold(name)
    if trigger is None:
        return finding
    mistake = finding.mistake if needle in finding.mistake else f"{finding.mistake} {needle}"
    return replace(finding, mistake=mistake, trigger=replace(trigger, needle=needle))


def as_shell_moved(finding: Finding) -> Finding:
    """The path was right, but for a folder that the shell was not in."""
    missing_path = error_class_named("missing_path")
    phrases = missing_path.phrases if missing_path else ()
    return replace(
        finding,
        mistake=SHELL_MOVED,
        cause=Wording(
            "The shell stays where the last `cd` left it, so a later relative path can miss",
            "shell 会停在上次 `cd` 到的目录，之后的相对路径可能找不到",
        ),
        remedy=Wording(
            "Use absolute paths, or start with `cd` to an absolute path.",
            "用绝对路径，或先 `cd` 到绝对路径。",
        ),
        certain=True,
        general=True,
        tags=("cd", "directory"),
        trigger=Trigger(phrases, any_program=True, condition=recall.SHELL_MOVED),
        cue=None,
        only_this_host=True,
    )


def _cue(title: str) -> Cue | None:
    """A prompt that names the command. A word like `make` or `go` alone does not."""
    phrase = " ".join(words(title))
    return Cue((phrase,), 1) if len(phrase) > 2 and phrase not in _GENERAL_PROGRAMS else None
