"""Keeping the store small and sound."""
