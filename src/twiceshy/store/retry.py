"""A write that fails is tried once more, since a full disk or a lock often passes."""

import errno
import sqlite3
import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

PAUSE_SECONDS = 0.2
_OF_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_CANTOPEN")
_OF_THE_SYSTEM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBUSY, errno.EAGAIN)
_TRIED_TWICE = "was_tried_twice"
_P = ParamSpec("_P")
_R = TypeVar("_R")


def tried_twice(work: Callable[_P, _R]) -> Callable[_P, _R]:
    """Decorate a function so that it is retried once after an error that may be temporary.

    The work must be safe to begin again. When calls are nested, only the innermost is retried.
    """

    @wraps(work)
    def patiently(*args: _P.args, **keys: _P.kwargs) -> _R:
        try:
            return work(*args, **keys)
        except Exception as error:
            if not _may_pass(error):
                raise
        time.sleep(PAUSE_SECONDS)
        try:
            return work(*args, **keys)
        except Exception as error:
            setattr(error, _TRIED_TWICE, True)
            raise

    return patiently


def _may_pass(error: BaseException | None) -> bool:
    if hasattr(error, _TRIED_TWICE):
        return False
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", "").startswith(_OF_SQLITE)
    if isinstance(error, OSError):
        return error.errno in _OF_THE_SYSTEM
    return error is not None and _may_pass(error.__cause__)
