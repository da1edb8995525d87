"""Commands that the shell could not read as they were meant."""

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
        cause="The shell met a quote, backtick or bracket that was never closed",
        remedy=(
            "Put text that holds quotes or backticks in a file, or in a quoted here-document "
            "(`<<'EOF'`) outside `$(...)`."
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
        cause="A here-document was never closed",
        remedy="Put its end marker alone on a line, with no indent and nothing after it.",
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
        cause="bash read an unquoted parenthesis as syntax",
        remedy="Quote paths and arguments that hold parentheses, such as `'app/(auth)/page.tsx'`.",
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
        cause="This shell expands `!` from its history, even inside double quotes",
        remedy="Put text that holds `!` in single quotes.",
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
        cause=(
            "The shell could not expand a `$` expression: it is another shell's syntax, or was "
            "meant for another language"
        ),
        remedy=(
            "Single-quote code meant for another program, and run bash-only expansions with a "
            "current `bash`."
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
        cause=(
            "An unquoted value was empty or held spaces, so the shell saw the wrong number of words"
        ),
        remedy="Put double quotes around variables and paths.",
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
        cause="bash's `printf` takes a format that starts with `-` for an option",
        remedy="Write `printf '%s\\n' '--- text'`, or put `--` before the format.",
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
        cause="The shell could not parse the command",
        remedy=(
            "Quote arguments that hold `<`, `>`, `(`, `&` or backticks, and put long scripts in a "
            "file."
        ),
        tags=("quoting",),
        any_program=True,
    ),
)
