"""What went wrong in a call: which step, which error, and whether it can be a mistake at all."""

import re

from msgspec import Struct

from twiceshy.core.events import Outcome, ShellCall
from twiceshy.core.language import Wording
from twiceshy.detect import error_line, programs
from twiceshy.detect.catalogue import match as catalogue
from twiceshy.detect.catalogue.match import Match
from twiceshy.detect.shell import Step
from twiceshy.hook import complaints, signature, split

SILENT = "silent"
UNFINISHED_WORK = ("red_test", "broken_code")
_OF_OWN_WORDS = ("unknown_flag", "unknown_subcommand")
_INLINE = re.compile(r'File "<(?:string|stdin)>"|^\[eval\]:', re.MULTILINE)
_MADE_UP = re.compile(r"(?i)bogus|nonsense|non-?existent|no-?such|does-?not-?exist|not-?a-?real")
_SCAFFOLDING = ("echo", "printf", "set", "true", "sleep", "write-host")
_NO_ERROR = Wording("it gave no error to know it by", "命令没有给出可供辨认的报错")
_A_TRIAL = Wording("it looks like a trial of the program being built", "这像是在试验正在开发的程序")


class Trouble(Struct, frozen=True, kw_only=True, omit_defaults=True):
    step: Step  # the one to blame
    line: str  # folded; the line that states the error
    signature: str  # masked, in its own letter case
    error_class: str = ""
    name: str = ""  # what the class's `{name}` stood for
    noise: str = ""  # the kind of failure that it looks like, if that kind teaches nothing
    mentioned: tuple[str, ...] = ()  # the words of the step that the error line repeats
    asked_for: tuple[str, ...] = ()  # options and variables that the output speaks of
    quoted: tuple[str, ...] = ()  # the names that the error line singles out
    is_probe: bool = False  # the step only asked whether something is there
    doubtful: bool = False  # it exited 0, and only a fix could show that it had failed
    suggested: tuple[str, ...] = ()  # the words of any advice in the output
    lost_path: str = ""  # a relative path that was not found


class Harmless(Struct, frozen=True):
    reason: Wording  # completes "It taught nothing, because ..."
    noise: str = ""


def may_have_failed(call: ShellCall) -> bool:
    """A quick test that lets most successful calls go by unparsed."""
    if call.outcome is not Outcome.OK:
        return call.outcome in (Outcome.FAILED, Outcome.BLOCKED)
    if not call.output or not any(mark in call.command for mark in "|;\n"):
        return False
    speaks = error_line.ends_in_complaint(call.output) or catalogue.speaks_of_failure(call.output)
    return speaks and split.may_hide_failure(call.command)


def diagnose(call: ShellCall, steps: list[Step]) -> Trouble | Harmless | None:
    """None if the call did not fail after all."""
    output = signature.plain(call.output)
    names = [name for step in steps for name in step.programs]
    hidden = call.outcome is Outcome.OK
    # A search that ends in "no match" fails too, after printing whatever the others found.
    in_doubt = hidden or (len(steps) > 1 and all(map(programs.reads_files, steps)))

    def is_own(line: str) -> bool:
        return not in_doubt or complaints.is_own_complaint(line, call.command, names)

    match = next((m for m in catalogue.matches(output, names) if is_own(m.line)), None)
    noise = catalogue.noise_in(output)
    if hidden and noise and all(programs.only_looks(step) for step in steps):
        noise = None
    if match:
        line = _as_printed(match.line, output)
    else:
        line = error_line.telling_line(output, catalogue.is_noise if noise else None)
        plain = error_line.is_labelled(line) or error_line.ends_in_complaint(output)
        if in_doubt and not (plain and is_own(signature.fold(line))):
            line = ""
    folded = signature.fold(line)
    nearby = signature.fold(output[max(output.find(line), 0) :][:600])
    step = (
        _blamed(
            steps, folded, nearby, match, hidden=hidden, inline=_INLINE.search(output) is not None
        )
        if line
        else None
    )
    if step is None:
        if noise:
            return Harmless(noise.reason, noise.name)
        return None if hidden else Harmless(_NO_ERROR, SILENT)
    mentioned = [w for w in (*step.wrapper, *step.words) if _mentions(folded, w)]
    if step.program.startswith("$") or any(_MADE_UP.search(word) for word in mentioned):
        return None if hidden else Harmless(_A_TRIAL)
    # A word that a script passed on, or a file taken for a subcommand, is for the general rule.
    is_own_word = match and _has_word(step, match.name) and not re.search(r"[/.]", match.name)
    if match and match.error_class.name in _OF_OWN_WORDS and not is_own_word:
        match = None
    name = _as_spelled(match.name, line) if match else ""
    if match and match.error_class.name == "unknown_flag" and len(name) == 1:
        mentioned += [word for word in step.words if re.match(f"-[a-zA-Z]*{re.escape(name)}", word)]
    is_lost = match is not None and match.error_class.name == "missing_path"
    named = {*step.words[: 1 + len(programs.subcommands(step))], *step.wrapper}
    arguments = {word for word in mentioned if word[0] != "-" and word not in named}
    return Trouble(
        step=step,
        line=folded,
        signature=error_line.masked(line, arguments),
        error_class=match.error_class.name if match else "",
        name=name,
        quoted=(name,) if name else error_line.quoted_names(line),
        is_probe=step.wrapper[:2] == ("env", "-u")
        or programs.is_probe(step)
        or bool(match and step.program in match.error_class.harmless_for),
        noise=noise.name if noise and (not match or noise.name in UNFINISHED_WORK) else "",
        mentioned=tuple(mentioned),
        asked_for=error_line.options_and_variables(output),
        doubtful=hidden and not match and not error_line.is_labelled(line),
        suggested=error_line.suggestions(output),
        lost_path=complaints.lost_path(folded, split.commands(call.command)) if is_lost else "",
    )


def _has_word(step: Step, name: str) -> bool:
    """Also a letter among bundled options, as `z` in `-lz`."""
    words = [word.lower().partition("=")[0] for word in (*step.wrapper, *step.words[1:])]
    name = name.lstrip("-").partition("=")[0]
    letters = len(name) == 1 and any(w[:1] == "-" != w[1:2] and name in w for w in words)
    return letters or name in (word.lstrip("-") for word in words)


def _as_printed(folded: str, output: str) -> str:
    place = signature.fold(output).split("\n").index(folded)
    line = output.split("\n")[place].strip()
    return line if len(line) <= error_line.MAX_LINE else f"{line[:200]} * {line[-190:]}"


def _as_spelled(name: str, line: str) -> str:
    at = line.lower().find(name)
    return line[at : at + len(name)] if at >= 0 and len(line) == len(line.lower()) else name


def _mentions(line: str, word: str) -> bool:
    word = signature.fold(word.partition("=")[0] if word.startswith("-") else word)
    bare = word.lstrip("-")  # git and getopt name an option without its dashes
    if bare != word and bare and (f"'{bare}'" in line or line.endswith(f"-- {bare}")):
        return True
    word = word.removeprefix("./").rstrip("/")
    return len(word) > 1 and signature.find(word.replace("*", " * "), line) is not None


def _blamed(
    steps: list[Step], line: str, nearby: str, match: Match | None, *, hidden: bool, inline: bool
) -> Step | None:
    """The step that the error names; failing that, the first that does real work."""
    name = match.name if match else ""
    speakers = match.error_class.programs if match else ()

    def suspicion(step: Step) -> float:
        names, arguments = step.programs, [word for word in step.words[1:] if len(word) > 3]
        longest = max((len(word) for word in arguments if _mentions(nearby, word)), default=0)
        clues = (
            (4.0, bool(name) and split.program_name(name) in names),
            (3.0, line.startswith(f"{step.program}:")),
            (3.0, any(f" {p}:" in f" {line}".replace(":", ": ") for p in names)),
            (3.0, any(program in speakers for program in names)),
            (4.0, inline and step.program in programs.INTERPRETERS),
            (2.0, bool(name) and (_has_word(step, name) or _mentions(step.text.lower(), name))),
            (2.0, any(_mentions(line, word) for word in arguments)),
            (1.0, _mentions(line, step.program)),
            (min(longest / 40, 1.0), True),
            (-0.5, step.is_filter),
            (-0.75, programs.seldom_fails(step)),
            (-1.0, step.is_masked and not hidden),
            (-2.0, programs.is_probe(step)),
            (-1.5, programs.only_looks(step) or programs.edits(step)),
            (-2.0, step.program in _SCAFFOLDING),
        )
        return sum(weight for weight, holds in clues if holds)

    return steps[0] if len(steps) == 1 else max(steps, key=suspicion, default=None)
