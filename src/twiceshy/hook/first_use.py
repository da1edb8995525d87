"""Finding the rules whose path a call has read, or whose program it has used."""

from twiceshy.hook.moment import Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.hook.recall import Lookup

# A lesson, where it holds and does not, its one host if any, and its path or else its program.
Subject = tuple[str, tuple[str, ...], tuple[str, ...], str, str, str]
_MOST_WORDS = 80
_SPACES = str.maketrans(dict.fromkeys("/\\;&|()<>'\"`=,", " "))


def keys(text: str) -> list[str]:
    """Return the names in a path or a command, and `*.sql` for each that ends in `.sql`."""
    names = list(dict.fromkeys(text[:4000].translate(_SPACES).split()))[:_MOST_WORDS]
    endings = (f"*.{name.rpartition('.')[2]}" for name in names if "." in name)
    return list(dict.fromkeys((*names, *endings)))


def candidates(moment: Moment, get: "Lookup") -> list[Subject]:
    """Return the rules that the call may concern, without parsing it."""
    if not get("has subjects"):
        return []
    text = " ".join([*moment.reads, *moment.paths, moment.cwd, moment.command])
    return [subject for key in keys(text) for subject in get(f"about:{key}") or ()]


def touched(moment: Moment, subjects: list[Subject]) -> list[str]:
    """Return the lessons whose path the call read or changed here, or whose program it ran."""
    from twiceshy.hook.guard import Call

    call, found = Call(moment), []
    own = call.roots(call.start)[1]
    for lesson, _, _, _, path, program in subjects:
        roots = call.under([*call.read, *call.changed], path, ()) if path else ()
        is_here = any(call.roots(root)[1] == own for root in roots)
        if is_here or any(program in run.names for run in call.runs):
            found.append(lesson)
    return list(dict.fromkeys(found))
