"""Code that was damaged on its way through the shell to an interpreter."""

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
        cause="A `!` in inline code reached the program as `\\!`",
        remedy="Write the code to a file with the editing tool, or do without `!`.",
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
        cause=(
            "Python met a stray backslash, as when quotes or line breaks are escaped in inline code"
        ),
        remedy=(
            "Pass code in a quoted here-document (`python3 - <<'EOF'`) or a file, with no shell "
            "escapes."
        ),
        tags=("python", "quoting", "inline-code"),
        any_program=True,
    ),
    ErrorClass(
        name="python_windows_path",
        about=About.SHELL,
        phrases=("(unicode error) 'unicodeescape' codec can't decode",),
        cause="Python read a backslash in a string, as in `C:\\Users`, as the start of an escape",
        remedy="Use a raw string or forward slashes.",
        tags=("python", "windows", "quoting"),
        any_program=True,
    ),
    ErrorClass(
        name="python_inline",
        about=About.SHELL,
        phrases=("syntaxerror:", "indentationerror:"),
        context="file '<string>', line",
        cause="Code passed with `python -c` did not parse; quotes and line breaks get mangled",
        remedy="Put anything longer than a line in a file, or in a quoted here-document.",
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
        cause="Code passed with `node -e` did not parse; quotes and backslashes get mangled",
        remedy="Put anything longer than a line in a file, and run that.",
        tags=("quoting", "inline-code", "node"),
        programs=_INTERPRETERS,
        any_program=True,
    ),
)
