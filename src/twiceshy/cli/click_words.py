"""Chinese translations of click's built-in messages.

gettext would need a compiled catalogue, and a LANGUAGE variable that child processes inherit. So
click's modules are given these two functions in place of gettext's.
"""

from click import core, exceptions, parser, termui, types

from twiceshy.core.language import tr

# Keyed by click's English text (the singular, if it has a plural). Some keys vary by release.
_IN_CHINESE = {
    "Aborted!": "已中止。",
    "Commands": "命令",
    "Options": "选项",
    "Error: {message}": "错误：{message}",
    "Error: invalid input": "错误：请输入 y 或 n。",
    "Try '{command} {option}' for help.": "运行 `{command} {option}` 查看帮助。",
    "Missing command.": "缺少命令。",
    "Missing argument": "缺少参数",
    "Missing option": "缺少选项",
    "Choose from:\n\t{choices}": "可选的值：\n\t{choices}",
    "No such command {name!r}.": "没有 {name!r} 这个命令。",
    "No such option {name!r}.": "没有 {name!r} 这个选项。",
    "No such option: {name}": "没有 {name} 这个选项。",
    "Did you mean {possibility}?": "你是想用 {possibilities} 吗？",
    "Got unexpected extra argument ({args})": "有多余的参数：{args}",
    "Option {name!r} does not take a value.": "选项 {name!r} 不能带值。",
    "Option {name!r} requires an argument.": "选项 {name!r} 后面需要 {nargs} 个值。",
    "Invalid value for {param_hint}: {message}": "{param_hint} 的值无效：{message}",
    "{value!r} is not {choice}.": "{value!r} 不在可选的值中：{choices}。",
    "{value!r} does not match the format {format}.": "{value!r} 不符合格式 {formats}。",
    "{value!r} is not a valid {number_type}.": "{value!r} 不是这里需要的数字。",
    "{value} is not in the range {range}.": "{value} 不在 {range} 的范围内。",
    "{name} {filename!r} does not exist.": "{filename!r} 不存在。",
    "{name} {filename!r} is a file.": "{filename!r} 是文件，不是文件夹。",
    "{name} {filename!r} is a directory.": "{filename!r} 是文件夹，不是文件。",
    "{name} {filename!r} is not readable.": "无法读取 {filename!r}。",
}


def install() -> None:
    for module in (core, exceptions, parser, termui, types):
        vars(module).update(_=_gettext, ngettext=_ngettext)


def _gettext(text: str) -> str:
    return tr(text, _IN_CHINESE.get(text, text))


def _ngettext(one: str, many: str, number: int) -> str:
    text = one if number == 1 else many
    return tr(text, _IN_CHINESE.get(one, text))
