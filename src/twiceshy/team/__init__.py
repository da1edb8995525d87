"""Sharing lessons through a git repository."""
