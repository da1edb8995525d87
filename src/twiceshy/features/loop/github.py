"""GitHub, through the user's own `gh`. Nothing here merges, closes or edits."""

import contextlib
import os
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.loop import programs
from twiceshy.features.loop.origin import Origin

SECONDS = 60
TOKEN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_DECORATING = ("CLICOLOR_FORCE", "GH_FORCE_TTY")
_T = TypeVar("_T")


class PullRequest(msgspec.Struct, rename="camel"):
    url: str
    state: str  # OPEN, MERGED or CLOSED
    is_cross_repository: bool


class _Repository(msgspec.Struct, rename="camel"):
    is_private: bool


@dataclass(frozen=True)
class GitHub:
    host: str
    path: str

    @property
    def name(self) -> str:
        return f"{self.host}/{self.path}"

    def is_signed_in(self) -> bool:
        """Return whether `gh` is signed in without token variables, which a scheduler lacks."""
        return not _gh("auth", "status", "--hostname", self.host, without=TOKEN_VARIABLES).status

    def is_private(self) -> bool:
        return self._json(_Repository, "repo", "view", self.name, "--json=isPrivate").is_private

    def pull_request(self, branch: str) -> PullRequest | None:
        """Return the branch's newest pull request, ignoring forks, which can use the same name."""
        fields = "--json=url,state,isCrossRepository"
        which = (f"--repo={self.name}", f"--head={branch}", "--state=all")
        found = self._json(list[PullRequest], "pr", "list", *which, fields)
        return next((one for one in found if not one.is_cross_repository), None)

    def open(self, branch: str, base: str, message: str) -> str:
        title, _, body = message.partition("\n")
        which = (f"--repo={self.name}", f"--head={branch}", f"--base={base}")
        done = _gh("pr", "create", *which, f"--title={title}", "--body-file=-", given=body.strip())
        return done.checked(self._advice()).strip().rpartition("\n")[2]

    def _json(self, kind: type[_T], *arguments: str) -> _T:
        printed = _gh(*arguments).checked(self._advice())
        try:
            return msgspec.json.decode(printed.encode(errors="replace"), type=kind)
        except msgspec.DecodeError:
            command = " ".join(["gh", *arguments[:2]])
            raise TwiceshyError(
                tr(
                    f"`{command}` gave an answer that cannot be read. Update `gh`.",
                    f"无法读懂 `{command}` 的回答。请更新 `gh`。",
                )
            ) from None

    def _advice(self) -> str:
        command = f"`gh auth status --hostname {self.host}`"
        return tr(f"Check the network, and {command}.", f"请检查网络，并运行 {command}。")


def of(origin: Origin) -> GitHub | None:
    """Return the GitHub repository for this origin, or None if it is not on GitHub."""
    if not (host := origin.host()):
        return None
    is_known = "github" in host.split(".") or host == os.environ.get("GH_HOST")
    with contextlib.suppress(TwiceshyError):
        is_known = is_known or bool(_gh("config", "get", "--host", host, "user").checked().strip())
    return GitHub(host, origin.path) if is_known else None


def _gh(*arguments: str, given: str = "", without: tuple[str, ...] = ()) -> programs.Done:
    kept = {name: value for name, value in os.environ.items() if name not in without + _DECORATING}
    return programs.run(["gh", *arguments], seconds=SECONDS, given=given, variables=kept | _QUIET)
