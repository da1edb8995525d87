"""Programs that want a person at a terminal."""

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
        cause="`sudo` needs a password here, and nobody can type it",
        remedy="Do without root, or ask the user to run the command.",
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
        cause="git has no credentials for this remote, and cannot ask for them",
        remedy="Check the remote's address, then ask the user to sign in.",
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
        cause="`{program}` wanted a terminal, and commands here have none",
        remedy=(
            "Use its non-interactive form, giving every answer as an option, or ask the user to "
            "run it."
        ),
        tags=("terminal",),
    ),
)
