"""`learn`."""

from collections.abc import Sequence
from pathlib import Path

import click

from twiceshy.app import learning, sources
from twiceshy.app.home import Home
from twiceshy.app.sources import Source
from twiceshy.cli import options, output
from twiceshy.core.text import counted

SHOWN = 8


@click.command(epilog="Example: twiceshy learn ~/backup/.claude")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@options.dry_run
@options.idle_yes
@options.as_json
def learn(paths: tuple[Path, ...], dry_run: bool, as_json: bool) -> None:
    """Learn from what is new in your agents' transcripts.

    Once the hooks are installed this happens by itself after every turn. A PATH is a transcript,
    a folder of them or a copied home; without one, every host's history is read.
    """
    report = run(sources.named_or_all(paths), dry_run=dry_run)
    if as_json:
        output.print_json(report)
        return
    print_report(report)
    if dry_run:
        output.say("That was a dry run; nothing was kept.")


def run(found: Sequence[Source], *, dry_run: bool = False) -> output.Json:
    def on_wait() -> None:
        click.echo("Waiting for a learning pass that is already running...", err=True)

    with output.progress_bar("Reading history") as progress:
        report = learning.learn(Home.find(), found, progress, on_wait, dry_run=dry_run)
    for warning in report["warnings"]:
        output.warn(warning)
    return report


def print_report(report: output.Json) -> None:
    if not report["transcripts"]:
        output.say("There are no new transcripts to read.")
        return
    active = [lesson for lesson in report["lessons"] if lesson["status"] == "active"]
    held = sum(lesson["status"] == "held" for lesson in report["lessons"])
    skipped = report["skipped_lines"]
    output.say(
        f"Read {counted(report['transcripts'], 'transcript')}: "
        f"{counted(report['commands'], 'command')}, of which {report['failures']:,} failed. "
        + (f"Skipped {counted(skipped, 'unreadable line')}. " if skipped else "")
        + (f"Learned {counted(len(active), 'lesson')}." if active else "No new lessons.")
    )
    if active:
        output.say()
        output.heading("The mistakes that come back most" if len(active) > SHOWN else "New lessons")
        output.lessons(active[:SHOWN], indent=2)
    if len(active) > SHOWN:
        output.say(f"and {len(active) - SHOWN:,} more: `twiceshy list`", indent=2, dim=True)
    if held:
        output.say()
        output.say(f"Held for your review: {counted(held, 'lesson')}. See `twiceshy review`.")
