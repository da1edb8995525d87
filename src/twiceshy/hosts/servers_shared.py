"""A project's `.mcp.json`, which several hosts read. One entry of ours serves them all."""

from dataclasses import dataclass
from pathlib import Path

from twiceshy.files.editor import Edit
from twiceshy.hosts.install_parts import SERVER_NAME, InstallTarget
from twiceshy.hosts.neighbours import settings_in
from twiceshy.hosts.servers import NAME, ServerEntry, Standing


@dataclass(frozen=True, kw_only=True)
class SharedServerEntry(ServerEntry):
    """The entry names the first host that was set up, and stays until the last is taken out."""

    project_file: str = ".mcp.json"
    route: tuple[str, ...] = ("mcpServers",)
    hidden_file: str = ""  # that the host reads only while the project has no `.mcp.json`

    def file(self, site: InstallTarget) -> Path:
        usual = super().file(site)
        if site.project and self.hidden_file and not usual.exists():
            return other if (other := site.project / self.hidden_file).exists() else usual
        return usual

    def plan_install(self, site: InstallTarget) -> Edit:
        return self._read(site) if self._is_anothers(site) else super().plan_install(site)

    def standing(self, site: InstallTarget) -> Standing:
        return Standing.REGISTERED if self._is_anothers(site) else super().standing(site)

    def _is_anothers(self, site: InstallTarget) -> bool:
        servers = settings_in(self.file(site)).get(self.route[0]) if site.project else None
        match servers.get(NAME) if isinstance(servers, dict) else None:
            case {"command": "git", "args": [alias, host]}:
                return bool(alias == SERVER_NAME and host != site.host.name)
        return False
