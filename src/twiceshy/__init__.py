"""Coding agents learn from their mistakes.

The names in `__all__` are the whole public API; every module is private. Nothing is imported
until it is asked for, because the hook loads this file on every tool call.
"""

__all__ = ["TwiceshyError", "learn", "recall", "record", "remember", "search"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.api import TwiceshyError, learn, recall, record, remember, search


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("twiceshy")
    if name in __all__:
        from twiceshy import api

        return getattr(api, name)
    raise AttributeError(f"module 'twiceshy' has no attribute {name!r}")
