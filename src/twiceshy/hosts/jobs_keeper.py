"""On Linux a job runs under this script, which adopts what the job orphans, such as `server &`.

That keeps every process of the job in one tree, where its time limit finds them.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys

_SET_CHILD_SUBREAPER = 36


def main(command: list[str]) -> int:
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ending: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: ending.append(number))
    try:
        host = subprocess.Popen(command)
    except OSError as error:
        print(error, file=sys.stderr)
        return 127
    with contextlib.suppress(ChildProcessError):
        while host.returncode is None or ending:  # once told to end, it outlasts the others
            id, status = os.wait()
            if id == host.pid:
                host.returncode = os.waitstatus_to_exitcode(status)
    return host.returncode if host.returncode >= 0 else 128 - host.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
