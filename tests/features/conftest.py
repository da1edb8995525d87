from tests.support.history import history
from tests.support.product import blog, host, shop, twiceshy

__all__ = ["blog", "history", "host", "shop", "twiceshy"]
