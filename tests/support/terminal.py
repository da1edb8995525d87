"""The commands that there are, and running one as a person at a terminal would."""

import contextlib
import os
import pty
import select
import subprocess

import click

from twiceshy.cli.main import twiceshy as root


def command_paths(command=root, path=()):
    yield path
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from command_paths(command.get_command(context, name), (*path, name))


def in_terminal(*arguments, typed="", status=0, **env):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["twiceshy", *arguments], env=os.environ | env, **streams) as child:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        # Linux reports the end of a terminal's output as an error.
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert child.returncode == status, shown
    return shown.decode()


def at_the_keys(*arguments, keys, **env):
    """Press each key once the command asks for one. Returns all that was shown."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = os.environ | {"NO_COLOR": "1", "COLUMNS": "200"} | env
    keys, shown = list(keys), b""
    with subprocess.Popen(["twiceshy", *arguments], env=env, **streams) as child:
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal, contextlib.suppress(OSError):
            while select.select([terminal], [], [], 60)[0] and (chunk := terminal.read(4096)):
                shown += chunk
                if shown.endswith(b" > "):
                    assert keys, shown
                    terminal.write(keys.pop(0).encode())
    assert (child.returncode, keys) == (0, []), shown
    return shown.decode()
