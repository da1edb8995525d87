"""Scripts and arguments that sed, awk, jq and find reject."""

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
        cause="`sed` could not tell where the parts of an `s` command end",
        remedy=(
            "Use a delimiter that is not in the text, as in `s|old|new|`, and keep line breaks "
            "out of it."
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
        cause="The `sed` replacement refers to a group that the pattern does not have",
        remedy="Write groups as `(...)` with `-E`, and as `\\(...\\)` without it.",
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
        cause="This `awk` could not parse the program",
        remedy=(
            "Single-quote it, pass values with `-v`, and avoid GNU extensions such as `match` "
            "with three arguments."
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
        cause="`jq` could not compile the filter",
        remedy=(
            'Single-quote it, pass values with `--arg`, and write keys with dashes as `.["a-b"]`.'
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
        cause="What `jq` was given is not valid JSON",
        remedy=(
            "Look at the raw input, keep `2>&1` out of the pipe, and pass variables with `printf "
            "'%s'`, not `echo`."
        ),
        tags=("jq",),
        programs=("jq",),
    ),
    ErrorClass(
        name="find_order",
        about=About.TOOL,
        phrases=("find: paths must precede expression",),
        cause="`find` met a path among its tests",
        remedy="Put paths first, and quote patterns: `find . -name '*.py'`.",
        tags=("find", "quoting"),
    ),
    ErrorClass(
        name="find_exec",
        about=About.TOOL,
        phrases=(
            "find: missing argument to '-exec'",
            "find: -exec: no terminating",
        ),
        cause="`find -exec` was not ended",
        remedy="End it with `\\;` or `+`, after a space.",
        tags=("find", "quoting"),
    ),
)
