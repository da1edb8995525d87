"""Building and loading native code."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="shared_library",
        about=About.MACHINE,
        phrases=(
            "{name}: cannot open shared object file",
            "library not loaded: {name}",
        ),
        cause=Wording("The loader cannot find the library `{name}`", "加载器找不到库 `{name}`"),
        remedy=Wording(
            "If it is on this machine, add its folder to `LD_LIBRARY_PATH` (`DYLD_LIBRARY_PATH` "
            "on macOS).",
            "如果本机有，把它的目录加进 `LD_LIBRARY_PATH`（macOS 上是 `DYLD_LIBRARY_PATH`）。",
        ),
        tags=("library", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="pkg_config",
        about=About.MACHINE,
        phrases=("package {name} was not found in the pkg-config search path",),
        cause=Wording("`pkg-config` cannot find `{name}`", "`pkg-config` 找不到 `{name}`"),
        remedy=Wording(
            "If it is on this machine, add the folder of its `.pc` file to `PKG_CONFIG_PATH`.",
            "如果本机有，把它的 `.pc` 文件所在目录加进 `PKG_CONFIG_PATH`。",
        ),
        tags=("library", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="cmake_not_configured",
        about=About.PROJECT,
        phrases=(
            "error: could not load cache",
            "error: not a cmake build directory",
        ),
        cause=Wording(
            "That folder is not a configured CMake build", "该目录不是已配置的 CMake 构建目录"
        ),
        remedy=Wording(
            "Run `cmake -S . -B DIR` first, and build the same folder.",
            "先运行 `cmake -S . -B DIR`，再构建同一个目录。",
        ),
        tags=("cmake",),
        programs=("cmake",),
    ),
    ErrorClass(
        name="cmake_stale_cache",
        about=About.PROJECT,
        phrases=(
            "is different than the directory * where cmakecache.txt was created",
            "does not match the generator used previously",
            "does not match the source * used to generate cache",
        ),
        cause=Wording(
            "The CMake cache was made for another folder or generator",
            "CMake 缓存是为另一个目录或生成器生成的",
        ),
        remedy=Wording("Configure into a new build folder.", "换一个新的构建目录来配置。"),
        tags=("cmake",),
        any_program=True,
    ),
    ErrorClass(
        name="xcode_not_selected",
        about=About.MACHINE,
        phrases=("requires xcode, but active developer directory",),
        cause=Wording(
            "Only Apple's command line tools are selected, not Xcode",
            "当前选中的只是 Apple 命令行工具，不是 Xcode",
        ),
        remedy=Wording(
            "Set `DEVELOPER_DIR` to Xcode's `Contents/Developer` for this command.",
            "为这条命令把 `DEVELOPER_DIR` 设为 Xcode 的 `Contents/Developer`。",
        ),
        tags=("macos", "xcode"),
        any_program=True,
    ),
    ErrorClass(
        name="xcode_destination",
        about=About.MACHINE,
        phrases=(
            "unable to find a device matching the provided destination specifier",
            "unable to find a destination matching the provided destination specifier",
        ),
        cause=Wording(
            "No simulator or device matches the destination",
            "没有与 destination 匹配的模拟器或设备",
        ),
        remedy=Wording(
            "Choose one from `xcodebuild -showdestinations`.",
            "从 `xcodebuild -showdestinations` 里选一个。",
        ),
        tags=("macos", "xcode"),
    ),
)
