"""A script with Windows line ends, run by a Unix shell."""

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
        cause="The script has CRLF line ends, which the shell reads as part of each line",
        remedy="Convert it to LF line ends.",
        tags=("windows", "line-ends"),
        any_program=True,
    ),
)
