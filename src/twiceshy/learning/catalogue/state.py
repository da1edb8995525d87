"""Normal answers about how things stand just now."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import Noise

NOISE: tuple[Noise, ...] = (
    Noise(
        name="state",
        phrases=(
            "conflict (*):",
            "automatic merge failed",
            "error: could not apply",
            "you have unmerged files",
            "you have unmerged paths",
            "resolve your current index first",
            ": needs merge",
            "patch does not apply",
            "nothing to commit",
            "nothing added to commit",
            "no changes added to commit",
            "no stash entries found",
            "no rebase in progress",
            "there is no merge to abort",
            "does not have any commits yet",
            "no names found, cannot describe",
            "(non-fast-forward)",
            "(fetch first)",
            "(stale info)",
            "not possible to fast-forward",
            "remote ref does not exist",
            "already exists",
            ": file exists",
            "some checks are still pending",
            "some checks were not successful",
            "no checks reported on",
            "no required checks reported on",
            "pending * https://github.com/*/actions/runs/",
            "fail * https://github.com/*/actions/runs/",
            "is still in progress; logs will be available",
            "completed with 'failure'",
            "no pull requests found for branch",
            "no commits between",
            "is not mergeable",
            "was already merged",
            "no such process",
            "no matching processes",
            "no such container",
            "无文件要提交",
            "自动合并失败",
            "文件已存在",
            "已经存在",
        ),
        reason=Wording(
            "the tool only reported how things stood at the time", "工具只是报告了当时的状态"
        ),
    ),
)
