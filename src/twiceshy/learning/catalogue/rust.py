"""Cargo and rustup."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="cargo_arguments",
        about=About.TOOL,
        phrases=("error: unexpected argument '*' found",),
        cause="Before `--`, cargo takes only its own options and at most one test name",
        remedy="Put further test names, and options for the tests or the program, after `--`.",
        tags=("rust", "cargo"),
        programs=("cargo",),
    ),
    ErrorClass(
        name="cargo_no_library",
        about=About.PROJECT,
        phrases=("error: no library targets found in package",),
        cause="This crate has no library target",
        remedy="Leave `--lib` and `--doc` out, or use `--bin NAME`.",
        tags=("rust", "cargo"),
        certain=True,
    ),
    ErrorClass(
        name="cargo_package",
        about=About.PROJECT,
        phrases=("package id specification '{name}' did not match any packages",),
        cause="This Cargo workspace has no package `{name}`",
        remedy="Use the `name` in the crate's Cargo.toml, which may differ from its folder.",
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
        cause="Cargo finds no target `{name}` of that kind in the selected packages",
        remedy=(
            "Select the package with `-p`. `--test` takes a file in `tests/`; a test's own name "
            "is a bare argument."
        ),
        tags=("rust", "cargo"),
    ),
    ErrorClass(
        name="cargo_which_binary",
        about=About.PROJECT,
        phrases=("could not determine which binary to run",),
        cause="This Cargo project has several binaries and no default",
        remedy="Name one with `--bin`.",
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
        cause="The Cargo features given do not fit the package or target",
        remedy="Check `[features]` and `required-features` in its Cargo.toml.",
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
        cause="The active Rust toolchain is missing, or is not the one that is needed",
        remedy=(
            "See `rustup toolchain list`, and run `cargo +TOOLCHAIN` with the one the project "
            "names."
        ),
        tags=("rust", "version"),
        any_program=True,
    ),
)
