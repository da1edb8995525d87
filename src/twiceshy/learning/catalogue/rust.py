"""Cargo and rustup."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="cargo_arguments",
        about=About.TOOL,
        phrases=("error: unexpected argument '*' found",),
        cause=Wording(
            "Before `--`, cargo takes only its own options and at most one test name",
            "在 `--` 之前，cargo 只接受自己的选项和至多一个测试名",
        ),
        remedy=Wording(
            "Put further test names, and options for the tests or the program, after `--`.",
            "其余测试名，以及给测试或程序的选项，放在 `--` 之后。",
        ),
        tags=("rust", "cargo"),
        programs=("cargo",),
    ),
    ErrorClass(
        name="cargo_no_library",
        about=About.PROJECT,
        phrases=("error: no library targets found in package",),
        cause=Wording("This crate has no library target", "这个 crate 没有库目标"),
        remedy=Wording(
            "Leave `--lib` and `--doc` out, or use `--bin NAME`.",
            "去掉 `--lib` 和 `--doc`，或用 `--bin NAME`。",
        ),
        tags=("rust", "cargo"),
        certain=True,
    ),
    ErrorClass(
        name="cargo_package",
        about=About.PROJECT,
        phrases=("package id specification '{name}' did not match any packages",),
        cause=Wording(
            "This Cargo workspace has no package `{name}`", "这个 Cargo 工作区没有包 `{name}`"
        ),
        remedy=Wording(
            "Use the `name` in the crate's Cargo.toml, which may differ from its folder.",
            "用该 crate 的 Cargo.toml 里的 `name`，它可能与目录名不同。",
        ),
        tags=("rust", "cargo"),
    ),
    ErrorClass(
        name="cargo_target",
        about=About.PROJECT,
        phrases=(
            "error: no test target named '{name}'",
            "error: no bin target named '{name}'",
            "error: no example target named '{name}'",
            "error: no bench target named '{name}'",
        ),
        cause=Wording(
            "Cargo finds no target `{name}` of that kind in the selected packages",
            "Cargo 在所选的包里找不到该类目标 `{name}`",
        ),
        remedy=Wording(
            "Select the package with `-p`. `--test` takes a file in `tests/`; a test's own name "
            "is a bare argument.",
            "用 `-p` 选包。`--test` 接 `tests/` 里的文件；测试名直接作参数。",
        ),
        tags=("rust", "cargo"),
    ),
    ErrorClass(
        name="cargo_which_binary",
        about=About.PROJECT,
        phrases=("could not determine which binary to run",),
        cause=Wording(
            "This Cargo project has several binaries and no default",
            "这个 Cargo 项目有多个二进制目标，且没有默认的",
        ),
        remedy=Wording("Name one with `--bin`.", "用 `--bin` 指定一个。"),
        tags=("rust", "cargo"),
        certain=True,
    ),
    ErrorClass(
        name="cargo_features",
        about=About.PROJECT,
        phrases=(
            "does not contain this feature:",
            "none of the selected packages contains",
            "target '*' in package '*' requires the features:",
        ),
        cause=Wording(
            "The Cargo features given do not fit the package or target",
            "所给的 Cargo feature 与包或目标不符",
        ),
        remedy=Wording(
            "Check `[features]` and `required-features` in its Cargo.toml.",
            "检查其 Cargo.toml 里的 `[features]` 和 `required-features`。",
        ),
        tags=("rust", "cargo"),
    ),
    ErrorClass(
        name="rust_toolchain",
        about=About.PROJECT,
        phrases=(
            "is not supported by the following package",
            "is not supported by the following packages",
            "cannot be built because it requires rustc",
            "feature 'edition2024' is required",
            "is only accepted on the nightly",
            "rustup could not choose a version of",
        ),
        cause=Wording(
            "The active Rust toolchain is missing, or is not the one that is needed",
            "当前的 Rust 工具链缺失，或不是所需的那个",
        ),
        remedy=Wording(
            "See `rustup toolchain list`, and run `cargo +TOOLCHAIN` with the one the project "
            "names.",
            "查看 `rustup toolchain list`，用 `cargo +TOOLCHAIN` 选项目指定的工具链。",
        ),
        tags=("rust", "version"),
        any_program=True,
    ),
)
