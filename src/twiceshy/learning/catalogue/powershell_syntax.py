"""Operators, strings and variables that PowerShell reads otherwise than a Unix shell."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="powershell_and",
        about=About.SHELL,
        phrases=(
            "the token '&&' is not a valid statement separator",
            "the token '||' is not a valid statement separator",
            "不是此版本中的有效语句分隔符",
        ),
        cause=Wording(
            "Windows PowerShell 5 has no `&&` or `||`", "Windows PowerShell 5 没有 `&&` 和 `||`"
        ),
        remedy=Wording(
            "Separate commands with `;`, and test `$?` where one depends on another.",
            "用 `;` 分隔命令，前后有依赖时检查 `$?`。",
        ),
        tags=("powershell", "windows"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_redirect",
        about=About.SHELL,
        phrases=(
            "missing file specification after redirection operator",
            "the '<' operator is reserved for future use",
            "重定向运算符后面缺少文件规范",
            "'<'运算符是为将来使用而保留的",
        ),
        cause=Wording(
            "PowerShell has no `<` redirection and no `<<` here-documents",
            "PowerShell 没有 `<` 重定向，也没有 `<<` heredoc",
        ),
        remedy=Wording(
            "Pipe the input in, from `Get-Content` or from a here-string with `@'` and `'@` on "
            "their own lines.",
            "用管道传入输入，来源用 `Get-Content`，或 `@'` 和 `'@` 各占一行的 here-string。",
        ),
        tags=("powershell", "here-document"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_here_string",
        about=About.SHELL,
        phrases=(
            "no characters are allowed after a here-string header",
            "white space is not allowed before the string terminator",
            "the string is missing the terminator: '@",
        ),
        cause=Wording(
            "A PowerShell here-string was laid out wrongly", "PowerShell here-string 的格式不对"
        ),
        remedy=Wording(
            "End the line right after `@'`, and start the closing line with `'@`, with no indent.",
            "`@'` 之后立即换行，结束行以 `'@` 开头且不缩进。",
        ),
        tags=("powershell", "quoting"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_quote",
        about=About.SHELL,
        phrases=(
            "the string is missing the terminator",
            "字符串缺少终止符",
        ),
        cause=Wording(
            "PowerShell met a string that was never closed; a backslash does not escape quotes "
            "there",
            "PowerShell 遇到未闭合的字符串；它不用反斜杠转义引号",
        ),
        remedy=Wording(
            "Use single quotes, doubling any inside them, or a here-string.",
            "用单引号（内部的单引号写两次），或用 here-string。",
        ),
        tags=("powershell", "quoting"),
        any_program=True,
    ),
    ErrorClass(
        name="powershell_variable_colon",
        about=About.SHELL,
        phrases=(
            "variable reference is not valid. ':' was not followed",
            "变量引用无效。':'",
        ),
        cause=Wording(
            "PowerShell reads `$name:` in a string as a drive or scope",
            "PowerShell 把字符串里的 `$name:` 当作驱动器或作用域",
        ),
        remedy=Wording("Write `$($name):` instead.", "改写成 `$($name):`。"),
        tags=("powershell", "variable"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_read_only",
        about=About.SHELL,
        phrases=(
            "cannot overwrite variable {name} because it is read-only",
            "无法覆盖变量 {name}，因为",
        ),
        cause=Wording(
            "`${name}` is a read-only variable in PowerShell",
            "`${name}` 在 PowerShell 里是只读变量",
        ),
        remedy=Wording("Give the variable another name.", "换一个变量名。"),
        tags=("powershell", "variable"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_empty_pipe",
        about=About.SHELL,
        phrases=(
            "an empty pipe element is not allowed",
            "不允许使用空管道元素",
        ),
        cause=Wording(
            "PowerShell found nothing before a `|`; a `foreach` or `if` statement cannot be piped",
            "PowerShell 发现 `|` 前面是空的；`foreach` 和 `if` 语句不能接管道",
        ),
        remedy=Wording(
            "Wrap the statement in `$(...)`, or use `ForEach-Object`.",
            "用 `$(...)` 包住语句，或改用 `ForEach-Object`。",
        ),
        tags=("powershell",),
        any_program=True,
    ),
)
