"""WorkBuddy, which runs CodeBuddy's engine."""

from twiceshy.hook.dialects.codebuddy import translated as understood
from twiceshy.hook.wire import denial, encode

__all__ = ["denial", "encode", "understood"]
