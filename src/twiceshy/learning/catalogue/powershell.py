"""Habits from Unix shells that fail in PowerShell, and its own traps."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="powershell_assignment",
        about=About.SHELL,
        phrases=(
            "the term '*=*' is not recognized",
            "the term 'export' is not recognized",
            "无法将'*=*'项识别为",
            "无法将'export'项识别为",
        ),
        cause=Wording(
            "PowerShell has no `export` and no `NAME=value command`",
            "PowerShell 没有 `export`，也不支持 `NAME=value command`",
        ),
        remedy=Wording(
            "Write `$env:NAME = 'value'; command`.", "写成 `$env:NAME = 'value'; command`。"
        ),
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
        cause=Wording(
            "PowerShell on Windows has no `/dev/null`", "Windows 上的 PowerShell 没有 `/dev/null`"
        ),
        remedy=Wording("Redirect to `$null`.", "重定向到 `$null`。"),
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
        cause=Wording(
            "A PowerShell cmdlet was given more bare arguments than it takes",
            "传给 PowerShell cmdlet 的位置参数太多",
        ),
        remedy=Wording(
            "Name its parameters, join several paths with commas, and quote paths that hold "
            "spaces.",
            "写明参数名，多个路径用逗号连接，含空格的路径加引号。",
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
        cause=Wording(
            "PowerShell's execution policy blocks `.ps1` scripts here",
            "这里的 PowerShell 执行策略禁止运行 `.ps1` 脚本",
        ),
        remedy=Wording(
            "Call the program's `.cmd` or `.exe` form, such as `npm.cmd`, or ask the user.",
            "改用程序的 `.cmd` 或 `.exe` 形式，如 `npm.cmd`，或询问用户。",
        ),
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
        cause=Wording(
            "bash expanded `$_` before PowerShell saw the command",
            "命令还没传到 PowerShell，`$_` 就被 bash 展开了",
        ),
        remedy=Wording(
            "Put the PowerShell code in single quotes, or in a script file.",
            "把 PowerShell 代码放进单引号或脚本文件。",
        ),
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
        cause=Wording(
            "The shell is bash, which has no PowerShell cmdlets",
            "当前 shell 是 bash，没有 PowerShell 的 cmdlet",
        ),
        remedy=Wording(
            "Use Unix commands, or pass the code to `powershell -Command '...'`.",
            "用 Unix 命令，或把代码交给 `powershell -Command '...'`。",
        ),
        tags=("powershell", "git-bash"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="powershell_parse_error",
        about=About.SHELL,
        phrases=("parsererror:",),
        cause=Wording("PowerShell could not parse the command", "PowerShell 无法解析这条命令"),
        remedy=Wording(
            "Its escape is the backtick, not the backslash; keep nested quotes out of `$( )`.",
            "它的转义符是反引号，不是反斜杠；`$( )` 里不要嵌套引号。",
        ),
        tags=("powershell", "quoting"),
        any_program=True,
        context="categoryinfo",
    ),
)
