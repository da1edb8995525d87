"""Deciding whether a guard stops a call or a turn's end. `features.guards` writes the entries."""

from twiceshy.hook import guard_paths
from twiceshy.hook.moment import Answer, Moment
from twiceshy.hook.places import ANY, holds
from twiceshy.hook.project import repository, superproject, tidy
from twiceshy.hook.system import read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from twiceshy.hook.guard_commands import Check, Run
    from twiceshy.hook.guard_order import Ledger
    from twiceshy.hook.guard_steps import Step
    from twiceshy.hook.recall import Lookup

    PlacesOf = Callable[[Moment, Lookup], set[str]]

# Defaults for the fields that a first-release index lacks, until a pass rewrites it.
_LATER_FIELDS = (False, (), (), "")
_FIRST_FIELDS = 9


class Call:
    """What one call would run, change and read."""

    def __init__(self, moment: Moment) -> None:
        self.start, cwd = tidy(moment.start), tidy(moment.cwd)
        self.steps: list[Step] = []
        self.runs: list[Run] = []
        self._changed_by: list[list[str]] = []  # for each step
        self.changed = [guard_paths.located(path, cwd) for path in moment.paths]
        self.read = [guard_paths.located(path, cwd) for path in moment.reads]
        if moment.command:
            self._parse(moment.command, cwd)
        self.changed = list(filter(None, self.changed))
        self.read = [one for path in self.read if path for one in guard_paths.expanded(path)]
        self._roots: dict[str, tuple[str, str]] = {}

    def _parse(self, command: str, cwd: str) -> None:
        """Read a command line. An edit or a read need not pay for loading the shell parser."""
        from twiceshy.hook.guard_commands import runs
        from twiceshy.hook.guard_steps import steps

        self.steps = steps(command, cwd)
        for step in self.steps:
            around, known = "" if step.is_lost else step.folder, len(self.changed)
            self.changed += [guard_paths.located(word, around) for word in step.redirected]
            for run in runs(step):
                self.runs.append(run)
                if run.is_lost and not step.is_lost:  # as in a container
                    continue
                words = guard_paths.written(run.program, run.operands, run.options, around)
                if run.program == "apply_patch":
                    words += guard_paths.patched("\n".join([step.input, *run.arguments]))
                self.changed += [guard_paths.located(word, around) for word in words]
                words = guard_paths.shown(run.program, run.operands, run.options, step.sources)
                self.read += [guard_paths.located(word, around) for word in words]
            self._changed_by.append(self.changed[known:])

    def edits_between(self, first: "Step | None", last: "Step", root: str) -> bool:
        """Return whether a step after `first` (if any) and before `last` edits that checkout."""
        places = [id(step) for step in self.steps]
        start = places.index(id(first)) + 1 if first else 0
        paths = {path for some in self._changed_by[start : places.index(id(last))] for path in some}
        return any(its_root == root and path in paths for its_root, path in self.edits())

    def running(self, check: "Check") -> "list[Run]":
        """Return the runs in this call that match the check's command."""
        if not self.runs:
            return []
        from twiceshy.hook.guard_commands import fits

        return [run for run in self.runs if fits(run, check)]

    def roots(self, folder: str) -> tuple[str, str]:
        """Return a folder's checkout, and the one that holds it if it is a submodule.

        Outside any repository, both are where the session started.
        """
        if folder not in self._roots:
            inner = (repository(folder) or (self.start,))[0]
            self._roots[folder] = inner, (superproject(inner) or (inner,))[0]
        return self._roots[folder]

    def under(self, paths: list[str], pattern: str, spared: tuple[str, ...]) -> "Iterator[str]":
        """Yield the checkout of each path that the pattern covers."""
        for path in paths:
            roots = self.roots(path.rpartition("/")[0])
            if guard_paths.is_covered(path, roots, pattern, spared):
                yield self.start if pattern.startswith(("/", "~")) else roots[0]

    def edits(self) -> "Iterator[tuple[str, str]]":
        """Yield the checkout and the path of each change that may call for a check."""
        for path in self.changed:
            root = self.roots(path.rpartition("/")[0])[1]
            if path.startswith(f"{root}/") and "/.git/" not in path and not path.endswith(".log"):
                yield root, path


def stop(moment: Moment, get: "Lookup", places_of: "PlacesOf") -> Answer | None:
    """Return the reason why the call must not run. If it may, note the edits that it will make."""
    guards = get("guards")
    if not guards or not places_of(moment, get):
        return None
    call = Call(moment)
    for lesson, wanted, barred, host, reason, tokens, checks in guards:
        for check in checks if host in (ANY, moment.host) else ():
            check += _LATER_FIELDS[len(check) - _FIRST_FIELDS :]
            for folder in breaches(call, check, moment, get):
                if holds(wanted, barred, _places(folder, moment, get, places_of)):
                    return _answer(lesson, reason, tokens, check, get)
    if moment.ledger and get("needed"):
        from twiceshy.hook.guard_order import EDIT, state_of

        for root, path in call.edits():
            moment.ledger().add(EDIT, root, path, state_of(path))
    return None


def breaches(call: Call, check: "Check", moment: Moment, get: "Lookup") -> "Iterator[str]":
    """Yield the folders in which the call does what the check is against."""
    pattern, is_about_reading, spared, protected, needed = check[0], *check[9:]
    if pattern:
        yield from call.under(call.read if is_about_reading else call.changed, pattern, spared)
        return
    for run in call.running(check):
        if protected:
            current = "" if run.is_lost else (moment.branch_of or branch_of)(run.folder)
            is_elsewhere = run.is_lost and not run.step.is_lost  # as after `git -C "$scratch"`
            if is_elsewhere or not run.reaches(protected, current):
                continue
        if not needed or _comes_too_early(call, run, needed, moment, get):
            yield run.folder


def branch_of(folder: str) -> str:
    """Return the branch that is checked out in a folder; empty if there is none."""
    head = read(f"{git_folder(folder)}/HEAD")
    return head.partition("ref: refs/heads/")[2].strip()


def git_folder(folder: str) -> str:
    """Return the git folder of this very worktree; empty outside a repository."""
    if not (found := repository(folder)):
        return ""
    own = read(f"{found[0]}/.git").partition("gitdir:")[2].strip()
    return guard_paths.located(own, tidy(found[0])) if own else found[1]


def _comes_too_early(call: Call, run: "Run", needed: str, moment: Moment, get: "Lookup") -> bool:
    if not moment.ledger or run.is_lost:
        return False
    check, root = get("needed")[needed][0], call.roots(run.folder)[1]
    for earlier in reversed(call.running(check)):
        is_before = call.runs.index(earlier) < call.runs.index(run)
        if is_before and (moment.trusts_unknown or earlier.step.gates(run.step)):
            return call.edits_between(earlier.step, run.step, root)
    return call.edits_between(None, run.step, root) or moment.ledger().owes(needed, root)


def note_result(moment: Moment, get: "Lookup", ledger: "Ledger") -> None:
    """Note the edits that a successful call surely made, and the checks that it passed."""
    from twiceshy.hook.guard_order import EDIT, PASSED, SURELY

    call = Call(moment)
    for root, path in call.edits() if any(moment.paths) or moment.trusts_unknown else ():
        ledger.add(EDIT, root, path, SURELY)
    for needed, (check, _) in get("needed").items():
        for run in call.running(check):
            if moment.trusts_unknown or run.step.gates(call.steps[-1]):
                ledger.add(PASSED, call.roots(run.folder)[1], needed)


def unfinished(
    moment: Moment, get: "Lookup", places_of: "PlacesOf", ledger: "Ledger"
) -> Answer | None:
    """Return the reason why the turn must not end yet, naming every check that is still owed."""
    owed = [
        _answer(lesson, reason, tokens, check, get)
        for lesson, wanted, barred, host, reason, tokens, checks in get("guards")
        for check in checks
        if host in (ANY, moment.host) and not check[1] and check[-1]
        if any(
            holds(wanted, barred, _places(root, moment, get, places_of))
            for root in ledger.unchecked(check[-1], this_turn=True)
        )
    ]
    lines = dict.fromkeys(line for one in owed for line in one.text.split("\n"))
    lessons = tuple(dict.fromkeys(one.lessons[0] for one in owed))
    return Answer("\n".join(lines), lessons, sum(one.tokens for one in owed)) if owed else None


def _answer(lesson: str, reason: str, tokens: int, check: "Check", get: "Lookup") -> Answer:
    advice = f"\n{get('needed')[check[-1]][1]}" if check[-1] else ""
    return Answer(reason + advice, (lesson,), tokens)


def _places(folder: str, moment: Moment, get: "Lookup", places_of: "PlacesOf") -> set[str]:
    """Return the places, such as project and domains, that a folder belongs to.

    They may not be the session's: a line can `cd` out of the project, and an edit can be anywhere.
    """
    found = places_of(Moment(moment.kind, moment.host, moment.session, folder), get)
    home = superproject(tidy(moment.start))
    if found and home and superproject(folder) == home:
        return found | places_of(moment, get)
    return found
