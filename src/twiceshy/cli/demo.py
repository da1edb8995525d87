"""`demo`."""

import click

from twiceshy.app import demo as scripted
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.cli.replay import print_summary
from twiceshy.hosts import HOSTS


@click.command(epilog="Example: twiceshy demo")
@options.as_json
def demo(as_json: bool) -> None:
    """Watch it work on a small scripted history."""
    report = scripted.demo(Home.find())
    if as_json:
        output.print_json(report)
        return
    output.say(
        "This history is scripted: no agent ran and nothing is stored. The learning and the "
        "recall are the real ones."
    )
    for session in report["sessions"]:
        output.say()
        output.heading(f"{session['at'][:10]}, {HOSTS[session['host']].title}: {session['prompt']}")
        given = [one for one in report["deliveries"] if one["session"] == session["id"]]
        _tell(report, "brief", [one["lesson"] for one in given if one["moment"] == "start"])
        for step in session["steps"]:
            _print_step(report, step)
    output.say()
    print_summary(report)


def _print_step(report: output.Json, step: output.Json) -> None:
    output.say(f"$ {step['run']}" if "run" in step else f"(edits {step['edit']})", indent=2)
    if "error" in step:
        output.say(step["error"], indent=4, fg="red")
    _tell(report, "hint", [d["lesson"] for d in report["deliveries"] if d["call_id"] == step["id"]])
    for lesson in report["lessons"]:
        if lesson["evidence"] and lesson["evidence"][0]["fix_call_id"] == step["id"]:
            _tell(report, "learned" if lesson["status"] == "active" else "held", [lesson["id"]])


def _tell(report: output.Json, label: str, ids: list[str]) -> None:
    lessons = {lesson["id"]: lesson for lesson in report["lessons"]}
    for id in ids:
        lesson = lessons[id]
        why = f" No agent sees it, because {lesson['reason']}." if lesson["reason"] else ""
        lead = output.styled(f"{label}:".ljust(9), fg="yellow" if why else "green")
        output.say(lesson["text"] + why, lead=lead, indent=4)
