"""The routes to a model. None is taken until the user has chosen one."""
