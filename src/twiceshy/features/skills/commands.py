"""`skill`: listing and changing skills."""

from dataclasses import replace
from pathlib import Path

import click

from twiceshy.core import textfile
from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.text import counted, shorten
from twiceshy.engine.home import Home
from twiceshy.features.skills import (
    change_plans,
    extract_commands,
    installed,
    requests,
    retro_commands,
    text_patches,
)
from twiceshy.features.skills.change_plans import PATCH, REMOVE, SPLIT, Patch
from twiceshy.features.skills.requests import Request
from twiceshy.features.skills.text_patches import MOST_LINES
from twiceshy.hosts import HOSTS, skill_document
from twiceshy.hosts.skill_document import FILE_NAME
from twiceshy.terminal import helptext, options, output
from twiceshy.terminal.changing import Flags, with_flags
from twiceshy.terminal.options import edited

_reason = helptext.option(
    "--reason", default="", metavar="TEXT", help="Why, for the log.", zh="原因，会记入日志。"
)
_file = helptext.option(
    "--file",
    default=FILE_NAME,
    metavar="PATH",
    help="A support file in the skill's folder, instead of SKILL.md.",
    zh="改动技能文件夹中的某个辅助文件，而不是 SKILL.md。",
)


@helptext.group(
    example="twiceshy skill list",
    zh="从实际工作中提炼技能，并维护它们。\n每次改动都有版本号和原因，`twiceshy undo` 可以撤销。",
)
def skill() -> None:
    """Make skills from real work, and keep them up.

    Every change has a version and a reason, and `twiceshy undo` takes it back.
    """


skill.add_command(extract_commands.extract)
skill.add_command(extract_commands.new)
skill.add_command(retro_commands.retro)


@skill.command(
    name="list", example="twiceshy skill list --json", zh="列出你的宿主在这里会加载的技能。"
)
@options.as_json
def list_skills(as_json: bool) -> None:
    """List the skills that your hosts load here."""
    found = installed.listing(Home.find(), Path.cwd())
    if as_json:
        return output.print_json(found)
    if not found:
        output.say(tr("No skills are installed.", "还没有安装任何技能。"))
    for one in found:
        output.say(_about(one), lead=output.styled(one["name"], fg="cyan") + "  ", dim=True)
        output.say(shorten(one["description"], 96), indent=2)
        output.say(retro_commands.use_in_words(one["use"]), indent=2, dim=True)
    return None


def _about(one: output.Json) -> str:
    lines = tr(counted(one["lines"], "line"), f"{one['lines']:,} 行")
    parts = [
        one["version"],
        one["generated"] and tr("generated", "自动生成"),
        one["project"] and tr("this project", "本项目"),
        tr(", ", "、").join(HOSTS[name].title for name in one["hosts"]),
        one["lines"] > MOST_LINES and lines,
    ]
    return tr("; ", "；").join(filter(None, parts))


@skill.command(
    example='twiceshy skill patch deploy --pitfall "Run the migrations first."',
    zh="对技能作一处小改动。\nNAME 是技能的名字或它的文件夹。",
)
@click.argument("name")
@helptext.option(
    "--pitfall", default="", metavar="TEXT", help="Add this pitfall.", zh="添加这条注意事项。"
)
@helptext.option(
    "--old",
    default="",
    metavar="TEXT",
    help="The text to replace. It must stand there once.",
    zh="要替换的文字，必须只出现一次。",
)
@helptext.option(
    "--new",
    metavar="TEXT",
    help="What replaces it. Without --old, it goes at the end.",
    zh="替换成的文字。不带 --old 时追加到末尾。",
)
@helptext.option(
    "--split",
    is_flag=True,
    help=f"Move long sections to references/, down to {MOST_LINES} lines.",
    zh=f"把较长的章节移到 references/，直到不超过 {MOST_LINES} 行。",
)
@_file
@_reason
@with_flags
def patch(
    name: str,
    pitfall: str,
    old: str,
    new: str | None,
    split: bool,
    file: str,
    reason: str,
    flags: Flags,
) -> None:
    """Make one small change to a skill.

    NAME is the skill's name or its folder.
    """
    if sum([bool(pitfall.strip()), new is not None, split]) != 1 or (old and new is None):
        raise UsageError(
            tr(
                "Give one of --pitfall, --split, or --new (with --old, to replace).",
                "请给出 --pitfall、--split 或 --new（替换时再加 --old）其中之一。",
            )
        )
    usual = Wording("a new pitfall", "新的注意事项") if pitfall else Wording("a patch", "一处修补")
    why = Wording(reason) or (requests.TOO_LONG if split else usual)
    found = requests.find(Home.find(), name, Path.cwd())
    wanted = Patch(pitfall.strip(), old, new or "", file)
    _submit(Request(SPLIT if split else PATCH, found, why, wanted), flags)


@skill.command(
    example="twiceshy skill edit deploy --reason 'staging has moved'",
    zh="在编辑器中修改技能，并同步到它的每个副本。",
)
@click.argument("name")
@_file
@helptext.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Take the new text from this file.",
    zh="从这个文件读取新内容。",
)
@_reason
@with_flags
def edit(name: str, file: str, source: Path | None, reason: str, flags: Flags) -> None:
    """Change a skill in your editor, and every copy of it alike."""
    found = requests.find(Home.find(), name, Path.cwd())
    before = change_plans.read(found, file)
    if source:
        data = textfile.read_bytes(source, skill_document.MAX_BYTES) or b""
        after = textfile.decode(data, source)[0].replace("\r\n", "\n")
    else:
        after = edited(before, "twiceshy skill edit NAME --from FILE", Path(file).suffix)
    old, new = text_patches.difference(before, after)
    why = Wording(reason) or Wording("edited by hand", "手动编辑")
    request = Request(PATCH, found, why, Patch("", old, new, file))
    _submit(request, flags if source else replace(flags, yes=True))


@skill.command(
    example="twiceshy skill remove deploy --dry-run", zh="从每个宿主中移除一个技能及其辅助文件。"
)
@click.argument("name")
@_reason
@with_flags
def remove(name: str, reason: str, flags: Flags) -> None:
    """Remove a skill and its support files, from every host."""
    why = Wording(reason) or Wording("no longer wanted", "不再需要")
    request = Request(REMOVE, requests.find(Home.find(), name, Path.cwd()), why)
    _submit(request, flags)


def _submit(request: Request, flags: Flags) -> None:
    done = flags.run(
        requests.operation_for(request, Home.find().load_config().config),
        lambda plan: extract_commands.show_change(plan.work[1], flags),
        tr("Go ahead?", "继续吗？"),
        if_empty=tr("There is nothing to change.", "没有需要改动的内容。"),
    )
    if not done:
        return
    name, version = done.plan.work[1].name, done.plan.work[1].version
    line = tr(f"{name} is now at version {version}.", f"{name} 现在是 {version} 版。")
    if request.action == REMOVE:
        line = tr(f"Removed {name}.", f"已移除 {name}。")
    output.say(line + tr(" `twiceshy undo` takes it back.", "`twiceshy undo` 可以撤销。"))
    for id in done.report["waits"]:
        output.say(
            tr(
                f"It is over {MOST_LINES} lines, so a split waits in `twiceshy review` ({id}).",
                f"它超过了 {MOST_LINES} 行，拆分的提议已放入 `twiceshy review`（{id}）。",
            )
        )
