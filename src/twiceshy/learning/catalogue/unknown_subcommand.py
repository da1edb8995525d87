"""A program was given a subcommand that it does not have."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="unknown_subcommand",
        about=About.TOOL,
        phrases=(
            "'{name}' is not a git command",
            "'{name}' 不是一个 git 命令",
            "'{name}' is not a docker command",
            "docker: unknown command: docker {name}",
            "unknown command '{name}'",
            "unknown command: '{name}'",
            "unknown subcommand: '{name}'",
            "unknown subcommand '{name}'",
            "unrecognized subcommand '{name}'",
            "unrecognized command '{name}'",
            "no such command: '{name}'",
            "no such command '{name}'",
            "no such subcommand: '{name}'",
            "error: argument command: invalid choice: '{name}'",
            "error: argument {*}: invalid choice: '{name}'",
            "go {name}: unknown command",
            "has no command named '{name}'",
            "the command '{name}' does not exist",
            "command '{name}' is not defined",
        ),
        cause=Wording(
            "`{program}` has no subcommand `{name}` here", "这里的 `{program}` 没有子命令 `{name}`"
        ),
        remedy=Wording(
            "List what the installed version offers with `--help`.",
            "用 `--help` 查看已装版本有哪些子命令。",
        ),
        tags=("subcommand",),
    ),
)
