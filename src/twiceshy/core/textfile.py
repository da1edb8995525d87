"""Reading a text file that a person keeps, so that it can be written back byte for byte."""

import codecs
import re
import stat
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
        raise TwiceshyError(
            tr(
                f"{path} is larger than {limit // 1024} KB. Shorten it, then try again.",
                f"{path} 超过了 {limit // 1024} KB。请缩短后重试。",
            )
        )
    return data


def decode(data: bytes, path: Path) -> tuple[str, Encoding]:
    """A legacy encoding is refused: a wrong guess at it would garble the file on the way back."""
    marked = (Encoding(codec, mark) for mark, codec in _MARKS.items() if data.startswith(mark))
    encoding = next(marked, Encoding())
    body = data[len(encoding.mark) :]
    try:
        text = body.decode(encoding.codec)
    except UnicodeDecodeError as error:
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


def line_end(text: str) -> str:
    """The line end that new lines in this text should have."""
    first = LINE_END.search(text)
    return first[0] if first else "\n"


def line_number(text: str, offset: int) -> int:
    return len(LINE_END.findall(text, 0, offset)) + 1


def line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1
