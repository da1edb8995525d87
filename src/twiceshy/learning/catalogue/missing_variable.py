"""A command needs an environment variable that is not set."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    # Refused sockets also say "operation not permitted", so writes come last.
    ErrorClass(
        name="missing_variable",
        about=About.PROJECT,
        phrases=(
            "{name}: unbound variable",
            "{name}: 未绑定的变量",
            "{name}: parameter not set",
            "{name}: parameter null or not set",
            "error: environment variable not found: {name}",
            "missing required environment variable: {name}",
            "missing environment variable: {name}",
            "required variable {name} is missing a value",
            "error: environment variable '{name}' not defined",
            "error: * environment variable {name} is not set",
            "error: * environment variable '{name}' is not set",
            "error: * {name} environment variable is not set",
            "error: * {name} environment variable is required",
            "error: * {name} environment variable must be set",
            "valueerror: {name} environment variable is not set",
            "valueerror: {name} environment variable is required",
            "runtimeerror: {name} environment variable is not set",
        ),
        cause=Wording("The variable `{name}` is not set here", "这里没有设置变量 `{name}`"),
        remedy=Wording(
            "Set it in the same command, the way the project documents; variables do not carry "
            "over between calls.",
            "按项目文档在同一条命令里设置；变量不会保留到下次调用。",
        ),
        tags=("environment",),
    ),
)
