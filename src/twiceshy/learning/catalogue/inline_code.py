"""Code that was damaged on its way through the shell to an interpreter."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

_INTERPRETERS = ("python", "python3", "py", "uv", "node", "bun", "deno")

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="escaped_bang",
        about=About.SHELL,
        phrases=(
            "\\!=",
            "(\\!",
        ),
        cause=Wording(
            "A `!` in inline code reached the program as `\\!`",
            r"内联代码里的 `!` 传到程序时变成了 `\!`",
        ),
        remedy=Wording(
            "Write the code to a file with the editing tool, or do without `!`.",
            "用编辑工具把代码写进文件，或不用 `!`。",
        ),
        tags=("quoting", "inline-code"),
        programs=(*_INTERPRETERS, "jq", "awk", "sqlite3", "psql", "cc", "gcc", "g++", "clang"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="python_backslash",
        about=About.SHELL,
        phrases=(
            "syntaxerror: unexpected character after line continuation character",
            "syntaxerror: f-string expression part cannot include a backslash",
        ),
        cause=Wording(
            "Python met a stray backslash, as when quotes or line breaks are escaped in inline "
            "code",
            "Python 遇到多余的反斜杠，如内联代码转义了引号或换行",
        ),
        remedy=Wording(
            "Pass code in a quoted here-document (`python3 - <<'EOF'`) or a file, with no shell "
            "escapes.",
            "用带引号的 heredoc（`python3 - <<'EOF'`）或文件传代码，不做 shell 转义。",
        ),
        tags=("python", "quoting", "inline-code"),
        any_program=True,
    ),
    ErrorClass(
        name="python_windows_path",
        about=About.SHELL,
        phrases=("(unicode error) 'unicodeescape' codec can't decode",),
        cause=Wording(
            "Python read a backslash in a string, as in `C:\\Users`, as the start of an escape",
            r"Python 把字符串里的反斜杠（如 `C:\Users`）当成了转义符",
        ),
        remedy=Wording("Use a raw string or forward slashes.", "用原始字符串或正斜杠。"),
        tags=("python", "windows", "quoting"),
        any_program=True,
    ),
    ErrorClass(
        name="python_inline",
        about=About.SHELL,
        phrases=("syntaxerror:", "indentationerror:"),
        context="file '<string>', line",
        cause=Wording(
            "Code passed with `python -c` did not parse; quotes and line breaks get mangled",
            "`python -c` 传入的代码解析失败；引号和换行容易被弄乱",
        ),
        remedy=Wording(
            "Put anything longer than a line in a file, or in a quoted here-document.",
            "超过一行的代码写进文件或带引号的 heredoc。",
        ),
        tags=("quoting", "inline-code", "python"),
        programs=_INTERPRETERS,
        any_program=True,
    ),
    ErrorClass(
        name="node_inline",
        about=About.SHELL,
        phrases=(
            "syntaxerror: invalid regular expression",
            "syntaxerror: invalid or unexpected token",
            "syntaxerror: missing ) after",
            "syntaxerror: unexpected end of input",
            "syntaxerror: unexpected identifier",
        ),
        context="[eval]:",
        cause=Wording(
            "Code passed with `node -e` did not parse; quotes and backslashes get mangled",
            "`node -e` 传入的代码解析失败；引号和反斜杠容易被弄乱",
        ),
        remedy=Wording(
            "Put anything longer than a line in a file, and run that.",
            "超过一行的代码写进文件再运行。",
        ),
        tags=("quoting", "inline-code", "node"),
        programs=_INTERPRETERS,
        any_program=True,
    ),
)
