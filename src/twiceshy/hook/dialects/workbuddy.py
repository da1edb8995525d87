"""WorkBuddy, which runs CodeBuddy's engine."""

from twiceshy.hook.dialects.codebuddy import denial, encode
from twiceshy.hook.dialects.codebuddy import translated as understood

__all__ = ["denial", "encode", "understood"]
