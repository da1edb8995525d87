"""What the system refuses when a program starts."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="not_executable",
        about=About.PROJECT,
        phrases=(
            # A refused redirection is worded the same, so the path must look like a script.
            "bash:*.sh: permission denied",
            "bash:*gradlew: permission denied",
            "bash:*mvnw: permission denied",
            "bash:*.sh: 权限不够",
            "zsh:*permission denied: *.sh",
            "(eval):*permission denied: *.sh",
            "permission denied: ./gradlew",
            "permission denied: ./mvnw",
        ),
        cause="The file that was run is not executable",
        remedy="Run it through its interpreter, as in `bash FILE`.",
        tags=("permissions",),
    ),
    ErrorClass(
        name="port_in_use",
        about=About.PROJECT,
        phrases=(
            "address already in use",
            "port is already allocated",
            "error: port * is already in use",
            "only one usage of each socket address",
            "地址已在使用",
        ),
        cause="The port is already in use",
        remedy="Check whether the server is already running, or choose another port.",
        tags=("port",),
        any_program=True,
    ),
    ErrorClass(
        name="too_many_arguments",
        about=About.SHELL,
        phrases=(
            "argument list too long",
            "the command line is too long",
            "参数列表过长",
        ),
        cause="The command line was too long for the system",
        remedy="Pass long text in a file or on standard input, and long lists through `xargs`.",
        tags=("limits",),
        any_program=True,
    ),
)
