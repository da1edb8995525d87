"""Syntax of one shell, given to another."""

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
        cause=(
            "This bash is version 3, as on macOS: it has no `mapfile`, associative arrays or "
            "`globstar`"
        ),
        remedy="Use `while read` loops, `case` and `find` instead.",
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
        cause=(
            "It ran under plain `sh`, which lacks bash's `[[`, `source`, arrays and other "
            "extensions"
        ),
        remedy="Run it with `bash`, or keep to POSIX syntax.",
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
        cause="The shell is fish, which does not read bash syntax",
        remedy="Run the command with `bash -c`.",
        tags=("fish", "bash"),
        any_program=True,
        certain=True,
    ),
)
