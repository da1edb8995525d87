"""Keeping Markdown layouts and the store in step, in both directions."""
