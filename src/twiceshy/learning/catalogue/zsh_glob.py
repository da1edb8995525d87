"""zsh treats more characters as a glob than bash does, and stops when one matches nothing."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="zsh_glob",
        about=About.SHELL,
        phrases=(
            "zsh:*no matches found:",
            "(eval):*no matches found:",
            "zsh:*bad pattern:",
            "(eval):*bad pattern:",
            ": unknown file attribute:",
            "zsh:*: unknown sort specifier",
            "(eval):*: unknown sort specifier",
        ),
        cause="zsh stops a command when an unquoted `*`, `?`, `[ ]` or `( )` matches no file",
        remedy=(
            "Quote such arguments (URLs, `--include='*.py'`, `'app/[id]'`), and use `find` for "
            "files that may not exist."
        ),
        tags=("zsh", "quoting", "glob"),
        any_program=True,
        harmless_for=("cat", "ls"),
        certain=True,
    ),
    ErrorClass(
        name="fish_glob",
        about=About.SHELL,
        phrases=("no matches for wildcard '",),
        cause="fish stops a command when an unquoted wildcard matches no file",
        remedy="Quote the argument, and use `find` for files that may not exist.",
        tags=("fish", "quoting", "glob"),
        any_program=True,
        harmless_for=("cat", "ls"),
        certain=True,
    ),
)
