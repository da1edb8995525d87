"""Which lessons hold in the folder where a session works."""

from twiceshy.hook.moment import Moment
from twiceshy.hook.project import native, repository
from twiceshy.hook.system import exists, os, variable

ANY = "*"
DOMAIN = "domain:"


def domains_of(folder: str, domains: dict[str, tuple[str, ...]]) -> set[str]:
    """Return the domains that a folder belongs to. `domains` gives the files that mark each."""
    top = (repository(folder) or (folder,))[0]
    present = {ANY}
    for place in {top, folder}:
        try:
            present.update(os.listdir(place))
        except (OSError, ValueError):
            pass
    return {DOMAIN + name for name, files in domains.items() if not present.isdisjoint(files)}


def holds(wanted: tuple[str, ...], barred: tuple[str, ...], here: set[str]) -> bool:
    return not here.isdisjoint(wanted) and here.isdisjoint(barred)


def is_gone(paths: tuple[str, ...], moment: Moment) -> bool:
    """Is any of a lesson's paths missing? A relative one is looked for in this very checkout."""
    for path in paths:
        if path.startswith("~"):
            path = (variable("HOME") or variable("USERPROFILE")) + path[1:]
        elif not path.startswith("/") and path[1:2] != ":":
            path = f"{(repository(moment.start) or (moment.start,))[0]}/{path}"
        if not (exists(path) or exists(native(path))):
            return True
    return False
