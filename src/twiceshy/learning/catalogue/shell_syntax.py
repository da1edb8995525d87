"""Commands that the shell could not read as they were meant."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="unbalanced_quote",
        about=About.SHELL,
        phrases=(
            "unexpected eof while looking for matching",
            "zsh:*: unmatched '",
            "(eval):*: unmatched '",
            "syntax error: unterminated quoted string",
            "unexpected end of string, quotes are not balanced",
            "寻找匹配的 * 时遇到了未预期的 eof",
        ),
        cause=Wording(
            "The shell met a quote, backtick or bracket that was never closed",
            "shell 遇到未闭合的引号、反引号或括号",
        ),
        remedy=Wording(
            "Put text that holds quotes or backticks in a file, or in a quoted here-document "
            "(`<<'EOF'`) outside `$(...)`.",
            "含引号或反引号的文本写进文件，或 `$(...)` 之外带引号的 heredoc（`<<'EOF'`）。",
        ),
        tags=("quoting",),
        any_program=True,
    ),
    ErrorClass(
        name="unclosed_here_document",
        about=About.SHELL,
        phrases=(
            "here-document at line * delimited by end-of-file",
            "立即文档在第 * 行被文件结束符分隔",
        ),
        cause=Wording("A here-document was never closed", "有一段 heredoc 没有结束"),
        remedy=Wording(
            "Put its end marker alone on a line, with no indent and nothing after it.",
            "让结束标记独占一行，前面不缩进，后面不跟任何内容。",
        ),
        tags=("quoting", "here-document"),
        any_program=True,
    ),
    ErrorClass(
        name="unquoted_parenthesis",
        about=About.SHELL,
        phrases=(
            "syntax error near unexpected token '('",
            "未预期的记号 '(' 附近有语法错误",
            "未预期的符号 '(' 附近有语法错误",
        ),
        cause=Wording(
            "bash read an unquoted parenthesis as syntax", "bash 把未加引号的圆括号当成了语法"
        ),
        remedy=Wording(
            "Quote paths and arguments that hold parentheses, such as `'app/(auth)/page.tsx'`.",
            "给含圆括号的路径和参数加引号，如 `'app/(auth)/page.tsx'`。",
        ),
        tags=("quoting",),
        any_program=True,
    ),
    ErrorClass(
        name="history_expansion",
        about=About.SHELL,
        phrases=(
            "!*: event not found",
            "zsh:*event not found:",
        ),
        cause=Wording(
            "This shell expands `!` from its history, even inside double quotes",
            "这个 shell 会对 `!` 做历史展开，在双引号里也一样",
        ),
        remedy=Wording(
            "Put text that holds `!` in single quotes.", "含 `!` 的文本用单引号括起来。"
        ),
        tags=("quoting",),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="bad_substitution",
        about=About.SHELL,
        phrases=(
            ": bad substitution",
            ": 错误的替换",
        ),
        cause=Wording(
            "The shell could not expand a `$` expression: it is another shell's syntax, or was "
            "meant for another language",
            "shell 无法展开 `$` 表达式：它属于别的 shell 或语言",
        ),
        remedy=Wording(
            "Single-quote code meant for another program, and run bash-only expansions with a "
            "current `bash`.",
            "给其他程序的代码加单引号，bash 专有的展开用新版 `bash` 运行。",
        ),
        tags=("quoting", "variable"),
        any_program=True,
    ),
    ErrorClass(
        name="unquoted_variable",
        about=About.SHELL,
        phrases=(
            ": ambiguous redirect",
            ": unary operator expected",
            "[: too many arguments",
            "cd: too many arguments",
            "有歧义的重定向",
        ),
        cause=Wording(
            "An unquoted value was empty or held spaces, so the shell saw the wrong number of "
            "words",
            "未加引号的值为空或含空格，导致 shell 看到的参数个数不对",
        ),
        remedy=Wording("Put double quotes around variables and paths.", "给变量和路径加双引号。"),
        tags=("quoting", "variable"),
        any_program=True,
    ),
    ErrorClass(
        name="printf_dash",
        about=About.SHELL,
        phrases=(
            "printf: *: invalid option",
            "printf: *: 无效的选项",
        ),
        cause=Wording(
            "bash's `printf` takes a format that starts with `-` for an option",
            "bash 的 `printf` 会把以 `-` 开头的格式串当作选项",
        ),
        remedy=Wording(
            "Write `printf '%s\\n' '--- text'`, or put `--` before the format.",
            r"写成 `printf '%s\n' '--- text'`，或在格式串前加 `--`。",
        ),
        tags=("bash", "printf"),
        certain=True,
    ),
    ErrorClass(
        name="shell_parse_error",
        about=About.SHELL,
        phrases=(
            "syntax error near unexpected token",
            ": syntax error: unexpected end of file",
            "zsh:*parse error near",
            "(eval):*parse error near",
            "zsh:*parse error in command substitution",
            "(eval):*parse error in command substitution",
            "附近有语法错误",
        ),
        cause=Wording("The shell could not parse the command", "shell 无法解析这条命令"),
        remedy=Wording(
            "Quote arguments that hold `<`, `>`, `(`, `&` or backticks, and put long scripts in a "
            "file.",
            "给含 `<`、`>`、`(`、`&` 或反引号的参数加引号，长脚本写进文件。",
        ),
        tags=("quoting",),
        any_program=True,
    ),
)
