"""Telling what a person typed from the other text that Codex files as the user's."""

from twiceshy.hosts.codex import rows
from twiceshy.hosts.codex.requests import SHELL_TOOLS, requests_in, script_of
from twiceshy.hosts.codex.rows import Payload
from twiceshy.hosts.markup import without_wrapping

# The editor extensions and the app put open files and selections above this heading.
_REQUEST_HEADINGS = ("## My request for Codex:", "## My request:")
_NOT_TYPED = (
    "<heartbeat>",
    "<skill>",
    "A previous agent produced the plan below",
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "PLEASE IMPLEMENT THIS PLAN:",
)


def typed(said: Payload) -> str:
    text = "\n".join(rows.texts(said.content if said.type == "UserMessage" else said.message))
    text = text.lstrip()
    if text.startswith("Automation: ") and "\nAutomation ID: " in text:
        return ""
    text = without_wrapping(text)
    if text.startswith("# "):
        for heading in _REQUEST_HEADINGS:
            text = text.rpartition(heading)[2].lstrip()
    return "" if text.startswith(_NOT_TYPED) else text


def skill_file(line: bytes, said: Payload) -> str:
    """Return the file of the skill whose text this message holds, or "" if it holds none.

    Codex adds such a message when the user names a skill.
    """
    if line.find(b'"<skill>', 0, 600) < 0:
        return ""
    return rows.text(said.content).partition("<path>")[2].partition("</path>")[0].strip()


def rejected_command(payload: Payload, cwd: str) -> str:
    """Return the command that the user rejected, from a call's row or a declined command's.

    A code cell with several commands gives "", since it is unclear which one was meant.
    """
    if command := (payload.item or payload).command:
        return script_of(command, None, cwd)[0]
    asked = [request for request in requests_in(payload) if request.tool in SHELL_TOOLS]
    return asked[0].script(cwd)[0] if len(asked) == 1 else ""
