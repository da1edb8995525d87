"""Commands that Claude Code refuses to run."""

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
        cause="Claude Code refuses a command that starts with a long `sleep`",
        remedy=(
            "Run the slow command with `run_in_background`, or wait with its own watch option or "
            "a bounded loop that checks the condition."
        ),
        tags=("claude-code", "waiting"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="outside_working_directories",
        about=About.SANDBOX,
        phrases=("was blocked. for security, claude code may only",),
        cause="Claude Code keeps shell commands inside the session's working directories",
        remedy="Work inside them, or ask the user to add the folder with `/add-dir`.",
        tags=("claude-code", "directory"),
        any_program=True,
        certain=True,
    ),
)
