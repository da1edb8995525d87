"""The Go toolchain."""

from twiceshy.core.language import Wording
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
        cause=Wording(
            "go.mod or go.sum does not cover what the code imports",
            "go.mod 或 go.sum 没有涵盖代码导入的包",
        ),
        remedy=Wording(
            "Check the import path, then run `go mod tidy`.", "检查导入路径，再运行 `go mod tidy`。"
        ),
        tags=("go", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="go_vendor",
        about=About.PROJECT,
        phrases=("go: inconsistent vendoring in",),
        cause=Wording("The vendor folder does not match go.mod", "vendor 目录与 go.mod 不一致"),
        remedy=Wording("Run `go mod vendor`.", "运行 `go mod vendor`。"),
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
        cause=Wording(
            "The path is not a Go package of the kind that this command needs",
            "该路径不是此命令需要的那种 Go 包",
        ),
        remedy=Wording(
            "Name local packages from the module root with `./`, as in `./cmd/NAME` or `./...`.",
            "本地包从模块根目录以 `./` 写起，如 `./cmd/NAME` 或 `./...`。",
        ),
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
        cause=Wording(
            "The active Go toolchain is not the version that is needed",
            "当前的 Go 工具链不是所需的版本",
        ),
        remedy=Wording(
            "Use the version in go.mod, through the project's version manager, and check `GOROOT`.",
            "通过项目的版本管理器使用 go.mod 里的版本，并检查 `GOROOT`。",
        ),
        tags=("go", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="go_race_needs_cgo",
        about=About.MACHINE,
        phrases=("-race requires cgo",),
        cause=Wording("`-race` needs cgo, which is off here", "`-race` 需要 cgo，而这里没有启用"),
        remedy=Wording(
            "Set `CGO_ENABLED=1` if there is a C compiler; otherwise leave `-race` out.",
            "有 C 编译器就设置 `CGO_ENABLED=1`，否则去掉 `-race`。",
        ),
        tags=("go", "flag"),
        certain=True,
    ),
)
