"""`config`."""

from pathlib import Path

import click

from twiceshy.app import settings
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.cli.review import proposed
from twiceshy.core.config import SETTINGS
from twiceshy.core.config_files import DEFAULT
from twiceshy.files.editor import Edit


def _complete_key(_context: object, _parameter: object, start: str) -> list[str]:
    return [setting.key for setting in SETTINGS if setting.key.startswith(start)]


@click.group(epilog="Example: twiceshy config set notices off")
def config() -> None:
    """Show or change the settings. None is needed."""


@config.command(epilog="Example: twiceshy config show")
@options.as_json
def show(as_json: bool) -> None:
    """Show every setting, and where its value comes from."""
    report = settings.current(Home.find(), Path.cwd())
    for warning in report["warnings"]:
        output.warn(warning)
    if as_json:
        output.print_json(report)
        return
    for key, setting in report["settings"].items():
        source = setting["source"]
        source = "" if source == DEFAULT else f"  (from {output.short_path(source)})"
        output.say(f"{key}: {setting['text']}{source}", bold=True)
        output.say(setting["description"], indent=2, dim=True)


@config.command("set", epilog="Example: twiceshy config set recall.brief_tokens 250")
@click.argument("key", shell_complete=_complete_key)
@click.argument("value")
@options.dry_run
@options.idle_yes
def set_value(key: str, value: str, dry_run: bool) -> None:
    """Change one setting. A list is written '[a, b]'."""
    home = Home.find()
    edit = settings.plan_set(home, key, value)
    if _is_due(edit, dry_run=dry_run):
        proposal = settings.change(home, edit, "set", key=key, value=value)
        _report(f"Set {key} in", edit, proposal.id if proposal else "")


@config.command(epilog="Example: twiceshy config init")
@options.dry_run
@options.idle_yes
def init(dry_run: bool) -> None:
    """Write a config file that explains each setting, if there is none."""
    home = Home.find()
    edit = settings.plan_template(home)
    if _is_due(edit, dry_run=dry_run):
        settings.write_template(home, edit)
        _report("Wrote", edit, "")


@config.command(epilog="Example: twiceshy config reset notices")
@click.argument("key", default="", shell_complete=_complete_key)
@options.dry_run
@options.yes
def reset(key: str, dry_run: bool, yes: bool) -> None:
    """Put one setting, or all of them, back to the default."""
    home = Home.find()
    edit = settings.plan_reset(home, key)
    if _is_due(edit, dry_run=dry_run):
        question = "Reset every setting, the privacy ones too?"
        options.confirm(question, yes=yes or bool(key), default=False)
        proposal = settings.change(home, edit, "reset", key=key)
        _report(f"Reset {key or 'every setting'} in", edit, proposal.id if proposal else "")


def _is_due(edit: Edit, *, dry_run: bool) -> bool:
    if not edit.changes:
        output.say(f"Nothing to change in {output.short_path(edit.path)}.")
    elif dry_run:
        click.echo(edit.diff())
    return edit.changes and not dry_run


def _report(done: str, edit: Edit, proposal: str) -> None:
    if proposal:
        proposed(proposal)
    else:
        output.say(f"{done} {output.short_path(edit.path)}.")
