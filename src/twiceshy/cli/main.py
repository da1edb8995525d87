"""The `twiceshy` command, and the one place where errors become messages."""

import io
import os
import sys
import traceback
from importlib import import_module

import click

from twiceshy.core.errors import TwiceshyError, UsageError

# Each command's module is imported only when it is needed, to keep start-up quick.
SECTIONS = {
    "Lessons": {
        "status": "status:status",
        "list": "browse:list_lessons",
        "search": "browse:search",
        "show": "browse:show",
        "remember": "remember:remember",
        "review": "review:review",
    },
    "History": {"learn": "learn:learn", "replay": "replay:replay", "demo": "demo:demo"},
    "Set-up": {
        "init": "setup:init",
        "config": "config:config",
        "completion": "completion:completion",
        "uninstall": "setup:uninstall",
    },
}
COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"twiceshy.cli.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(10), c.get_short_help_str(66)) for n, c in commands if c]
                )


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: twiceshy init",
)
@click.version_option(package_name="twiceshy", message="%(package)s %(version)s")
def twiceshy() -> None:
    """Coding agents learn from their failed commands, and get the fix back when it matters."""


def main() -> None:
    _allow_any_text()
    try:
        twiceshy.main(_arguments(), prog_name="twiceshy", windows_expand_args=False)
    except TwiceshyError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}. Mend that, then run the command again.", 1)
    except Exception:
        traceback.print_exc()
        _fail("That is a bug in twiceshy. Please report it, with the lines above.", 1)


def _allow_any_text() -> None:
    """In a locale that cannot spell a lesson, show an escape rather than fail."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # "C" says nothing about the terminal, and nearly all of them take UTF-8.
            encoding = "utf-8" if stream.encoding == "ascii" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _arguments() -> list[str]:
    """In the C locale, UTF-8 arguments arrive as escaped bytes."""
    if sys.getfilesystemencoding() != "ascii":
        return sys.argv[1:]
    return [
        a if os.path.exists(a) else os.fsencode(a).decode(errors="replace") for a in sys.argv[1:]
    ]


def _fail(message: str, status: int) -> None:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)
