"""Words that are ordinary in bash and special in zsh."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="zsh_equals",
        about=About.SHELL,
        phrases=(
            "zsh:*: =*not found",
            "(eval):*: =*not found",
        ),
        cause="zsh takes an unquoted word that starts with `=` for a program's name",
        remedy="Quote it (`echo '==='`), and compare with a single `=` inside `[ ]`.",
        tags=("zsh", "quoting"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="zsh_read_only",
        about=About.SHELL,
        phrases=("read-only variable: {name}",),
        cause="`{name}` is a read-only variable in zsh",
        remedy="Give the variable another name.",
        tags=("zsh", "variable"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="zsh_modifier",
        about=About.SHELL,
        phrases=(
            "zsh:*: unrecognized modifier",
            "(eval):*: unrecognized modifier",
        ),
        cause="zsh reads a colon and a letter after a variable as a modifier",
        remedy=(
            "Put braces around the variable's name and the colon outside them; write substring "
            "offsets as numbers or `$n`."
        ),
        tags=("zsh", "variable"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="bash_builtin_in_zsh",
        about=About.SHELL,
        phrases=(
            "command not found: mapfile",
            "command not found: readarray",
            "command not found: shopt",
            ":read:*: bad option: -a",
            ":read:*: -p: no coprocess",
        ),
        cause="The shell is zsh, which lacks bash's `mapfile`, `shopt`, `read -a` and `read -p`",
        remedy="Run such code with `bash -c`, or use a `while read` loop.",
        tags=("zsh", "bash"),
        any_program=True,
        certain=True,
    ),
)
