"""`replay`."""

from pathlib import Path

import click

from twiceshy.app import replay as replaying
from twiceshy.app import sources
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.core.text import counted

SHOWN = 5


@click.command(epilog="Example: twiceshy replay ~/.codex/sessions")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@options.as_json
def replay(paths: tuple[Path, ...], as_json: bool) -> None:
    """See what twiceshy would have done for your past sessions.

    History is played oldest first through the hook's own recall, in a scratch store. It shows
    when a fix would have been on hand, not whether the agent would have used it.
    """
    with output.progress_bar("Replaying") as progress:
        report = replaying.replay(Home.find(), sources.named_or_all(paths), progress)
    if as_json:
        output.print_json(report)
        return
    if not report["summary"]["sessions"]:
        output.say("No transcripts were found. `twiceshy demo` replays a scripted history.")
        return
    print_summary(report)
    repeated = [
        one for one in report["lessons"] if one["status"] == "active" and one["sessions"] > 1
    ]
    if repeated:
        output.say()
        output.heading("The mistakes that came back most")
        output.lessons(repeated[:SHOWN], indent=2)


def print_summary(report: output.Json) -> None:
    figures = report["summary"]
    output.heading(
        f"{counted(figures['sessions'], 'session')}, {counted(figures['commands'], 'command')}"
    )
    rows = {
        "Failures": figures["failures"],
        "Lessons learned": sum(lesson["status"] == "active" for lesson in report["lessons"]),
        "Repeats of an earlier session's mistake": figures["repeats"],
        "Repeats met with their fix": figures["repeats_met"],
        "Hints on no mistake": figures["hints_on_no_mistake"],
        "Tokens spent": figures["tokens"],
    }
    output.facts([(label, f"{number:>7,}") for label, number in rows.items()], indent=2)
