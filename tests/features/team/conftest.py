from tests.support.product import twiceshy
from tests.support.team import alice, bruno, origin

__all__ = ["alice", "bruno", "origin", "twiceshy"]
