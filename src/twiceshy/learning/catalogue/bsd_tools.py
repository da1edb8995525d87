"""GNU habits that fail with the BSD tools of macOS, and the reverse."""

from twiceshy.core.language import Wording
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
        cause=Wording(
            "This is BSD `sed`, which differs from GNU's", "这里是 BSD `sed`，与 GNU 版不同"
        ),
        remedy=Wording(
            "Edit in place with `sed -i '' ...`; for GNU-only scripts (one-line `a`, `i`, `c` or "
            "blocks), use `perl` or `awk`.",
            "原地编辑用 `sed -i '' ...`；"
            "GNU 专有写法（单行的 `a`、`i`、`c` 或命令块）改用 `perl` 或 `awk`。",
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
        cause=Wording(
            "This is GNU `sed`, which took the script for a file name",
            "这里是 GNU `sed`，它把脚本当成了文件名",
        ),
        remedy=Wording(
            "Write `sed -i` with no `''` after it, and put `-e` before each script when there are "
            "several.",
            "`sed -i` 后面不要跟 `''`；有多段脚本时，每段前加 `-e`。",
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
        cause=Wording("This `grep` has no `-P`", "这里的 `grep` 没有 `-P`"),
        remedy=Wording(
            "Use `grep -E`, or `perl -ne` for look-arounds and `\\K`.",
            r"用 `grep -E`；需要环视或 `\K` 时用 `perl -ne`。",
        ),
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
        cause=Wording(
            "This is BSD `date`, which has no `-d` and no long options",
            "这里是 BSD `date`，没有 `-d` 和长选项",
        ),
        remedy=Wording(
            "Use `date -v-1d` for offsets, `date -r SECONDS` for timestamps and `date -j -f "
            "FORMAT` to parse.",
            "偏移用 `date -v-1d`，时间戳用 `date -r SECONDS`，解析用 `date -j -f FORMAT`。",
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
        cause=Wording(
            "This is BSD `stat`, which has no `-c` and no long options",
            "这里是 BSD `stat`，没有 `-c` 和长选项",
        ),
        remedy=Wording(
            "Use `stat -f`, with `%z` for size and `%m` for modification time.",
            "用 `stat -f`，`%z` 是大小，`%m` 是修改时间。",
        ),
        tags=("macos", "stat"),
        certain=True,
    ),
    ErrorClass(
        name="gnu_stat",
        about=About.MACHINE,
        phrases=("stat: cannot read file system information for '%",),
        cause=Wording(
            "This is GNU `stat`, whose `-f` takes no format",
            "这里是 GNU `stat`，它的 `-f` 不接受格式串",
        ),
        remedy=Wording(
            "Use `stat -c`, with `%s` for size and `%Y` for modification time.",
            "用 `stat -c`，`%s` 是大小，`%Y` 是修改时间。",
        ),
        tags=("linux", "stat"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_cat",
        about=About.MACHINE,
        phrases=("cat: illegal option -- a",),
        cause=Wording("This is BSD `cat`, which has no `-A`", "这里是 BSD `cat`，没有 `-A`"),
        remedy=Wording("Use `cat -vet`.", "用 `cat -vet`。"),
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
        cause=Wording(
            "This is BSD `head`, which takes only a positive count",
            "这里是 BSD `head`，数量只能是正数",
        ),
        remedy=Wording(
            "Drop the last line with `sed '$d'`, or work out a positive count.",
            "用 `sed '$d'` 去掉最后一行，或先算出正的数量。",
        ),
        tags=("macos", "head"),
        certain=True,
    ),
    ErrorClass(
        name="bsd_find",
        about=About.MACHINE,
        phrases=("find: -printf: unknown primary or operator",),
        cause=Wording(
            "This is BSD `find`, which has no `-printf`", "这里是 BSD `find`，没有 `-printf`"
        ),
        remedy=Wording(
            "Use `-print`, or `-exec stat -f FORMAT`.", "用 `-print` 或 `-exec stat -f FORMAT`。"
        ),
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
        cause=Wording(
            "This is BSD `xargs`, which has no `-d` or `-a`, and limits `-I` to short arguments",
            "这里是 BSD `xargs`，没有 `-d` 和 `-a`，`-I` 也只能处理短参数",
        ),
        remedy=Wording(
            "Use `tr '\\n' '\\0' | xargs -0`, or a `while read` loop.",
            r"用 `tr '\n' '\0' | xargs -0` 或 `while read` 循环。",
        ),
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
        cause=Wording(
            "There is no `timeout` program here, as on macOS",
            "这里没有 `timeout` 程序（macOS 即如此）",
        ),
        remedy=Wording(
            "Leave it out, and set the shell tool's own time limit.",
            "去掉它，改设 shell 工具自己的超时时间。",
        ),
        tags=("macos", "timeout"),
        any_program=True,
        certain=True,
    ),
)
