"""Whether a guard stops a call. `features.guards` writes the entries that are read here."""

from twiceshy.hook import guard_paths
from twiceshy.hook.guard_commands import Check, Run, breaks, runs
from twiceshy.hook.guard_steps import steps
from twiceshy.hook.moment import Answer, Moment
from twiceshy.hook.places import ANY, holds
from twiceshy.hook.project import repository, superproject, tidy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from twiceshy.hook.recall import Lookup

    PlacesOf = Callable[[Moment, Lookup], set[str]]

MARK = "[twiceshy guard "  # starts every denial, so that none is ever learned from


def stop(moment: Moment, get: "Lookup", places_of: "PlacesOf") -> Answer | None:
    guards = get("guards")
    if not guards or not (at_home := places_of(moment, get)):
        return None
    start = tidy(moment.start)
    home = superproject(start)

    def places(folder: str) -> set[str]:
        """A line can `cd` out of the project, and an edit can be made anywhere."""
        there = Moment(moment.kind, moment.host, moment.session, folder)
        found = places_of(there, get)
        if home and superproject(folder) == home:
            return found and found | at_home
        return found

    doing = _Call(moment)
    for lesson, wanted, barred, host, reason, tokens, checks in guards:
        for check in checks if host in (ANY, moment.host) else ():
            for folder in doing.breaches(check, start):
                if holds(wanted, barred, places(folder)):
                    return Answer(reason, (lesson,), tokens)
    return None


class _Call:
    def __init__(self, moment: Moment) -> None:
        cwd = tidy(moment.cwd)
        self._runs: list[Run] = []
        changed = [guard_paths.located(path, cwd) for path in moment.paths]
        for step in steps(moment.command, cwd):
            folder, words = "" if step.is_lost else step.folder, list(step.redirected)
            for run in runs(step):
                self._runs.append(run)
                words += guard_paths.written(run.program, run.operands, run.options, folder)
                if run.program == "apply_patch":
                    words += guard_paths.patched("\n".join([step.input, *run.arguments]))
            changed += [guard_paths.located(word, folder) for word in words]
        self._changed = dict.fromkeys(filter(None, changed), "")  # each with its root, once known

    def breaches(self, check: Check, start: str) -> "Iterator[str]":
        """The folders in which it does what the check is against."""
        if not (pattern := check[0]):
            yield from (run.step.folder for run in self._runs if breaks(run, check))
            return
        for path, root in self._changed.items():
            root = self._changed[path] = root or _root(path, start)
            outer = (superproject(root) or (root,))[0]
            if any(guard_paths.covers(pattern, path, top) for top in {root, outer}):
                yield start if pattern.startswith(("/", "~")) else root


def _root(path: str, start: str) -> str:
    """Outside any repository, a rule's paths start from where the session did."""
    return (repository(path.rpartition("/")[0]) or (start,))[0]
