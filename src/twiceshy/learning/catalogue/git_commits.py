"""What stops a commit."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="git_identity",
        about=About.MACHINE,
        phrases=(
            "author identity unknown",
            "committer identity unknown",
            "unable to auto-detect email address",
            "作者身份未知",
        ),
        cause="git has no author name or e-mail address here",
        remedy=(
            "Ask the user which to use; for a scratch repository, pass `-c user.name=... -c "
            "user.email=...`."
        ),
        tags=("git", "commit"),
    ),
    ErrorClass(
        name="git_signing",
        about=About.MACHINE,
        phrases=(
            "gpg failed to sign the data",
            "fatal: failed to write commit object",
        ),
        cause="Commits are signed here, and this shell could not use the key",
        remedy=(
            "Ask the user to unlock the key, or for approval to commit outside the sandbox if "
            "there is one."
        ),
        tags=("git", "commit"),
    ),
    ErrorClass(
        name="git_editor",
        about=About.TOOL,
        phrases=(
            "terminal is dumb, but editor unset",
            "there was a problem with the editor",
            "please supply the message using either -m or -f option",
        ),
        cause="git needed an editor, which cannot be used here",
        remedy=(
            "Give the message with `-m` or `--no-edit`, or set `GIT_EDITOR=true` for `rebase "
            "--continue`."
        ),
        tags=("git", "terminal"),
        certain=True,
    ),
    ErrorClass(
        name="commit_message_length",
        about=About.PROJECT,
        phrases=(
            "[header-max-length]",
            "[body-max-line-length]",
            "[footer-max-line-length]",
        ),
        cause="This project's hook limits the length of lines in a commit message",
        remedy="Shorten the subject and wrap the body.",
        tags=("git", "commit"),
    ),
    ErrorClass(
        name="commit_message_format",
        about=About.PROJECT,
        phrases=(
            "[type-empty]",
            "[subject-empty]",
            "[type-enum]",
            "[scope-enum]",
            "[subject-case]",
            "does not follow conventional commits",
            "commit validation: failed!",
        ),
        cause="This project's hook checks the form of commit messages",
        remedy=(
            "Write `type(scope): subject`, with the types, scopes and case that `git log` shows."
        ),
        tags=("git", "commit"),
    ),
)
