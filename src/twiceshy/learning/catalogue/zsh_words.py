"""Words that are ordinary in bash and special in zsh."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="zsh_equals",
        about=About.SHELL,
        phrases=(
            "zsh:*: =*not found",
            "(eval):*: =*not found",
        ),
        cause=Wording(
            "zsh takes an unquoted word that starts with `=` for a program's name",
            "zsh 把以 `=` 开头且未加引号的词当作程序名",
        ),
        remedy=Wording(
            "Quote it (`echo '==='`), and compare with a single `=` inside `[ ]`.",
            "给它加引号（`echo '==='`），在 `[ ]` 里用单个 `=` 比较。",
        ),
        tags=("zsh", "quoting"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="zsh_read_only",
        about=About.SHELL,
        phrases=("read-only variable: {name}",),
        cause=Wording("`{name}` is a read-only variable in zsh", "`{name}` 在 zsh 里是只读变量"),
        remedy=Wording("Give the variable another name.", "换一个变量名。"),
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
        cause=Wording(
            "zsh reads a colon and a letter after a variable as a modifier",
            "zsh 把变量后的冒号加字母当作修饰符",
        ),
        remedy=Wording(
            "Put braces around the variable's name and the colon outside them; write substring "
            "offsets as numbers or `$n`.",
            "用花括号括住变量名，冒号放在外面；子串偏移写成数字或 `$n`。",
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
        cause=Wording(
            "The shell is zsh, which lacks bash's `mapfile`, `shopt`, `read -a` and `read -p`",
            "当前 shell 是 zsh，没有 bash 的 `mapfile`、`shopt`、`read -a` 和 `read -p`",
        ),
        remedy=Wording(
            "Run such code with `bash -c`, or use a `while read` loop.",
            "用 `bash -c` 运行这类代码，或改用 `while read` 循环。",
        ),
        tags=("zsh", "bash"),
        any_program=True,
        certain=True,
    ),
)
