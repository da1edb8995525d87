"""Work out how many of the day's tokens are left, for a user who has set a limit."""

import time

from twiceshy.hook.notes import GAVE, LOG
from twiceshy.hook.system import read

MOST_BYTES = 1 << 20


def midnight(now: float) -> float:
    return time.mktime((*time.localtime(now)[:3], 0, 0, 0, 0, 0, -1))


def left(home: str, limit: int) -> int:
    now = time.time()
    start = midnight(now)
    for day in range(int(start // 86_400), int(now // 86_400) + 1):
        for line in reversed(read(f"{home}/{LOG}/{day}", MOST_BYTES).split("\n")):
            if f"\t{GAVE}\t" not in line:
                continue
            at, tokens = line.partition(".")[0], line.rpartition("\t")[2]
            if at.isdecimal() and tokens.isdecimal():
                if int(at) < start or limit <= 0:
                    break
                limit -= int(tokens)
    return max(limit, 0)
