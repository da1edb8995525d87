"""`list`, `search` and `show`."""

import time
from datetime import datetime
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from twiceshy.app import browsing
from twiceshy.app.browsing import Filter
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.lessons import Kind, Status, Tier
from twiceshy.core.text import counted, shorten
from twiceshy.hosts import HOSTS

SHOWN_EVIDENCE = 10
_DAY = click.DateTime(["%Y-%m-%d", "%Y/%m/%d"])


def complete_id(_context: object, _parameter: object, start: str) -> list[CompletionItem]:
    try:
        found, _ = browsing.listing(Home.find(), Filter(everything=True), Path.cwd())
    except TwiceshyError:
        return []
    matching = (one for one in found if one["id"].startswith(start))
    return [CompletionItem(one["id"], help=shorten(one["text"], 60)) for one in matching]


def _among(values: type[Kind | Status | Tier]) -> "click.Choice[str]":
    return click.Choice([one.value for one in values], case_sensitive=False)


@click.command("list", epilog="Example: twiceshy list --tag git --since 2026-03-01")
@click.option("--all", "everything", is_flag=True, help="Every project, status and tier.")
@click.option(
    "--kind",
    "kinds",
    type=_among(Kind),
    multiple=True,
    metavar="KIND",
    help="Such as command_failure or preference.",
)
@click.option("--status", "statuses", type=_among(Status), multiple=True, help="Default: active.")
@click.option("--tier", "tiers", type=_among(Tier), multiple=True, help="Only this tier.")
@click.option("--tag", "tags", multiple=True, help="Only lessons with this tag.")
@click.option("--project", default="", metavar="NAME|FOLDER", help="Default: the one you are in.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Seen on or after this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Seen on or before this day.")
@options.as_json
def list_lessons(
    everything: bool,
    kinds: tuple[str, ...],
    statuses: tuple[str, ...],
    tiers: tuple[str, ...],
    tags: tuple[str, ...],
    project: str,
    since: datetime | None,
    until: datetime | None,
    as_json: bool,
) -> None:
    """List lessons, best first.

    In a repository, those that hold there; anywhere else, those of every project.
    """
    first = time.mktime(since.timetuple()) if since else None
    last = (
        time.mktime(until.replace(hour=23, minute=59, second=59).timetuple()) + 1 if until else None
    )
    wanted = Filter(everything, kinds, statuses, tiers, tags, project, first, last)
    found, others = browsing.listing(Home.find(), wanted, Path.cwd())
    if as_json:
        return output.print_json(found)
    output.lessons(found)
    if not found and not others:
        click.echo("No lessons yet. `twiceshy learn` reads your agents' history.", err=True)
    elif others and (not found or not everything):
        note = f"{others:,} more" if found else f"None of the {counted(others, 'lesson')} matches"
        click.echo(output.styled(f"{note}; `twiceshy list --all` shows all.", dim=True), err=True)
    return None


@click.command(epilog="Example: twiceshy search docker compose")
@click.argument("words", nargs=-1, required=True)
@click.option("--all", "everything", is_flag=True, help="Candidates, held and rejected ones too.")
@options.as_json
def search(words: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Find the lessons that hold all these words.

    Put `--` before words that start with a dash.
    """
    found = browsing.search(Home.find(), " ".join(words), Path.cwd(), everything=everything)
    if as_json:
        output.print_json(found)
    elif found:
        output.lessons(found)
    else:
        click.echo("No lesson holds all those words.", err=True)


@click.command(epilog="Example: twiceshy show k3f7a2")
@click.argument("id", shell_complete=complete_id)
@options.as_json
def show(id: str, as_json: bool) -> None:
    """Show one lesson, with its evidence."""
    lesson = browsing.show(Home.find(), id)
    if as_json:
        output.print_json(lesson)
        return
    output.say(lesson["text"], lead=output.styled(lesson["id"], fg="cyan") + "  ", bold=True)
    output.say()
    why = f": {lesson['reason']}" if lesson["reason"] else f", {lesson['tier']}"
    output.facts(
        [
            ("Status", lesson["status"] + why),
            ("Kind", lesson["kind"]),
            ("Holds in", output.where(lesson)),
            ("Symptom", lesson["symptom"]),
            ("Cause", lesson["cause"]),
            ("Fix", lesson["fix"]),
            ("Tags", ", ".join(lesson["tags"])),
            (
                "Record",
                f"{output.seen(lesson)}; given {counted(lesson['outcomes']['shown'], 'time')}",
            ),
        ]
    )
    _evidence(lesson["evidence"])


def _evidence(evidence: list[output.Json]) -> None:
    if not evidence:
        return
    output.say()
    some = f" (the last {SHOWN_EVIDENCE}; --json has all)" if len(evidence) > SHOWN_EVIDENCE else ""
    output.heading(f"Evidence{some}")
    for one in evidence[-SHOWN_EVIDENCE:]:
        host = HOSTS.get(one["host"])
        source = f"{host.title}, session {one['session']}" if host else "twiceshy remember"
        output.say(f"{output.when(one['at'])}  {source}", indent=2)
        rows = [("failed", one["command"]), ("with", one["error"]), ("worked", one["fix_command"])]
        output.facts(rows, indent=4)
