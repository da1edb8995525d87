"""Which sessions are running: a file for each, whose time is that of its last activity."""

from twiceshy.hook.moment import Moment
from twiceshy.hook.notes import file_name
from twiceshy.hook.system import append, os

LIVE = "live"
ENDED = ".ended"  # it may yet be resumed


def touch(home: str, session: str) -> bool:
    """Mark the session as active. Return False if it is not known to be running."""
    try:
        os.utime(f"{home}/{LIVE}/{file_name(session)}")
    except OSError:
        return False
    return True


def begin(home: str, moment: Moment) -> None:
    fields = (moment.host, moment.session, moment.start)
    append(f"{home}/{LIVE}", file_name(moment.session), "".join(f"{f[:4096]}\0" for f in fields))


def end(home: str, session: str) -> None:
    path = f"{home}/{LIVE}/{file_name(session)}"
    try:
        os.utime(path)
        os.replace(path, path + ENDED)
    except OSError:
        pass
