"""GNU habits that fail with the BSD tools of macOS, and the reverse."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="bsd_sed",
        about=About.MACHINE,
        phrases=(
            "sed: *': invalid command code",
            "sed: *': extra characters at the end of",
            "sed: *': undefined label",
            "sed: *': command * expects \\ followed by text",
            "sed: *': extra characters after \\ at the end of",
            "sed: -i or -i may not be used with stdin",
            "sed: -i may not be used with stdin",
        ),
        cause="This is BSD `sed`, which differs from GNU's",
        remedy=(
            "Edit in place with `sed -i '' ...`; for GNU-only scripts (one-line `a`, `i`, `c` or "
            "blocks), use `perl` or `awk`."
        ),
        tags=("macos", "sed"),
        certain=True,
    ),
    ErrorClass(
        name="gnu_sed",
        about=About.MACHINE,
        phrases=(
            "sed: can't read s/*/*/*: no such file or directory",
            "sed: can't read s|*: no such file or directory",
            "sed: can't read : no such file or directory",
        ),
        cause="This is GNU `sed`, which took the script for a file name",
        remedy=(
            "Write `sed -i` with no `''` after it, and put `-e` before each script when there are "
            "several."
        ),
        tags=("linux", "sed"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_grep",
        about=About.MACHINE,
        phrases=(
            "grep: invalid option -- p",
            "grep: unrecognized option: p",
        ),
        cause="This `grep` has no `-P`",
        remedy="Use `grep -E`, or `perl -ne` for look-arounds and `\\K`.",
        tags=("macos", "grep"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_date",
        about=About.MACHINE,
        phrases=(
            "date: illegal option -- d",
            "date: illegal option -- -",
        ),
        cause="This is BSD `date`, which has no `-d` and no long options",
        remedy=(
            "Use `date -v-1d` for offsets, `date -r SECONDS` for timestamps and `date -j -f "
            "FORMAT` to parse."
        ),
        tags=("macos", "date"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_stat",
        about=About.MACHINE,
        phrases=(
            "stat: illegal option -- c",
            "stat: illegal option -- -",
        ),
        cause="This is BSD `stat`, which has no `-c` and no long options",
        remedy="Use `stat -f`, with `%z` for size and `%m` for modification time.",
        tags=("macos", "stat"),
        certain=True,
    ),
    ErrorClass(
        name="gnu_stat",
        about=About.MACHINE,
        phrases=("stat: cannot read file system information for '%",),
        cause="This is GNU `stat`, whose `-f` takes no format",
        remedy="Use `stat -c`, with `%s` for size and `%Y` for modification time.",
        tags=("linux", "stat"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_cat",
        about=About.MACHINE,
        phrases=("cat: illegal option -- a",),
        cause="This is BSD `cat`, which has no `-A`",
        remedy="Use `cat -vet`.",
        tags=("macos", "cat"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_head",
        about=About.MACHINE,
        phrases=(
            "head: illegal line count --",
            "head: illegal byte count --",
        ),
        cause="This is BSD `head`, which takes only a positive count",
        remedy="Drop the last line with `sed '$d'`, or work out a positive count.",
        tags=("macos", "head"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_find",
        about=About.MACHINE,
        phrases=("find: -printf: unknown primary or operator",),
        cause="This is BSD `find`, which has no `-printf`",
        remedy="Use `-print`, or `-exec stat -f FORMAT`.",
        tags=("macos", "find"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_xargs",
        about=About.MACHINE,
        phrases=(
            "xargs: illegal option -- d",
            "xargs: invalid option -- d",
            "xargs: illegal option -- a",
            "xargs: invalid option -- a",
            "xargs: command line cannot be assembled, too long",
        ),
        cause="This is BSD `xargs`, which has no `-d` or `-a`, and limits `-I` to short arguments",
        remedy="Use `tr '\\n' '\\0' | xargs -0`, or a `while read` loop.",
        tags=("macos", "xargs"),
        certain=True,
    ),
    ErrorClass(
        name="no_timeout",
        about=About.MACHINE,
        phrases=(
            "command not found: timeout",
            ": timeout: command not found",
        ),
        cause="There is no `timeout` program here, as on macOS",
        remedy="Leave it out, and set the shell tool's own time limit.",
        tags=("macos", "timeout"),
        any_program=True,
        certain=True,
    ),
)
