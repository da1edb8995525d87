"""Habits from Unix shells that fail in PowerShell, and its own traps."""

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
        cause="Windows PowerShell 5 has no `&&` or `||`",
        remedy="Separate commands with `;`, and test `$?` where one depends on another.",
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
        cause="PowerShell has no `<` redirection and no `<<` here-documents",
        remedy=(
            "Pipe the input in, from `Get-Content` or from a here-string with `@'` and `'@` on "
            "their own lines."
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
        cause="A PowerShell here-string was laid out wrongly",
        remedy=(
            "End the line right after `@'`, and start the closing line with `'@`, with no indent."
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
        cause=(
            "PowerShell met a string that was never closed; a backslash does not escape quotes "
            "there"
        ),
        remedy="Use single quotes, doubling any inside them, or a here-string.",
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
        cause="PowerShell reads `$name:` in a string as a drive or scope",
        remedy="Write `$($name):` instead.",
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
        cause="`${name}` is a read-only variable in PowerShell",
        remedy="Give the variable another name.",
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
        cause=(
            "PowerShell found nothing before a `|`; a `foreach` or `if` statement cannot be piped"
        ),
        remedy="Wrap the statement in `$(...)`, or use `ForEach-Object`.",
        tags=("powershell",),
        any_program=True,
    ),
    ErrorClass(
        name="powershell_assignment",
        about=About.SHELL,
        phrases=(
            "the term '*=*' is not recognized",
            "the term 'export' is not recognized",
            "无法将'*=*'项识别为",
            "无法将'export'项识别为",
        ),
        cause="PowerShell has no `export` and no `NAME=value command`",
        remedy="Write `$env:NAME = 'value'; command`.",
        tags=("powershell", "environment"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_null_device",
        about=About.SHELL,
        phrases=(
            "could not find a part of the path '*\\dev\\null'",
            "未能找到路径'*\\dev\\null'",
        ),
        cause="PowerShell on Windows has no `/dev/null`",
        remedy="Redirect to `$null`.",
        tags=("powershell", "windows"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_positional",
        about=About.SHELL,
        phrases=(
            "a positional parameter cannot be found that accepts argument",
            "找不到接受实际参数'*'的位置形式参数",
        ),
        cause="A PowerShell cmdlet was given more bare arguments than it takes",
        remedy=(
            "Name its parameters, join several paths with commas, and quote paths that hold spaces."
        ),
        tags=("powershell",),
    ),
    ErrorClass(
        name="powershell_execution_policy",
        about=About.MACHINE,
        phrases=(
            "running scripts is disabled on this system",
            "cannot be loaded because running scripts",
            "因为在此系统上禁止运行脚本",
        ),
        cause="PowerShell's execution policy blocks `.ps1` scripts here",
        remedy="Call the program's `.cmd` or `.exe` form, such as `npm.cmd`, or ask the user.",
        tags=("powershell", "windows"),
        any_program=True,
    ),
    ErrorClass(
        name="powershell_through_bash",
        about=About.SHELL,
        phrases=(
            "the term 'extglob.*' is not recognized",
            "the term '/usr/bin/bash.*' is not recognized",
            "无法将'extglob.*'项识别为",
        ),
        cause="bash expanded `$_` before PowerShell saw the command",
        remedy="Put the PowerShell code in single quotes, or in a script file.",
        tags=("powershell", "git-bash", "quoting"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="cmdlet_in_bash",
        about=About.SHELL,
        phrases=(
            "get-childitem: command not found",
            "get-content: command not found",
            "get-process: command not found",
            "get-command: command not found",
            "select-object: command not found",
            "select-string: command not found",
            "where-object: command not found",
            "foreach-object: command not found",
            "remove-item: command not found",
            "new-item: command not found",
            "copy-item: command not found",
            "move-item: command not found",
            "test-path: command not found",
            "set-location: command not found",
            "start-sleep: command not found",
            "start-process: command not found",
            "write-host: command not found",
            "write-output: command not found",
            "out-null: command not found",
            "invoke-webrequest: command not found",
            "invoke-restmethod: command not found",
        ),
        cause="The shell is bash, which has no PowerShell cmdlets",
        remedy="Use Unix commands, or pass the code to `powershell -Command '...'`.",
        tags=("powershell", "git-bash"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_parse_error",
        about=About.SHELL,
        phrases=("parsererror:",),
        cause="PowerShell could not parse the command",
        remedy="Its escape is the backtick, not the backslash; keep nested quotes out of `$( )`.",
        tags=("powershell", "quoting"),
        any_program=True,
        context="categoryinfo",
    ),
)
