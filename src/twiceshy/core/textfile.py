"""Reading a text file that a person keeps, so that it can be written back byte for byte."""

import codecs
import re
import stat
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from twiceshy.core.errors import TwiceshyError, reason
from twiceshy.core.language import tr

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
LINE_END = re.compile(r"\r\n|\n|\r")
_EVERYDAY = re.compile(rb"[\xa1-\xa3\xa9\xb0-\xd7][\xa1-\xfe]")  # GB2312: signs, and first level
_CHINESE = re.compile("[\u4e00-\u9fff]{2}")


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def read_bytes(path: Path, limit: int) -> bytes | None:
    """The file's bytes, or None where there is no file."""
    try:
        # Opening a pipe or a device could wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise TwiceshyError(
                tr(
                    f"{path} is not a regular file. Move it away, then try again.",
                    f"{path} 不是普通文件。请把它移走后重试。",
                )
            )
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise TwiceshyError(
            tr(
                f"{path} cannot be read: {error.strerror}. Check the file and its permissions.",
                f"无法读取 {path}：{reason(error)}。请检查这个文件及其权限。",
            )
        ) from error
    if len(data) > limit:
        size = f"{limit >> 10} KB" if limit % 2**20 else f"{limit >> 20} MB"
        raise TwiceshyError(
            tr(
                f"{path} is larger than {size}. Shorten it, then try again.",
                f"{path} 超过了 {size}。请缩短后重试。",
            )
        )
    return data


def decode(data: bytes, path: Path, *, or_chinese: bool = False) -> tuple[str, Encoding]:
    """`or_chinese` allows GB18030 too. It is not for a file that a host reads, as UTF-8."""
    marked = (Encoding(codec, mark) for mark, codec in _MARKS.items() if data.startswith(mark))
    encoding = next(marked, Encoding())
    body = data[len(encoding.mark) :]
    try:
        text = body.decode(encoding.codec)
    except UnicodeDecodeError as error:
        if or_chinese and not encoding.mark and _is_gb18030(data):
            return data.decode("gb18030"), Encoding("gb18030")
        text = body[: error.start].decode(encoding.codec) + "\0"
    if "\0" in text:
        line = line_number(text, text.index("\0"))
        raise TwiceshyError(
            tr(
                f"{path}, line {line}: this is not UTF-8 text. "
                "Save the file as UTF-8, then try again.",
                f"{path}，第 {line} 行：这不是 UTF-8 文本。请把文件另存为 UTF-8 后重试。",
            )
        )
    return text, encoding


def _is_gb18030(data: bytes) -> bool:
    """Nearly any bytes decode as that, so they must also read as everyday Chinese."""
    try:
        text = data.decode("gb18030")
    except UnicodeDecodeError:
        return False
    if "\0" in text or text.encode("gb18030") != data or _has_utf8(data):
        return False
    codes = Counter[bytes]()
    for character, times in Counter(text).items():
        if len(code := character.encode("gb18030")) == 2:
            codes[code] = times
    everyday = sum(times for code, times in codes.items() if _EVERYDAY.match(code))
    # Korean has the same form, and never reaches the rows where half of Chinese is.
    may_be_korean = len(codes) > 12 and not any(0xC9 <= code[0] <= 0xD7 for code in codes)
    return everyday > 0.8 * codes.total() and not may_be_korean


def _has_utf8(data: bytes) -> bool:
    """Is it UTF-8 with stray bytes, or has someone added a line of Chinese in UTF-8?"""
    text = data.decode(errors="replace")
    stray, other = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
    lines = (line for line in text.splitlines() if "\ufffd" not in line)
    return 2 * stray < other or any(map(_CHINESE.search, lines))


def line_end(text: str) -> str:
    """The line end that new lines in this text should have."""
    first = LINE_END.search(text)
    return first[0] if first else "\n"


def line_number(text: str, offset: int) -> int:
    return len(LINE_END.findall(text, 0, offset)) + 1


def line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1
