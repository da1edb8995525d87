"""What the tests of promotion share."""

from tests.support.mistakes import Mistake
from tests.support.product import files_under
from twiceshy.engine.home import Home
from twiceshy.engine.publish import publish
from twiceshy.features.promotion import promoter

RULE = "Prices are whole cents."
OLD_FLAG = Mistake("mk --fast", "error: unknown option '--fast'", "mk --quick", "--quick")


def upkeep():
    home = Home.find()
    with home.store() as db:
        promoter.upkeep(home, db)
        publish(home, db)


def seen(twiceshy, folder, *days_ago, mistake=OLD_FLAG):
    """One session on each of those days. Returns the lesson's id."""
    return [twiceshy.teach(mistake, folder, days_ago=days) for days in days_ago][-1]


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def holding(folder, words):
    """The Markdown files that hold these words."""
    files = files_under(folder).items()
    found = (path for path, data in files if path.suffix == ".md" and words.encode() in data)
    return sorted(str(path.relative_to(folder)) for path in found)
