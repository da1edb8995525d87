"""Telling what a person typed from the other text that Claude Code files under `user`."""

from twiceshy.hosts.claude_code.rows import Attachment, Block, Row, Source, texts
from twiceshy.hosts.markup import without_blocks, without_leading_blocks

# In older transcripts nothing but its opening words marks such text.
_NOT_TYPED = (
    "<bash-",
    "<command-",
    "<local-command-",
    "<session-start-hook",
    "<task-notification",
    "<teammate-message",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "Base directory for this skill",
    "Caveat: The messages below",
    "Implement the following plan:",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
)
_REJECTIONS = ("The user doesn't want to ", "Permission for this tool use was denied")
_NOTE = "the user said:\n"


def in_message(row: Row, content: str | list[Block]) -> str:
    if row.is_meta or row.prompt_source == "system" or not _is_human(row.origin):
        return ""
    if isinstance(content, str):
        return _typed([content])
    return _typed([text for block in content for text in texts(block.text)])


def in_attachment(attachment: Attachment) -> str:
    """Text typed while the agent was working."""
    if attachment.is_meta or attachment.command_mode not in (None, "prompt"):
        return ""
    return _typed(texts(attachment.prompt)) if _is_human(attachment.origin) else ""


def in_rejection(row: Row, result: Block) -> str:
    """The note that a person gave with their no."""
    if row.user_feedback:
        return row.user_feedback.strip()
    text = "\n".join(texts(result.content))
    if not text.startswith(_REJECTIONS):
        return ""
    note = text.partition(_NOTE)[2]
    note = note.partition("\n\nNote: The user's next message")[0]
    return without_blocks(note, "system-reminder").strip()


def _is_human(origin: Source | str | None) -> bool:
    return (origin.kind if isinstance(origin, Source) else origin) in (None, "human")


def _typed(parts: list[str]) -> str:
    kept = []
    for part in parts:
        text = without_blocks(part, "system-reminder").lstrip()
        if not text.startswith(_NOT_TYPED) and (text := without_leading_blocks(text)):
            kept.append(text)
    return "\n".join(kept)
