"""Code that was damaged on its way through the shell to an interpreter."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="escaped_bang",
        about=About.SHELL,
        phrases=(
            "\\!=",
            "(\\!",
        ),
        cause="A `!` in inline code reached the interpreter as `\\!`",
        remedy="Put the code in a file, or write it without `!`.",
        tags=("quoting", "inline-code"),
        programs=("python", "python3", "uv", "node", "bun", "deno", "jq", "awk", "sqlite3", "psql"),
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
)
