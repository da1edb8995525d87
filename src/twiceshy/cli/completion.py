"""`completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command(epilog='Example, for ~/.zshrc: eval "$(twiceshy completion zsh)"')
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and ids."""
    root = context.find_root().command
    click.echo(_SHELLS[shell](root, {}, "twiceshy", "_TWICESHY_COMPLETE").source())
