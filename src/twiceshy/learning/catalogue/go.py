"""The Go toolchain."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="go_modules_untidy",
        about=About.PROJECT,
        phrases=(
            "missing go.sum entry",
            "updates to go.mod needed",
            "no required module provides package",
        ),
        cause="go.mod or go.sum does not cover what the code imports",
        remedy="Check the import path, then run `go mod tidy`.",
        tags=("go", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="go_vendor",
        about=About.PROJECT,
        phrases=("go: inconsistent vendoring in",),
        cause="The vendor folder does not match go.mod",
        remedy="Run `go mod vendor`.",
        tags=("go", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="go_package_path",
        about=About.PROJECT,
        phrases=(
            "package * is not in std",
            "package * is not in goroot",
            "no go files in",
            "is not a main package",
        ),
        cause="The path is not a Go package of the kind that this command needs",
        remedy="Name local packages from the module root with `./`, as in `./cmd/NAME` or `./...`.",
        tags=("go", "path"),
        programs=("go",),
    ),
    ErrorClass(
        name="go_version",
        about=About.PROJECT,
        phrases=(
            "requires go >= * (running go",
            "does not match go tool version",
        ),
        cause="The active Go toolchain is not the version that is needed",
        remedy=(
            "Use the version in go.mod, through the project's version manager, and check `GOROOT`."
        ),
        tags=("go", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="go_race_needs_cgo",
        about=About.MACHINE,
        phrases=("-race requires cgo",),
        cause="`-race` needs cgo, which is off here",
        remedy="Set `CGO_ENABLED=1` if there is a C compiler; otherwise leave `-race` out.",
        tags=("go", "flag"),
        certain=True,
    ),
)
