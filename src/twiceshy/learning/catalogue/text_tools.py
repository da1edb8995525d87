"""Scripts and arguments that sed, awk, jq and find reject."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="sed_delimiter",
        about=About.TOOL,
        phrases=(
            "sed: *: unknown option to 's'",
            "sed: *: unterminated 's' command",
            "sed: *: bad flag in substitute command",
            "sed: *: unescaped newline inside substitute pattern",
            "sed: *: unterminated substitute in regular expression",
        ),
        cause=Wording(
            "`sed` could not tell where the parts of an `s` command end",
            "`sed` 分不清 `s` 命令各部分的边界",
        ),
        remedy=Wording(
            "Use a delimiter that is not in the text, as in `s|old|new|`, and keep line breaks "
            "out of it.",
            "用文本里没有的字符作分隔符，如 `s|old|new|`，且不要含换行。",
        ),
        tags=("sed", "quoting"),
    ),
    ErrorClass(
        name="sed_group",
        about=About.TOOL,
        phrases=(
            "sed: *: invalid reference * on 's' command's rhs",
            "sed: * not defined in the re",
        ),
        cause=Wording(
            "The `sed` replacement refers to a group that the pattern does not have",
            "`sed` 的替换内容引用了模式里没有的分组",
        ),
        remedy=Wording(
            "Write groups as `(...)` with `-E`, and as `\\(...\\)` without it.",
            r"分组在带 `-E` 时写 `(...)`，不带时写 `\(...\)`。",
        ),
        tags=("sed", "regex"),
    ),
    ErrorClass(
        name="awk_syntax",
        about=About.TOOL,
        phrases=(
            "awk: syntax error at source line",
            "awk: line *: syntax error at or near",
            "awk: line *: missing } near",
            "awk: cmd. line:* syntax error",
        ),
        cause=Wording("This `awk` could not parse the program", "这里的 `awk` 无法解析这段程序"),
        remedy=Wording(
            "Single-quote it, pass values with `-v`, and avoid GNU extensions such as `match` "
            "with three arguments.",
            "给程序加单引号，用 `-v` 传值，避开三参数 `match` 等 GNU 扩展。",
        ),
        tags=("awk", "quoting"),
    ),
    ErrorClass(
        name="jq_syntax",
        about=About.TOOL,
        phrases=(
            "jq: error: syntax error",
            "jq: error: * is not defined at <top-level>",
            "failed to parse jq expression",
        ),
        cause=Wording("`jq` could not compile the filter", "`jq` 无法编译过滤器"),
        remedy=Wording(
            'Single-quote it, pass values with `--arg`, and write keys with dashes as `.["a-b"]`.',
            '给它加单引号，用 `--arg` 传值，带连字符的键写成 `.["a-b"]`。',
        ),
        tags=("jq", "quoting"),
    ),
    ErrorClass(
        name="jq_not_json",
        about=About.TOOL,
        phrases=(
            "parse error: invalid numeric literal at line",
            "parse error: invalid literal at line",
            "parse error: invalid string: control characters",
        ),
        cause=Wording("What `jq` was given is not valid JSON", "传给 `jq` 的不是合法的 JSON"),
        remedy=Wording(
            "Look at the raw input, keep `2>&1` out of the pipe, and pass variables with `printf "
            "'%s'`, not `echo`.",
            "查看原始输入，管道里不要带 `2>&1`，传变量用 `printf '%s'` 而不是 `echo`。",
        ),
        tags=("jq",),
        programs=("jq",),
    ),
    ErrorClass(
        name="find_order",
        about=About.TOOL,
        phrases=("find: paths must precede expression",),
        cause=Wording("`find` met a path among its tests", "`find` 在条件中间遇到了路径"),
        remedy=Wording(
            "Put paths first, and quote patterns: `find . -name '*.py'`.",
            "路径放在最前，模式加引号：`find . -name '*.py'`。",
        ),
        tags=("find", "quoting"),
    ),
    ErrorClass(
        name="find_exec",
        about=About.TOOL,
        phrases=(
            "find: missing argument to '-exec'",
            "find: -exec: no terminating",
        ),
        cause=Wording("`find -exec` was not ended", "`find -exec` 缺少结束符"),
        remedy=Wording(
            "End it with `\\;` or `+`, after a space.", r"先空一格，再以 `\;` 或 `+` 结束。"
        ),
        tags=("find", "quoting"),
    ),
)
