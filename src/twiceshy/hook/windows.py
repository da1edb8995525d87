"""Sets a deadline and detaches a process on Windows, which lacks SIGALRM and `posix_spawn`."""

import _thread
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO

_NO_WINDOW, _NEW_GROUP, _OUT_OF_JOB = 0x08000000, 0x00000200, 0x01000000


def set_deadline(seconds: float, end: "Callable[[], None]") -> None:
    def wait() -> None:
        time.sleep(seconds)
        end()

    _thread.start_new_thread(wait, ())


def detach(argv: list[str], stdin: int = 0) -> "IO[bytes] | None":
    """Start a process that outlives us, and return its input if that is a pipe.

    A host may end its hooks' job with them, and may not let a process leave that job.
    """
    from subprocess import DEVNULL, Popen

    for flags in (_NO_WINDOW | _NEW_GROUP | _OUT_OF_JOB, _NO_WINDOW | _NEW_GROUP):
        try:
            return Popen(
                argv, stdin=stdin or DEVNULL, stdout=DEVNULL, stderr=DEVNULL, creationflags=flags
            ).stdin
        except PermissionError:
            continue
    return None
