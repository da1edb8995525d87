"""`status`."""

from pathlib import Path

import click

from twiceshy.app import status as health
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.core.text import counted, shorten
from twiceshy.hosts import HOSTS


@click.command(epilog="Example: twiceshy status --json")
@options.as_json
def status(as_json: bool) -> None:
    """Show whether it is working, and what it has learned."""
    report = health.status(Home.find(), Path.cwd())
    if as_json:
        output.print_json(report)
        return
    counts = [f"{count:,} {name}" for name, count in report["lessons"].items() if count]
    given, waiting = report["given"], report["waiting_for_review"]
    redacted = [f"{count:,} {kind.replace('_', ' ')}" for kind, count in report["redacted"].items()]
    output.facts(
        [
            *((host["title"], _host(host)) for host in report["hosts"]),
            ("Lessons", ", ".join(counts) or "none yet"),
            ("To review", f"{waiting:,} (`twiceshy review`)" if waiting else ""),
            ("Given", f"{counted(given['lessons'], 'time')}, {counted(given['tokens'], 'token')}"),
            ("Redacted", ", ".join(redacted)),
            ("Last pass", output.when(report["last_pass"]) if report["last_pass"] else "never"),
            ("Data", output.short_path(report["home"])),
        ]
    )
    if failure := report["last_failure"]:
        output.say()
        output.heading(
            f"Last failure ({HOSTS[failure['host']].title}, {output.when(failure['at'])})"
        )
        output.say(shorten(failure["command"], 200), lead="$ ", indent=2)
        output.say(failure["verdict"], indent=2)
    for warning in report["warnings"]:
        output.say()
        output.say(warning, lead=output.styled("Warning: ", fg="yellow"))


def _host(host: output.Json) -> str:
    if not host["installed"]:
        parts = ["no hooks yet (`twiceshy init`)" if host["present"] else "not on this machine"]
    elif host["last_hook"]:
        parts = [f"hooks last ran {output.when(host['last_hook'])}"]
    else:
        parts = ["hooks installed, but not seen running yet"]
    if host["transcripts"]:
        parts.append(f"{counted(host['transcripts'], 'transcript')} read")
    if host["skipped_lines"]:
        parts.append(f"{counted(host['skipped_lines'], 'line')} skipped")
    silent = host["installed"] and not host["last_hook"]
    return "; ".join(parts) + (f". {HOSTS[host['name']].after_install}" if silent else "")
