"""Node's versions, module systems and limits."""

from twiceshy.core.language import Wording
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
        cause=Wording(
            "The active Node or package manager is not the version that this project needs",
            "当前的 Node 或包管理器不是项目要求的版本",
        ),
        remedy=Wording(
            "Switch to the one in `.nvmrc`, `.node-version` or `engines`, in the same command.",
            "在同一条命令里切换到 `.nvmrc`、`.node-version` 或 `engines` 指定的版本。",
        ),
        tags=("node", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="require_in_module",
        about=About.PROJECT,
        phrases=("is not defined in es module scope",),
        cause=Wording(
            "Node ran the code as an ES module, which has no `require` or `__dirname`",
            "Node 把代码当作 ES 模块运行，其中没有 `require` 和 `__dirname`",
        ),
        remedy=Wording(
            "Use `import` and `import.meta`, or name the file `.cjs`.",
            "用 `import` 和 `import.meta`，或把扩展名改为 `.cjs`。",
        ),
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
        cause=Wording("ES module code was loaded as CommonJS", "ES 模块代码被当作 CommonJS 加载"),
        remedy=Wording(
            "Name the file `.mjs`, pass `--input-type=module` for inline code, or load it with "
            "`import()`.",
            "把扩展名改为 `.mjs`，内联代码加 `--input-type=module`，或用 `import()` 加载。",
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
        cause=Wording(
            "This Node cannot run that TypeScript directly",
            "这里的 Node 不能直接运行这段 TypeScript",
        ),
        remedy=Wording(
            "Use the runner that the project's scripts use, or build first.",
            "用项目脚本所用的运行器，或先构建。",
        ),
        tags=("node", "typescript"),
        any_program=True,
    ),
    ErrorClass(
        name="node_heap",
        about=About.PROJECT,
        phrases=("allocation failed - javascript heap out of memory",),
        cause=Wording("Node ran out of heap", "Node 的堆内存耗尽"),
        remedy=Wording(
            "Raise the limit with `NODE_OPTIONS=--max-old-space-size=8192`, or run on fewer files.",
            "用 `NODE_OPTIONS=--max-old-space-size=8192` 提高上限，或少处理一些文件。",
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
        cause=Wording(
            "The test runner found no test file that matches", "测试运行器没找到匹配的测试文件"
        ),
        remedy=Wording(
            "Give the path relative to the package that holds its config, and check the config's "
            "include patterns.",
            "路径要相对于其配置所在的包，并检查配置里的 include 模式。",
        ),
        tags=("node", "tests"),
    ),
    ErrorClass(
        name="playwright_browser",
        about=About.MACHINE,
        phrases=("executable doesn't exist at *ms-playwright",),
        cause=Wording(
            "The browser that this Playwright version needs is not installed",
            "没有安装这个 Playwright 版本所需的浏览器",
        ),
        remedy=Wording(
            "Use the project's own Playwright version, or ask the user to set up its browsers.",
            "用项目自己的 Playwright 版本，或请用户装好它的浏览器。",
        ),
        tags=("playwright",),
        any_program=True,
    ),
)
