"""A program that the command names cannot be found."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="missing_program",
        about=About.MACHINE,
        phrases=(
            # zsh puts the name last; the next phrase would take `zsh` for the name.
            "command not found: {name}",
            "{name}: command not found",
            "{name}: 未找到命令",
            "{name}: 找不到命令",
            "sh: *: {name}: not found",
            "sh: {name}: not found",
            "dash: *: {name}: not found",
            "exec: {name}: not found",
            "fish: unknown command: {name}",
            "fish: 未知的命令: {name}",
            "env: '{name}': no such file or directory",
            "env: {name}: no such file or directory",
            "env: '{name}': 没有那个文件或目录",
            "xargs: {name}: no such file or directory",
            "make: {name}: no such file or directory",
            "make[*]: {name}: no such file or directory",
            "failed to run command '{name}': no such file or directory",
            "the term '{name}' is not recognized",
            "无法将'{name}'项识别为",
            "'{name}' is not recognized as an internal or external command",
            "'{name}' 不是内部或外部命令",
            "no version is set for command {name}",
            "no preset version installed for command {name}",
            "no version is set for shim: {name}",
            "mise error {name} is not a valid shim",
            "volta error: could not find executable '{name}'",
            "volta error: {name} is not available",
            "failed to spawn: '{name}'",
            "command '{name}' not found",
            "'{name}': executable file not found in",
            "executable '{name}' not found",
        ),
        cause=Wording("`{name}` is not available on PATH here", "这里的 PATH 中没有 `{name}`"),
        remedy=Wording(
            "Do without it, or run it as the project does (a virtual environment, a version "
            "manager, a package script).",
            "不用它，或按项目的方式运行（虚拟环境、版本管理器、包脚本）。",
        ),
        tags=("path",),
        any_program=True,
    ),
)
