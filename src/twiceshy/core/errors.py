"""The failures that a user can do something about."""


class TwiceshyError(Exception):
    """The work could not be done. The message names the cause and the next step."""


class UsageError(TwiceshyError):
    """The request itself is wrong: an unknown id, key or value."""
