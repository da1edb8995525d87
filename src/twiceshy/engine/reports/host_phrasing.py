"""A host's installation and hook status, in plain words."""

from twiceshy.core.language import tr
from twiceshy.core.text import counted
from twiceshy.engine.reports.phrasing import when
from twiceshy.engine.reports.views import Json
from twiceshy.hosts import HOSTS


def worth_showing(hosts: list[Json]) -> list[Json]:
    return [one for one in hosts if one["present"] or one["installed"] or one["events"]]


def health(host: Json) -> str:
    return ("working" if host["last_hook"] else "waiting") if host["installed"] else "off"


def summary(hosts: list[Json]) -> str:
    """Say in one line which of these hosts run the hooks."""
    latest = max((one["last_hook"] or "" for one in hosts if one["installed"]), default="")
    titles: dict[str, list[str]] = {}
    for host in sorted(hosts, key=lambda one: health(one) != "working"):
        if host["installed"] or host["present"]:
            how = _hooks(host | {"last_hook": host["last_hook"] and latest})
            titles.setdefault(how, []).append(host["title"])
    groups = (tr(", ", "、").join(some) + tr(": ", "：") + how for how, some in titles.items())
    return tr("; ", "；").join(groups) or tr("none found on this machine", "本机没有找到")


def state(host: Json) -> str:
    parts = [_hooks(host)]
    if host["mcp"] == "registered":
        parts.append(tr("MCP server registered", "已注册 MCP 服务器"))
    elif host["mcp"] == "disabled":
        parts.append(tr("MCP server switched off in its settings", "MCP 服务器已在其设置中关闭"))
    if read := host["transcripts"]:
        parts.append(tr(f"{counted(read, 'transcript')} read", f"已读取 {read:,} 份会话记录"))
    if skipped := host["skipped_lines"]:
        parts.append(tr(f"{counted(skipped, 'line')} skipped", f"跳过了 {skipped:,} 行"))
    text = tr("; ", "；").join(parts)
    if host["installed"] and not host["last_hook"]:
        step = HOSTS[host["name"]].after_install
        return tr(f"{text}. {step}", f"{text}。{step}")
    return text


def _hooks(host: Json) -> str:
    if not host["installed"] and not host["present"]:
        return tr("not on this machine", "本机没有安装")
    if not host["installed"]:
        return tr("no hooks yet (`twiceshy init`)", "还没有安装钩子（`twiceshy init`）")
    if not host["last_hook"]:
        return tr("hooks installed, but not seen running yet", "钩子已安装，但还没见到它运行")
    at = when(host["last_hook"])
    return tr(f"hooks last ran {at}", f"钩子上次运行于 {at}")
