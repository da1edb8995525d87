"""npm, pnpm and Yarn, used in a way that the project does not support."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="wrong_package_manager",
        about=About.PROJECT,
        phrases=(
            "this project is configured to use",
            "unsupported url type 'workspace:'",
            "unsupported url type 'catalog:'",
            "use '* install' for installation in this project",
            "this project's package.json defines 'packagemanager",
        ),
        cause=Wording(
            "This project uses another package manager than `{program}`",
            "这个项目的包管理器不是 `{program}`",
        ),
        remedy=Wording(
            "Use the one named by `packageManager` in package.json, or by the lockfile.",
            "用 package.json 的 `packageManager` 或锁文件指明的那个。",
        ),
        tags=("node", "package-manager"),
    ),
    ErrorClass(
        name="dependencies_not_installed",
        about=About.PROJECT,
        phrases=(
            "local package.json exists, but node_modules missing",
            "couldn't find the node_modules state file",
            "this is not the tsc command you are looking for",
            "could not locate executable * in your project",
            "node_modules/.bin/*: no such file or directory",
            "no such file or directory: * node_modules/.bin/",
        ),
        cause=Wording(
            "The project's Node dependencies are not installed in this checkout",
            "这份检出还没安装项目的 Node 依赖",
        ),
        remedy=Wording(
            "Install them from the lockfile with the project's package manager first.",
            "先用项目的包管理器按锁文件安装。",
        ),
        tags=("node", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="workspace_filter",
        about=About.PROJECT,
        phrases=(
            "no projects matched the filters",
            "npm error no workspaces found",
            "npm err! no workspaces found",
            "no package found with name '*' in workspace",
            "no packages matched the filter",
            "error unknown workspace '",
        ),
        cause=Wording(
            "No workspace package matches the name given to `{program}`",
            "工作区里没有哪个包与传给 `{program}` 的名称匹配",
        ),
        remedy=Wording(
            "Use the `name` in that package's package.json, with its scope.",
            "用该包 package.json 里的 `name`，带上 scope。",
        ),
        tags=("node", "workspace"),
    ),
    ErrorClass(
        name="workspace_root",
        about=About.PROJECT,
        phrases=(
            "err_pnpm_adding_to_root",
            "running this command will add the dependency to the workspace root",
        ),
        cause=Wording(
            "`{program}` does not add a dependency to the workspace root unasked",
            "`{program}` 默认不往工作区根目录添加依赖",
        ),
        remedy=Wording(
            "Add it to the package that needs it, or pass the workspace-root flag if the root "
            "does.",
            "加到需要它的包里；确是根目录需要时，加上 workspace-root 选项。",
        ),
        tags=("node", "workspace"),
    ),
    ErrorClass(
        name="stale_lockfile",
        about=About.PROJECT,
        phrases=(
            "err_pnpm_outdated_lockfile",
            "err_pnpm_no_lockfile",
            "can only install packages when your package.json and package-lock.json",
            "can only install with an existing package-lock.json",
            "the lockfile would have been modified by this install",
            "your lockfile needs to be updated",
            "lockfile had changes, but lockfile is frozen",
            "needs to be updated, but '--locked' was provided",
            "needs to be updated but --locked was passed",
            "pyproject.toml changed significantly since poetry.lock",
        ),
        cause=Wording(
            "The lockfile is missing or does not match the manifest, and this command may not "
            "change it",
            "锁文件缺失或与清单不符，而此命令不能修改它",
        ),
        remedy=Wording(
            "If the manifest was changed on purpose, update the lockfile with the project's "
            "package manager first.",
            "如果清单是有意改的，先用项目的包管理器更新锁文件。",
        ),
        tags=("dependencies", "lockfile"),
    ),
    ErrorClass(
        name="peer_conflict",
        about=About.PROJECT,
        phrases=(
            "npm error code eresolve",
            "npm err! code eresolve",
        ),
        cause=Wording("npm cannot satisfy the peer dependencies", "npm 无法满足 peer 依赖"),
        remedy=Wording(
            "Check that the project uses npm, and choose versions that the named peers accept.",
            "确认项目用的是 npm，并选用报错中的 peer 能接受的版本。",
        ),
        tags=("node", "dependencies"),
    ),
)
