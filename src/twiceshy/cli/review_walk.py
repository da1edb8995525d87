"""Interactive review: show each waiting item, and take one key press as the answer."""

import os
import sys
from collections.abc import Sequence

import click

from twiceshy.cli import edit
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.engine import operation
from twiceshy.engine.decisions import review as inbox
from twiceshy.engine.home import Home
from twiceshy.engine.reports import phrasing
from twiceshy.terminal import changing, output

_QUIT = ("q", "", "\x04", "\x1b")


def walk(home: Home, ids: Sequence[str]) -> None:
    for number, id in enumerate(ids, 1):
        while item := inbox.still_waiting(home, id):
            output.say(f"── {number}/{len(ids)} ──", dim=True)
            changing.show(item)
            key = _choice(item)
            if key in _QUIT:
                return
            try:
                is_over = _act(home, item, key)
            except TwiceshyError as error:
                output.warn(str(error))
                is_over = False
            output.say()
            if is_over:
                break


def _choice(item: output.Json) -> str:
    yes, no = phrasing.choices(item)
    keys = {
        **({} if item["problem"] else {"a": yes}),
        "r": no,
        **({"e": tr("Edit", "编辑")} if item["lesson"] else {}),
        "z": tr("Later", "推迟"),
        "s": tr("Skip", "跳过"),
        "q": tr("Quit", "退出"),
    }
    question = "  ".join(f"[{output.styled(key, bold=True)}] {name}" for key, name in keys.items())
    return _key(f"{question} > ", (*keys, *_QUIT))


def _act(home: Home, item: output.Json, key: str) -> bool:
    """Do what the key asks, and return whether to go on to the next item."""
    if key == "e":
        text = edit.in_editor(item["text"])
        edit.reword(home, item["lesson"], text, changing.Flags())
        return False
    if key == "z":
        until = operation.run(home, inbox.Snooze([item["id"]])).report["until"]
        output.say(phrasing.snoozed(until))
    elif key in ("a", "r"):
        sure = tr("That cannot be undone. Go ahead? [y/n] > ", "此操作无法撤销。继续吗？[y/n] > ")
        if key == "a" and item["deletes"] and _key(sure, ("y", "n", *_QUIT)) != "y":
            return False
        operation.run(
            home,
            inbox.Answer(item["id"], yes=key == "a"),
            item["version" if key == "a" else "lesson_version"],
        )
        output.say(phrasing.answered(item, yes=key == "a"))
    return True


def _key(question: str, allowed: Sequence[str]) -> str:
    if sys.platform == "win32":
        click.echo(question, nl=False)
        while (key := click.getchar().lower()) not in allowed:
            pass
    else:
        import termios
        import tty

        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        try:
            # Discard keys pressed earlier, so that they cannot answer an item not yet shown.
            tty.setcbreak(terminal, termios.TCSAFLUSH)
            click.echo(question, nl=False)
            # Several bytes at once are an arrow key or pasted text, and match nothing.
            while (key := os.read(terminal, 4096).decode(errors="replace").lower()) not in allowed:
                pass
        finally:
            termios.tcsetattr(terminal, termios.TCSADRAIN, before)
    click.echo(key if key.isprintable() else "")
    return key
