"""The JavaScript plugin of a host that runs no hook commands itself.

It is `plugin.js` here, which defines `ask` and `safely`, then the host's own, which uses them.
"""

import json
from importlib import resources

from twiceshy.hosts.install_parts import InstallTarget

COMMENT = ("// ", "")  # for `OwnFile.comment`


def text(site: InstallTarget, package: str) -> str:
    """Return the plugin's source: the shared `plugin.js`, then the host's own from `package`."""
    shared, own = (
        resources.files(one).joinpath("plugin.js").read_text("utf-8")
        for one in (__package__, package)
    )
    return f"{shared.replace('__HOOK__', json.dumps(site.hook_arguments()))}\n{own}"
