"""Building and loading native code."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="shared_library",
        about=About.MACHINE,
        phrases=(
            "{name}: cannot open shared object file",
            "library not loaded: {name}",
        ),
        cause="The loader cannot find the library `{name}`",
        remedy=(
            "If it is on this machine, add its folder to `LD_LIBRARY_PATH` (`DYLD_LIBRARY_PATH` "
            "on macOS)."
        ),
        tags=("library", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="pkg_config",
        about=About.MACHINE,
        phrases=("package {name} was not found in the pkg-config search path",),
        cause="`pkg-config` cannot find `{name}`",
        remedy="If it is on this machine, add the folder of its `.pc` file to `PKG_CONFIG_PATH`.",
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
        cause="That folder is not a configured CMake build",
        remedy="Run `cmake -S . -B DIR` first, and build the same folder.",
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
        cause="The CMake cache was made for another folder or generator",
        remedy="Configure into a new build folder.",
        tags=("cmake",),
        any_program=True,
    ),
    ErrorClass(
        name="xcode_not_selected",
        about=About.MACHINE,
        phrases=("requires xcode, but active developer directory",),
        cause="Only Apple's command line tools are selected, not Xcode",
        remedy="Set `DEVELOPER_DIR` to Xcode's `Contents/Developer` for this command.",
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
        cause="No simulator or device matches the destination",
        remedy="Choose one from `xcodebuild -showdestinations`.",
        tags=("macos", "xcode"),
    ),
)
