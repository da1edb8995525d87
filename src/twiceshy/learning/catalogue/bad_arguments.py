"""A program was run without an argument that it needs."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="missing_argument",
        about=About.TOOL,
        phrases=(
            "error: the following arguments are required: {name}",
            "required flag(s) '{name}'",
            "error: missing option '{name}'",
            "error: missing argument '{name}'",
            "error: missing required argument '{name}'",
            "missing required argument: {name}",
        ),
        cause="That `{program}` command needs `{name}`",
        remedy="Check its `--help` for what is required.",
        tags=("flag",),
    ),
)
