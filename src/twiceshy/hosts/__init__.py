"""The agent programs that twiceshy works with. A new one is a package and a line here."""

from twiceshy.hosts import (
    claude_code,
    codebuddy,
    codex,
    copilot,
    cursor,
    gemini,
    openclaw,
    opencode,
    qwen,
    workbuddy,
)
from twiceshy.hosts.base import Host

HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        claude_code.HOST,
        codex.HOST,
        gemini.HOST,
        copilot.HOST,
        opencode.HOST,
        openclaw.HOST,
        codebuddy.HOST,
        workbuddy.HOST,
        qwen.HOST,
        cursor.HOST,
    )
}
