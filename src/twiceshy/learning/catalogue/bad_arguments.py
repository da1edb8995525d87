"""A program was run without an argument that it needs."""

from twiceshy.core.language import Wording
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
        cause=Wording(
            "That `{program}` command needs `{name}`", "这条 `{program}` 命令需要 `{name}`"
        ),
        remedy=Wording(
            "Check its `--help` for what is required.", "用 `--help` 查看哪些是必填的。"
        ),
        tags=("flag",),
    ),
)
