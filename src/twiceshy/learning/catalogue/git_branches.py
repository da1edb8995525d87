"""Pushing, pulling and switching branches."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="git_no_upstream",
        about=About.TOOL,
        phrases=(
            "the current branch * has no upstream branch",
            "there is no tracking information for the current branch",
            "fatal: no upstream configured for branch",
            "the upstream branch of your current branch does not match",
            "没有对应的上游分支",
            "当前分支没有跟踪信息",
        ),
        cause=Wording("The branch has no upstream of the same name", "该分支没有同名的上游分支"),
        remedy=Wording(
            "Push with `git push -u origin HEAD`, and name the remote and branch when pulling.",
            "用 `git push -u origin HEAD` 推送，拉取时写明远程和分支。",
        ),
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_branch_in_worktree",
        about=About.PROJECT,
        phrases=(
            "' is already checked out at '",
            "' is already used by worktree at '",
            "cannot delete branch '*' checked out at",
            "cannot delete branch '*' used by worktree at",
            "refusing to fetch into branch '*' checked out at",
        ),
        cause=Wording(
            "That branch is checked out in another worktree", "该分支已在另一个 worktree 中检出"
        ),
        remedy=Wording(
            "Work there (see `git worktree list`), or start from `origin/BRANCH`. With `gh pr "
            "merge`, leave `--delete-branch` out.",
            "去那里工作（见 `git worktree list`），或从 `origin/BRANCH` 开始。"
            "用 `gh pr merge` 时去掉 `--delete-branch`。",
        ),
        tags=("git", "worktree"),
        any_program=True,
    ),
    ErrorClass(
        name="git_branch_unmerged",
        about=About.TOOL,
        phrases=("error: the branch '*' is not fully merged",),
        cause=Wording(
            "git does not see that branch as merged, which is also so after a squash merge",
            "git 认为该分支尚未合并，squash 合并之后也会这样",
        ),
        remedy=Wording(
            "Check that its work has landed before deleting it.", "删除前先确认它的改动已经合入。"
        ),
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_divergent_pull",
        about=About.MACHINE,
        phrases=("fatal: need to specify how to reconcile divergent branches",),
        cause=Wording(
            "git is not configured for a pull when the branches have diverged",
            "git 没有配置分支分叉时如何拉取",
        ),
        remedy=Wording(
            "Choose with `git pull --rebase` or `git pull --no-rebase`.",
            "用 `git pull --rebase` 或 `git pull --no-rebase` 指明。",
        ),
        tags=("git", "pull"),
    ),
    ErrorClass(
        name="git_dirty_tree",
        about=About.TOOL,
        phrases=(
            "cannot rebase: you have unstaged changes",
            "cannot pull with rebase:",
            "cannot rebase: your index contains uncommitted changes",
            "your local changes to the following files would be overwritten by",
            "您对下列文件的本地修改将被",
        ),
        cause=Wording(
            "git will not do this over uncommitted changes", "有未提交的改动时 git 不执行此操作"
        ),
        remedy=Wording(
            "Commit or stash your own changes first; `pull` and `rebase` take `--autostash`.",
            "先提交或 stash 你自己的改动；`pull` 和 `rebase` 可加 `--autostash`。",
        ),
        tags=("git",),
    ),
    ErrorClass(
        name="git_protected_branch",
        about=About.PROJECT,
        phrases=(
            "gh006: protected branch update failed",
            "not allowed to push code to protected branches",
            "(protected branch hook declined)",
        ),
        cause=Wording(
            "The remote does not accept direct pushes to that branch",
            "远程仓库不允许直接推送到该分支",
        ),
        remedy=Wording(
            "Push another branch and open a pull request.", "推送到另一个分支，再发起 PR。"
        ),
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_remote_branch",
        about=About.PROJECT,
        phrases=(
            "fatal: couldn't find remote ref {name}",
            "fatal: remote branch {name} not found in upstream",
        ),
        cause=Wording("The remote has no branch `{name}`", "远程仓库没有分支 `{name}`"),
        remedy=Wording(
            "See `git ls-remote --heads` for the names that it has.",
            "用 `git ls-remote --heads` 查看它有哪些分支。",
        ),
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_ssh_key",
        about=About.MACHINE,
        phrases=("permission denied (publickey",),
        cause=Wording(
            "The server accepts none of the SSH keys that this shell offers",
            "服务器不接受这个 shell 提供的任何 SSH 密钥",
        ),
        remedy=Wording(
            "Check the user and host name, then ask the user which key or remote to use.",
            "检查用户名和主机名，再问用户该用哪个密钥或远程仓库。",
        ),
        tags=("git", "ssh"),
        any_program=True,
    ),
)
