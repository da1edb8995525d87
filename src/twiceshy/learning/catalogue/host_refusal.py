"""Commands that a host refuses to run."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="blocked_sleep",
        about=About.TOOL,
        phrases=(
            "blocked: sleep * followed by",
            "blocked: start-sleep * followed by",
            "blocked: standalone sleep",
        ),
        cause=Wording(
            "Claude Code refuses a command that starts with a long `sleep`",
            "Claude Code 拒绝以长时间 `sleep` 开头的命令",
        ),
        remedy=Wording(
            "Run the slow command with `run_in_background`, or wait with its own watch option or "
            "a bounded loop that checks the condition.",
            "用 `run_in_background` 运行慢命令，或用它自带的监视选项、有上限的轮询来等待。",
        ),
        tags=("claude-code", "waiting"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="outside_working_directories",
        about=About.SANDBOX,
        phrases=("was blocked. for security, claude code may only",),
        cause=Wording(
            "Claude Code keeps shell commands inside the session's working directories",
            "Claude Code 只允许 shell 命令在会话的工作目录内操作",
        ),
        remedy=Wording(
            "Work inside them, or ask the user to add the folder with `/add-dir`.",
            "留在这些目录里，或请用户用 `/add-dir` 添加该目录。",
        ),
        tags=("claude-code", "directory"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="blocked_substitution",
        about=About.SANDBOX,
        phrases=("command injection detected: command substitution syntax",),
        cause=Wording(
            "Gemini CLI refuses a command that holds `$(...)`, backticks or `<(...)`",
            "Gemini CLI 拒绝含有 `$(...)`、反引号或 `<(...)` 的命令",
        ),
        remedy=Wording(
            "Run the inner command first, and write its result into the next.",
            "先单独运行里面的命令，再把结果写进下一条命令。",
        ),
        tags=("gemini", "quoting"),
        any_program=True,
        certain=True,
    ),
)
