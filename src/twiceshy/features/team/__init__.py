"""Sharing lessons and skills with a team, through a git repository."""
