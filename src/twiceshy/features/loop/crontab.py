"""Edits our marked block in the user's crontab, leaving every other line exactly as it is."""

import os
import shlex
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.loop import programs

BEGIN, END = "# BEGIN twiceshy-loop", "# END twiceshy-loop"
_NONE_YET = ("no crontab for", "no such file or directory")  # the second is BusyBox's


def block(launcher: Path) -> str:
    # cron ends a command at a bare %, and its programs disagree on how quotes and \% combine.
    command = "\\%".join(map(shlex.quote, str(launcher).split("%")))
    return f"{BEGIN}\n*/30 * * * * {command}\n@reboot {command}\n{END}\n"


def with_block(text: str, ours: str) -> str:
    """Return the crontab with `ours` replacing our block, or appended if there is none.

    An empty `ours` removes the block.
    """
    kept: list[str] = []
    place, is_inside = None, False
    lines = text.split("\n")
    for line in lines if lines[-1] else lines[:-1]:
        mark = line.strip()
        if mark == (BEGIN if is_inside else END):
            raise _broken()
        if mark in (BEGIN, END):
            is_inside = mark == BEGIN
            place = len(kept) if place is None else place
        elif not is_inside:
            kept.append(line + "\n")
    if is_inside:
        raise _broken()
    kept.insert(len(kept) if place is None else place, ours)
    return "".join(kept) if ours or place is not None else text


def _broken() -> TwiceshyError:
    return TwiceshyError(
        tr(
            f"In your crontab, `{BEGIN}` and `{END}` do not pair up, so it was left as it is. "
            "Remove those lines with `crontab -e`, then try again.",
            f"你的 crontab 中 `{BEGIN}` 和 `{END}` 没有成对出现，所以未作改动。"
            "请用 `crontab -e` 删除这些行后重试。",
        )
    )


def read() -> str:
    """Return the user's crontab, or "" if there is none.

    Raises if it cannot be read, so that it is never mistaken for an empty one and overwritten.
    """
    done = programs.run(["crontab", "-l"], variables={**os.environ, "LC_ALL": "C"})
    is_absent = done.status and any(words in done.errors.lower() for words in _NONE_YET)
    return "" if is_absent else done.checked()


def put(ours: str) -> None:
    text = read()
    if (changed := with_block(text, ours)) != text:
        programs.run(["crontab", "-"], given=changed).checked()
