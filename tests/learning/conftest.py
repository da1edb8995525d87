from tests.support.history import history

__all__ = ["history"]
