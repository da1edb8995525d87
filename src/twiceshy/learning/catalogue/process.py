"""What the system refuses when a program starts."""

from twiceshy.core.language import Wording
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
        cause=Wording("The file that was run is not executable", "要运行的文件没有执行权限"),
        remedy=Wording(
            "Run it through its interpreter, as in `bash FILE`.", "通过解释器运行，如 `bash FILE`。"
        ),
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
        cause=Wording("The port is already in use", "端口已被占用"),
        remedy=Wording(
            "Check whether the server is already running, or choose another port.",
            "看看服务是否已在运行，或换一个端口。",
        ),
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
        cause=Wording("The command line was too long for the system", "命令行超出了系统的长度限制"),
        remedy=Wording(
            "Pass long text in a file or on standard input, and long lists through `xargs`.",
            "长文本用文件或标准输入传递，长列表用 `xargs`。",
        ),
        tags=("limits",),
        any_program=True,
    ),
)
