"""Choosing what to say. `lessons.index` writes the entries that are read here."""

from twiceshy.hook.moment import FAILURE, GUARD, PROMPT, SKILL, START, TOOL, Answer, Moment
from twiceshy.hook.places import ANY, domains_of, holds, is_gone
from twiceshy.hook.project import project_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Lookup = Callable[[str], Any]
    # What a session has been told so far, oldest first: moment, subagent, lessons, tokens.
    Told = Callable[[], list[tuple[str, str, tuple[str, ...], int]]]

SHELL_MOVED = "shell-moved"  # a trigger that holds only when an earlier `cd` explains the error
OWN_PROGRAM = "own-program"  # one that holds only when the command itself names what is missing
NOT_LISTING = "not-listing"  # one that does not hold when the command only looked for files
MAX_REPEATS = 3  # an agent that has ignored a hint this often is not helped by another
MAX_PROMPT = 2_000
MAX_PROGRAMS = 40
MAX_PROMPT_HINTS = 2


def recall(moment: Moment, get: "Lookup", told: "Told") -> Answer | None:
    if moment.kind == FAILURE:
        return _for_failure(moment, get, told)
    if moment.kind == SKILL:
        return None
    if moment.kind == GUARD:
        from twiceshy.hook.guard import stop

        return stop(moment, get, places_of)
    project = project_of(moment.start, moment.cwd, get)
    if project is None:
        return None
    if moment.kind == START:
        from twiceshy.hook.brief import brief

        return brief(project, _places(moment, project, get), moment, get)
    return _for_prompt(moment, project, get, told)


def prompt_budget(moment: Moment, get: "Lookup") -> int | None:
    """The most tokens for all of a session's prompt hints. None in an excluded project."""
    project = project_of(moment.start, moment.cwd, get)
    return None if project is None else _limits(project, get)[1]


def places_of(moment: Moment, get: "Lookup") -> set[str]:
    """No place at all in an excluded project."""
    project = project_of(moment.start, moment.cwd, get)
    return set() if project is None else _places(moment, project, get)


def _places(moment: Moment, project: str, get: "Lookup") -> set[str]:
    domains = get("domains")
    return {ANY, project, *(domains_of(moment.start, domains) if domains else ())}


def _for_failure(moment: Moment, get: "Lookup", told: "Told") -> Answer | None:
    from twiceshy.hook import split

    project = project_of(moment.start, moment.cwd, get)
    if project is None:
        return None
    programs = split.programs(moment.command)[:MAX_PROGRAMS]
    for lesson in _recognised(moment, project, programs, get):
        given = sum(
            kind == FAILURE and lesson in lessons for kind, _, lessons, _ in held(moment, told)
        )
        if given >= MAX_REPEATS:
            return None
        hint = _hint(lesson, project, moment, get)
        if hint and hint.tokens <= _limits(project, get)[0]:
            return hint
    return None


def _recognised(
    moment: Moment, project: str, programs: list[str], get: "Lookup"
) -> "Iterator[str]":
    """The lessons whose error is in the text: this project's own first, then the portable ones."""
    folded = None
    names = [TOOL + moment.tool] if moment.tool else [*programs, ANY]
    for scope in (project, ANY):
        triggers = [t for name in names for t in get(f"error:{scope}:{name}") or ()]
        if not triggers:
            continue
        from twiceshy.hook import signature

        if folded is None:
            folded = signature.fold(signature.plain(moment.text))
        for _, lesson, host, needle, signatures, condition, unless in sorted(triggers):
            if host not in (ANY, moment.host) or needle not in folded:
                continue
            if unless and unless in moment.command:
                continue
            if condition == OWN_PROGRAM:
                if moment.kind == FAILURE and needle not in programs:
                    continue
                condition = ""
            lines = (signature.find(one, folded) for one in signatures)
            if any(line and _applies(line, condition, moment, programs) for line in lines):
                yield lesson


def _applies(line: str, condition: str, moment: Moment, programs: list[str]) -> bool:
    if moment.kind == PROMPT:
        return not condition
    if moment.surely_failed and not condition:
        return True
    from twiceshy.hook import complaints, split

    if not (moment.surely_failed or complaints.is_own_complaint(line, moment.command, programs)):
        return False
    if condition != SHELL_MOVED:
        return not (condition and complaints.is_about_listing(line, split.commands(moment.command)))
    return bool(
        complaints.below(moment.cwd, moment.start)
        and complaints.lost_path(line, split.commands(moment.command))
    )


def _for_prompt(moment: Moment, project: str, get: "Lookup", told: "Told") -> Answer | None:
    from twiceshy.hook.words import words

    said = words(moment.text[:MAX_PROMPT])
    sentence = f" {' '.join(said)} "
    matched = dict.fromkeys(_recognised(moment, project, [], get))
    fixes = set(matched)
    here: set[str] = set()
    for word in dict.fromkeys(said):
        for lesson, wanted, barred, host, cues, needed in get(f"cue:{word}") or ():
            if host in (ANY, moment.host) and sum(f" {c} " in sentence for c in cues) >= needed:
                here = here or _places(moment, project, get)
                if holds(wanted, barred, here):
                    matched[lesson] = None
    if not matched:
        return None
    known = {lesson for _, _, lessons, _ in held(moment, told) for lesson in lessons}
    known.update(get(f"loaded by:{moment.host}") or ())
    room = _limits(project, get)[1] - sum(cost for kind, _, _, cost in told() if kind == PROMPT)
    hints: list[Answer] = []
    for lesson in matched:
        hint = None if lesson in known else _hint(lesson, project, moment, get)
        if not hint or hint.tokens > room or len(hints) == MAX_PROMPT_HINTS:
            continue
        is_in_budget = hint.tokens + sum(one.tokens for one in hints) <= moment.tokens_left
        if is_in_budget or lesson in fixes or lesson in get("budget")[1]:
            hints.append(hint)
            room -= hint.tokens
    if not hints:
        return None
    lessons = tuple(hint.lessons[0] for hint in hints)
    return Answer("\n".join(h.text for h in hints), lessons, sum(h.tokens for h in hints))


def held(moment: Moment, told: "Told") -> list[tuple[str, str, tuple[str, ...], int]]:
    """What this agent still has in its context: a start, as after compaction, begins anew."""
    own = [entry for entry in told() if entry[1] == moment.agent]
    starts = [place for place, entry in enumerate(own) if entry[0] == START]
    return own[starts[-1] :] if starts else own


def _hint(lesson: str, project: str, moment: Moment, get: "Lookup") -> Answer | None:
    entry = get(f"lesson:{lesson}")
    if not entry or is_gone((get("paths") or {}).get(lesson, ()), moment):
        return None
    scopes, at_home, abroad = entry
    text, tokens = at_home if ANY in scopes or project in scopes else abroad
    return Answer(text, (lesson,), tokens)


def _limits(project: str, get: "Lookup") -> tuple[int, int]:
    """The most tokens for one failure hint, and for all of a session's prompt hints."""
    hint, prompts = get(f"limits:{project}") or get(f"limits:{ANY}")
    return hint, prompts
