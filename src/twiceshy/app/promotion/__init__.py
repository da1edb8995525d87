"""Lessons in instruction files."""
