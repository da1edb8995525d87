"""The routes to a model. Only `learn --deep` takes one, and only once the user has chosen it."""
