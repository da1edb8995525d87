"""npm, pnpm and Yarn, used in a way that the project does not support."""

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
        cause="This project uses another package manager than `{program}`",
        remedy="Use the one named by `packageManager` in package.json, or by the lockfile.",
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
        cause="The project's Node dependencies are not installed in this checkout",
        remedy="Install them from the lockfile with the project's package manager first.",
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
        cause="No workspace package matches the name given to `{program}`",
        remedy="Use the `name` in that package's package.json, with its scope.",
        tags=("node", "workspace"),
    ),
    ErrorClass(
        name="workspace_root",
        about=About.PROJECT,
        phrases=(
            "err_pnpm_adding_to_root",
            "running this command will add the dependency to the workspace root",
        ),
        cause="`{program}` does not add a dependency to the workspace root unasked",
        remedy=(
            "Add it to the package that needs it, or pass the workspace-root flag if the root does."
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
        cause=(
            "The lockfile is missing or does not match the manifest, and this command may not "
            "change it"
        ),
        remedy=(
            "If the manifest was changed on purpose, update the lockfile with the project's "
            "package manager first."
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
        cause="npm cannot satisfy the peer dependencies",
        remedy="Check that the project uses npm, and choose versions that the named peers accept.",
        tags=("node", "dependencies"),
    ),
)
