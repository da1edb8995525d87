"""Patterns and options that ripgrep and grep reject."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="rg_look_around",
        about=About.TOOL,
        phrases=(
            "look-around, including look-ahead and look-behind, is not supported",
            "error: backreferences are not supported",
        ),
        cause="`rg` has no look-arounds or backreferences by default",
        remedy="Add `-P`.",
        tags=("rg", "regex"),
        programs=("rg",),
        certain=True,
    ),
    ErrorClass(
        name="rg_newline",
        about=About.TOOL,
        phrases=("the literal '*\\n*' is not allowed in a regex",),
        cause="`rg` rejects `\\n` in a pattern unless it searches across lines",
        remedy="Add `-U` to match line breaks, or `-F` to find a literal `\\n`.",
        tags=("rg", "regex"),
        certain=True,
    ),
    ErrorClass(
        name="rg_regex",
        about=About.TOOL,
        phrases=("regex parse error:",),
        cause="`rg` could not read the pattern as a regular expression",
        remedy="Use `-F` for literal text, or escape brackets and braces inside single quotes.",
        tags=("rg", "regex"),
        programs=("rg",),
    ),
    ErrorClass(
        name="rg_file_type",
        about=About.TOOL,
        phrases=("unrecognized file type: {name}",),
        cause="`rg` has no file type `{name}`",
        remedy="Use `-g '*.EXT'`, or a name from `rg --type-list`.",
        tags=("rg", "flag"),
        programs=("rg",),
        certain=True,
    ),
    ErrorClass(
        name="rg_extended_flag",
        about=About.TOOL,
        phrases=("error parsing flag -e: * unknown encoding",),
        cause="In `rg`, `-E` names an encoding",
        remedy="Leave it out: patterns are already extended.",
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
        cause="`rg` has none of grep's `--include` and `--exclude` options",
        remedy="Use `-g 'GLOB'` to include and `-g '!GLOB'` to exclude.",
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
        cause="`grep` could not read the pattern as a regular expression",
        remedy=(
            "Use `-F` for literal text. A literal parenthesis is `\\(` with `-E`, and `(` without "
            "it."
        ),
        tags=("grep", "regex"),
    ),
)
