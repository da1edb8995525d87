"""Compiling a stated rule. Every clause must be understood, since any may be an exception."""

import re
from dataclasses import dataclass, field

from msgspec.structs import astuple, replace

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Check
from twiceshy.features.guards import clauses as grammar
from twiceshy.features.guards import terms
from twiceshy.features.guards import vocabulary as known
from twiceshy.features.guards.terms import Command, WasRun
from twiceshy.hook import guard_paths, split
from twiceshy.hook.guard_commands import breaks, runs, wrapper_name

_AND = re.compile(r" or | and | ?[和与] ?")


class Refusal(Exception):  # noqa: N818 - an answer, not a fault
    def __init__(self, why: Wording) -> None:
        """`why` completes "It cannot become a guard, because ..."."""
        self.why = why


@dataclass
class _Rule:
    forbidden: list[tuple[Command, tuple[str, ...]]] = field(default_factory=list)
    advised: list[Command] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    other_paths: list[str] = field(default_factory=list)
    wants_other_way: bool = False  # "never run it directly" forbids nothing until it says how else


def compiled(text: str, was_run: WasRun, domain: str = "") -> tuple[Check, ...]:
    if len(text) > grammar.MAX_RULE:
        raise Refusal(Wording("it is too long to be one check", "它太长，无法化为一项检查"))
    rule = _Rule()
    unread = [one for one in grammar.clauses(text, domain) if not _take(rule, one, was_run)]
    for clause in unread:
        if word := grammar.condition_in(clause):
            raise Refusal(
                Wording(
                    f'it has a condition or an exception ("{word}") that a check cannot honour',
                    f"它带有条件或例外（“{word}”），而检查无法照顾到",
                )
            )
    if unread:
        words = grammar.restored(unread[0])
        raise Refusal(
            Wording(
                f'"{words}" is not simply about a command or a path',
                f"“{words}”不是只关于某条命令或某个路径的明确说法",
            )
        )
    checks = [*rule.checks, *(_forbidding(*one, rule.advised) for one in rule.forbidden)]
    if not checks or (rule.wants_other_way and not rule.advised):
        raise Refusal(Wording("it does not say what to stop", "它没有说明要拦截什么"))
    for check in checks:
        _spare_advice(check, rule)
    return tuple(dict.fromkeys(checks))


def _take(rule: _Rule, clause: str, was_run: WasRun) -> bool:
    if any(_take_reading(rule, parts, was_run) for parts in grammar.readings(clause)):
        return True
    if grammar.condition_in(clause):
        return False
    if grammar.OTHER_EDIT.fullmatch(clause) and any(check.path for check in rule.checks):
        rule.other_paths += filter(None, map(terms.path, re.findall(r"`[^`]+`|[!-~]+", clause)))
        return True
    return grammar.REASON.fullmatch(clause) is not None


def _take_reading(rule: _Rule, parts: dict[str, str], was_run: WasRun) -> bool:
    if "path" in parts:
        paths = [terms.path(term) for term in _AND.split(parts["path"])]
        rule.checks += [Check(path=path) for path in paths if path and all(paths)]
        return all(paths)
    flag = grammar.restored(parts.get("flag", "")).strip("`")
    if " " in flag:
        flag = flag.replace(" ", "=", 1)
    if flag and not re.fullmatch(r"--?\w[\w-]*(=[\w./:-]+)?", flag, re.ASCII):
        return False
    if (
        rule.forbidden
        and parts.keys() <= {"yes", "runs"}
        and re.fullmatch(r"`?--[\w-]+`?", parts["yes"])
    ):
        return True  # another flag for the same command
    named: dict[str, list[Command]] = {}
    for role in parts.keys() & {"no", "yes", "needs", "via"}:
        found = [terms.command(term, was_run) for term in _AND.split(parts[role])]
        if not all(found):
            return False
        is_run = "runs" in parts or bool(flag)
        named[role] = [one._replace(is_sure=one.is_sure or is_run) for one in found if one]
    wrappers = tuple(_wrapper(one) for one in named.get("via", ()))
    if not all(wrappers):
        return False
    for one in named.get("needs", ()):
        flags = _flags(one, flag)
        if len(flags) > 1:
            return False
        spellings = terms.flag_spellings(one.run, flags[0]) if flags else ()
        check = terms.check_of(one.run)
        rule.checks.append(replace(check, unless_flag=spellings, unless_under=wrappers))
    rule.forbidden += [(one, _flags(one, flag)) for one in named.get("no", ())]
    rule.advised += named.get("yes", [])
    rule.wants_other_way |= "bare" in parts
    return True


def _flags(command: Command, flag: str) -> tuple[str, ...]:
    """`-rf` is two."""
    run = terms.run_of(f"{command.run.program} {flag}")
    return tuple(f"{n}={v}" if v else n for n, v in run.options.items()) if run else ()


def _wrapper(command: Command) -> str:
    """The program, if it is one that runs others, named alone or as in `uv run`."""
    is_one = any(command.text in (name, name.partition(" ")[0]) for name in split.WRAPPERS)
    return wrapper_name(command.run.program) if is_one else ""


def _forbidding(command: Command, flags: tuple[str, ...], advised: list[Command]) -> Check:
    run, name = command.run, command.run.program
    # "Go, not Python" is about languages, and "`any`" about types; "uv, not python" is not.
    is_contrasted = any(one.is_sure for one in advised) and (
        name not in known.LANGUAGES
        or any(
            one.run.program in ("uv", "bun", "deno", "tsx") or name in one.text for one in advised
        )
    )
    if not command.is_sure and not is_contrasted:
        raise Refusal(
            Wording(
                f'`{command.text}` may not mean a program here; if it does, say "Never run '
                f'`{command.text}`"',
                f"这里的 `{command.text}` 不一定指程序；如果是，请写成“不要运行 `{command.text}`”",
            )
        )
    check = terms.check_of(run, flags)
    for one in advised:
        check = _sparing(check, command, one)
    return check


def _sparing(check: Check, forbidden: Command, advised: Command) -> Check:
    """What the rule says to use instead may be the same program, run in another way."""
    old, new = forbidden.run, advised.run
    programs = tuple(one for one in check.programs if one == old.program or one != new.program)
    check = replace(check, programs=programs)
    if new.program.rstrip("0123456789.") == old.program != new.program and not new.under:
        return replace(check, typed=old.typed)  # a virtual environment's `python` is python3
    if new.program != old.program:
        wrapper = "" if old.program in known.NODE_MANAGERS else _wrapper(advised)
        return replace(check, unless_under=(*check.unless_under, wrapper)) if wrapper else check
    if wrappers := [one for one in new.under if one not in old.under]:
        return replace(check, unless_under=(*check.unless_under, wrappers[-1]))
    if new.typed != old.typed:
        return replace(check, typed=old.typed)
    added = [flag for flag in new.options if flag not in old.options]
    if len(added) == 1 and breaks(new, astuple(check)):
        flags = terms.flag_spellings(new, added[0])
        return replace(check, unless_flag=(*check.unless_flag, *flags))
    return check


def _spare_advice(check: Check, rule: _Rule) -> None:
    stopped = [
        one.text
        for one in rule.advised
        if any(breaks(run, astuple(check)) for run in runs(one.run.step))
    ]
    for path in rule.other_paths if check.path else ():
        if guard_paths.covers(check.path, guard_paths.located(f"{path}/x", "/root"), "/root"):
            stopped.append(path)
    if stopped:
        raise Refusal(
            Wording(
                f"the check would also stop `{stopped[0]}`, which the rule asks for",
                f"检查也会拦下规则本身要求的 `{stopped[0]}`",
            )
        )
