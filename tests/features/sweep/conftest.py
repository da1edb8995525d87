from tests.support.endpoint import doubt, endpoint
from tests.support.product import blog, host, shop, twiceshy

__all__ = ["blog", "doubt", "endpoint", "host", "shop", "twiceshy"]
