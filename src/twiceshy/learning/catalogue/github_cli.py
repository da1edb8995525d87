"""GitHub's `gh`."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="gh_json_field",
        about=About.TOOL,
        phrases=("unknown json field: '{name}'",),
        cause=Wording(
            "That `gh` command has no JSON field `{name}`", "这条 `gh` 命令没有 JSON 字段 `{name}`"
        ),
        remedy=Wording(
            "Pass `--json` with no value to list the fields that it has.",
            "传入不带值的 `--json` 可列出它的字段。",
        ),
        tags=("gh", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="gh_not_interactive",
        about=About.TOOL,
        phrases=("when not running interactively",),
        cause=Wording("`{program}` cannot ask questions here", "`{program}` 在这里无法交互提问"),
        remedy=Wording(
            "Give every choice as an argument, such as `--title` and `--body`, the merge method "
            "or the run id.",
            "所有选择都用参数给出，如 `--title` 和 `--body`、合并方式或运行 id。",
        ),
        tags=("gh", "terminal"),
        programs=("gh",),
    ),
    ErrorClass(
        name="gh_unpushed_branch",
        about=About.TOOL,
        phrases=("you must first push the current branch to a remote",),
        cause=Wording(
            "`gh pr create` cannot find the branch on the remote",
            "`gh pr create` 在远程仓库找不到该分支",
        ),
        remedy=Wording(
            "Push it first, and name it with `--head`.", "先推送，再用 `--head` 指定它。"
        ),
        tags=("gh", "branch"),
    ),
    ErrorClass(
        name="gh_jq_needs_json",
        about=About.TOOL,
        phrases=("cannot use '--jq' without specifying '--json'",),
        cause=Wording(
            "`gh` takes `--jq` only together with `--json`", "`gh` 的 `--jq` 必须和 `--json` 一起用"
        ),
        remedy=Wording("Name the fields with `--json` too.", "同时用 `--json` 指定字段。"),
        tags=("gh", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="gh_slurp",
        about=About.TOOL,
        phrases=("the '--slurp' option is not supported with",),
        cause=Wording(
            "`gh api` does not take `--slurp` with `--jq` or `--template`",
            "`gh api` 的 `--slurp` 不能和 `--jq` 或 `--template` 一起用",
        ),
        remedy=Wording("Pipe its output to `jq` instead.", "改用管道把输出交给 `jq`。"),
        tags=("gh", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="gh_repo_needs_number",
        about=About.TOOL,
        phrases=("argument required when using the --repo flag",),
        cause=Wording(
            "With `--repo`, `gh` does not infer the pull request from the branch",
            "带 `--repo` 时，`gh` 不会根据分支推断 PR",
        ),
        remedy=Wording("Give its number or branch too.", "同时给出 PR 的编号或分支。"),
        tags=("gh", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="gh_scope",
        about=About.MACHINE,
        phrases=(
            "token has not been granted the required scopes",
            "authentication token is missing required scopes",
            "this api operation needs the '*' scope",
            "resource not accessible by personal access token",
            "resource not accessible by integration",
        ),
        cause=Wording(
            "The `gh` token lacks a scope or permission for this",
            "`gh` 的令牌缺少此操作所需的 scope 或权限",
        ),
        remedy=Wording(
            "Ask the user to grant it, or request only the fields that are needed.",
            "请用户授权，或只请求需要的字段。",
        ),
        tags=("gh", "permissions"),
    ),
    ErrorClass(
        name="gh_signed_out",
        about=About.MACHINE,
        phrases=("to get started with github cli, please run",),
        cause=Wording("`gh` is not signed in here", "这里的 `gh` 没有登录"),
        remedy=Wording("Ask the user to run `gh auth login`.", "请用户运行 `gh auth login`。"),
        tags=("gh",),
    ),
    ErrorClass(
        name="gh_projects_classic",
        about=About.MACHINE,
        phrases=("graphql: projects (classic) is being deprecated",),
        cause=Wording(
            "This `gh` version still asks for classic Projects, which GitHub has removed",
            "这个版本的 `gh` 仍会请求 GitHub 已移除的旧版 Projects",
        ),
        remedy=Wording(
            "View with `--json FIELDS`, and edit through `gh api`.",
            "查看用 `--json FIELDS`，编辑用 `gh api`。",
        ),
        tags=("gh", "version"),
        certain=True,
    ),
    ErrorClass(
        name="gh_typed_field",
        about=About.TOOL,
        phrases=(
            "for 'properties/*' is not a boolean",
            "for 'properties/*' is not an integer",
            "for 'properties/*' is not a number",
            "for 'properties/*' is not an array",
            "for 'properties/*' is not an object",
            "of type int! was provided invalid value",
        ),
        cause=Wording(
            "GitHub was sent a value of the wrong type; `gh api -f` sends only strings",
            "发给 GitHub 的值类型不对；`gh api -f` 只发送字符串",
        ),
        remedy=Wording(
            "Use `-F` for numbers and booleans, and `--input` for nested JSON.",
            "数字和布尔值用 `-F`，嵌套的 JSON 用 `--input`。",
        ),
        tags=("gh", "flag"),
        programs=("gh",),
    ),
    ErrorClass(
        name="gh_own_pull_request",
        about=About.TOOL,
        phrases=(
            "approve your own pull request",
            "request changes on your own pull request",
        ),
        cause=Wording(
            "GitHub does not let an author approve or request changes on their own pull request",
            "GitHub 不允许作者批准自己的 PR 或对它要求修改",
        ),
        remedy=Wording("Review with `--comment`.", "评审时用 `--comment`。"),
        tags=("gh", "review"),
        programs=("gh",),
        certain=True,
    ),
    ErrorClass(
        name="gh_merge_method",
        about=About.PROJECT,
        phrases=(
            "merge commits are not allowed on this repository",
            "squash merges are not allowed on this repository",
            "rebase merges are not allowed on this repository",
            "merging is not allowed on this repository",
        ),
        cause=Wording(
            "This repository does not allow that merge method", "这个仓库不允许该合并方式"
        ),
        remedy=Wording(
            "Use another of `--squash`, `--rebase` and `--merge`.",
            "在 `--squash`、`--rebase` 和 `--merge` 中换一种。",
        ),
        tags=("gh", "merge"),
    ),
    ErrorClass(
        name="gh_auto_merge",
        about=About.PROJECT,
        phrases=(
            "auto merge is not allowed for this repository",
            "protected branch rules not configured for this branch",
        ),
        cause=Wording(
            "Auto-merge is not available for this repository or branch",
            "这个仓库或分支不能自动合并",
        ),
        remedy=Wording(
            "Wait for the checks, then merge without `--auto`.",
            "等检查完成后再合并，不带 `--auto`。",
        ),
        tags=("gh", "merge"),
    ),
    ErrorClass(
        name="gh_merge_policy",
        about=About.PROJECT,
        phrases=("the base branch policy prohibits the merge",),
        cause=Wording(
            "The base branch's rules do not allow the merge yet", "目标分支的规则还不允许合并"
        ),
        remedy=Wording(
            "Wait for the required checks and reviews, or queue it with `--auto`.",
            "等待必需的检查和评审，或用 `--auto` 排队。",
        ),
        tags=("gh", "merge"),
    ),
    # Limited to database clients: from a test suite, the same words are a fault in the code.
    ErrorClass(
        name="gh_label",
        about=About.PROJECT,
        phrases=("could not add label: '*' not found",),
        cause=Wording("This repository has no such label", "这个仓库没有该标签"),
        remedy=Wording("Choose from `gh label list`.", "从 `gh label list` 里选。"),
        tags=("gh",),
    ),
    ErrorClass(
        name="gh_repository",
        about=About.PROJECT,
        phrases=("could not resolve to a repository with the name",),
        cause=Wording(
            "A guessed GitHub repository name does not exist", "猜的 GitHub 仓库名不存在"
        ),
        remedy=Wording(
            "Take the owner and name from `git remote -v` rather than guessing them.",
            "从 `git remote -v` 获取所有者和仓库名，不要猜。",
        ),
        tags=("gh",),
        any_program=True,
        certain=True,
    ),
)
