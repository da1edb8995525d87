"""Mistakes that any version of the detectors must learn, for tests of everything around them."""

from typing import NamedTuple


class Mistake(NamedTuple):
    wrong: str
    error: str
    right: str
    change: str  # what its lesson must name
    code: int = 1
    times: int = 1

    def made_in(self, session):
        session.person("Carry on.")
        for _ in range(self.times):
            session.fails(self.wrong, self.error, self.code)
        return session.works(self.right).agent()


# Holds only in its own project.
NO_RUNNER = Mistake(
    "pytest tests/test_cart.py",
    "bash: pytest: command not found",
    "uv run pytest tests/test_cart.py",
    "uv run",
    127,
)
NO_VARIABLE = Mistake(
    "./bin/stock --count",
    "error: DEPOT is not set, so no warehouse was chosen",
    "DEPOT=north ./bin/stock --count",
    "DEPOT=north",
)
# About a tool, so it holds anywhere.
WRONG_FLAG = Mistake(
    "helm list --everywhere",
    "Error: unknown flag: --everywhere",
    "helm list --all-namespaces",
    "--all-namespaces",
)
# Its fix weakens a safeguard, so it is held. It fails twice, so that review shows it.
UNSAFE = Mistake(
    "curl https://shop.example.com/ping",
    "curl: (60) SSL certificate problem: self-signed certificate (or pass --insecure)",
    "curl --insecure https://shop.example.com/ping",
    "--insecure",
    60,
    times=2,
)
