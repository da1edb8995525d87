"""Printing: wrapped and coloured in a terminal, one plain line a fact in a pipe."""

import json
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from twiceshy.core.text import counted

Json = dict[str, Any]
MAX_WIDTH = 100
_COLOURS = {"held": "yellow", "rejected": "red"}


def print_json(value: object) -> None:
    escape = (sys.stdout.encoding or "").lower() != "utf-8"
    click.echo(json.dumps(value, indent=2, ensure_ascii=escape))


def styled(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **style)


def say(text: str = "", *, lead: str = "", indent: int = 0, **style: Any) -> None:
    """`lead` starts the first line, and the others line up after it."""
    text = "".join(c if c.isprintable() or c == "\u3000" else " " for c in text)
    lead = " " * indent + lead
    margin = _width(click.unstyle(lead))
    columns = min(shutil.get_terminal_size().columns, MAX_WIDTH)
    lines = _wrapped(text, max(columns - margin, 20)) if sys.stdout.isatty() else [text]
    for line in lines:
        click.echo((lead + (styled(line, **style) if style and line else line)).rstrip())
        lead = " " * margin


def heading(text: str) -> None:
    say(text, bold=True)


def facts(rows: Sequence[tuple[str, str]], indent: int = 0) -> None:
    """Labels in one column, their values in another. A row without a value is left out."""
    column = max(_width(label) for label, _ in rows) + 2
    for label, value in rows:
        if value:
            say(value, lead=styled(label.ljust(column), dim=True), indent=indent)


def warn(text: str) -> None:
    click.echo(f"{styled('Warning:', fg='yellow')} {text}", err=True)


def lessons(found: Sequence[Json], indent: int = 0) -> None:
    for lesson in found:
        about = [seen(lesson), where(lesson)]
        about += [lesson["status"]] if lesson["status"] != "active" else []
        if not sys.stdout.isatty():
            say(f"{lesson['id']}  {lesson['text']}  ({'; '.join(about)})", indent=indent)
            continue
        colour = _COLOURS.get(lesson["status"], "cyan")
        say(lesson["text"], lead=styled(lesson["id"], fg=colour) + "  ", indent=indent)
        say("; ".join(about), indent=indent + len(lesson["id"]) + 2, dim=True)


def seen(lesson: Json) -> str:
    verb = "stated" if lesson["kind"] == "preference" else "seen"
    if lesson["count"] == 1:
        return f"{verb} once"
    sessions = f" in {counted(lesson['sessions'], 'session')}" if lesson["sessions"] > 1 else ""
    return f"{verb} {lesson['count']:,} times{sessions}"


def where(lesson: Json) -> str:
    if lesson["scope"] == "global":
        return "every project"
    return ", ".join(dict.fromkeys(project["name"] for project in lesson["projects"]))


def when(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


def short_path(path: Path | str) -> str:
    return (
        f"~/{Path(path).relative_to(Path.home())}"
        if Path.home() in Path(path).parents
        else str(path)
    )


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Shown on a terminal, once there is more than one step's work."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars and done < total and sys.stderr.isatty():
                bars.append(
                    stack.enter_context(
                        click.progressbar(length=total, label=label, file=sys.stderr)
                    )
                )
            for bar in bars:
                bar.update(done - bar.pos)

        yield advance


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _wrapped(text: str, columns: int) -> list[str]:
    """Chinese may break after any character, and takes two columns for each."""
    lines = [""]
    for piece in re.findall(r" *(?:[\u3400-\u9fff][，。、；：！？）]?|[^ \u3400-\u9fff]+)", text):
        if lines[-1] and _width(lines[-1] + piece) > columns:
            lines.append(piece.lstrip())
        else:
            lines[-1] += piece
    return lines
