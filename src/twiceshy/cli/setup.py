"""`init` and `uninstall`."""

import click

from twiceshy.app import launcher, setup, sources
from twiceshy.app.home import Home
from twiceshy.app.setup import Plan
from twiceshy.cli import helptext, learn, options, output
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.text import listed
from twiceshy.hosts import HOSTS

_host = helptext.option(
    "--host",
    "names",
    type=click.Choice(list(HOSTS)),
    multiple=True,
    help="Only this host.",
    zh="只处理这个宿主。",
)


@helptext.command(
    example="twiceshy init --host codex --yes",
    zh="安装钩子，并从智能体的历史记录中学习。\n再次运行不会改动已经就绪的部分。",
)
@_host
@helptext.option(
    "--no-history",
    is_flag=True,
    help="Do not read the transcripts that exist now.",
    zh="不读取现有的会话记录。",
)
@options.dry_run
@options.yes
def init(names: tuple[str, ...], no_history: bool, dry_run: bool, yes: bool) -> None:
    """Install the hooks, and learn from your agents' history.

    Running it again changes nothing that is already in place.
    """
    home, hosts = Home.find(), setup.chosen_hosts(names)
    if not hosts:
        titles = listed([host.title for host in HOSTS.values()])
        output.say(
            tr(
                f"No agent was found (looked for {titles}). Run `twiceshy init` once you have one.",
                f"没有找到智能体（已查找 {titles}）。装好之后，请再运行 `twiceshy init`。",
            )
        )
        return
    plan = setup.plan_install(home, hosts)
    for host, edit in plan.edits:
        file = output.short_path(edit.path)
        name, number = host.title, len(host.hook_events)
        to_do = tr(
            f"{name}: add {number} hooks to {file}", f"{name}：向 {file} 添加 {number} 个钩子"
        )
        done = tr(f"{name}: the hooks are already in {file}", f"{name}：钩子已在 {file} 中")
        output.say(to_do if edit.changes else done)
    if plan.changes:
        script = output.short_path(launcher.path(home))
        output.say(
            tr(
                f"Each runs {script}. Your own settings stay as they are, "
                "and `twiceshy uninstall` takes ours out again.",
                f"每个钩子都会运行 {script}。你自己的设置保持不变，"
                "`twiceshy uninstall` 可以移除这些钩子。",
            )
        )
    if not _go_ahead(plan, dry_run=dry_run, yes=yes):
        return
    setup.install(home, plan)
    if not no_history:
        output.say()
        learn.print_report(learn.run(sources.history_of(hosts)))
    if steps := setup.left_to_do(plan):
        output.say()
        output.heading(tr("Left for you to do", "还需要你来做"))
        for step in steps:
            output.say(step, lead="- ", indent=2)
    _raise_problems(plan)


@helptext.command(example="twiceshy uninstall --yes", zh="移除钩子。你的经验会保留。")
@_host
@options.dry_run
@options.yes
def uninstall(names: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Take the hooks out again. Your lessons are kept."""
    home = Home.find()
    plan = setup.plan_uninstall(home, names)
    for host, edit in plan.edits:
        if edit.changes:
            output.say(
                tr(
                    f"{host.title}: remove our hooks from {output.short_path(edit.path)}",
                    f"{host.title}：从 {output.short_path(edit.path)} 移除 twiceshy 的钩子",
                )
            )
    if not plan.changes and not plan.problems:
        output.say(tr("No twiceshy hooks are installed.", "没有安装 twiceshy 的钩子。"))
    if not _go_ahead(plan, dry_run=dry_run, yes=yes):
        return
    setup.uninstall(home, plan)
    if plan.changes:
        output.say(
            tr(
                f"Done. Your lessons are still in {output.short_path(home.folder)}.",
                f"已完成。你的经验仍保存在 {output.short_path(home.folder)} 中。",
            )
        )
    _raise_problems(plan)


def _go_ahead(plan: Plan, *, dry_run: bool, yes: bool) -> bool:
    if dry_run:
        for _, edit in plan.edits:
            if edit.changes:
                click.echo(f"\n{edit.diff()}")
    if dry_run or not plan.edits:
        _raise_problems(plan)
        return False
    options.confirm(tr("Go ahead?", "继续吗？"), yes=yes or not plan.changes)
    return True


def _raise_problems(plan: Plan) -> None:
    if plan.problems:
        raise TwiceshyError("\n".join(plan.problems))
