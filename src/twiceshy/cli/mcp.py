"""The `mcp` command."""

from pathlib import Path

import click

from twiceshy.engine.home import Home
from twiceshy.hosts import HOSTS
from twiceshy.terminal import helptext


@helptext.command(
    example="twiceshy mcp --host codex",
    zh="通过 MCP 为智能体提供查找和记录经验的工具。\n"
    "它使用标准输入输出，服务于当前文件夹所在的项目。"
    "`twiceshy init --mcp` 会把它注册到你的智能体。",
)
@helptext.option(
    "--host",
    type=click.Choice(list(HOSTS)),
    metavar="HOST",
    help="The host that starts it.",
    zh="启动它的宿主。",
)
@helptext.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="DIR",
    help="The project, for a host that starts its servers elsewhere.",
    zh="项目所在的文件夹，用于在别处启动服务器的宿主。",
)
def mcp(host: str | None, folder: Path | None) -> None:
    """Give an agent MCP tools to search and record lessons.

    It speaks on standard input and output, for the project of the working directory.
    `twiceshy init --mcp` registers it with your agents.
    """
    from twiceshy.mcp import server  # the SDK takes a second to import; `--help` loads this file

    server.serve(Home.find(), folder or Path.cwd(), host or "")
