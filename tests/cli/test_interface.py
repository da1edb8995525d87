"""What docs/commands.md promises of every command."""

import click

from twiceshy.cli.main import twiceshy as root

# These serve, or print something that is not a report.
NEITHER = {"ui", "mcp", "completion"}


def flags_by_command(group=root, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        is_group = isinstance(command, click.Group)
        if is_group:
            yield from flags_by_command(command, (*path, name))
        if not is_group or command.invoke_without_command:
            yield " ".join((*path, name)), {flag for one in command.params for flag in one.opts}


def test_a_change_takes_both_dry_run_and_yes_and_any_other_command_takes_json():
    wrong = [
        name
        for name, flags in flags_by_command()
        if name not in NEITHER and ("--dry-run" if "--yes" in flags else "--json") not in flags
    ]
    assert wrong == []


def test_a_dry_run_of_a_tick_stores_nothing(twiceshy):
    assert "sync the skills" in twiceshy("loop", "tick", "--dry-run").out
    assert not twiceshy.data.exists()
