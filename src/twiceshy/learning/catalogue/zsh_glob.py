"""zsh treats more characters as a glob than bash does, and stops when one matches nothing."""

from twiceshy.core.language import Wording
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
        cause=Wording(
            "zsh stops a command when an unquoted `*`, `?`, `[ ]` or `( )` matches no file",
            "未加引号的 `*`、`?`、`[ ]` 或 `( )` 无匹配时 zsh 会中止命令",
        ),
        remedy=Wording(
            "Quote such arguments (URLs, `--include='*.py'`, `'app/[id]'`), and use `find` for "
            "files that may not exist.",
            "这类参数要加引号（URL、`--include='*.py'`、`'app/[id]'`），文件未必存在就用 `find`。",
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
        cause=Wording(
            "fish stops a command when an unquoted wildcard matches no file",
            "未加引号的通配符匹配不到文件时，fish 会中止命令",
        ),
        remedy=Wording(
            "Quote the argument, and use `find` for files that may not exist.",
            "给参数加引号，文件未必存在时用 `find`。",
        ),
        tags=("fish", "quoting", "glob"),
        any_program=True,
        harmless_for=("cat", "ls"),
        certain=True,
    ),
)
