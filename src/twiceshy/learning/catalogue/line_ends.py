"""A script with Windows line ends, run by a Unix shell."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="crlf_script",
        about=About.PROJECT,
        phrases=(
            "$'\\r': command not found",
            "$'\\r': 未找到命令",
            "^m: bad interpreter",
            "bad interpreter: *^m",
            "env: *\\r': no such file or directory",
            "env: *\\r: no such file or directory",
            "syntax error near unexpected token '$'*\\r''",
        ),
        cause=Wording(
            "The script has CRLF line ends, which the shell reads as part of each line",
            "脚本的换行符是 CRLF，shell 会把它当成每行内容的一部分",
        ),
        remedy=Wording("Convert it to LF line ends.", "把换行符转成 LF。"),
        tags=("windows", "line-ends"),
        any_program=True,
    ),
)
