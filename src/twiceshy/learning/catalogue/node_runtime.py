"""Node's versions, module systems and limits."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="node_version",
        about=About.PROJECT,
        phrases=(
            "err_pnpm_unsupported_engine",
            "npm error code ebadengine",
            "npm err! code ebadengine",
            "the engine 'node' is incompatible with this module",
            "was compiled against a different node.js version",
            "you are using node.js * is required",
            "this version of pnpm requires at least node.js",
        ),
        cause="The active Node or package manager is not the version that this project needs",
        remedy="Switch to the one in `.nvmrc`, `.node-version` or `engines`, in the same command.",
        tags=("node", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="require_in_module",
        about=About.PROJECT,
        phrases=("is not defined in es module scope",),
        cause="Node ran the code as an ES module, which has no `require` or `__dirname`",
        remedy="Use `import` and `import.meta`, or name the file `.cjs`.",
        tags=("node", "modules"),
        any_program=True,
    ),
    ErrorClass(
        name="import_in_commonjs",
        about=About.PROJECT,
        phrases=(
            "cannot use import statement outside a module",
            "error [err_require_esm]",
            "await is only valid in async functions and the top level bodies of modules",
            "top-level await is currently not supported with the 'cjs' output format",
        ),
        cause="ES module code was loaded as CommonJS",
        remedy=(
            "Name the file `.mjs`, pass `--input-type=module` for inline code, or load it with "
            "`import()`."
        ),
        tags=("node", "modules"),
        any_program=True,
    ),
    ErrorClass(
        name="node_typescript",
        about=About.PROJECT,
        phrases=(
            "unknown file extension '.ts'",
            "unknown file extension '.tsx'",
            "err_unsupported_typescript_syntax",
        ),
        cause="This Node cannot run that TypeScript directly",
        remedy="Use the runner that the project's scripts use, or build first.",
        tags=("node", "typescript"),
        any_program=True,
    ),
    ErrorClass(
        name="node_heap",
        about=About.PROJECT,
        phrases=("allocation failed - javascript heap out of memory",),
        cause="Node ran out of heap",
        remedy=(
            "Raise the limit with `NODE_OPTIONS=--max-old-space-size=8192`, or run on fewer files."
        ),
        tags=("node", "memory"),
    ),
    ErrorClass(
        name="no_test_files",
        about=About.PROJECT,
        phrases=(
            "no test files found, exiting with code 1",
            "no tests found, exiting with code 1",
            "error: no tests found",
            "error: no test files found",
        ),
        cause="The test runner found no test file that matches",
        remedy=(
            "Give the path relative to the package that holds its config, and check the config's "
            "include patterns."
        ),
        tags=("node", "tests"),
    ),
    ErrorClass(
        name="playwright_browser",
        about=About.MACHINE,
        phrases=("executable doesn't exist at *ms-playwright",),
        cause="The browser that this Playwright version needs is not installed",
        remedy="Use the project's own Playwright version, or ask the user to set up its browsers.",
        tags=("playwright",),
        any_program=True,
    ),
)
