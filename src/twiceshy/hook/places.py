"""Which lessons hold in the folder where a session works."""

from twiceshy.hook.project import repository
from twiceshy.hook.system import os

ANY = "*"
DOMAIN = "domain:"


def domains_of(folder: str, domains: dict[str, tuple[str, ...]]) -> set[str]:
    """Each domain comes with the files that give it away."""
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
