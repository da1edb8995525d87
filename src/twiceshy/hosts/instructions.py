"""Which instruction files a host loads, as plain data that `hook.instructions` can follow."""

from dataclasses import dataclass, field

BEHAVIOUR, WORKFLOW, FACT, TOOL_TRAP = "behaviour", "workflow", "fact", "tool trap"


@dataclass(frozen=True, kw_only=True)
class Instructions:
    # In the host's own folder. The first that is not empty is loaded. `~/` is the home folder.
    user_files: tuple[str, ...]
    # In each folder down to where the session starts. A file of one rank hides the later ranks.
    ranks: tuple[tuple[str, ...], ...]
    hides_across_folders: bool = False
    empty_file_hides: bool = False
    # It falls back on another host's files. Hiding those matters only to users of this host.
    borrows: bool = False
    reads_above_repository: bool = False
    # Every Markdown file in these is loaded, and hides nothing.
    user_rules: str = ""
    project_rules: str = ""
    cap: int = 0  # bytes of the project's files together, after which the rest is cut; 0 is none
    longest_file: int = 0  # in characters; a longer one is left out whole
    has_excludes: bool = False  # `claudeMdExcludes`, in the user's or the project's settings
    follows_imports: bool = False  # `@file`
    drops_comments: bool = False
    reaches_every_subagent: bool = True
    # For a host that loads the files of an agent's own folder, wherever the agent works.
    workspaces: tuple[str, ...] = ()  # real paths, the usual one first
    workspace_files: tuple[str, ...] = ()
    by_subject: dict[str, str] = field(default_factory=dict)  # which of them takes a lesson
    file_cap: int = 0  # characters of each; `cap` then counts characters too
    # What we may create, best first. Any other file is written only if the user has made it.
    new_user_files: tuple[str, ...]
    new_project_files: tuple[str, ...]
