"""The store's layout: the scripts in `migrations/`, in the order of their names.

A store's version is how many of them it has had. A released one is never edited; add the next.
"""

from pathlib import Path

_SCRIPTS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
MIGRATIONS: tuple[str, ...] = tuple(script.read_text("utf-8") for script in _SCRIPTS)
