"""The instruction files that Claude Code loads."""

from pathlib import Path

from twiceshy.hosts.instructions import Instructions


def described(_folder: Path) -> Instructions:
    return Instructions(
        user_files=("CLAUDE.md",),
        ranks=(
            ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
            ("AGENTS.md", ".claude/AGENTS.md"),
        ),
        hides_across_folders=True,
        reads_above_repository=True,
        user_rules="rules",
        project_rules=".claude/rules",
        has_excludes=True,
        follows_imports=True,
        drops_comments=True,
        reaches_every_subagent=False,  # Explore and Plan go without
        new_user_files=("rules/twiceshy.md",),
        # Never a CLAUDE file, which would also hide an AGENTS.md that the project gets later.
        new_project_files=(
            ".claude/rules/twiceshy.md",
            ".claude/rules/twiceshy.local.md",
            "AGENTS.md",
        ),
    )
