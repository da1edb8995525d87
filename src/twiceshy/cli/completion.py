"""The `completion` command."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from twiceshy.core.language import Wording
from twiceshy.terminal import helptext

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@helptext.command(
    example=Wording(
        'Example, for ~/.zshrc: eval "$(twiceshy completion zsh)"',
        '示例（写入 ~/.zshrc）：eval "$(twiceshy completion zsh)"',
    ),
    zh="输出用来补全命令、选项和 ID 的脚本。",
)
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and ids."""
    root = context.find_root().command
    click.echo(_SHELLS[shell](root, {}, "twiceshy", "_TWICESHY_COMPLETE").source())
