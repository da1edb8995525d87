"""Programs that want a person at a terminal."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="sudo_password",
        about=About.MACHINE,
        phrases=(
            "sudo: a terminal is required",
            "sudo: a password is required",
            "sudo: no tty present",
        ),
        cause=Wording(
            "`sudo` needs a password here, and nobody can type it",
            "这里的 `sudo` 需要密码，但没人能输入",
        ),
        remedy=Wording(
            "Do without root, or ask the user to run the command.",
            "改用不需要 root 的办法，或请用户运行该命令。",
        ),
        tags=("terminal", "permissions"),
        any_program=True,
    ),
    ErrorClass(
        name="git_credentials",
        about=About.MACHINE,
        phrases=(
            "fatal: could not read username for",
            "fatal: could not read password for",
        ),
        cause=Wording(
            "git has no credentials for this remote, and cannot ask for them",
            "git 没有这个远程仓库的凭据，也无法询问",
        ),
        remedy=Wording(
            "Check the remote's address, then ask the user to sign in.",
            "检查远程地址，再请用户登录。",
        ),
        tags=("git", "terminal"),
        any_program=True,
    ),
    ErrorClass(
        name="needs_terminal",
        about=About.TOOL,
        phrases=(
            "error: stdin is not a terminal",
            "error: stdout is not a terminal",
            "open terminal failed: not a terminal",
            "io error: not a terminal",
            "could not open a new tty",
            "/dev/tty: no such device or address",
            "/dev/tty: device not configured",
            "raw mode is not supported on the current process.stdin",
            "err_pnpm_aborted_remove_modules_dir_no_tty",
            "has detected that the environment is non-interactive",
            "eoferror: eof when reading a line",
            "must be run from a terminal",
        ),
        cause=Wording(
            "`{program}` wanted a terminal, and commands here have none",
            "`{program}` 需要终端，但这里的命令没有终端",
        ),
        remedy=Wording(
            "Use its non-interactive form, giving every answer as an option, or ask the user to "
            "run it.",
            "用它的非交互形式，以选项给出所有回答，或请用户运行。",
        ),
        tags=("terminal",),
    ),
)
