"""Pushing, pulling and switching branches."""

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
        cause="The branch has no upstream of the same name",
        remedy="Push with `git push -u origin HEAD`, and name the remote and branch when pulling.",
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
        cause="That branch is checked out in another worktree",
        remedy=(
            "Work there (see `git worktree list`), or start from `origin/BRANCH`. With `gh pr "
            "merge`, leave `--delete-branch` out."
        ),
        tags=("git", "worktree"),
        any_program=True,
    ),
    ErrorClass(
        name="git_branch_unmerged",
        about=About.TOOL,
        phrases=("error: the branch '*' is not fully merged",),
        cause="git does not see that branch as merged, which is also so after a squash merge",
        remedy="Check that its work has landed before deleting it.",
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_divergent_pull",
        about=About.MACHINE,
        phrases=("fatal: need to specify how to reconcile divergent branches",),
        cause="git is not configured for a pull when the branches have diverged",
        remedy="Choose with `git pull --rebase` or `git pull --no-rebase`.",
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
        cause="git will not do this over uncommitted changes",
        remedy="Commit or stash your own changes first; `pull` and `rebase` take `--autostash`.",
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
        cause="The remote does not accept direct pushes to that branch",
        remedy="Push another branch and open a pull request.",
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_remote_branch",
        about=About.PROJECT,
        phrases=(
            "fatal: couldn't find remote ref {name}",
            "fatal: remote branch {name} not found in upstream",
        ),
        cause="The remote has no branch `{name}`",
        remedy="See `git ls-remote --heads` for the names that it has.",
        tags=("git", "branch"),
    ),
    ErrorClass(
        name="git_ssh_key",
        about=About.MACHINE,
        phrases=("permission denied (publickey",),
        cause="The server accepts none of the SSH keys that this shell offers",
        remedy="Check the user and host name, then ask the user which key or remote to use.",
        tags=("git", "ssh"),
        any_program=True,
    ),
)
