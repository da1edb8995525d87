"""What stops a commit."""

from twiceshy.core.language import Wording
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
        cause=Wording(
            "git has no author name or e-mail address here", "这里的 git 没有配置作者姓名或邮箱"
        ),
        remedy=Wording(
            "Ask the user which to use; for a scratch repository, pass `-c user.name=... -c "
            "user.email=...`.",
            "问用户该用什么；临时仓库可加 `-c user.name=... -c user.email=...`。",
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
        cause=Wording(
            "Commits are signed here, and this shell could not use the key",
            "这里的提交需要签名，而这个 shell 用不了密钥",
        ),
        remedy=Wording(
            "Ask the user to unlock the key, or for approval to commit outside the sandbox if "
            "there is one.",
            "请用户解锁密钥；如果有沙箱，也可申请在沙箱外提交。",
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
        cause=Wording(
            "git needed an editor, which cannot be used here", "git 需要编辑器，但这里用不了"
        ),
        remedy=Wording(
            "Give the message with `-m` or `--no-edit`, or set `GIT_EDITOR=true` for `rebase "
            "--continue`.",
            "用 `-m` 或 `--no-edit` 给出提交信息，`rebase --continue` 则设置 `GIT_EDITOR=true`。",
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
        cause=Wording(
            "This project's hook limits the length of lines in a commit message",
            "这个项目的钩子限制提交信息每行的长度",
        ),
        remedy=Wording("Shorten the subject and wrap the body.", "缩短标题，正文折行。"),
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
        cause=Wording(
            "This project's hook checks the form of commit messages",
            "这个项目的钩子会检查提交信息的格式",
        ),
        remedy=Wording(
            "Write `type(scope): subject`, with the types, scopes and case that `git log` shows.",
            "写成 `type(scope): subject`，类型、范围和大小写参照 `git log`。",
        ),
        tags=("git", "commit"),
    ),
)
