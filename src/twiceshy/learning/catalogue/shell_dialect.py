"""Syntax of one shell, given to another."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="old_bash",
        about=About.MACHINE,
        phrases=(
            "mapfile: command not found",
            "readarray: command not found",
            "declare: -a: invalid option",
            "local: -a: invalid option",
            "shopt: globstar: invalid shell option name",
        ),
        cause=Wording(
            "This bash is version 3, as on macOS: it has no `mapfile`, associative arrays or "
            "`globstar`",
            "这里的 bash 是第 3 版（macOS 即如此），没有 `mapfile`、关联数组和 `globstar`",
        ),
        remedy=Wording(
            "Use `while read` loops, `case` and `find` instead.",
            "改用 `while read` 循环、`case` 和 `find`。",
        ),
        tags=("bash", "macos"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="bash_syntax_in_sh",
        about=About.SHELL,
        phrases=(
            ": [[: not found",
            ": source: not found",
            "set: illegal option -o pipefail",
            "syntax error: '(' unexpected",
            "syntax error: redirection unexpected",
        ),
        cause=Wording(
            "It ran under plain `sh`, which lacks bash's `[[`, `source`, arrays and other "
            "extensions",
            "命令由普通的 `sh` 运行，它没有 bash 的 `[[`、`source`、数组等扩展",
        ),
        remedy=Wording(
            "Run it with `bash`, or keep to POSIX syntax.", "用 `bash` 运行，或只用 POSIX 语法。"
        ),
        tags=("sh", "bash"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="bash_syntax_in_fish",
        about=About.SHELL,
        phrases=(
            "in fish, please use",
            "fish: missing end to balance this",
            "fish: expected a string, but found a redirection",
            "variables cannot be bracketed",
        ),
        cause=Wording(
            "The shell is fish, which does not read bash syntax",
            "当前 shell 是 fish，不认 bash 语法",
        ),
        remedy=Wording("Run the command with `bash -c`.", "用 `bash -c` 运行命令。"),
        tags=("fish", "bash"),
        any_program=True,
        certain=True,
    ),
)
