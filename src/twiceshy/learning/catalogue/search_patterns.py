"""Patterns and options that ripgrep and grep reject."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="rg_look_around",
        about=About.TOOL,
        phrases=(
            "look-around, including look-ahead and look-behind, is not supported",
            "error: backreferences are not supported",
        ),
        cause=Wording(
            "`rg` has no look-arounds or backreferences by default", "`rg` 默认不支持环视和反向引用"
        ),
        remedy=Wording("Add `-P`.", "加上 `-P`。"),
        tags=("rg", "regex"),
        programs=("rg",),
        certain=True,
    ),
    ErrorClass(
        name="rg_newline",
        about=About.TOOL,
        phrases=("the literal '*\\n*' is not allowed in a regex",),
        cause=Wording(
            "`rg` rejects `\\n` in a pattern unless it searches across lines",
            r"不跨行搜索时，`rg` 不接受模式里的 `\n`",
        ),
        remedy=Wording(
            "Add `-U` to match line breaks, or `-F` to find a literal `\\n`.",
            r"要匹配换行就加 `-U`，要找字面的 `\n` 就加 `-F`。",
        ),
        tags=("rg", "regex"),
        certain=True,
    ),
    ErrorClass(
        name="rg_regex",
        about=About.TOOL,
        phrases=("regex parse error:",),
        cause=Wording(
            "`rg` could not read the pattern as a regular expression",
            "`rg` 无法把模式解析为正则表达式",
        ),
        remedy=Wording(
            "Use `-F` for literal text, or escape brackets and braces inside single quotes.",
            "字面文本用 `-F`，或在单引号里转义各种括号。",
        ),
        tags=("rg", "regex"),
        programs=("rg",),
    ),
    ErrorClass(
        name="rg_file_type",
        about=About.TOOL,
        phrases=("unrecognized file type: {name}",),
        cause=Wording("`rg` has no file type `{name}`", "`rg` 没有文件类型 `{name}`"),
        remedy=Wording(
            "Use `-g '*.EXT'`, or a name from `rg --type-list`.",
            "用 `-g '*.EXT'`，或 `rg --type-list` 列出的名称。",
        ),
        tags=("rg", "flag"),
        programs=("rg",),
        certain=True,
    ),
    ErrorClass(
        name="rg_extended_flag",
        about=About.TOOL,
        phrases=("error parsing flag -e: * unknown encoding",),
        cause=Wording("In `rg`, `-E` names an encoding", "`rg` 的 `-E` 是用来指定编码的"),
        remedy=Wording(
            "Leave it out: patterns are already extended.", "去掉它：模式本来就是扩展正则。"
        ),
        tags=("rg", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="rg_include_flag",
        about=About.TOOL,
        phrases=(
            "rg: unrecognized flag --include",
            "rg: unrecognized flag --exclude",
            "rg: unrecognized flag --exclude-dir",
        ),
        cause=Wording(
            "`rg` has none of grep's `--include` and `--exclude` options",
            "`rg` 没有 grep 的 `--include` 和 `--exclude` 选项",
        ),
        remedy=Wording(
            "Use `-g 'GLOB'` to include and `-g '!GLOB'` to exclude.",
            "包含用 `-g 'GLOB'`，排除用 `-g '!GLOB'`。",
        ),
        tags=("rg", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="grep_regex",
        about=About.TOOL,
        phrases=(
            "grep: unmatched",
            "grep: invalid regular expression",
            "grep: invalid range end",
            "grep: invalid character range",
            "grep: invalid content of",
            "grep: trailing backslash",
            "grep: missing closing parenthesis",
            "grep: parentheses not balanced",
            "grep: brackets ([ ]) not balanced",
            "grep: braces not balanced",
            "grep: repetition-operator operand invalid",
            "grep: invalid repetition count",
            "grep: empty (sub)expression",
        ),
        cause=Wording(
            "`grep` could not read the pattern as a regular expression",
            "`grep` 无法把模式解析为正则表达式",
        ),
        remedy=Wording(
            "Use `-F` for literal text. A literal parenthesis is `\\(` with `-E`, and `(` without "
            "it.",
            r"字面文本用 `-F`。字面的圆括号在带 `-E` 时写 `\(`，不带时写 `(`。",
        ),
        tags=("grep", "regex"),
    ),
)
